//! Code objects, against `llvm-readelf`, `clang`'s assembly and the HSA runtime's headers.

use std::process::Command;
use std::{env, fs};

use sarek_abi_amd::{ArgumentKind, CodeObject, Dispatch, Error, Kernel, Value};
use sarek_abi_tests::{OPENCL_C, clang, clang_path};
use sarek_test_support::{TempFile, build, tool};

use super::readelf::compare;
use super::{link, versions};
use crate::kernels::{histogram, report, tiled};
use crate::{number_after, or_skip, run_c, says};

#[test]
fn our_own_kernels_agree_with_llvm_readelf() {
    for (kernel, arch) in [(tiled::kernel(), "gfx1100"), (histogram::kernel(), "gfx90a:xnack-")] {
        let found = or_skip!(report(kernel, arch));
        for bytes in [found.code(), &or_skip!(link(found.code()))] {
            assert_eq!(or_skip!(compare(bytes)).target.to_string(), arch);
        }
    }
}

#[test]
fn every_version_has_the_same_kernels_linked_or_not() {
    for version in versions() {
        let options = format!("-mcpu=gfx906 -mcode-object-version={version} -cl-kernel-arg-info");
        let unlinked = or_skip!(clang(OPENCL_C, &options));
        let assembly =
            String::from_utf8(clang(OPENCL_C, &format!("{options} -S")).unwrap()).unwrap();
        for bytes in [&unlinked, &or_skip!(link(&unlinked))] {
            let object = or_skip!(compare(bytes));
            assert_eq!((object.version, &*object.target.processor), (version, "gfx906"));
            let names: Vec<_> = object.kernels.iter().map(|kernel| &*kernel.name).collect();
            assert_eq!(names, ["busy", "fixed", "_Z5scalePf"]);
            let offsets = object.kernels[0].arguments().iter().map(|argument| argument.offset);
            assert_eq!(offsets.take(6).collect::<Vec<_>>(), [0, 8, 12, 16, 32, 40]);

            for (kernel, notes) in
                object.kernels.iter().zip(assembly.split("; Kernel info:").skip(1))
            {
                let (rsrc1, rsrc2) = (kernel.descriptor.rsrc1, kernel.descriptor.rsrc2);
                let ours = [
                    rsrc1 & 0x3f,
                    rsrc1 >> 6 & 0xf,
                    kernel.descriptor.user_sgprs(),
                    rsrc2 >> 7 & 1,
                ];
                let labels = ["; VGPRBlocks:", "; SGPRBlocks:", ":USER_SGPR:", ":TGID_X_EN:"];
                assert_eq!(ours.map(u64::from), labels.map(|label| number_after(notes, label)));
            }
        }
    }
}

#[test]
fn a_kernel_is_loaded_by_name_from_a_path_or_bytes() {
    let bytes = or_skip!(clang(OPENCL_C, "-mcpu=gfx1030"));
    let file = TempFile::new("hsaco", &bytes);
    let kernel = Kernel::load(file.path(), "scale").unwrap();
    assert_eq!((&*kernel.name, kernel.descriptor.wavefront_size()), ("_Z5scalePf", 32));
    assert_eq!(Kernel::from_bytes(&bytes, "_Z5scalePf").unwrap(), kernel);
    says(Kernel::from_bytes(&bytes, "idle"), &["\"idle\"", "\"busy\""]);
    says(Kernel::load(env::temp_dir(), "busy"), &["not a file"]);
    assert!(matches!(Kernel::load("/nonexistent", "busy"), Err(Error::Io { .. })));

    let with = |at: usize, byte: u8| {
        CodeObject::parse(&[&bytes[..at], &[byte], &bytes[at + 1..]].concat())
    };
    assert_eq!(with(8, 4).unwrap().version, 6);
    says(with(8, 5), &["version 7"]);
    for (at, byte) in [(0, 0), (7, 65), (18, 190)] {
        assert!(matches!(with(at, byte), Err(Error::NotACodeObject(_))));
    }
    let overloaded = format!(
        "{OPENCL_C} kernel void _Z5scalePi() {{}} void f(void); kernel void g() {{ f(); }}"
    );
    let object = CodeObject::parse(&clang(&overloaded, "-mcpu=gfx1030").unwrap()).unwrap();
    says(object.kernel("scale"), &["_Z5scalePf", "_Z5scalePi"]);
    assert_eq!(object.undefined_symbols, ["f"]);
}

