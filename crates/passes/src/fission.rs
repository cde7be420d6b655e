//! Splits a loop that carries many independent sums into several that each carry a few.
//!
//! That is register blocking: the inner loop of a tiled matrix product keeps its sums in
//! registers only if they fit. Each new loop repeats the loads that its sums need, so only loops
//! that read nothing but shared memory are split, and only if the repeats cost less than spills.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_ir::op::Effects;
use spirula_ir::{
    Context, Exit, Function, Instruction, Kind, Label, Local, Locals, Op, Program, Region, Type,
    Value,
};
use spirula_spirv::StorageClass;

use crate::Counter;
use crate::rename::copy;
use crate::tree::for_each_region;

/// Bounds the copying, which is quadratic.
const MOST_PARTS: usize = 128;

/// Whether [`split_loops`](crate::split_loops) would change an optimized program.
pub fn has_loop_to_split(program: &Program, most: usize) -> bool {
    let (Function { locals, body, .. }, mut found) =
        (&program.module.functions[program.entry], false);
    body.walk(&mut |each| found |= parts_of(&program.module.context, locals, each, most).is_some());
    found
}

/// Returns whether any loop was split. Dead code removal leaves each copy only its own sums.
pub fn split_loops(context: &Context, function: &mut Function, most: usize) -> bool {
    let (source, mut changed) = (function.locals.clone(), false);
    for_each_region(&mut function.body, &mut |region| {
        for instruction in std::mem::take(&mut region.instructions) {
            match parts_of(context, &source, &instruction, most) {
                Some(parts) => {
                    changed = true;
                    region.instructions.extend(split(
                        instruction,
                        &parts,
                        &source,
                        &mut function.locals,
                    ));
                }
                None => region.instructions.push(instruction),
            }
        }
    });
    changed
}

/// For each result of the loop, which of the new loops gives it.
fn parts_of(
    context: &Context,
    locals: &Locals,
    instruction: &Instruction,
    most: usize,
) -> Option<Vec<usize>> {
    let Kind::Loop { label, parameters, body, .. } = &instruction.kind else { return None };
    let sums = instruction.results.len();
    let count = Some(sums.div_ceil(most)).filter(|count| (2..=MOST_PARTS).contains(count))?;
    let counter = Counter::of(context, instruction)?;
    let results = results_of(&body.instructions[counter.test], *label)?;
    let only_reads_shared = body.instructions.iter().enumerate().all(|(index, inner)| match &inner
        .kind
    {
        Kind::Operation(operation) if operation.op == Op::Load => {
            let pointee = context.types.pointee(locals.type_of(context, operation.arguments[0]));
            matches!(pointee, Some((StorageClass::Workgroup, _)))
        }
        Kind::Operation(operation) => operation.op.row().effects == Effects::None,
        _ => index == counter.test,
    });
    if !only_reads_shared {
        return None;
    }
    let parts: Vec<usize> = (0..sums).map(|result| result * count / sums).collect();
    let mut sources: FxHashMap<Local, Vec<Value>> = parameters
        .iter()
        .zip(body.exit.operands())
        .map(|(&parameter, &next)| (parameter, vec![next]))
        .collect();
    let mut costly = FxHashSet::default();
    for Instruction { results, kind, .. } in &body.instructions {
        if let (Kind::Operation(operation), &[result]) = (kind, &results[..]) {
            sources.insert(result, operation.arguments.to_vec());
            // Integers are mostly indices, which the lanes share.
            let is_float = matches!(context.types[locals.types[result]], Type::Float(_));
            costly.extend((is_float || operation.op == Op::Load).then_some(result));
        }
    }
    let cost = |wanted: &dyn Fn(usize) -> bool| {
        let mut pending: Vec<Value> =
            (0..sums).filter(|&result| wanted(result)).map(|it| results[it]).collect();
        let mut needed = FxHashSet::default();
        while let Some(value) = pending.pop() {
            let new = value.local().filter(|&local| needed.insert(local));
            pending.extend(new.and_then(|local| sources.get(&local)).into_iter().flatten());
        }
        needed.intersection(&costly).count()
    };
    let when_split: usize = (0..count).map(|part| cost(&|result| parts[result] == part)).sum();
    (when_split <= cost(&|_| true) + 2 * (sums - most)).then_some(parts)
}

/// What a test gives, if all that it does is to end its loop.
fn results_of(test: &Instruction, own: Label) -> Option<&[Value]> {
    let is_bare = test.kind.regions().all(|arm| arm.instructions.is_empty());
    test.kind.regions().filter(|_| is_bare).find_map(|arm| match &arm.exit {
        Exit::Break(label, values) if *label == own => Some(&values[..]),
        _ => None,
    })
}

fn split(
    whole: Instruction,
    parts: &[usize],
    source: &Locals,
    locals: &mut Locals,
) -> Vec<Instruction> {
    let results = whole.results.clone();
    let region = Region { instructions: vec![whole], exit: Exit::Unreachable };
    let one = |part| {
        let mut instruction = copy(&region, (&[], &[]), source, locals).instructions.remove(0);
        for index in (0..parts.len()).filter(|&index| parts[index] == part) {
            instruction.results[index] = results[index];
        }
        instruction
    };
    (0..=parts[parts.len() - 1]).map(one).collect()
}
