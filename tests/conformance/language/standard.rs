//! The standard library as people use it: imported functions, its wrappers, and its traits on their
//! own types.

use std::cmp::{Reverse, max, min};
use std::iter::Sum;
use std::mem::{swap, take};
use std::num::Wrapping;
use std::ops::{Add, Mul};

use sarek::prelude::*;
use sarek_tests::agree;

use super::numbers;

#[test]
fn functions_constructors_and_wrappers() {
    #[derive(Clone, DeviceType)]
    struct Seed(Wrapping<u32>);

    #[device]
    fn give_up(x: u32) -> ! {
        panic!("{x} is too great")
    }

    #[kernel]
    fn imported(x: &[u32], out: &mut [[u32; 5]]) {
        let (mut a, mut b) = (x[global_id()], 7);
        if a < b {
            swap(&mut a, &mut b);
        }
        let mut seed = a.checked_add(0).map(Wrapping).map(Seed).unwrap();
        let before = seed.clone();
        seed.0 = !(seed.0 * Wrapping(0x9e37_79b9)) >> 3;
        let digit = if b > 7 { give_up(b) } else { b"01234567"[b as usize] };
        let (low, high): (u32, u32) = [min(a, 9), [a, 20].into_iter().fold(b, max)].into();
        let carried = a.carrying_mul(a, b).1 + u32::from(a.borrowing_sub(9, b < 7).1);
        out[global_id()] = [
            (seed.0 - before.0).0,
            u32::from(digit) + 'a' as u32,
            low + high,
            carried,
            take(&mut a) + a,
        ];
    }
    agree!(imported, &numbers());
}

#[test]
fn slices_are_sorted_searched_and_moved() {
    #[kernel]
    fn ordered(x: &[u32], out: &mut [([u32; 4], [usize; 3])]) {
        let v = x[global_id()] % 9;
        let mut items = [4, v, 2, 5];
        items.sort_by_key(|item| Reverse(item / 2));
        let least = [v as f32, 4.5].into_iter().min_by(f32::total_cmp).unwrap_or(0.0);
        items[..usize::from(least < 4.5)].fill_with(|| 6);
        let found = [1, 3, 3, 3, 7].binary_search(&v).unwrap_or_else(|at| at + 10);
        let (run, within) =
            (if v == 8 { Some(&[][..]) } else { x.get(2..v as usize) }, (..4).contains(&v));
        let pair: Option<&[u32; 2]> = run.and_then(|run| run.try_into().ok());
        items.rotate_left(v as usize % 4);
        items.copy_within(..2, 1);
        let flags = usize::from(within) + 2 * usize::from(items.starts_with(&[4]));
        out[global_id()] = (items, [found, pair.map_or(99, |pair| pair[1] as usize), flags]);
    }
    agree!(ordered, &numbers());
}

#[derive(Clone, Copy, DeviceType)]
struct Dual<T>(T, T);

#[device]
impl<T: DeviceType + Copy + Add<Output = T> + Mul<Output = T>> Mul for Dual<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(self.0 * other.0, self.0 * other.1 + self.1 * other.0)
    }
}

#[device]
impl Sum for Dual<u32> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self(0, 1), |a, b| Self(a.0 + b.0, a.1 + b.1))
    }
}

/// The positions of a number's set bits.
#[derive(DeviceType)]
struct Ones(u32);

#[device]
impl Iterator for Ones {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let position = self.0.checked_ilog2()?;
        self.0 ^= 1 << position;
        Some(position)
    }
}

#[device]
impl TryFrom<u32> for Ones {
    type Error = ();

    fn try_from(bits: u32) -> Result<Self, ()> {
        if bits == 5 { Err(()) } else { Ok(Self(bits)) }
    }
}

#[test]
fn its_traits_work_on_a_users_types() {
    #[device]
    fn square<T: Copy + Mul<Output = T>>(x: T) -> T {
        x * x
    }

    #[kernel]
    fn own(x: &[u32], out: &mut [[u32; 4]]) {
        let Ok(mut ones) = Ones::try_from(x[global_id()]) else { return };
        let top = ones.next().unwrap_or(99);
        let Dual(value, slope) = ones.map(|bit| square(Dual(bit, 1))).sum();
        let half: Result<Ones, _> = (x[global_id()] / 2).try_into();
        out[global_id()] = [top, value, slope, half.map_or(99, |ones| ones.0)];
    }
    agree!(own, &numbers());
}

#[test]
fn values_need_not_be_copy_to_be_moved_about_or_in_a_static() {
    #[derive(PartialEq, Eq, PartialOrd, Ord, DeviceType)]
    struct Token(u32, [u8; 2]);

    #[derive(DeviceType)]
    struct Row {
        weight: u32,
        tokens: &'static [Token],
    }

    static ROWS: [Row; 2] = [
        Row { weight: 3, tokens: &[] },
        Row { weight: 5, tokens: &[Token(7, *b"ab"), Token(9, *b"cd")] },
    ];

    const NAME: &[u8; 3] = b"abc";

    #[kernel]
    fn moves(x: &[u32], out: &mut [[u32; 6]]) {
        let x = x[global_id()];
        let name: &[u8] = NAME;
        let (row, mut sum) = (&ROWS[x as usize % 2], name[x as usize % name.len()] as u32);
        for Token(value, bytes) in row.tokens {
            sum += value * row.weight + bytes[x as usize / 2 % 2] as u32;
        }
        let mut tokens = [x % 7, 3, x % 5].map(|key| Token(key, [key as u8, x as u8]));
        tokens.sort();
        tokens.rotate_left(x as usize % 3);
        let [mut a, mut b, mut c] = tokens.map(|Token(key, bytes)| key << 8 | bytes[1] as u32);
        let mut places = [&mut a, &mut b, &mut c];
        places.sort_by_key(|place| **place % 3);
        places.swap(0, x as usize % 3);
        *places[0] += 1;
        out[global_id()] = [sum, ROWS[1].weight, ROWS.len() as u32, a, b, c];
    }
    agree!(moves, &numbers());
}
