//! What others' compilers make of these kernels. It needs no GPU.

use std::process::Command;

use sarek::coopmat::{A, Accumulator, B, Matrix};
use sarek::prelude::*;
use sarek_codegen::c::cuda;
use sarek_ir::ir::Op;
use sarek_test_support::{TempFile, build, run};

use super::{ampere, hopper, portable};
use crate::sass::{assemble, examine_sass, specialised, tool_for_cpu};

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
        assemble(kernel.emit(Target::Ptx).unwrap().as_bytes(), arch);
    }
}

/// Lavapipe runs none of these shapes, nor `bf16`.
#[test]
fn shaders_for_a_gpus_shapes_are_valid() {
    let Some(validator) = tool_for_cpu("SAREK_TEST_SPIRV_VAL", "spirv-val") else { return };
    let Some(glslang) = tool_for_cpu("SAREK_TEST_GLSLANG", "glslangValidator") else { return };
    for kernel in [
        portable::product::kernel::<bf16, f32, 16, 8, 16>(),
        portable::product::kernel::<u8, u32, 16, 8, 16>(),
        portable::steps::kernel::<16>(),
    ] {
        let binary = TempFile::new("spv", kernel.emit(Target::SpirV).unwrap().as_bytes());
        run(Command::new(&validator).args(["--target-env", "vulkan1.2"]).arg(binary.path()));
        let source = TempFile::new("comp", kernel.emit(Target::Glsl).unwrap().as_bytes());
        build(&glslang, "--target-env vulkan1.2", &source);
    }
}
