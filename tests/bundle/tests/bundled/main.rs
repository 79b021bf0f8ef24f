//! A bundle, from its build script to its launches.

mod exports;
mod format;
mod launches;
mod refusals;

use sarek_test_support::needed;

/// Whether to go on with a test that needs `ptxas`.
fn has_ptxas() -> bool {
    needed(sarek_bundle_tests::kernels::saxpy::kernel().resources("sm_90")).is_some()
}
