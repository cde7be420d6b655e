//! Walks a plan for one workgroup after another.

mod access;
mod private;
mod product;
mod registers;
mod subgroup;

use std::mem::take;
use std::sync::atomic::{Ordering, fence};

use spirula_base::{IndexVec, Location, Result};
use spirula_runtime::printf::Format;
use spirula_runtime::{Control, Dispatch, Memory};

use crate::lanes::Bits;
use crate::mask::Mask;
use crate::plan::{Action, Arms, Block, Input, Join, Move, Plan, Register, Step};
use crate::pointer;
use private::PrivateMemory;
pub use product::Workspace;
pub use registers::Registers;
pub use subgroup::combine;

/// What all the workgroups of a dispatch share.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub dispatch: &'a Dispatch<'a>,
    /// As in [`Bound`](spirula_runtime::Bound), whose lifetime cannot be shortened.
    pub bindings: &'a [&'a [Memory<'a>]],
    pub allocations: &'a [Memory<'a>],
    pub push: Memory<'a>,
    pub control: &'a Control,
}

impl Launch<'_> {
    /// Binds a dispatch, and lends `work` its launch.
    pub fn with<T>(
        plan: &Plan,
        dispatch: &Dispatch,
        control: &Control,
        work: impl FnOnce(Launch) -> Result<T>,
    ) -> Result<T> {
        let (bound, mut push) = (plan.interface.bind(dispatch)?, dispatch.push.clone());
        let bindings = &Vec::from_iter(bound.bindings.iter().map(|it| &it[..]));
        let (allocations, push) = (&bound.allocations, Memory::new(&mut push)?);
        work(Launch { dispatch, bindings, allocations, push, control })
    }
}

/// Watches a machine at work. A step that owns blocks has theirs between its `before` and `after`.
pub trait Observer {
    fn before(&mut self, _: &Machine, _: &Step) {}

    fn after(&mut self, _: &Machine, _: &Step) {}

    /// The active lanes took a value out of a block. If `keeps_others`, some had done so before.
    fn moved(&mut self, _: &Machine, _: Move, _keeps_others: bool) {}

    /// An iteration or a call starts. An error stops the workgroup.
    fn poll(&mut self, _: &Machine) -> Result<()> {
        Ok(())
    }
}

impl Observer for () {}

pub struct Machine<'a> {
    plan: &'a Plan,
    pub launch: Launch<'a>,
    pub registers: Registers,
    private: PrivateMemory,
    workgroup_memory: Memory<'a>,
    /// The memories of the shared space, by number.
    pub shared: Vec<Memory<'a>>,
    /// The lanes that take the next step. It is empty only between an exit and a join.
    pub active: Mask,
    waiting: IndexVec<Join, Mask>,
    workspace: Workspace,
}

impl<'a> Machine<'a> {
    pub fn new(plan: &'a Plan, launch: Launch<'a>, workgroup_memory: Memory<'a>) -> Self {
        let mut machine = Self {
            plan,
            launch,
            registers: Registers::new(plan),
            private: PrivateMemory::new(plan),
            workgroup_memory,
            shared: vec![Memory::EMPTY],
            active: Mask::default(),
            waiting: std::iter::repeat_n(Mask::default(), plan.join_count).collect(),
            workspace: Workspace::new(),
        };
        plan.inputs.iter().for_each(|(register, input)| machine.provide(*register, input));
        machine
    }

    fn provide(&mut self, register: Register, input: &Input) {
        let mut add = |memories: &[Memory<'a>], offset| {
            self.shared.extend(memories);
            pointer::new(self.shared.len() - memories.len(), offset)
        };
        let part = |whole: Memory<'a>, range| [whole.slice(range).unwrap_or(Memory::EMPTY)];
        let bits = match *input {
            Input::LocalIndex => {
                let lanes = self.registers[register].overwrite(self.plan.width);
                return lanes.iter_mut().zip(0..).for_each(|(lane, index)| *lane = index);
            }
            Input::Constant(bits) => bits,
            Input::Undefined(_) => 0,
            Input::GroupCount(axis) => self.launch.dispatch.groups[axis].into(),
            Input::Push(_, size) => add(&part(self.launch.push, 0..size), 0),
            Input::Workgroup(_, ref range) => add(&part(self.workgroup_memory, range.clone()), 0),
            Input::Binding { index, array } => {
                let descriptors = self.launch.bindings[index];
                add(descriptors, if array { descriptors.len() as u64 } else { 0 })
            }
        };
        self.registers[register].fill(bits);
    }

