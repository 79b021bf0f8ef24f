//! Indices, sizes, barriers and fences.

use sarek_ir::ir::{Axis, CmpOp, Inst, Intrinsic, Type};

use super::abi;
use super::asm::{Class, Operand, imm, put};
use super::function::Emitter;

impl Emitter<'_> {
    fn special(&mut self, register: &str, axis: Axis) -> Operand {
        self.asm.named(Type::U32, &[register, axis.name()][..])
    }

    /// An intrinsic with an axis, as a `usize` or a `u32`.
    pub fn query(&mut self, intrinsic: Intrinsic, ty: Type) -> Operand {
        let block = |axis| self.kernel.module.block.map(|block| block[axis as usize]);
        let narrow = match intrinsic {
            Intrinsic::GlobalIdx(axis) => return self.global_index(axis, ty),
            Intrinsic::Extent(axis) => {
                return self.launch_field(abi::ARG_EXTENT + 8 * axis as usize, ty);
            }
            Intrinsic::ThreadIdx(axis) if block(axis) == Some(1) => imm(0),
            Intrinsic::ThreadIdx(axis) => self.special("%tid.", axis),
            Intrinsic::BlockIdx(axis) => self.special("%ctaid.", axis),
            Intrinsic::BlockDim(axis) => {
                block(axis).map_or_else(|| self.special("%ntid.", axis), imm)
            }
            Intrinsic::GridDim(axis) => self.special("%nctaid.", axis),
            _ => unreachable!("the intrinsic has an axis"),
        };
        self.asm.convert(Type::U32, ty, narrow, true)
    }

    pub fn global_index(&mut self, axis: Axis, ty: Type) -> Operand {
        let block = self.query(Intrinsic::BlockIdx(axis), Type::U32);
        let size = self.query(Intrinsic::BlockDim(axis), Type::U32);
        let thread = self.query(Intrinsic::ThreadIdx(axis), ty);
        let name = if ty == Type::U32 { "mad.lo.u32" } else { "mad.wide.u32" };
        self.asm.calc(Class::of(ty), &[name], &[block, size, thread])
    }

    /// Waits until the stream's previous kernel has ended and its writes can be seen.
    ///
    /// `ptxas` would lift non-coherent loads above a bare wait, but not above a loop whose end it
    /// cannot foresee. Going round twice does no harm.
    pub fn wait_for_previous_kernel(&mut self) {
        let (again, asm) = (self.asm.mark(), &mut self.asm);
        asm.place(again);
        asm.text.push_str("\tgriddepcontrol.wait;\n");
        let clock = asm.named(Type::U32, "%clock");
        let repeats = asm.compare(CmpOp::Eq, Type::U32, clock, imm(0));
        asm.guard(repeats, true);
        put!(asm.text, "\tbra.uni ", again, ";\n");
    }

    /// An intrinsic without a result.
    pub fn effect(&mut self, intrinsic: Intrinsic, inst: &Inst) {
        let is_uniform = || self.uniformity.as_ref().is_some_and(|u| u.runs_uniformly(inst));
        let line = match intrinsic {
            // `bar` promises that the block's threads all reach this same instruction.
            Intrinsic::Barrier if is_uniform() => "\tbar.sync 0;\n",
            Intrinsic::Barrier => "\tbarrier.sync 0;\n",
            Intrinsic::FenceBlock => "\tfence.acq_rel.cta;\n",
            Intrinsic::FenceDevice => "\tfence.acq_rel.gpu;\n",
            Intrinsic::Unroll => return,
            Intrinsic::StopIfFaulted => return self.stop_if_faulted(),
            _ => unreachable!("the intrinsic has no axis"),
        };
        self.asm.text.push_str(line);
    }
}