#[test]
fn without_metadata_the_target_is_in_the_flags() {
    let clang = or_skip!(clang_path());
    let listed =
        Command::new(&clang).args(["--target=amdgcn", "--print-supported-cpus"]).output().unwrap();
    let listed = String::from_utf8([listed.stdout, listed.stderr].concat()).unwrap();
    let processors: Vec<_> =
        listed.split_whitespace().filter(|word| word.starts_with("gfx")).collect();
    // One in four is enough to notice a slip in the table, which shifts the rest.
    let step = if env::var_os("SAREK_TEST_EVERY_PROCESSOR").is_some() { 1 } else { 4 };
    assert!(processors.len() > 30);
    for processor in processors.into_iter().step_by(step).chain(["gfx90a:sramecc+:xnack-"]) {
        let version = versions().end().to_owned();
        let options = format!(
            "--target=amdgcn-amd-amdhsa -mcode-object-version={version} -mcpu={processor} -c"
        );
        let object = CodeObject::parse(&build(&clang, &options, &TempFile::new("s", ""))).unwrap();
        assert_eq!((object.target.to_string(), object.kernels.len()), (processor.to_owned(), 0));
    }
}

#[test]
fn version_2s_header_agrees_with_amd_hsa_kernel_code_h() {
    if !versions().contains(&2) {
        return;
    }
    let header =
        or_skip!(tool(&["SAREK_TEST_HSA_H"], "hsa.h")).with_file_name("amd_hsa_kernel_code.h");
    let mut bytes = or_skip!(clang(OPENCL_C, "-mcpu=gfx803 -mcode-object-version=2"));
    bytes[48] = 2;
    let kernel = Kernel::from_bytes(&bytes, "busy").unwrap();
    assert_eq!(kernel.target.processor, "gfx803", "the flags, which are wrong, must not count");
    let ours = &kernel.descriptor;
    let fields = [
        ("workgroup_group_segment_byte_size", ours.group_segment_size),
        ("workitem_private_segment_byte_size", ours.private_segment_size),
        ("kernarg_segment_byte_size", ours.kernarg_size),
        ("kernel_code_entry_byte_offset", ours.entry_offset as u32),
        ("compute_pgm_rsrc1", ours.rsrc1),
        ("compute_pgm_rsrc2", ours.rsrc2),
        ("kernel_code_properties", ours.properties),
    ];
    let list = format!("{:?}", ours.bytes).replace('[', "{").replace(']', "}");
    let prints =
        fields.map(|(name, _)| format!("printf(\"%u \", (unsigned)u.code.{name});")).concat();
    let body = format!(
        "union {{ unsigned char bytes[256]; amd_kernel_code_t code; }} u = {{{list}}}; {prints}"
    );
    assert_eq!(or_skip!(run_c(&header, &body)), fields.map(|(_, ours)| u64::from(ours)));
}

#[test]
#[ignore = "needs a folder of code objects, in SAREK_TEST_CODE_OBJECTS"]
fn other_peoples_code_objects_agree_with_llvm_readelf() {
    let mut folders = vec![env::var_os("SAREK_TEST_CODE_OBJECTS").unwrap().into()];
    let (mut files, mut kernels) = (0, 0);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir::<std::path::PathBuf>(folder).unwrap().map(|it| it.unwrap().path())
        {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|end| end == "hsaco") {
                println!("{}", path.display());
                let object = compare(&fs::read(path).unwrap()).unwrap();
                object.kernels.iter().for_each(pack_zeros);
                (files, kernels) = (files + 1, kernels + object.kernels.len());
            }
        }
    }
    assert!(files > 0);
    println!("{kernels} kernels in {files} files agree");
}

fn pack_zeros(kernel: &Kernel) {
    let explicit = kernel.arguments().iter().filter(|argument| !argument.kind.is_hidden());
    let values = explicit.map(|argument| match argument.kind {
        ArgumentKind::DynamicSharedPointer => Value::Shared(0),
        _ => Value::Bytes(&[0; 4096][..argument.size as usize]),
    });
    let group = kernel.metadata.as_ref().unwrap().required_work_group_size.unwrap_or([64, 1, 1]);
    let dispatch = Dispatch::new(group, group.map(|side| side as u16));
    let packed = kernel.pack(&dispatch, &values.collect::<Vec<_>>()).unwrap();
    assert_eq!(packed.kernarg.len(), kernel.kernarg_size() as usize);
}
