//! Built-in variables and constants.

use spirula_base::Result;
use spirula_ir::{Decorated, Op};
use spirula_spirv::{BuiltIn, Decoration};

use super::subgroup::low_64_bits;
use crate::check::{Checker, Operand};
use crate::extension::{self as ext, Extensions};
use crate::syntax::Name;
use crate::types::{INT, Scalar, Type, UINT};

#[derive(Clone, Copy)]
enum Variable {
    Input(Op, Type),
    /// The first 64 bits of a subgroup mask.
    ShortMask(Op),
    /// An input that only a real device has.
    Device(BuiltIn),
    WorkgroupSize,
    Int(i32),
    Uint(u32),
    Ints([i32; 3]),
}

use Variable::*;

const ID: Type = Type::vector(Scalar::UINT, 3);
const MASK: Type = Type::vector(Scalar::UINT, 4);
const MATRICES: Extensions = ext::MATRIX.or(ext::NV_MATRIX);
const SCOPES: Extensions = ext::MEMORY_SCOPES.or(MATRICES).or(ext::SPLIT_BARRIER);
const REDUCTIONS: Extensions = ext::NV_MATRIX2.or(ext::MATRIX_MAINTENANCE);

#[rustfmt::skip]
const TABLE: &[(Extensions, &[(&str, Variable)])] = &[
    (ext::NONE, &[
        ("gl_NumWorkGroups", Input(Op::NumWorkgroups, ID)),
        ("gl_WorkGroupID", Input(Op::WorkgroupId, ID)),
        ("gl_LocalInvocationID", Input(Op::LocalInvocationId, ID)),
        ("gl_GlobalInvocationID", Input(Op::GlobalInvocationId, ID)),
        ("gl_LocalInvocationIndex", Input(Op::LocalInvocationIndex, UINT)),
        ("gl_WorkGroupSize", WorkgroupSize),
        ("gl_MaxComputeWorkGroupCount", Ints([65535; 3])),
        ("gl_MaxComputeWorkGroupSize", Ints([1024, 1024, 64])),
        ("gl_MaxComputeUniformComponents", Int(1024)),
        ("gl_MaxComputeTextureImageUnits", Int(16)),
        ("gl_MaxComputeImageUniforms", Int(8)),
        ("gl_MaxComputeAtomicCounters", Int(8)),
        ("gl_MaxComputeAtomicCounterBuffers", Int(1)),
    ]),
    (ext::SUBGROUP, &[
        ("gl_NumSubgroups", Input(Op::NumSubgroups, UINT)),
        ("gl_SubgroupID", Input(Op::SubgroupId, UINT)),
        ("gl_SubgroupSize", Input(Op::SubgroupSize, UINT)),
        ("gl_SubgroupInvocationID", Input(Op::SubgroupLocalInvocationId, UINT)),
    ]),
    (ext::BALLOT, &[
        ("gl_SubgroupEqMask", Input(Op::SubgroupEqMask, MASK)),
        ("gl_SubgroupGeMask", Input(Op::SubgroupGeMask, MASK)),
        ("gl_SubgroupGtMask", Input(Op::SubgroupGtMask, MASK)),
        ("gl_SubgroupLeMask", Input(Op::SubgroupLeMask, MASK)),
        ("gl_SubgroupLtMask", Input(Op::SubgroupLtMask, MASK)),
    ]),
    (ext::ARB_BALLOT, &[
        ("gl_SubGroupSizeARB", Input(Op::SubgroupSize, UINT)),
        ("gl_SubGroupInvocationARB", Input(Op::SubgroupLocalInvocationId, UINT)),
        ("gl_SubGroupEqMaskARB", ShortMask(Op::SubgroupEqMask)),
        ("gl_SubGroupGeMaskARB", ShortMask(Op::SubgroupGeMask)),
        ("gl_SubGroupGtMaskARB", ShortMask(Op::SubgroupGtMask)),
        ("gl_SubGroupLeMaskARB", ShortMask(Op::SubgroupLeMask)),
        ("gl_SubGroupLtMaskARB", ShortMask(Op::SubgroupLtMask)),
    ]),
    (ext::DEVICE_GROUP, &[("gl_DeviceIndex", Input(Op::DeviceIndex, INT))]),
    (ext::SM_BUILTINS, &[
        ("gl_WarpsPerSMNV", Device(BuiltIn::WarpsPerSMNV)),
        ("gl_SMCountNV", Device(BuiltIn::SMCountNV)),
        ("gl_WarpIDNV", Device(BuiltIn::WarpIDNV)),
        ("gl_SMIDNV", Device(BuiltIn::SMIDNV)),
    ]),
    (ext::CORE_BUILTINS, &[
        ("gl_CoreIDARM", Device(BuiltIn::CoreIDARM)),
        ("gl_CoreCountARM", Device(BuiltIn::CoreCountARM)),
        ("gl_CoreMaxIDARM", Device(BuiltIn::CoreMaxIDARM)),
        ("gl_WarpIDARM", Device(BuiltIn::WarpIDARM)),
        ("gl_WarpMaxIDARM", Device(BuiltIn::WarpMaxIDARM)),
    ]),
    (SCOPES, &[
        ("gl_ScopeDevice", Int(1)),
        ("gl_ScopeWorkgroup", Int(2)),
        ("gl_ScopeSubgroup", Int(3)),
        ("gl_ScopeInvocation", Int(4)),
        ("gl_ScopeQueueFamily", Int(5)),
        ("gl_SemanticsRelaxed", Int(0)),
        ("gl_SemanticsAcquire", Int(0x2)),
        ("gl_SemanticsRelease", Int(0x4)),
        ("gl_SemanticsAcquireRelease", Int(0x8)),
        ("gl_SemanticsMakeAvailable", Int(0x2000)),
        ("gl_SemanticsMakeVisible", Int(0x4000)),
        ("gl_SemanticsVolatile", Int(0x8000)),
        ("gl_StorageSemanticsNone", Int(0)),
        ("gl_StorageSemanticsBuffer", Int(0x40)),
        ("gl_StorageSemanticsShared", Int(0x100)),
        ("gl_StorageSemanticsImage", Int(0x800)),
        ("gl_StorageSemanticsOutput", Int(0x1000)),
    ]),
    (ext::MATRIX, &[
        ("gl_MatrixUseA", Int(0)),
        ("gl_MatrixUseB", Int(1)),
        ("gl_MatrixUseAccumulator", Int(2)),
        ("gl_MatrixOperandsSaturatingAccumulation", Int(0x10)),
        ("gl_CooperativeMatrixLayoutRowMajor", Int(0)),
        ("gl_CooperativeMatrixLayoutColumnMajor", Int(1)),
        ("gl_CooperativeMatrixLayoutRowBlockedInterleavedARM", Int(4202)),
        ("gl_CooperativeMatrixLayoutColumnBlockedInterleavedARM", Int(4203)),
    ]),
    (REDUCTIONS, &[
        ("gl_CooperativeMatrixReduceRowNV", Int(1)),
        ("gl_CooperativeMatrixReduceColumnNV", Int(2)),
        ("gl_CooperativeMatrixReduceRowAndColumnNV", Int(3)),
        ("gl_CooperativeMatrixReduce2x2NV", Int(4)),
        ("gl_CooperativeMatrixReduceRowEXT", Int(1)),
        ("gl_CooperativeMatrixReduceColumnEXT", Int(2)),
        ("gl_CooperativeMatrixReduceRowAndColumnEXT", Int(3)),
        ("gl_CooperativeMatrixReduce2x2EXT", Int(4)),
    ]),
    (ext::NV_MATRIX2, &[
        ("gl_CooperativeMatrixClampModeUndefinedNV", Int(0)),
        ("gl_CooperativeMatrixClampModeConstantNV", Int(1)),
        ("gl_CooperativeMatrixClampModeClampToEdgeNV", Int(2)),
        ("gl_CooperativeMatrixClampModeRepeatNV", Int(3)),
        ("gl_CooperativeMatrixClampModeMirrorRepeatNV", Int(4)),
    ]),
    (ext::NV_VECTOR.or(ext::LONG_VECTOR), &[
        ("gl_ComponentTypeFloat16NV", Int(0)),
        ("gl_ComponentTypeFloat32NV", Int(1)),
        ("gl_ComponentTypeFloat64NV", Int(2)),
        ("gl_ComponentTypeSignedInt8NV", Int(3)),
        ("gl_ComponentTypeSignedInt16NV", Int(4)),
        ("gl_ComponentTypeSignedInt32NV", Int(5)),
        ("gl_ComponentTypeSignedInt64NV", Int(6)),
        ("gl_ComponentTypeUnsignedInt8NV", Int(7)),
        ("gl_ComponentTypeUnsignedInt16NV", Int(8)),
        ("gl_ComponentTypeUnsignedInt32NV", Int(9)),
        ("gl_ComponentTypeUnsignedInt64NV", Int(10)),
        ("gl_ComponentTypeSignedInt8PackedNV", Int(1_000_491_000)),
        ("gl_ComponentTypeUnsignedInt8PackedNV", Int(1_000_491_001)),
        ("gl_ComponentTypeFloatE4M3NV", Int(1_000_491_002)),
        ("gl_ComponentTypeFloatE5M2NV", Int(1_000_491_003)),
        ("gl_CooperativeVectorMatrixLayoutRowMajorNV", Int(0)),
        ("gl_CooperativeVectorMatrixLayoutColumnMajorNV", Int(1)),
        ("gl_CooperativeVectorMatrixLayoutInferencingOptimalNV", Int(2)),
        ("gl_CooperativeVectorMatrixLayoutTrainingOptimalNV", Int(3)),
    ]),
    (ext::TENSORS, &[
        ("gl_TensorOperandsNonTemporalARM", Uint(1)),
        ("gl_TensorOperandsOutOfBoundsValueARM", Uint(2)),
    ]),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().flat_map(|(_, variables)| variables.iter().map(|it| it.0))
}

