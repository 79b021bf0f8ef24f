//! The backend against a mock driver. A process loads its driver once, so each test runs again in
//! a child whose library path leads to the mock.
#![cfg(target_os = "linux")]

#[path = "mock/graphs.rs"]
mod graphs;
#[path = "mock/harness.rs"]
mod harness;

use std::mem::MaybeUninit;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use harness::{Library, in_child};
use sarek_codegen::ptx::Options;
use sarek_cuda::CudaBackend;
use sarek_ir::Feature;
use sarek_ir::ir::Module;
use sarek_ir::stored::Stored;
use sarek_runtime::backend::{
    Arg, Backend, Cause, CompileOptions, DiskCache, FaultRecord, Language, Launch, Source, Span,
};
use sarek_runtime::bundle::{Code, Form, Offer};
use sarek_runtime::foreign::{Args, ForeignKernel};
use sarek_runtime::{Device, ErrorKind, Grid, Registry, Result};

const MOCK_SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mock/libcuda.rs");

fn with_driver(library: Library, scenario: &str, body: impl FnOnce(Registry)) {
    in_child(library, scenario, || body(Registry::new(vec![Box::new(CudaBackend)])));
}

#[track_caller]
fn expect<T>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("no error, where {kind:?} was expected") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

const ECHO: &str = r#"
    sarek-ir 1
    kernel "echo"
    memory m0 "site" argument 1 align 1
    memory m1 "out" buffer_mut 8 align 8
    entry "echo" {}"#;

fn echo() -> Module {
    sarek_ir::text::parse(ECHO).unwrap()
}

#[test]
fn an_unusable_driver_gives_no_devices_and_says_why() {
    let cases = [
        (Library::Unloadable, "absent", &["no NVIDIA driver"][..]),
        (Library::Incomplete, "incomplete", &["lacks `cuLaunchKernel`"]),
        (Library::Complete, "no GPU", &["CUDA_ERROR_NO_DEVICE"]),
        (Library::Complete, "new error", &["cuInit", "7777"]),
        (Library::Complete, "old driver", &["CUDA 8.0", "CUDA 9.0"]),
    ];
    for (library, scenario, words) in cases {
        with_driver(library, scenario, |registry| {
            assert_eq!(registry.all().count(), 0);
            expect(registry.open("cuda"), ErrorKind::NoDevice, words);
        });
    }
}

#[test]
fn an_old_gpu_is_refused_and_keeps_its_index() {
    with_driver(Library::Complete, "old GPU", |registry| {
        expect(registry.open("cuda:0"), ErrorKind::NoDevice, &["sm_60", "sm_70"]);
        assert_eq!(registry.all().map(|device| device.index()).collect::<Vec<_>>(), [1]);
    });
}

#[test]
fn capabilities_are_read_without_a_context() {
    with_driver(Library::Complete, "busy", |registry| {
        let device = registry.open("cuda:1").unwrap();
        let has = device.capabilities();
        assert_eq!((device.name(), has.compute_capability), ("Mock GPU", Some((9, 0))));
        assert_eq!((has.max_threads_per_block, has.max_block_dims), (1024, [1024, 1024, 64]));
        assert_eq!(has.max_grid_dims, [i32::MAX as usize, 65_535, 65_535]);
        assert_eq!((has.shared_memory_per_block, has.total_memory), (232_448, 16 << 20));
        assert_eq!((has.subgroup_size, has.multiprocessor_count), (32, 132));
        assert_eq!(has.max_registers_per_block, Some(65_536));
        assert_eq!(has.clock_rate_khz, Some(1_980_000));
        assert!(has.features.unwrap().contains(Feature::Fp64));
        assert!(has.features.unwrap().contains(Feature::Sm90a));
        let mut products = has.coop_matrices.iter().flatten();
        assert!(
            products.any(|of| (of.shape, of.input, of.subgroup_size) == ((16, 8, 16), "bf16", 32))
        );
        expect(device.zeros::<u8>(1), ErrorKind::Driver, &["cuDevicePrimaryCtxRetain"]);
    });
}

