//! One foreign kernel in each language, on whichever device under test takes it:
//! `y[i] = x[i] * a + low + high + b.first + b.second`, where `low` and `high` are the halves of a
//! 64-bit argument, and `y` and `x` have their lengths.

use sarek::cache::Level;
use sarek::foreign::{Args, ForeignKernel, Language, Source};
use sarek::prelude::*;
use sarek_test_support::{TempFile, build, missing, tool};
use sarek_tests::{assemble, assert_error, device};

use super::add;
use super::streams::{ROUNDS, slow_copy};

const CUDA_C: &str = include_str!("foreign/scale.cu");
const PTX: &str = include_str!("foreign/scale.ptx");
const OPENCL_C: &str = include_str!("foreign/scale.cl");
const GLSL: &str = include_str!("foreign/scale.comp");

#[derive(Clone, Copy, DeviceType)]
#[repr(C)]
struct Pair {
    first: u32,
    second: u32,
}

/// The device under test, if it takes `language`. If not, it must say so.
fn taking(language: Language, source: Source) -> Option<Device> {
    let device = device();
    if !device.languages().contains(&language) {
        assert_error!(ForeignKernel::compile(&device, source, "scale"), Refused, language);
        return None;
    }
    Some(device)
}

fn conforms(source: Source, entry: &str, broken: Source) {
    let Some(device) = taking(source.language(), source) else { return };
    let (first, second) = (device.stream().unwrap(), device.stream().unwrap());
    let (grid, pair) = (Grid::blocks(2, 64), Pair { first: 100, second: 2000 });
    for compile in
        [ForeignKernel::compile, ForeignKernel::compile_cached, ForeignKernel::compile_cached]
    {
        let kernel = compile(&device, source, entry).unwrap();
        assert_eq!((kernel.name(), kernel.device().id()), (entry, device.id()));
        device.clear_cache(Level::Memory).unwrap();
        // SAFETY: the kernel writes only `y`, and stays within both lengths.
        let launch = |grid, args: &Args| unsafe { kernel.launch(&second, grid, args) };

        let input = device.upload(&Vec::from_iter(0..100)).unwrap();
        let [mut x, mut y, mut z] = [100, 1200, 1200].map(|len| device.zeros::<u32>(len).unwrap());
        slow_copy::launch(&first, Grid::threads(100), ROUNDS, &input, &mut x).unwrap();
        let mut part = y.view_mut(1024..1094).unwrap();
        let mut args = Args::new();
        args.value(4, pair).buffer_mut(2, &mut part).value(3, 5u64 << 32 | 30).buffer(0, &x);
        assert_error!(launch(grid, args.with_lengths()), InvalidArgument, entry);
        launch(grid, args.value(1, 3.0f32)).unwrap();
        assert_error!(launch(grid, args.value(1, 3.0f32)), InvalidArgument, "1 is set twice");
        drop(x);
        let _reused = device.upload(&[7u32; 100]).unwrap();
        add::launch(&first, Grid::threads(1200), 1, &y, &mut z).unwrap();
        let expected =
            (0..1200).map(|i| if (1024..1094).contains(&i) { (i - 1024) * 3 + 2136 } else { 1 });
        assert_eq!(z.to_vec().unwrap(), Vec::from_iter(expected));

        let mut args = Args::new();
        args.buffer(0, &input).value(1, 3.0f64).buffer_mut(2, &mut y).value(3, 0u64).value(4, pair);
        assert_error!(launch(grid, args.with_lengths()), InvalidArgument, "argument 1", "8 bytes");

        let mut empty = device.zeros::<u32>(0).unwrap();
        let mut args = Args::new();
        args.buffer(0, &input)
            .value(1, 3.0f32)
            .buffer_mut(2, &mut empty)
            .value(3, 0u64)
            .value(4, pair);
        assert_error!(launch(grid, &args), InvalidArgument, "but got");
        assert_error!(
            launch(Grid::threads(128), args.with_lengths()),
            InvalidArgument,
            "Grid::blocks"
        );
        assert!(launch(Grid::blocks(1, 99_999), &args).unwrap_err().to_string().contains("99999"));
        launch(grid, &args).unwrap();
        second.sync().unwrap();
    }
    // A shader's only entry answers to any name.
    if entry != "main" {
        assert_error!(ForeignKernel::compile(&device, source, "absent"), Compile, "absent");
    }
    assert_error!(ForeignKernel::compile_cached(&device, broken, entry), Compile);
}

#[test]
fn cuda_c() {
    if device().languages().contains(&Language::CudaC)
        && let Err(why) = Device::open("cuda+nvrtc")
    {
        return missing(why.to_string());
    }
    conforms(Source::cuda_c(CUDA_C), "scale", Source::cuda_c(&CUDA_C.replace(';', "")));
}

#[test]
fn ptx() {
    assemble(PTX).unwrap();
    conforms(Source::ptx(PTX), "scale", Source::ptx(&PTX.replace("ret;", "return;")));
}

#[test]
fn opencl_c() {
    conforms(Source::opencl_c(OPENCL_C), "scale", Source::opencl_c(&OPENCL_C.replace(';', "")));
}

#[test]
fn glsl() {
    conforms(Source::glsl(GLSL), "main", Source::glsl(&GLSL.replace(';', "")));
}

#[test]
fn spirv() {
    let Some(glslang) = tool(&["SAREK_TEST_GLSLANG"], "glslangValidator") else { return };
    let code = build(&glslang, "-V", &TempFile::new("comp", GLSL));
    // SAFETY: glslang made the first. The second has no header, so no driver sees it.
    unsafe { conforms(Source::spirv(&code), "main", Source::spirv(&code[20..])) };
}

#[test]
fn cuda_takes_raw_pointers() {
    let Some(device) = taking(Language::Ptx, Source::ptx(PTX)) else {
        return assert_eq!(device().zeros::<u8>(1).unwrap().cuda_address(), None);
    };
    let kernel = ForeignKernel::compile(&device, Source::ptx(PTX), "scale").unwrap();
    let (x, mut y) = (device.upload(&[1u32, 2, 3]).unwrap(), device.zeros::<u32>(2).unwrap());
    let mut args = Args::new();
    args.pointer(0, x.cuda_address().unwrap() + 4).value(1, 2u32).value(2, 10.0f32);
    args.buffer_mut(3, &mut y).value(4, 2u64).value(5, 0u64).value(6, [0u32, 1]);
    // SAFETY: `x` was written before, and outlives the read of `y`. Both lengths are true.
    unsafe { kernel.launch(&device, Grid::blocks(1, 32), &args) }.unwrap();
    assert_eq!(y.to_vec().unwrap(), [21, 31]);
}
