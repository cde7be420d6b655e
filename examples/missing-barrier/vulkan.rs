//! Just enough Vulkan for a short program. It knows nothing of spirula, and leaves cleaning up to the
//! end of the process.

use std::ffi::CString;

use ash::{ext, khr, vk};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Gpu {
    device: ash::Device,
    names: ext::debug_utils::Device,
    pushes: khr::push_descriptor::Device,
    memory_type: u32,
    _loader: ash::Entry,
}

/// In memory that the host sees.
pub struct Buffer {
    handle: vk::Buffer,
    start: *mut u8,
    size: usize,
}

pub struct Pipeline(vk::Pipeline, vk::PipelineLayout);

pub struct Commands<'a>(&'a Gpu, vk::CommandBuffer);

impl Gpu {
    /// The first queue of the first device, with all its features of Vulkan 1.3.
    pub fn open() -> Result<Self> {
        // SAFETY: each call gets what those before it made.
        unsafe {
            let (loader, extensions) = (ash::Entry::load()?, [ext::debug_utils::NAME.as_ptr()]);
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance =
                loader.create_instance(&info.enabled_extension_names(&extensions), None)?;
            let physical =
                *instance.enumerate_physical_devices()?.first().ok_or("there is no device")?;

            let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            instance.get_physical_device_features2(physical, &mut features);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [khr::push_descriptor::NAME.as_ptr()];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions);
            let device = instance.create_device(physical, &info.push_next(&mut features), None)?;

            let mapped =
                vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let types = instance.get_physical_device_memory_properties(physical).memory_types;
            let memory_type = types
                .iter()
                .position(|it| it.property_flags.contains(mapped))
                .ok_or("no memory can be mapped")?;
            Ok(Self {
                names: ext::debug_utils::Device::new(&instance, &device),
                pushes: khr::push_descriptor::Device::new(&instance, &device),
                memory_type: memory_type as u32,
                device,
                _loader: loader,
            })
        }
    }

    fn name(&self, object: impl vk::Handle, name: &str) -> Result<()> {
        let name = CString::new(name)?;
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
        // SAFETY: the object is one of this device.
        Ok(unsafe { self.names.set_debug_utils_object_name(&info) }?)
    }

    pub fn buffer(&self, name: &str, contents: &[u8]) -> Result<Buffer> {
        use vk::BufferUsageFlags as Usage;
        let (device, size) = (&self.device, contents.len());
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        // SAFETY: the memory is as large as the buffer needs, and nothing else uses it yet.
        unsafe {
            let handle = device.create_buffer(
                &vk::BufferCreateInfo::default().size(size as u64).usage(usage),
                None,
            )?;
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(device.get_buffer_memory_requirements(handle).size);
            let memory = device.allocate_memory(&info.memory_type_index(self.memory_type), None)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let start: *mut u8 =
                device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            start.copy_from(contents.as_ptr(), size);
            self.name(handle, name)?;
            Ok(Buffer { handle, start, size })
        }
    }

    /// For a kernel with this many storage buffers from binding 0, and bytes of push constants.
    pub fn pipeline(
        &self,
        name: &str,
        module: &[u32],
        buffers: u32,
        push_size: u32,
    ) -> Result<Pipeline> {
        let (device, stage) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        let binding = vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        let bindings = Vec::from_iter(
            (0..buffers).map(|it| binding.binding(it).descriptor_count(1).stage_flags(stage)),
        );
        let push = Vec::from_iter((push_size > 0).then_some(vk::PushConstantRange {
            stage_flags: stage,
            offset: 0,
            size: push_size,
        }));
        // SAFETY: each call gets what those before it made.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default()
                .flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
            let sets = [device.create_descriptor_set_layout(&info.bindings(&bindings), None)?];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets)
                .push_constant_ranges(&push);
            let layout = device.create_pipeline_layout(&info, None)?;
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(module), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let pipeline = device
                .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
                .map_err(|it| it.1)?[0];
            self.name(pipeline, name)?;
            Ok(Pipeline(pipeline, layout))
        }
    }

    /// Submits what `record` records, and waits for it.
    pub fn run(&self, record: impl FnOnce(&Commands)) -> Result<()> {
        let device = &self.device;
        // SAFETY: each call gets what those before it made, and this thread alone has the queue.
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let (buffers, queue) =
                (device.allocate_command_buffers(&info)?, device.get_device_queue(0, 0));
            device.begin_command_buffer(buffers[0], &Default::default())?;
            record(&Commands(self, buffers[0]));
            device.end_command_buffer(buffers[0])?;
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&buffers)],
                vk::Fence::null(),
            )?;
            Ok(device.queue_wait_idle(queue)?)
        }
    }
}

impl Buffer {
    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.handle, offset: 0, range: vk::WHOLE_SIZE }
    }

    pub fn read(&self) -> Vec<u8> {
        // SAFETY: it stays mapped, and nothing runs outside `Gpu::run`.
        unsafe { std::slice::from_raw_parts(self.start, self.size) }.to_vec()
    }
}

impl Commands<'_> {
    pub fn dispatch(
        &self,
        &Pipeline(pipeline, layout): &Pipeline,
        buffers: &[vk::DescriptorBufferInfo],
        push: &[u8],
        [x, y, z]: [u32; 3],
    ) {
        let (&Self(Gpu { device, pushes, .. }, commands), point) =
            (self, vk::PipelineBindPoint::COMPUTE);
        let write =
            vk::WriteDescriptorSet::default().descriptor_type(vk::DescriptorType::STORAGE_BUFFER);
        let writes = Vec::from_iter(
            buffers
                .chunks(1)
                .zip(0..)
                .map(|(it, binding)| write.dst_binding(binding).buffer_info(it)),
        );
        // SAFETY: the command buffer is being recorded, and the layout is the pipeline's.
        unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline);
            pushes.cmd_push_descriptor_set(commands, point, layout, 0, &writes);
            if !push.is_empty() {
                device.cmd_push_constants(commands, layout, vk::ShaderStageFlags::COMPUTE, 0, push);
            }
            device.cmd_dispatch(commands, x, y, z);
        }
    }

    pub fn copy(&self, from: &Buffer, to: &Buffer) {
        let whole = vk::BufferCopy::default().size(from.size.min(to.size) as u64);
        // SAFETY: the command buffer is being recorded, and both buffers hold the region.
        unsafe { self.0.device.cmd_copy_buffer(self.1, from.handle, to.handle, &[whole]) };
    }

    pub fn barrier(
        &self,
        from: (vk::PipelineStageFlags, vk::AccessFlags),
        to: (vk::PipelineStageFlags, vk::AccessFlags),
    ) {
        let memory = [vk::MemoryBarrier::default().src_access_mask(from.1).dst_access_mask(to.1)];
        // SAFETY: the command buffer is being recorded.
        unsafe {
            self.0.device.cmd_pipeline_barrier(
                self.1,
                from.0,
                to.0,
                Default::default(),
                &memory,
                &[],
                &[],
            )
        };
    }
}