    pub fn run_workgroup(&mut self, index: u64, observer: &mut impl Observer) -> Result<()> {
        let id = self.launch.dispatch.group_id(index);
        for (register, coordinate) in self.plan.workgroup_id.into_iter().zip(id) {
            self.registers[register].fill(coordinate.into());
        }
        let memory = self.workgroup_memory;
        (0..memory.size()).step_by(8).for_each(|offset| memory.store(offset, 8, 0));
        self.active = Mask::full(self.plan.width);
        self.plan.start.iter().try_for_each(|step| self.step(step, observer))
    }

    /// Runs a block, after which no lane is active.
    fn block(&mut self, block: &Block, observer: &mut impl Observer) -> Result<()> {
        for step in &block.steps {
            self.step(step, observer)?;
            if self.active.is_empty() {
                return Ok(());
            }
        }
        let keeps_others = !self.waiting[block.join].is_empty();
        for &each in &block.moves {
            self.registers.carry(each, &self.active, keeps_others);
            observer.moved(self, each, keeps_others);
        }
        self.waiting[block.join].join(take(&mut self.active));
        Ok(())
    }

    #[inline(always)]
    fn step(&mut self, step: &Step, observer: &mut impl Observer) -> Result<()> {
        observer.before(self, step);
        match step.action {
            Action::Compute { ref function, operands, result } => {
                self.registers.compute(&**function, operands, result, &self.active);
            }
            Action::Copy(each) => self.registers.copy(each, &self.active),
            Action::Clear(variable) => self.private.clear(variable, &self.active),
            Action::Load { access, result } => self.load(access, result),
            Action::Store { access, value } => self.store(access, value),
            Action::LoadCell { cell, result } => {
                self.registers[result].assign(
                    self.private.cells[cell].bits(),
                    &self.active,
                    self.plan.width,
                );
            }
            Action::StoreCell { cell, value } => {
                self.private.cells[cell].merge(
                    self.registers[value].bits(),
                    &self.active,
                    self.plan.width,
                );
            }
            Action::Atomic { access, ref update, operands, result } => {
                self.atomic(access, &**update, operands, result);
            }
            Action::ArrayLength { pointer, offset, stride, result } => {
                self.array_length(pointer, offset, stride, result);
            }
            Action::DeviceAddress { pointer, result } => self.device_address(pointer, result),
            // The lanes are in step already, so this only orders memory for other workgroups.
            Action::Barrier => fence(Ordering::SeqCst),
            Action::Subgroup { ref exchange, value, result } => {
                self.exchange(exchange, value, result)
            }
            Action::Print { ref format, ref scalars } => self.print(format, scalars),
            Action::Multiply(ref product) => self.multiply(product),
            Action::Probe(_) => {}
            Action::Branch { selector, ref arms, end } => {
                self.branch(selector, arms, observer)?;
                self.resume(end);
            }
            Action::Scope { ref body, end } => {
                self.block(body, observer)?;
                self.resume(end);
            }
            Action::Loop { ref body, again, end } => {
                while !self.active.is_empty() {
                    self.poll(step.location, observer)?;
                    self.block(body, observer)?;
                    self.resume(again);
                }
                self.resume(end);
            }
            Action::Call { function, end } => {
                // Calls that fan out can take as long as any loop.
                self.poll(step.location, observer)?;
                self.block(&self.plan.functions[function], observer)?;
                self.resume(end);
            }
        }
        observer.after(self, step);
        Ok(())
    }

    fn resume(&mut self, join: Join) {
        self.active = take(&mut self.waiting[join]);
    }

    fn branch(
        &mut self,
        selector: Register,
        arms: &Arms,
        observer: &mut impl Observer,
    ) -> Result<()> {
        let selector = self.registers[selector].bits();
        let each = match (selector.common(&self.active), selector) {
            (Some(bits), _) | (_, Bits::Uniform(bits)) => {
                return self.block(&arms.blocks[arms.choose(bits)], observer);
            }
            (None, Bits::Varying(each)) => each,
        };
        let masks = self.active.split(each, arms.blocks.len(), |bits| arms.choose(bits));
        for (block, mask) in arms.blocks.iter().zip(masks).filter(|(_, mask)| !mask.is_empty()) {
            self.active = mask;
            self.block(block, observer)?;
        }
        Ok(())
    }

    /// Stops if the dispatch is cancelled, and says where it had got to.
    #[inline]
    fn poll(&self, location: Location, observer: &mut impl Observer) -> Result<()> {
        observer.poll(self)?;
        self.launch.control.check().map_err(|error| error.at(location.place(&self.plan.sources)))
    }

    fn print(&self, format: &Format, scalars: &[Register]) {
        for lane in self.active.lanes() {
            let bits = scalars.iter().map(|&scalar| self.registers[scalar].bits().lane(lane));
            self.launch.control.print(&format.render(&bits.collect::<Vec<_>>()));
        }
    }
}
