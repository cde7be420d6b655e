//! Cooperative matrices: the KHR and NV types, and the extensions of NVIDIA, Arm and Qualcomm.

use super::control::function_type;
use super::memory::{self, Access};
use super::{declaration, tensor};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Scalar, Ty, agree, holds};
use crate::validate::want::*;
use crate::{
    Capability, CooperativeMatrixLayout as Layout, CooperativeMatrixOperands,
    CooperativeMatrixReduce,
};
use crate::{
    CooperativeMatrixUse as Use, Decoration, Opcode, Scope, StorageClass, TensorAddressingOperands,
};

// The operands of the type.
const SCOPE: usize = 1;
const ROWS: usize = 2;
const COLUMNS: usize = 3;
const USE: usize = 4;
const PARAMETERS: [&str; 5] = ["", "scope", "rows", "columns", "use"];

pub(super) fn owns(opcode: Opcode) -> bool {
    is!(opcode, Opcode: CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR | CooperativeMatrixMulAddKHR
        | CooperativeMatrixLengthKHR | CooperativeMatrixLoadNV | CooperativeMatrixStoreNV
        | CooperativeMatrixMulAddNV | CooperativeMatrixLengthNV | CooperativeMatrixConvertUseEXT
        | CooperativeMatrixTransposeNV | CooperativeMatrixReduceEXT | CooperativeMatrixPerElementOpEXT
        | CooperativeMatrixGetCoordinateEXT | CooperativeMatrixLoadTensorNV | CooperativeMatrixStoreTensorNV
        | CompositeConstructCoopMatQCOM | CompositeExtractCoopMatQCOM | BitCastArrayQCOM | ExtractSubArrayQCOM)
}

pub(super) fn declaration<'a>(op: &'a Op<'a>) -> Check {
    let (cx, component) = (op.cx, op.ty(0)?);
    component.must_be(NUMBER)?;
    op.values(SCOPE).try_for_each(|parameter| parameter.must_be(INT.constant()))?;
    if component.holds(holds::BFLOAT16) {
        cx.need(Capability::BFloat16CooperativeMatrixKHR, "a matrix of bfloat16")?;
    } else if component.holds(holds::FLOAT8) {
        cx.need(Capability::Float8CooperativeMatrixEXT, "a matrix of float8")?;
    }
    for size in [ROWS, COLUMNS] {
        cx.advise_on_size(op.instruction, declaration::length(op.value(size)))?;
    }
    cx.advise(
        op.instruction,
        op.value(USE).value_must(|it| it <= 2, "be 0 (A), 1 (B) or 2 (accumulator)"),
    );
    let is_group = |scope| is!(Scope(scope as u32), Scope: Subgroup | Workgroup);

    op.value(SCOPE).value_must(is_group, "be Subgroup or Workgroup (VUID 12243)")
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (result, first) = (op.result(), op.value(0));
    match op.opcode {
        Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixLoadNV => {
            access(op, result, 1, Access::Read)
        }
        Opcode::CooperativeMatrixStoreKHR | Opcode::CooperativeMatrixStoreNV => {
            access(op, op.value(1), 2, Access::Write)
        }
        Opcode::CooperativeMatrixLoadTensorNV => tensor_access(op, Access::Read),
        Opcode::CooperativeMatrixStoreTensorNV => tensor_access(op, Access::Write),
        Opcode::CooperativeMatrixMulAddKHR | Opcode::CooperativeMatrixMulAddNV => multiply_add(op),
        Opcode::CooperativeMatrixLengthKHR | Opcode::CooperativeMatrixLengthNV => {
            result.must_be(UINT32).and_then(|()| matrix(op, op.ty(0)?))
        }
        Opcode::CooperativeMatrixGetCoordinateEXT => {
            matrix(op, first).and_then(|()| op.fit(&[INT32.vector_of(2), ANY, INT32]))
        }
        Opcode::CooperativeMatrixConvertUseEXT | Opcode::CooperativeMatrixTransposeNV => {
            change_use(op)
        }
        Opcode::CooperativeMatrixReduceEXT => reduce(op),
        Opcode::CooperativeMatrixPerElementOpEXT => per_element(op),
        Opcode::CompositeConstructCoopMatQCOM => distribute(op, result, first),
        Opcode::CompositeExtractCoopMatQCOM => distribute(op, first, result),
        _ => array(op),
    }
}

