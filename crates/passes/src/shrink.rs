//! Makes a module smaller for a driver, which inlines and unrolls for its own device.

use spirula_ir::Module;

use crate::dead_code::remove_dead_code;
use crate::forward::forward;

/// Removes the code that no effect depends on, from a module that need not be specialized.
pub fn shrink(module: &mut Module) {
    for function in module.functions.values_mut() {
        forward(function);
        remove_dead_code(&module.context, function);
    }
}

/// Removes every name but those of the entry points.
pub fn strip_names(module: &mut Module) {
    let context = &mut module.context;
    context.constants.names.clear();
    context.globals.values_mut().for_each(|global| global.name = None);
    for body in context.types.structs.values_mut() {
        body.name = None;
        body.members.iter_mut().for_each(|member| member.name = None);
    }
    for function in module.functions.values_mut() {
        function.name = None;
        function.locals.names.clear();
    }
}
