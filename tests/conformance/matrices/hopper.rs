//! Hopper's instructions, one at a time and then together.
#![allow(unsafe_code)]

use sarek::coopmat::{Accumulator, Matrix};
use sarek::nvidia::{self, Mbarrier, TensorMap, Tile, cluster, wgmma};
use sarek::prelude::*;
use sarek::{ErrorKind, Result};
use sarek_test_support::skip;
use sarek_tests::marked;

use super::{assert_matrix, device_with, numbers};

type Sums = Matrix<Accumulator, f32, 16, 16>;
type Square = Tile<bf16, 64, 64>;

#[derive(DeviceType)]
#[repr(C)]
struct Staging {
    tile: Tile<i32, 16, 32>,
    done: Mbarrier,
}

/// Loads a tile from `at`, shows it in `seen`, and stores its negation at the same place of `out`.
#[kernel]
pub fn moves_a_tile(
    map: TensorMap<i32, 16, 32>,
    at: [usize; 3],
    x: &[i32],
    seen: &mut [i32],
    out: &mut [i32],
) {
    let (s, lane) = (shared::<Staging>(), thread_idx().x);
    // SAFETY: one thread sets the barrier up, announces the one copy, and waits for its store.
    unsafe {
        if lane == 0 {
            s.done.init(1);
        }
        barrier();
        if lane == 0 {
            s.done.arrive_expecting(Tile::<i32, 16, 32>::BYTES as u32);
            map.load(x, at, &mut s.tile, &s.done); // <- load
        }
        s.done.wait(0);
        for row in 0..16 {
            let value = s.tile.get(row, lane);
            seen[row * 32 + lane] = value;
            s.tile.set(row, lane, -value);
        }
        nvidia::fence_async();
        barrier();
        if lane == 0 {
            map.store(out, at, &s.tile);
            nvidia::commit_stores();
            nvidia::wait_stores::<0>();
        }
    }
}

#[test]
fn tensor_copies_swizzle_fill_and_clip() -> Result<()> {
    let Some(device) = device_with(Feature::Sm90) else { return Ok(()) };
    let (stream, grid) = (device.stream()?, Grid::blocks(1, 32));
    let map = TensorMap::new([2, 20, 39], [800, 40]).expect("the strides are aligned");
    let x = device.upload(&(1..=1600).collect::<Vec<i32>>())?;
    for at @ [matrix, top, left] in [[0, 0, 0], [1, 9, 12], [2, 0, 0]] {
        let (mut seen, mut out) = (device.zeros(512)?, device.zeros(1600)?);
        moves_a_tile::launch(&stream, grid, map, at, &x, &mut seen, &mut out)?;
        let value = |row: usize, column: usize| match matrix < 2 && row < 20 && column < 39 {
            true => (matrix * 800 + row * 40 + column + 1) as f64,
            false => 0.0,
        };
        let what = format!("the load from {at:?}");
        assert_matrix(&what, &seen.to_vec()?, 32, |row, column| value(top + row, left + column));
        assert_matrix(&format!("the store to {at:?}"), &out.to_vec()?, 40, |row, column| {
            let is_covered =
                (top..top + 16).contains(&(row % 20)) && (left..left + 32).contains(&column);
            if row / 20 == matrix && is_covered { -value(row % 20, column) } else { 0.0 }
        });
    }

    let (mut seen, mut out) = (device.zeros(512)?, device.zeros(1600)?);
    moves_a_tile::launch(&stream, grid, map, [0; 3], &x.view(..1598)?, &mut seen, &mut out)?;
    let error = stream.sync().expect_err("the buffer is short");
    assert_eq!(error.kind(), ErrorKind::Fault);
    assert!(error.to_string().contains(&marked!("load")), "{error}");
    Ok(())
}

#[test]
fn a_tensor_map_takes_only_what_the_hardware_does() {
    let new = TensorMap::<f16, 8, 64>::new;
    assert!(new([1, 1, 3], [0, 0]).is_some() && new([1, 5, 3], [7, 8]).is_some());
    for (sizes, strides) in [
        ([1, 0, 8], [8, 8]),
        ([1, 2, 8], [16, 12]),
        ([2, 2, 8], [0, 8]),
        ([1, 2, 1 << 31], [0, 1 << 31]),
        ([2, 2, 8], [1 << 39, 8]),
        ([2, 2, 8], [8, usize::MAX - 7]),
    ] {
        assert!(new(sizes, strides).is_none(), "{sizes:?} {strides:?}");
    }
}

#[derive(DeviceType)]
#[repr(C)]
struct Factors {
    a: [Square; 1],
    b: [Square; 2],
}

