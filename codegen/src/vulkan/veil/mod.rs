//! Hides from a driver's optimiser the idioms that NVIDIA's driver 580 was seen to get wrong.
//!
//! A *veiled* value is XORed with a zero that no compiler can know. That changes no result and
//! costs at most one instruction, so every shader has it, whatever its device.
//!
//! | Idiom | What is veiled |
//! | --- | --- |
//! | A 64-bit sum or difference that saturates | A constant 0 or `!0` that a branch or a selection gives |
//! | Two neighbouring bytes that change places; see `bytes` | One of them |
//! | A loop that counts in 8 or 16 bits | The next count |
//! | A load from one memory or another, by a branch | The first arm's |
//! | A comparison of two `bool`s as numbers | Both |
//! | A comparison of a 64-bit remainder | The remainder |
//! | A product that is tested for overflowing 8 or 16 bits | What the test shifts |
//! | A 32-bit negation, which may be moved past a shift | The zero that it subtracts from |

mod bytes;

use std::mem::{swap, take};

use rustc_hash::{FxHashMap, FxHashSet};
use sarek_ir::ir::{
    Axis, BinOp, CmpOp, Exit, Function, Inst, Intrinsic, MemoryId, Module, Op, PortableOp, Region,
    Type, UnOp, Value,
};
use smallvec::smallvec;

use self::bytes::Origins;
use super::edit::Editor;

/// Rewrites a legalised module.
pub(super) fn hide_idioms(module: &mut Module) {
    let may_saturate = module.any(|function, inst| {
        matches!(inst.op, Op::Compare(CmpOp::Lt | CmpOp::Le, a, _) if is_wide(function.ty(a)))
    });
    for Function { values, body, names, .. } in module.all_functions_mut() {
        let (prologue, zeros, origins, sources, wrapped, flags, makers) = Default::default();
        let editor = Editor::new(values);
        let mut veil = Veil {
            editor,
            may_saturate,
            prologue,
            zeros,
            origins,
            sources,
            wrapped,
            flags,
            makers,
        };
        veil.region(body);
        body.insts.splice(..0, veil.prologue);
        names.extend(veil.zeros.first().map(|&zero| (zero, "hidden_zero".to_owned())));
    }
}

fn is_wide(ty: Type) -> bool {
    ty.is_int() && ty.size() == 8
}

struct Veil<'a> {
    editor: Editor<'a>,
    /// Whether the module orders any 64-bit integers.
    may_saturate: bool,
    /// What computes `zeros`, at the function's start.
    prologue: Vec<Inst>,
    /// The hidden zero of each type so far. The first is an `i32`.
    zeros: Vec<Value>,
    origins: Origins,
    /// The memory of each value that was loaded, and since then only combined with constants.
    sources: FxHashMap<Value, MemoryId>,
    /// The values that were just cut to 8 or 16 bits.
    wrapped: FxHashSet<Value>,
    /// The integers that were converted from a `bool`.
    flags: FxHashSet<Value>,
    /// The operation that gave each product and remainder.
    makers: FxHashMap<Value, BinOp>,
}

