//! Arithmetic, geometry and comparisons.

use spirula_base::{FloatFormat, Result};
use spirula_ir::Op::{self, *};
use spirula_ir::{Operation, Size};
use spirula_spirv::{Opcode, PackedVectorFormat};

use super::Meaning::{Code, Each, Plain};
use super::*;
use crate::check::ids;

const UNARY: &str = "T[N] -> T[N]";
const BINARY: &str = "T[N], T[N] -> T[N]";
const TERNARY: &str = "T[N], T[N], T[N] -> T[N]";
const WITH_SCALAR: &str = "T[N], T[N] -> T[N]; T[V], T -> T[V]";
const COMPARISON: &str = "T[V], T[V] -> bool[V]";
const MIXED_DOT: &str = "unsigned[V], unsigned[V]; signed[V], signed[V]; signed[V], unsigned[V]; unsigned[V], signed[V]";
const NOT_ARITHMETIC: &[Scalar] = &[
    Scalar::Float(FloatFormat::BF16),
    Scalar::Float(FloatFormat::E4M3),
    Scalar::Float(FloatFormat::E5M2),
];

const ADD_CARRY: Meaning = Code(|it, call| split(it, call, IAddCarry));
const SUBTRACT_BORROW: Meaning = Code(|it, call| split(it, call, ISubBorrow));
const UNSIGNED_PRODUCT: Meaning = Code(|it, call| wide_product(it, call, UMulExtended));
const SIGNED_PRODUCT: Meaning = Code(|it, call| wide_product(it, call, SMulExtended));

const fn each(op: Op) -> Meaning {
    Each(ByKind::all(op))
}

