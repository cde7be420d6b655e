//! The variables of which each invocation has its own.
//!
//! A variable is cut into cells as wide as its widest scalar, and each cell lies across the lanes
//! as a register does. The usual access, to one whole cell in all lanes, is then a plain copy.

use spirula_ir::Scalar;

use crate::lanes::{Bits, Lanes};
use crate::mask::Mask;
use crate::plan::{Plan, PrivateVariable};
use crate::pointer;

pub struct PrivateMemory {
    /// By memory number.
    variables: Vec<PrivateVariable>,
    pub cells: Vec<Lanes>,
    width: usize,
}

impl PrivateMemory {
    pub fn new(plan: &Plan) -> Self {
        let cells = vec![Lanes::default(); plan.cell_count()];
        Self { variables: plan.private_variables.clone(), cells, width: plan.width }
    }

    pub fn clear(&mut self, variable: usize, mask: &Mask) {
        for cell in &mut self.cells[self.variables[variable].cells()] {
            cell.merge(Bits::Uniform(0), mask, self.width);
        }
    }

    /// See [`PrivateVariable::whole_cell`].
    #[inline(always)]
    pub fn whole_cell(&mut self, address: u64, bytes: u32) -> Option<&mut Lanes> {
        let (number, offset) = pointer::split(address);
        Some(&mut self.cells[self.variables.get(number)?.whole_cell(offset, bytes)?])
    }

    #[inline]
    pub fn load(&mut self, address: u64, bytes: u32, lane: usize) -> u64 {
        match self.find(address, bytes) {
            Some((cell, start, room)) if bytes <= room => {
                cell.bits().lane(lane) >> (8 * start) & ones(bytes)
            }
            Some(_) => (0..u64::from(bytes))
                .fold(0, |bits, index| bits | self.load(address + index, 1, lane) << (8 * index)),
            None => 0,
        }
    }

    #[inline]
    pub fn store(&mut self, address: u64, bytes: u32, lane: usize, bits: u64) {
        let width = self.width;
        match self.find(address, bytes) {
            Some((cell, start, room)) if bytes <= room => {
                let (cell, changed) = (&mut cell.edit(width)[lane], ones(bytes) << (8 * start));
                *cell = *cell & !changed | bits << (8 * start) & changed;
            }
            Some(_) => (0..u64::from(bytes))
                .for_each(|index| self.store(address + index, 1, lane, bits >> (8 * index))),
            None => {}
        }
    }

    /// See [`PrivateVariable::find`].
    #[inline(always)]
    fn find(&mut self, address: u64, bytes: u32) -> Option<(&mut Lanes, u32, u32)> {
        let (number, offset) = pointer::split(address);
        let (cell, start, room) = self.variables.get(number)?.find(offset, bytes)?;
        Some((&mut self.cells[cell], start, room))
    }
}

fn ones(bytes: u32) -> u64 {
    Scalar::Int(8 * bytes as u8).mask()
}
