//! Arm's tensors, and NVIDIA's tensor layouts and views.

use super::{declaration, synchronization};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Ty, agree};
use crate::validate::want::*;
use crate::{Opcode, TensorClampMode, TensorOperands};

const MOST_DIMENSIONS: u64 = 5;

/// The type that an instruction on layouts or views gives.
fn addressing_type(opcode: Opcode) -> Option<Opcode> {
    if is!(opcode, Opcode: CreateTensorViewNV | TensorViewSetDimensionNV | TensorViewSetStrideNV | TensorViewSetClipNV)
    {
        return Some(Opcode::TypeTensorViewNV);
    }
    is!(opcode, Opcode: CreateTensorLayoutNV | TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV
        | TensorLayoutSliceNV | TensorLayoutSetClampValueNV | TensorLayoutSetBlockSizeNV)
    .then_some(Opcode::TypeTensorLayoutNV)
}

pub(super) fn owns(opcode: Opcode) -> bool {
    addressing_type(opcode).is_some()
}

/// The rank of a tensor, or the dimensions of a layout or a view.
pub(super) fn dimensions(op: &Op<'_>, ty: Ty<'_>) -> Option<u64> {
    op.cx.constants.get(*ty.words.get(usize::from(ty.is(Opcode::TypeTensorARM)))?)
}

pub(super) fn declaration<'a>(op: &'a Op<'a>) -> Check {
    if op.opcode == Opcode::TypeTensorARM {
        return tensor_type(op);
    }
    let (count, second) = (op.value(0), op.value(1));
    count.must_be(INT32.constant())?;
    count.value_must(|count| (1..=MOST_DIMENSIONS).contains(&count), "be from 1 to 5")?;
    if op.opcode == Opcode::TypeTensorLayoutNV {
        second.must_be(INT32.constant())?;
        return second
            .value_must(|mode| TensorClampMode(mode as u32).row().is_some(), "be a clamp mode");
    }
    second.must_be(BOOL.constant())?;
    let (given, mut seen) = (op.words.len() as u64 - 2, 0u64);
    count.value_must(
        |count| count == given,
        format_args!("count the {given} operands of the permutation"),
    )?;
    op.values(2).try_for_each(|axis| {
        axis.must_be(INT32.constant())?;
        let is_new = |axis: u64| axis < given.min(MOST_DIMENSIONS) && seen >> axis & 1 == 0;
        axis.value_must(is_new, "be a dimension that the permutation lacks so far")?;
        seen |= axis.constant().map_or(0, |axis| 1 << axis);
        Ok(())
    })
}

fn tensor_type<'a>(op: &'a Op<'a>) -> Check {
    op.ty(0)?.must_be(SCALAR)?;
    op.optional(1).map_or(Ok(()), declaration::length)?;
    let Some(shape) = op.optional(2) else { return Ok(()) };
    let fits = shape.is(Opcode::TypeArray)
        && INT.takes(shape.part(0))
        && agree(shape.count, op.value(1).constant());
    shape.must(
        fits && shape.is_constant(),
        "be a constant array with an integer for each dimension",
    )?;
    let sizes = shape.definition().filter(|it| it.opcode() == Opcode::ConstantComposite);
    let sizes = sizes.map_or(&[][..], |it| it.operand_words());
    op.cx.spend(sizes.len(), "tensor shapes")?;
    shape.must(sizes.iter().all(|&size| op.cx.constants.get(size) != Some(0)), "have no size of 0")
}

/// A constant tensor is made of its slices along the outermost dimension.
pub(super) fn constant<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    let shape = result.words.get(2).and_then(|&shape| op.cx.module.definition(shape));
    let shape = shape.ok_or_else(|| result.fault(format_args!("be a tensor with a shape")))?;
    let outermost = shape.operand_words().first().and_then(|&size| op.cx.constants.get(size));
    let given = op.words.len() as u64;
    result
        .must(agree(outermost, Some(given)), format_args!("have {given} as its outermost size"))?;
    op.values(0).try_for_each(|part| match dimensions(op, result.ty) {
        Some(1) => part.must_have_type(result.part(0)),
        Some(rank) => {
            let is_slice = part.is(Opcode::TypeTensorARM) && part.part(0) == result.part(0);
            part.must(
                is_slice && agree(dimensions(op, part.ty), Some(rank - 1)),
                "be a tensor of one dimension less",
            )
        }
        None => Ok(()),
    })
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    if let Some(kind) = addressing_type(op.opcode) {
        return addressing(op, kind);
    }
    let tensor = op.value(0);
    tensor.must(
        tensor.is(Opcode::TypeTensorARM) && tensor.words.len() > 1,
        "be a tensor with a rank",
    )?;
    let rank = dimensions(op, tensor.ty);
    if op.opcode == Opcode::TensorQuerySizeARM {
        op.fit(&[INT, ANY, INT.constant()])?;
        return op
            .value(1)
            .value_must(|axis| rank.is_none_or(|rank| axis < rank), "be less than the rank");
    }
    let (coordinates, element) = (op.value(1), tensor.part(0));
    let fits = coordinates.is(Opcode::TypeArray)
        && INT.takes(coordinates.part(0))
        && agree(coordinates.count, rank);
    coordinates.must(fits, "be an array with an integer for each dimension")?;
    let is_read = op.opcode == Opcode::TensorReadARM;
    let data = if is_read { op.result() } else { op.value(2) };
    let fits = data.ty == element || data.is(Opcode::TypeArray) && data.part(0) == element;
    data.must(fits, format_args!("be {element}, or an array of it"))?;
    operands(op, if is_read { 2 } else { 3 }, element)
}

fn operands<'a>(op: &'a Op<'a>, mut position: usize, element: Ty<'_>) -> Check {
    use TensorOperands as T;
    let mask = T(op.words.get(position).copied().unwrap_or(0));
    let bits = [
        (T::OutOfBoundsValueARM, true),
        (T::MakeElementAvailableARM, false),
        (T::MakeElementVisibleARM, true),
    ];
    for (bit, is_for_reads) in bits.into_iter().filter(|it| mask.contains(it.0)) {
        ensure!(
            is_for_reads == (op.opcode == Opcode::TensorReadARM),
            "{bit} does not apply to {}",
            op.name
        );
        position += 1;
        let operand: Subject<'_> = op.value(position);
        if bit == T::OutOfBoundsValueARM {
            operand.must_have_type(element)?;
            op.cx.advise(op.instruction, operand.must(operand.is_constant(), "be a constant"));
        } else {
            ensure!(mask.contains(T::NonPrivateElementARM), "{bit} needs NonPrivateElementARM");
            op.cx.advise(op.instruction, synchronization::memory_scope(operand, op.cx).map(drop));
        }
    }
    Ok(())
}

fn addressing<'a>(op: &'a Op<'a>, kind: Opcode) -> Check {
    let result = op.result();
    result.must(result.is(kind), format_args!("have an {kind}"))?;
    op.fit(&[ANY, SAME])?;
    op.values(1).try_for_each(|value| value.must_be(INT32))?;
    let each = match op.opcode {
        _ if op.words.is_empty() => return Ok(()),
        Opcode::TensorLayoutSetClampValueNV | Opcode::TensorViewSetClipNV => return Ok(()),
        Opcode::TensorLayoutSliceNV => 2,
        _ => 1,
    };
    let given = op.words.len() as u64 - 1;
    match dimensions(op, result.ty).map(|count| count * each).filter(|&needed| needed != given) {
        Some(needed) => {
            Err(fault!("{} takes {needed} values here, and {given} are given", op.name))
        }
        None => Ok(()),
    }
}
