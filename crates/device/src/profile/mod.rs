//! Writes down what a real device reports, as a profile.

mod matrices;
mod names;

use ash::vk;
use spirula_base::{Error, Result};
use spirula_ir::Program;
use spirula_runtime::Profile;
use spirula_runtime::profile::{Citation, DeviceType, Limits, VulkanVersion};

use crate::instance::device_name;
use crate::properties::Properties;

/// # Safety
/// As for [`Properties::query`].
pub unsafe fn of(instance: &ash::Instance, device: vk::PhysicalDevice) -> Result<Profile> {
    // SAFETY: the caller's promise.
    let properties = unsafe { Properties::query(instance, device) }?;
    let Properties { core, v11, v12, sizes, minor, extensions, features } = &properties;
    // SAFETY: the same, and these are the device's own features.
    let matrices = unsafe { matrices::of(instance, device, features) }?;

    let name = device_name(core);
    Program::check_subgroup_size(v11.subgroup_size).map_err(|_| {
        Error::unsupported(format!(
            "the subgroups of {} that {name} has cannot be imitated",
            v11.subgroup_size
        ))
    })?;
    let sets_size = properties.sets_subgroup_size();
    let has_size = |size: &u32| {
        *size == v11.subgroup_size
            || sets_size && (sizes.min_subgroup_size..=sizes.max_subgroup_size).contains(size)
    };
    let driver = [v12.driver_name_as_c_str(), v12.driver_info_as_c_str()]
        .map(|text| text.unwrap_or_default().to_string_lossy().trim().replace('\n', ", "))
        .join(" ");
    let kin = Profile::built_in().find(|it| it.vendor_id == core.vendor_id);
    let kin = kin.unwrap_or(Profile::everything());
    Ok(Profile {
        format: Profile::FORMAT,
        description: format!("{name}, {driver}"),
        name: name.split(" (").next().unwrap_or_default().to_owned(),
        vendor_id: core.vendor_id,
        device_type: device_type(core.device_type),
        vulkan: VulkanVersion(*minor as u8),
        subgroup_size: v11.subgroup_size,
        subgroup_sizes: Some((0..u32::BITS).map(|power| 1 << power).filter(has_size).collect()),
        extensions: Some(names::extensions(extensions)),
        features: Some(names::features(features, extensions, v11, v12)),
        limits: Limits {
            max_compute_workgroup_subgroups: sets_size
                .then_some(sizes.max_compute_workgroup_subgroups),
            ..limits(&core.limits)
        },
        matrices: Some(matrices),
        assignment: kin.assignment.clone(),
        sources: vec![
            Citation { facts: "All that Vulkan reports".into(), from: Some(driver) },
            Citation {
                facts: format!("The assignment, which is that of the `{}` profile", kin.name),
                from: None,
            },
        ],
    })
}

fn device_type(kind: vk::PhysicalDeviceType) -> DeviceType {
    match kind {
        vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceType::Integrated,
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceType::Discrete,
        vk::PhysicalDeviceType::VIRTUAL_GPU => DeviceType::Virtual,
        vk::PhysicalDeviceType::CPU => DeviceType::Cpu,
        _ => DeviceType::Other,
    }
}

fn limits(own: &vk::PhysicalDeviceLimits) -> Limits {
    let alignment = |bytes: u64| bytes.max(1).try_into().ok();
    Limits {
        max_compute_work_group_size: Some(own.max_compute_work_group_size),
        max_compute_work_group_invocations: Some(own.max_compute_work_group_invocations),
        max_compute_work_group_count: Some(own.max_compute_work_group_count),
        max_compute_workgroup_subgroups: None,
        max_compute_shared_memory_size: Some(own.max_compute_shared_memory_size),
        max_push_constants_size: Some(own.max_push_constants_size),
        max_storage_buffer_range: Some(own.max_storage_buffer_range),
        max_uniform_buffer_range: Some(own.max_uniform_buffer_range),
        min_storage_buffer_offset_alignment: alignment(own.min_storage_buffer_offset_alignment),
        min_uniform_buffer_offset_alignment: alignment(own.min_uniform_buffer_offset_alignment),
        max_bound_descriptor_sets: Some(own.max_bound_descriptor_sets),
        max_per_stage_descriptor_storage_buffers: Some(
            own.max_per_stage_descriptor_storage_buffers,
        ),
        max_per_stage_descriptor_uniform_buffers: Some(
            own.max_per_stage_descriptor_uniform_buffers,
        ),
        max_per_stage_resources: Some(own.max_per_stage_resources),
    }
}
