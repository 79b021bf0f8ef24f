//! A kernel that the driver has loaded.

use std::ffi::{CString, c_int};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use sarek_codegen::ptx::{ArgLayout, abi};
use sarek_ir::Feature;
use sarek_ir::ir::Module;
use sarek_runtime::backend::{DiskCache, Foreign, Program, Signature, Source};
use sarek_runtime::{Error, ErrorKind, Result, dump};

use crate::api::{Handle, call};
use crate::context::Context;
use crate::module::Loaded;
use crate::reflect;
use crate::route::Image;
use crate::sys::{
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as MAX_DYNAMIC_SHARED,
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK as MAX_THREADS,
    CU_FUNC_ATTRIBUTE_PTX_VERSION as TARGET, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES as STATIC_SHARED,
    CUfunction, CUfunction_attribute,
};
use crate::tensor_map::Encoder;

/// The most shared memory for a block, in bytes.
#[derive(Clone, Copy)]
pub(crate) struct SharedLimits {
    /// For any kernel.
    pub default: usize,
    /// For a kernel that has asked for more.
    pub opt_in: usize,
}

pub(crate) struct CudaProgram {
    pub function: Handle<CUfunction>,
    /// The block that a launch packs. A foreign kernel has none: each argument is a parameter.
    pub layout: Option<ArgLayout>,
    pub tensor_maps: Vec<Encoder>,
    /// Whether it could ruin the context by stopping early: with a bulk copy in flight, or while its
    /// cluster uses a block.
    pub must_finish: bool,
    /// Whether it waits for the stream's previous kernel itself, and so may start while that ends.
    pub starts_early: bool,
    pub image: Image,
    /// What static shared memory leaves of the device's limits.
    dynamic: SharedLimits,
    opted_in: AtomicBool,
    module: Loaded,
}

/// What loading code takes.
#[derive(Clone, Copy)]
pub(crate) struct Loader<'a> {
    pub context: Context,
    pub shared: SharedLimits,
    pub cache: &'a DiskCache,
    /// Whether tensor maps need a correction after the driver has encoded them.
    pub corrects_maps: bool,
    /// Whether the route and the driver let kernels [start early](CudaProgram::starts_early).
    pub starts_early: bool,
}

impl Loader<'_> {
    /// One of our own kernels.
    pub fn program(self, module: &Module, mut image: Image) -> Result<CudaProgram> {
        let loaded = self.load(&module.name, &mut image, ErrorKind::Driver)?;
        let mut program = self.function(loaded, image, Some(ArgLayout::of(module)))?;
        program.tensor_maps = Encoder::all(module, self.context, self.corrects_maps)?;
        program.must_finish =
            [Feature::Sm90, Feature::Clusters].iter().any(|&feature| module.hardware.uses(feature));
        // A bundle's code may be for an older target than the GPU.
        program.starts_early =
            self.starts_early && program.attribute(TARGET)? >= abi::WAITS_SINCE_SM as usize;
        Ok(program)
    }

    /// A user's kernel, whose `image` has its PTX as text.
    pub fn foreign(self, name: &str, mut image: Image) -> Result<Foreign> {
        let loaded = self.load(name, &mut image, ErrorKind::Compile)?;
        let signature = reflect::signature(&image.text, &image.entry).map_err(|problem| {
            Error::new(ErrorKind::Compile, format!("cannot compile kernel `{name}`: {problem}"))
        })?;
        self.described(loaded, image, signature)
    }

    /// A user's cubin, which `cubin::admit` has passed.
    pub fn foreign_cubin(self, source: &Source<'_>, signature: Signature) -> Result<Foreign> {
        let mut image = Image::ptx(source.entry.to_owned(), String::new());
        image.binary = Some(source.code.to_vec());
        let loaded = self.load(source.entry, &mut image, ErrorKind::Compile)?;
        self.described(loaded, image, signature)
    }

    /// Completes `signature` with what the driver knows.
    fn described(self, loaded: Loaded, image: Image, mut signature: Signature) -> Result<Foreign> {
        let program = self.function(loaded, image, None)?;
        signature.shared_bytes = program.attribute(STATIC_SHARED)? as u64;
        let declared = signature.max_threads_per_block.unwrap_or(usize::MAX);
        signature.max_threads_per_block = Some(program.max_threads()?.min(declared));
        signature.dynamic_shared = true;
        Ok(Foreign { program: Arc::new(program), signature })
    }

    /// Code that the driver rejects is an error of the kind `blame`.
    fn load(self, name: &str, image: &mut Image, blame: ErrorKind) -> Result<Loaded> {
        let loaded = match image.binary.take() {
            Some(binary) => Loaded::new(self.context, &binary),
            None => Loaded::from_ptx(self.context, &c_string(&image.text)?, self.cache),
        };
        loaded.map_err(|error| {
            // The log's line numbers are of no use without the text.
            if !image.text.is_empty() {
                dump::code(name, image.text.as_bytes(), &format!("rejected.{}", image.extension));
            }
            let kind = if error.kind() == ErrorKind::Driver { blame } else { error.kind() };
            let message = format!("the driver cannot compile kernel `{name}`: {error}");
            Error::new(kind, message).in_kernel(name)
        })
    }

    fn function(
        self,
        module: Loaded,
        image: Image,
        layout: Option<ArgLayout>,
    ) -> Result<CudaProgram> {
        let (mut function, entry) = (ptr::null_mut(), c_string(&image.entry)?);
        // SAFETY: the module is alive, `entry` is a C string, and the other pointer is to a local.
        self.context.with(|api| unsafe {
            call!(api, cuModuleGetFunction(&mut function, module.handle.0, entry.as_ptr()))
        })?;
        let (function, opted_in) = (Handle(function), AtomicBool::new(false));
        let mut program = CudaProgram {
            function,
            layout,
            tensor_maps: Vec::new(),
            must_finish: false,
            starts_early: false,
            image,
            dynamic: self.shared,
            opted_in,
            module,
        };
        let fixed = program.attribute(STATIC_SHARED)?;
        for limit in [&mut program.dynamic.default, &mut program.dynamic.opt_in] {
            *limit = limit.saturating_sub(fixed);
        }
        Ok(program)
    }
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::new(ErrorKind::Internal, "CUDA code holds a NUL"))
}

impl CudaProgram {
    fn attribute(&self, attribute: CUfunction_attribute) -> Result<usize> {
        let mut value = 0;
        // SAFETY: the function is alive, and the pointer is to a local.
        self.module.context.with(|api| unsafe {
            call!(api, cuFuncGetAttribute(&mut value, attribute, self.function.0))
        })?;
        Ok(value.max(0) as usize)
    }

    /// The most threads that its registers allow in a block.
    pub fn max_threads(&self) -> Result<usize> {
        self.attribute(MAX_THREADS)
    }

    /// Allows launches with `bytes` of dynamic shared memory.
    #[inline]
    pub fn allow_shared(&self, bytes: u32) -> Result<()> {
        if bytes as usize > self.dynamic.default && !self.opted_in.load(Acquire) {
            // Always the most, so that queues which launch at once cannot lower each other's limit.
            let most = self.dynamic.opt_in as c_int;
            // SAFETY: the function is alive.
            self.module.context.with(|api| unsafe {
                call!(api, cuFuncSetAttribute(self.function.0, MAX_DYNAMIC_SHARED, most))
            })?;
            self.opted_in.store(true, Release);
        }
        Ok(())
    }
}

impl Program for CudaProgram {
    fn code(&self) -> Option<(&[u8], &'static str)> {
        Some((self.image.text.as_bytes(), self.image.extension))
    }
}
