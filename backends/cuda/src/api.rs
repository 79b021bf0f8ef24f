//! The driver's entry points, and its errors.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use libloading::Library;
use sarek_runtime::{Error, ErrorKind, Result};

use crate::sys::*;

/// The name with a version comes first: the other may be a toolkit's stub, which only links.
const LIBRARIES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so.1", "libcuda.so"] };

/// A `CUresult`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(crate) struct Status(c_uint);

/// Errors that are not the driver's fault.
const KINDS: [(CUresult, ErrorKind); 3] = [
    (CUDA_ERROR_OUT_OF_MEMORY, ErrorKind::OutOfMemory),
    (CUDA_ERROR_NO_DEVICE, ErrorKind::NoDevice),
    (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, ErrorKind::Refused),
];

impl Status {
    #[inline]
    pub fn is_ok(self) -> bool {
        self.0 == 0
    }
}

macro_rules! entry_points {
    (
        $(#[$doc:meta])* $table:ident $(with $($field:ident: $optional:ty),+)?;
        $($name:ident($($arg:ty),*);)*
    ) => {
        $(#[$doc])*
        #[allow(non_snake_case)]
        pub(crate) struct $table {
            $(pub $name: unsafe extern "system" fn($($arg),*) -> Status,)*
            $($(pub $field: Option<$optional>,)+)?
        }

        impl $table {
            /// The entry points, or the name of one that is missing.
            ///
            /// # Safety
            ///
            /// The library is NVIDIA's driver.
            unsafe fn find(library: &'static Library) -> Result<Self, &'static str> {
                // SAFETY: the caller's promise, and each type is that in `cuda.h`.
                unsafe {
                    Ok(Self {
                        $($name: *library.get(stringify!($name)).map_err(|_| stringify!($name))?,)*
                        $($($field: <$optional>::find(library).ok(),)+)?
                    })
                }
            }
        }
    };
}

entry_points! {
    /// What tensor maps take, which a driver has since CUDA 12.
    TensorApi;
    // The map, the type, the rank, the address, the sizes, the strides, the box, the steps, the
    // interleaving, the swizzle, the promotion and the fill.
    cuTensorMapEncodeTiled(
        *mut c_void, c_uint, u32, *mut c_void, *const u64, *const u64, *const u32, *const u32,
        c_uint, CUtensorMapSwizzle, CUtensorMapL2promotion, c_uint
    );
}

entry_points! {
    /// What graphs take, which a driver has since CUDA 11.4.
    GraphApi;
    cuStreamBeginCapture_v2(CUstream, CUstreamCaptureMode);
    cuStreamEndCapture(CUstream, *mut CUgraph);
    cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
    cuGraphDestroy(CUgraph);
    cuGraphLaunch(CUgraphExec, CUstream);
    cuGraphExecDestroy(CUgraphExec);
}

entry_points! {
    /// What launches with attributes take, which a driver has since CUDA 11.8.
    LaunchApi;
    cuLaunchKernelEx(*const CUlaunchConfig, CUfunction, *mut *mut c_void, *mut *mut c_void);
}

entry_points! {
    /// Every entry point that we call, and no other.
    Api with graphs: GraphApi, launches: LaunchApi, tensors: TensorApi;
    cuInit(c_uint);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Status, *mut *const c_char);
    cuGetErrorString(Status, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDeviceCanAccessPeer(*mut c_int, CUdevice, CUdevice);
    cuCtxEnablePeerAccess(CUcontext, c_uint);
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxSetCurrent(CUcontext);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFree_v2(CUdeviceptr);
    cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
    cuMemHostGetDevicePointer_v2(*mut CUdeviceptr, *mut c_void, c_uint);
    cuMemFreeHost(*mut c_void);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyAsync(CUdeviceptr, CUdeviceptr, usize, CUstream);
    cuMemcpyPeerAsync(CUdeviceptr, CUcontext, CUdeviceptr, CUcontext, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuLinkCreate_v2(c_uint, *mut CUjit_option, *mut *mut c_void, *mut CUlinkState);
    cuLinkAddData_v2(
        CUlinkState, CUjitInputType, *mut c_void, usize, *const c_char, c_uint, *mut CUjit_option,
        *mut *mut c_void
    );
    cuLinkComplete(CUlinkState, *mut *mut c_void, *mut usize);
    cuLinkDestroy(CUlinkState);
    cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut CUjit_option, *mut *mut c_void);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuModuleUnload(CUmodule);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuLaunchKernel(
        CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream,
        *mut *mut c_void, *mut *mut c_void
    );
    cuStreamCreate(*mut CUstream, c_uint);
    cuStreamDestroy_v2(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamWaitEvent(CUstream, CUevent, c_uint);
    cuEventCreate(*mut CUevent, c_uint);
    cuEventDestroy_v2(CUevent);
    cuEventRecord(CUevent, CUstream);
    cuEventSynchronize(CUevent);
    cuEventElapsedTime(*mut f32, CUevent, CUevent);
}

/// Calls an entry point, and turns its status into a `Result`.
macro_rules! call {
    ($api:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $api.check(($api.$name)($($arg),*), stringify!($name))
    };
    ($api:expr, $table:expr => $name:ident($($arg:expr),* $(,)?)) => {
        $api.check(($table.$name)($($arg),*), stringify!($name))
    };
}
pub(crate) use call;

impl Api {
    /// Loads and initialises the driver, once.
    pub fn get() -> Result<&'static Self> {
        static API: OnceLock<Result<Api>> = OnceLock::new();
        let unusable = |reason| Error::new(ErrorKind::NoDevice, reason);
        API.get_or_init(|| Self::load().map_err(unusable)).as_ref().map_err(Error::clone)
    }

    fn load() -> Result<Self, String> {
        // SAFETY: NVIDIA's library is safe to load.
        let library = LIBRARIES.iter().find_map(|&name| unsafe { Library::new(name) }.ok());
        let library =
            library.ok_or("no NVIDIA driver was found: its CUDA library cannot be loaded")?;
        // SAFETY: a library of such a name is the driver.
        let api = unsafe { Self::find(Box::leak(Box::new(library))) }
            .map_err(|symbol| format!("the NVIDIA driver lacks `{symbol}`: update the driver"))?;
        // SAFETY: the flags must be 0.
        unsafe { call!(api, cuInit(0)) }.map_err(|error| error.to_string())?;
        Ok(api)
    }

    #[inline]
    pub fn check(&self, status: Status, function: &str) -> Result<()> {
        if status.is_ok() { Ok(()) } else { Err(self.error(status, function)) }
    }

    #[cold]
    fn error(&self, status: Status, function: &str) -> Error {
        let text = |describe: unsafe extern "system" fn(Status, *mut *const c_char) -> Status| {
            let mut text = ptr::null();
            // SAFETY: the driver stores a pointer to a static C string, or null.
            unsafe {
                let known = describe(status, &mut text).0 == 0 && !text.is_null();
                known.then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        let code = status.0;
        let name = text(self.cuGetErrorName).unwrap_or_else(|| format!("error {code}").into());
        let meaning = text(self.cuGetErrorString).map(|text| format!(": {text}"));
        let kind = KINDS.iter().find(|&&(known, _)| known == code);
        let message = format!("CUDA's `{function}` gave {name}{}", meaning.unwrap_or_default());
        Error::new(kind.map_or(ErrorKind::Driver, |&(_, kind)| kind), message)
    }
}

/// One of the driver's handles.
#[derive(Clone, Copy)]
pub(crate) struct Handle<T>(pub T);

// SAFETY: the driver is thread-safe, and its handles are tied to a context, not to a thread.
unsafe impl<T> Send for Handle<*mut T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Handle<*mut T> {}

/// One of this backend's objects, from the runtime's reference to it.
#[inline]
pub(crate) fn ours<T: Any>(object: &dyn Any) -> Result<&T> {
    let foreign = || Error::new(ErrorKind::Internal, "CUDA was given another backend's object");
    object.downcast_ref().ok_or_else(foreign)
}

/// The text in `buffer` before its first NUL.
pub(crate) fn text_in(buffer: &[u8]) -> String {
    let text = buffer.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).trim().to_owned()
}
