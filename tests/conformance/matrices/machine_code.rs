//! What others' compilers make of these kernels. It needs no GPU.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sarek::coopmat::{A, Accumulator, B, Matrix};
use sarek::prelude::*;
use sarek_codegen::c::cuda;
use sarek_codegen::ptx;
use sarek_cuda::Nvrtc;
use sarek_ir::ir::{Dialect, MatrixUnit, Module, Op};
use sarek_ir::passes::{Geometry, Schedule};
use sarek_runtime::Lowered;

use super::{ampere, hopper, portable};

/// The inner loops of a product: each of four subgroups has 32 by 32 sums.
#[kernel]
fn tiled(steps: usize, a: &[bf16], b: &[bf16], out: &mut [f32]) {
    let (left, right) = (shared::<[bf16; 64 * 72]>(), shared::<[bf16; 64 * 72]>());
    let (thread, mut sums) = (thread_idx().x, [[Matrix::<Accumulator, f32, 16, 16>::zero(); 2]; 2]);
    let (top, side) = (thread / 64 * 32, thread / 32 % 2 * 32);
    for step in 0..steps {
        for piece in 0..4 {
            let (row, column) = (piece * 16 + thread / 8, thread % 8 * 8);
            let from = step * 4096 + row * 64 + column;
            sarek::nvidia::copy_async(left, row * 72 + column, a, from, 8);
            sarek::nvidia::copy_async(right, row * 72 + column, b, from, 8);
        }
        sarek::nvidia::commit_copies();
        sarek::nvidia::wait_copies::<0>();
        barrier();
        for k in (0..4).map(|k| 16 * k) {
            for i in 0..2 {
                let x = Matrix::<A, bf16, 16, 16>::load(left, (top + 16 * i) * 72 + k, 72);
                for j in 0..2 {
                    let y = Matrix::<B, bf16, 16, 16>::load(right, k * 72 + side + 16 * j, 72);
                    sums[i][j].multiply_add(x, y);
                }
            }
        }
        barrier();
    }
    for i in 0..2 {
        for j in 0..2 {
            sums[i][j].store(out, (top + 16 * i) * 64 + side + 16 * j, 64);
        }
    }
}

/// The kernel as a launch of one block with ample, aligned buffers gets it.
fn specialised(kernel: Kernel, threads: u32, dialect: Dialect) -> Module {
    let def = sarek::__private::definition(kernel);
    let lowered = Lowered::for_target(def, Some(MatrixUnit::Nvidia), &"NVIDIA").unwrap();
    let geometry = Geometry { extent: [threads.into(), 1, 1], block: Some([threads, 1, 1]) };
    let facts = lowered.likely(Some(geometry))[0];
    let module = lowered.specialise(&facts, Schedule::Threads, Some(dialect)).unwrap();
    let text = module.to_string();
    assert_eq!(sarek_ir::text::parse(&text).unwrap().to_string(), text);
    module
}

/// The tool that `variable` names. These tests run once, in the suite's plain run on the CPU.
fn tool(variable: &str) -> Option<PathBuf> {
    if sarek_tests::device().backend() != "cpu" || env::var_os("SAREK_TEST_LIMITED").is_some() {
        eprintln!("skipped: this is tested on `cpu`");
        return None;
    }
    let found = env::var_os(variable).map(PathBuf::from);
    assert!(found.is_some() || env::var_os("CI").is_none(), "{variable} is not set");
    found.is_none().then(|| eprintln!("skipped: {variable} is not set"));
    found
}

