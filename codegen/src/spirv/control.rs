//! Selections and loops, with a phi for each value that a jump passes.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{self, LoopControl, SelectionControl, Word};
use sarek_ir::CompileError;
use sarek_ir::ir::{Exit, Op, Region, Type, Value};

use super::function::{Emitter, Words, illegal};
use super::writer::{ids, statement};

/// A block that has yet to be written, and the jumps to it so far.
pub(super) struct Target {
    label: Word,
    /// The block of each, and the values that it passes.
    jumps: Vec<(Word, Words)>,
}

impl Emitter<'_, '_> {
    pub fn begin(&mut self, label: Word) {
        let inst = Instruction::new(spirv::Op::Label, None, Some(label), Vec::new());
        let block = dr::Block { label: Some(inst), instructions: Vec::new() };
        self.writer().function().blocks.push(block);
        self.block = label;
    }

    fn target(&mut self) -> Target {
        Target { label: self.writer().id(), jumps: Vec::new() }
    }

    /// Writes a region. If it yields, its last block is left open, and this gives the values.
    pub fn region(&mut self, region: &Region) -> Result<Option<Words>, CompileError> {
        for inst in &region.insts {
            let merge = match &inst.op {
                Op::If(condition, then, otherwise) => self.select(*condition, [then, otherwise])?,
                Op::Loop { params, inits, body, .. } => self.repeat(params, inits, body)?,
                _ => {
                    self.inst(inst)?;
                    continue;
                }
            };
            self.begin(merge.label);
            if merge.jumps.is_empty() {
                self.writer().effect(spirv::Op::Unreachable, &[]);
                return Ok(None);
            }
            for (position, &result) in inst.results.iter().enumerate() {
                let id = self.phi(result, position, &merge);
                self.define(result, id);
            }
        }
        match &region.exit {
            Exit::Yield(values) => return Ok(Some(self.ids(values))),
            Exit::Return(values) => self.leave(values),
            Exit::Unreachable => self.writer().effect(spirv::Op::Unreachable, &[]),
            exit @ (Exit::Break(_, values) | Exit::Continue(_, values)) => {
                let values = self.ids(values);
                let targets = self.loops.last_mut().ok_or_else(|| illegal(exit))?;
                let target = &mut targets[usize::from(matches!(exit, Exit::Continue(..)))];
                target.jumps.push((self.block, values));
                self.kernel.writer.effect(spirv::Op::Branch, &[target.label]);
            }
        }
        Ok(None)
    }

    /// The value at `position` of whichever jump was taken. It has the type of `like`.
    fn phi(&mut self, like: Value, position: usize, target: &Target) -> Word {
        let sources = target.jumps.iter().flat_map(|(block, values)| [values[position], *block]);
        let (ty, sources) = (self.type_of(like), sources.collect::<Words>());
        self.writer().emit(spirv::Op::Phi, ty, &sources)
    }

    /// `id`, or a copy of it if `like` is a `bool`. NVIDIA's driver 580 crashes on a loop whose back
    /// edge passes one from outside the loop.
    fn copy_of_flag(&mut self, like: Value, id: Word) -> Word {
        let (ty, flag) = (self.type_of(like), self.writer().ty(Type::Bool));
        if ty == flag { self.writer().emit(spirv::Op::CopyObject, ty, &[id]) } else { id }
    }

    fn select(&mut self, condition: Value, arms: [&Region; 2]) -> Result<Target, CompileError> {
        let (condition, mut merge) = (self.id(condition), self.target());
        let is_empty = |arm: &Region| arm.insts.is_empty() && matches!(arm.exit, Exit::Yield(_));
        // One empty arm needs no block. With two, a phi could not tell them apart.
        let skipped = arms.iter().position(|arm| is_empty(arm));
        let labels =
            [0, 1].map(|arm| if skipped == Some(arm) { merge.label } else { self.writer().id() });
        let header = self.block;
        let operands = vec![Operand::IdRef(merge.label), SelectionControl::NONE.into()];
        self.writer().push(statement(spirv::Op::SelectionMerge, operands));
        self.writer().effect(spirv::Op::BranchConditional, &[condition, labels[0], labels[1]]);
        for (arm, label) in arms.into_iter().zip(labels) {
            if label == merge.label {
                merge.jumps.push((header, self.ids(arm.exit.values())));
                continue;
            }
            self.begin(label);
            if let Some(values) = self.region(arm)? {
                merge.jumps.push((self.block, values));
                self.writer().effect(spirv::Op::Branch, &[merge.label]);
            }
        }
        Ok(merge)
    }

    fn repeat(
        &mut self,
        params: &[Value],
        inits: &[Value],
        body: &Region,
    ) -> Result<Target, CompileError> {
        let (mut header, merge, latch) = (self.target(), self.target(), self.target());
        header.jumps.push((self.block, self.ids(inits)));
        self.writer().effect(spirv::Op::Branch, &[header.label]);
        self.begin(header.label);
        let header_index = self.writer().function().blocks.len() - 1;
        for (position, &param) in params.iter().enumerate() {
            let id = self.phi(param, position, &header);
            self.define(param, id);
        }
        let mut operands = ids(&[merge.label, latch.label]);
        operands.push(LoopControl::NONE.into());
        self.writer().push(statement(spirv::Op::LoopMerge, operands));
        let first = self.writer().id();
        self.writer().effect(spirv::Op::Branch, &[first]);

        self.begin(first);
        self.loops.push([merge, latch]);
        self.region(body)?;
        let [merge, latch] = self.loops.pop().expect("it was pushed above");

        // A loop has its back edge even if nothing continues.
        self.begin(latch.label);
        for (position, &param) in params.iter().enumerate() {
            let next = match latch.jumps.as_slice() {
                [] => self.copy_of_flag(param, header.jumps[0].1[position]),
                [(_, values)] => self.copy_of_flag(param, values[position]),
                _ => self.phi(param, position, &latch),
            };
            let phi = &mut self.writer().function().blocks[header_index].instructions[position];
            phi.operands.extend(ids(&[next, latch.label]));
        }
        self.writer().effect(spirv::Op::Branch, &[header.label]);
        Ok(merge)
    }
}
