//! Control flow: plain branches where invocations agree, and masks where they may not.
//!
//! The same logic serves a construct inside a loop over the batches and a *wide* one around such
//! loops. They differ in the slots where values wait.

use spirula_base::Result;
use spirula_ir::op::Effects;
use spirula_ir::{Exit, Instruction, Kind, Label, Local, Op, Region, Scalar, Value};

use super::Vectorizer;
use super::group::Role;
use super::slots::{Merge, Slot, Slots};
use crate::abi::Frame;
use crate::analysis::Construct;
use crate::vector::{Block, Form, Nesting, Statement, Type, Variable};

/// An arm of up to this many pure operations runs whether or not a lane takes it.
const LIGHT_ARM: usize = 12;

#[derive(Clone)]
pub(super) struct Open {
    construct: Construct,
    /// Of a loop or a scope, and the block that a break from it leaves.
    target: Option<(Label, Block)>,
    results: Slots,
    /// The lanes that have got to the end, unless those are sure to be all that entered.
    arrived: Option<Slot>,
    merge: Merge,
    /// Of a loop: the slots of the parameters, and of the mask if that can change.
    next_iteration: Option<(Slots, Option<Variable>)>,
}

/// What the active lanes do at an exit.
#[derive(Clone, Copy)]
enum Onward {
    RunOffTheEnd,
    Leave(Block),
    /// They have returned, or wait for others, so the code goes on with those at the next landing.
    Stop,
}

