//! Functions, calls, and the operands of control-flow instructions.

use super::{composite, unchecked};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Ty, holds};
use crate::validate::want::*;
use crate::{
    Capability, Decoration, LinkageType, LoopControl, Opcode, Operand, SelectionControl,
    StorageClass,
};

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (cx, result) = (op.cx, op.result());
    match op.opcode {
        Opcode::Function => function(op),
        Opcode::FunctionCall => call(op),
        Opcode::Return => {
            let returned = return_type(op);
            ensure!(
                returned.is(Opcode::TypeVoid),
                "the function must return a value of type {returned}"
            );
            Ok(())
        }
        Opcode::ReturnValue => {
            let value = op.value(0);
            value.must(!value.is(Opcode::TypeVoid), "not be void")?;
            value.must_have_type(return_type(op))
        }
        Opcode::Phi => {
            let is_opaque = is!(result.opcode, Opcode: TypeSampledImage)
                || cx.is_shader && is!(result.opcode, Opcode: TypeImage | TypeSampler);
            let is_allowed = !is_opaque
                || cx.options.before_hlsl_legalization
                || cx.has(Capability::BindlessTextureNV);
            result.must(
                is_allowed && !result.is(Opcode::TypeVoid),
                "not be void, an image or a sampler",
            )?;
            op.values(0).step_by(2).try_for_each(|value| value.must_have_type(result.ty))
        }
        Opcode::BranchConditional => {
            op.value(0).must_be(BOOL)?;
            ensure!([3, 5].contains(&op.words.len()), "a branch has either two weights or none");
            ensure!(
                !cx.is_from(6) || op.words[1] != op.words[2],
                "from SPIR-V 1.6 the two labels must differ"
            );
            Ok(())
        }
        Opcode::Switch => switch(op),
        Opcode::SelectionMerge => {
            let both = SelectionControl(op.words[1])
                .contains(SelectionControl::Flatten | SelectionControl::DontFlatten);
            advise!(op, !both, "Flatten and DontFlatten conflict");
            Ok(())
        }
        Opcode::LoopMerge => loop_control(op),
        Opcode::LifetimeStart | Opcode::LifetimeStop => op
            .value(0)
            .must(op.value(0).storage() == Some(StorageClass::Function), "point into Function"),
        Opcode::AbortKHR => op.value(1).must_have_type(op.ty(0)?.ty),
        Opcode::FunctionParameter | Opcode::FunctionEnd | Opcode::Label | Opcode::Branch => Ok(()),
        _ if op.words.is_empty() => Ok(()),
        _ => unchecked(op),
    }
}

fn return_type<'a>(op: &Op<'a>) -> Ty<'a> {
    let function = op.cx.outline.function_of(op.instruction);
    op.cx.type_of(function.map_or(0, |index| op.cx.outline.functions[index].id))
}

/// The type of the function at `position`. Its parts are the return type and the parameters.
pub(super) fn function_type<'a>(op: &'a Op<'a>, position: usize) -> Check<Ty<'a>> {
    let ty = op.cx.types.get(op.defined_by(position, Opcode::Function)?.operand_words()[1]);
    op.value(position).must(ty.is(Opcode::TypeFunction), "have a function type").map(|()| ty)
}

