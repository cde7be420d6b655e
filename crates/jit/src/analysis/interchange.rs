//! Chooses loops to turn inside out.
//!
//! A tiled kernel's inner loop often loads and unpacks the same data in every batch. With the
//! loop outside the batches, that is done once per trip. The price is that the loop's parameters
//! live in memory, so the loop must save more than those cost.

use spirula_ir::{Instruction, Kind, Op, Region, Value};

use super::{Agreement, Analysis, Shape};

/// Rough costs, in instructions for one batch.
const SCATTERED_LOAD: usize = 3;
const PARAMETER_IN_MEMORY: usize = 2;
const BATCH_LOOP: usize = 8;

impl Analysis<'_> {
    /// Makes the loops that gain from it wide, with all around them. Tells whether there are any.
    pub(super) fn widen_for_reuse(&mut self, region: &Region) -> bool {
        let mut found = false;
        for instruction in &region.instructions {
            let construct = self.construct(instruction);
            if !construct.wide && (construct.agreement != Agreement::Workgroup || construct.narrows)
            {
                continue;
            }
            let inside =
                instruction.kind.regions().filter(|inner| self.widen_for_reuse(inner)).count() > 0;
            if inside || (!construct.wide && self.gains_from_interchange(instruction)) {
                found = true;
                self.wide.insert(instruction);
            }
        }
        found
    }

    fn gains_from_interchange(&self, instruction: &Instruction) -> bool {
        let Kind::Loop { parameters, body, .. } = &instruction.kind else { return false };
        let writes = self.construct(instruction).writes;
        let saved = body.instructions.iter().map(|inner| {
            let (Kind::Operation(operation), &[result]) = (&inner.kind, &inner.results[..]) else {
                return 0;
            };
            let repeats = |shape: &&Shape| shape.invariant && !shape.is_affine();
            let Some(shape) = self.shapes[result].as_deref().filter(repeats) else { return 0 };
            match operation.op {
                Op::AccessChain | Op::PointerCast => 0,
                Op::Load => {
                    let pointer = self.pointer(operation.arguments[0]);
                    let is_cheap = self.is_contiguous(&pointer, shape.scalar().bytes());
                    if is_cheap || pointer.aliases.overlap(writes) { 0 } else { SCATTERED_LOAD }
                }
                _ => 1,
            }
        });
        let carried =
            parameters.iter().filter(|&&parameter| !self.shape(Value::Local(parameter)).invariant);
        saved.sum::<usize>() > 2 * carried.count() * PARAMETER_IN_MEMORY + BATCH_LOOP
    }

    fn is_contiguous(&self, pointer: &super::Pointer, bytes: u32) -> bool {
        let shapes: Vec<_> =
            pointer.terms.iter().map(|term| (self.shape(term.index), term.stride as i64)).collect();
        let distance = |lane| {
            shapes.iter().map(move |(shape, stride)| shape.step(lane, 0).wrapping_mul(*stride))
        };
        shapes.iter().all(|(shape, _)| shape.is_affine())
            && (0..self.lanes).all(|lane| {
                distance(lane).fold(0, i64::wrapping_add) == lane as i64 * i64::from(bytes)
            })
    }
}
