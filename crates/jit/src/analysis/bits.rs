//! Which bits of an integer may be set, followed through workgroup memory.
//!
//! Quantised kernels unpack small weights into a shared tile, and small factors multiply faster.

use spirula_ir::{Local, Op, Operation, Value};

use super::{Aliases, Analysis};

const EVERY_BYTE: u64 = u64::MAX / 0xFF;

impl Analysis<'_> {
    /// No byte of `value` has other bits in an active lane.
    pub fn byte_bits(&self, value: Value) -> u8 {
        self.possible_bits(value).to_le_bytes().into_iter().fold(0, |bits, byte| bits | byte)
    }

    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        let known = match value {
            Value::Local(local) => Some(self.possible_bits[local]),
            _ => value.bits(self.context),
        };
        known.unwrap_or(u64::MAX) & self.scalar_of(value).mask()
    }

    pub(super) fn follow_bits(&mut self, result: Local, operation: &Operation) {
        let arguments = &operation.arguments;
        let of = |index: usize| self.possible_bits(arguments[index]);
        let constant = arguments.get(1).and_then(|argument| argument.bits(self.context));
        let width = u64::from(self.scalar_of(Value::Local(result)).bits());
        self.possible_bits[result] = match (operation.op, constant) {
            (Op::BitwiseAnd, _) => of(0) & of(1),
            (Op::BitwiseOr | Op::BitwiseXor, _) => of(0) | of(1),
            (Op::IAdd, _) if of(0) & of(1) == 0 => of(0) | of(1),
            (Op::IMul, Some(factor)) if factor.is_power_of_two() => of(0) << factor.ilog2(),
            (Op::ShiftLeftLogical, Some(count)) => of(0) << (count % width),
            (Op::ShiftRightLogical, Some(count)) => of(0) >> (count % width),
            (Op::UConvert | Op::Bitcast, _) => of(0),
            (Op::Select, _) => of(1) | of(2),
            (Op::Load, _) => self.bits_in(self.pointer(arguments[0]).aliases),
            _ => u64::MAX,
        };
    }

    /// Workgroup memory starts as zeros, so it holds only what the kernel stores there.
    fn bits_in(&self, aliases: Aliases) -> u64 {
        if !aliases.overlap(Aliases::SHARED) {
            return u64::MAX;
        }
        let stored = self.shared_bits.iter().filter(|(written, _)| written.overlap(aliases));
        stored.fold(0, |bits, (_, &byte)| bits | (u64::from(byte) * EVERY_BYTE))
    }

    pub(super) fn note_stored_bits(&mut self, operation: &Operation, aliases: Aliases) {
        if aliases.overlap(Aliases::SHARED) {
            let bits = match operation.op {
                Op::Store => self.byte_bits(operation.arguments[1]),
                _ => u8::MAX,
            };
            let known = self.shared_bits.entry(aliases).or_default();
            self.changed |= bits & !*known != 0;
            *known |= bits;
        }
    }
}
