//! Loops. Each has a counter that ends it, whatever else may end it sooner.

use super::Generator;
use super::branch::{Construct, ConstructKind, Edge, Target, phi_operands};
use super::index::Index;
use super::types::{Level, Value, uint};
use super::writer::{Id, Instruction};

/// `for (i = start; test(i, end); i = advance(i, step))`
#[derive(Clone, Copy)]
pub struct Counter {
    pub start: Value,
    pub test: &'static str,
    pub end: Value,
    pub advance: &'static str,
    pub step: Value,
    /// The largest value that the body sees.
    pub max: u32,
    pub level: Level,
}

/// The ways in which a loop can differ from a plain `for`.
#[derive(Clone, Copy, Default)]
pub struct Form {
    /// All invocations leave at once, so it may hold barriers.
    pub lock_step: bool,
    pub tests_last: bool,
    /// A condition on data has to hold as well.
    pub also_while: bool,
    /// The continue block loads something.
    pub busy_latch: bool,
}

impl Generator<'_> {
    pub fn repeat(&mut self, budget: u32) {
        let trips = self.dice.pick(&[2, 3, 4, 4, 5, 8, 16]).min(64 / self.frame.scope.repeats);
        let level = if self.dice.percent(40) { Level::Uniform } else { self.any_level() };
        let (counter, survives_a_first_trip) = self.counter(level, trips);
        let form = Form {
            lock_step: self.together() && level == Level::Uniform && self.dice.percent(65),
            tests_last: survives_a_first_trip && self.dice.percent(25),
            also_while: self.dice.percent(15),
            busy_latch: self.dice.percent(10),
        };
        self.frame.scope.repeats *= trips;
        let last = self.counted(counter, form, |this, index| {
            this.frame.indices.push(index);
            this.block(budget);
            this.frame.indices.pop();
        });
        self.frame.scope.repeats /= trips;
        if self.dice.percent(40) {
            self.observe(last);
        }
    }

    /// A counter of at most `trips` steps, and whether it also ends if its first test is skipped.
    fn counter(&mut self, level: Level, trips: u32) -> (Counter, bool) {
        let count = match self.dice.percent(45) {
            true => Index::constant(trips),
            false => self.index_below(trips + 1, level),
        };
        let (start, end, step, max) = (uint(0), count.value, uint(1), count.max.saturating_sub(1));
        let test = self.dice.pick(&["ULessThan", "SLessThan"]);
        let plain = Counter { start, test, end, advance: "IAdd", step, max, level };
        match self.dice.roll(0..10) {
            0..4 => (plain, true),
            4 => {
                let test = self.dice.pick(&["SGreaterThan", "UGreaterThan", "INotEqual"]);
                let (start, end, max) = (count.value, uint(0), count.max);
                (
                    Counter { start, test, end, advance: "ISub", max, ..plain },
                    test == "SGreaterThan",
                )
            }
            5 => {
                let Index { value: start, max, .. } = self.index_below(1 << trips, level);
                let (end, advance) = (uint(0), "ShiftRightLogical");
                (Counter { start, test: "INotEqual", end, advance, max, ..plain }, true)
            }
            6 => {
                // It may wrap around on the way.
                let (start, step) = (self.index(level, 2), self.factor());
                let span = self.product(count, step);
                let Index { value: end, max, .. } = self.sum(start, span);
                let (start, step) = (start.value, step.value);
                (Counter { start, test: "INotEqual", end, step, max, ..plain }, false)
            }
            _ => {
                let (start, step) = (self.index_below(1024, level), self.factor());
                let mut end = self.index_below(step.max * trips + 1, level);
                if self.dice.percent(50) {
                    end = self.sum(start, end);
                }
                let max = start.max.max(end.max.saturating_sub(1));
                (
                    Counter { start: start.value, end: end.value, step: step.value, max, ..plain },
                    true,
                )
            }
        }
    }

    /// Writes a loop, and gives the counter's last value.
    pub fn counted(
        &mut self,
        counter: Counter,
        form: Form,
        body: impl FnOnce(&mut Self, Index),
    ) -> Value {
        let [header, top, first, next, merge] = self.labels();
        let [mut next, mut merge] = [next, merge].map(|label| Target { label, edges: Vec::new() });
        let (register, outer) = (self.add_register(counter.start, counter.level), self.frame.scope);
        self.frame.scope.uniform &= form.lock_step;
        let entry = self.jump(header);
        self.start_block(header);
        let (phis_at, phis) = (self.frame.body.len(), self.name_phis());
        let hint = self.dice.pick(&["None", "None", "None", "Unroll", "DontUnroll"]);
        self.effect("LoopMerge", operands![merge.label, next.label, hint]);
        self.jump(top);
        self.start_block(top);
        if !form.tests_last {
            self.test(register, counter, form, first, &mut merge);
            self.start_block(first);
        }

        let kind =
            ConstructKind::Loop { merge, next, counter: register, lock_step: form.lock_step };
        self.frame.constructs.push(Construct { kind, parted: false });
        let value = self.read(register);
        body(self, Index { value, max: counter.max, level: counter.level });
        (merge, next) = match self.frame.constructs.pop().map(|construct| construct.kind) {
            Some(ConstructKind::Loop { merge, next, .. }) => (merge, next),
            _ => unreachable!("the body closes what it opens"),
        };
        next.edges.push(self.jump(next.label));

        self.join(next);
        if form.busy_latch {
            self.step(Self::load_run);
        }
        let value = self.read(register);
        let value = self.binary(counter.advance, value, counter.step);
        self.write(register, value);
        if form.tests_last {
            self.test(register, counter, form, header, &mut merge);
        } else {
            self.jump(header);
        }
        self.write_phis(phis_at, phis, [entry, self.edge()]);

        self.frame.scope = outer;
        self.join(merge);
        let last = self.read(register);
        self.frame.registers.pop();
        self.frame.values.pop();
        last
    }

    /// Goes on to `stay`, or leaves the loop.
    fn test(
        &mut self,
        register: usize,
        counter: Counter,
        form: Form,
        stay: Id,
        merge: &mut Target,
    ) {
        let value = self.read(register);
        let mut stays = self.compare(counter.test, value, counter.end);
        if form.also_while {
            let more = self.condition(if form.lock_step { Level::Uniform } else { Level::Varying });
            stays = self.binary("LogicalAnd", stays, more);
        }
        self.effect("BranchConditional", operands![stays, stay, merge.label]);
        merge.edges.push(self.edge());
    }

    /// Makes each SSA register the result of a phi that is written once the back edge is known.
    fn name_phis(&mut self) -> Vec<(usize, Id)> {
        let registers: Vec<_> =
            (0..self.frame.values.len()).filter(|&it| self.is_ssa(it)).collect();
        let name = |register| {
            let id = self.writer.id();
            let value: &mut Value = &mut self.frame.values[register];
            value.operand = id.into();
            (register, id)
        };
        registers.into_iter().map(name).collect()
    }

    fn write_phis(&mut self, at: usize, phis: Vec<(usize, Id)>, edges: [Edge; 2]) {
        let phis = phis.into_iter().map(|(register, id)| {
            let ty = operands![edges[0].values[register].ty];
            let operands = [ty, phi_operands(&edges, register)].concat();
            Instruction { result: Some(id), opcode: "Phi", operands }
        });
        self.frame.body.splice(at..at, phis);
    }
}