/// A product of 64 by 128 by 32, from depth 16 of plainly written tiles. `A` is 0 for rows, 1 for
/// columns and 2 for registers. The second half of the sums also goes through a tile.
#[kernel]
pub fn one_product<const A: usize, const B_BY_ROWS: bool>(x: &[bf16], out: &mut [f32]) {
    let (s, thread) = (shared::<Factors>(), thread_idx().x);
    for at in (thread..4096).step_by(128) {
        s.a[0].set(at / 64, at % 64, x[at]);
        s.b[0].set(at / 64, at % 64, x[4096 + at]);
        s.b[1].set(at / 64, at % 64, x[8192 + at]);
    }
    nvidia::fence_async();
    barrier();
    let (top, mut sums) = (thread / 32 * 16, [Sums::fill(9.0); 8]);
    let registers = [s.a[0].load(top, 16), s.a[0].load(top, 32)];
    // SAFETY: the block is one warpgroup, and the tiles have all the lines.
    unsafe {
        wgmma::fence(&mut sums);
        for step in 0..2 {
            let (k, adds) = (16 + 16 * step, step > 0);
            let (by_rows, by_columns) = (wgmma::mn_major(&s.b, k), wgmma::k_major(&s.b, 0, k));
            if A == 0 {
                wgmma::multiply(&mut sums, wgmma::k_major(&s.a, 0, k), by_columns, adds);
            } else if A == 1 {
                wgmma::multiply(&mut sums, wgmma::mn_major(&s.a, k), by_rows, adds);
            } else if B_BY_ROWS {
                wgmma::multiply_registers(&mut sums, registers[step], by_rows, adds);
            } else {
                wgmma::multiply_registers(&mut sums, registers[step], by_columns, adds);
            }
        }
        wgmma::commit();
        wgmma::wait::<0, _>(&mut sums);
    }
    barrier();
    for part in sarek::unroll(0..4) {
        sums[part].store(out, top * 128 + 16 * part, 128);
        s.a[0].store(top, 16 * part, sums[4 + part]);
    }
    barrier();
    for at in (thread..4096).step_by(128) {
        out[at / 64 * 128 + 64 + at % 64] = s.a[0].get(at / 64, at % 64).to_f32();
    }
}

fn multiplies<const A: usize, const B_BY_ROWS: bool>(what: &str) -> Result<()> {
    let Some(device) = device_with(Feature::Sm90a) else { return Ok(()) };
    let (x, mut out) = (numbers::<bf16>(6, 3 * 4096, -3), device.zeros(64 * 128)?);
    one_product::launch::<A, B_BY_ROWS>(
        &device,
        Grid::blocks(1, 128),
        &device.upload(&x)?,
        &mut out,
    )?;
    assert_matrix(what, &out.to_vec()?, 128, |row, n| {
        let a = |k: usize| x[if A == 1 { k * 64 + row } else { row * 64 + k }];
        let b = |k: usize| {
            x[4096 + if B_BY_ROWS { n / 64 * 4096 + k * 64 + n % 64 } else { n * 64 + k }]
        };
        (16..48).map(|k| a(k).to_f64() * b(k).to_f64()).sum()
    });
    Ok(())
}

#[test]
fn wgmma_reads_k_major_tiles() -> Result<()> {
    multiplies::<0, false>("wgmma, and stmatrix from column 64")
}

#[test]
fn wgmma_reads_mn_major_tiles() -> Result<()> {
    multiplies::<1, true>("transposed wgmma, and stmatrix from column 64")
}

#[test]
fn wgmma_reads_registers() -> Result<()> {
    multiplies::<2, true>("ldmatrix, wgmma, and stmatrix from column 64")
}

const STAGES: usize = 2;

#[derive(DeviceType)]
#[repr(C)]
pub struct Ring {
    a: [[Square; 1]; STAGES],
    b: [[Square; 2]; STAGES],
    full: [Mbarrier; STAGES],
    empty: [Mbarrier; STAGES],
}

