//! Patterns: first whether one matches, then what it binds.

use super::value::{Kind, Place, Val};
use super::{Flow, Lowerer};
use crate::ir::{BinOp, CmpOp, Value};
use crate::quote::Ty;
use crate::quote::syntax::{Expr, ExprKind, Mode, Pattern};

/// An alternative for each of some `|` patterns.
pub type Choice = Vec<(*const Pattern, usize)>;

impl Pattern {
    fn children(&self) -> Vec<&Self> {
        match self {
            Self::Bind { inner: Some(inner), .. } | Self::Deref(inner) => vec![inner],
            Self::Tuple(_, parts) | Self::Slice(parts) | Self::Or(parts) => parts.iter().collect(),
            Self::Struct(_, fields) => fields.iter().map(|(_, pattern)| pattern).collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn for_each_variable(&self, visit: &mut dyn FnMut(usize)) {
        if let Self::Bind { variable, .. } = self {
            visit(*variable);
        }
        self.children().into_iter().for_each(|child| child.for_each_variable(visit));
    }

    fn binds(&self) -> bool {
        matches!(self, Self::Bind { .. }) || self.children().into_iter().any(Self::binds)
    }

    /// Whether it has a `ref mut`.
    pub(super) fn borrows_mutably(&self) -> bool {
        matches!(self, Self::Bind { mode: Mode::RefMut, .. })
            || self.children().into_iter().any(Self::borrows_mutably)
    }

    /// Each way to choose among the alternatives that bind variables, in the order that rustc tries
    /// them. `None` if there are more than `limit`.
    pub(super) fn choices(&self, limit: usize) -> Option<Vec<Choice>> {
        let mut all = vec![Choice::new()];
        if let (Self::Or(alternatives), true) = (self, self.binds()) {
            all.clear();
            for (position, alternative) in alternatives.iter().enumerate() {
                let own = [(std::ptr::from_ref(self), position)];
                all.extend(
                    alternative.choices(limit)?.iter().map(|inner| [&own[..], inner].concat()),
                );
            }
            return (all.len() <= limit).then_some(all);
        }
        for child in self.children() {
            let later = child.choices(limit)?;
            let both = all.iter().flat_map(|a| later.iter().map(move |b| [&a[..], b].concat()));
            all = Some(both.collect::<Vec<_>>()).filter(|all| all.len() <= limit)?;
        }
        Some(all)
    }

    /// Whether it is `..` or `name @ ..`.
    pub(super) fn is_rest(&self) -> bool {
        match self {
            Self::Bind { inner: Some(inner), .. } => inner.is_rest(),
            other => matches!(other, Self::Rest),
        }
    }

    fn always_matches(&self) -> bool {
        matches!(self, Self::Wild | Self::Rest | Self::Bind { inner: None, .. })
    }
}

/// How the variables in a pattern are bound.
#[derive(Clone, Copy, Default)]
struct Binding {
    /// A reference was passed through without `&`, so plain names bind references.
    by_reference: bool,
    /// Inside `|`, where each alternative assigns to the same places.
    assigns: bool,
}

impl Lowerer<'_> {
    /// Whether what is in `place` matches.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: &Place) -> Flow<Value> {
        match pattern {
            Pattern::Wild | Pattern::Rest | Pattern::Bind { inner: None, .. } => {
                Ok(self.b.boolean(true))
            }
            Pattern::Bind { inner: Some(inner), .. } => self.matches(inner, place),
            Pattern::Deref(inner) => {
                let target = self.deref(place)?;
                self.matches(inner, &target)
            }
            Pattern::Or(alternatives)
                if let Some(&at) = self.chosen.get(&(pattern as *const _)) =>
            {
                self.matches(&alternatives[at], place)
            }
            Pattern::Or(alternatives) => {
                let mut any = self.b.boolean(false);
                for alternative in alternatives {
                    any = self
                        .short_circuit(any, false, &mut |this| this.matches(alternative, place))?;
                }
                Ok(any)
            }
            Pattern::Equal(expected) => {
                let place = self.deref_fully(place.clone())?;
                if let ExprKind::UnitVariant(name) = expected.kind {
                    return self.is_variant(&place, name);
                }
                let found = self.read_in_place(&place)?;
                let expected = self.pattern_constant(expected, &found)?;
                self.same(found, expected)
            }
            Pattern::Within { inclusive, start, end } => {
                let found = self.referent(Val::Ref(place.clone().into()))?;
                let mut within = self.b.boolean(true);
                if let Some(start) = start {
                    let start = self.pattern_constant(start, &found)?;
                    within = self.compare(CmpOp::Le, start, found.clone())?;
                }
                if let Some(end) = end {
                    let end = self.pattern_constant(end, &found)?;
                    let below =
                        self.compare(if *inclusive { CmpOp::Le } else { CmpOp::Lt }, found, end)?;
                    within = self.b.binary(BinOp::And, within, below);
                }
                Ok(within)
            }
            Pattern::Tuple(name, _) | Pattern::Struct(name, _) => {
                let place = self.deref_fully(place.clone())?;
                let right_variant = self.is_variant(&place, name)?;
                self.all_match(right_variant, pattern, &place)
            }
            Pattern::Slice(patterns) => {
                let place = self.deref_fully(place.clone())?;
                let Some((len, ..)) = place.as_array() else {
                    return self.bug("a slice pattern lacks a slice");
                };
                let open = patterns.iter().any(Pattern::is_rest);
                let needed = self.b.usize(patterns.len() - usize::from(open));
                let long_enough =
                    self.b.compare(if open { CmpOp::Le } else { CmpOp::Eq }, needed, len);
                self.all_match(long_enough, pattern, &place)
            }
        }
    }

