//! Debug instructions and decorations: what each may be applied to.

use super::{built_in, handles, variable};
use crate::grammar::Kind;
use crate::validate::decorations::{Decorated, takes_strings};
use crate::validate::op::Op;
use crate::validate::types::{Ty, holds};
use crate::validate::{At, Check, Context};
use crate::{
    Decoration, FPFastMathMode, FPRoundingMode, Instruction, LinkageType, Opcode, StorageClass,
};

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let member = |position: usize| {
        let (ty, index) = (op.ty(position)?, op.words[position + 1] as usize);
        ty.must(ty.is(Opcode::TypeStruct), "be a struct")?;
        ensure!(
            index < ty.words.len(),
            "{} has {} members, and no member {index}",
            ty.ty,
            ty.words.len()
        );
        Ok(())
    };
    match op.opcode {
        Opcode::SourceContinued => {
            let previous = op.cx.module.instruction(op.instruction.index() - 1).opcode();
            ensure!(
                is!(previous, Opcode: Source | SourceContinued),
                "OpSourceContinued must follow OpSource"
            );
            Ok(())
        }
        Opcode::DecorateString => {
            advise!(
                op,
                takes_strings(op.words[1]),
                "OpDecorateString needs a decoration that takes a string"
            );
            Ok(())
        }
        Opcode::MemberDecorateIdEXT => {
            ensure!(
                op.words[2] == Decoration::OffsetIdEXT.0,
                "OpMemberDecorateIdEXT applies only OffsetIdEXT"
            );
            member(0)
        }
        Opcode::Line => op.defined_by(0, Opcode::String).map(drop),
        Opcode::MemberName | Opcode::MemberDecorate | Opcode::MemberDecorateString => member(0),
        Opcode::Decorate | Opcode::DecorateId => {
            let decoration = Decoration(op.words[1]);
            let slots = decoration.row().map_or(&[][..], |row| row.operands);
            let takes_ids =
                slots.iter().any(|slot| matches!(slot.kind, Kind::IdRef | Kind::IdScope));
            let right = if takes_ids { Opcode::DecorateId } else { Opcode::Decorate };
            ensure!(op.opcode == right, "{decoration} must be applied with {right}");
            Ok(())
        }
        Opcode::GroupDecorate => {
            op.defined_by(0, Opcode::DecorationGroup)?;
            op.values(1).try_for_each(|it| {
                it.must(it.origin() != Opcode::DecorationGroup, "not be a group")
            })
        }
        Opcode::GroupMemberDecorate => {
            op.defined_by(0, Opcode::DecorationGroup)?;
            (1..op.words.len()).step_by(2).try_for_each(member)
        }
        _ => Ok(()),
    }
}

pub(super) fn check_applied(cx: &Context<'_>) -> Check {
    let mut previous = None;
    for applied in cx.decorations.all() {
        let is_repeat = previous.replace(applied.key()) == Some(applied.key());
        let target = cx.module.definition(applied.target);
        if let Some(target) = target.filter(|it| it.opcode() != Opcode::DecorationGroup) {
            check_company(cx, applied, is_repeat)
                .and_then(|()| check_target(cx, applied, target))
                .and_then(|()| check_meaning(cx, applied, target))
                .at(applied.instruction)?;
        }
    }
    Ok(())
}

fn check_company(cx: &Context<'_>, applied: &Decorated<'_>, is_repeat: bool) -> Check {
    let Decorated { target, member, decoration, .. } = *applied;
    let may_repeat = is!(decoration, Decoration: UserSemantic | FuncParamAttr | ArrayStrideIdEXT | CacheControlLoadINTEL | CacheControlStoreINTEL);
    ensure!(!is_repeat || may_repeat, "{} is decorated {decoration} twice", cx.name(target));
    let rival = match decoration {
        Decoration::Block => Decoration::BufferBlock,
        Decoration::RowMajor => Decoration::ColMajor,
        Decoration::Restrict => Decoration::Aliased,
        Decoration::RestrictPointer => Decoration::AliasedPointer,
        Decoration::FPFastMathMode => Decoration::NoContraction,
        _ => return Ok(()),
    };
    let has_both = cx.decorations.find(target, member, rival).is_some();
    ensure!(!has_both, "{} cannot be both {decoration} and {rival}", cx.name(target));
    Ok(())
}

