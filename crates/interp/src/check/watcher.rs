//! The state of the checks on one thread, and which of them sees each step.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirula_base::{Error, ErrorKind, Result};
use spirula_runtime::Dispatch;

use super::dispatch::Checked;
use super::footprint::Extents;
use super::log::{Calls, Log};
use super::memories::{Home, Memories};
use super::progress::Progress;
use super::race::{History, Order, TIME_LIMIT};
use super::shadow::{PrivateTaints, SharedTaints};
use super::taint::Taint;
use super::trace::Tracer;
use crate::lanes::Bits;
use crate::machine::{Machine, Observer, Registers};
use crate::plan::notes::{Class, Note, OriginId};
use crate::plan::{Action, Input, Move, Plan, Step};

pub struct Watcher<'a> {
    pub plan: &'a Plan,
    pub memories: &'a Memories<'a>,
    pub log: Log<'a>,
    /// One for each of the machine's registers.
    pub taints: Registers,
    pub private: PrivateTaints<'a>,
    pub shared: SharedTaints,
    /// The calls that were under way when each origin last tainted a value.
    pub origin_calls: FxHashMap<OriginId, Calls>,
    pub order: Order<'a>,
    pub shared_history: History,
    /// When each workgroup so far began, if they run in order.
    pub starts: Option<Vec<u64>>,
    /// For each lane of the present access, its offset in its memory's home.
    pub offsets: Vec<u64>,
    pub extents: Extents,
    pub stop: Option<Stop>,
    progress: Progress,
    tracer: Option<Tracer<'a>>,
}

/// Why the checks end early.
#[derive(Clone, Copy)]
pub enum Stop {
    OutOfSteps,
    /// Workgroups race, so they have to run in order.
    NeedsOrder,
}

impl<'a> Watcher<'a> {
    pub fn new(
        checked: &'a Checked,
        memories: &'a Memories<'a>,
        dispatch: &'a Dispatch<'a>,
        times: Range<u64>,
        is_in_order: bool,
    ) -> Result<Self> {
        let (Checked { program, plan, .. }, options) = (checked, checked.checker.options);
        let mut taints = Registers::new(plan);
        for &(register, ref input) in &plan.inputs {
            if let &Input::Undefined(origin) = input {
                taints[register].fill(Taint::whole(origin).0);
            }
        }
        let cell_bytes = plan.notes.narrowest_write[Class::Workgroup as usize].unwrap_or(1);
        let traced = options.trace.and_then(|trace| trace.resolve(program, dispatch).ok());
        Ok(Self {
            plan,
            memories,
            log: Log::new(program, dispatch),
            taints,
            private: PrivateTaints::new(plan),
            shared: SharedTaints::new(plan),
            origin_calls: FxHashMap::default(),
            order: Order::new(plan, times),
            shared_history: History::new(
                &plan.notes,
                Class::Workgroup,
                plan.workgroup_bytes,
                cell_bytes,
                false,
            )?,
            starts: is_in_order.then(Vec::new),
            offsets: vec![0; plan.width],
            extents: Extents::default(),
            stop: None,
            progress: Progress::new(options.max_steps),
            tracer: traced.map(|(group, lane)| Tracer::new(program, memories, group, lane)),
        })
    }

    pub fn start_workgroup(&mut self, index: u64) {
        self.log.group = index;
        self.progress.restart();
        let start = self.order.start_workgroup();
        self.starts.iter_mut().for_each(|starts| starts.push(start));
        for region in self.memories.shared.iter().filter(|it| it.home == Home::Workgroup) {
            self.shared.reset(region.start, region.size, region.unset.is_none());
        }
    }

    pub fn finish_workgroup(&mut self, machine: &Machine) -> Result<Option<Stop>> {
        self.tracer.iter_mut().for_each(|tracer| tracer.flush(machine));
        if !self.order.has_time_left() {
            let limit = format!(
                "the limit is 2^{} workgroups, barriers and subgroup operations, shared among the threads",
                TIME_LIMIT.ilog2()
            );
            return Err(
                Error::unsupported("this dispatch has too many barriers to check").with_note(limit)
            );
        }
        Ok(self.stop.take())
    }
}

impl Observer for Watcher<'_> {
    #[inline(always)]
    fn before(&mut self, machine: &Machine, step: &Step) {
        self.progress.count(&machine.active, 1);
        if let Some(tracer) = &mut self.tracer {
            tracer.before(machine, step, &self.log);
        }
        match step.action {
            Action::Store { access, value } => self.store(machine, step, access, value),
            Action::Branch { selector, .. } => self.branch(machine, step, selector),
            Action::Loop { .. } => self.progress.open(step.location, self.log.calls.len()),
            Action::Call { function, .. } => self.log.calls.push((function, step.location)),
            _ => {}
        }
    }

    #[inline(always)]
    fn after(&mut self, machine: &Machine, step: &Step) {
        let (active, width) = (&machine.active, self.plan.width);
        match step.action {
            Action::Compute { ref function, operands, result } => {
                self.compute(machine, step, &**function, operands, result);
            }
            Action::Copy(each) => self.taints.copy(each, active),
            Action::DeviceAddress { pointer: from, result: to } => {
                self.taints.copy(Move { from, to }, active)
            }
            Action::ArrayLength { result, .. } => self.taints[result].fill(0),
            Action::Clear(number) => {
                let unset = self.plan.notes.variables[&number].unset;
                let taint = Bits::Uniform(unset.map_or(Taint::CLEAN, Taint::whole).0);
                for cell in &mut self.private.cells[self.plan.private_variables[number].cells()] {
                    cell.merge(taint, active, width);
                }
            }
            Action::LoadCell { cell, result } => {
                self.taints[result].assign_briefly(self.private.cells[cell].bits(), active, width);
            }
            Action::StoreCell { cell, value } => {
                self.private.cells[cell].merge(self.taints[value].bits(), active, width);
            }
            Action::Load { access, result } => self.load(machine, step, access, result),
            Action::Atomic { access, ref update, operands, result } => {
                self.atomic(machine, step, access, &**update, operands, result);
            }
            Action::Barrier => {
                let Some(&Note::Barrier { execution, fence }) = step.note.as_deref() else {
                    unreachable!()
                };
                self.barrier(active, step, execution, fence);
            }
            Action::Subgroup { ref exchange, value, result } => {
                self.exchange(machine, step, exchange, value, result);
            }
            Action::Multiply(ref product) => {
                self.progress.count(active, product.results.len() * product.tiles.depth);
                self.product(machine, step, product);
            }
            Action::Probe(ref probe) => self.probe(machine, step, probe),
            Action::Loop { .. } => self.progress.close(),
            Action::Call { .. } => _ = self.log.calls.pop(),
            Action::Store { .. }
            | Action::Print { .. }
            | Action::Branch { .. }
            | Action::Scope { .. } => {}
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.after(machine, step, &self.log, &self.taints);
        }
    }

    #[inline]
    fn moved(&mut self, machine: &Machine, each: Move, keeps_others: bool) {
        self.taints.carry(each, &machine.active, keeps_others);
    }

    #[inline]
    fn poll(&mut self, machine: &Machine) -> Result<()> {
        // A loop may have no steps of its own.
        self.progress.count(&machine.active, 1);
        if self.progress.is_spent() && self.stop.is_none() {
            self.progress.blame(&mut self.log, machine.active.span().start);
            self.stop = Some(Stop::OutOfSteps);
        }
        self.stop.map_or(Ok(()), |_| Err(Error::new(ErrorKind::Cancelled, "the checks have ended")))
    }
}
