//! Turns each `Switch` into a balanced tree of `If`s.
//!
//! The tree divides the cases and not their values, so each body stands in it once, and the
//! invocations that take a case stay together.

use std::mem;

use spirula_ir::{
    Builder, Case, Context, Exit, Function, Instruction, Kind, Op, Region, Scalar, TypeId, Value,
};

use crate::tree::for_each_region;

pub fn lower_switches(context: &mut Context, function: &mut Function) {
    let mut builder = Builder::new(context, &mut function.locals);
    let is_switch = |instruction: &Instruction| matches!(instruction.kind, Kind::Switch { .. });
    for_each_region(&mut function.body, &mut |region| {
        if region.instructions.iter().any(is_switch) {
            let Region { instructions, exit } = mem::take(region);
            *region = builder.region(|builder| {
                instructions.into_iter().for_each(|instruction| lower(builder, instruction));
                exit
            });
        }
    });
}

/// Some of a switch's cases.
struct Branch {
    /// Whether one of them is taken. The branch with the default needs no test: it is last.
    taken: Option<Value>,
    body: Region,
}

fn lower(builder: &mut Builder, instruction: Instruction) {
    let Instruction { kind: Kind::Switch { selector, cases, default }, results, location } =
        instruction
    else {
        return builder.push(instruction);
    };
    builder.location = location;
    let types: Vec<_> = results.iter().map(|&result| builder.locals.types[result]).collect();
    let mut branches: Vec<_> =
        cases.into_iter().map(|case| test(builder, selector, case)).collect();
    branches.push(Branch { taken: None, body: default });
    while branches.len() > 1 {
        let mut halves = mem::take(&mut branches).into_iter();
        while let Some(first) = halves.next() {
            branches.push(match halves.next() {
                Some(second) => join(builder, first, second, &types),
                None => first,
            });
        }
    }
    let kind = Kind::Scope { label: builder.locals.label(), body: branches.remove(0).body };
    builder.push(Instruction { results, kind, location });
}

fn test(builder: &mut Builder, selector: Value, case: Case) -> Branch {
    let bool = builder.context.types.of(Scalar::Bool);
    let taken = case.values.iter().fold(builder.constant(bool, 0), |earlier, &bits| {
        let value = builder.constant(builder.type_of(selector), bits);
        let equal = builder.op(Op::IEqual, bool, &[selector, value]);
        builder.op(Op::LogicalOr, bool, &[earlier, equal])
    });
    Branch { taken: Some(taken), body: case.body }
}

fn join(builder: &mut Builder, first: Branch, second: Branch, results: &[TypeId]) -> Branch {
    let condition = first.taken.expect("the default is last");
    let bool = builder.type_of(condition);
    let taken = second.taken.map(|other| builder.op(Op::LogicalOr, bool, &[condition, other]));
    let choice = Kind::If { condition, then: first.body, otherwise: second.body };
    Branch { taken, body: builder.region(|builder| Exit::Yield(builder.add(choice, results))) }
}
