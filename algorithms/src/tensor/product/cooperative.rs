//! The product on tensor cores, through the portable cooperative matrices.
//!
//! Panels of `a` and `b` lie in shared memory as they do in their buffers, and each subgroup loads
//! its fragments from there. The next panels arrive through registers or, on NVIDIA's GPUs, by
//! asynchronous copies.

use super::epilogue::Output;
use super::feed::{Feed, room, stride};
use super::job::Method;
use super::shape::Layout;
use super::tiling::Tiling;
use super::{Epilogue, Job};
use crate::coopmat::{A, Accumulator, B, Element, Matrix};
use crate::host::fail;
use crate::num::Number;
use crate::tensor::element::Factor;
use crate::tensor::lines::{specialised, take_first};
use crate::{
    DeviceType, Grid, Result, barrier, block_idx, device, dynamic_shared, kernel, nvidia, shared,
    thread_idx, unroll,
};

/// From one row of a fragment of sums in shared memory to the next.
const STAGING_STRIDE: usize = 20;

/// The device multiplies `SIDE` × `SIDE` × `K` with subgroups of `LANES`. A block has `HIGH` × `WIDE`
/// subgroups, each with `DOWN` × `ACROSS` fragments, and sums `DEPTH` terms in a step.
///
/// With `PENDING` above 0, panels are copied asynchronously, that many steps beyond the next. That
/// needs NVIDIA's sm_80, and operands in whole, aligned runs of 16 bytes.
#[derive(Clone, Copy)]
pub struct Cooperative<
    const SIDE: usize,
    const K: usize,
    const LANES: usize,
    const HIGH: usize,
    const WIDE: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const DEPTH: usize,
    const PENDING: usize,
>;

impl<
    T: Factor<Sum: Element> + Element,
    const SIDE: usize,
    const K: usize,
    const LANES: usize,
    const HIGH: usize,
    const WIDE: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const DEPTH: usize,
    const PENDING: usize,
> Method<T> for Cooperative<SIDE, K, LANES, HIGH, WIDE, DOWN, ACROSS, DEPTH, PENDING>
{
    fn run<O: Number, I: DeviceType, E: Epilogue<T::Sum, O, I>>(
        &self,
        job: Job<'_, T, O, I, E>,
    ) -> Result<()> {
        let (rows, columns) = (HIGH * DOWN * SIDE, WIDE * ACROSS * SIDE);
        let threads = HIGH * WIDE * LANES;
        let size = crate::host::capabilities(job.on).subgroup_size;
        if size != LANES {
            fail!(Refused, "matmul: this kernel needs subgroups of {LANES}, not of {size}");
        }
        if PENDING > 0 && !job.is_in_whole_runs() {
            fail!(Refused, "matmul: asynchronous copies need rows of whole, aligned 16-byte runs");
        }
        let loose = job.whole_runs().map(|whole| usize::from(!whole && job.layout.depth > 0));
        let Job { on, layout, a, b, mut c, epilogue, inputs: [x, y, z], parts } = job;
        let tiling = Tiling::new(&layout, [rows, columns, DEPTH], parts);
        let elements = stages(PENDING) * (room::<T>(rows, DEPTH) + room::<T>(columns, DEPTH));
        let grid = Grid::blocks(tiling.count(), threads).shared_bytes(elements * size_of::<T>());
        matmul_cooperative::launch::<
            T,
            O,
            I,
            E,
            SIDE,
            K,
            LANES,
            HIGH,
            WIDE,
            DOWN,
            ACROSS,
            DEPTH,
            PENDING,
        >(on, grid, &a, &b, &mut c, layout, tiling, loose, epilogue, &x, &y, &z)
    }
}

/// The steps whose panels are in shared memory. Through registers, one deep stage beats two of half
/// its depth: its lines fill the banks, and its loads have longer to arrive.
#[device]
fn stages(pending: usize) -> usize {
    if pending == 0 { 1 } else { pending + 2 }
}

#[kernel]
#[allow(clippy::too_many_arguments)]
fn matmul_cooperative<
    T: Factor<Sum: Element> + Element,
    O: Number,
    I: DeviceType,
    E: Epilogue<T::Sum, O, I>,
    const SIDE: usize,
    const K: usize,
    const LANES: usize,
    const HIGH: usize,
    const WIDE: usize,
    const DOWN: usize,
    const ACROSS: usize,
    const DEPTH: usize,
    const PENDING: usize,
