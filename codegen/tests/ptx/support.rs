//! Compiling IR text, assembling the result, and running it both ways.

use std::path::Path;
use std::process::Command;

use sarek_codegen::ptx::{self, Options};
use sarek_ir::ir::Module;
use sarek_test_support::{TempFile, run, tool};

use crate::{machine, reference};

/// The launch that both interpreters run one thread of.
pub const LAUNCH_NUMBER: u64 = 5000;
pub const THREAD: [u64; 3] = [3, 1, 0];
pub const BLOCK: [u64; 3] = [0x0400_0005, 2, 7];
pub const BLOCK_DIM: [u64; 3] = [128, 2, 1];
pub const GRID_DIM: [u64; 3] = [0x0500_0000, 3, 9];
pub const EXTENT: [u64; 3] = [0x2_7fff_fff1, 5, 9];
pub const SHARED_BYTES: u64 = 100;

#[derive(Debug, PartialEq)]
pub struct Fault {
    pub site: u64,
    pub lane: u64,
    pub thread: [u64; 3],
    pub args: Vec<u64>,
}

/// The bytes of each parameter after a run, and the fault.
pub type Outcome = (Vec<Vec<u8>>, Option<Fault>);

pub fn module(text: &str) -> Module {
    sarek_ir::text::parse(&format!("sarek-ir 1\n{text}")).unwrap()
}

pub struct Kernel {
    pub module: Module,
    pub ptx: String,
}

impl Kernel {
    pub fn new(text: &str) -> Self {
        let module = module(text);
        let ptx = ptx::emit(&module, &Options::default()).unwrap().text;
        Self { module, ptx }
    }

    /// A kernel that `ptxas` takes without a warning, for an old GPU and a new one.
    pub fn assembled(text: &str) -> Self {
        let kernel = Self::new(text);
        for arch in ["sm_75", "sm_90"] {
            assemble(&kernel.ptx, arch);
        }
        kernel
    }

    /// Runs the PTX, and checks that the IR does the same.
    #[track_caller]
    pub fn run(&self, params: &[Vec<u8>]) -> Outcome {
        let got = machine::run(&self.module, &self.ptx, params);
        let wanted = reference::run(&self.module, params);
        for (param, (got, wanted)) in got.0.iter().zip(&wanted.0).enumerate() {
            for (word, (got, wanted)) in got.chunks(8).zip(wanted.chunks(8)).enumerate() {
                let (input, module) = (&params[0], &self.module);
                assert_eq!(got, wanted, "word {word} of m{param}, from {input:x?}, in\n{module}");
            }
        }
        assert_eq!(got.1, wanted.1);
        got
    }

    pub fn count(&self, piece: &str) -> usize {
        self.ptx.matches(piece).count()
    }
}

/// Gives the size of the cubin, unless there is no `ptxas`.
pub fn assemble(ptx: &str, arch: &str) -> Option<u64> {
    assemble_then(ptx, arch, |cubin| cubin.metadata().unwrap().len())
}

/// Lets `examine` see the cubin, unless there is no `ptxas`.
pub fn assemble_then<T>(ptx: &str, arch: &str, examine: impl FnOnce(&Path) -> T) -> Option<T> {
    let mut ptxas = Command::new(tool(&["SAREK_TEST_PTXAS"], "ptxas")?);
    let (source, cubin) = (TempFile::new("ptx", ptx), TempFile::new("cubin", ""));
    run(ptxas
        .args(["--warning-as-error", "-arch", arch, "-o"])
        .args([cubin.path(), source.path()]));
    Some(examine(cubin.path()))
}

pub fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn from_bytes(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.next() as usize % limit
    }

    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.next() as u8).collect()
    }
}
