//! Where glslang's names for opcodes and enumerants differ from the grammar's.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::grammar::Table;
use crate::{
    AddressingModel, BuiltIn, Capability, CooperativeMatrixOperands, Decoration, ExecutionMode,
    GroupOperation, ImageOperands, MemoryAccess, MemoryModel, Opcode, StorageClass,
};

/// The aliases that glslang prefers, as the grammar spells them.
const ALIASES: &[(&Table, &str)] = &[
    (
        Opcode::table(),
        "OpSDotKHR OpUDotKHR OpSUDotKHR OpSDotAccSatKHR OpUDotAccSatKHR OpSUDotAccSatKHR
         OpTypeCooperativeVectorNV OpCooperativeMatrixConvertNV OpCooperativeMatrixReduceNV
         OpCooperativeMatrixPerElementOpNV OpGroupNonUniformPartitionNV
         OpDemoteToHelperInvocationEXT OpDecorateStringGOOGLE OpMemberDecorateStringGOOGLE",
    ),
    (
        Capability::table(),
        "StorageUniformBufferBlock16 StorageUniform16 ShaderViewportIndexLayerNV
         GroupNonUniformPartitionedNV ShaderNonUniformEXT RuntimeDescriptorArrayEXT
         InputAttachmentArrayDynamicIndexingEXT UniformTexelBufferArrayDynamicIndexingEXT
         StorageTexelBufferArrayDynamicIndexingEXT UniformBufferArrayNonUniformIndexingEXT
         SampledImageArrayNonUniformIndexingEXT StorageBufferArrayNonUniformIndexingEXT
         StorageImageArrayNonUniformIndexingEXT InputAttachmentArrayNonUniformIndexingEXT
         UniformTexelBufferArrayNonUniformIndexingEXT StorageTexelBufferArrayNonUniformIndexingEXT
         VulkanMemoryModelKHR VulkanMemoryModelDeviceScopeKHR PhysicalStorageBufferAddressesEXT
         DemoteToHelperInvocationEXT RayTracingOpacityMicromapEXT CooperativeMatrixReductionsNV
         CooperativeMatrixPerElementOperationsNV DotProductInputAllKHR DotProductInput4x8BitKHR
         DotProductInput4x8BitPackedKHR DotProductKHR",
    ),
    (AddressingModel::table(), "PhysicalStorageBuffer64EXT"),
    (MemoryModel::table(), "VulkanKHR"),
    (ExecutionMode::table(), "OutputLinesNV OutputPrimitivesNV OutputTrianglesNV"),
    (StorageClass::table(), "PhysicalStorageBufferEXT"),
    (Decoration::table(), "PerPrimitiveNV"),
    (
        BuiltIn::table(),
        "SubgroupEqMaskKHR SubgroupGeMaskKHR SubgroupGtMaskKHR SubgroupLeMaskKHR SubgroupLtMaskKHR",
    ),
    (
        GroupOperation::table(),
        "PartitionedReduceNV PartitionedInclusiveScanNV PartitionedExclusiveScanNV",
    ),
    (
        ImageOperands::table(),
        "MakeTexelAvailableKHR MakeTexelVisibleKHR NonPrivateTexelKHR VolatileTexelKHR",
    ),
    (MemoryAccess::table(), "MakePointerAvailableKHR MakePointerVisibleKHR NonPrivatePointerKHR"),
];

macro_rules! spellings {
    ($($type:ident::$name:ident $spelling:literal)*) => {
        &[$(($type::table(), $type::$name.0 as u32, $spelling)),*]
    };
}

/// The names that are glslang's own.
const OWN: &[(&Table, u32, &str)] = spellings! {
    Opcode::HitObjectReorderExecuteShaderEXT "HitObjectReorderExecuteEXT"
    Capability::Shader64BitIndexingEXT "CapabilityShader64BitIndexingEXT"
    ExecutionMode::SubgroupUniformControlFlowKHR "SubgroupUniformControlFlow"
    ExecutionMode::MaximallyReconvergesKHR "MaximallyReconverges"
    Decoration::FPRoundingMode "FP Rounding Mode"
    Decoration::FPFastMathMode "FP Fast Math Mode"
    Decoration::LinkageAttributes "Linkage Attributes"
    Decoration::SaturatedToLargestFloat8NormalConversionEXT "DecorationSaturatedToLargestFloat8NormalConversionEXT"
    Decoration::WeightTextureQCOM "DecorationWeightTextureQCOM"
    Decoration::BlockMatchTextureQCOM "DecorationBlockMatchTextureQCOM"
    Decoration::BlockMatchSamplerQCOM "DecorationBlockMatchSamplerQCOM"
    Decoration::NonUniform "DecorationNonUniformEXT"
    Decoration::RestrictPointer "DecorationRestrictPointerEXT"
    Decoration::AliasedPointer "DecorationAliasedPointerEXT"
    Decoration::HitObjectShaderRecordBufferNV "DecorationHitObjectShaderRecordBufferNV"
    Decoration::HitObjectShaderRecordBufferEXT "DecorationHitObjectShaderRecordBufferEXT"
    Decoration::CooperativeMatrixTransposeEXT "DecorationCooperativeMatrixTransposeEXT"
    Decoration::CounterBuffer "DecorationHlslCounterBufferGOOGLE"
    Decoration::UserSemantic "DecorationHlslSemanticGOOGLE"
    BuiltIn::WarpMaxIDARM "BuiltInWarpMaxIDARM"
    BuiltIn::HitLSSRadiiNV "HitLLSSRadiiNV"
    CooperativeMatrixOperands::NoneKHR "None"
    CooperativeMatrixOperands::MatrixASignedComponentsKHR "ASignedComponentsKHR"
    CooperativeMatrixOperands::MatrixBSignedComponentsKHR "BSignedComponentsKHR"
    CooperativeMatrixOperands::MatrixCSignedComponentsKHR "CSignedComponentsKHR"
    CooperativeMatrixOperands::MatrixResultSignedComponentsKHR "ResultSignedComponentsKHR"
};

/// Listings leave this off an opcode's name.
pub(super) fn omitted_prefix(table: &Table) -> &'static str {
    if table == Opcode::table() { "Op" } else { "" }
}

/// The name of `value` in a listing.
pub(super) fn name(table: &Table, value: u32) -> Option<&'static str> {
    static DIFFERENT: LazyLock<FxHashMap<(&str, u32), &str>> = LazyLock::new(|| {
        let aliases = ALIASES.iter().flat_map(|&(table, aliases)| {
            aliases.split_whitespace().filter_map(move |alias| {
                let value = table.named(alias.as_bytes())?.value;
                Some((table, value, alias.strip_prefix(omitted_prefix(table))?))
            })
        });
        let names = aliases.chain(OWN.iter().copied());
        names.map(|(table, value, name)| ((table.name, value), name)).collect()
    });
    let usual = || table.row(value)?.name.strip_prefix(omitted_prefix(table));
    DIFFERENT.get(&(table.name, value)).copied().or_else(usual)
}

/// glslang's own names in `table`, with their values. Some are several words.
pub(super) fn own_names(table: &Table) -> impl Iterator<Item = (u32, &'static str)> {
    OWN.iter().filter(move |own| own.0 == table).map(|&(_, value, name)| (value, name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_has_every_alias() {
        for (table, aliases) in ALIASES {
            for alias in aliases.split_whitespace() {
                assert!(table.named(alias.as_bytes()).is_some(), "{alias}");
            }
        }
    }
}
