//! Our own kernels, each of which takes a different resource.

use sarek::prelude::*;
use sarek::resources::Resources;
use sarek::{ErrorKind, unroll};
use sarek_test_support::missing;

#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id();
    y[i] += a * x[i];
}

/// 20,000 bytes of shared memory.
#[kernel]
pub fn tiled(x: &mut [f32]) {
    let (tile, i) = (shared::<[f32; 5000]>(), thread_idx().x);
    tile[i] = x[global_id()];
    barrier();
    x[global_id()] = tile[(i + 1) % block_dim().x];
}

/// 400 bytes of local memory, which are not spills.
#[kernel]
pub fn histogram(x: &mut [u32]) {
    let mut counts = [0u32; 100];
    for i in 0..x.len() {
        counts[x[i] as usize % 100] += 1;
    }
    x[0] = counts[x[1] as usize % 100];
}

#[device]
fn churn<const N: usize>(live: &mut [f32; N], mut carry: f32) -> f32 {
    for i in unroll(0..N) {
        carry = live[i].mul_add(carry, carry);
        live[i] = carry;
    }
    carry
}

/// Five times `N` values that are all live around a loop. One large array would stay in memory.
#[kernel]
pub fn hungry<const N: usize>(rounds: u32, x: &mut [f32]) {
    let (mut a, mut b, mut c, mut d, mut e) = ([0.0; N], [0.0; N], [0.0; N], [0.0; N], [0.0; N]);
    let mut carry = x[global_id()];
    for _ in 0..rounds {
        carry = churn(&mut b, churn(&mut a, carry));
        carry = churn(&mut e, churn(&mut d, churn(&mut c, carry)));
    }
    x[global_id()] = carry;
}

/// Uses every family of OpenCL's built-ins that our code calls.
#[kernel]
pub fn varied(x: &mut [f32], n: &mut [u64], narrow: &[Atomic<i32>], wide: &[Atomic<u64>]) {
    let (i, sum) = (global_id(), shared::<Atomic<u32>>());
    let (a, b) = (x[i], n[i]);
    let exact = a.abs().sqrt().floor().max(a.ceil()).min(a.trunc()) / a.round_ties_even();
    let double = (b as f64).sqrt().mul_add(2.0, 1.0).floor().max(3.0);
    let bits = b.count_ones() + (b as u8).leading_zeros() + b.leading_zeros() + b as u32 / 7;
    sum.fetch_add(bits.min(a as u32));
    barrier();
    narrow[0].fetch_max((b as i32).max(a as i32));
    wide[0].fetch_xor((b / 10).max(double as u64));
    let _ = wide[1].compare_exchange(b, grid_dim().x as u64);
    fence(Scope::Device);
    let voted = subgroup::ballot(a > 0.0).count() as u64;
    n[i] = subgroup::shuffle(b, 1) + voted + u64::from(sum.swap(1));
    x[i] = subgroup::sum(f16::from_f32(exact).to_f32());
}

#[kernel(fast_math)]
pub fn approximate(x: &mut [f32]) {
    let a = x[global_id()];
    x[global_id()] = a.sin() + a.cos() / a.exp2() + a.log2().sqrt() + 1.0 / a.sqrt();
}

/// `kernel`'s report, unless the tool for `arch` is missing.
#[track_caller]
pub fn report(kernel: Kernel, arch: &str) -> Option<Resources> {
    match kernel.resources(arch) {
        Err(error) if error.kind() == ErrorKind::NoDevice => {
            missing(error);
            None
        }
        result => Some(result.unwrap()),
    }
}
