//! Types that stand for what fills a hole, and the constants that read them.

use std::marker::PhantomData;

use sarek_ir::Features;
use sarek_ir::ir::Wording;
use sarek_ir::quote::{self, Constant, Hole, Source};

use crate::DeviceType;

/// A type that stands for a [`Hole`].
pub trait Fill {
    const HOLE: &'static Hole;
    const FEATURES: Features = Features::EMPTY;
}

/// What a slot was inferred to hold. Going through `Filled` turns a slot that cannot be filled into
/// one error at the user's token, which rustc does not repeat for the function as a whole.
pub trait Inferred {
    type Filled: Fill;
}

macro_rules! fills {
    ($([$($generics:tt)*] $ty:ty => $hole:expr $(, $features:expr)?;)*) => {$(
        impl<$($generics)*> Fill for $ty {
            const HOLE: &'static Hole = &$hole;
            $(const FEATURES: Features = $features;)?
        }
        impl<$($generics)*> Inferred for $ty {
            type Filled = Self;
        }
    )*};
}

pub struct TypeOf<T>(PhantomData<fn() -> T>);
pub struct NameOf<T>(PhantomData<fn() -> T>);
pub struct Length<const N: usize>;
pub struct Flag<const VALUE: bool>;
/// The value that the closure `F` returns.
pub struct ConstantOf<F, T>(PhantomData<fn() -> (F, T)>);
/// The value that the closure `F` lends to a [`Reader`].
pub struct Lent<F, T>(PhantomData<fn() -> (F, T)>);
pub type Reader<T> = fn(&T) -> Constant;
pub struct Builtin<Name, T>(PhantomData<fn() -> (Name, T)>);
/// A function with the syntax `S`, and the holes that the closure `F` returns. Debug information
/// describes a closure without its result, and so does not spell out the whole tree of calls.
pub struct Quoted<S, F>(PhantomData<fn() -> (S, F)>);
/// A call of a capitalised name, which imports the type `Found` and returns `R`.
pub struct CapitalisedCall<Found, R>(PhantomData<fn() -> (Found, R)>);
/// A call of the function that `F` stands for.
pub struct CallOf<F>(PhantomData<fn() -> F>);
/// The function `F`, on `f32`, called with 16-bit floats.
pub struct Widened<F>(PhantomData<fn() -> F>);
/// The adapter `Name`, of the iterator `I`.
pub struct Adapting<Name, I>(PhantomData<fn() -> (Name, I)>);
/// The function `F`, which runs one loop over an iterator that it borrows.
pub struct OnePass<F>(PhantomData<fn() -> F>);
/// An argument that is a [`ConstantOf`], or else a [`Constructor`].
pub struct CapitalisedValue<F, T>(PhantomData<fn() -> (F, T)>);
/// The function `F`, which returns `R` and should be a constructor of it.
pub struct Constructor<F, R>(PhantomData<fn() -> (F, R)>);
/// A message that the closure `F` formats from `Args`.
pub struct Message<F, Args>(PhantomData<fn() -> (F, Args)>);
/// A method of an impl without `#[device]`. It is generic so that it fails only when it is used.
pub struct UnmarkedImpl<T>(PhantomData<T>);

fills! {
    [F: Fill] Widened<F> => Hole::Widened(F::HOLE), F::FEATURES;
    [F: Fn(Args) -> String + Copy, Args: DeviceType] Message<F, Args> =>
        Hole::Message(Args::TY, Wording(word::<F, Args>));
    [F: Fill] OnePass<F> => Hole::OnePass(F::HOLE), F::FEATURES;
    [Name: Named, I] Adapting<Name, I> => Hole::Adapter(Name::NAME, std::any::type_name::<I>);
    [F, R: DeviceType] Constructor<F, R> => Hole::Constructor(R::TY, std::any::type_name::<F>), R::TY.features();
    [T: DeviceType] TypeOf<T> => Hole::Type(T::TY), T::TY.features();
    [T] NameOf<T> => Hole::TypeName(std::any::type_name::<T>);
    [const N: usize] Length<N> => Hole::Length(N);
    [const VALUE: bool] Flag<VALUE> => Hole::Flag(VALUE);
    [F: Fn() -> T + Copy, T: DeviceType] ConstantOf<F, T> =>
        Hole::Constant(T::TY, read::<F, T>), T::TY.features();
    [F: Fn(Reader<T>) -> Constant + Copy, T: DeviceType] Lent<F, T> =>
        Hole::Constant(T::TY, || conjure::<F>()(T::__constant)), T::TY.features();
    [Name: Named, T: DeviceType] Builtin<Name, T> => Hole::Builtin(Name::NAME, T::TY), T::TY.features();
    [S: Syntax, F: GivesHoles] Quoted<S, F> => Hole::Function(S::SOURCE, holes::<F>), F::Holes::FEATURES;
}

