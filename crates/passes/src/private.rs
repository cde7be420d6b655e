//! Turns private globals into variables of the only function, where they can be promoted.

use smallvec::smallvec;
use spirula_ir::{Context, Function, Instruction, Kind, Op, Operation, Type, Value};
use spirula_spirv::StorageClass;

use crate::tree::for_each_operand;

pub fn localize(context: &mut Context, function: &mut Function) {
    let mut variables = context.globals.table(None);
    let mut declarations = Vec::new();
    for_each_operand(&mut function.body, |value| {
        let Value::Global(id) = *value else { return };
        if context.contents(id).0 != StorageClass::Private {
            return;
        }
        *value = Value::Local(*variables[id].get_or_insert_with(|| {
            let global = &context.globals[id];
            let variable = function.locals.types.push(global.ty);
            function.locals.names.extend(global.name.clone().map(|name| (variable, name)));
            let initializer = global.initializer.map(Value::Constant);
            declarations.push(Instruction {
                results: smallvec![variable],
                kind: Kind::Operation(Operation::new(Op::Variable, initializer.as_slice(), &[])),
                location: global.location,
            });
            variable
        }));
    });
    function.body.instructions.splice(..0, declarations);

    for ty in function.locals.types.values_mut() {
        if let Type::Pointer { class: StorageClass::Private, pointee, stride } = context.types[*ty]
        {
            let class = StorageClass::Function;
            *ty = context.types.intern(Type::Pointer { class, pointee, stride });
        }
    }
}
