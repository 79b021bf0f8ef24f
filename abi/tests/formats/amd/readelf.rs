//! Comparing a code object with what `llvm-readelf` prints of it.

use std::process::Command;

use sarek_abi_amd::{CodeObject, Kernel};
use sarek_test_support::{TempFile, output, tool};

use yaml_rust2::{Yaml, YamlLoader};

/// Compares every field of `bytes` that `llvm-readelf` shows, and gives the code object.
pub fn compare(bytes: &[u8]) -> Option<CodeObject> {
    let (program, file) =
        (tool(&["SAREK_TEST_LLVM_READELF"], "llvm-readelf")?, TempFile::new("o", bytes));
    let text = output(Command::new(program).args(["-h", "-s", "-n", "-S", "-W"]).arg(file.path()));
    let object = CodeObject::load(file.path()).unwrap();
    assert_eq!(u64::from(object.version), crate::number_after(&text, "ABI Version:") + 2);
    assert_eq!(object.is_linked, text.contains("DYN (Shared object file)"));

    let yaml = text.split_once("---\n").unwrap().1.split_once("\n...").unwrap().0;
    let root = &YamlLoader::load_from_str(yaml).unwrap()[0];
    if let Some(id) = root["amdhsa.target"].as_str() {
        assert_eq!(id, format!("amdgcn-amd-amdhsa--{}", object.target));
    }
    let listed = either(root, "amdhsa.kernels", "Kernels").as_vec().unwrap();
    assert_eq!(object.kernels.len(), listed.len());
    for theirs in listed {
        let kernel = object.kernel(either(theirs, ".name", "Name").as_str().unwrap()).unwrap();
        metadata(kernel, theirs);

        // A line of the symbol table has a number, a value, a size, and last a section and a name.
        let columns = |line: &str| line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let line =
            text.lines().map(columns).find(|words| words.len() == 8 && words[7] == kernel.name);
        let line = line.unwrap();
        let (value, size) =
            (u64::from_str_radix(&line[1], 16).unwrap(), line[2].parse::<usize>().unwrap());
        let section =
            text.split_once(&format!("[{:>2}]", line[6])).map(|(_, rest)| columns(rest)).unwrap();
        let [address, offset] = [2, 3].map(|n| u64::from_str_radix(&section[n], 16).unwrap());
        let symbol = &bytes[(value - address + offset) as usize..][..size];
        let header = if object.version == 2 { &kernel.descriptor.bytes[..] } else { &[] };
        assert_eq!([header, &kernel.code].concat(), symbol);
        if object.is_linked {
            let entry =
                kernel.descriptor_address.wrapping_add_signed(kernel.descriptor.entry_offset);
            assert_eq!(entry, value + header.len() as u64);
        }
    }
    Some(object)
}

/// The value under `key`, or under version 2's `old` key, which may be in a map of its own.
fn either<'a>(node: &'a Yaml, key: &'a str, old: &'a str) -> &'a Yaml {
    let places = [&node[key], &node[old], &node["CodeProps"][old], &node["Attrs"][old]];
    places.into_iter().find(|value| !value.is_badvalue()).unwrap_or(&Yaml::BadValue)
}

fn metadata(kernel: &Kernel, theirs: &Yaml) {
    let (ours, descriptor) = (kernel.metadata.as_ref().unwrap(), &kernel.descriptor);
    let numbers = [
        (Some(descriptor.group_segment_size), ".group_segment_fixed_size", "GroupSegmentFixedSize"),
        (
            Some(descriptor.private_segment_size),
            ".private_segment_fixed_size",
            "PrivateSegmentFixedSize",
        ),
        (Some(descriptor.wavefront_size()), ".wavefront_size", "WavefrontSize"),
        (Some(kernel.kernarg_size()), ".kernarg_segment_size", "KernargSegmentSize"),
        (Some(descriptor.kernarg_size), ".kernarg_segment_size", "KernargSegmentSize"),
        (ours.kernarg_align, ".kernarg_segment_align", "KernargSegmentAlign"),
        (ours.wavefront_size, ".wavefront_size", "WavefrontSize"),
        (kernel.sgprs(), ".sgpr_count", "NumSGPRs"),
        (kernel.vgprs(), ".vgpr_count", "NumVGPRs"),
        (ours.agprs, ".agpr_count", "NumAGPRs"),
        (ours.sgpr_spills, ".sgpr_spill_count", "NumSpilledSGPRs"),
        (ours.vgpr_spills, ".vgpr_spill_count", "NumSpilledVGPRs"),
        (ours.max_work_group_size, ".max_flat_workgroup_size", "MaxFlatWorkGroupSize"),
        (Some(ours.uniform_work_groups.into()), ".uniform_work_group_size", "-"),
    ];
    for (ours, key, old) in numbers {
        let theirs = either(theirs, key, old).as_i64().unwrap_or(0);
        assert_eq!(i64::from(ours.unwrap_or(0)), theirs, "{key} of {}", kernel.name);
    }
    assert_eq!(ours.language.as_deref(), either(theirs, ".language", "Language").as_str());
    let dynamic_stack = either(theirs, ".uses_dynamic_stack", "IsDynamicCallStack").as_bool();
    assert_eq!(ours.dynamic_stack, dynamic_stack == Some(true));
    let fixed =
        ours.required_work_group_size.map(|sides| sides.map(|n| Yaml::Integer(n.into())).to_vec());
    assert_eq!(
        fixed.as_ref(),
        either(theirs, ".reqd_workgroup_size", "ReqdWorkGroupSize").as_vec()
    );

    let arguments = either(theirs, ".args", "Args").as_vec().map_or(&[][..], Vec::as_slice);
    assert_eq!(ours.arguments.len(), arguments.len());
    for (ours, theirs) in ours.arguments.iter().zip(arguments) {
        let (text, number) = (
            |key, old| either(theirs, key, old).as_str(),
            |key, old| either(theirs, key, old).as_i64(),
        );
        let letters = |name: Option<&str>| name.map(|name| name.replace('_', "").to_lowercase());
        assert_eq!(letters(Some(ours.kind.name())), letters(text(".value_kind", "ValueKind")));
        assert!(!format!("{:?}", ours.kind).starts_with("Other"), "{ours:?}");
        assert_eq!(ours.address_space, letters(text(".address_space", "AddrSpaceQual")));
        assert_eq!(ours.name.as_deref(), text(".name", "Name"));
        assert_eq!(ours.type_name.as_deref(), text(".type_name", "TypeName"));
        assert_eq!(Some(ours.size.into()), number(".size", "Size"));
        assert_eq!(ours.pointee_align.map(i64::from), number(".pointee_align", "PointeeAlign"));
        assert!(number(".offset", "-").is_none_or(|offset| offset == ours.offset.into()));
    }
}
