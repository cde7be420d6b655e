//! Extensions, imports and extended instructions, `GLSL.std.450` above all.

use super::debug_info;
use crate::validate::Check;
use crate::validate::op::Op;
use crate::validate::types::{Ty, agree, holds};
use crate::validate::want::*;
use crate::{ExtSet, Glsl, Opcode};

const NARROW: Want = FLOATS.bits(&[16, 32]);
const ALIKE: Want = INTS.like(COUNT | WIDTH);

signatures! {
    fn signature(Glsl) {
        Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt | InverseSqrt | FMin
            | FMax | FClamp | FMix | Step | SmoothStep | Fma | Normalize | FaceForward | Reflect | NMin
            | NMax | NClamp => [FLOATS, SAME, SAME, SAME];
        Radians | Degrees | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh
            | Atanh | Atan2 | Pow | Exp | Log | Exp2 | Log2 => [NARROW, SAME, SAME];
        SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb => [INTS, ALIKE, ALIKE, ALIKE];
        FindSMsb | FindUMsb => [INTS.bits(&[32]), ALIKE];
        Determinant => [FLOAT, FLOAT.matrix().like(COMPONENT)];
        MatrixInverse => [FLOAT.matrix(), SAME];
        Modf | Frexp => [FLOATS, SAME];
        ModfStruct | FrexpStruct => [ANY, FLOATS];
        Ldexp => [FLOATS, SAME, INTS.like(COUNT)];
        PackSnorm4x8 | PackUnorm4x8 => [INT32, FLOAT32.vector_of(4)];
        PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => [INT32, FLOAT32.vector_of(2)];
        PackDouble2x32 => [FLOAT.bits(&[64]), INT32.vector_of(2)];
        UnpackSnorm4x8 | UnpackUnorm4x8 => [FLOAT32.vector_of(4), INT32];
        UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => [FLOAT32.vector_of(2), INT32];
        UnpackDouble2x32 => [INT32.vector_of(2), FLOAT.bits(&[64])];
        Length | Distance => [FLOAT, FLOATS.like(COMPONENT), FLOATS.like_operand(0, COMPONENT | COUNT)];
        Cross => [FLOAT.vector_of(3), SAME, SAME];
        Refract => [FLOATS, SAME, SAME, FLOAT];
        InterpolateAtCentroid => [FLOATS];
        InterpolateAtSample => [FLOATS, ANY, INT32];
        InterpolateAtOffset => [FLOATS, ANY, FLOAT.vector_of(2)];
    }
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let cx = op.cx;
    match op.opcode {
        Opcode::Extension => {
            let name = op.instruction.string().map(|name| name.to_string()).unwrap_or_default();
            let least = match name.as_str() {
                "SPV_KHR_workgroup_memory_explicit_layout" | "SPV_EXT_mesh_shader" => 4,
                "SPV_KHR_vulkan_memory_model" | "SPV_QCOM_cooperative_matrix_conversion" => 3,
                _ => 0,
            };
            ensure!(cx.is_from(least), "{name} needs SPIR-V 1.{least}");
            Ok(())
        }
        Opcode::ExtInstImport => {
            let set = cx.module.ext_set(op.id()).unwrap_or(ExtSet::Other);
            ensure!(set != ExtSet::Other, "there is no such extended instruction set");
            let is_enabled =
                cx.is_from(6) || cx.outline.extensions.contains("SPV_KHR_non_semantic_info");
            ensure!(
                is_enabled || !set.is_non_semantic(),
                "this set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
            );
            Ok(())
        }
        Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR => instruction(op),
        _ => Ok(()),
    }
}

fn instruction<'a>(op: &'a Op<'a>) -> Check {
    let (set, number) = (op.cx.module.ext_set(op.words[0]).unwrap_or(ExtSet::Other), op.words[1]);
    let may_look_ahead = op.opcode == Opcode::ExtInstWithForwardRefsKHR;
    ensure!(
        !may_look_ahead || set.is_non_semantic(),
        "only a non-semantic set may have forward references"
    );
    let Some(row) = set.table().and_then(|table| table.row(number)) else { return Ok(()) };
    let op = &Op { words: &op.words[2..], name: row.name, ..*op };
    match set {
        ExtSet::Glsl => glsl(op, Glsl(number)),
        ExtSet::ShaderDebugInfo => debug_info::check(op, row),
        ExtSet::DebugPrintf => {
            op.cx.advise(op.instruction, op.defined_by(0, Opcode::String).map(drop));
            Ok(())
        }
        ExtSet::AmdTrinaryMinMax => op.fit(&[NUMBERS]),
        ExtSet::DebugBreak => Ok(()),
        _ => {
            op.cx.leave_unchecked(format_args!("the extended instructions of the set {set:?}"));
            Ok(())
        }
    }
}

fn glsl<'a>(op: &'a Op<'a>, function: Glsl) -> Check {
    op.fit(signature(function).ok_or_else(|| fault!("{function} is reserved"))?)?;
    let (result, first, second) = (op.result(), op.value(0), op.value(1));
    for side in [result, first] {
        side.must(
            !side.holds(holds::ENCODED_FLOAT),
            "not hold bfloat16, float8 or microscaling floats",
        )?;
    }
    let is_exponent = |ty: Ty<'_>| INTS.bits(&[16, 32]).takes(ty) && agree(ty.count, first.count);
    let is_pair =
        result.is(Opcode::TypeStruct) && result.has_count(2) && result.part(0) == first.ty;
    match function {
        Glsl::Determinant | Glsl::MatrixInverse => {
            first.must(first.count == first.part(0).count, "be square")
        }
        Glsl::Modf => {
            second.must(second.pointee() == first.ty, format_args!("point to {}", first.ty))
        }
        Glsl::Frexp => {
            second.must(is_exponent(second.pointee()), "point to an integer for each component")
        }
        Glsl::ModfStruct => result.must(
            is_pair && result.part(1) == first.ty,
            format_args!("be a struct of two {}", first.ty),
        ),
        Glsl::FrexpStruct => result.must(
            is_pair && is_exponent(result.part(1)),
            format_args!("be a struct of {} and as many 32-bit integers", first.ty),
        ),
        _ => Ok(()),
    }
}
