//! The registers of a workgroup.
//!
//! A value is visible only in its own region, where no lane is active that was not when it was
//! defined. So a step may spoil the inactive lanes of its result, and only exits have to merge.

use std::mem::take;
use std::ops::{Index, IndexMut};

use spirula_base::IndexVec;

use crate::lanes::{Bits, Lanes};
use crate::lanewise::Lanewise;
use crate::mask::Mask;
use crate::plan::{Move, Plan, Register, Slot};

pub struct Registers<'a> {
    slots: &'a IndexVec<Register, Slot>,
    storage: IndexVec<Slot, Lanes>,
    /// Room to spread out uniform operands beside varying ones.
    spread: [Vec<u64>; 3],
    width: usize,
}

impl<'a> Registers<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self {
            slots: &plan.slots,
            storage: std::iter::repeat_n(Lanes::default(), plan.slot_count).collect(),
            spread: [(); 3].map(|_| vec![0; plan.width]),
            width: plan.width,
        }
    }

    /// Lets `write` change `result` while it reads other registers.
    #[inline(always)]
    pub fn write(&mut self, result: Register, write: impl FnOnce(&Self, &mut Lanes)) {
        let mut lanes = take(&mut self[result]);
        write(self, &mut lanes);
        self[result] = lanes;
    }

    /// Sets each lane of `mask`, in order, to what `value` gives for it.
    #[inline(always)]
    pub fn generate(
        &mut self,
        result: Register,
        mask: &Mask,
        mut value: impl FnMut(&Self, usize) -> u64,
    ) {
        self.write(result, |this, lanes| {
            let lanes = lanes.overwrite(this.width);
            mask.lanes().for_each(|lane| lanes[lane] = value(this, lane));
        });
    }

    pub fn copy(&mut self, Move { from, to }: Move, mask: &Mask) {
        self.write(to, |this, lanes| lanes.assign(this[from].bits(), mask, this.width));
    }

    /// Copies without spoiling the lanes outside `mask`.
    pub fn merge(&mut self, Move { from, to }: Move, mask: &Mask) {
        self.write(to, |this, lanes| lanes.merge(this[from].bits(), mask, this.width));
    }

    #[inline(always)]
    pub fn compute(
        &mut self,
        function: &dyn Lanewise,
        operands: [Register; 3],
        arity: usize,
        result: Register,
        mask: &Mask,
    ) {
        let [a, b, c] = operands;
        match (self[a].bits(), self[b].bits(), self[c].bits()) {
            (Bits::Uniform(a), Bits::Uniform(b), Bits::Uniform(c)) => {
                self[result].fill(function.once([a, b, c]));
            }
            _ => self.compute_each(function, &operands[..arity], result, mask),
        }
    }

    fn compute_each(
        &mut self,
        function: &dyn Lanewise,
        operands: &[Register],
        result: Register,
        mask: &Mask,
    ) {
        for (&operand, spread) in operands.iter().zip(&mut self.spread) {
            if let uniform @ Bits::Uniform(_) = self.storage[self.slots[operand]].bits() {
                uniform.copy_to(spread, mask);
            }
        }
        self.write(result, |this, lanes| {
            let operand =
                |index: usize| match operands.get(index).map(|&operand| this[operand].bits()) {
                    Some(Bits::Varying(each)) => each,
                    _ => &this.spread[index],
                };
            function.each([operand(0), operand(1), operand(2)], lanes.overwrite(this.width), mask);
        });
    }
}

impl Index<Register> for Registers<'_> {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, register: Register) -> &Lanes {
        &self.storage[self.slots[register]]
    }
}

impl IndexMut<Register> for Registers<'_> {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut Lanes {
        &mut self.storage[self.slots[register]]
    }
}
