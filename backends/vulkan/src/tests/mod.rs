//! The paths that the conformance suite cannot reach on every machine.
//!
//! A *modest* rig is the machine's first device, told that it is less than it is: its memory is not
//! mapped, it pushes no descriptors, and its grids are tiny.

mod glsl;
mod launches;
mod limits;
mod process;
mod streams;

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use sarek_ir::Features;
use sarek_ir::ir::Module;
use sarek_runtime::Result;
use sarek_runtime::backend::{Arg, DiskCache, FaultRecord, Launch, Queue, Span};
use sarek_test_support::{needed, skip};

use crate::adapter::{Adapter, Hardware};
use crate::context::Context;
use crate::glsl::Compilers;
use crate::memory::{Allocation, Kind};
use crate::program::Program;
use crate::queue::{Stream, VulkanQueue};

/// A stream of some context.
struct Rig {
    context: &'static Context,
    queue: VulkanQueue,
    launches: AtomicU64,
}

fn hardware() -> Option<Hardware> {
    needed(Adapter::all().and_then(|all| all[0].hardware.clone()))
}

fn module(text: &str) -> Module {
    sarek_ir::text::parse(&format!("sarek-ir 1\nkernel \"k\"\n{text}")).unwrap()
}

fn uninit(bytes: &[u8]) -> Vec<MaybeUninit<u8>> {
    bytes.iter().copied().map(MaybeUninit::new).collect()
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn at(allocation: &Allocation, offset: usize) -> Span<'_> {
    Span { allocation, offset }
}

/// A view of `len` elements, `offset` bytes into an allocation.
fn view(allocation: &Allocation, offset: usize, len: usize) -> Arg<'_> {
    Arg::Buffer(Some(at(allocation, offset)), len)
}

impl Rig {
    fn on(context: &'static Context) -> Self {
        let queue = VulkanQueue(Stream::new(context).unwrap());
        Self { context, queue, launches: AtomicU64::new(0) }
    }

    fn native() -> Option<Self> {
        hardware().map(|_| Self::on(Adapter::all().unwrap()[0].context().unwrap()))
    }

    fn modest() -> Option<Self> {
        static CONTEXT: OnceLock<Context> = OnceLock::new();
        let mut hardware = hardware()?;
        let limits = &mut hardware.limits;
        (limits.is_cpu, limits.push_descriptors) = (false, 0);
        limits.core.max_compute_work_group_count = [3, 2, 2];
        limits.core.min_storage_buffer_offset_alignment = 256;
        limits.core.max_push_constants_size = 16;
        Some(Self::on(CONTEXT.get_or_init(|| Context::open(hardware).unwrap())))
    }

    fn both() -> impl Iterator<Item = Self> {
        Self::native().into_iter().chain(Self::modest())
    }

    fn stream(&self) -> &Arc<Stream> {
        &self.queue.0
    }

    fn compile(&self, text: &str) -> Result<Program> {
        let (module, options) = (module(text), self.context.hardware.options(Features::EMPTY));
        Program::new(
            self.context,
            &module,
            crate::device::emit(&module, &options)?,
            DiskCache::off(),
        )
    }

    /// The same by way of GLSL, if there is a compiler.
    fn compile_glsl(&self, text: &str) -> Option<Program> {
        let (module, options) = (module(text), self.context.hardware.options(Features::EMPTY));
        let (compilers, cache) = (Compilers::get().map_err(skip).ok()?, DiskCache::off());
        let compiled = compilers.compile_kernel(&module, &options, cache).unwrap();
        Some(Program::new(self.context, &module, compiled, cache).unwrap())
    }

    fn upload(&self, bytes: &[u8]) -> Allocation {
        let allocation = Allocation::new(self.context, Kind::Device, bytes.len()).unwrap();
        // SAFETY: the allocation is large enough, and each test waits before it drops one.
        unsafe { self.queue.write(at(&allocation, 0), &uninit(bytes)) }.unwrap();
        allocation
    }

    fn bytes(&self, from: &Allocation, len: usize) -> Vec<u8> {
        let mut bytes = uninit(&vec![0; len]);
        // SAFETY: tests read what they have uploaded.
        unsafe {
            self.queue.read(at(from, 0), &mut bytes).unwrap();
            bytes.assume_init_ref().to_vec()
        }
    }

    fn words(&self, from: &Allocation, len: usize) -> Vec<u32> {
        self.bytes(from, 4 * len).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    /// Gives the launch's number.
    fn launch(&self, program: &Program, shape: [[u32; 3]; 2], args: &[Arg<'_>]) -> Result<u64> {
        let ([grid, block], number) = (shape, self.launches.fetch_add(1, Relaxed) + 1);
        let extent = [0, 1, 2].map(|axis| u64::from(grid[axis] * block[axis]));
        let launch = Launch { number, grid, block, extent, shared_bytes: 0, args };
        // SAFETY: each test's kernels keep within their arguments.
        unsafe { self.queue.launch(program, &launch) }.map(|()| number)
    }

    /// Launches, waits, and gives the fault.
    fn run(
        &self,
        program: &Program,
        shape: [[u32; 3]; 2],
        args: &[Arg<'_>],
    ) -> Option<FaultRecord> {
        let number = self.launch(program, shape, args).unwrap();
        self.queue.sync().unwrap();
        self.queue.take_fault(number)
    }
}

const ONE_THREAD: [[u32; 3]; 2] = [[1; 3]; 2];

/// Triples a buffer's first word, and adds the argument.
const STEP: &str = r#"
    memory m0 "x" buffer_mut 4 align 4
    memory m1 "n" argument 4 align 4
    entry "k" {
      %x: u32 = load m0[0u32]; %n: u32 = load m1[0u32]
      %y: u32 = mul %x, 3u32; %z: u32 = add %y, %n
      store m0[0u32], %z
    }"#;
