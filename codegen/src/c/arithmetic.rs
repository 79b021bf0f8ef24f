//! Operators and conversions, with Rust's results.
//!
//! An expression has its value's type, except that C may hold one of 8 or 16 bits in an `int`. C
//! leaves signed overflow undefined, so whatever can wrap is computed in an unsigned type.

use sarek_ir::eval;
use sarek_ir::ir::{BinOp, CmpOp, Op, Type, UnOp, Value};

use super::expr::Expr;
use super::printer::Printer;
use super::syntax::{Builtin, widened};

fn operator(op: BinOp) -> Option<&'static str> {
    Some(match op {
        BinOp::Add => "+",
        BinOp::Sub => "-",
        BinOp::Mul => "*",
        BinOp::Div => "/",
        BinOp::Rem => "%",
        BinOp::And => "&",
        BinOp::Or => "|",
        BinOp::Xor => "^",
        BinOp::Shl => "<<",
        BinOp::Shr => ">>",
        BinOp::MulHigh | BinOp::Min | BinOp::Max => return None,
    })
}

impl Printer<'_, '_> {
    /// `value as to`, between integers or from a `bool`.
    pub fn get_as(&mut self, value: Value, to: Type) -> Expr {
        let from = self.ty(value);
        match self.function.constant(value) {
            Some(bits) if from != to => self.syntax.literal(to, eval::convert(from, to, bits)),
            _ => self.syntax.resize(from, to, &self.get(value)),
        }
    }

    /// The type that an integer wraps in.
    fn ring(&self, ty: Type) -> Type {
        if self.syntax.is_shader { ty } else { widened(ty).unsigned() }
    }

    /// An integer in its ring, where only its own bits are right.
    fn get_wrapping(&mut self, value: Value) -> Expr {
        let (ty, ring) = (self.ty(value), self.ring(self.ty(value)));
        if self.function.constant(value).is_some() || ty == ring {
            return self.get_as(value, ring);
        }
        let expr = self.get(value);
        expr.twin.as_deref().cloned().unwrap_or_else(|| self.syntax.cast(ring, &expr))
    }

    /// The integer of type `ty` that `result`, in its ring, wraps to.
    ///
    /// `ptxas` 13.0 takes the 16-bit negation or absolute value of -32768 for 32768, and NVIDIA's
    /// compilers find those in any sum or product. So they are kept from narrowing one.
    fn wrap(&mut self, ty: Type, result: Expr) -> Expr {
        let hides = ty.bits() == 16 && self.has(Builtin::Opaque, Type::U32);
        let result = if hides { self.call(Builtin::Opaque, Type::U32, &[&result]) } else { result };
        self.syntax.truncate(self.ring(ty), ty, &result)
    }

    pub fn unary(&mut self, op: UnOp, a: Value, result: Value) -> Expr {
        let (syntax, ty) = (self.syntax, self.ty(a));
        let (wide, ring) = (widened(ty).unsigned(), self.ring(ty));
        let spare = syntax.literal(Type::U32, (wide.bits() - ty.bits()).into());
        match op {
            _ if ty.is_float() => self.float_unary(op, a, result),
            UnOp::Not if ty == Type::Bool => self.get(a).negated(),
            UnOp::Not if ty.bits() >= 32 => self.get(a).prefix("~"),
            UnOp::Not => syntax.truncate(ring, ty, &self.get_wrapping(a).prefix("~")),
            // In `(-x >> 3) + y`, `ptxas` 13.0 may shift first and then negate.
            UnOp::Neg if ty.bits() == 32 && self.has(Builtin::Opaque, Type::U32) => {
                let inverted = self.get_wrapping(a).prefix("~");
                let hidden = self.call(Builtin::Opaque, Type::U32, &[&inverted]);
                self.wrap(ty, hidden.infix("+", &syntax.literal(ring, 1)))
            }
            UnOp::Neg => {
                let negated = self.get_wrapping(a).prefix("-");
                self.wrap(ty, negated)
            }
            UnOp::Abs => {
                let a = self.get_atom(a);
                let minus = self.wrap(ty, syntax.resize(ty, ring, &a).prefix("-"));
                a.infix("<", &self.zero(ty)).choose(&minus, &a)
            }
            _ => {
                let bits = syntax.resize(ty.unsigned(), wide, &self.get_as(a, ty.unsigned()));
                let done = self.call(Builtin::Unary(op), wide, &[&bits]);
                match op {
                    UnOp::LeadingZeros if ty.bits() < 32 => {
                        syntax.cast(ty, &done.infix("-", &spare))
                    }
                    UnOp::CountOnes | UnOp::LeadingZeros => syntax.cast(ty, &done),
                    _ if ty.bits() < 32 => syntax.cast(ty, &done.infix(">>", &spare)),
                    _ => syntax.truncate(wide, ty, &done),
                }
            }
        }
    }

