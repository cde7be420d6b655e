//! Simplifies constructs: constant conditions, arms that leave, and choices that need no branch.

use std::mem;

use spirula_ir::{Exit, Instruction, Kind, Local, Op, Region, Value, Values};

use super::Simplifier;
use crate::tree::{self, yields};

/// How many operations of an `If` may run for invocations that would have skipped them.
const SPECULATED: usize = 6;

impl Simplifier<'_> {
    /// Appends a construct. If nothing runs after it, gives the exit of the region around it.
    pub(super) fn construct(&mut self, mut construct: Instruction) -> Option<Exit> {
        if let Kind::If { condition, then, otherwise } = &mut construct.kind {
            if let Some((Op::LogicalNot, &[opposite])) = self.definition(*condition) {
                *condition = opposite;
                mem::swap(then, otherwise);
            }
            if let Some(bits) = self.bits(*condition) {
                let taken = mem::take(if bits == 1 { then } else { otherwise });
                return self.splice(taken, &construct.results);
            }
            // All who pass such an `If` ran the arm that yields, so that arm can follow it.
            if yields(then) != yields(otherwise) {
                let (stays, leaves) =
                    if yields(then) { (then, otherwise) } else { (otherwise, then) };
                let rest = mem::replace(stays, Region::new(Exit::Yield(Values::new())));
                self.region(leaves);
                let results = mem::take(&mut construct.results);
                self.builder.push(construct);
                return self.splice(rest, &results);
            }
        }
        construct.kind.regions_mut().for_each(|inner| self.region(inner));
        if let Kind::If { condition, then, otherwise } = &mut construct.kind
            && self.is_cheap([then, otherwise])
        {
            let [yes, no] = [then, otherwise].map(|arm| self.append(mem::take(arm)));
            self.builder.location = construct.location;
            self.select(*condition, yes.operands(), no.operands(), &construct.results);
            return None;
        }
        let kind = &construct.kind;
        let ends = tree::label(kind).is_some_and(|label| self.left.contains(&label))
            || !matches!(kind, Kind::Loop { .. }) && kind.regions().any(yields);
        self.builder.push(construct);
        (!ends).then_some(Exit::Unreachable)
    }

    /// Appends a region in place of the construct that has these results.
    fn splice(&mut self, region: Region, results: &[Local]) -> Option<Exit> {
        let exit = self.append(region);
        let Exit::Yield(values) = &exit else { return Some(exit) };
        self.substitution.bind_all(results, values);
        None
    }

    fn is_cheap(&self, arms: [&Region; 2]) -> bool {
        let is_cheap = |instruction: &Instruction| match &instruction.kind {
            Kind::Operation(operation) => self.is_pure(operation) && !operation.op.divides(),
            _ => false,
        };
        arms.iter().map(|arm| arm.instructions.len()).sum::<usize>() <= SPECULATED
            && arms.iter().all(|arm| yields(arm) && arm.instructions.iter().all(is_cheap))
    }

    fn select(&mut self, condition: Value, yes: &[Value], no: &[Value], results: &[Local]) {
        for ((&result, &yes), &no) in results.iter().zip(yes).zip(no) {
            let value = self.emit(Op::Select, self.builder.type_of(yes), &[condition, yes, no]);
            self.substitution.bind(result, value);
        }
    }
}
