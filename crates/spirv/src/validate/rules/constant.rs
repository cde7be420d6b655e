//! Constants, and the operations that specialization constants may use.

use super::{composite, family, unchecked};
use crate::validate::Check;
use crate::validate::ids::class_of;
use crate::validate::op::Op;
use crate::validate::types::{Scalar, holds};
use crate::validate::want::*;
use crate::{Capability, Decoration, Opcode};

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    match op.opcode {
        Opcode::ConstantTrue | Opcode::ConstantFalse => result.must_be(BOOL),
        Opcode::SpecConstantTrue | Opcode::SpecConstantFalse => result.must_be(BOOL),
        Opcode::Constant | Opcode::SpecConstant => literal(op),
        Opcode::ConstantNull => {
            result.must(!result.holds(holds::NO_NULL), "be a type with a null value")
        }
        Opcode::ConstantSampler => result.must(result.is(Opcode::TypeSampler), "be a sampler"),
        Opcode::ConstantComposite | Opcode::SpecConstantComposite => {
            operands_are_constant(op)?;
            if result.is(Opcode::TypeTensorARM) {
                super::tensor::constant(op)
            } else {
                composite::constituents(op)
            }
        }
        Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT => {
            operands_are_constant(op)?;
            if result.is(Opcode::TypeTensorARM) { Ok(()) } else { composite::replicate(op) }
        }
        Opcode::SpecConstantOp => operation(op),
        Opcode::ConstantDataKHR | Opcode::SpecConstantDataKHR => data(op),
        _ => unchecked(op),
    }
}

/// The bits above a narrow literal extend it.
fn literal<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    let (Some(&word), spare @ 1..32) = (op.words.last(), 32 - result.width % 32) else {
        return Ok(());
    };
    let extended = match result.scalar {
        Scalar::Signed => ((word << spare) as i32 >> spare) as u32,
        _ => word << spare >> spare,
    };
    ensure!(word == extended, "the word {word:#x} has more bits than {}", result.ty);
    Ok(())
}

fn operands_are_constant<'a>(op: &'a Op<'a>) -> Check {
    let is_fixed = is!(op.opcode, Opcode: ConstantComposite | ConstantCompositeReplicateEXT);
    op.values(0).try_for_each(|part| {
        part.must(part.is_constant() || is!(part.origin(), Opcode: Undef | PoisonKHR), "be a constant")?;
        let can_vary = is!(part.origin(), Opcode: SpecConstantTrue | SpecConstantFalse | SpecConstant
            | SpecConstantComposite | SpecConstantCompositeReplicateEXT | SpecConstantOp);
        part.must(!is_fixed || !can_vary, "not be a specialization constant")
    })
}

fn operation<'a>(op: &'a Op<'a>) -> Check {
    let (cx, opcode) = (op.cx, Opcode(op.words[0] as u16));
    let is_allowed = match opcode {
        Opcode::UConvert => {
            cx.is_from(4)
                || cx.has(Capability::Kernel)
                || cx.outline.extensions.contains("SPV_AMD_gpu_shader_int16")
        }
        Opcode::QuantizeToF16 => cx.is_shader,
        _ if is!(opcode, Opcode: SConvert | FConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv
            | UMod | SRem | SMod | ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical
            | BitwiseOr | BitwiseXor | BitwiseAnd | VectorShuffle | CompositeExtract | CompositeInsert
            | LogicalOr | LogicalAnd | LogicalNot | LogicalEqual | LogicalNotEqual | Select | IEqual
            | INotEqual | ULessThan | SLessThan | UGreaterThan | SGreaterThan | ULessThanEqual
            | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual | CooperativeMatrixLengthKHR
            | CooperativeMatrixLengthNV) =>
        {
            true
        }
        _ => {
            cx.has(Capability::Kernel)
                && is!(opcode, Opcode: ConvertFToS | ConvertSToF | ConvertFToU | ConvertUToF | ConvertPtrToU
                | ConvertUToPtr | GenericCastToPtr | PtrCastToGeneric | Bitcast | FNegate | FAdd | FSub
                | FMul | FDiv | FRem | FMod | AccessChain | InBoundsAccessChain | PtrAccessChain
                | InBoundsPtrAccessChain | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR
                | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR)
        }
    };
    ensure!(is_allowed, "{opcode} cannot be a specialization constant's operation in this module");
    let name = opcode.name().unwrap_or(op.name);
    family(opcode, class_of(opcode))(&Op { opcode, words: &op.words[1..], name, ..*op })
}

fn data<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    result.must(
        result.is(Opcode::TypeArray) && INT.takes(result.part(0)),
        "be an array of integers",
    )?;
    result
        .must(!op.cx.decorations.has(result.id, Decoration::ArrayStride), "have no ArrayStride")?;
    let words =
        result.count.map(|count| count.saturating_mul(result.part(0).width.into()).div_ceil(32));
    let given = op.words.len() as u64;
    match words.filter(|&words| words != given && op.opcode == Opcode::ConstantDataKHR) {
        Some(words) => {
            Err(fault!("{} takes {words} words of data, and {given} are given", result.ty))
        }
        None => Ok(()),
    }
}
