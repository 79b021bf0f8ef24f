//! What the runtime and the emitters are told of a device.

use ash::vk::{self, SubgroupFeatureFlags as Operations};
use sarek_codegen::vulkan::{OWN_BINDINGS, Options};
use sarek_ir::{Feature, Features};
use sarek_runtime::Capabilities;

use super::Hardware;
use crate::memory::Kind;
use crate::queue::SPILL_BYTES;

/// As on CUDA. A larger grid than the device takes is several dispatches.
const MAX_BLOCKS: usize = i32::MAX as usize;
/// Vulkan states no limit. This much compiles in reasonable time.
const LOCAL_MEMORY_PER_THREAD: usize = 64 << 10;
const INLINE_TABLE_BYTES: u32 = 256;

/// NVIDIA's driver makes no pipeline whose local memory, for all the threads that can run at once,
/// would reach 4 GiB. This leaves a few hundred bytes of that for spilled registers.
fn local_memory_per_thread(resident_threads: u32) -> usize {
    let share = (u32::MAX / resident_threads.max(1)) as usize;
    (share.saturating_sub(256) / 1024 * 1024).min(LOCAL_MEMORY_PER_THREAD)
}

impl Hardware {
    pub fn features(&self) -> Features {
        let (on, subgroups) = (&self.enabled, &self.limits.subgroups);
        let operations = Operations::BASIC | Operations::BALLOT | Operations::SHUFFLE;
        let features = [
            (Feature::Fp64, on.fp64),
            (Feature::F16, on.f16),
            (Feature::Int64, on.int64),
            (Feature::CoopMatrix, !self.limits.coop_matrices.is_empty()),
            (Feature::Atomic64, on.atomic64),
            (Feature::Subgroups, subgroups.operations.contains(operations) && subgroups.size <= 64),
            (Feature::Storage8, on.storage8),
            (Feature::Storage16, on.storage16),
            (Feature::AtomicFloat, on.buffer_atomic_f32),
        ];
        features.into_iter().filter_map(|(feature, has)| has.then_some(feature)).collect()
    }

    /// What the start of a binding is a multiple of.
    pub fn binding_align(&self) -> u64 {
        self.limits.core.min_storage_buffer_offset_alignment.max(16)
    }

    /// The longest binding. An index is signed, so one past 2^31 needs 64 bits.
    pub fn max_binding(&self) -> u64 {
        let most = if self.enabled.int64 { u32::MAX } else { 1 << 31 };
        u64::from(self.limits.core.max_storage_buffer_range.min(most) & !15)
    }

    pub fn max_bindings(&self) -> usize {
        let core = &self.limits.core;
        let per_stage = core.max_per_stage_descriptor_storage_buffers;
        per_stage.min(core.max_descriptor_set_storage_buffers).min(core.max_per_stage_resources)
            as usize
    }

    /// What shaders may use, with nothing known to be exact.
    pub fn options(&self, withheld: Features) -> Options {
        let (on, limits, features) = (&self.enabled, &self.limits, self.features());
        let has = |feature| features.contains(feature) && !withheld.contains(feature);
        let atomics = |pair: [bool; 2]| pair.map(|on| on && has(Feature::AtomicFloat));
        let mut options = Options::default();
        options.push_bytes = limits.core.max_push_constants_size.min(crate::queue::PUSH_BYTES);
        options.binding_align = self.binding_align() as u32;
        options.inline_table_bytes = INLINE_TABLE_BYTES;
        options.int64 = has(Feature::Int64);
        options.float64 = has(Feature::Fp64);
        options.narrow_storage = has(Feature::Storage8) && has(Feature::Storage16);
        options.atomic_f32 = atomics([on.buffer_atomic_f32, on.shared_atomic_f32]);
        options.atomic_f64 = atomics([on.buffer_atomic_f64, on.shared_atomic_f64]);
        [options.f32, options.f64] = limits.floats;
        options.subgroup_size = Some(limits.subgroups.size);
        options.reconvergence = on.reconvergence;
        options.lavapipe = limits.lavapipe;
        options
    }

    pub fn capabilities(&self) -> Capabilities {
        let (limits, core) = (&self.limits, &self.limits.core);
        let block = core.max_compute_work_group_size;
        let heap = self.memory_types(Kind::Device, u32::MAX).next().map(|index| {
            limits.memory.memory_heaps[limits.memory.memory_types[index].heap_index as usize]
        });
        let threads = || std::thread::available_parallelism().map_or(1, usize::from);

        let mut has = Capabilities::default();
        // Any block may be laid flat along x.
        has.max_threads_per_block = core.max_compute_work_group_invocations.min(block[0]) as usize;
        has.max_block_dims = block.map(|size| size as usize);
        has.max_grid_dims = [MAX_BLOCKS; 3];
        has.shared_memory_per_block = core.max_compute_shared_memory_size as usize;
        has.local_memory_per_thread = local_memory_per_thread(limits.resident_threads);
        // An argument's words are padded, and share the buffer with the launch's own.
        has.max_argument_bytes = SPILL_BYTES / 2;
        has.max_buffers = Some(self.max_bindings().saturating_sub(OWN_BINDINGS));
        has.max_binding_bytes = Some(self.max_binding());
        has.total_memory = heap.map_or(0, |heap: vk::MemoryHeap| heap.size);
        has.max_allocation_bytes = Some(limits.max_allocation).filter(|&n| n < has.total_memory);
        has.features = Some(self.features());
        has.coop_matrices = Some(limits.coop_matrices.clone());
        has.supports_atomics = true;
        has.subgroup_size = limits.subgroups.size as usize;
        has.multiprocessor_count =
            if limits.is_cpu { threads() } else { limits.multiprocessors.max(1) as usize };
        has.is_cpu = limits.is_cpu;
        has
    }
}

#[test]
fn an_h100_has_the_local_memory_that_its_driver_compiles() {
    assert_eq!([132 * 2048, 0].map(local_memory_per_thread), [15 << 10, 64 << 10]);
}
