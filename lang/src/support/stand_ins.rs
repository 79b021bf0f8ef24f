//! Companions for the standard library's free functions.
//!
//! A call of a function with one of these names finds the module here unless the function has a
//! companion of its own. The macros list the names, in `quoter/call.rs`.

use std::cmp::Ordering;
use std::iter::{FromFn, Once, Repeat, RepeatN, RepeatWith, Successors, Zip};

use super::{Call, Fill, Length, ToStandard, never, retyped};
use crate::library::{containers, iterator, ordering};
use crate::{DeviceType, intrinsics};

/// Each row is a module, the function that it stands for with its signature, and that one's sibling.
macro_rules! stand_ins {
    ($($name:ident = $standard:path, [$($generics:tt)*]($($arg:ident: $ty:ty),*) -> $result:ty = $sibling:expr;)*) => {$(
        pub mod $name {
            pub use $standard as __STANDARD;

            use super::*;

            pub const __LINK: ToStandard = ToStandard;

            #[allow(unreachable_code, unused_variables)]
            pub fn __device<$($generics)*>($($arg: $ty),*) -> Call<impl Fill, $result> {
                // As in every sibling, this keeps the lifetimes in the callee's type unchecked.
                unreachable!();
                $sibling
            }
        }
    )*};
}

stand_ins! {
    mem_swap = std::mem::swap, [T](a: &mut T, b: &mut T) -> () = intrinsics::swap::__device(a, b);
    mem_replace = std::mem::replace, [T](a: &mut T, b: T) -> T = intrinsics::replace::__device(a, b);
    mem_take = std::mem::take, [T: DeviceType + Default](a: &mut T) -> T = containers::take_value::__device(a);
    mem_drop = std::mem::drop, [T](a: T) -> () = containers::discard::__device(a);
    cmp_min = std::cmp::min, [T](a: T, b: T) -> T = intrinsics::min::__device(a, b);
    cmp_max = std::cmp::max, [T](a: T, b: T) -> T = intrinsics::max::__device(a, b);
    cmp_min_by = std::cmp::min_by, [T, F: FnOnce(&T, &T) -> Ordering](a: T, b: T, f: F) -> T = ordering::min_by::__device(a, b, f);
    cmp_max_by = std::cmp::max_by, [T, F: FnOnce(&T, &T) -> Ordering](a: T, b: T, f: F) -> T = ordering::max_by::__device(a, b, f);
    cmp_min_by_key = std::cmp::min_by_key, [T, F: FnMut(&T) -> K, K: Ord](a: T, b: T, f: F) -> T = ordering::min_by_key::__device(a, b, f);
    cmp_max_by_key = std::cmp::max_by_key, [T, F: FnMut(&T) -> K, K: Ord](a: T, b: T, f: F) -> T = ordering::max_by_key::__device(a, b, f);
    convert_identity = std::convert::identity, [T](a: T) -> T = crate::library::integer::identity::__device(a);
    array_from_fn = std::array::from_fn, [T, const N: usize, F: FnMut(usize) -> T](f: F) -> [T; N] = never::<Call<Length<N>, _>>();
    iter_zip = std::iter::zip, [A: IntoIterator, B: IntoIterator](a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> = iterator::iterator_zip::__device(a, b);
    iter_once = std::iter::once, [T](a: T) -> Once<T> = iterator::iterator_once::__device(a);
    iter_repeat = std::iter::repeat, [T: Copy](a: T) -> Repeat<T> = iterator::iterator_repeat::__device(a);
    iter_repeat_n = std::iter::repeat_n, [T: Copy](a: T, n: usize) -> RepeatN<T> = retyped(iterator::repeat_n::__device(a, n));
    iter_repeat_with = std::iter::repeat_with, [T: DeviceType, F: FnMut() -> T](f: F) -> RepeatWith<F> = retyped(iterator::repeat_with::__device(f));
    iter_successors = std::iter::successors, [T, F: FnMut(&T) -> Option<T>](a: Option<T>, f: F) -> Successors<T, F> = iterator::iterator_successors::__device(a, f);
    iter_from_fn = std::iter::from_fn, [T, F: FnMut() -> Option<T>](f: F) -> FromFn<F> = iterator::iterator_from_fn::__device(f);
}
