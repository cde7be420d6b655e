//! The queries of a physical device.

use std::ffi::c_void;
use std::ptr;

use ash::vk;

use super::handle::Out;
use super::instance::Physical;
use super::pointers::{answer, enumerate, fill};
use super::{Outcome, matrices, tensors};
use crate::order::QUEUES;

const MOST_PUSH_DESCRIPTORS: u32 = 1024;

pub fn first(physical: &Physical, properties: Out<vk::PhysicalDeviceProperties>) {
    properties.write(physical.identity().properties());
}

pub unsafe fn all(physical: &Physical, chain: *mut c_void) {
    let identity = physical.identity();
    let (v11, v12, v13) =
        (identity.properties_1_1(), identity.properties_1_2(), identity.properties_1_3());
    answer(chain, vk::PhysicalDeviceProperties2::default().properties(identity.properties()));
    answer(chain, v11);
    answer(chain, v12);
    answer(chain, v13);
    // Each of these is a part of one of those.
    macro_rules! parts {
        ($($name:ident of $whole:ident { $($field:ident $(= $other:ident)?),* })*) => {$(
            answer(chain, vk::$name { $($field: parts!(@ $whole $field $($other)?),)* ..Default::default() });
        )*};
        (@ $whole:ident $field:ident) => { $whole.$field };
        (@ $whole:ident $field:ident $other:ident) => { $whole.$other };
    }
    parts! {
        PhysicalDeviceIDProperties of v11 { device_uuid, driver_uuid }
        PhysicalDeviceSubgroupProperties of v11 {
            subgroup_size, supported_stages = subgroup_supported_stages,
            supported_operations = subgroup_supported_operations
        }
        PhysicalDeviceMaintenance3Properties of v11 { max_per_set_descriptors, max_memory_allocation_size }
        PhysicalDevicePointClippingProperties of v11 {}
        PhysicalDeviceMultiviewProperties of v11 {}
        PhysicalDeviceProtectedMemoryProperties of v11 {}
        PhysicalDeviceDriverProperties of v12 { driver_name, driver_info }
        PhysicalDeviceFloatControlsProperties of v12 {
            denorm_behavior_independence, rounding_mode_independence,
            shader_signed_zero_inf_nan_preserve_float16, shader_signed_zero_inf_nan_preserve_float32,
            shader_signed_zero_inf_nan_preserve_float64, shader_denorm_preserve_float16,
            shader_denorm_preserve_float32, shader_denorm_preserve_float64,
            shader_denorm_flush_to_zero_float16, shader_denorm_flush_to_zero_float32,
            shader_denorm_flush_to_zero_float64, shader_rounding_mode_rte_float16,
            shader_rounding_mode_rte_float32, shader_rounding_mode_rte_float64,
            shader_rounding_mode_rtz_float16, shader_rounding_mode_rtz_float32, shader_rounding_mode_rtz_float64
        }
        PhysicalDeviceDescriptorIndexingProperties of v12 {
            robust_buffer_access_update_after_bind, max_update_after_bind_descriptors_in_all_pools,
            max_per_stage_descriptor_update_after_bind_uniform_buffers,
            max_per_stage_descriptor_update_after_bind_storage_buffers, max_per_stage_update_after_bind_resources,
            max_descriptor_set_update_after_bind_uniform_buffers, max_descriptor_set_update_after_bind_storage_buffers,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic,
            max_descriptor_set_update_after_bind_storage_buffers_dynamic
        }
        PhysicalDeviceTimelineSemaphoreProperties of v12 { max_timeline_semaphore_value_difference }
        PhysicalDeviceDepthStencilResolveProperties of v12 {}
        PhysicalDeviceSamplerFilterMinmaxProperties of v12 {}
        PhysicalDeviceSubgroupSizeControlProperties of v13 {
            min_subgroup_size, max_subgroup_size, max_compute_workgroup_subgroups, required_subgroup_size_stages
        }
        PhysicalDeviceInlineUniformBlockProperties of v13 {
            max_inline_uniform_block_size, max_per_stage_descriptor_inline_uniform_blocks,
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks,
            max_descriptor_set_inline_uniform_blocks, max_descriptor_set_update_after_bind_inline_uniform_blocks
        }
        PhysicalDeviceShaderIntegerDotProductProperties of v13 {
            integer_dot_product4x8_bit_packed_unsigned_accelerated,
            integer_dot_product4x8_bit_packed_signed_accelerated,
            integer_dot_product4x8_bit_packed_mixed_signedness_accelerated
        }
        PhysicalDeviceTexelBufferAlignmentProperties of v13 {
            storage_texel_buffer_offset_alignment_bytes, uniform_texel_buffer_offset_alignment_bytes
        }
        PhysicalDeviceMaintenance4Properties of v13 { max_buffer_size }
    }
    answer(
        chain,
        vk::PhysicalDevicePushDescriptorPropertiesKHR::default()
            .max_push_descriptors(MOST_PUSH_DESCRIPTORS),
    );
    let robustness = vk::PhysicalDeviceRobustness2PropertiesEXT::default();
    answer(
        chain,
        robustness
            .robust_storage_buffer_access_size_alignment(1)
            .robust_uniform_buffer_access_size_alignment(1),
    );
    matrices::answer_properties(identity, chain);
    tensors::answer_properties(chain);
}