    /// Whether `all` holds and every part matches. A part is read only if those before it matched.
    fn all_match(&mut self, mut all: Value, pattern: &Pattern, place: &Place) -> Flow<Value> {
        for (pattern, part) in self.subpatterns(pattern, place)? {
            if !pattern.always_matches() {
                all = self.short_circuit(all, true, &mut |this| this.matches(pattern, &part))?;
            }
        }
        Ok(all)
    }

    /// True unless `place` holds an enum of another variant than `name`.
    fn is_variant(&mut self, place: &Place, name: &str) -> Flow<Value> {
        let Some(Kind::Enum(of)) = place.kind() else { return Ok(self.b.boolean(true)) };
        let (position, tag) = (self.variant(of.variants, name)?, self.tag_of(place)?);
        Ok(self.b.compare_with(CmpOp::Eq, tag, of.tag(position)))
    }

    fn pattern_constant(&mut self, constant: &Expr, found: &Val) -> Flow<Val> {
        match (&constant.kind, found) {
            (ExprKind::Number { digits, .. }, Val::Scalar(found)) => {
                self.literal(digits, &Ty::Scalar(self.b.ty(*found)))
            }
            (ExprKind::Number { digits, .. }, &Val::Group(Kind::Wide { signed }, _)) => {
                self.literal(digits, &Ty::Wide { signed })
            }
            _ => self.expr(constant),
        }
    }

    /// Whether `found` has the structure and contents of the constant `expected`.
    fn same(&mut self, found: Val, expected: Val) -> Flow<Value> {
        let (found, expected) = (self.referent(found)?, self.referent(expected)?);
        let (Val::Group(kind, found), Val::Group(_, expected)) = (&found, &expected) else {
            return self.compare(CmpOp::Eq, found, expected);
        };
        let chosen = match (kind, expected.first()) {
            (Kind::Enum(of), Some(Val::Scalar(tag))) => {
                self.b.bits(*tag).and_then(|tag| of.position(tag)).map(|position| 1 + position)
            }
            _ => None,
        };
        let mut all = self.b.boolean(true);
        for (position, (found, expected)) in found.iter().zip(expected.iter()).enumerate() {
            if chosen.is_none_or(|chosen| position == 0 || position == chosen) {
                all = self.short_circuit(all, true, &mut |this| {
                    this.same(found.clone(), expected.clone())
                })?;
            }
        }
        Ok(all)
    }

