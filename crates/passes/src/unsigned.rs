//! Makes every integer type unsigned, in memory too, so that casts between signs do nothing.

use spirula_base::IndexVec;
use spirula_ir::{ConstantId, ConstantKind, Context, Function, Type, TypeId, Types, Value};

use crate::tree::for_each_operand;

pub fn drop_signs(context: &mut Context, function: &mut Function) {
    let unsigned = unsigned_types(&mut context.types);
    function.locals.types.values_mut().for_each(|ty| *ty = unsigned[*ty]);
    for_each_operand(&mut function.body, |value| {
        if let Value::Constant(constant) = value {
            *constant = retype(context, &unsigned, *constant);
        }
    });
    for id in context.globals.ids() {
        let initializer = context.globals[id].initializer;
        let initializer = initializer.map(|constant| retype(context, &unsigned, constant));
        let global = &mut context.globals[id];
        (global.ty, global.initializer) = (unsigned[global.ty], initializer);
    }
}

/// The unsigned twin of each type.
fn unsigned_types(types: &mut Types) -> IndexVec<TypeId, TypeId> {
    let mut unsigned = IndexVec::<TypeId, TypeId>::default();
    let mut twins = Vec::new();
    // Only a struct can come before its parts, so structs are filled in last.
    for mut ty in types.iter().map(|(_, ty)| ty.clone()).collect::<Vec<_>>() {
        match &mut ty {
            Type::Int { signed, .. } => *signed = false,
            Type::Vector { element: part, .. }
            | Type::Array { element: part, .. }
            | Type::Pointer { pointee: part, .. } => *part = unsigned[*part],
            Type::Struct(id) => {
                *id = types.structs.push(types.structs[*id].clone());
                twins.push(*id);
            }
            _ => {}
        }
        unsigned.push(types.intern(ty));
    }
    for twin in twins {
        types.structs[twin].members.iter_mut().for_each(|member| member.ty = unsigned[member.ty]);
    }
    unsigned
}

fn retype(
    context: &mut Context,
    unsigned: &IndexVec<TypeId, TypeId>,
    id: ConstantId,
) -> ConstantId {
    let mut constant = context.constants[id].clone();
    let parts = match &mut constant.kind {
        ConstantKind::Composite(parts) => parts,
        ConstantKind::Splat(part) => std::slice::from_mut(part),
        _ => &mut [],
    };
    parts.iter_mut().for_each(|part| *part = retype(context, unsigned, *part));
    context.constants.intern(unsigned[constant.ty], constant.kind)
}