impl Vectorizer<'_> {
    pub(super) fn region(&mut self, region: &Region) -> Result<()> {
        let roles = self.group_accesses(region);
        for (instruction, role) in region.instructions.iter().zip(roles) {
            let Kind::Operation(operation) = &instruction.kind else {
                self.construct(instruction)?;
                continue;
            };
            match operation.op.row().effects {
                Effects::None | Effects::Tangled => self.enter_batches(),
                _ => self.enter_after_barriers(),
            }
            match role {
                Role::Alone => self.operation(instruction, operation)?,
                Role::Loads(access) => self.load(&access),
                Role::Stores(access) => self.store(&access),
                Role::Grouped => {}
            }
            self.note_write(self.facts.writes(instruction, operation));
        }
        self.exit(&region.exit);
        Ok(())
    }

    fn construct(&mut self, instruction: &Instruction) -> Result<()> {
        let construct = self.facts.construct(instruction);
        if !construct.wide {
            self.enter_after_barriers();
        }
        let open = self.slots_for(instruction, construct);
        let (entered, was_partial) = (self.masks.active, self.masks.is_partial);
        self.constructs.push(open.clone());
        let is_partial = match &instruction.kind {
            Kind::If { condition, then, otherwise } if construct.diverges() => {
                self.split(*condition, [then, otherwise])?
            }
            Kind::If { condition, then, otherwise } => {
                self.branch(*condition, [then, otherwise])?
            }
            Kind::Scope { label, body } => self.scope(*label, body)?,
            Kind::Loop { label, parameters, initial, body, .. } => {
                self.repeat(*label, parameters, initial, body)?
            }
            _ => unreachable!("a flattened kernel has no calls, switches or opaque instructions"),
        };
        self.constructs.pop();
        (self.masks.active, self.masks.is_partial) =
            (entered, if construct.wide { is_partial } else { was_partial });
        match open.arrived {
            Some(Slot::PerBatch(arrived)) => self.resume_batches(arrived),
            Some(arrived) if construct.diverges() => {
                let arrived = self.read(arrived, false);
                self.narrow_to(arrived);
            }
            Some(arrived) => {
                self.masks.active = self.read(arrived, false);
                self.note_narrowing();
            }
            None => {}
        }
        self.define_from(&instruction.results, &open.results);
        Ok(())
    }

    fn slots_for(&mut self, instruction: &Instruction, construct: Construct) -> Open {
        let (wide, diverges) = (construct.wide, construct.diverges());
        let results = instruction
            .results
            .iter()
            .map(|&result| self.slot_for(result, wide, diverges))
            .collect();
        let tracks_lanes = if wide { diverges } else { construct.narrows };
        let arrived = tracks_lanes.then(|| self.slot(self.vector_of(Scalar::Bool), wide, true));
        let merge = if diverges { Merge::UnderMask } else { Merge::Overwrite };
        Open { construct, target: None, results, arrived, merge, next_iteration: None }
    }

    /// The loop that this is in, if that is inside the loop over the batches.
    pub(super) fn innermost_loop(&self) -> Option<Label> {
        let open = self.constructs.iter().rfind(|open| open.next_iteration.is_some())?;
        open.target.filter(|_| !open.construct.wide).map(|(label, _)| label)
    }

    fn innermost(&mut self) -> &mut Open {
        self.constructs.last_mut().expect("a construct is open")
    }

    /// Leaves the batches ahead of a wide construct, and tells whether masks are partial throughout it.
    fn start_construct(&mut self) -> bool {
        let construct = self.innermost().construct;
        if construct.wide {
            self.leave_batches();
            if construct.narrows || construct.diverges() {
                self.expect_partial_masks();
            }
        }
        self.masks.is_partial
    }

    fn branch(&mut self, condition: Value, arms: [&Region; 2]) -> Result<bool> {
        let known = self.facts.shape(condition).uniform_constant();
        let variable = self.b.declare(Type::one(Scalar::Bool));
        let wide = self.innermost().construct.wide;
        let slot = if wide { Slot::Common(variable) } else { Slot::Variable(variable) };
        self.assign(&[(slot, 1)], &[condition], Merge::Overwrite);
        let (entered, is_partial) = (self.masks.active, self.start_construct());
        let condition = self.read(slot, false);
        let mut arm = |region, taken_on| -> Result<Block> {
            (self.masks.active, self.masks.is_partial) = (entered, is_partial);
            self.b.open(Nesting::Plain);
            if known.is_none_or(|known| known == taken_on) {
                self.region(region)?;
            }
            Ok(self.b.close())
        };
        let (then, otherwise) = (arm(arms[0], 1)?, arm(arms[1], 0)?);
        self.b.push(Statement::If { condition, then, otherwise, likely: false });
        Ok(is_partial)
    }

    fn split(&mut self, condition: Value, arms: [&Region; 2]) -> Result<bool> {
        let wide = self.innermost().construct.wide;
        self.enter_batches();
        let taken = self.vector(condition);
        let masks = [taken, self.b.not(taken)]
            .map(|side| self.b.op(Op::LogicalAnd, self.masks.active, side));
        let waiting = masks.map(|mask| {
            let slot = wide.then(|| self.slot(self.vector_of(Scalar::Bool), true, true))?;
            self.write(slot, mask);
            Some(slot)
        });
        if wide {
            self.abandon_batches();
        }
        let merges = [Merge::Overwrite, Merge::Unless(condition)];
        for (((arm, mask), waiting), merge) in arms.into_iter().zip(masks).zip(waiting).zip(merges)
        {
            let landing = self.b.open(Nesting::Plain);
            self.masks.landings.push(landing);
            match waiting {
                Some(Slot::PerBatch(slot)) => self.resume_batches(slot),
                _ if is_light(arm) => self.masks.active = mask,
                _ => self.narrow_to(mask),
            }
            self.innermost().merge = if wide { Merge::UnderMask } else { merge };
            self.region(arm)?;
            self.masks.landings.pop();
            self.b.close_scope();
        }
        Ok(true)
    }

    fn scope(&mut self, label: Label, body: &Region) -> Result<bool> {
        let is_partial = self.start_construct();
        self.target_body(label, Nesting::Plain, |this| this.region(body))?;
        self.b.close_scope();
        Ok(is_partial)
    }

    fn repeat(
        &mut self,
        label: Label,
        parameters: &[Local],
        initial: &[Value],
        body: &Region,
    ) -> Result<bool> {
        let construct = self.innermost().construct;
        let slots: Vec<_> = parameters
            .iter()
            .map(|&parameter| self.slot_for(parameter, construct.wide, false))
            .collect();
        self.assign(&slots, initial, Merge::Overwrite);
        let is_partial = self.start_construct();
        let mask_changes = !construct.wide && (construct.diverges() || construct.narrows);
        let mask = mask_changes.then(|| self.b.variable(self.masks.active));
        self.innermost().next_iteration = Some((slots.clone(), mask));
        self.target_body(label, Nesting::Loop, |this| {
            this.loops.push((this.b.depth(), construct.writes));
            if !construct.is_brief {
                this.poll_cancellation();
            }
            if let Some(mask) = mask {
                this.masks.active = this.b.get(mask);
            }
            this.define_from(parameters, &slots);
            this.region(body)
        })?;
        self.loops.pop();
        self.b.close_loop();
        Ok(is_partial)
    }

    /// Opens the body of a loop or scope and fills it. If lanes wait at its end, that is a landing.
    fn target_body(
        &mut self,
        label: Label,
        nesting: Nesting,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (body, landings) = (self.b.open(nesting), self.masks.landings.len());
        self.innermost().target = Some((label, body));
        if self.innermost().construct.diverges() {
            self.masks.landings.push(body);
        }
        fill(self)?;
        self.masks.landings.truncate(landings);
        Ok(())
    }

    pub(super) fn poll_cancellation(&mut self) {
        let flag = self.frame_field(Scalar::I64, std::mem::offset_of!(Frame, cancelled));
        let cancelled = self.b.pinned(Form::Poll, &[flag], Type::one(Scalar::I8));
        let going_on = self.b.compare(Op::IEqual, cancelled, 0);
        self.b.break_unless(going_on, self.function);
    }

    fn exit(&mut self, exit: &Exit) {
        let wide = self.constructs.last().is_none_or(|around| around.construct.wide);
        let destination = match exit {
            Exit::Yield(_) => self.constructs.last(),
            Exit::Break(label, _) => {
                self.constructs.iter().rfind(|open| open.target.is_some_and(|it| it.0 == *label))
            }
            Exit::Return(_) | Exit::Unreachable => None,
        };
        let onward = match (exit, destination.cloned()) {
            (Exit::Yield(values), Some(Open { next_iteration: Some((parameters, mask)), .. })) => {
                self.assign(&parameters, values, Merge::Overwrite);
                mask.into_iter().for_each(|mask| self.b.set(mask, self.masks.active));
                Onward::RunOffTheEnd
            }
            (_, Some(destination)) => {
                self.arrive(&destination, exit.operands());
                match destination.target {
                    _ if destination.construct.diverges() => Onward::Stop,
                    Some((_, body)) => Onward::Leave(body),
                    None => Onward::RunOffTheEnd,
                }
            }
            (_, None) => Onward::Stop,
        };
        match (wide, onward) {
            (true, Onward::Stop) => self.abandon_batches(),
            (true, _) => self.leave_batches(),
            (false, _) => {}
        }
        let block = match onward {
            Onward::RunOffTheEnd => return,
            Onward::Leave(block) => block,
            Onward::Stop => self.landing(),
        };
        self.b.push(Statement::Break(block));
    }

    fn arrive(&mut self, destination: &Open, values: &[Value]) {
        self.assign(&destination.results, values, destination.merge);
        if let Some(arrived) = destination.arrived {
            self.enter_batches();
            let earlier = self.read(arrived, false);
            let all = self.b.op(Op::LogicalOr, earlier, self.masks.active);
            self.write(arrived, all);
        }
    }
}

fn is_light(arm: &Region) -> bool {
    let is_pure = |it: &Instruction| matches!(&it.kind, Kind::Operation(it) if it.op.row().effects == Effects::None);
    arm.instructions.len() <= LIGHT_ARM && arm.instructions.iter().all(is_pure)
}
