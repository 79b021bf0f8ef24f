//! Buffers and views.

use sarek::prelude::*;
use sarek_test_support::{missing, skip};
use sarek_tests::{assert_error, device, devices};

use super::add;

#[test]
fn a_kernel_sees_just_a_views_elements() {
    for device in devices() {
        let mut buffer = device.upload(&[0, 1, 2, 3, 4, 5, 6, 7, 8]).unwrap();
        let (low, mut high) = buffer.split_at_mut(4).unwrap();
        let (x, mut out) = (low.view(1..).unwrap(), high.view_mut(1..=3).unwrap());
        add::launch(&device, Grid::threads(3), 10, &x, &mut out).unwrap();
        assert_eq!(out.to_vec().unwrap(), [11, 12, 13]);
        buffer.view_mut(..1).unwrap().write(&[99]).unwrap();
        assert_eq!(*buffer.as_host().unwrap(), [99, 1, 2, 3, 4, 11, 12, 13, 8]);

        assert!(buffer.view(9..).unwrap().is_empty());
        assert_error!(buffer.view(..10), InvalidArgument, 9, 10);
        assert_error!(buffer.write(&[1, 2]), InvalidArgument, 9, 2);
    }
}

#[test]
fn one_buffer_can_be_read_through_two_parameters() {
    #[kernel]
    fn differences(a: &[i32], b: &[i32], out: &mut [i32]) {
        out[global_id()] = b[global_id()] - a[global_id()];
    }
    for device in devices() {
        let (x, mut out) = (device.upload(&[1, 4, 9, 16]).unwrap(), device.zeros(3).unwrap());
        differences::launch(&device, Grid::threads(3), &x, &x.view(1..).unwrap(), &mut out)
            .unwrap();
        assert_eq!(out.to_vec().unwrap(), [3, 5, 7]);
    }
}

#[test]
fn reused_memory_is_zeroed() {
    for device in devices() {
        for len in [1, 1000, 100_003] {
            drop(device.upload(&vec![0xffu8; len]).unwrap());
            assert!(device.zeros::<u8>(len).unwrap().to_vec().unwrap() == vec![0; len]);
        }
    }
}

#[test]
fn twice_the_devices_memory_is_an_error_and_then_a_little_is_not() {
    let device = device();
    let twice = device.capabilities().total_memory as usize * 2;
    assert_error!(device.zeros::<u8>(twice), OutOfMemory);
    assert_error!(device.zeros::<u64>(usize::MAX / 2), OutOfMemory);
    assert_eq!(device.upload(&[3u8]).unwrap().to_vec().unwrap(), [3]);
}

#[test]
fn fills_of_more_than_2_31_and_2_32_bytes_reach_the_last() {
    #[kernel]
    fn fill(value: u8, out: &mut [u8]) {
        out[global_id()] = value;
    }

    #[kernel]
    fn peek(start: usize, x: &[u8], out: &mut [u8]) {
        out[global_id()] = x[start + global_id()];
    }

    const LEN: usize = (1 << 32) + 1;
    let device = device();
    if device.backend() == "checker" {
        return skip("the shadow of 4 GiB is 32 GiB");
    }
    // A CPU's memory is the machine's, and filling most of that could end the process.
    if device.backend() == "cpu" && device.capabilities().total_memory < 3 * LEN as u64 / 2 {
        return missing(format!("{device} has too little memory to fill 4 GiB"));
    }
    let stream = device.stream().unwrap();
    let (has, mut buffer) = (device.capabilities(), device.zeros::<u8>(0).unwrap());
    for (value, threads) in [(1, (1 << 31) + 1), (2, LEN)] {
        let len = threads + usize::from(threads < LEN) * 100;
        let is_past = |limit: &u64| len as u64 > *limit;
        let limits = [Some(has.total_memory), has.max_allocation_bytes];
        if let Some(limit) = limits.into_iter().flatten().find(is_past) {
            assert_error!(device.zeros::<u8>(len), OutOfMemory, len, limit);
            return;
        }
        drop(buffer);
        buffer = device.zeros::<u8>(len).unwrap();
        let filled = fill::launch(&stream, Grid::threads(threads), value, &mut buffer);
        if let Some(limit) = has.max_binding_bytes.filter(is_past) {
            assert_error!(filled, Refused, "`fill`", len, limit);
            return;
        }
        filled.unwrap();
        for centre in (0..threads).step_by(1 << 28) {
            let window = centre.saturating_sub(100)..len.min(centre + 100);
            let expected: Vec<_> =
                window.clone().map(|at| value * u8::from(at < threads)).collect();
            let (mut out, grid) =
                (device.zeros(window.len()).unwrap(), Grid::threads(window.len()));
            peek::launch(&stream, grid, window.start, &buffer, &mut out).unwrap();
            assert_eq!(out.to_vec().unwrap(), expected, "around {centre}");
            assert_eq!(buffer.view(window).unwrap().to_vec().unwrap(), expected, "around {centre}");
        }
    }

    let mut short = buffer.view_mut(..LEN - 1).unwrap();
    fill::launch(&stream, Grid::threads(LEN), 3, &mut short).unwrap();
    let error = assert_error!(stream.sync(), Fault, "the index is 4294967296");
    assert_eq!(error.thread(), Some([1 << 32, 0, 0]));
}
