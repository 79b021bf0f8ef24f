//! Which kernel a product gets.
//!
//! A program builds every method that is named here for a type that it multiplies. The costs are
//! fitted to the benchmark's sweeps on an H100.

use super::cooperative::Cooperative;
use super::direct::Direct;
use super::hopper::{self, Hopper};
use super::job::Method;
use super::shape::Layout;
use super::split::Split;
use super::tiled::Tiled;
use super::tiling::Tiling;
use super::{Epilogue, Job};
use crate::coopmat::Element;
use crate::num::Number;
use crate::tensor::element::{Factor, Half};
use crate::{Capabilities, DeviceType, Executor, Feature, Result, host};

/// The library's own choice.
pub struct Best;

impl<T: Factor> Method<T> for Best {
    fn run<O: Number, I: DeviceType, E: Epilogue<T::Sum, O, I>>(
        &self,
        job: Job<'_, T, O, I, E>,
    ) -> Result<()> {
        T::__multiply(job)
    }
}

/// Its choice on a GPU that has cooperative matrices and nothing more.
pub struct Portable;

impl<T: Half> Method<T> for Portable {
    fn run<O: Number, I: DeviceType, E: Epilogue<f32, O, I>>(
        &self,
        job: Job<'_, T, O, I, E>,
    ) -> Result<()> {
        // Loose elements take a register each on their way, so a step has fewer.
        if job.is_in_whole_runs() {
            cooperative::<T, O, I, E, 16, 64, 0>(job)
        } else {
            cooperative::<T, O, I, E, 16, 32, 0>(job)
        }
    }
}

/// What one kernel's tile costs a multiprocessor.
struct Cost {
    /// Its rows and columns.
    tile: [usize; 2],
    /// The cycles for each term of its sums, when the multiprocessor has enough tiles.
    per_term: f64,
    /// How many are enough.
    together: usize,
    /// Whether its sums can be cut into parts.
    splits: bool,
    /// The cycles that a launch takes beyond the usual.
    start: f64,
}

const fn cost(tile: [usize; 2], per_term: f64, together: usize, splits: bool) -> Cost {
    Cost { tile, per_term, together, splits, start: 0.0 }
}

/// The position of the cheapest of the kernels that are on offer, and its number of parts.
fn cheapest<T>(layout: &Layout, has: &Capabilities, offers: &[Option<Cost>]) -> (usize, usize) {
    /// Starting and finishing a tile, as a number of terms.
    const PER_TILE: usize = 96;
    /// The cycles of the kernel that adds the parts, and the sums that pass through it in one.
    const ADDING: (f64, f64) = (6000.0, 300.0);
    /// The most sums in all the parts: 32 MiB of `f32`, which is cuBLAS's workspace.
    const MOST_SUMS: usize = 8 << 20;
    /// The bytes that memory gives in a cycle, for each multiprocessor.
    const BANDWIDTH: f64 = 13.0;

    // Vulkan does not tell, and then a large GPU is assumed.
    let units = if has.multiprocessor_count > 1 { has.multiprocessor_count } else { 128 };
    let ((m, n), depth) = (layout.size(), layout.depth);
    let sums = m * n * layout.batches;
    let reading = (m + n) as f64 * (depth * size_of::<T>()) as f64 / (units as f64 * BANDWIDTH);
    let mut best = (f64::INFINITY, (0, 1));
    for (position, offer) in offers.iter().enumerate() {
        let Some(Cost { tile: [rows, columns], per_term, together, splits, start }) = *offer else {
            continue;
        };
        let tiles = Tiling::new(layout, [rows, columns, 1], 1).count();
        let most = (units * together / tiles).min(MOST_SUMS / sums).min(depth / 128);
        for parts in [1, if splits { most.max(1) } else { 1 }] {
            // In a last wave with too few tiles, a multiprocessor waits for memory and gains only half.
            let each = (tiles * parts).div_ceil(units);
            let each = (each + each.next_multiple_of(together)) as f64 / 2.0;
            let terms = (depth / parts + PER_TILE) as f64;
            let adding = if parts > 1 { ADDING.0 + (sums * parts) as f64 / ADDING.1 } else { 0.0 };
            let cycles = (each * terms * per_term).max(reading) + start + adding;
            if cycles < best.0 {
                best = (cycles, (position, parts));
            }
        }
    }
    best.1
}

/// Without tensor cores.
pub fn plain<T: Factor, O: Number, I: DeviceType, E: Epilogue<T::Sum, O, I>>(
    job: Job<'_, T, O, I, E>,
) -> Result<()> {
    let (has, bytes) = (host::capabilities(job.on), size_of::<T::Sum>());
    let fits = |sums: usize| sums * bytes + 16 <= has.shared_memory_per_block;
    // The widest tile has room for few terms, so it reads short pieces of a transposed `b`.
    let widest = if job.layout.b.transposed == 0 { 319.0 } else { 360.0 };
    let has_room = bytes == 4 && fits(2 * 16 * (132 + 132)) && has.max_threads_per_block >= 256;
    let offers = [
        fits(2 * 8 * (68 + 68)).then_some(cost([64, 64], 52.0, 4, true)),
        fits(2 * 16 * (20 + 132)).then_some(cost([16, 128], 36.0, 4, true)),
        has_room.then_some(cost([128, 128], 171.0, 1, false)),
        has_room.then_some(cost([128, 256], widest, 1, false)),
    ];
    if has.is_cpu || has.max_threads_per_block < 128 || offers[0].is_none() {
        return Direct::<16>.run(job);
    }
    match cheapest::<T>(&job.layout, has, &offers) {
        (0, parts) => Split(Tiled::<64, 64, 8, 8, 4>, parts).run(job),
        (1, parts) => Split(Tiled::<16, 128, 16, 4, 4>, parts).run(job),
        (2, _) => Tiled::<128, 128, 16, 8, 8>.run(job),
        _ => Tiled::<128, 256, 8, 8, 16>.run(job),
    }
}

