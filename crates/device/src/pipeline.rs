//! Builds a compute pipeline, and runs a dispatch on it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;
use spirula_base::Result;
use spirula_runtime::{Control, Dispatch, Memory, Pipeline, Timing};

use crate::addresses::{Slots, Translation};
use crate::descriptors::{Layout, Sets, Shape};
use crate::gpu::{Attempt, Gpu, Owned};
use crate::memory::{DeviceBuffer, Staging};
use crate::needs::Needs;
use crate::support::view_size;

/// Vulkan has no empty descriptor, so a zero byte stands in for one. No word fits in it.
const FILLER_SIZE: usize = 1;

pub struct DevicePipeline {
    gpu: Arc<Gpu>,
    needs: Needs,
    /// A layout fixes the length of each descriptor array, so building waits for a dispatch.
    built: Mutex<Option<Arc<Built>>>,
}

struct Built {
    pipeline: Owned<vk::Pipeline>,
    layout: Layout,
}

impl DevicePipeline {
    pub fn new(gpu: Arc<Gpu>, needs: Needs) -> Self {
        Self { gpu, needs, built: Mutex::default() }
    }

    /// Checks a dispatch, and gives the pipeline for it.
    fn built_for(&self, dispatch: &Dispatch) -> Result<Arc<Built>> {
        let interface = &self.needs.interface;
        let shape = Shape::of(interface, &interface.bind(dispatch)?)?;
        self.gpu.support.check_dispatch(&shape, dispatch)?;
        let mut built = self.built.lock().unwrap_or_else(PoisonError::into_inner);
        match &*built {
            Some(built) if built.layout.shape == shape => Ok(built.clone()),
            _ => Ok(built.insert(Arc::new(self.build(shape)?)).clone()),
        }
    }

    fn build(&self, shape: Shape) -> Result<Built> {
        // SAFETY: `built_for` has checked the shape, and `compile` the size of the push constants.
        let layout = unsafe { Layout::new(&self.gpu, shape, self.needs.push_size() as u32) };
        let layout = layout.attempt("lay out the descriptors")?;
        let built = Built { pipeline: self.create(&layout)?, layout };
        // Some drivers, such as lavapipe, generate code only when a pipeline is first dispatched.
        let filler = DeviceBuffer::local(&self.gpu, FILLER_SIZE as u64)?;
        // SAFETY: the filler outlives the sets.
        let sets = unsafe { built.layout.fill(&self.gpu, |_, _| whole(&filler)) };
        let sets = sets.attempt("bind the buffers")?;
        self.dispatch(
            &built,
            &sets,
            &[],
            &Dispatch { groups: [0, 1, 1], ..Dispatch::default() },
            &Control::default(),
        )?;
        Ok(built)
    }

