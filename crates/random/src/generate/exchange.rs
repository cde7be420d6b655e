//! Barriers, and the data that the invocations of a workgroup pass each other between them.
//!
//! An exchange area is always fully written, and open to reading. Whatever changes it starts and
//! ends with a barrier.

use super::Generator;
use super::access::WORKGROUP_SCOPE;
use super::area::Role;
use super::branch::{Construct, ConstructKind};
use super::dice::when;
use super::index::Index;
use super::loops::{Counter, Form};
use super::ownership::Ownership;
use super::subgroup::SUBGROUP_SCOPE;
use super::types::{BOOL, Kind, Level, U32, uint};

const ACQUIRE_RELEASE: u32 = 0x8;
const BUFFER_MEMORY: u32 = 0x40;
const SHARED_MEMORY: u32 = 0x100;

impl Generator<'_> {
    pub fn barrier(&mut self) {
        self.barrier_of(WORKGROUP_SCOPE);
    }

    fn barrier_of(&mut self, scope: u32) {
        let mut exchanges =
            self.areas.iter().filter(|area| matches!(area.role, Role::Exchange { .. }));
        let buffers = when(exchanges.any(|area| !area.is_shared()), BUFFER_MEMORY);
        let semantics = uint(ACQUIRE_RELEASE | SHARED_MEMORY | buffers);
        self.effect("ControlBarrier", operands![uint(scope), uint(scope), semantics]);
    }

    /// Has the workgroup write every slot of its shared memory.
    pub fn fill_shared_memory(&mut self) {
        let shared: Vec<_> =
            (0..self.areas.len()).filter(|&area| self.areas[area].is_shared()).collect();
        // While they are filled, they are closed to reading.
        shared.iter().for_each(|&area| self.areas[area].role = Role::Output);
        for &area in &shared {
            let (length, id) = (self.areas[area].length, self.local_index());
            if length == self.plan.invocations() {
                self.fill(area, id);
                continue;
            }
            let counter = Counter {
                start: id.value,
                test: "ULessThan",
                end: uint(length),
                advance: "IAdd",
                step: uint(self.plan.invocations()),
                max: length - 1,
                level: Level::Varying,
            };
            self.counted(counter, Form::default(), |this, slot| this.fill(area, slot));
        }
        shared.iter().for_each(|&area| self.areas[area].role = Role::Exchange { rewriting: None });
        if !shared.is_empty() {
            self.barrier();
        }
    }

    fn fill(&mut self, area: usize, slot: Index) {
        let pointer = self.slot(area, slot);
        self.frame.indices.push(slot);
        let mut value = self.value(pointer.ty, Level::Varying, 1);
        self.frame.indices.pop();
        // A compiler may follow known bits through shared memory.
        if value.ty.kind == Kind::Int && self.dice.percent(25) {
            value = self.by("BitwiseAnd", value, 0x0f0f_0f0fu32);
        }
        let value = self.storable(value);
        self.store(pointer, value);
    }

    pub fn may_rewrite(&self) -> bool {
        self.together() && self.areas.iter().any(|area| area.role.is_at_rest())
    }

    /// Has each invocation store to its own slots, among `budget` other statements.
    pub fn rewrite(&mut self, budget: u32) {
        self.change(|this, area| {
            let ownership =
                Ownership::any(&this.dice, this.plan.invocations(), this.areas[area].length);
            this.areas[area].role = Role::Exchange { rewriting: Some(ownership) };
            this.update(area);
            this.frame.constructs.push(Construct { kind: ConstructKind::Phase, parted: false });
            this.block(budget);
            this.frame.constructs.pop();
        });
    }

    /// One of the usual patterns.
    pub fn exchange(&mut self) {
        let pattern = self.dice.weighted::<fn(&mut Self)>(&[
            (3, |this| this.rewrite(0)),
            (3, |this| this.change(Self::fill_own)),
            (2, |this| this.change(Self::announce)),
            (when(self.frame.scope.tangles, 2), |this| this.change(Self::leaders_report)),
            (when(self.frame.scope.repeats <= 8, 1), |this| this.change(Self::tree_sum)),
            (when(self.plan.atomics, 3), |this| this.change(Self::histogram)),
            (when(self.frame.scope.tangles, 2), |this| this.change(Self::subgroup_exchange)),
        ]);
        pattern(self);
    }

    /// Closes an area to readers while `work` changes it, and then reads from it.
    fn change(&mut self, work: impl FnOnce(&mut Self, usize)) {
        let Some(area) = self.any_area(|area| area.role.is_at_rest()) else { return };
        self.barrier();
        self.areas[area].role =
            Role::Exchange { rewriting: Some(Ownership::plain(self.plan.invocations())) };
        work(self, area);
        self.areas[area].role = Role::Exchange { rewriting: None };
        self.barrier();
        self.step(|this| {
            let slot = this.index_below(this.areas[area].length, Level::Varying);
            this.observe_slot(area, slot);
        });
    }

    fn observe_slot(&mut self, area: usize, slot: Index) {
        let pointer = self.slot(area, slot);
        let value = self.load(pointer);
        self.observe(value);
    }

    fn fill_own(&mut self, area: usize) {
        let id = self.local_index();
        self.fill(area, id);
    }

    /// One invocation stores to a slot whose place all agree on.
    fn announce(&mut self, area: usize) {
        let (id, speaker) =
            (self.local_index(), self.index_below(self.plan.invocations(), Level::Uniform));
        let slot = self.index_below(self.areas[area].length, Level::Uniform);
        let speaks = self.compare("IEqual", id.value, speaker.value);
        self.if_then(speaks, |this| this.fill(area, slot));
    }

    /// One lane of each subgroup stores to the subgroup's slot.
    fn leaders_report(&mut self, area: usize) {
        let leads = self.op("GroupNonUniformElect", BOOL, operands![uint(SUBGROUP_SCOPE)]);
        let slot = self.subgroup_id();
        self.if_then(leads, |this| this.fill(area, slot));
    }

    fn tree_sum(&mut self, area: usize) {
        let (id, half) = (self.local_index(), (1 << self.plan.invocations().ilog2()) / 2);
        let counter = Counter {
            start: uint(half),
            test: "UGreaterThan",
            end: uint(0),
            advance: "ShiftRightLogical",
            step: uint(1),
            max: half,
            level: Level::Uniform,
        };
        self.counted(counter, Form { lock_step: true, ..Form::default() }, |this, distance| {
            let takes_part = this.compare("ULessThan", id.value, distance.value);
            this.if_then(takes_part, |this| {
                let (port, partner) = (this.port(area), this.sum(id, distance));
                let [own, other] = [id, partner].map(|slot| {
                    let element = this.element(port, slot);
                    this.pointer(port, element)
                });
                let (a, b) = (this.load(own), this.load(other));
                let sum = this.add(a, b);
                let sum = this.storable(sum);
                this.store(own, sum);
            });
            this.barrier();
        });
    }

    fn histogram(&mut self, area: usize) {
        if self.areas[area].slot == U32 && !self.areas[area].aliased {
            self.accumulate(area, self.dice.pick(&["AtomicIAdd", "AtomicUMax", "AtomicXor"]));
        }
    }

    /// Only some subgroups pass values among their lanes, with barriers of their own.
    fn subgroup_exchange(&mut self, area: usize) {
        let (subgroup, id) = (self.subgroup_id(), self.local_index());
        // lavapipe takes any barrier for one of the workgroup, so there no subgroup may skip it.
        let idle = if self.plan.wide { self.dice.roll(0..3) } else { subgroup.max + 1 };
        let takes_part = self.compare("INotEqual", subgroup.value, uint(idle));
        self.if_then(takes_part, |this| {
            this.fill(area, id);
            this.barrier_of(SUBGROUP_SCOPE);
            let partner =
                this.by("BitwiseXor", id.value, this.dice.roll(1..this.plan.subgroup_size));
            let value = this.glsl("UMin", U32, &[partner, uint(id.max)]);
            this.observe_slot(area, Index { value, ..id });
        });
    }
}