pub fn variable(checker: &mut Checker, name: Name) -> Option<Result<Operand>> {
    let text = checker.text(name);
    let (extensions, variable) = TABLE.iter().find_map(|&(extensions, variables)| {
        Some((extensions, variables.iter().find(|it| it.0 == text)?.1))
    })?;
    Some(read(checker, text, extensions, variable))
}

fn read(
    checker: &mut Checker,
    name: &str,
    extensions: Extensions,
    variable: Variable,
) -> Result<Operand> {
    checker.unit.require(extensions, format_args!("`{name}`"), checker.here)?;
    match extensions {
        // A function that needs the same version says more plainly why.
        ext::SUBGROUP | ext::BALLOT if !checker.targets(3) && checker.last_resort.is_none() => {
            checker.last_resort = checker.require_version(3, format_args!("`{name}`")).err();
        }
        ext::ARB_BALLOT => checker.need(spirula_spirv::Capability::SubgroupBallotKHR),
        _ => {}
    }
    Ok(Operand::Value(match variable {
        Input(op, ty) => checker.op(op, ty, &[]),
        ShortMask(op) => {
            let mask = checker.op(op, MASK, &[]);
            low_64_bits(checker, mask)
        }
        Device(built_in) => {
            let decoration =
                Decorated { decoration: Decoration::BuiltIn, literals: vec![built_in.0] };
            return Ok(Operand::Place(checker.input_variable(name, UINT, decoration)));
        }
        WorkgroupSize => checker.workgroup_size_value(),
        Int(value) => checker.constant(Scalar::INT, value as u64),
        Uint(value) => checker.constant(Scalar::UINT, value.into()),
        Ints(values) => {
            let parts = values.map(|value| checker.constant(Scalar::INT, value as u64).value);
            checker.op(Op::CompositeConstruct, Type::vector(Scalar::INT, 3), &parts)
        }
    }))
}
