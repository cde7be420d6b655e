//! Bytes that many threads of a kernel read and write at once, behind bounds checks.

use std::marker::PhantomData;
use std::mem::offset_of;
use std::ops::{Deref, Range};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use memmap2::MmapRaw;
use spirula_base::{Error, Result};

/// A borrowed span of bytes that may be copied, shared and aliased, like a slice of atomics.
///
/// A read outside it gives zero and a write outside it is dropped. Scalars are 1, 2, 4 or 8
/// bytes, in the host's order. Generated code reads the fields.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Memory<'a> {
    start: *mut u8,
    size: u64,
    /// The device address of its start, or zero.
    address: u64,
    borrow: PhantomData<&'a [AtomicU8]>,
}

// SAFETY: no Rust reference leads to the bytes meanwhile, and any bits are valid there. Threads meet
// at one byte only in a kernel's atomics, or in a race of the kernel or the Vulkan program. Scalars are
// accessed as atomics, so that such a race can change only the bits that are read.
unsafe impl Send for Memory<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory<'_> {}

/// Evaluates `$body` with `$cell` as the atomic integer at an offset, or else `$otherwise`.
macro_rules! with_cell {
    ($memory:expr, $offset:expr, $bytes:expr, |$cell:ident| $body:expr, $otherwise:expr) => {
        match $bytes {
            1 => with_cell!(@as AtomicU8, $memory, $offset, |$cell| $body, $otherwise),
            2 => with_cell!(@as AtomicU16, $memory, $offset, |$cell| $body, $otherwise),
            4 => with_cell!(@as AtomicU32, $memory, $offset, |$cell| $body, $otherwise),
            _ => with_cell!(@as AtomicU64, $memory, $offset, |$cell| $body, $otherwise),
        }
    };
    (@as $atomic:ty, $memory:expr, $offset:expr, |$cell:ident| $body:expr, $otherwise:expr) => {
        match $memory.aligned::<$atomic>($offset) {
            Some(pointer) => {
                // SAFETY: `aligned` checked bounds and alignment, and any bits are a valid integer.
                let $cell = unsafe { &*pointer };
                $body
            }
            None => $otherwise,
        }
    };
}

impl<'a> Memory<'a> {
    /// The largest size. Offsets then fit in 31 bits, and a negative index is always outside.
    pub const LIMIT: u64 = 1 << 31;

    /// Where generated code finds the fields.
    pub const START_OFFSET: usize = offset_of!(Self, start);
    pub const SIZE_OFFSET: usize = offset_of!(Self, size);
    pub const ADDRESS_OFFSET: usize = offset_of!(Self, address);

    pub const EMPTY: Memory<'static> =
        Memory { start: std::ptr::dangling_mut(), size: 0, address: 0, borrow: PhantomData };

    pub fn new(bytes: &'a mut [u8]) -> Result<Self> {
        Self::check_size(bytes.len() as u64)?;
        Ok(Self {
            start: bytes.as_mut_ptr(),
            size: bytes.len() as u64,
            address: 0,
            borrow: PhantomData,
        })
    }

    /// # Safety
    /// For `'a`, the bytes can be read, no Rust reference leads to them, and those that are written
    /// through the result can be.
    pub unsafe fn from_raw(start: *mut u8, size: u64) -> Result<Self> {
        Self::check_size(size)?;
        Ok(Self { start, size, ..Memory::EMPTY })
    }

    pub fn check_size(size: u64) -> Result<()> {
        if size > Self::LIMIT {
            return Err(Error::unsupported(format!(
                "a buffer of {size} bytes is past the limit of 2 GiB"
            )));
        }
        Ok(())
    }

    pub fn at_address(self, address: u64) -> Self {
        Self { address, ..self }
    }

    pub fn address(self) -> u64 {
        self.address
    }

    pub fn size(self) -> u64 {
        self.size
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.start
    }

    /// The part in `range`, if all of that is inside. It has no device address.
    pub fn slice(self, range: Range<u64>) -> Option<Self> {
        let size = range.end.checked_sub(range.start).filter(|_| range.end <= self.size)?;
        Some(Self {
            start: self.start.wrapping_add(range.start as usize),
            size,
            address: 0,
            ..self
        })
    }

    pub fn overlaps(self, other: Memory) -> bool {
        let end = |memory: Memory| memory.start.addr() + memory.size as usize;
        self.start.addr() < end(other) && other.start.addr() < end(self)
    }

    #[inline(always)]
    fn holds(self, offset: u64, bytes: u32) -> bool {
        offset < self.size && u64::from(bytes) <= self.size - offset
    }

    #[inline(always)]
    fn aligned<T>(self, offset: u64) -> Option<*const T> {
        let pointer = self.start.wrapping_add(offset as usize).cast::<T>().cast_const();
        (self.holds(offset, size_of::<T>() as u32) && pointer.is_aligned()).then_some(pointer)
    }

    #[inline(always)]
    pub fn load(self, offset: u64, bytes: u32) -> u64 {
        with_cell!(
            self,
            offset,
            bytes,
            |cell| cell.load(Relaxed) as _,
            self.load_bytewise(offset, bytes)
        )
    }

