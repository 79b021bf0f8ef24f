//! Reductions and scans inside a kernel.

use sarek::algorithms::Operator;
use sarek::algorithms::block::{self, by_subgroups};
use sarek::prelude::*;
use sarek_algorithms::tuning::Method;
use sarek_test_support::skip;
use sarek_tests::assert_error;

use crate::operators::{Affine, COMPOSE, Compose, maps, prefixes};
use crate::ways::{has_turn, is_thorough};

/// Each thread writes the inclusive and exclusive scans, and three totals.
#[kernel]
fn across<const THREADS: usize, const SUBGROUPS: bool>(
    by: Compose,
    input: &[Affine],
    output: &mut [[Affine; 5]],
) {
    let at = (block_idx().x * block_dim().y + thread_idx().y) * block_dim().x + thread_idx().x;
    let (value, combine) = (input[at], |a: Affine, b: Affine| by.combine(a, b));
    let (with_own, before, total) = if SUBGROUPS {
        (
            by_subgroups::inclusive_scan::<THREADS, _>(value, combine),
            by_subgroups::exclusive_scan::<THREADS, _>(value, by.identity(), combine),
            by_subgroups::reduce::<THREADS, _>(value, combine),
        )
    } else {
        (
            block::inclusive_scan::<THREADS, _>(value, combine),
            block::exclusive_scan::<THREADS, _>(value, by.identity(), combine),
            block::reduce::<THREADS, _>(value, combine),
        )
    };
    output[at] = [with_own.0, before.0, with_own.1, before.1, total];
}

fn check<const THREADS: usize, const SUBGROUPS: bool>(device: &Device, block: (usize, usize)) {
    let threads = block.0 * block.1;
    let input = maps(2 * threads);
    let mut output = device.upload(&vec![[input[0]; 5]; input.len()]).unwrap();
    let (grid, buffer) = (Grid::blocks(2, block), device.upload(&input).unwrap());
    across::launch::<THREADS, SUBGROUPS>(device, grid, COMPOSE, &buffer, &mut output).unwrap();
    for (got, input) in output.to_vec().unwrap().chunks(threads).zip(input.chunks(threads)) {
        let want = prefixes(input, COMPOSE);
        for (at, got) in got.iter().enumerate() {
            let total = want[threads];
            assert_eq!(*got, [want[at + 1], want[at], total, total, total], "{at} of {block:?}");
        }
    }
}

#[track_caller]
fn blocks() -> &'static [(usize, usize)] {
    let all = &[(25, 3), (1, 1), (17, 1), (128, 1)];
    if is_thorough() { all } else { &all[..usize::from(has_turn(Method::Tiles))] }
}

#[test]
fn a_block_of_any_shape_scans_in_order() {
    let device = sarek_tests::device().without(Feature::Subgroups);
    blocks().iter().for_each(|&block| check::<128, false>(&device, block));
    if is_thorough() && device.capabilities().max_threads_per_block >= 600 {
        check::<600, false>(&device, (300, 2));
    }
}

#[test]
fn subgroups_of_any_size_give_the_same() {
    let mut devices = vec![sarek_tests::device()];
    if !devices[0].capabilities().features.unwrap().contains(Feature::Subgroups) {
        return skip("the device has no subgroups");
    }
    for size in [4, 64].into_iter().filter(|_| sarek_tests::device().backend() == "checker") {
        let mut options = sarek::checker::Options::default();
        options.subgroup_size = size;
        devices.push(Device::checker_with(options).unwrap());
    }
    for device in &devices {
        blocks().iter().for_each(|&block| check::<128, true>(device, block));
    }
}

#[kernel]
fn count_threads(output: &mut [u32]) {
    output[global_id()] = block::reduce::<32, u32>(1, |a, b| a + b);
}

#[test]
fn a_block_that_is_too_large_is_a_fault() {
    let device = sarek_tests::device();
    let (stream, mut output) = (device.stream().unwrap(), device.zeros(33).unwrap());
    count_threads::launch(&stream, Grid::blocks(1, 33), &mut output).unwrap();
    assert_error!(stream.sync(), Fault, "the block has 33 threads, and this call allows 32");
}
