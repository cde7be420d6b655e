//! The workgroup's size: `layout(local_size_x = 64) in;` and `gl_WorkGroupSize`.

use spirula_base::Result;
use spirula_ir::{ConstantKind, Op, Size};

use super::qualifiers::Qualifiers;
use super::{Checker, Typed};
use crate::syntax::Storage;
use crate::types::{Scalar, Type, UINT};
use crate::unit::Span;

/// What the declarations have said so far, for each axis.
#[derive(Default)]
pub struct Workgroup {
    local_size: [Option<u32>; 3],
    local_size_id: [Option<u32>; 3],
    size_used_at: Option<Span>,
}

impl Checker<'_> {
    /// Takes any sizes that a declaration without a type gives.
    pub(super) fn set_workgroup_size(&mut self, qualifiers: &Qualifiers) -> Result<()> {
        if qualifiers.local_size.iter().chain(&qualifiers.local_size_id).all(Option::is_none) {
            return Ok(());
        }
        if qualifiers.storage != Some(Storage::In) || !self.scopes.is_global() {
            let message = "the workgroup's size is set by `layout(...) in;`, outside functions";
            return Err(self.error(message));
        }
        let Workgroup { local_size, local_size_id, size_used_at, .. } = &mut self.workgroup;
        let given = qualifiers.local_size.into_iter().chain(qualifiers.local_size_id);
        for (slot, value) in local_size.iter_mut().chain(local_size_id).zip(given) {
            match (*slot, value, *size_used_at) {
                (Some(old), Some(new), _) if old != new => {
                    let message =
                        format!("the workgroup's size was {old} before, so it cannot be {new}");
                    return Err(self.unit.error(self.here, message));
                }
                (None, Some(_), Some(used)) => {
                    let error =
                        self.unit.error(used, "`gl_WorkGroupSize` is used before it is set");
                    return Err(self.unit.relate(error, "it is set here", self.here));
                }
                _ => *slot = slot.or(value),
            }
        }
        Ok(())
    }

    pub(super) fn workgroup_size(&mut self) -> [Size; 3] {
        let word = self.lower(UINT);
        [0, 1, 2].map(|axis| {
            let count = self.workgroup.local_size[axis].unwrap_or(1);
            self.workgroup.local_size_id[axis].map_or(Size::Fixed(count), |id| {
                Size::Constant(
                    self.context
                        .constants
                        .intern(word, ConstantKind::Spec { id, default: count.into() }),
                )
            })
        })
    }

    /// `gl_WorkGroupSize`
    pub fn workgroup_size_value(&mut self) -> Typed {
        self.workgroup.size_used_at.get_or_insert(self.here);
        let parts = self.workgroup_size().map(|size| self.size_value(size));
        self.op(Op::CompositeConstruct, Type::vector(Scalar::UINT, 3), &parts)
    }
}
