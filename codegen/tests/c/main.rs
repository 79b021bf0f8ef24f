//! The printer of CUDA C, OpenCL C and GLSL: how its code reads, and that glslang takes its GLSL.
//!
//! The CUDA backend's tests give the same kernels to NVRTC, and the OpenCL backend's to a driver.

mod corpus;
mod reading;

use std::process::Command;
use std::{env, fs};

use sarek_codegen::c::{cuda, glsl, opencl};
use sarek_codegen::vulkan::Options;
use sarek_ir::ir::{Language, Module};
use sarek_legalise::Exact;
use sarek_test_support::{TempFile, output, run, tool};

/// CUDA C, OpenCL C and GLSL, with default options.
fn sources(module: &Module) -> [String; 3] {
    [
        cuda::emit(module, 70).unwrap().text,
        opencl::emit(module, &Default::default()).unwrap().0.text,
        glsl::emit(module, &Options::default()).unwrap().text,
    ]
}

/// Set `SAREK_TEST_BLESS` to rewrite them. The IR is that of the PTX snapshots.
#[test]
fn output_matches_the_snapshots() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
    let read = |path: &str| fs::read_to_string(path).unwrap().replace('\r', "");
    for name in ["saxpy", "block_sum"] {
        let module =
            sarek_ir::text::parse(&read(&format!("{tests}/ptx/snapshots/{name}.sir"))).unwrap();
        for (text, extension) in sources(&module).into_iter().zip(["cu", "cl", "comp"]) {
            let path = format!("{tests}/c/snapshots/{name}.{extension}");
            if env::var_os("SAREK_TEST_BLESS").is_some() {
                fs::write(&path, &text).unwrap();
            }
            assert_eq!(text, read(&path));
        }
    }
}

#[test]
fn glslang_takes_every_kernel_for_a_poor_device_and_a_rich_one() {
    let mut rich = Options::default();
    (rich.int64, rich.narrow_storage) = (true, true);
    (rich.atomic_f32, rich.atomic_f64) = ([true; 2], [true; 2]);
    (rich.f32.exact, rich.f64.exact) = (Exact::ALL, Exact::ALL);
    let Some(glslang) = tool(&["SAREK_TEST_GLSLANG"], "glslangValidator") else { return };
    let binary = TempFile::new("spv", "");
    let kernels = corpus::all(Language::Glsl).into_iter().chain([corpus::subgroups()]);
    for (module, options) in
        kernels.flat_map(|module| [(module.clone(), Options::default()), (module, rich)])
    {
        let source = TempFile::new("comp", glsl::emit(&module, &options).unwrap().text);
        let mut glslang = Command::new(&glslang);
        glslang.args(["--quiet", "--target-env", "vulkan1.1", "-o"]);
        let log = output(glslang.args([binary.path(), source.path()]));
        assert!(!log.contains("WARNING"), "{}: {log}", module.name);
    }
}

/// No OpenCL driver of the tests has subgroups.
#[test]
fn clang_takes_the_subgroups_of_opencl() {
    let Some(clang) = tool(&["SAREK_CLANG"], "clang") else { return };
    let text = opencl::emit(&corpus::subgroups(), &Default::default()).unwrap().0.text;
    assert!(text.contains("sub_group_ballot") && text.contains(opencl::SUBGROUP_SIZE), "{text}");
    let source = TempFile::new("cl", text);
    let size = format!("-D{}=64u", opencl::SUBGROUP_SIZE);
    for options in [["-cl-std=CL2.0", &size], ["-cl-std=CL3.0", "-O0"]] {
        let mut command = Command::new(&clang);
        run(command.args(["-target", "spir64", "-fsyntax-only"]).args(options).arg(source.path()));
    }
}
