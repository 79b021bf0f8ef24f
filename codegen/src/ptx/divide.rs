//! Integer division. The hardware has none, and `ptxas` neither reduces a constant divisor nor
//! notices that 64-bit operands are small.
//!
//! The multipliers are those of Granlund and Montgomery, "Division by Invariant Integers using
//! Multiplication" (1994), sections 4 and 5.

use sarek_ir::ir::{BinOp, CmpOp, Type, UnOp};

use super::asm::{Asm, Operand, imm, suffix};

/// The least `shift`, with its multiplier `m` of at most `width` bits, for which
/// `n * m >> (width + shift)` is `n / divisor` for every `n` below `2^precision`.
fn multiplier(divisor: u64, width: u32, precision: u32) -> Option<(u64, u32)> {
    let divisor = u128::from(divisor);
    (0..=divisor.ilog2()).find_map(|shift| {
        let scale = 1u128 << (width + shift);
        let multiplier = scale / divisor + 1;
        let error = multiplier * divisor - scale;
        (error <= scale >> precision).then_some((multiplier as u64, shift))
    })
}

impl Asm {
    /// `Div` or `Rem`, not normalised.
    pub fn divide(&mut self, op: BinOp, ty: Type, a: Operand, b: Operand) -> Operand {
        let Some(bits) = b.constant() else {
            return if ty.bits() == 64 {
                self.divide_wide(op, ty, a, b)
            } else {
                self.typed(op.name(), ty, &[a, b])
            };
        };
        let divisor = ty.to_int(bits);
        let magnitude = divisor.unsigned_abs() as u64;
        let unsigned = if ty.bits() == 64 { Type::U64 } else { Type::U32 };
        let mut quotient = match magnitude {
            0 => return self.copy(Operand::Const(ty, 0)),
            1 => a,
            _ if ty.is_signed() => self.signed_quotient(unsigned.signed(), a, magnitude),
            _ if magnitude.is_power_of_two() && op == BinOp::Rem => {
                return self.bitwise("and", ty, &[a, Operand::Const(ty, magnitude - 1)]);
            }
            _ => self.unsigned_quotient(unsigned, ty.bits(), a, magnitude),
        };
        if op == BinOp::Rem {
            let minus =
                Operand::Const(unsigned.signed(), magnitude.wrapping_neg() & unsigned.mask());
            quotient = self.typed("mad.lo", ty.signed(), &[quotient, minus, a]);
        } else if divisor < 0 {
            quotient = self.int_unary(UnOp::Neg, ty, quotient, false);
        }
        quotient
    }

    fn unsigned_quotient(&mut self, ty: Type, precision: u32, a: Operand, divisor: u64) -> Operand {
        let log = divisor.ilog2();
        if divisor.is_power_of_two() {
            return self.shift_right(ty, a, log);
        }
        if let Some((multiplier, shift)) = multiplier(divisor, ty.bits(), precision) {
            let high = self.typed("mul.hi", ty, &[a, Operand::Const(ty, multiplier)]);
            return self.shift_right(ty, high, shift);
        }
        // The multiplier has one bit too many. That bit adds `a`, halved so as not to overflow.
        let excess = (2u128 << log) - u128::from(divisor);
        let low_bits = (excess << ty.bits()) / u128::from(divisor) + 1;
        let high = self.typed("mul.hi", ty, &[a, Operand::Const(ty, low_bits as u64)]);
        let rest = self.typed("sub", ty, &[a, high]);
        let half = self.shift_right(ty, rest, 1);
        let sum = self.typed("add", ty, &[half, high]);
        self.shift_right(ty, sum, log)
    }

    fn signed_quotient(&mut self, ty: Type, a: Operand, divisor: u64) -> Operand {
        let (top, log) = (ty.bits() - 1, divisor.ilog2());
        // A sign leaves a bit to spare, so every divisor but a power of two has a multiplier.
        let found = multiplier(divisor, ty.bits(), top).filter(|_| !divisor.is_power_of_two());
        let Some((multiplier, shift)) = found else {
            let sign = self.shift_right(ty, a, top);
            let bias = self.shift_right(ty.unsigned(), sign, ty.bits() - log);
            let biased = self.typed("add", ty, &[a, bias]);
            return self.shift_right(ty, biased, log);
        };
        let mut high = self.typed("mul.hi", ty, &[a, Operand::Const(ty, multiplier)]);
        if multiplier >> top != 0 {
            high = self.typed("add", ty, &[high, a]);
        }
        let floor = self.shift_right(ty, high, shift);
        let is_negative = self.shift_right(ty.unsigned(), a, top);
        self.typed("add", ty, &[floor, is_negative])
    }

    /// A 64-bit division is a long subroutine, and most operands fit in 32 bits.
    fn divide_wide(&mut self, op: BinOp, ty: Type, a: Operand, b: Operand) -> Operand {
        let (slow, done) = (self.mark(), self.mark());
        let either = self.bitwise("or", ty, &[a, b]);
        let upper = self.shift_right(Type::U64, either, 32);
        let is_wide = self.compare(CmpOp::Ne, Type::U64, upper, imm(0));
        self.branch_if(is_wide, true, slow);
        let halves = [a, b].map(|operand| self.convert(Type::U64, Type::U32, operand, true));
        let narrow = self.typed(op.name(), Type::U32, &halves);
        let result = self.convert(Type::U32, Type::U64, narrow, true);
        self.jump(done);
        self.land(slow);
        self.op(&[op.name(), suffix(ty)], &[result, a, b]);
        self.land(done);
        result
    }
}