#[test]
fn devices_alternate_on_any_thread_with_no_binding() {
    with_driver(Library::Complete, "healthy", |registry| {
        let devices: Vec<_> = registry.all().collect();
        assert_eq!(devices.len(), 2);
        let alternate = || {
            for (n, device) in devices.iter().cycle().take(6).enumerate() {
                let start = device.stream().unwrap().record().unwrap();
                let mut buffer = device.zeros::<usize>(3).unwrap();
                buffer.view_mut(1..2).unwrap().write(&[n]).unwrap();
                assert_eq!(buffer.to_vec().unwrap(), [0, n, 0]);
                let elapsed = device.record().unwrap().elapsed_since(&start).unwrap();
                assert_eq!(elapsed, Duration::from_millis(250));
            }
        };
        alternate();
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(alternate).join().unwrap()));
    });
}

#[test]
fn running_out_of_memory_does_no_harm() {
    with_driver(Library::Complete, "healthy", |registry| {
        let device = registry.open("cuda").unwrap();
        let held = device.zeros::<u8>(10 << 20).unwrap();
        let words = ["10485760 bytes", "CUDA_ERROR_OUT_OF_MEMORY"];
        expect(device.zeros::<u8>(10 << 20), ErrorKind::OutOfMemory, &words);
        drop((held, device.zeros::<u8>(3 << 20).unwrap()));
        device.zeros::<u8>(15 << 20).unwrap();
    });
}

#[test]
fn rejected_code_is_an_error_with_the_drivers_log() {
    with_driver(Library::Complete, "rejects", |_| {
        let compiled = CudaBackend.devices().unwrap()[0].compile(&echo());
        let words = ["`echo`", "CUDA_ERROR_INVALID_PTX", "line 7; error: mocked"];
        expect(compiled, ErrorKind::Driver, &words);
    });
}

#[test]
fn launches_and_faults_follow_the_abi() {
    with_driver(Library::Complete, "healthy", |_| {
        let gpu = &CudaBackend.devices().unwrap()[1];
        let (queue, program) = (gpu.queue().unwrap(), gpu.compile(&echo()).unwrap());
        let memory = gpu.allocate(256).unwrap();
        let out = Span { allocation: &*memory, offset: 8 };
        // The second needs more than the default for shared memory, by its static part alone.
        for (number, site, shared_bytes) in [(1, 0, 64), (2, 5, 49_152), (2050, 0, 200_000)] {
            let args = &[Arg::Value(&[MaybeUninit::new(site)]), Arg::Buffer(Some(out), 11)];
            let (grid, block, extent) = ([1, 2, 3], [4, 5, 6], [7, 8, 1 << 40]);
            let launch = Launch { number, grid, block, extent, shared_bytes, args };
            let mut bytes = [MaybeUninit::uninit(); 88];
            // SAFETY: the arguments are `echo`'s, the span has 88 bytes, and `read` fills `bytes`.
            let echoed: [u64; 11] = unsafe {
                queue.launch(&*program, &launch).unwrap();
                queue.read(out, &mut bytes).unwrap();
                std::mem::transmute(bytes)
            };
            assert_eq!(echoed, [1, 2, 3, 4, 5, 6, 7, 8, 1 << 40, shared_bytes.into(), 11]);
            let cause = Cause::Check { site: site.into(), args: [1, 2, 3, 4, 5, 6, 7, 8] };
            let fault = (site != 0).then_some(FaultRecord { cause, thread: [7, 8, 9], lane: 3 });
            assert_eq!(queue.take_fault(number), fault);
        }
        let mut event = queue.record(false).unwrap();
        queue.record_again(&mut event).unwrap();
        gpu.queue().unwrap().wait_for(&*event).unwrap();
    });
}

