//! Methods of `Iterator` and `IntoIterator`.

use std::cmp::Ordering;
use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Inspect, Map,
    MapWhile, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile, Zip,
};
use std::slice::ChunksExact;

use super::methods;
use crate::DeviceType;
use crate::library::fallible::Try;
use crate::library::iterator as library;
use crate::support::probes::unless;
use crate::support::{Call, Fill, OwnProduct, OwnSum, Unless, never, one_pass, retyped};

pub trait IteratorMethods: Iterator + Sized {
    #[allow(unreachable_code)]
    fn __device_sum<S: Sum<Self::Item> + DeviceType>(
        self,
    ) -> Call<Unless<OwnSum<Self, S>, impl Fill>, S> {
        unreachable!();
        unless(library::sum::__device(self))
    }

    #[allow(unreachable_code)]
    fn __device_product<S: Product<Self::Item> + DeviceType>(
        self,
    ) -> Call<Unless<OwnProduct<Self, S>, impl Fill>, S> {
        unreachable!();
        unless(library::product::__device(self))
    }

    methods! {
        __device_rev(self) [] -> Rev<Self> = library::iterator_rev<Self, _>;
        __device_enumerate(self) [] -> Enumerate<Self> = library::iterator_enumerate<Self, _>;
        __device_copied(self) [] -> Copied<Self> = library::iterator_copied<Self, _>;
        __device_cloned['a, T: Copy + 'a](self) [] -> Cloned<Self> where [Self: Iterator<Item = &'a T>] = library::iterator_copied<Self, _>;
        __device_step_by(self) [usize] -> StepBy<Self> = library::iterator_step_by<Self, _, _>;
        __device_take(self) [usize] -> Take<Self> = library::iterator_take<Self, _, _>;
        __device_skip(self) [usize] -> Skip<Self> = library::iterator_skip<Self, _, _>;
        __device_zip[U: IntoIterator](self) [U] -> Zip<Self, U::IntoIter> = library::iterator_zip<Self, _, _>;
        __device_map[B, F: FnMut(Self::Item) -> B](self) [F] -> Map<Self, F> = library::iterator_map<Self, _, _>;
        __device_filter[F: FnMut(&Self::Item) -> bool](self) [F] -> Filter<Self, F> = library::iterator_filter<Self, _, _>;
        __device_filter_map[B, F: FnMut(Self::Item) -> Option<B>](self) [F] -> FilterMap<Self, F> = library::iterator_filter_map<Self, _, _>;
        __device_skip_while[F: FnMut(&Self::Item) -> bool](self) [F] -> SkipWhile<Self, F> = library::iterator_skip_while<Self, _, _>;
        __device_take_while[F: FnMut(&Self::Item) -> bool](self) [F] -> TakeWhile<Self, F> = library::iterator_take_while<Self, _, _>;

        __device_map_while[B, F: FnMut(Self::Item) -> Option<B>](self) [F] -> MapWhile<Self, F> = library::iterator_map_while<Self, _, _>;
        __device_scan[S, B, F: FnMut(&mut S, Self::Item) -> Option<B>](self) [S, F] -> Scan<Self, S, F> = library::iterator_scan<Self, _, _, _>;
        __device_chain[U: IntoIterator<Item = Self::Item>](self) [U] -> Chain<Self, U::IntoIter> = library::iterator_chain<Self, _, _>;
        __device_flat_map[U: IntoIterator, F: FnMut(Self::Item) -> U](self) [F] -> FlatMap<Self, U, F> = library::iterator_flat_map<Self, _, _>;
        __device_flatten(self) [] -> Flatten<Self> where [Self::Item: IntoIterator] = library::iterator_flatten<Self, _>;
        __device_cycle(self) [] -> Cycle<Self> = library::iterator_cycle<Self, _>;
        __device_inspect[F: FnMut(&Self::Item)](self) [F] -> Inspect<Self, F> = library::inspect<Self> in retyped;
        __device_by_ref['a](&'a mut self) [] -> &'a mut Self = library::by_ref<Self>;

        __device_next(&mut self) [] -> Option<Self::Item> where [Self::Item: DeviceType] = library::next<Self> in one_pass;
        __device_next_back(&mut self) [] -> Option<Self::Item> where [Self: DoubleEndedIterator<Item: DeviceType>] = library::next_back<Self> in one_pass;
        __device_nth(&mut self) [usize] -> Option<Self::Item> where [Self::Item: DeviceType] = library::nth<Self> in one_pass;
        __device_nth_back(&mut self) [usize] -> Option<Self::Item> where [Self: DoubleEndedIterator<Item: DeviceType>] = library::nth_back<Self> in one_pass;
        __device_rposition[F: FnMut(Self::Item) -> bool](&mut self) [F] -> Option<usize> where [Self: DoubleEndedIterator + ExactSizeIterator] = library::rposition<Self> in one_pass;
        __device_fold[B, F: FnMut(B, Self::Item) -> B](self) [B, F] -> B = library::fold<Self, B>;
        __device_for_each[F: FnMut(Self::Item)](self) [F] -> () = library::for_each<Self>;
        __device_rfold[B, F: FnMut(B, Self::Item) -> B](self) [B, F] -> B where [Self: DoubleEndedIterator] = library::rfold<Self, B>;
        __device_try_fold[B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>](self) [B, F] -> R = library::try_fold<Self, R> in one_pass;
        __device_try_for_each[F: FnMut(Self::Item) -> R, R: Try<Output = ()>](self) [F] -> R = library::try_for_each<Self, R> in one_pass;

        __device_count(self) [] -> usize = library::count<Self>;
        __device_any[F: FnMut(Self::Item) -> bool](self) [F] -> bool = library::any<Self> in one_pass;
        __device_all[F: FnMut(Self::Item) -> bool](self) [F] -> bool = library::all<Self> in one_pass;
        __device_position[F: FnMut(Self::Item) -> bool](self) [F] -> Option<usize> = library::position<Self> in one_pass;
        __device_find[F: FnMut(&Self::Item) -> bool](self) [F] -> Option<Self::Item> where [Self::Item: DeviceType] = library::find<Self> in one_pass;
        __device_rfind[F: FnMut(&Self::Item) -> bool](self) [F] -> Option<Self::Item> where [Self: DoubleEndedIterator<Item: DeviceType>] = library::rfind<Self> in one_pass;
        __device_reduce[F: FnMut(Self::Item, Self::Item) -> Self::Item](self) [F] -> Option<Self::Item> where [Self::Item: DeviceType] = library::reduce<Self>;
        __device_find_map[B: DeviceType, F: FnMut(Self::Item) -> Option<B>](self) [F] -> Option<B> = library::find_map<Self, B> in one_pass;
        __device_last(self) [] -> Option<Self::Item> where [Self::Item: DeviceType] = library::last<Self>;
        __device_min_by[F: FnMut(&Self::Item, &Self::Item) -> Ordering](self) [F] -> Option<Self::Item> where [Self::Item: DeviceType] = library::min_by<Self>;
        __device_min_by_key[K: DeviceType + Ord, F: FnMut(&Self::Item) -> K](self) [F] -> Option<Self::Item> where [Self::Item: DeviceType] = library::min_by_key<Self, K>;
        __device_max_by[F: FnMut(&Self::Item, &Self::Item) -> Ordering](self) [F] -> Option<Self::Item> where [Self::Item: DeviceType] = library::max_by<Self>;
        __device_max_by_key[K: DeviceType + Ord, F: FnMut(&Self::Item) -> K](self) [F] -> Option<Self::Item> where [Self::Item: DeviceType] = library::max_by_key<Self, K>;
        __device_min(self) [] -> Option<Self::Item> where [Self::Item: DeviceType + Ord] = library::min<Self>;
        __device_max(self) [] -> Option<Self::Item> where [Self::Item: DeviceType + Ord] = library::max<Self>;
    }
}

impl<I: Iterator> IteratorMethods for I {}

pub trait ExactSizeMethods: ExactSizeIterator {
    methods! { __device_len(&self) [] -> usize = library::iterator_len<(), _>; }
}

impl<I: ExactSizeIterator> ExactSizeMethods for I {}

pub trait ExactChunksMethods<R> {
    methods! { __device_remainder(&self) [] -> R = library::iterator_remainder<(), _>; }
}

impl<'a, T> ExactChunksMethods<&'a [T]> for ChunksExact<'a, T> {}

pub trait IntoIteratorMethods: IntoIterator + Sized {
    methods! { __device_into_iter(self) [] -> Self::IntoIter = library::iterator_whole<Self, _>; }
}

impl<I: IntoIterator> IntoIteratorMethods for I {}
