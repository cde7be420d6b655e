//! Ifs, switches, and the exits from them: break, continue and return.

use std::collections::BTreeSet;

use super::Generator;
use super::types::{Level, Ty, Value};
use super::writer::{Id, Operand};

#[derive(Clone, Copy, Default)]
pub struct Scope {
    /// Whether every branch and loop on the way here was uniform.
    pub uniform: bool,
    /// Whether subgroup operations are allowed.
    pub tangles: bool,
    /// The most times that the loops around this point run it.
    pub repeats: u32,
}

/// A jump from a block, with the registers' values at its end.
#[derive(Clone)]
pub struct Edge {
    pub block: Id,
    pub values: Vec<Value>,
}

/// A block that is yet to be written, and the jumps to it so far.
pub struct Target {
    pub label: Id,
    pub edges: Vec<Edge>,
}

pub struct Construct {
    pub kind: ConstructKind,
    /// Whether some invocations may have skipped to its end without the others.
    pub parted: bool,
}

pub enum ConstructKind {
    /// A `lock_step` loop may hold barriers, so all invocations have to leave it at once.
    Loop {
        merge: Target,
        next: Target,
        counter: usize,
        lock_step: bool,
    },
    Switch {
        merge: Target,
    },
    /// Code between two barriers, which nothing may leave.
    Phase,
}

#[derive(Clone, Copy)]
enum Exit {
    Break,
    /// To the loop at this depth.
    Continue(usize),
    Return,
}

impl Construct {
    pub fn counter(&self) -> Option<usize> {
        if let ConstructKind::Loop { counter, .. } = self.kind { Some(counter) } else { None }
    }
}

