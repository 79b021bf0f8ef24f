//! Code for other programs. Emitting has naga validate it.

use std::fs;

use sarek::ErrorKind::{Compile, Refused};
use sarek::build::{Bundle, Profile};
use sarek::prelude::*;
use sarek_test_support::TempFolder;
use serde_json::{Value, json};

use super::{assert_error, hash};

fn text(kernel: Kernel, target: Target) -> String {
    String::from_utf8(kernel.emit(target).unwrap().as_bytes().to_vec()).unwrap()
}

/// Its names are WGSL's, Metal's and Sarek's own. A failed check makes the block vote.
#[kernel]
#[allow(clippy::needless_range_loop)]
fn tiles(select: f32, device: &[f32], sk_fault: &mut [f32]) {
    let (votes, main) = (shared::<[f32; 2]>(), dynamic_shared::<f32>());
    let thread = thread_idx().x;
    for größe in 0..device.len() {
        (votes[thread % 2], main[thread]) = (select, device[größe]);
        barrier();
        sk_fault[global_id()] += votes[1] * main[0];
        barrier();
    }
}

#[kernel]
fn doubles(x: &mut [f64]) {
    x[0] += 1.0;
}

#[kernel]
fn publishes(flag: &[Atomic<u32>]) {
    flag[0].store_release(1, Scope::Device);
}

#[test]
fn wgsl_has_the_users_names_and_no_extensions() {
    let code = text(tiles::kernel(), Target::Wgsl);
    for piece in ["var<storage, read> device_:", "select_: u32", "// emitting.rs:", "fn main("] {
        assert!(code.contains(piece), "no `{piece}` in\n{code}");
    }
    assert!(!text(hash::kernel(), Target::Wgsl).contains("u64"));
    assert!(text(hash::kernel(), Target::Msl).contains("ulong"));
}

/// A browser refuses a barrier that depends on any other load of shared memory.
#[test]
fn only_a_blocks_own_votes_are_uniform_loads() {
    let code = text(tiles::kernel(), Target::Wgsl);
    assert!(code.contains("workgroupUniformLoad(&votes_["), "{code}");
    assert_eq!(code.matches("workgroupUniformLoad").count(), 1, "{code}");
}

#[test]
fn subgroups_have_the_directives_that_browsers_ask_for() {
    #[kernel]
    fn total(x: &mut [u32]) {
        x[global_id()] = subgroup::sum(x[global_id()]);
    }
    assert!(text(total::kernel(), Target::Wgsl).starts_with("enable subgroups;"));
    assert!(text(total::kernel(), Target::Msl).contains("simd_shuffle"));
}

#[test]
fn what_webgpu_lacks_is_refused_with_its_line() {
    let folder = TempFolder::empty();
    for (kernel, words) in [(doubles::kernel(), "fp64"), (publishes::kernel(), "a fence")] {
        for target in [Target::Wgsl, Target::Msl] {
            assert_error(kernel.emit(target), Compile, words);
            assert_error(kernel.emit(target), Compile, "emitting.rs:");
        }
        assert_error(
            Bundle::new().kernel(kernel).profile(Profile::webgpu()).export(&*folder),
            Refused,
            words,
        );
    }
}

#[test]
fn the_manifest_says_how_to_call_both() {
    let folder = TempFolder::empty();
    let bundle = Bundle::new().kernel(tiles::kernel()).targets([Target::Wgsl, Target::Msl]);
    bundle.profile(Profile::webgpu()).export(&*folder).unwrap();
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    let manifest: Value = serde_json::from_str(&read("manifest.json")).unwrap();
    let [wgsl, msl] = [0, 1].map(|at| &manifest["kernels"][0]["code"][at]);
    assert_eq!((&wgsl["file"], &msl["file"]), (&json!("tiles.wgsl"), &json!("tiles.metal")));

    let bindings = json!([
        { "binding": 0, "is": "buffer", "parameter": 1 },
        { "binding": 1, "is": "buffer", "parameter": 2 },
        { "binding": 2, "is": "fault" },
        { "binding": 3, "is": "arguments" },
    ]);
    assert_eq!(wgsl["calling"]["bindings"], bindings);
    let (code, words) = (read("tiles.wgsl"), wgsl["calling"]["words"].as_array().unwrap());
    let members = code.split(['{', '}']).nth(1).unwrap();
    let select = members.split(',').position(|member| member.contains("select_")).unwrap();
    assert_eq!(words[0], json!({ "is": "zero" }));
    assert_eq!(words[select], json!({ "is": "value", "parameter": 0, "word": 0 }));

    let (code, calling) = (read("tiles.metal"), &msl["calling"]);
    assert!(code.contains(&format!("kernel void {}(", msl["entry"].as_str().unwrap())), "{code}");
    assert_eq!(calling["bindings"][4], json!({ "binding": 4, "is": "sizes" }));
    assert_eq!(code.matches("[[buffer(").count(), 5, "{code}");
    let shared = calling["threadgroup_bytes"].as_array().unwrap();
    assert_eq!((shared.len(), code.matches(", threadgroup ").count()), (3, 3), "{code}");
    assert_eq!(shared.iter().map(|bytes| bytes.as_u64().unwrap()).sum::<u64>(), 16 << 10);
}
