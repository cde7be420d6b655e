//! Inlines every call, since only the caller knows where a pointer leads.

use spirula_base::{Error, IndexVec, Result};
use spirula_ir::{FunctionId, Kind, Locals, Module, OpaqueOperand, Region, Type, limits};
use spirula_spirv::Opcode;

use crate::memory::MEMORIES;

/// What a function comes to with its calls inlined.
#[derive(Clone, Copy, Default)]
struct Extent {
    instructions: u64,
    variables: u64,
    depth: u64,
}

/// Gives the one function that is left.
pub fn flatten(module: &mut Module) -> Result<FunctionId> {
    let mut extents = module.functions.table(Extent::default());
    for id in module.callees_first(module.functions.ids())? {
        let function = &module.functions[id];
        extents[id] = measure(module, &extents, &function.locals, &function.body)?;
    }
    Ok(spirula_passes::inline(module))
}

fn measure(
    module: &Module,
    callees: &IndexVec<FunctionId, Extent>,
    locals: &Locals,
    region: &Region,
) -> Result<Extent> {
    let (types, mut whole) = (&module.context.types, Extent::default());
    for instruction in &region.instructions {
        let locate = |error| module.context.locate(error, instruction.location);
        let parts = match &instruction.kind {
            Kind::Call { function, .. } => vec![callees[*function]],
            Kind::Opaque(opaque)
                if opaque.operands.iter().any(|it| matches!(it, OpaqueOperand::Function(_))) =>
            {
                let message = format!("{} in an OpenCL kernel is not supported", opaque.opcode);
                return Err(locate(Error::unsupported(message)));
            }
            kind => kind
                .regions()
                .map(|it| measure(module, callees, locals, it))
                .collect::<Result<_>>()?,
        };
        let lanes = match instruction.results.first().map(|&it| locals.types[it]) {
            Some(ty) if matches!(types[ty], Type::Vector { .. }) => {
                types.part_count(ty).unwrap_or(1)
            }
            _ => 1,
        };
        let is_variable = matches!(&instruction.kind, Kind::Opaque(it)
            if matches!(it.opcode, Opcode::Variable | Opcode::UntypedVariableKHR));
        whole.variables +=
            u64::from(is_variable) + parts.iter().map(|part| part.variables).sum::<u64>();
        whole.instructions +=
            u64::from(lanes) + parts.iter().map(|part| part.instructions).sum::<u64>();
        whole.depth = parts.iter().map(|part| part.depth + 1).fold(whole.depth, u64::max);
        limits::INSTRUCTIONS.check(whole.instructions).map_err(locate)?;
        MEMORIES.check(whole.variables).map_err(locate)?;
        limits::NESTING.check(whole.depth).map_err(locate)?;
    }
    Ok(whole)
}
