//! The product for a GPU's ordinary arithmetic, tiled in shared memory and in registers.
//!
//! While a block multiplies one step's panels of `a` and `b`, the next are on their way into
//! registers. Shared memory holds two steps, so that each needs only one barrier.

use super::epilogue::Output;
use super::job::Method;
use super::shape::Layout;
use super::tiling::Tiling;
use super::{Epilogue, Job};
use crate::num::Number;
use crate::tensor::element::{Accumulator, Factor};
use crate::tensor::lines::{LONGEST_RUN, Lines, Run, specialised, take_first};
use crate::{
    DeviceType, Grid, Result, barrier, block_idx, device, kernel, shared, thread_idx, unroll,
};

/// The elements of one access, which is 16 bytes of `f32`.
const RUN: usize = 4;
/// The most runs of one panel that a thread fetches.
const MOST_RUNS: usize = 8;
/// The threads side by side in a subgroup's part of the tile. Their runs fill the memory's banks once.
const ABREAST: usize = 8;

/// A block computes `ROWS` × `COLUMNS` elements, `DEPTH` terms at a time, and each of its threads
/// `DOWN` × `ACROSS` of them.
pub struct Tiled<
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
>;

impl<
    T: Factor,
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
> Method<T> for Tiled<ROWS, COLUMNS, DEPTH, DOWN, ACROSS>
{
    fn run<O: Number, I: DeviceType, E: Epilogue<T::Sum, O, I>>(
        &self,
        job: Job<'_, T, O, I, E>,
    ) -> Result<()> {
        let threads = const {
            let threads = ROWS / DOWN * (COLUMNS / ACROSS);
            assert!((DEPTH | DOWN | ACROSS).is_multiple_of(RUN) && ROWS.is_multiple_of(DOWN));
            assert!(COLUMNS.is_multiple_of(ACROSS * ABREAST));
            assert!(ROWS * DEPTH <= threads * RUN * MOST_RUNS);
            assert!(COLUMNS * DEPTH <= threads * RUN * MOST_RUNS);
            threads
        };
        let Job { on, layout, a, b, mut c, epilogue, inputs: [x, y, z], parts } = job;
        let tiling = Tiling::new(&layout, [ROWS, COLUMNS, DEPTH], parts);
        let grid = Grid::blocks(tiling.count(), threads);
        matmul_tiled::launch::<T, O, I, E, ROWS, COLUMNS, DEPTH, DOWN, ACROSS>(
            on, grid, &a, &b, &mut c, layout, tiling, epilogue, &x, &y, &z,
        )
    }
}

/// For each term of a step, its factors for `SIDE` rows or columns. The padding spreads the stores
/// that transpose over the banks.
type Panel<S, const SIDE: usize, const DEPTH: usize> = [([S; SIDE], [S; RUN]); DEPTH];

/// One thread's part in bringing the panels of `a` or of `b` into shared memory.
#[derive(Clone, Copy, DeviceType)]
struct Feed<const SIDE: usize, const DEPTH: usize> {
    lines: Lines,
    /// Whether the lines run along the summed axis.
    along_depth: bool,
    /// The tile's first row or column.
    corner: usize,
    thread: usize,
    threads: usize,
}

#[device]
impl<const SIDE: usize, const DEPTH: usize> Feed<SIDE, DEPTH> {
    fn turns(self) -> usize {
        (SIDE * DEPTH / RUN).div_ceil(self.threads)
    }

    /// Where a turn's run starts in a panel whose lines are `width` long, if this thread has one.
    fn place(self, turn: usize, width: usize) -> Option<(usize, usize)> {
        let per_line = width / RUN;
        let start = self.thread % per_line * RUN;
        let line = self.thread / per_line + turn * (self.threads / per_line);
        (line < SIDE * DEPTH / width).then_some((line, start))
    }

    fn fetch<T: Factor>(self, data: &[T], step: usize) -> [Run<T>; MOST_RUNS] {
        if self.along_depth {
            self.fetch_from(data, (self.corner, step * DEPTH), DEPTH)
        } else {
            self.fetch_from(data, (step * DEPTH, self.corner), SIDE)
        }
    }

    fn fetch_from<T: Factor>(
        self,
        data: &[T],
        corner: (usize, usize),
        width: usize,
    ) -> [Run<T>; MOST_RUNS] {
        let mut runs = [[T::ZERO; LONGEST_RUN]; MOST_RUNS];
        for turn in unroll(0..self.turns()) {
            if let Some((line, start)) = self.place(turn, width) {
                runs[turn] =
                    self.lines.load(data, (corner.0 + line, corner.1 + start), RUN, T::ZERO);
            }
        }
        runs
    }

