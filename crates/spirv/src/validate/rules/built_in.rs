//! The built-ins of compute shaders.

use super::variable;
use crate::grammar::Class;
use crate::validate::decorations::Decorated;
use crate::validate::ids::class_of;
use crate::validate::op::Op;
use crate::validate::want::*;
use crate::validate::{Check, Context};
use crate::{BuiltIn, Instruction, Opcode, StorageClass};

/// The type that Vulkan gives a built-in of compute shaders.
pub(in crate::validate) fn compute_type(built_in: BuiltIn) -> Option<Want> {
    if is!(built_in, BuiltIn: NumWorkgroups | WorkgroupSize | WorkgroupId | LocalInvocationId | GlobalInvocationId)
    {
        return Some(INT32.vector_of(3));
    }
    if is!(built_in, BuiltIn: SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
    {
        return Some(INT32.vector_of(4));
    }
    is!(built_in, BuiltIn: LocalInvocationIndex | NumSubgroups | SubgroupId | SubgroupSize
        | SubgroupLocalInvocationId | DeviceIndex | CoreIDARM | CoreCountARM | CoreMaxIDARM | WarpIDARM
        | WarpMaxIDARM | WarpsPerSMNV | SMCountNV | WarpIDNV | SMIDNV)
    .then_some(INT32)
}

pub(super) fn check_target(
    cx: &Context<'_>,
    applied: &Decorated<'_>,
    target: Instruction<'_>,
) -> Check {
    let built_in = BuiltIn(applied.parameters[0]);
    let (holds, what) = match cx.is_shader && built_in == BuiltIn::WorkgroupSize {
        true => (class_of(target.opcode()) == Some(Class::ConstantCreation), "a constant"),
        false => (variable::is_variable(target), "a variable or a member"),
    };
    ensure!(
        holds,
        "the built-in {built_in} must be {what}, but {} is an {}",
        cx.name(applied.target),
        target.opcode()
    );
    Ok(())
}

pub(super) fn check(cx: &Context<'_>, applied: &Decorated<'_>, target: Instruction<'_>) -> Check {
    let built_in = BuiltIn(applied.parameters[0]);
    if built_in == BuiltIn::WorkgroupSize
        && is!(target.opcode(), Opcode: ConstantComposite | SpecConstantComposite)
    {
        let op = &Op::new(cx, target, "the workgroup size");
        let sizes =
            op.values(0).try_for_each(|size| size.value_must(|size| size > 0, "be at least 1"));
        if op.opcode == Opcode::ConstantComposite {
            sizes?
        } else {
            cx.advise_on_size(target, sizes)?
        }
    }
    let Some(want) = compute_type(built_in).filter(|_| cx.is_vulkan) else { return Ok(()) };
    let ty = match applied.member {
        Some(member) => cx.types.get(applied.target).part(member as usize),
        None if variable::is_variable(target) => {
            let (class, ty) = variable::content(cx, target);
            ensure!(
                class == StorageClass::Input,
                "the built-in {built_in} must be in Input, not {class}"
            );
            ty
        }
        None => cx.type_of(applied.target),
    };
    ensure!(want.takes(ty), "the built-in {built_in} must be {want}, not {ty}");
    Ok(())
}
