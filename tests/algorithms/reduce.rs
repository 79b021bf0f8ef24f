//! Sums and reductions.

use sarek::algorithms::{Chain, Max, Min, Operator, Product, Sum, reduce, sum};
use sarek::num::Number;
use sarek::prelude::*;
use sarek_test_support::skip;
use sarek_tests::{Sample, assert_error};

use crate::operators::{COMPOSE, Permute, maps, permutations, prefixes};
use crate::ways::{self, TWO_METHODS, Way, each, fractions, is_thorough, lengths, values};

fn check_sum<T: Number + Sample>(way: &Way, len: usize) {
    let input = values::<T>(len);
    let want = input.iter().fold(T::ZERO, |total, &x| total + x);
    way.assert_eq(sum(&way.stream, &way.upload(&input)).unwrap(), want, len);
}

fn check_by<T, O>(way: &Way, input: &[T], operator: O)
where
    T: DeviceType + Copy + PartialEq + std::fmt::Debug + 'static,
    O: Operator<T>,
{
    let got = reduce(&way.stream, &way.upload(input), operator).unwrap();
    way.assert_eq(got, prefixes(input, operator)[input.len()], input.len());
}

#[test]
fn integers_sum_with_wrapping_at_every_length() {
    for len in lengths(&[0, 20_011], &[1, 79, 81, 4096, 4097, 16_384, 600_001]) {
        each(TWO_METHODS, &|way| check_sum::<u32>(way, len));
    }
    ways::as_on_a_gpu(&|way| check_sum::<u32>(way, 20_011));
    if is_thorough() {
        each(TWO_METHODS, &|way| {
            check_sum::<i8>(way, 20_011);
            check_sum::<u128>(way, 20_011);
        });
    }
}

#[test]
fn the_device_itself_picks_a_method() {
    let device = sarek_tests::device();
    assert_eq!(sum(&device, &device.upload(&[7u32; 20_011]).unwrap()).unwrap(), 7 * 20_011);
}

#[test]
fn floats_sum_closely_and_to_the_same_bits_each_time() {
    if !is_thorough() {
        return skip("not on this device");
    }
    let input = fractions(300_007);
    let halves: Vec<bf16> = input.iter().map(|&x| bf16::from_f32(x)).collect();
    let exact = input.iter().map(|&x| f64::from(x)).sum::<f64>();
    each(TWO_METHODS, &|way| {
        let buffer = way.upload(&input);
        let got = sum(&way.stream, &buffer).unwrap();
        assert!((f64::from(got) / exact - 1.0).abs() < 1e-6, "{got} for {exact}");
        (0..3).for_each(|_| way.assert_eq(sum(&way.stream, &buffer).unwrap(), got, input.len()));
        // Sums in `bf16` itself would stop growing.
        let got = sum(&way.stream, &way.upload(&halves)).unwrap();
        assert!((got.to_f64() / exact - 1.0).abs() < 1.0 / 256.0, "{got} for {exact}");
    });
}

#[test]
fn the_operators_have_identities_and_pass_over_nans() {
    assert_eq!((Operator::<f16>::identity(&Min), Max.identity()), (f16::INFINITY, i128::MIN));
    assert_eq!((Product.identity(), Sum.identity()), (1u8, 0.0f64));
    if !is_thorough() {
        return skip("not on this device");
    }
    each(TWO_METHODS, &|way| {
        let input = way.upload(&[f32::NAN, 3.0, -2.5, f32::NAN, 7.0]);
        assert_eq!(reduce(&way.stream, &input, Min).unwrap(), -2.5);
        assert_eq!(reduce(&way.stream, &input.view(..0).unwrap(), Min).unwrap(), f32::INFINITY);
        assert_eq!(reduce(&way.stream, &way.upload(&[-9i16, -4, -7]), Max).unwrap(), -4);
    });
}

#[test]
fn an_operator_that_is_not_commutative_keeps_its_order() {
    for len in lengths(&[3001], &[0, 1, 1024, 1_100_003]) {
        each(TWO_METHODS, &|way| check_by(way, &maps(len), COMPOSE));
    }
    if is_thorough() {
        each(TWO_METHODS, &|way| check_by(way, &permutations(201), Permute));
    }
}

#[test]
fn views_and_pieces_give_the_same() {
    let input = values::<u32>(50_021);
    let want = input[3..50_000].iter().sum::<u32>();
    ways::in_pieces(TWO_METHODS, 70_000, &|way| {
        let buffer = way.upload(&input);
        way.assert_eq(sum(&way.stream, &buffer.view(3..50_000).unwrap()).unwrap(), want, 49_997);
        if is_thorough() {
            check_by(way, &maps(10_007), COMPOSE);
        }
    });
}

#[test]
fn a_total_can_stay_on_the_device() {
    let device = sarek_tests::device();
    let input = device.upload(&[3u32; 20_011]).unwrap();
    let mut output = device.upload(&[9u32; 3]).unwrap();
    let chain = Chain::new(&input);
    assert_error!(chain.reduce_into(&device, Sum, &mut output), InvalidArgument, "not 3");
    chain.reduce_into(&device, Sum, &mut output.view_mut(1..2).unwrap()).unwrap();
    assert_eq!(output.to_vec().unwrap(), [9, 60_033, 9]);
}
