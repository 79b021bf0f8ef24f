//! Rewrites that keep every bit of the result.
//!
//! Integer sums take the form `rest + constant`, so that neighbouring indices share their `rest`.

use super::{Builder, Expr};
use crate::eval;
use crate::ir::{BinOp, CmpOp, Type, UnOp, Value};

impl Builder {
    /// The operand that `expr` merely passes on.
    pub(super) fn identity(&self, expr: Expr, ty: Type) -> Option<Value> {
        match expr {
            Expr::Convert(a) | Expr::Bitcast(a) => Some(a).filter(|&a| self.ty(a) == ty),
            Expr::Select(_, a, b) if a == b => Some(a),
            Expr::Select(c, a, b) => self.bits(c).map(|c| if c == 0 { b } else { a }),
            Expr::Binary(op, a, b) if !ty.is_float() => {
                let neutral = match op {
                    BinOp::Add | BinOp::Sub | BinOp::Or | BinOp::Xor | BinOp::Shl | BinOp::Shr => 0,
                    BinOp::Mul | BinOp::Div => 1,
                    BinOp::And => ty.mask(),
                    _ => return None,
                };
                if self.bits(b) == Some(neutral) {
                    return Some(a);
                }
                (op.is_commutative() && self.bits(a) == Some(neutral)).then_some(b)
            }
            _ => None,
        }
    }

    /// Orders exchangeable operands: a constant last, else the older first.
    pub(super) fn canonical(&self, expr: Expr) -> Expr {
        let order = |a: Value, b: Value| {
            if (self.is_constant(a), a) <= (self.is_constant(b), b) { (a, b) } else { (b, a) }
        };
        match expr {
            // Which of two zeros a float's `min` gives may depend on the order.
            Expr::Binary(BinOp::Min | BinOp::Max, a, _) if self.ty(a).is_float() => expr,
            Expr::Binary(op, a, b) if op.is_commutative() => {
                let (a, b) = order(a, b);
                Expr::Binary(op, a, b)
            }
            Expr::Compare(op @ (CmpOp::Eq | CmpOp::Ne), a, b) => {
                let (a, b) = order(a, b);
                Expr::Compare(op, a, b)
            }
            _ => expr,
        }
    }

    /// The comparison that holds exactly when `expr` does not.
    pub(super) fn negation(&self, expr: Expr) -> Option<Expr> {
        Some(match expr {
            Expr::Compare(CmpOp::Eq, a, b) => Expr::Compare(CmpOp::Ne, a, b),
            Expr::Compare(CmpOp::Ne, a, b) => Expr::Compare(CmpOp::Eq, a, b),
            Expr::Compare(_, a, _) if self.ty(a).is_float() => return None,
            Expr::Compare(CmpOp::Lt, a, b) => Expr::Compare(CmpOp::Le, b, a),
            Expr::Compare(CmpOp::Le, a, b) => Expr::Compare(CmpOp::Lt, b, a),
            _ => return None,
        })
    }

    /// `(a, c)` if `value` is `a op c` for a constant `c`.
    fn with_constant(&self, op: BinOp, value: Value) -> Option<(Value, u64)> {
        match self.expr(value)? {
            Expr::Binary(found, a, b) if found == op => Some((a, self.values[b].constant?)),
            _ => None,
        }
    }

