//! The intrinsics of the kernel language, by name.

use std::any::TypeId;

use super::compare::Relation;

use super::value::{Kind, Place, Shape, Val};
use super::wide::Wide;
use super::{Flow, Lowerer};
use crate::build::Expr;
use crate::ir::{
    AtomicOp, Axis, BinOp, CmpOp, Intrinsic, Op, Space, SubgroupOp, Type, UnOp, Value, Values,
};
use crate::quote::syntax::Operator;
use crate::quote::{Identity, Ty};

/// A call site, as its function and hole, and the size and alignment of what it allocates.
pub type SharedKey = (Option<TypeId>, usize, (usize, usize));

/// Intrinsics that are another name for an operator.
const BINARY: [(&str, BinOp); 4] = [
    ("min", BinOp::Min),
    ("max", BinOp::Max),
    ("high_product", BinOp::MulHigh),
    ("mul_high", BinOp::MulHigh),
];

impl Lowerer<'_> {
    /// Calls the intrinsic `name`. `ty` is the type that it names.
    pub(super) fn builtin(&mut self, name: &str, ty: &'static Ty, args: Vec<Val>) -> Flow<Val> {
        if let Some(operation) = name.strip_prefix("atomic_") {
            return self.atomic(operation, args);
        }
        if let Some(name) = name.strip_prefix("iterator_") {
            return self.on_iterator(name, ty, args);
        }
        if let Some(&op) = SubgroupOp::ALL.iter().find(|op| op.name() == name) {
            return self.subgroup(op, args);
        }
        if let Some(result) = self.hardware(name, ty, &args)? {
            return Ok(result);
        }
        match (name, args.as_slice()) {
            ("add" | "multiply", [total, item]) => {
                let item = self.referent(item.clone()).map(|item| self.widen(item))?;
                if self.reports_overflow() {
                    let op = if name == "add" { BinOp::Add } else { BinOp::Mul };
                    return self.strict_binary(op, total.clone(), item);
                }
                self.operate(
                    if name == "add" { Operator::Add } else { Operator::Mul },
                    total.clone(),
                    item,
                )
            }
            ("strict_abs" | "strict_product", _) => self.strict_builtin(name, &args),
            ("alias", [slice]) => Ok(Val::group(Kind::Tuple, [slice.clone(), slice.clone()])),
            ("nothing", []) => Ok(self.filler(&Shape::of(ty))),
            ("map_words", [value, function]) => self.map_words(value, function),
            ("cmp", [a, b]) => self.ordering(Relation::TotalOrder, a.clone(), b.clone()),
            ("partial_cmp", [a, b]) => self.ordering(Relation::PartialOrder, a.clone(), b.clone()),
            ("from", [value]) => self.standard_from(value.clone(), ty),
            ("moved", [Val::Ref(place)]) => self.read(place),
            ("cloned", [Val::Ref(place)]) => self.cloned(place),
            ("is_within", [slice, index]) => self.is_within(slice, index).map(Val::Scalar),
            ("as_array", [slice]) => self.as_array(slice, ty),
            ("fast_math", []) => Ok(Val::Scalar(self.b.boolean(self.kernel.fast_math))),
            (_, []) => self.effect(name),
            ("swap", [Val::Ref(a), Val::Ref(b)]) => {
                let (old_a, old_b) = (self.read(a)?, self.read_in_place(b)?);
                self.write(a, &old_b)?;
                self.write(b, &old_a).map(|()| Val::unit())
            }
            ("replace", [Val::Ref(place), value]) => {
                let old = self.read(place)?;
                self.write(place, value).map(|()| old)
            }
            ("min" | "max", [a, b]) if !b.is_primitive() => {
                // This picks one, be it a reference. The second wins a tie in `max` only.
                let a = self.coerce(a.clone(), b.depth())?;
                let (x, y) = (self.referent(a.clone())?, self.referent(b.clone())?);
                let ordered = self.compare(CmpOp::Le, x, y)?;
                let (then, otherwise) = if name == "min" { (&a, b) } else { (b, &a) };
                self.branch(ordered, &mut |_| Ok(then.clone()), &mut |_| Ok(otherwise.clone()))
            }
            _ => {
                let args: Vec<Val> =
                    args.into_iter().map(|arg| self.referent(arg)).collect::<Flow<_>>()?;
                self.on_values(name, ty, &args)
            }
        }
    }

    fn on_values(&mut self, name: &str, ty: &Ty, args: &[Val]) -> Flow<Val> {
        let b = &mut self.b;
        Ok(match (name, args) {
            ("len", [Val::Array(array)]) if let Some((len, ..)) = array.as_array() => {
                Val::Scalar(len)
            }
            ("range_contains", [Val::Group(Kind::Range { inclusive }, bounds), item]) => {
                let (mut holds, last) =
                    (b.boolean(true), if *inclusive { CmpOp::Le } else { CmpOp::Lt });
                for (op, x, y) in [(CmpOp::Le, &bounds[0], item), (last, item, &bounds[1])] {
                    // An absent bound is `()`.
                    if ![x, y]
                        .iter()
                        .any(|it| matches!(it, Val::Group(Kind::Tuple, parts) if parts.is_empty()))
                    {
                        let own = self.compare(op, x.clone(), y.clone())?;
                        holds = self.b.binary(BinOp::And, holds, own);
                    }
                }
                Val::Scalar(holds)
            }
            ("start_of", [Val::Group(_, bounds)]) => {
                if bounds[0].is_primitive() {
                    bounds[0].clone()
                } else {
                    Val::Scalar(b.usize(0))
                }
            }
            ("range_start" | "range_end", [Val::Group(_, bounds)]) => {
                Val::Ref(Place::of(bounds[usize::from(name == "range_end")].clone()).into())
            }
            ("convert", [value]) => self.cast(value.clone(), ty)?,
            ("bitcast", [value]) if let Some((_, bits)) = value.as_half() => Val::Scalar(bits),
            ("bitcast", &[Val::Scalar(bits)]) if let &Ty::Half(half) = ty => Val::half(half, bits),
            ("bitcast", &[Val::Scalar(value)]) if let &Ty::Scalar(ty) = ty => {
                Val::Scalar(b.bitcast(value, ty))
            }
            ("fma", &[Val::Scalar(x), Val::Scalar(y), Val::Scalar(z)]) => {
                Val::Scalar(b.pure(Expr::Fma(x, y, z), b.ty(x)))
            }
            ("same_bits", &[Val::Scalar(x), Val::Scalar(y)]) => {
                let (x, y) = (self.as_word(x), self.as_word(y));
                Val::Scalar(self.b.compare(CmpOp::Eq, x, y))
            }
            ("high_word" | "low_word", &[Val::Scalar(x)]) => {
                let bits = b.bitcast(x, Type::Usize);
                let word =
                    b.binary_with(BinOp::Shr, bits, if name == "high_word" { 32 } else { 0 });
                Val::Scalar(b.convert(word, Type::U32))
            }
            ("from_words", &[Val::Scalar(high), Val::Scalar(low)]) => {
                let (high, low) = (b.convert(high, Type::Usize), b.convert(low, Type::Usize));
                let high = b.binary_with(BinOp::Shl, high, 32);
                let bits = b.binary(BinOp::Or, high, low);
                Val::Scalar(b.bitcast(bits, Type::F64))
            }
            ("to_le_bytes" | "to_be_bytes", [value]) => {
                self.split_bytes(value, name == "to_be_bytes")?
            }
            ("from_le_bytes" | "from_be_bytes", [Val::Array(bytes)]) => {
                self.join_bytes(bytes, ty, name == "from_be_bytes")?
            }
            ("negate", [value]) => self.negate(value.clone())?,
            (_, [x, y]) if let Some(&(_, op)) = BINARY.iter().find(|row| row.0 == name) => {
                self.binary(op, x.clone(), y.clone())?
            }
            (_, [value]) if let Some(&op) = UnOp::ALL.iter().find(|op| op.name() == name) => {
                let result = self.unary(op, value.clone())?;
                let counts = matches!(op, UnOp::CountOnes | UnOp::LeadingZeros);
                if counts { self.cast(result, &Ty::Scalar(Type::U32))? } else { result }
            }
            (_, &[Val::Scalar(axis)]) => {
                let axis = b.bits(axis).and_then(|axis| Axis::ALL.get(axis as usize).copied());
                let Some(query) = Intrinsic::all()
                    .find(|query| query.info().name == name && query.info().axis == axis)
                else {
                    return self.bug("an intrinsic is unknown");
                };
                Val::Scalar(b.query(query, Type::Usize))
            }
            _ => return self.bug("an intrinsic is unknown"),
        })
    }

    /// `clone`, of a type that is not known to be `Copy`. Its `Clone` must go field by field.
    fn cloned(&mut self, place: &Place) -> Flow<Val> {
        fn is_derived(shape: &Shape) -> bool {
            match shape {
                Shape::Group(kind, parts) => {
                    kind.identity().is_none_or(|own| own.derived.contains(&"Clone"))
                        && parts.iter().all(is_derived)
                }
                Shape::Array(_, element) => is_derived(element),
                Shape::Scalar(_) | Shape::Ref(_) => true,
            }
        }
        if is_derived(&place.shape(&self.b)) {
            return self.read(place);
        }
        self.refuse("kernels cannot see this `Clone` impl: derive it beside `DeviceType`")
    }

    /// What `From` makes of `value`, where that is no user's code.
    fn standard_from(&mut self, value: Val, to: &'static Ty) -> Flow<Val> {
        let value = self.coerce(value, super::aggregate::depth(to))?;
        let name = |identity: Option<&Identity>| identity.map(|identity| (identity.name)());
        match (&value, to) {
            (_, Ty::Scalar(_) | Ty::Wide { .. } | Ty::Half(_)) if value.is_primitive() => self.cast(value, to),
            (Val::Array(_), Ty::Array(..)) => Ok(value),
            (Val::Ref(place), Ty::Ref { target, .. })
                if name(place.kind().and_then(Kind::identity)) == name(target.identity()) => Ok(value),
            (Val::Group(Kind::Tuple, parts), Ty::Array(..)) => self.array(parts),
            (Val::Array(array), &Ty::Struct { identity, fields, .. }) if identity.is_standard() => {
                let parts = (0..fields.len()).map(|at| {
                    let index = self.b.usize(at);
                    self.element(array, index).and_then(|place| self.read(&place))
                });
                Ok(Val::Group(Kind::Tuple, parts.collect::<Flow<_>>()?))
            }
            (Val::Group(Kind::Tuple, _), &Ty::Struct { identity, fields, .. })
                if matches!(Kind::of_struct(identity, fields), Kind::Tuple) => Ok(value),
            _ if name(value.identity()).is_some_and(|own| Some(own) == name(to.identity())) => Ok(value),
            _ => self.refuse("kernels cannot see this `From` impl: mark it `#[device]`, or convert with a function"),
        }
    }

    fn subgroup(&mut self, op: SubgroupOp, mut args: Vec<Val>) -> Flow<Val> {
        if let Some((half, bits)) = args.first().and_then(Val::as_half) {
            args[0] = Val::Scalar(bits);
            let bits = self.subgroup(op, args).and_then(|bits| self.scalar(bits))?;
            return Ok(Val::half(half, bits));
        }
        let operands: Values = args.into_iter().map(|arg| self.scalar(arg)).collect::<Flow<_>>()?;
        let ty = match (op, operands.first()) {
            (SubgroupOp::Shuffle, Some(&value)) => self.b.ty(value),
            (SubgroupOp::Ballot, _) => Type::Usize,
            _ => Type::U32,
        };
        Ok(Val::Scalar(self.b.emit(Op::Subgroup(op, operands), [ty])[0]))
    }

    fn effect(&mut self, name: &str) -> Flow<Val> {
        let Some(intrinsic) = Intrinsic::all().find(|intrinsic| intrinsic.info().name == name)
        else {
            return self.bug("an intrinsic is unknown");
        };
        self.b.push(Op::Intrinsic(intrinsic), Values::new());
        Ok(Val::unit())
    }

    /// A scalar's bits, in an integer that needs no feature which the scalar does not.
    pub(super) fn as_word(&mut self, value: Value) -> Value {
        match self.b.ty(value) {
            Type::F32 => self.b.bitcast(value, Type::U32),
            Type::F64 => self.b.bitcast(value, Type::Usize),
            _ => value,
        }
    }

    fn split_bytes(&mut self, value: &Val, big_endian: bool) -> Flow<Val> {
        let words = match Wide::of(value) {
            Some(wide) => vec![wide.low, wide.high],
            None if let Some((_, bits)) = value.as_half() => vec![bits],
            None => vec![self.scalar(value.clone())?],
        };
        let mut bytes = Vec::new();
        for word in words {
            let word = self.as_word(word);
            for byte in 0..self.b.ty(word).size() {
                let shifted = self.b.binary_with(BinOp::Shr, word, (8 * byte).into());
                bytes.push(Val::Scalar(self.b.convert(shifted, Type::U8)));
            }
        }
        if big_endian {
            bytes.reverse();
        }
        self.array(&bytes)
    }

    fn join_bytes(&mut self, bytes: &Place, ty: &Ty, big_endian: bool) -> Flow<Val> {
        let integer = match ty {
            Ty::Half(_) => &Ty::Scalar(Type::U16),
            Ty::Scalar(Type::F32) => &Ty::Scalar(Type::U32),
            Ty::Scalar(Type::F64) => &Ty::Scalar(Type::Usize),
            _ => ty,
        };
        let (size, mut whole) = (ty.size_and_align().0, self.number(integer, 0)?);
        for byte in 0..size {
            let index = self.b.usize(if big_endian { size - 1 - byte } else { byte });
            let part = self.element(bytes, index).and_then(|place| self.read(&place))?;
            let (part, amount) = (self.cast(part, integer)?, Val::Scalar(self.b.usize(8 * byte)));
            let part = self.binary(BinOp::Shl, part, amount)?;
            whole = self.binary(BinOp::Or, whole, part)?;
        }
        Ok(match (whole, ty) {
            (Val::Scalar(bits), &Ty::Scalar(ty)) => Val::Scalar(self.b.bitcast(bits, ty)),
            (Val::Scalar(bits), &Ty::Half(half)) => Val::half(half, bits),
            (whole, _) => whole,
        })
    }

    /// The memory of the call site `hole`.
    pub(super) fn shared(&mut self, name: &str, ty: &'static Ty, hole: usize) -> Flow<Val> {
        let dynamic = name == "dynamic_shared";
        let key = (self.frame.parsed.as_ref().map(|parsed| parsed.id), hole, ty.size_and_align());
        let memory = match self.shared.get(&key) {
            Some(&memory) => memory,
            None => {
                let is_dynamic = |&memory| {
                    matches!(self.module.memories[memory].space, Space::DynamicShared { .. })
                };
                if dynamic && self.shared.values().any(is_dynamic) {
                    return self.refuse("a kernel has one `dynamic_shared`: pass that slice, or parts of it, around");
                }
                if dynamic && key.2.0 == 0 {
                    return self.refuse("the elements of `dynamic_shared` must have a size");
                }
                let space = |bytes| {
                    if dynamic {
                        Space::DynamicShared { stride: bytes }
                    } else {
                        Space::Shared { bytes }
                    }
                };
                let memory = self.memory_for(name, ty, space)?;
                self.module.memories[memory].name = self.shared_name(name, dynamic, ty);
                self.shared.insert(key, memory);
                memory
            }
        };
        let place = match dynamic {
            true => Place::of(self.whole_slice(memory, ty)),
            false => Place::of(Val::Ref(self.laid_out(memory, ty).into())),
        };
        let place = self.deref(&place)?;
        Ok(Val::Ref(self.in_own_block(place).into()))
    }

    fn atomic(&mut self, operation: &str, args: Vec<Val>) -> Flow<Val> {
        let mut args = args.into_iter();
        let place = args.next().map(|target| self.deref_fully(Place::of(target))).transpose()?;
        let op = AtomicOp::ALL.iter().find(|op| op.name() == operation);
        let is_private = |&memory| matches!(self.module.memories.get(memory), Some(m) if matches!(m.space, Space::Local { .. }));
        let (cell, op) =
            match (place, op) {
                (Some(Place::Cell(cell)), Some(&op)) if !cell.memories.iter().any(is_private) => {
                    (cell, op)
                }
                _ => return self.refuse(
                    "an atomic must stay in a buffer or in shared memory: use a reference to it",
                ),
            };
        let operands: Values = args.map(|operand| self.scalar(operand)).collect::<Flow<_>>()?;
        let result = Some(cell.ty).filter(|_| op != AtomicOp::Store);
        let results =
            self.access(&cell, result, &|access| Op::Atomic(op, access, operands.clone()));
        Ok(results.first().map_or_else(Val::unit, |&old| Val::Scalar(old)))
    }
}
