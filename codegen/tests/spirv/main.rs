//! The SPIR-V emitter: `spirv-val` accepts what it writes, which has what speed and exactness rest on.

#[path = "../c/corpus.rs"]
#[allow(dead_code, reason = "the C printer's tests use the rest")]
mod corpus;
mod reflection;
mod shape;

use std::process::Command;

use rspirv::binary::Disassemble;
use sarek_codegen::spirv::{self, SpirV};
use sarek_codegen::vulkan::Options;
use sarek_ir::ir::Module;
use sarek_legalise::Exact;
use sarek_test_support::{TempFile, run, tool};

/// A device that has everything.
fn rich() -> Options {
    let mut rich = Options::default();
    (rich.push_bytes, rich.binding_align, rich.inline_table_bytes) = (256, 16, 16);
    (rich.int64, rich.float64, rich.narrow_storage, rich.reconvergence) = (true, true, true, true);
    (rich.atomic_f32, rich.atomic_f64, rich.subgroup_size) = ([true; 2], [true; 2], Some(32));
    for float in [&mut rich.f32, &mut rich.f64] {
        (float.special_values, float.subnormals, float.round_to_even) = (true, true, true);
        float.exact = Exact::ALL;
    }
    rich
}

fn validated(module: &Module, options: &Options) -> SpirV {
    let code = spirv::emit(module, options).unwrap();
    if let Some(validator) = tool(&["SAREK_TEST_SPIRV_VAL"], "spirv-val") {
        let file = TempFile::new("spv", code.to_bytes());
        run(Command::new(validator).args(["--target-env", "vulkan1.1"]).arg(file.path()));
    }
    code
}

/// The validated code of some IR, as text.
fn listing(text: &str, options: &Options) -> String {
    rspirv::dr::load_words(validated(&corpus::parse(text), options).words).unwrap().disassemble()
}

#[test]
fn spirv_val_takes_every_operation_for_every_kind_of_device() {
    let mut old_lavapipe = rich();
    old_lavapipe.lavapipe = Some((22, 3));
    let mut kernels = corpus::all(sarek_ir::ir::Language::SpirV);
    kernels.retain(|module| module.name != "inline");
    for module in kernels.into_iter().chain([corpus::subgroups()]) {
        for options in [Options::default(), rich(), old_lavapipe] {
            validated(&module, &options);
        }
    }
}

#[test]
fn inline_code_is_one_instruction_with_a_fitting_signature() {
    let kernel = |name: &str, ty: &str, operands: &str| {
        format!(
            r#"kernel "k"; file "a.rs"; memory m0 "x" buffer_mut 8
            entry {{
              %x: {ty} = load m0[0u32]
              %y: {ty} = inline_pure spirv 0 "{name}"{operands} @0:7
              store m0[0u32], %y
            }}"#
        )
    };
    assert!(listing(&kernel("Tanh", "f32", ", %x"), &rich()).contains(" Tanh "));
    assert!(listing(&kernel("SClamp", "i16", ", %x, %x, %x"), &rich()).contains(" SClamp "));
    assert!(listing(&kernel("Ldexp", "f64", ", %x, 3i32"), &rich()).contains(" Ldexp "));
    let mistakes = [
        (kernel("tanh", "f32", ", %x"), "\"tanh\" is not an instruction"),
        (kernel("Cross", "f32", ", %x, %x"), "\"Cross\" is not an instruction"),
        (kernel("Tanh", "f64", ", %x"), "all `f32`; this intrinsic takes (f64) and gives (f64)"),
        (kernel("Pow", "f32", ", %x"), "has 2 operand(s)"),
        (kernel("Ldexp", "f32", ""), "has 2 operand(s)"),
    ];
    for (text, words) in mistakes {
        let error = spirv::emit(&corpus::parse(&text), &rich()).unwrap_err();
        assert!(!error.internal && error.message.contains(words), "{error}");
        assert_eq!(error.location.unwrap().line, 7);
    }
}
