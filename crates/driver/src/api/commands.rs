//! Command buffers and their pools, and the commands that dispatch.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use spirula_base::{Error, Result};

use super::device::Device;
use super::guard::Caller;
use super::handle::{Handle, LoaderSlot, Out, Pool};
use super::pointers::{bytes, list};
use super::{Allocator, Outcome};
use crate::command::{Action, Groups};
use crate::gpu::Gpu;
use crate::memory::Resource;
use crate::pipeline::Pipeline;
use crate::recorder::Recorder;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderSlot,
    gpu: Arc<Gpu>,
    pub recorder: Mutex<Recorder>,
}

pub type CommandPool = Pool<CommandBuffer>;

impl Caller for &CommandBuffer {
    fn fail(self, cause: &Error) {
        self.gpu.lose(cause);
    }
}

impl CommandBuffer {
    pub fn add(&self, name: &'static str, action: Action) {
        self.recorder.lock().add(name, action);
    }

    fn clear(&self) {
        *self.recorder.lock() = Recorder::default();
    }
}

pub fn create_pool(
    device: &Device,
    _: &vk::CommandPoolCreateInfo,
    _: Allocator,
    made: Out<Handle<CommandPool>>,
) -> Outcome {
    device.hand_out(Pool::new(), made)
}

pub fn reset_pool(_: &Device, pool: Handle<CommandPool>, _: u32) -> Outcome {
    pool.for_each(CommandBuffer::clear);
    Ok(())
}

pub unsafe fn allocate(
    device: &Device,
    info: &vk::CommandBufferAllocateInfo,
    made: *mut Handle<CommandBuffer>,
) -> Outcome {
    for index in 0..info.command_buffer_count as usize {
        let buffer = CommandBuffer {
            loader: LoaderSlot::default(),
            gpu: device.gpu.clone(),
            recorder: Mutex::default(),
        };
        made.add(index).write(Handle::<CommandPool>::of(info.command_pool).add(device, buffer));
    }
    Ok(())
}

pub unsafe fn free(
    _: &Device,
    pool: Handle<CommandPool>,
    count: u32,
    buffers: *const Handle<CommandBuffer>,
) {
    pool.free(list(buffers, count));
}

/// To begin is to reset, too.
pub fn reset(buffer: &CommandBuffer) -> Outcome {
    buffer.clear();
    Ok(())
}

pub unsafe fn execute(
    buffer: &CommandBuffer,
    count: u32,
    secondaries: *const Handle<CommandBuffer>,
) {
    for secondary in list(secondaries, count) {
        let commands = secondary.recorder.lock().commands.clone();
        buffer.recorder.lock().commands.extend(commands);
    }
}

pub fn bind_pipeline(buffer: &CommandBuffer, _: vk::PipelineBindPoint, pipeline: Handle<Pipeline>) {
    let pipeline = pipeline.share();
    buffer.recorder.lock().pipeline = Some(pipeline);
}

pub unsafe fn push_constants(
    buffer: &CommandBuffer,
    _: u64,
    _: u32,
    offset: u32,
    size: u32,
    values: *const c_void,
) -> Result<()> {
    spirula_ir::limits::PUSH_BYTES.check(u64::from(offset) + u64::from(size))?;
    buffer.recorder.lock().push_constants(offset as usize, bytes(values, size as usize));
    Ok(())
}

pub fn dispatch(buffer: &CommandBuffer, x: u32, y: u32, z: u32) -> Result<()> {
    buffer.recorder.lock().dispatch("vkCmdDispatch", [0; 3], Groups::Direct([x, y, z]))
}

pub fn dispatch_base(
    buffer: &CommandBuffer,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) -> Result<()> {
    buffer.recorder.lock().dispatch(
        "vkCmdDispatchBase",
        [base_x, base_y, base_z],
        Groups::Direct([x, y, z]),
    )
}

pub fn dispatch_indirect(
    buffer: &CommandBuffer,
    counts: Handle<Resource>,
    offset: u64,
) -> Result<()> {
    let counts = counts.share().span(offset, size_of::<vk::DispatchIndirectCommand>() as u64);
    buffer.recorder.lock().dispatch("vkCmdDispatchIndirect", [0; 3], Groups::Indirect(counts))
}