fn function<'a>(op: &'a Op<'a>) -> Check {
    let (cx, ty) = (op.cx, op.ty(1)?);
    ty.must(ty.is(Opcode::TypeFunction), "be an OpTypeFunction")?;
    op.result().must_have_type(ty.part(0))?;
    let Some(function) = cx.outline.function_of(op.instruction).map(|it| &cx.outline.functions[it])
    else {
        return Ok(());
    };
    let instructions = function.instructions.clone().map(|index| cx.module.instruction(index));
    let start = instructions.take_while(|it| it.opcode() != Opcode::Label);
    let parameters: Vec<_> = start.filter(|it| it.opcode() == Opcode::FunctionParameter).collect();
    let (given, needed) = (parameters.len(), ty.words.len() - 1);
    ensure!(given == needed, "the function has {given} parameters, and its type has {needed}");
    for (parameter, position) in parameters.into_iter().zip(1..) {
        let parameter = Op::new(cx, parameter, "OpFunctionParameter");
        parameter
            .result()
            .must_have_type(ty.part(position))
            .map_err(|it| it.at(parameter.instruction))?;
    }
    let linkage = cx.decorations.find(op.id(), None, Decoration::LinkageAttributes);
    let is_imported =
        linkage.is_some_and(|it| it.parameters.last() == Some(&LinkageType::Import.0));
    ensure!(
        is_imported == function.blocks.is_empty(),
        "a function must either have a body or be imported"
    );
    Ok(())
}

fn call<'a>(op: &'a Op<'a>) -> Check {
    let (cx, ty) = (op.cx, function_type(op, 0)?);
    op.result().must_have_type(ty.part(0))?;
    let (given, needed) = (op.words.len() - 1, ty.words.len() - 1);
    ensure!(given == needed, "the call has {given} arguments, and the function takes {needed}");
    for (argument, position) in op.values(1).zip(1..) {
        let parameter = ty.part(position);
        let is_lenient = cx.options.before_hlsl_legalization && parameter.is(Opcode::TypePointer);
        if !is_lenient || !composite::match_logically(cx, argument.pointee(), parameter.pointee())?
        {
            argument.must_have_type(parameter)?;
        }
        if cx.restricts_pointers() && argument.holds(holds::LOGICAL_POINTER) {
            pointer_argument(op, argument)?;
        }
    }
    Ok(())
}

fn pointer_argument(op: &Op<'_>, argument: Subject<'_>) -> Check {
    let Some(class) = argument.storage() else { return Ok(()) };
    let may_be_derived = match class {
        StorageClass::StorageBuffer => {
            return op.cx.need(
                Capability::VariablePointersStorageBuffer,
                "passing a StorageBuffer pointer",
            );
        }
        StorageClass::UniformConstant => true,
        StorageClass::Workgroup => op.cx.has(Capability::VariablePointers),
        StorageClass::Function | StorageClass::Private | StorageClass::AtomicCounter => false,
        StorageClass::TileAttachmentQCOM | StorageClass::TileImageEXT => false,
        _ => return Err(argument.fault(format_args!("not point into {class}"))),
    };
    let is_whole =
        is!(argument.origin(), Opcode: Variable | UntypedVariableKHR | FunctionParameter);
    argument.must(may_be_derived || is_whole, "be a variable or a parameter")
}

fn switch<'a>(op: &'a Op<'a>) -> Check {
    op.value(0).must_be(INT)?;
    let literal =
        |operand| if let Operand::Number(number) = operand { Some(number.bits()) } else { None };
    let mut literals: Vec<_> = op.instruction.operands().filter_map(literal).collect();
    let limit = op.cx.options.limits.switch_branches;
    ensure!(literals.len() <= limit as usize, "the switch has more than {limit} cases");
    literals.sort_unstable();
    let repeated = literals.windows(2).find(|pair| pair[0] == pair[1]);
    op.cx.advise(
        op.instruction,
        repeated.map_or(Ok(()), |it| Err(fault!("the case {} is given twice", it[0]))),
    );
    Ok(())
}

fn loop_control(op: &Op<'_>) -> Check {
    use LoopControl as L;
    let control = L(op.words[2]);
    for other in [L::Unroll, L::PeelCount, L::PartialCount] {
        ensure!(!control.contains(L::DontUnroll | other), "DontUnroll and {other} conflict");
    }
    if control.contains(L::IterationMultiple) {
        let earlier = control.0 & (L::DependencyLength | L::MinIterations | L::MaxIterations).0;
        ensure!(
            op.words[3 + earlier.count_ones() as usize] != 0,
            "IterationMultiple must not be 0"
        );
    }
    Ok(())
}