/// `out = a × bᵀ`, 64 rows and 128 columns to a block. One warpgroup loads and one multiplies. The
/// blocks of a cluster share the loading of `b`. If `HASTY`, a stage is released before it is read.
#[kernel]
pub fn pipeline<const BLOCKS: usize, const HASTY: bool>(
    maps: [TensorMap<bf16, 64, 64>; 2],
    steps: usize,
    a: &[bf16],
    b: &[bf16],
    out: &mut [f32],
) {
    let (s, thread) = (&mut dynamic_shared::<Ring>()[0], thread_idx().x);
    let (rank, top) = (cluster::rank::<BLOCKS>(), 64 * block_idx().x);
    // SAFETY: each stage is filled only once the four subgroups of every block have released it, and
    // no block ends before the others. Registers only move from the producers to the consumers.
    unsafe {
        if thread < STAGES {
            s.full[thread].init(1);
            s.empty[thread].init(4 * BLOCKS as u32);
        }
        cluster::sync();
        if thread >= 256 {
            nvidia::release_registers::<40>();
            if thread == 256 {
                for step in 0..steps {
                    let (stage, phase) = (step % STAGES, (step / STAGES) as u32);
                    let full = &s.full[stage];
                    s.empty[stage].wait(phase ^ 1);
                    full.arrive_expecting(3 * Square::BYTES as u32);
                    maps[0].load(a, [0, top, 64 * step], &mut s.a[stage][0], full);
                    if BLOCKS == 1 {
                        maps[1].load(b, [0, 0, 64 * step], &mut s.b[stage][0], full);
                        maps[1].load(b, [0, 64, 64 * step], &mut s.b[stage][1], full);
                    } else {
                        let at = [0, 64 * rank, 64 * step];
                        maps[1].load_multicast(b, at, &mut s.b[stage][rank], full, 3);
                    }
                }
            }
        } else if thread >= 128 {
            nvidia::release_registers::<40>();
        } else {
            nvidia::claim_registers::<232>();
            let mut sums = [Sums::zero(); 8];
            for step in 0..steps {
                let stage = step % STAGES;
                s.full[stage].wait((step / STAGES) as u32);
                if HASTY && thread % 32 < BLOCKS {
                    s.empty[stage].arrive_in(thread % 32);
                }
                wgmma::fence(&mut sums);
                for k in sarek::unroll(0..4) {
                    let (a, b) = (&s.a[stage], &s.b[stage]);
                    let (a, b) = (wgmma::k_major(a, 0, 16 * k), wgmma::k_major(b, 0, 16 * k));
                    wgmma::multiply(&mut sums, a, b, true);
                }
                wgmma::commit();
                wgmma::wait::<1, _>(&mut sums);
                if !HASTY && step > 0 && thread % 32 < BLOCKS {
                    s.empty[(step - 1) % STAGES].arrive_in(thread % 32);
                }
            }
            wgmma::wait::<0, _>(&mut sums);
            for part in sarek::unroll(0..8) {
                sums[part].store(out, (top + thread / 32 * 16) * 128 + 16 * part, 128);
            }
        }
        cluster::sync();
    }
}

fn run_pipeline<const BLOCKS: usize, const HASTY: bool>(device: &Device) -> Result<()> {
    let (rows, depth) = (64 * BLOCKS, 136);
    let (a, b) = (numbers::<bf16>(7, rows * depth, -3), numbers::<bf16>(8, 128 * depth, -3));
    let maps =
        [rows, 128].map(|rows| TensorMap::new([1, rows, depth], [0, depth]).expect("aligned"));
    let grid = Grid::blocks(BLOCKS, 384).shared_bytes(size_of::<Ring>());
    let (left, right, mut out) =
        (device.upload(&a)?, device.upload(&b)?, device.zeros(rows * 128)?);
    let stream = device.stream()?;
    pipeline::launch::<BLOCKS, HASTY>(&stream, grid, maps, 3, &left, &right, &mut out)?;
    stream.sync()?;
    assert_matrix("the pipeline", &out.to_vec()?, 128, |row, column| {
        (0..depth).map(|k| a[row * depth + k].to_f64() * b[column * depth + k].to_f64()).sum()
    });
    Ok(())
}

/// A device with clusters is one whose threads can wait for each other.
#[test]
fn a_producer_feeds_a_consumer() -> Result<()> {
    device_with(Feature::Clusters).map_or(Ok(()), |device| run_pipeline::<1, false>(&device))
}

#[test]
fn a_cluster_shares_its_loads() -> Result<()> {
    device_with(Feature::Clusters).map_or(Ok(()), |device| run_pipeline::<2, false>(&device))
}

#[test]
fn the_checker_finds_a_stage_that_is_released_early_and_cpu_does_not_hang() {
    let device = sarek_tests::device();
    let words = match device.backend() {
        "checker" => "data race",
        "cpu" => "run the kernel on the checker",
        _ => return skip(format!("{device} does not emulate Hopper")),
    };
    let error = run_pipeline::<1, true>(&device).expect_err(words);
    assert!(error.to_string().contains(words), "{error}");
}
