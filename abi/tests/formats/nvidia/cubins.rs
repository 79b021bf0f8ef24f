//! Cubins, against `cuobjdump`.

use std::process::Command;

use sarek_abi_nvidia::{Arch, Cubin, Error, RelocationKind};
use sarek_abi_tests::{PTX, ptxas};
use sarek_test_support::{TempFile, output, tool};

use crate::kernels::{histogram, report, tiled};
use crate::{number_after, or_skip, says};

fn cuobjdump(cubin: &[u8], option: &str) -> Option<String> {
    let (program, file) =
        (tool(&["SAREK_TEST_CUOBJDUMP"], "cuobjdump")?, TempFile::new("cubin", cubin));
    Some(output(Command::new(program).arg(option).arg(file.path())))
}

/// Compares every figure that `cuobjdump` has of `bytes`.
fn compare(bytes: &[u8]) -> Option<()> {
    let (usage, dump) = (cuobjdump(bytes, "-res-usage")?, cuobjdump(bytes, "-elf")?);
    let cubin = Cubin::parse(bytes).unwrap();
    assert!(dump.contains(&format!("sm={},", &cubin.arch().to_string()[3..])), "{}", cubin.arch());
    assert_eq!(cubin.kernels().len(), usage.matches(" Function ").count());
    for kernel in cubin.kernels() {
        let line = usage.split_once(&format!("Function {}:\n", kernel.name)).unwrap().1;
        let line = line.lines().next().unwrap();
        let reserved = if kernel.arch.sm >= 90 { 1024 } else { 0 };
        let shared = number_after(line, "SHARED:").saturating_sub(reserved);
        let local = number_after(line, "STACK:") + number_after(line, "LOCAL:");
        let ours = [kernel.registers, kernel.shared_bytes, kernel.local_bytes].map(u64::from);
        assert_eq!(ours, [number_after(line, "REG:"), shared, local], "{line}");
        for bank in &kernel.banks {
            let text = if bank.index == 0 { line } else { &usage };
            assert_eq!(bank.bytes, number_after(text, &format!("CONSTANT[{}]:", bank.index)));
        }
        assert_eq!(
            kernel.banks[0].bytes,
            u64::from(kernel.parameter_offset + kernel.parameter_bytes)
        );
        let header = dump.lines().find(|line| line.ends_with(&format!(" .text.{}", kernel.name)));
        assert_eq!(
            header.unwrap().split_whitespace().nth(2),
            Some(&*format!("{:x}", kernel.code_bytes))
        );

        let info = dump.split_once(&format!("\n.nv.info.{}\n", kernel.name)).unwrap().1;
        let info = info.split("\n.").next().unwrap();
        let barriers =
            info.split_once("EIATTR_NUM_BARRIERS").map(|it| number_after(it.1, "Value:"));
        assert_eq!(u64::from(kernel.barriers), barriers.unwrap_or(0));
        let listed: Vec<_> = info.lines().filter(|line| line.contains("Ordinal :")).collect();
        assert_eq!(kernel.parameters.len(), listed.len());
        for line in listed {
            let ours = kernel.parameters[number_after(line, "Ordinal :") as usize];
            let theirs = [number_after(line, "Offset  :"), number_after(line, "Size    :")];
            assert_eq!([ours.offset, ours.bytes].map(u64::from), theirs);
        }
    }
    Some(())
}

#[test]
fn our_own_kernels_agree_with_cuobjdump() {
    for arch in ["sm_80", "sm_90a", "sm_120"] {
        for kernel in [tiled::kernel(), histogram::kernel()] {
            or_skip!(compare(or_skip!(report(kernel, arch)).code()));
        }
    }
}

#[test]
fn each_of_several_kernels_has_its_own_figures() {
    let archs = [
        ("sm_75", 0x160),
        ("sm_89", 0x160),
        ("sm_90", 0x210),
        ("sm_100a", 0x380),
        ("sm_120", 0x380),
    ];
    for (arch, start) in archs {
        let bytes = or_skip!(ptxas(PTX, &format!("-arch {arch}")));
        let cubin = Cubin::parse(&bytes).unwrap();
        let [busy, fixed, empty] =
            ["busy", "fixed", "empty"].map(|name| cubin.kernel(name).unwrap());
        assert_eq!((cubin.arch(), cubin.is_linked()), (arch.parse().unwrap(), true));
        assert_eq!((busy.shared_bytes, busy.local_bytes, busy.barriers), (400, 256, 4));
        assert_eq!((empty.shared_bytes, empty.local_bytes, empty.barriers), (0, 0, 0));
        assert_eq!([busy, fixed, empty].map(|it| it.max_threads_per_block()), [256, 64, 1024]);
        assert_eq!([busy, fixed, empty].map(|it| it.parameter_offset), [start; 3]);
        assert_eq!((busy.block, fixed.block), (None, Some([32, 2, 1])));
        says(cubin.kernel("idle"), &["\"idle\"", "\"busy\"", "\"large\""]);
        or_skip!(compare(&bytes));
    }
}

