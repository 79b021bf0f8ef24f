//! The mock takes a second for each piece of work, so these times are exact.
//!
//! A profile takes in every thread's work, so each test runs alone.

use std::fs;
use std::time::Duration;

use sarek_test_support::TempFile;

use super::mock::device;
use super::*;
use crate::Device;
use crate::backend::{LAUNCHES_IN_FLIGHT, Language, Source};
use crate::foreign::{Args, ForeignKernel};
use crate::profile::{MAX_ROWS, MAX_SLICES, Profile, Profiler, may_be_on};

fn counts(profile: &Profile) -> Vec<(&str, u64)> {
    profile.rows().iter().map(|row| (&*row.name, row.count)).collect()
}

fn trace(profile: &Profile) -> String {
    let file = TempFile::new("json", "");
    profile.save_trace(file.path()).unwrap();
    fs::read_to_string(file.path()).unwrap()
}

#[test]
fn the_table_has_the_devices_time_for_each_name() {
    alone(|| {
        let (device, _) = device();
        let profiler = Profiler::start();
        let (x, mut y) = (device.upload(&[1]).unwrap(), device.zeros(1).unwrap());
        (0..3).for_each(|_| step(&device, 0, &x, &mut y));
        let table = "\
name      device  count    total     mean      min      max  share
step      mock:0      3  3.00 s   1.00 s   1.00 s   1.00 s   60.0%
[upload]  mock:0      1  1.00 s   1.00 s   1.00 s   1.00 s   20.0%
[zero]    mock:0      1  1.00 s   1.00 s   1.00 s   1.00 s   20.0%";
        assert_eq!(profiler.finish().unwrap().to_string(), table);
    });
}

#[test]
fn a_profile_has_only_what_was_queued_while_it_ran() {
    alone(|| {
        let (device, _) = device();
        let (x, mut y) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        let mut steps = |count| (0..count).for_each(|_| step(&device, 0, &x, &mut y));
        steps(1);
        let outer = Profiler::start();
        steps(2);
        let (inner, dropped) = (Profiler::start(), Profiler::start());
        steps(4);
        drop(dropped);
        assert_eq!(counts(&inner.finish().unwrap()), [("step", 4)]);
        steps(8);
        assert_eq!(counts(&outer.finish().unwrap()), [("step", 14)]);
        assert!(!may_be_on());
        assert_eq!(Profiler::start().finish().unwrap().rows(), []);
    });
}

#[test]
fn timing_waits_for_nothing_and_leaves_faults_to_sync() {
    alone(|| {
        let (device, mock) = device();
        let (x, mut y) = (device.upload(&[1]).unwrap(), device.zeros(1).unwrap());
        let profiler = Profiler::start();
        step(&device, 7, &x, &mut y);
        step(&device, 0, &x, &mut y);
        assert_eq!(mock.world().queues[0].done, 0);
        assert_eq!(counts(&profiler.finish().unwrap()), [("step", 2)]);
        expect(device.sync(), ErrorKind::Fault, &["code 7"]);
    });
}

#[test]
fn warm_launches_allocate_nothing_again_after_a_profile() {
    alone(|| {
        let (device, _) = device();
        let profiler = Profiler::start();
        step(&device, 0, &device.zeros(1).unwrap(), &mut device.zeros(1).unwrap());
        drop(profiler);
        super::warm::warm_launches_and_syncs_allocate_nothing();
    });
}

#[test]
fn a_long_run_counts_all_its_work_and_keeps_the_latest() {
    alone(|| {
        let (device, mock) = device();
        let (profiler, uploads) = (Profiler::start(), MAX_SLICES + 5);
        let mut x = device.zeros(1).unwrap();
        (0..uploads).for_each(|_| x.write(&[1]).unwrap());
        assert!(uploads - mock.world().queues[0].done <= 2 * LAUNCHES_IN_FLIGHT);
        let profile = profiler.finish().unwrap();
        assert_eq!(profile.rows()[0].total, Duration::from_secs(uploads as u64));
        let trace = trace(&profile);
        assert_eq!(trace.lines().count(), MAX_SLICES + 4);
        assert!(trace.contains(r#""dropped":6"#) && !trace.contains("[zero]"));
    });
}

fn launch_foreign(device: &Device, entry: &str) {
    let source = Source { language: Language::Ptx, entry, code: b"" };
    // SAFETY: the mock runs no code.
    unsafe {
        let kernel = ForeignKernel::compile(device, source, false).unwrap();
        kernel.launch(device, Grid::blocks(2, 3), &Args::new()).unwrap();
    }
}

#[test]
fn names_stay_text_and_their_number_is_bounded() {
    alone(|| {
        let ((device, _), profiler) = (device(), Profiler::start());
        launch_foreign(&device, "\"a\\b\"\n\x1bß");
        (0..MAX_ROWS + 2).for_each(|n| launch_foreign(&device, &format!("k{n}")));
        let profile = profiler.finish().unwrap();
        assert_eq!(profile.rows().len(), MAX_ROWS + 1);
        assert!(counts(&profile).contains(&("[other kernels]", 3)));
        assert!(profile.to_string().contains(r#"\"a\\b\"\n\u{1b}ß"#));
        let slice = r#""name":"\"a\\b\"\u000a\u001bß","cat":"kernel","pid":1,"tid":2,"ts":0.000"#;
        assert!(trace(&profile).contains(slice));
    });
}
