//! Arrays, slices, tuples and constant tables.

use sarek::prelude::*;
use sarek_tests::{agree, devices};

use super::numbers;

#[test]
fn nested_arrays_are_indexed_and_copied_by_value() {
    #[kernel]
    fn nested(x: &[u32], out: &mut [[[[u16; 3]; 4]; 2]]) {
        let (v, i) = (x[global_id()] as u16, x[global_id()] as usize);
        let mut grid = [[v, 1, 2]; 4];
        grid[i % 4][i % 3] = 100;
        let before = grid;
        grid[(i + 1) % 4] = grid[i % 4];
        grid[i % 4][0] += before[i / 4 % 4][i / 2 % 3];
        grid[3] = [grid[3][2], grid[3][0], grid[3][1]];
        out[global_id()] = if v % 2 == 0 { [before, grid] } else { [grid, before] };
        out[global_id()][i % 2][i % 4][1] ^= [3, v, 5][i % 3];
    }
    agree!(nested, &numbers());
}

#[test]
fn large_arrays_are_filled_copied_passed_and_returned() {
    #[device]
    fn stirred<const N: usize>(mut values: [u32; N], by: u32) -> [u32; N] {
        for i in 1..N {
            values[i] += values[i - 1] * by;
        }
        values
    }

    #[kernel]
    fn large<const N: usize>(x: &[u32], out: &mut [[u32; N]]) {
        let (v, mut first) = (x[global_id()], [x[global_id()]; N]);
        let copy = first;
        first[v as usize % N] = 1;
        for _ in 0..v % 3 {
            let mut fresh = [0; N];
            fresh[first[0] as usize % N] += 1;
            first = stirred(first, 3 + fresh[0] + fresh[N - 1]);
        }
        out[global_id()] = if v % 5 == 0 { copy } else { first };
        out[global_id()][1] ^= stirred(copy, 7)[N - 1] + copy[v as usize % N];
    }
    agree!(large::<300>, &numbers());
    if devices()[0].capabilities().local_memory_per_thread >= 32 << 10 {
        agree!(large::<700>, &numbers());
    }
}

#[test]
fn an_array_of_tuples_keeps_each_fields_type() {
    type Entry = (u8, (f64, [bool; 3]));

    #[kernel]
    fn mixed(x: &[u32], out: &mut [[Entry; 2]]) {
        let (v, i) = (x[global_id()], x[global_id()] as usize);
        let mut entries: [Entry; 5] = [(v as u8, (0.5, [false, true, v > 9])); 5];
        entries[i % 5].1.0 = v as f64 / 3.0;
        entries[i % 3].1.1[i % 2] ^= true;
        entries.swap(i % 4, 4);
        let [first, .., (tag, inner)] = entries;
        let (mut a, mut b, ()) = (tag, first.0 + 1, ());
        (a, b) = (b, a + b);
        out[global_id()] = [(a ^ b, inner), entries[i / 2 % 5]];
    }
    agree!(mixed, &numbers());
}

#[test]
fn sub_slices_have_their_own_start_and_length() {
    #[device]
    fn hash(values: &[u32]) -> u32 {
        let mut hash = values.len() as u32 + u32::from(values.is_empty()) * 99;
        for i in 0..values.len() {
            hash = hash * 31 + values[i];
        }
        hash
    }

    #[kernel]
    #[allow(clippy::redundant_slicing)]
    fn slices(x: &[u32], out: &mut [[u32; 10]]) {
        let (i, mut local) = (global_id(), [1, 2, 3, 4, 5, 6, 7, 8]);
        local[i % 4..][..2].fill(x[i]);
        local[5..].copy_from_slice(&x[i % 9..i % 9 + 3]);
        local[1..=6].swap(0, i % 6);
        if let Some(cell) = local.get_mut(i % 11) {
            *cell += 100;
        }
        let mut rest = &x[..i];
        while rest.len() > 3 {
            rest = &rest[2..];
        }
        let ends = match &x[i / 2..i] {
            [] => 0,
            [only] => *only,
            [first, middle @ .., last] => *first + hash(middle) * *last,
        };
        let (whole, part) = (hash(&x[..]), hash(&x[1..][i / 3..=i / 2]));
        let row = &mut out[i][1..];
        row[..3].copy_from_slice(&[whole, part, ends]);
        row[3..6].copy_from_slice(&[hash(&x[i..i]), hash(&x[x.len()..]), hash(rest)]);
        row[6..].copy_from_slice(&[
            hash(&local),
            hash(&local[i % 9..]),
            *x.get(i * 2).unwrap_or(&7),
        ]);
    }
    agree!(slices, &numbers());
}

