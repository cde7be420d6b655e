//! The core instructions on numbers that only OpenCL has, or that it asks more of.

use spirula_base::{Error, FloatFormat, Result};
use spirula_ir::expand::convert::{float_to_float, recast};
use spirula_ir::expand::float::{is_finite, is_nan, least_normal, sign_bit};
use spirula_ir::expand::{Expr, Site, saturate};
use spirula_ir::{Op, Operation, Scalar};
use spirula_spirv::{FPRoundingMode as Mode, Opcode};

use crate::operands::{Instance, conform, is_float, is_integer};
use crate::standard::{componentwise, exact_remainder};

const BF16: Scalar = Scalar::Float(FloatFormat::BF16);

/// `FRem`, which is exact in OpenCL.
pub fn remainder<'e>(site: Site<'e>, operation: &Operation) -> Expr<'e> {
    let arguments = [0, 1].map(|position| site.expr(operation.arguments[position]));
    componentwise(site.result(), &arguments, |it| exact_remainder(it[0], it[1]))
}

/// What stands for an instruction, if it is one of these.
pub fn instruction<'e>(it: Instance<'e, '_>, opcode: Opcode) -> Result<Option<Expr<'e>>> {
    let x = || it.numbers(0, is_float);
    let single = || it.numbers(0, |scalar| scalar == Scalar::F32);
    let both = || Ok::<_, Error>((x()?, conform(it.value(1)?, x()?.ty())?));
    Ok(Some(match opcode {
        Opcode::IsFinite => is_finite(x()?),
        Opcode::IsNormal => is_finite(x()?) & x()?.abs().ge(least_normal(x()?.scalar())),
        Opcode::SignBitSet => sign_bit(x()?),
        Opcode::Ordered => both().map(|(x, y)| !(is_nan(x) | is_nan(y)))?,
        Opcode::Unordered => both().map(|(x, y)| is_nan(x) | is_nan(y))?,
        Opcode::LessOrGreater => both().map(|(x, y)| x.lt(y) | x.gt(y))?,
        Opcode::SatConvertSToU | Opcode::SatConvertUToS => {
            let from_signed = opcode == Opcode::SatConvertSToU;
            saturate::integer(
                it.numbers(0, is_integer)?,
                it.result_integer()?,
                [from_signed, !from_signed],
            )
        }
        Opcode::ConvertFToBF16INTEL => single()?.cast(Op::FConvert, BF16).bits(),
        Opcode::ConvertBF16ToFINTEL => float_to_float(
            recast(it.numbers(0, |it| it == Scalar::I16)?, BF16),
            Scalar::F32,
            Mode::RTE,
        ),
        Opcode::RoundFToTF32INTEL => round_to_tf32(single()?),
        _ => return Ok(None),
    }))
}

/// To ten bits of mantissa, with ties to even.
pub fn round_to_tf32(x: Expr) -> Expr {
    let rounded = x.map_bits(|bits| (bits + ((bits >> 13) & 1) + 0xFFF) & !0x1FFF);
    rounded.unless(is_nan(x), f64::NAN)
}