fn family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: QUEUES as u32,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

pub unsafe fn queue_families(_: &Physical, count: &mut u32, room: *mut vk::QueueFamilyProperties) {
    _ = enumerate(count, room, [family()], ptr::write);
}

pub unsafe fn queue_families_2(
    _: &Physical,
    count: &mut u32,
    room: *mut vk::QueueFamilyProperties2,
) {
    _ = enumerate(
        count,
        room,
        [vk::QueueFamilyProperties2::default().queue_family_properties(family())],
        fill,
    );
}

/// One type, which is everything, in one heap, which is the machine's memory.
fn memory_properties() -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Flags;
    // SAFETY: it has no precondition.
    let [pages, page_bytes] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|it| unsafe { libc::sysconf(it) } as u64);
    let property_flags =
        Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap {
            size: pages.saturating_mul(page_bytes),
            flags: vk::MemoryHeapFlags::DEVICE_LOCAL,
        }])
}

pub fn memory(_: &Physical, properties: Out<vk::PhysicalDeviceMemoryProperties>) {
    properties.write(memory_properties());
}

pub unsafe fn memory_2(_: &Physical, properties: *mut vk::PhysicalDeviceMemoryProperties2) {
    (*properties).memory_properties = memory_properties();
}

pub fn format(_: &Physical, _: vk::Format, properties: Out<vk::FormatProperties>) {
    properties.write(Default::default());
}

pub unsafe fn format_2(physical: &Physical, format: vk::Format, chain: *mut c_void) {
    answer(chain, vk::FormatProperties2::default());
    answer(chain, vk::FormatProperties3::default());
    tensors::answer_format(physical.identity(), format, chain);
}

pub fn image_format(
    _: &Physical,
    _: vk::Format,
    _: i32,
    _: i32,
    _: u32,
    _: u32,
    properties: Out<vk::ImageFormatProperties>,
) -> Outcome {
    properties.write(Default::default());
    Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
}

pub unsafe fn image_format_2(_: &Physical, _: *const c_void, chain: *mut c_void) -> Outcome {
    answer(chain, vk::ImageFormatProperties2::default());
    Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
}

pub fn sparse_formats(
    _: &Physical,
    _: vk::Format,
    _: i32,
    _: u32,
    _: u32,
    _: i32,
    count: Out<u32>,
    _: *mut c_void,
) {
    count.write(0);
}

pub fn sparse_formats_2(_: &Physical, _: *const c_void, count: Out<u32>, _: *mut c_void) {
    count.write(0);
}

/// Nothing can be shared with another API.
pub unsafe fn external(_: &Physical, _: *const c_void, chain: *mut c_void) {
    answer(chain, vk::ExternalBufferProperties::default());
    answer(chain, vk::ExternalFenceProperties::default());
    answer(chain, vk::ExternalSemaphoreProperties::default());
    tensors::answer_external(chain);
}

/// For layers, and for tools.
pub fn none(_: &Physical, count: Out<u32>, _: *mut c_void) -> Outcome {
    count.write(0);
    Ok(())
}
