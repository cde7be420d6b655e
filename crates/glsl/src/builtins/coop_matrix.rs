//! Cooperative matrices: Khronos's, NVIDIA's first, and the functions that later extensions add.

use spirula_base::Result;
use spirula_ir::{Decorated, FunctionId, OpaqueOperand, Size, Value};
use spirula_spirv::{Capability, Decoration, Opcode, StorageClass};

use super::*;
use crate::check::{Operand, Place, ids};
use crate::types::UINT;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    coded("coopMatLoad", "out any, place any, any, uint, const int", ext::MATRIX, load),
    coded("coopMatStore", "any, place any, any, uint, const int", ext::MATRIX, store),
    coded("coopMatMulAdd", "any, any, any; any, any, any, const int", ext::MATRIX, multiply_add),
    coded("coopMatLoadNV", "out any, place any, any, uint, const bool", ext::NV_MATRIX, load),
    coded("coopMatStoreNV", "any, place any, any, uint, const bool", ext::NV_MATRIX, store),
    coded("coopMatMulAddNV", "any, any, any", ext::NV_MATRIX, multiply_add),
    coded("coopMatReduceNV", "out any, any, const int, ...", ext::NV_MATRIX2, reduce),
    coded("coopMatPerElementNV", "out any, any, ...", ext::NV_MATRIX2, per_element),
    coded("coopMatTransposeNV", "out any, any", ext::NV_MATRIX2, transpose),
    coded("coopMatReduceEXT", "out any, any, const int, ...", ext::MATRIX_MAINTENANCE, reduce),
    coded("coopMatPerElementEXT", "out any, any, ...", ext::MATRIX_MAINTENANCE, per_element),
    coded("coopMatTransposeEXT", "out any, any", ext::MATRIX_MAINTENANCE, transpose),
    coded("coopMatGetCoordinateEXT", "any, uint -> uvec2", ext::MATRIX_MAINTENANCE, |checker, call| {
        matrix(checker, call, 0)?;
        Ok(checker.opaque(Opcode::CooperativeMatrixGetCoordinateEXT, call.result, ids(&call.values(0))))
    }),
    coded("bitcastQCOM", "any, out any", ext::QCOM_CONVERSION, cast_array),
    coded("extractSubArrayQCOM", "any, uint, out any", ext::QCOM_CONVERSION, extract_array),
    coded("vectorToCoopmatQCOM", "any, out any", ext::QCOM_CONVERSION,
        |it, call| convert_array(it, call, 0, Opcode::CompositeConstructCoopMatQCOM)),
    coded("coopmatToVectorQCOM", "any, out any", ext::QCOM_CONVERSION,
        |it, call| convert_array(it, call, 1, Opcode::CompositeExtractCoopMatQCOM)),
];

const ACCUMULATOR: u32 = 2;

#[derive(Clone, Copy)]
pub struct Matrix {
    pub scalar: Scalar,
    scope: Size,
    rows: Size,
    columns: Size,
    /// NVIDIA's first matrices have none.
    usage: Option<Size>,
}

/// The argument as a matrix of the kind that the function is for.
pub fn matrix(checker: &Checker, call: &Call, index: usize) -> Result<Matrix> {
    let wants_first_kind =
        matches!(call.name, "coopMatLoadNV" | "coopMatStoreNV" | "coopMatMulAddNV");
    if let Type::CoopMatrix(scalar, id) = call.ty(index)
        && let &[scope, rows, columns, ref usage @ ..] = &checker.parts[id]
        && usage.is_empty() == wants_first_kind
    {
        return Ok(Matrix { scalar, scope, rows, columns, usage: usage.first().copied() });
    }
    let wanted = if wants_first_kind { "an `fcoopmatNV` or its kin" } else { "a `coopmat`" };
    Err(checker.wrong_type(call.span(index), wanted, call.ty(index)))
}

