//! The device's properties. Where a profile has no limit, it is the engines' or a generous one.

use std::ffi::c_char;

use ash::vk;
use sha2::{Digest, Sha256};
use spirula_ir::Program;
use spirula_runtime::{ELEMENT_LIMIT, Memory, Profile};

use super::Identity;
use crate::memory::MOST_ALLOCATIONS;

pub const MANY_DESCRIPTORS: u32 = 1 << 20;
const DYNAMIC_DESCRIPTORS: u32 = 256;
const INLINE_BYTES: u32 = 4096;
const INLINE_BLOCKS: u32 = 32;

/// As a C string, cut short between characters if need be.
pub fn text<const N: usize>(text: &str) -> [c_char; N] {
    let end = (0..N).rev().find(|&end| text.is_char_boundary(end)).unwrap_or(0);
    std::array::from_fn(|at| text.as_bytes()[..end].get(at).map_or(0, |&byte| byte as c_char))
}

fn uuid(of: &str) -> [u8; vk::UUID_SIZE] {
    *Sha256::digest(of).first_chunk().expect("a hash is longer")
}

fn version() -> u32 {
    let mut parts =
        env!("CARGO_PKG_VERSION").split(['.', '-']).map(|part| part.parse().unwrap_or(0));
    let [major, minor, patch] = [(); 3].map(|()| parts.next().unwrap_or(0));
    vk::make_api_version(0, major, minor, patch)
}

