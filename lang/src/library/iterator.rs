//! Iterators. Lowering turns a chain of adapters into one loop, and what consumes one is a `for`.
#![allow(
    clippy::manual_find,
    clippy::never_loop,
    clippy::iter_skip_next,
    clippy::manual_next_back,
    clippy::explicit_counter_loop
)]

use std::cmp::Ordering;

use super::fallible::Try;
use super::library;
use crate::DeviceType;
use crate::host::kernels_only;
use crate::intrinsics::{convert, intrinsics};
use crate::support::{Adapting, Call, Named, never};

/// Each makes the adapter of its name, from a first argument that it takes by value and the rest.
/// The siblings give their results the standard types.
macro_rules! adapters {
    ($($name:ident($($ty:ident),*);)*) => {$(
        #[allow(non_camel_case_types)]
        pub struct $name {}

        impl Named for $name {
            const NAME: &'static str = stringify!($name);
        }

        impl $name {
            pub fn __device<I, $($ty,)* R>(_: I, $(_: $ty),*) -> Call<Adapting<Self, I>, R> {
                never()
            }
        }
    )*};
}

adapters! {
    iterator_whole();
    iterator_unroll();
    iterator_once();
    iterator_repeat();
    iterator_successors(F);
    iterator_from_fn();
    iterator_rev();
    iterator_enumerate();
    iterator_copied();
    iterator_cycle();
    iterator_flatten();
    iterator_step_by(N);
    iterator_take(N);
    iterator_skip(N);
    iterator_zip(J);
    iterator_chain(J);
    iterator_map(F);
    iterator_filter(F);
    iterator_filter_map(F);
    iterator_flat_map(F);
    iterator_map_while(F);
    iterator_skip_while(F);
    iterator_take_while(F);
    iterator_scan(S, F);
}

// These borrow their receivers.
intrinsics! {
    pub fn iterator_iter[S, R](slice: S) -> R { kernels_only("iter") }
    pub fn iterator_chunks[S, N, R](slice: S, size: N) -> R { kernels_only("chunks") }
    pub fn iterator_chunks_exact[S, N, R](slice: S, size: N) -> R { kernels_only("chunks_exact") }
    pub fn iterator_windows[S, N, R](slice: S, size: N) -> R { kernels_only("windows") }
    pub fn iterator_len[I, R](items: I) -> R { kernels_only("len") }
    pub fn iterator_remainder[I, R](chunks: I) -> R { kernels_only("remainder") }
}

intrinsics! {
    pub fn iterator_sum_start[S: DeviceType]() -> S where with S { kernels_only("sum") }
    pub fn iterator_product_start[S: DeviceType]() -> S where with S { kernels_only("product") }
    pub fn add[S, T](total: S, item: T) -> S { kernels_only("add") }
    pub fn multiply[S, T](total: S, item: T) -> S { kernels_only("multiply") }
}

