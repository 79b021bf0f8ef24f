//! Atomic values and fences.

use std::fmt;
use std::sync::atomic::{self, AtomicU32, AtomicU64, Ordering};

use sarek_ir::quote::{Constant, Ty};
use sarek_macros::{DeviceType, device};

use crate::DeviceType;
use crate::intrinsics::intrinsics;

mod sealed {
    /// How the host holds and computes with an atomic's value.
    pub trait Value: Copy {
        type Cell: Send + Sync;
        const IS_FLOAT: bool;
        const TYPE: sarek_ir::ir::Type;
        fn cell(self) -> Self::Cell;
        fn read(cell: &Self::Cell) -> Self;
        /// Replaces the value atomically, and returns the previous one.
        fn update(cell: &Self::Cell, change: impl Fn(Self) -> Self) -> Self;
        fn has_bits_of(self, other: Self) -> bool;
        fn plus(self, other: Self) -> Self;
        fn negated(self) -> Self;
        fn lesser(self, other: Self) -> Self;
        fn greater(self, other: Self) -> Self;
    }
}
use sealed::Value;

/// A type that [`Atomic`] can hold: a 32- or 64-bit integer, `f32` or `f64`.
pub trait AtomicValue: Value + DeviceType {}

/// An integer that [`Atomic`] can hold.
pub trait AtomicInteger:
    AtomicValue
    + std::ops::BitAnd<Output = Self>
    + std::ops::BitOr<Output = Self>
    + std::ops::BitXor<Output = Self>
{
}

macro_rules! values {
    ($float:literal, $plus:path, $negated:path; $($ty:ident: $ir:ident in $cell:ident, $bits:ident;)*) => {$(
        impl AtomicValue for $ty {}

        impl Value for $ty {
            type Cell = $cell;
            const IS_FLOAT: bool = $float;
            const TYPE: sarek_ir::ir::Type = sarek_ir::ir::Type::$ir;

            fn cell(self) -> $cell {
                $cell::new($bits::from_ne_bytes(self.to_ne_bytes()))
            }
            fn read(cell: &$cell) -> Self {
                Self::from_ne_bytes(cell.load(Ordering::Relaxed).to_ne_bytes())
            }
            fn update(cell: &$cell, change: impl Fn(Self) -> Self) -> Self {
                let value = |bits: $bits| Self::from_ne_bytes(bits.to_ne_bytes());
                let next = |bits| Some($bits::from_ne_bytes(change(value(bits)).to_ne_bytes()));
                let (Ok(old) | Err(old)) = cell.fetch_update(Ordering::Relaxed, Ordering::Relaxed, next);
                value(old)
            }
            fn has_bits_of(self, other: Self) -> bool {
                self.to_ne_bytes() == other.to_ne_bytes()
            }
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
            fn negated(self) -> Self {
                $negated(self)
            }
            fn lesser(self, other: Self) -> Self {
                self.min(other)
            }
            fn greater(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

values! {
    false, Self::wrapping_add, Self::wrapping_neg;
    i32: I32 in AtomicU32, u32;
    u32: U32 in AtomicU32, u32;
    i64: I64 in AtomicU64, u64;
    u64: U64 in AtomicU64, u64;
    isize: Isize in AtomicU64, u64;
    usize: Usize in AtomicU64, u64;
}
values! {
    true, std::ops::Add::add, std::ops::Neg::neg;
    f32: F32 in AtomicU32, u32;
    f64: F64 in AtomicU64, u64;
}

impl AtomicInteger for i32 {}
impl AtomicInteger for u32 {}
impl AtomicInteger for i64 {}
impl AtomicInteger for u64 {}
impl AtomicInteger for isize {}
impl AtomicInteger for usize {}

/// A value in a buffer or in shared memory that many threads update at once.
///
/// A kernel's `&[Atomic<T>]` is the host's `&mut Buffer<T>`. Operations are relaxed unless their
/// name says otherwise, and those that start with `fetch_` return the previous value.
#[repr(transparent)]
pub struct Atomic<T: AtomicValue>(T::Cell);

// SAFETY: the cell has the size and alignment of `T`, and does not need dropping.
#[allow(unsafe_code)]
unsafe impl<T: AtomicValue> DeviceType for Atomic<T> {
    const TY: &'static Ty = &Ty::Atomic(T::TYPE);
    fn __constant(&self) -> Constant {
        self.load().__constant()
    }
}

impl<T: AtomicValue + fmt::Debug> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
}

/// The threads among which a fence orders memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeviceType)]
#[non_exhaustive]
pub enum Scope {
    /// The thread's block. Needs `Grid::blocks`.
    Block,
    /// The whole device.
    Device,
}

intrinsics! {
    pub fn atomic_load[T: AtomicValue](cell: &Atomic<T>) -> T { T::read(&cell.0) }
    pub fn atomic_store[T: AtomicValue](cell: &Atomic<T>, x: T) -> () { T::update(&cell.0, |_| x); }
    pub fn atomic_swap[T: AtomicValue](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |_| x) }
    pub fn atomic_compare_exchange[T: AtomicValue](cell: &Atomic<T>, current: T, new: T) -> T {
        T::update(&cell.0, |old| if old.has_bits_of(current) { new } else { old })
    }
    pub fn atomic_add[T: AtomicValue](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |old| old.plus(x)) }
    pub fn atomic_min[T: AtomicValue](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |old| old.lesser(x)) }
    pub fn atomic_max[T: AtomicValue](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |old| old.greater(x)) }
    pub fn atomic_and[T: AtomicInteger](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |old| old & x) }
    pub fn atomic_or[T: AtomicInteger](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |old| old | x) }
    pub fn atomic_xor[T: AtomicInteger](cell: &Atomic<T>, x: T) -> T { T::update(&cell.0, |old| old ^ x) }
    pub fn same_bits[T: AtomicValue](a: T, b: T) -> bool { a.has_bits_of(b) }
    pub fn negate[T: AtomicValue](x: T) -> T { x.negated() }
    pub fn min[T: AtomicValue](a: T, b: T) -> T { a.lesser(b) }
    pub fn max[T: AtomicValue](a: T, b: T) -> T { a.greater(b) }
    pub fn fence_block() -> () { atomic::fence(Ordering::AcqRel) }
    pub fn fence_device() -> () { atomic::fence(Ordering::AcqRel) }
}

