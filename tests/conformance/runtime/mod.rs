//! Devices, memory and launches.

mod borrowing;
mod caches;
mod copies;
#[allow(unsafe_code)]
mod foreign;
mod gate;
mod graphs;
mod launches;
mod memory;
#[allow(unsafe_code)]
mod order;
mod streams;
mod tuning;
#[allow(unsafe_code)]
mod unchecked;

use sarek::prelude::*;

#[kernel]
fn add(amount: u32, x: &[u32], out: &mut [u32]) {
    out[global_id()] = x[global_id()] + amount;
}
