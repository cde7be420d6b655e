//! Marks the values that a trace shows, apart from those in variables.

use spirula_base::{Index, SourceKind};

use super::Mark;
use crate::{Context, Instruction, Kind, Locals, Module, Op, Operation, Region, Type, Value};

/// Those are the values with names, and where there is no source, the result of each instruction.
pub(crate) fn show_values(module: &mut Module) {
    for function in module.functions.values_mut() {
        show_in(&mut module.context, &function.locals, &mut function.body);
    }
}

fn show_in(context: &mut Context, locals: &Locals, region: &mut Region) {
    for mut instruction in std::mem::take(&mut region.instructions) {
        instruction.kind.regions_mut().for_each(|inner| show_in(context, locals, inner));
        let (results, location) = (instruction.results.clone(), instruction.location);
        region.instructions.push(instruction);
        let source = location.source.map(|source| context.sources[source].kind);
        for result in results {
            let unnamed = (source != Some(SourceKind::Program)).then(|| "result".to_owned());
            let is_pointer = matches!(context.types[locals.types[result]], Type::Pointer { .. });
            if let Some(name) = locals.names.get(&result).cloned().or(unnamed)
                && !is_pointer
            {
                let mark = context.marks.push(Mark::Show(name)).index() as u32;
                let kind =
                    Kind::Operation(Operation::new(Op::Mark, &[Value::Local(result)], &[mark]));
                region.instructions.push(Instruction {
                    results: Default::default(),
                    kind,
                    location,
                });
            }
        }
    }
}
