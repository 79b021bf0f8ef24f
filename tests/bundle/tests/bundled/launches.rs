//! Launches on the device that `SAREK_DEVICE` names, or else the CPU.

use std::env;

use sarek::ErrorKind;
use sarek::prelude::*;
use sarek_test_support::{TempFolder, passes, this_test};

use sarek_bundle_tests::kernels::*;

fn device() -> Device {
    env::var("SAREK_DEVICE").map_or_else(|_| Device::cpu(), |spec| Device::open(&spec)).unwrap()
}

#[track_caller]
fn assert_origin(device: &Device, kernel: Kernel, words: &str) {
    let origin = device.origin(&kernel).unwrap();
    assert!(origin.to_string().contains(words), "{kernel:?} on {device}: {origin}");
    assert_eq!(origin.is_bundled(), origin.to_string().starts_with("from a bundle"));
}

/// The same for a kernel that an old lavapipe or PoCL needs in a shape of its own.
#[track_caller]
fn assert_bundled_unless_on_a_software_driver(device: &Device, kernel: Kernel) {
    let origin = device.origin(&kernel).unwrap();
    let is_software = device.capabilities().is_cpu && device.backend() != "cpu";
    let is_excused = is_software && origin.to_string().contains("no code for this device");
    assert!(origin.is_bundled() || is_excused, "{kernel:?} on {device}: {origin}");
}

#[test]
fn each_launch_gets_the_leanest_code_that_is_right_for_it() {
    let device = device();
    assert_eq!(device.origin(&saxpy::kernel()), None);
    for (len, skip) in [(3, 0), (1 << 18, 0), ((1 << 18) + 5, 0), (1 << 18, 1)] {
        let numbers: Vec<f32> = (0..len + skip).map(|n| n as f32).collect();
        let (x, mut y) =
            (device.upload(&numbers).unwrap(), device.upload(&numbers[skip..]).unwrap());
        saxpy::launch(&device, Grid::threads(len), 2.0, &x.view(skip..).unwrap(), &mut y).unwrap();
        assert!(y.to_vec().unwrap().into_iter().eq(numbers[skip..].iter().map(|n| 3.0 * n)));
        let is_native = device.backend() == "cpu";
        assert_origin(&device, saxpy::kernel(), if is_native { "native" } else { "like this one" });
    }
    let (x, mut y) = (device.zeros(2).unwrap(), device.zeros(3).unwrap());
    saxpy::launch(&device, Grid::threads(3), 2.0, &x, &mut y).unwrap();
    let fault = y.to_vec().unwrap_err();
    assert!(fault.to_string().contains("the len is 2 but the index is 2"), "{fault}");
    assert_bundled_unless_on_a_software_driver(&device, saxpy::kernel());
    device.sync().ok();
}

#[test]
fn only_the_listed_instances_are_bundled() {
    let device = device();
    let mut points = device.upload(&[Point { x: 1, y: -2 }]).unwrap();
    let (mut bytes, mut words) = (device.upload(&[3u8]).unwrap(), device.upload(&[4u32]).unwrap());
    double::launch(&device, Grid::threads(1), &mut points).unwrap();
    double::launch(&device, Grid::threads(1), &mut bytes).unwrap();
    double::launch(&device, Grid::threads(1), &mut words).unwrap();
    assert_eq!(points.to_vec().unwrap(), [Point { x: 2, y: -4 }]);
    assert_eq!((bytes.to_vec().unwrap(), words.to_vec().unwrap()), (vec![6], vec![8]));
    assert_origin(&device, double::kernel::<Point>(), "from a bundle");
    assert_origin(&device, double::kernel::<u8>(), "from a bundle");
    assert_origin(&device, double::kernel::<u32>(), "generated at launch");
}

#[test]
fn a_kernel_whose_helper_or_operator_differs_is_never_served_stale() {
    let device = device();
    let (mut x, mut y) = (device.upload(&[5]).unwrap(), device.upload(&[Shifted(5)]).unwrap());
    step::launch(&device, Grid::threads(1), &mut x).unwrap();
    double::launch(&device, Grid::threads(1), &mut y).unwrap();
    assert_eq!((x.to_vec().unwrap(), y.to_vec().unwrap()), (vec![10], vec![Shifted(12)]));
    assert_origin(&device, step::kernel(), "has other source");
    assert_origin(&device, double::kernel::<Shifted>(), "has other source");
}

#[test]
fn a_fault_has_the_programs_own_words_and_file() {
    let device = device();
    let (stream, points) =
        (device.stream().unwrap(), device.upload(&[Point { x: 7, y: -1 }]).unwrap());
    admit::launch(&stream, Grid::threads(1), &points).unwrap();
    let fault = stream.sync().unwrap_err();
    assert!(fault.to_string().contains("\"Point { x: 7, y: -1 }\" is below"), "{fault}");
    assert_eq!(fault.location().unwrap().file, "tests/bundle/src/kernels.rs");
    assert_origin(&device, admit::kernel(), "from a bundle");
}

#[test]
fn a_kernel_for_one_grid_runs_on_others_too() {
    let device = device();
    for threads in [64, 16] {
        let mut x = device.upload(&Vec::from_iter(0..256)).unwrap();
        reverse::launch(&device, Grid::blocks(256 / threads, threads), &mut x).unwrap();
        assert!(x.to_vec().unwrap().into_iter().eq((0..256).map(|n| n ^ (threads as u32 - 1))));
        assert_bundled_unless_on_a_software_driver(&device, reverse::kernel());
    }
}

#[test]
fn a_barrier_that_diverges_is_still_refused() {
    let device = device();
    let mut x = device.zeros(64).unwrap();
    let error = half_wait::launch(&device, Grid::blocks(1, 64), &mut x).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile, "{error}");
    half_wait::launch(&device, Grid::blocks(2, 32), &mut x).unwrap();
    assert_eq!(x.to_vec().unwrap(), [1; 64]);
}

#[test]
fn a_bundled_kernel_prints_and_is_neither_lowered_nor_emitted() {
    if env::var_os("SAREK_DUMP").is_some() {
        return greet::launch(&device(), Grid::threads(1), Point { x: 1, y: 2 }).unwrap();
    }
    let dump = TempFolder::empty();
    let printed = passes(this_test().env("SAREK_DUMP", &*dump)).out;
    assert!(printed.contains("hello from Point { x: 1, y: 2 }"), "{printed}");
    assert_eq!(dump.names(), [""; 0]);
}
