//! Conversions of bfloat16, float8 and the microscaling types, which engines only move.
//!
//! Each decodes exactly to `f32`, and is encoded from there to the nearest, ties to even.

use spirula_base::{Encoding, FloatFormat};
use spirula_spirv::Decoration;

use super::convert::{float_to_float, recast, resize};
use super::float::is_nan;
use super::rounding::round_to_odd;
use super::{Expr, Site, controls};
use crate::{Op, Scalar};

fn small(scalar: Scalar) -> Option<FloatFormat> {
    match scalar {
        Scalar::Float(format) if format.encoding != Encoding::Ieee => Some(format),
        _ => None,
    }
}

/// Any conversion from or to a small float.
pub fn conversion(site: Site) -> Option<Expr> {
    let ([x], to, op) = (site.arguments(), site.result_scalar(), site.operation.op);
    let single = match (small(x.scalar()), small(to), x.scalar()) {
        (None, None, _) => return None,
        (Some(format), ..) => decode(x, format),
        (.., Scalar::F32) => x,
        // bfloat16 is defined to round twice.
        (_, Some(format), Scalar::F64) if format != FloatFormat::BF16 => round_to_odd(x),
        _ => x.cast(op, Scalar::F32),
    };
    let saturates = site.decoration(Decoration::SaturatedToLargestFloat8NormalConversionEXT);
    Some(match (small(to), to) {
        (Some(format), _) => encode(single, format, saturates.is_some()),
        (None, Scalar::Float(_)) => float_to_float(single, to, controls::conversion_mode(site, to)),
        (None, _) => single.cast(op, to),
    })
}

fn bias(format: FloatFormat) -> i32 {
    (1 << (u32::from(format.bits) - 2 - format.mantissa_bits())) - 1
}

fn decode(x: Expr, format: FloatFormat) -> Expr {
    let bits = recast(x, x.scalar().stored());
    match format {
        FloatFormat::BF16 => recast(resize(bits, Scalar::I32) << 16, Scalar::F32),
        FloatFormat::MXINT8 => bits.cast(Op::ConvertSToF, Scalar::F32) * (1.0 / 64.0),
        FloatFormat::UE8M0 => {
            let power = recast(resize(bits, Scalar::I32) << 23, Scalar::F32);
            power.unless(bits.equals(0), format.decode(0)).unless(bits.equals(0xFF), f64::NAN)
        }
        // With its fields moved to those of an `f16`, it is off by a power of two, subnormal or not.
        _ => {
            let (bits, sign_at) = (resize(bits, Scalar::I16), u32::from(format.bits) - 1);
            let magnitude = bits & ((1u32 << sign_at) - 1);
            let half = (bits >> sign_at << 15) | (magnitude << (10 - format.mantissa_bits()));
            let value = recast(half, Scalar::F16).cast(Op::FConvert, Scalar::F32)
                * 2f64.powi(15 - bias(format));
            if format == FloatFormat::E4M3 {
                value.unless(magnitude.equals(0x7F), f64::NAN)
            } else {
                value
            }
        }
    }
}

/// Overflow gives the largest finite value if it `saturates`, and else as [`FloatFormat::encode`] says.
pub fn encode(x: Expr, format: FloatFormat, saturates: bool) -> Expr {
    let bits = match format {
        FloatFormat::MXINT8 => {
            let steps = (x * 64.0).op(Op::RoundEven, &[]).cast(Op::ConvertFToS, Scalar::I32);
            steps.binary(Op::SMin, 127).binary(Op::SMax, -127)
        }
        FloatFormat::UE8M0 => {
            let nearest = (x.bits() + (1u32 << 22)) >> 23;
            nearest
                .unless(x.lt(1.5 * format.decode(0)), 0)
                .unless(!x.gt(0.0), 0xFF)
                .binary(Op::UMin, 0xFF)
        }
        _ => encode_fields(x, format, saturates),
    };
    let scalar = Scalar::Float(format);
    recast(resize(bits, scalar.stored()), scalar)
}

fn encode_fields(x: Expr, format: FloatFormat, saturates: bool) -> Expr {
    let (mantissa, magnitude) = (format.mantissa_bits(), x.abs());
    let (dropped, bits) = (23 - mantissa, magnitude.bits());
    let rounded = (bits + ((1u32 << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) >> dropped;
    let mut code = rounded - ((127 - bias(format)) << mantissa);
    if format != FloatFormat::BF16 {
        // In this sum the last place is the least subnormal, so the addition does the rounding.
        let anchor = magnitude.literal(format.decode(1) * 2f64.powi(23));
        code = code.unless(
            magnitude.lt(format.decode(1 << mantissa)),
            (magnitude + anchor).bits() - anchor.bits(),
        );
    }
    let overflow = format.encode(f64::INFINITY);
    let most = overflow - u64::from(saturates && !format.decode(overflow).is_finite());
    let sign = x.bits() >> 31 << (u32::from(format.bits) - 1);
    (code.binary(Op::UMin, most) | sign).unless(is_nan(x), format.encode(f64::NAN))
}
