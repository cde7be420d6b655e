//! Addresses and bounds checks lane by lane: right for any pointer, and the fallback of every plan.

use std::mem::offset_of;

use spirula_ir::{Local, Op, Operation, Scalar, Value};
use spirula_runtime::Memory;

use super::Vectorizer;
use super::group::Member;
use crate::abi::Frame;
use crate::analysis::{LINE_BYTES, Pointer, Root, Storage, Term};
use crate::vector::{Form, Node, Type};

/// The host memory that a pointer may reach: scalars, or vectors if that differs between lanes.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: Node,
    pub size: Node,
}

/// Each lane's address is the scalar `base` plus its offset.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub base: Node,
    pub offsets: Node,
    pub inside: Node,
}

impl Vectorizer<'_> {
    /// The addresses of one member in the first lane, or in all.
    pub(super) fn addresses(
        &mut self,
        pointer: &Pointer,
        member: &Member,
        bytes: u32,
        proved: bool,
        lanes: usize,
    ) -> Addresses {
        let lone_term = pointer.lone_term();
        let (window, mut offsets) =
            self.locate(pointer, member, proved || lone_term.is_some(), lanes);
        let inside = match (proved, lone_term) {
            (true, _) => self.b.constant(Type { scalar: Scalar::Bool, lanes }, 1),
            // Checking the index leaves the offset free to overflow in the lanes that are outside.
            (false, Some(Term { index, stride })) => {
                let index = self.index(index, member.shifts[0], lanes);
                let end = member.constant + u64::from(bytes);
                let room = self.b.op(Op::IAdd, window.size, stride);
                let room = self.b.op(Op::UMax, room, end);
                let room = self.b.op(Op::ISub, room, end);
                let count = self.b.op(Op::UDiv, room, stride);
                let count = self.b.convert(Op::UConvert, count, Scalar::I32);
                self.b.compare(Op::ULessThan, index, count)
            }
            (false, None) => self.fits(offsets, bytes.into(), window.size),
        };
        if pointer.is_private() {
            let own = self
                .b
                .constant_lanes(self.b.type_of(offsets), |lane| lane as u64 * u64::from(bytes));
            let row = self.b.op(Op::IMul, offsets, self.facts.lanes as u64);
            offsets = self.b.op(Op::IAdd, row, own);
        }
        if self.b.type_of(window.start).lanes == 1 {
            return Addresses { base: window.start, offsets, inside };
        }
        let offsets = self.b.convert(Op::UConvert, offsets, Scalar::I64);
        Addresses {
            base: self.b.i64(0),
            offsets: self.b.op(Op::IAdd, window.start, offsets),
            inside,
        }
    }

    pub(super) fn absolute(&mut self, addresses: Addresses) -> Node {
        let offsets = self.b.convert(Op::UConvert, addresses.offsets, Scalar::I64);
        self.b.op(Op::IAdd, addresses.base, offsets)
    }

    /// Whether `bytes` from `offset` lie within `size`. No offset can make this overflow.
    pub(super) fn fits(&mut self, offset: Node, bytes: u64, size: Node) -> Node {
        let at_least = self.b.op(Op::UMax, size, bytes - 1);
        let end = self.b.op(Op::ISub, at_least, bytes - 1);
        let end = self.b.convert(Op::UConvert, end, self.b.type_of(offset).scalar);
        self.b.compare(Op::ULessThan, offset, end)
    }

    fn locate(
        &mut self,
        pointer: &Pointer,
        member: &Member,
        may_wrap: bool,
        lanes: usize,
    ) -> (Window, Node) {
        if pointer.is_physical() {
            let bits = self.physical_bits(pointer, member, lanes);
            return (self.look_up(bits, true), self.b.convert(Op::UConvert, bits, Scalar::I32));
        }
        let root_lanes = if self.is_uniform_root(pointer.root) { 1 } else { lanes };
        (self.window(pointer.root, root_lanes), self.offset(pointer, member, may_wrap, lanes))
    }

    fn is_uniform_root(&self, root: Root) -> bool {
        match root {
            Root::Fixed(_) => true,
            Root::Descriptor { index: value, .. } | Root::Held { pointer: value, .. } => {
                self.facts.shape(value).is_uniform()
            }
        }
    }

    pub(super) fn window(&mut self, root: Root, lanes: usize) -> Window {
        let scratch = self.b.scratch();
        let (start, size) = match root {
            Root::Fixed(Storage::Push { size }) => {
                (self.frame_field(Scalar::I64, offset_of!(Frame, push)), size)
            }
            Root::Fixed(Storage::Shared { start, size, .. } | Storage::Table { start, size }) => {
                (self.b.op(Op::IAdd, scratch, start), size)
            }
            Root::Fixed(Storage::Private { start, size }) => {
                // In a kernel of one loop, no two batches are alive together, so all use the first's.
                let batch = if self.facts.is_cut { self.b.batch() } else { self.b.i64(0) };
                let own = self.b.op(
                    Op::IMul,
                    batch,
                    (size * self.facts.lanes as u64).next_multiple_of(LINE_BYTES),
                );
                let first = self.b.op(Op::IAdd, scratch, start);
                (self.b.op(Op::IAdd, first, own), size)
            }
            _ => {
                let bits = self.root_bits(root, lanes);
                return self.look_up(bits, matches!(root, Root::Held { physical: true, .. }));
            }
        };
        Window { start, size: self.b.i64(size) }
    }

    pub(super) fn look_up(&mut self, bits: Node, physical: bool) -> Window {
        let [start, size] = [Memory::START_OFFSET, Memory::SIZE_OFFSET]
            .map(|field| self.memory_field(bits, physical, field));
        Window { start, size }
    }

    /// Reads from the memory whose number is in the high half of `bits`. The first of a table is empty.
    fn memory_field(&mut self, bits: Node, physical: bool, field: usize) -> Node {
        let table =
            if physical { offset_of!(Frame, allocations) } else { offset_of!(Frame, memories) };
        let table = self.frame_field(Scalar::I64, table);
        let count = match physical {
            true => self.frame_field(Scalar::I64, offset_of!(Frame, allocation_count)),
            false => self.b.i64(self.facts.storages.table_size.into()),
        };
        let number = self.b.op(Op::ShiftRightLogical, bits, 32);
        let exists = self.b.compare(Op::ULessThan, number, count);
        let number = self.b.select(exists, number, 0);
        let (entry, ty) =
            (self.b.op(Op::IMul, number, size_of::<Memory>() as u64), self.b.type_of(bits));
        if ty.lanes == 1 {
            let entry = self.b.op(Op::IAdd, table, entry);
            return self.b.load_fixed(ty, entry, field);
        }
        let (base, all) = (self.b.op(Op::IAdd, table, field as u64), self.mask_of(true));
        self.b.pinned(Form::Gather, &[base, entry, all], ty)
    }

    pub(super) fn device_address(&mut self, result: Local, operation: &Operation) -> Node {
        let bits = self.value(operation.arguments[0], self.held_lanes(Value::Local(result)));
        let start = self.memory_field(bits, false, Memory::ADDRESS_OFFSET);
        let offset = self.b.op(Op::BitwiseAnd, bits, u64::from(u32::MAX));
        self.b.op(Op::IAdd, start, offset)
    }

    fn root_bits(&mut self, root: Root, lanes: usize) -> Node {
        let ty = Type { scalar: Scalar::I64, lanes };
        match root {
            Root::Held { pointer, .. } => self.held(pointer, lanes),
            Root::Fixed(Storage::Buffer { number } | Storage::Shared { number, .. }) => {
                self.b.constant(ty, u64::from(number) << 32)
            }
            Root::Fixed(_) => self.b.constant(ty, 0),
            Root::Descriptor { number, count, index } => {
                let element = self.index(index, 0, lanes);
                let exists = self.b.compare(Op::ULessThan, element, u64::from(count));
                let number = self.b.op(Op::IAdd, element, u64::from(number));
                let number = self.b.select(exists, number, 0);
                let number = self.b.convert(Op::UConvert, number, Scalar::I64);
                self.b.op(Op::ShiftLeftLogical, number, 32)
            }
        }
    }

    /// An index as 32 unsigned bits. One that is negative or too large is at least 2^31.
    pub(super) fn index(&mut self, value: Value, shift: i64, lanes: usize) -> Node {
        let mut index = self.value(value, lanes);
        if self.b.type_of(index).scalar == Scalar::I64 {
            // A run may start just before its memory, so there a small negative index has to stay.
            let bias = if lanes == 1 { Memory::LIMIT } else { 0 };
            index = self.b.op(Op::IAdd, index, bias.wrapping_add(shift as u64));
            index = self.b.op(Op::UMin, index, Memory::LIMIT + bias);
            index = self.b.convert(Op::UConvert, index, Scalar::I32);
            return self.b.op(Op::ISub, index, bias);
        }
        let index = self.b.convert(Op::SConvert, index, Scalar::I32);
        self.b.op(Op::IAdd, index, shift as u64)
    }

    /// The offset of a logical pointer, which stops at [`Memory::LIMIT`] unless it `may_wrap`.
    fn offset(&mut self, pointer: &Pointer, member: &Member, may_wrap: bool, lanes: usize) -> Node {
        let mut offset = self.b.constant(Type { scalar: Scalar::I32, lanes }, member.constant);
        let mut add = |this: &mut Self, mut index: Node, stride: u64| {
            let stride = stride.min(Memory::LIMIT);
            if !may_wrap {
                index = this.b.op(Op::UMin, index, Memory::LIMIT.div_ceil(stride.max(1)));
            }
            let mut bytes = this.b.op(Op::IMul, index, stride);
            let stops_at_limit = stride.is_power_of_two() && this.b.known_value(offset) == Some(0);
            if !may_wrap && !stops_at_limit {
                let limit = this.b.constant(this.b.type_of(offset), Memory::LIMIT);
                let room = this.b.op(Op::ISub, limit, offset);
                bytes = this.b.op(Op::UMin, bytes, room);
            }
            offset = this.b.op(Op::IAdd, offset, bytes);
        };
        if let Root::Held { pointer, .. } = pointer.root {
            let bits = self.held(pointer, lanes);
            let start = self.b.convert(Op::UConvert, bits, Scalar::I32);
            add(self, start, 1);
        }
        for (term, &shift) in pointer.terms.iter().zip(&member.shifts) {
            let index = self.index(term.index, shift, lanes);
            add(self, index, term.stride);
        }
        offset
    }

    fn physical_bits(&mut self, pointer: &Pointer, member: &Member, lanes: usize) -> Node {
        let root = self.root_bits(pointer.root, lanes);
        let start = self.b.op(Op::IAdd, root, member.constant);
        pointer.terms.iter().zip(&member.shifts).fold(start, |bits, (term, &shift)| {
            let index = self.value(term.index, lanes);
            let index = self.b.op(Op::IAdd, index, shift as u64);
            self.add_scaled(bits, index, term.stride)
        })
    }

    fn add_scaled(&mut self, start: Node, index: Node, stride: u64) -> Node {
        let index = self.b.convert(Op::SConvert, index, Scalar::I64);
        let bytes = self.b.op(Op::IMul, index, stride);
        self.b.op(Op::IAdd, start, bytes)
    }

    /// A pointer as a value: the number of its memory, then its offset.
    pub(super) fn pointer_bits(&mut self, pointer: &Pointer, lanes: usize) -> Node {
        let member = Member::at(pointer);
        if pointer.is_physical() {
            return self.physical_bits(pointer, &member, lanes);
        }
        let (root, offset) =
            (self.root_bits(pointer.root, lanes), self.offset(pointer, &member, false, lanes));
        self.with_offset(root, offset)
    }

    fn with_offset(&mut self, bits: Node, offset: Node) -> Node {
        let (number, offset) = (
            self.b.op(Op::BitwiseAnd, bits, u64::MAX << 32),
            self.b.convert(Op::UConvert, offset, Scalar::I64),
        );
        self.b.op(Op::BitwiseOr, number, offset)
    }

    /// The first step of a `PtrAccessChain`.
    pub(super) fn step_pointer(&mut self, result: Local, operation: &Operation) -> Node {
        let (base, lanes) = (operation.arguments[0], self.held_lanes(Value::Local(result)));
        let stride = self.facts.layouts.pointer_stride(self.facts.type_of(base));
        let (bits, steps) = (self.value(base, lanes), self.value(operation.arguments[1], lanes));
        if self.facts.pointer(base).is_physical() {
            return self.add_scaled(bits, steps, stride);
        }
        // A step past the limit either way ends outside, and a smaller one cannot overflow.
        let steps = self.b.convert(Op::SConvert, steps, Scalar::I64);
        let steps = self.b.op(Op::SMin, steps, Memory::LIMIT);
        let steps = self.b.op(Op::SMax, steps, Memory::LIMIT.wrapping_neg());
        let before = self.b.op(Op::BitwiseAnd, bits, u64::from(u32::MAX));
        let after = self.add_scaled(before, steps, stride.min(Memory::LIMIT));
        let was_inside = self.b.compare(Op::ULessThan, before, Memory::LIMIT);
        let after = self.b.op(Op::UMin, after, Memory::LIMIT);
        let after = self.b.select(was_inside, after, Memory::LIMIT);
        self.with_offset(bits, after)
    }

    pub(super) fn array_length(&mut self, result: Local, operation: &Operation) -> Node {
        let (pointer, lanes) =
            (self.facts.pointer(operation.arguments[0]), self.held_lanes(Value::Local(result)));
        let (start, array) = self.facts.layouts.part(pointer.pointee, operation.literals[0]);
        let (window, offset) = self.locate(&pointer, &Member::at(&pointer), false, lanes);
        let offset = self.b.convert(Op::UConvert, offset, Scalar::I64);
        let start = self.b.op(Op::IAdd, offset, start.min(Memory::LIMIT));
        let end = self.b.op(Op::UMax, window.size, start);
        let bytes = self.b.op(Op::ISub, end, start);
        let length = self.b.op(Op::UDiv, bytes, self.facts.layouts.element(array).0.max(1));
        self.b.convert(Op::UConvert, length, self.facts.scalar_of(Value::Local(result)))
    }

    pub(super) fn clear_variable(&mut self, variable: Local) {
        let root = self.facts.pointer(Value::Local(variable)).root;
        let Window { start, size } = self.window(root, 1);
        let size = self.b.known_value(size).expect("a variable has a fixed size");
        self.b.fill(start, size * self.facts.lanes as u64, Scalar::I8, 0);
    }
}
