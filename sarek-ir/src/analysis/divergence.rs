//! Whether the threads of a block may go different ways where that matters to a launch.

use std::cell::LazyCell;

use super::Uniformity;
use crate::ir::{Module, Op};

/// Whether they may loop for different numbers of times.
pub fn has_divergent_loop(module: &Module) -> bool {
    let uniformity = LazyCell::new(|| Uniformity::of(module, &module.entry));
    module.entry.body.any(&mut |inst| match &inst.op {
        Op::Loop { body, .. } => {
            uniformity.runs_uniformly(inst)
                && body.insts.iter().any(|inner| !uniformity.runs_uniformly(inner))
        }
        _ => false,
    })
}

/// Whether only some of them may reach a barrier.
pub fn has_doubtful_barrier(module: &Module) -> bool {
    let uniformity = LazyCell::new(|| Uniformity::of(module, &module.entry));
    module.entry.body.any(&mut |inst| inst.is_barrier() && !uniformity.runs_uniformly(inst))
}
