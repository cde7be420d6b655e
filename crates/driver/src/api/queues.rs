//! Queues, and both generations of submission.

use std::sync::Arc;

use ash::vk;
use spirula_base::Error;

use super::Outcome;
use super::barriers::{first_stages, widened};
use super::commands::CommandBuffer;
use super::device::Device;
use super::guard::Caller;
use super::handle::{Handle, LoaderSlot, Out};
use super::pointers::{find, list};
use crate::command::Command;
use crate::gpu::Gpu;
use crate::order::{Batch, Scope, Stages};
use crate::signal::{Kind, Signal};

#[repr(C)]
pub struct Queue {
    loader: LoaderSlot,
    gpu: Arc<Gpu>,
    index: usize,
}

impl Caller for &Queue {
    fn fail(self, cause: &Error) {
        self.gpu.lose(cause);
    }
}

impl Queue {
    pub fn new(gpu: Arc<Gpu>, index: usize) -> Self {
        Self { loader: LoaderSlot::default(), gpu, index }
    }

    fn submit(&self, batches: impl Iterator<Item = Batch>, fence: Handle<Signal>) -> Outcome {
        let last = fence.get().map(|_| Batch {
            signals: vec![(fence.share(), 1, Stages::all())],
            ..Batch::default()
        });
        Ok(self.gpu.submit(self.index, batches.chain(last).collect())?)
    }
}

pub unsafe fn get(device: &Device, _family: u32, index: u32, queue: Out<Handle<Queue>>) {
    queue.write(device.queues.get(index as usize).map_or(Handle::NULL, |it| Handle::borrowing(it)));
}

pub unsafe fn get_2(device: &Device, info: &vk::DeviceQueueInfo2, queue: Out<Handle<Queue>>) {
    get(device, info.queue_family_index, info.queue_index, queue);
}

pub fn wait_idle(queue: &Queue) -> Outcome {
    Ok(queue.gpu.wait_idle(queue.index..queue.index + 1)?)
}

/// The value of a binary semaphore is ignored.
unsafe fn with_value<T>(
    semaphore: vk::Semaphore,
    value: Option<&u64>,
    scope: T,
) -> (Arc<Signal>, u64, T) {
    let semaphore = Handle::<Signal>::of(semaphore).share();
    let value = value.filter(|_| semaphore.kind == Kind::Timeline).map_or(1, |&value| value);
    (semaphore, value, scope)
}

unsafe fn commands_of(buffer: vk::CommandBuffer) -> Vec<Arc<Command>> {
    Handle::<CommandBuffer>::of(buffer).recorder.lock().commands.clone()
}

pub unsafe fn submit(
    queue: &Queue,
    count: u32,
    infos: *const vk::SubmitInfo,
    fence: Handle<Signal>,
) -> Outcome {
    let batch = |info: &vk::SubmitInfo| {
        let values =
            find::<vk::TimelineSemaphoreSubmitInfo>(info.p_next).copied().unwrap_or_default();
        let wait_values = list(values.p_wait_semaphore_values, values.wait_semaphore_value_count);
        let signal_values =
            list(values.p_signal_semaphore_values, values.signal_semaphore_value_count);
        let waits = list(info.p_wait_semaphores, info.wait_semaphore_count).iter().enumerate();
        let signals =
            list(info.p_signal_semaphores, info.signal_semaphore_count).iter().enumerate();
        let stages = list(info.p_wait_dst_stage_mask, info.wait_semaphore_count);
        Batch {
            waits: waits
                .map(|(at, &it)| {
                    with_value(it, wait_values.get(at), Scope::of_wait(widened(stages[at])))
                })
                .collect(),
            commands: list(info.p_command_buffers, info.command_buffer_count)
                .iter()
                .flat_map(|&it| commands_of(it))
                .collect(),
            signals: signals
                .map(|(at, &it)| with_value(it, signal_values.get(at), Stages::all()))
                .collect(),
        }
    };
    queue.submit(list(infos, count).iter().map(batch), fence)
}

pub unsafe fn submit_2(
    queue: &Queue,
    count: u32,
    infos: *const vk::SubmitInfo2,
    fence: Handle<Signal>,
) -> Outcome {
    let batch = |info: &vk::SubmitInfo2| {
        let waits = list(info.p_wait_semaphore_infos, info.wait_semaphore_info_count).iter();
        let signals = list(info.p_signal_semaphore_infos, info.signal_semaphore_info_count).iter();
        let buffers = list(info.p_command_buffer_infos, info.command_buffer_info_count).iter();
        Batch {
            waits: waits
                .map(|it| with_value(it.semaphore, Some(&it.value), Scope::of_wait(it.stage_mask)))
                .collect(),
            commands: buffers.flat_map(|it| commands_of(it.command_buffer)).collect(),
            signals: signals
                .map(|it| with_value(it.semaphore, Some(&it.value), first_stages(it.stage_mask)))
                .collect(),
        }
    };
    queue.submit(list(infos, count).iter().map(batch), fence)
}
