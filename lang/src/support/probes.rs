//! Holes that a user's impl fills if there is one.
//!
//! Stable Rust cannot ask whether a type has a trait, but method lookup passes over a method whose
//! bounds fail. So each probe is an inherent method of a slot, and then one of a trait.
#![allow(unreachable_code)]

use std::fmt::Debug;
use std::marker::PhantomData;

use super::operators::{self, Index, IndexMut, Operator, filling, kinds};
use super::{
    Builtin, Call, CallOf, CapitalisedValue, Constructor, Fill, Flag, Function, Inferred, Message,
    Slot, never,
};
use crate::library::numbers::Integer;
use crate::library::{containers, integer};
use crate::{DeviceType, intrinsics};

/// What fills a hole when nothing better is found.
pub trait Fallback {
    fn __operator(&self) -> Flag<false> {
        Flag
    }
    fn __index(&self) -> Flag<false> {
        Flag
    }
    fn __index_mut(&self) -> Flag<false> {
        Flag
    }
    fn __message(&self) -> Flag<false> {
        Flag
    }
}

impl<T> Fallback for Slot<T> {}

impl<F: Fn(Args) -> String + Copy, Args: DeviceType> Slot<Message<F, Args>> {
    pub fn __message(self) -> Message<F, Args> {
        never()
    }
}

/// Each row is a probe, the sibling that it finds, and the trait that finds it behind a reference.
macro_rules! indexing {
    ($($probe:ident: $bound:ident::$sibling:ident, $through:ident for $($reference:ty),*;)*) => {$(
        impl<A: $bound<I>, I> Slot<Operator<kinds::Index, A, I>> {
            pub fn $probe(self) -> impl Fill {
                // As in every sibling, this keeps the lifetimes in the callee's type unchecked.
                unreachable!();
                filling(A::$sibling(never(), never::<I>()))
            }
        }

        pub trait $through<A: $bound<I>, I>: Sized {
            fn $probe(self) -> impl Fill {
                never::<Slot<Operator<kinds::Index, A, I>>>().$probe()
            }
        }

        $(impl<A: $bound<I>, I> $through<A, I> for Slot<Operator<kinds::Index, $reference, I>> {})*
    )*};
}

indexing! {
    __index: Index::__operator_index, IndexedThrough for &A, &mut A;
    __index_mut: IndexMut::__operator_index_mut, IndexedThroughMut for &mut A;
}

/// `U::from(T)`.
pub struct Conversion<T, U>(PhantomData<fn() -> (T, U)>);

/// With no impl of a user's, it is one of the standard library's.
impl<T, U: DeviceType> Inferred for CallOf<Conversion<T, U>> {
    type Filled = Builtin<intrinsics::from, U>;
}

impl<T, U: operators::From<T>> Slot<CallOf<Conversion<T, U>>> {
    pub fn __conversion(self) -> impl Fill {
        unreachable!();
        filling(U::__operator_from(never::<T>()))
    }
}

/// `U::try_from(T)`.
pub struct TryConversion<T, U>(PhantomData<fn() -> (T, U)>);

impl<T, U: operators::TryFrom<T>> Slot<CallOf<TryConversion<T, U>>> {
    pub fn __conversion(self) -> impl Fill {
        unreachable!();
        filling(U::__operator_try_from(never::<T>()))
    }
}

/// With no impl of a user's, it is between integers.
pub trait Narrowing<T: Integer, U: Integer + TryFrom<T, Error: DeviceType>>: Sized {
    fn __conversion(self) -> impl Fill {
        filling(integer::try_convert::__device::<T, U, U::Error>(never()))
    }
}

impl<T: Integer, U: Integer + TryFrom<T, Error: DeviceType>> Narrowing<T, U>
    for Slot<CallOf<TryConversion<T, U>>>
{
}

/// A method that runs `F`, unless a probe of `Case` finds something else.
pub struct Unless<Case, F>(PhantomData<fn() -> (Case, F)>);

impl<Case, F: Fill> Inferred for CallOf<Unless<Case, F>> {
    type Filled = F;
}

pub(super) fn unless<Case, F, R>(_: Call<F, R>) -> Call<Unless<Case, F>, R> {
    never()
}

pub struct IsCopy<T>(PhantomData<fn() -> T>);
pub struct OwnSum<I, S>(PhantomData<fn() -> (I, S)>);
pub struct OwnProduct<I, S>(PhantomData<fn() -> (I, S)>);

/// Each row is a case, with the bounds under which it holds, and the sibling that then runs.
macro_rules! cases {
    ($([$($generics:tt)*] $case:ty => $sibling:expr;)*) => {$(
        impl<$($generics)*, F> Slot<CallOf<Unless<$case, F>>> {
            pub fn __conversion(self) -> impl Fill {
                unreachable!();
                filling($sibling)
            }
        }
    )*};
}

cases! {
    [T: Copy] IsCopy<T> => containers::copy::__device(never::<&T>());
    [I: Iterator, S: operators::Sum<I::Item>] OwnSum<I, S> => S::__operator_sum(never::<I>());
    [I: Iterator, S: operators::Product<I::Item>] OwnProduct<I, S> => S::__operator_product(never::<I>());
}

/// Fills the hole of a capitalised argument that is a function.
pub trait Constructing<T, Args, R>: Sized {
    fn use_in_a_kernel(self) -> Constructor<T, R> {
        never()
    }
}

impl<F, T: Function<Args, R>, Args, R: DeviceType> Constructing<T, Args, R>
    for Slot<CapitalisedValue<F, T>>
{
}

/// Fills the hole of a call named like a method above, if none of their probes applies.
pub trait Direct<T: Inferred>: Sized {
    fn __conversion(self) -> T::Filled {
        never()
    }
}

impl<T: Inferred> Direct<T> for Slot<T> {}

/// The sibling of `From::from` or `Into::into`.
pub fn converting<T, U>(_: impl FnOnce(T) -> U) -> fn(T) -> Call<Conversion<T, U>, U> {
    never()
}

/// An `Option` or a `Result`.
#[diagnostic::on_unimplemented(
    message = "in a kernel, this works only on an `Option` or a `Result`"
)]
pub trait Fallible {
    type Error;
}

impl<T> Fallible for Option<T> {
    type Error = ();
}

impl<T, E> Fallible for Result<T, E> {
    type Error = E;
}

/// Ties the error that `?` takes, and the value that it returns, to the conversion between them.
pub fn propagated<A: Fallible, B: Fallible>(
    _: Slot<CallOf<Conversion<A::Error, B::Error>>>,
    _: &A,
    returned: B,
) -> B {
    returned
}

/// Ties the error of the receiver of `expect` to the closure that words it.
pub fn expected<A: Fallible<Error: Debug>, F: Fn((A::Error, ())) -> String>(
    _: Slot<Message<F, (A::Error, ())>>,
    receiver: A,
    _: F,
) -> A {
    receiver
}