fn matrix(op: &Op<'_>, subject: Subject<'_>) -> Check {
    let is_old = is!(op.opcode, Opcode: CooperativeMatrixLoadNV | CooperativeMatrixStoreNV
        | CooperativeMatrixMulAddNV | CooperativeMatrixLengthNV);
    let kind =
        if is_old { Opcode::TypeCooperativeMatrixNV } else { Opcode::TypeCooperativeMatrixKHR };
    subject.must(subject.is(kind), format_args!("have an {kind}"))
}

fn parameter(op: &Op<'_>, matrix: Ty<'_>, position: usize) -> Option<u64> {
    op.cx.constants.get(*matrix.words.get(position)?)
}

fn use_of(op: &Op<'_>, matrix: Ty<'_>) -> Option<Use> {
    parameter(op, matrix, USE).map(|value| Use(value as u32))
}

fn has_use(op: &Op<'_>, matrix: Subject<'_>, wanted: Use) -> Check {
    matrix.must(
        use_of(op, matrix.ty).is_none_or(|it| it == wanted),
        format_args!("have the use {wanted}"),
    )
}

/// A parameter of one matrix has to equal one of another.
fn equal(
    op: &Op<'_>,
    (first, own): (Subject<'_>, usize),
    (second, other): (Subject<'_>, usize),
) -> Check {
    match (parameter(op, first.ty, own), parameter(op, second.ty, other)) {
        (Some(a), Some(b)) if a != b => {
            let [first, second] = [first, second].map(Subject::title);
            Err(fault!(
                "the {} of {first} ({a}) must equal the {} of {second} ({b})",
                PARAMETERS[own],
                PARAMETERS[other]
            ))
        }
        _ => Ok(()),
    }
}

pub(super) fn same_use<'a>(op: &'a Op<'a>) -> Check {
    equal(op, (op.result(), USE), (op.value(0), USE))
}

/// A conversion of components keeps the use, unless an extension lets it change.
pub(super) fn converted_use<'a>(op: &'a Op<'a>) -> Check {
    let is_accumulator =
        use_of(op, op.value(0).ty).is_none_or(|it| it == Use::MatrixAccumulatorKHR);
    let may_change = op.cx.has(Capability::CooperativeMatrixConversionsEXT)
        || is_accumulator && op.cx.has(Capability::CooperativeMatrixConversionsNV);
    if may_change { Ok(()) } else { same_use(op) }
}

fn matrix_memory<'a>(op: &'a Op<'a>) -> Check<(Subject<'a>, StorageClass)> {
    let (pointer, class) = memory::pointer(op, 0)?;
    let is_shared = is!(class, StorageClass: Workgroup | StorageBuffer | PhysicalStorageBuffer);
    let is_free = !op.cx.is_vulkan
        && is!(op.opcode, Opcode: CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR);
    pointer.must(is_shared || is_free, "point into Workgroup or a storage buffer (VUID 08973)")?;
    Ok((pointer, class))
}

