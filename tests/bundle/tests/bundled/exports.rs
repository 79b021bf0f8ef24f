//! The files for other programs.

use std::fs;
use std::path::Path;

use sarek::build::Bundle;
use sarek::prelude::*;
use sarek_test_support::TempFolder;
use serde_json::{Value, json};

use super::has_ptxas;
use sarek_bundle_tests::kernels::*;

fn manifest(folder: &Path) -> Value {
    serde_json::from_slice(&fs::read(folder.join("manifest.json")).unwrap()).unwrap()
}

#[test]
fn another_process_writes_the_same_bytes() {
    let (first, second) = (TempFolder::empty(), TempFolder::empty());
    [&first, &second].iter().for_each(|folder| bundle().export(&***folder).unwrap());
    assert_eq!(first.names().len(), 9 * 6 + 1);
    for name in first.names() {
        assert!(fs::read(first.join(&name)).unwrap() == fs::read(second.join(&name)).unwrap());
    }
    // PTX holds the file's path, which the build script spells in its own way.
    let built = Path::new(env!("OUT_DIR")).join("sarek-bundle");
    for name in
        first.names().iter().filter(|name| name.starts_with("reverse") && !name.ends_with("ptx"))
    {
        assert!(
            fs::read(first.join(name)).unwrap() == fs::read(built.join(name)).unwrap(),
            "{name}"
        );
    }
}

#[test]
fn the_manifest_tells_how_to_call_each_file() {
    let folder = TempFolder::empty();
    fs::write(folder.join("notes.txt"), "mine").unwrap();
    let kernels =
        Bundle::new().kernel(saxpy::kernel()).kernel(admit::kernel()).kernel(saxpy::kernel());
    kernels.targets([Target::Ptx, Target::SpirV]).export(&*folder).unwrap();
    let names = ["admit.ptx", "admit.spv", "manifest.json", "notes.txt", "saxpy.ptx", "saxpy.spv"];
    assert_eq!(folder.names(), names);
    let emitted = saxpy::kernel().emit(Target::SpirV).unwrap();
    assert!(fs::read(folder.join("saxpy.spv")).unwrap() == emitted.as_bytes());

    let manifest = manifest(&folder);
    let (saxpy, admit) = (&manifest["kernels"][0], &manifest["kernels"][1]);
    assert_eq!(manifest["version"], 1);
    assert_eq!(
        saxpy["parameters"],
        json!([
            {"name": "a", "kind": "value", "bytes": 4, "type": "f32"},
            {"name": "x", "kind": "buffer", "writable": false, "element_bytes": 4, "type": "f32"},
            {"name": "y", "kind": "buffer", "writable": true, "element_bytes": 4, "type": "f32"},
        ])
    );
    assert_eq!(
        saxpy["code"][0],
        json!({
            "target": "ptx", "architecture": null, "file": "saxpy.ptx", "entry": "sarek_saxpy",
            "calling": {"block": {"bytes": 96, "offsets": [48, 56, 72]}},
        })
    );
    let binding = json!({"binding": 1, "is": "buffer", "parameter": 2});
    assert_eq!(saxpy["code"][1]["calling"]["bindings"][1], binding);
    assert_eq!(
        admit["parameters"][0]["type"],
        json!({"name": "Point", "bytes": 8, "fields": [
            {"name": "x", "offset": 0, "type": "u8"}, {"name": "y", "offset": 4, "type": "i32"},
        ]})
    );
    let fault = admit["faults"].as_array().unwrap().last().unwrap();
    assert!(fault["text"][0].as_str().unwrap().starts_with('"'), "{fault}");
}

#[test]
fn each_architecture_has_its_ptx_and_its_cubin() {
    if !has_ptxas() {
        return;
    }
    let folder = TempFolder::empty();
    let bundle = Bundle::new().kernel(saxpy::kernel()).targets([Target::Ptx]);
    bundle.architectures(["sm_80", "sm_90"]).cubins().export(&*folder).unwrap();
    let files =
        ["sm_80.cubin", "sm_80.ptx", "sm_90.cubin", "sm_90.ptx"].map(|end| format!("saxpy.{end}"));
    assert_eq!(folder.names()[1..], files);
    assert!(fs::read(folder.join(&files[2])).unwrap().starts_with(b"\x7fELF"));
    assert!(fs::read_to_string(folder.join(&files[3])).unwrap().contains(".target sm_90"));
}
