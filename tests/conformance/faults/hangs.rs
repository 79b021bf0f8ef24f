//! A fault never leaves other threads waiting.

use sarek::prelude::*;
use sarek_tests::{assert_error, marked, permits_fences, streams};

use crate::sass::examine_sass;

#[test]
fn part_of_a_warp_faults_at_either_of_two_checks_in_a_loop_with_a_barrier() {
    #[kernel]
    fn rounds(when: u32, first: &[u32], second: &[u32], out: &mut [u32]) {
        let (tile, t) = (shared::<[u32; 128]>(), thread_idx().x);
        let mut sum = 0;
        for round in 0..out.len() as u32 / 64 {
            let scale = if round == when { 1 } else { 0 };
            tile[(first[t] * scale) as usize + t] = sum + 1; // <- first
            barrier();
            sum += tile[(second[t] * scale) as usize + (t + 1) % 128]; // <- second
            barrier();
        }
        out[global_id()] = sum;
    }
    let groups: [&[usize]; 5] = [&[], &[0], &[5, 6, 31], &[32, 127], &[1, 33, 65, 97]];
    for (device, stream) in streams() {
        let faulty = |threads: &[usize]| {
            let offsets: Vec<_> =
                (0..128).map(|t| if threads.contains(&t) { 500 } else { 0 }).collect();
            device.upload(&offsets).unwrap()
        };
        for (early, late, when) in (0..50).map(|n| (groups[n % 5], groups[n / 5 % 5], n / 25 * 3)) {
            let (first, second, mut out) =
                (faulty(early), faulty(late), device.zeros(384).unwrap());
            rounds::launch(&stream, Grid::blocks(3, 128), when as u32, &first, &second, &mut out)
                .unwrap();
            if early.is_empty() && late.is_empty() {
                assert_eq!(out.to_vec().unwrap(), [63; 384], "{device}");
                continue;
            }
            let error = assert_error!(stream.sync(), Fault, "the len is 128");
            let t = error.thread().unwrap()[0] % 128;
            assert!(early.contains(&t) || late.contains(&t), "{device}: {error}");
            let line = if early.contains(&t) { marked!("first") } else { marked!("second") };
            assert_eq!(error.location().unwrap().to_string(), line, "{device}: {error}");
        }
    }
}

#[test]
fn a_barrier_loop_ends_though_the_thread_that_would_end_it_has_faulted() {
    #[kernel]
    fn until_done(at: usize, x: &[u32], out: &mut [u32]) {
        let (done, t) = (shared::<bool>(), thread_idx().x);
        if t == 0 {
            *done = false;
        }
        let mut rounds = 0;
        loop {
            barrier();
            rounds += 1;
            if t == 40 && rounds == 3 {
                *done = x[at] == 0; // <- flag
            }
            barrier();
            if *done {
                break;
            }
        }
        out[global_id()] = rounds;
    }
    for (device, stream) in streams() {
        let (x, mut out) = (device.zeros(1).unwrap(), device.zeros(4 * 96).unwrap());
        until_done::launch(&stream, Grid::blocks(4, 96), 1, &x, &mut out).unwrap();
        assert_error!(stream.sync(), Fault, marked!("flag"));
        until_done::launch(&stream, Grid::blocks(4, 96), 0, &x, &mut out).unwrap();
        assert_eq!(out.to_vec().unwrap(), [3; 4 * 96], "{device}");
    }
}

#[test]
fn a_spin_ends_though_the_thread_that_would_release_it_has_faulted() {
    #[kernel]
    fn spin(at: usize, x: &[u32], flag: &[Atomic<u32>], out: &mut [u32]) {
        if global_id() == 0 {
            flag[0].store_release(x[at], Scope::Device); // <- release
        }
        while flag[0].load_acquire(Scope::Device) == 0 {}
        out[global_id()] = flag[0].load();
    }
    for (device, stream) in streams().filter(|(device, _)| permits_fences(device, spin::kernel())) {
        for grid in [Grid::blocks(1, 256), Grid::blocks(4, 64), Grid::threads(256)] {
            let x = device.upload(&[9]).unwrap();
            let (mut flag, mut out) = (device.zeros(1).unwrap(), device.zeros(256).unwrap());
            spin::launch(&stream, grid, 1, &x, &mut flag, &mut out).unwrap();
            assert_error!(stream.sync(), Fault, marked!("release"), "thread (0, 0, 0)");
            spin::launch(&stream, grid, 0, &x, &mut flag, &mut out).unwrap();
            assert_eq!(out.to_vec().unwrap(), [9; 256], "{device}");
        }
    }
}

