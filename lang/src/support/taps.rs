//! Functions that tie an expression in a function's copy to a slot, and keep its type.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use sarek_ir::quote::{Constant, KernelDef, Ty};

use super::fill::*;

/// A hole whose filling rustc infers.
pub struct Slot<T>(PhantomData<fn() -> T>);

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

impl<T: Inferred> Slot<T> {
    /// Where this does not apply, `errors` has a method of the same name that says why.
    pub fn use_in_a_kernel(self) -> T::Filled {
        never()
    }
}

/// A call of the function that `F` stands for, which returns `R`.
pub struct Call<F, R>(PhantomData<fn() -> (F, R)>);

/// `!`, which stable Rust can name only as a function's result.
pub type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

/// A value of any type, for code that is only ever type-checked.
pub fn never<T>() -> T {
    unreachable!("a device function's hidden sibling was called")
}

macro_rules! signatures {
    ($(fn $name:ident[$($generics:tt)*]($($arg:ty),*) -> $result:ty;)*) => {$(
        pub fn $name<$($generics)*>($(_: $arg),*) -> $result {
            never()
        }
    )*};
}

signatures! {
    fn slot[T]() -> Slot<T>;
    fn group[Slots](Slot<Slots>, Slots) -> ();
    fn ungroup[Slots](Slot<Slots>) -> Slots;
    fn typed[T](Slot<TypeOf<T>>, T) -> T;
    fn typed_alone[T](Slot<TypeOf<T>>, T) -> (T,);
    fn typed_place[T](Slot<TypeOf<T>>, &T) -> &mut T;
    fn call_alone[F, R](Slot<CallOf<F>>, Call<F, R>) -> (R,);
    fn named[T](Slot<NameOf<T>>, T) -> T;
    fn constant[F: Fn() -> T, T](Slot<ConstantOf<F, T>>, F) -> T;
    fn lent[F: Fn(Reader<T>) -> Constant, T](Slot<Lent<F, T>>, F) -> (T,);
    fn repeat[T, const N: usize](Slot<Length<N>>, T, [(); N]) -> [T; N];
    fn call[F, R](Slot<CallOf<F>>, Call<F, R>) -> R;
    fn constructed[T](Slot<TypeOf<T>>, T, impl FnOnce(T)) -> T;
    fn capitalised[Found, R](Slot<CapitalisedCall<Found, R>>, impl FnOnce(Found), R) -> R;
    fn capitalised_value[F: Fn() -> T, T](Slot<CapitalisedValue<F, T>>, F) -> T;
    fn one_pass[F, R](Call<F, R>) -> Call<OnePass<F>, R>;
    fn retyped[F, R, Standard](Call<F, R>) -> Call<F, Standard>;
    fn function[Original: Function<Args, R>, Args, F, R](Slot<CallOf<F>>, Original, impl Function<Args, Call<F, R>>) -> Original;
    fn receiver[T: ?Sized](&T) -> Receiver<T>;
    fn message[Args, F: Fn(Args) -> String](Slot<Message<F, Args>>, Args, F) -> ();
    fn widened[F, R, T](Call<F, R>) -> Call<Widened<F>, T>;
    fn result_of[F, R](Slot<NameOf<R>>) -> Call<F, R>;
    fn returns[R](Slot<NameOf<R>>, impl FnOnce() -> R) -> PhantomData<R>;
    fn quoted[S, Holes, F: FnOnce() -> Holes, R](S, Holes, F, PhantomData<R>) -> Call<Quoted<S, F>, R>;
    fn placeholder[R]() -> Call<(), R>;
    fn unmarked_impl[R]() -> Call<UnmarkedImpl<()>, R>;
}

/// Function items have one type each, so this compiles only if both are the same one.
pub fn same<F>(function: F, _: F) -> F {
    function
}

/// The function that a closure calls the sibling of.
pub const fn callee<F: Fill, R>(_: &impl FnOnce() -> Call<F, R>) -> Callee {
    Callee::of::<F>()
}

/// The kernel whose sibling `function` calls.
pub const fn define<F: Fill, R, C: FnOnce() -> Call<F, R>>(
    name: &'static str,
    _function: &C,
    params: &'static [&'static Ty],
    fast_math: bool,
    unchecked: bool,
) -> KernelDef {
    let (mut features, mut rest) = (F::FEATURES, params);
    while let [param, others @ ..] = rest {
        (features, rest) = (features.union(param.features()), others);
    }
    // A closure's type has the kernel's generic arguments, which need not be `'static`.
    let id = Some(typeid::of::<C> as _);
    KernelDef { id, name, function: F::HOLE, params, features, fast_math, unchecked }
}

/// A function from `Args` to `R`, of any arity. A function and its sibling agree on `Args`, which
/// gives the sibling the function's generic arguments.
pub trait Function<Args, R> {}

macro_rules! functions {
    ($(($($arg:ident)*))*) => {$(
        impl<T: FnOnce($($arg),*) -> R, R, $($arg),*> Function<($($arg,)*), R> for T {}
    )*};
}

functions! { () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) }

/// A method's receiver, one step before the receiver itself in method lookup. The siblings of the
/// primitives' inherent methods are found here, so that they hide a trait's, as the originals do.
///
/// It is invariant because rustc gives a trait's own message only for the very type that it searched.
pub struct Receiver<T: ?Sized>(PhantomData<*mut T>);

impl<T: ?Sized> Deref for Receiver<T> {
    type Target = T;
    fn deref(&self) -> &T {
        never()
    }
}

impl<T: ?Sized> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        never()
    }
}
