//! Turns a flattened kernel into vector code in which invocations are lanes.
//!
//! The function that results runs a row of workgroups. Barriers cut a workgroup into loops over
//! its batches of lanes. A value whose [`Shape`] is affine is held as its first lane alone.

mod address;
mod arithmetic;
mod atomic;
mod control;
mod cover;
mod dot;
mod exchange;
mod group;
mod load;
mod masks;
mod plan;
mod serial;
mod slots;
mod store;
mod stream;
mod subgroup;

use std::mem::offset_of;

use rustc_hash::FxHashMap;
use spirula_base::{IndexVec, Result};
use spirula_ir::op::Semantics;
use spirula_ir::{Instruction, Local, Op, Operation, Scalar, Value};
use spirula_runtime::printf::Format;

use crate::abi::{self, Frame};
use crate::analysis::{Aliases, Analysis};
use crate::target::Target;
use crate::vector::{Block, Builder, Code, Nesting, Node, Statement, Type};

struct Vectorizer<'a> {
    facts: &'a Analysis<'a>,
    target: Target,
    b: Builder,
    values: IndexVec<Local, Option<Node>>,
    dot_sums: FxHashMap<Value, dot::DotSum>,
    /// The `f32`s that some `f16`s were loaded as too. What goes unused is pruned.
    widened: FxHashMap<Node, Node>,
    group_id: [Node; 3],
    masks: masks::Masks,
    /// The constructs around the instruction being translated, outermost first.
    constructs: Vec<control::Open>,
    /// The depth of each loop among them, and what it writes.
    loops: Vec<(usize, Aliases)>,
    /// A break from this ends the function.
    function: Block,
    formats: Vec<Format>,
}

/// The code, and the formats that its calls of [`Frame::print`] refer to.
pub fn vectorize(facts: &Analysis, target: Target) -> Result<(Code, Vec<Format>)> {
    let mut b = Builder::new(facts.batches, facts.storages.scratch_bytes);
    let function = b.open(Nesting::Plain);
    let [first, end, y, z] = [abi::FIRST_X, abi::END_X, abi::Y, abi::Z].map(|index| {
        let parameter = b.parameter(index);
        b.convert(Op::UConvert, parameter, Scalar::I32)
    });
    let x = b.open_counted(first);
    let scratch = b.scratch();
    b.fill(scratch, facts.storages.shared_bytes, Scalar::I8, 0);
    let workgroup = b.open(Nesting::Plain);
    let mut this = Vectorizer {
        facts,
        target,
        values: facts.function.locals.types.table(None),
        dot_sums: FxHashMap::default(),
        widened: FxHashMap::default(),
        group_id: [x.1, y, z],
        masks: masks::Masks::new(&mut b, facts.lanes, workgroup),
        constructs: Vec::new(),
        loops: vec![(b.depth(), Aliases::ALL)],
        function,
        formats: Vec::new(),
        b,
    };
    this.poll_cancellation();
    this.region(&facts.function.body)?;
    this.b.close_scope();
    this.b.close_counted(x, 1, end);
    this.b.close_scope();
    Ok((this.b.finish(target), this.formats))
}