fn check_target(cx: &Context<'_>, applied: &Decorated<'_>, target: Instruction<'_>) -> Check {
    let (decoration, opcode, ty) =
        (applied.decoration, target.opcode(), cx.types.get(applied.target));
    if applied.member.is_some() {
        let is_for_ids = is!(decoration, Decoration: SpecId | Block | BufferBlock | ArrayStride | GLSLShared
            | GLSLPacked | CPacked | Aliased | Constant | Uniform | UniformId | SaturatedConversion | Index
            | Binding | DescriptorSet | FuncParamAttr | FPRoundingMode | FPFastMathMode | LinkageAttributes
            | NoContraction | InputAttachmentIndex | Alignment | MaxByteOffset | AlignmentId | MaxByteOffsetId
            | NoSignedWrap | NoUnsignedWrap | NonUniform | RestrictPointer | AliasedPointer | CounterBuffer);
        ensure!(!is_for_ids, "{decoration} cannot be applied to a member");
        return Ok(());
    }
    let is_variable = variable::is_variable(target);
    let is_object = is_variable
        || is!(opcode, Opcode: FunctionParameter | RawAccessChainNV | BufferPointerEXT)
            && cx.type_of(applied.target).is_pointer();
    let (holds, what) = match decoration {
        Decoration::SpecId => (
            is!(opcode, Opcode: SpecConstant | SpecConstantTrue | SpecConstantFalse | SpecConstantDataKHR),
            "a scalar specialization constant",
        ),
        Decoration::Block
        | Decoration::BufferBlock
        | Decoration::GLSLShared
        | Decoration::GLSLPacked
        | Decoration::CPacked => (ty.is(Opcode::TypeStruct), "a struct"),
        Decoration::ArrayStride => (ty.is_array() || ty.is_pointer(), "an array or a pointer type"),
        Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride => {
            (false, "a member")
        }
        Decoration::BuiltIn => return built_in::check_target(cx, applied, target),
        Decoration::RelaxedPrecision => (!ty.exists(), "a value"),
        Decoration::Uniform | Decoration::UniformId => {
            let ty = cx.type_of(applied.target);
            (ty.exists() && !ty.is(Opcode::TypeVoid), "a value")
        }
        Decoration::NoSignedWrap | Decoration::NoUnsignedWrap => (
            is!(opcode, Opcode: IAdd | ISub | IMul | ShiftLeftLogical | SNegate | ExtInst),
            "integer arithmetic that can wrap",
        ),
        Decoration::SaturatedToLargestFloat8NormalConversionEXT => (
            is!(opcode, Opcode: FConvert | ConvertSToF | ConvertUToF)
                && cx.type_of(applied.target).holds(holds::FLOAT8),
            "a conversion to float8",
        ),
        Decoration::FPRoundingMode if cx.is_shader => (opcode == Opcode::FConvert, "an OpFConvert"),
        Decoration::UTFEncodedKHR => {
            (ty.is_array() && ty.part(0).is_int(8), "an array of 8-bit integers")
        }
        _ if is!(decoration, Decoration: NoPerspective | Flat | Patch | Centroid | Sample | Restrict | Aliased
            | Volatile | Coherent | NonWritable | NonReadable | XfbBuffer | XfbStride | Component | Stream
            | RestrictPointer | AliasedPointer) =>
        {
            (is_object, "a variable or a pointer parameter")
        }
        _ if is!(decoration, Decoration: Invariant | Constant | Location | Index | Binding | DescriptorSet
            | InputAttachmentIndex) =>
        {
            (is_variable, "a variable")
        }
        _ => return Ok(()),
    };
    ensure!(
        holds,
        "{decoration} applies to {what}, but {} is an {opcode}",
        cx.name(applied.target)
    );
    Ok(())
}