fn check_use(checker: &Checker, call: &Call, index: usize, wanted: u32) -> Result<()> {
    match matrix(checker, call, index)?.usage.and_then(Size::fixed) {
        Some(usage) if usage != wanted => {
            let name = ["A", "B", "Accumulator"][wanted as usize];
            Err(checker.unit.error(
                call.span(index),
                format!("this matrix must have the use `gl_MatrixUse{name}`"),
            ))
        }
        _ => Ok(()),
    }
}

/// Two sizes may be the same unless both are known.
fn differ(a: Size, b: Size) -> bool {
    a.fixed().zip(b.fixed()).is_some_and(|(a, b)| a != b)
}

/// The array that a cooperative function works on, and the offset in the argument after it.
pub fn array_in_memory<'c>(
    checker: &mut Checker,
    call: &'c Call,
    index: usize,
    writes: bool,
) -> Result<(&'c Place, Typed)> {
    let (place, span) = (call.place(index), call.span(index));
    expect(checker, call, index, "an array", |ty| matches!(ty, Type::Array(..)))?;
    if !matches!(
        place.class,
        StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Workgroup
    ) {
        return Err(checker.unit.error(span, "this array must be in a buffer or in shared memory"));
    }
    if writes { checker.check_writable(place, span) } else { checker.check_readable(place, span) }?;
    let (offset, span) = (call.typed(index + 1), call.span(index + 1));
    let is_long = offset.ty.is_integer() && offset.ty.scalar().is_some_and(|it| it.bits() == 64);
    if is_long {
        checker.unit.require(ext::INDEXING_64, "a 64-bit offset", span)?;
    }
    Ok((place, checker.coerce(offset, if is_long { crate::types::UINT64 } else { UINT }, span)?))
}

/// The pointer to where a matrix starts, and the memory operands.
pub fn start(
    checker: &mut Checker,
    call: &Call,
    writes: bool,
) -> Result<(Value, Vec<OpaqueOperand>)> {
    let (array, offset) = array_in_memory(checker, call, 1, writes)?;
    let element = checker.element(array.clone(), offset);
    Ok((checker.pointer(&element), checker.access(&element, writes).operands()))
}

fn transfer(
    checker: &mut Checker,
    call: &Call,
    writes: bool,
    [khr, nv]: [Opcode; 2],
) -> Result<Typed> {
    let is_khr = matrix(checker, call, 0)?.usage.is_some();
    let (pointer, access) = start(checker, call, writes)?;
    let holds_numbers = |ty| matches!(ty, Type::Array(element, _) if matches!(checker.parts[element], Type::Scalar(it) | Type::Vector(it, _) if it != Scalar::Bool));
    expect(checker, call, 1, "an array of numbers or of vectors", holds_numbers)?;
    let mut operands = vec![pointer];
    operands.extend(writes.then(|| call.value(0)));
    operands.extend(if is_khr { [4, 3] } else { [3, 4] }.map(|at| call.value(at)));
    let ty = if writes { Type::Void } else { call.ty(0) };
    Ok(checker.opaque(if is_khr { khr } else { nv }, ty, [ids(&operands), access].concat()))
}

fn load(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let loaded = transfer(
        checker,
        call,
        false,
        [Opcode::CooperativeMatrixLoadKHR, Opcode::CooperativeMatrixLoadNV],
    )?;
    give(checker, call, 0, loaded)
}

fn store(checker: &mut Checker, call: &Call) -> Result<Typed> {
    transfer(
        checker,
        call,
        true,
        [Opcode::CooperativeMatrixStoreKHR, Opcode::CooperativeMatrixStoreNV],
    )
}

