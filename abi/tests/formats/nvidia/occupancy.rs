//! Occupancy, against NVIDIA's calculator in `cuda_occupancy.h`.

use sarek_abi_nvidia::{Limit, Multiprocessor};
use sarek_test_support::tool;

use crate::{Random, or_skip, run_c};

const PROGRAM: &str = r#"
    for (int n = 0; n < sizeof(cases) / sizeof(*cases); n++) {
        int *c = cases[n];
        cudaOccDeviceProp has = {
            c[0] / 10, c[0] % 10, 1024, c[1] * 32, 65536, 65536, 32, 49152, c[2], 1, c[2] - c[3], c[3]};
        cudaOccFuncAttributes kernel = {
            1024, c[4], c[5], PARTITIONED_GC_OFF, FUNC_SHMEM_LIMIT_OPTIN, c[2] - c[3] - c[5], c[6]};
        cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
        cudaOccResult found;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&found, &has, &kernel, &state, c[7], c[8])) return 1;
        printf("%d %u\n", found.activeBlocksPerMultiprocessor, found.limitingFactors);
    }"#;

#[test]
fn occupancy_and_its_limits_agree_with_nvidias_calculator() {
    let header = or_skip!(tool(&["SAREK_TEST_CUDA_OCCUPANCY_H"], "cuda_occupancy.h"));
    let (mut kernel, mut random) = (or_skip!(super::kernel("empty", 80)), Random(1));
    let (mut cases, mut ours) = (String::new(), Vec::new());
    for _ in 0..2000 {
        let sm = random.pick(&[70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121]);
        let has = Multiprocessor::of(sm).unwrap();
        let mut up_to = |ends: &[usize]| {
            let end = random.pick(ends);
            random.below(end + 1) as u32
        };
        (kernel.registers, kernel.barriers) = (1 + up_to(&[32, 254]), up_to(&[1, 16]));
        kernel.shared_bytes = up_to(&[0, 2000, 49_152]);
        let (threads, dynamic) = (1 + up_to(&[63, 1023]), up_to(&[0, 0, 2000, 240_000]));
        let found = has.occupancy(&kernel, threads, dynamic);
        let flags = found.limited_by.iter().map(|limit| match limit {
            Limit::Warps => 1,
            Limit::Registers => 2,
            Limit::SharedMemory => 4,
            Limit::Blocks => 8,
            Limit::Barriers => 16,
            other => panic!("{other}"),
        });
        ours.push([found.blocks, flags.sum()].map(u64::from));
        let device = [sm, has.warps, has.shared_bytes, has.reserved_shared_bytes];
        let launch = [kernel.registers, kernel.shared_bytes, kernel.barriers, threads, dynamic];
        cases += &format!("{:?},\n", [&device[..], &launch].concat())
            .replace('[', "{")
            .replace(']', "}");
    }
    let theirs =
        or_skip!(run_c(&header, &format!("static int cases[][9] = {{{cases}}}; {PROGRAM}")));
    assert_eq!(theirs.len(), 2 * ours.len());
    for ((case, ours), theirs) in cases.lines().zip(ours).zip(theirs.chunks(2)) {
        // The calculator names the other limits before it looks at barriers.
        let mask = if ours[1] == 16 { 16 } else { !0 };
        assert_eq!(ours, [theirs[0], theirs[1] & mask], "{case}");
    }
}
