//! Loads, stores and atomics. Lanes go in order, so the last write to a place wins.

use spirula_runtime::Memory;

use super::Machine;
use crate::lanes::Bits;
use crate::lanewise::Lanewise;
use crate::mask::Mask;
use crate::plan::{Access, Register};
use crate::pointer::{self, Space};

impl Access {
    #[inline(always)]
    fn address(self, pointer: u64) -> u64 {
        pointer.wrapping_add(self.offset)
    }

    /// The address, if it is the same in all the lanes of `mask`.
    #[inline(always)]
    fn common_address(self, pointers: Bits, mask: &Mask) -> Option<u64> {
        pointers.common(mask).map(|pointer| self.address(pointer))
    }
}

/// The memory that an address names among `memories`, and the offset into it.
#[inline(always)]
fn locate<'a>(memories: &[Memory<'a>], address: u64) -> (Memory<'a>, u64) {
    let (number, offset) = pointer::split(address);
    (memories.get(number).copied().unwrap_or(Memory::EMPTY), offset)
}

impl Machine<'_> {
    #[inline]
    pub(super) fn load(&mut self, access: Access, result: Register) {
        let Self { registers, private, active, plan, .. } = self;
        let common = access.common_address(registers[access.pointer].bits(), active);
        let memories = match access.space {
            Space::Shared => &self.shared,
            Space::Physical => &self.launch.bound.allocations,
            Space::Private => {
                return match common.and_then(|address| private.whole_cell(address, access.bytes)) {
                    Some(cell) => registers[result].assign(cell.bits(), active, plan.width),
                    None => registers.generate(result, active, |registers, lane| {
                        let pointer = registers[access.pointer].bits().lane(lane);
                        private.load(access.address(pointer), access.bytes, lane)
                    }),
                };
            }
        };
        let load = |address| {
            let (memory, offset) = locate(memories, address);
            memory.load(offset, access.bytes)
        };
        match common {
            Some(address) => registers[result].fill(load(address)),
            None => registers.write(result, |registers, lanes| {
                let (pointers, lanes) =
                    (registers[access.pointer].bits(), lanes.overwrite(plan.width));
                active
                    .lanes()
                    .for_each(|lane| lanes[lane] = load(access.address(pointers.lane(lane))));
            }),
        }
    }

    #[inline]
    pub(super) fn store(&mut self, access: Access, value: Register) {
        let Self { registers, private, active, plan, .. } = self;
        let (pointers, values) = (registers[access.pointer].bits(), registers[value].bits());
        let address = |lane| access.address(pointers.lane(lane));
        let memories = match access.space {
            Space::Shared => &self.shared,
            Space::Physical => &self.launch.bound.allocations,
            Space::Private => {
                let common = access.common_address(pointers, active);
                return match common.and_then(|address| private.whole_cell(address, access.bytes)) {
                    Some(cell) => cell.merge(values, active, plan.width),
                    None => active.lanes().for_each(|lane| {
                        private.store(address(lane), access.bytes, lane, values.lane(lane));
                    }),
                };
            }
        };
        active.lanes().for_each(|lane| {
            let (memory, offset) = locate(memories, address(lane));
            memory.store(offset, access.bytes, values.lane(lane));
        });
    }

    pub(super) fn atomic(
        &mut self,
        access: Access,
        update: &dyn Lanewise,
        operands: [Register; 2],
        result: Register,
    ) {
        let Self { registers, private, active, shared, launch, .. } = self;
        registers.generate(result, active, |registers, lane| {
            let address = access.address(registers[access.pointer].bits().lane(lane));
            let [a, b] = operands.map(|operand| registers[operand].bits().lane(lane));
            let memories = match access.space {
                Space::Shared => &*shared,
                Space::Physical => &launch.bound.allocations,
                Space::Private if !address.is_multiple_of(access.bytes.into()) => return 0,
                Space::Private => {
                    let old = private.load(address, access.bytes, lane);
                    private.store(address, access.bytes, lane, update.once([old, a, b]));
                    return old;
                }
            };
            let (memory, offset) = locate(memories, address);
            memory.update(offset, access.bytes, |old| Some(update.once([old, a, b])))
        });
    }

    pub(super) fn array_length(
        &mut self,
        pointer: Register,
        offset: u64,
        stride: u64,
        result: Register,
    ) {
        let length = |pointer| {
            let (memory, start) = locate(&self.shared, pointer);
            memory
                .size()
                .saturating_sub(start)
                .saturating_sub(offset)
                .checked_div(stride)
                .unwrap_or(0)
        };
        match self.registers[pointer].bits().common(&self.active) {
            Some(pointer) => self.registers[result].fill(length(pointer)),
            None => self.registers.generate(result, &self.active, |registers, lane| {
                length(registers[pointer].bits().lane(lane))
            }),
        }
    }
}
