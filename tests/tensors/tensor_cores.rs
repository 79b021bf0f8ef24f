//! The kernels for tensor cores. A device that lacks their instructions skips them; `cpu` and
//! `checker` emulate those.

use sarek::prelude::*;
use sarek_algorithms::tuning::tensor::{Cooperative, Flash, Hopper, HopperAttention, Split};
use sarek_test_support::skip;
use sarek_tests::device;

use crate::attention::{self, Case};
use crate::products::{NN, NT, TN, TT, case};

/// Whether the device can run warps that wait for one another. `cpu` runs them in lockstep.
fn runs_pipelines() -> bool {
    let runs = device().backend() != "cpu";
    if !runs {
        skip("use SAREK_DEVICE=checker");
    }
    runs
}

#[test]
fn cooperative_products_are_right_in_every_layout() {
    let small = Cooperative::<16, 16, 32, 2, 2, 2, 2, 32, 0>;
    for transposed in [NN, NT, TN, TT] {
        case(67, 70, 75, transposed).gap(1).check::<bf16, f32>(&small);
    }
    case(5, 5, 0, NN).check::<bf16, f32>(&small);
    case(9, 70, 100, NT).batches(2).check_layer::<bf16>(&Split(small, 3));
    case(40, 48, 80, NT).check::<i8, i32>(&Cooperative::<16, 32, 32, 2, 2, 2, 2, 64, 0>);
}

/// The shape that lavapipe has.
#[test]
fn cooperative_products_are_right_with_subgroups_of_eight() {
    if device().capabilities().subgroup_size != 8 {
        return skip("the device's subgroups have another size");
    }
    case(35, 38, 43, TN).check::<f16, f32>(&Cooperative::<8, 8, 8, 2, 2, 2, 2, 16, 0>);
    case(32, 64, 32, NT).check_layer::<f16>(&Cooperative::<8, 8, 8, 2, 2, 2, 2, 16, 0>);
}

#[test]
fn products_with_asynchronous_copies_are_right() {
    let small = Cooperative::<16, 16, 32, 2, 2, 2, 2, 32, 2>;
    case(67, 72, 200, NN).check::<f16, f16>(&small);
    case(72, 67, 8, TT).batches(2).check::<f16, f16>(&small);
}

#[test]
fn hoppers_products_are_right() {
    if !runs_pipelines() {
        return;
    }
    // More steps than stages, and more tiles than the device has multiprocessors.
    let (small, units) = (Hopper::<1, 1, 4, 2, 1, 1>, device().capabilities().multiprocessor_count);
    case(24, 72, 136, TN).gap(8).check::<bf16, f32>(&small);
    case(17, 64, 8, NT).batches(units + 1).check_layer::<f16>(&small);
    case(70, 72, 136, NT).check::<bf16, bf16>(&Hopper::<1, 2, 8, 2, 2, 1>);
}

#[test]
fn flash_attention_is_right() {
    let narrow = Flash::<1, 4, 2>;
    Case { masked: true, by_token: Some(128), ..attention::case(70, 70, 32) }.check::<f16>(&narrow);
    Case { causal: true, shared: true, ..attention::case(20, 130, 24) }.check::<f16>(&narrow);
    Case { causal: true, ..attention::case(80, 9, 8) }.check::<f16>(&narrow);
    attention::case(3, 0, 8).check::<f16>(&narrow);
}

#[test]
fn hoppers_attention_is_right() {
    if !runs_pipelines() {
        return;
    }
    let case = Case { masked: true, by_token: Some(8), ..attention::case(9, 140, 64) };
    case.check::<f16>(&HopperAttention::<1, 4, 2, true>);
}

#[test]
#[ignore = "the checker takes a minute"]
fn hoppers_largest_tiles_are_right() {
    if !runs_pipelines() {
        return;
    }
    let small = Hopper::<1, 1, 4, 2, 1, 1>;
    for transposed in [NN, NT, TN, TT] {
        case(72, 80, 200, transposed).gap(8).check::<bf16, f32>(&small);
    }
    case(3, 67, 200, NT).check::<bf16, f32>(&Split(small, 5));
    case(136, 136, 72, NN).check::<f16, f16>(&Hopper::<2, 2, 8, 6, 1, 2>);
    case(150, 264, 328, NT).check::<bf16, bf16>(&Hopper::<2, 4, 16, 4, 2, 2>);
    case(70, 259, 72, NT).check_layer::<bf16>(&Hopper::<2, 3, 12, 4, 2, 3>);

    let narrow = HopperAttention::<1, 4, 2, true>;
    Case { masked: true, ..attention::case(9, 400, 64) }.check::<f16>(&narrow);
    Case { causal: true, shared: true, ..attention::case(140, 6, 64) }.check::<f16>(&narrow);
    Case { causal: true, ..attention::case(70, 140, 128) }
        .check::<bf16>(&HopperAttention::<2, 8, 2, true>);
}

#[test]
#[ignore = "emulating them takes long to compile"]
fn the_other_kernels_largest_tiles_are_right() {
    case(40, 33, 70, NN).check::<i8, i32>(&Cooperative::<16, 32, 32, 2, 2, 2, 2, 64, 0>);
    case(130, 136, 40, NT).check::<f16, f16>(&Cooperative::<16, 16, 32, 2, 2, 4, 4, 32, 0>);
    attention::case(35, 66, 128).check::<bf16>(&Flash::<2, 2, 8>);
}
