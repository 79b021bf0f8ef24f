//! Finding GPUs, and reading their capabilities.

use std::ffi::c_int;
use std::fs;
use std::sync::{Arc, OnceLock};

use sarek_codegen::ptx::{Options, abi};
use sarek_ir::Feature;
use sarek_ir::ir::{Dialect, Module, Product};
use sarek_ir::passes::Schedule;
use sarek_runtime::backend::{
    Allocation, Backend, CompileOptions, Driver, Foreign, Form, Language, Offer, Program, Queue,
    Source,
};
use sarek_runtime::{Capabilities, CoopMatrixConfig, Error, ErrorKind, Result};

use crate::api::{Api, call, text_in};
use crate::context::Context;
use crate::memory::{DeviceMemory, MappedMemory};
use crate::program::{Loader, SharedLimits};
use crate::queue::CudaQueue;
use crate::route::{Arch, Image, OwnPtx, Route};
use crate::sys::*;
use crate::tensor_map;

/// The driver has no attribute for this. It is the same for every compute capability (CUDA
/// Programming Guide, "Technical Specifications per Compute Capability").
const LOCAL_MEMORY_PER_THREAD: usize = 512 << 10;

/// The first driver that can capture a launch which starts early in a graph.
const EARLY_STARTS_SINCE: u32 = 12_030;

/// Each feature, with the compute capability that introduced it.
const FEATURES: [(Feature, (u32, u32)); 9] = [
    (Feature::Storage8, (1, 0)),
    (Feature::Storage16, (1, 0)),
    (Feature::Int64, (1, 0)),
    (Feature::Fp64, (1, 3)),
    (Feature::Subgroups, (3, 0)),
    (Feature::Atomic64, (3, 5)),
    (Feature::F16, (5, 3)),
    (Feature::AtomicFloat, (6, 0)),
    (Feature::Bf16, (8, 0)),
];

/// NVIDIA's GPUs.
#[derive(Clone, Copy, Debug, Default)]
pub struct CudaBackend;

impl Backend for CudaBackend {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn languages(&self) -> &[Language] {
        &[Language::Ptx, Language::CudaC, Language::Cubin]
    }

    fn devices(&self) -> Result<Vec<Arc<dyn Driver>>> {
        devices(&OwnPtx)
    }
}

/// The GPUs, compiling their kernels by `route`.
pub(crate) fn devices(route: &'static dyn Route) -> Result<Vec<Arc<dyn Driver>>> {
    let (api, mut version, mut count) = (Api::get()?, 0, 0);
    // SAFETY: the pointers are to locals.
    unsafe {
        call!(api, cuDriverGetVersion(&mut version))?;
        call!(api, cuDeviceGetCount(&mut count))?;
    }
    (0..count).map(|n| Ok(Arc::new(Gpu::new(api, route, n, version as u32)?) as _)).collect()
}

struct Gpu {
    api: &'static Api,
    device: CUdevice,
    name: String,
    driver_version: u32,
    capabilities: Capabilities,
    shared: SharedLimits,
    route: &'static dyn Route,
    /// What it takes, or why it takes none of our code.
    arch: Result<Arch>,
    /// Made on first use: a context costs a good part of a second and hundreds of megabytes.
    context: OnceLock<Context>,
}

impl Gpu {
    fn new(
        api: &'static Api,
        route: &'static dyn Route,
        ordinal: c_int,
        driver_version: u32,
    ) -> Result<Self> {
        let (mut device, mut name, mut memory) = (0, [0u8; 256], 0);
        // SAFETY: the pointers are to locals, and the length is that of `name`.
        unsafe {
            call!(api, cuDeviceGet(&mut device, ordinal))?;
            call!(api, cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, device))?;
            call!(api, cuDeviceTotalMem_v2(&mut memory, device))?;
        }
        let get = |attribute: CUdevice_attribute| {
            let mut value = 0;
            // SAFETY: the pointer is to a local.
            unsafe { call!(api, cuDeviceGetAttribute(&mut value, attribute, device))? };
            Ok::<_, Error>(value.max(0) as usize)
        };

