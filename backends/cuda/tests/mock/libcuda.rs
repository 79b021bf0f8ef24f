//! A stand-in for NVIDIA's driver, with two GPUs, that `driver.rs` builds as a shared library.
//!
//! It has only the entry points that the backend needs, and refuses any use of an object while
//! another device's context is current. `order.rs` ends the process if two uses of one allocation
//! conflict and nothing orders them. `MOCK_CUDA` picks a way to misbehave. Numbers are written
//! out, as `cuda.h` and the launch ABI give them, to check the backend's own.
#![allow(non_snake_case)]

mod order;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use order::{order, submit};

const INVALID_VALUE: u32 = 1;
const INVALID_CONTEXT: u32 = 201;
const MEMORY: usize = 16 << 20;

thread_local!(static CURRENT: Cell<usize> = const { Cell::new(0) });

/// Allocations and handles, by address: their context and size.
static OBJECTS: Mutex<BTreeMap<usize, (usize, usize)>> = Mutex::new(BTreeMap::new());

static LAUNCHES: AtomicUsize = AtomicUsize::new(0);

/// The entry points that were called, since a test last asked.
static CALLS: Mutex<Vec<&str>> = Mutex::new(Vec::new());

/// A module's limit on dynamic shared memory; its kernel: 1 for `sum`, 2 for a graph's prologue; its
/// target; and whether it waits for the previous kernel.
type Function = [u32; 4];

const CUBIN: &[u8] = b"\x7FELF";

fn is(scenario: &str) -> bool {
    std::env::var("MOCK_CUDA").is_ok_and(|value| value == scenario)
}

unsafe fn create(out: *mut usize, bytes: usize) -> u32 {
    let (mut objects, context) = (OBJECTS.lock().unwrap(), CURRENT.get());
    let used: usize = objects.values().filter(|o| o.0 == context).map(|o| o.1).sum();
    if context == 0 {
        return INVALID_CONTEXT;
    } else if used + bytes > MEMORY {
        return 2;
    }
    *out = vec![0xABu8; bytes].leak().as_mut_ptr() as usize;
    objects.insert(*out, (context, bytes));
    0
}

fn owned(addresses: &[usize]) -> bool {
    let objects = OBJECTS.lock().unwrap();
    addresses.iter().all(|&address| match objects.range(..=address).next_back() {
        Some((start, &(context, bytes))) => address < start + bytes && context == CURRENT.get(),
        None => false,
    })
}

/// The start of the allocation that has `address`, and its context.
fn allocation(address: usize) -> (usize, usize) {
    OBJECTS.lock().unwrap().range(..=address).next_back().map(|(&start, o)| (start, o.0)).unwrap()
}

/// A stream, or for one of the three names of a default stream, the current context's.
fn named(stream: usize) -> usize {
    static DEFAULTS: Mutex<[usize; 3]> = Mutex::new([0; 3]);
    if stream > 2 {
        return stream;
    }
    let default = &mut DEFAULTS.lock().unwrap()[CURRENT.get()];
    if *default == 0 {
        unsafe { create(default, 1) };
    }
    *default
}

#[no_mangle]
extern "C" fn mock_calls() -> *mut c_char {
    std::ffi::CString::new(std::mem::take(&mut *CALLS.lock().unwrap()).join(" ")).unwrap().into_raw()
}

fn destroy(address: usize) {
    order().free(address);
    OBJECTS.lock().unwrap().remove(&address);
}

