//! Idioms that a driver's own optimiser recognises. Each test has one, so that a failure names it.

use sarek::prelude::*;
use sarek_tests::{Sample, agree};

#[derive(Clone, Copy, DeviceType, PartialEq, PartialOrd)]
struct Flag(bool);

/// Tests of an expression of two values of one type.
macro_rules! idioms {
    ($($name:ident: |$a:ident, $b:tt: $ty:ty| -> $result:ty $body:block)*) => {$(
        #[test]
        #[allow(clippy::all, reason = "they are spelled out on purpose")]
        fn $name() {
            #[kernel]
            fn idiom(pairs: &[($ty, $ty)], out: &mut [$result]) {
                let ($a, $b) = pairs[global_id()];
                out[global_id()] = $body;
            }
            agree!(idiom, &<$ty>::pairs(100));
        }
    )*};
}

idioms! {
    a_wide_difference_saturates: |a, b: u64| -> [u64; 3] {
        let [less, fewer] = [a.checked_sub(b), b.checked_sub(1)];
        [less.unwrap_or(0), fewer.unwrap_or(0), if b > a { b - a } else { 0 }]
    }
    a_wide_sum_saturates: |a, b: u64| -> [u64; 2] {
        [a.checked_add(b).unwrap_or(u64::MAX), b.checked_add(7).unwrap_or(u64::MAX)]
    }
    two_bytes_change_places: |a, b: u16| -> ([u16; 2], i32) {
        ([a.swap_bytes(), (b >> 8) + (b << 8)], ((a ^ b) as i16).swap_bytes() as i32)
    }
    bytes_are_joined_in_reverse: |a, b: u32| -> [u64; 2] {
        let bytes = [a.to_le_bytes(), (b as f32).to_le_bytes()];
        bytes.map(|bytes| bytes.iter().fold(0, |all, &byte| all << 8 | byte as u64))
    }
    a_float_keeps_its_low_bits_as_a_wide_integer: |a, b: u64| -> [u32; 4] {
        let (single, double) = ((a >> (b % 32)) as f32, b as i64 as f64);
        [single as usize % 4, single as u64 as usize, double as usize, double as isize as usize]
            .map(|wide| wide as u32)
    }
    a_loop_counts_in_a_narrow_type: |a, b: u32| -> [u32; 3] {
        let (first, last) = (a % 4, b % 7 + 1);
        let mix = |all: u32, n: u32| all * 31 + n + 1;
        [
            (first as i8..=last as i8).fold(0, |all, n| mix(all, n as u32)),
            (first as i16..last as i16).fold(0, |all, n| mix(all, n as u32)),
            (a as u8..b as u8).fold(0, |all, n| mix(all, n as u32)),
        ]
    }
    truths_are_ordered: |a, b: i16| -> [bool; 2] {
        let (p, q) = (a & 4 == 0, b & 1 == 0);
        [p.partial_cmp(&q).is_some_and(|order| order.is_ge()), (p, q) < (q, p)]
    }
    structs_of_truths_are_ordered: |a, b: u32| -> [u32; 2] {
        let (p, q) = (Flag(a & 4 == 0), Flag(b & 1 == 0));
        [u32::from(p >= q) + a * 31, u32::from(Flag(a & 2 == 0) <= q) + b * 31]
    }
    a_negation_is_shifted_and_added: |a, b: i64| -> [i32; 4] {
        let (low, high, addend) = (a as i32, (a >> 32) as i32, b as i32);
        let minus = [-low, 0 - high, (low ^ high).abs() * -1, -((b % 3) as i32)];
        minus.map(|minus| (minus >> 3) + addend)
    }
    a_loop_passes_on_a_truth_from_outside: |a, b: u32| -> bool {
        let later = b & 1 == 0;
        (0..a % 5).fold(a > b, |_, _| later)
    }
    a_choice_among_remainders_is_compared: |a, b: u64| -> u32 {
        let chosen = match (b % 3, !a % 3) {
            (x, 0) | (1, x) | (x @ 2, _) => x,
            (x, y) => x.wrapping_sub(y),
        };
        chosen.checked_neg().map_or(0, |zero| zero as u32 + 77) + (a as u32) * 31
    }
    a_product_of_bytes_saturates_beside_a_reciprocal: |a, b: u8| -> (bool, f64) {
        let product = ((a >> 1) / 3).saturating_mul(b) | 7;
        (a < product, f64::from(b).recip())
    }
    a_load_is_from_one_local_array_or_another: |a, b: u32| -> (u32, f64) {
        let words = ([a, b, a ^ b], [a + 1, b + 2, 3, 4]);
        let floats = ([a as f64, -0.0], [b as f64, 1.5, 2.5]);
        let (word, float) = match a < b {
            true => (&words.0[a as usize % 3], &floats.0[b as usize % 2]),
            false => (&words.1[b as usize % 4], &floats.1[a as usize % 3]),
        };
        (*word, *float)
    }
}