fn check_meaning(cx: &Context<'_>, applied: &Decorated<'_>, target: Instruction<'_>) -> Check {
    let (decoration, value) =
        (applied.decoration, applied.parameters.first().copied().unwrap_or(0));
    let pointer = cx.type_of(applied.target);
    match decoration {
        Decoration::BuiltIn => return built_in::check(cx, applied, target),
        Decoration::NonWritable | Decoration::NonReadable if applied.member.is_none() => {
            return access(cx, decoration, target, pointer);
        }
        Decoration::ArrayStrideIdEXT | Decoration::OffsetIdEXT => {
            return handles::check_size(cx, applied, target);
        }
        Decoration::Component => {
            let is_varying =
                pointer.storage().is_none_or(|class| is!(class, StorageClass: Input | Output));
            ensure!(is_varying, "Component applies only to Input and Output");
            ensure!(value <= 3 || !cx.is_vulkan, "Component must be at most 3 (VUID 04920)");
        }
        Decoration::Coherent | Decoration::Volatile => {
            let is_vulkan_model = cx.outline.memory_model == crate::MemoryModel::Vulkan;
            ensure!(!is_vulkan_model, "{decoration} is banned in the Vulkan memory model");
        }
        Decoration::GLSLShared | Decoration::GLSLPacked => {
            ensure!(!cx.is_vulkan, "Vulkan has no {decoration} (VUID 04669)")
        }
        Decoration::FPRoundingMode if cx.is_vulkan => {
            ensure!(
                is!(FPRoundingMode(value), FPRoundingMode: RTE | RTZ),
                "Vulkan rounds only RTE or RTZ (VUID 04675)"
            );
        }
        Decoration::FPFastMathMode => fast_math(FPFastMathMode(value))?,
        Decoration::LinkageAttributes if target.opcode() == Opcode::Variable => {
            let is_imported = applied.parameters.last() == Some(&LinkageType::Import.0);
            ensure!(
                !is_imported || target.operand_words().len() == 1,
                "an imported variable has no initializer"
            );
        }
        _ => {}
    }
    let Some(class) = pointer.storage().filter(|_| cx.is_vulkan) else { return Ok(()) };
    let fits = match decoration {
        Decoration::Binding | Decoration::DescriptorSet => {
            is!(class, StorageClass: StorageBuffer | Uniform | UniformConstant | TileAttachmentQCOM)
        }
        Decoration::InputAttachmentIndex => class == StorageClass::UniformConstant,
        Decoration::Index => class == StorageClass::Output,
        Decoration::Location | Decoration::Component => {
            !is!(class, StorageClass: StorageBuffer | Uniform
            | UniformConstant | PushConstant | Workgroup | Private | Function)
        }
        _ if is!(decoration, Decoration: Flat | NoPerspective | Centroid | Sample | Invariant) => {
            is!(class, StorageClass: Input | Output)
        }
        _ => true,
    };
    ensure!(fits, "in Vulkan {decoration} does not apply to a variable in {class}");
    Ok(())
}

pub(in crate::validate) fn fast_math(mode: FPFastMathMode) -> Check {
    use FPFastMathMode as M;
    let is_whole =
        !mode.contains(M::AllowTransform) || mode.contains(M::AllowContract | M::AllowReassoc);
    ensure!(is_whole, "AllowTransform needs AllowContract and AllowReassoc");
    Ok(())
}

fn access(
    cx: &Context<'_>,
    decoration: Decoration,
    target: Instruction<'_>,
    pointer: Ty<'_>,
) -> Check {
    let held = pointer.pointee().unarrayed();
    let is_allowed = match pointer.storage() {
        _ if pointer.is(Opcode::TypeUntypedPointerKHR)
            || target.opcode() == Opcode::RawAccessChainNV =>
        {
            true
        }
        Some(StorageClass::Function | StorageClass::Private) => {
            decoration == Decoration::NonWritable && cx.is_from(4) && variable::is_variable(target)
        }
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) => held.holds(holds::BLOCK),
        _ => held.is(Opcode::TypeTensorARM) || held.is(Opcode::TypeImage) && held.words[5] == 2,
    };
    ensure!(is_allowed, "{decoration} does not apply to a {pointer}");
    Ok(())
}
