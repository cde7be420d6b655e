//! Leaves out `debugPrintf`.

use spirula_ir::{Kind, Module, Op};
use spirula_passes::tree::for_each_region;

/// Gives a warning if there was any.
pub fn leave_out(module: &mut Module) -> Option<String> {
    let mut has_printed = false;
    for function in module.functions.values_mut() {
        for_each_region(&mut function.body, &mut |region| {
            let before = region.instructions.len();
            region
                .instructions
                .retain(|it| !matches!(&it.kind, Kind::Operation(it) if it.op == Op::DebugPrintf));
            has_printed |= region.instructions.len() < before;
        });
    }
    has_printed.then(|| "debugPrintf is left out".into())
}
