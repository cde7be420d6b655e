//! What a device can do, and the checks of a kernel and a dispatch against it.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use ash::vk;
use spirula_base::{Error, Result};
use spirula_runtime::{Dispatch, View};
use spirula_spirv::Capability;

use crate::descriptors::Shape;
use crate::features::SUBGROUP_SIZE_CONTROL;
use crate::instance::device_name;
use crate::needs::Needs;
use crate::properties::Properties;

const AXES: [char; 3] = ['x', 'y', 'z'];
/// Vulkan sets no limit, but drivers keep an array as long as the highest binding number.
const BINDING_LIMIT: u32 = u16::MAX as u32;

pub struct Support {
    pub name: String,
    pub capabilities: BTreeSet<Capability>,
    /// Whether a pipeline can ask for a subgroup size, and for subgroups with no idle lane.
    pub sets_subgroup_size: bool,
    pub fills_subgroups: bool,
    spirv_version: (u8, u8),
    missing_extensions: Vec<&'static str>,
    subgroup_sizes: RangeInclusive<u32>,
    /// The most subgroups in a workgroup, when their size is asked for.
    subgroup_limit: u32,
    allocation_limit: u64,
    limits: vk::PhysicalDeviceLimits,
}

impl Support {
    pub fn of(properties: &Properties) -> Self {
        let Properties { core, v11, v12, sizes, minor, features, .. } = properties;
        let sets_subgroup_size = properties.sets_subgroup_size();
        Self {
            name: device_name(core),
            capabilities: features.capabilities().chain(capabilities(v11, v12)).collect(),
            sets_subgroup_size,
            fills_subgroups: features.has(SUBGROUP_SIZE_CONTROL, 1),
            spirv_version: if *minor >= 3 { (1, 6) } else { (1, 5) },
            missing_extensions: features.missing_extensions(),
            subgroup_sizes: match sets_subgroup_size {
                true => sizes.min_subgroup_size..=sizes.max_subgroup_size,
                false => v11.subgroup_size..=v11.subgroup_size,
            },
            subgroup_limit: sizes.max_compute_workgroup_subgroups,
            allocation_limit: v11.max_memory_allocation_size,
            limits: core.limits,
        }
    }

    pub fn check_kernel(&self, needs: &Needs) -> Result<()> {
        let (module, limits) = (&needs.module, &self.limits);
        if module.version > self.spirv_version {
            let ((major, minor), (_, highest)) = (module.version, self.spirv_version);
            let error = self.lacks(format!("SPIR-V {major}.{minor}"));
            return Err(error.with_help(format!("compile the kernel for SPIR-V 1.{highest}")));
        }
        if let Some(missing) = needs.capabilities.iter().find(|it| !self.capabilities.contains(it))
        {
            return Err(self.lacks(format!("the capability {missing}")));
        }
        let is_missing = |name: &&String| self.missing_extensions.contains(&name.as_str());
        if let Some(missing) = module.extensions.iter().find(is_missing) {
            return Err(self.lacks(format!("the extension {missing}")));
        }
        let sizes = needs.workgroup_size.into_iter().zip(limits.max_compute_work_group_size);
        for ((size, limit), axis) in sizes.zip(AXES) {
            self.within(size, limit, format_args!("invocations along {axis} in a workgroup"))?;
        }
        let invocations: u64 = needs.workgroup_size.map(u64::from).iter().product();
        let limit = limits.max_compute_work_group_invocations;
        self.within(invocations, limit, "invocations in a workgroup")?;
        let limit = limits.max_compute_shared_memory_size;
        self.within(needs.shared_size(), limit, "bytes of shared memory")?;
        self.within(needs.push_size(), limits.max_push_constants_size, "bytes of push constants")?;
        needs.subgroup_size.map_or(Ok(()), |size| self.check_subgroups(size, invocations))
    }

