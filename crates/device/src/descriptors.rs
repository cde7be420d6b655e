//! The descriptors of a dispatch: their layout, and the sets that hold them.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;
use spirula_base::{Error, Result};
use spirula_ir::Descriptor;
use spirula_runtime::{Bound, Interface};
use spirula_spirv::StorageClass;

use crate::gpu::{Gpu, Owned};

/// The type of each binding and how many descriptors it has, which the dispatch may decide.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape(pub BTreeMap<Descriptor, (vk::DescriptorType, u32)>);

impl Shape {
    pub fn of(interface: &Interface, bound: &Bound) -> Result<Self> {
        let mut shape = Self::default();
        for (binding, elements) in interface.bindings.iter().zip(&bound.bindings) {
            let ty = match binding.class {
                StorageClass::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
                _ => vk::DescriptorType::STORAGE_BUFFER,
            };
            let (known, count) = shape.0.entry(binding.descriptor).or_insert((ty, 0));
            if *known != ty {
                let message =
                    format!("{} is both a uniform and a storage buffer", binding.descriptor);
                return Err(Error::unsupported(message).at(binding.place.clone()));
            }
            *count = (*count).max(elements.len() as u32);
        }
        Ok(shape)
    }

    pub fn set_count(&self) -> u64 {
        self.0.keys().last().map_or(0, |descriptor| u64::from(descriptor.set) + 1)
    }

    pub fn count_of(&self, wanted: vk::DescriptorType) -> u64 {
        self.0.values().filter(|&&(ty, _)| ty == wanted).map(|&(_, count)| u64::from(count)).sum()
    }
}

pub struct Layout {
    pub shape: Shape,
    pub pipeline: Owned<vk::PipelineLayout>,
    sets: Vec<Owned<vk::DescriptorSetLayout>>,
}

/// Filled descriptor sets, in order from set 0.
#[derive(Default)]
pub struct Sets {
    pub handles: Vec<vk::DescriptorSet>,
    _pool: Option<Owned<vk::DescriptorPool>>,
}

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

impl Layout {
    /// # Safety
    /// The shape and the size are within the device's limits.
    pub unsafe fn new(gpu: &Arc<Gpu>, shape: Shape, push_size: u32) -> VkResult<Self> {
        let set_layout = |set| {
            let bindings: Vec<_> = (shape.0.iter())
                .filter(|(descriptor, _)| descriptor.set == set)
                .map(|(descriptor, &(ty, count))| {
                    vk::DescriptorSetLayoutBinding::default()
                        .binding(descriptor.binding)
                        .descriptor_type(ty)
                        .descriptor_count(count)
                        .stage_flags(COMPUTE)
                })
                .collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: the bindings are distinct, and outlive the call.
            unsafe {
                let layout = gpu.device.create_descriptor_set_layout(&info, None)?;
                Ok(gpu.own(layout, ash::Device::destroy_descriptor_set_layout))
            }
        };
        let sets = (0..shape.set_count() as u32).map(set_layout).collect::<VkResult<Vec<_>>>()?;
        let handles = handles(&sets);
        let push = vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: push_size };
        let push = (push_size > 0).then_some(push);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&handles)
            .push_constant_ranges(push.as_slice());
        // SAFETY: the set layouts are alive, and the range is not empty.
        let pipeline = unsafe {
            let layout = gpu.device.create_pipeline_layout(&info, None)?;
            gpu.own(layout, ash::Device::destroy_pipeline_layout)
        };
        Ok(Self { shape, pipeline, sets })
    }

    /// Sets in which each element of each binding is what `source` gives for it.
    ///
    /// # Safety
    /// `source` gives ranges of live buffers, within the device's limits.
    pub unsafe fn fill(
        &self,
        gpu: &Arc<Gpu>,
        source: impl Fn(Descriptor, u32) -> vk::DescriptorBufferInfo,
    ) -> VkResult<Sets> {
        if self.sets.is_empty() {
            return Ok(Sets::default());
        }
        let sizes: Vec<_> = (self.shape.0.values())
            .map(|&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count })
            .collect();
        let layouts = handles(&self.sets);
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(layouts.len() as u32)
            .pool_sizes(&sizes);
        // SAFETY: the pool is new and has room for the sets, and each write fills one binding.
        unsafe {
            let pool = gpu.device.create_descriptor_pool(&info, None)?;
            let pool = gpu.own(pool, ash::Device::destroy_descriptor_pool);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool.handle)
                .set_layouts(&layouts);
            let handles = gpu.device.allocate_descriptor_sets(&info)?;
            for (&descriptor, &(ty, count)) in &self.shape.0 {
                let buffers: Vec<_> = (0..count).map(|at| source(descriptor, at)).collect();
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(handles[descriptor.set as usize])
                    .dst_binding(descriptor.binding)
                    .descriptor_type(ty)
                    .buffer_info(&buffers);
                gpu.device.update_descriptor_sets(&[write], &[]);
            }
            Ok(Sets { handles, _pool: Some(pool) })
        }
    }
}

fn handles<T: Copy>(objects: &[Owned<T>]) -> Vec<T> {
    objects.iter().map(|object| object.handle).collect()
}
