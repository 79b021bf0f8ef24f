//! Methods of the standard traits, and of `Ordering`.

use std::array::TryFromSliceError;
use std::cmp::Ordering;

use super::containers::Sequence;
use super::methods;
use crate::library::numbers::Integer;
use crate::library::slices::{self, FromSlice};
use crate::library::{containers, integer, ordering};
use crate::support::probes::unless;
use crate::support::{
    Call, Conversion, Fill, IsCopy, Receiver, TryConversion, Unless, never, operators,
};
use crate::{DeviceType, intrinsics};

pub trait OrdMethods: Ord + Sized {
    methods! {
        __device_min(self) [Self] -> Self = intrinsics::min<Self>;
        __device_max(self) [Self] -> Self = intrinsics::max<Self>;
        __device_clamp(self) [Self, Self] -> Self where [Self: Copy] = containers::clamp<Self>;
        __device_cmp(&self) [&Self] -> Ordering = intrinsics::cmp<Self>;
    }
}

impl<T: Ord> OrdMethods for T {}

pub trait PartialOrdMethods: PartialOrd {
    methods! {
        __device_partial_cmp(&self) [&Self] -> Option<Ordering> = intrinsics::partial_cmp<Self, Self>;
        __device_lt(&self) [&Self] -> bool = ordering::lt<Self>;
        __device_le(&self) [&Self] -> bool = ordering::le<Self>;
        __device_gt(&self) [&Self] -> bool = ordering::gt<Self>;
        __device_ge(&self) [&Self] -> bool = ordering::ge<Self>;
    }
}

impl<T: PartialOrd + ?Sized> PartialOrdMethods for T {}

pub trait PartialEqMethods: PartialEq {
    methods! {
        __device_eq(&self) [&Self] -> bool = ordering::eq<Self>;
        __device_ne(&self) [&Self] -> bool = ordering::ne<Self>;
    }
}

impl<T: PartialEq + ?Sized> PartialEqMethods for T {}

pub trait OrderingMethods: Sized {
    methods! {
        __device_is_eq(self) [] -> bool = ordering::is_eq<>;
        __device_is_ne(self) [] -> bool = ordering::is_ne<>;
        __device_is_lt(self) [] -> bool = ordering::is_lt<>;
        __device_is_le(self) [] -> bool = ordering::is_le<>;
        __device_is_gt(self) [] -> bool = ordering::is_gt<>;
        __device_is_ge(self) [] -> bool = ordering::is_ge<>;
        __device_reverse(self) [] -> Ordering = ordering::reverse<>;
        __device_then(self) [Ordering] -> Ordering = ordering::then<>;
        __device_then_with[F: FnOnce() -> Ordering](self) [F] -> Ordering = ordering::then_with<>;
    }
}

impl OrderingMethods for Ordering {}

pub trait CloneMethods: Clone {
    #[allow(unreachable_code)]
    fn __device_clone(&self) -> Call<Unless<IsCopy<Self>, impl Fill>, Self> {
        unreachable!();
        unless(containers::clone::__device(self))
    }
}

impl<T: Clone> CloneMethods for T {}

pub trait IntoMethods<T, U> {
    fn __device_into(&self) -> Call<Conversion<T, U>, U> {
        never()
    }
}

impl<T: Into<U>, U> IntoMethods<T, U> for Receiver<T> {}

pub trait FromFunctions<T>: Sized {
    fn __device_from(_: T) -> Call<Conversion<T, Self>, Self> {
        never()
    }
}

impl<T, U: From<T>> FromFunctions<T> for U {}

pub trait TryFromFunctions<T>: TryFrom<T> {
    fn __device_try_from(value: T) -> Call<impl Fill, Result<Self, Self::Error>>;
}

impl<T: Integer, U: Integer + TryFrom<T, Error: DeviceType>> TryFromFunctions<T> for U {
    fn __device_try_from(value: T) -> Call<impl Fill, Result<U, U::Error>> {
        integer::try_convert::__device(value)
    }
}

impl<T: DeviceType + Copy, const N: usize> TryFromFunctions<&[T]> for [T; N] {
    fn __device_try_from(slice: &[T]) -> Call<impl Fill, Result<Self, TryFromSliceError>> {
        slices::to_array::__device(slice)
    }
}

pub trait OwnTryFromFunctions<T>: operators::TryFrom<T> {
    fn __device_try_from(value: T) -> Call<impl Fill, Result<Self, Self::Error>> {
        Self::__operator_try_from(value)
    }
}

impl<T, U: operators::TryFrom<T>> OwnTryFromFunctions<T> for U {}

pub trait TryIntoMethods<T: Integer, U: TryFrom<T>> {
    fn __device_try_into(&self) -> Call<TryConversion<T, U>, Result<U, U::Error>> {
        never()
    }
}

impl<T: Integer, U: TryFrom<T>> TryIntoMethods<T, U> for Receiver<T> {}

pub trait SliceTryIntoMethods<T, A: FromSlice<T>> {
    methods! { __device_try_into(&self) [] -> Result<A, TryFromSliceError> = slices::to_array<T, A>; }
}

impl<S: Sequence + ?Sized, A: FromSlice<S::Element>> SliceTryIntoMethods<S::Element, A>
    for Receiver<S>
{
}