impl<F: Fn() -> T + Copy, T: DeviceType> Inferred for CapitalisedValue<F, T> {
    type Filled = ConstantOf<F, T>;
}

impl<F: Fill> Inferred for CallOf<F> {
    type Filled = F;
}

impl<Found: Capitalised<R>, R> Fill for CapitalisedCall<Found, R> {
    const HOLE: &'static Hole = Found::CALLEE.hole;
    const FEATURES: Features = Found::CALLEE.features;
}

impl<Found: Capitalised<R>, R> Inferred for CapitalisedCall<Found, R> {
    type Filled = Self;
}

impl<T> Fill for UnmarkedImpl<T> {
    const HOLE: &'static Hole = &Hole::Group(&[]);
    // `cargo check` evaluates a callee's features, and not its holes.
    const FEATURES: Features = panic!(
        "a kernel calls a trait's method whose `impl` lacks `#[device]`: add it to the `impl`"
    );
}

macro_rules! groups {
    ($($first:ident $($rest:ident)*)?) => {
        impl<$($first: Fill, $($rest: Fill),*)?> Fill for ($($first, $($rest),*)?) {
            const HOLE: &'static Hole = &Hole::Group(&[$($first::HOLE, $($rest::HOLE),*)?]);
            const FEATURES: Features = Features::EMPTY $(.union($first::FEATURES) $(.union($rest::FEATURES))*)?;
        }
        $(groups!($($rest)*);)?
    };
}

groups!(A B C D E F G H I J K L M N O P);

/// An intrinsic's name.
pub trait Named {
    const NAME: &'static str;
}

/// A function's syntax.
pub trait Syntax {
    const SOURCE: &'static Source;
}

/// What a call refers to, as a value.
#[derive(Clone, Copy)]
pub struct Callee {
    pub hole: &'static Hole,
    pub features: Features,
}

impl Callee {
    pub(super) const fn of<F: Fill>() -> Self {
        Self { hole: F::HOLE, features: F::FEATURES }
    }
}

/// A constructor's type, or the companion of a function with a capitalised name.
#[diagnostic::on_unimplemented(
    message = "this cannot be called in a kernel",
    label = "not a device function or a device type",
    note = "a type takes `#[derive(DeviceType)]`; a function takes `#[device]` and, if it is generic, a lower-case name"
)]
pub trait Capitalised<R> {
    const CALLEE: Callee;
}

impl<T: DeviceType> Capitalised<T> for T {
    const CALLEE: Callee = Callee::of::<TypeOf<T>>();
}

/// The closure of a [`Quoted`].
pub trait GivesHoles {
    type Holes: Fill;
}

impl<F: FnOnce() -> Holes, Holes: Fill> GivesHoles for F {
    type Holes = Holes;
}

fn holes<F: GivesHoles>() -> &'static Hole {
    F::Holes::HOLE
}

/// The one value of a closure that the macro wrote.
fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a constant cannot depend on a variable") };
    // SAFETY: the closure captures nothing, so it has exactly one value and no bytes.
    #[allow(unsafe_code)]
    unsafe {
        std::mem::zeroed()
    }
}

fn read<F: Fn() -> T + Copy, T: DeviceType>() -> Constant {
    conjure::<F>()().__constant()
}

fn word<F: Fn(Args) -> String + Copy, Args: DeviceType>(scalars: &[u64]) -> Option<String> {
    // SAFETY: the macro's closure is one call of `format!`.
    #[allow(unsafe_code)]
    unsafe {
        quote::word(scalars, conjure::<F>())
    }
}
