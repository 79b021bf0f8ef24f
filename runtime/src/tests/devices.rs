use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sarek_test_support::{TempFolder, passes, this_test};

use super::mock::{self, Mock, Named};
use super::*;
use crate::backend::{Backend, Driver};
use crate::{Buffer, Device, Event, Registry, Stream, View, ViewMut, dump};

fn registry(gpus: Result<Vec<Mock>>) -> Registry {
    let cpu = Named("cpu", Ok(vec![Mock::new(|has| has.is_cpu = true)]));
    Registry::new(vec![Box::new(Named("gpu", gpus)), Box::new(cpu)])
}

fn old_and_new() -> Registry {
    registry(Ok(vec![Mock::new(|has| has.compute_capability = Some((3, 5))), Mock::new(|_| {})]))
}

#[test]
fn handles_can_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(Device, Stream, Event, Error, Buffer<f32>, View<f32>, ViewMut<f32>)>();
}

#[test]
fn the_best_device_is_a_usable_gpu_else_the_cpu() {
    assert_eq!(old_and_new().best_given("").unwrap().to_string(), "gpu:1 (Mock)");
    let broken = registry(Err(Error::new(ErrorKind::NoDevice, "no driver")));
    assert_eq!(broken.best_given("").unwrap().backend(), "cpu");
    assert_eq!(broken.all().count(), 1);
    expect(broken.open("gpu"), ErrorKind::NoDevice, &["`gpu`", "no driver"]);
}

#[test]
fn a_requested_device_is_given_or_is_an_error() {
    let registry = old_and_new();
    assert_eq!(registry.best_given("cpu").unwrap().backend(), "cpu");
    expect(registry.best_given("gpu"), ErrorKind::NoDevice, &["SAREK_DEVICE", "too old"]);
    expect(registry.best_given("gpv"), ErrorKind::NoDevice, &["`gpv`", "`gpu`, `cpu`"]);
    expect(registry.open("gpu:2"), ErrorKind::NoDevice, &["has 2"]);
    for spec in ["gpu:", "gpu:-1", "gpu:one", "gpu:1:1"] {
        expect(registry.open(spec), ErrorKind::InvalidArgument, &[spec]);
    }
}

#[test]
fn a_backend_is_probed_only_when_it_is_needed() {
    static PROBES: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Backend for Counted {
        fn name(&self) -> &'static str {
            "second"
        }
        fn devices(&self) -> Result<Vec<Arc<dyn Driver>>> {
            PROBES.fetch_add(1, Relaxed);
            Ok(Vec::new())
        }
    }
    let mock = Mock::new(|_| {});
    let [gpu, cpu] = ["gpu", "cpu"].map(|name| Box::new(Named(name, Ok(vec![mock.clone()]))));
    let registry = Registry::new(vec![gpu, Box::new(Counted), cpu]);
    assert_eq!(registry.best_given("").unwrap().backend(), "gpu");
    registry.open("cpu").unwrap().sync().unwrap();
    assert!(PROBES.load(Relaxed) == 0 && mock.world().queues.is_empty());
    assert_eq!(registry.all().count(), 2);
    expect(registry.open("second"), ErrorKind::NoDevice, &["found no device"]);
    assert_eq!(PROBES.load(Relaxed), 1);
}

#[test]
fn handles_to_one_device_share_buffers() {
    let registry = old_and_new();
    let (first, second) = (registry.open("gpu:1").unwrap(), registry.open("gpu:1").unwrap());
    assert_eq!(first.id(), second.id());
    assert_ne!(first.id(), registry.open("cpu").unwrap().id());
    let (x, mut y) = (first.upload(&[4]).unwrap(), second.zeros(1).unwrap());
    step(&second.without(sarek_ir::Feature::Fp64), 0, &x, &mut y);
    assert_eq!(y.to_vec().unwrap(), [5]);
}

#[test]
fn another_devices_buffers_and_events_are_refused() {
    let ((here, _), (there, _)) = (mock::device(), mock::device());
    let (x, mut y) = (there.upload(&[4]).unwrap(), here.zeros(1).unwrap());
    let launched = step_on(&here, Grid::threads(1), 0, &x, &mut y);
    expect(launched, ErrorKind::InvalidArgument, &["`step`", "a buffer of"]);
    let elapsed = here.record().unwrap().elapsed_since(&there.record().unwrap());
    expect(elapsed, ErrorKind::InvalidArgument, &["event"]);
}

#[test]
fn a_gpu_does_not_run_unoptimised_code() {
    expect(mock::device().0.unoptimised(), ErrorKind::InvalidArgument, &["cpu"]);
}

#[test]
fn sarek_dump_writes_each_stage_as_text() {
    if std::env::var_os("SAREK_DUMP").is_some() {
        let def = kernel("dumped", "entry \"dumped\" {}");
        return launch(&mock::device().0, def, Grid::threads(1), &[]).unwrap();
    }
    let dump = TempFolder::empty();
    passes(this_test().env("SAREK_DUMP", &*dump));
    let files = dump.files("ir");
    for stage in [".lowered.ir", ".optimised.ir", ".specialised.ir"] {
        let file = files.iter().find(|file| file.to_string_lossy().ends_with(stage)).unwrap();
        assert_eq!(text::parse(&std::fs::read_to_string(file).unwrap()).unwrap().name, "dumped");
    }
}

#[test]
fn dumps_have_safe_and_distinct_names() {
    let name = dump::file_name("../a/b\0é", b"1", "ptx");
    assert!(name.starts_with("___a_b__-") && name.ends_with(".ptx"), "{name}");
    assert_ne!(dump::file_name("k", b"1", "ptx"), dump::file_name("k", b"2", "ptx"));
    assert!(dump::file_name(&"k".repeat(1000), b"", "ptx").len() < 100);
}
