//! Blocks, statements, branches and jumps.

use super::memory::include;
use super::parts::{self, Part};
use super::value::{Memories, Place, Shape, Val};
use super::{Flow, Lowerer, Stop};
use crate::ir::{Exit, Label, MAX_NESTING, Op, Region, Type, Value, Values};
use crate::quote::syntax::{Arm, Expr, ExprKind, Mode, Operator, Pattern};

/// The most ways in which a pattern before a guard may match.
const MAX_CHOICES: usize = 64;

/// Code to run in some region, any number of times.
pub type Body<'b, 'a, T> = &'b mut dyn FnMut(&mut Lowerer<'a>) -> Flow<T>;

/// A point where control flow meets, and what is known of the value that arrives there.
#[derive(Default)]
pub struct Join {
    pub shape: Option<Shape>,
    /// The type of each part, and for a tag, the memories that it may name.
    pub parts: Vec<(Type, Memories)>,
}

/// Where a `break` or a `return` goes.
pub struct Target {
    /// The number that the syntax knows it by.
    pub number: Option<usize>,
    pub label: Label,
    /// For a loop, the block that `continue` leaves, and whether one does.
    pub next: Option<(Label, bool)>,
    pub join: Join,
}

fn has_let(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Let(..) => true,
        ExprKind::Binary { operator: Operator::And, left, right, .. } => {
            has_let(left) || has_let(right)
        }
        _ => false,
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn control(&mut self, expr: &Expr) -> Flow<Val> {
        use ExprKind as E;
        match &expr.kind {
            E::Block { label, statements, tail } => {
                let mut body = |this: &mut Self| {
                    statements.iter().try_for_each(|statement| this.expr(statement).map(drop))?;
                    this.optional(tail.as_deref())
                };
                if label.is_some() { self.labelled(*label, &mut body) } else { body(self) }
            }
            E::Local { value: None, pattern, .. } => {
                pattern.for_each_variable(&mut |variable| self.frame.variables[variable] = None);
                Ok(Val::unit())
            }
            E::Local { value: Some(value), hole, otherwise, pattern } => {
                self.local(value, *hole, otherwise.as_deref(), pattern).map(|()| Val::unit())
            }
            E::If { condition, then, otherwise } => {
                self.conditional(condition, &mut |this| this.expr(then), &mut |this| {
                    this.optional(otherwise.as_deref())
                })
            }
            E::Match(subject, arms) => {
                let subject = self.subject(subject, arms.iter().map(|arm| &arm.pattern))?;
                self.labelled(None, &mut |this| this.arms(&subject, arms))
            }
            E::While { label, condition, body } => {
                self.while_loop(*label, condition.as_deref(), body)
            }
            E::For { source, pattern, label, body } => {
                self.for_loop(expr.pos, source, pattern, *label, body)
            }
            E::Break(number, value) => {
                let (target, value) = (self.target(*number)?, self.optional(value.as_deref())?);
                self.jump(target, &value)
            }
            E::Continue(number) => {
                let own = self.frame.targets.iter_mut().rfind(|it| it.number == Some(*number));
                let Some(Target { next: Some((label, used)), .. }) = own else {
                    return self.bug("`continue` names a block");
                };
                *used = true;
                Err(Stop::Left(Exit::Break(*label, Values::new())))
            }
            E::Return(value) => {
                let value = self.optional(value.as_deref())?;
                self.leave_function(value)
            }
            E::Panic(message) => self.panic(expr.pos, message),
            E::Print { to_stderr, message } => self.print(expr.pos, *to_stderr, message),
            E::Intrinsic { hole, pure, params, bodies, portable } => {
                self.intrinsic(*hole, *pure, params, bodies, portable)
            }
            E::Assert { operands, condition, fault } => {
                self.expr(operands)?;
                self.conditional(condition, &mut |_| Ok(Val::unit()), &mut |this| this.expr(fault))
            }
            _ => self.bug("an expression is out of place"),
        }
    }

    fn local(
        &mut self,
        value: &Expr,
        hole: Option<usize>,
        otherwise: Option<&Expr>,
        pattern: &Pattern,
    ) -> Flow<()> {
        let mut place = self.subject(value, [pattern])?;
        if let Some(hole) = hole {
            let value = self.read(&place)?;
            place = Place::of(self.coerce_to(value, self.hole_name(hole)?)?);
        }
        if let Some(otherwise) = otherwise {
            let matches = self.matches(pattern, &place)?;
            self.branch(matches, &mut |_| Ok(Val::unit()), &mut |this| this.expr(otherwise))?;
        }
        self.bind_written(pattern, value, &place)
    }

    /// Binds `place`, which `value` gave. An array that was just written out is its variable's
    /// alone, and needs no copy.
    fn bind_written(&mut self, pattern: &Pattern, value: &Expr, place: &Place) -> Flow<()> {
        match (pattern, &value.kind, place) {
            (
                Pattern::Bind { variable, mode: Mode::Mut, inner: None, .. },
                ExprKind::Array(_) | ExprKind::Repeat { .. },
                Place::Value(Val::Array(array)),
            ) => self.frame.variables[*variable] = Some((**array).clone()),
            (Pattern::Tuple(_, patterns), ExprKind::Tuple(values), _)
                if !patterns.iter().any(Pattern::is_rest) =>
            {
                for ((pattern, part), value) in
                    self.subpatterns(pattern, place)?.iter().zip(values.iter())
                {
                    self.bind_written(pattern, value, part)?;
                }
            }
            _ => self.bind(pattern, place)?,
        }
        Ok(())
    }

    /// The place that these patterns match.
    fn subject<'p>(
        &mut self,
        value: &Expr,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> Flow<Place> {
        let mutable = patterns.into_iter().any(Pattern::borrows_mutably);
        if mutable {
            self.note_change(value);
        }
        self.locate(value, mutable)
    }

    /// Builds a region. `body` gives its exit, unless control leaves it earlier.
    pub(super) fn region(&mut self, body: Body<'_, 'a, Exit>) -> Flow<Box<Region>> {
        if self.b.nesting() >= MAX_NESTING {
            return self.refuse(format!(
                "branches, loops and calls nest over {MAX_NESTING} deep: turn a long `else if` chain into a `match`"
            ));
        }
        self.b.open();
        let start = self.mark_captures();
        match body(self) {
            Ok(exit) | Err(Stop::Left(exit)) => {
                self.captures.leave(start, &exit);
                Ok(self.b.close(exit).into())
            }
            Err(error) => Err(error),
        }
    }

    /// The parts of `value`, for a jump to `join`.
    pub(super) fn arrive(&mut self, join: &mut Join, value: &Val) -> Flow<Values> {
        let mut parts = Vec::new();
        let shape = join.shape.get_or_insert_with(|| value.shape(&self.b));
        self.take_apart(value, shape, &mut parts)?;
        if join.parts.is_empty() {
            join.parts =
                parts.iter().map(|part| (self.b.ty(part.value), Memories::new())).collect();
        }
        for ((_, memories), part) in join.parts.iter_mut().zip(&parts) {
            include(memories, &part.memories);
        }
        Ok(parts.iter().map(|part| part.value).collect())
    }

    /// Appends `op`, whose results are what arrived at `join`.
    pub(super) fn meet(&mut self, op: Op, join: &Join) -> Flow<Val> {
        if let Op::Block(label, _) | Op::Loop { label, .. } = op {
            self.captures.arrive(label);
        }
        let results = self.b.emit(op, join.parts.iter().map(|&(ty, _)| ty));
        let Some(shape) = &join.shape else { return Err(Stop::Left(Exit::Unreachable)) };
        let mut parts = results.iter().zip(&join.parts);
        Ok(parts::assemble(shape, &mut |ty| match parts.next() {
            Some((&value, (_, memories))) => Part { value, memories: memories.clone() },
            None => self.b.constant(ty, 0).into(),
        }))
    }

    /// The position among the frame's targets of the one with this number. A `for` over `flat_map`
    /// has several loops, and this is the outermost.
    fn target(&self, number: usize) -> Flow<usize> {
        let found = self.frame.targets.iter().position(|target| target.number == Some(number));
        found.map_or_else(|| self.bug("a jump has no target"), Ok)
    }

    /// Breaks to the target at this position.
    pub(super) fn jump<T>(&mut self, target: usize, value: &Val) -> Flow<T> {
        let mut join = std::mem::take(&mut self.frame.targets[target].join);
        let values = self.arrive(&mut join, value);
        self.frame.targets[target].join = join;
        Err(Stop::Left(Exit::Break(self.frame.targets[target].label, values?)))
    }

    /// Runs `body` as a block that can be left early. If nothing does that, there is no block.
    pub(super) fn labelled(&mut self, number: Option<usize>, body: Body<'_, 'a, Val>) -> Flow<Val> {
        let label = self.b.label();
        self.frame.targets.push(Target { number, label, next: None, join: Join::default() });
        self.b.open();
        let outcome = body(self);
        let mut join = self.frame.targets.pop().map(|target| target.join).unwrap_or_default();
        let exit = match outcome {
            Err(Stop::Error(_)) => return outcome,
            _ if join.shape.is_none() => {
                self.b.dissolve();
                return outcome;
            }
            Ok(value) => Exit::Yield(self.arrive(&mut join, &value)?),
            Err(Stop::Left(exit)) => exit,
        };
        let body = self.b.close(exit).into();
        self.meet(Op::Block(label, body), &join)
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: Body<'_, 'a, Val>,
        otherwise: Body<'_, 'a, Val>,
    ) -> Flow<Val> {
        if let Some(known) = self.b.bits(condition) {
            return if known != 0 { then(self) } else { otherwise(self) };
        }
        let (pos, mut join) = (self.b.pos, Join::default());
        let (start, mut changes) = (self.mark_captures(), Vec::new());
        let mut arm = |body: Body<'_, 'a, Val>| {
            let region = self.region(&mut |this| {
                let value = body(this)?;
                this.arrive(&mut join, &value).map(Exit::Yield)
            });
            changes.extend(self.captures.set_aside(start));
            region
        };
        let op = Op::If(condition, arm(then)?, arm(otherwise)?);
        self.captures.restore(changes);
        self.b.pos = pos;
        self.meet(op, &join)
    }

    /// Runs `body` if `condition` holds.
    pub(super) fn only(&mut self, condition: Value, body: Body<'_, 'a, ()>) -> Flow<()> {
        let then = &mut |this: &mut Self| body(this).map(|()| Val::unit());
        self.branch(condition, then, &mut |_| Ok(Val::unit())).map(drop)
    }

    /// `left && right` if `both`, else `left || right`.
    pub(super) fn short_circuit(
        &mut self,
        left: Value,
        both: bool,
        right: Body<'_, 'a, Value>,
    ) -> Flow<Value> {
        let decided = Val::Scalar(self.b.boolean(!both));
        let right: Body<'_, 'a, Val> = &mut |this| right(this).map(Val::Scalar);
        let decided: Body<'_, 'a, Val> = &mut |_| Ok(decided.clone());
        let result = if both {
            self.branch(left, right, decided)
        } else {
            self.branch(left, decided, right)
        }?;
        self.scalar(result)
    }

    /// `if condition { then } else { otherwise }`.
    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: Body<'_, 'a, Val>,
        otherwise: Body<'_, 'a, Val>,
    ) -> Flow<Val> {
        if !has_let(condition) {
            let holds = self.test(condition)?;
            return self.branch(holds, then, otherwise);
        }
        self.labelled(None, &mut |this| {
            let end = this.frame.targets.len() - 1;
            this.when(condition, &mut |this| {
                let value = then(this)?;
                this.jump(end, &value)
            })?;
            otherwise(this)
        })
    }

    /// Runs `body` if the condition holds, with the variables of its `let`s bound.
    fn when(&mut self, condition: &Expr, body: Body<'_, 'a, Val>) -> Flow<Val> {
        match &condition.kind {
            ExprKind::Let(value, pattern) => {
                let place = self.subject(value, [&**pattern])?;
                self.when_matches(pattern, &place, body)
            }
            ExprKind::Binary { operator: Operator::And, left, right, .. } if has_let(condition) => {
                self.when(left, &mut |this| this.when(right, body))
            }
            _ => {
                let holds = self.test(condition)?;
                self.branch(holds, body, &mut |_| Ok(Val::unit()))
            }
        }
    }

    fn when_matches(
        &mut self,
        pattern: &Pattern,
        place: &Place,
        body: Body<'_, 'a, Val>,
    ) -> Flow<Val> {
        let matches = self.matches(pattern, place)?;
        let matched: Body<'_, 'a, Val> =
            &mut |this| this.bind(pattern, place).and_then(|()| body(this));
        self.branch(matches, matched, &mut |_| Ok(Val::unit()))
    }

    /// The arms of a `match`, directly inside the block that they leave.
    fn arms(&mut self, subject: &Place, arms: &[Arm]) -> Flow<Val> {
        let end = self.frame.targets.len() - 1;
        for (position, Arm { pattern, guard, body }) in arms.iter().enumerate() {
            // rustc has shown that the last arm takes all that is left.
            if position + 1 == arms.len() && guard.is_none() {
                self.bind(pattern, subject)?;
                return self.expr(body);
            }
            let run: Body<'_, 'a, Val> = &mut |this| {
                let value = this.expr(body)?;
                this.jump(end, &value)
            };
            let Some(guard) = guard else {
                self.when_matches(pattern, subject, run)?;
                continue;
            };
            // A guard that fails is tried again with the next alternative's variables.
            let Some(choices) = pattern.choices(MAX_CHOICES) else {
                return self.refuse(format!(
                    "this guard follows over {MAX_CHOICES} alternatives that bind variables: split the arm"
                ));
            };
            for choice in choices {
                self.chosen.extend(choice.iter().copied());
                let outcome =
                    self.when_matches(pattern, subject, &mut |this| this.when(guard, run));
                choice.iter().for_each(|(pattern, _)| _ = self.chosen.remove(pattern));
                outcome?;
            }
        }
        // Memory that nothing wrote can hold a tag that no variant has.
        let never = self.b.boolean(false);
        self.check(never, &["this enum is not valid"], &[]).map(|()| Val::unit())
    }
}