fn multiply_add(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let [a, b, c] =
        [matrix(checker, call, 0)?, matrix(checker, call, 1)?, matrix(checker, call, 2)?];
    (0..3).try_for_each(|at| check_use(checker, call, at, at as u32))?;
    let pairs = [
        (a.rows, c.rows),
        (b.columns, c.columns),
        (a.columns, b.rows),
        (a.scope, c.scope),
        (b.scope, c.scope),
    ];
    if pairs.into_iter().any(|(one, other)| differ(one, other)) {
        let error = checker.error("these matrices do not fit together");
        let [a, b, c] = [0, 1, 2].map(|at| checker.describe(call.ty(at)));
        return Err(error.with_note(format!("A is {a}, B is {b} and C is {c}")).with_note(
            "A must be M by K, B must be K by N, and C must be M by N, all of one scope",
        ));
    }
    let mut operands = ids(&[0, 1, 2].map(|at| call.value(at)));
    if a.usage.is_none() {
        return Ok(checker.opaque(Opcode::CooperativeMatrixMulAddNV, call.ty(2), operands));
    }
    let given = if call.arguments.len() > 3 { known(checker, call, 3)? } else { 0 };
    let signs = (0..).zip([a, b, c, c]).map(|(bit, it)| u32::from(it.scalar.is_signed()) << bit);
    operands.extend(
        Some(given | signs.sum::<u32>()).filter(|&mask| mask != 0).map(OpaqueOperand::Literal),
    );
    Ok(checker.opaque(Opcode::CooperativeMatrixMulAddKHR, call.ty(2), operands))
}

pub fn function(checker: &Checker, call: &Call, index: usize) -> Result<FunctionId> {
    match call.arguments.get(index) {
        Some(crate::check::Argument { operand: Operand::Function(id), .. }) => Ok(*id),
        Some(other) => Err(checker.unit.error(other.span, "expected the name of a function")),
        None => Err(checker.error(format!("`{}` needs a function to call", call.name))),
    }
}

/// The function at `index`, which must have this signature.
fn callback(
    checker: &mut Checker,
    call: &Call,
    index: usize,
    parameters: &[Type],
    result: Type,
) -> Result<OpaqueOperand> {
    let id = function(checker, call, index)?;
    if checker.callback(id)? != (parameters.to_vec(), result) {
        let parameters: Vec<_> = parameters.iter().map(|&ty| checker.describe(ty)).collect();
        let message = format!(
            "this function must take {} and return {}",
            parameters.join(", "),
            checker.describe(result)
        );
        return Err(checker.unit.error(call.span(index), message));
    }
    // Two extensions have these instructions.
    let is_nvidia = call.name.ends_with("NV");
    checker.need_extension(if is_nvidia {
        "SPV_NV_cooperative_matrix2"
    } else {
        "SPV_EXT_cooperative_matrix_maintenance1"
    });
    Ok(OpaqueOperand::Function(id))
}

fn reduce(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let (result, source, mask) =
        (matrix(checker, call, 0)?, matrix(checker, call, 1)?, known(checker, call, 2)?);
    (0..2).try_for_each(|at| check_use(checker, call, at, ACCUMULATOR))?;
    if result.scalar != source.scalar || call.arguments.len() > 4 || !(1..=4).contains(&mask) {
        return Err(checker.error(
            "a reduction takes two matrices of one component type, a direction and a function",
        ));
    }
    let component = Type::Scalar(source.scalar);
    let combine = callback(checker, call, 3, &[component; 2], component)?;
    let operands = vec![OpaqueOperand::Value(call.value(1)), OpaqueOperand::Literal(mask), combine];
    let reduced = checker.opaque(Opcode::CooperativeMatrixReduceEXT, call.ty(0), operands);
    give(checker, call, 0, reduced)
}

fn per_element(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let component = Type::Scalar(matrix(checker, call, 1)?.scalar);
    let (mut parameters, mut extras) = (vec![UINT, UINT, component], Vec::new());
    for index in 3..call.arguments.len() {
        let extra = loaded(checker, call, index)?;
        parameters.push(if let Type::CoopMatrix(scalar, _) = extra.ty {
            Type::Scalar(scalar)
        } else {
            extra.ty
        });
        extras.push(extra.value);
    }
    let start =
        [OpaqueOperand::Value(call.value(1)), callback(checker, call, 2, &parameters, component)?];
    let result = checker.opaque(
        Opcode::CooperativeMatrixPerElementOpEXT,
        call.ty(1),
        [&start[..], &ids(&extras)].concat(),
    );
    give(checker, call, 0, result)
}