    fn float_unary(&mut self, op: UnOp, a: Value, result: Value) -> Expr {
        let (ty, a) = (self.ty(a), self.get(a));
        // A GPU's own negation and absolute value turn a NaN into any NaN.
        // A shader may have `f64` and no `u64`.
        let has_word = ty == Type::F32 || !self.syntax.is_shader;
        let by_bits = self.usage.uses[result].shows_bits && has_word;
        match op {
            UnOp::Neg | UnOp::Abs if by_bits => {
                let (word, sign) = (ty.unsigned(), 1 << (ty.bits() - 1));
                let (operator, mask) = if op == UnOp::Neg { ("^", sign) } else { ("&", sign - 1) };
                let bits = self.bitcast(ty, word, &a);
                self.bitcast(word, ty, &bits.infix(operator, &self.syntax.literal(word, mask)))
            }
            UnOp::Neg => a.prefix("-"),
            UnOp::Sqrt if self.approximates(ty) => self.call(Builtin::FastSqrt, ty, &[&a]),
            _ => self.call(Builtin::Unary(op), ty, &[&a]),
        }
    }

    fn approximates(&self, ty: Type) -> bool {
        self.unit.module.fast_math && ty == Type::F32
    }

    pub fn binary(&mut self, op: BinOp, a: Value, b: Value) -> Expr {
        let (syntax, ty) = (self.syntax, self.ty(a));
        let (wide, ring) = (widened(ty), self.ring(ty));
        match (op, operator(op)) {
            _ if ty.is_float() => self.float_binary(op, a, b),
            (BinOp::Xor, _) if ty == Type::Bool => self.get(a).infix("!=", &self.get(b)),
            (BinOp::And, _) if ty == Type::Bool => self.get(a).infix("&&", &self.get_light(b)),
            (BinOp::Or, _) if ty == Type::Bool => self.get(a).infix("||", &self.get_light(b)),
            (BinOp::Shr, _) => self.get(a).infix(">>", &self.shift_amount(b, wide)),
            (BinOp::Shl, _) => {
                let shifted = self.get_wrapping(a).infix("<<", &self.shift_amount(b, wide));
                syntax.truncate(ring, ty, &shifted)
            }
            (BinOp::Add | BinOp::Sub | BinOp::Mul, Some(operator)) => {
                let (a, addend) = (self.get_wrapping(a), self.function.constant(b));
                let wrapped = match addend.map(|bits| ty.signed().to_int(bits)) {
                    Some(by @ -0xffff..0) if op == BinOp::Add => {
                        a.infix("-", &syntax.literal(ring, -by as u64))
                    }
                    _ => a.infix(operator, &self.get_wrapping(b)),
                };
                self.wrap(ty, wrapped)
            }
            (_, Some(operator)) => self.get(a).infix(operator, &self.get(b)),
            (_, None) => {
                let [a, b] = [a, b].map(|operand| self.get_as(operand, wide));
                let result = if op == BinOp::MulHigh && ty != wide {
                    a.infix("*", &b).infix(">>", &syntax.literal(Type::U32, ty.bits().into()))
                } else {
                    self.call(Builtin::Binary(op), wide, &[&a, &b])
                };
                syntax.resize(wide, ty, &result)
            }
        }
    }

