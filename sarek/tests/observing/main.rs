//! Profiles, `tracing` and the process's exit, on every device here.

mod exit;
mod profiles;
mod spans;
mod variable;

use std::path::Path;
use std::{env, fs, thread};

use sarek::prelude::*;
use sarek_test_support::{TempFolder, is_child, needed, passes, this_test};

#[kernel]
fn double(x: &mut [u32]) {
    x[global_id()] *= 2;
}

/// Runs this test as a child, in `folder`, and gives what it wrote to stderr. Profiles, subscribers
/// and variables belong to a process.
fn child(folder: &Path, variables: &[(&str, &str)]) -> String {
    passes(this_test().envs(variables.iter().copied()).current_dir(folder)).err
}

/// The device, unless its driver is missing.
fn open(spec: &str) -> Option<Device> {
    needed(Device::open(spec))
}
