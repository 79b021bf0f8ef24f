//! Devices and buffers through the public names, on the CPU.

use std::borrow::Cow;
use std::sync::Arc;

use sarek::prelude::*;
use sarek::{Backend, ErrorKind, Executor, Readable, Writable};
use sarek_test_support::{is_child, passes, this_test};

#[test]
fn the_cpu_is_always_there_and_is_one_device() {
    let cpu = Device::cpu().unwrap();
    assert!(cpu.capabilities().is_cpu);
    assert_eq!((cpu.backend(), cpu.index()), ("cpu", 0));
    assert_eq!(Device::open("cpu:0").unwrap().id(), cpu.id());
    assert!(Device::all().iter().any(|device| device.id() == cpu.id()));
    assert!(!cpu.without(Feature::Fp64).capabilities().features.unwrap().contains(Feature::Fp64));
}

#[test]
fn a_bad_sarek_device_is_an_error_and_not_a_fallback() {
    if is_child() {
        let error = Device::best().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NoDevice);
        return println!("{error}");
    }
    let text = passes(this_test().env("SAREK_DEVICE", "cdua")).out;
    assert!(text.contains("SAREK_DEVICE: cannot open `cdua`"), "{text}");
}

#[test]
fn missing_drivers_say_why_and_leave_the_cpu() {
    if is_child() {
        for name in ["cuda", "cuda+nvrtc", "vulkan", "vulkan+glsl", "opencl"] {
            assert_eq!(Device::open(name).unwrap_err().kind(), ErrorKind::NoDevice, "{name}");
        }
        let working = Backend::all().into_iter().filter(|backend| backend.devices().is_ok());
        assert_eq!(working.map(|backend| backend.name()).collect::<Vec<_>>(), ["cpu", "checker"]);
        assert_eq!((Device::all().len(), Device::best().unwrap().backend()), (1, "cpu"));
        return;
    }
    let mut child = this_test();
    let hidden = ["OCL_ICD_VENDORS", "VK_DRIVER_FILES", "VK_ICD_FILENAMES"];
    child.envs(hidden.map(|name| (name, "no-such-folder"))).env("CUDA_VISIBLE_DEVICES", "");
    passes(child.env_remove("SAREK_DEVICE").env_remove("OCL_ICD_FILENAMES"));
}

#[test]
fn the_cpu_lends_its_buffers_without_a_copy() {
    let data = [(1u8, 2u64, true), (3, 4, false), (5, 6, true)];
    let buffer = Device::cpu().unwrap().upload(&data).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), data);
    let Cow::Borrowed(tail) = buffer.view(1..).unwrap().as_host().unwrap() else { panic!() };
    assert_eq!(tail, &data[1..]);
}

#[test]
fn twice_the_memory_is_an_error() {
    let cpu = Device::cpu().unwrap();
    let error = cpu.zeros::<u16>(cpu.capabilities().total_memory as usize).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert_eq!(cpu.zeros::<u16>(1).unwrap().to_vec().unwrap(), [0]);
}

#[test]
fn arguments_infer_their_element_type_through_pointers() {
    /// The shape of a generated `launch`.
    fn launch<T: sarek_ir::quote::DeviceType>(
        _on: &(impl Executor + ?Sized),
        x: &(impl Readable<T> + ?Sized),
        y: &mut (impl Writable<T> + ?Sized),
    ) -> usize {
        let _args = [sarek::__private::readable(x), sarek::__private::writable(y)];
        size_of::<T>()
    }
    let cpu = Device::cpu().unwrap();
    let (x, mut y) = (Arc::new(cpu.zeros::<u16>(2).unwrap()), Box::new(cpu.zeros(2).unwrap()));
    assert_eq!(launch(&cpu, &x, &mut y), 2);
    let stream = Arc::new(cpu.stream().unwrap());
    assert_eq!(launch(&stream, &x.view(..1).unwrap(), &mut &mut y.view_mut(1..).unwrap()), 2);
}
