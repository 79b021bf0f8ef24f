//! A kernel's machine code for an H100, by both routes. It needs no GPU.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use sarek::prelude::*;
use sarek_codegen::c::cuda;
use sarek_codegen::ptx;
use sarek_cuda::Nvrtc;
use sarek_ir::ir::{Dialect, MatrixUnit, Module};
use sarek_ir::passes::{Geometry, Schedule};
use sarek_runtime::Lowered;
use sarek_test_support::{TempFile, needed, output, run, skip, tool};

/// The kernel as a launch of one block with ample, aligned buffers gets it.
pub fn specialised(kernel: Kernel, threads: u32, dialect: Dialect) -> Module {
    let def = sarek::__private::definition(kernel);
    let lowered = Lowered::for_target(def, Some(MatrixUnit::Nvidia), &"NVIDIA").unwrap();
    let geometry = Geometry { extent: [threads.into(), 1, 1], block: Some([threads, 1, 1]) };
    let facts = lowered.likely(Some(geometry))[0];
    let module = lowered.specialise(&facts, Schedule::Threads, Some(dialect)).unwrap();
    let text = module.to_string();
    assert_eq!(sarek_ir::text::parse(&text).unwrap().to_string(), text);
    module
}

/// These tests run once, in the suite's plain run on the CPU.
pub fn tool_for_cpu(variable: &str, name: &str) -> Option<PathBuf> {
    if sarek_tests::device().backend() != "cpu" || env::var_os("SAREK_TEST_LIMITED").is_some() {
        skip("this is tested on `cpu`");
        return None;
    }
    tool(&[variable], name)
}

/// `ptxas` would tell of serialised products, and of `setmaxnreg` ignored. It may add a wait before a
/// thread ends for another's fault, which is its note C7517.
pub fn assemble(ptx: impl AsRef<[u8]>, arch: &str) -> Option<TempFile> {
    let mut ptxas = Command::new(tool_for_cpu("SAREK_TEST_PTXAS", "ptxas")?);
    let (source, cubin) = (TempFile::new("ptx", ptx), TempFile::new("cubin", ""));
    let printed = run(ptxas.args(["-arch", arch, "-o"]).args([cubin.path(), source.path()]));
    let log = printed.out + &printed.err;
    assert!(log.lines().count() <= 1 && log.lines().all(|line| line.contains("C7517")), "{log}");
    Some(cubin)
}

/// Shows `examine` each route's name and SASS.
pub fn examine_sass(kernel: Kernel, threads: u32, examine: impl Fn(&str, &str)) {
    let Some(nvdisasm) = tool_for_cpu("SAREK_TEST_NVDISASM", "nvdisasm") else { return };
    let sass =
        |cubin: TempFile| output(Command::new(&nvdisasm).arg("--print-code").arg(cubin.path()));
    let options = ptx::Options::for_device(90, 13_000).unwrap();
    let module = specialised(kernel, threads, options.dialect());
    let arch = if module.hardware.is_specific() { "sm_90a" } else { "sm_90" };
    if let Some(cubin) = assemble(ptx::emit(&module, &options).unwrap().text, arch) {
        examine("PTX", &sass(cubin));
    }
    if let Some(nvrtc) = needed(Nvrtc::get()) {
        let text = cuda::emit(&specialised(kernel, threads, cuda::dialect(90)), 90).unwrap().text;
        let compiled = nvrtc.compile(&text, None, 90, &[&format!("--gpu-architecture={arch}")]);
        examine("CUDA C", &sass(TempFile::new("cubin", compiled.unwrap().image)));
    }
}