>(
    a: &[T],
    b: &[T],
    c: &mut [O],
    layout: Layout,
    tiling: Tiling,
    loose: [usize; 2],
    epilogue: E,
    x: &[I],
    y: &[I],
    z: &[I],
) {
    let (rows, columns, threads) = (HIGH * DOWN * SIDE, WIDE * ACROSS * SIDE, HIGH * WIDE * LANES);
    let (stages, b_panel) = (stages(PENDING), room::<T>(rows, DEPTH));
    let per_stage = b_panel + room::<T>(columns, DEPTH);
    let panels = &mut dynamic_shared::<T>()[..stages * per_stage];
    let staging = shared::<[[[[T::Sum; STAGING_STRIDE]; SIDE]; WIDE]; HIGH]>();
    let thread = thread_idx().x % threads;
    let (down, across) = (thread / LANES / WIDE, thread / LANES % WIDE);

    let (tile, (first, end)) = (tiling.tile(block_idx().x), tiling.steps_of(block_idx().x));
    let (top, left, depth) = (tile.row * rows, tile.column * columns, DEPTH);
    let (lines, along_depth) = (layout.a.of(tile.batch), specialised(layout.a.transposed) == 0);
    let is_loose = specialised(loose[0]) != 0;
    let a_feed =
        Feed { lines, along_depth, is_loose, corner: top, thread, side: rows, depth, threads };
    let (lines, along_depth) = (layout.b.of(tile.batch), specialised(layout.b.transposed) != 0);
    let is_loose = specialised(loose[1]) != 0;
    let b_feed = Feed { lines, along_depth, is_loose, corner: left, side: columns, ..a_feed };

    let mut sums = [[Matrix::<Accumulator, T::Sum, SIDE, SIDE>::zero(); ACROSS]; DOWN];
    let mut multiply = |panels: &[T], stage: usize| {
        for term in unroll((0..DEPTH).step_by(K)) {
            let lefts: [Matrix<A, T, SIDE, K>; DOWN] = std::array::from_fn(|i| {
                let (row, along, over) =
                    ((down * DOWN + i) * SIDE, stride::<T>(DEPTH), stride::<T>(rows));
                if a_feed.along_depth {
                    Matrix::load(panels, stage + row * along + term, along)
                } else {
                    Matrix::load_column_major(panels, stage + term * over + row, over)
                }
            });
            for j in unroll(0..ACROSS) {
                let (start, column) = (stage + b_panel, (across * ACROSS + j) * SIDE);
                let (along, over) = (stride::<T>(DEPTH), stride::<T>(columns));
                let right: Matrix<B, T, K, SIDE> = if b_feed.along_depth {
                    Matrix::load_column_major(panels, start + column * along + term, along)
                } else {
                    Matrix::load(panels, start + term * over + column, over)
                };
                for i in unroll(0..DOWN) {
                    sums[i][j].multiply_add(lefts[i], right);
                }
            }
        }
    };

    if PENDING == 0 {
        let fetch = |step: usize| (a_feed.fetch(a, step), b_feed.fetch(b, step));
        let stash = |panels: &mut [T], (of_a, of_b), step: usize| {
            a_feed.stash(of_a, step, panels);
            b_feed.stash(of_b, step, &mut panels[b_panel..]);
        };
        stash(panels, fetch(first), first);
        for step in first..end {
            barrier();
            // The last step fetches its own panels again. Given a branch around their use, NVIDIA's
            // Vulkan driver would move the loads into it.
            let ahead = (step + 1).min(tiling.steps - 1);
            let next = fetch(ahead);
            multiply(panels, 0);
            barrier();
            stash(panels, next, ahead);
        }
    } else {
        let stage_of = |step: usize| step % stages * per_stage;
        let request = |panels: &mut [T], step: usize| {
            if step < end {
                a_feed.copy(a, step, panels, stage_of(step));
                b_feed.copy(b, step, panels, stage_of(step) + b_panel);
            }
            nvidia::commit_copies();
        };
        for step in first..first + stages - 1 {
            request(panels, step);
        }
        for step in first..end {
            nvidia::wait_copies::<PENDING>();
            barrier();
            request(panels, step + stages - 1);
            multiply(panels, stage_of(step));
        }
    }

    let (lines, inputs) = (layout.c.of(tile.output), [x, y, z]);
    let mut output = Output { c, lines, batch: tile.batch, epilogue, inputs };
    // With a count that is no constant, the loop stays rolled: an epilogue may be a lot of code.
    for i in 0..DOWN.min(lines.count) {
        let strip = take_first(&mut sums);
        for j in unroll(0..ACROSS) {
            let corner = (top + (down * DOWN + i) * SIDE, left + (across * ACROSS + j) * SIDE);
            let staging = staging[down][across].as_flattened_mut();
            put_fragment(&mut output, corner, strip[j], (thread % LANES, LANES), staging);
        }
    }
}

/// Finishes a fragment. It passes through the subgroup's own `staging`, so that each lane gets
/// neighbouring elements of one row, whatever the device's layout.
#[device]
fn put_fragment<S: Element, O: Number, I: DeviceType, E: Epilogue<S, O, I>, const SIDE: usize>(
    output: &mut Output<'_, O, I, E>,
    corner: (usize, usize),
    fragment: Matrix<Accumulator, S, SIDE, SIDE>,
    (lane, lanes): (usize, usize),
    staging: &mut [S],
) {
    let len = SIDE * SIDE / lanes;
    let (row, column) = (lane / (SIDE / len), lane % (SIDE / len) * len);
    fragment.store(staging, 0, STAGING_STRIDE);
    barrier();
    let sums = std::array::from_fn(|at| staging[row * STAGING_STRIDE + column + at % len]);
    barrier();
    output.put_run((corner.0 + row, corner.1 + column), len, sums);
}
