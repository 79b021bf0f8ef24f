//! Transposes.

use sarek::algorithms::transpose;
use sarek::prelude::*;
use sarek_algorithms::tuning::Method;
use sarek_test_support::skip;
use sarek_tests::{Same, assert_error};

use crate::operators::{maps, permutations};
use crate::ways::{self, Way, each, is_thorough, values};

fn check<T: DeviceType + Copy + Same + 'static>(
    way: &Way,
    input: &[T],
    rows: usize,
    columns: usize,
) {
    let want: Vec<T> = (0..input.len()).map(|at| input[at % rows * columns + at / rows]).collect();
    let mut output = way.upload(input);
    transpose(&way.stream, &way.upload(input), (rows, columns), &mut output).unwrap();
    way.assert_same(&output.to_vec().unwrap(), &want);
}

#[test]
fn every_shape_is_transposed() {
    let shapes = [(0, 5), (70, 45), (1000, 3), (1, 1), (1, 300), (64, 96), (33, 257)];
    for &(rows, columns) in &shapes[..if is_thorough() { shapes.len() } else { 3 }] {
        each(&[Method::Tiles], &|way| check(way, &values::<u16>(rows * columns), rows, columns));
    }
}

#[test]
fn pieces_and_large_elements_are_transposed() {
    if !is_thorough() {
        return skip("not on this device");
    }
    ways::in_pieces(&[Method::Tiles], 100, &|way| check(way, &values::<u16>(350), 70, 5));
    for piece_bytes in [100, 5000] {
        ways::in_pieces(&[Method::Tiles], piece_bytes, &|way| {
            check(way, &values::<u16>(3150), 70, 45)
        });
    }
    each(&[Method::Tiles], &|way| {
        check(way, &maps(3150), 45, 70);
        check(way, &permutations(90), 9, 10);
    });
}

#[test]
fn the_shape_must_fit_both_buffers() {
    let device = sarek_tests::device();
    let (input, mut output) = (device.zeros::<u16>(0).unwrap(), device.zeros::<u16>(0).unwrap());
    for shape in [(2, 3), (1 << 32, 1 << 32)] {
        assert_error!(transpose(&device, &input, shape, &mut output), InvalidArgument, shape.1);
    }
}