#[test]
fn a_launch_encodes_its_tensor_maps() {
    let source = r#"
        sarek-ir 1
        unit nvidia
        needs sm90
        tensor_map m1 m2 0 16 64
        memory m0 "site" argument 1 align 1
        memory m1 "out" buffer_mut 2 align 2
        memory m2 "map" argument 48 align 8
        entry "echo" {}"#;
    with_driver(Library::Complete, "tensor maps", |_| {
        // The first GPU is a Blackwell, and with the longer stride a tensor spans 128 KiB.
        let cases = [(1, 32, true), (0, 32, false), (0, 65_512, false), (0, 65_520, true)];
        for (gpu, stride, is_large) in cases {
            let gpu = &CudaBackend.devices().unwrap()[gpu];
            let program = gpu.compile(&sarek_ir::text::parse(source).unwrap()).unwrap();
            let (queue, memory) = (gpu.queue().unwrap(), gpu.allocate(256).unwrap());
            let shape = [2u64, 3, 5, stride, 8, stride + 21];
            let shape = shape.map(|n| n.to_le_bytes().map(MaybeUninit::new));
            let launch = |out| {
                let site = Arg::Value(&[const { MaybeUninit::new(0) }]);
                let args = &[site, Arg::Buffer(out, 64), Arg::Value(shape.as_flattened())];
                let (grid, block, extent) = ([1; 3], [32, 1, 1], [32, 1, 1]);
                let launch = Launch { number: 1, grid, block, extent, shared_bytes: 0, args };
                // SAFETY: the arguments are the kernel's, and the span has 128 bytes.
                unsafe { queue.launch(&*program, &launch) }
            };
            let (out, mut bytes) =
                (Span { allocation: &*memory, offset: 16 }, [MaybeUninit::uninit(); 128]);
            launch(Some(out)).unwrap();
            // SAFETY: `read` fills `bytes`.
            let map: [u64; 16] = unsafe {
                queue.read(out, &mut bytes).unwrap();
                std::mem::transmute(bytes)
            };
            let (rank, address) = (3 | u64::from(is_large) << 21, out.address());
            assert_eq!(map, [1, rank, address, 5, 3, 2, 16, 2 * stride, 64, 16, 1, 0, 3, 2, 0, 0]);
            let misaligned = launch(Some(Span { offset: 8, ..out }));
            expect(misaligned, ErrorKind::InvalidArgument, &["`out`", "16 bytes"]);
            expect(launch(None), ErrorKind::InvalidArgument, &["empty"]);
        }
    });
}

#[test]
fn a_cubin_from_the_disk_cache_needs_no_compiler() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cuda-cache");
    let compile = |hits, entries| {
        let (gpu, mut options) = (&CudaBackend.devices().unwrap()[0], CompileOptions::default());
        let cache = DiskCache::in_folder(&folder, 1 << 20, "cuda", &gpu.identity());
        let cache = &*Box::leak(Box::new(cache));
        if hits == 0 {
            cache.clear().unwrap();
        }
        options.cache = cache;
        gpu.compile_with(&echo(), &options).unwrap();
        let files = fs::read_dir(&folder).into_iter().flatten().map(|file| file.unwrap().path());
        let found = files.filter(|path| path.extension().is_some_and(|end| end == "sarek")).count();
        assert_eq!((cache.hits(), found), (hits, entries));
    };
    with_driver(Library::Complete, "no linker", |_| compile(0, 0));
    with_driver(Library::Complete, "healthy", |_| compile(0, 1));
    with_driver(Library::Complete, "no compiler", |_| compile(1, 1));
}

#[test]
fn the_driver_gets_source_lines_only_on_request() {
    let source =
        "sarek-ir 1\nfile \"a.rs\"; memory m0 buffer_mut 4; entry { store m0[0u32], 1u8 @0:7 }";
    for scenario in ["healthy", "lines"] {
        with_driver(Library::Complete, scenario, |_| {
            let gpu = &CudaBackend.devices().unwrap()[0];
            let program = gpu.compile(&sarek_ir::text::parse(source).unwrap()).unwrap();
            assert!(String::from_utf8_lossy(program.code().unwrap().0).contains(".loc 1 7 0"));
        });
    }
}

#[test]
fn pinned_memory_and_other_gpus_are_copied_to_and_from() {
    with_driver(Library::Complete, "healthy", |registry| {
        let [first, second] = ["cuda:0", "cuda:1"].map(|spec| registry.open(spec).unwrap());
        let (mut up, mut down) = (first.pinned(2).unwrap(), second.pinned(3).unwrap());
        let [mut a, mut b, mut c] = [&first, &first, &second].map(|on| on.zeros(3).unwrap());
        up.write(&[5u16, 6]).unwrap();
        up.copy_to(&first, &mut a.view_mut(1..).unwrap()).unwrap();
        b.copy_from(&a).unwrap();
        c.copy_from(&b).unwrap();
        down.copy_from(&second, &c).unwrap();
        assert_eq!(down.as_slice().unwrap(), [0, 5, 6]);
    });
}

fn sum(device: &Device, entry: &str) -> Result<ForeignKernel> {
    let code = b".entry sum(.param .u64 out, .param .u32 len, .param .f64 a,
        .param .align 4 .b8 b[12], .param .u64 c) { ret; }";
    // SAFETY: it is not SPIR-V.
    unsafe { ForeignKernel::compile(device, Source { language: Language::Ptx, entry, code }, true) }
}

