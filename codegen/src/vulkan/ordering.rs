//! Which buffers barriers and fences have to order.
//!
//! Ordering a buffer costs: its loads pass by the nearest cache, and a barrier waits for its stores.

use sarek_ir::ir::{Inst, Intrinsic, MemoryId, Module, Op, Region, Space};

/// The writable buffers that are accessed on both sides of a barrier, or all of them if there is a
/// fence. All threads reach each barrier together, so the order of the text is that of time.
pub(super) fn ordered_buffers(module: &Module) -> Vec<MemoryId> {
    let mut is_fence = |inst: &Inst| {
        matches!(inst.op, Op::Intrinsic(Intrinsic::FenceBlock | Intrinsic::FenceDevice))
    };
    let fences = module.all_functions().any(|function| function.body.any(&mut is_fence));
    let mut phases = Phases { current: 0, spans: vec![None; module.params().len()] };
    phases.region(&module.entry.body, false);

    let params = (0..).map(MemoryId).zip(module.params()).zip(phases.spans);
    let ordered = params.filter(|((_, param), span)| {
        matches!(param.space, Space::Buffer { writable: true, .. })
            && span.is_some_and(|(first, last)| fences || first != last)
    });
    ordered.map(|((id, _), _)| id).collect()
}

/// A phase is the code between two barriers.
struct Phases {
    current: u32,
    /// For each parameter, the first and the last phase that accesses it.
    spans: Vec<Option<(u32, u32)>>,
}

impl Phases {
    /// `repeats` is whether the region is in a loop that holds a barrier.
    fn region(&mut self, region: &Region, repeats: bool) {
        for inst in &region.insts {
            self.current += u32::from(inst.is_barrier());
            if let Some(access) = inst.op.access()
                && let Some(span) = self.spans.get_mut(access.memory.0 as usize)
            {
                let first = span.map_or(self.current, |(first, _)| first);
                let last = span.map_or(0, |(_, last)| last);
                *span = Some((first, last.max(self.current + u32::from(repeats))));
            }
            let repeats = repeats
                || matches!(&inst.op, Op::Loop { body, .. } if body.any(&mut Inst::is_barrier));
            inst.op.regions().for_each(|inner| self.region(inner, repeats));
        }
    }
}