    fn stash<T: Factor>(self, runs: [Run<T>; MOST_RUNS], panel: &mut Panel<T::Sum, SIDE, DEPTH>) {
        for turn in unroll(0..self.turns()) {
            if self.along_depth {
                if let Some((side, term)) = self.place(turn, DEPTH) {
                    for at in unroll(0..RUN) {
                        panel[term + at].0[side] = runs[turn][at].cast();
                    }
                }
            } else if let Some((term, side)) = self.place(turn, SIDE) {
                for at in unroll(0..RUN) {
                    panel[term].0[side + at] = runs[turn][at].cast();
                }
            }
        }
    }
}

/// Which of `SIDE` rows or columns is the thread's `nth` of `OWN`. Its runs are spread over the
/// tile, so that neighbouring threads read neighbouring runs.
#[device]
fn spread<const SIDE: usize, const OWN: usize>(thread: usize, nth: usize) -> usize {
    thread * RUN + nth / RUN * (SIDE / OWN * RUN) + nth % RUN
}

#[kernel]
#[allow(clippy::too_many_arguments)]
fn matmul_tiled<
    T: Factor,
    O: Number,
    I: DeviceType,
    E: Epilogue<T::Sum, O, I>,
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
    const DOWN: usize,
    const ACROSS: usize,
>(
    a: &[T],
    b: &[T],
    c: &mut [O],
    layout: Layout,
    tiling: Tiling,
    epilogue: E,
    x: &[I],
    y: &[I],
    z: &[I],
) {
    let a_panels = shared::<[Panel<T::Sum, ROWS, DEPTH>; 2]>();
    let b_panels = shared::<[Panel<T::Sum, COLUMNS, DEPTH>; 2]>();
    let (high, threads) = (ROWS / DOWN, ROWS / DOWN * (COLUMNS / ACROSS));
    let thread = thread_idx().x % threads;
    let down = thread / ABREAST % high;
    let across = thread / (ABREAST * high) * ABREAST + thread % ABREAST;

    let (tile, (first, end)) = (tiling.tile(block_idx().x), tiling.steps_of(block_idx().x));
    let (top, left) = (tile.row * ROWS, tile.column * COLUMNS);
    let (lines, along_depth) = (layout.a.of(tile.batch), specialised(layout.a.transposed) == 0);
    let a_feed = Feed::<ROWS, DEPTH> { lines, along_depth, corner: top, thread, threads };
    let (lines, along_depth) = (layout.b.of(tile.batch), specialised(layout.b.transposed) != 0);
    let b_feed = Feed::<COLUMNS, DEPTH> { lines, along_depth, corner: left, thread, threads };

    let mut sums = [[<T::Sum as Number>::ZERO; ACROSS]; DOWN];
    let mut next = (a_feed.fetch(a, first), b_feed.fetch(b, first));
    for step in first..end {
        let (a_panel, b_panel) = (&mut a_panels[step % 2], &mut b_panels[step % 2]);
        a_feed.stash(next.0, a_panel);
        b_feed.stash(next.1, b_panel);
        // The last step fetches its own panels again, which costs less than a branch.
        let ahead = (step + 1).min(tiling.steps - 1);
        // After the barrier, `ptxas` would sink these loads to just before their use.
        next = (a_feed.fetch(a, ahead), b_feed.fetch(b, ahead));
        barrier();
        for term in unroll(0..DEPTH) {
            let lefts: [T::Sum; DOWN] =
                std::array::from_fn(|i| a_panel[term].0[spread::<ROWS, DOWN>(down, i)]);
            let rights: [T::Sum; ACROSS] =
                std::array::from_fn(|j| b_panel[term].0[spread::<COLUMNS, ACROSS>(across, j)]);
            // Back and forth, each product shares a factor with the last, which a GPU keeps at hand.
            for j in unroll(0..ACROSS) {
                for nth in unroll(0..DOWN) {
                    let i = if j % 2 == 0 { nth } else { DOWN - 1 - nth };
                    sums[i][j] = sums[i][j].add_product(lefts[i], rights[j]);
                }
            }
        }
    }

    let (lines, inputs) = (layout.c.of(tile.output), [x, y, z]);
    let mut output = Output { c, lines, batch: tile.batch, epilogue, inputs };
    // With a count that is no constant, the loop stays rolled: an epilogue may be a lot of code.
    for pair in 0..(DOWN / 2).min(lines.count) {
        for i in unroll(0..2) {
            let row = top + spread::<ROWS, DOWN>(down, pair * 2 + i);
            let own = take_first(&mut sums);
            for j in unroll((0..ACROSS).step_by(RUN)) {
                let start = left + spread::<COLUMNS, ACROSS>(across, j);
                output.put_run((row, start), RUN, std::array::from_fn(|at| own[j + at % RUN]));
            }
        }
    }
}