    fn check_subgroups(&self, size: u32, invocations: u64) -> Result<()> {
        if !self.subgroup_sizes.contains(&size) || !size.is_power_of_two() {
            let note = match self.subgroup_sizes.clone().into_inner() {
                (least, most) if least == most => format!("its subgroups have {least} invocations"),
                (least, most) => format!("its subgroups have {least} to {most} invocations"),
            };
            return Err(self.lacks(format!("subgroups of {size}")).with_note(note));
        }
        let limit = if self.sets_subgroup_size { self.subgroup_limit } else { u32::MAX };
        self.within(invocations.div_ceil(size.into()), limit, "subgroups in a workgroup")
    }

    /// The dispatch must have been bound to the kernel's interface.
    pub fn check_dispatch(&self, shape: &Shape, dispatch: &Dispatch) -> Result<()> {
        let limits = &self.limits;
        let counts =
            dispatch.end().into_iter().zip(limits.max_compute_work_group_count.map(u64::from));
        for ((count, limit), axis) in counts.zip(AXES) {
            self.within(count, limit, format_args!("workgroups along {axis}"))?;
        }
        self.within(shape.set_count(), limits.max_bound_descriptor_sets, "descriptor sets")?;
        let uniform = shape.count_of(vk::DescriptorType::UNIFORM_BUFFER);
        self.within(uniform, limits.max_per_stage_descriptor_uniform_buffers, "uniform buffers")?;
        let storage = shape.count_of(vk::DescriptorType::STORAGE_BUFFER);
        self.within(storage, limits.max_per_stage_descriptor_storage_buffers, "storage buffers")?;
        self.within(uniform + storage, limits.max_per_stage_resources, "descriptors")?;
        // Staging and the filler take an allocation each.
        let limit = limits.max_memory_allocation_count.saturating_sub(2);
        self.within(dispatch.buffers.len() as u64, limit, "buffers")?;
        for (_, memory) in &dispatch.buffers {
            self.within(memory.size(), self.allocation_limit, "bytes in one buffer")?;
        }
        dispatch.views.iter().try_for_each(|view| match shape.0.get(&view.descriptor) {
            Some(&(ty, _)) => self.check_view(view, view_size(view, dispatch), ty),
            None => Ok(()),
        })
    }

    fn check_view(&self, view: &View, size: u64, ty: vk::DescriptorType) -> Result<()> {
        let (limits, descriptor) = (&self.limits, view.descriptor);
        let (range, alignment) = match ty {
            vk::DescriptorType::UNIFORM_BUFFER => {
                (limits.max_uniform_buffer_range, limits.min_uniform_buffer_offset_alignment)
            }
            _ => (limits.max_storage_buffer_range, limits.min_storage_buffer_offset_alignment),
        };
        self.within(descriptor.binding, BINDING_LIMIT, "as a binding number")?;
        self.within(size, range, format_args!("bytes at {descriptor}"))?;
        if size > 0 && !view.offset.is_multiple_of(alignment) {
            return Err(Error::unsupported(format!(
                "{descriptor} starts at offset {}, but {} needs a multiple of {alignment}",
                view.offset, self.name
            )));
        }
        Ok(())
    }

    fn lacks(&self, what: String) -> Error {
        Error::unsupported(format!("the kernel needs {what}, which {} does not support", self.name))
    }

    fn within(
        &self,
        amount: impl Into<u64>,
        limit: impl Into<u64>,
        what: impl Display,
    ) -> Result<()> {
        let (amount, limit) = (amount.into(), limit.into());
        if amount > limit {
            let message =
                format!("the job needs {amount} {what}, but {} allows {limit}", self.name);
            return Err(Error::unsupported(message));
        }
        Ok(())
    }
}

/// How many bytes a view binds. It must lie inside its buffer.
pub fn view_size(view: &View, dispatch: &Dispatch) -> u64 {
    view.range.unwrap_or(dispatch.buffers[view.buffer].1.size() - view.offset)
}

