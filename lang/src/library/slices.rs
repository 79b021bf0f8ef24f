//! Methods of slices and arrays.
#![allow(clippy::manual_swap, clippy::needless_range_loop, clippy::manual_memcpy)]

use std::array::TryFromSliceError;
use std::cmp::Ordering;
use std::slice::SliceIndex;

use super::library;
use crate::DeviceType;
use crate::host::kernels_only;
use crate::intrinsics::{self, len};

/// An array, or a reference to one, that a slice of `T` converts to.
pub trait FromSlice<T>: DeviceType {
    const LEN: usize;
}

impl<T: DeviceType + Copy, const N: usize> FromSlice<T> for [T; N] {
    const LEN: usize = N;
}

impl<T: DeviceType, const N: usize> FromSlice<T> for &[T; N] {
    const LEN: usize = N;
}

impl<T: DeviceType, const N: usize> FromSlice<T> for &mut [T; N] {
    const LEN: usize = N;
}

library! {
    pub fn is_empty<T>(slice: &[T]) -> bool { len(slice) == 0 }
    pub fn get<T, I: SliceIndex<[T], Output: DeviceType>>(slice: &[T], index: I) -> Option<&I::Output> {
        if is_within(slice, &index) { Some(&slice[index]) } else { None }
    }

    pub fn get_mut<T, I: SliceIndex<[T], Output: DeviceType>>(slice: &mut [T], index: I) -> Option<&mut I::Output> {
        if is_within(slice, &index) { Some(&mut slice[index]) } else { None }
    }

    pub fn index<T, I: SliceIndex<[T]>>(slice: &[T], index: I) -> &I::Output { &slice[index] }
    pub fn index_mut<T, I: SliceIndex<[T]>>(slice: &mut [T], index: I) -> &mut I::Output { &mut slice[index] }
    pub fn first<T: DeviceType>(slice: &[T]) -> Option<&T> { get(slice, 0) }
    pub fn last<T: DeviceType>(slice: &[T]) -> Option<&T> { get(slice, len(slice).wrapping_sub(1)) }
    pub fn split_at<T>(slice: &[T], mid: usize) -> (&[T], &[T]) {
        assert!(mid <= len(slice), "mid > len");
        (&slice[..mid], &slice[mid..])
    }
    pub fn first_mut<T: DeviceType>(slice: &mut [T]) -> Option<&mut T> { get_mut(slice, 0) }
    pub fn last_mut<T: DeviceType>(slice: &mut [T]) -> Option<&mut T> {
        get_mut(slice, len(slice).wrapping_sub(1))
    }
    pub fn split_first<T: DeviceType>(slice: &[T]) -> Option<(&T, &[T])> {
        if let [first, rest @ ..] = slice { Some((first, rest)) } else { None }
    }
    pub fn split_last<T: DeviceType>(slice: &[T]) -> Option<(&T, &[T])> {
        if let [rest @ .., last] = slice { Some((last, rest)) } else { None }
    }
    pub fn split_first_mut<T: DeviceType>(slice: &mut [T]) -> Option<(&mut T, &mut [T])> {
        if let [first, rest @ ..] = slice { Some((first, rest)) } else { None }
    }
    pub fn split_last_mut<T: DeviceType>(slice: &mut [T]) -> Option<(&mut T, &mut [T])> {
        if let [rest @ .., last] = slice { Some((last, rest)) } else { None }
    }
    pub fn split_at_checked<T: DeviceType>(slice: &[T], mid: usize) -> Option<(&[T], &[T])> {
        if mid <= len(slice) { Some((&slice[..mid], &slice[mid..])) } else { None }
    }
    pub fn as_slice<T>(slice: &[T]) -> &[T] { slice }
    pub fn as_mut_slice<T>(slice: &mut [T]) -> &mut [T] { slice }
    pub fn split_at_mut<T>(slice: &mut [T], mid: usize) -> (&mut [T], &mut [T]) {
        assert!(mid <= len(slice), "mid > len");
        let (front, back) = alias(slice);
        (&mut front[..mid], &mut back[mid..])
    }
    pub fn to_array<T, A: FromSlice<T>>(slice: &[T]) -> Result<A, TryFromSliceError> {
        if len(slice) == A::LEN { Ok(as_array(slice)) } else { Err(intrinsics::nothing()) }
    }

    pub fn first_chunk<T: DeviceType, const N: usize>(slice: &[T]) -> Option<&[T; N]> {
        if len(slice) >= N { Some(as_array(slice)) } else { None }
    }

    pub fn last_chunk<T: DeviceType, const N: usize>(slice: &[T]) -> Option<&[T; N]> {
        if len(slice) >= N { Some(as_array(&slice[len(slice) - N..])) } else { None }
    }

    pub fn split_first_chunk<T: DeviceType, const N: usize>(slice: &[T]) -> Option<(&[T; N], &[T])> {
        Some((first_chunk(slice)?, &slice[N..]))
    }

    pub fn starts_with<T: PartialEq>(slice: &[T], start: &[T]) -> bool {
        len(start) <= len(slice) && slice[..len(start)] == *start
    }

    pub fn ends_with<T: PartialEq>(slice: &[T], end: &[T]) -> bool {
        len(end) <= len(slice) && slice[len(slice) - len(end)..] == *end
    }
    pub fn contains<T: PartialEq>(slice: &[T], wanted: &T) -> bool {
        for item in slice {
            if item == wanted {
                return true;
            }
        }
        false
    }
    pub fn reverse<T>(slice: &mut [T]) {
        for index in 0..len(slice) / 2 {
            swap(slice, index, len(slice) - 1 - index);
        }
    }
    pub fn map_array<T, U, const N: usize>(array: [T; N], mut map: impl FnMut(T) -> U) -> [U; N] {
        std::array::from_fn(|index| map(moved(&array[index])))
    }
    pub fn swap<T>(slice: &mut [T], a: usize, b: usize) {
        (slice[b], slice[a]) = (moved(&slice[a]), moved(&slice[b]));
    }
    pub fn fill<T: Copy>(slice: &mut [T], value: T) {
        for index in 0..len(slice) {
            slice[index] = value;
        }
    }
    pub fn fill_with<T>(slice: &mut [T], mut value: impl FnMut() -> T) {
        for index in 0..len(slice) {
            slice[index] = value();
        }
    }

    pub fn copy_from_slice<T: Copy>(to: &mut [T], from: &[T]) {
        assert!(
            len(from) == len(to),
            "source slice length ({}) does not match destination slice length ({})",
            len(from),
            len(to)
        );
        for index in 0..len(to) {
            to[index] = from[index];
        }
    }
}

