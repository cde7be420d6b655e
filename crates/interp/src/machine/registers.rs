//! The registers of a workgroup.
//!
//! A value is visible only in its own region, where no lane is active that was not when it was
//! defined. So a step may spoil the inactive lanes of its result, and only exits have to merge.

use std::ops::{Index, IndexMut};

use spirula_base::Index as _;

use crate::lanes::{Bits, Lanes};
use crate::lanewise::Lanewise;
use crate::mask::Mask;
use crate::plan::{Move, Plan, Register};

pub struct Registers {
    storage: Vec<Lanes>,
    width: usize,
}

impl Registers {
    pub fn new(plan: &Plan) -> Self {
        Self { storage: vec![Lanes::default(); plan.register_count], width: plan.width }
    }

    /// Lets `write` overwrite the lanes of `result` while it reads other registers.
    #[inline(always)]
    pub fn write(&mut self, result: Register, write: impl FnOnce(&Self, &mut [u64])) {
        let width = self.width;
        let mut lanes = self[result].lend(width);
        write(self, &mut lanes);
        self[result].give_back(lanes);
    }

    /// Sets each lane of `mask`, in order, to what `value` gives for it.
    #[inline(always)]
    pub fn generate(
        &mut self,
        result: Register,
        mask: &Mask,
        mut value: impl FnMut(&Self, usize) -> u64,
    ) {
        self.write(result, |this, lanes| mask.for_each(|lane| lanes[lane] = value(this, lane)));
    }

    pub fn copy(&mut self, each: Move, mask: &Mask) {
        let (width, [from, to]) = (self.width, self.ends(each));
        to.assign(from.bits(), mask, width);
    }

    /// Copies, and if `keeps_others` does not spoil the lanes outside `mask`.
    pub fn carry(&mut self, each: Move, mask: &Mask, keeps_others: bool) {
        let (width, [from, to]) = (self.width, self.ends(each));
        match keeps_others {
            true => to.merge(from.bits(), mask, width),
            false => to.assign(from.bits(), mask, width),
        }
    }

    #[inline(always)]
    fn ends(&mut self, Move { from, to }: Move) -> [&mut Lanes; 2] {
        self.storage
            .get_disjoint_mut([from.index(), to.index()])
            .expect("registers that are live at once lie apart")
    }

    /// One loop across the gaps of a mask is quicker than a loop for each of its runs.
    #[inline(always)]
    pub fn compute(
        &mut self,
        function: &dyn Lanewise,
        [a, b, c]: [Register; 3],
        result: Register,
        mask: &Mask,
    ) {
        let (storage, width) = (&mut self.storage[..], self.width);
        let (a, b, c, result) = (a.index(), b.index(), c.index(), result.index());
        if let (Bits::Uniform(a), Bits::Uniform(b), Bits::Uniform(c)) =
            (storage[a].bits(), storage[b].bits(), storage[c].bits())
        {
            return storage[result].fill(function.once([a, b, c]));
        }
        storage[a].spread(width);
        storage[b].spread(width);
        storage[c].spread(width);
        let mut lanes = storage[result].lend(width);
        function.each(
            storage[a].each(),
            storage[b].each(),
            storage[c].each(),
            &mut lanes,
            mask.span(),
        );
        storage[result].give_back(lanes);
    }
}

impl Index<Register> for Registers {
    type Output = Lanes;

    #[inline(always)]
    fn index(&self, register: Register) -> &Lanes {
        &self.storage[register.index()]
    }
}

impl IndexMut<Register> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut Lanes {
        &mut self.storage[register.index()]
    }
}
