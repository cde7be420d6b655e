//! Arm's tensors, and NVIDIA's tensor layouts and views.

use spirula_base::Result;
use spirula_ir::{OpaqueOperand, Size};
use spirula_spirv::{Opcode, TensorAddressingOperands as Addressing, TensorOperands};

use super::coop_matrix::{function, matrix, start};
use super::*;
use crate::check::ids;
use crate::types::UINT;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    coded("tensorSizeARM", "place any, const uint -> uint", ext::TENSORS, size),
    coded("tensorReadARM", "place any, any, out any; place any, any, out any, const uint, ...", ext::TENSORS, read),
    coded("tensorWriteARM", "place any, any, any; place any, any, any, const uint", ext::TENSORS, write),

    coded("createTensorLayoutNV", "const any, ...", ext::NV_MATRIX2, |it, call| create(it, call, Opcode::CreateTensorLayoutNV)),
    coded("createTensorViewNV", "const any, ...", ext::NV_MATRIX2, |it, call| create(it, call, Opcode::CreateTensorViewNV)),
    coded("setTensorLayoutBlockSizeNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorLayoutSetBlockSizeNV)),
    coded("setTensorLayoutDimensionNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorLayoutSetDimensionNV)),
    coded("setTensorLayoutStrideNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorLayoutSetStrideNV)),
    coded("setTensorLayoutClampValueNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorLayoutSetClampValueNV)),
    coded("sliceTensorLayoutNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorLayoutSliceNV)),
    coded("setTensorViewDimensionsNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorViewSetDimensionNV)),
    coded("setTensorViewStrideNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorViewSetStrideNV)),
    coded("setTensorViewClipNV", "any, ...", ext::NV_MATRIX2, |it, call| set(it, call, Opcode::TensorViewSetClipNV)),
    coded("coopMatLoadTensorNV", "out any, place any, any, any, ...", ext::NV_MATRIX2, load_matrix),
    coded("coopMatStoreTensorNV", "any, place any, any, any; any, place any, any, any, any", ext::NV_MATRIX2, store_matrix),
];

/// The first argument's handle, its element and its rank.
fn tensor(checker: &mut Checker, call: &Call) -> Result<(Typed, Scalar, Size)> {
    match call.ty(0) {
        Type::Tensor(element, rank) => Ok((checker.read(call.place(0))?, element, rank)),
        other => Err(checker.wrong_type(call.span(0), "a `tensorARM`", other)),
    }
}

fn size(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let (handle, _, rank) = tensor(checker, call)?;
    if let Some((rank, dimension)) = rank.fixed().zip(checker.known(call.typed(1)))
        && dimension >= rank.into()
    {
        return Err(checker
            .unit
            .error(call.span(1), format!("a tensor of rank {rank} has no dimension {dimension}")));
    }
    Ok(checker.opaque(Opcode::TensorQuerySizeARM, call.result, ids(&[handle.value, call.value(1)])))
}

/// Gives the tensor and the coordinates, and then the tensor operands.
fn access(checker: &mut Checker, call: &Call) -> Result<[Vec<OpaqueOperand>; 2]> {
    let (handle, element, rank) = tensor(checker, call)?;
    let (element, coordinates) = (Type::Scalar(element), checker.parts.array(UINT, Some(rank)));
    checker.coerce(call.typed(1), coordinates, call.span(1))?;
    let wanted = format!("{} or an array of it", checker.describe(element));
    expect(checker, call, 2, &wanted, |ty| match ty {
        Type::Array(id, Some(_)) => checker.parts[id] == element,
        _ => ty == element,
    })?;
    let mask = if call.arguments.len() > 3 { known(checker, call, 3)? } else { 0 };
    let has_value = TensorOperands(mask).contains(TensorOperands::OutOfBoundsValueARM);
    if mask > 3 || call.arguments.len().max(4) != 4 + usize::from(has_value) {
        let error = checker.unit.error(call.span(3), "these operands do not suit the call");
        return Err(error.with_note("only a read takes `gl_TensorOperandsOutOfBoundsValueARM`, and a value follows just that"));
    }
    let mut extra = Vec::from_iter((mask != 0).then_some(OpaqueOperand::Literal(mask)));
    if has_value {
        let value = loaded(checker, call, 4)?;
        if value.ty != element || value.value.constant().is_none() {
            let wanted = format!("a constant {}", checker.describe(element));
            return Err(checker.wrong_type(call.span(4), &wanted, value.ty));
        }
        extra.push(OpaqueOperand::Value(value.value));
    }
    Ok([ids(&[handle.value, call.value(1)]), extra])
}

fn read(checker: &mut Checker, call: &Call) -> Result<Typed> {
    checker.check_readable(call.place(0), call.span(0))?;
    let operands = access(checker, call)?.concat();
    let data = checker.opaque(Opcode::TensorReadARM, call.ty(2), operands);
    give(checker, call, 2, data)
}

fn write(checker: &mut Checker, call: &Call) -> Result<Typed> {
    checker.check_writable(call.place(0), call.span(0))?;
    let [start, extra] = access(checker, call)?;
    Ok(checker.opaque(
        Opcode::TensorWriteARM,
        Type::Void,
        [start, ids(&[call.value(2)]), extra].concat(),
    ))
}

fn create(checker: &mut Checker, call: &Call, opcode: Opcode) -> Result<Typed> {
    let values =
        (0..call.arguments.len()).map(|at| Ok((loaded(checker, call, at)?, call.span(at))));
    let values = values.collect::<Result<Vec<_>>>()?;
    let ty = checker.addressing_type(opcode == Opcode::CreateTensorViewNV, &values)?;
    Ok(checker.opaque(opcode, ty, Vec::new()))
}

/// The number of dimensions of a layout or of a view.
fn dimensions(checker: &Checker, call: &Call, index: usize, is_view: bool) -> Result<Size> {
    match (call.ty(index), is_view) {
        (Type::TensorLayout(id), false) | (Type::TensorView(id), true) => Ok(checker.parts[id][0]),
        (other, true) => Err(checker.wrong_type(call.span(index), "a `tensorViewNV`", other)),
        (other, false) => Err(checker.wrong_type(call.span(index), "a `tensorLayoutNV`", other)),
    }
}

fn set(checker: &mut Checker, call: &Call, opcode: Opcode) -> Result<Typed> {
    let dimensions = dimensions(checker, call, 0, call.name.contains("View"))?.fixed();
    let wanted = match opcode {
        Opcode::TensorLayoutSetClampValueNV => Some(1),
        Opcode::TensorViewSetClipNV => Some(4),
        Opcode::TensorLayoutSliceNV => dimensions.map(|count| 2 * count),
        _ => dimensions,
    };
    let given = call.arguments.len() - 1;
    if let Some(wanted) = wanted.filter(|&wanted| wanted as usize != given) {
        return Err(
            checker.error(format!("here `{}` takes {wanted} integers, not {given}", call.name))
        );
    }
    let mut values = vec![call.value(0)];
    for index in 1..=given {
        let value = loaded(checker, call, index)?;
        values.push(checker.coerce(value, UINT, call.span(index))?.value);
    }
    Ok(checker.opaque(opcode, call.ty(0), ids(&values)))
}

/// Loads into `object` or stores it. After the layout may come a view, and then decoders.
fn transfer(checker: &mut Checker, call: &Call, object: Typed, writes: bool) -> Result<Typed> {
    let (component, count) =
        (matrix(checker, call, 0)?.scalar, dimensions(checker, call, 3, false)?);
    let (pointer, access) = start(checker, call, writes)?;
    let (mut mask, mut extra, mut next) = (Addressing::None, Vec::new(), 4);
    if call.arguments.get(next).is_some_and(|it| writes || it.operand.ty() != Type::Void) {
        dimensions(checker, call, next, true)?;
        extra.push(OpaqueOperand::Value(call.value(next)));
        (mask, next) = (Addressing::TensorView, next + 1);
    }
    let mut kinds = [Addressing::DecodeFunc, Addressing::DecodeVectorFunc].into_iter();
    for index in next..call.arguments.len() {
        let kind = kinds
            .next()
            .ok_or_else(|| checker.unit.error(call.span(index), "this argument is one too many"))?;
        extra.push(decoder(
            checker,
            call,
            index,
            component,
            count,
            kind == Addressing::DecodeVectorFunc,
        )?);
        mask = mask | kind;
    }
    let operands = [
        ids(&[pointer, object.value, call.value(3)]),
        access,
        vec![OpaqueOperand::Literal(mask.0)],
        extra,
    ]
    .concat();
    Ok(match writes {
        true => checker.opaque(Opcode::CooperativeMatrixStoreTensorNV, Type::Void, operands),
        false => checker.opaque(Opcode::CooperativeMatrixLoadTensorNV, object.ty, operands),
    })
}

fn decoder(
    checker: &mut Checker,
    call: &Call,
    index: usize,
    component: Scalar,
    dimensions: Size,
    is_vector: bool,
) -> Result<OpaqueOperand> {
    let (id, span) = (function(checker, call, index)?, call.span(index));
    let ((parameters, result), coordinates) =
        (checker.callback(id)?, checker.parts.array(UINT, Some(dimensions)));
    if !matches!(parameters[..], [Type::Reference(_), block, inside] if block == coordinates && inside == coordinates)
    {
        let message =
            format!("a decoder must take a reference and two of {}", checker.describe(coordinates));
        return Err(checker.unit.error(span, message));
    }
    let (fits, wanted) = match is_vector {
        true => (
            [2, 4, 8].map(|count| Type::vector(component, count)).contains(&result),
            "2, 4 or 8 of ",
        ),
        false => (result == Type::Scalar(component), ""),
    };
    if !fits {
        return Err(checker.unit.error(
            span,
            format!(
                "this decoder must return {wanted}`{component}`, not {}",
                checker.describe(result)
            ),
        ));
    }
    checker.unit.require(
        if is_vector { ext::NV_DECODE_VECTOR } else { ext::NONE },
        "a second decoder",
        span,
    )?;
    Ok(OpaqueOperand::Function(id))
}

fn load_matrix(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let old = checker.read(call.place(0))?;
    let new = transfer(checker, call, old, false)?;
    give(checker, call, 0, new)
}

fn store_matrix(checker: &mut Checker, call: &Call) -> Result<Typed> {
    transfer(checker, call, call.typed(0), true)
}
