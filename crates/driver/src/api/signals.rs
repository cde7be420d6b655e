//! What the host does with fences, semaphores and events.

use std::time::Duration;

use ash::vk;

use super::device::Device;
use super::handle::{Handle, Out};
use super::pointers::{find, list};
use super::{Allocator, Outcome};
use crate::signal::{Kind, Signal};

pub fn create_fence(
    device: &Device,
    info: &vk::FenceCreateInfo,
    _: Allocator,
    made: Out<Handle<Signal>>,
) -> Outcome {
    device.hand_out(
        Signal::new(Kind::Flag, info.flags.contains(vk::FenceCreateFlags::SIGNALED).into()),
        made,
    )
}

pub fn create_event(
    device: &Device,
    _: &vk::EventCreateInfo,
    _: Allocator,
    made: Out<Handle<Signal>>,
) -> Outcome {
    device.hand_out(Signal::new(Kind::Flag, 0), made)
}

pub unsafe fn create_semaphore(
    device: &Device,
    info: &vk::SemaphoreCreateInfo,
    _: Allocator,
    made: Out<Handle<Signal>>,
) -> Outcome {
    let timeline = find::<vk::SemaphoreTypeCreateInfo>(info.p_next)
        .filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE);
    device.hand_out(
        timeline.map_or(Signal::new(Kind::Binary, 0), |it| {
            Signal::new(Kind::Timeline, it.initial_value)
        }),
        made,
    )
}

pub fn reset(_: &Device, signal: Handle<Signal>) -> Outcome {
    signal.unplan();
    signal.publish(0);
    Ok(())
}

pub unsafe fn reset_fences(device: &Device, count: u32, fences: *const Handle<Signal>) -> Outcome {
    list(fences, count).iter().try_for_each(|&fence| reset(device, fence))
}

fn wait(
    device: &Device,
    wanted: &[(&Signal, u64)],
    all: bool,
    nanoseconds: u64,
    otherwise: vk::Result,
) -> Outcome {
    device
        .gpu
        .schedule
        .wait_for(wanted, all, Duration::from_nanos(nanoseconds))?
        .then_some(())
        .ok_or(otherwise)
}

pub fn fence_status(device: &Device, fence: Handle<Signal>) -> Outcome {
    wait(device, &[(&fence, 1)], true, 0, vk::Result::NOT_READY)
}

pub fn event_status(device: &Device, event: Handle<Signal>) -> Outcome {
    let is_set = device.gpu.schedule.wait_for(&[(&event, 1)], true, Duration::ZERO)?;
    Err(if is_set { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub unsafe fn wait_for_fences(
    device: &Device,
    count: u32,
    fences: *const Handle<Signal>,
    all: vk::Bool32,
    timeout: u64,
) -> Outcome {
    let wanted = Vec::from_iter(list(fences, count).iter().map(|fence| (&**fence, 1)));
    wait(device, &wanted, all != 0, timeout, vk::Result::TIMEOUT)
}

pub unsafe fn wait_for_semaphores(
    device: &Device,
    info: &vk::SemaphoreWaitInfo,
    timeout: u64,
) -> Outcome {
    let semaphores = list(info.p_semaphores.cast::<Handle<Signal>>(), info.semaphore_count)
        .iter()
        .map(|it| &**it);
    let wanted =
        Vec::from_iter(semaphores.zip(list(info.p_values, info.semaphore_count).iter().copied()));
    wait(
        device,
        &wanted,
        !info.flags.contains(vk::SemaphoreWaitFlags::ANY),
        timeout,
        vk::Result::TIMEOUT,
    )
}

/// It is a poll for the next value, and then shows the host all before the one that it gets.
pub fn counter(device: &Device, semaphore: Handle<Signal>, value: Out<u64>) -> Outcome {
    let poll = |value| device.gpu.schedule.wait_for(&[(&semaphore, value)], true, Duration::ZERO);
    poll(semaphore.value().saturating_add(1))?;
    poll(*value.write(semaphore.value()))?;
    Ok(())
}

pub fn set_event(device: &Device, event: Handle<Signal>) -> Outcome {
    Ok(device.gpu.raise(&event, 1)?)
}

pub unsafe fn signal_semaphore(device: &Device, info: &vk::SemaphoreSignalInfo) -> Outcome {
    Ok(device.gpu.raise(&Handle::<Signal>::of(info.semaphore), info.value)?)
}
