//! References whose targets are chosen at run time.

use sarek::prelude::*;
use sarek_tests::{agree, devices};

use super::numbers;

#[test]
fn a_reference_to_one_of_several_places_reads_and_writes_that_one() {
    #[device]
    fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
        if *a > *b { a } else { b }
    }

    #[kernel]
    fn choose(x: &[u32], out: &mut [[u32; 8]]) {
        const FIXED: [u32; 2] = [50, 60];
        let (i, v) = (global_id(), x[global_id()]);
        let (mut a, mut pair, mut array) = (1, (2, 30), [4, 5, 6]);
        let target = match v % 5 {
            0 => &mut a,
            1 => &mut pair.1,
            2 => &mut array[i % 3],
            _ => &mut out[i][7],
        };
        *target += v;
        let old = std::mem::replace(larger(&mut a, &mut pair.1), 9);
        let sources = [&a, &x[i / 2], &FIXED[i % 2], &array[1], &7];
        let mut best = &pair.0;
        for k in 0..i % 6 {
            if *sources[k] > *best {
                best = sources[k];
            }
        }
        let row = [a, pair.1, array[0], array[2], old, *best, *sources[i % 5]];
        out[i][..7].copy_from_slice(&row);
    }
    agree!(choose, &numbers());
}

#[test]
fn references_to_locals_swap_in_a_loop() {
    #[kernel]
    fn ping_pong(x: &[u32], out: &mut [[[u32; 6]; 3]]) {
        let (v, mut first, mut second) = (x[global_id()], [1, 2, 3, 4, 5, 6], [0; 6]);
        let (mut p, mut q, mut r) = (1, 2, 3);
        let (mut from, mut to) = (&mut first, &mut second);
        let (mut a, mut b, mut c) = (&mut p, &mut q, &mut r);
        for _ in 0..v % 8 {
            for k in 0..6 {
                to[k] = from[k] + from[(k + 1) % 6] * v;
            }
            std::mem::swap(&mut from, &mut to);
            *a += *b * 2;
            (a, b, c) = (b, c, a);
        }
        *c += from[0];
        out[global_id()] = [first, second, [p, q, r, 0, 0, 0]];
    }
    agree!(ping_pong, &numbers());
}

#[test]
fn buffers_of_different_lengths_swap_in_a_loop() {
    #[kernel]
    fn ping_pong(rounds: &[u32], a: &mut [u32], b: &mut [u32]) {
        let (i, mut from, mut to) = (global_id(), &mut *a, &mut *b);
        for _ in 0..rounds[i] {
            to[i] = from[i] * 2 + to.len() as u32;
            std::mem::swap(&mut from, &mut to);
        }
    }
    let rounds: Vec<u32> = (0..40).map(|i| i % 7).collect();
    let (mut left, mut right) = (vec![1; 40], vec![2; 55]);
    for i in 0..40 {
        sarek::__private::run_as_thread([i, 0, 0], || ping_pong(&rounds, &mut left, &mut right));
    }
    for device in devices() {
        let [x, mut a, mut b] =
            [&rounds[..], &[1; 40], &[2; 55]].map(|v| device.upload(v).unwrap());
        ping_pong::launch(&device, Grid::threads(40), &x, &mut a, &mut b).unwrap();
        assert_eq!((a.to_vec().unwrap(), b.to_vec().unwrap()), (left.clone(), right.clone()));
    }
}

#[test]
fn a_write_through_a_reference_is_seen_by_every_other_path_to_its_place() {
    #[device]
    fn advance(cursor: &mut &[u32]) -> u32 {
        let first = cursor[0];
        *cursor = &cursor[1..];
        first
    }

    #[kernel]
    fn paths(x: &[u32], out: &mut [[u32; 4]]) {
        let (i, mut cursor, mut maybe) = (global_id(), x, Some(x[global_id()]));
        let mut sum = 0;
        for _ in 0..i % 5 {
            sum = sum * 2 + advance(&mut cursor);
        }
        if let Some(inner) = &mut maybe {
            *inner += 1;
        }
        out[i][i % 2] = 5;
        let seen = out[i][0];
        let [_, _, third, fourth] = &mut out[i];
        (*third, *fourth) = (seen + sum, cursor.len() as u32 + maybe.unwrap());
    }
    agree!(paths, &numbers());
}

#[test]
fn an_empty_constant_can_stand_in_for_a_slice_that_is_written() {
    #[device]
    fn put(cursor: &mut &mut [u32], value: u32) {
        if let Some((first, rest)) = std::mem::take(cursor).split_first_mut() {
            (*first, *cursor) = (value, rest);
        }
    }

    #[kernel]
    fn cursors(x: &[u32], out: &mut [[u32; 3]]) {
        let (x, mut own) = (x[global_id()], [1, 2, 3]);
        let mut cursor = &mut own[..];
        (0..x % 5).for_each(|n| put(&mut cursor, x + n));
        if let [only] = <&mut [u32]>::default() {
            *only = 7;
        }
        out[global_id()] = own;
    }

    #[kernel]
    fn counts(chosen: bool, counters: &[Atomic<u32>]) {
        let counters = if chosen { counters } else { Default::default() };
        counters.iter().for_each(|counter| _ = counter.fetch_add(1));
    }

    agree!(cursors, &numbers());
    for device in devices() {
        let mut counters = device.zeros(2).unwrap();
        for chosen in [true, false] {
            counts::launch(&device, Grid::threads(5), chosen, &mut counters).unwrap();
        }
        assert_eq!(counters.to_vec().unwrap(), [5, 5], "{device}");
    }
}