/// The capabilities that properties grant, and not features.
fn capabilities(
    v11: &vk::PhysicalDeviceVulkan11Properties,
    v12: &vk::PhysicalDeviceVulkan12Properties,
) -> impl Iterator<Item = Capability> {
    use {Capability as C, vk::SubgroupFeatureFlags as Group};
    let group = |operations| v11.subgroup_supported_operations.contains(operations).into();
    let granted: [(vk::Bool32, _); _] = [
        (group(Group::BASIC), C::GroupNonUniform),
        (group(Group::VOTE), C::GroupNonUniformVote),
        (group(Group::ARITHMETIC), C::GroupNonUniformArithmetic),
        (group(Group::BALLOT), C::GroupNonUniformBallot),
        (group(Group::SHUFFLE), C::GroupNonUniformShuffle),
        (group(Group::SHUFFLE_RELATIVE), C::GroupNonUniformShuffleRelative),
        (group(Group::CLUSTERED), C::GroupNonUniformClustered),
        (group(Group::QUAD), C::GroupNonUniformQuad),
        (group(Group::PARTITIONED_NV), C::GroupNonUniformPartitionedEXT),
        (v12.shader_denorm_preserve_float16, C::DenormPreserve),
        (v12.shader_denorm_preserve_float32, C::DenormPreserve),
        (v12.shader_denorm_preserve_float64, C::DenormPreserve),
        (v12.shader_denorm_flush_to_zero_float16, C::DenormFlushToZero),
        (v12.shader_denorm_flush_to_zero_float32, C::DenormFlushToZero),
        (v12.shader_denorm_flush_to_zero_float64, C::DenormFlushToZero),
        (v12.shader_signed_zero_inf_nan_preserve_float16, C::SignedZeroInfNanPreserve),
        (v12.shader_signed_zero_inf_nan_preserve_float32, C::SignedZeroInfNanPreserve),
        (v12.shader_signed_zero_inf_nan_preserve_float64, C::SignedZeroInfNanPreserve),
        (v12.shader_rounding_mode_rte_float16, C::RoundingModeRTE),
        (v12.shader_rounding_mode_rte_float32, C::RoundingModeRTE),
        (v12.shader_rounding_mode_rte_float64, C::RoundingModeRTE),
        (v12.shader_rounding_mode_rtz_float16, C::RoundingModeRTZ),
        (v12.shader_rounding_mode_rtz_float32, C::RoundingModeRTZ),
        (v12.shader_rounding_mode_rtz_float64, C::RoundingModeRTZ),
    ];
    granted.into_iter().filter(|&(flag, _)| flag != 0).map(|(_, capability)| capability)
}

#[cfg(test)]
impl Support {
    /// A device with little more than the least that Vulkan 1.2 asks for.
    pub fn least() -> Self {
        Self {
            name: "Tiny".into(),
            capabilities: [Capability::Shader].into(),
            sets_subgroup_size: true,
            fills_subgroups: true,
            spirv_version: (1, 5),
            missing_extensions: crate::features::Features::default().missing_extensions(),
            subgroup_sizes: 8..=32,
            subgroup_limit: 8,
            allocation_limit: 1 << 30,
            limits: vk::PhysicalDeviceLimits {
                max_compute_work_group_size: [128, 128, 64],
                max_compute_work_group_invocations: 128,
                max_compute_work_group_count: [65535; 3],
                max_compute_shared_memory_size: 16384,
                max_push_constants_size: 128,
                max_bound_descriptor_sets: 4,
                max_per_stage_descriptor_uniform_buffers: 12,
                max_per_stage_descriptor_storage_buffers: 4,
                max_per_stage_resources: 128,
                max_memory_allocation_count: 4096,
                max_uniform_buffer_range: 16384,
                max_storage_buffer_range: 1 << 27,
                min_uniform_buffer_offset_alignment: 256,
                min_storage_buffer_offset_alignment: 256,
                ..Default::default()
            },
        }
    }
}
