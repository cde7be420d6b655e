//! Checks that a constant has the shape of its type.

use spirula_base::Result;

use super::operation::Use;
use super::{Facts, require};
use crate::op::Spirv;
use crate::{Constant, ConstantId, ConstantKind, Context, Operation, Size, Type, TypeId, Value};

impl Facts {
    /// Checks a constant whose type and parts are checked already.
    pub fn check_constant(&self, context: &Context, id: ConstantId) -> Result<()> {
        let &Constant { ty, ref kind } = &context.constants[id];
        if !matches!(kind, ConstantKind::Opaque(_)) {
            self.check_value(context, ty)?;
        }
        let name = || context.describe(ty);
        match kind {
            ConstantKind::Scalar(bits) | ConstantKind::Spec { default: bits, .. } => {
                let fits = context.types.scalar(ty).is_some_and(|it| bits & !it.mask() == 0);
                require!(fits, "{bits:#x} is not a constant of type {}", name());
                let is_null = *kind == ConstantKind::Scalar(0);
                require!(
                    is_null || !self[ty].logical_pointer,
                    "a constant {} must be null",
                    name()
                );
            }
            ConstantKind::Composite(parts) => {
                check_part_count(context, ty, parts.len())?;
                for (index, &part) in (0..).zip(parts) {
                    check_part_type(context, ty, index, context.constants[part].ty)?;
                }
            }
            ConstantKind::Splat(part) => {
                check_every_part(context, ty, context.constants[*part].ty)?
            }
            ConstantKind::Null => {
                require!(context.types.scalar(ty).is_none(), "the zero of {} is a scalar", name());
            }
            ConstantKind::Operation { op, arguments, literals } => {
                let is_pure = op.is_evaluable() && matches!(op.row().spirv, Spirv::Core(_));
                let is_pointer = |ty: TypeId| context.types.pointee(ty).is_some();
                let types: Vec<_> = arguments.iter().map(|&it| context.constants[it].ty).collect();
                require!(
                    is_pure && !is_pointer(ty) && !types.iter().copied().any(is_pointer),
                    "{op} cannot be part of a constant"
                );
                let arguments: Vec<_> = arguments.iter().copied().map(Value::Constant).collect();
                let operation = &Operation::new(*op, &arguments, literals);
                Use { context, facts: self, operation, types: &types, result: Some(ty) }.check()?;
            }
            ConstantKind::Undef | ConstantKind::Opaque(_) => {}
        }
        Ok(())
    }
}

pub(super) fn check_part_count(context: &Context, ty: TypeId, given: usize) -> Result<()> {
    let name = || context.describe(ty);
    match (context.types.part_count(ty), &context.types[ty]) {
        (Some(count), _) => {
            require!(count as usize == given, "{} has {count} parts, not {given}", name());
        }
        (_, Type::Vector { .. } | Type::Array { count: Some(Size::Constant(_)), .. }) => {}
        _ => require!(false, "{} is not a composite", name()),
    }
    Ok(())
}

pub(super) fn check_part_type(
    context: &Context,
    ty: TypeId,
    index: u32,
    part: TypeId,
) -> Result<()> {
    require!(
        context.types.part(ty, index) == Some(part),
        "part {index} of {} cannot be of type {}",
        context.describe(ty),
        context.describe(part)
    );
    Ok(())
}

pub(super) fn check_every_part(context: &Context, ty: TypeId, part: TypeId) -> Result<()> {
    let is_struct = matches!(context.types[ty], Type::Struct(_));
    let count = context.types.part_count(ty).filter(|_| is_struct).unwrap_or(1);
    (0..count).try_for_each(|index| check_part_type(context, ty, index, part))
}
