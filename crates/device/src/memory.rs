//! Buffers in the device's own memory, and the copies to and from them.

use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
use spirula_base::{Error, Result};
use spirula_runtime::{Control, Memory};
use spirula_spirv::Capability;

use crate::gpu::{Attempt, Gpu, Owned};

/// The most bytes that one copy moves.
const STAGING_LIMIT: u64 = 32 << 20;

pub struct DeviceBuffer {
    buffer: Owned<vk::Buffer>,
    memory: Owned<vk::DeviceMemory>,
    size: u64,
    /// Zero on a device without addresses.
    pub address: u64,
}

impl DeviceBuffer {
    /// A buffer for kernels, with undefined contents.
    pub fn local(gpu: &Arc<Gpu>, size: u64) -> Result<Self> {
        let mut usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER;
        if gpu.support.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            usage |= Usage::SHADER_DEVICE_ADDRESS;
        }
        Self::new(gpu, size, usage, Property::DEVICE_LOCAL, Property::empty())
    }

    fn new(
        gpu: &Arc<Gpu>,
        size: u64,
        usage: Usage,
        required: Property,
        preferred: Property,
    ) -> Result<Self> {
        let action = format!("allocate {size} bytes on {}", gpu.support.name);
        let addressed = usage.contains(Usage::SHADER_DEVICE_ADDRESS);
        let info = vk::BufferCreateInfo::default()
            .size(size.max(1))
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let device = &gpu.device;
        // SAFETY: the memory is of a size and type that the buffer asks for, and is bound once.
        unsafe {
            let buffer = device.create_buffer(&info, None).attempt(&action)?;
            let buffer = gpu.own(buffer, ash::Device::destroy_buffer);
            let needs = device.get_buffer_memory_requirements(buffer.handle);
            let types = gpu.memory.memory_types_as_slice();
            let ty = memory_type(types, needs.memory_type_bits, required, preferred)
                .ok_or_else(|| Error::system(format!("no type of memory can {action}")))?;
            let mut flags = vk::MemoryAllocateFlagsInfo::default();
            if addressed {
                flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
            }
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(ty)
                .push_next(&mut flags);
            let memory = device.allocate_memory(&info, None).attempt(&action)?;
            let memory = gpu.own(memory, ash::Device::free_memory);
            device.bind_buffer_memory(buffer.handle, memory.handle, 0).attempt(&action)?;
            let info = vk::BufferDeviceAddressInfo::default().buffer(buffer.handle);
            let address = if addressed { device.get_buffer_device_address(&info) } else { 0 };
            Ok(Self { buffer, memory, size, address })
        }
    }

    pub fn handle(&self) -> vk::Buffer {
        self.buffer.handle
    }
}

/// The first of the `allowed` types with the best properties. Vulkan lists faster ones first.
fn memory_type(
    types: &[vk::MemoryType],
    allowed: u32,
    required: Property,
    preferred: Property,
) -> Option<u32> {
    let first_with = |wanted| {
        (0..types.len() as u32).find(|&index| {
            allowed >> index & 1 == 1 && types[index as usize].property_flags.contains(wanted)
        })
    };
    first_with(required | preferred).or_else(|| first_with(required))
}

/// Host memory through which data passes, a piece at a time.
pub struct Staging<'a> {
    gpu: &'a Arc<Gpu>,
    control: &'a Control,
    buffer: DeviceBuffer,
    mapped: *mut u8,
}

impl<'a> Staging<'a> {
    /// Staging for buffers of up to `largest` bytes.
    pub fn new(gpu: &'a Arc<Gpu>, control: &'a Control, largest: u64) -> Result<Self> {
        let size = largest.clamp(1, STAGING_LIMIT);
        let visible = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        // Reading back from uncached memory is a hundred times slower.
        let buffer = DeviceBuffer::new(gpu, size, Usage::empty(), visible, Property::HOST_CACHED)?;
        let (memory, flags) = (buffer.memory.handle, vk::MemoryMapFlags::empty());
        // SAFETY: the memory is new and visible to the host. Freeing it unmaps it.
        let mapped = unsafe { gpu.device.map_memory(memory, 0, vk::WHOLE_SIZE, flags) };
        Ok(Self { gpu, control, buffer, mapped: mapped.attempt("map memory")?.cast() })
    }

    /// Copies `source` to a buffer of its size. `edit` may change each piece, given its offset.
    pub fn upload(
        &mut self,
        source: Memory,
        target: &DeviceBuffer,
        edit: impl Fn(u64, &mut [u8]),
    ) -> Result<()> {
        for (offset, piece) in pieces(source, self.buffer.size) {
            let bytes = self.bytes(piece.size());
            piece.read(bytes);
            edit(offset, bytes);
            let region = vk::BufferCopy { src_offset: 0, dst_offset: offset, size: piece.size() };
            self.copy(&self.buffer, target, region)?;
        }
        Ok(())
    }

    /// Copies a buffer of `target`'s size to it.
    pub fn download(&mut self, source: &DeviceBuffer, target: Memory) -> Result<()> {
        for (offset, piece) in pieces(target, self.buffer.size) {
            let region = vk::BufferCopy { src_offset: offset, dst_offset: 0, size: piece.size() };
            self.copy(source, &self.buffer, region)?;
            piece.write(self.bytes(piece.size()));
        }
        Ok(())
    }

    fn bytes(&mut self, count: u64) -> &mut [u8] {
        // SAFETY: this much is mapped, and the device touches it only during `copy`.
        unsafe { std::slice::from_raw_parts_mut(self.mapped, count.min(self.buffer.size) as usize) }
    }

    fn copy(&self, from: &DeviceBuffer, to: &DeviceBuffer, region: vk::BufferCopy) -> Result<()> {
        assert!(
            region.src_offset + region.size <= from.size
                && region.dst_offset + region.size <= to.size
        );
        // SAFETY: both buffers are borrowed, and the region lies inside both.
        unsafe {
            self.gpu.execute(self.control, |device, commands| {
                device.cmd_copy_buffer(commands, from.handle(), to.handle(), &[region]);
            })
        }
        .map(drop)
    }
}

fn pieces(memory: Memory<'_>, size: u64) -> impl Iterator<Item = (u64, Memory<'_>)> {
    (0..memory.size()).step_by(size as usize).filter_map(move |offset| {
        Some((offset, memory.slice(offset..memory.size().min(offset + size))?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn staging_prefers_cached_memory_that_the_buffer_allows() {
        let visible = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        let types = [Property::DEVICE_LOCAL, visible, visible | Property::HOST_CACHED]
            .map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
        let staging = |allowed| memory_type(&types, allowed, visible, Property::HOST_CACHED);
        assert_eq!([0b111, 0b011, 0b001].map(staging), [Some(2), Some(1), None]);
    }

    #[test]
    fn pieces_cover_a_buffer_once() {
        let mut bytes = [0; 10];
        let pieces = pieces(Memory::new(&mut bytes).unwrap(), 4);
        let spans: Vec<_> = pieces.map(|(offset, piece)| (offset, piece.size())).collect();
        assert_eq!(spans, [(0, 4), (4, 4), (8, 2)]);
    }
}
