//! What the runtime and the emitter are told of a device.

use sarek_codegen::vulkan::Options;
use sarek_ir::{Feature, Features};
use sarek_runtime::{Capabilities, Result};
use sarek_wgsl::OWN_STORAGE_BINDINGS;
use wgpu::{AdapterInfo, Backend, DeviceType, Features as Offered, Limits};

use crate::fail;

/// What Sarek can use of all that an adapter may offer.
pub(crate) const WANTED: Offered = Offered::SHADER_INT64
    .union(Offered::SHADER_F64)
    .union(Offered::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Offered::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Offered::SUBGROUP)
    .union(TIMESTAMPS);
const TIMESTAMPS: Offered =
    Offered::TIMESTAMP_QUERY.union(Offered::TIMESTAMP_QUERY_INSIDE_ENCODERS);

/// wgpu does not tell a device's memory. No more than this is assumed.
const MAX_MEMORY: u64 = 16 << 30;
/// WGSL promises 8 KiB, and the compilers behind wgpu state no limit.
const LOCAL_MEMORY_PER_THREAD: usize = 64 << 10;
/// NVIDIA's Vulkan driver has 4 GiB for all the threads that can run at once, and past that wgpu
/// loses the device. wgpu does not tell their number, so this is for 160 multiprocessors of 2,048.
const LOCAL_MEMORY_ON_NVIDIA: usize = 12 << 10;
const NVIDIA: u32 = 0x10de;
/// A driver may copy a table that is part of the code for each thread.
const INLINE_TABLE_BYTES: u32 = 256;

#[derive(Clone)]
pub(crate) struct Hardware {
    pub info: AdapterInfo,
    pub offered: Offered,
    pub limits: Limits,
}

impl Hardware {
    pub fn usable(&self) -> Result<()> {
        let Limits { max_storage_buffers_per_shader_stage: buffers, .. } = self.limits;
        if self.limits.max_compute_invocations_per_workgroup < 64 || buffers < 4 {
            fail!(NoDevice, "the limits of {} allow no compute shaders", self.info.name);
        }
        Ok(())
    }

    fn features(&self) -> Features {
        let has = |offered| self.offered.contains(offered);
        // The emitter reaches the bits of an `f64` through a `u64`.
        let wide = has(Offered::SHADER_F64 | Offered::SHADER_INT64);
        let atomics = Offered::SHADER_INT64_ATOMIC_ALL_OPS | Offered::SHADER_INT64_ATOMIC_MIN_MAX;
        let features = [
            (Feature::Fp64, wide),
            // In two halves, if need be.
            (Feature::Int64, true),
            (Feature::Atomic64, wide && has(atomics)),
            (Feature::Subgroups, self.subgroup_size().is_some()),
        ];
        features.into_iter().filter_map(|(feature, has)| has.then_some(feature)).collect()
    }

    /// A pipeline cannot ask for a size, so there must be only one.
    fn subgroup_size(&self) -> Option<u32> {
        let AdapterInfo { subgroup_min_size: least, subgroup_max_size: most, .. } = self.info;
        (self.offered.contains(Offered::SUBGROUP) && least == most && most <= 64).then_some(most)
    }

    /// Metal gives no time for a point between passes.
    pub fn has_timestamps(&self) -> bool {
        self.offered.contains(TIMESTAMPS) && self.info.backend != Backend::Metal
    }

    /// What the start of a binding is a multiple of.
    pub fn binding_align(&self) -> u64 {
        self.limits.min_storage_buffer_offset_alignment.max(16).into()
    }

    /// The longest binding. An index is signed in SPIR-V.
    pub fn max_binding(&self) -> u64 {
        self.limits.max_storage_buffer_binding_size.min(1 << 31) & !15
    }

    pub fn max_uniform_bytes(&self) -> usize {
        self.limits.max_uniform_buffer_binding_size.min(64 << 10) as usize
    }

    /// The version of Mesa, if the driver is its lavapipe. One that does not tell counts as old.
    fn lavapipe(&self) -> Option<(u32, u32)> {
        let version = self.info.driver_info.strip_prefix("Mesa ").unwrap_or_default();
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
        let mut next = || numbers.next().unwrap_or(0);
        (self.info.driver == "llvmpipe").then(|| (next(), next()))
    }

    /// What shaders may use, with nothing known to be exact.
    pub fn options(&self, withheld: Features) -> Options {
        let mut options = sarek_wgsl::options();
        options.binding_align = self.binding_align() as u32;
        options.inline_table_bytes = INLINE_TABLE_BYTES;
        options.int64 =
            self.offered.contains(Offered::SHADER_INT64) && !withheld.contains(Feature::Int64);
        options.float64 =
            self.features().contains(Feature::Fp64) && !withheld.contains(Feature::Fp64);
        options.subgroup_size = self.subgroup_size();
        options.lavapipe = self.lavapipe();
        options
    }

    pub fn capabilities(&self) -> Capabilities {
        let limits = &self.limits;
        let block = [
            limits.max_compute_workgroup_size_x,
            limits.max_compute_workgroup_size_y,
            limits.max_compute_workgroup_size_z,
        ];
        // Metal counts the uniform buffer among them.
        let all = limits.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(1);
        let bindings = limits.max_bindings_per_bind_group.saturating_sub(1);
        let buffers = limits.max_storage_buffers_per_shader_stage.min(all).min(bindings) as usize;
        let is_cpu = self.info.device_type == DeviceType::Cpu;
        let threads = std::thread::available_parallelism().map_or(1, usize::from);

        let mut has = Capabilities::default();
        // Any block may be laid flat along x.
        has.max_threads_per_block =
            limits.max_compute_invocations_per_workgroup.min(block[0]) as usize;
        has.max_block_dims = block.map(|size| size as usize);
        // A larger grid than the device takes is several dispatches.
        has.max_grid_dims = [i32::MAX as usize; 3];
        has.shared_memory_per_block = limits.max_compute_workgroup_storage_size as usize;
        has.local_memory_per_thread = if self.info.vendor == NVIDIA {
            LOCAL_MEMORY_ON_NVIDIA
        } else {
            LOCAL_MEMORY_PER_THREAD
        };
        // An argument's words are padded, and share the buffer with the launch's own.
        has.max_argument_bytes = self.max_uniform_bytes() / 2;
        has.max_buffers = Some(buffers.saturating_sub(OWN_STORAGE_BINDINGS));
        has.max_binding_bytes = Some(self.max_binding());
        has.total_memory = limits.max_buffer_size.min(MAX_MEMORY) & !255;
        has.max_allocation_bytes = Some(has.total_memory);
        has.features = Some(self.features());
        has.coop_matrices = Some(Vec::new());
        has.supports_atomics = true;
        has.lacks_fences = true;
        has.subgroup_size = self.subgroup_size().unwrap_or(1) as usize;
        has.multiprocessor_count = if is_cpu { threads } else { 1 };
        has.is_cpu = is_cpu;
        has
    }
}