/// What a program writes to both streams.
fn run(program: &Path, args: &[&str], file: &Path) -> String {
    let output = Command::new(program).args(args).arg(file).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

/// `ptxas` would tell of serialised products, and of `setmaxnreg` ignored. It may add a wait before a
/// thread ends for another's fault, which is its note C7517.
fn assemble(ptxas: &Path, arch: &str, source: &Path) {
    let cubin = source.with_extension("cubin");
    let log = run(ptxas, &["-arch", arch, "-o", cubin.to_str().unwrap()], source);
    assert!(
        log.lines().count() <= 1 && log.lines().all(|line| line.contains("C7517")),
        "{source:?}: {log}"
    );
}

/// Checks that both routes give SASS with all of `wanted` and none of `unwanted`, nor any spill.
fn assert_sass(kernel: Kernel, threads: u32, wanted: &[&str], unwanted: &[&str]) {
    examine_sass(kernel, threads, |route, sass| {
        for name in wanted {
            assert!(sass.contains(name), "{route} has no {name}:\n{sass}");
        }
        for name in unwanted.iter().chain(&["STL", "LDL"]) {
            assert!(!sass.contains(name), "{route} has {name}:\n{sass}");
        }
    });
}

/// Shows `examine` each route's name and SASS.
fn examine_sass(kernel: Kernel, threads: u32, examine: impl Fn(&str, &str)) {
    let (Some(ptxas), Some(nvdisasm)) = (tool("SAREK_TEST_PTXAS"), tool("SAREK_TEST_NVDISASM"))
    else {
        return;
    };
    let source =
        env::temp_dir().join(format!("sarek-{}-{}.ptx", std::process::id(), kernel.name()));
    let (cubin, options) =
        (source.with_extension("cubin"), ptx::Options::for_device(90, 13_000).unwrap());
    let check = |route: &str| examine(route, &run(&nvdisasm, &["--print-code"], &cubin));
    let module = specialised(kernel, threads, options.dialect());
    let arch = if module.hardware.is_specific() { "sm_90a" } else { "sm_90" };
    fs::write(&source, ptx::emit(&module, &options).unwrap().text).unwrap();
    assemble(&ptxas, arch, &source);
    check("PTX");

    if tool("SAREK_NVRTC").is_some() {
        let text = cuda::emit(&specialised(kernel, threads, cuda::dialect(90)), 90).unwrap().text;
        let target = format!("--gpu-architecture={arch}");
        fs::write(
            &cubin,
            Nvrtc::get().unwrap().compile(&text, None, 90, &[&target]).unwrap().image,
        )
        .unwrap();
        check("CUDA C");
    }
    [source, cubin].iter().for_each(|file| fs::remove_file(file).unwrap());
}

#[test]
fn a_tiled_product_has_no_checks_and_only_whole_loads() {
    let module = specialised(tiled::kernel(), 128, cuda::dialect(90));
    assert!(!module.any(|_, inst| matches!(inst.op, Op::Check { .. })), "{module}");
    let wanted = ["HMMA.16816.F32.BF16", "LDSM.16.M88.4", "LDSM.16.MT88.4", "LDGSTS", "STG.E.64"];
    assert_sass(tiled::kernel(), 128, &wanted, &["LDS.U16", "PRMT"]);
}

#[test]
fn a_pipeline_keeps_its_products_in_flight() {
    let wanted = [
        "HGMMA.64x128x16.F32.BF16",
        "WARPGROUP.DEPBAR.LE gsb0, 0x1",
        "UTMALDG.3D.MULTICAST",
        "SYNCS",
        "USETMAXREG",
    ];
    assert_sass(hopper::pipeline::kernel::<2, false>(), 384, &wanted, &[]);
}

#[test]
fn every_instruction_assembles() {
    let Some(ptxas) = tool("SAREK_TEST_PTXAS") else { return };
    let source = env::temp_dir().join(format!("sarek-{}-instructions.ptx", std::process::id()));
    let cubin = source.with_extension("cubin");
    for (kernel, arch) in [
        (portable::product::kernel::<f16, f16, 16, 8, 8>(), "sm_80"),
        (portable::product::kernel::<f32, f32, 16, 16, 8>(), "sm_80"),
        (portable::product::kernel::<i8, i32, 16, 16, 32>(), "sm_80"),
        (portable::product::kernel::<u8, u32, 16, 8, 16>(), "sm_120"),
        (portable::steps::kernel::<16>(), "sm_80"),
        (ampere::copies::kernel(), "sm_80"),
        (hopper::moves_a_tile::kernel(), "sm_90"),
        (hopper::one_product::kernel::<1, true>(), "sm_90a"),
        (hopper::one_product::kernel::<2, true>(), "sm_90a"),
    ] {
        fs::write(&source, kernel.emit(Target::Ptx).unwrap().as_bytes()).unwrap();
        assemble(&ptxas, arch, &source);
    }
    [source, cubin].iter().for_each(|file| fs::remove_file(file).unwrap());
}

/// Lavapipe runs none of these shapes, nor `bf16`.
#[test]
fn shaders_for_a_gpus_shapes_are_valid() {
    let (Some(validator), Some(glslang)) =
        (tool("SAREK_TEST_SPIRV_VAL"), tool("SAREK_TEST_GLSLANG"))
    else {
        return;
    };
    let source = env::temp_dir().join(format!("sarek-{}-matrices.comp", std::process::id()));
    let binary = source.with_extension("spv");
    for kernel in [
        portable::product::kernel::<bf16, f32, 16, 8, 16>(),
        portable::product::kernel::<u8, u32, 16, 8, 16>(),
        portable::steps::kernel::<16>(),
    ] {
        fs::write(&binary, kernel.emit(Target::SpirV).unwrap().as_bytes()).unwrap();
        run(&validator, &["--target-env", "vulkan1.2"], &binary);
        fs::write(&source, kernel.emit(Target::Glsl).unwrap().as_bytes()).unwrap();
        run(&glslang, &["--target-env", "vulkan1.2", "-o", binary.to_str().unwrap()], &source);
    }
    [source, binary].iter().for_each(|file| fs::remove_file(file).unwrap());
}

/// The others in its warp could not come to such a meeting until it had reported.
#[test]
fn a_thread_reports_its_fault_without_meeting_its_warp() {
    examine_sass(crate::faults::hangs::wait_between_checks::kernel(), 64, |route, sass| {
        let report = sass.find("CALL").or(sass.find("ATOMG")).unwrap();
        assert!(!sass[..report].contains("BSYNC"), "{route}:\n{sass}");
    });
}