#[test]
fn a_wait_with_a_huge_limit_ends_though_the_thread_that_it_waits_for_has_faulted() {
    #[kernel]
    fn wait(x: &[u32], flag: &[Atomic<u32>]) {
        if global_id() == 0 {
            flag[0].store(x[1]); // <- signal
        }
        for _ in 0..u64::MAX {
            if flag[0].load() != 0 {
                break;
            }
        }
    }
    for (device, stream) in streams() {
        let (x, mut flag) = (device.upload(&[9]).unwrap(), device.zeros(1).unwrap());
        wait::launch(&stream, Grid::blocks(2, 64), &x, &mut flag).unwrap();
        assert_error!(stream.sync(), Fault, marked!("signal"));
    }
}

/// Each thread reads the flag that `places` names for it, once its own element of `x` is there.
#[kernel]
fn wait_between_checks(places: &[u32], x: &[u32], flags: &[Atomic<u32>]) {
    let wanted = x[places[global_id()] as usize]; // <- before
    for round in 0..u64::MAX {
        if flags[places[round as usize % 2] as usize].load() == wanted {
            break;
        }
    }
}

#[test]
fn a_long_wait_ends_though_it_has_checks_of_its_own() {
    for (device, stream) in streams() {
        // The first thread must be the one: PoCL starts no other until it has ended.
        let places: Vec<u32> = (0..64).map(|thread| u32::from(thread == 0)).collect();
        let (places, x) = (device.upload(&places).unwrap(), device.upload(&[9]).unwrap());
        let (grid, mut flags) = (Grid::blocks(1, 64), device.zeros(2).unwrap());
        wait_between_checks::launch(&stream, grid, &places, &x, &mut flags).unwrap();
        assert_error!(stream.sync(), Fault, marked!("before"), "thread (0, 0, 0)");
    }
}

/// The others in its warp could not come to such a meeting until it had reported.
#[test]
fn a_thread_reports_its_fault_without_meeting_its_warp() {
    examine_sass(wait_between_checks::kernel(), 64, |route, sass| {
        let report = sass.find("CALL").or(sass.find("ATOMG")).unwrap();
        assert!(!sass[..report].contains("BSYNC"), "{route}:\n{sass}");
    });
}

/// Without `YIELD`, a warp need never turn to those of its threads that have left the loop.
fn assert_yields(kernel: Kernel) {
    examine_sass(kernel, 64, |route, sass| assert!(sass.contains("YIELD"), "{route}:\n{sass}"));
}

#[test]
fn a_long_wait_lets_a_faulted_thread_of_its_warp_run() {
    assert_yields(wait_between_checks::kernel());
}

#[device]
fn last_of(x: &[u32], count: usize) -> u32 {
    let mut last = 0;
    for at in 0..count {
        last = x[at];
    }
    last
}

/// Kernels in which all wait for thread 0, which in each round takes a look at one more of `x`.
macro_rules! late_checks {
    ($($test:ident: |$x:ident, $at:ident| $look:block)*) => {$(
        #[test]
        fn $test() {
            #[kernel]
            fn wait($x: &[u32], flag: &[Atomic<u32>]) {
                for round in 0..usize::MAX {
                    let $at = if global_id() == 0 { round } else { 0 };
                    let value = $look;
                    if $at == 2 {
                        flag[0].store(value);
                    }
                    if flag[0].load() != 0 {
                        break;
                    }
                }
            }
            for (device, stream) in streams() {
                let (grid, mut flag) = (Grid::blocks(1, 64), device.zeros(1).unwrap());
                let x = device.upload(&[9; 3]).unwrap();
                wait::launch(&stream, grid, &x.view(..2).unwrap(), &mut flag).unwrap();
                assert_error!(stream.sync(), Fault, "thread (0, 0, 0)");
                wait::launch(&stream, grid, &x, &mut flag).unwrap();
                assert_eq!(flag.to_vec().unwrap(), [9], "{device}");
            }
            assert_yields(wait::kernel());
        }
    )*};
}