library! {
    pub fn by_ref<I>(items: &mut I) -> &mut I { items }

    /// With `map`, a `zip` would not look at the item that the host takes and then drops.
    pub fn inspect<I: Iterator>(items: I, mut visit: impl FnMut(&I::Item)) -> impl Iterator<Item = I::Item> {
        items.filter(move |item| {
            visit(item);
            true
        })
    }
    pub fn repeat_with<T: DeviceType>(mut make: impl FnMut() -> T) -> impl Iterator<Item = T> { std::iter::from_fn(move || Some(make())) }
    pub fn repeat_n<T: Copy>(item: T, count: usize) -> impl Iterator<Item = T> { (0..count).map(move |_| item) }

    pub fn next<I: Iterator<Item: DeviceType>>(items: &mut I) -> Option<I::Item> {
        for item in items {
            return Some(item);
        }
        None
    }

    pub fn next_back<I: DoubleEndedIterator<Item: DeviceType>>(items: &mut I) -> Option<I::Item> { items.rev().next() }

    pub fn nth<I: Iterator<Item: DeviceType>>(items: &mut I, n: usize) -> Option<I::Item> { items.skip(n).next() }
    pub fn nth_back<I: DoubleEndedIterator<Item: DeviceType>>(items: &mut I, n: usize) -> Option<I::Item> { items.rev().nth(n) }

    pub fn rposition<I: DoubleEndedIterator + ExactSizeIterator>(items: &mut I, test: impl FnMut(I::Item) -> bool) -> Option<usize> {
        let len = items.len();
        Some(len - 1 - items.rev().position(test)?)
    }
    pub fn fold<I: Iterator, B>(items: I, start: B, mut step: impl FnMut(B, I::Item) -> B) -> B {
        let mut state = start;
        for item in items {
            state = step(state, item);
        }
        state
    }
    pub fn for_each<I: Iterator>(items: I, mut visit: impl FnMut(I::Item)) {
        for item in items {
            visit(item);
        }
    }
    pub fn rfold<I: DoubleEndedIterator, B>(items: I, start: B, step: impl FnMut(B, I::Item) -> B) -> B { fold(items.rev(), start, step) }
    pub fn try_fold<I: Iterator, R: Try>(items: &mut I, start: R::Output, mut step: impl FnMut(R::Output, I::Item) -> R) -> R {
        let mut state = start;
        for item in items {
            match step(state, item).branch() {
                Ok(next) => state = next,
                Err(failure) => return failure,
            }
        }
        R::success(state)
    }
    pub fn try_for_each<I: Iterator, R: Try<Output = ()>>(items: &mut I, mut visit: impl FnMut(I::Item) -> R) -> R {
        try_fold(items, (), |(), item| visit(item))
    }
    /// This and `product` gather 16-bit floats in an `f32`, which `convert` rounds.
    pub fn sum<I: Iterator, S: DeviceType>(items: I) -> S { convert::<S, S>(fold(items, iterator_sum_start(), add)) }
    pub fn product<I: Iterator, S: DeviceType>(items: I) -> S { convert::<S, S>(fold(items, iterator_product_start(), multiply)) }
    pub fn count<I: Iterator>(items: I) -> usize { fold(items, 0, |count, _| count + 1) }
    pub fn any<I: Iterator>(items: &mut I, mut test: impl FnMut(I::Item) -> bool) -> bool {
        for item in items {
            if test(item) {
                return true;
            }
        }
        false
    }
    pub fn all<I: Iterator>(items: &mut I, mut test: impl FnMut(I::Item) -> bool) -> bool {
        !any(items, |item| !test(item))
    }
    pub fn position<I: Iterator>(items: &mut I, mut test: impl FnMut(I::Item) -> bool) -> Option<usize> {
        for (position, item) in items.enumerate() {
            if test(item) {
                return Some(position);
            }
        }
        None
    }
    pub fn find<I: Iterator<Item: DeviceType>>(items: &mut I, mut test: impl FnMut(&I::Item) -> bool) -> Option<I::Item> {
        for item in items {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }
    pub fn rfind<I: DoubleEndedIterator<Item: DeviceType>>(items: &mut I, test: impl FnMut(&I::Item) -> bool) -> Option<I::Item> { items.rev().find(test) }
    pub fn reduce<I: Iterator<Item: DeviceType>>(items: I, mut step: impl FnMut(I::Item, I::Item) -> I::Item) -> Option<I::Item> {
        fold(items, None, |state, item| Some(if let Some(state) = state { step(state, item) } else { item }))
    }
    pub fn find_map<I: Iterator, B: DeviceType>(items: &mut I, mut map: impl FnMut(I::Item) -> Option<B>) -> Option<B> {
        for item in items {
            if let Some(found) = map(item) {
                return Some(found);
            }
        }
        None
    }
    pub fn last<I: Iterator<Item: DeviceType>>(items: I) -> Option<I::Item> { fold(items, None, |_, item| Some(item)) }
    pub fn min_by<I: Iterator<Item: DeviceType>>(items: I, mut order: impl FnMut(&I::Item, &I::Item) -> Ordering) -> Option<I::Item> {
        reduce(items, |a, b| if order(&a, &b).is_le() { a } else { b })
    }
    pub fn max_by<I: Iterator<Item: DeviceType>>(items: I, mut order: impl FnMut(&I::Item, &I::Item) -> Ordering) -> Option<I::Item> {
        reduce(items, |a, b| if order(&a, &b).is_gt() { a } else { b })
    }
    pub fn min_by_key<I: Iterator<Item: DeviceType>, K: DeviceType + Ord>(items: I, mut key: impl FnMut(&I::Item) -> K) -> Option<I::Item> {
        Some(min_by(items.map(|item| (key(&item), item)), |a, b| a.0.cmp(&b.0))?.1)
    }
    pub fn max_by_key<I: Iterator<Item: DeviceType>, K: DeviceType + Ord>(items: I, mut key: impl FnMut(&I::Item) -> K) -> Option<I::Item> {
        Some(max_by(items.map(|item| (key(&item), item)), |a, b| a.0.cmp(&b.0))?.1)
    }
    pub fn min<I: Iterator<Item: DeviceType + Ord>>(items: I) -> Option<I::Item> { reduce(items, |a, b| a.min(b)) }
    pub fn max<I: Iterator<Item: DeviceType + Ord>>(items: I) -> Option<I::Item> { reduce(items, |a, b| a.max(b)) }
}
