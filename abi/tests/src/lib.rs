//! Cubins and code objects for tests, built by their makers' tools.
//!
//! Where a tool is missing, a function here says so and gives `None`. With `CI` set, it panics.

use std::path::PathBuf;

use sarek_test_support::{TempFile, build, tool};

/// The cubin of `ptx`.
#[track_caller]
pub fn ptxas(ptx: &str, options: &str) -> Option<Vec<u8>> {
    let program = tool(&["SAREK_TEST_PTXAS", "SAREK_PTXAS"], "ptxas")?;
    Some(build(&program, options, &TempFile::new("ptx", ptx)))
}

/// The `clang` that the tests use.
pub fn clang_path() -> Option<PathBuf> {
    tool(&["SAREK_CLANG"], "clang")
}

/// The unlinked code object of the OpenCL C `source`, or with `-S` its assembly.
#[track_caller]
pub fn clang(source: &str, options: &str) -> Option<Vec<u8>> {
    let options = format!("--target=amdgcn-amd-amdhsa -nogpulib -O2 -w -c {options}");
    Some(build(&clang_path()?, &options, &TempFile::new("cl", source)))
}

/// PTX with what Sarek's own never has: several kernels, variables, and limits on blocks.
pub const PTX: &str = include_str!("several.ptx");

/// OpenCL C with several kernels, and every kind of argument that needs no image.
pub const OPENCL_C: &str = include_str!("several.cl");
