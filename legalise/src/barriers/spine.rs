//! Finds the spine, and which of its constructs are masked.
//!
//! This asks more than `Uniformity` does: a value counts only if every thread can compute it,
//! wherever that thread stopped being active.

use rustc_hash::FxHashSet;
use sarek_ir::ir::{
    Arena, Convergence, Exit, Inst, Label, Module, Op, PortableOp, Region, SubgroupOp, Value,
};

pub struct Spine<'a> {
    module: &'a Module,
    pub masks_all: bool,
    divergent: Arena<Value, bool>,
    /// The values that inactive threads must compute too. None is divergent.
    pub needed: Arena<Value, bool>,
    /// The blocks and loops that threads may leave, or go round, apart.
    masked: FxHashSet<Label>,
    /// The constructs on the spine, by address.
    members: FxHashSet<usize>,
    /// The constructs around the place that a walk has come to.
    around: Vec<&'a Inst>,
    changed: bool,
}

pub fn label(inst: &Inst) -> Option<Label> {
    match inst.op {
        Op::Block(label, _) | Op::Loop { label, .. } => Some(label),
        _ => None,
    }
}

/// Which of the constructs `around` an exit leads to, and the values that it assigns.
pub fn target<'a>(around: &[&'a Inst], exit: &Exit) -> Option<(usize, &'a [Value])> {
    let depth = match *exit {
        Exit::Yield(_) => around.len().checked_sub(1)?,
        Exit::Break(to, _) | Exit::Continue(to, _) => {
            around.iter().rposition(|inst| label(inst) == Some(to))?
        }
        Exit::Return(_) | Exit::Unreachable => return None,
    };
    Some(match (exit, &around[depth].op) {
        (Exit::Continue(..), Op::Loop { params, .. }) => (depth, params),
        _ => (depth, &around[depth].results),
    })
}

fn address(inst: &Inst) -> usize {
    std::ptr::from_ref(inst).addr()
}

fn mark(set: &mut Arena<Value, bool>, changed: &mut bool, value: Value) {
    *changed |= !std::mem::replace(&mut set[value], true);
}

impl<'a> Spine<'a> {
    /// Analyses `head`, the entry function up to its last barrier.
    pub fn of(module: &'a Module, head: &'a [Inst], masks_all: bool) -> Self {
        let none = Arena::filled(module.entry.values.len(), false);
        let (masked, members, around) = Default::default();
        let (divergent, needed) = (none.clone(), none);
        let mut spine =
            Self { module, masks_all, divergent, needed, masked, members, around, changed: true };
        while std::mem::take(&mut spine.changed) {
            head.iter().for_each(|inst| spine.diverge(inst));
        }
        spine.changed = true;
        while std::mem::take(&mut spine.changed) {
            head.iter().rev().for_each(|inst| spine.gather(inst));
        }
        spine
    }

    pub fn contains(&self, inst: &Inst) -> bool {
        inst.is_barrier() || self.members.contains(&address(inst))
    }

    pub fn is_masked(&self, construct: &Inst) -> bool {
        match construct.op {
            _ if self.masks_all => !construct.is_barrier(),
            Op::If(condition, ..) => self.divergent[condition],
            _ => label(construct).is_some_and(|label| self.masked.contains(&label)),
        }
    }

    /// Whether `insts` already take all threads to each barrier.
    pub fn keeps_together(&self, insts: &[Inst]) -> bool {
        insts.iter().all(|inst| {
            let is_member = self.contains(inst);
            !(is_member && self.is_masked(inst))
                && inst.op.regions().all(|region| {
                    (is_member || !matches!(region.exit, Exit::Return(_)))
                        && self.keeps_together(&region.insts)
                })
        })
    }

    fn diverge(&mut self, inst: &'a Inst) {
        let is_construct = inst.op.regions().next().is_some();
        let mut agree = match &inst.op {
            _ if is_construct => !self.is_masked(inst),
            Op::Intrinsic(intrinsic) => intrinsic.info().convergence == Convergence::Uniform,
            Op::Load { access, .. } => self.module.memories[access.memory].is_read_only(),
            Op::Subgroup(op, _) => *op == SubgroupOp::Size,
            op => op.is_pure(),
        };
        if let Op::Loop { params, inits, .. } = &inst.op {
            for (&param, &init) in params.iter().zip(inits) {
                if !agree || self.divergent[init] {
                    mark(&mut self.divergent, &mut self.changed, param);
                }
            }
        } else {
            inst.op.for_each_operand(|operand| agree &= !self.divergent[operand]);
        }
        for &result in inst.results.iter().filter(|_| !agree) {
            mark(&mut self.divergent, &mut self.changed, result);
        }
        self.around.push(inst);
        for region in inst.op.regions() {
            region.insts.iter().for_each(|inner| self.diverge(inner));
            let Some((depth, receivers)) = target(&self.around, &region.exit) else { continue };
            if self.around[depth + 1..].iter().any(|crossed| self.is_masked(crossed)) {
                let to = label(self.around[depth]);
                self.changed |= to.is_some_and(|to| self.masked.insert(to));
            }
            for (&receiver, &value) in receivers.iter().zip(region.exit.values()) {
                if self.divergent[value] {
                    mark(&mut self.divergent, &mut self.changed, receiver);
                }
            }
        }
        self.around.pop();
    }

    fn need(&mut self, value: Value) {
        mark(&mut self.needed, &mut self.changed, value);
    }

    /// Finds out whether `inst` is on the spine, and what is needed for it.
    fn gather(&mut self, inst: &'a Inst) {
        let mut joins = inst.results.iter().any(|&result| self.needed[result]);
        if inst.op.regions().next().is_none() {
            if joins {
                inst.op.for_each_operand(|operand| self.need(operand));
            }
            return;
        }
        self.around.push(inst);
        for region in inst.op.regions() {
            joins |= self.gather_exit(region);
            for inner in region.insts.iter().rev() {
                self.gather(inner);
                joins |= self.contains(inner);
            }
        }
        self.around.pop();
        self.changed |= joins && self.members.insert(address(inst));
        match &inst.op {
            Op::If(condition, ..) if joins && !self.is_masked(inst) => self.need(*condition),
            Op::Loop { params, inits, .. } => self.need_for(params, inits),
            _ => {}
        }
    }

    fn need_for(&mut self, receivers: &[Value], values: &[Value]) {
        for (&receiver, &value) in receivers.iter().zip(values) {
            if self.needed[receiver] {
                self.need(value);
            }
        }
    }

    /// Whether all threads take the exit of `region` together, and so must come to it.
    fn gather_exit(&mut self, region: &Region) -> bool {
        if let Some((depth, receivers)) = target(&self.around, &region.exit) {
            self.need_for(receivers, region.exit.values());
            return self.contains(self.around[depth]) && !self.is_masked(self.around[depth]);
        }
        // A whole block may return. Faults are rare, and not worth splitting a segment for.
        let is_fault = |inst: &Inst| matches!(inst.op, Op::Portable(PortableOp::Report(_), _));
        let outer = &self.around[..self.around.len() - 1];
        matches!(region.exit, Exit::Return(_))
            && !region.insts.iter().any(is_fault)
            && outer.iter().all(|inst| self.contains(inst))
            && !self.around.iter().any(|inst| self.is_masked(inst))
    }
}
