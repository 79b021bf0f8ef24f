//! The ways to run an algorithm, and what the tests share.

use std::fmt::Debug;

use sarek::prelude::*;
use sarek_algorithms::tuning::{Method, Plan};
use sarek_test_support::skip;
use sarek_tests::{Random, Same, Sample};

/// A device with a plan, and a stream of its own, since tests run in parallel.
pub struct Way {
    pub device: Device,
    pub stream: Stream,
    pub method: Method,
}

impl Way {
    pub fn upload<T: DeviceType>(&self, data: &[T]) -> Buffer<T> {
        self.device.upload(data).unwrap()
    }

    /// Names the first difference, and not the whole of both.
    #[track_caller]
    pub fn assert_same<T: Same>(&self, got: &[T], want: &[T]) {
        let (device, method, len) = (&self.device, self.method, want.len());
        assert_eq!(got.len(), len, "on {device} by {method:?}");
        if let Some(at) = (0..len).find(|&at| !got[at].same(&want[at])) {
            panic!("on {device} by {method:?}, {at} of {len} is {:?}, not {:?}", got[at], want[at]);
        }
    }

    #[track_caller]
    pub fn assert_eq<T: PartialEq + Debug>(&self, got: T, want: T, len: usize) {
        assert_eq!(got, want, "on {} by {:?}, for {len} elements", self.device, self.method);
    }
}

/// Whether to try every type and length.
pub fn is_thorough() -> bool {
    let device = sarek_tests::device();
    let is_asked = std::env::var_os("SAREK_TEST_ALGORITHMS").is_some_and(|which| which == "all");
    is_asked || device.backend() == "cpu" || !device.capabilities().is_cpu
}

/// `few`, and `more` too if the run [is thorough](is_thorough).
pub fn lengths(few: &[usize], more: &[usize]) -> Vec<usize> {
    [few, if is_thorough() { more } else { &[] }].concat()
}

/// Whether the caller is to run its code for `method`. Under `SAREK_TEST_SHARE=k/n` and a run that is
/// not thorough, any four `k` in a row cover all callers: once with the code for GPUs, which takes a
/// CPU's driver seconds to compile, and twice with that for CPUs.
#[track_caller]
pub fn has_turn(method: Method) -> bool {
    let share = std::env::var("SAREK_TEST_SHARE").ok().filter(|_| !is_thorough());
    let Some(turn) = share.and_then(|share| share.split('/').next()?.parse::<usize>().ok()) else {
        return true;
    };
    let (caller, turns) =
        (std::panic::Location::caller(), if method == Method::Runs { 2 } else { 4 });
    let has_turn = (caller.file().len() + caller.line() as usize) % turns == turn % turns;
    if !has_turn {
        skip("some methods are in another share");
    }
    has_turn
}

/// Runs `test` on `device` by each method, with at most `piece_bytes` of a buffer in a launch.
#[track_caller]
fn on(device: &Device, methods: &[Method], piece_bytes: usize, test: &dyn Fn(&Way)) {
    for &method in methods {
        if !has_turn(method) {
            continue;
        }
        Plan { method, piece_bytes }.force(|| {
            // Only CUDA and Sarek's own CPUs let blocks wait for each other.
            let waits = ["cuda", "cpu", "checker", "simulated"];
            let is_safe = waits.iter().any(|name| device.backend().starts_with(name));
            if Plan::of(device).method == method && (is_safe || method != Method::SinglePass) {
                test(&Way { device: device.clone(), stream: device.stream().unwrap(), method });
            }
        });
    }
}

pub const METHODS: &[Method] = &[Method::Runs, Method::Tiles, Method::SinglePass];
/// For an algorithm that never waits for another block.
pub const TWO_METHODS: &[Method] = &[Method::Runs, Method::Tiles];

#[track_caller]
pub fn each(methods: &[Method], test: &dyn Fn(&Way)) {
    on(&sarek_tests::device(), methods, usize::MAX, test);
}

/// As if the device could bind only `piece_bytes`.
#[track_caller]
pub fn in_pieces(methods: &[Method], piece_bytes: usize, test: &dyn Fn(&Way)) {
    on(&sarek_tests::device(), methods, piece_bytes, test);
}

/// Where the device is the CPU, runs the code that a GPU would get, which `ptxas` also assembles.
pub fn as_on_a_gpu(test: &dyn Fn(&Way)) {
    for device in sarek_tests::devices().iter().filter(|device| device.backend() == "simulated") {
        on(device, &[Method::Tiles, Method::SinglePass], usize::MAX, test);
    }
}

/// Seeded values of any magnitude, with the type's edge cases among them.
pub fn values<T: Sample>(len: usize) -> Vec<T> {
    let mut random = Random(len as u64);
    let value =
        |_| if random.below(16) == 0 { random.pick(T::EDGES) } else { T::random(&mut random) };
    (0..len).map(value).collect()
}

/// Seeded numbers from 0 up to 1.
pub fn fractions(len: usize) -> Vec<f32> {
    let mut random = Random(len as u64);
    (0..len).map(|_| random.below(1 << 24) as f32 / (1 << 24) as f32).collect()
}
