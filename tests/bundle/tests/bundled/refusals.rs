//! What fails a build.

use sarek::build::{Bundle, Profile};
use sarek::prelude::*;
use sarek::resources::Budget;
use sarek::{Error, ErrorKind};
use sarek_test_support::TempFolder;

use super::has_ptxas;
use sarek_bundle_tests::kernels::*;

/// The error, after which nothing has been written.
#[track_caller]
fn refusal(bundle: Bundle, words: &str) -> Error {
    let folder = TempFolder::empty();
    let error = bundle.targets([Target::Ptx]).export(&*folder).unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    assert!(folder.names().is_empty());
    error
}

#[test]
fn a_profile_refuses_a_feature_at_the_line_that_needs_it() {
    const LINE: u32 = line!() + 3;
    #[device]
    fn halve(x: f32) -> f32 {
        (f64::from(x) / 3.0) as f32
    }
    #[kernel]
    fn precise(x: &mut [f32]) {
        x[0] = halve(x[0]);
    }
    let bundle = Bundle::new().kernel(precise::kernel()).profile(Profile::cuda());
    let words = "kernel `precise` cannot run on the profile `vulkan_2022`: it needs fp64";
    let error = refusal(bundle.clone().profile(Profile::vulkan_2022()), words);
    assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Refused, LINE));
    let richer = bundle.profile(Profile::opencl_1_2().with(Feature::Fp64)).targets([Target::Ptx]);
    richer.export(&*TempFolder::empty()).unwrap();
}

#[test]
fn a_profile_holds_kernels_and_their_grids_to_its_limits() {
    let bundle = Bundle::new().kernel_for(reverse::kernel(), Grid::blocks(1, 64));
    let small = || Profile::new("small");
    let error = refusal(bundle.clone().profile(small().shared_bytes(255)), "256 bytes of shared");
    assert!(error.location().unwrap().file.ends_with("kernels.rs"));
    refusal(bundle.clone().profile(small().threads_per_block(32)), "a block has 64 threads");
    refusal(bundle.profile(small().buffers(0)), "needs 1 buffers");
    refusal(Bundle::new().kernel_for(reverse::kernel(), Grid::threads(64)), "`Grid::blocks`");
}

#[test]
fn options_that_could_have_no_effect_are_errors() {
    let bundle = || Bundle::new().kernel(saxpy::kernel());
    refusal(bundle().cubins(), "needs `Target::Ptx` and `architectures`");
    refusal(bundle().budget(Budget::new().no_spills()), "with a budget needs");
    refusal(bundle().architectures(["gfx1100"]), "only with a budget");
    refusal(bundle().architectures(["hopper"]), "\"hopper\" is not an architecture");
    refusal(bundle().architectures(["sm_61"]), "sm_70 or later");
}

#[test]
fn a_budget_holds_every_variant() {
    if has_ptxas() {
        let bundle = Bundle::new().kernel(saxpy::kernel()).architectures(["sm_90"]);
        let error = refusal(bundle.clone().budget(Budget::new().max_registers(4)), "registers");
        assert_eq!(error.kind(), ErrorKind::Refused);
        let loose = bundle.budget(Budget::new().no_spills()).targets([Target::Ptx]);
        loose.export(&*TempFolder::empty()).unwrap();
    }
}

#[test]
fn matrices_are_bundled_for_one_kind_of_device() {
    #[kernel]
    fn ones(out: &mut [f32]) {
        coopmat::Matrix::<coopmat::Accumulator, f32, 16, 8>::fill(1.0).store(out, 0, 8);
    }
    let bundle = || Bundle::new().kernel(ones::kernel());
    refusal(bundle().profile(Profile::cuda()), "coop_matrix");
    let ampere = bundle().profile(Profile::cuda().with(Feature::CoopMatrix));
    ampere.targets([Target::Ptx, Target::CudaC]).export(&*TempFolder::empty()).unwrap();
    bundle().targets([Target::Native]).export(&*TempFolder::empty()).unwrap();
    let error = bundle().export(&*TempFolder::empty()).unwrap_err();
    assert!(error.to_string().contains("only `Ptx` and `CudaC`, or only `Native`"), "{error}");
}
