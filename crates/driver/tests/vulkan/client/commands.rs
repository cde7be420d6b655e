//! Recording, submitting and waiting, in both generations of synchronization.

use std::time::Duration;

use bytemuck::Pod;

use super::{Access, Buffer, Gpu, Kernel, Stage, vk};

/// How long to wait for what should happen at once, so that a hang is a failure.
pub const PATIENCE: Duration = Duration::from_secs(60);
const NANOSECONDS: u64 = PATIENCE.as_nanos() as u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generation {
    First,
    Second,
}

#[derive(Clone, Copy)]
pub struct Dependency {
    pub from: (Stage, Access),
    pub to: (Stage, Access),
    /// All memory, unless it is given.
    pub range: Option<vk::DescriptorBufferInfo>,
}

#[derive(Clone, Copy)]
pub struct Commands<'a> {
    pub gpu: &'a Gpu,
    pub raw: vk::CommandBuffer,
}

#[derive(Clone, Default)]
pub struct Batch {
    pub queue: usize,
    pub waits: Vec<(vk::Semaphore, u64, Stage)>,
    pub commands: Vec<vk::CommandBuffer>,
    pub signals: Vec<(vk::Semaphore, u64, Stage)>,
    pub fence: vk::Fence,
}

fn old_stage(stage: Stage) -> vk::PipelineStageFlags {
    vk::PipelineStageFlags::from_raw(stage.as_raw().try_into().unwrap())
}

impl Generation {
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];
}

impl Dependency {
    /// From every write to every access.
    pub fn full() -> Self {
        let all = (Stage::ALL_COMMANDS, Access::MEMORY_READ | Access::MEMORY_WRITE);
        Self { from: all, to: all, range: None }
    }

    fn first(self) -> (Vec<vk::MemoryBarrier<'static>>, Vec<vk::BufferMemoryBarrier<'static>>) {
        let [from, to] = [self.from.1, self.to.1]
            .map(|access| vk::AccessFlags::from_raw(access.as_raw().try_into().unwrap()));
        let global = vk::MemoryBarrier::default().src_access_mask(from).dst_access_mask(to);
        let buffer = vk::BufferMemoryBarrier::default().src_access_mask(from).dst_access_mask(to);
        match self.range {
            Some(it) => (vec![], vec![buffer.buffer(it.buffer).offset(it.offset).size(it.range)]),
            None => (vec![global], vec![]),
        }
    }

    fn second(self, record: impl FnOnce(vk::DependencyInfo)) {
        macro_rules! masked {
            ($barrier:ty) => {
                <$barrier>::default()
                    .src_stage_mask(self.from.0)
                    .src_access_mask(self.from.1)
                    .dst_stage_mask(self.to.0)
                    .dst_access_mask(self.to.1)
            };
        }
        let info = vk::DependencyInfo::default();
        match self.range {
            Some(it) => {
                let barrier = masked!(vk::BufferMemoryBarrier2).buffer(it.buffer);
                record(info.buffer_memory_barriers(&[barrier.offset(it.offset).size(it.range)]));
            }
            None => record(info.memory_barriers(&[masked!(vk::MemoryBarrier2)])),
        }
    }
}

