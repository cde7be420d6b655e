//! Arithmetic, bit, relational and logical instructions, and the miscellaneous ones.

use super::{synchronization, unchecked};
use crate::validate::Check;
use crate::validate::op::Op;
use crate::validate::types::{Scalar, agree, holds};
use crate::validate::want::*;
use crate::{Capability, Opcode};

/// An integer operand whose signedness need not be the result's.
const ALIKE: Want = INTS.like(COUNT | WIDTH);
const FIRST: Want = ANY.like_operand(0, TYPE);

signatures! {
    fn signature(Opcode) {
        FNegate | FAdd | FSub | FMul | FDiv => [FLOATS.or_cooperative(), SAME, SAME];
        FRem | FMod | FmaKHR | ArithmeticFenceEXT => [FLOATS, SAME, SAME, SAME];
        SNegate | IAdd | ISub | IMul | SDiv => [INTS.or_cooperative(), ALIKE.or_cooperative(), ALIKE.or_cooperative()];
        SRem | SMod | Not | BitwiseOr | BitwiseXor | BitwiseAnd => [INTS, ALIKE, ALIKE];
        UDiv => [UINTS.or_cooperative(), SAME, SAME];
        UMod => [UINTS, SAME, SAME];
        VectorTimesScalar => [FLOAT.vector(), SAME, FLOAT.like(COMPONENT)];
        MatrixTimesScalar => [ANY, SAME, NUMBER.like(COMPONENT)];
        VectorTimesMatrix => [FLOAT.vector(), FLOAT.vector().like(COMPONENT), FLOAT.matrix().like(COMPONENT)];
        MatrixTimesVector => [FLOAT.vector(), FLOAT.matrix().like(COMPONENT), FLOAT.vector().like(COMPONENT)];
        MatrixTimesMatrix => [FLOAT.matrix(), FLOAT.matrix().like(COMPONENT), FLOAT.matrix().like(COMPONENT)];
        OuterProduct => [FLOAT.matrix(), FLOAT.vector().like(COMPONENT), FLOAT.vector().like(COMPONENT)];
        Dot => [FLOAT, FLOAT.vector().like(COMPONENT), FLOAT.vector().like_operand(0, COMPONENT | COUNT)];
        IAddCarry | ISubBorrow | UMulExtended => [ANY, UINTS, FIRST];
        SMulExtended => [ANY, INTS, FIRST];
        SDot | SUDot => [INT, INTS, INTS.like_operand(0, COUNT | WIDTH)];
        UDot => [UINT, INTS, INTS.like_operand(0, COUNT | WIDTH)];
        SDotAccSat | SUDotAccSat => [INT, INTS, INTS.like_operand(0, COUNT | WIDTH), SAME];
        UDotAccSat => [UINT, INTS, INTS.like_operand(0, COUNT | WIDTH), SAME];
        FDot2MixAcc32VALVE => [FLOAT32, FLOAT.bits(&[16]).vector_of(2), FIRST, SAME];
        FDot2MixAcc16VALVE => [FLOAT.bits(&[16]), FLOAT.vector_of(2).like(COMPONENT), FIRST, SAME];
        FDot4MixAcc32VALVE => [FLOAT32, FLOAT.bits(&[8]).vector_of(4), FLOAT.bits(&[8]).vector_of(4), SAME];

        ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => [INTS, ALIKE, INTS.like(COUNT)];
        BitFieldInsert => [INTS, SAME, SAME, INT, INT];
        BitFieldSExtract | BitFieldUExtract => [INTS, SAME, INT, INT];
        BitReverse => [INTS, SAME];
        BitCount => [INTS, INTS.like(COUNT)];
        BitwiseFunctionINTEL => [INTS, SAME, SAME, SAME, INT32.constant()];

        Any | All => [BOOL, BOOL.vector()];
        IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered | Unordered
            | FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual | FOrdLessThan | FUnordLessThan
            | FOrdGreaterThan | FUnordGreaterThan | FOrdLessThanEqual | FUnordLessThanEqual
            | FOrdGreaterThanEqual | FUnordGreaterThanEqual => [BOOLS, FLOATS.like(COUNT), FIRST];
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => [BOOLS, SAME, SAME];
        IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual
            | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual
            => [BOOLS, INTS.like(COUNT), INTS.like_operand(0, COUNT | WIDTH)];
        Select => [ANY, BOOLS, SAME, SAME];

        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
            | FwidthCoarse => [FLOATS, SAME];
        Nop | Undef | PoisonKHR | EmitVertex | EndPrimitive => [];
        FreezeKHR => [ANY, SAME];
        SizeOf => [INT32];
        AssumeTrueKHR => [ANY, BOOL];
        ExpectKHR => [SCALARS, SAME, SAME];
        IsHelperInvocationEXT => [BOOL];
        ReadClockKHR => [UINTS];
    }
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let Some(signature) = signature(op.opcode) else { return unchecked(op) };
    op.fit(signature)?;
    let (cx, result) = (op.cx, op.result());
    match op.opcode {
        Opcode::MatrixTimesScalar => result.must_be(NUMBER.matrix().or_cooperative()),
        Opcode::VectorTimesMatrix | Opcode::MatrixTimesVector => product(op),
        Opcode::MatrixTimesMatrix | Opcode::OuterProduct => product(op),
        Opcode::Dot if result.holds(holds::BFLOAT16) => {
            cx.need(Capability::BFloat16DotProductKHR, "OpDot of bfloat16")
        }
        Opcode::IAddCarry | Opcode::ISubBorrow | Opcode::UMulExtended | Opcode::SMulExtended => {
            let half = op.value(0).ty;
            let is_pair = result.is(Opcode::TypeStruct) && result.words == [half.id; 2];
            result.must(is_pair, format_args!("be a struct of two members of type {half}"))
        }
        Opcode::SDot | Opcode::UDot | Opcode::SUDot => integer_dot(op, 2),
        Opcode::SDotAccSat | Opcode::UDotAccSat | Opcode::SUDotAccSat => integer_dot(op, 3),
        Opcode::BitFieldInsert | Opcode::BitFieldSExtract | Opcode::BitFieldUExtract => {
            bit_base(op)
        }
        Opcode::BitReverse | Opcode::BitCount => bit_base(op),
        Opcode::Select => select(op),
        Opcode::Undef | Opcode::PoisonKHR => undefined(op),
        Opcode::ExpectKHR => {
            result.must(result.scalar != Scalar::Float, "be of integers or booleans")
        }
        Opcode::ReadClockKHR => {
            synchronization::clock_scope(op.value(0), cx)?;
            let is_64_bits = result.is_int(64) || UINT32.vector_of(2).takes(result.ty);
            result.must(is_64_bits, "be u64 or vec2<u32>")
        }
        _ => Ok(()),
    }
}

