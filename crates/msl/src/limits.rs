//! What is too large to be written out. `docs/limits.md` lists it.

use spirula_base::{IndexVec, Limit, Result, limit};
use spirula_ir::{ConstantId, ConstantKind, Context};

/// Each is named in the source, once for every variable that is bound to it.
pub const BUFFERS: Limit = limit(1 << 20, "buffers in Metal source");
const CONSTANT_PARTS: Limit = limit(1 << 20, "parts in one constant of Metal source");

/// The IR keeps a part once, however many times a constant holds it. Source has it each time.
pub fn check_constants(context: &Context) -> Result<()> {
    let mut counts = IndexVec::<ConstantId, u64>::default();
    for (_, constant) in context.constants.iter() {
        let sum = |parts: &[ConstantId]| parts.iter().map(|&part| counts[part]).sum();
        let count = match &constant.kind {
            ConstantKind::Composite(parts) => sum(parts),
            ConstantKind::Opaque(opaque) => sum(&opaque.composite_parts().unwrap_or_default()),
            ConstantKind::Splat(part) => {
                counts[*part] * u64::from(context.types.part_count(constant.ty).unwrap_or(1))
            }
            _ => 1,
        };
        CONSTANT_PARTS.check(count)?;
        counts.push(count.max(1));
    }
    Ok(())
}
