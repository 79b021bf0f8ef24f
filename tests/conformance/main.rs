//! One suite for every device: it runs on the one that `SAREK_DEVICE` names.
#![deny(unsafe_code)]
// Kernels are written with indices, and here often in a roundabout way on purpose.
#![allow(clippy::needless_range_loop, clippy::manual_memcpy, clippy::manual_is_multiple_of)]
// An output is often a tuple of everything that a kernel computes.
#![allow(clippy::type_complexity)]

mod blocks;
mod faults;
mod language;
mod matrices;
mod numbers;
mod optimiser;
mod runtime;
mod sass;
mod seeds;
