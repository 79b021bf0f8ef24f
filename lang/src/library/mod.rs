//! The standard library's methods, as kernels run them. `support::methods` maps each to its name.
//!
//! The host runs the real methods and never these, so their operators wrap as they do on a device.

pub mod ascii;
pub mod containers;
pub mod fallible;
pub mod float;
pub mod integer;
pub mod iterator;
pub mod numbers;
pub mod ordering;
pub mod slices;
pub mod strict;
pub mod transcendental;

/// Marks each function `#[device]`, and reports its faults at its caller's line.
macro_rules! library {
    ($($function:item)*) => {$(
        #[sarek_macros::device]
        #[track_caller]
        $function
    )*};
}
use library;
