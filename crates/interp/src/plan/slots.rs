//! Lets registers share storage, so that the lanes in use stay in the processor's cache.
//!
//! This is a linear scan. The machine runs the arms of a branch in the plan's order, so only a loop
//! can reach a step after a later one. Time is the number of registers made so far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use spirula_base::{Index, IndexVec};

use super::{Block, Move, Plan, Register, Step};

/// The number that a register has in the finished plan.
type Slot = Register;

const FOREVER: usize = usize::MAX;

#[derive(Default)]
pub struct Allocator {
    last_uses: IndexVec<Register, usize>,
    /// The loops that are being planned, outermost first.
    loops: Vec<OpenLoop>,
    slots: IndexVec<Register, Slot>,
    slot_count: usize,
}

struct OpenLoop {
    start: usize,
    /// Made before the loop and used in it, so needed until it ends.
    visitors: Vec<Register>,
}

impl Allocator {
    pub fn temporary(&mut self) -> Register {
        self.last_uses.push(self.now() + 1)
    }

    /// A register with a slot of its own.
    pub fn permanent(&mut self) -> Register {
        self.last_uses.push(FOREVER)
    }

    /// Notes that the step being planned reads or writes `register`.
    pub fn touch(&mut self, register: Register) {
        self.last_uses[register] = self.last_uses[register].max(self.now());
        let older_loops = self.loops.partition_point(|open| open.start <= register.index());
        if let Some(open) = self.loops.get_mut(older_loops) {
            open.visitors.push(register);
        }
    }

    pub fn open_loop(&mut self) {
        self.loops.push(OpenLoop { start: self.now(), visitors: Vec::new() });
    }

    pub fn close_loop(&mut self) {
        let closed = self.loops.pop().expect("a loop is open");
        closed.visitors.into_iter().for_each(|register| self.touch(register));
    }

    /// Gives slots to the new registers. No later function shares them, since it may be called.
    pub fn finish_function(&mut self) {
        let (mut live, mut free) = (BinaryHeap::new(), Vec::new());
        for time in self.slots.len()..self.now() {
            while let Some(&Reverse((last_use, slot))) = live.peek()
                && last_use <= time
            {
                live.pop();
                free.push(slot);
            }
            let last_use = self.last_uses[Register::new(time)];
            let reused = if last_use == FOREVER { None } else { free.pop() };
            let slot = reused.unwrap_or(Slot::new(self.slot_count));
            self.slot_count = self.slot_count.max(slot.index() + 1);
            self.slots.push(slot);
            live.push(Reverse((last_use, slot)));
        }
    }

    /// Replaces each register with its slot.
    pub fn finish(&self, plan: &mut Plan) {
        plan.register_count = self.slot_count;
        let inputs = plan.inputs.iter_mut().map(|(register, _)| register);
        inputs.chain(&mut plan.workgroup_id).for_each(|register| self.rename(register));
        plan.start.iter_mut().for_each(|step| self.rename_in_step(step));
        plan.functions.values_mut().for_each(|block| self.rename_in_block(block));
    }

    fn rename(&self, register: &mut Register) {
        *register = self.slots[*register];
    }

    fn rename_in_step(&self, Step { action, .. }: &mut Step) {
        action.registers().into_iter().for_each(|register| self.rename(register));
        action.blocks().iter_mut().for_each(|block| self.rename_in_block(block));
    }

    fn rename_in_block(&self, block: &mut Block) {
        block.steps.iter_mut().for_each(|step| self.rename_in_step(step));
        let moved = block.moves.iter_mut().flat_map(|Move { from, to }| [from, to]);
        moved.for_each(|register| self.rename(register));
    }

    fn now(&self) -> usize {
        self.last_uses.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_reused_after_its_last_use_or_the_loop_around_that() {
        let mut allocator = Allocator::default();
        let outer = allocator.temporary();
        allocator.open_loop();
        allocator.touch(outer);
        let inner = [allocator.temporary(), allocator.temporary()];
        allocator.close_loop();
        let (constant, later) = (allocator.permanent(), allocator.temporary());
        allocator.finish_function();
        let slot = |register| allocator.slots[register].index();
        assert_eq!([outer, inner[0], inner[1], constant].map(slot), [0, 1, 1, 2]);
        assert!(slot(later) < 2);
    }
}