#[test]
fn constant_tables_are_read_at_any_index() {
    const SQUARES: [u64; 1000] = {
        let (mut table, mut n) = ([0; 1000], 0);
        while n < 1000 {
            table[n] = (n * n) as u64;
            n += 1;
        }
        table
    };
    static WEIGHTS: [[f32; 3]; 2] = [[0.25, -0.0, f32::INFINITY], [1e-40, 2.0, f32::NAN]];
    const RAGGED: &[(bool, i128)] = &[(true, i128::MIN), (false, -3), (true, 1 << 70)];
    const TEXT: &[u8] = b"kernel\0\xff";

    #[kernel]
    fn tables(x: &[u32], out: &mut [([u64; 4], (f32, (bool, i128)))]) {
        let i = x[global_id()] as usize;
        let mut copy = WEIGHTS[1];
        copy[i % 3] = WEIGHTS[0][i % 3];
        let either: &[u64] = if i % 2 == 0 { &SQUARES } else { &[7, 8] };
        let words = [SQUARES[i % 1000], SQUARES[31], TEXT[i % TEXT.len()] as u64, either[1]];
        out[global_id()] = (words, (copy[i / 3 % 3], RAGGED[i % RAGGED.len()]));
    }
    agree!(tables, &numbers());
}

#[test]
fn arguments_of_every_shape_arrive() {
    type Mixed = (bool, i128, (u8, f64));

    #[kernel]
    #[allow(clippy::too_many_arguments)]
    fn arguments(
        a: i8,
        b: Mixed,
        _: (),
        c: [u16; 300],
        d: bool,
        e: f32,
        f: [u8; 0],
        out: &mut [Mixed],
    ) {
        let i = global_id();
        out[i] =
            (b.0 ^ d, b.1 + a as i128 + c[i] as i128, (b.2.0 + f.len() as u8, b.2.1 * e as f64));
    }
    let (b, c) = ((true, -1 << 100, (200, 0.1)), std::array::from_fn(|i| i as u16 * 200));
    let expected: Vec<_> = c.iter().map(|&c| (false, b.1 - 5 + c as i128, (200, 0.2))).collect();
    for device in devices() {
        let mut out = device.zeros(300).unwrap();
        arguments::launch(&device, Grid::threads(300), -5, b, (), c, true, 2.0, [], &mut out)
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), expected, "{device}");
    }
}

#[test]
fn a_table_may_be_larger_than_the_hosts_stack() {
    struct Tables;

    impl Tables {
        const OWN: [u128; 1 << 15] = [3; _];
    }

    static SHARED: [u128; 1 << 15] = [5; _];

    #[kernel]
    fn look_up(out: &mut [u64]) {
        out[global_id()] = (SHARED[global_id()] * Tables::OWN[global_id()]) as u64;
    }

    let small = std::thread::Builder::new().stack_size(size_of_val(&SHARED) - 4096);
    let launch = || {
        let device = Device::cpu().unwrap();
        let mut out = device.zeros(2).unwrap();
        look_up::launch(&device, Grid::threads(2), &mut out).and_then(|()| out.to_vec())
    };
    assert_eq!(small.spawn(launch).unwrap().join().unwrap().unwrap(), [15; 2]);
}