    /// A simpler way to compute a canonical `expr`.
    pub(super) fn rewrite(&mut self, expr: Expr, ty: Type) -> Option<Value> {
        match expr {
            Expr::Binary(op, a, b) if ty.is_float() => self.rewrite_float(op, ty, a, b),
            Expr::Binary(op, a, b) => match self.bits(b) {
                Some(c) => self.rewrite_with_constant(op, ty, a, c),
                None => self.rewrite_integers(op, ty, a, b),
            },
            Expr::Unary(op @ (UnOp::Not | UnOp::Neg), a) => match self.expr(a)? {
                Expr::Unary(inner, b) if inner == op => Some(b),
                inner => Some(self.pure(self.negation(inner)?, ty)),
            },
            Expr::Compare(op, a, b) if self.ty(a).is_int() => self.rewrite_compare(op, a, b),
            Expr::Select(c, a, b) => self.rewrite_select(ty, c, a, b),
            Expr::Convert(a) if ty.is_int() && self.ty(a).is_int() => {
                let Expr::Convert(source) = self.expr(a)? else { return self.low_half(a, ty) };
                let (from, middle) = (self.ty(source), self.ty(a));
                let exact =
                    middle.min_int() <= from.min_int() && from.max_int() <= middle.max_int();
                (!from.is_float() && (exact || ty.size() <= middle.size()))
                    .then(|| self.convert(source, ty))
            }
            Expr::Bitcast(a) => match self.expr(a)? {
                Expr::Bitcast(source) if self.ty(source) == ty => Some(source),
                _ => None,
            },
            _ => None,
        }
    }

    /// A `usize` or an `isize` truncated to `ty`, computed in 32 bits.
    fn low_half(&mut self, wide: Value, ty: Type) -> Option<Value> {
        use BinOp::{Add, And, Mul, Or, Shl, Sub, Xor};
        if !self.narrows || self.ty(wide).unsigned() != Type::Usize || ty.size() > 4 {
            return None;
        }
        let expr = self.expr(wide)?;
        let mut low = |value| self.convert(value, Type::U32);
        let narrow = match expr {
            Expr::Binary(op @ (Add | Sub | Mul | And | Or | Xor), a, b) => {
                Expr::Binary(op, low(a), low(b))
            }
            Expr::Unary(op @ (UnOp::Neg | UnOp::Not), a) => Expr::Unary(op, low(a)),
            Expr::Select(c, a, b) => Expr::Select(c, low(a), low(b)),
            Expr::Len(_) | Expr::Query(_) => expr,
            Expr::Binary(Shl, a, b) if self.bits(b).is_some_and(|amount| amount < 32) => {
                Expr::Binary(Shl, self.convert(a, Type::U32), b)
            }
            _ => return None,
        };
        let narrow = self.pure(narrow, Type::U32);
        Some(self.convert(narrow, ty))
    }

    fn rewrite_float(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        let c = eval::to_float(ty, self.bits(b)?);
        let is_power_of_two = c.to_bits() << 12 == 0 && (1e-30..1e30).contains(&c.abs());
        match op {
            BinOp::Mul if c == 1.0 => Some(a),
            BinOp::Div if is_power_of_two => {
                let reciprocal = self.float(ty, 1.0 / c);
                Some(self.binary(BinOp::Mul, a, reciprocal))
            }
            _ => None,
        }
    }

    fn rewrite_with_constant(&mut self, op: BinOp, ty: Type, a: Value, c: u64) -> Option<Value> {
        use BinOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let is_shift = !ty.is_signed() && c.is_power_of_two();
        Some(match op {
            Mul | And if c == 0 => self.constant(ty, 0),
            Or if c == ty.mask() => self.constant(ty, c),
            Xor if c == ty.mask() => self.not(a),
            Sub => self.binary_with(Add, a, c.wrapping_neg()),
            Mul if c == ty.mask() => self.pure(Expr::Unary(UnOp::Neg, a), ty),
            Div if is_shift => self.binary_with(Shr, a, c.ilog2().into()),
            Rem if is_shift => self.binary_with(And, a, c - 1),
            Min if ty.to_int(c) == ty.max_int() => a,
            Max if ty.to_int(c) == ty.min_int() => a,
            Mul | Shl if let Some((rest, addend)) = self.with_constant(Add, a) => {
                let scaled = self.binary_with(op, rest, c);
                self.binary_with(Add, scaled, eval::binary(op, ty, addend, c))
            }
            Add | Mul | And | Or | Xor | Min | Max => {
                let (rest, inner) = self.with_constant(op, a)?;
                self.binary_with(op, rest, eval::binary(op, ty, inner, c))
            }
            _ => return None,
        })
    }