/// The products of linear algebra, in which a vector is a row or a column.
fn product<'a>(op: &'a Op<'a>) -> Check {
    let (result, left, right) = (op.result(), op.value(0), op.value(1));
    let matrix = |ty: crate::validate::types::Ty<'_>| (ty.part(0).count, ty.count);
    let [row, column] = [|count| (Some(1), count), |count| (count, Some(1))];
    let (whole, (rows, inner), (depth, columns)) = match op.opcode {
        Opcode::VectorTimesMatrix => (row(result.count), row(left.count), matrix(right.ty)),
        Opcode::MatrixTimesVector => (column(result.count), matrix(left.ty), column(right.count)),
        Opcode::OuterProduct => (matrix(result.ty), column(left.count), row(right.count)),
        _ => (matrix(result.ty), matrix(left.ty), matrix(right.ty)),
    };
    right.must(agree(inner, depth), format_args!("have a row for each column of {}", left.ty))?;
    let fits = agree(whole.0, rows) && agree(whole.1, columns);
    result.must(fits, format_args!("have the rows of {} and the columns of {}", left.ty, right.ty))
}

fn integer_dot<'a>(op: &'a Op<'a>, format_position: usize) -> Check {
    let (result, first, second) = (op.result(), op.value(0), op.value(1));
    if first.is_scalar() {
        first.must_be(INT32)?;
        ensure!(
            op.words.len() > format_position,
            "{} of scalars needs a packed vector format",
            op.name
        );
        return op.cx.need(Capability::DotProductInput4x8BitPacked, "a packed vector");
    }
    let is_unsigned = is!(op.opcode, Opcode: UDot | UDotAccSat);
    first.must_be(if is_unsigned { UINTS } else { INTS })?;
    if is_unsigned || is!(op.opcode, Opcode: SUDot | SUDotAccSat) {
        second.must_be(UINTS)?;
    }
    result.must(result.width >= first.width, "be as wide as the vectors' components")
}

fn bit_base<'a>(op: &'a Op<'a>) -> Check {
    let (base, is_free) = (op.value(0), !op.cx.is_vulkan || op.cx.options.allow_any_bitwise_width);
    let check =
        base.must(is_free || base.width == 32, "have 32-bit components in Vulkan (VUID 10824)");
    check.map_err(|fault| fault.with_help("with maintenance9, pass --allow-vulkan-32-bit-bitwise"))
}

fn select<'a>(op: &'a Op<'a>) -> Check {
    let (cx, result, condition) = (op.cx, op.result(), op.value(0));
    if result.is_pointer() {
        let is_allowed = cx.outline.addressing != crate::AddressingModel::Logical
            || cx.has(Capability::VariablePointersStorageBuffer);
        ensure!(
            is_allowed,
            "selecting a pointer needs the capability VariablePointersStorageBuffer"
        );
    } else if is!(result.opcode, Opcode: TypeStruct | TypeArray | TypeMatrix) {
        result.must(cx.is_from(4), "be a scalar, a vector or a pointer before SPIR-V 1.4")?;
    } else if !cx.has(Capability::BindlessTextureNV) {
        result.must(SCALARS.takes(result.ty), "be a scalar, a pointer or a composite")?;
    }
    let lanes = if result.is_vector() { result.count } else { Some(1) };
    let fits = agree(condition.count, lanes) || condition.is_scalar() && cx.is_from(4);
    condition.must(fits, "have as many components as the result")
}

fn undefined<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    result.must(!result.is(Opcode::TypeVoid), "not be void")?;
    let is_handle = op.cx.is_vulkan && super::variable::is_descriptor(result.ty);
    result.must(!is_handle, "not be an image, a sampler or a tensor in Vulkan (VUID 12464)")
}
