//! Work that is done for one active lane after another.

use std::mem::offset_of;

use spirula_base::{Index, Result};
use spirula_ir::{Op, Operation, Scalar, StringId};
use spirula_runtime::printf::Format;

use super::Vectorizer;
use crate::abi::{self, Frame};
use crate::vector::{Nesting, Node, Statement, Type};

/// A vector in scratch memory, where a lane can be chosen at run time.
#[derive(Clone, Copy)]
pub struct LaneArray {
    pub start: i64,
    pub ty: Type,
}

impl Vectorizer<'_> {
    pub(super) fn lay_out(&mut self, vector: Node) -> LaneArray {
        let ty = self.b.type_of(vector);
        let (start, scratch, stored) =
            (self.b.reserve(ty.bytes()), self.b.scratch(), self.b.stored_form(vector));
        self.b.store(scratch, start, stored, None);
        LaneArray { start, ty }
    }

    fn lane_address(&mut self, array: LaneArray, lane: Node) -> Node {
        let (offset, scratch) =
            (self.b.op(Op::IMul, lane, u64::from(array.ty.scalar.bytes())), self.b.scratch());
        self.b.op(Op::IAdd, scratch, offset)
    }

    pub(super) fn read_lane(&mut self, array: LaneArray, lane: Node) -> Node {
        let address = self.lane_address(array, lane);
        let stored = self.b.load(Type::one(array.ty.scalar).stored(), address, array.start);
        self.b.value_of_stored(stored, array.ty.scalar)
    }

    pub(super) fn write_lane(&mut self, array: LaneArray, lane: Node, value: Node) {
        let address = self.lane_address(array, lane);
        self.b.store(address, array.start, value, None);
    }

    /// Emits a loop that visits the lanes of `mask` in order, and gives `visit` each as an `i64`.
    pub(super) fn for_each_lane(&mut self, mask: Node, mut visit: impl FnMut(&mut Self, Node)) {
        let count = self.facts.lanes.min(64);
        for first in (0..self.facts.lanes).step_by(count) {
            let bits = self.b.bits(mask, first, count);
            let remaining = self.b.variable(bits);
            let body = self.b.open(Nesting::Loop);
            let bits = self.b.get(remaining);
            let any = self.b.compare(Op::INotEqual, bits, 0);
            self.b.break_unless(any, body);
            let borrowed = self.b.op(Op::ISub, bits, 1);
            let rest = self.b.op(Op::BitwiseAnd, bits, borrowed);
            self.b.set(remaining, rest);
            let lowest = self.b.op(Op::BitwiseXor, bits, rest);
            let lane = self.b.lanewise(Op::FindUMsb, Scalar::I64, &[lowest]);
            let lane = self.b.op(Op::IAdd, lane, first as u64);
            visit(self, lane);
            self.b.close_loop();
        }
    }

    pub(super) fn print(&mut self, operation: &Operation) -> Result<()> {
        let (mut shapes, mut arrays) = (Vec::new(), Vec::new());
        for argument in &operation.arguments {
            let components = self.facts.components(*argument);
            shapes.push((self.facts.scalar_of(components[0]), components.len() as u32));
            for component in components {
                let vector = self.vector(component);
                let stored = self.b.stored_form(vector);
                arrays.push(self.lay_out(stored));
            }
        }
        let text = &self.facts.context.strings[StringId::new(operation.literals[0] as usize)];
        let format = self.b.i64(self.formats.len() as u64);
        self.formats.push(Format::parse(text, &shapes)?);
        let (start, scratch) = (self.b.reserve(8 * arrays.len() as u64), self.b.scratch());
        let (scalars, count) =
            (self.b.op(Op::IAdd, scratch, start as u64), self.b.i64(arrays.len() as u64));
        let (function, frame) =
            (self.frame_field(Scalar::I64, offset_of!(Frame, print)), self.b.parameter(abi::FRAME));
        self.for_each_lane(self.masks.active, |this, lane| {
            for (&array, offset) in arrays.iter().zip((0..).step_by(8)) {
                let scalar = this.read_lane(array, lane);
                let bits = this.b.convert(Op::UConvert, scalar, Scalar::I64);
                this.b.store(scalars, offset, bits, None);
            }
            this.b
                .push(Statement::Call { function, arguments: vec![frame, format, scalars, count] });
        });
        Ok(())
    }
}
