//! What the code says, where running it would not show a mistake on every device.

use sarek_codegen::c::{cuda, opencl};

use crate::corpus::{self, parse};
use crate::sources;

const BUFFERS: &str = r#"kernel "k"; memory m0 "x" buffer 4; memory m1 "y" buffer_mut 4"#;

fn printed(body: &str) -> [String; 3] {
    sources(&parse(&format!("{BUFFERS}\nentry {{ {body} }}")))
}

#[track_caller]
fn assert_holds(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "no `{piece}` in\n{text}"));
}

#[test]
fn names_stay_recognisable_and_comments_stay_comments() {
    for text in sources(&corpus::names()) {
        assert_holds(&text, &["half_[", "kernel_[", "my_gl_x[", "a_b[", "dot[", "dot_fn("]);
        assert!(
            text.is_ascii() && !text.contains(['\\', '\0']) && !text.contains("\n#error"),
            "{text}"
        );
    }
}

#[test]
fn signed_integers_wrap_in_an_unsigned_type() {
    let [cuda, opencl, _] = printed(
        "%a: i32, %b: i32 = load m0[0u32]
        %c: i32 = mul %a, %b; %d: i32 = add %c, -1i32; %e: i32 = neg %d; store m1[0u32], %e",
    );
    assert_holds(&cuda, &["y[0] = (i32)(sk_opaque(~((u32)v0.x * (u32)v0.y - 1u)) + 1u);"]);
    assert_holds(&opencl, &["y[0] = (int)(sk_opaque(~((uint)v0.x * (uint)v0.y - 1u)) + 1u);"]);
}

#[test]
fn floats_are_not_contracted_and_special_values_are_bits() {
    let [cuda, opencl, glsl] = printed(
        "%a: f32 = load m0[0u32]; %b: f32 = mul %a, %a; %c: f32 = add %b, 0xff800000_f32
        store m1[0u32], %c",
    );
    assert_holds(&cuda, &["__fmul_rn(v0, v0) + __uint_as_float(0xff800000u)"]);
    assert_holds(&opencl, &["FP_CONTRACT OFF", "v0 * v0 + as_float(0xff800000u)"]);
    assert_holds(&glsl, &["precise float v1 = v0 * v0 + uintBitsToFloat(0xff800000u);"]);
}

#[test]
fn a_load_is_not_folded_past_a_store() {
    for text in printed("%a: u32 = load m1[0u32]; store m1[0u32], 7u32; store m1[1u32], %a") {
        assert!(text.find("v0 = y[").unwrap() < text.find("= 7u;").unwrap(), "{text}");
    }
}

#[test]
fn a_written_buffer_is_restricted_only_if_threads_do_not_share_it() {
    let copy = "%a: u32 = load m0[0u32]; store m1[0u32], %a";
    assert_holds(&printed(copy)[0], &["const u32* __restrict__ x", " u32* __restrict__ y"]);
    let [cuda, opencl, _] = printed(&format!("{copy}; barrier"));
    assert_holds(&cuda, &["const u32* __restrict__ x", " u32* y"]);
    assert_holds(&opencl, &["__global const uint* restrict x", "__global uint* y"]);
}

#[test]
fn a_read_only_buffer_is_restricted_only_if_no_written_one_is_loaded() {
    let [cuda, opencl, _] = printed(
        "%a: u32 = load m0[0u32]; %b: u32 = load m1[0u32]; %c: u32 = add %a, %b; store m1[0u32], %c",
    );
    assert_holds(&cuda, &["const u32* x", " u32* __restrict__ y"]);
    assert_holds(&opencl, &["__global const uint* x", "__global uint* restrict y"]);
}

#[test]
fn of_several_writable_buffers_only_those_that_are_not_loaded_are_restricted() {
    let [cuda, opencl, _] = sources(&parse(&format!(
        r#"{BUFFERS}; memory m2 "z" buffer_mut 4; memory m3 "w" buffer_mut 4
        entry {{ %a: u32 = load m1[0u32]; %b: u32 = load m2[0u32]
            store m2[1u32], %a; store m3[0u32], %b }}"#
    )));
    assert_holds(&cuda, &[" u32* y", " u32* z", " u32* __restrict__ w"]);
    assert_holds(&opencl, &["uint* y", "uint* z", "uint* restrict w"]);
}

#[test]
fn a_memory_of_several_types_may_alias() {
    let [cuda, opencl, _] = printed("store m1[0u32], 1.0f32; store m1[0u32], 1u16");
    assert_holds(&cuda, &["((sk_any_float*)y)[0]", "__attribute__((may_alias)) sk_any_u16;"]);
    assert_holds(&opencl, &["((__global sk_any_ushort*)y)[0]"]);
}

#[test]
fn a_long_chain_gives_short_lines() {
    let step = |n| format!("%v{}: u32 = xor %v{n}, {n}u32\n", n + 1);
    let chain: String = (0..5000).map(step).collect();
    for text in printed(&format!("%v0: u32 = load m0[0u32]\n{chain}store m1[0u32], %v5000")) {
        assert!(text.lines().all(|line| line.len() <= 140), "{text}");
    }
}

#[test]
fn a_jump_assigns_its_values_at_once() {
    let swapping = printed(
        "%n: u32 = load m0[0u32]
        loop 'next (%a: u32 = 1u32, %b: u32 = %n) {
          %done: bool = eq %a, 0u32; if %done { break 'next }
          %c: u32 = rem %b, 7u32; store m1[%a], %b
          continue 'next %c, %a
        }",
    );
    for text in swapping {
        assert_holds(
            &text.replace("  ", ""),
            &["while (v0 != 0u) {", "v2 = v1 % 7u;\nv1 = v0;\nv0 = v2;"],
        );
    }
}

#[test]
fn values_past_a_devices_limit_come_from_a_buffer() {
    let module =
        parse(r#"kernel "k"; memory m0 "big" argument 2048; memory m1 "y" buffer_mut 4; entry {}"#);
    let mut options = opencl::Options::default();
    let parameters = |options: &_| opencl::emit(&module, options).unwrap().1.parameters;
    use opencl::abi::Parameter::{Block, Buffer, Bytes};
    assert_eq!(parameters(&options), [Block, Buffer(1)]);
    options.max_parameter_bytes = 4096;
    assert_eq!(parameters(&options)[1], Bytes { offset: 48, len: 2048 });
    assert_eq!(cuda::parameter_offsets(&module), [0, 48, 2096, 2104]);
}