    fn create(&self, layout: &Layout) -> Result<Owned<vk::Pipeline>> {
        let Self { gpu, needs, .. } = self;
        let info = vk::ShaderModuleCreateInfo::default().code(&needs.words);
        // SAFETY: the words were verified, and checked against the device.
        let module = unsafe {
            let module = gpu.device.create_shader_module(&info, None).attempt("read the kernel")?;
            gpu.own(module, ash::Device::destroy_shader_module)
        };
        let constants = vk::SpecializationInfo::default()
            .map_entries(&needs.constants.entries)
            .data(&needs.constants.data);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module.handle)
            .name(&needs.entry)
            .specialization_info(&constants);
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = needs.subgroup_size.filter(|_| gpu.support.sets_subgroup_size) {
            required.required_subgroup_size = size;
            stage = stage.push_next(&mut required);
            if gpu.support.fills_subgroups && needs.workgroup_size[0] % size == 0 {
                stage.flags = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
            }
        }
        let info = vk::ComputePipelineCreateInfo::default()
            .flags(vk::PipelineCreateFlags::DISPATCH_BASE)
            .stage(stage)
            .layout(layout.pipeline.handle);
        // SAFETY: the layout holds all that the kernel uses, and `info` outlives the call.
        unsafe {
            let made =
                gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let made = made.map_err(|(_, code)| code).attempt("compile the kernel")?;
            Ok(gpu.own(made[0], ash::Device::destroy_pipeline))
        }
    }

    /// Sets that hold a dispatch's views, whose buffers are on the device as `buffers`.
    fn bind(
        &self,
        layout: &Layout,
        dispatch: &Dispatch,
        buffers: &[DeviceBuffer],
        filler: &DeviceBuffer,
    ) -> Result<Sets> {
        let views: BTreeMap<_, _> =
            dispatch.views.iter().map(|view| ((view.descriptor, view.element), view)).collect();
        let source = |descriptor, element| match views.get(&(descriptor, element)) {
            Some(view) if view_size(view, dispatch) > 0 => vk::DescriptorBufferInfo {
                buffer: buffers[view.buffer].handle(),
                offset: view.offset,
                range: view_size(view, dispatch),
            },
            _ => whole(filler),
        };
        // SAFETY: `built_for` checked each view against its buffer and the device's limits.
        unsafe { layout.fill(&self.gpu, source) }.attempt("bind the buffers")
    }

    fn dispatch(
        &self,
        Built { pipeline, layout }: &Built,
        sets: &Sets,
        push: &[u8],
        &Dispatch { groups: [x, y, z], base, .. }: &Dispatch,
        control: &Control,
    ) -> Result<Timing> {
        let mut push = push.to_vec();
        push.resize(self.needs.push_size() as usize, 0);
        let (point, layout) = (vk::PipelineBindPoint::COMPUTE, layout.pipeline.handle);
        // SAFETY: the sets and the push constants fit the layout, and the grid fits the device.
        unsafe {
            self.gpu.execute(control, |device, commands| {
                device.cmd_bind_pipeline(commands, point, pipeline.handle);
                if !sets.handles.is_empty() {
                    device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets.handles, &[]);
                }
                if !push.is_empty() {
                    let stage = vk::ShaderStageFlags::COMPUTE;
                    device.cmd_push_constants(commands, layout, stage, 0, &push);
                }
                device.cmd_dispatch_base(commands, base[0], base[1], base[2], x, y, z);
            })
        }
    }
}

impl Pipeline for DevicePipeline {
    fn prepare(&self, dispatch: &Dispatch) -> Result<()> {
        self.built_for(dispatch).map(drop)
    }

    fn run(&self, dispatch: &Dispatch, control: &Control) -> Result<Timing> {
        let built = self.built_for(dispatch)?;
        let slots = Slots::find(&self.needs, dispatch)?;
        let memories = || dispatch.buffers.iter().map(|&(_, memory)| memory);
        let buffers = memories().map(|memory| DeviceBuffer::local(&self.gpu, memory.size()));
        let buffers = buffers.collect::<Result<Vec<_>>>()?;
        let translation =
            Translation::new(slots, dispatch, buffers.iter().map(|buffer| buffer.address));

        let largest = memories().map(Memory::size).max().unwrap_or(0);
        let mut staging = Staging::new(&self.gpu, control, largest)?;
        for (index, (memory, buffer)) in memories().zip(&buffers).enumerate() {
            staging.upload(memory, buffer, |at, piece| translation.edit(index, at, piece))?;
        }
        let filler = DeviceBuffer::local(&self.gpu, FILLER_SIZE as u64)?;
        staging.upload(Memory::new(&mut [0; FILLER_SIZE])?, &filler, |_, _| {})?;

        let sets = self.bind(&built.layout, dispatch, &buffers, &filler)?;
        let timing = self.dispatch(&built, &sets, &translation.push(), dispatch, control)?;
        control.finish_groups(dispatch.group_count());

        for (memory, buffer) in memories().zip(&buffers) {
            staging.download(buffer, memory)?;
        }
        translation.restore();
        Ok(timing)
    }
}

fn whole(buffer: &DeviceBuffer) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { buffer: buffer.handle(), offset: 0, range: vk::WHOLE_SIZE }
}