#[test]
fn an_image_is_relocated_with_its_addends() {
    const BASE: u64 = 0x12_ffff_ff00;
    for options in ["-arch sm_80", "-arch sm_120", "-arch sm_80 -g", "-arch sm_90 -g"] {
        let bytes = or_skip!(ptxas(PTX, options));
        let cubin = Cubin::parse(&bytes).unwrap();
        let mut image = vec![0xaa; cubin.image_bytes() as usize];
        cubin.write_image(BASE, &mut image).unwrap();
        let segment = |name: &str| cubin.segments().find(|it| it.name == name.as_bytes()).unwrap();
        let read = |at: u64, len: usize| super::bits(&image[at as usize..], 8 * len - 1, 0);

        // `third` and then `table` are in `.nv.global.init`, and the first points into the second.
        let initialised = segment(".nv.global.init").offset;
        assert_eq!(read(read(initialised, 8) - BASE, 4), 3);
        assert_eq!(read(segment(".nv.global").offset, 4), 0);
        assert_eq!(image[image.len() - 4096..], [0; 4096]);
        let fixed = cubin.kernel("fixed").unwrap();
        let code = &image[fixed.code_offset as usize..][..fixed.code_bytes as usize];
        assert_eq!((code, fixed.code_offset % 256), (segment(".text.fixed").data, 0));
        assert!(cubin.segments().all(|it| !it.name.starts_with(b".nv.shared")));

        // Debug builds have the addresses in their instructions, and others in a bank.
        let relocations = cubin.relocations().unwrap();
        let counter = segment(".nv.global").offset;
        let to_counter = relocations.iter().filter(|it| it.target == counter);
        let mut written: Vec<_> = to_counter
            .map(|it| read(it.offset, if it.kind == RelocationKind::Address { 8 } else { 4 }))
            .collect();
        written.sort_unstable();
        written.dedup();
        let address = BASE + counter;
        let halves = vec![address >> 32, address & 0xffff_ffff];
        assert_eq!(written, if options.ends_with("-g") { halves } else { vec![address] });

        says(cubin.write_image(BASE + 8, &mut image), &["multiple of 256"]);
        says(cubin.write_image(BASE, &mut image[1..]), &["the image's size"]);
    }
}

#[test]
fn what_only_the_driver_can_load_still_has_its_figures() {
    let ptx = ".version 8.1 .target sm_90 .address_size 64
        .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
        .visible .entry k() .reqnctapercluster 2, 1, 1 {
            .param .b64 a; .param .b64 b; .param .b32 r; call (r), vprintf, (a, b); ret; }";
    let bytes = or_skip!(ptxas(ptx, "-arch sm_90"));
    let cubin = Cubin::parse(&bytes).unwrap();
    assert_eq!(cubin.kernel("k").unwrap().cluster, Some([2, 1, 1]));
    says(cubin.relocations(), &["vprintf"]);

    let bytes = ptxas(PTX, "-arch sm_90 -c").unwrap();
    let unlinked = Cubin::parse(&bytes).unwrap();
    assert_eq!((unlinked.is_linked(), unlinked.kernel("busy").unwrap().shared_bytes), (false, 400));
}

#[test]
fn other_files_are_not_cubins() {
    let mut other_machine = b"\x7fELF\x02\x01".to_vec();
    other_machine.resize(64, 0);
    for file in [&b""[..], PTX.as_bytes(), &other_machine] {
        assert!(matches!(Cubin::parse(file), Err(Error::NotACubin(_))));
    }
    assert!(matches!(Cubin::parse(&other_machine[..63]), Err(Error::Damaged(_))));
}

#[test]
fn code_runs_on_later_minor_versions_unless_it_is_specific() {
    let devices = [75, 80, 86, 87, 89, 90, 100, 103, 120];
    let cases: [(&str, &[u32]); 6] = [
        ("sm_80", &[80, 86, 89]),
        ("sm_86", &[86, 89]),
        ("sm_87", &[87]),
        ("sm_90a", &[90]),
        ("sm_100", &[100, 103]),
        ("sm_100a", &[100]),
    ];
    for (name, expected) in cases {
        let arch: Arch = name.parse().unwrap();
        let found: Vec<_> = devices.into_iter().filter(|&sm| arch.runs_on(sm)).collect();
        assert_eq!((&*arch.to_string(), &*found), (name, expected));
    }
}
