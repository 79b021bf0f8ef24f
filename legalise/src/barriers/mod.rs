//! Makes all of a block's threads reach every barrier together.
//!
//! A thread that returns early only clears its `active` flag. It goes on through the *spine*, the
//! control flow that barriers depend on, and skips the *segments* of other code in between.
//!
//! A construct on the spine is *converged* if all threads provably take it the same way, by values
//! that inactive threads can compute too. It stays as it is. Any other is *masked*: the block runs
//! it in lockstep, and a thread that jumps is inactive until the block reaches the jump's target.
//! The block votes, through shared memory, on whether a masked loop has threads left. A converged
//! loop might never end once no thread is active, so every few iterations it holds that vote too.

mod doubt;
mod inline;
mod lockstep;
mod plain;
mod segment;
mod spine;
mod state;

use sarek_ir::ir::{Inst, Module};
use sarek_ir::passes::tidy;

pub use inline::inline_helpers;

fn holds_barrier(inst: &Inst) -> bool {
    inst.is_barrier() || inst.op.regions().any(|region| region.any(&mut Inst::is_barrier))
}

/// Only the entry function holds barriers, and threads end only by its returns. Barriers are made
/// `plain` by masking every construct.
pub fn keep_threads_together(module: &mut Module, plain: bool) {
    let insts = &module.entry.body.insts;
    let Some(last) = insts.iter().rposition(holds_barrier) else { return };
    // After the last barrier, threads may do as they like.
    let (head, tail) = insts.split_at(last + 1);
    let mut spine = spine::Spine::of(module, head, false);
    if spine.keeps_together(head) && (!plain || plain::is_plain(head)) {
        return;
    }
    if plain {
        spine = spine::Spine::of(module, head, true);
    }
    let (mut entry, mut memories) = (module.entry.clone(), module.memories.clone());
    lockstep::rewrite(&mut entry, &mut memories, &spine, head, tail);
    (module.entry, module.memories) = (entry, memories);
    tidy(module);
}

/// The rest of what plain barriers need. It comes last, since tidying would undo it.
pub fn finish_plain(module: &mut Module) {
    if module.entry.body.insts.iter().any(holds_barrier) {
        plain::fence_edges(&mut module.entry.body);
        doubt::hide_uniform_branches(module);
    }
}