    /// Each pattern inside a tuple, struct or slice pattern, with its part of `place`.
    pub(super) fn subpatterns<'p>(
        &mut self,
        pattern: &'p Pattern,
        place: &Place,
    ) -> Flow<Vec<(&'p Pattern, Place)>> {
        let mut record = Some(place.clone());
        if let (Pattern::Tuple(name, _) | Pattern::Struct(name, _), Some(Kind::Enum(of))) =
            (pattern, place.kind())
        {
            record = place.part(1 + self.variant(of.variants, name)?);
        }
        let found = match (pattern, record) {
            (Pattern::Slice(patterns), _) => return self.elements(patterns, place),
            (Pattern::Struct(_, fields), Some(record)) => {
                let field = |name| record.part(record.kind()?.position(name)?);
                fields.iter().map(|(name, pattern)| Some((pattern, field(name)?))).collect()
            }
            (Pattern::Tuple(_, patterns), Some(record)) => {
                let rest = patterns.iter().position(Pattern::is_rest).unwrap_or(patterns.len());
                let position =
                    |at| if at < rest { at } else { record.part_count() + at - patterns.len() };
                let given = patterns.iter().enumerate().filter(|&(at, _)| at != rest);
                given.map(|(at, pattern)| Some((pattern, record.part(position(at))?))).collect()
            }
            _ => None,
        };
        found.map_or_else(|| self.bug("a pattern does not fit its value"), Ok)
    }

    fn elements<'p>(
        &mut self,
        patterns: &'p [Pattern],
        array: &Place,
    ) -> Flow<Vec<(&'p Pattern, Place)>> {
        let Some((len, fixed, _)) = array.as_array() else {
            return self.bug("a slice pattern lacks a slice");
        };
        let rest = patterns.iter().position(Pattern::is_rest).unwrap_or(patterns.len());
        let parts = patterns.iter().enumerate().map(|(at, pattern)| {
            let index = match at <= rest {
                true => self.b.usize(at),
                false => self.b.binary_with(BinOp::Sub, len, (patterns.len() - at) as u64),
            };
            if at != rest {
                return Ok((pattern, self.element(array, index)?));
            }
            let left = self.b.binary_with(BinOp::Sub, len, patterns.len() as u64 - 1);
            let mut middle = self.subslice(array, index, left)?;
            // After a branch, an array's length is no constant, though its type has one.
            if let Place::Array { fixed: own @ None, .. } = &mut middle {
                *own = fixed.and_then(|len| len.checked_sub(patterns.len() - 1));
            }
            Ok((pattern, middle))
        });
        parts.collect()
    }

    /// Binds the variables of a pattern that `place` is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: &Place) -> Flow<()> {
        self.bind_as(pattern, place, Binding::default())
    }

    fn bind_as(&mut self, pattern: &Pattern, place: &Place, binding: Binding) -> Flow<()> {
        match pattern {
            Pattern::Bind { variable, name, mode, inner } => {
                let value = match mode {
                    Mode::Move if !binding.by_reference => self.read(place)?,
                    Mode::Mut => self.read(place)?,
                    _ => self.borrow(place.clone(), *mode == Mode::RefMut)?,
                };
                self.name_values(name, &value);
                self.name_shared(name, &value);
                if binding.assigns {
                    self.assign_variable(*variable, name, &value)?;
                } else {
                    let own = if *mode == Mode::Mut {
                        self.store_new(name, &value)?
                    } else {
                        Place::of(value)
                    };
                    self.frame.variables[*variable] = Some(own);
                }
                inner.as_ref().map_or(Ok(()), |inner| self.bind_as(inner, place, binding))
            }
            _ if !pattern.binds() => Ok(()),
            Pattern::Deref(inner) => {
                let target = self.deref(place)?;
                self.bind_as(inner, &target, Binding { by_reference: false, ..binding })
            }
            Pattern::Or(alternatives)
                if let Some(&at) = self.chosen.get(&(pattern as *const _)) =>
            {
                self.bind_as(&alternatives[at], place, binding)
            }
            Pattern::Or(alternatives) => {
                if !binding.assigns {
                    pattern
                        .for_each_variable(&mut |variable| self.frame.variables[variable] = None);
                }
                self.bind_first_match(alternatives, place, Binding { assigns: true, ..binding })
                    .map(drop)
            }
            _ => {
                let by_reference = binding.by_reference || place.depth() > 0;
                let place = self.deref_fully(place.clone())?;
                for (pattern, part) in self.subpatterns(pattern, &place)? {
                    self.bind_as(pattern, &part, Binding { by_reference, ..binding })?;
                }
                Ok(())
            }
        }
    }

    /// Gives the variable's name to its scalars, for emitters whose output people read.
    fn name_values(&mut self, name: &str, value: &Val) {
        match value {
            // What the library calls its variables would mean nothing to the user.
            _ if self.frame.caller.is_some() => {}
            &Val::Scalar(scalar) if !self.b.is_constant(scalar) => {
                self.b.names.push((scalar, name.to_owned()))
            }
            Val::Group(Kind::Record(_, fields), parts) => {
                for (field, part) in fields.iter().zip(parts.iter()) {
                    self.name_values(&format!("{name}_{}", field.name), part);
                }
            }
            Val::Group(Kind::Tuple | Kind::Half(_), parts) => {
                parts.iter().for_each(|part| self.name_values(name, part))
            }
            _ => {}
        }
    }

    fn bind_first_match(
        &mut self,
        alternatives: &[Pattern],
        place: &Place,
        binding: Binding,
    ) -> Flow<Val> {
        let [first, rest @ ..] = alternatives else { return Ok(Val::unit()) };
        let matches =
            if rest.is_empty() { self.b.boolean(true) } else { self.matches(first, place)? };
        self.branch(
            matches,
            &mut |this| this.bind_as(first, place, binding).map(|()| Val::unit()),
            &mut |this| this.bind_first_match(rest, place, binding),
        )
    }
}
