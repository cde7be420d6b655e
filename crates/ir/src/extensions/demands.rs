//! Finds a kernel that no specialization can make valid, before any is tried.
//!
//! Qualcomm's conversions each fix some sizes. If two fix one constant differently, an error about
//! its present value would only send the user in search of another.

use rustc_hash::FxHashMap;
use spirula_base::{Error, Location, Result};
use spirula_spirv::{CooperativeMatrixUse as Use, Opcode};

use super::qualcomm::K_BYTES;
use super::types::Declaration;
use crate::{
    ConstantId, Context, Function, FunctionId, Instruction, Kind, Module, OpaqueOperand, Size,
    Type, Value,
};

pub fn check(module: &Module, entry: FunctionId) -> Result<()> {
    let context = &module.context;
    let mut demands = Vec::new();
    for function in module.callees_first([entry])? {
        let function = &module.functions[function];
        function.body.walk(&mut |instruction| {
            let sizes =
                sizes_fixed_by(context, function, instruction).into_iter().flatten().flatten();
            demands.extend(sizes.map(|(constant, size)| (constant, size, instruction.location)));
        });
    }
    let mut earlier = FxHashMap::<ConstantId, (u32, Location)>::default();
    for (constant, size, location) in demands.into_iter().filter(|it| context.bits(it.0).is_none())
    {
        let (other, elsewhere) = *earlier.entry(constant).or_insert((size, location));
        if other != size {
            let name = context
                .constants
                .names
                .get(&constant)
                .map_or("one size".into(), |name| format!("`{name}`"));
            let mut error = Error::invalid(format!(
                "no choice of this kernel's constants makes it valid: {name} must be {size} for this conversion, but {other} for another"
            ));
            if let Some(place) = elsewhere.place(&context.sources) {
                error = error.with_related(format!("here it must be {other}"), place);
            }
            return Err(context.locate(error, location));
        }
    }
    Ok(())
}

/// What a conversion of an A or a B asks of the matrix's K, and of the array's length.
fn sizes_fixed_by(
    context: &Context,
    function: &Function,
    instruction: &Instruction,
) -> Option<[Option<(ConstantId, u32)>; 2]> {
    let Kind::Opaque(conversion) = &instruction.kind else { return None };
    let source = function.locals.type_of(context, instruction.kind.operands().next()?);
    let result = function.locals.types[*instruction.results.first()?];
    let (matrix, array) = match conversion.opcode {
        Opcode::CompositeConstructCoopMatQCOM => (result, source),
        Opcode::CompositeExtractCoopMatQCOM => (source, result),
        _ => return None,
    };
    let (Type::Opaque(opaque), &Type::Array { element, count, .. }) =
        (&context.types[matrix], &context.types[array])
    else {
        return None;
    };
    let declaration = Declaration { context, opaque };
    let depth = match Use(declaration.number(4).ok()?) {
        Use::MatrixAKHR => opaque.operands[3],
        Use::MatrixBKHR => opaque.operands[2],
        _ => return None,
    };
    let OpaqueOperand::Value(Value::Constant(depth)) = depth else { return None };
    let in_line = |ty| Some(K_BYTES / context.types.scalar(ty)?.bytes());
    let length = if let Some(Size::Constant(length)) = count { Some(length) } else { None };
    Some([Some(depth).zip(in_line(declaration.element().ok()?)), length.zip(in_line(element))])
}
