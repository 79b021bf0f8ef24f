//! The one shape of barriers that PoCL compiles correctly.
//!
//! PoCL runs the code between two barriers as a loop over the threads. Where that code can lead to
//! several barriers, the first thread's way decides for all, and it drops the other ways that a
//! thread might take. So only loops hold barriers, and a barrier stands between each *edge* of such
//! a loop (its start, its one way out and its end) and any other branch.

use sarek_ir::ir::{Exit, Inst, Intrinsic, Label, Op, Region, Values};

use super::{holds_barrier, spine};

/// Whether `head`, the entry function up to its last barrier, lacks only [`fence_edges`].
pub fn is_plain(head: &[Inst]) -> bool {
    !head.iter().any(leaves) && head.iter().all(is_plain_loop_or_other)
}

fn is_plain_loop_or_other(inst: &Inst) -> bool {
    let Op::Loop { label, body, .. } = &inst.op else {
        return inst.is_barrier() || !holds_barrier(inst);
    };
    let is_plain_exit = |inst: &Inst| {
        let is_arm = |arm: &Region| {
            let stays = !matches!(arm.exit, Exit::Break(..) | Exit::Continue(..) | Exit::Return(_));
            (stays || matches!(arm.exit, Exit::Break(to, _) if to == *label))
                && !arm.insts.iter().any(branches)
        };
        matches!(inst.op, Op::If(..)) && inst.op.regions().all(is_arm)
    };
    let mut exits = body.insts.iter().filter(|inst| leaves(inst));
    !holds_barrier(inst)
        || matches!(body.exit, Exit::Continue(to, _) if to == *label)
            && exits.next().is_none_or(is_plain_exit)
            && exits.next().is_none()
            && body.insts.iter().all(is_plain_loop_or_other)
}

fn branches(inst: &Inst) -> bool {
    matches!(inst.op, Op::Call(..) | Op::Load { guard: Some(_), .. })
        || inst.op.regions().next().is_some()
}

/// Whether a thread can jump out of `inst`, or return in it.
fn leaves(inst: &Inst) -> bool {
    let (mut own, mut leaves): (Vec<Label>, _) = (spine::label(inst).into_iter().collect(), false);
    for region in inst.op.regions() {
        region.walk(&mut |inner| own.extend(spine::label(inner)));
        region.walk_exits(&mut |exit| {
            leaves |= match exit {
                Exit::Break(to, _) | Exit::Continue(to, _) => !own.contains(to),
                exit => matches!(exit, Exit::Return(_)),
            };
        });
    }
    leaves
}

#[derive(Clone, Copy)]
enum Mark {
    Barrier,
    Edge,
    Branch,
}

/// Adds the barriers between edges and other branches to the entry function's `body`.
pub fn fence_edges(body: &mut Region) {
    fence(body, false);
}

fn fence(region: &mut Region, is_loop: bool) {
    let barrier = |pos| Inst { op: Op::Intrinsic(Intrinsic::Barrier), results: Values::new(), pos };
    let (mut last, mut pos) =
        (if is_loop { Mark::Edge } else { Mark::Barrier }, Default::default());
    for mut inst in std::mem::take(&mut region.insts) {
        pos = inst.pos;
        let mark = if inst.is_barrier() {
            Some(Mark::Barrier)
        } else if holds_barrier(&inst) {
            inst.op.regions_mut().for_each(|body| fence(body, true));
            Some(Mark::Edge)
        } else if is_loop && leaves(&inst) {
            Some(Mark::Edge)
        } else {
            branches(&inst).then_some(Mark::Branch)
        };
        if let (Mark::Edge, Some(Mark::Branch)) | (Mark::Branch, Some(Mark::Edge)) = (last, mark) {
            region.insts.push(barrier(pos));
        }
        last = mark.unwrap_or(last);
        region.insts.push(inst);
    }
    if is_loop && matches!(last, Mark::Branch) {
        region.insts.push(barrier(pos));
    }
}
