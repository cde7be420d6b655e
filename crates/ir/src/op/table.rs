//! The operation table: first the primitives, and then the operations that expand into them.

use std::f64::consts::PI;

use super::Effects::{Reads, Synchronizes, Writes};
use super::Identity::{AllOnes, Greatest, Least, One, Zero};
use super::Undefined::{
    AngleOfOrigin, BadPower, EmptyBallot, EmptyInterval, FieldPastWidth, InactiveLane, NanOperand,
    ReversedBounds, ShiftPastWidth, SignedDivision, Unrepresentable, ZeroDivisor,
};
use super::Uniformity::{Subgroup, Varying};
use super::meaning::{self, Fused, Rounded, Shift, ToSigned, ToUnsigned, TopAligned, dot_bytes};
use super::signature::*;
use super::{Effects, Row, Semantics, Spirv, Uniformity, WithMeaning, operations};
use crate::expand::composite::{self, pair};
use crate::expand::pack::{self, Range};
use crate::expand::{
    Expansion, Formula, convert, exponential, float, input, integer, linear, memory, rounding,
    saturate, subgroup, trigonometry,
};

operations! {
    // Integers. Dividing by zero gives all ones, and leaves the dividend as the remainder.
    IAdd core (INT, INT => INT) scalar(|a: u64, b: u64| a.wrapping_add(b)).commutative().identity(Zero);
    ISub core (INT, INT => INT) scalar(|a: u64, b: u64| a.wrapping_sub(b));
    IMul core (INT, INT => INT) scalar(|a: u64, b: u64| a.wrapping_mul(b)).commutative().identity(One);
    UDiv core (INT, INT => INT) scalar(|a: u64, b: u64| a.checked_div(b).unwrap_or(u64::MAX)).undefined(ZeroDivisor);
    UMod core (INT, INT => INT) scalar(|a: u64, b: u64| a.checked_rem(b).unwrap_or(a)).undefined(ZeroDivisor);
    SDiv core (INT, INT => INT) scalar(|a: i64, b: i64| if b == 0 { -1 } else { a.wrapping_div(b) })
        .undefined(SignedDivision);
    SRem core (INT, INT => INT) scalar(|a: i64, b: i64| if b == 0 { a } else { a.wrapping_rem(b) })
        .undefined(SignedDivision);
    UMin glsl (INT, INT => INT) scalar(|a: u64, b: u64| a.min(b)).commutative().identity(AllOnes);
    UMax glsl (INT, INT => INT) scalar(|a: u64, b: u64| a.max(b)).commutative().identity(Zero);
    SMin glsl (INT, INT => INT) scalar(|a: i64, b: i64| a.min(b)).commutative().identity(Greatest);
    SMax glsl (INT, INT => INT) scalar(|a: i64, b: i64| a.max(b)).commutative().identity(Least);
    IEqual core (INT, INT => BOOL) scalar(|a: u64, b: u64| a == b).commutative();
    INotEqual core (INT, INT => BOOL) scalar(|a: u64, b: u64| a != b).commutative();
    ULessThan core (INT, INT => BOOL) scalar(|a: u64, b: u64| a < b);
    ULessThanEqual core (INT, INT => BOOL) scalar(|a: u64, b: u64| a <= b);
    SLessThan core (INT, INT => BOOL) scalar(|a: i64, b: i64| a < b);
    SLessThanEqual core (INT, INT => BOOL) scalar(|a: i64, b: i64| a <= b);
    /// The dot product of four signed bytes with four others.
    DotS8 own (I32, I32 => I32) scalar(|a: u64, b: u64| dot_bytes(a, b, [true, true])).commutative();
    DotU8 own (I32, I32 => I32) scalar(|a: u64, b: u64| dot_bytes(a, b, [false, false])).commutative();
    DotSU8 own (I32, I32 => I32) scalar(|a: u64, b: u64| dot_bytes(a, b, [true, false]));

    // Bits.
    BitwiseAnd core (INT, INT => INT) scalar(|a: u64, b: u64| a & b).commutative().identity(AllOnes);
    BitwiseOr core (INT, INT => INT) scalar(|a: u64, b: u64| a | b).commutative().identity(Zero);
    BitwiseXor core (INT, INT => INT) scalar(|a: u64, b: u64| a ^ b).commutative().identity(Zero);
    ShiftLeftLogical core (INT, ANY_INT => INT) scalar(|a: u64, Shift(n)| a << n).undefined(ShiftPastWidth);
    ShiftRightLogical core (INT, ANY_INT => INT) scalar(|a: u64, Shift(n)| a >> n).undefined(ShiftPastWidth);
    ShiftRightArithmetic core (INT, ANY_INT => INT) scalar(|a: i64, Shift(n)| a >> n).undefined(ShiftPastWidth);
    BitCount core (ANY_INT => INT) scalar(|a: u64| a.count_ones());
    BitReverse core (INT => INT) scalar(|TopAligned(a)| a.reverse_bits());
    FindUMsb glsl (INT => INT) scalar(|a: u64| 63 - i64::from(a.leading_zeros()));

    // Booleans.
    LogicalAnd core (BOOL, BOOL => BOOL) scalar(|a: bool, b: bool| a & b).commutative().identity(One);
    LogicalOr core (BOOL, BOOL => BOOL) scalar(|a: bool, b: bool| a | b).commutative().identity(Zero);
    LogicalNotEqual core (BOOL, BOOL => BOOL) scalar(|a: bool, b: bool| a ^ b).commutative().identity(Zero);
    LogicalNot core (BOOL => BOOL) scalar(|a: bool| !a);
    /// With a scalar condition, it chooses between values of any type.
    Select core (..) scalar(|condition: bool, a: u64, b: u64| if condition { a } else { b });

    // Floats. A multiplication and an addition are never fused, and `Fma` always is.
    FAdd core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a + b).commutative().other_forms(rounding::toward_zero)
        .identity(Zero);
    FSub core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a - b).other_forms(rounding::toward_zero);
    FMul core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a * b).commutative().other_forms(rounding::toward_zero)
        .identity(One);
    FDiv core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a / b);
    Fma glsl (FLOAT, FLOAT, FLOAT => FLOAT) scalar(Fused).other_forms(rounding::toward_zero);
    Sqrt glsl (FLOAT => FLOAT) scalar(f64::sqrt);
    FNegate core (FLOAT => FLOAT) scalar(|a: f64| -a).keeps_range();
    FAbs glsl (FLOAT => FLOAT) scalar(f64::abs).keeps_range();
    Floor glsl (FLOAT => FLOAT) scalar(f64::floor).keeps_range();
    Ceil glsl (FLOAT => FLOAT) scalar(f64::ceil).keeps_range();
    Trunc glsl (FLOAT => FLOAT) scalar(f64::trunc).keeps_range();
    RoundEven glsl (FLOAT => FLOAT) scalar(f64::round_ties_even).keeps_range();
    NMin glsl (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| if b < a || a.is_nan() { b } else { a })
        .identity(Greatest).keeps_range();
    NMax glsl (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| if b > a || a.is_nan() { b } else { a }).identity(Least)
        .keeps_range();
    FOrdEqual core (FLOAT, FLOAT => BOOL) scalar(|a: f64, b: f64| a == b).commutative();
    FOrdLessThan core (FLOAT, FLOAT => BOOL) scalar(|a: f64, b: f64| a < b);
    FOrdLessThanEqual core (FLOAT, FLOAT => BOOL) scalar(|a: f64, b: f64| a <= b);

    // Conversions.
    UConvert core (ANY_INT => INT) scalar(|a: u64| a).other_forms(saturate::conversion);
    SConvert core (ANY_INT => INT) scalar(|a: i64| a).other_forms(saturate::conversion);
    /// Primitive between `f32` and `f16` or `f64`.
    FConvert core (ANY_FLOAT => ANY_FLOAT) scalar(|a: f64| a).other_forms(convert::other_float_conversion);
    ConvertUToF core (INT => ANY_FLOAT) scalar(Rounded::<u64>).other_forms(convert::other_integer_to_float);
    ConvertSToF core (INT => ANY_FLOAT) scalar(Rounded::<i64>).other_forms(convert::other_integer_to_float);
    ConvertFToU core (ANY_FLOAT => INT) scalar(ToUnsigned).undefined(Unrepresentable).other_forms(convert::other_float_to_integer);
    ConvertFToS core (ANY_FLOAT => INT) scalar(ToSigned).undefined(Unrepresentable).other_forms(convert::other_float_to_integer);
    /// Primitive where the number of components stays. A pointer counts as a 64-bit integer.
    Bitcast core (..) scalar(|a: u64| a).other_forms(convert::regroup);
    /// Between a byte and a float of fewer bits, which are its lowest.
    LowBits own (NUMBER.any_width() => NUMBER.any_width()) scalar(|a: u64| a);

    // Composites.
    /// Primitive with one argument for each part.
    CompositeConstruct core (..) engine().other_forms(composite::concatenate);
    CompositeExtract core (..) engine();
    CompositeInsert core (..) engine();

    // Memory. Each scalar is checked against the bounds of its variable or its buffer's bound range:
    // outside, a read gives zero and a write is dropped. Where the invocations of a subgroup write
    // to one place in one instruction, the last one wins.
    /// Each time that it runs, the variable is set to its argument, or to zero without one.
    Variable core (..) engine().effects(Writes).uniformity(Varying);
    /// Indices are signed. A physical pointer wraps at 64 bits. A logical one never wraps: after
    /// a negative index, or an offset of 2 GiB or more, it is outside for good.
    AccessChain core (..) engine();
    /// As `AccessChain`, but the first index steps over whole pointees, and may be negative.
    PtrAccessChain core (..) engine();
    /// The same place in a buffer or in shared memory, as one of another type.
    PointerCast own (..) engine();
    /// The physical pointer to where a logical one points in a storage buffer.
    DeviceAddress own (..) engine();
    Load core (..) engine().effects(Reads);
    Store core (..) engine().effects(Writes);
    ArrayLength core (..) engine();

    // Atomics. All are sequentially consistent. One that is misaligned counts as outside.
    // Only those on scalars are primitive.
    AtomicLoad core (TO_RESULT, SCOPE, ORDER => A_NUMBER) engine().effects(Synchronizes).uniformity(Varying);
    AtomicStore core (Pattern::Pointer(&A_NUMBER), SCOPE, ORDER, A_NUMBER => VOID) engine().effects(Synchronizes);
    AtomicExchange core (TO_RESULT, SCOPE, ORDER, SAME => NUMBER) engine().effects(Synchronizes).uniformity(Varying)
        .other_forms(memory::atomic_components);
    AtomicCompareExchange core (TO_RESULT, SCOPE, ORDER, ORDER, SAME, SAME => AN_INT) engine()
        .effects(Synchronizes).uniformity(Varying);
    AtomicIAdd core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(IAdd);
    AtomicISub core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(ISub);
    AtomicSMin core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(SMin);
    AtomicUMin core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(UMin);
    AtomicSMax core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(SMax);
    AtomicUMax core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(UMax);
    AtomicAnd core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(BitwiseAnd);
    AtomicOr core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(BitwiseOr);
    AtomicXor core (TO_RESULT, SCOPE, ORDER, SAME => AN_INT) atomic(BitwiseXor);
    AtomicFAddEXT core (TO_RESULT, SCOPE, ORDER, SAME => FLOAT) atomic(FAdd).other_forms(memory::atomic_components);
    AtomicFMinEXT core (TO_RESULT, SCOPE, ORDER, SAME => FLOAT) atomic(NMin).other_forms(memory::atomic_components);
    AtomicFMaxEXT core (TO_RESULT, SCOPE, ORDER, SAME => FLOAT) atomic(NMax).other_forms(memory::atomic_components);
    /// Waits for those invocations of its scope that are active.
    ControlBarrier core (SCOPE, SCOPE, ORDER => VOID) engine().effects(Synchronizes);
    MemoryBarrier core (SCOPE, ORDER => VOID) engine().effects(Synchronizes);

    // Subgroups. The first literal of a combining operation is its `GroupOperation`.
    GroupNonUniformBallot core (SCOPE, A_BOOL => BALLOT) engine()
        .tangled(Subgroup);
    /// The lane is taken modulo the subgroup size, and an inactive one gives zero.
    GroupNonUniformShuffle core (SCOPE, SAME, INDEX => VALUE) engine()
        .tangled(Varying).undefined(InactiveLane);
    GroupNonUniformIAdd core (SCOPE, SAME, CLUSTER => INT) subgroup(IAdd);
    GroupNonUniformIMul core (SCOPE, SAME, CLUSTER => INT) subgroup(IMul);
    GroupNonUniformSMin core (SCOPE, SAME, CLUSTER => INT) subgroup(SMin);
    GroupNonUniformUMin core (SCOPE, SAME, CLUSTER => INT) subgroup(UMin);
    GroupNonUniformSMax core (SCOPE, SAME, CLUSTER => INT) subgroup(SMax);
    GroupNonUniformUMax core (SCOPE, SAME, CLUSTER => INT) subgroup(UMax);
    GroupNonUniformBitwiseAnd core (SCOPE, SAME, CLUSTER => INT) subgroup(BitwiseAnd);
    GroupNonUniformBitwiseOr core (SCOPE, SAME, CLUSTER => INT) subgroup(BitwiseOr);
    GroupNonUniformBitwiseXor core (SCOPE, SAME, CLUSTER => INT) subgroup(BitwiseXor);
    GroupNonUniformFAdd core (SCOPE, SAME, CLUSTER => FLOAT) subgroup(FAdd);
    GroupNonUniformFMul core (SCOPE, SAME, CLUSTER => FLOAT) subgroup(FMul);
    GroupNonUniformFMin core (SCOPE, SAME, CLUSTER => FLOAT) subgroup(NMin);
    GroupNonUniformFMax core (SCOPE, SAME, CLUSTER => FLOAT) subgroup(NMax);
    GroupNonUniformLogicalAnd core (SCOPE, SAME, CLUSTER => BOOL) subgroup(LogicalAnd);
    GroupNonUniformLogicalOr core (SCOPE, SAME, CLUSTER => BOOL) subgroup(LogicalOr);
    GroupNonUniformLogicalXor core (SCOPE, SAME, CLUSTER => BOOL) subgroup(LogicalNotEqual);

    // Built-in inputs.
    LocalInvocationIndex input (=> I32) engine().uniformity(Varying);
    WorkgroupId input (=> ID) engine();
    NumWorkgroups input (=> ID) engine();

    /// The one literal is the `StringId` of the format.
    DebugPrintf printf (..) engine().effects(Synchronizes);

    /// `A * B + C` of matrices whose elements the invocations hold in three vectors, as its
    /// [literals](crate::Tiles) say. Each sum starts from C and goes along K, with `Fma` for floats.
    /// Only a program for an engine that runs in lock step has it.
    MultiplyTiles own (..) engine().tangled(Varying);
    /// The one literal is a [`MarkId`](crate::marks::MarkId). Only a program for checking has it.
    Mark own (..) engine().effects(Effects::Tangled);

    // More on integers.
    SNegate core (INT => INT) expand(|a| -a);
    SAbs glsl (INT => INT) expand(integer::abs);
    SSign glsl (INT => INT) expand(|a| integer::clamp_signed(a, -1, 1));
    SMod core (INT, INT => INT) expand(integer::modulo).undefined(SignedDivision);
    UClamp glsl (INT, INT, INT => INT) expand(|a, low, high| a.binary(Op::UMax, low).binary(Op::UMin, high))
        .undefined(ReversedBounds);
    SClamp glsl (INT, INT, INT => INT) expand(|a, low, high| a.binary(Op::SMax, low).binary(Op::SMin, high))
        .undefined(ReversedBounds);
    IAddCarry core (INT, INT => TWO_INTS) expand(|a, b| pair(integer::add_with_carry(a, b))).commutative();
    ISubBorrow core (INT, INT => TWO_INTS) expand(|a, b| pair(integer::subtract_with_borrow(a, b)));
    UMulExtended core (INT, INT => TWO_INTS) expand(|a, b| pair(integer::unsigned_product(a, b))).commutative();
    SMulExtended core (INT, INT => TWO_INTS) expand(|a, b| pair(integer::signed_product(a, b))).commutative();
    UGreaterThan core (INT, INT => BOOL) expand(|a, b| a.gt(b));
    UGreaterThanEqual core (INT, INT => BOOL) expand(|a, b| a.ge(b));
    SGreaterThan core (INT, INT => BOOL) expand(|a, b| b.signed_lt(a));
    SGreaterThanEqual core (INT, INT => BOOL) expand(|a, b| b.signed_le(a));
    SDot core (INT, INT => INDEX) expand(|a, b| integer::dot(Op::DotS8, a, b)).commutative();
    UDot core (INT, INT => INDEX) expand(|a, b| integer::dot(Op::DotU8, a, b)).commutative();
    SUDot core (INT, INT => INDEX) expand(|a, b| integer::dot(Op::DotSU8, a, b));
    SDotAccSat core (INT, INT, SAME => INDEX)
        expand(|a, b, sum| integer::signed_saturating_add(integer::dot(Op::DotS8, a, b), sum));
    UDotAccSat core (INT, INT, SAME => INDEX)
        expand(|a, b, sum| integer::saturating_add(integer::dot(Op::DotU8, a, b), sum));
    SUDotAccSat core (INT, INT, SAME => INDEX)
        expand(|a, b, sum| integer::signed_saturating_add(integer::dot(Op::DotSU8, a, b), sum));

    // More on bits and booleans.
    Not core (INT => INT) expand(|a| !a);
    BitFieldInsert core (INT, INT, INDEX, INDEX => INT) expand(integer::insert_field).undefined(FieldPastWidth);
    BitFieldUExtract core (INT, INDEX, INDEX => INT) expand(integer::unsigned_field).undefined(FieldPastWidth);
    BitFieldSExtract core (INT, INDEX, INDEX => INT) expand(integer::signed_field).undefined(FieldPastWidth);
    FindILsb glsl (INT => INT) expand(integer::lowest_bit);
    FindSMsb glsl (INT => INT) expand(integer::highest_signed_bit);
    LogicalEqual core (BOOL, BOOL => BOOL) expand(|a, b| a.equals(b)).commutative();
    Any core (BOOL => A_BOOL) expand(|v| v.reduce(|a, b| a | b));
    All core (BOOL => A_BOOL) expand(|v| v.reduce(|a, b| a & b));

    // More comparisons of floats.
    FOrdNotEqual core (FLOAT, FLOAT => BOOL) expand(|a, b| a.lt(b) | a.gt(b)).commutative();
    FOrdGreaterThan core (FLOAT, FLOAT => BOOL) expand(|a, b| a.gt(b));
    FOrdGreaterThanEqual core (FLOAT, FLOAT => BOOL) expand(|a, b| a.ge(b));
    FUnordEqual core (FLOAT, FLOAT => BOOL) expand(|a, b| !(a.lt(b) | a.gt(b))).commutative();
    FUnordNotEqual core (FLOAT, FLOAT => BOOL) expand(|a, b| !a.equals(b)).commutative();
    FUnordLessThan core (FLOAT, FLOAT => BOOL) expand(|a, b| !a.ge(b));
    FUnordLessThanEqual core (FLOAT, FLOAT => BOOL) expand(|a, b| !a.gt(b));
    FUnordGreaterThan core (FLOAT, FLOAT => BOOL) expand(|a, b| !a.le(b));
    FUnordGreaterThanEqual core (FLOAT, FLOAT => BOOL) expand(|a, b| !a.lt(b));
    IsNan core (FLOAT => BOOL) expand(float::is_nan);
    IsInf core (FLOAT => BOOL) expand(float::is_infinite);

    // More on floats.
    FRem core (FLOAT, FLOAT => FLOAT) expand(float::remainder);
    FMod core (FLOAT, FLOAT => FLOAT) expand(float::modulo);
    FmaKHR core (FLOAT, FLOAT, FLOAT => FLOAT) expand(rounding::fused);
    QuantizeToF16 core (FLOAT.bits(32) => FLOAT.bits(32)) expand(convert::quantize_to_f16);
    Round glsl (FLOAT => FLOAT) expand(|x| x.op(Op::RoundEven, &[]));
    FSign glsl (FLOAT => FLOAT) expand(float::sign);
    Fract glsl (FLOAT => FLOAT) expand(float::fract);
    FMin glsl (FLOAT, FLOAT => FLOAT) expand(|a, b| float::extreme(Op::NMin, a, b)).undefined(NanOperand);
    FMax glsl (FLOAT, FLOAT => FLOAT) expand(|a, b| float::extreme(Op::NMax, a, b)).undefined(NanOperand);
    FClamp glsl (FLOAT, FLOAT, FLOAT => FLOAT) expand(float::clamp).undefined(ReversedBounds);
    NClamp glsl (FLOAT, FLOAT, FLOAT => FLOAT) expand(float::clamp).undefined(ReversedBounds);
    FMix glsl (FLOAT, FLOAT, FLOAT => FLOAT) expand(float::mix);
    Step glsl (FLOAT, FLOAT => FLOAT) expand(|edge, x| x.literal(1.0).unless(x.lt(edge), 0.0));
    SmoothStep glsl (FLOAT, FLOAT, FLOAT => FLOAT) expand(float::smooth_step).undefined(EmptyInterval);
    ModfStruct glsl (FLOAT => Pattern::Pair(&FLOAT, &FLOAT)) expand(|x| pair(float::modf(x)));
    Modf glsl (FLOAT, TO_RESULT => FLOAT) expand(|x, whole| memory::store_second(whole, float::modf(x)))
        .effects(Writes);
    FrexpStruct glsl (FLOAT => Pattern::Pair(&FLOAT, &ANY_INT))
        expand(|x| pair(float::frexp(x, x.site.part_types(x.site.result())[1])));
    Frexp glsl (FLOAT, Pattern::Pointer(&ANY_INT) => FLOAT)
        expand(|x, exponent| memory::store_second(exponent, float::frexp(x, memory::pointee(exponent).1)))
        .effects(Writes);
    Ldexp glsl (FLOAT, ANY_INT => FLOAT) expand(float::ldexp);
    InverseSqrt glsl (FLOAT => FLOAT) expand(|x| convert::at_least_f32([x], |[x]| 1.0 / x.sqrt()));

    // Approximations.
    Exp glsl (FLOAT => FLOAT) approximate(|x| exponential::exp(x));
    Exp2 glsl (FLOAT => FLOAT) approximate(|x| exponential::exp2(x));
    Log glsl (FLOAT => FLOAT) approximate(|x| exponential::log(x));
    Log2 glsl (FLOAT => FLOAT) approximate(|x| exponential::log2(x));
    Pow glsl (FLOAT, FLOAT => FLOAT) approximate(|x, y| exponential::pow(x, y)).undefined(BadPower);
    Sinh glsl (FLOAT => FLOAT) approximate(|x| exponential::sinh(x));
    Cosh glsl (FLOAT => FLOAT) approximate(|x| exponential::cosh(x));
    Tanh glsl (FLOAT => FLOAT) approximate(|x| exponential::tanh(x));
    Asinh glsl (FLOAT => FLOAT) approximate(|x| exponential::asinh(x));
    Acosh glsl (FLOAT => FLOAT) approximate(|x| exponential::acosh(x));
    Atanh glsl (FLOAT => FLOAT) approximate(|x| exponential::atanh(x));
    Radians glsl (FLOAT => FLOAT) approximate(|x| x * (PI / 180.0));
    Degrees glsl (FLOAT => FLOAT) approximate(|x| x * (180.0 / PI));
    Sin glsl (FLOAT => FLOAT) approximate(|x| trigonometry::sin(x));
    Cos glsl (FLOAT => FLOAT) approximate(|x| trigonometry::cos(x));
    Tan glsl (FLOAT => FLOAT) approximate(|x| trigonometry::tan(x));
    Asin glsl (FLOAT => FLOAT) approximate(|x| trigonometry::asin(x));
    Acos glsl (FLOAT => FLOAT) approximate(|x| trigonometry::acos(x));
    Atan glsl (FLOAT => FLOAT) approximate(|x| trigonometry::atan2(x, x.literal(1.0)));
    Atan2 glsl (FLOAT, FLOAT => FLOAT) approximate(|y, x| trigonometry::atan2(y, x)).undefined(AngleOfOrigin);

    // Packing.
    PackSnorm4x8 glsl (A_FLOAT32.count(4) => I32) expand(|v| pack::pack_normalized(v, Range::Signed));
    PackUnorm4x8 glsl (A_FLOAT32.count(4) => I32) expand(|v| pack::pack_normalized(v, Range::Unsigned));
    PackSnorm2x16 glsl (A_FLOAT32.count(2) => I32) expand(|v| pack::pack_normalized(v, Range::Signed));
    PackUnorm2x16 glsl (A_FLOAT32.count(2) => I32) expand(|v| pack::pack_normalized(v, Range::Unsigned));
    PackHalf2x16 glsl (A_FLOAT32.count(2) => I32) expand(pack::pack_halves);
    PackDouble2x32 glsl (I32.count(2) => A_FLOAT.bits(64)) expand(|v| convert::bitcast(v, v.site.result()))
        .keeps_range();
    UnpackSnorm4x8 glsl (I32 => A_FLOAT32.count(4)) expand(|w| pack::unpack_normalized(w, Range::Signed, 4));
    UnpackUnorm4x8 glsl (I32 => A_FLOAT32.count(4)) expand(|w| pack::unpack_normalized(w, Range::Unsigned, 4));
    UnpackSnorm2x16 glsl (I32 => A_FLOAT32.count(2)) expand(|w| pack::unpack_normalized(w, Range::Signed, 2));
    UnpackUnorm2x16 glsl (I32 => A_FLOAT32.count(2)) expand(|w| pack::unpack_normalized(w, Range::Unsigned, 2));
    UnpackHalf2x16 glsl (I32 => A_FLOAT32.count(2)) expand(pack::unpack_halves).keeps_range();
    UnpackDouble2x32 glsl (A_FLOAT.bits(64) => I32.count(2)) expand(|x| convert::bitcast(x, x.site.result()))
        .keeps_range();

    // Vectors and matrices.
    Dot core (FLOAT, FLOAT => A_FLOAT) expand(linear::dot).commutative();
    VectorTimesScalar core (FLOAT, A_FLOAT => FLOAT) expand(rounding::multiply);
    MatrixTimesScalar core (matrix('R', 'C'), A_FLOAT => matrix('R', 'C'))
        expand(|m, x| linear::map_parts(m, |column| rounding::multiply(column, x)));
    MatrixTimesVector core (matrix('R', 'C'), vector('C') => vector('R')) expand(linear::matrix_times_vector).mixes();
    VectorTimesMatrix core (vector('R'), matrix('R', 'C') => vector('C'))
        expand(|v, m| linear::map_parts(m, |column| linear::dot(v, column))).mixes();
    MatrixTimesMatrix core (matrix('R', 'K'), matrix('K', 'C') => matrix('R', 'C'))
        expand(|a, b| linear::map_parts(b, |column| linear::matrix_times_vector(a, column))).mixes();
    OuterProduct core (vector('R'), vector('C') => matrix('R', 'C'))
        expand(|a, b| linear::map_parts(b, |x| rounding::multiply(a, x))).mixes();
    Transpose core (matrix('R', 'C') => matrix('C', 'R')) expand(linear::transpose).mixes();
    Determinant glsl (matrix('C', 'C') => A_FLOAT) expand(linear::determinant);
    MatrixInverse glsl (matrix('C', 'C') => matrix('C', 'C')) expand(linear::inverse).mixes();
    Length glsl (FLOAT => A_FLOAT) expand(linear::length);
    Distance glsl (FLOAT, FLOAT => A_FLOAT) expand(|a, b| linear::length(a - b));
    Normalize glsl (FLOAT => FLOAT) expand(linear::normalize).mixes();
    Cross glsl (SAME, SAME => FLOAT.count(3)) expand(linear::cross).mixes();
    FaceForward glsl (FLOAT, FLOAT, FLOAT => FLOAT) expand(linear::face_forward).mixes();
    Reflect glsl (FLOAT, FLOAT => FLOAT) expand(linear::reflect).mixes();
    Refract glsl (FLOAT, FLOAT, A_FLOAT.any_width() => FLOAT) expand(linear::refract).mixes();

    // More on composites.
    VectorShuffle core (..) expand(composite::shuffle);
    VectorExtractDynamic core (..) expand(composite::extract_dynamic);
    VectorInsertDynamic core (..) expand(composite::insert_dynamic);
    CompositeConstructReplicateEXT core (..) expand(composite::replicate);
    CopyObject core (..) expand(|x| x);
    CopyLogical core (..) expand(|x| composite::copy_logical(x, x.site.result()));
    ExpectKHR core (SAME, SAME => VALUE) expand(|x, _| x);
    AssumeTrueKHR core (A_BOOL => VOID) expand(memory::nothing);

    // More on memory.
    InBoundsAccessChain core (..) expand(site => memory::same_as(site, Op::AccessChain));
    InBoundsPtrAccessChain core (..) expand(site => memory::same_as(site, Op::PtrAccessChain));
    CopyMemory core (..) expand(memory::copy).effects(Writes);
    ConvertPtrToU core (..) expand(|p| convert::resize(p.bits(), p.site.result_scalar()));
    ConvertUToPtr core (..) expand(|address| convert::resize(address, crate::Scalar::I64));
    PtrEqual core (..) expand(|a, b| a.bits().equals(b.bits())).commutative();
    PtrNotEqual core (..) expand(|a, b| !a.bits().equals(b.bits())).commutative();
    PtrDiff core (..) expand(memory::difference);
    AtomicIIncrement core (TO_RESULT, SCOPE, ORDER => AN_INT) expand(site => memory::atomic_step(site, Op::AtomicIAdd))
        .effects(Synchronizes).uniformity(Varying);
    AtomicIDecrement core (TO_RESULT, SCOPE, ORDER => AN_INT) expand(site => memory::atomic_step(site, Op::AtomicISub))
        .effects(Synchronizes).uniformity(Varying);

    // Votes and ballots.
    GroupNonUniformElect core (SCOPE => A_BOOL) expand(subgroup::elect).tangled(Varying);
    GroupNonUniformAll core (SCOPE, A_BOOL => A_BOOL) expand(|_, x| subgroup::all(x)).tangled(Subgroup);
    GroupNonUniformAny core (SCOPE, A_BOOL => A_BOOL) expand(|_, x| subgroup::any(x)).tangled(Subgroup);
    GroupNonUniformAllEqual core (SCOPE, VALUE => A_BOOL) expand(|_, x| subgroup::all_equal(x)).tangled(Subgroup);
    GroupNonUniformQuadAllKHR core (A_BOOL => A_BOOL)
        expand(|x| subgroup::in_quads(Op::GroupNonUniformLogicalAnd, x)).tangled(Varying);
    GroupNonUniformQuadAnyKHR core (A_BOOL => A_BOOL)
        expand(|x| subgroup::in_quads(Op::GroupNonUniformLogicalOr, x)).tangled(Varying);
    GroupNonUniformInverseBallot core (SCOPE, BALLOT => A_BOOL)
        expand(|_, ballot| subgroup::holds(ballot, input::lane(ballot.site))).uniformity(Varying);
    GroupNonUniformBallotBitExtract core (SCOPE, BALLOT, INDEX => A_BOOL)
        expand(|_, ballot, index| subgroup::holds(ballot, index));
    GroupNonUniformBallotBitCount core (SCOPE, BALLOT => INDEX) expand(subgroup::count).uniformity(Varying);
    GroupNonUniformBallotFindLSB core (SCOPE, BALLOT => INDEX) expand(|_, ballot| subgroup::lowest(ballot))
        .undefined(EmptyBallot);
    GroupNonUniformBallotFindMSB core (SCOPE, BALLOT => INDEX) expand(|_, ballot| subgroup::highest(ballot))
        .undefined(EmptyBallot);
    SubgroupAllKHR core (A_BOOL => A_BOOL) expand(subgroup::all).tangled(Subgroup);
    SubgroupAnyKHR core (A_BOOL => A_BOOL) expand(subgroup::any).tangled(Subgroup);
    SubgroupAllEqualKHR core (VALUE => A_BOOL) expand(subgroup::all_equal).tangled(Subgroup);
    SubgroupBallotKHR core (A_BOOL => BALLOT) expand(subgroup::ballot).tangled(Subgroup);

    // Reading other lanes.
    GroupNonUniformBroadcast core (SCOPE, SAME, INDEX => VALUE) expand(|_, x, lane| subgroup::read(x, lane))
        .tangled(Subgroup).undefined(InactiveLane);
    GroupNonUniformBroadcastFirst core (SCOPE, SAME => VALUE) expand(|_, x| subgroup::read_first(x)).tangled(Subgroup);
    GroupNonUniformShuffleXor core (SCOPE, SAME, INDEX => VALUE)
        expand(|_, x, n| subgroup::read_relative(x, n, |lane, mask| lane ^ mask))
        .tangled(Varying).undefined(InactiveLane);
    GroupNonUniformShuffleUp core (SCOPE, SAME, INDEX => VALUE)
        expand(|_, x, n| subgroup::read_relative(x, n, |lane, delta| lane - delta))
        .tangled(Varying).undefined(InactiveLane);
    GroupNonUniformShuffleDown core (SCOPE, SAME, INDEX => VALUE)
        expand(|_, x, n| subgroup::read_relative(x, n, |lane, delta| lane + delta))
        .tangled(Varying).undefined(InactiveLane);
    GroupNonUniformRotateKHR core (SCOPE, SAME, INDEX, CLUSTER => VALUE) expand(subgroup::rotate)
        .tangled(Varying).undefined(InactiveLane);
    GroupNonUniformQuadBroadcast core (SCOPE, SAME, INDEX => VALUE)
        expand(|_, x, n| subgroup::read_relative(x, n, |lane, index| (lane & !3) + index))
        .tangled(Varying).undefined(InactiveLane);
    GroupNonUniformQuadSwap core (SCOPE, SAME, INDEX => VALUE)
        expand(|_, x, n| subgroup::read_relative(x, n, |lane, direction| lane ^ (direction + 1)))
        .tangled(Varying).undefined(InactiveLane);
    SubgroupFirstInvocationKHR core (SAME => VALUE) expand(subgroup::read_first).tangled(Subgroup);
    SubgroupReadInvocationKHR core (SAME, INDEX => VALUE) expand(subgroup::read)
        .tangled(Subgroup).undefined(InactiveLane);

    // More built-in inputs.
    LocalInvocationId input (=> ID) expand(input::local_id).uniformity(Varying);
    GlobalInvocationId input (=> ID) expand(input::global_id).uniformity(Varying);
    DeviceIndex input (=> I32) expand(site => site.u32(0));
    SubgroupSize input (=> I32) expand(input::subgroup_size);
    NumSubgroups input (=> I32) expand(site => site.u32(input::subgroup_count(site)));
    SubgroupId input (=> I32) expand(input::subgroup_id).uniformity(Subgroup);
    SubgroupLocalInvocationId input (=> I32) expand(input::lane).uniformity(Varying);
    SubgroupEqMask input (=> BALLOT) expand(site => input::lane_range(site, |lane, _| lane..lane + 1))
        .uniformity(Varying);
    SubgroupGeMask input (=> BALLOT) expand(site => input::lane_range(site, |lane, size| lane..size))
        .uniformity(Varying);
    SubgroupGtMask input (=> BALLOT) expand(site => input::lane_range(site, |lane, size| lane + 1..size))
        .uniformity(Varying);
    SubgroupLeMask input (=> BALLOT) expand(site => input::lane_range(site, |lane, _| site.u32(0)..lane + 1))
        .uniformity(Varying);
    SubgroupLtMask input (=> BALLOT) expand(site => input::lane_range(site, |lane, _| site.u32(0)..lane))
        .uniformity(Varying);
}
