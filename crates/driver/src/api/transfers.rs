//! Copies, fills and updates.

use std::ffi::c_void;

use ash::vk;

use super::commands::CommandBuffer;
use super::handle::Handle;
use super::pointers::{bytes, list};
use crate::command::{Action, Work};
use crate::memory::Resource;
use crate::transfer::Transfer;

impl CommandBuffer {
    pub fn transfer(&self, name: &'static str, transfer: Transfer) {
        self.add(name, Action::Work(Work::Transfer(transfer)));
    }
}

/// Each region is its two offsets and its size.
fn copy_of(
    from: Handle<Resource>,
    to: Handle<Resource>,
    regions: impl Iterator<Item = [u64; 3]>,
) -> Transfer {
    Transfer::Copy(
        regions
            .map(|[here, there, size]| {
                [from.share().span(here, size), to.share().span(there, size)]
            })
            .collect(),
    )
}

pub unsafe fn copy(
    buffer: &CommandBuffer,
    from: Handle<Resource>,
    to: Handle<Resource>,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    let regions = list(regions, count).iter().map(|it| [it.src_offset, it.dst_offset, it.size]);
    buffer.transfer("vkCmdCopyBuffer", copy_of(from, to, regions));
}

pub unsafe fn copy_2(buffer: &CommandBuffer, info: &vk::CopyBufferInfo2) {
    let regions = list(info.p_regions, info.region_count)
        .iter()
        .map(|it| [it.src_offset, it.dst_offset, it.size]);
    buffer.transfer(
        "vkCmdCopyBuffer2",
        copy_of(Handle::of(info.src_buffer), Handle::of(info.dst_buffer), regions),
    );
}

pub fn fill(buffer: &CommandBuffer, target: Handle<Resource>, offset: u64, size: u64, word: u32) {
    let mut span = target.share().span(offset, size);
    span.size -= span.size % 4;
    buffer.transfer("vkCmdFillBuffer", Transfer::Fill(span, word));
}

pub unsafe fn update(
    buffer: &CommandBuffer,
    target: Handle<Resource>,
    offset: u64,
    size: u64,
    data: *const c_void,
) {
    let update =
        Transfer::Update(target.share().span(offset, size), bytes(data, size as usize).into());
    buffer.transfer("vkCmdUpdateBuffer", update);
}