impl Identity<'_> {
    pub fn properties(self) -> vk::PhysicalDeviceProperties {
        vk::PhysicalDeviceProperties {
            api_version: self.api_version(),
            driver_version: version(),
            vendor_id: self.0.vendor_id,
            device_id: 0,
            device_type: self.device_type(),
            device_name: text(&self.name()),
            pipeline_cache_uuid: uuid("spirula's pipeline cache"),
            limits: self.limits(),
            sparse_properties: Default::default(),
        }
    }

    fn limits(self) -> vk::PhysicalDeviceLimits {
        let (own, engines) = (&self.0.limits, &Profile::everything().limits);
        macro_rules! limit {
            ($name:ident) => {
                own.$name.or(engines.$name).unwrap_or_default()
            };
        }
        let [uniform, storage] = [
            own.max_per_stage_descriptor_uniform_buffers,
            own.max_per_stage_descriptor_storage_buffers,
        ]
        .map(|most| most.unwrap_or(ELEMENT_LIMIT));
        vk::PhysicalDeviceLimits {
            max_uniform_buffer_range: limit!(max_uniform_buffer_range),
            max_storage_buffer_range: limit!(max_storage_buffer_range),
            max_push_constants_size: limit!(max_push_constants_size),
            max_compute_shared_memory_size: limit!(max_compute_shared_memory_size),
            max_compute_work_group_invocations: limit!(max_compute_work_group_invocations),
            max_compute_work_group_size: limit!(max_compute_work_group_size),
            max_compute_work_group_count: own
                .max_compute_work_group_count
                .unwrap_or([i32::MAX as u32; 3]),
            min_uniform_buffer_offset_alignment: own
                .min_uniform_buffer_offset_alignment
                .unwrap_or(16)
                .into(),
            min_storage_buffer_offset_alignment: own
                .min_storage_buffer_offset_alignment
                .unwrap_or(16)
                .into(),
            max_bound_descriptor_sets: own.max_bound_descriptor_sets.unwrap_or(32),
            max_per_stage_resources: own.max_per_stage_resources.unwrap_or(MANY_DESCRIPTORS),
            max_per_stage_descriptor_uniform_buffers: uniform,
            max_per_stage_descriptor_storage_buffers: storage,
            max_descriptor_set_uniform_buffers: uniform,
            max_descriptor_set_storage_buffers: storage,
            max_descriptor_set_uniform_buffers_dynamic: DYNAMIC_DESCRIPTORS,
            max_descriptor_set_storage_buffers_dynamic: DYNAMIC_DESCRIPTORS,
            max_memory_allocation_count: MOST_ALLOCATIONS as u32,
            min_memory_map_alignment: 4096,
            non_coherent_atom_size: 1,
            buffer_image_granularity: 1,
            min_texel_buffer_offset_alignment: 16,
            optimal_buffer_copy_offset_alignment: 1,
            optimal_buffer_copy_row_pitch_alignment: 1,
            timestamp_compute_and_graphics: vk::TRUE,
            timestamp_period: 1.0,
            discrete_queue_priorities: 2,
            ..Default::default()
        }
    }

    pub fn properties_1_1(self) -> vk::PhysicalDeviceVulkan11Properties<'static> {
        use vk::SubgroupFeatureFlags as Group;
        let operations = [
            (Group::BASIC, "VK_SUBGROUP_FEATURE_BASIC_BIT"),
            (Group::VOTE, "VK_SUBGROUP_FEATURE_VOTE_BIT"),
            (Group::ARITHMETIC, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"),
            (Group::BALLOT, "VK_SUBGROUP_FEATURE_BALLOT_BIT"),
            (Group::SHUFFLE, "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"),
            (Group::SHUFFLE_RELATIVE, "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"),
            (Group::CLUSTERED, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"),
            (Group::QUAD, "VK_SUBGROUP_FEATURE_QUAD_BIT"),
            (Group::ROTATE_KHR | Group::ROTATE_CLUSTERED_KHR, "shaderSubgroupRotate"),
        ];
        let offered = operations.into_iter().filter(|(_, name)| self.has_feature(name));
        vk::PhysicalDeviceVulkan11Properties {
            device_uuid: uuid(&self.name()),
            driver_uuid: uuid(concat!("spirula ", env!("CARGO_PKG_VERSION"))),
            subgroup_size: self.0.subgroup_size,
            subgroup_supported_stages: vk::ShaderStageFlags::COMPUTE,
            subgroup_supported_operations: offered
                .fold(Group::empty(), |all, (flag, _)| all | flag),
            max_per_set_descriptors: MANY_DESCRIPTORS,
            max_memory_allocation_size: Memory::LIMIT,
            ..Default::default()
        }
    }

    /// It has no driver id, and claims no version of the conformance tests.
    pub fn properties_1_2(self) -> vk::PhysicalDeviceVulkan12Properties<'static> {
        let (has, limits) = (|name| self.has_feature(name).into(), self.limits());
        vk::PhysicalDeviceVulkan12Properties {
            driver_name: text("spirula"),
            driver_info: text(concat!(
                env!("CARGO_PKG_VERSION"),
                ", for compute only, not conformant"
            )),
            denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
            rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
            shader_signed_zero_inf_nan_preserve_float16: has(
                "shaderSignedZeroInfNanPreserveFloat16",
            ),
            shader_signed_zero_inf_nan_preserve_float32: has(
                "shaderSignedZeroInfNanPreserveFloat32",
            ),
            shader_signed_zero_inf_nan_preserve_float64: has(
                "shaderSignedZeroInfNanPreserveFloat64",
            ),
            shader_denorm_preserve_float16: has("shaderDenormPreserveFloat16"),
            shader_denorm_preserve_float32: has("shaderDenormPreserveFloat32"),
            shader_denorm_preserve_float64: has("shaderDenormPreserveFloat64"),
            shader_denorm_flush_to_zero_float16: has("shaderDenormFlushToZeroFloat16"),
            shader_denorm_flush_to_zero_float32: has("shaderDenormFlushToZeroFloat32"),
            shader_denorm_flush_to_zero_float64: has("shaderDenormFlushToZeroFloat64"),
            shader_rounding_mode_rte_float16: has("shaderRoundingModeRTEFloat16"),
            shader_rounding_mode_rte_float32: has("shaderRoundingModeRTEFloat32"),
            shader_rounding_mode_rte_float64: has("shaderRoundingModeRTEFloat64"),
            shader_rounding_mode_rtz_float16: has("shaderRoundingModeRTZFloat16"),
            shader_rounding_mode_rtz_float32: has("shaderRoundingModeRTZFloat32"),
            shader_rounding_mode_rtz_float64: has("shaderRoundingModeRTZFloat64"),
            robust_buffer_access_update_after_bind: vk::TRUE,
            max_update_after_bind_descriptors_in_all_pools: u32::MAX,
            max_per_stage_descriptor_update_after_bind_uniform_buffers: limits
                .max_per_stage_descriptor_uniform_buffers,
            max_per_stage_descriptor_update_after_bind_storage_buffers: limits
                .max_per_stage_descriptor_storage_buffers,
            max_per_stage_update_after_bind_resources: limits.max_per_stage_resources,
            max_descriptor_set_update_after_bind_uniform_buffers: limits
                .max_descriptor_set_uniform_buffers,
            max_descriptor_set_update_after_bind_storage_buffers: limits
                .max_descriptor_set_storage_buffers,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic: DYNAMIC_DESCRIPTORS,
            max_descriptor_set_update_after_bind_storage_buffers_dynamic: DYNAMIC_DESCRIPTORS,
            max_timeline_semaphore_value_difference: u64::MAX,
            ..Default::default()
        }
    }

    pub fn properties_1_3(self) -> vk::PhysicalDeviceVulkan13Properties<'static> {
        let engines = [*Program::SUBGROUP_SIZES.start(), *Program::SUBGROUP_SIZES.end()];
        let sizes = self.0.subgroup_sizes.as_deref().unwrap_or(&engines);
        let (least, most) = sizes
            .iter()
            .fold((self.0.subgroup_size, self.0.subgroup_size), |(least, most), &size| {
                (size.min(least), size.max(most))
            });
        let any_workgroup = self.limits().max_compute_work_group_invocations.div_ceil(least);
        let has_dot = self.has_feature("shaderIntegerDotProduct").into();
        vk::PhysicalDeviceVulkan13Properties {
            min_subgroup_size: least,
            max_subgroup_size: most,
            max_compute_workgroup_subgroups: self
                .0
                .limits
                .max_compute_workgroup_subgroups
                .unwrap_or(any_workgroup),
            required_subgroup_size_stages: vk::ShaderStageFlags::COMPUTE,
            max_inline_uniform_block_size: INLINE_BYTES,
            max_inline_uniform_total_size: INLINE_BYTES * INLINE_BLOCKS,
            max_per_stage_descriptor_inline_uniform_blocks: INLINE_BLOCKS,
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
            max_descriptor_set_inline_uniform_blocks: INLINE_BLOCKS,
            max_descriptor_set_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
            integer_dot_product4x8_bit_packed_unsigned_accelerated: has_dot,
            integer_dot_product4x8_bit_packed_signed_accelerated: has_dot,
            integer_dot_product4x8_bit_packed_mixed_signedness_accelerated: has_dot,
            storage_texel_buffer_offset_alignment_bytes: 16,
            uniform_texel_buffer_offset_alignment_bytes: 16,
            max_buffer_size: Memory::LIMIT,
            ..Default::default()
        }
    }
}
