//! Each way to panic is a fault, with the line and the message that rustc's build gives.

use sarek::prelude::*;
use sarek_tests::{Case, assert_error, marked, streams, trial};

/// Runs each arm of `kernel` that is numbered below `arms`, where just thread 77 gets a bad value.
fn each_arm(kernel: sarek_tests::Trial<u32, i32>, arms: u32) {
    let index: Vec<u32> = (0..100).map(|thread| u32::from(thread == 77)).collect();
    for arm in 0..arms {
        kernel.passes(Case::new(77, arm).lens(100, 100).index(index.clone()));
        kernel.faults(Case::new(100, arm).index(index.clone()));
    }
}

#[test]
fn an_index_out_of_range_faults() {
    const TABLE: [i32; 4] = [5, 6, 7, 8];

    #[device]
    fn element(values: &[i32], at: usize) -> i32 {
        values[at]
    }

    #[kernel]
    fn indices(arm: u32, index: &[u32], x: &[i32], out: &mut [i32]) {
        let (i, bad) = (global_id(), index[global_id()] as usize);
        let (mut local, nested) = ([x[i]; 3], [[1, 2], [3, 4], [5, x[i]]]);
        match arm {
            0 => out[i] = x[i + bad * 23],
            1 => out[i + bad * 23] = 1,
            2 => out[i - bad * 78] = 1,
            3 => out[i + (bad << 32)] += 1,
            4 => out[i + (bad << 62)] = 1,
            5 => out[i] = local[bad * 3],
            6 => local[bad * 9] = 1,
            7 => out[i] = nested[bad * 3][0],
            8 => out[i] = nested[0][bad * 2],
            9 => out[i] = TABLE[bad * 4],
            10 => out[i] = element(&x[10..20], bad * 10),
            11 => _ = x[bad * 100] + 1,
            12 => local.swap(0, bad * 3),
            _ => out[i] = x[i + bad * 30] + x[i + bad * 40],
        }
        out[i] += local[i % 3];
    }
    each_arm(trial!(indices), 14);
}

#[test]
fn a_range_out_of_range_faults() {
    #[kernel]
    fn ranges(arm: u32, index: &[u32], x: &[i32], out: &mut [i32]) {
        let (i, bad) = (global_id(), index[global_id()] as usize);
        out[i] = match arm {
            0 => x[..100 + bad].len(),
            1 => x[100 + bad..].len(),
            2 => x[5 + bad..5].len(),
            3 => x[1..=99 + bad].len(),
            4 => x[..=0usize.wrapping_sub(bad)].len(),
            5 => x[bad * 200..bad * 300].len(),
            6 => x[3..50][..47 + bad].len(),
            _ => [1, 2, 3][bad..3 + bad].len(),
        } as i32;
    }
    each_arm(trial!(ranges), 8);
}

#[test]
fn arithmetic_that_panics_in_a_release_build_faults() {
    #[kernel]
    fn arithmetic(arm: u32, index: &[u32], x: &[i32], out: &mut [i32]) {
        let (i, bad) = (global_id(), index[global_id()] as i32);
        let (zero, minus) = (1 - bad, 1 - 2 * bad);
        out[i] = match arm {
            0 => x[i] / zero,
            1 => x[i] % zero,
            2 => i32::MIN / minus,
            3 => i32::MIN % minus,
            4 => (i8::MIN / minus as i8) as i32,
            5 => (i / zero as usize) as i32,
            6 => (7 % zero as u128) as i32,
            7 => (i128::MIN / minus as i128) as i32,
            8 => x[i].wrapping_div(zero),
            9 => x[i].rem_euclid(zero),
            10 => i32::MIN.div_euclid(minus),
            11 => 9u32.div_ceil(zero as u32) as i32,
            12 => zero.ilog2() as i32,
            13 => minus.isqrt(),
            14 => 0.5f32.clamp(0.0, minus as f32) as i32,
            _ => {
                let _unused = 1 / zero;
                0
            }
        };
    }
    each_arm(trial!(arithmetic), 16);
}

#[test]
fn assertions_and_panics_fault() {
    #[device]
    fn checked(bad: u32) -> i32 {
        assert!(bad == 0, "a helper got {bad}");
        3
    }

    #[kernel]
    fn panics(arm: u32, index: &[u32], x: &[i32], out: &mut [i32]) {
        let (i, bad) = (global_id(), index[global_id()]);
        match arm {
            0 => assert!(bad == 0),
            1 => assert!(bad < 1, "{} and {:?}, {i}, {{\"%s\\ é}} {}", -5i8, 2.5f32, bad > 0),
            2 if bad > 0 => panic!(),
            3 if bad > 0 => panic!("{}", u64::MAX),
            4 if bad > 0 => unreachable!(),
            5 if bad > 0 => todo!("later"),
            6 => out[i] = 0u32.checked_sub(bad).unwrap() as i32,
            7 => out[i] = *x.get(bad as usize * 100).unwrap(),
            8 => out[i] = checked(bad) + checked(bad * 2),
            9 => {
                for _ in (0..3).step_by(1 - bad as usize) {
                    out[i] += 1;
                }
            }
            _ => {}
        }
    }
    each_arm(trial!(panics), 10);
}

