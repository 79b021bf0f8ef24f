//! AMD's formats.

mod built_ins;
mod code_objects;
mod dispatches;
mod grids;
mod occupancy;
mod readelf;

use std::ops::RangeInclusive;
use std::process::Command;
use std::sync::LazyLock;

use sarek_abi_tests::clang_path;
use sarek_test_support::{TempFile, build, output, tool};

/// The major version of `clang`, or 0 if there is none.
static CLANG: LazyLock<u64> = LazyLock::new(|| {
    let version = clang_path().map(|clang| output(Command::new(clang).arg("-dumpversion")));
    version.map_or(0, |version| crate::number_after(&version, ""))
});

/// The versions of code object that `clang` writes.
pub fn versions() -> RangeInclusive<u32> {
    match *CLANG {
        ..=17 => 2..=5,
        18 => 4..=5,
        _ => 4..=6,
    }
}

pub fn link(object: &[u8]) -> Option<Vec<u8>> {
    Some(build(&tool(&["SAREK_TEST_LLD"], "ld.lld")?, "-shared", &TempFile::new("o", object)))
}
