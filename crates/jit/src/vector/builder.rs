//! Builds vector code, folding, sharing and hoisting as it goes.
//!
//! Every pure node is total, so it may run where the source would not have. It is placed just
//! outside the outermost loop that none of its operands is in. That is what moves work shared
//! by all batches into a prelude, and it leaves little for a code generator to do.

use rustc_hash::FxHashMap;
use spirula_base::{Index, IndexVec};
use spirula_ir::op::Formats;
use spirula_ir::{Op, Scalar};

use super::batches::Batches;
use super::{Block, Code, Expression, Form, Node, Statement, Type, Variable};
use crate::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Plain,
    Loop,
    /// Rarely runs, so nothing is hoisted out of it.
    Cold,
}

pub struct Builder {
    pub(super) code: Code,
    /// The unfinished blocks, outermost first. A depth is an index into this.
    pub(super) open: Vec<(Block, Nesting)>,
    pub(super) homes: IndexVec<Node, Block>,
    depths: IndexVec<Block, Option<usize>>,
    known: FxHashMap<Expression, Node>,
    pub(super) batches: Batches,
}

/// A node, or a constant that takes the type of the operand before it.
pub trait Operand: Copy {
    fn beside(self, other: Node, builder: &mut Builder) -> Node;
}

impl Operand for Node {
    fn beside(self, _: Node, _: &mut Builder) -> Node {
        self
    }
}

impl Operand for u64 {
    fn beside(self, other: Node, builder: &mut Builder) -> Node {
        builder.constant(builder.type_of(other), self)
    }
}

impl Builder {
    /// `reserved` bytes at the start of the scratch memory are the caller's.
    pub fn new(batches: usize, reserved: u64) -> Self {
        let mut this = Self {
            code: Code { scratch_bytes: reserved, ..Code::default() },
            open: Vec::new(),
            homes: IndexVec::default(),
            depths: IndexVec::default(),
            known: FxHashMap::default(),
            batches: Batches::new(batches),
        };
        this.open(Nesting::Plain);
        this
    }

    pub fn finish(mut self, target: Target) -> Code {
        self.code.prune();
        if target.broadcasts_from_memory() {
            self.code.broadcast_from_memory(target.vector_bytes());
        }
        self.code
    }

    pub fn type_of(&self, node: Node) -> Type {
        self.code.nodes[node].ty
    }

    pub fn constants(&self, node: Node) -> Option<&[u64]> {
        match &self.code.nodes[node].form {
            Form::Constant(values) => Some(values),
            _ => None,
        }
    }

    /// The value that `node` has in all its lanes, if that is known.
    pub fn known_value(&self, node: Node) -> Option<u64> {
        self.constants(node)
            .and_then(|values| values.iter().all(|&value| value == values[0]).then_some(values[0]))
    }

    pub fn constant(&mut self, ty: Type, value: u64) -> Node {
        self.constant_lanes(ty, |_| value)
    }

    pub fn constant_lanes(&mut self, ty: Type, value: impl Fn(usize) -> u64) -> Node {
        let values = (0..ty.lanes).map(|lane| value(lane) & ty.scalar.mask()).collect();
        self.pure(Form::Constant(values), &[], ty)
    }

    pub fn i64(&mut self, value: u64) -> Node {
        self.constant(Type::one(Scalar::I64), value)
    }

    /// An operation whose result has the type of its operands.
    pub fn op(&mut self, op: Op, a: Node, b: impl Operand) -> Node {
        let b = b.beside(a, self);
        self.lanewise(op, self.type_of(a).scalar, &[a, b])
    }

    pub fn compare(&mut self, op: Op, a: Node, b: impl Operand) -> Node {
        let b = b.beside(a, self);
        self.lanewise(op, Scalar::Bool, &[a, b])
    }

    pub fn not(&mut self, a: Node) -> Node {
        self.lanewise(Op::LogicalNot, Scalar::Bool, &[a])
    }

    pub fn select(&mut self, condition: Node, a: Node, b: impl Operand) -> Node {
        let b = b.beside(a, self);
        self.lanewise(Op::Select, self.type_of(a).scalar, &[condition, a, b])
    }

    pub fn convert(&mut self, op: Op, a: Node, scalar: Scalar) -> Node {
        if self.type_of(a).scalar == scalar { a } else { self.lanewise(op, scalar, &[a]) }
    }

