//! The runtime against a mock backend, with kernels written as IR.

mod clearing;
mod devices;
mod disk;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod exit;
mod faults;
mod foreign;
mod graphs;
mod limits;
mod memory;
mod mock;
mod ordering;
mod profile;
mod refusals;
mod tuning;
mod warm;

use sarek_ir::quote::{Hole, KernelDef};
use sarek_ir::{Features, text};
use sarek_test_support::in_child;

use crate::{
    Error, ErrorKind, Executor, Grid, Lowered, Readable, Result, Writable, launch, readable, value,
    writable,
};

/// Runs `body` in a process of its own.
fn alone(body: impl FnOnce()) {
    in_child(&[], body);
}

/// A kernel that lowers to `ir`, which follows the header.
fn kernel_with(name: &'static str, ir: &str, unchecked: bool) -> &'static KernelDef {
    let def = Box::leak(Box::new(KernelDef {
        id: None,
        name,
        function: &Hole::Group(&[]),
        params: &[],
        features: Features::EMPTY,
        fast_math: false,
        unchecked,
    }));
    let source = format!("sarek-ir 1\nkernel \"{name}\"\nfile \"src/main.rs\"\n{ir}");
    for optimise in [true, false] {
        Lowered::get_with(def, optimise, || Ok(text::parse(&source).unwrap())).unwrap();
    }
    def
}

fn kernel(name: &'static str, ir: &str) -> &'static KernelDef {
    kernel_with(name, ir, false)
}

/// What the mock runs as `y[i] = x[i] + 1`, with a fault if `code` is not 0.
const STEP: &str = r#"
    memory m0 "code" argument 4 align 4
    memory m1 "x" buffer 4 align 4
    memory m2 "y" buffer_mut 4 align 4
    site s0 "code " i32 " at " f32 "" @0:6
    entry "step" {
      %code: i32 = load m0[0usize]
      %ok: bool = eq %code, 0i32
      check %ok, s0, 0u32, %code, 1.5f32
      %i: usize = global_idx.x
      %x: u32 = load m1[%i]
      %y: u32 = add %x, 1u32
      store m2[%i], %y
    }"#;

fn step_def() -> &'static KernelDef {
    static DEF: std::sync::OnceLock<&KernelDef> = std::sync::OnceLock::new();
    DEF.get_or_init(|| kernel("step", STEP))
}

fn step_on(
    on: &impl Executor,
    grid: Grid,
    code: i32,
    x: &impl Readable<u32>,
    y: &mut impl Writable<u32>,
) -> Result<()> {
    launch(on, step_def(), grid, &[value(&code), readable(x), writable(y)])
}

fn step(on: &impl Executor, code: i32, x: &impl Readable<u32>, y: &mut impl Writable<u32>) {
    step_on(on, Grid::threads(1), code, x, y).unwrap();
}

/// The error in `result`, which is of `kind` and mentions each of `words`.
#[track_caller]
fn expect<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) -> Error {
    let Err(error) = result else { panic!("no error, where {kind:?} was expected") };
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "`{word}` is not in: {error}");
    }
    error
}
