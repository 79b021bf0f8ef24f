//! Cooperative matrices, and what NVIDIA's GPUs add.
//!
//! The data are small whole numbers, so every product is exact in any order. A failure names the
//! first elements that are wrong by row and column, which shows a wrong layout at once.

mod ampere;
mod hopper;
mod machine_code;
mod portable;
mod refusals;

use sarek::num::Number;
use sarek::prelude::*;
use sarek_test_support::skip;
use sarek_tests::Random;

/// The device under test, if it has `feature`. If not, the test is to skip it, and this says so.
fn device_with(feature: Feature) -> Option<Device> {
    let device = sarek_tests::device();
    let has = device.capabilities().features.is_some_and(|has| has.contains(feature));
    has.then(|| device.clone()).or_else(|| {
        skip(format!("{device} lacks {feature}"));
        None
    })
}

/// Whole numbers from `least`, of seven values.
fn numbers<T: Number>(seed: u64, count: usize, least: i32) -> Vec<T> {
    let mut random = Random(seed);
    (0..count).map(|_| (random.below(7) as i32 + least).cast()).collect()
}

/// Checks a row-major matrix of `columns`.
#[track_caller]
fn assert_matrix<T: Number>(
    what: &str,
    found: &[T],
    columns: usize,
    wanted: impl Fn(usize, usize) -> f64,
) {
    let places = found.iter().enumerate().map(|(at, x)| (at / columns, at % columns, x.to_f64()));
    let wrong: Vec<_> = (places.filter(|&(row, column, x)| x != wanted(row, column)))
        .map(|(row, column, x)| format!("({row}, {column}) is {x}, not {}", wanted(row, column)))
        .collect();
    let first = wrong[..wrong.len().min(12)].join("\n");
    assert!(
        wrong.is_empty(),
        "{what}: {} of {} elements are wrong\n{first}",
        wrong.len(),
        found.len()
    );
}
