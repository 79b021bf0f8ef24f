//! The less usual methods of `Option`, `Result`, slices, iterators and numbers.
#![allow(clippy::complexity, clippy::style, clippy::perf, reason = "each method is to be called")]

use sarek::prelude::*;
use sarek_tests::agree;

use super::numbers;

#[kernel]
fn fallible(input: &[u32], output: &mut [[u32; 12]]) {
    let x = input[global_id()];
    let (a, b) = ((x % 2 == 0).then(|| x / 2), x.checked_sub(20));
    let (mut kept, result) = (a, b.ok_or_else(|| x as u8));
    if let Some(value) = kept.as_mut() {
        *value += 1;
    }
    let (old, taken) = (kept.replace(5), kept.take());
    output[global_id()] = [
        a.xor(b).unwrap_or_default(),
        a.and(b).or_else(|| old).map_or_else(|| 7, |x| x ^ 1),
        a.zip(b).map_or(0, |(a, b)| a ^ b),
        a.is_none_or(|a| a > 9) as u32,
        a.map(|_| b).flatten().unwrap_or(3),
        a.as_ref().map_or(1, |a| *a),
        taken.unwrap() + kept.is_some() as u32,
        result.unwrap_or_else(u32::from),
        result.and_then(|x| if x > 9 { Ok(x) } else { Err(2) }).unwrap_or_default(),
        result.or_else(|e| if e > 9 { Ok(1) } else { Err(false) }).is_ok_and(|x| x == 1) as u32,
        if result.is_err() { result.unwrap_err().into() } else { 0 },
        (3..x as usize).len() as u32 + (x..9).is_empty() as u32,
    ];
}

#[test]
fn options_and_results() {
    agree!(fallible, &numbers());
}

#[kernel]
fn sequences(input: &[u32], output: &mut [[u32; 10]]) {
    let x = input[global_id()];
    let (some, mut own) = (&input[..x.min(12) as usize], [x, 2, 3, 4]);
    let (front, back) = own.as_mut_slice().split_at_mut(x as usize % 3 + 1);
    std::mem::swap(front.last_mut().unwrap(), back.first_mut().unwrap());
    output[global_id()] = [
        own[0] ^ own[1] << 3 ^ own[3] << 6,
        some.split_first().map_or(0, |(first, rest)| first + rest.len() as u32),
        some.split_last().map_or(0, |(last, rest)| last * rest.len() as u32),
        some.iter().filter_map(|y| y.checked_sub(4)).sum(),
        some.iter().skip_while(|&&y| y % 4 != 3).count() as u32,
        some.iter().find_map(|y| y.checked_sub(6)).unwrap_or(9),
        some.iter().copied().filter(|y| y % 3 == 1).last().unwrap_or(0),
        *some.iter().min_by_key(|y| (*y + 2) % 5).unwrap_or(&0),
        *some.iter().max_by_key(|y| *y % 4).unwrap_or(&0),
        some.iter()
            .map(|&y| (y % 5) as f32)
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |best| best.0 as u32),
    ];
}

#[test]
fn slices_and_iterators() {
    agree!(sequences, &numbers());
}

#[kernel]
fn nested(input: &[u32], output: &mut [[u32; 9]]) {
    let x = input[global_id()];
    let (mut kept, mut seen) = (x.checked_sub(5), 0);
    let mut result = if x % 3 == 0 { Err(x as u8) } else { Ok(kept) };
    let taken = kept.inspect(|value| seen = value + 1).zip(Some(x)).unzip();
    let odd = kept.take_if(|value| {
        *value += 3;
        *value % 2 == 1
    });
    let left = kept.unwrap_or(1);
    *kept.insert(left * 2) += 1;
    match result.as_mut() {
        Ok(option) => *option = option.filter(|value| value % 4 != 0),
        Err(error) => *error ^= 1,
    }
    output[global_id()] = [
        taken.0.unwrap_or(2) ^ taken.1.unwrap_or(4) << 8,
        seen,
        odd.unwrap_or(0),
        kept.unwrap(),
        result.transpose().map_or(7, |inner| inner.unwrap_or_else(u32::from)),
        (result.transpose().transpose() == result) as u32,
        result.as_ref().map_or_else(|error| *error as u32, |option| option.is_some() as u32),
        result.and(odd.ok_or(9)).unwrap_or_else(u32::from),
        result.or(odd.ok_or(true).map(Some)).map_or(8, |option| option.unwrap_or(6)),
    ];
}

#[test]
fn options_and_results_inside_each_other() {
    agree!(nested, &numbers());
}

#[kernel]
fn ends(input: &[u32], output: &mut [[u32; 6]]) {
    let x = input[global_id()];
    let (some, mut own) = (&input[..x.min(6) as usize], [x, 2, 3, 4, 5, 6]);
    let (front, back) = own.split_at_mut(3);
    front[..x as usize % 3].swap_with_slice(&mut back[3 - x as usize % 3..]);
    if let Some((first, rest)) = own[..x as usize % 4].split_first_mut()
        && let Some((last, _)) = rest.split_last_mut()
    {
        (*first, *last) = (*last + 1, *first);
    }
    output[global_id()] = [
        own.iter().fold(0, |hash, item| hash * 7 + item),
        some.last_chunk().map_or(9, |[a, b, c]| a ^ b << 4 ^ c << 8),
        some.split_first_chunk::<2>().map_or(9, |(pair, rest)| pair[1] + 8 * rest.len() as u32),
        some.split_at_checked(3).map_or(9, |(a, b)| a[2] + 8 * b.len() as u32),
        own.is_sorted_by(|a, b| a < b) as u32,
        some.is_sorted_by(|a, b| a % 4 <= b % 4) as u32,
    ];
}

