//! Turns spirula's virtual addresses into a device's own, and back.
//!
//! [`Flow`] finds out from the code whether integers in memory become pointers, and [`Slots`] finds
//! from the types where the addresses of one dispatch are. A kernel is refused if it may get an
//! address in any other way, since a device follows a bad pointer without a check.

mod flow;
mod slots;

use std::collections::BTreeMap;

pub use flow::Flow;
pub use slots::Slots;
use spirula_runtime::Dispatch;

/// The addresses of one dispatch, once its buffers are on a device.
pub struct Translation<'a> {
    slots: Slots,
    dispatch: &'a Dispatch<'a>,
    to_device: AddressMap,
    to_host: AddressMap,
}

/// The start of each buffer in one address space, with its size and what goes with it.
struct AddressMap<T = u64>(BTreeMap<u64, (u64, T)>);

impl<T: Copy> AddressMap<T> {
    /// What goes with the buffer that holds `address` or ends at it, and the offset in that.
    fn locate(&self, address: u64) -> Option<(T, u64)> {
        let (start, &(size, value)) = self.0.range(..=address).next_back()?;
        Some((value, address - start)).filter(|&(_, offset)| offset <= size)
    }
}

impl AddressMap {
    /// Leaves what is in no buffer as it is.
    fn translate(&self, address: u64) -> u64 {
        self.locate(address).map_or(address, |(start, offset)| start + offset)
    }
}

impl<'a> Translation<'a> {
    /// `starts` are the device's addresses of the dispatch's buffers.
    pub fn new(slots: Slots, dispatch: &'a Dispatch, starts: impl Iterator<Item = u64>) -> Self {
        let (mut to_device, mut to_host) = (BTreeMap::new(), BTreeMap::new());
        for ((address, memory), start) in dispatch.buffers.iter().zip(starts) {
            to_device.insert(address.bits(), (memory.size(), start));
            to_host.insert(start, (memory.size(), address.bits()));
        }
        Self { slots, dispatch, to_device: AddressMap(to_device), to_host: AddressMap(to_host) }
    }

    pub fn push(&self) -> Vec<u8> {
        let mut push = self.dispatch.push.clone();
        for &offset in &self.slots.push {
            if let Some(bytes) = push[offset as usize..].first_chunk_mut() {
                *bytes = self.to_device.translate(u64::from_le_bytes(*bytes)).to_le_bytes();
            }
        }
        push
    }

    /// Translates the addresses in a copy of the piece of a buffer that begins at `start`.
    pub fn edit(&self, buffer: usize, start: u64, piece: &mut [u8]) {
        let (memory, span) = (self.dispatch.buffers[buffer].1, start..start + piece.len() as u64);
        let near = (buffer, start.saturating_sub(7))..(buffer, span.end);
        for &(_, offset) in self.slots.buffers.range(near) {
            let bytes = self.to_device.translate(memory.load(offset, 8)).to_le_bytes();
            for (at, byte) in (offset..).zip(bytes).filter(|(at, _)| span.contains(at)) {
                piece[(at - start) as usize] = byte;
            }
        }
    }

    /// Makes the addresses in the downloaded buffers virtual again.
    pub fn restore(&self) {
        for &(buffer, offset) in &self.slots.buffers {
            let memory = self.dispatch.buffers[buffer].1;
            memory.store(offset, 8, self.to_host.translate(memory.load(offset, 8)));
        }
    }
}
