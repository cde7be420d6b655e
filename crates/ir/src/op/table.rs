//! The operation table.

use super::Effects::{Reads, Synchronizes, Tangled, Writes};
use super::Undefined::{
    InactiveLane, ShiftPastWidth, SignedDivision, Unrepresentable, ZeroDivisor,
};
use super::Uniformity::{Subgroup, Varying};
use super::meaning::{self, Fused, Rounded, Shift, ToSigned, ToUnsigned, TopAligned, dot_bytes};
use super::signature::*;
use super::{Effects, Row, Semantics, Spirv, Uniformity, WithMeaning, operations};

operations! {
    // Integers. Dividing by zero gives all ones, and leaves the dividend as the remainder.
    IAdd core (INT, INT => INT) scalar(|a: u64, b: u64| a.wrapping_add(b)).commutative();
    ISub core (INT, INT => INT) scalar(|a: u64, b: u64| a.wrapping_sub(b));
    IMul core (INT, INT => INT) scalar(|a: u64, b: u64| a.wrapping_mul(b)).commutative();
    UDiv core (INT, INT => INT) scalar(|a: u64, b: u64| a.checked_div(b).unwrap_or(u64::MAX)).undefined(ZeroDivisor);
    UMod core (INT, INT => INT) scalar(|a: u64, b: u64| a.checked_rem(b).unwrap_or(a)).undefined(ZeroDivisor);
    SDiv core (INT, INT => INT) scalar(|a: i64, b: i64| if b == 0 { -1 } else { a.wrapping_div(b) })
        .undefined(SignedDivision);
    SRem core (INT, INT => INT) scalar(|a: i64, b: i64| if b == 0 { a } else { a.wrapping_rem(b) })
        .undefined(SignedDivision);
    UMin glsl (INT, INT => INT) scalar(|a: u64, b: u64| a.min(b)).commutative();
    UMax glsl (INT, INT => INT) scalar(|a: u64, b: u64| a.max(b)).commutative();
    SMin glsl (INT, INT => INT) scalar(|a: i64, b: i64| a.min(b)).commutative();
    SMax glsl (INT, INT => INT) scalar(|a: i64, b: i64| a.max(b)).commutative();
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
    BitwiseAnd core (INT, INT => INT) scalar(|a: u64, b: u64| a & b).commutative();
    BitwiseOr core (INT, INT => INT) scalar(|a: u64, b: u64| a | b).commutative();
    BitwiseXor core (INT, INT => INT) scalar(|a: u64, b: u64| a ^ b).commutative();
    ShiftLeftLogical core (INT, ANY_INT => INT) scalar(|a: u64, Shift(n)| a << n).undefined(ShiftPastWidth);
    ShiftRightLogical core (INT, ANY_INT => INT) scalar(|a: u64, Shift(n)| a >> n).undefined(ShiftPastWidth);
    ShiftRightArithmetic core (INT, ANY_INT => INT) scalar(|a: i64, Shift(n)| a >> n).undefined(ShiftPastWidth);
    BitCount core (ANY_INT => INT) scalar(|a: u64| a.count_ones());
    BitReverse core (INT => INT) scalar(|TopAligned(a)| a.reverse_bits());
    FindUMsb glsl (INT => INT) scalar(|a: u64| 63 - i64::from(a.leading_zeros()));

    // Booleans.
    LogicalAnd core (BOOL, BOOL => BOOL) scalar(|a: bool, b: bool| a & b).commutative();
    LogicalOr core (BOOL, BOOL => BOOL) scalar(|a: bool, b: bool| a | b).commutative();
    LogicalNotEqual core (BOOL, BOOL => BOOL) scalar(|a: bool, b: bool| a ^ b).commutative();
    LogicalNot core (BOOL => BOOL) scalar(|a: bool| !a);
    /// With a scalar condition, it chooses between values of any type.
    Select core (..) scalar(|condition: bool, a: u64, b: u64| if condition { a } else { b });

    // Floats. A multiplication and an addition are never fused, and `Fma` always is.
    FAdd core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a + b).commutative();
    FSub core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a - b);
    FMul core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a * b).commutative();
    FDiv core (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| a / b);
    Fma glsl (FLOAT, FLOAT, FLOAT => FLOAT) scalar(Fused);
    Sqrt glsl (FLOAT => FLOAT) scalar(f64::sqrt);
    FNegate core (FLOAT => FLOAT) scalar(|a: f64| -a);
    FAbs glsl (FLOAT => FLOAT) scalar(f64::abs);
    Floor glsl (FLOAT => FLOAT) scalar(f64::floor);
    Ceil glsl (FLOAT => FLOAT) scalar(f64::ceil);
    Trunc glsl (FLOAT => FLOAT) scalar(f64::trunc);
    RoundEven glsl (FLOAT => FLOAT) scalar(f64::round_ties_even);
    NMin glsl (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| if b < a || a.is_nan() { b } else { a });
    NMax glsl (FLOAT, FLOAT => FLOAT) scalar(|a: f64, b: f64| if b > a || a.is_nan() { b } else { a });
    FOrdEqual core (FLOAT, FLOAT => BOOL) scalar(|a: f64, b: f64| a == b).commutative();
    FOrdLessThan core (FLOAT, FLOAT => BOOL) scalar(|a: f64, b: f64| a < b);
    FOrdLessThanEqual core (FLOAT, FLOAT => BOOL) scalar(|a: f64, b: f64| a <= b);

    // Conversions.
    UConvert core (ANY_INT => INT) scalar(|a: u64| a);
    SConvert core (ANY_INT => INT) scalar(|a: i64| a);
    /// Primitive between `f32` and `f16` or `f64`.
    FConvert core (ANY_FLOAT => ANY_FLOAT) scalar(|a: f64| a);
    ConvertUToF core (INT => ANY_FLOAT) scalar(Rounded::<u64>);
    ConvertSToF core (INT => ANY_FLOAT) scalar(Rounded::<i64>);
    ConvertFToU core (ANY_FLOAT => INT) scalar(ToUnsigned).undefined(Unrepresentable);
    ConvertFToS core (ANY_FLOAT => INT) scalar(ToSigned).undefined(Unrepresentable);
    /// Primitive where the number of components stays. A pointer counts as a 64-bit integer.
    Bitcast core (..) scalar(|a: u64| a);

    // Composites.
    /// Primitive with one argument for each part.
    CompositeConstruct core (..) engine();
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
    Load core (..) engine().effects(Reads);
    Store core (..) engine().effects(Writes);
    ArrayLength core (..) engine();

    // Atomics. All are sequentially consistent. One that is misaligned counts as outside.
    AtomicLoad core (TO_RESULT, SCOPE, ORDER => A_NUMBER) engine().effects(Synchronizes).uniformity(Varying);
    AtomicStore core (Pattern::Pointer(&A_NUMBER), SCOPE, ORDER, A_NUMBER => VOID) engine().effects(Synchronizes);
    AtomicExchange core (TO_RESULT, SCOPE, ORDER, SAME => A_NUMBER) engine().effects(Synchronizes).uniformity(Varying);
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
    AtomicFAddEXT core (TO_RESULT, SCOPE, ORDER, SAME => A_FLOAT) atomic(FAdd);
    AtomicFMinEXT core (TO_RESULT, SCOPE, ORDER, SAME => A_FLOAT) atomic(NMin);
    AtomicFMaxEXT core (TO_RESULT, SCOPE, ORDER, SAME => A_FLOAT) atomic(NMax);
    /// Waits for those invocations of its scope that are active.
    ControlBarrier core (SCOPE, SCOPE, ORDER => VOID) engine().effects(Synchronizes);
    MemoryBarrier core (SCOPE, ORDER => VOID) engine().effects(Synchronizes);

    // Subgroups. The first literal of a combining operation is its `GroupOperation`.
    GroupNonUniformBallot core (SCOPE, BOOL.scalar() => INT.bits(32).count(4)) engine()
        .effects(Tangled).uniformity(Subgroup);
    /// The lane is taken modulo the subgroup size, and an inactive one gives zero.
    GroupNonUniformShuffle core (SCOPE, SAME, INDEX => VALUE) engine()
        .effects(Tangled).uniformity(Varying).undefined(InactiveLane);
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
    WorkgroupId input (=> INT.bits(32).count(3)) engine();
    NumWorkgroups input (=> INT.bits(32).count(3)) engine();

    /// The one literal is the `StringId` of the format.
    DebugPrintf printf (..) engine().effects(Synchronizes);
}
