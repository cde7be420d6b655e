//! What a kernel is told from outside: built-in ids, push constants and specialization constants.

use std::collections::{BTreeMap, HashMap};

use super::Generator;
use super::dice::{Dice, when};
use super::index::Index;
use super::plan::Plan;
use super::types::{Level, Ty, U32, U64, Value, uint};
use super::writer::{Id, Operand, Writer};
use crate::Case;

/// The push constants are this many numbers, and then perhaps the addresses of the first buffers.
const PUSHED_NUMBERS: u32 = 8;
pub const PUSHED_ADDRESSES: usize = 8;

/// A value that a function computes once, at its start.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Input {
    Scalar(&'static str),
    Component(&'static str, u32),
    Pushed(u32),
    /// The workgroup's number in the grid.
    Group,
    /// The invocation's number in the grid.
    Invocation,
}

pub struct Inputs {
    pub push: Vec<u32>,
    pub constants: BTreeMap<u32, u32>,
    push_block: Id,
    built_ins: HashMap<&'static str, Id>,
}

impl Inputs {
    pub fn new(dice: &Dice, plan: &Plan, writer: &mut Writer) -> Self {
        let all = plan.invocations() * plan.group_count();
        let mut push: Vec<_> = (2..PUSHED_NUMBERS).map(|_| dice.factor()).collect();
        push.extend([dice.roll(1..=all), dice.roll(0..3)]);
        let mut members: Vec<_> =
            (0..PUSHED_NUMBERS).map(|at| (4 * at, Operand::Ty(U32))).collect();
        for buffer in (0..PUSHED_ADDRESSES).filter(|_| plan.addresses) {
            members.push((4 * push.len() as u32, U64.into()));
            push.extend([0, Case::address(buffer).allocation() as u32]);
        }
        let block = writer.block(&members);
        let push_block = writer.global("PushConstant", block);
        Self { push, constants: BTreeMap::new(), push_block, built_ins: HashMap::new() }
    }
}

impl Generator<'_> {
    /// One of the ids or other numbers from which indices are made.
    pub fn any_input(&mut self, level: Level) -> Index {
        let varies = level == Level::Varying;
        let input = self.dice.weighted::<fn(&mut Self) -> Index>(&[
            (when(varies, 12), Self::local_index),
            (when(varies, 10), Self::invocation),
            (when(varies, 10), |this| this.local_id(this.any_axis())),
            (when(varies, 10), |this| this.global_id(this.any_axis())),
            (when(varies && self.plan.subgroups, 6), Self::lane_id),
            (when(varies && self.plan.subgroups, 3), Self::subgroup_id),
            (3, |this| this.group_id(this.any_axis())),
            (3, |this| this.pushed(this.dice.roll(0..PUSHED_NUMBERS))),
            (1, |this| {
                let axis = this.any_axis();
                let max = this.plan.groups[axis as usize];
                this.input(Input::Component("NumWorkgroups", axis), max, Level::Uniform)
            }),
        ]);
        input(self)
    }

    /// Other push constants, which make an engine compile for any value of those that differ.
    pub fn decoys(&mut self) -> Vec<Vec<u32>> {
        let count = when(self.plan.wide, self.dice.weighted(&[(16, 0), (3, 1), (1, 4)]));
        let decoy = |distance| {
            let mut push = self.inputs.push.clone();
            push[..PUSHED_NUMBERS as usize].iter_mut().for_each(|number| *number += distance);
            push
        };
        (1..=count).map(decoy).collect()
    }

    fn any_axis(&self) -> u32 {
        let is_used = |axis: usize| self.plan.workgroup_size[axis] * self.plan.groups[axis] > 1;
        self.dice.weighted(&[(20, 0), (1 + when(is_used(1), 12), 1), (when(is_used(2), 8), 2)])
    }

    pub fn local_index(&mut self) -> Index {
        match self.plan.workgroup_size {
            [_, 1, 1] if self.plan.row_major => self.local_id(0),
            _ => self.id_below(Input::Scalar("LocalInvocationIndex"), self.plan.invocations()),
        }
    }

    fn local_id(&mut self, axis: u32) -> Index {
        let size = self.plan.workgroup_size[axis as usize];
        self.id_below(Input::Component("LocalInvocationId", axis), size)
    }

    fn global_id(&mut self, axis: u32) -> Index {
        self.id_below(Input::Component("GlobalInvocationId", axis), self.extent(axis))
    }

    fn group_id(&mut self, axis: u32) -> Index {
        let max = self.plan.groups[axis as usize] - 1;
        self.input(Input::Component("WorkgroupId", axis), max, Level::Uniform)
    }

    pub fn lane_id(&mut self) -> Index {
        self.id_below(Input::Scalar("SubgroupLocalInvocationId"), self.plan.subgroup_size)
    }

    pub fn subgroup_id(&mut self) -> Index {
        let count = self.plan.invocations().div_ceil(self.plan.subgroup_size);
        self.id_below(Input::Scalar("SubgroupId"), count)
    }

    pub fn invocation(&mut self) -> Index {
        self.id_below(Input::Invocation, self.plan.invocations() * self.plan.group_count())
    }

    pub fn group(&mut self) -> Index {
        self.input(Input::Group, self.plan.group_count() - 1, Level::Uniform)
    }

    fn extent(&self, axis: u32) -> u32 {
        self.plan.workgroup_size[axis as usize] * self.plan.groups[axis as usize]
    }

    /// A stride or divisor, which is exactly its `max`.
    pub fn factor(&mut self) -> Index {
        match self.dice.percent(20) {
            true => self.pushed(self.dice.roll(0..PUSHED_NUMBERS - 2)),
            false => self.known(self.dice.factor()),
        }
    }

    /// A number that the generator knows, as a constant, or in a way that the compiler learns later.
    pub fn known(&mut self, number: u32) -> Index {
        let member = (0..PUSHED_NUMBERS).find(|&at| self.inputs.push[at as usize] == number);
        match (self.dice.roll(0..20), member) {
            (0..5, Some(member)) => self.pushed(member),
            (5, _) => {
                let spec_id = self.inputs.constants.len() as u32;
                let id = self.writer.declare("SpecConstant", operands![U32, number / 2]);
                self.writer.decorate(operands![id, "SpecId", spec_id]);
                self.inputs.constants.insert(spec_id, number);
                Index { value: Value { ty: U32, operand: id.into() }, ..Index::constant(number) }
            }
            _ => Index::constant(number),
        }
    }

    fn pushed(&mut self, member: u32) -> Index {
        self.input(Input::Pushed(member), self.inputs.push[member as usize], Level::Uniform)
    }

    pub fn pushed_address(&mut self, buffer: usize) -> Value {
        self.load_pushed(U64, PUSHED_NUMBERS + buffer as u32)
    }

    fn load_pushed(&mut self, ty: Ty, member: u32) -> Value {
        let pointer = self.writer.pointer("PushConstant", ty);
        let pointer =
            self.define("AccessChain", operands![pointer, self.inputs.push_block, uint(member)]);
        self.op("Load", ty, operands![pointer])
    }

    pub fn built_in(&mut self, name: &'static str, ty: Ty) -> Value {
        let variable = *self.inputs.built_ins.entry(name).or_insert_with(|| {
            let variable = self.writer.global("Input", ty);
            self.writer.decorate(operands![variable, "BuiltIn", name]);
            variable
        });
        self.op("Load", ty, operands![variable])
    }

    fn id_below(&mut self, input: Input, bound: u32) -> Index {
        self.input(input, bound - 1, Level::Varying)
    }

    fn input(&mut self, input: Input, max: u32, level: Level) -> Index {
        if !self.frame.inputs.contains_key(&input) {
            let start = self.frame.body.len();
            let value = self.compute_input(input);
            self.frame.prologue.extend(self.frame.body.drain(start..));
            self.frame.inputs.insert(input, value);
        }
        Index { value: self.frame.inputs[&input], max, level }
    }

    fn compute_input(&mut self, input: Input) -> Value {
        match input {
            Input::Scalar(name) => self.built_in(name, U32),
            Input::Component(name, axis) => {
                let vector = self.built_in(name, U32.times(3));
                self.lane(vector, axis)
            }
            Input::Pushed(member) => self.load_pushed(U32, member),
            Input::Group => {
                let ids = [0, 1, 2].map(|axis| self.group_id(axis));
                self.flatten(&ids)
            }
            Input::Invocation if self.plan.row_major => {
                let ids = [0, 1, 2].map(|axis| self.global_id(axis));
                self.flatten(&ids)
            }
            Input::Invocation => {
                let ids = [self.local_index(), self.group()];
                self.flatten(&ids)
            }
        }
    }

    /// The number of a point in a grid, given its coordinates with the fastest first.
    fn flatten(&mut self, ids: &[Index]) -> Value {
        let mut number = ids[0];
        for &id in ids[1..].iter().filter(|id| id.max > 0) {
            let start = self.product(id, Index::constant(number.max + 1));
            number = self.sum(start, number);
        }
        number.value
    }
}
