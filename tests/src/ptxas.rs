//! NVIDIA's assembler, as a check on PTX.

use std::process::Command;

use sarek_test_support::{TempFile, tool};

/// Assembles `ptx` for an H100 with the `ptxas` that `SAREK_TEST_PTXAS` names, else that on `PATH`.
///
/// # Errors
///
/// `ptxas` warns or fails.
pub fn assemble(ptx: &str) -> Result<(), String> {
    let Some(ptxas) = tool(&["SAREK_TEST_PTXAS"], "ptxas") else { return Ok(()) };
    let (source, cubin) = (TempFile::new("ptx", ptx), TempFile::new("cubin", ""));
    // Optimising would check no more, and takes most of the time.
    let output = Command::new(ptxas)
        .args(["--warning-as-error", "-O0", "-arch", "sm_90", "-o"])
        .args([cubin.path(), source.path()])
        .output()
        .map_err(|error| format!("cannot run ptxas: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    // The log names the source, which is kept for whoever reads it.
    std::mem::forget(source);
    Err(String::from_utf8_lossy(&output.stderr).into_owned())
}
