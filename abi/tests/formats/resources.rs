//! `Kernel::resources`, and budgets.

use std::env;

use sarek::ErrorKind;
use sarek::resources::{Budget, Limit};
use sarek_test_support::{TempFile, output, this_test};

use crate::kernels::{approximate, histogram, hungry, report, saxpy, tiled, varied};
use crate::{or_skip, says};

const ARCHS: [&str; 2] = ["sm_90", "gfx90a"];

#[test]
fn a_lean_kernel_fills_the_gpu_and_keeps_a_strict_budget() {
    for arch in ["sm_90a", "sm_100f", "gfx1030", "gfx90a:xnack-"] {
        let found = or_skip!(report(saxpy::kernel(), arch));
        assert!((1..=32).contains(&found.registers), "{found}");
        assert_eq!(
            (found.spill_bytes, found.local_bytes, found.shared_bytes),
            (0, 0, 0),
            "{found}"
        );
        assert_eq!(found.scalar_registers.is_some(), arch.starts_with("gfx"));
        let occupancy = found.occupancy(256, 0).unwrap();
        assert!(occupancy.percent() == 100 && occupancy.limited_by.contains(&Limit::Subgroups));
        assert_eq!(found.occupancy(2048, 0).unwrap().limited_by[0], Limit::BlockSize);
        let budget = Budget::new().no_spills().max_local_bytes(0).max_shared_bytes(0);
        budget.max_registers(found.registers).min_occupancy(100, 256).check(&found).unwrap();
        says(
            budget.max_registers(found.registers - 1).check(&found),
            &["`saxpy`", arch, "registers"],
        );
    }
}

#[test]
fn shared_memory_is_the_kernels_own_and_limits_occupancy() {
    // 228 KiB hold 11 blocks with their reserved KiB, and 64 KiB hold 3.
    for (arch, blocks) in ARCHS.into_iter().zip([11, 3]) {
        let found = or_skip!(report(tiled::kernel(), arch));
        assert!((20_000..=20_016).contains(&found.shared_bytes), "{found}");
        let occupancy = found.occupancy(64, 0).unwrap();
        assert_eq!((occupancy.blocks, occupancy.limited_by), (blocks, vec![Limit::SharedMemory]));
        assert_eq!(found.occupancy(64, u32::MAX).unwrap().blocks, 0);
        let budget = Budget::new().max_shared_bytes(16_384).min_occupancy(50, 64);
        says(budget.check(&found), &["where 16384", "limited by shared memory", "50%"]);
    }
}

#[test]
fn an_array_is_not_a_spill_and_a_spill_is_over_budget() {
    for arch in ["sm_90", "gfx900"] {
        let array = or_skip!(report(histogram::kernel(), arch));
        assert!(array.spill_bytes == 0 && array.local_bytes >= 400, "{array}");
        let spilled = report(hungry::kernel::<56>(), arch).unwrap();
        assert!(spilled.registers >= 250 && spilled.spill_bytes > 0, "{spilled}");
        assert_eq!(spilled.max_threads_per_block, 256);
        assert_eq!(spilled.occupancy(256, 0).unwrap().limited_by, [Limit::Registers]);
        let error = Budget::new().no_spills().check(&spilled).unwrap_err();
        assert_eq!((error.kind(), error.kernel()), (ErrorKind::Refused, Some("hungry")));
        assert!(error.to_string().contains(&format!("{} bytes of spills", spilled.spill_bytes)));
    }
}

#[test]
fn every_built_in_of_opencl_is_inlined_for_amd() {
    for (kernel, arch) in [
        (varied::kernel(), "gfx90a"),
        (varied::kernel(), "gfx1100"),
        (approximate::kernel(), "gfx1030"),
    ] {
        let found = or_skip!(report(kernel, arch));
        assert!(found.registers < 100 && found.local_bytes < 64, "{found}");
    }
}

#[test]
fn a_wrong_architecture_is_an_error() {
    for arch in ["", "h100", "sm_", "sm_9x", "sm_90af", "sm_90 -o", "gfx900 -v", "é", "sm_50"] {
        let error = saxpy::kernel().resources(arch).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    }
    for (known, unknown) in ARCHS.into_iter().zip(["sm_99", "gfx999"]) {
        or_skip!(report(saxpy::kernel(), known));
        says(saxpy::kernel().resources(unknown), &["`saxpy`", unknown]);
    }
}

#[test]
fn a_missing_tool_says_what_to_install() {
    if let Ok(problem) = env::var("SAREK_TEST_PROBLEM") {
        says(saxpy::kernel().resources("sm_90"), &[&problem, "ptxas"]);
        says(saxpy::kernel().resources("gfx900"), &[&problem, "clang"]);
        return println!("the child ran");
    }
    let (ptxas, clang) = (TempFile::new("ptxas", "text"), TempFile::new("clang", "text"));
    let missing = ["/nonexistent"; 2].map(std::path::Path::new);
    for ([ptxas, clang], problem) in
        [(missing, "Install"), ([ptxas.path(), clang.path()], "cannot run")]
    {
        let mut child = this_test();
        child
            .env("SAREK_PTXAS", ptxas)
            .env("SAREK_CLANG", clang)
            .env("SAREK_TEST_PROBLEM", problem);
        assert!(output(&mut child).contains("the child ran"));
    }
}
