//! Scans: in one pass where blocks may wait for each other, and else by reducing first.

pub mod job;
mod kernels;
pub mod look_back;

use self::job::{Job, Running, Widened};
use self::kernels::{scan_in_one_pass, scan_runs, scan_tiles};
use crate::chain::Chain;
use crate::fill::fill;
use crate::functions::is_half;
use crate::host::{self, fail};
use crate::num::Number;
use crate::operator::{Operator, Sum};
use crate::plan::{Method, PORTABLE_THREADS, Plan, WARP};
use crate::reduce::{self, LARGEST_IN_TILES, Level, RUN};
use crate::share::{Share, max};
use crate::{DeviceType, Executor, Grid, Readable, Result, View, ViewMut, Writable};

/// The threads of a block in the single pass.
const THREADS: usize = 128;
/// The registers that each of them keeps elements in.
const WORDS: usize = 96;
/// The nanoseconds between two looks at a block that is not ready.
const PAUSE: u32 = 100;

/// Sets `output[i]` to the sum of `input[..=i]`.
///
/// Integers wrap, and `f16` and `bf16` are added in `f32`. The same floats on the same device always
/// give the same bits. Lengths that differ are an `InvalidArgument` error, as in every scan.
pub fn inclusive_scan<T: Number>(
    on: &(impl Executor + ?Sized),
    input: &(impl Readable<T> + ?Sized),
    output: &mut (impl Writable<T> + ?Sized),
) -> Result<()> {
    sums(on, host::view(input), true, host::view_mut(output))
}

/// Sets `output[i]` to the sum of `input[..i]`. See [`inclusive_scan`].
pub fn exclusive_scan<T: Number>(
    on: &(impl Executor + ?Sized),
    input: &(impl Readable<T> + ?Sized),
    output: &mut (impl Writable<T> + ?Sized),
) -> Result<()> {
    sums(on, host::view(input), false, host::view_mut(output))
}

/// Sets `output[i]` to `input[..=i]`, combined by `operator`.
pub fn inclusive_scan_by<T: DeviceType + Copy + 'static>(
    on: &(impl Executor + ?Sized),
    input: &(impl Readable<T> + ?Sized),
    operator: impl Operator<T>,
    output: &mut (impl Writable<T> + ?Sized),
) -> Result<()> {
    scan(on, Running::new(operator, true), host::view(input), host::view_mut(output))
}

/// Sets `output[i]` to `input[..i]`, combined by `operator`. The first is its identity.
pub fn exclusive_scan_by<T: DeviceType + Copy + 'static>(
    on: &(impl Executor + ?Sized),
    input: &(impl Readable<T> + ?Sized),
    operator: impl Operator<T>,
    output: &mut (impl Writable<T> + ?Sized),
) -> Result<()> {
    scan(on, Running::new(operator, false), host::view(input), host::view_mut(output))
}

fn sums<T: Number>(
    on: &(impl Executor + ?Sized),
    input: View<'_, T>,
    inclusive: bool,
    output: ViewMut<'_, T>,
) -> Result<()> {
    if const { is_half::<T>() } {
        scan(on, Widened::new(inclusive), input, output)
    } else {
        scan(on, Running::new(Sum, inclusive), input, output)
    }
}

fn scan<T: DeviceType, J: Job<Input = T, Output = T>>(
    on: &(impl Executor + ?Sized),
    job: J,
    input: View<'_, T>,
    output: ViewMut<'_, T>,
) -> Result<()> {
    if input.len() != output.len() {
        fail!(InvalidArgument, "cannot scan {} elements into {}", input.len(), output.len());
    }
    let mut total = host::scratch(on, 1)?;
    run(on, job, Buffers { input, items: input, output, total: total.view_mut(..)? })
}

