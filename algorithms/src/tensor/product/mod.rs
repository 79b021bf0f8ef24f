//! Matrix products.
//!
//! | Module | Job |
//! | --- | --- |
//! | `shape`, `epilogue` | What the user describes |
//! | `job`, `choice` | A checked product, and which kernel it gets |
//! | `tiling`, `split` | Which block computes what, also along the summed axis |
//! | `direct` | The kernel for CPUs |
//! | `tiled` | The kernel for a GPU's ordinary arithmetic |
//! | `cooperative`, `feed` | The kernel for any tensor cores, and how it loads |
//! | `hopper`, `outbox` | The kernel for Hopper's, and how it stores |

pub mod choice;
mod cooperative;
mod direct;
mod epilogue;
mod feed;
mod hopper;
mod job;
mod outbox;
mod shape;
mod split;
mod tiled;
mod tiling;

pub use epilogue::{Entry, Epilogue};
pub use job::Job;
pub use shape::Matmul;

use super::element::Factor;
use crate::num::Number;
use crate::{DeviceType, Executor, Readable, Result, Writable, host};

pub mod methods {
    pub use super::choice::{Best, Portable};
    pub use super::cooperative::Cooperative;
    pub use super::direct::Direct;
    pub use super::epilogue::Cast;
    pub use super::hopper::Hopper;
    pub use super::job::{Method, matmul_by};
    pub use super::split::Split;
    pub use super::tiled::Tiled;
}

/// The matrix product `c = a × b`.
///
/// Products are summed in [`Factor::Sum`], in an order that depends only on the shape, the layout
/// and the device. Each sum is then [cast](Number::cast) to the type of `c`.
///
/// # Errors
///
/// A buffer is too short for `shape`, or the strides make `c` overlap itself.
pub fn matmul<T: Factor, O: Number>(
    on: &(impl Executor + ?Sized),
    shape: Matmul,
    a: &(impl Readable<T> + ?Sized),
    b: &(impl Readable<T> + ?Sized),
    c: &mut (impl Writable<O> + ?Sized),
) -> Result<()> {
    // An empty view stands for the inputs, which saves making a buffer.
    matmul_with(on, shape, a, b, c, epilogue::Cast, &[&host::view(a).view(..0)?])
}

/// The same as [`matmul`], where `epilogue` turns each sum into an element of `c`, in the same
/// kernel. It can read up to three buffers, `inputs`.
///
/// # Errors
///
/// As for [`matmul`], or there are more than three inputs.
pub fn matmul_with<T: Factor, O: Number, I: DeviceType>(
    on: &(impl Executor + ?Sized),
    shape: Matmul,
    a: &(impl Readable<T> + ?Sized),
    b: &(impl Readable<T> + ?Sized),
    c: &mut (impl Writable<O> + ?Sized),
    epilogue: impl Epilogue<T::Sum, O, I>,
    inputs: &[&dyn Readable<I>],
) -> Result<()> {
    let (a, b, c) = (host::view(a), host::view(b), host::view_mut(c));
    job::matmul_by(&choice::Best, &on, shape, (a, b, c), epilogue, inputs)
}