    fn rewrite_integers(&mut self, op: BinOp, ty: Type, a: Value, b: Value) -> Option<Value> {
        use BinOp::{Add, And, Max, Min, Or, Sub, Xor};
        let (a, b, constant) = match op {
            And | Or | Min | Max if a == b => return Some(a),
            Sub | Xor if a == b => return Some(self.constant(ty, 0)),
            // Emitters must see every negation, since NVIDIA's compilers get some wrong.
            Sub if self.bits(a) == Some(0) => {
                return Some(self.pure(Expr::Unary(UnOp::Neg, b), ty));
            }
            Add | Sub => match (self.with_constant(Add, a), self.with_constant(Add, b)) {
                (Some((a, c)), _) => (a, b, c),
                (None, Some((b, c))) => (a, b, if op == Add { c } else { c.wrapping_neg() }),
                (None, None) => return None,
            },
            _ => return None,
        };
        let rest = self.binary(op, a, b);
        Some(self.binary_with(Add, rest, constant))
    }

    /// The 32-bit integer that `a` extends, and `b` in that type, if both keep their values there.
    fn narrowed(&mut self, a: Value, b: Value) -> Option<(Value, Value)> {
        let Some(Expr::Convert(source)) = self.expr(a) else { return None };
        let (narrow, wide) = (self.ty(source), self.ty(a));
        if !matches!(narrow, Type::U32 | Type::I32)
            || wide.size() != 8
            || wide.min_int() > narrow.min_int()
        {
            return None;
        }
        match (self.expr(b), self.bits(b)) {
            (Some(Expr::Convert(other)), _) if self.ty(other) == narrow => Some((source, other)),
            (_, Some(bits))
                if (narrow.min_int()..=narrow.max_int()).contains(&wide.to_int(bits)) =>
            {
                Some((source, self.constant(narrow, bits)))
            }
            _ => None,
        }
    }

    fn rewrite_compare(&mut self, op: CmpOp, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let (x, y) = (self.bits(a).map(|x| ty.to_int(x)), self.bits(b).map(|y| ty.to_int(y)));
        let (least, greatest) = (Some(ty.min_int()), Some(ty.max_int()));
        match op {
            _ if a == b => Some(self.boolean(matches!(op, CmpOp::Eq | CmpOp::Le))),
            CmpOp::Le if x == least || y == greatest => Some(self.boolean(true)),
            CmpOp::Lt if x == greatest || y == least => Some(self.boolean(false)),
            _ if let Some((a, b)) =
                self.narrowed(a, b).or_else(|| self.narrowed(b, a).map(|(b, a)| (a, b))) =>
            {
                Some(self.compare(op, a, b))
            }
            // A test of an enum's tag, just after a branch chose it.
            CmpOp::Eq | CmpOp::Ne => {
                let Expr::Select(c, then, otherwise) = self.expr(a)? else { return None };
                y.and(self.bits(then)).and(self.bits(otherwise))?;
                let (then, otherwise) = (self.compare(op, then, b), self.compare(op, otherwise, b));
                Some(self.select(c, then, otherwise))
            }
            _ => None,
        }
    }

    fn rewrite_select(&mut self, ty: Type, c: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(Expr::Unary(UnOp::Not, c)) = self.expr(c) {
            return Some(self.select(c, b, a));
        }
        if ty != Type::Bool {
            return None;
        }
        let (op, negate, other) = match (self.bits(a), self.bits(b)) {
            (_, Some(0)) => (BinOp::And, false, a),
            (_, Some(_)) => (BinOp::Or, true, a),
            (Some(0), _) => (BinOp::And, true, b),
            (Some(_), _) => (BinOp::Or, false, b),
            (None, None) => return None,
        };
        let c = if negate { self.not(c) } else { c };
        Some(self.binary(op, c, other))
    }
}