const fn numbers(float: Op, signed: Op, unsigned: Op) -> Meaning {
    Each(ByKind::numbers(float, signed, unsigned))
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("radians", SHORT_FLOATS, UNARY, plain(Radians)),
    row("degrees", SHORT_FLOATS, UNARY, plain(Degrees)),
    row("sin", SHORT_FLOATS, UNARY, plain(Sin)),
    row("cos", SHORT_FLOATS, UNARY, plain(Cos)),
    row("tan", SHORT_FLOATS, UNARY, plain(Tan)),
    row("asin", SHORT_FLOATS, UNARY, plain(Asin)),
    row("acos", SHORT_FLOATS, UNARY, plain(Acos)),
    row("atan", SHORT_FLOATS, UNARY, plain(Atan)),
    row("atan", SHORT_FLOATS, BINARY, plain(Atan2)),
    row("sinh", SHORT_FLOATS, UNARY, plain(Sinh)),
    row("cosh", SHORT_FLOATS, UNARY, plain(Cosh)),
    row("tanh", SHORT_FLOATS, UNARY, plain(Tanh)),
    row("asinh", SHORT_FLOATS, UNARY, plain(Asinh)),
    row("acosh", SHORT_FLOATS, UNARY, plain(Acosh)),
    row("atanh", SHORT_FLOATS, UNARY, plain(Atanh)),
    row("pow", SHORT_FLOATS, BINARY, plain(Pow)),
    row("exp", SHORT_FLOATS, UNARY, plain(Exp)),
    row("log", SHORT_FLOATS, UNARY, plain(Log)),
    row("exp2", SHORT_FLOATS, UNARY, plain(Exp2)),
    row("log2", SHORT_FLOATS, UNARY, plain(Log2)),
    row("sqrt", FLOATS, UNARY, plain(Sqrt)),
    row("inversesqrt", FLOATS, UNARY, plain(InverseSqrt)),

    row("abs", SIGNED_NUMBERS, UNARY, numbers(FAbs, SAbs, SAbs)),
    row("sign", SIGNED_NUMBERS, UNARY, numbers(FSign, SSign, SSign)),
    row("floor", FLOATS, UNARY, plain(Floor)),
    row("trunc", FLOATS, UNARY, plain(Trunc)),
    row("round", FLOATS, UNARY, plain(Round)),
    row("roundEven", FLOATS, UNARY, plain(RoundEven)),
    row("ceil", FLOATS, UNARY, plain(Ceil)),
    row("fract", FLOATS, UNARY, plain(Fract)),
    row("mod", FLOATS, WITH_SCALAR, each(FMod)),
    row("modf", FLOATS, "T[N], out T[N] -> T[N]", Code(|it, call| split(it, call, ModfStruct))),
    row("min", NUMBERS, WITH_SCALAR, numbers(FMin, SMin, UMin)),
    row("max", NUMBERS, WITH_SCALAR, numbers(FMax, SMax, UMax)),
    row("clamp", NUMBERS, "T[N], T[N], T[N] -> T[N]; T[V], T, T -> T[V]", numbers(FClamp, SClamp, UClamp)),
    row("mix", FLOATS, "T[N], T[N], T[N] -> T[N]; T[V], T[V], T -> T[V]", each(FMix)),
    row("mix", ALL, "T[N], T[N], bool[N] -> T[N]", Code(select)),
    row("mix", NOT_ARITHMETIC, "T[N], T[N], bool[N] -> T[N]", Code(select)),
    row("step", FLOATS, "T[N], T[N] -> T[N]; T, T[V] -> T[V]", each(Step)),
    row("smoothstep", FLOATS, "T[N], T[N], T[N] -> T[N]; T, T, T[V] -> T[V]", each(SmoothStep)),
    row("isnan", FLOATS, "T[N] -> bool[N]", plain(IsNan)),
    row("isinf", FLOATS, "T[N] -> bool[N]", plain(IsInf)),
    row("fma", FLOATS, TERNARY, plain(Fma)),
    row("frexp", FLOATS, "T[N], out int[N] -> T[N]", Code(|it, call| frexp(it, call, Scalar::INT))),
    row("frexp", &[Scalar::HALF], "T[N], out int16_t[N] -> T[N]", Code(|it, call| frexp(it, call, Scalar::Int(16)))),
    row("ldexp", FLOATS, "T[N], int[N] -> T[N]", plain(Ldexp)),
    row("min3", NUMBERS_FROM_16_BITS, TERNARY, Code(|it, call| of_three(it, call, [true, true]))).needs(ext::TRINARY),
    row("max3", NUMBERS_FROM_16_BITS, TERNARY, Code(|it, call| of_three(it, call, [false, false]))).needs(ext::TRINARY),
    row("mid3", NUMBERS_FROM_16_BITS, TERNARY, Code(median)).needs(ext::TRINARY),

    row("length", FLOATS, "T[N] -> T", plain(Length)),
    row("distance", FLOATS, "T[N], T[N] -> T", plain(Distance)),
    row("dot", FLOATS, "T, T -> T", plain(FMul)),
    row("dot", FLOATS, "T[V], T[V] -> T", plain(Dot)),
    row("dot", NOT_ARITHMETIC.split_at(1).0, "T[N], T[N] -> T", Code(bfloat_dot)),
    row("cross", FLOATS, "T[3], T[3] -> T[3]", plain(Cross)),
    row("normalize", FLOATS, UNARY, plain(Normalize)),
    row("faceforward", FLOATS, TERNARY, plain(FaceForward)),
    row("reflect", FLOATS, BINARY, plain(Reflect)),
    row("refract", FLOATS, "T[N], T[N], T -> T[N]", plain(Refract)),
    row("matrixCompMult", FLOATS, "T[M], T[M] -> T[M]", Code(component_product)),
    row("outerProduct", FLOATS, "T[V], T[2]; T[V], T[3]; T[V], T[4]", Code(outer_product)),
    row("transpose", FLOATS, "T[M]", Code(transpose)),
    row("determinant", FLOATS, "T[M] -> T", Code(|it, call| on_square(it, call, Determinant))),
    row("inverse", FLOATS, "T[M] -> T[M]", Code(|it, call| on_square(it, call, MatrixInverse))),

    row("lessThan", NUMBERS, COMPARISON, numbers(FOrdLessThan, SLessThan, ULessThan)),
    row("lessThanEqual", NUMBERS, COMPARISON, numbers(FOrdLessThanEqual, SLessThanEqual, ULessThanEqual)),
    row("greaterThan", NUMBERS, COMPARISON, numbers(FOrdGreaterThan, SGreaterThan, UGreaterThan)),
    row("greaterThanEqual", NUMBERS, COMPARISON, numbers(FOrdGreaterThanEqual, SGreaterThanEqual, UGreaterThanEqual)),
    row("equal", ALL, COMPARISON, Plain(ByKind([FOrdEqual, IEqual, IEqual, LogicalEqual]))),
    row("notEqual", ALL, COMPARISON, Plain(ByKind([FUnordNotEqual, INotEqual, INotEqual, LogicalNotEqual]))),
    row("any", &[], "bool[V] -> bool", plain(Any)),
    row("all", &[], "bool[V] -> bool", plain(All)),
    row("not", &[], "bool[V] -> bool[V]", plain(LogicalNot)),

    row("uaddCarry", WIDE_UNSIGNED, "T[N], T[N], out T[N] -> T[N]", ADD_CARRY),
    row("usubBorrow", WIDE_UNSIGNED, "T[N], T[N], out T[N] -> T[N]", SUBTRACT_BORROW),
    row("umulExtended", WIDE_UNSIGNED, "T[N], T[N], out T[N], out T[N]", UNSIGNED_PRODUCT),
    row("imulExtended", WIDE_SIGNED, "T[N], T[N], out T[N], out T[N]", SIGNED_PRODUCT),
    // Only long vectors have narrow carries and products.
    row("uaddCarry", NARROW_UNSIGNED, "T[L], T[L], out T[L] -> T[L]", ADD_CARRY),
    row("usubBorrow", NARROW_UNSIGNED, "T[L], T[L], out T[L] -> T[L]", SUBTRACT_BORROW),
    row("umulExtended", NARROW_UNSIGNED, "T[L], T[L], out T[L], out T[L]", UNSIGNED_PRODUCT),
    row("imulExtended", NARROW_SIGNED, "T[L], T[L], out T[L], out T[L]", SIGNED_PRODUCT),

    row("dotEXT", INTEGERS, MIXED_DOT, Code(integer_dot)).needs(ext::INTEGER_DOT),
    row("dotAccSatEXT", INTEGERS, "unsigned[V], unsigned[V], any; signed[V], signed[V], any; \
        signed[V], unsigned[V], any; unsigned[V], signed[V], any", Code(integer_dot)).needs(ext::INTEGER_DOT),
    coded("dotPacked4x8EXT", "uint, uint; int, int; int, uint; uint, int", ext::INTEGER_DOT, integer_dot),
    coded("dotPacked4x8AccSatEXT", "uint, uint, uint; int, int, int; int, uint, int; uint, int, int", ext::INTEGER_DOT, integer_dot),
];

