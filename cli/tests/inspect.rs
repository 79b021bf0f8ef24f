//! `sarek inspect`, run as a user runs it.

use std::process::{Command, Output};

use sarek_abi_tests::{OPENCL_C, PTX, clang, ptxas};
use sarek_test_support::TempFile;
use serde_json::{Value, json};

fn inspect(file: &[u8], options: &str) -> Output {
    let (file, mut command) =
        (TempFile::new("bin", file), Command::new(env!("CARGO_BIN_EXE_sarek")));
    command.arg("inspect").arg(file.path()).args(options.split_whitespace()).output().unwrap()
}

/// What it prints, with each run of blanks as one space.
#[track_caller]
fn words(file: &[u8], options: &str) -> String {
    let Output { status, stdout, stderr } = inspect(file, options);
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn facts(file: &[u8], options: &str, expected: &[(&str, Value)]) -> Value {
    let all: Value = serde_json::from_str(&words(file, &format!("--json {options}"))).unwrap();
    for (pointer, value) in expected {
        assert_eq!(all.pointer(pointer), Some(value), "{pointer}");
    }
    all
}

#[track_caller]
fn refused(file: &[u8], options: &str, code: i32, why: &str) {
    let Output { status, stdout, stderr } = inspect(file, options);
    let message = String::from_utf8(stderr).unwrap();
    assert!(status.code() == Some(code) && stdout.is_empty() && message.contains(why), "{message}");
}

/// The values of the fields with these `names`.
fn fields<const N: usize>(format: &Value, names: [&str; N]) -> [u64; N] {
    let all = format["fields"].as_array().unwrap();
    names.map(|name| {
        all.iter().find(|field| field["name"] == name).unwrap()["value"].as_u64().unwrap()
    })
}

#[test]
fn a_cubin_is_explained() {
    let Some(cubin) = ptxas(PTX, "-arch sm_90a") else { return };
    let all = facts(&cubin, "", &[("/target", json!("sm_90a"))]);
    assert_eq!(all["kernels"].as_array().unwrap().len(), 4);
    let options = "--kernel busy --block 32,2 --shared 30000 --threads 1000,3";
    let expected = [
        ("/kernels/0/name", json!("busy")),
        ("/kernels/0/shared_bytes", json!(400)),
        ("/kernels/0/local_bytes", json!(256)),
        ("/kernels/0/parameters/2", json!({"offset": 16, "size": 48})),
        ("/kernels/0/occupancy/blocks", json!(7)),
        ("/kernels/0/occupancy/limited_by", json!(["shared memory"])),
        ("/kernels/0/descriptor/version", json!("4.0")),
    ];
    let kernel = &facts(&cubin, options, &expected)["kernels"][0];
    let names = ["GRID_WIDTH", "GRID_HEIGHT", "CTA_THREAD_DIMENSION1", "REGISTER_COUNT"];
    assert_eq!(
        fields(&kernel["descriptor"], names),
        [32, 2, 2, kernel["registers"].as_u64().unwrap()]
    );
    let text = words(&cubin, options);
    for line in [
        "shared memory 400 B",
        "occupancy: 21%",
        "limited by shared memory",
        "BARRIER_COUNT 1215:1211 4",
    ] {
        assert!(text.contains(line), "{text}");
    }

    refused(&cubin, "--kernel idle", 1, "\"busy\"");
    refused(&cubin, "--kernel busy --grid 1,65536", 1, "kernel `busy`: the grid's height");
    refused(&cubin, "--kernel busy --grid 1 --block 512", 1, "at most 256");
    refused(&cubin[..cubin.len() - 1], "--json", 1, "damaged");
    let turing = ptxas(PTX, "-arch sm_75").unwrap();
    facts(&turing, "--kernel empty", &[("/kernels/0/occupancy/max_subgroups", json!(32))]);
    refused(&turing, "--grid 1", 1, "descriptor for sm_75");
}

#[test]
fn a_code_object_is_explained() {
    let options = "-mcpu=gfx90a:xnack- -mcode-object-version=4 -cl-std=CL2.0";
    let Some(object) = clang(OPENCL_C, options) else { return };
    let expected = [
        ("/target", json!("gfx90a")),
        ("/target_id", json!("gfx90a:xnack-")),
        ("/code_object_version", json!(4)),
        ("/kernels/0/name", json!("busy")),
        ("/kernels/0/kernarg_size", json!(96)),
        ("/kernels/0/group_segment_size", json!(400)),
        ("/kernels/0/parameters/1/kind", json!("dynamic_shared_pointer")),
        ("/kernels/1/private_segment_size", json!(0)),
        ("/kernels/1/occupancy/block", json!([64, 2, 1])),
    ];
    facts(&object, "", &expected);
    let options = "--kernel busy --block 16x16 --threads 20x5 --shared 8";
    let masks = [("/kernels/0/grid/last_masks", json!(["0xf000f000f000f", "0xf"]))];
    let packet = &facts(&object, options, &masks)["kernels"][0]["packet"];
    let names = [
        "header.type",
        "setup.dimensions",
        "workgroup_size_y",
        "grid_size_x",
        "group_segment_size",
    ];
    assert_eq!(fields(packet, names), [2, 2, 16, 20, 408]);
    assert!(words(&object, "--grid 3").contains("grid_size_x 127:96 768 (0x300)"));

    refused(&object, "--grid 1 --block 64", 1, "kernel `fixed`");
    refused(&object, "--grid 4294967295", 1, "32 bits");
    refused(&object[..200], "", 1, "damaged");
}

#[test]
fn other_files_and_wrong_options_are_refused() {
    let others: [(&[u8], _); 5] = [
        (b"", "not an ELF file"),
        (PTX.as_bytes(), "`ptxas`"),
        (b"\x50\xed\x55\xba", "fatbin"),
        (b"__CLANG_OFFLOAD_BUNDLE__", "unbundle"),
        (&[&b"\x7fELF"[..], &[0; 60]].concat(), "another machine"),
    ];
    for (file, why) in others {
        refused(file, "--json", 1, why);
    }
    let wrong = [
        "--block 0",
        "--block 1,2,3,4",
        "--grid -1",
        "--shared 1k",
        "--grid",
        "--grid 1 --threads 1",
    ];
    for options in wrong.into_iter().chain(["another", "--blocks 1"]) {
        refused(b"", options, 2, "sarek inspect --help");
    }
}