fn access<'a>(op: &'a Op<'a>, object: Subject<'a>, position: usize, access: Access) -> Check {
    matrix(op, object)?;
    let (pointer, class) = matrix_memory(op)?;
    let is_numeric = !pointer.is(Opcode::TypePointer) || NUMBERS.takes(pointer.pointee());
    pointer.must(is_numeric, "point to a scalar or a vector of numbers")?;
    let (first, second) = (op.value(position), op.value(position + 1));
    if object.is(Opcode::TypeCooperativeMatrixNV) {
        first.must_be(INT).and_then(|()| second.must_be(BOOL.constant()))?;
    } else {
        first.must_be(INT32.constant())?;
        let layout = first.constant().map(|value| Layout(value as u32));
        if second.exists() || matches!(layout, Some(Layout::RowMajorKHR | Layout::ColumnMajorKHR)) {
            second.must_be(INT)?;
        }
        match layout {
            Some(
                layout @ (Layout::RowBlockedInterleavedARM | Layout::ColumnBlockedInterleavedARM),
            ) => interleaved(op, object, layout, second)?,
            _ => op.cx.advise(
                op.instruction,
                second.value_must(|stride| stride > 0 || access == Access::Read, "not be 0"),
            ),
        }
    }
    memory::operands(op, position + 2, access, class, pointer.pointee()).map(drop)
}

/// Arm's layouts, in which the stride counts blocks.
fn interleaved(op: &Op<'_>, matrix: Subject<'_>, layout: Layout, stride: Subject<'_>) -> Check {
    let by_rows = layout == Layout::RowBlockedInterleavedARM;
    op.cx.advise(op.instruction, op.cx.need(Capability::CooperativeMatrixLayoutsARM, layout));
    stride.must_be(INT.constant())?;
    stride.value_must(|stride| [1, 2, 4].contains(&stride), "be 1, 2 or 4")?;
    let (blocks, width) =
        (stride.constant().unwrap_or(1), u64::from(128 / matrix.width.clamp(1, 128)));
    let (rows, columns) = if by_rows { (4, width * blocks) } else { (4 * blocks, width) };
    let divides =
        |position, step: u64| parameter(op, matrix.ty, position).is_none_or(|it| it % step == 0);
    let rule = format_args!("have a multiple of {rows} rows and of {columns} columns");
    matrix.must(divides(ROWS, rows) && divides(COLUMNS, columns), rule)
}

fn tensor_access<'a>(op: &'a Op<'a>, access: Access) -> Check {
    use TensorAddressingOperands as T;
    let ((_, class), object, layout) = (matrix_memory(op)?, op.value(1), op.value(2));
    matrix(op, object)?;
    if access == Access::Read {
        object.must_have_type(op.result().ty)?;
    }
    layout.must(layout.is(Opcode::TypeTensorLayoutNV), "be a tensor layout")?;
    let mut position = memory::operands(op, 3, access, class, object.component())?;
    let mask = T(op.words[position]);
    if mask.contains(T::TensorView) {
        position += 1;
        op.value(position)
            .must(op.value(position).is(Opcode::TypeTensorViewNV), "be a tensor view")?;
    }
    ensure!(
        !mask.contains(T::DecodeVectorFunc) || mask.contains(T::DecodeFunc),
        "DecodeVectorFunc needs DecodeFunc"
    );
    for bit in [T::DecodeFunc, T::DecodeVectorFunc].into_iter().filter(|&bit| mask.contains(bit)) {
        ensure!(access == Access::Read, "a store cannot have a {bit}");
        position += 1;
        let (function, ty) = (op.value(position), function_type(op, position)?);
        let returned = ty.part(0);
        let is_shaped = if bit == T::DecodeFunc {
            returned.is_scalar()
        } else {
            returned.is_vector() && matches!(returned.count, Some(2 | 4 | 8))
        };
        let what = if bit == T::DecodeFunc { "one" } else { "2, 4 or 8" };
        function.must(
            is_shaped && returned.component() == object.component(),
            format_args!("return {what} of {}", object.component()),
        )?;
        let is_coordinate = |ty: Ty<'_>| {
            ty.is(Opcode::TypeArray)
                && ty.part(0).is_int(32)
                && agree(ty.count, tensor::dimensions(op, layout.ty))
        };
        let fits = ty.part(1).storage() == Some(StorageClass::PhysicalStorageBuffer)
            && is_coordinate(ty.part(2))
            && is_coordinate(ty.part(3));
        function.must(
            fits,
            "take a physical pointer, and two arrays of a 32-bit integer for each dimension",
        )?;
    }
    Ok(())
}