#[test]
fn a_load_is_from_a_buffer_or_a_local() {
    #[kernel]
    fn either(x: &[u32], out: &mut [[u32; 2]]) {
        let i = global_id();
        let (one, several) = (x[i] + 1, [x[i] * 3, 7, x[i] * 5]);
        let found = x[i..].iter().take(3).find(|&&x| x % 4 == 0).unwrap_or(&one);
        let picked = if x[i] % 2 == 0 { &x[i / 2] } else { &several[i % 3] };
        out[i] = [*found, *picked];
    }
    agree!(either, &sarek_tests::Random(1).values(100));
}

#[test]
fn a_load_is_from_a_written_buffer_or_one_that_is_only_writable() {
    #[kernel]
    fn either(keys: &[u32], kept: &mut [u32], changed: &mut [[u32; 4]], out: &mut [u32]) {
        let (i, key) = (global_id(), keys[global_id()] as usize);
        changed[i][key % 4] = 5;
        out[i] = if key & 4 == 0 { kept[i] } else { changed[i][1] };
    }
    let keys: Vec<u32> = (0..64).collect();
    let want: Vec<_> = keys.iter().map(|key| [1, 1, 1, 1, 2, 5, 2, 2][*key as usize % 8]).collect();
    for device in sarek_tests::devices() {
        let (keys, mut out) = (device.upload(&keys).unwrap(), device.zeros(64).unwrap());
        let mut kept = device.upload(&[1; 64]).unwrap();
        let mut changed = device.upload(&[[2; 4]; 64]).unwrap();
        either::launch(&device, Grid::threads(64), &keys, &mut kept, &mut changed, &mut out)
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), want, "{device}");
    }
}

/// The sizes are an H100's limits through wgpu and through Vulkan.
#[test]
fn one_local_array_takes_12_or_15_kilobytes() {
    #[kernel]
    fn large<const N: usize>(x: &[u32], out: &mut [u32]) {
        let (x, mut values) = (x[global_id()], [0; N]);
        for step in 0..20 {
            values[(x * step) as usize % N] += step;
        }
        out[global_id()] = values[x as usize % N] + values[0];
    }
    let ir = large::kernel::<3840>().optimised_ir().unwrap();
    assert_eq!(ir.matches(" local 15360 ").count(), 1);
    agree!(large::<3072>, &[1, 3000, 3072, u32::MAX]);
    if sarek_tests::devices()[0].capabilities().local_memory_per_thread >= 15 << 10 {
        agree!(large::<3840>, &[1, 3500, 3840, u32::MAX]);
    }
}

#[test]
fn a_local_array_is_copied_by_a_loop() {
    #[kernel]
    fn copied(x: &[u32], out: &mut [u32]) {
        let (x, mut values) = (x[global_id()] as usize, [x[global_id()]; 300]);
        values[x % 300] = 1;
        let before = values;
        values[x / 2 % 300] = 2;
        out[global_id()] = before[x / 2 % 300] + 10 * values[x % 300];
    }
    agree!(copied, &[0, 1, 599, 12_345]);
}
