//! Atomics, mostly one lane after another. Only buffers are seen by other threads and need the machine's.

use spirula_ir::op::Semantics;
use spirula_ir::{Op, Operation, Scalar, Value};

use super::Vectorizer;
use super::group::Member;
use crate::analysis::{Aliases, Pointer};
use crate::vector::{Form, Nesting, Node, Type};

impl Vectorizer<'_> {
    /// Gives what each lane found in memory.
    pub(super) fn atomic(&mut self, operation: &Operation) -> Node {
        let pointer = self.facts.pointer(operation.arguments[0]);
        let scalar =
            self.facts.context.types.scalar(pointer.pointee.ty).expect("an atomic is of a scalar");
        let (bytes, ty) = (scalar.bytes(), self.vector_of(scalar).stored());
        if operation.op == Op::AtomicIAdd
            && self.facts.shape(operation.arguments[0]).is_uniform()
            && !pointer.is_private()
        {
            return self.add_at_once(&pointer, operation.arguments[3]);
        }
        let (absolute, valid) = self.atomic_addresses(&pointer, bytes, ty.lanes);
        let mask = self.b.op(Op::LogicalAnd, self.masks.active, valid);

        let first_operand = if operation.op == Op::AtomicCompareExchange { 4 } else { 3 };
        let mut operands = Vec::new();
        for &operand in &operation.arguments[first_operand..] {
            let vector = self.vector(operand);
            let stored = self.b.stored_form(vector);
            operands.push(self.lay_out(stored));
        }
        let zeros = self.b.constant(ty, 0);
        let (absolute, found) = (self.lay_out(absolute), self.lay_out(zeros));
        let is_contended = pointer.aliases.overlap(Aliases::BUFFERS);
        self.for_each_lane(mask, |this, lane| {
            let address = this.read_lane(absolute, lane);
            let operands: Vec<Node> =
                operands.iter().map(|&operand| this.read_lane(operand, lane)).collect();
            let old = this.update(operation.op, scalar, address, &operands, is_contended);
            this.write_lane(found, lane, old);
        });
        let scratch = self.b.scratch();
        let found = self.b.load(ty, scratch, found.start);
        self.b.value_of_stored(found, scalar)
    }

    /// The addresses, and which of them are inside and aligned.
    fn atomic_addresses(&mut self, pointer: &Pointer, bytes: u32, lanes: usize) -> (Node, Node) {
        let addresses =
            self.addresses(pointer, &Member::at(pointer), bytes, pointer.is_inside(bytes), lanes);
        let absolute = self.absolute(addresses);
        let low_bits = self.b.op(Op::BitwiseAnd, absolute, u64::from(bytes - 1));
        let aligned = self.b.compare(Op::IEqual, low_bits, 0);
        (absolute, self.b.op(Op::LogicalAnd, addresses.inside, aligned))
    }

    /// Lanes that all add to one counter need only one trip to it.
    fn add_at_once(&mut self, pointer: &Pointer, addend: Value) -> Node {
        let (scalar, lanes) = (self.facts.scalar_of(addend), self.facts.lanes);
        let addends = self.masked(addend, 0);
        let sums = self.scan(Op::IAdd, addends, lanes);
        let (earlier, total) =
            (self.b.op(Op::ISub, sums, addends), self.b.extract(sums, lanes - 1));
        let (address, valid) = self.atomic_addresses(pointer, scalar.bytes(), 1);
        let add = |this: &mut Self| {
            let is_contended = pointer.aliases.overlap(Aliases::BUFFERS);
            let old = this.update(Op::AtomicIAdd, scalar, address, &[total], is_contended);
            vec![this.b.op(Op::IAdd, old, earlier)]
        };
        self.either(valid, add, |this| vec![this.b.constant(this.vector_of(scalar), 0)])[0]
    }

    fn update(
        &mut self,
        op: Op,
        scalar: Scalar,
        address: Node,
        operands: &[Node],
        is_contended: bool,
    ) -> Node {
        let ty = Type::one(scalar).stored();
        if !is_contended {
            let old = self.b.load(ty, address, 0);
            let new = self.updated(op, scalar, old, operands);
            self.b.store(address, 0, new, None);
            return old;
        }
        match op {
            Op::AtomicLoad => return self.b.pinned(Form::Poll, &[address], ty),
            Op::AtomicIAdd => return self.b.pinned(Form::FetchAdd, &[address, operands[0]], ty),
            _ => {}
        }
        let guess = self.b.pinned(Form::Poll, &[address], ty);
        let latest = self.b.variable(guess);
        let retry = self.b.open(Nesting::Loop);
        let expected = self.b.get(latest);
        let new = self.updated(op, scalar, expected, operands);
        let found = self.b.pinned(Form::CompareExchange, &[address, expected, new], ty);
        self.b.set(latest, found);
        let failed = self.b.compare(Op::INotEqual, found, expected);
        self.b.break_unless(failed, retry);
        self.b.close_loop();
        self.b.get(latest)
    }

    /// What `op` leaves in memory that held `old`.
    fn updated(&mut self, op: Op, scalar: Scalar, old: Node, operands: &[Node]) -> Node {
        match (op.row().semantics, operands) {
            (Semantics::Atomic(combine), &[operand]) => {
                let operands = [old, operand].map(|bits| self.b.value_of_stored(bits, scalar));
                let new = self.arithmetic(combine, scalar, &operands);
                self.b.stored_form(new)
            }
            (_, &[new]) => new,
            (_, &[new, expected]) => {
                let matches = self.b.compare(Op::IEqual, old, expected);
                self.b.select(matches, new, old)
            }
            _ => old,
        }
    }
}