/// Launches `sum` over `threads`, and gives its output.
fn run_sum(kernel: &ForeignKernel, threads: usize) -> Result<Vec<u64>> {
    let (x, mut out) = (kernel.device().upload(&[0u64, 77])?, kernel.device().zeros(4)?);
    let mut args = Args::new();
    args.pointer(3, x.cuda_address().unwrap() + 8).value(2, [1u32, 2, 3]).value(1, 9.5f64);
    args.buffer_mut(0, &mut out).with_lengths();
    // SAFETY: the mock writes four words to `out`, and reads one of `x`.
    unsafe { kernel.launch(kernel.device(), Grid::blocks(1, threads), &args)? };
    out.to_vec()
}

#[test]
fn foreign_ptx_gets_each_argument_as_a_parameter() {
    with_driver(Library::Complete, "healthy", |registry| {
        let kernels: Vec<_> = registry.all().map(|device| sum(&device, "sum").unwrap()).collect();
        for kernel in kernels.iter().cycle().take(4) {
            assert_eq!(run_sum(kernel, 512).unwrap(), [4, 9, 6, 77]);
        }
        expect(run_sum(&kernels[0], 513), ErrorKind::Refused, &["513", "512"]);
        expect(sum(kernels[0].device(), "total"), ErrorKind::Compile, &["`total`", "`sum`"]);
    });
    with_driver(Library::Complete, "rejects", |registry| {
        expect(sum(&registry.open("cuda").unwrap(), "sum"), ErrorKind::Compile, &["line 7"]);
    });
}

#[test]
fn a_lost_device_is_an_error_everywhere() {
    with_driver(Library::Complete, "lost", |registry| {
        let device = registry.open("cuda").unwrap();
        let (kernel, stream) = (sum(&device, "sum").unwrap(), device.stream().unwrap());
        let (buffer, mut pinned) = (device.zeros::<u8>(1).unwrap(), device.pinned(1).unwrap());
        pinned.copy_from(&stream, &buffer).unwrap();
        let event = stream.record().unwrap();
        let until_lost = || (0..2000).try_for_each(|_| run_sum(&kernel, 1).map(drop));
        let mut results = Vec::from(thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(until_lost)).map(|thread| thread.join().unwrap())
        }));
        results.extend([device.sync(), stream.sync(), event.wait(), buffer.to_vec().map(drop)]);
        results.extend([pinned.as_slice().map(drop), run_sum(&kernel, 1).map(drop)]);
        for result in results {
            expect(result, ErrorKind::Driver, &["CUDA_ERROR_LAUNCH_FAILED"]);
        }
        device.clear_cache(sarek_runtime::cache::Level::Memory).unwrap();
    });
}

/// `echo` as PTX for `options`, which claims to be as the other arguments say.
fn bundled(form: Form, sm: u32, isa: (u32, u32), options: Options) -> Code<'static> {
    let ptx = sarek_codegen::ptx::emit(&echo(), &options).unwrap();
    Code {
        form,
        sm,
        facts: Default::default(),
        block: None,
        coarsening: None,
        diverges: false,
        symbol: ptx.entry,
        bytes: ptx.text.into_bytes().into(),
        interface: isa.to_bytes().into(),
    }
}

#[test]
fn bundled_code_is_taken_only_where_it_can_run() {
    with_driver(Library::Complete, "healthy", |_| {
        let driver = CudaBackend.devices().unwrap().remove(0);
        let takes = |form, sm, isa, threads| {
            let code = bundled(form, sm, isa, Options::default());
            let offer = Offer { code: &code, native: None, threads };
            driver.load(&echo(), offer, &CompileOptions::default()).unwrap().is_some()
        };
        assert!(takes(Form::Ptx, 70, (6, 0), None) && takes(Form::Ptx, 90, (8, 1), Some(512)));
        assert!(!takes(Form::Ptx, 100, (8, 1), None) && !takes(Form::Ptx, 90, (9, 9), None));
        // The mock's kernels have registers for 512 threads.
        assert!(!takes(Form::Ptx, 70, (6, 0), Some(513)));
        assert!(!takes(Form::Cubin, 90, (8, 1), None) && !takes(Form::CudaC, 70, (6, 0), None));
    });
}

