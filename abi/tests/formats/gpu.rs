//! Against NVIDIA's driver. These need a GPU and `ptxas`, and without a GPU they skip even in CI.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

use libloading::Library;
use sarek::foreign::{Args, ForeignKernel, Source};
use sarek::{Device, ErrorKind, Grid};
use sarek_abi_nvidia::{Cubin, Multiprocessor};
use sarek_abi_tests::{PTX, ptxas};
use sarek_test_support::skip;

use crate::kernels::{histogram, hungry, report, saxpy, tiled, varied};
use crate::or_skip;

/// The first GPU, and its compute capability.
fn gpu() -> Option<(Device, u32)> {
    let device = Device::open("cuda");
    let device = device.map_err(skip).ok()?;
    let (major, minor) = device.capabilities().compute_capability?;
    Some((device, major * 10 + minor))
}

/// Calls the driver, which must succeed.
macro_rules! call {
    ($driver:expr, $name:ident($($value:expr => $type:ty),*)) => {
        // SAFETY: the types are those of `cuda.h`, and each pointer is to a live object of its
        // type.
        let status = unsafe {
            type Function = unsafe extern "system" fn($($type),*) -> c_int;
            $driver.get::<Function>(stringify!($name)).unwrap()($($value),*)
        };
        assert_eq!(status, 0, stringify!($name));
    };
}

type Handle = *mut c_void;

#[test]
fn registers_and_occupancy_agree_with_the_driver() {
    let (_, sm) = or_skip!(gpu());
    let (arch, has) = (format!("sm_{sm}"), Multiprocessor::of(sm).unwrap());
    let mut cubins = vec![or_skip!(ptxas(PTX, &format!("-arch {arch}")))];
    let ours = [saxpy::kernel(), tiled::kernel(), histogram::kernel(), varied::kernel()];
    let hungry = [hungry::kernel::<8>(), hungry::kernel::<18>(), hungry::kernel::<56>()];
    for kernel in ours.into_iter().chain(hungry) {
        cubins.push(or_skip!(report(kernel, &arch)).code().to_vec());
    }

    // SAFETY: Sarek has loaded the same library.
    let driver = unsafe { Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }) };
    let (driver, mut context) = (driver.unwrap(), ptr::null_mut());
    call!(driver, cuDevicePrimaryCtxRetain(&mut context => *mut Handle, 0 => c_int));
    call!(driver, cuCtxSetCurrent(context => Handle));
    let (mut compared, mut differences) = (0, Vec::new());
    let mut compare = |what: String, ours: u32, theirs: c_int| {
        compared += 1;
        differences
            .extend((ours as c_int != theirs).then(|| format!("{what}: {ours}, not {theirs}")));
    };
    let limits = [
        (39, has.warps * 32),
        (81, has.shared_bytes),
        (106, has.blocks),
        (111, has.reserved_shared_bytes),
    ];
    for (attribute, ours) in limits {
        let mut theirs = 0;
        call!(driver, cuDeviceGetAttribute(
            &mut theirs => *mut c_int, attribute => c_int, 0 => c_int
        ));
        compare(format!("the device's attribute {attribute}"), ours, theirs);
    }

    for bytes in &cubins {
        let mut module = ptr::null_mut();
        call!(driver, cuModuleLoadData(&mut module => *mut Handle, bytes.as_ptr() => *const u8));
        for kernel in Cubin::parse(bytes).unwrap().kernels() {
            let (name, mut function) = (CString::new(&*kernel.name).unwrap(), ptr::null_mut());
            call!(driver, cuModuleGetFunction(
                &mut function => *mut Handle, module => Handle, name.as_ptr() => *const c_char
            ));
            let most = kernel.max_threads_per_block();
            // The driver's most threads leave out a fixed block.
            let threads = kernel.block.is_none().then_some((0, most));
            let figures =
                [(1, kernel.shared_bytes), (3, kernel.local_bytes), (4, kernel.registers)];
            for (attribute, ours) in figures.into_iter().chain(threads) {
                let mut theirs = 0;
                call!(driver, cuFuncGetAttribute(
                    &mut theirs => *mut c_int, attribute => c_int, function => Handle
                ));
                compare(format!("attribute {attribute} of {name:?}"), ours, theirs);
            }
            let room = has.shared_bytes - has.reserved_shared_bytes - kernel.shared_bytes;
            call!(driver, cuFuncSetAttribute(
                function => Handle, 8 => c_int, room as c_int => c_int
            ));
            let sizes = [1, 32, 33, 96, 128, 200, 256, 640].into_iter();
            for threads in sizes.filter(|&n| n < most && kernel.block.is_none()).chain([most]) {
                for shared in [0, 1, 7000, 40_000, room] {
                    let mut theirs = 0;
                    call!(driver, cuOccupancyMaxActiveBlocksPerMultiprocessor(
                        &mut theirs => *mut c_int, function => Handle, threads as c_int => c_int,
                        shared as usize => usize
                    ));
                    let ours = has.occupancy(kernel, threads, shared).blocks;
                    compare(
                        format!("blocks of {name:?}, {threads} threads, {shared} B"),
                        ours,
                        theirs,
                    );
                }
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
    println!("{compared} figures agree with the driver on {arch}");
}

#[test]
fn a_cubin_runs_on_its_own_architecture_alone() {
    let (device, sm) = or_skip!(gpu());
    let compile = |sm: u32| {
        let cubin = ptxas(PTX, &format!("-arch sm_{sm}"))?;
        // SAFETY: `ptxas` wrote it.
        Some(ForeignKernel::compile(&device, unsafe { Source::cubin(&cubin) }, "fixed"))
    };
    let kernel = or_skip!(compile(sm)).unwrap();
    let (mut out, mut args) = (device.upload(&[99u32]).unwrap(), Args::new());
    args.buffer_mut(0, &mut out);
    // SAFETY: each thread writes its x index to the first element.
    unsafe { kernel.launch(&device, Grid::blocks(1, (32, 2)), &args).unwrap() };
    assert!(out.to_vec().unwrap()[0] < 32);
    let other = compile(if sm / 10 == 8 { 90 } else { 80 }).unwrap();
    assert_eq!(other.unwrap_err().kind(), ErrorKind::Refused);
}
