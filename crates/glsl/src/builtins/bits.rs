//! Fields of bits, and counting and finding bits. Vulkan has these operations only on 32 bits, so
//! other widths go through that.

use spirula_base::Result;
use spirula_ir::Op::{self, *};

use super::Meaning::Code;
use super::*;
use crate::token::Mark;

const SHORT_INTEGERS: &[Scalar] = {
    use Scalar::{Int, Uint};
    &[Int(32), Uint(32), Int(8), Int(16), Uint(8), Uint(16)]
};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Only long vectors have narrow fields. A `uint16_t` is promoted to `int`, so its field has a sign.
    row("bitfieldExtract", &[Scalar::INT], "T[N], int, int -> T[N]", plain(BitFieldSExtract)),
    row("bitfieldExtract", &[Scalar::UINT], "T[N], int, int -> T[N]", plain(BitFieldUExtract)),
    row("bitfieldInsert", &[Scalar::INT, Scalar::UINT], "T[N], T[N], int, int -> T[N]", plain(BitFieldInsert)),
    row("bitfieldExtract", NARROW_SIGNED, "T[L], int, int -> T[L]", Code(|it, call| on_words(it, call, BitFieldSExtract))),
    row("bitfieldExtract", NARROW_UNSIGNED, "T[L], int, int -> T[L]", Code(|it, call| on_words(it, call, BitFieldUExtract))),
    row("bitfieldInsert", NARROW, "T[L], T[L], int, int -> T[L]", Code(|it, call| on_words(it, call, BitFieldInsert))),
    row("bitfieldReverse", SHORT_INTEGERS, "T[N] -> T[N]", Code(|it, call| on_words(it, call, BitReverse))),
    row("bitCount", INTEGERS, "T[N] -> signed[N]", Code(|it, call| on_words(it, call, BitCount))),
    row("findLSB", INTEGERS, "T[N] -> signed[N]", Code(|it, call| on_words(it, call, FindILsb))),
    row("findMSB", SIGNED, "T[N] -> signed[N]", Code(|it, call| on_words(it, call, FindSMsb))),
    row("findMSB", UNSIGNED, "T[N] -> signed[N]", Code(|it, call| on_words(it, call, FindUMsb))),
];

fn on_words(checker: &mut Checker, call: &Call, op: Op) -> Result<Typed> {
    let (Some(scalar), Some(result)) = (call.ty(0).scalar(), call.result.scalar()) else {
        unreachable!("the signatures take and give integers")
    };
    match scalar.bits() {
        32 => return Ok(checker.op(op, call.result, &call.values(0))),
        64 => return by_halves(checker, call.typed(0), op).map(|it| checker.convert(it, result)),
        _ => {}
    }
    let extends_sign = matches!(op, FindSMsb | BitFieldSExtract);
    let narrow = if extends_sign { scalar } else { Scalar::Uint(scalar.bits()) };
    let mut arguments = call.values(0);
    for at in (0..arguments.len()).filter(|&at| call.ty(at) == call.ty(0)) {
        let argument = checker.convert(call.typed(at), narrow);
        arguments[at] = checker.convert(argument, Scalar::UINT).value;
    }
    let mut word = checker.op(op, call.result.with_scalar(Scalar::UINT), &arguments);
    if op == BitReverse {
        let unused = checker.constant(Scalar::UINT, (32 - scalar.bits()).into());
        word = checker.binary(Mark::ShiftRight, word, unused)?;
    }
    Ok(checker.convert(word, result))
}

/// Counts or finds the bits of 64-bit integers, as an `int`.
fn by_halves(checker: &mut Checker, mut whole: Typed, mut op: Op) -> Result<Typed> {
    let [half, top] = [32, 63].map(|bits| checker.constant(Scalar::INT, bits));
    if op == FindSMsb {
        let sign = checker.binary(Mark::ShiftRight, whole, top)?;
        (whole, op) = (checker.binary(Mark::Xor, whole, sign)?, FindUMsb);
    }
    let upper = checker.binary(Mark::ShiftRight, whole, half)?;
    let ty = whole.ty.with_scalar(Scalar::INT);
    let [low, high] = [whole, upper].map(|part| {
        let word = checker.convert(part, Scalar::UINT);
        checker.op(op, ty, &[word.value])
    });
    if op == BitCount {
        return checker.binary(Mark::Plus, low, high);
    }
    // This adds 32 to a position and keeps -1, "none", which loses both of the comparisons below.
    let high = checker.binary(Mark::Or, high, half)?;
    Ok(checker.op(if op == FindILsb { UMin } else { SMax }, ty, &[low.value, high.value]))
}