#[test]
fn only_code_that_waits_for_the_previous_kernel_starts_early() {
    for (library, scenario) in [(Library::Complete, "healthy"), (Library::Graphless, "graphless")] {
        with_driver(library, scenario, |_| {
            let gpu = &CudaBackend.devices().unwrap()[0];
            let (queue, memory) = (gpu.queue().unwrap(), gpu.allocate(256).unwrap());
            let out = Span { allocation: &*memory, offset: 0 };
            let args = &[Arg::Value(&[const { MaybeUninit::new(0) }]), Arg::Buffer(Some(out), 11)];
            let (grid, block, extent) = ([1; 3], [1; 3], [1; 3]);
            let launch = Launch { number: 1, grid, block, extent, shared_bytes: 0, args };
            for sm in [80, 90] {
                let code = bundled(Form::Ptx, sm, (8, 1), Options { sm, isa: (8, 1) });
                let offer = Offer { code: &code, native: None, threads: None };
                let program = gpu.load(&echo(), offer, &CompileOptions::default()).unwrap();
                // SAFETY: the arguments are `echo`'s, and the span has 88 bytes.
                unsafe { queue.launch(&*program.unwrap(), &launch).unwrap() };
                queue.sync().unwrap();
                let is_early = graphs::calls().contains("cuLaunchKernelEx");
                assert_eq!(is_early, sm == 90 && scenario == "healthy");
            }
        });
    }
}

const SUM: &str = ".version 8.1 .target sm_80 .address_size 64
    .visible .entry sum(.param .u64 out, .param .u32 len, .param .f64 a, .param .align 4 .b8 b[12],
        .param .u64 c) .maxntid 256 {
        .shared .b8 tile[64]; st.volatile.shared.u8 [tile], 0; ret; }";

fn load(device: &Device, code: &[u8], entry: &str) -> Result<ForeignKernel> {
    // SAFETY: the mock reads only the start of a cubin.
    unsafe {
        ForeignKernel::compile(device, Source { language: Language::Cubin, entry, code }, true)
    }
}

#[test]
fn a_cubin_is_launched_by_its_own_signature() {
    with_driver(Library::Complete, "healthy", |registry| {
        let Some(cubin) = sarek_abi_tests::ptxas(SUM, "-arch sm_90a") else { return };
        let device = registry.open("cuda").unwrap();
        let kernel = load(&device, &cubin, "sum").unwrap();
        assert_eq!(run_sum(&kernel, 256).unwrap(), [4, 9, 6, 77]);
        expect(run_sum(&kernel, 257), ErrorKind::Refused, &["257", "256"]);
        // SAFETY: it is refused.
        let bare = unsafe { kernel.launch(&device, Grid::blocks(1, 1), &Args::new()) };
        expect(bare, ErrorKind::InvalidArgument, &["takes 5 arguments"]);
    });
}

#[test]
fn a_cubin_that_cannot_run_never_reaches_the_driver() {
    with_driver(Library::Complete, "no cubins", |registry| {
        let device = registry.open("cuda").unwrap();
        let Some(cubin) = sarek_abi_tests::ptxas(SUM, "-arch sm_90") else { return };
        let built = |ptx: &str, options| {
            load(&device, &sarek_abi_tests::ptxas(ptx, options).unwrap(), "sum")
        };
        expect(built(SUM, "-arch sm_89"), ErrorKind::Refused, &["`sum`", "sm_89", "sm_90"]);
        expect(built(SUM, "-arch sm_100a"), ErrorKind::Refused, &["sm_100a", "sm_90"]);
        expect(built(SUM, "-arch sm_90 -c"), ErrorKind::Compile, &["linked"]);
        let clustered = SUM.replace("sm_80", "sm_90").replace(".maxntid 256", ".explicitcluster");
        expect(built(&clustered, "-arch sm_90"), ErrorKind::Refused, &["clusters"]);
        expect(load(&device, &cubin, "total"), ErrorKind::Compile, &["total", "\"sum\""]);
        expect(load(&device, &cubin[..cubin.len() - 1], "sum"), ErrorKind::Compile, &["cut short"]);
        expect(load(&device, SUM.as_bytes(), "sum"), ErrorKind::Compile, &["not a cubin"]);

        // The size in the header of the section of shared memory: the tile, and the reserved KiB.
        let size = cubin.windows(8).enumerate().filter(|(_, word)| *word == 1088u64.to_le_bytes());
        let mut greedy = cubin.clone();
        for (at, _) in size.filter(|(at, _)| at % 8 == 0 && cubin[at - 28] == 8) {
            greedy[at..][..8].copy_from_slice(&301_024u64.to_le_bytes());
        }
        expect(load(&device, &greedy, "sum"), ErrorKind::Refused, &["300000", "232448"]);
    });
}
