//! Methods of slices, arrays and ranges.

use std::cmp::Ordering;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};
use std::slice::{self, SliceIndex};

use super::methods;
use crate::DeviceType;
use crate::library::{containers, iterator, slices as library};
use crate::support::{Call, Fill, Receiver, never};
use crate::{hardware, intrinsics};

pub trait SliceMethods<T> {
    methods! {
        __device_len(&self) [] -> usize = intrinsics::len<T>;
        __device_is_empty(&self) [] -> bool = library::is_empty<T>;
        __device_swap(&self) [usize, usize] -> () = library::swap<T>;
        __device_fill(&self) [T] -> () where [T: Copy] = library::fill<T>;
        __device_fill_with[F: FnMut() -> T](&self) [F] -> () = library::fill_with<T>;
        __device_copy_from_slice(&self) [&[T]] -> () where [T: Copy] = library::copy_from_slice<T>;
        __device_reverse(&self) [] -> () = library::reverse<T>;
        __device_contains(&self) [&T] -> bool where [T: PartialEq] = library::contains<T>;
        __device_clone_from_slice(&self) [&[T]] -> () where [T: Copy] = library::copy_from_slice<T>;
        __device_copy_within[R: SliceIndex<[T], Output = [T]>](&self) [R, usize] -> () where [T: Copy] = library::copy_within<T, R>;
        __device_rotate_left(&self) [usize] -> () = library::rotate_left<T>;
        __device_rotate_right(&self) [usize] -> () = library::rotate_right<T>;
        __device_starts_with(&self) [&[T]] -> bool where [T: PartialEq] = library::starts_with<T>;
        __device_ends_with(&self) [&[T]] -> bool where [T: PartialEq] = library::ends_with<T>;
        __device_is_sorted(&self) [] -> bool where [T: PartialOrd] = library::is_sorted<T>;
        __device_is_sorted_by[F: FnMut(&T, &T) -> bool](&self) [F] -> bool = library::is_sorted_by<T>;
        __device_swap_with_slice(&self) [&mut [T]] -> () = library::swap_with_slice<T>;
        __device_sort(&self) [] -> () where [T: Ord] = library::sort<T>;
        __device_sort_unstable(&self) [] -> () where [T: Ord] = library::sort<T>;
        __device_sort_by[F: FnMut(&T, &T) -> Ordering](&self) [F] -> () = library::sort_by<T>;
        __device_sort_unstable_by[F: FnMut(&T, &T) -> Ordering](&self) [F] -> () = library::sort_by<T>;
        __device_sort_by_key[K: Ord, F: FnMut(&T) -> K](&self) [F] -> () = library::sort_by_key<T, K>;
        __device_sort_unstable_by_key[K: Ord, F: FnMut(&T) -> K](&self) [F] -> () = library::sort_by_key<T, K>;
        __device_binary_search(&self) [&T] -> Result<usize, usize> where [T: Ord] = library::binary_search<T>;
        __device_binary_search_by[F: FnMut(&T) -> Ordering](&self) [F] -> Result<usize, usize> = library::binary_search_by<T>;
        __device_binary_search_by_key[K: Ord, F: FnMut(&T) -> K](&self) [&K, F] -> Result<usize, usize> = library::binary_search_by_key<T, K>;
        __device_partition_point[F: FnMut(&T) -> bool](&self) [F] -> usize = library::partition_point<T>;
        __device_get['a, I: SliceIndex<[T], Output: DeviceType + 'a>](&self) [I] -> Option<&'a I::Output> where [T: 'a] = library::get<T, I>;
        __device_get_mut['a, I: SliceIndex<[T], Output: DeviceType + 'a>](&self) [I] -> Option<&'a mut I::Output> where [T: 'a] = library::get_mut<T, I>;
        __device_get_unchecked['a, I: SliceIndex<[T], Output: 'a>](&self) [I] -> &'a I::Output where [T: 'a] = library::index<T, I>;
        __device_get_unchecked_mut['a, I: SliceIndex<[T], Output: 'a>](&self) [I] -> &'a mut I::Output where [T: 'a] = library::index_mut<T, I>;
        __device_first_chunk['a, const N: usize](&self) [] -> Option<&'a [T; N]> where [T: DeviceType + 'a] = library::first_chunk<T, N>;
        __device_last_chunk['a, const N: usize](&self) [] -> Option<&'a [T; N]> where [T: DeviceType + 'a] = library::last_chunk<T, N>;
        __device_split_first_chunk['a, const N: usize](&self) [] -> Option<(&'a [T; N], &'a [T])> where [T: DeviceType + 'a] = library::split_first_chunk<T, N>;
        __device_first['a](&self) [] -> Option<&'a T> where [T: DeviceType + 'a] = library::first<T>;
        __device_last['a](&self) [] -> Option<&'a T> where [T: DeviceType + 'a] = library::last<T>;
        __device_split_at['a](&self) [usize] -> (&'a [T], &'a [T]) where [T: 'a] = library::split_at<T>;
        __device_split_at_mut['a](&self) [usize] -> (&'a mut [T], &'a mut [T]) where [T: 'a] = library::split_at_mut<T>;
        __device_first_mut['a](&self) [] -> Option<&'a mut T> where [T: DeviceType + 'a] = library::first_mut<T>;
        __device_last_mut['a](&self) [] -> Option<&'a mut T> where [T: DeviceType + 'a] = library::last_mut<T>;
        __device_split_first['a](&self) [] -> Option<(&'a T, &'a [T])> where [T: DeviceType + 'a] = library::split_first<T>;
        __device_split_last['a](&self) [] -> Option<(&'a T, &'a [T])> where [T: DeviceType + 'a] = library::split_last<T>;
        __device_split_first_mut['a](&self) [] -> Option<(&'a mut T, &'a mut [T])> where [T: DeviceType + 'a] = library::split_first_mut<T>;
        __device_split_last_mut['a](&self) [] -> Option<(&'a mut T, &'a mut [T])> where [T: DeviceType + 'a] = library::split_last_mut<T>;
        __device_split_at_checked['a](&self) [usize] -> Option<(&'a [T], &'a [T])> where [T: DeviceType + 'a] = library::split_at_checked<T>;
        __device_as_slice['a](&self) [] -> &'a [T] where [T: 'a] = library::as_slice<T>;
        __device_as_mut_slice['a](&self) [] -> &'a mut [T] where [T: 'a] = library::as_mut_slice<T>;
        __device_iter['a](&self) [] -> slice::Iter<'a, T> where [T: 'a] = iterator::iterator_iter<(), _>;
        __device_iter_mut['a](&self) [] -> slice::IterMut<'a, T> where [T: 'a] = iterator::iterator_iter<(), _>;
        __device_chunks['a](&self) [usize] -> slice::Chunks<'a, T> where [T: 'a] = iterator::iterator_chunks<(), _, _>;
        __device_chunks_mut['a](&self) [usize] -> slice::ChunksMut<'a, T> where [T: 'a] = iterator::iterator_chunks<(), _, _>;
        __device_chunks_exact['a](&self) [usize] -> slice::ChunksExact<'a, T> where [T: 'a] = iterator::iterator_chunks_exact<(), _, _>;
        __device_chunks_exact_mut['a](&self) [usize] -> slice::ChunksExactMut<'a, T> where [T: 'a] = iterator::iterator_chunks_exact<(), _, _>;
        __device_windows['a](&self) [usize] -> slice::Windows<'a, T> where [T: 'a] = iterator::iterator_windows<(), _, _>;
    }
}

pub trait NestedMethods<T, const N: usize> {
    methods! {
        __device_as_flattened['a](&self) [] -> &'a [T] where [T: 'a] = hardware::flatten<T, N>;
        __device_as_flattened_mut['a](&self) [] -> &'a mut [T] where [T: 'a] = hardware::flatten_mut<T, N>;
    }
}

impl<S: Sequence<Element = [T; N]> + ?Sized, T, const N: usize> NestedMethods<T, N>
    for Receiver<S>
{
}

pub trait ArrayMethods<T, const N: usize> {
    methods! { __device_map[U, F: FnMut(T) -> U](&self) [F] -> [U; N] = library::map_array<T, U, N>; }
}

impl<T, const N: usize> ArrayMethods<T, N> for [T; N] {}

/// A slice or an array, behind any number of references.
pub trait Sequence {
    type Element;
}

impl<T> Sequence for [T] {
    type Element = T;
}

impl<T, const N: usize> Sequence for [T; N] {
    type Element = T;
}

impl<S: Sequence + ?Sized> Sequence for &S {
    type Element = S::Element;
}

impl<S: Sequence + ?Sized> Sequence for &mut S {
    type Element = S::Element;
}

impl<S: Sequence + ?Sized> SliceMethods<S::Element> for Receiver<S> {}

pub trait BoundsMethods<T> {
    methods! { __device_contains(&self) [&T] -> bool = containers::range_contains<(), T>; }
}

impl<T: PartialOrd> BoundsMethods<T> for Range<T> {}
impl<T: PartialOrd> BoundsMethods<T> for RangeInclusive<T> {}
impl<T: PartialOrd> BoundsMethods<T> for RangeFrom<T> {}
impl<T: PartialOrd> BoundsMethods<T> for RangeTo<T> {}
impl<T: PartialOrd> BoundsMethods<T> for RangeToInclusive<T> {}

pub trait RangeMethods<T: PartialOrd> {
    methods! { __device_is_empty(&self) [] -> bool = containers::range_is_empty<T>; }
}

impl<T: PartialOrd> RangeMethods<T> for Range<T> {}

pub trait InclusiveMethods<T: PartialOrd> {
    methods! {
        __device_is_empty(&self) [] -> bool = containers::inclusive_is_empty<T>;
        __device_start['a](&self) [] -> &'a T where [T: 'a] = containers::range_start<T>;
        __device_end['a](&self) [] -> &'a T where [T: 'a] = containers::range_end<T>;
    }
}

impl<T: PartialOrd> InclusiveMethods<T> for RangeInclusive<T> {}