/// What a scan runs on.
pub struct Buffers<'a, J: Job> {
    /// The elements.
    pub input: View<'a, J::Input>,
    /// As many, for the job to copy from.
    pub items: View<'a, J::Output>,
    /// As many, unless the input is one piece.
    pub output: ViewMut<'a, J::Output>,
    /// Room for the total of all terms.
    pub total: ViewMut<'a, J::Total>,
}

/// Runs `job` by the device's method.
pub fn run<J: Job>(on: &(impl Executor + ?Sized), job: J, buffers: Buffers<'_, J>) -> Result<()> {
    let plan = Plan::of(on).in_tiles_if(size_of::<J::Total>() <= LARGEST_IN_TILES);
    // The portable kernel takes one tile of its own without clearing anything first.
    if plan.method == Method::SinglePass && buffers.input.len() > portable_tile::<J>() {
        in_one_pass::<J, THREADS, WORDS>(on, job, PAUSE, buffers)
    } else {
        in_levels(on, plan, job, buffers)
    }
}

/// Reads and writes each element once. The device must allow [`Method::SinglePass`].
pub fn in_one_pass<J: Job, const THREADS: usize, const WORDS: usize>(
    on: &(impl Executor + ?Sized),
    job: J,
    pause: u32,
    Buffers { input, items, mut output, mut total }: Buffers<'_, J>,
) -> Result<()> {
    const { assert!(THREADS >= 2 * WARP && THREADS.is_multiple_of(WARP)) };
    let tiles = input.len().div_ceil(THREADS * Share::<J::Input, J::Total, WORDS>::COUNT).max(1);
    let mut statuses = host::scratch(on, look_back::statuses::<J::Total>(tiles))?;
    fill(on, 0, &mut statuses)?;
    scan_in_one_pass::launch::<J, THREADS, WORDS>(
        on,
        Grid::blocks(tiles, THREADS),
        job,
        pause,
        &input,
        &items,
        &mut statuses,
        &mut output,
        &mut total,
    )
}

const fn portable_tile<J: Job>() -> usize {
    PORTABLE_THREADS * Share::<J::Input, J::Total, { reduce::WORDS }>::COUNT
}

/// Reduces each tile or run, scans those totals, and scans each from its prefix.
fn in_levels<J: Job>(
    on: &(impl Executor + ?Sized),
    plan: Plan,
    job: J,
    Buffers { input, items, mut output, mut total }: Buffers<'_, J>,
) -> Result<()> {
    let (level, span) = match plan.method {
        Method::Runs => (Level::Runs { columns: 1 }, RUN),
        _ => (
            Level::Tiles { threads: PORTABLE_THREADS, most_blocks: usize::MAX },
            portable_tile::<J>(),
        ),
    };
    let spans = if input.len() > span { input.len().div_ceil(span) } else { 0 };
    let mut prefixes = host::scratch(on, spans)?;
    if spans > 0 {
        let (terms, operator) = (Chain::new(&input).map(job.term()), job.operator());
        let totals = level.totals::<_, _, { reduce::WORDS }>(on, plan, terms, operator)?;
        exclusive_scan_by(on, &totals, operator, &mut prefixes)?;
    }
    let size = max(size_of::<J::Input>(), size_of::<J::Output>());
    for piece in plan.pieces(input.len(), size, span) {
        let (first, count) = (piece.start / span, piece.len().div_ceil(span).max(1));
        let prefixes = &prefixes.view(first..spans.min(first + count))?;
        let output = &mut output.view_mut(piece.start..piece.end.min(output.len()))?;
        let (input, items, total) = (&input.view(piece.clone())?, &items.view(piece)?, &mut total);
        if plan.method == Method::Runs {
            scan_runs::launch(
                on,
                Grid::threads(count),
                job,
                input,
                items,
                prefixes,
                output,
                total,
            )?;
        } else {
            let grid = Grid::blocks(count, PORTABLE_THREADS);
            scan_tiles::launch::<J, PORTABLE_THREADS, { reduce::WORDS }>(
                on, grid, job, input, items, prefixes, output, total,
            )?;
        }
    }
    Ok(())
}
