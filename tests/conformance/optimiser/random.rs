//! Random kernels of index expressions, guards and loops, on random arguments. rustc's build is
//! their oracle.

use std::ops::Range;

use sarek::prelude::*;
use sarek_tests::{Case, Random, trial};

use super::LARGE;
use crate::seeds::{choice, share};

type Params = [usize; 4];

#[device]
fn step<const SEED: u64, const PLACE: u64>(v: usize, params: Params) -> usize {
    let (p, c) = (params[const { choice(SEED, PLACE, 4) }], const { choice(SEED, PLACE, 5) + 1 });
    match const { choice(SEED, PLACE, 26) } {
        0..=2 => v + p,
        3 => v - p,
        4 => p - v,
        5 => v * p,
        6 => v / p.max(1),
        7 => v % (p | 1),
        8 => v & p,
        9 => v | c,
        10 => v ^ c,
        11 => v >> c,
        12 => v << c,
        13 => v.min(p),
        14 => v.max(p),
        15 => v.saturating_sub(p),
        16 => v.abs_diff(p),
        17 => (v as u32 + p as u32) as usize,
        18 => (v as i32 - p as i32) as usize,
        19 => (v + p) as u8 as usize,
        20 => ((v as isize - p as isize) / c as isize) as usize,
        21 => v * c,
        22 => v - c,
        23 if v >= p => v - p,
        _ => v + c,
    }
}

#[device]
fn guard<const SEED: u64, const PLACE: u64>(v: usize, len: usize, params: Params) -> bool {
    let (p, c) = (params[const { choice(SEED, PLACE, 4) }], const { choice(SEED, PLACE, 3) });
    match const { choice(SEED, PLACE, 10) } {
        0 => v < p,
        1 => v <= p,
        2 => v > c,
        3 => v != p,
        4 => v < len,
        5 => v + c < len,
        6 => v >= p && v - p < len,
        7 => v % 2 == 0 || v < p,
        8 => v as i32 >= 0,
        _ => true,
    }
}

#[kernel]
fn program<const SEED: u64>(p: Params, index: &[u32], x: &[u32], out: &mut [u32]) {
    let (i, len, mut sum) = (global_id(), x.len(), 1);
    let first = step::<SEED, 0>(i, p);
    if guard::<SEED, 1>(first, len, p) {
        sum += x[first];
    } else if const { choice(SEED, 2, 3) == 0 } {
        return;
    }
    let second = step::<SEED, 3>(step::<SEED, 4>(i, p), p);
    let rounds = match const { choice(SEED, 5, 5) } {
        0 => 0,
        1 => 4,
        2 => p[3] % 11,
        3 => index[i % 16] as usize,
        _ => i % 3,
    };
    let mut carried = i;
    for k in 0..rounds {
        let at = match const { choice(SEED, 6, 4) } {
            0 => second + k,
            1 => step::<SEED, 7>(i * rounds + k, p),
            2 => carried,
            _ => index[k] as usize + second,
        };
        carried = step::<SEED, 8>(carried, p);
        if guard::<SEED, 9>(at, len, p) {
            sum = sum * 31 + x[at];
        } else if const { choice(SEED, 10, 2) == 0 } {
            break;
        }
    }
    sum += if guard::<SEED, 11>(second, len, p) { x[second] } else { (second >> 20) as u32 };
    match const { choice(SEED, 12, 4) } {
        0 => out[i + p[0] % 5] += sum,
        1 => out[out.len() - 1 - i] = sum,
        _ => out[i] = sum ^ carried as u32,
    }
}

