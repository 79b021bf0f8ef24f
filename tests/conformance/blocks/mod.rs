//! What threads do together.

mod atomics;
mod leaving;
mod random;
mod shapes;
mod shared;
mod subgroups;

use sarek::prelude::*;
use sarek_test_support::skip;

/// Whether `device` has `features`. If not, the test is to skip it, and this says so.
fn has(device: &Device, features: Features) -> bool {
    let provided = device.capabilities().features.unwrap_or_default();
    let missing = features.iter().find(|&feature| !provided.contains(feature));
    missing.inspect(|feature| skip(format!("{device} lacks {feature}"))).is_none()
}

/// The devices under test that have `features`.
fn devices_with(features: Features) -> impl Iterator<Item = Device> {
    sarek_tests::devices().into_iter().filter(move |device| has(device, features))
}