fn select(checker: &mut Checker, call: &Call) -> Result<Typed> {
    Ok(checker.op(Select, call.result, &[2, 1, 0].map(|at| call.value(at))))
}

/// An operation with a second result, which goes to the last argument.
fn split(checker: &mut Checker, call: &Call, op: Op) -> Result<Typed> {
    let last = call.arguments.len() - 1;
    let inputs: Vec<_> = (0..last).map(|at| call.value(at)).collect();
    let [first, second] = checker.pair(op, [call.result; 2], &inputs);
    give(checker, call, last, second).map(|_| first)
}

fn frexp(checker: &mut Checker, call: &Call, exponent: Scalar) -> Result<Typed> {
    let [fraction, power] = checker.pair(
        FrexpStruct,
        [call.result, call.result.with_scalar(Scalar::INT)],
        &[call.value(0)],
    );
    let power = checker.convert(power, exponent);
    give(checker, call, 1, power).map(|_| fraction)
}

fn wide_product(checker: &mut Checker, call: &Call, op: Op) -> Result<Typed> {
    let [low, high] = checker.pair(op, [call.ty(0); 2], &[call.value(0), call.value(1)]);
    give(checker, call, 2, high)?;
    give(checker, call, 3, low)
}

fn extreme(checker: &mut Checker, is_least: bool, a: Typed, b: Typed) -> Typed {
    let ops = if is_least {
        ByKind::numbers(FMin, SMin, UMin)
    } else {
        ByKind::numbers(FMax, SMax, UMax)
    };
    checker.op(ops.of(a.ty), a.ty, &[a.value, b.value])
}

