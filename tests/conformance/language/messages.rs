//! `println!`, and the wording of faults.
#![allow(clippy::eq_op, clippy::unnecessary_literal_unwrap, clippy::print_literal)]

use std::fmt;

use sarek::prelude::*;
use sarek_test_support::{Printed, is_child, passes, skip, this_test};
use sarek_tests::{Case, assert_error, devices, streams, trial};

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Reading {
    Missing,
    Level { metres: f32, flags: [bool; 2] },
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Missing { "none" } else { "some" })
    }
}

#[kernel]
fn fail(which: u32, _: &[u32], input: &[u32], output: &mut [u32]) {
    let (x, mut calls) = (input[global_id()] | 1, 0);
    let mut counted = || {
        calls += 1;
        calls
    };
    let (level, width) = (Reading::Level { metres: 2.0, flags: [true, x > 5] }, 9);
    match which {
        0 => panic!("{:#06x} {:+.2} {} {x:>width$} {{{}}}", x, x as f32, 2.0f64, "text"),
        1 => panic!("{1} {0} {0} {2:>6}", counted(), counted(), Reading::Missing),
        2 => assert_eq!(level, Reading::Missing),
        7 => panic!("at {}", -i128::from(x) << 70),
        3 => assert_ne!((x, f16::ONE), (x, f16::ONE)),
        4 => assert!(output.len() > 9 && !input[0].is_power_of_two()),
        5 => output[0] = Err::<u32, _>(level).unwrap(),
        6 => output[0] = u8::try_from(x | 256).expect("a {byte}").into(),
        _ => unreachable!("{:?}", Some(&x)),
    }
}

#[test]
fn a_fault_is_worded_as_the_panic_is() {
    for which in 0..9 {
        trial!(fail).faults(Case::new(1, which));
    }
}

#[kernel]
fn many(x: &[u32], output: &mut [u32]) {
    assert!(output.is_empty(), "{} of {x:?}", x[0]);
}

#[test]
fn what_a_fault_has_no_room_for_is_marked() {
    for (device, stream) in streams() {
        let (x, mut output) = (device.upload(&[7, 8]).unwrap(), device.zeros(1).unwrap());
        many::launch(&stream, Grid::threads(1), &x, &mut output).unwrap();
        assert_error!(stream.sync(), Fault, "7 of ..");
    }
}

#[device]
fn show<T: DeviceType + fmt::Debug>(value: T) {
    println!("{value:#?}");
}

#[kernel]
fn report(x: &[i64], level: f32, fails: bool) {
    let (i, precision) = (global_id(), 3);
    println!();
    print!("100% {{plain}} \"%d\" \u{e9}");
    println!(" {i:03} {:>8.*} {level:e} {:?}", precision, level, &x[i..]);
    println!(
        "{name} {0:#b} {0:<4}| {1} {2}",
        x[0] as i8,
        bf16::from_f32(level),
        u128::MAX,
        name = 'c'
    );
    show((Reading::Level { metres: level, flags: [true, false] }, x.first(), 1..i));
    eprintln!("{:^7}|", Reading::Missing);
    assert!(!fails, "after printing");
}

#[kernel]
fn count(x: &[u32]) {
    for round in 0..x[0] {
        println!("{} {round}", global_id());
    }
}

/// The standard output and error of `body`, in a process of its own, for the host or each device.
fn printed(body: fn(Option<&Device>)) -> Vec<[String; 2]> {
    const MARK: &str = "<cut>";
    let cut = || (print!("{MARK}"), eprint!("{MARK}"));
    if is_child() {
        let devices = devices();
        for device in [None].into_iter().chain(devices.iter().map(Some)) {
            cut();
            body(device);
        }
        cut();
        return Vec::new();
    }
    let Printed { out, err } = passes(&mut this_test());
    let runs = out.split(MARK).zip(err.split(MARK)).skip(1).take(1 + devices().len());
    let runs: Vec<_> = runs.map(|(out, err)| [out.to_owned(), err.to_owned()]).collect();
    assert!(runs.len() > 1);
    runs
}

#[test]
fn printing_is_rusts_even_before_a_fault() {
    let runs = printed(|device| {
        let x = [-5, i64::MAX, 0];
        let Some(device) = device else {
            return (0..2)
                .for_each(|_| sarek::__private::run_as_thread([0; 3], || report(&x, 1.25, false)));
        };
        let x = device.upload(&x).unwrap();
        report::launch(device, Grid::threads(1), &x, 1.25, false).unwrap();
        device.sync().unwrap();
        report::launch(device, Grid::threads(1), &x, 1.25, true).unwrap();
        assert_error!(device.sync(), Fault, "after printing");
    });
    runs.iter().for_each(|run| assert_eq!(run, &runs[0]));
}

#[test]
fn every_thread_prints_whole_lines_in_its_own_order() {
    let runs = printed(|device| {
        let Some(device) = device else { return };
        count::launch(device, Grid::threads(3000), &device.upload(&[3]).unwrap()).unwrap();
    });
    for [out, _] in runs.iter().skip(1) {
        let mut lines: Vec<&str> = out.lines().collect();
        lines.sort_by_key(|line| line.split(' ').next().unwrap().parse::<usize>().unwrap());
        let expected = (0..9000).map(|n| format!("{} {}", n / 3, n % 3));
        assert!(lines.into_iter().eq(expected));
    }
}

#[test]
fn output_past_the_limit_is_reported() {
    let runs = printed(|device| {
        let Some(device) = device else { return };
        report::launch(device, Grid::threads(1), &device.zeros(5000).unwrap(), 1.0, false).unwrap();
    });
    for [out, err] in runs.iter().skip(1) {
        assert!(
            out.contains("Level {") && err.contains("printed more than is shown"),
            "{out}{err}"
        );
    }
}

#[kernel]
fn around_a_matrix(x: &[f32]) {
    let matrix = coopmat::Matrix::<coopmat::Accumulator, f32, 8, 8>::load(x, 0, 8);
    matrix.for_each(|row, column, value| {
        if (row, column) == (2, 5) {
            println!("found {value}");
        }
    });
}

/// Such a kernel is lowered for its device, and so has sites of its own.
#[test]
fn printing_works_beside_matrices() {
    let runs = printed(|device| {
        let Some(device) =
            device.filter(|device| device.check(&around_a_matrix::kernel()).permits())
        else {
            return print!("skipped");
        };
        let x = device.upload(&(0..64).map(|n| n as f32).collect::<Vec<_>>()).unwrap();
        around_a_matrix::launch(device, Grid::blocks(1, device.capabilities().subgroup_size), &x)
            .unwrap();
    });
    for [out, _] in runs.iter().skip(1) {
        match out.as_str() {
            "skipped" => skip("the device has no 8x8 matrices"),
            out => assert_eq!(out, "found 21\n"),
        }
    }
}
