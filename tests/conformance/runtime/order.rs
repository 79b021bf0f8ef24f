//! A launch sees all that the one before it wrote, though on Hopper it may start sooner.

use sarek::prelude::*;
use sarek_tests::streams;

use crate::sass::examine_sass;

/// Lets the next kernel start, and then idles for up to a millisecond.
#[sarek::intrinsic(
    sm = 90,
    unsafe(ptx = "griddepcontrol.launch_dependents; nanosleep.u32 500000;")
)]
fn dawdle() {}

#[kernel]
fn add_late(x: &[u32], out: &mut [u32]) {
    let value = x[global_id()];
    dawdle();
    out[global_id()] = value + 1;
}

/// Nothing but the wait comes before its loads.
#[kernel]
fn reverse(x: &[u32], out: &mut [u32]) {
    out[global_id()] = x[x.len() - 1 - global_id()] + x[0];
}

#[test]
fn each_launch_of_a_chain_reads_what_the_last_one_wrote() {
    const LEN: usize = 4096;
    for (device, stream) in streams() {
        let mut want: Vec<u32> = (0..LEN as u32).collect();
        let (mut x, mut y) = (device.upload(&want).unwrap(), device.zeros(LEN).unwrap());
        let mut chain = || {
            (0..4).try_for_each(|_| {
                add_late::launch(&stream, Grid::blocks(LEN / 64, 64), &x, &mut y)?;
                reverse::launch(&stream, Grid::blocks(LEN / 128, 128), &y, &mut x)
            })
        };
        chain().unwrap();
        Graph::record(&stream, chain).unwrap().replay(&stream).unwrap();
        for _ in 0..8 {
            want = want.iter().rev().map(|value| value + want[0] + 2).collect();
        }
        assert_eq!(x.to_vec().unwrap(), want, "{device}");
    }
}

#[test]
fn no_load_comes_before_the_wait_for_the_previous_kernel() {
    examine_sass(reverse::kernel(), 128, |route, sass| {
        let Some((before, after)) = sass.split_once("ACQBULK") else {
            return assert_eq!(route, "CUDA C");
        };
        let in_loop = after.split_once("BRA").unwrap().0;
        assert!(!before.contains("LDG") && !in_loop.contains("LDG"), "{sass}");
        assert!(in_loop.contains("CLOCK") && after.contains("LDG.E.CONSTANT"), "{sass}");
    });
}