/// Without loops, and mostly with accesses to neighbours, so that it is worth coarsening.
#[kernel]
fn straight<const SEED: u64>(p: Params, _: &[u32], x: &[u16], out: &mut [u16]) {
    let (i, len) = (global_id(), x.len());
    let near = match const { choice(SEED, 0, 5) } {
        0 => i + const { choice(SEED, 1, 10) },
        1 => i + p[1],
        2 => i * 2 + 1,
        3 => len - 1 - i,
        _ => i,
    };
    let far = step::<SEED, 2>(i, p);
    let mut sum = x[near] + (x[i] ^ step::<SEED, 3>(far, p) as u16);
    match const { choice(SEED, 4, 4) } {
        0 if guard::<SEED, 5>(far, len, p) => sum *= x[far],
        1 if guard::<SEED, 6>(near + 1, len, p) => sum -= x[near + 1],
        2 => sum /= (far as u16).max(const { choice(SEED, 7, 2) as u16 }),
        _ => {}
    }
    out[i] += sum;
    if const { choice(SEED, 8, 3) == 0 } && guard::<SEED, 9>(far, len, p) {
        out[i] *= 3;
    }
}

/// Each seed, with that instance of a kernel.
macro_rules! instances {
    ($kernel:ident: $($seed:literal)*) => { [$(($seed, trial!($kernel::<$seed>))),*] };
}

/// Of launches that succeed and that fault, unless there were fewer than `least`.
#[track_caller]
fn assert_both_are_common(outcomes @ [succeeded, faulted]: [usize; 2], least: usize) {
    let all = succeeded + faulted;
    assert!(all < least || succeeded.min(faulted) * 8 >= all, "{outcomes:?}");
}

fn case(random: &mut Random, threads: usize) -> Case<Params> {
    let params = [(); 4].map(|()| match random.below(10) {
        0 => (1usize << random.pick(&[31, 32, 63])) - random.below(3),
        1 => usize::MAX - random.below(3),
        2 | 3 => threads + 1 - random.below(3),
        _ => random.below(6),
    });
    let index = (0..16).map(|_| random.below(7) as u32).collect();
    Case::new(threads, params).index(index).skews(random.below(5) / 4, random.below(5) / 4)
}

/// A driver may take a second for each kernel, so they are several tests.
macro_rules! quarters {
    ($($name:ident $seeds:expr;)*) => {$(
        #[test]
        fn $name() {
            agree_on_both_sides_of_the_shortest_input_that_they_can_take($seeds);
        }
    )*};
}

quarters! {
    random_kernels_0_to_15_agree_near_their_bounds 0..16;
    random_kernels_16_to_31_agree_near_their_bounds 16..32;
    random_kernels_32_to_47_agree_near_their_bounds 32..48;
    random_kernels_48_to_63_agree_near_their_bounds 48..64;
}

fn agree_on_both_sides_of_the_shortest_input_that_they_can_take(seeds: Range<u64>) {
    let mut outcomes = [0; 2];
    let programs = instances! { program:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62
        63
    };
    for (seed, program) in share(programs).into_iter().filter(|(seed, _)| seeds.contains(seed)) {
        println!("seed {seed}");
        let mut random = Random(seed);
        for _ in 0..6 {
            let threads = 1 + random.below(70);
            let (case, out) = (case(&mut random, threads), threads + 4 * random.below(2));
            let lens: Vec<usize> = (0..1024).collect();
            let enough = lens.partition_point(|&len| program.panics(&case.clone().lens(len, out)));
            for len in [enough, enough.saturating_sub(1), threads] {
                outcomes[usize::from(program.run(&case.clone().lens(len, out)))] += 1;
            }
        }
    }
    assert_both_are_common(outcomes, 128);
}

#[test]
fn random_kernels_agree_on_large_launches() {
    let mut outcomes = [0; 2];
    let programs = instances! { straight:
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
    };
    for (seed, program) in share(programs) {
        println!("seed {seed}");
        let mut random = Random(!seed);
        let threads = LARGE + random.below(20);
        let case = case(&mut random, threads)
            .lens(threads * random.pick(&[1, 2]) + random.below(12), threads);
        outcomes[usize::from(program.run(&case))] += 1;
    }
    assert_both_are_common(outcomes, 32);
}
