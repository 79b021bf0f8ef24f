//! A device's properties.

use ash::vk;
use sarek_codegen::vulkan::{FloatControls, Options};
use sarek_runtime::{CoopMatrixConfig, Result};

use super::features::{Extension, PUSH_DESCRIPTOR};
use super::{Enabled, Physical};
use crate::error::{Called, fail};

const NVIDIA_CORES: Extension = (vk::NV_SHADER_SM_BUILTINS_NAME, 109);
const AMD_CORES: Extension = (vk::AMD_SHADER_CORE_PROPERTIES2_NAME, 117);

/// The names of `VkComponentTypeKHR`'s values, from 0.
const COMPONENTS: [&str; 11] =
    ["f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"];
/// `VK_COMPONENT_TYPE_BFLOAT16_KHR`.
const BFLOAT16: i32 = 1_000_141_000;

#[derive(Clone)]
pub(crate) struct Limits {
    pub core: vk::PhysicalDeviceLimits,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub is_cpu: bool,
    /// The version of Mesa, if the driver is its lavapipe.
    pub lavapipe: Option<(u32, u32)>,
    /// All that a pipeline's binary depends on.
    pub identity: String,
    pub max_allocation: u64,
    /// The most bindings that can be pushed, which may be 0.
    pub push_descriptors: u32,
    /// The queue family that is used, and its properties.
    pub family: u32,
    pub queues: vk::QueueFamilyProperties,
    pub subgroups: Subgroups,
    /// For `f32` and `f64`.
    pub floats: [FloatControls; 2],
    pub coop_matrices: Vec<CoopMatrixConfig>,
    /// 0 where the driver does not tell.
    pub multiprocessors: u32,
    /// The most threads that run at once, or 0 on any GPU but NVIDIA's.
    pub resident_threads: u32,
}

#[derive(Clone)]
pub(crate) struct Subgroups {
    pub size: u32,
    pub operations: vk::SubgroupFeatureFlags,
    /// Whether a pipeline has to ask for `size`. It may then have only so many subgroups.
    pub required_up_to: Option<u32>,
}

