//! The binary formats and the resource report, against their makers' tools.

mod amd;
mod fuzz;
mod gpu;
mod kernels;
mod nvidia;
mod resources;

use std::fmt::Display;
use std::path::Path;
use std::process::Command;

use sarek_abi_tests::clang_path;
use sarek_test_support::{TempFile, output};

/// The value, or else the test ends here: whatever gave `None` has said why.
macro_rules! or_skip {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return,
        }
    };
}
use or_skip;

#[track_caller]
fn says<T>(result: Result<T, impl Display>, words: &[&str]) {
    let Err(error) = result else { panic!("no error, where one with {words:?} was expected") };
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

/// The number after the first `label` in `text`, in decimal or after `0x`.
#[track_caller]
fn number_after(text: &str, label: &str) -> u64 {
    let (_, rest) = text.split_once(label).unwrap_or_else(|| panic!("no {label:?} in {text}"));
    let word = rest.trim_start().split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap();
    word.strip_prefix("0x")
        .map_or_else(|| word.parse(), |hex| u64::from_str_radix(hex, 16))
        .unwrap()
}

/// The numbers that a C program prints, whose `main` is `body` and which includes `header`.
fn run_c(header: &Path, body: &str) -> Option<Vec<u64>> {
    let text = format!("#include <stdio.h>\n#include {header:?}\nint main(void) {{ {body} }}");
    let (source, program) = (TempFile::new("c", text), TempFile::new("exe", ""));
    let mut compile = Command::new(clang_path()?);
    output(compile.arg("-w").arg(source.path()).arg("-o").arg(program.path()));
    let printed = output(&mut Command::new(program.path()));
    Some(printed.split_whitespace().map(|word| word.parse().unwrap()).collect())
}

/// A seeded linear congruential generator.
struct Random(u64);

impl Random {
    fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % end
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
