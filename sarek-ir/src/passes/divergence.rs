//! Refuses a barrier that provably only part of a block reaches.

use super::edit::Definitions;
use crate::analysis::Uniformity;
use crate::ir::{Function, Inst, Intrinsic, Module, Op, Pos, Region, Type, Value};
use crate::{CompileError, eval};

/// How many operations may lie between a thread's index and a condition that is proved.
const REACH: u32 = 8;

pub fn refuse_divergent_barriers(module: &Module, block: [u32; 3]) -> Result<(), CompileError> {
    let function = &module.entry;
    if !has_barrier(&function.body) {
        return Ok(());
    }
    let (uniformity, definitions) = (Uniformity::of(module, function), Definitions::of(function));
    let [x, y, z] = block;
    let threads: Vec<[u32; 3]> = (0..x * y * z).map(|n| [n % x, n / x % y, n / (x * y)]).collect();
    let search = Search { function, uniformity, definitions, all: threads.len() };
    search.region(&function.body, &threads).map_or(Ok(()), |(pos, count)| {
        let message = format!(
            "only {count} of a block's {} threads reach this barrier: move it out of the branch",
            search.all
        );
        Err(CompileError::unsupported(message, module.location(pos)))
    })
}

fn has_barrier(region: &Region) -> bool {
    region.any(&mut Inst::is_barrier)
}

struct Search<'a> {
    function: &'a Function,
    uniformity: Uniformity<'a>,
    definitions: Definitions,
    all: usize,
}

impl Search<'_> {
    /// A barrier in `region` that not all threads reach, and how many do, if `threads` enter it.
    fn region(&self, region: &Region, threads: &[[u32; 3]]) -> Option<(Pos, usize)> {
        region.insts.iter().filter(|_| !threads.is_empty()).find_map(|inst| match &inst.op {
            Op::Intrinsic(Intrinsic::Barrier) => {
                (threads.len() < self.all).then_some((inst.pos, threads.len()))
            }
            Op::If(condition, then, otherwise) if !self.uniformity.is_uniform(*condition) => {
                [(then, 1), (otherwise, 0)]
                    .into_iter()
                    .filter(|(arm, _)| has_barrier(arm))
                    .find_map(|(arm, wanted)| {
                        let mut entering = Vec::new();
                        for &thread in threads {
                            entering.extend(
                                (self.evaluate(*condition, thread, REACH)?.1 == wanted)
                                    .then_some(thread),
                            );
                        }
                        self.region(arm, &entering)
                    })
            }
            op => op.regions().find_map(|inner| self.region(inner, threads)),
        })
    }

    /// The value, if it depends only on the thread's index in its block.
    fn evaluate(&self, value: Value, thread: [u32; 3], reach: u32) -> Option<(Type, u64)> {
        let ty = self.function.ty(value);
        let bits =
            self.function.constant(value).or_else(|| match self.definitions.get(value)?.op() {
                Op::Intrinsic(Intrinsic::ThreadIdx(axis)) => Some(thread[axis as usize].into()),
                op => eval::pure(&op, ty, |operand| {
                    self.evaluate(operand, thread, reach.checked_sub(1)?)
                }),
            })?;
        Some((ty, bits))
    }
}