impl Commands<'_> {
    pub fn bind(self, kernel: Kernel) -> Self {
        call!(self.gpu.cmd_bind_pipeline(
            self.raw,
            vk::PipelineBindPoint::COMPUTE,
            kernel.pipeline
        ));
        kernel.set.map_or(self, |set| self.sets(kernel, 0, &[set], &[]))
    }

    pub fn sets(
        self,
        kernel: Kernel,
        first: u32,
        sets: &[vk::DescriptorSet],
        offsets: &[u32],
    ) -> Self {
        let (point, layout) = (vk::PipelineBindPoint::COMPUTE, kernel.layout);
        call!(self.gpu.cmd_bind_descriptor_sets(self.raw, point, layout, first, sets, offsets));
        self
    }

    pub fn push<T: Pod>(self, kernel: Kernel, offset: u32, data: &[T]) -> Self {
        let (stage, bytes) = (vk::ShaderStageFlags::COMPUTE, bytemuck::cast_slice(data));
        call!(self.gpu.cmd_push_constants(self.raw, kernel.layout, stage, offset, bytes));
        self
    }

    pub fn dispatch(self, groups: u32) -> Self {
        call!(self.gpu.cmd_dispatch(self.raw, groups, 1, 1));
        self
    }

    pub fn dispatch_base(self, [a, b, c]: [u32; 3], [x, y, z]: [u32; 3]) -> Self {
        call!(self.gpu.cmd_dispatch_base(self.raw, a, b, c, x, y, z));
        self
    }

    pub fn dispatch_indirect(self, counts: Buffer, offset: u64) -> Self {
        call!(self.gpu.cmd_dispatch_indirect(self.raw, counts.handle, offset));
        self
    }

    /// Each region is the two offsets and a size.
    pub fn copy(self, from: Buffer, to: Buffer, regions: &[[u64; 3]]) -> Self {
        let region = |&[src_offset, dst_offset, size]: &[u64; 3]| vk::BufferCopy {
            src_offset,
            dst_offset,
            size,
        };
        let regions = Vec::from_iter(regions.iter().map(region));
        call!(self.gpu.cmd_copy_buffer(self.raw, from.handle, to.handle, &regions));
        self
    }

    pub fn fill(self, buffer: Buffer, offset: u64, size: u64, word: u32) -> Self {
        call!(self.gpu.cmd_fill_buffer(self.raw, buffer.handle, offset, size, word));
        self
    }

    pub fn update(self, buffer: Buffer, offset: u64, words: &[u32]) -> Self {
        let bytes = bytemuck::cast_slice(words);
        call!(self.gpu.cmd_update_buffer(self.raw, buffer.handle, offset, bytes));
        self
    }

    pub fn barrier(self, generation: Generation, dependency: Dependency) -> Self {
        let Self { gpu, raw } = self;
        if generation == Generation::First {
            let [from, to] = [dependency.from.0, dependency.to.0].map(old_stage);
            let (flags, (global, buffer)) = (Default::default(), dependency.first());
            call!(gpu.cmd_pipeline_barrier(raw, from, to, flags, &global, &buffer, &[]));
        } else {
            dependency.second(|info| call!(gpu.cmd_pipeline_barrier2(raw, &info)));
        }
        self
    }

    /// Orders all that came before all that follows.
    pub fn then(self) -> Self {
        self.barrier(Generation::Second, Dependency::full())
    }

    pub fn show_host(self) -> Self {
        let to = (Stage::HOST, Access::HOST_READ);
        self.barrier(Generation::Second, Dependency { to, ..Dependency::full() })
    }

    pub fn set_event(
        self,
        generation: Generation,
        event: vk::Event,
        dependency: Dependency,
    ) -> Self {
        let Self { gpu, raw } = self;
        match generation {
            Generation::First => call!(gpu.cmd_set_event(raw, event, old_stage(dependency.from.0))),
            Generation::Second => {
                dependency.second(|info| call!(gpu.cmd_set_event2(raw, event, &info)))
            }
        }
        self
    }

    pub fn reset_event(self, generation: Generation, event: vk::Event) -> Self {
        let (Self { gpu, raw }, stage) = (self, Stage::ALL_COMMANDS);
        match generation {
            Generation::First => call!(gpu.cmd_reset_event(raw, event, old_stage(stage))),
            Generation::Second => call!(gpu.cmd_reset_event2(raw, event, stage)),
        }
        self
    }

    pub fn wait_event(
        self,
        generation: Generation,
        event: vk::Event,
        dependency: Dependency,
    ) -> Self {
        let Self { gpu, raw } = self;
        if generation == Generation::First {
            let [from, to] = [dependency.from.0, dependency.to.0].map(old_stage);
            let (global, buffer) = dependency.first();
            call!(gpu.cmd_wait_events(raw, &[event], from, to, &global, &buffer, &[]));
        } else {
            dependency.second(|info| call!(gpu.cmd_wait_events2(raw, &[event], &[info])));
        }
        self
    }

    pub fn end(self) -> vk::CommandBuffer {
        call!(self.gpu.end_command_buffer(self.raw)).unwrap();
        self.raw
    }

    /// Runs the commands, and lets the host read their results.
    pub fn run(self) {
        self.try_run().unwrap();
    }

    pub fn try_run(self) -> Result<(), vk::Result> {
        call!(self.gpu.end_command_buffer(self.show_host().raw))?;
        self.gpu.execute(0, &[self.raw])
    }
}