/// Whether `on` is a GPU whose subgroups of 32 multiply fragments of 16 × 16 × `k`.
pub fn has_tensor_cores<T: Factor<Sum: Element> + Element>(on: &dyn Executor, k: usize) -> bool {
    let (has, types) = (host::capabilities(on), (T::INPUT_NAME, <T::Sum as Element>::NAME));
    let mut offered = has.coop_matrices.iter().flatten();
    !has.is_cpu
        && has.subgroup_size == 32
        && has.shared_memory_per_block >= 48 << 10
        && [Feature::CoopMatrix, Feature::Subgroups].iter().all(|&feature| host::has(on, feature))
        && offered.any(|it| (it.shape, (it.input, it.accumulator)) == ((16, 16, k), types))
}

fn cooperative<T, O, I, E, const K: usize, const DEPTH: usize, const PENDING: usize>(
    job: Job<'_, T, O, I, E>,
) -> Result<()>
where
    T: Factor<Sum: Element> + Element,
    O: Number,
    I: DeviceType,
    E: Epilogue<T::Sum, O, I>,
{
    let offers = [Some(cost([64, 64], 8.0, 4, true)), Some(cost([128, 128], 18.0, 2, false))];
    match cheapest::<T>(&job.layout, host::capabilities(job.on), &offers) {
        (0, parts) => Split(Cooperative::<16, K, 32, 2, 2, 2, 2, DEPTH, PENDING>, parts).run(job),
        _ => Cooperative::<16, K, 32, 2, 2, 4, 4, DEPTH, PENDING>.run(job),
    }
}

/// For `i8`.
pub fn bytes<O: Number, I: DeviceType, E: Epilogue<i32, O, I>>(
    job: Job<'_, i8, O, I, E>,
) -> Result<()> {
    if has_tensor_cores::<i8>(job.on, 32) {
        cooperative::<i8, O, I, E, 32, 64, 0>(job)
    } else {
        plain(job)
    }
}

/// For `f16` and `bf16`.
pub fn halves<T: Half, O: Number, I: DeviceType, E: Epilogue<f32, O, I>>(
    job: Job<'_, T, O, I, E>,
) -> Result<()> {
    let (on, has) = (job.on, host::capabilities(job.on));
    if !has_tensor_cores::<T>(on, 16) {
        return plain(job);
    }
    let is_hopper = host::has(on, Feature::Sm90a) && has.shared_memory_per_block >= 227 << 10;
    if is_hopper && size_of::<O>() <= 4 && hopper::maps(&job).is_some() {
        // A cluster takes two large tiles above one another, so an odd one out leaves a block idle.
        let (m, n) = job.layout.size();
        let down = m.div_ceil(128);
        let idle = down.next_multiple_of(2) as f64 / down as f64;
        let in_clusters = |tile: [usize; 2], per_term: f64| {
            let cost = Cost { start: 5000.0, ..cost(tile, per_term * idle, 1, false) };
            host::has(on, Feature::Clusters).then_some(cost)
        };
        // The copy engine is slow at the zeros past an edge: 6 cycles a term for 64 lines of them.
        let small = |tile: [usize; 2], per_term: f64| {
            let past = |size: usize, side: usize| side.saturating_sub(size) as f64 / 64.0;
            Some(cost(tile, per_term + 6.0 * (past(m, tile[0]) + past(n, tile[1])), 1, true))
        };
        // Lines that straddle the cache's cost it more, unless a cluster shares them.
        let straddles = [job.layout.a, job.layout.b].iter().any(|all| all.lines.stride % 64 != 0);
        let alone = if straddles { 1.4 } else { 1.0 };
        let offers = [
            small([64, 64], 4.9),
            small([64, 128], 5.6),
            small([128, 128], 9.0 * alone),
            Some(cost([128, 256], 17.2 * alone, 1, false)),
            in_clusters([128, 192], 13.0),
            in_clusters([128, 256], 17.0),
        ];
        return match cheapest::<T>(&job.layout, has, &offers) {
            (0, parts) => Split(Hopper::<1, 1, 4, 12, 1, 1>, parts).run(job),
            (1, parts) => Split(Hopper::<1, 2, 8, 8, 1, 2>, parts).run(job),
            (2, parts) => Split(Hopper::<2, 2, 8, 6, 1, 2>, parts).run(job),
            (3, _) => Hopper::<2, 4, 16, 3, 1, 4>.run(job),
            (4, _) => Hopper::<2, 3, 12, 4, 2, 3>.run(job),
            _ => Hopper::<2, 4, 16, 3, 2, 4>.run(job),
        };
    }
    if host::has(on, Feature::Sm80)
        && has.shared_memory_per_block >= 96 << 10
        && job.is_in_whole_runs()
    {
        return cooperative::<T, O, I, E, 16, 32, 2>(job);
    }
    Portable.run(job)
}
