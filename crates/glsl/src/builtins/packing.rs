//! Packing, and other ways to read the same bits as another type.

use spirula_base::{FloatFormat, Result};
use spirula_ir::{Decorated, Op};
use spirula_spirv::{Decoration, Opcode};

use super::*;
use crate::check::ids;

const fn cast(name: &'static str, signatures: &'static str) -> Row {
    row(name, &[], signatures, plain(Op::Bitcast))
}

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("packUnorm2x16", &[], "vec2 -> uint", plain(Op::PackUnorm2x16)),
    row("unpackUnorm2x16", &[], "uint -> vec2", plain(Op::UnpackUnorm2x16)),
    row("packSnorm2x16", &[], "vec2 -> uint", plain(Op::PackSnorm2x16)),
    row("unpackSnorm2x16", &[], "uint -> vec2", plain(Op::UnpackSnorm2x16)),
    row("packUnorm4x8", &[], "vec4 -> uint", plain(Op::PackUnorm4x8)),
    row("unpackUnorm4x8", &[], "uint -> vec4", plain(Op::UnpackUnorm4x8)),
    row("packSnorm4x8", &[], "vec4 -> uint", plain(Op::PackSnorm4x8)),
    row("unpackSnorm4x8", &[], "uint -> vec4", plain(Op::UnpackSnorm4x8)),
    row("packHalf2x16", &[], "vec2 -> uint", plain(Op::PackHalf2x16)),
    row("unpackHalf2x16", &[], "uint -> vec2", plain(Op::UnpackHalf2x16)),
    row("packDouble2x32", &[], "uvec2 -> double", plain(Op::PackDouble2x32)),
    row("unpackDouble2x32", &[], "double -> uvec2", plain(Op::UnpackDouble2x32)),

    cast("floatBitsToInt", "float[N] -> int[N]"),
    cast("intBitsToFloat", "int[N] -> float[N]"),
    cast("floatBitsToUint", "float[N] -> uint[N]"),
    cast("uintBitsToFloat", "uint[N] -> float[N]"),
    cast("doubleBitsToInt64", "double[N] -> int64_t[N]"),
    cast("int64BitsToDouble", "int64_t[N] -> double[N]"),
    cast("doubleBitsToUint64", "double[N] -> uint64_t[N]"),
    cast("uint64BitsToDouble", "uint64_t[N] -> double[N]"),
    cast("float16BitsToInt16", "float16_t[N] -> int16_t[N]"),
    cast("int16BitsToFloat16", "int16_t[N] -> float16_t[N]"),
    cast("float16BitsToUint16", "float16_t[N] -> uint16_t[N]"),
    cast("uint16BitsToFloat16", "uint16_t[N] -> float16_t[N]"),
    cast("halfBitsToInt16", "float16_t[N] -> int16_t[N]"),
    cast("int16BitsToHalf", "int16_t[N] -> float16_t[N]"),
    cast("halfBitsToUint16", "float16_t[N] -> uint16_t[N]"),
    cast("uint16BitsToHalf", "uint16_t[N] -> float16_t[N]"),
    cast("bfloat16BitsToIntEXT", "bfloat16_t[N] -> int16_t[N]").needs(ext::BFLOAT16),
    cast("intBitsToBFloat16EXT", "int16_t[N] -> bfloat16_t[N]").needs(ext::BFLOAT16),
    cast("bfloat16BitsToUintEXT", "bfloat16_t[N] -> uint16_t[N]").needs(ext::BFLOAT16),
    cast("uintBitsToBFloat16EXT", "uint16_t[N] -> bfloat16_t[N]").needs(ext::BFLOAT16),
    cast("floate5m2BitsToIntEXT", "floate5m2_t[N] -> int8_t[N]").needs(ext::E5M2),
    cast("intBitsToFloate5m2EXT", "int8_t[N] -> floate5m2_t[N]").needs(ext::E5M2),
    cast("floate5m2BitsToUintEXT", "floate5m2_t[N] -> uint8_t[N]").needs(ext::E5M2),
    cast("uintBitsToFloate5m2EXT", "uint8_t[N] -> floate5m2_t[N]").needs(ext::E5M2),
    cast("floate4m3BitsToIntEXT", "floate4m3_t[N] -> int8_t[N]").needs(ext::E4M3),
    cast("intBitsToFloate4m3EXT", "int8_t[N] -> floate4m3_t[N]").needs(ext::E4M3),
    cast("floate4m3BitsToUintEXT", "floate4m3_t[N] -> uint8_t[N]").needs(ext::E4M3),
    cast("uintBitsToFloate4m3EXT", "uint8_t[N] -> floate4m3_t[N]").needs(ext::E4M3),
    cast("floatue8m0BitsToIntEXT", "floatue8m0_t[N] -> int8_t[N]").needs(ext::UE8M0),
    cast("intBitsToFloatue8m0EXT", "int8_t[N] -> floatue8m0_t[N]").needs(ext::UE8M0),
    cast("floatue8m0BitsToUintEXT", "floatue8m0_t[N] -> uint8_t[N]").needs(ext::UE8M0),
    cast("uintBitsToFloatue8m0EXT", "uint8_t[N] -> floatue8m0_t[N]").needs(ext::UE8M0),
    cast("floatmxint8BitsToIntEXT", "floatmxint8_t[N] -> int8_t[N]").needs(ext::MXINT8),
    cast("intBitsToFloatmxint8EXT", "int8_t[N] -> floatmxint8_t[N]").needs(ext::MXINT8),
    cast("floatmxint8BitsToUintEXT", "floatmxint8_t[N] -> uint8_t[N]").needs(ext::MXINT8),
    cast("uintBitsToFloatmxint8EXT", "uint8_t[N] -> floatmxint8_t[N]").needs(ext::MXINT8),

    cast("packFloat2x16", "f16vec2 -> uint"),
    cast("unpackFloat2x16", "uint -> f16vec2"),
    cast("packInt2x16", "i16vec2 -> int"),
    cast("unpackInt2x16", "int -> i16vec2"),
    cast("packUint2x16", "u16vec2 -> uint"),
    cast("unpackUint2x16", "uint -> u16vec2"),
    cast("packInt4x16", "i16vec4 -> int64_t"),
    cast("unpackInt4x16", "int64_t -> i16vec4"),
    cast("packUint4x16", "u16vec4 -> uint64_t"),
    cast("unpackUint4x16", "uint64_t -> u16vec4"),
    cast("packInt2x32", "ivec2 -> int64_t"),
    cast("unpackInt2x32", "int64_t -> ivec2"),
    cast("packUint2x32", "uvec2 -> uint64_t"),
    cast("unpackUint2x32", "uint64_t -> uvec2"),
    cast("packFloat2xfe2m1EXT", "floate2m1_t[2] -> uint8_t").needs(ext::E2M1),
    cast("unpackFloat2xfe2m1EXT", "uint8_t -> floate2m1_t[2]").needs(ext::E2M1),
    cast("packFloat4xfe2m1EXT", "floate2m1_t[4] -> uint16_t").needs(ext::E2M1),
    cast("unpackFloat4xfe2m1EXT", "uint16_t -> floate2m1_t[4]").needs(ext::E2M1),
    cast("packFloat8xfe2m1EXT", "floate2m1_t[8] -> uint").needs(ext::E2M1),
    cast("unpackFloat8xfe2m1EXT", "uint -> floate2m1_t[8]").needs(ext::E2M1),
    cast("packFloat16xfe2m1EXT", "floate2m1_t[16] -> uvec2").needs(ext::E2M1),
    cast("unpackFloat16xfe2m1EXT", "uvec2 -> floate2m1_t[16]").needs(ext::E2M1),
    cast("packFloat4xfe2m3EXT", "floate2m3_t[4] -> u8vec3").needs(ext::E2M3),
    cast("unpackFloat4xfe2m3EXT", "u8vec3 -> floate2m3_t[4]").needs(ext::E2M3),
    cast("packFloat8xfe2m3EXT", "floate2m3_t[8] -> u16vec3").needs(ext::E2M3),
    cast("unpackFloat8xfe2m3EXT", "u16vec3 -> floate2m3_t[8]").needs(ext::E2M3),
    cast("packFloat16xfe2m3EXT", "floate2m3_t[16] -> uvec3").needs(ext::E2M3),
    cast("unpackFloat16xfe2m3EXT", "uvec3 -> floate2m3_t[16]").needs(ext::E2M3),
    cast("packFloat4xfe3m2EXT", "floate3m2_t[4] -> u8vec3").needs(ext::E3M2),
    cast("unpackFloat4xfe3m2EXT", "u8vec3 -> floate3m2_t[4]").needs(ext::E3M2),
    cast("packFloat8xfe3m2EXT", "floate3m2_t[8] -> u16vec3").needs(ext::E3M2),
    cast("unpackFloat8xfe3m2EXT", "u16vec3 -> floate3m2_t[8]").needs(ext::E3M2),
    cast("packFloat16xfe3m2EXT", "floate3m2_t[16] -> uvec3").needs(ext::E3M2),
    cast("unpackFloat16xfe3m2EXT", "uvec3 -> floate3m2_t[16]").needs(ext::E3M2),
    cast("pack16", "i8vec2 -> int16_t; u8vec2 -> uint16_t"),
    cast("pack32", "i8vec4 -> int; i16vec2 -> int; u8vec4 -> uint; u16vec2 -> uint"),
    cast("pack64", "i16vec4 -> int64_t; ivec2 -> int64_t; u16vec4 -> uint64_t; uvec2 -> uint64_t"),
    cast("unpack8", "int16_t -> i8vec2; int -> i8vec4; uint16_t -> u8vec2; uint -> u8vec4"),
    cast("unpack16", "int -> i16vec2; int64_t -> i16vec4; uint -> u16vec2; uint64_t -> u16vec4"),
    cast("unpack32", "int64_t -> ivec2; uint64_t -> uvec2"),

    row("bitcastExtractfe2m1EXT", UNSIGNED, "T[N], uint -> floate2m1_t[N]", Meaning::Code(extract)).needs(ext::E2M1),
    row("bitcastExtractfe2m3EXT", UNSIGNED, "T[N], uint -> floate2m3_t[N]", Meaning::Code(extract)).needs(ext::E2M3),
    row("bitcastExtractfe3m2EXT", UNSIGNED, "T[N], uint -> floate3m2_t[N]", Meaning::Code(extract)).needs(ext::E3M2),
    coded("saturatedConvertEXT", "out any, any", ext::E5M2.or(ext::E4M3), saturate),
];

fn extract(checker: &mut Checker, call: &Call) -> Result<Typed> {
    Ok(checker.opaque(Opcode::BitcastExtractEXT, call.result, ids(&call.values(0))))
}

fn saturate(checker: &mut Checker, call: &Call) -> Result<Typed> {
    let is_float8 = |ty: Type| {
        matches!(ty.scalar(), Some(Scalar::Float(FloatFormat::E4M3 | FloatFormat::E5M2)))
    };
    let ty = expect(checker, call, 0, "8-bit floats", is_float8)?;
    let decoration = Decoration::SaturatedToLargestFloat8NormalConversionEXT;
    let saturated = [Decorated { decoration, literals: Vec::new() }];
    let result = if let Type::CoopMatrix(..) = ty {
        checker.convert_matrix(call.typed(1), ty, &saturated)?
    } else {
        let fits = |given: Type| {
            given.scalar().is_some_and(|it| it != Scalar::Bool && ty.with_scalar(it) == given)
        };
        expect(checker, call, 1, "as many numbers as the result has", fits)?;
        checker.convert_to(call.typed(1), ty, &saturated)
    };
    give(checker, call, 0, result)
}
