//! Has NVRTC compile a module's CUDA C.

use sarek_codegen::c::cuda;
use sarek_cuda::Nvrtc;
use sarek_ir::ir::Module;
use sarek_runtime::{Error, Result};
use sarek_test_support::needed;

/// NVRTC is slow, so this checks one module in eight, or all under `SAREK_TEST_NVRTC=all`.
pub fn check(module: &Module) -> Result<()> {
    let text = cuda::emit(module, 90).map_err(|error| Error::compile(&module.name, error))?.text;
    let is_picked = text.len().is_multiple_of(8)
        || std::env::var_os("SAREK_TEST_NVRTC").is_some_and(|which| which == "all");
    match needed(Nvrtc::get()) {
        Some(nvrtc) if is_picked => {
            // Optimising would check no more. Older versions lack the option.
            let quick: &[&str] =
                if nvrtc.version() >= (12, 9) { &["--Ofast-compile=max"] } else { &[] };
            nvrtc.compile(&text, None, 90, quick).map(drop)
        }
        _ => Ok(()),
    }
}
