//! Sorts.

use std::cmp::Ordering;

use sarek::algorithms::{RadixKey, Sum, inclusive_scan, sort, sort_pairs};
use sarek::prelude::*;
use sarek_algorithms::tuning::Method;
use sarek_test_support::skip;
use sarek_tests::{Random, Same, Sample, assert_error};

use crate::operators::{maps, prefixes};
use crate::ways::{self, METHODS, Way, each, is_thorough, lengths, values};

fn check_keys<K: RadixKey>(way: &Way, mut keys: Vec<K>, order: fn(&K, &K) -> Ordering) {
    let mut buffer = way.upload(&keys);
    sort(&way.stream, &mut buffer).unwrap();
    keys.sort_unstable_by(order);
    let got = buffer.to_vec().unwrap();
    // The order tells NaNs apart, so this compares bits.
    let wrong = got.iter().zip(&keys).position(|(got, want)| order(got, want).is_ne());
    way.assert_eq(wrong, None, keys.len());
}

fn check_pairs<K, V>(way: &Way, keys: &[K], values: &[V])
where
    K: RadixKey + Ord + Same,
    V: DeviceType + Copy + Same + 'static,
{
    let (mut key_buffer, mut value_buffer) = (way.upload(keys), way.upload(values));
    sort_pairs(&way.stream, &mut key_buffer, &mut value_buffer).unwrap();
    let mut pairs: Vec<(K, V)> = keys.iter().copied().zip(values.iter().copied()).collect();
    pairs.sort_by_key(|pair| pair.0);
    let (keys, values): (Vec<K>, Vec<V>) = pairs.into_iter().unzip();
    way.assert_same(&key_buffer.to_vec().unwrap(), &keys);
    way.assert_same(&value_buffer.to_vec().unwrap(), &values);
}

#[test]
fn integers_sort_at_every_length() {
    for len in lengths(&[0, 1, 12_601], &[2, 1280, 24_576, 100_003]) {
        each(METHODS, &|way| check_keys(way, values::<u32>(len), Ord::cmp));
    }
    ways::as_on_a_gpu(&|way| check_keys(way, values::<u32>(12_601), Ord::cmp));
}

#[test]
fn keys_that_are_all_alike_or_in_order_sort() {
    let len = 12_601;
    each(METHODS, &|way| {
        check_keys(way, vec![u32::MAX; len], Ord::cmp);
        if is_thorough() {
            check_keys(way, (0..len as u32).rev().collect(), Ord::cmp);
        }
    });
}

#[test]
fn every_width_of_key_sorts_and_floats_by_total_cmp() {
    // Both signs of NaN, with payloads.
    let mut random = Random(1);
    let mut floats = values::<f32>(3001);
    floats[..99].fill_with(|| f32::from_bits(random.bits() as u32 | 0x7F80_0001));
    let methods = if is_thorough() { METHODS } else { &[Method::Runs] };
    each(methods, &|way| check_keys(way, floats.clone(), f32::total_cmp));
    if !is_thorough() {
        return;
    }
    each(METHODS, &|way| {
        check_keys(way, values(12_601).into_iter().map(f16::from_bits).collect(), f16::total_cmp);
        check_keys(way, values::<i128>(2003), Ord::cmp);
    });
    each(&[Method::Tiles], &|way| check_keys(way, values::<f64>(2003), f64::total_cmp));
}

#[test]
fn every_type_of_key_keeps_its_order_as_an_integer() {
    fn check<S: Sample, K: RadixKey>(key: fn(S) -> K, order: fn(&K, &K) -> Ordering) {
        for (a, b) in S::pairs(200).into_iter().map(|(a, b)| (key(a), key(b))) {
            assert_eq!(a.to_ordered().partial_cmp(&b.to_ordered()), Some(order(&a, &b)), "{a} {b}");
            assert!(order(&K::from_ordered(a.to_ordered()), &a).is_eq(), "{a}");
        }
    }
    macro_rules! check {
        ($order:ident: $($ty:ident)*) => { $(check(|key: $ty| key, $ty::$order);)* };
    }
    check!(cmp: u8 i8 u16 i16 u32 i32 u64 i64 u128 i128 usize isize);
    check!(total_cmp: f32 f64);
    check(f16::from_bits, f16::total_cmp);
    check(bf16::from_bits, bf16::total_cmp);
}

#[test]
fn pairs_with_equal_keys_stay_in_order() {
    let len = 12_601;
    let indices: Vec<u32> = (0..len as u32).collect();
    each(METHODS, &|way| check_pairs(way, &values::<i8>(len), &indices));
    if is_thorough() {
        let keys: Vec<u16> = values::<u16>(len).into_iter().map(|key| key & 0x0303).collect();
        each(METHODS, &|way| check_pairs(way, &keys, &maps(len)));
    }
}

#[test]
fn views_and_pieces_give_the_same() {
    let keys = values::<u32>(17_011);
    let mut want = keys.clone();
    want[3..17_000].sort_unstable();
    let methods = if is_thorough() { METHODS } else { &[Method::Tiles] };
    ways::in_pieces(methods, 33_000, &|way| {
        let mut buffer = way.upload(&keys);
        sort(&way.stream, &mut buffer.view_mut(3..17_000).unwrap()).unwrap();
        way.assert_same(&buffer.to_vec().unwrap(), &want);
    });
}

#[test]
fn lengths_must_agree() {
    let device = sarek_tests::device();
    let mut keys = device.upload(&[3i8, 2, 1]).unwrap();
    let mut values = device.zeros::<u32>(2).unwrap();
    assert_error!(sort_pairs(&device, &mut keys, &mut values), InvalidArgument, "3 keys with 2");
    assert_eq!(keys.to_vec().unwrap(), [3, 2, 1]);
}

#[test]
fn a_recorded_sort_and_scan_replay_on_new_keys() {
    if !is_thorough() {
        return skip("not on this device");
    }
    each(METHODS, &|way| {
        let mut want = values::<u32>(12_601);
        let (mut keys, mut sums) = (way.upload(&want), way.upload(&want));
        let graph = Graph::record(&way.device, || {
            sort(&way.stream, &mut keys)?;
            inclusive_scan(&way.stream, &keys, &mut sums)
        });
        let graph = graph.unwrap();
        for _ in 0..2 {
            want.iter_mut().for_each(|key| *key = key.reverse_bits());
            keys.write(&want).unwrap();
            graph.replay(&way.stream).unwrap();
            want.sort_unstable();
            way.assert_same(&sums.to_vec().unwrap(), &prefixes(&want, Sum)[1..]);
        }
    });
}