    /// As [`Self::load`], with one test for a loop to repeat. It may refuse any scalar, but in an
    /// aligned memory only those that are outside or misaligned.
    #[inline(always)]
    pub fn load_quickly(self, offset: u64, bytes: u32) -> Option<u64> {
        let is_aligned = self.start.addr().is_multiple_of(bytes as usize);
        let count = if is_aligned { self.size / u64::from(bytes) } else { 0 };
        // The low bits of a misaligned offset come round to the top.
        (offset.rotate_right(bytes.ilog2()) < count).then(|| {
            let pointer = self.start.wrapping_add(offset as usize);
            // SAFETY: the offset is that of one of `count` aligned scalars, which are all inside.
            unsafe {
                match bytes {
                    1 => AtomicU8::from_ptr(pointer).load(Relaxed).into(),
                    2 => AtomicU16::from_ptr(pointer.cast()).load(Relaxed).into(),
                    4 => AtomicU32::from_ptr(pointer.cast()).load(Relaxed).into(),
                    8 => AtomicU64::from_ptr(pointer.cast()).load(Relaxed),
                    _ => unreachable!("no scalar has {bytes} bytes"),
                }
            }
        })
    }

    #[inline(always)]
    pub fn store(self, offset: u64, bytes: u32, bits: u64) {
        with_cell!(
            self,
            offset,
            bytes,
            |cell| cell.store(bits as _, Relaxed),
            self.store_bytewise(offset, bytes, bits)
        )
    }

    /// Atomically replaces a scalar with `update` of it, unless that is `None`, and gives the old one.
    pub fn update(self, offset: u64, bytes: u32, update: impl Fn(u64) -> Option<u64>) -> u64 {
        with_cell!(
            self,
            offset,
            bytes,
            |cell| cell
                .fetch_update(SeqCst, SeqCst, |old| update(old as _).map(|new| new as _))
                .unwrap_or_else(|old| old) as _,
            0
        )
    }

    #[cold]
    fn load_bytewise(self, offset: u64, bytes: u32) -> u64 {
        let indices = 0..if self.holds(offset, bytes) { u64::from(bytes) } else { 0 };
        indices.fold(0, |bits, index| bits | self.load(offset + index, 1) << (8 * index))
    }

    #[cold]
    fn store_bytewise(self, offset: u64, bytes: u32, bits: u64) {
        if self.holds(offset, bytes) {
            (0..u64::from(bytes))
                .for_each(|index| self.store(offset + index, 1, bits >> (8 * index)));
        }
    }

    /// Copies out as many bytes as `target` holds.
    pub fn read(self, target: &mut [u8]) {
        for (chunk, offset) in target.chunks_mut(8).zip((0..).step_by(8)) {
            match <&mut [u8; 8]>::try_from(&mut *chunk) {
                Ok(word) => *word = self.load(offset, 8).to_ne_bytes(),
                Err(_) => chunk
                    .iter_mut()
                    .zip(offset..)
                    .for_each(|(byte, at)| *byte = self.load(at, 1) as u8),
            }
        }
    }

    /// Copies in as much of `source` as fits. The two may overlap.
    pub fn copy_from(self, source: Memory) {
        // SAFETY: both hold that many bytes, and no reference leads to them. The copy is not atomic, but
        // it is made between dispatches: only a Vulkan program that misuses mapped memory can race with it.
        unsafe { std::ptr::copy(source.start, self.start, self.size.min(source.size) as usize) }
    }

    /// Copies in all of `source`.
    pub fn write(self, source: &[u8]) {
        for (chunk, offset) in source.chunks(8).zip((0..).step_by(8)) {
            match chunk.try_into() {
                Ok(word) => self.store(offset, 8, u64::from_ne_bytes(word)),
                Err(_) => chunk
                    .iter()
                    .zip(offset..)
                    .for_each(|(&byte, at)| self.store(at, 1, byte.into())),
            }
        }
    }
}

/// Zeroed bytes that kernels share with a host that has their address.
#[derive(Debug)]
pub struct SharedBytes(MmapRaw);

impl SharedBytes {
    pub fn zeroed(size: u64) -> Result<Self> {
        Memory::check_size(size)?;
        Ok(Self(crate::buffer::map(size)?.into()))
    }

    pub fn memory(&self) -> Memory<'_> {
        Memory { start: self.0.as_mut_ptr(), size: self.0.len() as u64, ..Memory::EMPTY }
    }
}

/// Zeroed words that threads share. They take up room only on the pages that are used.
#[derive(Debug)]
pub struct SharedWords(MmapRaw);

impl SharedWords {
    pub fn zeroed(count: usize) -> Result<Self> {
        Ok(Self(crate::buffer::map(8 * count as u64)?.into()))
    }
}

impl Deref for SharedWords {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is ours alone, starts on a page, and is reached only as atomics.
        unsafe { std::slice::from_raw_parts(self.0.as_mut_ptr().cast(), self.0.len() / 8) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Buffer;

    #[test]
    fn a_scalar_is_wholly_inside_or_not_at_all() {
        let mut buffer = Buffer::copy_of(&[1, 2, 3, 4, 5, 6, 7]).unwrap();
        let memory = Memory::new(&mut buffer).unwrap();
        assert_eq!(memory.load(3, 4), 0x0706_0504);
        assert_eq!(
            [memory.load(4, 4), memory.load(u64::MAX, 2), memory.load(u64::MAX - 3, 4)],
            [0; 3]
        );
        let quickly = |offset| memory.load_quickly(offset, 2);
        assert_eq!([4, 5, 6, u64::MAX - 1].map(quickly), [Some(0x0605), None, None, None]);
        assert_eq!(memory.slice(1..7).unwrap().load_quickly(0, 2), None);
        memory.store(4, 4, u64::MAX);
        memory.store(1, 2, 0x0909);
        assert_eq!(memory.update(0, 2, |old| Some(old + 1)), 0x0901);
        assert_eq!(memory.update(1, 2, |_| Some(0)), 0, "a misaligned atomic is outside");
        assert_eq!(*buffer, [2, 9, 9, 4, 5, 6, 7]);
    }
}