impl Gpu {
    pub fn record(&self) -> Commands<'_> {
        self.record_at(vk::CommandBufferLevel::PRIMARY)
    }

    pub fn record_at(&self, level: vk::CommandBufferLevel) -> Commands<'_> {
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .level(level)
            .command_buffer_count(1);
        self.record_in(call!(self.allocate_command_buffers(&info)).unwrap()[0])
    }

    pub fn record_in(&self, raw: vk::CommandBuffer) -> Commands<'_> {
        let inheritance = Default::default();
        let info = vk::CommandBufferBeginInfo::default()
            .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
            .inheritance_info(&inheritance);
        call!(self.begin_command_buffer(raw, &info)).unwrap();
        Commands { gpu: self, raw }
    }

    pub fn submit(&self, generation: Generation, batch: &Batch) -> Result<(), vk::Result> {
        let lists = [&batch.waits, &batch.signals];
        if generation == Generation::First {
            let [waits, signals] = lists.map(|list| Vec::from_iter(list.iter().map(|it| it.0)));
            let values = lists.map(|list| Vec::from_iter(list.iter().map(|it| it.1)));
            let stages = Vec::from_iter(batch.waits.iter().map(|it| old_stage(it.2)));
            let mut timeline = vk::TimelineSemaphoreSubmitInfo::default()
                .wait_semaphore_values(&values[0])
                .signal_semaphore_values(&values[1]);
            let info = vk::SubmitInfo::default()
                .wait_semaphores(&waits)
                .wait_dst_stage_mask(&stages)
                .command_buffers(&batch.commands)
                .signal_semaphores(&signals)
                .push_next(&mut timeline);
            return self
                .on_queue(batch.queue, |it| call!(self.queue_submit(it, &[info], batch.fence)));
        }
        let semaphore = |&(semaphore, value, stage): &_| {
            vk::SemaphoreSubmitInfo::default().semaphore(semaphore).value(value).stage_mask(stage)
        };
        let [waits, signals] = lists.map(|list| Vec::from_iter(list.iter().map(semaphore)));
        let buffer = |&raw: &_| vk::CommandBufferSubmitInfo::default().command_buffer(raw);
        let commands = Vec::from_iter(batch.commands.iter().map(buffer));
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&waits)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signals);
        self.on_queue(batch.queue, |it| call!(self.queue_submit2(it, &[info], batch.fence)))
    }

    /// Submits, and waits.
    pub fn execute(&self, queue: usize, commands: &[vk::CommandBuffer]) -> Result<(), vk::Result> {
        let batch =
            Batch { queue, commands: commands.into(), fence: self.fence(), ..Batch::default() };
        self.submit(Generation::First, &batch)?;
        self.wait(batch.fence)
    }

    pub fn fence(&self) -> vk::Fence {
        create!(self, create_fence, destroy_fence, Default::default())
    }

    pub fn event(&self) -> vk::Event {
        create!(self, create_event, destroy_event, Default::default())
    }

    pub fn semaphore(&self) -> vk::Semaphore {
        create!(self, create_semaphore, destroy_semaphore, Default::default())
    }

    pub fn timeline(&self, value: u64) -> vk::Semaphore {
        let mut kind = vk::SemaphoreTypeCreateInfo::default()
            .semaphore_type(vk::SemaphoreType::TIMELINE)
            .initial_value(value);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        create!(self, create_semaphore, destroy_semaphore, info)
    }

    pub fn signal(&self, timeline: vk::Semaphore, value: u64) {
        let info = vk::SemaphoreSignalInfo::default().semaphore(timeline).value(value);
        call!(self.signal_semaphore(&info)).unwrap();
    }

    pub fn wait(&self, fence: vk::Fence) -> Result<(), vk::Result> {
        call!(self.wait_for_fences(&[fence], true, NANOSECONDS))
    }

    pub fn wait_until(&self, timeline: vk::Semaphore, value: u64) -> Result<(), vk::Result> {
        let (semaphores, values) = ([timeline], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        call!(self.wait_semaphores(&info, NANOSECONDS))
    }

    pub fn idle(&self) {
        call!(self.device_wait_idle()).unwrap();
    }
}
