//! Barriers and the commands of events, in both generations.

use std::ffi::c_void;

use ash::vk::{self, AccessFlags2, PipelineStageFlags, PipelineStageFlags2};

use super::commands::CommandBuffer;
use super::handle::Handle;
use super::pointers::{find, list};
use super::tensors;
use crate::command::{Action, Barrier};
use crate::memory::{Resource, Span};
use crate::order::{Scope, Stages};
use crate::signal::Signal;

/// The second generation's flags extend the first's.
pub fn widened(stages: PipelineStageFlags) -> PipelineStageFlags2 {
    PipelineStageFlags2::from_raw(stages.as_raw().into())
}

pub fn first_stages(flags: PipelineStageFlags2) -> Stages {
    Scope::first(flags, AccessFlags2::NONE).stages
}

unsafe fn span(buffer: vk::Buffer, offset: u64, size: u64) -> Option<Span> {
    Some(Handle::<Resource>::of(buffer).share().span(offset, size))
}

/// The stages are ordered even if no memory is named.
unsafe fn barriers(
    stages: [PipelineStageFlags; 2],
    global: &[vk::MemoryBarrier],
    buffers: &[vk::BufferMemoryBarrier],
) -> Vec<Barrier> {
    let barrier = |access: [vk::AccessFlags; 2], span| {
        let [from, to] = access.map(|it| AccessFlags2::from_raw(it.as_raw().into()));
        Barrier {
            first: Scope::first(widened(stages[0]), from),
            second: Scope::second(widened(stages[1]), to),
            span,
        }
    };
    let global = global.iter().map(|it| barrier([it.src_access_mask, it.dst_access_mask], None));
    let buffers = buffers.iter().map(|it| {
        barrier([it.src_access_mask, it.dst_access_mask], span(it.buffer, it.offset, it.size))
    });
    global.chain(buffers).chain([barrier(Default::default(), None)]).collect()
}

unsafe fn barriers_2(info: &vk::DependencyInfo) -> Vec<Barrier> {
    macro_rules! barrier {
        ($it:expr, $span:expr) => {
            Barrier {
                first: Scope::first($it.src_stage_mask, $it.src_access_mask),
                second: Scope::second($it.dst_stage_mask, $it.dst_access_mask),
                span: $span,
            }
        };
    }
    let global = list(info.p_memory_barriers, info.memory_barrier_count).iter();
    let buffers = list(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count).iter();
    let several =
        find::<tensors::Dependency>(info.p_next).map_or(&[][..], |it| list(it.barriers, it.count));
    let tensors = several.iter().chain(find::<tensors::Barrier>(info.p_next));
    (global.map(|it| barrier!(it, None)))
        .chain(buffers.map(|it| barrier!(it, span(it.buffer, it.offset, it.size))))
        .chain(tensors.map(|it| barrier!(it, Some(it.tensor.share().span(0, vk::WHOLE_SIZE)))))
        .collect()
}

pub unsafe fn pipeline_barrier(
    buffer: &CommandBuffer,
    from: PipelineStageFlags,
    to: PipelineStageFlags,
    _: vk::DependencyFlags,
    global_count: u32,
    global: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    _image_count: u32,
    _images: *const c_void,
) {
    let all = barriers([from, to], list(global, global_count), list(buffers, buffer_count));
    buffer.add("vkCmdPipelineBarrier", Action::Barriers(all));
}

pub unsafe fn pipeline_barrier_2(buffer: &CommandBuffer, info: &vk::DependencyInfo) {
    buffer.add("vkCmdPipelineBarrier2", Action::Barriers(barriers_2(info)));
}

pub fn set_event(buffer: &CommandBuffer, event: Handle<Signal>, stages: PipelineStageFlags) {
    buffer.add("vkCmdSetEvent", Action::SetEvent(event.share(), first_stages(widened(stages))));
}

pub unsafe fn set_event_2(
    buffer: &CommandBuffer,
    event: Handle<Signal>,
    info: &vk::DependencyInfo,
) {
    let stages = barriers_2(info).iter().flat_map(|barrier| barrier.first.stages).collect();
    buffer.add("vkCmdSetEvent2", Action::SetEvent(event.share(), stages));
}

pub fn reset_event(buffer: &CommandBuffer, event: Handle<Signal>) {
    buffer.add("vkCmdResetEvent", Action::ResetEvent(event.share()));
}

pub unsafe fn wait_events(
    buffer: &CommandBuffer,
    count: u32,
    events: *const Handle<Signal>,
    from: PipelineStageFlags,
    to: PipelineStageFlags,
    global_count: u32,
    global: *const vk::MemoryBarrier,
    buffer_count: u32,
    buffers: *const vk::BufferMemoryBarrier,
    _image_count: u32,
    _images: *const c_void,
) {
    let all = barriers([from, to], list(global, global_count), list(buffers, buffer_count));
    let waits = list(events, count).iter().map(|event| (event.share(), all.clone()));
    buffer.add("vkCmdWaitEvents", Action::WaitEvents(waits.collect()));
}

pub unsafe fn wait_events_2(
    buffer: &CommandBuffer,
    count: u32,
    events: *const Handle<Signal>,
    infos: *const vk::DependencyInfo,
) {
    let waits = list(events, count)
        .iter()
        .zip(list(infos, count))
        .map(|(event, info)| (event.share(), barriers_2(info)));
    buffer.add("vkCmdWaitEvents2", Action::WaitEvents(waits.collect()));
}