#[test]
fn the_ends_of_slices() {
    agree!(ends, &numbers());
}

#[kernel]
fn consumers(input: &[u32], output: &mut [[u32; 14]]) {
    use std::cmp::{max_by, max_by_key, min_by, min_by_key};
    use std::iter::{repeat_n, repeat_with};

    let x = input[global_id()];
    let (some, mut seen) = (&input[..x.min(12) as usize], 1u32);
    let mut note = |item: u32| {
        seen = seen * 3 + item;
        item
    };
    let mut rest = some.iter().copied();
    let stopped = rest.try_for_each(|item| if item == x / 2 { Err(item) } else { Ok(()) });
    output[global_id()] = [
        stopped.err().unwrap_or(99) ^ rest.nth_back(1).unwrap_or(99) << 8,
        rest.rfind(|item| item % 3 == 0).unwrap_or(99) ^ (rest.len() as u32) << 8,
        some.iter().rfold(x, |hash, item| hash * 5 + item),
        some.iter().try_fold(200u8, |sum, &item| sum.checked_add(item as u8)).map_or(1, u32::from),
        some.iter().inspect(|item| _ = note(**item)).skip(2).step_by(2).take(3).sum(),
        some.iter().inspect(|item| _ = note(**item)).rev().filter(|item| **item > 4).count() as u32,
        (0..9).inspect(|item| _ = note(*item)).zip(some).map(|(a, b)| a * b).sum(),
        repeat_n(x, some.len()).chain(repeat_n(2, 2)).rev().fold(0, |hash, item| hash * 3 + item),
        repeat_with(|| note(x)).take(x as usize % 4).sum(),
        min_by((x % 3, 1), (1, 2), |a, b| note(a.0).cmp(&b.0)).1,
        max_by((x % 3, 1), (1, 2), |a, b| note(a.0).cmp(&b.0)).1,
        min_by_key((x % 3, 1), (1, 2), |pair| note(pair.0)).1,
        max_by_key((x % 3, 1), (1, 2), |pair| note(pair.0)).1,
        seen,
    ];
}

#[test]
fn closures_see_the_items_that_they_would_on_the_host() {
    agree!(consumers, &numbers());
}

#[kernel]
fn bytes(input: &[(i8, u8)], output: &mut [[i16; 30]]) {
    let (a, b) = input[global_id()];
    let (or, pair) = (
        |x: Option<i8>| x.map_or(999, i16::from),
        |(x, flag): (i8, bool)| x as i16 * 2 + flag as i16,
    );
    let (c, divisor) = (b as i8, if b == 0 { 1 } else { b as i8 });
    let classes = [
        b.is_ascii(),
        b.is_ascii_digit(),
        b.is_ascii_lowercase(),
        b.is_ascii_uppercase(),
        b.is_ascii_alphabetic(),
        b.is_ascii_alphanumeric(),
        b.is_ascii_whitespace(),
        b.is_ascii_hexdigit(),
        b.is_ascii_graphic(),
        b.is_ascii_punctuation(),
        b.is_ascii_control(),
        b.eq_ignore_ascii_case(&(a as u8)),
    ];
    output[global_id()] = [
        or(a.checked_add_unsigned(b)),
        or(a.checked_sub_unsigned(b)),
        or(a.checked_div_euclid(c)),
        or(a.checked_rem_euclid(c)),
        or(a.checked_isqrt()),
        pair(a.overflowing_add_unsigned(b)),
        pair(a.overflowing_sub_unsigned(b)),
        pair(a.overflowing_div_euclid(divisor)),
        pair(a.overflowing_rem_euclid(divisor)),
        pair(a.overflowing_abs()),
        a.saturating_add_unsigned(b).into(),
        a.saturating_sub_unsigned(b).into(),
        a.checked_ilog2().map_or(-1, |x| x as i16),
        b.checked_ilog10().map_or(-1, |x| x as i16),
        b.checked_next_power_of_two().map_or(-1, i16::from),
        b.checked_next_multiple_of(a as u8).map_or(-1, i16::from),
        classes.iter().fold(0, |bits, &holds| bits << 1 | holds as i16),
        b.to_ascii_lowercase().into(),
        b.to_ascii_uppercase().into(),
        u8::try_from(a).map_or(-1, i16::from),
        or(i8::try_from(b as u128 * 2).ok()),
        i16::from_be(a.into()),
        a.checked_ilog(c).map_or(-1, |x| x as i16),
        or(b.checked_signed_diff(a as u8)),
        b.checked_sub_signed(a).map_or(-1, i16::from),
        b.saturating_sub_signed(a).into(),
        b.overflowing_sub_signed(a).0.into(),
        b.overflowing_sub_signed(a).1.into(),
        b.carrying_mul_add(a as u8, b | 0xf0, !b).0.into(),
        b.carrying_mul_add(a as u8, b | 0xf0, !b).1.into(),
    ];
}

#[test]
fn every_pair_of_bytes() {
    let pairs: Vec<_> = (0..=u16::MAX).map(|n| (n as i8, (n >> 8) as u8)).collect();
    agree!(bytes, &pairs);
}

#[kernel]
fn neighbours(input: &[(f64, f64)], output: &mut [([f64; 3], i8)]) {
    let (a, b) = input[global_id()];
    output[global_id()] = ([a.next_up(), a.next_down(), a.midpoint(b)], a.total_cmp(&b) as i8);
}

#[test]
fn neighbours_of_floats() {
    let edges = [0.0, 5e-324, 1.5e-323, 1.0, 3.5, f64::MAX, f64::INFINITY, f64::NAN];
    let all = || edges.into_iter().flat_map(|x| [x, -x]);
    agree!(neighbours, &all().flat_map(|a| all().map(move |b| (a, b))).collect::<Vec<_>>());
}
