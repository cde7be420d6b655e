//! Conversions between numbers, and between pointers and numbers.

use super::{cooperative_matrix, unchecked};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{agree, holds};
use crate::validate::want::*;
use crate::{AddressingModel, Opcode, StorageClass};

const FROM_FLOATS: Want = FLOATS.or_cooperative().like(COUNT);
const FROM_INTS: Want = INTS.or_cooperative().like(COUNT);

signatures! {
    fn signature(Opcode) {
        ConvertFToU => [UINTS.or_cooperative(), FROM_FLOATS];
        ConvertFToS => [INTS.or_cooperative(), FROM_FLOATS];
        ConvertSToF | ConvertUToF => [FLOATS.or_cooperative(), FROM_INTS];
        UConvert => [UINTS.or_cooperative(), FROM_INTS];
        SConvert => [INTS.or_cooperative(), FROM_INTS];
        FConvert => [FLOATS.or_cooperative(), FROM_FLOATS];
        QuantizeToF16 | RoundFToTF32INTEL => [FLOATS.bits(&[32]), SAME];
        SatConvertSToU | SatConvertUToS => [INTS, INTS.like(COUNT)];
        ConvertFToBF16INTEL => [INTS.bits(&[16]), FLOATS.bits(&[32]).like(COUNT)];
        ConvertBF16ToFINTEL => [FLOATS.bits(&[32]), INTS.bits(&[16]).like(COUNT)];
        BitcastExtractEXT => [NUMBERS, NUMBERS.like(COUNT), INT];
        ConvertPtrToU => [UINT];
        ConvertUToPtr => [ANY, INT];
        Bitcast | PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit => [];
    }
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let Some(signature) = signature(op.opcode) else { return unchecked(op) };
    op.fit(signature)?;
    let (result, input) = (op.result(), op.value(0));
    match op.opcode {
        Opcode::Bitcast => bitcast(op),
        Opcode::ConvertPtrToU => address(op, input, result),
        Opcode::ConvertUToPtr => address(op, result, input),
        Opcode::PtrCastToGeneric => generic(result, input),
        Opcode::GenericCastToPtr | Opcode::GenericCastToPtrExplicit => generic(input, result),
        Opcode::BitcastExtractEXT => {
            input.must(input.width > result.width, "have wider components than the result")?;
            if op.cx.is_vulkan {
                let rule = "be of 4-bit or 6-bit floats in Vulkan (VUID 12468)";
                result.must(result.holds(holds::SUB_BYTE_FLOAT), rule)?;
                input.must(input.has_ints(), "be of integers in Vulkan (VUID 12469)")?;
            }
            Ok(())
        }
        _ => numeric(op),
    }
}

fn numeric<'a>(op: &'a Op<'a>) -> Check {
    let (result, input) = (op.result(), op.value(0));
    if result.is(Opcode::TypeCooperativeMatrixKHR) {
        cooperative_matrix::converted_use(op)?;
    }
    let changes = match op.opcode {
        Opcode::UConvert | Opcode::SConvert => result.width != input.width,
        Opcode::FConvert => result.component() != input.component(),
        _ => true,
    };
    input.must(changes, "differ from the result in width or encoding")?;
    if op.cx.is_vulkan {
        let rule = "not be of a microscaling type, which Vulkan only decodes to other floats";
        result.must(!result.holds(holds::MICROSCALING), rule)?;
        input.must(!input.holds(holds::MICROSCALING) || op.opcode == Opcode::FConvert, rule)?;
    }
    Ok(())
}

fn bitcast<'a>(op: &'a Op<'a>) -> Check {
    let (cx, result, input) = (op.cx, op.result(), op.value(0));
    for side in [result, input] {
        let is_data = side.is_pointer() || NUMBERS.or_cooperative().takes(side.ty);
        side.must(is_data, "be a pointer, or a scalar or vector of numbers")?;
    }
    if result.is_cooperative_matrix() || input.is_cooperative_matrix() {
        op.share(input, result, COUNT)?;
        return cooperative_matrix::same_use(op);
    }
    let number = match (result.is_pointer(), input.is_pointer()) {
        (true, true) => {
            return input
                .must(input.storage() == result.storage(), "have the result's storage class");
        }
        (true, false) => input,
        (false, true) => result,
        (false, false) => {
            let bits =
                |side: Subject<'_>| side.count.map(|it| it.saturating_mul(side.width.into()));
            let rule = format_args!("have as many bits as the result, {}", result.ty);
            return input.must(agree(bits(result), bits(input)), rule);
        }
    };
    let takes_vectors =
        cx.is_from(5) || cx.outline.extensions.contains("SPV_KHR_physical_storage_buffer");
    let is_address = INT.takes(number.ty) || takes_vectors && INT32.vector().takes(number.ty);
    number.must(is_address, "be an integer, or from SPIR-V 1.5 a vector of 32-bit integers")
}

fn address(op: &Op<'_>, pointer: Subject<'_>, integer: Subject<'_>) -> Check {
    pointer.must(pointer.is_pointer(), "be a pointer")?;
    match op.cx.outline.addressing {
        AddressingModel::Logical => {
            Err(fault!("{} cannot be used with logical addressing", op.name))
        }
        AddressingModel::PhysicalStorageBuffer64 => {
            let is_physical = pointer.storage() == Some(StorageClass::PhysicalStorageBuffer);
            pointer.must(is_physical, "point into PhysicalStorageBuffer")?;
            integer.must(!op.cx.is_vulkan || integer.width == 64, "have 64 bits (VUID 04710)")
        }
        _ => Ok(()),
    }
}

fn generic(generic: Subject<'_>, specific: Subject<'_>) -> Check {
    generic.must(generic.storage() == Some(StorageClass::Generic), "be a Generic pointer")?;
    let is_specific =
        |class| is!(class, StorageClass: Workgroup | CrossWorkgroup | Function | CodeSectionINTEL);
    specific.must(
        specific.storage().is_some_and(is_specific),
        "point into Workgroup, CrossWorkgroup or Function",
    )?;
    specific.must(
        specific.pointee() == generic.pointee(),
        format_args!("point to {}", generic.pointee()),
    )
}