    /// Scalar operands are spread over the lanes of the others.
    pub fn lanewise(&mut self, op: Op, scalar: Scalar, operands: &[Node]) -> Node {
        let lanes = operands.iter().map(|&operand| self.type_of(operand).lanes).max().unwrap_or(1);
        let mut operands: smallvec::SmallVec<[_; 3]> =
            operands.iter().map(|&it| self.spread(it, lanes)).collect();
        if op.row().commutative && self.constants(operands[0]).is_some() {
            operands.swap(0, 1);
        }
        let ty = Type { scalar, lanes };
        self.fold(op, &operands, ty).unwrap_or_else(|| self.pure(Form::Lanewise(op), &operands, ty))
    }

    fn fold(&mut self, op: Op, operands: &[Node], ty: Type) -> Option<Node> {
        if let Some(values) =
            operands.iter().map(|&operand| self.constants(operand)).collect::<Option<Vec<_>>>()
        {
            let formats = Formats { result: ty.scalar, operand: self.type_of(operands[0]).scalar };
            let lane = |lane| {
                op.evaluate(
                    formats,
                    [0, 1, 2].map(|index| values.get(index).map_or(0, |it| it[lane])),
                )
            };
            let values = (0..ty.lanes).map(lane).collect::<Option<_>>()?;
            return Some(self.pure(Form::Constant(values), &[], ty));
        }
        if op == Op::Select {
            return self.known_value(operands[0]).map(|condition| operands[2 - condition as usize]);
        }
        if let Some(folded) = self.fold_fields(op, operands, ty.scalar) {
            return Some(folded);
        }
        let &[a, b] = operands else { return None };
        match (op, self.known_value(b)?) {
            (Op::IAdd | Op::ISub | Op::BitwiseOr | Op::LogicalOr | Op::ShiftRightLogical, 0) => {
                Some(a)
            }
            (Op::IMul | Op::UDiv | Op::LogicalAnd, 1) => Some(a),
            (Op::IMul | Op::LogicalAnd, 0) | (Op::LogicalOr, 1) => Some(b),
            (Op::IMul | Op::UDiv, power) if power.is_power_of_two() => {
                let shift =
                    if op == Op::IMul { Op::ShiftLeftLogical } else { Op::ShiftRightLogical };
                Some(self.op(shift, a, u64::from(power.ilog2())))
            }
            _ => None,
        }
    }

    /// A node whose value depends on its operands alone.
    pub fn pure(&mut self, form: Form, operands: &[Node], ty: Type) -> Node {
        let expression =
            Expression { form, operands: operands.iter().map(|&it| self.reach(it)).collect(), ty };
        if let Some(&node) =
            self.known.get(&expression).filter(|&&node| self.depth_of(node).is_some())
        {
            return node;
        }
        let depth =
            if operands.is_empty() { 0 } else { self.hoisted_depth(0, &expression.operands) };
        let node = self.define(depth, expression.clone(), true);
        self.known.insert(expression, node);
        node
    }

    /// A node that stays where it is.
    pub fn pinned(&mut self, form: Form, operands: &[Node], ty: Type) -> Node {
        let operands = operands.iter().map(|&operand| self.reach(operand)).collect();
        self.define(self.depth(), Expression { form, operands, ty }, false)
    }

    fn define(&mut self, depth: usize, expression: Expression, is_pure: bool) -> Node {
        self.note_cost(&expression, is_pure);
        let is_constant = matches!(expression.form, Form::Constant(_));
        let node = self.code.nodes.push(expression);
        self.homes.push(self.open[depth].0);
        if !is_constant {
            self.push_at(depth, Statement::Define(node));
        }
        node
    }

    pub fn depth(&self) -> usize {
        self.open.len() - 1
    }

    /// `None` once the block that defines `node` is finished.
    pub fn depth_of(&self, node: Node) -> Option<usize> {
        self.depths[self.homes[node]]
    }

    fn hoisted_depth(&self, floor: usize, operands: &[Node]) -> usize {
        let cold = self.open.iter().rposition(|&(_, nesting)| nesting == Nesting::Cold);
        let floor = operands
            .iter()
            .filter_map(|&operand| self.depth_of(operand))
            .chain(cold)
            .fold(floor, usize::max);
        (floor..self.depth())
            .find(|&depth| self.open[depth + 1].1 == Nesting::Loop)
            .unwrap_or(self.depth())
    }

