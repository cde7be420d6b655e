//! Memory, buffers, descriptors and pipelines.

use ash::vk;
use bytemuck::Pod;
use spirula_glsl::{Options, Target};

use super::Gpu;

pub const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
pub const UNIFORM: vk::DescriptorType = vk::DescriptorType::UNIFORM_BUFFER;

const PRELUDE: &str = "#version 460
#extension GL_ARM_tensors : enable
#extension GL_EXT_buffer_reference : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_KHR_cooperative_matrix : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_NV_cooperative_vector : enable
#define ID gl_GlobalInvocationID.x
#define WORDS(number, name) layout(binding = number) buffer Block##number { uint name[]; }
layout(buffer_reference, buffer_reference_align = 4) buffer Pointer { uint at[]; };
";

pub fn compile(source: &str) -> Vec<u32> {
    let options = Options { target: Target::vulkan(3), ..Options::default() };
    let compiled =
        spirula_glsl::compile("test.comp", [PRELUDE, source].concat().as_bytes(), &options);
    compiled.and_then(|it| it.into_spirv()).unwrap_or_else(|error| panic!("{error}")).to_words()
}

/// Part of an allocation, which is always mapped.
#[derive(Clone, Copy)]
pub struct Memory {
    pub handle: vk::DeviceMemory,
    pub offset: u64,
    pub size: u64,
    mapping: usize,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub address: vk::DeviceAddress,
    pub memory: Memory,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    /// What to bind with it.
    pub set: Option<vk::DescriptorSet>,
}

impl Memory {
    pub fn part(self, offset: u64, size: u64) -> Self {
        assert!(offset + size <= self.size);
        Self { offset: self.offset + offset, size, ..self }
    }

    fn start(self) -> *mut u8 {
        (self.mapping + self.offset as usize) as _
    }

    pub fn write<T: Pod>(self, data: &[T]) {
        let bytes: &[u8] = bytemuck::cast_slice(data);
        assert!(bytes.len() as u64 <= self.size);
        // SAFETY: the bytes are mapped, and not in use by the device.
        unsafe { self.start().copy_from(bytes.as_ptr(), bytes.len()) };
    }

    pub fn read<T: Pod>(self) -> Vec<T> {
        // SAFETY: the elements are mapped, and the tests align them.
        let element = |index| unsafe { self.start().cast::<T>().add(index).read_volatile() };
        (0..self.size as usize / size_of::<T>()).map(element).collect()
    }
}

impl Buffer {
    pub fn info(size: u64) -> vk::BufferCreateInfo<'static> {
        use vk::BufferUsageFlags as Usage;
        let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::INDIRECT_BUFFER;
        let kernels = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::SHADER_DEVICE_ADDRESS;
        vk::BufferCreateInfo::default().size(size).usage(transfers | kernels)
    }

    pub fn words(self) -> Vec<u32> {
        self.memory.read()
    }

    pub fn range(self, offset: u64, range: u64) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.handle, offset, range }
    }

    pub fn whole(self) -> vk::DescriptorBufferInfo {
        self.range(0, vk::WHOLE_SIZE)
    }
}

/// A binding's number, type and count.
type Binding = (u32, vk::DescriptorType, u32);

