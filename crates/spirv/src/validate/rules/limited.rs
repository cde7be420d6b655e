//! Values that only some instructions may touch: logical pointers, small types that the module may
//! only store, and floats that have no arithmetic.

use crate::grammar::Class;
use crate::validate::ids::only_mentions_ids;
use crate::validate::op::Op;
use crate::validate::types::{Ty, holds};
use crate::validate::{Check, Context};
use crate::{Capability, Id, Opcode, StorageClass};

pub(super) struct Limited {
    stored_only: u32,
    has_encoded_floats: bool,
    has_logical_pointers: bool,
}

/// The [`holds`] of the small types that the module has no capability to compute with.
pub(super) fn stored_only(cx: &Context<'_>) -> u32 {
    let small = [
        (Capability::Int8, holds::INT8),
        (Capability::Int16, holds::INT16),
        (Capability::Float16, holds::FLOAT16),
    ];
    small.iter().filter(|it| cx.is_shader && !cx.has(it.0)).fold(0, |all, it| all | it.1)
}

impl Limited {
    pub fn new(cx: &Context<'_>) -> Self {
        Self {
            stored_only: Some(stored_only(cx)).filter(|&it| cx.types.any_holds(it)).unwrap_or(0),
            has_encoded_floats: cx.types.any_holds(holds::ENCODED_FLOAT),
            has_logical_pointers: cx.restricts_pointers(),
        }
    }

    pub fn check<'a>(&self, op: &'a Op<'a>, class: Option<Class>) -> Check {
        let result = op.result();
        if self.has_logical_pointers && result.is_pointer() && result.holds(holds::LOGICAL_POINTER)
        {
            pointer_result(op)?;
        }
        if result.holds(self.stored_only) {
            let is_whole =
                result.is_scalar() || result.is_vector() || result.is(Opcode::TypeMatrix);
            let is_allowed = match op.opcode {
                Opcode::Load => is_whole,
                Opcode::Undef => false,
                _ => {
                    !matches!(class, Some(Class::ConstantCreation | Class::Composite))
                        || op.opcode == Opcode::CopyObject
                }
            };
            result.must(is_allowed, STORED_ONLY)?;
        }
        if self.has_encoded_floats {
            result.must(allows_encoding(op, class, result.ty), NO_ARITHMETIC)?;
        }
        // The signatures of these take no pointer.
        let is_plain = matches!(class, Some(Class::Arithmetic | Class::Bit | Class::Memory));
        if is_plain && self.stored_only == 0 && !self.has_encoded_floats
            || only_mentions_ids(op.instruction)
        {
            return Ok(());
        }
        op.instruction.ids().try_for_each(|id| self.operand(op, class, id))
    }

    fn operand(&self, op: &Op<'_>, class: Option<Class>, id: Id) -> Check {
        let ty = op.cx.type_of(id);
        let is_moved =
            || is!(op.opcode, Opcode: Store | CopyObject | FConvert | UConvert | SConvert);
        let rule = if ty.holds(self.stored_only) && !is_moved() {
            STORED_ONLY
        } else if !allows_encoding(op, class, ty) {
            NO_ARITHMETIC
        } else if self.has_logical_pointers
            && ty.is_pointer()
            && ty.holds(holds::LOGICAL_POINTER)
            && !takes_pointers(op.opcode, class)
        {
            "not be a logical pointer"
        } else {
            return Ok(());
        };
        Err(fault!(
            "an operand of {} must {rule}, but {} has the type {ty}",
            op.name,
            op.cx.name(id)
        ))
    }
}

const STORED_ONLY: &str =
    "not hold 8-bit or 16-bit numbers without the capability Int8, Int16 or Float16";
const NO_ARITHMETIC: &str =
    "not hold bfloat16, float8 or microscaling floats, which have no arithmetic";

fn allows_encoding(op: &Op<'_>, class: Option<Class>, ty: Ty<'_>) -> bool {
    if !ty.holds(holds::ENCODED_FLOAT) {
        return true;
    }
    match op.opcode {
        Opcode::Select => true,
        Opcode::Dot => ty.holds(holds::BFLOAT16),
        Opcode::CooperativeMatrixMulAddKHR => !ty.holds(holds::MICROSCALING),
        _ => {
            use Class::*;
            !matches!(
                class,
                Some(Arithmetic | RelationalAndLogical | Derivative | Atomic | Group | NonUniform)
            )
        }
    }
}

fn takes_pointers(opcode: Opcode, class: Option<Class>) -> bool {
    !matches!(class, Some(Class::Composite | Class::Conversion)) || opcode == Opcode::CopyObject
}

fn pointer_result<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    match op.opcode {
        _ if is!(op.opcode, Opcode: Variable | UntypedVariableKHR | AccessChain | InBoundsAccessChain
            | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | FunctionParameter | CopyObject
            | ImageTexelPointer | UntypedImageTexelPointerEXT | RawAccessChainNV | BufferPointerEXT
            | AllocateNodePayloadsAMDX | Undef) =>
        {
            Ok(())
        }
        _ if is!(op.opcode, Opcode: Select | Phi | FunctionCall | Function | PtrAccessChain
            | UntypedPtrAccessChainKHR | Load | ConstantNull) =>
        {
            let capability = match result.storage() {
                Some(StorageClass::StorageBuffer) => Capability::VariablePointersStorageBuffer,
                Some(StorageClass::Workgroup) => Capability::VariablePointers,
                _ => {
                    return Err(result.fault(format_args!("point into StorageBuffer or Workgroup")));
                }
            };
            op.cx.need(capability, format_args!("a pointer from {}", op.name))
        }
        _ => result.must(false, "not be a logical pointer"),
    }
}