fn of_three(checker: &mut Checker, call: &Call, [first, second]: [bool; 2]) -> Result<Typed> {
    let of_two = extreme(checker, first, call.typed(0), call.typed(1));
    Ok(extreme(checker, second, of_two, call.typed(2)))
}

fn median(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let (low, high) = (
        extreme(checker, true, call.typed(0), call.typed(1)),
        of_three(checker, call, [false, true])?,
    );
    Ok(extreme(checker, false, low, high))
}

/// The IR computes only with IEEE floats.
fn bfloat_dot(checker: &mut Checker, call: &Call) -> Result<Typed> {
    if call.ty(0).is_scalar() {
        let [a, b] = [0, 1].map(|at| checker.convert(call.typed(at), Scalar::FLOAT));
        let product = checker.op(FMul, a.ty, &[a.value, b.value]);
        return Ok(checker.convert_to(product, call.result, &[]));
    }
    Ok(checker.opaque(Opcode::Dot, call.result, ids(&call.values(0))))
}

fn component_product(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let both = [call.typed(0), call.typed(1)];
    Ok(checker.by_columns(call.result, &both, |this, it| {
        this.op(FMul, it[0].ty, &[it[0].value, it[1].value])
    }))
}

fn outer_product(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let (Type::Vector(scalar, Size::Fixed(rows @ 2..=4)), Some(Size::Fixed(columns))) =
        (call.ty(0), call.ty(1).length())
    else {
        return Err(checker.wrong_type(call.span(0), "a vector of 2 to 4 components", call.ty(0)));
    };
    Ok(checker.op(OuterProduct, Type::Matrix { scalar, columns, rows }, &call.values(0)))
}

fn transpose(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let mut ty = call.ty(0);
    if let Type::Matrix { columns, rows, .. } = &mut ty {
        std::mem::swap(columns, rows);
    }
    Ok(checker.op(Transpose, ty, &call.values(0)))
}

fn on_square(checker: &mut Checker, call: &Call, op: Op) -> Result<Typed> {
    expect(
        checker,
        call,
        0,
        "a square matrix",
        |ty| matches!(ty, Type::Matrix { columns, rows, .. } if columns == rows),
    )?;
    Ok(checker.op(op, call.result, &call.values(0)))
}

fn integer_dot(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let [a, b] = [0, 1].map(|at| call.ty(at).scalar().unwrap_or(Scalar::INT));
    let (mut arguments, bits) = (vec![call.value(0), call.value(1)], a.bits().max(32));
    let (ops, result) = match (a.is_signed(), b.is_signed()) {
        (false, false) => ([UDot, UDotAccSat], Scalar::Uint(bits)),
        (true, true) => ([SDot, SDotAccSat], Scalar::Int(bits)),
        _ => ([SUDot, SUDotAccSat], Scalar::Int(bits)),
    };
    if b.is_signed() && !a.is_signed() {
        arguments.reverse();
    }
    let ty = Type::Scalar(result);
    if call.arguments.len() > 2 {
        arguments.push(checker.coerce(call.typed(2), ty, call.span(2))?.value);
    }
    let packing = call.ty(0).is_scalar().then_some(PackedVectorFormat::PackedVectorFormat4x8Bit.0);
    Ok(checker
        .operation(Operation::new(ops[arguments.len() - 2], &arguments, packing.as_slice()), ty))
}
