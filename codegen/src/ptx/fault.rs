//! Failed checks. See [`super::abi`] for the protocol.
//!
//! A check costs one branch, to a stub after the function's code. The stubs gather their values in
//! the same registers, and share the code that reports them unless threads may wait for that. The
//! thread then ends with `exit`: `trap` would ruin the whole CUDA context.

use sarek_ir::ir::{Axis, CmpOp, Intrinsic, Op, Pos, SiteId, Type, Value};

use super::abi;
use super::address::Address;
use super::asm::{Asm, Class, Mark, Operand, imm, put};
use super::function::Emitter;

/// The checks whose stubs are still to be written.
pub(super) type Faults<'a> = Vec<Stub<'a>>;

pub(super) struct Stub<'a> {
    mark: Mark,
    site: SiteId,
    lane: Value,
    args: &'a [Value],
    pos: Pos,
}

fn field(base: Operand, offset: usize) -> Address {
    Address(Some(base), offset as i64)
}

impl Asm {
    fn exit_if_faulted(&mut self, last_faulted: Operand, number: Operand) {
        let has_faulted = self.compare(CmpOp::Le, Type::U64, number, last_faulted);
        self.guard(has_faulted, true);
        self.text.push_str("\texit;\n");
    }

    /// The bits of `value as site`, zero-extended.
    fn reported(&mut self, ty: Type, site: Type, value: Operand) -> Operand {
        let ty = if ty.is_float() { ty.unsigned() } else { ty };
        let wide = self.convert(ty, Type::U64, value, true);
        if ty.is_signed() && site.bits() < 64 {
            return self.bitwise("and", Type::U64, &[wide, Operand::Const(Type::U64, site.mask())]);
        }
        wide
    }
}

impl<'a> Emitter<'a> {
    pub fn check(&mut self, holds: Value, site: SiteId, lane: Value, args: &'a [Value], pos: Pos) {
        let (holds, mark) = (self.operands[holds], self.asm.mark());
        match holds.constant() {
            None => self.asm.branch_if(holds, false, mark),
            Some(0) => self.asm.jump(mark),
            Some(_) => return,
        }
        self.faults.push(Stub { mark, site, lane, args, pos });
    }

    /// Gives the fault state, the last launch that faulted, and this launch's number.
    fn read_fault_state(&mut self) -> [Operand; 3] {
        let state = self.launch_field(abi::ARG_FAULT_STATE, Type::U64);
        let number = self.launch_field(abi::ARG_LAUNCH_NUMBER, Type::U64);
        let (last, address) = (self.asm.reg(Class::B64), field(state, abi::STATE_LAST_FAULTED));
        put!(self.asm.text, "\tld.volatile.global.u64 ", last, ", ", address, ";\n");
        [state, last, number]
    }

    /// Only in a loop that it cannot count does `ptxas` let the warp's other threads run, among
    /// them one that has a fault to report. So the load is in such a loop, which never repeats.
    pub fn stop_if_faulted(&mut self) {
        let again = self.asm.mark();
        self.asm.place(again);
        let [_, last, number] = self.read_fault_state();
        let never =
            self.asm.compare(CmpOp::Eq, Type::U64, last, Operand::Const(Type::U64, u64::MAX));
        self.asm.branch_if(never, true, again);
        self.asm.exit_if_faulted(last, number);
    }

    pub fn report_faults(&mut self) {
        if self.faults.is_empty() {
            return;
        }
        let (site, lane, report) =
            (self.asm.reg(Class::B32), self.asm.reg(Class::B32), self.asm.mark());
        let args: Vec<_> = (0..self.usage.fault_args).map(|_| self.asm.reg(Class::B64)).collect();
        // Where stubs join, `ptxas` has a thread wait for the rest of its warp, which may be in a
        // loop that only this report can end.
        let is_awaited =
            self.kernel.module.any(|_, inst| inst.op == Op::Intrinsic(Intrinsic::StopIfFaulted));
        for stub in std::mem::take(&mut self.faults) {
            self.asm.land(stub.mark);
            self.locate(stub.pos);
            self.asm.mov(site, imm(stub.site.0));
            self.asm.mov(lane, self.operands[stub.lane]);
            let mut given = stub.args.iter().zip(&self.kernel.module.sites[stub.site].args);
            // A register that a stub left unset would be live through the whole function.
            for &arg in &args {
                let bits = given.next().map_or(imm(0), |(&value, &as_type)| {
                    self.asm.reported(self.function.ty(value), as_type, self.operands[value])
                });
                self.asm.mov(arg, bits);
            }
            if is_awaited { self.report(site, lane, &args) } else { self.asm.jump(report) }
        }
        if !is_awaited {
            self.asm.land(report);
            self.report(site, lane, &args);
        }
    }

    fn report(&mut self, site: Operand, lane: Operand, args: &[Operand]) {
        let (slot, number) = self.claim_slot();
        let mut fields =
            vec![(abi::SLOT_LAUNCH_NUMBER, number), (abi::SLOT_SITE, site), (abi::SLOT_LANE, lane)];
        let thread = Axis::ALL.map(|axis| self.global_index(axis, Type::Usize));
        fields.extend((abi::SLOT_THREAD..).step_by(8).zip(thread));
        fields.extend((abi::SLOT_ARGS..).step_by(8).zip(args.iter().copied()));
        for (offset, value) in fields {
            put!(self.asm.text, "\tst.global", value.class().suffix(), " ", field(slot, offset));
            put!(self.asm.text, ", ", value, ";\n");
        }
        self.asm.exit();
    }

    /// Ends every thread but the launch's first to fault. Gives its slot and the launch's number.
    fn claim_slot(&mut self) -> (Operand, Operand) {
        // The load comes first so that millions of faulting threads do not queue for the atomic.
        let [state, seen, number] = self.read_fault_state();
        let asm = &mut self.asm;
        asm.exit_if_faulted(seen, number);
        let (last, ring) = (asm.reg(Class::B64), asm.reg(Class::B64));
        put!(asm.text, "\tatom.relaxed.gpu.global.max.u64 ", last, ", ");
        put!(asm.text, field(state, abi::STATE_LAST_FAULTED), ", ", number, ";\n");
        asm.exit_if_faulted(last, number);
        put!(asm.text, "\tld.global.u64 ", ring, ", ", field(state, abi::STATE_RING), ";\n");
        let index = asm.bitwise("and", Type::U64, &[number, imm(abi::RING_SLOTS as u32 - 1)]);
        (asm.typed("mad.lo", Type::U64, &[index, imm(abi::SLOT_BYTES as u32), ring]), number)
    }
}