/// Defines entry points that check that they own some objects, run, and succeed unless they return.
macro_rules! entry_points {
    ($($(#[$cfg:meta])? $name:ident($($arg:ident: $ty:ty),*) [$($object:expr),*] $body:block)*) => {$(
        $(#[$cfg])?
        #[no_mangle]
        #[allow(unreachable_code, unused_variables)]
        unsafe extern "C" fn $name($($arg: $ty),*) -> u32 {
            CALLS.lock().unwrap().push(stringify!($name));
            if !owned(&[$($object),*]) {
                return INVALID_CONTEXT;
            }
            // Once a device is lost, every use of its objects fails.
            if is("lost") && LAUNCHES.load(Relaxed) > 1500 && !<[usize]>::is_empty(&[$($object),*]) {
                return 719;
            }
            $body;
            0
        }
    )*};
}

entry_points! {
    cuInit(flags: u32) [] { if is("no GPU") { return 100 } else if is("new error") { return 7777 } }
    cuDriverGetVersion(out: *mut i32) [] { *out = if is("old driver") { 8000 } else { 13000 } }
    cuGetErrorName(code: u32, out: *mut *const c_char) [] {
        *out = match code {
            2 => c"CUDA_ERROR_OUT_OF_MEMORY".as_ptr(),
            100 => c"CUDA_ERROR_NO_DEVICE".as_ptr(),
            218 => c"CUDA_ERROR_INVALID_PTX".as_ptr(),
            719 => c"CUDA_ERROR_LAUNCH_FAILED".as_ptr(),
            _ => return INVALID_VALUE,
        }
    }
    cuGetErrorString(code: u32, out: *mut *const c_char) [] { return INVALID_VALUE }
    cuDeviceGetCount(out: *mut i32) [] { *out = 2 }
    cuDeviceGet(out: *mut i32, ordinal: i32) [] { *out = ordinal }
    cuDeviceGetName(out: *mut u8, len: i32, device: i32) [] { out.copy_from(b"Mock GPU\0".as_ptr(), 9) }
    cuDeviceGetAttribute(out: *mut i32, attribute: u32, device: i32) [] {
        *out = match attribute {
            1..=3 => 1024,
            4 => 64,
            5 => i32::MAX,
            6 | 7 => 65_535,
            8 => 49_152,
            10 => 32,
            12 => 65_536,
            13 => 1_980_000,
            16 => 132,
            75 if device == 0 && is("old GPU") => 6,
            75 if device == 0 && is("tensor maps") => 10,
            75 => 9,
            76 => 0,
            97 => 232_448,
            115 => 0,
            _ => return INVALID_VALUE,
        }
    }
    cuDeviceTotalMem_v2(out: *mut usize, device: i32) [] { *out = MEMORY }
    cuDevicePrimaryCtxRetain(out: *mut usize, device: i32) [] {
        if is("busy") { return 46 }
        *out = device as usize + 1
    }
    cuDevicePrimaryCtxRelease_v2(device: i32) [] {}
    cuDeviceCanAccessPeer(out: *mut i32, device: i32, peer: i32) [] { *out = (device != peer).into() }
    cuCtxEnablePeerAccess(peer: usize, flags: u32) [] {
        assert!(flags == 0 && ![0, peer].contains(&CURRENT.get()));
    }
    cuCtxSynchronize() [] { order().sync_all() }
    cuCtxGetCurrent(out: *mut usize) [] { *out = CURRENT.get() }
    cuCtxSetCurrent(context: usize) [] { CURRENT.set(context) }

    cuMemAlloc_v2(out: *mut usize, bytes: usize) [] { return create(out, bytes) }
    cuMemFree_v2(address: usize) [address] { destroy(address) }
    cuMemHostAlloc(out: *mut usize, bytes: usize, flags: u32) [] {
        return if flags & 2 == 0 { INVALID_VALUE } else { create(out, bytes) }
    }
    cuMemHostGetDevicePointer_v2(out: *mut usize, host: usize, flags: u32) [host] { *out = host }
    cuMemFreeHost(address: usize) [address] { destroy(address) }
    cuMemcpyHtoDAsync_v2(to: usize, from: usize, n: usize, stream: usize) [to, named(stream)] {
        submit(stream, &[], &[to], move || (to as *mut u8).copy_from(from as *const u8, n))
    }
    cuMemcpyDtoHAsync_v2(to: usize, from: usize, n: usize, stream: usize) [from, named(stream)] {
        submit(stream, &[from], &[], move || (to as *mut u8).copy_from(from as *const u8, n))
    }
    cuMemcpyAsync(to: usize, from: usize, n: usize, stream: usize) [to, from, named(stream)] {
        submit(stream, &[from], &[to], move || (to as *mut u8).copy_from(from as *const u8, n))
    }
    cuMemcpyDtoDAsync_v2(to: usize, from: usize, n: usize, stream: usize) [] {
        return cuMemcpyAsync(to, from, n, stream)
    }
    cuMemcpyPeerAsync(to: usize, here: usize, from: usize, there: usize, n: usize, stream: usize) [stream] {
        if (allocation(to).1, allocation(from).1) != (here, there) { return INVALID_CONTEXT }
        submit(stream, &[from], &[to], move || (to as *mut u8).copy_from(from as *const u8, n))
    }
    cuMemsetD8Async(to: usize, byte: u8, n: usize, stream: usize) [to, named(stream)] {
        submit(stream, &[], &[to], move || (to as *mut u8).write_bytes(byte, n))
    }

    // A linker's state is its cubin, which is the PTX behind a magic number.
    cuLinkCreate_v2(n: u32, keys: usize, values: usize, out: *mut usize) [] {
        return if is("no linker") { 801 } else { create(out, 64 << 10) }
    }
    cuLinkAddData_v2(
        state: usize, kind: u32, text: *const u8, len: usize, name: usize, n: u32, keys: usize, values: usize
    ) [state] {
        if kind != 1 || *text.add(len - 1) != 0 || is("rejects") || is("no compiler") { return 218 }
        let cubin = [CUBIN, std::slice::from_raw_parts(text, len)].concat();
        (state as *mut u8).copy_from(cubin.as_ptr(), cubin.len())
    }
    cuLinkComplete(state: usize, cubin: *mut usize, len: *mut usize) [state] {
        (*cubin, *len) = (state, CStr::from_ptr(state as _).count_bytes() + 1)
    }
    cuLinkDestroy(state: usize) [state] { (state as *mut u8).write_bytes(0, 64 << 10); destroy(state) }
    cuModuleLoadDataEx(out: *mut usize, text: *const c_char, n: u32, keys: *const u32, values: *const usize) [] {
        let option = |key| (0..n as usize).find(|&i| *keys.add(i) == key).map(|i| *values.add(i));
        let mut text = CStr::from_ptr(text).to_str().unwrap();
        // A real cubin is of the kernel `sum`. In this scenario, none may get as far as the driver.
        if text.starts_with("\x7FELF\x02") {
            assert!(!is("no cubins"));
            text = "\x7FELF.entry sum";
        }
        let is_cubin = text.as_bytes().starts_with(CUBIN);
        // Lines are in the code, and asked for, only where they are wanted.
        let lines = [text.contains(".loc "), text.contains(".file "), option(13) == Some(1)];
        if lines != [is("lines"); 3] || (option(13).is_some() && !is("lines")) { return INVALID_VALUE }
        if is("rejects") || !text.contains(".entry") || (is("no compiler") && !is_cubin) {
            let log = b"ptxas application ptx input, line 7; error: mocked\0";
            (option(5).unwrap() as *mut u8).copy_from(log.as_ptr(), log.len().min(option(6).unwrap()));
            return 218;
        }
        // A function is its module.
        let kernel = text.contains(".entry sum") as u32 + 2 * text.contains("sarek_prologue") as u32;
        let status = create(out, size_of::<Function>());
        let target = text.split_once(".target sm_").map_or("90", |(_, rest)| rest);
        let target = target.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
        *(*out as *mut Function) = [49_152 - 16, kernel, target, text.contains("griddepcontrol.wait") as u32];
        return status
    }
    cuModuleGetFunction(out: *mut usize, module: usize, name: *const c_char) [module] { *out = module }
    cuModuleUnload(module: usize) [module] { destroy(module) }
    cuFuncGetAttribute(out: *mut i32, attribute: u32, function: usize) [function] {
        *out = match attribute {
            0 => 512,
            1 => 16,
            5 => (*(function as *const Function))[2] as i32,
            _ => return INVALID_VALUE,
        }
    }
    cuFuncSetAttribute(function: usize, attribute: u32, value: u32) [function] {
        if attribute != 8 || value + 16 > 232_448 { return INVALID_VALUE }
        *(function as *mut u32) = value
    }
    // A map is its description, in the order of the parameters.
    cuTensorMapEncodeTiled(
        map: *mut [u64; 16], ty: u32, rank: u32, address: usize, sizes: *const [u64; 3],
        strides: *const [u64; 2], tile: *const [u32; 3], steps: *const [u32; 3],
        interleave: u32, swizzle: u32, promotion: u32, fill: u32
    ) [address] {
        if map as usize % 64 != 0 || *steps != [1; 3] { return INVALID_VALUE }
        let ([x, y, z], [row, matrix], [w, h, d]) = (*sizes, *strides, (*tile).map(u64::from));
        let [ty, rank, interleave, swizzle, promotion, fill] =
            [ty, rank, interleave, swizzle, promotion, fill].map(u64::from);
        // Every tensor is said to be large.
        *map = [ty, rank | 1 << 21, address as u64, x, y, z, row, matrix, w, h, d, interleave, swizzle, promotion, fill, 0]
    }
    #[cfg(not(incomplete))]
    cuLaunchKernel(
        function: usize, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32,
        stream: usize, params: *const *const u64, extra: usize
    ) [function, stream] {
        if shared > *(function as *const u32) || extra != 0 { return INVALID_VALUE }
        LAUNCHES.fetch_add(1, Relaxed);
        let (param, kernel) = (|n| *params.add(n), (*(function as *const Function))[1]);
        if kernel == 1 {
            // `sum(u64 *out, u32 len, f64 a, { u32, u32, u32 } b, u64 *c)`
            let (len, a) = (*param(1).cast::<u32>(), *param(2).cast::<f64>());
            let b = param(3).cast::<[u32; 3]>().read_unaligned().iter().sum::<u32>();
            let (out, c) = (*param(0), *param(4));
            submit(stream, &[], &[out as usize], move || {
                *(out as *mut [u64; 4]) = [len.into(), a as u64, b.into(), *(c as *const u64)]
            });
            return 0;
        } else if kernel == 2 {
            let state = *param(0);
            submit(stream, &[], &[state as usize], move || {
                let [last, slot, ring, replays] = &mut *(state as *mut [u64; 4]);
                (*last, *slot, *replays) = (0, *ring + *replays % 2048 * 128, *replays + 1);
            });
            return 0;
        }
        // Every other kernel is `(site: u8, out: &mut [u64])`. It echoes its launch, and faults at
        // `site`, unless that is 255 and the word after its output is 0.
        let [state, number, ex, ey, ez, dynamic, site, out, len] = *param(0).cast::<[u64; 9]>();
        if is("tensor maps") {
            // It has one more argument, and shows the map that follows that.
            *(out as *mut [u64; 16]) = *param(0).add(16).cast();
            return 0;
        }
        let [gx, gy, gz, bx, by, bz] = [gx, gy, gz, bx, by, bz].map(u64::from);
        submit(stream, &[], &[out as usize], move || {
            *(out as *mut [u64; 11]) = [gx, gy, gz, bx, by, bz, ex, ey, ez, dynamic, len];
            let [last, ring] = &mut *(state as *mut [u64; 2]);
            let spared = site as u8 == 255 && *(out as *const u64).add(11) == 0;
            if site as u8 != 0 && !spared && *last < number {
                *last = number;
                let site_and_lane = site & 0xFF | 3 << 32;
                *((*ring + number % 2048 * 128) as *mut [u64; 13]) =
                    [number, site_and_lane, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7, 8];
            }
        })
    }
    #[cfg(not(any(incomplete, graphless)))]
    cuLaunchKernelEx(config: *const usize, function: usize, params: *const *const u64, extra: usize) [function] {
        let ([gx, gy, gz, bx, by, bz, shared], words) = (*config.cast::<[u32; 7]>(), *config.cast::<[usize; 7]>());
        let [id, _, flag] = *(words[5] as *const [u32; 3]);
        assert_eq!((words[6] as u32, id, flag), (1, 6, 1));
        assert!((*(function as *const Function))[3] == 1, "it starts early, and does not wait");
        return cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, words[4], params, extra)
    }

    #[cfg(not(graphless))]
    cuStreamBeginCapture_v2(stream: usize, mode: u32) [stream] {
        if mode != 2 { return INVALID_VALUE }
        order().begin_capture(stream)
    }
    cuStreamEndCapture(stream: usize, out: *mut usize) [stream] {
        create(out, 1);
        order().end_capture(stream, *out)
    }
    cuGraphInstantiateWithFlags(out: *mut usize, graph: usize, flags: u64) [graph] {
        if flags != 0 || is("no graph memory") { return 2 }
        create(out, 1);
        order().instantiate(graph, *out)
    }
    cuGraphDestroy(graph: usize) [graph] { destroy(graph) }
    cuGraphLaunch(graph: usize, stream: usize) [graph, stream] { order().launch(graph, stream) }
    cuGraphExecDestroy(graph: usize) [graph] { destroy(graph) }

    cuStreamCreate(out: *mut usize, flags: u32) [] {
        return if flags == 1 { create(out, 1) } else { INVALID_VALUE }
    }
    cuStreamDestroy_v2(stream: usize) [stream] { destroy(stream) }
    cuStreamSynchronize(stream: usize) [named(stream)] { order().follow(order::HOST, named(stream)) }
    cuStreamWaitEvent(stream: usize, event: usize, flags: u32) [named(stream)] {
        order().follow(named(stream), event)
    }
    cuEventCreate(out: *mut usize, flags: u32) [] {
        let status = create(out, 1);
        *(*out as *mut u8) = flags as u8;
        return status
    }
    cuEventDestroy_v2(event: usize) [event] { destroy(event) }
    cuEventRecord(event: usize, stream: usize) [event, named(stream)] {
        order().record(event, named(stream))
    }
    cuEventSynchronize(event: usize) [event] { order().follow(order::HOST, event) }
    cuEventElapsedTime(out: *mut f32, start: usize, end: usize) [start, end] {
        if (*(start as *const u8) | *(end as *const u8)) & 2 != 0 { return 400 }
        *out = 250.0
    }
}