        let major = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32;
        let minor = get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32;
        let options = Options::for_device(major * 10 + minor, driver_version)
            .map_err(|error| Error::new(ErrorKind::NoDevice, error.message));
        let default = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?;
        // A driver from before opting in lacks the attribute, and must still get to say its version.
        let opt_in = get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN).unwrap_or(0);
        let shared = SharedLimits { default, opt_in: opt_in.max(default) };
        let parameter = options.clone().unwrap_or_default().max_arg_bytes();

        let mut has = Capabilities::default();
        has.max_threads_per_block = get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        has.max_block_dims = [
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ];
        has.max_grid_dims = [
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ];
        has.shared_memory_per_block = shared.opt_in;
        has.static_shared_memory_per_block = Some(shared.default);
        has.local_memory_per_thread = LOCAL_MEMORY_PER_THREAD;
        has.max_argument_bytes = parameter - parameter % abi::ARGS_ALIGN - abi::ARG_HEADER_BYTES;
        has.total_memory = memory as u64;
        has.compute_capability = Some((major, minor));
        let provided = FEATURES.iter().filter(|&&(_, since)| (major, minor) >= since);
        // These are instructions, so the driver must also know a version of PTX that has them.
        let sm = options.as_ref().map_or(0, |ptx| ptx.sm);
        let (is_sm80, is_sm90) = (sm >= 80, sm >= 90 && driver_version >= 12_000);
        let instructions = [
            (Feature::CoopMatrix, is_sm80),
            (Feature::Sm80, is_sm80),
            (Feature::Sm90, is_sm90),
            (Feature::Clusters, is_sm90),
            (Feature::Sm90a, is_sm90 && (major, minor) == (9, 0)),
        ];
        let instructions = instructions.into_iter().filter(|row| row.1).map(|row| row.0);
        has.features = Some(provided.map(|&(feature, _)| feature).chain(instructions).collect());
        let products = Product::of_nvidia().filter(|_| is_sm80);
        has.coop_matrices = Some(products.map(|of| CoopMatrixConfig::of(of, 32)).collect());
        has.supports_atomics = true;
        has.subgroup_size = get(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;
        has.max_registers_per_block = Some(get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?);
        has.clock_rate_khz = get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE).ok().map(|rate| rate as u64);
        has.multiprocessor_count = get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;

        let (name, context) = (text_in(&name), OnceLock::new());
        let arch = options.map(|ptx| Arch { sm: major * 10 + minor, ptx });
        Ok(Self {
            api,
            device,
            name,
            driver_version,
            capabilities: has,
            shared,
            route,
            arch,
            context,
        })
    }

    fn context(&self) -> Result<Context> {
        if let Some(context) = self.context.get() {
            return Ok(*context);
        }
        // Threads that race here retain the same context.
        let context = Context::retain(self.api, self.device)?;
        Ok(*self.context.get_or_init(|| context))
    }

    fn loader<'a>(&self, options: &CompileOptions<'a>) -> Result<Loader<'a>> {
        let sm = self.arch.as_ref().map_or(0, |arch| arch.sm);
        let corrects_maps = tensor_map::misjudges_small_tensors(sm, self.driver_version);
        Ok(Loader {
            context: self.context()?,
            shared: self.shared,
            cache: options.cache,
            corrects_maps,
            starts_early: self.route.waits() && self.driver_version >= EARLY_STARTS_SINCE,
        })
    }
}

impl Driver for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn identity(&self) -> String {
        // The API tells only the CUDA version, which many releases of the driver share.
        let release = fs::read_to_string("/sys/module/nvidia/version").unwrap_or_default();
        let Self { name, driver_version, capabilities, .. } = self;
        format!("{name} {:?} {driver_version} {release}", capabilities.compute_capability)
    }

    fn usable(&self) -> Result<()> {
        self.arch.clone().map(drop)
    }

    fn schedule(&self) -> Schedule {
        Schedule::Threads
    }

    fn dialect(&self) -> Option<Dialect> {
        self.route.dialect(self.arch.as_ref().ok()?)
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        let explain = |error: Error| {
            let message = format!("cannot allocate {bytes} bytes on {}: {error}", self.name);
            Error::new(error.kind(), message)
        };
        Ok(Box::new(DeviceMemory::new(self.context()?, bytes).map_err(explain)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(MappedMemory::zeroed(self.context()?, bytes)?))
    }

    fn compile_with(
        &self,
        module: &Module,
        options: &CompileOptions<'_>,
    ) -> Result<Arc<dyn Program>> {
        let image = self.route.image(module, &self.arch.clone()?, options)?;
        Ok(Arc::new(self.loader(options)?.program(module, image)?))
    }

    fn load(
        &self,
        module: &Module,
        Offer { code, threads, .. }: Offer<'_>,
        options: &CompileOptions<'_>,
    ) -> Result<Option<Arc<dyn Program>>> {
        let gpu = (&self.arch.clone()?, &self.capabilities);
        let Some(image) = self.route.bundled(module, code, gpu, options)? else { return Ok(None) };
        let program = match self.loader(options)?.program(module, image) {
            // A cubin can be newer than the driver, and its PTX comes next.
            Err(error) if code.form == Form::Cubin && error.kind() == ErrorKind::Driver => {
                return Ok(None);
            }
            program => program?,
        };
        // Code that was not told the block's size may take too many registers for it.
        Ok((threads <= Some(program.max_threads()?)).then(|| Arc::new(program) as _))
    }

    fn compile_foreign(
        &self,
        source: &Source<'_>,
        options: &CompileOptions<'_>,
    ) -> Result<Foreign> {
        let image = match source.language {
            Language::CudaC => crate::nvrtc::foreign(source, &self.arch.clone()?, options)?,
            Language::Cubin => {
                let kernel = crate::cubin::admit(source.code, source.entry, &self.capabilities)?;
                let signature = crate::cubin::signature(&kernel)?;
                return self.loader(options)?.foreign_cubin(source, signature);
            }
            _ => Image::ptx(source.entry.to_owned(), source.text().to_owned()),
        };
        self.loader(options)?.foreign(source.entry, image)
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(self.context()?)?))
    }
}
