//! What a module's declarations depend on: who calls whom, and how memories are accessed.

use sarek_ir::ir::{
    Arena, Function, Id, Inst, Intrinsic, MemoryId, Module, Op, Pointee, PortableOp, Space, Type,
};

use super::syntax::held;
use crate::sorted;

/// How one memory is accessed. The first dynamic shared memory speaks for them all.
#[derive(Clone, Default)]
pub(super) struct Accesses {
    /// The types of the elements, each once.
    pub types: Vec<Type>,
    /// The type and the number of the elements of each kind of wide access.
    pub wide: Vec<(Type, usize)>,
    /// Whether a helper is among those that access it.
    pub by_helper: bool,
    pub is_atomic: bool,
}

/// What a function and its callees use.
#[derive(Clone, Default)]
pub(super) struct Needs {
    pub is_reached: bool,
    pub extent: bool,
    /// Whether it reports faults or looks for them.
    pub faults: bool,
    /// The tables and the shared memories of a fixed size, in order.
    pub memories: Vec<MemoryId>,
    callees: Vec<usize>,
}

pub(super) struct Survey {
    pub memories: Arena<MemoryId, Accesses>,
    /// For each of [`Module::all_functions`].
    pub needs: Vec<Needs>,
    pub dynamic_shared: Option<MemoryId>,
    /// The most values that one fault passes.
    pub fault_args: usize,
    /// Whether a thread can rightly see what another wrote.
    pub communicates: bool,
    /// The writable buffers that it loads from, in order.
    pub updated: Vec<MemoryId>,
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        let is_dynamic =
            |id: &MemoryId| matches!(module.memories[*id].space, Space::DynamicShared { .. });
        let mut survey = Self {
            memories: Arena::filled(module.memories.len(), Accesses::default()),
            needs: vec![Needs::default(); module.functions.len() + 1],
            dynamic_shared: (0..module.memories.len()).map(MemoryId::new).find(is_dynamic),
            fault_args: 0,
            communicates: false,
            updated: Vec::new(),
        };
        // Callers come after their callees.
        survey.needs[module.functions.len()].is_reached = true;
        let functions: Vec<_> = module.all_functions().enumerate().collect();
        for &(index, function) in functions.iter().rev() {
            if survey.needs[index].is_reached {
                function.body.walk(&mut |inst| survey.note(module, index, function, inst));
            }
        }
        for index in 0..functions.len() {
            let (earlier, own) = survey.needs.split_at_mut(index);
            let own = &mut own[0];
            for callee in own.callees.iter().map(|&callee| &earlier[callee]) {
                own.extent |= callee.extent;
                own.faults |= callee.faults;
                callee.memories.iter().for_each(|&id| sorted::insert(&mut own.memories, id));
            }
        }
        survey
    }

    pub fn entry(&self) -> &Needs {
        &self.needs[self.needs.len() - 1]
    }

    /// The memory that is declared for `id`.
    pub fn declared(&self, module: &Module, id: MemoryId) -> MemoryId {
        let is_dynamic = matches!(module.memories[id].space, Space::DynamicShared { .. });
        self.dynamic_shared.filter(|_| is_dynamic).unwrap_or(id)
    }

    fn note(&mut self, module: &Module, index: usize, function: &Function, inst: &Inst) {
        if let (Some(access), Some(ty)) = (inst.op.access(), function.accessed_type(inst)) {
            let id = self.declared(module, access.memory);
            let (accesses, ty) = (&mut self.memories[id], held(ty));
            let count = match &inst.op {
                Op::Store(_, values) => values.len(),
                Op::Matrix(..) => 1,
                _ => inst.results.len(),
            };
            if !accesses.types.contains(&ty) {
                accesses.types.push(ty);
            }
            if count > 1 && !accesses.wide.contains(&(ty, count)) {
                accesses.wide.push((ty, count));
            }
            accesses.by_helper |= index < module.functions.len();
            accesses.is_atomic |= matches!(inst.op, Op::Atomic(..));
            if let (Op::Load { .. }, Space::Buffer { writable: true, .. }) =
                (&inst.op, &module.memories[id].space)
            {
                sorted::insert(&mut self.updated, id);
            }
            if let Space::Shared { .. } | Space::Constant { .. } = module.memories[id].space {
                sorted::insert(&mut self.needs[index].memories, id);
            }
        }
        let mut faults_with = |args: usize| {
            self.needs[index].faults = true;
            self.fault_args = self.fault_args.max(args);
        };
        match &inst.op {
            Op::Check { args, .. } => faults_with(args.len()),
            Op::Portable(PortableOp::Report(_), words) => faults_with(words.len() / 2),
            Op::Portable(PortableOp::Faulted, _) | Op::Intrinsic(Intrinsic::StopIfFaulted) => {
                faults_with(0);
            }
            Op::Intrinsic(Intrinsic::Extent(_)) => self.needs[index].extent = true,
            Op::Call(callee, _) => {
                self.needs[callee.index()].is_reached = true;
                self.needs[index].callees.push(callee.index());
            }
            // It must be declared, and inline code may use it as anything.
            &Op::Address(Pointee::Memory(id)) if !module.memories[id].is_read_only() => {
                let id = self.declared(module, id);
                let types = &mut self.memories[id].types;
                let is_shared = !matches!(module.memories[id].space, Space::Buffer { .. });
                types.extend((is_shared && !types.contains(&Type::U8)).then_some(Type::U8));
            }
            Op::Inline(code, _) => self.communicates |= !code.pure,
            // Relaxed atomics and subgroup operations order nothing.
            Op::Intrinsic(Intrinsic::Barrier | Intrinsic::FenceBlock | Intrinsic::FenceDevice) => {
                self.communicates = true;
            }
            _ => {}
        }
    }
}
