//! Memory and buffers.

use std::ffi::c_void;

use ash::vk;
use spirula_base::Result;
use spirula_runtime::Memory;

use super::device::Device;
use super::handle::{Handle, Out};
use super::pointers::{answer, list};
use super::{Allocator, Outcome, refuse};
use crate::memory::{ALIGNMENT, Allocation, Resource};

const OUT_OF_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;

pub fn allocate(
    device: &Device,
    info: &vk::MemoryAllocateInfo,
    _: Allocator,
    made: Out<Handle<Allocation>>,
) -> Outcome {
    let allocation = device.gpu.heap.allocate(info.allocation_size);
    device.hand_out(allocation.map_err(refuse("allocate memory", OUT_OF_MEMORY))?, made)
}

pub unsafe fn free(device: &Device, memory: Handle<Allocation>, _: Allocator) {
    memory.take().inspect(|allocation| device.gpu.heap.free(allocation));
}

pub fn map(
    _: &Device,
    memory: Handle<Allocation>,
    offset: u64,
    _: u64,
    _: u32,
    start: Out<*mut u8>,
) -> Outcome {
    let whole = memory.memory();
    start.write(
        whole.slice(offset..whole.size()).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?.as_ptr(),
    );
    Ok(())
}

pub fn commitment(_: &Device, memory: Handle<Allocation>, bytes: Out<u64>) {
    bytes.write(memory.memory().size());
}

pub fn create_buffer(
    device: &Device,
    info: &vk::BufferCreateInfo,
    _: Allocator,
    made: Out<Handle<Resource>>,
) -> Outcome {
    create_resource(device, info.size, None, made)
}

pub fn create_resource(
    device: &Device,
    size: u64,
    shape: Option<Vec<u32>>,
    made: Out<Handle<Resource>>,
) -> Outcome {
    Memory::check_size(size).map_err(refuse("create a buffer", OUT_OF_MEMORY))?;
    device.hand_out(device.gpu.heap.resource(size, shape), made)
}

fn requirements_of(size: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements { size, alignment: ALIGNMENT, memory_type_bits: 1 }
}

pub unsafe fn answer_requirements(size: u64, chain: *mut c_void) {
    answer(chain, vk::MemoryRequirements2::default().memory_requirements(requirements_of(size)));
    answer(chain, vk::MemoryDedicatedRequirements::default());
}

pub fn requirements(
    _: &Device,
    buffer: Handle<Resource>,
    requirements: Out<vk::MemoryRequirements>,
) {
    requirements.write(requirements_of(buffer.size));
}

/// A tensor's structure has the same layout.
pub unsafe fn requirements_2(
    _: &Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    chain: *mut c_void,
) {
    answer_requirements(Handle::<Resource>::of(info.buffer).size, chain);
}

pub unsafe fn requirements_ahead(
    _: &Device,
    info: &vk::DeviceBufferMemoryRequirements,
    chain: *mut c_void,
) {
    answer_requirements((*info.p_create_info).size, chain);
}

pub fn bind(
    _: &Device,
    buffer: Handle<Resource>,
    memory: Handle<Allocation>,
    offset: u64,
) -> Outcome {
    buffer.share().bind(&memory.share(), offset).map_err(refuse("bind memory", OUT_OF_MEMORY))
}

/// A tensor's structure has the same layout.
pub unsafe fn bind_2(device: &Device, count: u32, all: *const vk::BindBufferMemoryInfo) -> Outcome {
    list(all, count).iter().try_for_each(|it| {
        bind(device, Handle::of(it.buffer), Handle::of(it.memory), it.memory_offset)
    })
}

pub unsafe fn address(_: &Device, info: &vk::BufferDeviceAddressInfo) -> Result<u64> {
    Handle::<Resource>::of(info.buffer).address()
}