impl Veil<'_> {
    fn region(&mut self, region: &mut Region) {
        for mut inst in take(&mut region.insts) {
            inst.op.regions_mut().for_each(|inner| self.region(inner));
            self.editor.pos = inst.pos;
            self.note(&inst);
            match &mut inst.op {
                Op::Select(_, a, b) => [*a, *b] = [*a, *b].map(|arm| self.veil_bound(arm)),
                Op::Binary(op @ (BinOp::Or | BinOp::Xor | BinOp::Add), a, b)
                    if self.origins.swaps(self.editor.values, *op, *a, *b) =>
                {
                    // An optimiser would move the veil out of a second XOR.
                    (*op, *a) = (BinOp::Or, self.veil(*a));
                }
                Op::Compare(_, a, b) if self.flags.contains(a) && self.flags.contains(b) => {
                    [*a, *b] = [*a, *b].map(|flag| self.veil(flag));
                }
                Op::Compare(_, a, b) => [*a, *b] = [*a, *b].map(|x| self.veil_remainder(x)),
                Op::Binary(BinOp::Shr, a, b)
                    if self.makers.get(a) == Some(&BinOp::Mul)
                        && self.editor.values[*a].ty == Type::U32
                        && matches!(self.editor.values[*b].constant, Some(8 | 16)) =>
                {
                    *a = self.veil(*a);
                }
                &mut Op::Unary(UnOp::Neg, a)
                    if let ty @ (Type::U32 | Type::I32) = self.editor.values[a].ty =>
                {
                    inst.op = Op::Binary(BinOp::Sub, self.zero(ty), a);
                }
                Op::If(_, then, otherwise) => self.keep_loads_apart(then, otherwise, &inst.results),
                _ => {}
            }
            region.insts.append(&mut self.editor.insts);
            region.insts.push(inst);
        }
        let repeats = matches!(region.exit, Exit::Continue(..));
        for value in region.exit.values_mut().into_iter().flatten() {
            *value = match repeats {
                true if self.wrapped.contains(value) => self.veil(*value),
                true => *value,
                false => self.veil_bound(*value),
            };
        }
        region.insts.append(&mut self.editor.insts);
    }

    /// Learns what `inst` gives.
    fn note(&mut self, inst: &Inst) {
        let values = &*self.editor.values;
        let Some(&result) = inst.results.first() else { return };
        self.origins.note(values, &inst.op, result);
        let operand = match inst.op {
            Op::Load { access, .. } => {
                self.sources.extend(inst.results.iter().map(|&result| (result, access.memory)));
                return;
            }
            Op::Convert(a) | Op::Bitcast(a) => {
                if values[a].ty == Type::Bool || self.flags.contains(&a) {
                    self.flags.insert(result);
                }
                a
            }
            Op::Binary(op, a, b) => {
                if let BinOp::Mul | BinOp::Rem = op {
                    self.makers.insert(result, op);
                }
                let Some(bits) = values[b].constant else { return };
                if let (BinOp::And, Type::U32, 0xff | 0xffff) | (BinOp::Shr, Type::I32, 16 | 24) =
                    (op, values[a].ty, bits)
                {
                    self.wrapped.insert(result);
                }
                a
            }
            _ => return,
        };
        if let Some(&memory) = self.sources.get(&operand) {
            self.sources.insert(result, memory);
        }
    }

    /// An optimiser would make one load of them, through a pointer into either memory.
    fn keep_loads_apart(&mut self, then: &mut Region, otherwise: &Region, results: &[Value]) {
        let (Exit::Yield(firsts), Exit::Yield(seconds)) = (&mut then.exit, &otherwise.exit) else {
            return;
        };
        for ((first, second), &result) in firsts.iter_mut().zip(seconds).zip(results) {
            let Some(&memory) = self.sources.get(second) else { continue };
            self.sources.insert(result, memory);
            if self.sources.get(first).is_some_and(|&other| other != memory) {
                *first = self.veil(*first);
            }
        }
        then.insts.append(&mut self.editor.insts);
    }

    /// Veils `value` if 64-bit arithmetic could saturate at it.
    fn veil_bound(&mut self, value: Value) -> Value {
        let ty = self.editor.values[value].ty;
        match self.editor.values[value].constant {
            _ if !(self.may_saturate && is_wide(ty)) => value,
            Some(0) => self.zero(ty),
            Some(u64::MAX) => self.veil(value),
            _ => value,
        }
    }

    /// Veils `value` if it is a remainder of 64 bits.
    fn veil_remainder(&mut self, value: Value) -> Value {
        let is_remainder = self.makers.get(&value) == Some(&BinOp::Rem);
        if is_remainder && is_wide(self.editor.values[value].ty) { self.veil(value) } else { value }
    }

    fn veil(&mut self, value: Value) -> Value {
        match self.editor.values[value].ty {
            Type::F32 => {
                let bits = self.editor.emit(Op::Bitcast(value), Type::U32);
                let veiled = self.veil(bits);
                self.editor.emit(Op::Bitcast(veiled), Type::F32)
            }
            // A shader may have `f64` and no `u64`.
            Type::F64 => {
                let [low, high] = [Type::U32; 2].map(|ty| self.editor.fresh(ty));
                let op = Op::Portable(PortableOp::Split, smallvec![value]);
                let (results, pos) = (smallvec![low, high], self.editor.pos);
                self.editor.insts.push(Inst { op, results, pos });
                let halves = smallvec![self.veil(low), high];
                self.editor.emit(Op::Portable(PortableOp::Join, halves), Type::F64)
            }
            ty if ty.is_int() && ty.size() >= 4 => {
                let zero = self.zero(ty);
                self.editor.binary(BinOp::Xor, value, zero)
            }
            _ => value,
        }
    }

    /// A grid has fewer than 2^31 blocks along an axis, but a block's index includes a push
    /// constant. So a compiler knows no bit of this.
    fn zero(&mut self, ty: Type) -> Value {
        let editor = &mut self.editor;
        swap(&mut editor.insts, &mut self.prologue);
        if self.zeros.is_empty() {
            let block = editor.built_in(Intrinsic::BlockIdx(Axis::X));
            let (signed, zero) =
                (editor.emit(Op::Convert(block), Type::I32), editor.constant(Type::I32, 0));
            self.zeros.push(editor.binary(BinOp::Min, signed, zero));
        }
        let known = self.zeros.iter().copied().find(|&zero| editor.values[zero].ty == ty);
        let zero = known.unwrap_or_else(|| editor.emit(Op::Convert(self.zeros[0]), ty));
        self.zeros.extend(known.is_none().then_some(zero));
        swap(&mut editor.insts, &mut self.prologue);
        zero
    }
}