fn multiply_add<'a>(op: &'a Op<'a>) -> Check {
    use CooperativeMatrixOperands as M;
    let (a, b, c, result) = (op.value(0), op.value(1), op.value(2), op.result());
    let mask = M(op.words.get(3).copied().unwrap_or(0));
    for (subject, wanted, signed) in [
        (a, Use::MatrixAKHR, M::MatrixASignedComponentsKHR),
        (b, Use::MatrixBKHR, M::MatrixBSignedComponentsKHR),
        (c, Use::MatrixAccumulatorKHR, M::MatrixCSignedComponentsKHR),
        (result, Use::MatrixAccumulatorKHR, M::MatrixResultSignedComponentsKHR),
    ] {
        matrix(op, subject)?;
        has_use(op, subject, wanted)?;
        equal(op, (subject, SCOPE), (a, SCOPE))?;
        let is_plain = subject.has_ints() || !mask.contains(signed);
        op.cx.advise(
            op.instruction,
            subject.must(is_plain, format_args!("hold integers, for {signed}")),
        );
    }
    equal(op, (a, COLUMNS), (b, ROWS))?;
    [c, result].into_iter().try_for_each(|sum| {
        equal(op, (sum, ROWS), (a, ROWS)).and_then(|()| equal(op, (sum, COLUMNS), (b, COLUMNS)))
    })?;
    equal(op, (c, ROWS), (result, ROWS)).and_then(|()| equal(op, (c, COLUMNS), (result, COLUMNS)))
}

fn change_use<'a>(op: &'a Op<'a>) -> Check {
    let (result, input) = (op.result(), op.value(0));
    matrix(op, result).and_then(|()| matrix(op, input))?;
    let is_transpose = op.opcode == Opcode::CooperativeMatrixTransposeNV;
    if is_transpose {
        has_use(op, result, Use::MatrixBKHR)?;
    } else {
        op.share(input, result, COMPONENT)?;
    }
    if !op.cx.has(Capability::CooperativeMatrixConversionsEXT) {
        op.cx.advise(op.instruction, has_use(op, input, Use::MatrixAccumulatorKHR));
        converted_use(op)?;
    }
    let swaps =
        is_transpose || op.cx.decorations.has(op.id(), Decoration::CooperativeMatrixTransposeEXT);
    let sources = if swaps { [SCOPE, COLUMNS, ROWS] } else { [SCOPE, ROWS, COLUMNS] };
    (SCOPE..).zip(sources).try_for_each(|(own, other)| equal(op, (result, own), (input, other)))
}

fn reduce<'a>(op: &'a Op<'a>) -> Check {
    use CooperativeMatrixReduce as R;
    let (result, input, mode) = (op.result(), op.value(0), R(op.words[1]));
    for subject in [result, input] {
        matrix(op, subject).and_then(|()| has_use(op, subject, Use::MatrixAccumulatorKHR))?;
    }
    op.share(input, result, COMPONENT)?;
    equal(op, (result, SCOPE), (input, SCOPE))?;
    match mode {
        R::Row => equal(op, (result, ROWS), (input, ROWS))?,
        R::Column => equal(op, (result, COLUMNS), (input, COLUMNS))?,
        R::_2x2 => {
            let halves = |at| {
                agree(parameter(op, result.ty, at), parameter(op, input.ty, at).map(|it| it / 2))
            };
            result.must(
                halves(ROWS) && halves(COLUMNS),
                "have half the rows and columns of the matrix",
            )?;
        }
        _ => ensure!(!mode.contains(R::_2x2), "2x2 cannot be combined with Row or Column"),
    }
    let component = input.component();
    let combines = function_type(op, 2)?.words == [component.id; 3];
    op.value(2).must(combines, format_args!("take two {component} and return one"))
}