#[test]
fn faults_with_messages_of_their_own_name_their_line() {
    #[kernel]
    fn others(arm: u32, zero: u32, cells: &[Atomic<u32>]) {
        let (tile, dynamic) = (shared::<[u32; 8]>(), dynamic_shared::<u16>());
        match arm {
            0 => assert_eq!(zero + 41, 42),                      // <- 0
            1 => assert_ne!(zero, 0, "it is {}", zero + 9),      // <- 1
            2 => _ = cells[0].compare_exchange(1, 2).unwrap(),   // <- 2
            3 => _ = cells[zero as usize + 4].fetch_add(1),      // <- 3
            4 => tile[zero as usize + 8] = 1,                    // <- 4
            5 => dynamic[zero as usize + 5] = 1,                 // <- 5
            6 => tile[..zero as usize].copy_from_slice(&[1, 2]), // <- 6
            7 => _ = 5.clamp(zero + 2, 1),                       // <- 7
            _ => debug_assert!(zero == 1),                       // <- 8
        }
    }
    let pieces = [
        "41",
        "it is 9",
        "`Err`",
        "the len is 4 but the index is 4",
        "the len is 8 but the index is 8",
        "the len is 5 but the index is 5",
        "source slice length (2) does not match destination slice length (0)",
        "min > max",
        "zero == 1",
    ];
    for (device, stream) in streams() {
        for (arm, piece) in (0..).zip(pieces) {
            let (mut cells, grid) = (device.zeros(4).unwrap(), Grid::blocks(1, 1).shared_bytes(11));
            others::launch(&stream, grid, arm, 0, &mut cells).unwrap();
            if arm == 8 && !cfg!(debug_assertions) {
                stream.sync().unwrap();
            } else {
                assert_error!(stream.sync(), Fault, marked!(&arm.to_string()), piece);
            }
        }
    }
}

#[test]
fn what_is_not_evaluated_does_not_fault() {
    #[kernel]
    fn guarded(zero: i32, _: &[u32], x: &[i32], out: &mut [i32]) {
        let i = global_id();
        let mut sum = i32::from(i < x.len() && x[i] > 0) + i32::from(i >= x.len() || x[i] > 0);
        sum += if zero != 0 { 100 / zero } else { 1 };
        for _ in 0..zero {
            sum += x[1 << 40] / zero;
        }
        if let Some(value) = x.get(i.wrapping_sub(1)) {
            sum ^= *value;
        }
        out[i] = if i + 1 < x.len() { x[i + 1] } else { sum };
    }
    for len in [0, 1, 49, 50] {
        trial!(guarded).passes(Case::new(50, 0).lens(len, 50));
    }
}

#[test]
fn a_negative_value_keeps_its_sign_in_a_message() {
    #[kernel]
    fn signed(limit: isize, _: &[u32], x: &[i32], _: &mut [i32]) {
        let offset = global_id() as isize - 50;
        assert!(
            offset > limit,
            "{offset} is {} short, of {}",
            limit - offset,
            x.len() as i16 - 500
        );
    }
    trial!(signed).passes(Case::new(100, -51));
    trial!(signed).faults(Case::new(100, -50));
    trial!(signed).faults(Case::new(1, -7));
}

#[test]
fn a_strict_method_faults_where_it_overflows() {
    #[kernel]
    fn strict(arm: u32, index: &[u32], x: &[i32], out: &mut [i32]) {
        let (i, bad) = (global_id(), index[global_id()]);
        let (small, least) = (x[i] % 100, i32::MIN + 1 - bad as i32);
        out[i] = match arm {
            0 => (i32::MAX - 1).strict_add(1 + bad as i32),
            1 => least.strict_sub(1),
            2 => least.strict_mul(-1),
            3 => least.strict_div(-1),
            4 => least.strict_rem(-1),
            5 => least.strict_neg(),
            6 => least.strict_abs(),
            7 => 2i32.strict_pow(30 + bad),
            8 => small.strict_shl(31 + bad),
            9 => small.strict_shr(31 + bad),
            _ => small.strict_div(1 - bad as i32),
        };
    }
    each_arm(trial!(strict), 11);
}
