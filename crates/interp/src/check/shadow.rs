//! The taints of what is in private and workgroup memory. A buffer has none: to store there is to use.

use spirula_ir::Scalar;

use super::taint::Taint;
use crate::lanes::Lanes;
use crate::plan::Plan;
use crate::plan::notes::OriginId;
use crate::pointer;

/// A taint for each lane of each cell.
pub struct PrivateTaints<'a> {
    plan: &'a Plan,
    pub cells: Vec<Lanes>,
}

impl<'a> PrivateTaints<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, cells: vec![Lanes::default(); plan.cell_count()] }
    }

    /// The cell of a scalar that is in bounds, the cell's width, and the scalar's start and width in it.
    pub fn find(&self, address: u64, bytes: u32) -> Option<(usize, [u32; 3])> {
        let (number, offset) = pointer::split(address);
        let variable = self.plan.private_variables.get(number)?;
        let (cell, start, room) = variable.find(offset, bytes)?;
        Some((cell, [variable.cell_bytes, start, bytes.min(room)].map(|bytes| 8 * bytes)))
    }

    pub fn load(&self, address: u64, bytes: u32, lane: usize) -> Taint {
        self.find(address, bytes).map_or(Taint::CLEAN, |(cell, [whole, start, width])| {
            Taint(self.cells[cell].bits().lane(lane)).part(whole, start, width)
        })
    }

    pub fn store(&mut self, address: u64, bytes: u32, lane: usize, taint: Taint) {
        let Some((cell, [whole, start, width])) = self.find(address, bytes) else { return };
        let old = Taint(self.cells[cell].bits().lane(lane));
        let new = old.with_part(whole, start, width, taint);
        if new != old {
            self.cells[cell].edit(self.plan.width)[lane] = new.0;
        }
    }
}

/// A taint for each byte of workgroup memory.
pub struct SharedTaints {
    /// With room to read eight at any byte.
    states: Vec<u8>,
    /// Of the bytes that are `TAINTED`.
    taints: Vec<Taint>,
}

const CLEAN: u8 = 0;
const UNSET: u8 = 1;
const TAINTED: u8 = 2;

impl SharedTaints {
    pub fn new(plan: &Plan) -> Self {
        Self { states: vec![CLEAN; plan.workgroup_bytes as usize + 8], taints: Vec::new() }
    }

    pub fn reset(&mut self, start: u64, size: u64, is_set: bool) {
        self.states[start as usize..][..size as usize].fill(if is_set { CLEAN } else { UNSET });
    }

    #[inline(always)]
    pub fn is_clean(&self, offset: u64, bytes: u32) -> bool {
        let states = self.states[offset as usize..].first_chunk().expect("there is room for eight");
        u64::from_le_bytes(*states) & Scalar::Int(8 * bytes as u8).mask() == 0
    }

    pub fn load(&self, offset: u64, bytes: u32, unset: Option<OriginId>) -> Taint {
        (0..bytes).fold(Taint::CLEAN, |so_far, index| {
            let at = (offset + u64::from(index)) as usize;
            let byte = match self.states[at] {
                CLEAN => return so_far,
                UNSET => unset.map_or(Taint::CLEAN, Taint::whole),
                _ => self.taints[at],
            };
            so_far.with_part(8 * bytes, 8 * index, 8, byte)
        })
    }

    #[inline]
    pub fn store(&mut self, offset: u64, bytes: u32, taint: Taint) {
        let range = offset as usize..offset as usize + bytes as usize;
        if taint != Taint::CLEAN && taint.index_outside().is_none() {
            self.taints.resize(self.states.len(), Taint::CLEAN);
            for (at, start) in range.zip((0..).step_by(8)) {
                self.taints[at] = taint.part(8 * bytes, start, 8);
                self.states[at] = if self.taints[at] == Taint::CLEAN { CLEAN } else { TAINTED };
            }
        } else if !self.is_clean(offset, bytes) {
            self.states[range].fill(CLEAN);
        }
    }
}