impl Generator<'_> {
    /// Whether all the invocations of the workgroup are here, or none.
    pub fn together(&self) -> bool {
        let frame = &self.frame;
        frame.scope.uniform && !frame.parted && frame.constructs.iter().all(|it| !it.parted)
    }

    pub fn branch(&mut self, budget: u32) {
        let (level, first) = (self.any_level(), self.dice.roll(budget.div_ceil(2)..=budget));
        let condition = self.condition(level);
        let leaver = self.dice.roll(0..6);
        let arm = |budget, leaves| {
            move |this: &mut Self| {
                this.block(budget);
                !(leaves && this.step(Self::exit) == Some(true))
            }
        };
        let otherwise = (first < budget).then(|| arm(budget - first, leaver == 1));
        self.if_else(condition, level, arm(first, leaver == 0), otherwise);
    }

    pub fn exit_if(&mut self) {
        let level = self.any_level();
        let condition = self.condition(level);
        self.if_else(condition, level, |this| !this.exit(), None::<fn(&mut Self) -> bool>);
    }

    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let then = |this: &mut Self| {
            then(this);
            true
        };
        self.if_else(condition, Level::Varying, then, None::<fn(&mut Self) -> bool>);
    }

    /// `condition ? then : otherwise`, which computes `then` only if it is needed.
    pub fn guarded(
        &mut self,
        condition: Value,
        otherwise: Value,
        then: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let (header, mut taken) = (self.frame.block, vec![]);
        self.if_then(condition, |this| taken = operands![then(this), this.frame.block]);
        self.op("Phi", otherwise.ty, [taken, operands![otherwise, header]].concat())
    }

    /// Each arm says whether it reaches its end. At least one has to.
    fn if_else(
        &mut self,
        condition: Value,
        level: Level,
        then: impl FnOnce(&mut Self) -> bool,
        otherwise: Option<impl FnOnce(&mut Self) -> bool>,
    ) {
        let [yes, no, merge] = self.labels();
        let (header, outer) = (self.edge(), self.frame.scope);
        self.frame.scope.uniform &= level == Level::Uniform;
        self.effect("SelectionMerge", operands![merge, "None"]);
        let no = if otherwise.is_some() { no } else { merge };
        self.effect("BranchConditional", operands![condition, yes, no]);
        self.join(Target { label: yes, edges: vec![header.clone()] });
        let mut edges = Vec::from_iter(then(self).then(|| self.jump(merge)));
        if let Some(otherwise) = otherwise {
            self.join(Target { label: no, edges: vec![header] });
            edges.extend(otherwise(self).then(|| self.jump(merge)));
        } else {
            edges.push(header);
        }
        self.frame.scope = outer;
        self.join(Target { label: merge, edges });
    }

    pub fn switch(&mut self, budget: u32) {
        let (level, count) = (self.any_level(), self.dice.roll(1..=budget.min(4)));
        let selector = self.index_below(count + 3, level).value;
        let selector = self.convert(selector, Ty::int(self.any_width()));
        let (header, outer, merge) = (self.edge(), self.frame.scope, self.writer.id());
        let cases: Vec<_> = (0..count).map(|_| self.writer.id()).collect();
        let default = if self.dice.percent(60) { self.dice.pick(&cases) } else { merge };
        self.effect("SelectionMerge", operands![merge, "None"]);
        self.effect("Switch", [operands![selector, default], self.case_table(&cases)].concat());

        self.frame.scope.uniform &= level == Level::Uniform;
        // Vulkan leaves it open whether invocations with different selectors meet in a case.
        self.frame.scope.tangles &= level == Level::Uniform || self.plan.wide;
        let edges = Vec::from_iter((default == merge).then(|| header.clone()));
        let kind = ConstructKind::Switch { merge: Target { label: merge, edges } };
        self.frame.constructs.push(Construct { kind, parted: false });
        let mut fallen = None;
        for (index, &label) in cases.iter().enumerate() {
            self.join(Target {
                label,
                edges: fallen.take().into_iter().chain([header.clone()]).collect(),
            });
            self.block(budget / count);
            match cases.get(index + 1) {
                Some(&next) if self.dice.percent(35) => fallen = Some(self.jump(next)),
                Some(_) if self.dice.percent(20) && self.exit() => {}
                _ => self.break_out(),
            }
        }
        self.frame.scope = outer;
        if let Some(Construct { kind: ConstructKind::Switch { merge }, .. }) =
            self.frame.constructs.pop()
        {
            self.join(merge);
        }
    }

    /// One or two different values for each case, in the order of the cases.
    fn case_table(&self, cases: &[Id]) -> Vec<Operand> {
        let mut free = BTreeSet::from_iter(0..2 * cases.len() as u32);
        let mut table = Vec::new();
        for &label in cases {
            for _ in 0..self.dice.pick(&[1, 1, 1, 2]) {
                let number = self.dice.among(free.iter().take(3).copied()).expect("each has two");
                free.remove(&number);
                table.extend(operands![number, label]);
            }
        }
        table
    }

    /// Ends the block with an exit, and says so, if there is one that keeps the barriers uniform.
    fn exit(&mut self) -> bool {
        let Some(exit) = self.dice.among(self.exits()) else { return false };
        let parts = !self.together();
        match exit {
            Exit::Return => {
                self.frame.parted |= parts;
                self.leave_function();
            }
            Exit::Break => {
                self.frame.constructs.last_mut().expect("a break is in a construct").parted |=
                    parts;
                self.break_out();
            }
            Exit::Continue(depth) => {
                let (edge, construct) = (self.edge(), &mut self.frame.constructs[depth]);
                construct.parted |= parts;
                if let ConstructKind::Loop { next, .. } = &mut construct.kind {
                    next.edges.push(edge);
                    let label = next.label;
                    self.jump(label);
                }
            }
        }
        true
    }

    /// The exits that are allowed here, the likelier ones twice.
    fn exits(&self) -> Vec<Exit> {
        let constructs = &self.frame.constructs;
        let can_leave = |construct: &Construct| match construct.kind {
            ConstructKind::Loop { lock_step, .. } => !lock_step || self.together(),
            ConstructKind::Switch { .. } => true,
            ConstructKind::Phase => false,
        };
        let mut exits = Vec::from_iter(constructs.iter().all(can_leave).then_some(Exit::Return));
        if constructs.last().is_some_and(can_leave) {
            exits.extend([Exit::Break; 2]);
        }
        let outer =
            constructs.iter().rposition(|it| !matches!(it.kind, ConstructKind::Switch { .. }));
        if let Some(depth) = outer.filter(|&depth| constructs[depth].counter().is_some()) {
            exits.extend([Exit::Continue(depth); 2]);
        }
        exits
    }

    fn break_out(&mut self) {
        let edge = self.edge();
        if let Some(ConstructKind::Loop { merge, .. } | ConstructKind::Switch { merge }) =
            self.frame.constructs.last_mut().map(|construct| &mut construct.kind)
        {
            merge.edges.push(edge);
            let label = merge.label;
            self.jump(label);
        }
    }

    pub fn edge(&self) -> Edge {
        Edge { block: self.frame.block, values: self.frame.values.clone() }
    }

    pub fn jump(&mut self, label: Id) -> Edge {
        self.effect("Branch", operands![label]);
        self.edge()
    }

    /// Starts a block, with a phi for each register on which the jumps to it disagree.
    pub fn join(&mut self, Target { label, edges }: Target) {
        self.start_block(label);
        for register in 0..self.frame.values.len() {
            let first = edges[0].values[register];
            self.frame.values[register] = if edges.iter().all(|it| it.values[register] == first) {
                first
            } else {
                self.op("Phi", first.ty, phi_operands(&edges, register))
            };
        }
    }
}

pub fn phi_operands(edges: &[Edge], register: usize) -> Vec<Operand> {
    edges.iter().flat_map(|edge| operands![edge.values[register], edge.block]).collect()
}