    fn shift_amount(&mut self, amount: Value, shifted: Type) -> Expr {
        let most = u64::from(shifted.bits() - 1);
        if let Some(bits) = self.function.constant(amount) {
            return Expr::atom((bits & most).to_string());
        }
        let is_masked = matches!(self.usage.sources[amount], Some(&Op::Binary(BinOp::And, _, mask))
            if self.function.constant(mask).is_some_and(|mask| mask <= most));
        match self.get(amount) {
            amount if is_masked || !self.syntax.has_undefined_shifts => amount,
            amount => amount.infix("&", &self.syntax.literal(Type::U32, most)),
        }
    }

    fn float_binary(&mut self, op: BinOp, a: Value, b: Value) -> Expr {
        let (ty, is_one) = (self.ty(a), self.function.constant(a) == Some(1f32.to_bits().into()));
        let a = self.get(a);
        if let Some(square) = self.usage.root_of(b).filter(|_| op == BinOp::Div) {
            let square = self.get(square);
            let inverse = self.call(Builtin::Unary(UnOp::FastRsqrt), ty, &[&square]);
            return if is_one { inverse } else { a.infix("*", &inverse) };
        }
        let b = self.get(b);
        let is_guarded = !self.unit.module.fast_math && self.has(Builtin::Binary(op), ty);
        match operator(op) {
            Some("/") if self.approximates(ty) && self.has(Builtin::FastDivide, ty) => {
                self.call(Builtin::FastDivide, ty, &[&a, &b])
            }
            Some(operator) if !is_guarded => a.infix(operator, &b),
            _ => self.call(Builtin::Binary(op), ty, &[&a, &b]),
        }
    }

    pub fn compare(&mut self, op: CmpOp, a: Value, b: Value) -> Expr {
        // A constant reads better on the right.
        let flips = self.function.constant(a).is_some();
        let [holds, fails] = match (op, flips) {
            (CmpOp::Eq, _) => ["==", "!="],
            (CmpOp::Ne, _) => ["!=", "=="],
            (CmpOp::Lt, false) => ["<", ">="],
            (CmpOp::Le, false) => ["<=", ">"],
            (CmpOp::Lt, true) => [">", "<="],
            (CmpOp::Le, true) => [">=", "<"],
        };
        let is_ordered = !self.ty(a).is_float() || matches!(op, CmpOp::Eq | CmpOp::Ne);
        let [a, b] = if flips { [b, a] } else { [a, b] }.map(|operand| self.get(operand));
        let comparison = a.infix(holds, &b);
        if is_ordered { comparison.with_twin(a.infix(fails, &b)) } else { comparison }
    }

    pub fn convert(&mut self, a: Value, to: Type) -> Expr {
        let (syntax, from, wide) = (self.syntax, self.ty(a), widened(to));
        if from == to || !from.is_float() && !to.is_float() {
            return self.get_as(a, to);
        }
        // Legalising has clamped a shader's floats.
        if to.is_float() || syntax.is_shader {
            return syntax.cast(to, &self.get(a));
        }
        let mut result = if self.has(Builtin::SaturateExactly(wide), from) {
            let a = self.get(a);
            self.call(Builtin::SaturateExactly(wide), from, &[&a])
        } else {
            let a = self.get_atom(a);
            let clamped = self.call(Builtin::Saturate(wide), from, &[&a]);
            a.infix("!=", &a).choose(&self.zero(wide), &clamped)
        };
        for (op, limit) in [(BinOp::Min, to.max_int()), (BinOp::Max, to.min_int())] {
            if to != wide && limit != 0 {
                let limit = syntax.literal(wide, limit as u64 & wide.mask());
                result = self.call(Builtin::Binary(op), wide, &[&result, &limit]);
            }
        }
        syntax.resize(wide, to, &result)
    }

    /// The bits of `a` as another type of its size.
    pub fn bitcast(&mut self, from: Type, to: Type, a: &Expr) -> Expr {
        let (syntax, word) = (self.syntax, from.unsigned());
        match (from.is_float(), to.is_float()) {
            (true, true) => a.clone(),
            (false, false) => syntax.resize(from, to, a),
            (true, false) => syntax.truncate(word, to, &self.call(Builtin::Bitcast, from, &[a])),
            (false, true) => self.call(Builtin::Bitcast, word, &[&syntax.resize(from, word, a)]),
        }
    }
}