late_checks! {
    a_wait_ends_though_an_index_fails_in_its_midst: |x, at| { x[at] }
    a_wait_ends_though_a_thread_panics_in_its_midst: |x, at| {
        match x.get(at) {
            Some(&value) => value,
            None => panic!("nothing follows {}", x[at / 2]),
        }
    }
    a_wait_ends_though_a_loop_in_its_midst_faults: |x, at| { last_of(x, at + 1) }
}

#[test]
fn a_lock_whose_holder_has_faulted_stops_no_one() {
    #[kernel]
    fn locked(lock: &[Atomic<u32>], sums: &mut [u32]) {
        let mut done = false;
        while !done {
            if lock[0].swap(1) == 0 {
                fence(Scope::Device);
                sums[usize::from(global_id() == 70)] += 1; // <- held
                lock[0].store_release(0, Scope::Device);
                done = true;
            }
        }
    }
    for (device, stream) in streams().filter(|(device, _)| permits_fences(device, locked::kernel()))
    {
        let (mut lock, mut sums) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        locked::launch(&stream, Grid::blocks(3, 64), &mut lock, &mut sums).unwrap();
        assert_error!(stream.sync(), Fault, marked!("held"), "thread (70, 0, 0)");
    }
}

#[test]
fn a_loop_that_only_a_fault_leaves_ends() {
    #[kernel]
    fn search(x: &[u32], out: &mut [usize]) {
        let mut at = global_id();
        while x[at] != 1 {
            at += 1;
        }
        out[global_id()] = at;
    }
    for (device, stream) in streams() {
        let (x, mut out) = (device.zeros(1000).unwrap(), device.zeros(64).unwrap());
        search::launch(&stream, Grid::threads(64), &x, &mut out).unwrap();
        assert_error!(stream.sync(), Fault, "the len is 1000 but the index is 1000");
    }
}

/// Kernels that wait for `flag` in other ways, after thread 0 has raised it or faulted.
macro_rules! waits {
    ($($test:ident: |$flag:ident, $n:ident| $wait:block)*) => {$(
        #[test]
        fn $test() {
            #[kernel]
            fn wait($n: usize, x: &[u32], $flag: &[Atomic<u32>], out: &mut [usize]) {
                if global_id() == 0 {
                    $flag[0].store(x[0]);
                }
                out[global_id()] = $wait;
            }
            for (device, stream) in streams() {
                let (x, grid) = (device.upload(&[1]).unwrap(), Grid::blocks(2, 64));
                let (mut flag, mut out) = (device.zeros(1).unwrap(), device.zeros(128).unwrap());
                wait::launch(&stream, grid, 3, &x.view(..0).unwrap(), &mut flag, &mut out).unwrap();
                assert_error!(stream.sync(), Fault, "thread (0, 0, 0)");
                wait::launch(&stream, grid, 3, &x, &mut flag, &mut out).unwrap();
                assert_eq!(out.to_vec().unwrap(), [3; 128], "{device}");
            }
        }
    )*};
}

waits! {
    a_wait_by_continue_ends: |flag, n| {
        let mut done = 0;
        while done < n {
            if flag[0].load() == 0 {
                continue;
            }
            done += 1;
        }
        done
    }
    a_wait_whose_own_test_never_changes_ends: |flag, n| {
        while global_id() < n * 100 {
            if flag[0].load() != 0 {
                break;
            }
        }
        n
    }
    a_wait_that_restarts_an_outer_loop_ends: |flag, n| {
        let mut done = 0;
        'rounds: loop {
            for _ in 0..n {
                if flag[0].load() == 0 {
                    continue 'rounds;
                }
            }
            done += 1;
            if done == n {
                break done;
            }
        }
    }
}
