//! Traits that exist for the errors that rustc gives when they are missing.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use super::{
    Builtin, CallOf, Capitalised, CapitalisedCall, CapitalisedValue, ConstantOf, Conversion, Lent,
    Message, Slot, TryConversion, TypeOf,
};
use crate::DeviceType;

/// Nothing implements this, so a call that needs it is an error.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called in a kernel",
    label = "not a device function",
    note = "mark the function `#[device]`"
)]
pub trait DeviceFunction {}

/// A function is itself alone. This words the error for one that only has a standard one's name.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called in a kernel",
    label = "not a device function",
    note = "mark the function `#[device]`"
)]
pub trait SameFunction<F> {}

impl<F> SameFunction<F> for F {}

/// Nothing implements this. It words the error for a method that has no sibling.
#[diagnostic::on_unimplemented(
    message = "this method cannot be called in a kernel",
    label = "not a device method",
    note = "if it is yours, mark its `impl`, and any trait, `#[device]`",
    note = "kernels have the common methods of numbers, arrays, slices, iterators, `Option` and `Result`, and no heap: use an array in place of `Vec`, `Box` or `String`"
)]
pub trait DeviceMethod {}

/// Nor this. It words the error for making a value of a type that is [`Heap`].
#[diagnostic::on_unimplemented(
    message = "kernels have no heap",
    label = "this would allocate",
    note = "use an array, or take a buffer as a `&mut [T]`"
)]
pub trait WithoutHeap<R> {}

pub trait Heap {}

impl Heap for String {}
impl<T> Heap for Vec<T> {}
impl<T> Heap for VecDeque<T> {}
impl<T> Heap for HashSet<T> {}
impl<K, V> Heap for HashMap<K, V> {}
impl<K, V> Heap for BTreeMap<K, V> {}
impl<T: ?Sized> Heap for Box<T> {}
impl<T: ?Sized> Heap for Rc<T> {}
impl<T: ?Sized> Heap for Arc<T> {}

/// A slot that cannot be filled because `T` is no device type. It gives one error, at the user's
/// token, and fills the hole with nothing, so that the function as a whole does not fail too.
pub trait Unusable<T> {
    fn use_in_a_kernel(&self)
    where
        T: DeviceType,
    {
    }

    fn __conversion(&self)
    where
        T: DeviceType,
    {
    }
}

impl<T> Unusable<T> for Slot<TypeOf<T>> {}
impl<F, T> Unusable<T> for Slot<ConstantOf<F, T>> {}
impl<F, T> Unusable<T> for Slot<Lent<F, T>> {}
impl<F, T> Unusable<T> for Slot<CapitalisedValue<F, T>> {}
impl<F, T> Unusable<T> for Slot<CallOf<Conversion<F, T>>> {}
impl<F, T> Unusable<T> for Slot<Message<F, T>> {}
impl<Name, T> Unusable<T> for Slot<Builtin<Name, T>> {}

/// The same, for a `try_into` whose impl lacks `#[device]`.
pub trait Unconvertible<U> {
    fn __conversion(&self)
    where
        U: DeviceMethod,
    {
    }
}

impl<T, U> Unconvertible<U> for Slot<CallOf<TryConversion<T, U>>> {}

/// The same, for a call of a capitalised name.
pub trait Uncallable<Found, R> {
    fn use_in_a_kernel(&self)
    where
        Found: Capitalised<R>,
    {
    }
}

impl<Found, R> Uncallable<Found, R> for Slot<CapitalisedCall<Found, R>> {}