fn per_element<'a>(op: &'a Op<'a>) -> Check {
    let (input, function, ty) = (op.value(0), op.value(1), function_type(op, 1)?);
    matrix(op, input).and_then(|()| input.must_have_type(op.result().ty))?;
    let component = input.component();
    let fits = ty.part(0) == component
        && ty.part(1).is_int(32)
        && ty.part(2).is_int(32)
        && ty.part(3) == component;
    function.must(
        fits,
        format_args!("take a row, a column and a {component}, and return a {component}"),
    )?;
    function.must(
        ty.words.len() == op.words.len() + 2,
        "take one more parameter for each further operand",
    )?;
    op.values(2).zip(4..).try_for_each(|(extra, position)| match extra.is_cooperative_matrix() {
        true => extra.must(
            extra.ty == input.ty && ty.part(position) == component,
            "have the matrix's type, and be taken by its components",
        ),
        false => extra.must_have_type(ty.part(position)),
    })
}

/// Qualcomm's conversion between a matrix and an array in each invocation.
fn distribute(op: &Op<'_>, whole: Subject<'_>, array: Subject<'_>) -> Check {
    matrix(op, whole)?;
    array.must(array.is(Opcode::TypeArray), "be an array")?;
    let is_subgroup = agree(parameter(op, whole.ty, SCOPE), Some(Scope::Subgroup.0.into()));
    whole.must(is_subgroup, "have Subgroup scope")?;
    let (component, element) = (whole.component(), array.part(0));
    array.must(
        element == component || UINT32.takes(element),
        format_args!("hold {component} or u32"),
    )?;
    let Some(used_as) = use_of(op, whole.ty) else { return Ok(()) };
    whole.must(used_as.row().is_some(), "have a known use")?;
    let is_accumulator = used_as == Use::MatrixAccumulatorKHR;
    let is_float = FLOAT.bits(&[16, 32]).takes(component) && !component.holds(holds::ENCODED_FLOAT);
    let integer = if is_accumulator { 32 } else { 8 };
    whole.must(
        is_float || component.is_int(integer),
        format_args!("hold f16, f32 or {integer}-bit integers"),
    )?;
    let (width, along) =
        (u64::from(component.width), if used_as == Use::MatrixBKHR { ROWS } else { COLUMNS });
    let length = parameter(op, whole.ty, along);
    let rule = format_args!("have {} {}, which is 32 bytes", 256 / width, PARAMETERS[along]);
    whole.must(is_accumulator || agree(length, Some(256 / width)), rule)?;
    let length = if is_accumulator || element == component { length } else { Some(256 / width) };
    let needed = length.map(|length| length.saturating_mul(width) / u64::from(element.width));
    array.must(agree(array.count, needed), format_args!("have {} elements", needed.unwrap_or(0)))
}

/// Qualcomm's casts and slices of arrays.
fn array<'a>(op: &'a Op<'a>) -> Check {
    let (result, source) = (op.result(), op.value(0));
    for side in [result, source] {
        let element = side.part(0);
        let is_float = element.scalar == Scalar::Float && !element.holds(holds::ENCODED_FLOAT);
        let is_plain = element.is_int(32) || is_float && FLOAT.bits(&[16, 32]).takes(element);
        side.must(
            side.is(Opcode::TypeArray) && is_plain,
            "be an array of f16, f32 or 32-bit integers",
        )?;
    }
    if op.opcode == Opcode::BitCastArrayQCOM {
        let bits = |side: Subject<'_>| {
            side.count.map(|count| count.saturating_mul(side.part(0).width.into()))
        };
        return source.must(
            agree(bits(source), bits(result)),
            format_args!("have the size of the result, {}", result.ty),
        );
    }
    source.must(source.part(0) == result.part(0), format_args!("hold {}", result.part(0)))?;
    op.value(1).must_be(INT32)
}
