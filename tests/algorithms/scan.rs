//! Scans.

use sarek::algorithms::{
    Operator, Sum, exclusive_scan, exclusive_scan_by, inclusive_scan, inclusive_scan_by,
};
use sarek::num::Number;
use sarek::prelude::*;
use sarek_algorithms::tuning::{self, Buffers, Method, Running};
use sarek_test_support::skip;
use sarek_tests::{Same, Sample, assert_error};

use crate::operators::{
    COMPOSE, Latest, Permute, Superstitious, maps, permutations, prefixes, readings,
};
use crate::ways::{self, METHODS, TWO_METHODS, Way, each, fractions, is_thorough, lengths, values};

fn check_sums<T: Number + Sample>(way: &Way, len: usize) {
    let input = values::<T>(len);
    let (want, input) = (prefixes(&input, Sum), way.upload(&input));
    let mut output = way.upload(&vec![T::MAX; len]);
    inclusive_scan(&way.stream, &input, &mut output).unwrap();
    way.assert_same(&output.to_vec().unwrap(), &want[1..]);
    exclusive_scan(&way.stream, &input, &mut output).unwrap();
    way.assert_same(&output.to_vec().unwrap(), &want[..len]);
}

fn check_by<T: DeviceType + Copy + Same + 'static>(way: &Way, input: &[T], by: impl Operator<T>) {
    let (want, mut output, len) = (prefixes(input, by), way.upload(input), input.len());
    let input = way.upload(input);
    inclusive_scan_by(&way.stream, &input, by, &mut output).unwrap();
    way.assert_same(&output.to_vec().unwrap(), &want[1..]);
    exclusive_scan_by(&way.stream, &input, by, &mut output).unwrap();
    way.assert_same(&output.to_vec().unwrap(), &want[..len]);
}

#[test]
fn integers_scan_with_wrapping_at_every_length() {
    for len in lengths(&[0, 20_011], &[1, 81, 2048, 2049, 24_576, 900_001]) {
        each(METHODS, &|way| check_sums::<u32>(way, len));
    }
    ways::as_on_a_gpu(&|way| check_sums::<u32>(way, 20_011));
    if is_thorough() {
        each(METHODS, &|way| {
            check_sums::<u8>(way, 20_011);
            check_sums::<i64>(way, 20_011);
        });
    }
}

#[test]
fn floats_scan_closely_and_to_the_same_bits_each_time() {
    if !is_thorough() {
        return skip("not on this device");
    }
    let input = fractions(900_001);
    let exact = prefixes(&input.iter().map(|&x| f64::from(x)).collect::<Vec<_>>(), Sum);
    let halves: Vec<f16> = input[..20_011].iter().map(|&x| f16::from_f32(x)).collect();
    let assert_close = |got: Vec<f64>, bound: f64| {
        for (got, want) in got.into_iter().zip(&exact[1..]) {
            assert!((got / want - 1.0).abs() < bound, "{got} for {want}");
        }
    };
    each(METHODS, &|way| {
        let (buffer, mut output) = (way.upload(&input), way.upload(&input));
        let mut run = || {
            inclusive_scan(&way.stream, &buffer, &mut output).unwrap();
            output.to_vec().unwrap()
        };
        let first = run();
        (0..2).for_each(|_| way.assert_same(&run(), &first));
        assert_close(first.into_iter().map(f64::from).collect(), 2e-6);

        // Sums in `f16` itself would stop at 2,048.
        let mut output = way.upload(&halves);
        inclusive_scan(&way.stream, &way.upload(&halves), &mut output).unwrap();
        assert_close(output.to_vec().unwrap().into_iter().map(f16::to_f64).collect(), 1e-3);
    });
}

#[test]
fn an_operator_that_is_not_commutative_keeps_its_order() {
    for len in lengths(&[3001], &[150_001]) {
        each(METHODS, &|way| check_by(way, &maps(len), COMPOSE));
    }
}

#[test]
fn enums_and_large_arrays_scan() {
    if !is_thorough() {
        return skip("not on this device");
    }
    each(METHODS, &|way| check_by(way, &readings(70_001), Latest));
    each(&[Method::Tiles], &|way| check_by(way, &permutations(201), Permute));
}

#[test]
fn a_tile_looks_back_past_a_whole_window_of_groups() {
    each(&[Method::SinglePass], &|way| {
        // Tiles of 64 elements, in over 32 groups of 32 if the device is quick.
        let input = maps(if is_thorough() { 70_001 } else { 4500 });
        let (buffer, mut output) = (way.upload(&input), way.upload(&input));
        let mut total = way.upload(&input[..1]);
        let buffers = Buffers {
            input: buffer.view(..).unwrap(),
            items: buffer.view(..).unwrap(),
            output: output.view_mut(..).unwrap(),
            total: total.view_mut(..).unwrap(),
        };
        tuning::in_one_pass::<_, 64, 1>(&way.stream, Running::new(COMPOSE, true), 0, buffers)
            .unwrap();
        let want = prefixes(&input, COMPOSE);
        way.assert_same(&output.to_vec().unwrap(), &want[1..]);
        way.assert_same(&total.to_vec().unwrap(), &want[input.len()..]);
    });
}

#[test]
fn views_and_pieces_give_the_same() {
    let input = values::<u32>(20_021);
    let mut want = vec![77; input.len()];
    want[1..19_998].copy_from_slice(&prefixes(&input[3..20_000], Sum)[1..]);
    ways::in_pieces(if is_thorough() { METHODS } else { TWO_METHODS }, 30_000, &|way| {
        let (buffer, mut output) = (way.upload(&input), way.upload(&vec![77; input.len()]));
        let (from, mut to) = (buffer.view(3..20_000).unwrap(), output.view_mut(1..19_998).unwrap());
        inclusive_scan(&way.stream, &from, &mut to).unwrap();
        way.assert_same(&output.to_vec().unwrap(), &want);
    });
}

#[test]
fn a_fault_in_the_operator_ends_the_tiles_that_wait_for_it() {
    let mut input = vec![2u32; 40_000];
    input[9001] = 13;
    each(if is_thorough() { METHODS } else { &[Method::SinglePass] }, &|way| {
        let mut output = way.upload(&input);
        inclusive_scan_by(&way.stream, &way.upload(&input), Superstitious, &mut output).unwrap();
        assert_error!(output.to_vec(), Fault, "unlucky", "operators.rs");
    });
}

#[test]
fn lengths_must_agree() {
    let device = sarek_tests::device();
    let (input, mut output) = (device.zeros::<u32>(3).unwrap(), device.upload(&[5u32; 4]).unwrap());
    assert_error!(
        inclusive_scan(&device, &input, &mut output),
        InvalidArgument,
        "3 elements into 4"
    );
    assert_eq!(output.to_vec().unwrap(), [5; 4]);
}