impl Gpu {
    /// Zeros, with room to spare for whatever a resource requires beyond its size.
    pub fn memory(&self, size: u64) -> Memory {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size.next_multiple_of(256))
            .push_next(&mut flags);
        let handle = create!(self, allocate_memory, free_memory, info);
        let mapping = call!(self.map_memory(handle, 0, vk::WHOLE_SIZE, Default::default()));
        let memory = Memory { handle, offset: 0, size, mapping: mapping.unwrap() as usize };
        memory.write(&vec![0u8; size as usize]);
        memory
    }

    pub fn buffer_in(&self, memory: Memory) -> Buffer {
        let handle = create!(self, create_buffer, destroy_buffer, Buffer::info(memory.size));
        call!(self.bind_buffer_memory(handle, memory.handle, memory.offset)).unwrap();
        let info = vk::BufferDeviceAddressInfo::default().buffer(handle);
        Buffer { handle, address: call!(self.get_buffer_device_address(&info)), memory }
    }

    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer {
        let memory = self.memory(size_of_val(data) as u64);
        memory.write(data);
        self.buffer_in(memory)
    }

    pub fn zeros(&self, words: usize) -> Buffer {
        self.buffer(&vec![0u32; words])
    }

    pub fn set_layout(&self, bindings: &[Binding]) -> vk::DescriptorSetLayout {
        self.set_layout_with(Default::default(), bindings, &[])
    }

    pub fn set_layout_with(
        &self,
        flags: vk::DescriptorSetLayoutCreateFlags,
        bindings: &[Binding],
        binding_flags: &[vk::DescriptorBindingFlags],
    ) -> vk::DescriptorSetLayout {
        let bindings = Vec::from_iter(bindings.iter().map(|&(number, kind, count)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(kind)
                .descriptor_count(count)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        }));
        let mut more =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(binding_flags);
        let info = vk::DescriptorSetLayoutCreateInfo::default()
            .flags(flags)
            .bindings(&bindings)
            .push_next(&mut more);
        create!(self, create_descriptor_set_layout, destroy_descriptor_set_layout, info)
    }

    /// A set from a pool of its own, which has room for these `bindings`.
    pub fn set(
        &self,
        layout: vk::DescriptorSetLayout,
        bindings: &[Binding],
        variable_count: Option<u32>,
    ) -> vk::DescriptorSet {
        let size = |&(_, ty, descriptor_count): &_| vk::DescriptorPoolSize { ty, descriptor_count };
        let sizes = Vec::from_iter(bindings.iter().filter(|it| it.2 > 0).map(size));
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default()
            .max_inline_uniform_block_bindings(4);
        let info = vk::DescriptorPoolCreateInfo::default()
            .flags(vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND)
            .max_sets(1)
            .pool_sizes(&sizes)
            .push_next(&mut inline);
        let pool = create!(self, create_descriptor_pool, destroy_descriptor_pool, info);
        let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
            .descriptor_counts(variable_count.as_slice());
        let layouts = [layout];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&layouts)
            .push_next(&mut counts);
        call!(self.allocate_descriptor_sets(&info)).unwrap()[0]
    }

    pub fn layout_and_set(
        &self,
        bindings: &[Binding],
    ) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
        let layout = self.set_layout(bindings);
        (layout, self.set(layout, bindings, None))
    }

    pub fn write(
        &self,
        set: vk::DescriptorSet,
        [binding, element]: [u32; 2],
        kind: vk::DescriptorType,
        buffers: &[vk::DescriptorBufferInfo],
    ) {
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .dst_array_element(element)
            .descriptor_type(kind)
            .buffer_info(buffers);
        call!(self.update_descriptor_sets(&[write], &[]));
    }

    pub fn write_inline(&self, set: vk::DescriptorSet, [binding, offset]: [u32; 2], words: &[u32]) {
        let mut block =
            vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::cast_slice(words));
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .dst_array_element(offset)
            .descriptor_type(vk::DescriptorType::INLINE_UNIFORM_BLOCK)
            .descriptor_count(block.data_size)
            .push_next(&mut block);
        call!(self.update_descriptor_sets(&[write], &[]));
    }

    /// With the 128 bytes of push constants that every device has.
    pub fn layout(&self, sets: &[vk::DescriptorSetLayout]) -> vk::PipelineLayout {
        let push =
            [vk::PushConstantRange::default().stage_flags(vk::ShaderStageFlags::COMPUTE).size(128)];
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(sets).push_constant_ranges(&push);
        create!(self, create_pipeline_layout, destroy_pipeline_layout, info)
    }

    pub fn pipeline_info<'a>(
        &self,
        words: &[u32],
        layout: vk::PipelineLayout,
    ) -> vk::ComputePipelineCreateInfo<'a> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(create!(self, create_shader_module, destroy_shader_module, info))
            .name(c"main");
        vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)
    }

    pub fn pipelines(
        &self,
        cache: vk::PipelineCache,
        infos: &[vk::ComputePipelineCreateInfo],
    ) -> (Vec<vk::Pipeline>, vk::Result) {
        let made = call!(self.create_compute_pipelines(cache, infos, None));
        let (pipelines, result) = made.map_or_else(|it| it, |it| (it, vk::Result::SUCCESS));
        for &pipeline in &pipelines {
            self.defer(move |device| call!(device.destroy_pipeline(pipeline, None)));
        }
        (pipelines, result)
    }

    pub fn kernel_from(&self, info: vk::ComputePipelineCreateInfo) -> Kernel {
        let (pipelines, result) = self.pipelines(vk::PipelineCache::null(), &[info]);
        assert_eq!(result, vk::Result::SUCCESS);
        Kernel { pipeline: pipelines[0], layout: info.layout, set: None }
    }

    pub fn kernel(&self, source: &str, sets: &[vk::DescriptorSetLayout]) -> Kernel {
        self.kernel_from(self.pipeline_info(&compile(source), self.layout(sets)))
    }

    /// A set with a storage buffer at each binding from 0.
    pub fn storage_set(
        &self,
        buffers: &[vk::DescriptorBufferInfo],
    ) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
        let bindings = Vec::from_iter((0..buffers.len() as u32).map(|number| (number, STORAGE, 1)));
        let (layout, set) = self.layout_and_set(&bindings);
        for (number, &buffer) in (0..).zip(buffers) {
            self.write(set, [number, 0], STORAGE, &[buffer]);
        }
        (layout, set)
    }

    pub fn kernel_on(&self, source: &str, buffers: &[vk::DescriptorBufferInfo]) -> Kernel {
        let (layout, set) = self.storage_set(buffers);
        Kernel { set: Some(set), ..self.kernel(source, &[layout]) }
    }
}
