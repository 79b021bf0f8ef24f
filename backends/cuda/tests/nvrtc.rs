//! NVRTC needs no GPU, so the real one compiles our CUDA C here.

#[path = "../../../codegen/tests/c/corpus.rs"]
mod corpus;

use sarek_codegen::c::cuda;
use sarek_cuda::Nvrtc;
use sarek_ir::ir::{Language, Module};
use sarek_runtime::ErrorKind;
use sarek_test_support::needed;

/// The PTX for an H100, with the compiler's default options.
fn ptx(nvrtc: &Nvrtc, module: &Module) -> String {
    nvrtc.compile(&cuda::emit(module, 90).unwrap().text, None, 90, &[]).unwrap().ptx
}

#[test]
fn it_takes_every_kernel() {
    let Some(nvrtc) = needed(Nvrtc::get()) else { return };
    for module in corpus::all(Language::CudaC).into_iter().chain([corpus::subgroups()]) {
        let source = cuda::emit(&module, 75).unwrap();
        let compiled =
            nvrtc.compile(&source.text, None, 75, &[cuda::float_option(&module)]).unwrap();
        assert!(compiled.image.starts_with(b"\x7fELF"));
        assert!(compiled.ptx.contains(&format!(".entry {}(", source.entry)));
        let declares = |line: &&str| line.starts_with("\t.param") && line.contains(&source.entry);
        let parameters = compiled.ptx.lines().filter(declares).count();
        assert_eq!(parameters, cuda::parameter_offsets(&module).len(), "{}", module.name);
    }
}

#[test]
fn wide_accesses_stay_whole_and_nothing_is_contracted() {
    let Some(nvrtc) = needed(Nvrtc::get()) else { return };
    let bytes: Vec<_> = (0..16).map(|n| format!("%b{n}")).collect();
    let reversed: Vec<_> = bytes.iter().rev().cloned().collect();
    let module = corpus::parse(&format!(
        r#"kernel "k"; memory m0 "x" buffer 4; memory m1 "y" buffer_mut 4
        memory m2 "a" buffer 1; memory m3 "b" buffer_mut 1
        entry {{
          %t: u32 = global_idx.x; %i: u32 = mul %t, 16u32; %j: u32 = add %i, 4u32
          %p: f32, %q: f32, %r: f32, %s: f32 = load m0[%j]
          %m: f32 = mul %p, %q; %n: f32 = add %m, %r
          store m1[%i], %n, %s, %q, %p
          {}: u8 = load m2[%i]
          store m3[%i], {}
        }}"#,
        bytes.join(": u8, "),
        reversed.join(", "),
    ));
    let ptx = ptx(nvrtc, &module);
    let counts = ["ld.global", "ld.global.nc.v4", "st.global", "st.global.v4", "+16]", "fma."];
    assert_eq!(counts.map(|piece| ptx.matches(piece).count()), [2, 2, 2, 2, 1, 0], "{ptx}");
}

#[test]
fn a_kernel_is_found_by_its_cpp_name() {
    let Some(nvrtc) = needed(Nvrtc::get()) else { return };
    let source = "template <int N> __global__ void fill(int* x) { *x = N; }";
    let compiled = nvrtc.compile(source, Some("fill<3>"), 90, &[]).unwrap();
    assert_eq!(compiled.symbol, "_Z4fillILi3EEvPi");
    for (source, name, says) in
        [(source, "absent", "absent"), ("int x = ;", "x", "expected an expression")]
    {
        let error = nvrtc.compile(source, Some(name), 90, &[]).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Compile && error.to_string().contains(says),
            "{error:?}"
        );
    }
}

#[test]
fn a_newer_gpu_gets_ptx_and_an_older_one_an_error() {
    let Some(nvrtc) = needed(Nvrtc::get()) else { return };
    let source = "__global__ void nothing() {}";
    let compiled = nvrtc.compile(source, None, 990, &[]).unwrap();
    assert!(compiled.image.starts_with(b"//") && compiled.image.ends_with(b"\0"));
    assert_eq!(nvrtc.compile(source, None, 20, &[]).unwrap_err().kind(), ErrorKind::Refused);
}
