//! The backend `cuda+nvrtc`: our CUDA C, compiled by NVIDIA's NVRTC. Also users' own CUDA C.
//!
//! NVRTC makes a cubin for the GPU itself, so it may be newer than the driver.

mod library;

use std::ffi::CStr;
use std::sync::Arc;

pub use library::{Compiled, Nvrtc};
use sarek_codegen::c::cuda;
use sarek_ir::ir::{Dialect, Module};
use sarek_runtime::backend::{Backend, CompileOptions, Driver, ExecutionModel, Language, Source};
use sarek_runtime::bundle::{Code, Form};
use sarek_runtime::{Capabilities, Error, ErrorKind, Result, dump};

use crate::device;
use crate::route::{Arch, Image, Route};

/// NVIDIA's GPUs, through CUDA C.
#[derive(Clone, Copy, Debug, Default)]
pub struct NvrtcBackend;

impl Backend for NvrtcBackend {
    fn name(&self) -> &'static str {
        "cuda+nvrtc"
    }

    fn execution_model(&self) -> ExecutionModel {
        ExecutionModel::Jit
    }

    fn languages(&self) -> &[Language] {
        &[Language::CudaC, Language::Ptx, Language::Cubin]
    }

    fn devices(&self) -> Result<Vec<Arc<dyn Driver>>> {
        let devices = device::devices(&Self)?;
        Nvrtc::get()?;
        Ok(devices)
    }
}

impl Route for NvrtcBackend {
    fn dialect(&self, arch: &Arch) -> Option<Dialect> {
        Some(cuda::dialect(arch.sm))
    }

    /// In CUDA C, a load through a `const` and `__restrict__` pointer may be lifted above any wait.
    fn waits(&self) -> bool {
        false
    }

    fn image(&self, module: &Module, arch: &Arch, options: &CompileOptions<'_>) -> Result<Image> {
        let source =
            cuda::emit(module, arch.sm).map_err(|error| Error::compile(&module.name, error))?;
        own(module, source.text, source.entry, arch, options)
    }

    fn bundled(
        &self,
        module: &Module,
        code: &Code<'_>,
        (arch, _): (&Arch, &Capabilities),
        options: &CompileOptions<'_>,
    ) -> Result<Option<Image>> {
        let image = || own(module, code.text().into_owned(), code.symbol.clone(), arch, options);
        (code.form == Form::CudaC && code.sm <= arch.sm).then(image).transpose()
    }
}

/// One of our kernels, from its CUDA C.
fn own(
    module: &Module,
    text: String,
    entry: String,
    arch: &Arch,
    options: &CompileOptions<'_>,
) -> Result<Image> {
    let (name, mut flags) = (&module.name, vec![cuda::float_option(module), "--disable-warnings"]);
    flags.extend(module.hardware.is_specific().then_some("--gpu-architecture=sm_90a"));
    let compiled = cached(&text, None, arch, &flags, options).map_err(|error| {
        // The log's line numbers are of no use without the text.
        dump::code(name, text.as_bytes(), "rejected.cu");
        let kind =
            if error.kind() == ErrorKind::Compile { ErrorKind::Driver } else { error.kind() };
        Error::new(kind, format!("cannot compile kernel `{name}`: {error}")).in_kernel(name)
    })?;
    let (binary, parameters) = (Some(compiled.image), cuda::parameter_offsets(module));
    Ok(Image { entry, text, extension: "cu", binary, parameters })
}

/// A user's CUDA C, with its PTX as the text.
pub(crate) fn foreign(
    source: &Source<'_>,
    arch: &Arch,
    options: &CompileOptions<'_>,
) -> Result<Image> {
    let name = source.entry;
    let compiled = cached(source.text(), Some(name), arch, &[], options).map_err(|error| {
        Error::new(error.kind(), format!("cannot compile kernel `{name}`: {error}")).in_kernel(name)
    })?;
    let Compiled { symbol, ptx, image } = compiled;
    Ok(Image { binary: Some(image), parameters: Vec::new(), ..Image::ptx(symbol, ptx) })
}

/// Compiles, unless the disk cache has the result. Only a named `kernel` keeps its PTX.
fn cached(
    source: &str,
    kernel: Option<&str>,
    arch: &Arch,
    flags: &[&str],
    options: &CompileOptions<'_>,
) -> Result<Compiled> {
    let nvrtc = Nvrtc::get()?;
    let how = format!("{:?} sm_{} {kernel:?} {flags:?}", nvrtc.version(), arch.sm);
    let entry = options.cache.entry(&[b"NVRTC", source.as_bytes(), how.as_bytes()]);
    if let Some(compiled) = entry.read().as_deref().and_then(decode) {
        return Ok(compiled);
    }
    let mut compiled = nvrtc.compile(source, kernel, arch.sm, flags)?;
    if kernel.is_none() {
        compiled.ptx.clear();
    }
    let Compiled { symbol, ptx, image } = &compiled;
    entry.write(&[symbol.as_bytes(), ptx.as_bytes(), image].join(&0));
    Ok(compiled)
}

/// From the symbol, the PTX and the image, with a NUL between them.
fn decode(mut bytes: &[u8]) -> Option<Compiled> {
    let mut text = || {
        let text = CStr::from_bytes_until_nul(bytes).ok()?.to_str().ok()?;
        bytes = &bytes[text.len() + 1..];
        Some(text.to_owned())
    };
    Some(Compiled { symbol: text()?, ptx: text()?, image: bytes.to_vec() })
}