fn transpose(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let (to, from) = (matrix(checker, call, 0)?, matrix(checker, call, 1)?);
    if differ(to.rows, from.columns)
        || differ(to.columns, from.rows)
        || differ(to.scope, from.scope)
    {
        return Err(checker.error(
            "the result must have the matrix's columns as its rows, and its rows as its columns",
        ));
    }
    let ty = call.ty(0).with_scalar(from.scalar);
    let transposed = if call.name.ends_with("NV") {
        check_use(checker, call, 0, 1)?;
        check_use(checker, call, 1, ACCUMULATOR)?;
        checker.opaque(Opcode::CooperativeMatrixTransposeNV, ty, ids(&[call.value(1)]))
    } else {
        checker.need(Capability::CooperativeMatrixConversionsEXT);
        let decoration = Decorated {
            decoration: Decoration::CooperativeMatrixTransposeEXT,
            literals: Vec::new(),
        };
        checker.decorated(
            Opcode::CooperativeMatrixConvertUseEXT,
            ty,
            ids(&[call.value(1)]),
            vec![decoration],
        )
    };
    let converted = checker.convert(transposed, to.scalar);
    give(checker, call, 0, converted)
}

/// The component and the length of an array of numbers.
fn numbers(checker: &Checker, call: &Call, index: usize) -> Result<(Scalar, Size)> {
    match call.ty(index) {
        Type::Array(element, Some(count))
            if checker.parts[element].scalar().is_some_and(Scalar::is_arithmetic) =>
        {
            if let Type::Scalar(scalar) = checker.parts[element] {
                return Ok((scalar, count));
            }
        }
        _ => {}
    }
    Err(checker.wrong_type(call.span(index), "an array of numbers", call.ty(index)))
}

/// Gives the last argument the result of an instruction on the others.
fn into_last(checker: &mut Checker, call: &Call, opcode: Opcode) -> Result<Typed> {
    let last = call.arguments.len() - 1;
    let inputs: Vec<_> = (0..last).map(|at| call.value(at)).collect();
    let result = checker.opaque(opcode, call.ty(last), ids(&inputs));
    give(checker, call, last, result)
}

fn cast_array(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let [from, to] =
        [numbers(checker, call, 0)?, numbers(checker, call, 1)?].map(|(scalar, count)| {
            count.fixed().map(|count| u64::from(count) * u64::from(scalar.bits() / 8))
        });
    if let Some((from, to)) = from.zip(to).filter(|(from, to)| from != to) {
        return Err(
            checker.error(format!("an array of {from} bytes cannot be cast to one of {to}"))
        );
    }
    into_last(checker, call, Opcode::BitCastArrayQCOM)
}

fn extract_array(checker: &mut Checker, call: &Call) -> Result<Typed> {
    if numbers(checker, call, 0)?.0 != numbers(checker, call, 2)?.0 {
        return Err(checker.error("both arrays must have the same element type"));
    }
    into_last(checker, call, Opcode::ExtractSubArrayQCOM)
}

/// `array` says which argument is the array. The other is the matrix.
fn convert_array(
    checker: &mut Checker,
    call: &Call,
    array: usize,
    opcode: Opcode,
) -> Result<Typed> {
    let (element, component) =
        (numbers(checker, call, array)?.0, matrix(checker, call, 1 - array)?.scalar);
    if element != component && element != Scalar::UINT {
        return Err(checker.wrong_type(
            call.span(array),
            &format!("an array of `{component}` or of `uint`"),
            call.ty(array),
        ));
    }
    into_last(checker, call, opcode)
}
