//! Line information: where it is, and that it changes no code.

use std::process::Command;

use sarek_codegen::ptx::without_lines;
use sarek_test_support::{output, tool};

use crate::support::{Kernel, assemble_then, words};

const KERNEL: &str = r#"
    file "src/unused.rs"; file "src/kernel.rs"; file "helpers/src/lib.rs"
    memory m0 buffer_mut 4 align 4
    site s0 "too large"
    fn f0 "helper" (%x: u32) -> u32 {
      %y: u32 = count_ones %x @2:7
      return %y
    }
    entry {
      %x: u32 = load m0[0usize] @1:20
      %unused: u32 = add %x, 1u32 @1:21
      %small: bool = lt %x, 1000u32 @1:22
      check %small, s0, 0u32 @1:22
      %y: u32 = call f0, %x @1:23
      %z: u32 = leading_zeros %y @2:40
      store m0[1usize], %z @1:24
    }"#;

/// The directive that holds for each line of `text` that has `piece`.
fn origins<'a>(text: &'a str, directive: &str, piece: &str) -> Vec<&'a str> {
    let mut latest = "";
    let origin = |line: &'a str| {
        latest = line.trim().strip_prefix(directive).unwrap_or(latest);
        line.contains(piece).then_some(latest)
    };
    text.lines().filter_map(origin).collect()
}

/// The machine code, with its lines if it has any, unless there is no `nvdisasm`.
fn disassemble(ptx: &str) -> Option<String> {
    let mut nvdisasm = Command::new(tool(&["SAREK_TEST_NVDISASM"], "nvdisasm")?);
    assemble_then(ptx, "sm_90", |cubin| output(nvdisasm.args(["-g", "-c"]).arg(cubin)))
}

#[test]
fn each_instruction_follows_its_own_line() {
    let kernel = Kernel::new(KERNEL);
    kernel.run(&[words(&[7])]);
    let origin = |piece| origins(&kernel.ptx, ".loc ", piece)[0];
    let got = ["popc", "ld.global", "setp.lt", "call ", "clz", "st.global"].map(origin);
    assert_eq!(got, ["2 7 0", "1 20 0", "1 22 0", "1 23 0", "2 40 0", "1 24 0"]);
    assert!(kernel.ptx.ends_with(".file 1 \"src/kernel.rs\"\n.file 2 \"helpers/src/lib.rs\"\n"));
    assert_eq!(["unused.rs", ".loc 1 21 "].map(|piece| kernel.count(piece)), [0, 0]);
}

#[test]
fn machine_code_has_the_lines_and_is_otherwise_the_same() {
    let ptx = Kernel::new(KERNEL).ptx;
    let Some((with, without)) = disassemble(&ptx).zip(disassemble(&without_lines(&ptx))) else {
        return;
    };
    let origin = |piece| origins(&with, "//## File ", piece)[0];
    assert_eq!(origin("LDG"), "\"src/kernel.rs\", line 20");
    assert_eq!(origin("POPC"), "\"helpers/src/lib.rs\", line 7");
    assert_eq!(origin("FLO"), "\"helpers/src/lib.rs\", line 40");
    assert!(!without.contains("//## File"));
    // Labels are numbered differently.
    let code = |text: &str| -> Vec<_> {
        let instructions = text.lines().filter(|line| line.trim().starts_with("/*"));
        instructions.map(|line| line.split(".L_").next().unwrap().to_owned()).collect()
    };
    assert!(!code(&with).is_empty());
    assert_eq!(code(&with), code(&without));
}

#[test]
fn removing_lines_leaves_each_instruction_in_its_place() {
    let ptx = Kernel::new(KERNEL).ptx;
    let bare = without_lines(&ptx);
    assert!(bare.lines().zip(ptx.lines()).all(|(bare, full)| bare == full || bare.is_empty()));
    let unplaced: Vec<_> = KERNEL.lines().map(|line| line.split('@').next().unwrap()).collect();
    let unplaced = Kernel::new(&unplaced.join("\n")).ptx;
    assert!(bare.split_whitespace().eq(unplaced.split_whitespace()));

    let foreign = ".file 1 \"a.cu\"\n.entry k() {\n\t.loc 1 2 0\n\tret;\n}\n";
    assert_eq!(without_lines(foreign), foreign);
}

#[test]
fn any_text_is_a_file_name() {
    let cases = [
        (r"C:\src\new.rs", "C:/src/new.rs"),
        ("a\" \n.entry x;\0.rs", "a%22 %0A.entry x;%00.rs"),
        ("größe.rs", "gr%C3%B6%C3%9Fe.rs"),
        ("a//b/*c %s.rs", "a//b/*c %s.rs"),
    ];
    for (name, written) in cases {
        let ptx = Kernel::new(&KERNEL.replace("\"src/kernel.rs\"", &format!("{name:?}"))).ptx;
        assert!(ptx.contains(&format!("\n.file 1 \"{written}\"\n")), "{ptx}");
        assert!(!without_lines(&ptx).contains(".file"));
        assert!(disassemble(&ptx).is_none_or(|code| code.contains(written)));
    }
}
