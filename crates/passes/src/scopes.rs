//! Dissolves scopes, so that breaks remain only where an `If` cannot do their work.
//!
//! What comes before a scope's first break moves out of it. Then `if (c) { break } rest` becomes
//! `if (c) {} else { rest }`, provided that this leaves no break. A loop that never repeats is a
//! scope to begin with.

use std::mem;

use spirula_ir::{Exit, Function, Instruction, Kind, Label, Local, Locals, Region, Value};

use crate::rename::Substitution;
use crate::tree::yields;

/// How many levels of `If` may replace one scope.
const DEEPENING: usize = 3;

pub fn dissolve_scopes(function: &mut Function) {
    let mut pass = Scopes { locals: &mut function.locals, substitution: Substitution::default() };
    pass.region(&mut function.body);
}

struct Scopes<'a> {
    locals: &'a mut Locals,
    substitution: Substitution,
}

impl Scopes<'_> {
    fn region(&mut self, region: &mut Region) {
        let instructions = mem::take(&mut region.instructions);
        region.instructions.reserve(instructions.len());
        for mut instruction in instructions {
            self.substitution.apply(&mut instruction);
            if let Kind::Loop { label, parameters, initial, body, .. } = &mut instruction.kind
                && !yields(body)
            {
                self.substitution.bind_all(parameters, initial);
                instruction.kind = Kind::Scope { label: *label, body: mem::take(body) };
            }
            instruction.kind.regions_mut().for_each(|inner| self.region(inner));
            let Kind::Scope { label, body } = &mut instruction.kind else {
                region.instructions.push(instruction);
                continue;
            };
            if fits(&body.instructions, *label, DEEPENING) {
                self.nest(body, *label, &instruction.results);
                region.instructions.append(&mut body.instructions);
                if !yields(body) {
                    region.exit = mem::take(&mut body.exit);
                    return;
                }
                self.substitution.bind_all(&instruction.results, body.exit.operands());
            } else {
                let first = first_break(&body.instructions, *label).unwrap_or(0);
                region.instructions.extend(body.instructions.drain(..first));
                region.instructions.push(instruction);
            }
        }
        self.substitution.apply_to_exit(&mut region.exit);
    }

    /// Turns the breaks of a region that [`fits`] into yields of values like `results`.
    fn nest(&mut self, region: &mut Region, label: Label, results: &[Local]) {
        if let Exit::Break(target, values) = &mut region.exit
            && *target == label
        {
            region.exit = Exit::Yield(mem::take(values));
        }
        let Some(first) = first_break(&region.instructions, label) else { return };
        let mut rest = region.instructions.split_off(first + 1);
        let choice = &mut region.instructions[first];
        for arm in choice.kind.regions_mut() {
            if let Exit::Yield(yielded) = arm.exit.clone() {
                arm.instructions.append(&mut rest);
                arm.exit = region.exit.clone();
                for value in arm.exit.operands_mut() {
                    let result = choice.results.iter().position(|&r| Value::Local(r) == *value);
                    *value = result.map_or(*value, |index| yielded[index]);
                }
            }
            self.nest(arm, label, results);
        }
        let types = &mut self.locals.types;
        choice.results = results.iter().map(|&result| types.push(types[result])).collect();
        region.exit = Exit::Yield(choice.results.iter().copied().map(Value::Local).collect());
    }
}

/// Whether `If`s can replace every break to `label`, nested at most `depth` deeper, without a copy
/// of any instruction.
fn fits(instructions: &[Instruction], label: Label, depth: usize) -> bool {
    let Some(first) = first_break(instructions, label) else { return true };
    let (choice, rest) = (&instructions[first], &instructions[first + 1..]);
    let Kind::If { then, otherwise, .. } = &choice.kind else { return false };
    let arm_fits = |arm: &Region| fits(&arm.instructions, label, depth);
    if rest.is_empty() {
        return arm_fits(then) && arm_fits(otherwise);
    }
    let (stays, leaves) = if yields(then) { (then, otherwise) } else { (otherwise, then) };
    depth > 0
        && yields(stays) != yields(leaves)
        && choice.results.is_empty()
        && !breaks(stays, label)
        && arm_fits(leaves)
        && fits(rest, label, depth - 1)
}

/// The index of the first construct that holds a break to `label`.
fn first_break(instructions: &[Instruction], label: Label) -> Option<usize> {
    instructions.iter().position(|construct| construct.kind.regions().any(|r| breaks(r, label)))
}

fn breaks(region: &Region, label: Label) -> bool {
    matches!(region.exit, Exit::Break(target, _) if target == label)
        || first_break(&region.instructions, label).is_some()
}