    /// Suspends the blocks that code which uses only `operands`, and stays inside `floor`, can be hoisted out of.
    pub fn hoist(&mut self, floor: usize, operands: &[Node]) -> Vec<(Block, Nesting)> {
        let suspended = self.open.split_off(self.hoisted_depth(floor, operands) + 1);
        suspended.iter().for_each(|&(block, _)| self.depths[block] = None);
        suspended
    }

    pub fn resume(&mut self, suspended: Vec<(Block, Nesting)>) {
        for (block, nesting) in suspended {
            self.depths[block] = Some(self.open.len());
            self.open.push((block, nesting));
        }
    }

    /// Starts a block. The statement that owns it is pushed after [`Self::close`], and so
    /// follows whatever was hoisted out of it.
    pub fn open(&mut self, nesting: Nesting) -> Block {
        self.depths.push(Some(self.open.len()));
        self.open.push((self.code.blocks.push(Vec::new()), nesting));
        Block::new(self.code.blocks.len() - 1)
    }

    pub fn close(&mut self) -> Block {
        let (block, _) = self.open.pop().expect("a block is open");
        self.depths[block] = None;
        block
    }

    pub fn close_loop(&mut self) {
        let body = self.close();
        self.push(Statement::Loop(body));
    }

    pub fn close_scope(&mut self) {
        let body = self.close();
        self.push(Statement::Scope(body));
    }

    pub fn push(&mut self, statement: Statement) {
        self.push_at(self.depth(), statement);
    }

    pub fn push_at(&mut self, depth: usize, statement: Statement) {
        self.code.blocks[self.open[depth].0].push(statement);
    }

    pub fn break_unless(&mut self, condition: Node, target: Block) {
        let condition = self.reach(condition);
        match self.known_value(condition) {
            Some(0) => self.push(Statement::Break(target)),
            Some(_) => {}
            None => {
                let [then, otherwise] =
                    [vec![], vec![Statement::Break(target)]].map(|statements| {
                        self.depths.push(None);
                        self.code.blocks.push(statements)
                    });
                self.push(Statement::If { condition, then, otherwise, likely: false });
            }
        }
    }

    /// Starts a loop with a counter that runs from `first`, and gives both.
    pub fn open_counted(&mut self, first: Node) -> (Variable, Node) {
        let counter = self.variable(first);
        self.open(Nesting::Loop);
        (counter, self.get(counter))
    }

    /// Ends that loop, which goes on while the stepped counter is below `end`.
    pub fn close_counted(
        &mut self,
        (counter, value): (Variable, Node),
        step: u64,
        end: impl Operand,
    ) {
        let next = self.op(Op::IAdd, value, step);
        self.set(counter, next);
        let more = self.compare(Op::ULessThan, next, end);
        self.break_unless(more, self.open[self.depth()].0);
        self.close_loop();
    }

    /// A variable that the caller sets before any use.
    pub fn declare(&mut self, ty: Type) -> Variable {
        self.code.variables.push(ty)
    }

    pub fn variable(&mut self, initial: Node) -> Variable {
        let variable = self.declare(self.type_of(initial));
        self.set(variable, initial);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Node {
        self.pinned(Form::Get(variable), &[], self.code.variables[variable])
    }

    pub fn set(&mut self, variable: Variable, value: Node) {
        debug_assert_eq!(self.code.variables[variable], self.type_of(value));
        let value = self.reach(value);
        self.push(Statement::Set(variable, value));
    }

    /// Sets a variable to a constant, once for each call of the function.
    pub fn set_at_start(&mut self, variable: Variable, constant: Node) {
        self.push_at(0, Statement::Set(variable, constant));
    }

    pub fn load(&mut self, ty: Type, address: Node, offset: i64) -> Node {
        self.pinned(Form::Load { offset, fixed: false }, &[address], ty)
    }

    pub fn load_fixed(&mut self, ty: Type, address: Node, offset: usize) -> Node {
        self.pure(Form::Load { offset: offset as i64, fixed: true }, &[address], ty)
    }

    pub fn store(&mut self, address: Node, offset: i64, value: Node, mask: Option<Node>) {
        let (address, value, mask) =
            (self.reach(address), self.reach(value), mask.map(|mask| self.reach(mask)));
        self.push(Statement::Store { address, offset, value, mask });
    }
}