impl Vectorizer<'_> {
    fn operation(&mut self, instruction: &Instruction, operation: &Operation) -> Result<()> {
        let result = instruction.results.first().copied();
        let node = match (operation.op, operation.op.row().semantics, result) {
            // These are looked at where they are used.
            (
                Op::AccessChain
                | Op::PointerCast
                | Op::CompositeConstruct
                | Op::WorkgroupId
                | Op::NumWorkgroups,
                ..,
            ) => None,
            (_, Semantics::Scalar, Some(result)) => self.lanewise(result, operation),
            (_, Semantics::Subgroup(combine), _) => Some(self.combine_lanes(combine, operation)),
            (Op::GroupNonUniformBallot, ..) => Some(self.ballot(operation.arguments[1])),
            (Op::GroupNonUniformShuffle, _, Some(result)) => Some(self.shuffle(result, operation)),
            (Op::CompositeExtract, ..) => {
                Some(self.component(operation.arguments[0], operation.literals[0] as usize))
            }
            (Op::LocalInvocationIndex, ..) => Some(self.first_invocation()),
            (Op::PtrAccessChain, _, Some(result)) => Some(self.step_pointer(result, operation)),
            (Op::DeviceAddress, _, Some(result)) => Some(self.device_address(result, operation)),
            (Op::ArrayLength, _, Some(result)) => Some(self.array_length(result, operation)),
            (Op::Variable, _, Some(result)) => {
                self.clear_variable(result);
                None
            }
            (Op::ControlBarrier | Op::MemoryBarrier, ..) => {
                self.barrier(instruction, operation);
                None
            }
            (Op::DebugPrintf, ..) => {
                self.print(operation)
                    .map_err(|error| self.facts.context.locate(error, instruction.location))?;
                None
            }
            _ => Some(self.atomic(operation)),
        };
        if let Some(result) = result {
            self.values[result] = node;
        }
        Ok(())
    }

    fn lanewise(&mut self, result: Local, operation: &Operation) -> Option<Node> {
        let shape = self.facts.shape(Value::Local(result));
        if shape.constants().is_some() {
            return None;
        }
        if let Some(sum) = self.dot_or_sum(result, operation) {
            return Some(sum);
        }
        let lanes = self.held_lanes(Value::Local(result));
        let operands: Vec<Node> =
            operation.arguments.iter().map(|&argument| self.value(argument, lanes)).collect();
        Some(self.arithmetic(self.facts.op(result, operation), shape.scalar(), &operands))
    }

    fn first_invocation(&mut self) -> Node {
        let batch = self.b.batch();
        let batch = self.b.convert(Op::UConvert, batch, Scalar::I32);
        self.b.op(Op::IMul, batch, self.facts.lanes as u64)
    }

    fn component(&mut self, composite: Value, index: usize) -> Node {
        match self.facts.definition(composite).map(|definition| definition.op) {
            Some(Op::WorkgroupId) => self.group_id[index],
            Some(Op::NumWorkgroups) => {
                self.frame_field(Scalar::I32, offset_of!(Frame, groups) + 4 * index)
            }
            _ => self.ballot_word(composite, index),
        }
    }

    fn frame_field(&mut self, scalar: Scalar, offset: usize) -> Node {
        let frame = self.b.parameter(abi::FRAME);
        self.b.load_fixed(Type::one(scalar), frame, offset)
    }

    fn vector_of(&self, scalar: Scalar) -> Type {
        Type { scalar, lanes: self.facts.lanes }
    }

    /// How many lanes it takes to hold `value`.
    fn held_lanes(&self, value: Value) -> usize {
        if self.facts.shape(value).is_affine() { 1 } else { self.facts.lanes }
    }

    fn vector(&mut self, value: Value) -> Node {
        self.value(value, self.facts.lanes)
    }

    /// The first lane of `value`, or all of them.
    fn value(&mut self, value: Value, lanes: usize) -> Node {
        if self.facts.is_traced(value) {
            self.pointer_bits(&self.facts.pointer(value), lanes)
        } else {
            self.held(value, lanes)
        }
    }

    fn held(&mut self, value: Value, lanes: usize) -> Node {
        let shape = self.facts.shape(value);
        let ty = Type { scalar: shape.scalar(), lanes };
        if let Some(values) = shape.constants() {
            return self.b.constant_lanes(ty, |lane| values[lane]);
        }
        let node = self.node(value);
        match self.b.type_of(node).lanes {
            held if held == lanes => node,
            1 if shape.is_uniform() => self.b.spread(node, lanes),
            1 => {
                let steps = self.b.constant_lanes(ty, |lane| shape.step(lane, 0) as u64);
                self.b.op(Op::IAdd, node, steps)
            }
            _ => self.b.extract(node, 0),
        }
    }

    fn node(&mut self, value: Value) -> Node {
        let node = value
            .local()
            .and_then(|local| self.values[local])
            .expect("a value is defined before it is used");
        self.b.reach(node)
    }

    /// Branches to `usual` or, rarely, to `unusual`, which give nodes of the same types.
    fn either(
        &mut self,
        condition: Node,
        usual: impl FnOnce(&mut Self) -> Vec<Node>,
        unusual: impl FnOnce(&mut Self) -> Vec<Node>,
    ) -> Vec<Node> {
        match self.b.known_value(condition) {
            Some(0) => return unusual(self),
            Some(_) => return usual(self),
            None => {}
        }
        let condition = self.b.reach(condition);
        let then = self.b.open(Nesting::Plain);
        let variables: Vec<_> = usual(self).into_iter().map(|node| self.b.variable(node)).collect();
        self.b.close();
        let otherwise = self.b.open(Nesting::Cold);
        unusual(self)
            .into_iter()
            .zip(&variables)
            .for_each(|(node, &variable)| self.b.set(variable, node));
        self.b.close();
        self.b.push(Statement::If { condition, then, otherwise, likely: true });
        variables.into_iter().map(|variable| self.b.get(variable)).collect()
    }

    /// As [`Self::either`], for arms that give nothing.
    fn unless_rare(
        &mut self,
        condition: Node,
        usual: impl FnOnce(&mut Self),
        rare: impl FnOnce(&mut Self),
    ) {
        let usual = |this: &mut Self| {
            usual(this);
            Vec::new()
        };
        self.either(condition, usual, |this| {
            rare(this);
            Vec::new()
        });
    }
}
