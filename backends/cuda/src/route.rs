//! The ways from a kernel to code that the driver loads.

use sarek_codegen::ptx;
use sarek_ir::ir::{Dialect, Module};
use sarek_ir::stored::Stored;
use sarek_runtime::backend::{CompileOptions, Form};
use sarek_runtime::bundle::Code;
use sarek_runtime::{Capabilities, Error, Result};

use crate::cubin;

/// What a GPU and its driver take.
#[derive(Clone)]
pub(crate) struct Arch {
    /// The compute capability, as in `sm_90`.
    pub sm: u32,
    pub ptx: ptx::Options,
}

/// Code for the driver.
pub(crate) struct Image {
    /// The kernel's symbol.
    pub entry: String,
    /// What `SAREK_DUMP` writes. Without a `binary` it is PTX, which the driver compiles.
    pub text: String,
    /// The file extension for `text`.
    pub extension: &'static str,
    /// A cubin, or PTX that ends with a NUL.
    pub binary: Option<Vec<u8>>,
    /// Where each of the kernel's parameters starts in the block that `ptx::ArgLayout` describes.
    /// A foreign kernel has no such block.
    pub parameters: Vec<usize>,
}

impl Image {
    pub fn ptx(entry: String, text: String) -> Self {
        Self { entry, text, extension: "ptx", binary: None, parameters: vec![0] }
    }
}

/// Makes kernels that follow `ptx::abi`.
pub(crate) trait Route: Send + Sync {
    fn dialect(&self, arch: &Arch) -> Option<Dialect>;

    /// Whether its kernels for [`ptx::abi::WAITS_SINCE_SM`] and later wait for their predecessors.
    fn waits(&self) -> bool;

    fn image(&self, module: &Module, arch: &Arch, options: &CompileOptions<'_>) -> Result<Image>;

    /// The same from a bundle's code, unless that is for another route or another GPU.
    fn bundled(
        &self,
        module: &Module,
        code: &Code<'_>,
        gpu: (&Arch, &Capabilities),
        options: &CompileOptions<'_>,
    ) -> Result<Option<Image>>;
}

/// Our own PTX.
pub(crate) struct OwnPtx;

impl Route for OwnPtx {
    fn dialect(&self, arch: &Arch) -> Option<Dialect> {
        Some(arch.ptx.dialect())
    }

    fn waits(&self) -> bool {
        true
    }

    fn image(&self, module: &Module, arch: &Arch, _: &CompileOptions<'_>) -> Result<Image> {
        let ptx = ptx::emit(module, &arch.ptx).map_err(|e| Error::compile(&module.name, e))?;
        Ok(Image::ptx(ptx.entry, ptx.text))
    }

    fn bundled(
        &self,
        _: &Module,
        code: &Code<'_>,
        (arch, has): (&Arch, &Capabilities),
        _: &CompileOptions<'_>,
    ) -> Result<Option<Image>> {
        let symbol = code.symbol.clone();
        Ok(match code.form {
            Form::Ptx => Stored::from_bytes(&code.interface)
                .filter(|&isa: &(u32, u32)| code.sm <= arch.ptx.sm && isa <= arch.ptx.isa)
                .map(|_| Image::ptx(symbol, code.text().into_owned())),
            Form::Cubin => cubin::admit(&code.bytes, &symbol, has).ok().map(|_| Image {
                binary: Some(code.bytes.to_vec()),
                ..Image::ptx(symbol, String::new())
            }),
            _ => None,
        })
    }
}
