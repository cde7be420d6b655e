//! Refuses what a module may hold but the CPU engines cannot run.

use spirula_base::{Error, Result};
use spirula_spirv::{BuiltIn, Decoration, ExtSet, Opcode, StorageClass};

use crate::reach::{Item, Reach};
use crate::verify::Facts;
use crate::{
    ConstantKind, Context, Function, GlobalId, Instruction, Kind, Module, Op, Opaque,
    OpaqueOperand, Type, TypeId,
};

pub(super) fn check(module: &Module, facts: &Facts) -> Result<()> {
    let context = &module.context;
    let mut reach = Reach::new(context);
    reach.add_entry_point(&module.entry_points[0])?;
    module.functions.values().try_for_each(|function| reach.add_function(function))?;
    for (item, location) in reach.items() {
        check_item(context, facts, item).map_err(|error| context.locate(error, location))?;
    }
    for function in module.functions.values() {
        let returned = check_can_vary(context, facts, function.result);
        returned.map_err(|error| context.locate(error, function.location()))?;
        super::try_each(context, function, |each| {
            check_instruction(context, facts, function, each)
        })?;
    }
    Ok(())
}

fn check_item(context: &Context, facts: &Facts, item: Item) -> Result<()> {
    match item {
        Item::Type(ty) => match &context.types[ty] {
            Type::Opaque(opaque) => Err(refuse(context, opaque)),
            Type::Pointer { .. } if facts[ty].logical_pointer => {
                check_can_vary(context, facts, context.types.pointee(ty).map_or(ty, |it| it.1))
            }
            _ => Ok(()),
        },
        Item::Constant(id) => match &context.constants[id].kind {
            ConstantKind::Opaque(opaque) => Err(refuse(context, opaque)),
            ConstantKind::Operation { op, .. } => {
                Err(Error::unsupported(format!("{op} in a constant is not supported")))
            }
            _ => check_can_vary(context, facts, context.constants[id].ty),
        },
        Item::Global(global) => check_global(context, global),
    }
}

fn check_global(context: &Context, global: GlobalId) -> Result<()> {
    use StorageClass as Of;
    let mut decorations = context.globals[global].decorations.iter();
    let built_in = decorations.find(|each| each.decoration == Decoration::BuiltIn);
    let message = match (context.contents(global).0, built_in.map(|it| &it.literals[..])) {
        (Of::Uniform | Of::StorageBuffer | Of::PushConstant | Of::Workgroup | Of::Private, _) => {
            return Ok(());
        }
        (_, Some(&[built_in])) => format!("the built-in {} is not supported", BuiltIn(built_in)),
        (class, _) => format!("{class} variables are not supported"),
    };
    Err(Error::unsupported(message))
}

fn check_instruction(
    context: &Context,
    facts: &Facts,
    function: &Function,
    instruction: &Instruction,
) -> Result<()> {
    let parameters = match &instruction.kind {
        Kind::Opaque(opaque) => return Err(refuse(context, opaque)),
        Kind::Operation(operation)
            if matches!(operation.op, Op::Variable | Op::AccessChain | Op::CopyObject) =>
        {
            return Ok(());
        }
        Kind::Loop { parameters, .. } => &parameters[..],
        _ => &[],
    };
    let mut locals = instruction.results.iter().chain(parameters);
    locals.try_for_each(|&local| check_can_vary(context, facts, function.locals.types[local]))
}

/// Checks that values of a type may be chosen between, stored or returned.
fn check_can_vary(context: &Context, facts: &Facts, ty: TypeId) -> Result<()> {
    if !facts[ty].fixed_pointer {
        return Ok(());
    }
    let message = format!("{} cannot be selected, stored, returned or null", context.describe(ty));
    Err(Error::invalid(message).with_note("only pointers into a buffer or shared memory can vary"))
}

fn refuse(context: &Context, opaque: &Opaque) -> Error {
    let name = match (opaque.opcode, &opaque.operands[..]) {
        (Opcode::TypeImage | Opcode::TypeSampler | Opcode::TypeSampledImage, _) => {
            return Error::unsupported("images and samplers are not supported").with_note(format!(
                "this uses an {}; spirula runs kernels on buffers",
                opaque.opcode
            ));
        }
        (_, &[OpaqueOperand::InstructionSet(set), OpaqueOperand::Literal(number), ..]) => {
            let set = &context.strings[set];
            let row = ExtSet::named(set).table().and_then(|table| table.row(number));
            format!(
                "{} of {set}",
                row.map_or(format!("instruction {number}"), |row| row.name.into())
            )
        }
        (Opcode::SpecConstantOp, &[OpaqueOperand::Literal(opcode), ..]) => {
            format!("{} in a constant", Opcode(opcode as u16))
        }
        (opcode, _) if Op::spelt(crate::op::Spirv::Core(opcode)).is_some() => {
            format!("this form of {opcode}")
        }
        (opcode, _) => opcode.to_string(),
    };
    Error::unsupported(format!("{name} is not supported"))
}
