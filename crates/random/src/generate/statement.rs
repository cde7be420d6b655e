//! Chooses statements, and writes those that only compute.

use super::Generator;
use super::area::Role;
use super::dice::when;
use super::types::{Kind, Level};

impl Generator<'_> {
    /// Writes statements, about `budget` of them with those nested in others.
    pub fn block(&mut self, mut budget: u32) {
        let visible = self.frame.indices.len();
        while budget > 0 {
            let nests = budget > 1 && self.dice.roll(0..self.plan.nesting + 8) >= 8;
            let share = if nests { self.dice.roll(2..=budget) } else { 1 };
            self.step(|this| if nests { this.nest(share - 1) } else { this.simple_statement() });
            budget -= share;
        }
        self.frame.indices.truncate(visible);
    }

    fn nest(&mut self, budget: u32) {
        let statement = self.dice.weighted::<fn(&mut Self, u32)>(&[
            (5, Self::branch),
            (when(self.frame.scope.repeats <= 32, 5), Self::repeat),
            (2, Self::switch),
            (when(self.may_rewrite(), 3), Self::rewrite),
        ]);
        statement(self, budget);
    }

    fn simple_statement(&mut self) {
        let has = |wanted: fn(&Role) -> bool| self.areas.iter().any(|area| wanted(&area.role));
        let statement = self.dice.weighted::<fn(&mut Self)>(&[
            (5, Self::assign),
            (3, Self::compute),
            (2, Self::name_index),
            (4, Self::load_run),
            (3, Self::store_run),
            (when(has(Role::is_owned), 4), Self::update_own),
            (when(has(Role::is_counters), 3), Self::count),
            (when(self.frame.aggregate.is_some(), 6), Self::use_aggregate),
            (when(self.frame.scope.tangles, 6), Self::observe_subgroup),
            (when(!self.callable().is_empty(), 8), Self::call),
            (when(!self.frame.constructs.is_empty(), 4), Self::exit_if),
            (when(self.may_rewrite(), 6), Self::exchange),
            (when(self.plan.barriers && self.together(), 1), Self::barrier),
        ]);
        statement(self);
    }

    fn assign(&mut self) {
        let registers = self.frame.registers.iter().copied().enumerate().skip(1);
        let free = registers.filter(|&(index, register)| {
            !self.is_counter(index) && (register.level == Level::Varying || self.together())
        });
        let Some((index, register)) = self.dice.among(free) else { return self.compute() };
        let (old, level) = (self.read(index), register.level.min(self.any_level()));
        let new = self.value(register.ty, level, 2);
        let opcode = match register.ty.kind {
            Kind::Bool => "LogicalNotEqual",
            Kind::Int => self.dice.pick(&["IAdd", "IAdd", "ISub", "BitwiseXor"]),
            Kind::Float => "FAdd",
        };
        let new = if self.dice.percent(60) {
            self.binary(opcode, old, new)
        } else {
            self.observe(old);
            new
        };
        let new = self.settle(new);
        self.write(index, new);
    }

    fn compute(&mut self) {
        let value = match self.dice.percent(30) {
            true => self.index(Level::Varying, 3).value,
            false => self.value(self.any_type(), self.any_level(), 3),
        };
        self.observe(value);
    }

    /// Computes an index for the rest of the block to share.
    fn name_index(&mut self) {
        let index = self.index(self.any_level(), 2);
        self.frame.indices.push(index);
    }
}
