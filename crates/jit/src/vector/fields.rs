//! Sees through integers that are cut out of a word, so that they go back into one without being narrow in between.
//!
//! Quantised weights are loaded as words, and a kernel reads them as halves or bytes only to pack or widen those.

use spirula_ir::{Op, Scalar};

use super::{Builder, Form, Node};

/// How many operations are looked through.
const DEPTH: u32 = 6;

/// The value `(word << shift) & mask`, where a negative shift is to the right.
#[derive(Clone, Copy)]
struct Field {
    word: Node,
    shift: i32,
    mask: u64,
}

impl Builder {
    pub(super) fn fold_fields(
        &mut self,
        op: Op,
        operands: &[Node],
        scalar: Scalar,
    ) -> Option<Node> {
        if !matches!(op, Op::BitwiseOr | Op::UConvert | Op::SConvert) {
            return None;
        }
        let (field, own) = (self.field(operands[0], DEPTH), self.type_of(operands[0]).scalar);
        if self.type_of(field.word).scalar != scalar {
            return None;
        }
        match op {
            Op::BitwiseOr => {
                let other = self.field(operands[1], DEPTH);
                let is_alike = (other.word, other.shift) == (field.word, field.shift);
                is_alike.then(|| self.cut(Field { mask: field.mask | other.mask, ..field }))
            }
            Op::UConvert => Some(self.cut(Field { mask: field.mask & scalar.mask(), ..field })),
            _ if own.bits() < scalar.bits() && field.mask == own.mask() => {
                let spare = scalar.bits() - own.bits();
                let top = self.shifted(field.word, spare as i32 + field.shift);
                Some(self.op(Op::ShiftRightArithmetic, top, u64::from(spare)))
            }
            _ => None,
        }
    }

    fn field(&self, node: Node, depth: u32) -> Field {
        let (expression, scalar) = (&self.code.nodes[node], self.type_of(node).scalar);
        let whole = Field { word: node, shift: 0, mask: scalar.mask() };
        let (&Form::Lanewise(op), true) =
            (&expression.form, depth > 0 && self.depth_of(node).is_some())
        else {
            return whole;
        };
        let inner = || self.field(expression.operands[0], depth - 1);
        let constant = expression.operands.get(1).and_then(|&it| self.known_value(it));
        let count =
            constant.filter(|&count| count < scalar.bits().into()).map(|count| count as i32);
        let (field, shift, mask) = match (op, count, constant) {
            (Op::UConvert, ..) => (inner(), 0, u64::MAX),
            (Op::ShiftLeftLogical, Some(count), _) => (inner(), count, u64::MAX),
            (Op::ShiftRightLogical, Some(count), _) => (inner(), -count, u64::MAX),
            (Op::BitwiseAnd, _, Some(mask)) => (inner(), 0, mask),
            _ => return whole,
        };
        let mask = moved(field.mask, shift) & mask & whole.mask;
        if mask == 0 { whole } else { Field { shift: field.shift + shift, mask, ..field } }
    }

    fn cut(&mut self, Field { word, shift, mask }: Field) -> Node {
        if mask == 0 {
            return self.constant(self.type_of(word), 0);
        }
        let (all, shifted) = (self.type_of(word).scalar.mask(), self.shifted(word, shift));
        if mask == moved(all, shift) & all {
            shifted
        } else {
            self.op(Op::BitwiseAnd, shifted, mask)
        }
    }

    fn shifted(&mut self, word: Node, shift: i32) -> Node {
        let op = if shift > 0 { Op::ShiftLeftLogical } else { Op::ShiftRightLogical };
        self.op(op, word, u64::from(shift.unsigned_abs()))
    }
}

fn moved(bits: u64, shift: i32) -> u64 {
    if shift > 0 { bits << shift } else { bits >> -shift }
}
