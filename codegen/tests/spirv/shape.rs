//! What the code says, beyond being valid.

use sarek_codegen::vulkan::{Field, Options, Resource};
use sarek_ir::ir::Axis;

use crate::{corpus, listing, rich, validated};

pub const SAXPY: &str = r#"
    kernel "saxpy"
    memory m0 "a" argument 4 align 4; memory m1 "x" buffer 4; memory m2 "y" buffer_mut 4
    entry {
      %t: usize = global_idx.x; %i: usize = mul %t, 4usize; %a: f32 = load m0[0u32]
      %x: f32, %x1: f32, %x2: f32, %x3: f32 = load m1[%i]
      %p: f32 = mul %a, %x; %q: f32 = add %p, %x1; %r: f32 = sub %q, %x2
      store m2[%i], %r, %x1, %x2, %x3
    }"#;

#[test]
fn wide_accesses_stay_whole_and_buffers_are_restricted() {
    let text = listing(SAXPY, &rich());
    assert_eq!(text.matches("OpStore").count(), 1);
    assert_eq!(text.matches("ArrayStride 16").count(), 2);
    // Each is on a variable and on its member.
    assert_eq!((text.matches("NonWritable").count(), text.matches("Restrict").count()), (2, 4));
    assert!(text.contains("\"saxpy\"") && text.contains("\"x\"") && !text.contains("Coherent"));

    let text = listing(&SAXPY.replace("store m2", "store m2[%t], %a; store m2"), &rich());
    assert_eq!((text.matches("Aliased").count(), text.matches("Restrict").count()), (2, 2));
}

#[test]
fn the_default_needs_no_optional_feature() {
    let text = listing(SAXPY, &Options::default());
    assert_eq!((text.matches("OpCapability").count(), text.matches("OpExtension").count()), (1, 0));
}

#[test]
fn only_fast_math_may_fuse_and_flush_and_nothing_may_regroup() {
    let (exact, fast) = (listing(SAXPY, &rich()), listing(&format!("fast_math\n{SAXPY}"), &rich()));
    assert_eq!([&exact, &fast].map(|text| text.matches("NoContraction").count()), [3, 1]);
    assert!(exact.contains("DenormPreserve 32") && exact.contains("SignedZeroInfNanPreserve 32"));
    assert!(!exact.contains("Preserve 64") && !fast.contains("Preserve") && !fast.contains("RTE"));
}

#[test]
fn a_buffer_is_coherent_only_if_a_barrier_or_fence_orders_it() {
    let is_coherent = |body: &str| {
        let text = format!(
            r#"kernel "k"; memory m0 "x" buffer_mut 4
            entry {{ %t: u32 = thread_idx.x; %n: u32 = grid_dim.x; {body} }}"#
        );
        listing(&text, &rich()).contains("Coherent")
    };
    let in_loop = |body: &str| {
        format!(
            "loop 'l (%i: u32 = 0u32) {{ %more: bool = lt %i, %n; if %more {{}} else {{ break 'l }}
            {body}; %j: u32 = add %i, 1u32; continue 'l %j }}"
        )
    };
    let store = "store m0[%t], %t";
    assert!(!is_coherent(&format!("{}; {store}", in_loop("barrier"))));
    assert!(!is_coherent(&format!("barrier; {}", in_loop(store))));
    assert!(is_coherent(&in_loop(&format!("{store}; barrier"))));
    assert!(is_coherent(&format!("{store}; barrier; store m0[0u32], %t")));
    assert!(is_coherent(&format!("{store}; fence_device")));
}

#[test]
fn a_launch_supplies_only_what_the_code_uses() {
    let module = corpus::parse(SAXPY);
    let layout = validated(&module, &rich()).layout;
    let buffers =
        [(1, false), (2, true)].map(|(param, writable)| Resource::Buffer { param, writable });
    assert_eq!(layout.bindings, [(0, buffers[0]), (1, buffers[1])]);
    assert_eq!(layout.pushed, [Field::FirstBlock(Axis::X), Field::Argument { param: 0, word: 0 }]);

    let mut small = Options::default();
    small.push_bytes = 8;
    let layout = validated(&module, &small).layout;
    assert_eq!(layout.spilled, [Field::Offset { param: 1 }, Field::Offset { param: 2 }]);
    assert_eq!(layout.bindings[2], (4, Resource::Spill));
}

#[test]
fn only_the_idioms_that_a_driver_gets_wrong_are_veiled() {
    let is_veiled = |body: &str| {
        let text = format!(
            r#"kernel "k"; memory m0 "x" buffer 8; memory m1 "y" buffer_mut 8
            entry {{ %a: u64, %b: u64 = load m0[0u32]; %x: u32 = convert %a; {body}
            store m1[0u32], %r }}"#
        );
        listing(&text, &rich()).contains("hidden_zero")
    };
    let bounded = |bound| {
        format!("%c: bool = lt %a, %b; %d: u64 = sub %a, %b; %r: u64 = select %c, {bound}, %d")
    };
    assert!(is_veiled(&bounded("0u64")) && !is_veiled(&bounded("9u64")));

    let joined = |up, down| {
        format!(
            "%p: u32 = shl %x, {up}u32; %h: u32 = and %p, 65280u32
            %q: u32 = shr %x, {down}u32; %l: u32 = and %q, 255u32; %r: u32 = add %h, %l"
        )
    };
    assert!(is_veiled(&joined(8, 8)) && !is_veiled(&joined(8, 24)));
    assert!(!is_veiled("%q: u32 = shr %x, 16u32; %r: u32 = xor %x, %q"));

    let either = |memory| {
        format!(
            "%c: bool = eq %x, 1u32
            %r: f64 = if %c {{ %p: f64 = load m0[%x]; yield %p }} else {{ %q: f64 = load {memory}[3u32]; yield %q }}"
        )
    };
    assert!(is_veiled(&either("m1")) && !is_veiled(&either("m0")));

    let compared =
        |op| format!("%p: u64 = {op} %a, 3u64; %c: bool = eq %p, %b; %r: u32 = convert %c");
    assert!(is_veiled(&compared("rem")) && !is_veiled(&compared("div")));

    let shifted = |by| format!("%p: u32 = mul %x, %x; %r: u32 = shr %p, {by}u32");
    assert!(is_veiled(&shifted(8)) && is_veiled(&shifted(16)) && !is_veiled(&shifted(15)));

    let counted = |ty| {
        format!(
            "%n: {ty} = convert %x; %r: u32 = loop 'l (%i: {ty} = 0{ty}, %s: u32 = %x) {{
            %more: bool = lt %i, %n; if %more {{}} else {{ break 'l %s }}
            %j: {ty} = add %i, 1{ty}; %t: u32 = mul %s, %s; continue 'l %j, %t }}"
        )
    };
    assert!(is_veiled(&counted("i8")) && is_veiled(&counted("u16")) && !is_veiled(&counted("i64")));
}
