//! The `strict_` methods of integers, for which an overflow is a fault in every build.

use super::numbers::{Integer, Signed};
use super::{integer, library};

/// Each row is a method, the one that reports its overflow, and the message.
macro_rules! strict {
    ($($name:ident<$bound:ident>($($arg:ident: $ty:ty),*) = $overflowing:ident, $message:literal;)*) => {
        library! {$(
            pub fn $name<T: $bound>($($arg: $ty),*) -> T {
                let (value, overflows) = integer::$overflowing($($arg),*);
                assert!(!overflows, $message);
                value
            }
        )*}
    };
}

strict! {
    add<Integer>(a: T, b: T) = overflowing_add, "attempt to add with overflow";
    sub<Integer>(a: T, b: T) = overflowing_sub, "attempt to subtract with overflow";
    mul<Integer>(a: T, b: T) = overflowing_mul, "attempt to multiply with overflow";
    div<Integer>(a: T, b: T) = overflowing_div, "attempt to divide with overflow";
    rem<Integer>(a: T, b: T) = overflowing_rem, "attempt to calculate the remainder with overflow";
    pow<Integer>(x: T, n: u32) = overflowing_pow, "attempt to multiply with overflow";
    shl<Integer>(x: T, by: u32) = overflowing_shl, "attempt to shift left with overflow";
    shr<Integer>(x: T, by: u32) = overflowing_shr, "attempt to shift right with overflow";
    neg<Integer>(x: T) = overflowing_neg, "attempt to negate with overflow";
    abs<Signed>(x: T) = overflowing_abs, "attempt to negate with overflow";
}