// Moving and ordering elements.
library! {
    pub fn copy_within<T: Copy, R: SliceIndex<[T], Output = [T]>>(slice: &mut [T], source: R, to: usize) {
        let (from, count) = (start_of(&source), len(&slice[source]));
        assert!(to <= len(slice) - count, "dest is out of bounds");
        for step in 0..count {
            let at = if to <= from { step } else { count - 1 - step };
            slice[to + at] = slice[from + at];
        }
    }

    pub fn swap_with_slice<T>(a: &mut [T], b: &mut [T]) {
        assert!(len(a) == len(b), "destination and source slices have different lengths");
        for index in 0..len(a) {
            intrinsics::swap(&mut a[index], &mut b[index]);
        }
    }

    pub fn rotate_left<T>(slice: &mut [T], mid: usize) {
        assert!(mid <= len(slice), "assertion failed: mid <= self.len()");
        reverse(&mut slice[..mid]);
        reverse(&mut slice[mid..]);
        reverse(slice);
    }

    pub fn rotate_right<T>(slice: &mut [T], k: usize) {
        assert!(k <= len(slice), "assertion failed: k <= self.len()");
        rotate_left(slice, len(slice) - k);
    }

    pub fn is_sorted<T: PartialOrd>(slice: &[T]) -> bool { (1..len(slice)).all(|at| slice[at - 1] <= slice[at]) }
    pub fn is_sorted_by<T>(slice: &[T], mut in_order: impl FnMut(&T, &T) -> bool) -> bool {
        (1..len(slice)).all(|at| in_order(&slice[at - 1], &slice[at]))
    }

    pub fn sort<T: Ord>(slice: &mut [T]) { sort_where(slice, |a, b| a < b) }
    pub fn sort_by<T>(slice: &mut [T], mut order: impl FnMut(&T, &T) -> Ordering) { sort_where(slice, |a, b| order(a, b).is_lt()) }
    pub fn sort_by_key<T, K: Ord>(slice: &mut [T], mut key: impl FnMut(&T) -> K) { sort_where(slice, |a, b| key(a) < key(b)) }

    /// Sorts by insertion. Once it is unrolled every index is a constant, so a short array stays in
    /// registers.
    fn sort_where<T>(slice: &mut [T], mut is_less: impl FnMut(&T, &T) -> bool) {
        for end in 1..len(slice) {
            for at in (0..end).rev() {
                let (before, item) = (moved(&slice[at]), moved(&slice[at + 1]));
                if !is_less(&item, &before) {
                    break;
                }
                (slice[at], slice[at + 1]) = (item, before);
            }
        }
    }

    pub fn binary_search<T: Ord>(slice: &[T], wanted: &T) -> Result<usize, usize> { binary_search_by(slice, |item| item.cmp(wanted)) }

    pub fn binary_search_by_key<T, K: Ord>(slice: &[T], wanted: &K, mut key: impl FnMut(&T) -> K) -> Result<usize, usize> {
        binary_search_by(slice, |item| key(item).cmp(wanted))
    }

    /// Of equal elements it finds the last, as Rust 1.95 does.
    pub fn binary_search_by<T>(slice: &[T], mut order: impl FnMut(&T) -> Ordering) -> Result<usize, usize> {
        let after = partition_point(slice, |item| order(item).is_le());
        if after > 0 && order(&slice[after - 1]).is_eq() { Ok(after - 1) } else { Err(after) }
    }

    pub fn partition_point<T>(slice: &[T], mut is_before: impl FnMut(&T) -> bool) -> usize {
        let (mut low, mut left) = (0, len(slice));
        while left > 1 {
            let half = left / 2;
            (low, left) = (if is_before(&slice[low + half]) { low + half } else { low }, left - half);
        }
        low + usize::from(left > 0 && is_before(&slice[low]))
    }
}

intrinsics::intrinsics! {
    /// The value, be it `Copy` or not. No device type has a destructor.
    pub fn moved[T](value: &T) -> T { kernels_only("swap") }
    /// The same reference twice.
    pub fn alias[T](slice: &mut [T]) -> (&mut [T], &mut [T]) { kernels_only("alias") }
    /// Whether `slice[index]` is in range.
    pub fn is_within[T, I](slice: &[T], index: &I) -> bool { kernels_only("get") }
    /// Where a range starts.
    pub fn start_of[R](range: &R) -> usize { kernels_only("copy_within") }
    /// The start of a slice that is long enough, as an array or a reference to one.
    pub fn as_array[T, A: DeviceType](slice: &[T]) -> A where with A { kernels_only("try_into") }
}
