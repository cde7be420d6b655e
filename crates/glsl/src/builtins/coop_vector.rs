//! NVIDIA's cooperative vectors.

use spirula_base::Result;
use spirula_ir::{OpaqueOperand, Value};
use spirula_spirv::{CooperativeMatrixOperands as Signs, Opcode};

use super::coop_matrix::array_in_memory;
use super::*;
use crate::check::ids;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    coded("coopVecLoadNV", "out any, place any, any", ext::NV_VECTOR, load),
    coded("coopVecStoreNV", "any, place any, any", ext::NV_VECTOR, store),
    coded("coopVecMatMulNV", "out any, any, const int, place any, any, const int, \
        const uint, const uint, const int, const bool, uint", ext::NV_VECTOR,
        |it, call| multiply(it, call, Opcode::CooperativeVectorMatrixMulNV)),
    coded("coopVecMatMulAddNV", "out any, any, const int, place any, any, const int, place any, any, const int, \
        const uint, const uint, const int, const bool, uint", ext::NV_VECTOR,
        |it, call| multiply(it, call, Opcode::CooperativeVectorMatrixMulAddNV)),
    coded("coopVecOuterProductAccumulateNV", "any, any, place any, any, uint, const int, const int", ext::NV_VECTOR, outer_product),
    coded("coopVecReduceSumAccumulateNV", "any, place any, any", ext::NV_VECTOR, reduce_sum),
];

fn component(checker: &Checker, call: &Call, index: usize) -> Result<Scalar> {
    match call.ty(index) {
        Type::CoopVector(scalar, _) => Ok(scalar),
        other => Err(checker.wrong_type(call.span(index), "a `coopvecNV`", other)),
    }
}

/// The pointer to an array, and an offset in bytes.
fn address(checker: &mut Checker, call: &Call, index: usize, writes: bool) -> Result<[Value; 2]> {
    let (array, offset) = array_in_memory(checker, call, index, writes)?;
    Ok([checker.pointer(array), offset.value])
}

fn load(checker: &mut Checker, call: &Call) -> Result<Typed> {
    component(checker, call, 0)?;
    let operands =
        [ids(&address(checker, call, 1, false)?), checker.access(call.place(1), false).operands()];
    let vector = checker.opaque(Opcode::CooperativeVectorLoadNV, call.ty(0), operands.concat());
    give(checker, call, 0, vector)
}

fn store(checker: &mut Checker, call: &Call) -> Result<Typed> {
    component(checker, call, 0)?;
    let [pointer, offset] = address(checker, call, 1, true)?;
    let operands =
        [ids(&[pointer, offset, call.value(0)]), checker.access(call.place(1), true).operands()];
    Ok(checker.opaque(Opcode::CooperativeVectorStoreNV, Type::Void, operands.concat()))
}

fn multiply(checker: &mut Checker, call: &Call, opcode: Opcode) -> Result<Typed> {
    let (result, input) = (component(checker, call, 0)?, component(checker, call, 1)?);
    let (mut values, shape) = (vec![call.value(1), call.value(2)], call.arguments.len() - 5);
    for array in (3..shape).step_by(3) {
        values.extend(address(checker, call, array, false)?);
        values.push(call.value(array + 2));
    }
    values.extend(call.values(shape));
    let signs = [
        (input, Signs::MatrixBSignedComponentsKHR),
        (result, Signs::MatrixResultSignedComponentsKHR),
    ];
    let mask: u32 = signs.into_iter().filter(|it| it.0.is_signed()).map(|it| it.1.0).sum();
    let mut operands = ids(&values);
    operands.extend((mask != 0).then_some(OpaqueOperand::Literal(mask)));
    let product = checker.opaque(opcode, call.ty(0), operands);
    give(checker, call, 0, product)
}

fn outer_product(checker: &mut Checker, call: &Call) -> Result<Typed> {
    if component(checker, call, 0)? != component(checker, call, 1)? {
        return Err(checker.error("both vectors must have the same component type"));
    }
    let values =
        [&address(checker, call, 2, true)?[..], &[0, 1, 5, 6, 4].map(|at| call.value(at))].concat();
    Ok(checker.opaque(Opcode::CooperativeVectorOuterProductAccumulateNV, Type::Void, ids(&values)))
}

fn reduce_sum(checker: &mut Checker, call: &Call) -> Result<Typed> {
    component(checker, call, 0)?;
    let [pointer, offset] = address(checker, call, 1, true)?;
    Ok(checker.opaque(
        Opcode::CooperativeVectorReduceSumAccumulateNV,
        Type::Void,
        ids(&[pointer, offset, call.value(0)]),
    ))
}
