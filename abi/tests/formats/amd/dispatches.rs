//! Packets and arguments.

use sarek_abi_amd::Value::{Address, Bytes, Shared};
use sarek_abi_amd::{ArgumentKind, Dispatch, DispatchPacket, FenceScope, Kernel, Value};
use sarek_abi_tests::{OPENCL_C, clang};
use sarek_test_support::tool;

use super::versions;
use crate::{or_skip, run_c, says};

const VALUES: [Value<'_>; 5] =
    [Address(0x11 << 32), Shared(64), Bytes(&[0x22]), Bytes(&[0x33; 16]), Address(0x44)];

fn kernel(name: &str, version: u32) -> Option<Kernel> {
    let options = format!("-mcpu=gfx900 -cl-std=CL2.0 -mcode-object-version={version}");
    Some(Kernel::from_bytes(&clang(OPENCL_C, &options)?, name).unwrap())
}

#[test]
fn a_packet_has_the_bytes_of_hsa_hs_struct() {
    let mut packet = DispatchPacket::new([70_000, 5, 6], [300, 2, 3]);
    (packet.acquire, packet.private_segment_size, packet.group_segment_size) =
        (FenceScope::Agent, 7, 8);
    (packet.kernel_object, packet.kernarg_address) = (9 << 40, 10 << 40 | 16);
    packet.completion_signal = 11 << 40;
    let bytes = packet.encode().unwrap();
    assert_eq!(DispatchPacket::decode(&bytes).unwrap(), packet);

    let body = r#"
        hsa_kernel_dispatch_packet_t packet = {
            .header = HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE
                | 1 << HSA_PACKET_HEADER_BARRIER
                | HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE
                | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE,
            .setup = 3 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
            .workgroup_size_x = 300, .workgroup_size_y = 2, .workgroup_size_z = 3,
            .grid_size_x = 70000, .grid_size_y = 5, .grid_size_z = 6,
            .private_segment_size = 7, .group_segment_size = 8, .kernel_object = 9ull << 40,
            .kernarg_address = (void *)(10ull << 40 | 16), .completion_signal = {11ull << 40}};
        for (int n = 0; n < sizeof packet; n++) printf("%d ", ((unsigned char *)&packet)[n]);"#;
    let header = or_skip!(tool(&["SAREK_TEST_HSA_H"], "hsa.h"));
    assert_eq!(or_skip!(run_c(&header, body)), bytes.map(u64::from));
}

#[test]
fn a_packet_that_no_queue_would_take_is_refused() {
    let mut packet = DispatchPacket::new([8, 2, 1], [4, 1, 1]);
    let bytes = packet.encode().unwrap();
    assert_eq!(packet.dimensions, 2);
    let with = |at: usize, byte: u8| {
        DispatchPacket::decode(&[&bytes[..at], &[byte], &bytes[at + 1..]].concat())
    };
    says(DispatchPacket::decode(&bytes[1..]), &["size is 63"]);
    says(with(0, 3), &["type is 3"]);
    says(with(1, 6), &["scope is 3"]);
    says(with(2, 0), &["dimensions is 0"]);
    says(with(4, 0), &["work-group is 0"]);
    says(with(48, 1), &["reserved"]);
    packet.dimensions = 1;
    says(packet.encode(), &["unused axis"]);
    says(DispatchPacket::new([0, 1, 1], [1; 3]).encode(), &["grid is 0"]);
}

#[test]
fn hidden_arguments_are_filled_where_each_version_has_them() {
    let mut dispatch = Dispatch::new([1000, 7, 1], [64, 2, 1]);
    (dispatch.global_offset, dispatch.dynamic_shared_size) = ([1, 2, 3], 5);
    dispatch.hidden.push((ArgumentKind::HiddenHostcallBuffer, 0x55));
    for version in versions() {
        let packed = or_skip!(kernel("busy", version)).pack(&dispatch, &VALUES).unwrap();
        let at = |offset: usize, len: usize| {
            packed.kernarg[offset..][..len].iter().rfold(0, |n, &byte| n << 8 | u64::from(byte))
        };
        // The `float4`s start after 400 static and 5 dynamic bytes, at a multiple of 16.
        assert_eq!(
            [at(0, 8), at(8, 4), at(12, 4), at(31, 1), at(32, 8)],
            [0x11 << 32, 416, 0x22, 0x33, 0x44]
        );
        assert_eq!(packed.packet.group_segment_size, 480);
        assert!(packed.packet.private_segment_size >= 256);

        // The offsets in the table "Implicit Kernel Arguments", after the 40 bytes of the kernel's
        // own.
        let hidden = |offsets: [usize; 3], len| offsets.map(|offset| at(40 + offset, len));
        if version < 5 {
            assert_eq!((hidden([0, 8, 16], 8), at(40 + 24, 8)), ([1, 2, 3], 0x55));
        } else {
            assert_eq!(hidden([0, 4, 8], 4), [15, 3, 1]);
            assert_eq!(
                (hidden([12, 14, 16], 2), hidden([18, 20, 22], 2)),
                ([64, 2, 1], [40, 1, 0])
            );
            assert_eq!(
                (hidden([40, 48, 56], 8), at(40 + 64, 2), at(40 + 80, 8)),
                ([1, 2, 3], 2, 0x55)
            );
        }
    }
}

#[test]
fn a_launch_that_the_kernel_does_not_take_is_refused() {
    let (mut busy, dispatch) =
        (or_skip!(kernel("busy", 5)), Dispatch::new([100, 1, 1], [64, 1, 1]));
    let with = |n: usize, value| {
        busy.pack(&dispatch, &[&VALUES[..n], &[value], &VALUES[n + 1..]].concat())
    };
    says(busy.pack(&dispatch, &VALUES[1..]), &["takes 5", "got 4"]);
    says(with(0, Shared(4)), &["argument 0", "global_buffer"]);
    says(with(1, Bytes(&[0; 4])), &["argument 1", "dynamic_shared_pointer"]);
    says(with(2, Bytes(&[0; 4])), &["argument 2", "1 bytes"]);
    says(with(3, Address(0)), &["argument 3"]);
    says(with(1, Shared(u32::MAX)), &["shared memory", "65536"]);
    says(busy.packet(&Dispatch::new([512, 1, 1], [512, 1, 1])), &["is 512", "256"]);
    says(busy.packet(&Dispatch::new([1; 3], [0; 3])), &["work-group is 0"]);
    says(kernel("fixed", 5).unwrap().packet(&dispatch), &["[64, 2, 1]"]);
    busy.metadata.as_mut().unwrap().uniform_work_groups = true;
    says(busy.packet(&dispatch), &["whole work-groups"]);
    busy.metadata = None;
    says(busy.pack(&dispatch, &[]), &["without metadata"]);
}