/// An acquire and release fence among the threads of `scope`.
#[device]
#[track_caller]
pub fn fence(scope: Scope) {
    match scope {
        Scope::Block => fence_block(),
        Scope::Device => fence_device(),
    }
}

impl<T: AtomicValue> Atomic<T> {
    /// An atomic on the host, for testing device functions there.
    pub fn new(value: T) -> Self {
        Self(value.cell())
    }
}

#[device]
impl<T: AtomicValue> Atomic<T> {
    /// Reads the value.
    #[track_caller]
    pub fn load(&self) -> T {
        atomic_load(self)
    }

    /// Writes the value.
    #[track_caller]
    pub fn store(&self, value: T) {
        atomic_store(self, value);
    }

    /// Reads the value. What its writer in `scope` wrote before a release is then visible.
    #[track_caller]
    pub fn load_acquire(&self, scope: Scope) -> T {
        let value = atomic_load(self);
        fence(scope);
        value
    }

    /// Writes the value, after making this thread's earlier writes visible in `scope`.
    #[track_caller]
    pub fn store_release(&self, value: T, scope: Scope) {
        fence(scope);
        atomic_store(self, value);
    }

    /// Writes the value, and returns the previous one.
    #[track_caller]
    pub fn swap(&self, value: T) -> T {
        atomic_swap(self, value)
    }

    /// Writes `new` if the value has the bits of `current`.
    ///
    /// # Errors
    ///
    /// The previous value is in `Ok` if `new` was written, and in `Err` if not.
    #[track_caller]
    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let old = atomic_compare_exchange(self, current, new);
        if same_bits(old, current) { Ok(old) } else { Err(old) }
    }

    /// Writes what `update` makes of the value, unless that is `None`. It calls `update` again
    /// whenever another thread has changed the value in between.
    ///
    /// # Errors
    ///
    /// The previous value is in `Ok` if a new one was written, and in `Err` if not.
    #[track_caller]
    pub fn fetch_update(&self, mut update: impl FnMut(T) -> Option<T>) -> Result<T, T> {
        let mut old = atomic_load(self);
        while let Some(new) = update(old) {
            match self.compare_exchange(old, new) {
                Ok(old) => return Ok(old),
                Err(seen) => old = seen,
            }
        }
        Err(old)
    }

    /// Adds to the value. Integers wrap.
    #[track_caller]
    pub fn fetch_add(&self, value: T) -> T {
        atomic_add(self, value)
    }

    /// Subtracts from the value. Integers wrap.
    #[track_caller]
    pub fn fetch_sub(&self, value: T) -> T {
        atomic_add(self, negate(value))
    }

    /// Keeps the lesser value. A NaN counts as missing, as in `f32::min`.
    #[track_caller]
    pub fn fetch_min(&self, value: T) -> T {
        if T::IS_FLOAT { self.fetch_extreme(value, false) } else { atomic_min(self, value) }
    }

    /// Keeps the greater value. A NaN counts as missing, as in `f32::max`.
    #[track_caller]
    pub fn fetch_max(&self, value: T) -> T {
        if T::IS_FLOAT { self.fetch_extreme(value, true) } else { atomic_max(self, value) }
    }

    #[track_caller]
    fn fetch_extreme(&self, value: T, greater: bool) -> T {
        let mut old = atomic_load(self);
        loop {
            let new = if greater { max(old, value) } else { min(old, value) };
            if same_bits(new, old) {
                return old;
            }
            let seen = atomic_compare_exchange(self, old, new);
            if same_bits(seen, old) {
                return old;
            }
            old = seen;
        }
    }
}

#[device]
impl<T: AtomicInteger> Atomic<T> {
    /// Bitwise and.
    #[track_caller]
    pub fn fetch_and(&self, value: T) -> T {
        atomic_and(self, value)
    }

    /// Bitwise or.
    #[track_caller]
    pub fn fetch_or(&self, value: T) -> T {
        atomic_or(self, value)
    }

    /// Bitwise exclusive or.
    #[track_caller]
    pub fn fetch_xor(&self, value: T) -> T {
        atomic_xor(self, value)
    }
}
