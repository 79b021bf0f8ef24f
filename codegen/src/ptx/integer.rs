//! Operators on integers and `bool`s.

use sarek_ir::ir::{BinOp, Type, UnOp};

use super::asm::{Asm, Class, Operand, imm, sized_suffix};

impl Asm {
    /// Extends the low bits of `a` as `ty` does, if `exact` asks for that.
    pub fn normalise(&mut self, ty: Type, a: Operand, exact: bool) -> Operand {
        match ty {
            Type::U8 | Type::U16 if exact => self.bitwise("and", ty, &[a, imm(ty.mask() as u32)]),
            Type::I8 | Type::I16 if exact => {
                self.calc(Class::B32, &["cvt.s32", sized_suffix(ty)], &[a])
            }
            _ => a,
        }
    }

    pub fn int_unary(&mut self, op: UnOp, ty: Type, a: Operand, exact: bool) -> Operand {
        let spare = 32u32.saturating_sub(ty.bits());
        match op {
            // In `(-x >> 3) + y`, `ptxas` 13.0 may shift first and then negate. It leaves this alone.
            UnOp::Neg if ty.bits() <= 32 => {
                let inverted = self.bitwise("not", ty, &[a]);
                self.int_binary(BinOp::Add, ty, inverted, imm(1), exact)
            }
            UnOp::Neg | UnOp::Abs => {
                let result = self.typed(op.name(), ty.signed(), &[a]);
                self.normalise(ty, result, exact)
            }
            UnOp::Not if matches!(ty, Type::U8 | Type::U16) => {
                self.bitwise("xor", ty, &[a, imm(ty.mask() as u32)])
            }
            UnOp::Not => self.bitwise("not", ty, &[a]),
            UnOp::ReverseBits => {
                let reversed = self.bitwise("brev", ty, &[a]);
                self.shift_right(ty, reversed, spare)
            }
            _ => {
                let name = if op == UnOp::CountOnes { "popc" } else { "clz" };
                let bits = self.normalise(ty.unsigned(), a, ty.is_signed());
                let mut count = self.calc(Class::B32, &[name, Class::of(ty).suffix()], &[bits]);
                if op == UnOp::LeadingZeros && spare > 0 {
                    count = self.typed("sub", ty, &[count, imm(spare)]);
                }
                self.convert(Type::U32, ty, count, false)
            }
        }
    }

    pub fn int_binary(
        &mut self,
        op: BinOp,
        ty: Type,
        a: Operand,
        b: Operand,
        exact: bool,
    ) -> Operand {
        let result = match op {
            // These keep normalised operands normalised.
            BinOp::And | BinOp::Or | BinOp::Xor => return self.bitwise(op.name(), ty, &[a, b]),
            BinOp::Shr | BinOp::Min | BinOp::Max => return self.typed(op.name(), ty, &[a, b]),
            BinOp::MulHigh if ty.bits() >= 32 => return self.typed("mul.hi", ty, &[a, b]),
            BinOp::MulHigh => {
                let product = self.typed("mul.lo", ty, &[a, b]);
                return self.shift_right(ty, product, ty.bits());
            }
            BinOp::Add | BinOp::Sub => self.typed(op.name(), ty.signed(), &[a, b]),
            BinOp::Mul => self.typed("mul.lo", ty.signed(), &[a, b]),
            BinOp::Shl => self.bitwise("shl", ty, &[a, b]),
            BinOp::Div | BinOp::Rem => self.divide(op, ty, a, b),
        };
        self.normalise(ty, result, exact)
    }

    pub fn shift_right(&mut self, ty: Type, a: Operand, amount: u32) -> Operand {
        if amount == 0 { a } else { self.typed("shr", ty, &[a, imm(amount)]) }
    }
}