impl Limits {
    pub(super) fn read(device: &Physical<'_>, enabled: &Enabled) -> Result<Self> {
        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut push = vk::PhysicalDevicePushDescriptorPropertiesKHR::default();
        let mut maintenance = vk::PhysicalDeviceMaintenance4Properties::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        maintenance.max_buffer_size = u64::MAX;
        let records: [(bool, &mut dyn vk::ExtendsPhysicalDeviceProperties2); 7] = [
            (true, &mut v11),
            (true, &mut v12),
            (enabled.size_control, &mut sizes),
            (device.has(PUSH_DESCRIPTOR), &mut push),
            (enabled.maintenance4, &mut maintenance),
            (device.has(NVIDIA_CORES), &mut nvidia),
            (device.has(AMD_CORES), &mut amd),
        ];
        let mut head = vk::PhysicalDeviceProperties2::default();
        for (_, record) in records.into_iter().filter(|(is_known, _)| *is_known) {
            head = head.push_next(record);
        }
        let instance = &device.instance.raw;
        // SAFETY: the handle is the instance's, and the device knows every record of the chain.
        let (memory, families) = unsafe {
            instance.get_physical_device_properties2(device.handle, &mut head);
            let families = instance.get_physical_device_queue_family_properties(device.handle);
            (instance.get_physical_device_memory_properties(device.handle), families)
        };
        let about = head.properties;

        // A family without graphics does not wait behind the desktop's drawing.
        let families = (0..).zip(families);
        let computing = families.filter(|(_, f)| f.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let Some((family, queues)) = computing.min_by_key(|(_, family)| {
            (
                family.timestamp_valid_bits == 0,
                family.queue_flags.contains(vk::QueueFlags::GRAPHICS),
            )
        }) else {
            fail!(NoDevice, "it has no queue that computes");
        };
        let driver = v12.driver_info_as_c_str().unwrap_or_default();
        Ok(Self {
            core: about.limits,
            memory,
            is_cpu: about.device_type == vk::PhysicalDeviceType::CPU,
            lavapipe: (v12.driver_id == vk::DriverId::MESA_LLVMPIPE)
                .then(|| mesa_version(&driver.to_string_lossy())),
            identity: format!(
                "{:x} {:x} {:x} {driver:?} {:x?}",
                about.vendor_id, about.device_id, about.driver_version, about.pipeline_cache_uuid
            ),
            max_allocation: v11.max_memory_allocation_size.min(maintenance.max_buffer_size),
            push_descriptors: push.max_push_descriptors,
            family,
            queues,
            subgroups: Subgroups::new(&v11, &sizes),
            floats: float_controls(&v12),
            coop_matrices: if enabled.coop_matrix {
                coop_matrices(device, enabled, Subgroups::new(&v11, &sizes).size)?
            } else {
                Vec::new()
            },
            multiprocessors: nvidia.shader_sm_count.max(amd.active_compute_unit_count),
            resident_threads: nvidia.shader_sm_count * nvidia.shader_warps_per_sm * 32,
        })
    }
}

/// From a text such as "Mesa 22.3.6 (LLVM 15.0.6)". Older versions give their number nowhere else.
fn mesa_version(info: &str) -> (u32, u32) {
    let mut numbers = info.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
    (numbers.next().unwrap_or(u32::MAX), numbers.next().unwrap_or(0))
}

impl Subgroups {
    /// `sizes` is all zero on a device that has no control of them.
    fn new(
        v11: &vk::PhysicalDeviceVulkan11Properties<'_>,
        sizes: &vk::PhysicalDeviceSubgroupSizeControlProperties<'_>,
    ) -> Self {
        let compute = vk::ShaderStageFlags::COMPUTE;
        let varies = sizes.min_subgroup_size != sizes.max_subgroup_size;
        let usable = v11.subgroup_supported_stages.contains(compute)
            && (!varies || sizes.required_subgroup_size_stages.contains(compute));
        Self {
            size: v11.subgroup_size,
            operations: if usable { v11.subgroup_supported_operations } else { Default::default() },
            required_up_to: (usable && varies).then_some(sizes.max_compute_workgroup_subgroups),
        }
    }
}

fn float_controls(has: &vk::PhysicalDeviceVulkan12Properties<'_>) -> [FloatControls; 2] {
    // Where widths are not independent, a shader must ask the same for both.
    let pair = |independence, pair: [vk::Bool32; 2]| {
        let tied = independence == vk::ShaderFloatControlsIndependence::NONE;
        pair.map(|own| own == vk::TRUE && (!tied || pair == [vk::TRUE; 2]))
    };
    let subnormals = [has.shader_denorm_preserve_float32, has.shader_denorm_preserve_float64];
    let rounding = [has.shader_rounding_mode_rte_float32, has.shader_rounding_mode_rte_float64];
    let special = [
        has.shader_signed_zero_inf_nan_preserve_float32,
        has.shader_signed_zero_inf_nan_preserve_float64,
    ];
    [0, 1].map(|width| {
        let mut controls = Options::default().f32;
        controls.special_values = special[width] == vk::TRUE;
        controls.subnormals = pair(has.denorm_behavior_independence, subnormals)[width];
        controls.round_to_even = pair(has.rounding_mode_independence, rounding)[width];
        controls
    })
}

/// The products whose types are enabled.
fn coop_matrices(
    device: &Physical<'_>,
    enabled: &Enabled,
    lanes: u32,
) -> Result<Vec<CoopMatrixConfig>> {
    let (entry, instance) = (&device.instance.entry, &device.instance.raw);
    let name = c"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR";
    // SAFETY: the instance is alive.
    if unsafe { entry.get_instance_proc_addr(instance.handle(), name.as_ptr()) }.is_none() {
        return Ok(Vec::new());
    }
    let extension = ash::khr::cooperative_matrix::Instance::new(entry, instance);
    // SAFETY: the device has the extension.
    let all = unsafe { extension.get_physical_device_cooperative_matrix_properties(device.handle) };
    let name_of = |ty: vk::ComponentTypeKHR| match ty.as_raw() {
        BFLOAT16 => Some("bf16"),
        raw => COMPONENTS.get(raw as usize).copied(),
    };
    let is_enabled = |name: &&str| match *name {
        "f16" => enabled.f16,
        "bf16" => enabled.bf16_matrices,
        "i8" | "u8" => enabled.int8,
        _ => true,
    };
    let name_of = |ty| name_of(ty).filter(is_enabled);
    let mut configs = Vec::new();
    for of in all.called("vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")? {
        let is_plain = of.scope == vk::ScopeKHR::SUBGROUP
            && (of.a_type, of.c_type) == (of.b_type, of.result_type)
            && of.saturating_accumulation == vk::FALSE;
        if let (true, Some(input), Some(sum)) = (is_plain, name_of(of.a_type), name_of(of.c_type)) {
            let mut config = CoopMatrixConfig::default();
            config.shape = (of.m_size as usize, of.n_size as usize, of.k_size as usize);
            (config.input, config.accumulator) = (input, sum);
            config.subgroup_size = lanes as usize;
            // What a kernel cannot name is of no use to it.
            configs.extend(config.product().filter(|_| input != "f32").map(|_| config));
        }
    }
    Ok(configs)
}
