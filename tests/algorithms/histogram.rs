//! Histograms.

use sarek::algorithms::{function, histogram, histogram_by};
use sarek::prelude::*;
use sarek_algorithms::tuning::Method;
use sarek_test_support::skip;

use crate::ways::{self, Way, each, is_thorough, lengths, values};

fn check(way: &Way, len: usize, bins: usize) {
    let (input, mut want) = (values::<i32>(len), vec![0u32; bins]);
    let input: Vec<i32> = input.into_iter().map(|x| x % 100_000).collect();
    let counted = input.iter().filter_map(|&x| usize::try_from(x).ok()).filter(|&bin| bin < bins);
    counted.for_each(|bin| want[bin] += 1);
    let mut counts = way.upload(&vec![77u32; bins]);
    histogram(&way.stream, &way.upload(&input), &mut counts).unwrap();
    way.assert_same(&counts.to_vec().unwrap(), &want);
}

#[test]
fn elements_are_counted_in_few_bins_or_many() {
    for len in lengths(&[0, 20_011], &[1, 4096, 300_001]) {
        each(&[Method::Tiles], &|way| check(way, len, 1000));
    }
    each(&[Method::Tiles], &|way| {
        [0, 70_000].into_iter().for_each(|bins| check(way, 20_011, bins))
    });
    if is_thorough() {
        ways::in_pieces(&[Method::Tiles], 30_000, &|way| check(way, 20_011, 20_000));
    }
}

#[test]
fn numbers_outside_the_bins_are_left_out() {
    if !is_thorough() {
        return skip("not on this device");
    }
    let device = sarek_tests::device();
    let mut counts = device.zeros::<u32>(3).unwrap();
    let floats = [0.0, -0.0, 0.9, -0.5, 2.99, 3.0, f32::NAN, f32::INFINITY];
    histogram(&device, &device.upload(&floats).unwrap(), &mut counts).unwrap();
    assert_eq!(counts.to_vec().unwrap(), [3, 0, 1]);
    histogram(&device, &device.upload(&[1i128, 1 << 64, -(1 << 64)]).unwrap(), &mut counts)
        .unwrap();
    assert_eq!(counts.to_vec().unwrap(), [0, 1, 0]);
}

#[test]
fn a_function_picks_the_bin_and_counts_may_have_64_bits() {
    let device = sarek_tests::device();
    if !is_thorough() || !device.capabilities().features.unwrap().contains(Feature::Atomic64) {
        return skip("not on this device");
    }
    let (input, mut want) = (values::<u8>(20_011), [0u64; 9]);
    input.iter().for_each(|x| want[x.count_ones() as usize] += 1);
    let (input, mut counts) = (device.upload(&input).unwrap(), device.zeros::<u64>(9).unwrap());
    let ones = function!(|x: u8| -> usize { x.count_ones() as usize });
    histogram_by(&device, &input, ones, &mut counts).unwrap();
    assert_eq!(counts.to_vec().unwrap(), want);
}
