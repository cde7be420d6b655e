//! Which operand comes next. Every reader follows the grammar through this one walk.

use smallvec::SmallVec;

use crate::grammar::{Count, Kind, Row, Slot, Table};
use crate::{ExtSet, Opcode};

/// The operands that an instruction may still take.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pattern {
    current: &'static [Slot],
    /// What parameters have interrupted, the next to resume last.
    suspended: SmallVec<[&'static [Slot]; 2]>,
}

const SECOND_ID: &[Slot] =
    &[Slot { kind: Kind::IdRef, count: Count::One, name: "second of a pair" }];
const SECOND_INTEGER: &[Slot] = &[Slot { kind: Kind::LiteralInteger, ..SECOND_ID[0] }];

impl Row {
    /// 2 for an instruction with a result type and id, 1 for one with only an id, else 0.
    #[inline]
    pub(crate) fn result_count(&self) -> usize {
        match self.operands {
            [Slot { kind: Kind::IdResultType, .. }, ..] => 2,
            [Slot { kind: Kind::IdResult, .. }, ..] => 1,
            _ => 0,
        }
    }

    fn operands_after_results(&self) -> &'static [Slot] {
        &self.operands[self.result_count()..]
    }
}

impl Pattern {
    /// What follows the result type and id of `instruction`.
    #[inline]
    pub fn new(instruction: &Row) -> Self {
        Self { current: instruction.operands_after_results(), suspended: SmallVec::new() }
    }

    #[inline]
    pub fn peek(&self) -> Option<&'static Slot> {
        self.current.first().or_else(|| self.suspended.last()?.first())
    }

    /// The operand that has to come next, if the instruction cannot end here.
    #[inline]
    pub fn required(&self) -> Option<&'static Slot> {
        self.peek().filter(|slot| slot.count == Count::One)
    }

    /// Steps over one operand. A pair comes as its two halves.
    #[inline]
    pub fn next(&mut self) -> Option<Slot> {
        if self.current.is_empty() {
            self.current = self.suspended.pop()?;
        }
        let slot = self.current[0];
        if slot.count != Count::Any {
            self.current = &self.current[1..];
        }
        let (kind, second) = match slot.kind {
            Kind::PairIdRefIdRef => (Kind::IdRef, SECOND_ID),
            Kind::PairIdRefLiteralInteger => (Kind::IdRef, SECOND_INTEGER),
            Kind::PairLiteralIntegerIdRef => (Kind::LiteralContextDependentNumber, SECOND_ID),
            _ => return Some(slot),
        };
        self.insert(second);
        Some(Slot { kind, ..slot })
    }

    /// Expects the parameters of an enumerant. Returns false if there is no telling what they are.
    pub fn enumerant(&mut self, table: &Table, value: u32) -> bool {
        let parts: SmallVec<[u32; 4]> = table.parts(value).collect();
        for &part in parts.iter().rev() {
            match table.row(part) {
                Some(row) => self.insert(row.operands),
                None if table.rows.iter().all(|row| row.operands.is_empty()) => {}
                None => return false,
            }
        }
        true
    }

    /// Expects the operands of an extended instruction, in place of any number of ids.
    pub fn extended(&mut self, set: ExtSet, number: u32) {
        let Some(row) = set.table().and_then(|table| table.row(number)) else { return };
        // Later revisions of a non-semantic set may add operands.
        if !set.is_non_semantic() {
            *self = Self::default();
        }
        self.insert(row.operands);
    }

    /// Expects the operands of the operation in an `OpSpecConstantOp`, and says if it is known.
    pub fn operation(&mut self, opcode: u32) -> bool {
        let row = Opcode::table().row(opcode);
        row.inspect(|row| self.insert(row.operands_after_results())).is_some()
    }

    #[inline]
    fn insert(&mut self, slots: &'static [Slot]) {
        if !slots.is_empty() {
            let interrupted = std::mem::replace(&mut self.current, slots);
            if !interrupted.is_empty() {
                self.suspended.push(interrupted);
            }
        }
    }
}
