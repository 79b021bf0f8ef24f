//! What the conformance suite cannot ask of the backend: missing drivers, and IR of our choosing.

#[path = "../../../codegen/tests/c/corpus.rs"]
mod corpus;

use std::mem::MaybeUninit;
use std::process::Command;
use std::sync::Arc;
use std::{env, fs, thread};

use sarek_ir::Feature;
use sarek_ir::ir::Language;
use sarek_opencl::OpenClBackend;
use sarek_runtime::backend::{Arg, Backend, Cause, Driver, LAUNCHES_IN_FLIGHT, Launch, Span};
use sarek_runtime::{ErrorKind, Result};
use sarek_test_support::{TempFolder, needed, passes, skip, this_test};

fn driver() -> Option<Arc<dyn Driver>> {
    needed(OpenClBackend.devices())?.into_iter().next()
}

fn launch<'a>(number: u64, args: &'a [Arg<'a>]) -> Launch<'a> {
    Launch { number, grid: [3, 2, 1], block: [4, 1, 1], extent: [12, 2, 1], shared_bytes: 0, args }
}

#[test]
fn the_driver_takes_every_kernel() {
    let Some(driver) = driver() else { return };
    let has = |feature| driver.capabilities().features.unwrap().contains(feature);
    if !has(Feature::Fp64) || !has(Feature::Atomic64) {
        return skip("the device lacks `f64` or 64-bit atomics");
    }
    let subgroups = has(Feature::Subgroups).then(corpus::subgroups);
    for module in corpus::all(Language::OpenClC).into_iter().chain(subgroups) {
        driver.compile(&module).map(drop).unwrap();
    }
}

#[test]
fn rejected_code_is_an_error_with_the_log() {
    let Some(driver) = driver() else { return };
    let module =
        corpus::parse(r#"kernel "broken"; entry { inline opencl_c 0 "no_such_name = 1;" }"#);
    let error = driver.compile(&module).map(drop).unwrap_err();
    assert_eq!((error.kind(), error.kernel()), (ErrorKind::Driver, Some("broken")));
    assert!(error.to_string().contains("no_such_name"), "{error}");
}

/// Queues share a program, and a slot of the ring is used by one launch after another.
#[test]
fn each_launch_of_each_queue_has_its_own_fault() {
    let Some(driver) = driver() else { return };
    let program = driver.compile(&corpus::parse(
        r#"kernel "k"; memory m0 "n" argument 8 align 8; site s0 "" u64 ""
        entry {
          %n: u64 = load m0[0u32]; %r: u64 = rem %n, 1000u64; %x: u32 = global_idx.x
          %fine: bool = ne %r, 7u64; %other: bool = ne %x, 9u32; %ok: bool = or %fine, %other
          check %ok, s0, 2u32, %n
        }"#,
    ));
    let (program, driver) = (&program.unwrap(), &driver);
    let work = |base: u64| {
        let queue = driver.queue().unwrap();
        for round in [1..=LAUNCHES_IN_FLIGHT as u64, 2049..=2100] {
            for number in round.clone() {
                let value = (base + number).to_le_bytes().map(MaybeUninit::new);
                // SAFETY: the kernel takes one `u64`, and touches no buffer.
                unsafe { queue.launch(&**program, &launch(number, &[Arg::Value(&value)])) }
                    .unwrap();
            }
            queue.sync().unwrap();
            for number in round {
                let found = queue.take_fault(number).map(|fault| match fault.cause {
                    Cause::Check { site, args } => (site, args[0], fault.thread[0], fault.lane),
                    cause => panic!("{cause:?}"),
                });
                assert_eq!(
                    found,
                    ((base + number) % 1000 == 7).then_some((0, base + number, 9, 2))
                );
            }
        }
    };
    thread::scope(|scope| (0..3).for_each(|n| drop(scope.spawn(move || work(n << 40)))));
}

/// Runs a kernel whose one parameter is a buffer of `u32`s, with an element for each thread.
fn run(driver: &dyn Driver, text: &str, threads: u32) -> Result<Vec<u32>> {
    let (program, bytes) = (driver.compile(&corpus::parse(text))?, 4 * threads as usize);
    let (queue, memory) = (driver.queue()?, driver.allocate(bytes)?);
    let (span, mut out) =
        (Span { allocation: &*memory, offset: 0 }, vec![MaybeUninit::new(0); bytes]);
    let args = [Arg::Buffer(Some(span), threads as usize)];
    let (block, extent) = ([threads, 1, 1], [threads.into(), 1, 1]);
    // SAFETY: each thread writes only its own element, and reading fills all of `out`.
    unsafe {
        queue.launch(&*program, &Launch { grid: [1; 3], block, extent, ..launch(1, &args) })?;
        queue.read(span, &mut out)?;
        Ok(out
            .assume_init_ref()
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect())
    }
}

#[test]
fn a_table_may_be_larger_than_constant_memory() {
    let Some(driver) = driver() else { return };
    let table: String = (0..20_000u32).map(|n| format!("{:08x}", (3 * n).swap_bytes())).collect();
    let text = format!(
        r#"kernel "k"; memory m0 "out" buffer_mut 4; memory m1 "small" constant "0102030405"
        memory m2 "large" constant "{table}"; memory m3 "other" constant "{table}"
        fn f0 "look" (%i: u32) -> u32 {{
          %j: u32 = mul %i, 6000u32; %a: u32 = load m2[%j]; %b: u32 = load m3[%i]; %c: u8 = load m1[%i]
          %d: u32 = convert %c; %e: u32 = add %a, %b; %f: u32 = add %e, %d; return %f
        }}
        entry {{ %t: u32 = thread_idx.x; %v: u32 = call f0, %t; store m0[%t], %v }}"#
    );
    assert_eq!(run(&*driver, &text, 4).unwrap(), [1, 18_005, 36_009, 54_013]);
}

#[test]
fn local_arrays_do_not_overflow_a_cpus_stack() {
    let Some(driver) = driver().filter(|driver| driver.capabilities().is_cpu) else { return };
    let text = r#"kernel "k"; memory m0 "out" buffer_mut 4; memory m1 "big" local 65536
        entry {
          %t: u32 = thread_idx.x; %i: u32 = mul %t, 64u32; store m1[%i], %t; store m0[%t], %i
          barrier
          %j: u32 = load m0[%t]; %v: u32 = load m1[%j]; store m0[%t], %v
        }"#;
    assert_eq!(run(&*driver, text, 64).unwrap(), Vec::from_iter(0..64));
    let error = run(&*driver, text, 256).unwrap_err();
    assert!(error.kind() == ErrorKind::Refused && error.to_string().contains("smaller blocks"));
}

#[test]
fn zeroing_touches_only_its_range() {
    let Some(driver) = driver() else { return };
    let (queue, memory) = (driver.queue().unwrap(), driver.allocate(16).unwrap());
    let at = |offset| Span { allocation: &*memory, offset };
    for (offset, len) in [(0, 16), (1, 2), (3, 10), (4, 7), (2, 0)] {
        let mut bytes = [MaybeUninit::new(1u8); 16];
        // SAFETY: the ranges are inside the memory, and reading fills all of `bytes`.
        let bytes = unsafe {
            queue.write(at(0), &bytes).unwrap();
            queue.zero(at(offset), len).unwrap();
            queue.read(at(0), &mut bytes).unwrap();
            bytes.map(|byte| byte.assume_init())
        };
        assert_eq!(bytes, std::array::from_fn(|n| u8::from(!(offset..offset + len).contains(&n))));
    }
}

/// A process loads its loader once, so each case runs in a child.
#[test]
#[cfg(target_os = "linux")]
fn a_missing_driver_or_symbol_is_an_error_that_says_so() {
    if let Ok(says) = env::var("OPENCL_TEST_SAYS") {
        let error = OpenClBackend.devices().map(drop).unwrap_err();
        assert!(
            error.kind() == ErrorKind::NoDevice && error.to_string().contains(&says),
            "{error}"
        );
        return;
    }
    let no_platform = r#"#[no_mangle] extern "C" fn clGetPlatformIDs() -> i32 { -1001 }"#;
    for (source, says) in [("", "lacks `clGetPlatformIDs`"), (no_platform, "knows no driver")] {
        let folder = TempFolder::empty();
        fs::write(folder.join("loader.rs"), source).unwrap();
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc
            .args(["--crate-type=cdylib", "-o"])
            .args([folder.join("libOpenCL.so.1"), folder.join("loader.rs")]);
        assert!(rustc.status().unwrap().success());
        passes(this_test().env("OPENCL_TEST_SAYS", says).env("LD_LIBRARY_PATH", &*folder));
    }
}
