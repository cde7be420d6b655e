//! A device's extensions and features, under the names that profiles know.

use std::collections::BTreeSet;
use std::ffi::CStr;

use ash::vk;
use spirula_runtime::Profile;

use crate::features::Features;
use crate::instance::lists;

/// The members of each extension's feature structure, in order, with `-` for those of no account.
const MEMBERS: &[(&CStr, &str)] = &[
    (c"VK_KHR_maintenance4", "maintenance4"),
    (c"VK_KHR_zero_initialize_workgroup_memory", "shaderZeroInitializeWorkgroupMemory"),
    (c"VK_KHR_shader_integer_dot_product", "shaderIntegerDotProduct"),
    (c"VK_KHR_shader_subgroup_rotate", "shaderSubgroupRotate"),
    (c"VK_KHR_shader_expect_assume", "shaderExpectAssume"),
    (c"VK_KHR_shader_float_controls2", "shaderFloatControls2"),
    (c"VK_KHR_shader_quad_control", "shaderQuadControl"),
    (c"VK_KHR_shader_fma", "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"),
    (
        c"VK_KHR_shader_bfloat16",
        "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix",
    ),
    (c"VK_EXT_shader_float8", "shaderFloat8 shaderFloat8CooperativeMatrix"),
    (c"VK_EXT_shader_long_vector", "longVector"),
    (c"VK_EXT_shader_replicated_composites", "shaderReplicatedComposites"),
    (
        c"VK_KHR_workgroup_memory_explicit_layout",
        "workgroupMemoryExplicitLayout - workgroupMemoryExplicitLayout8BitAccess \
         workgroupMemoryExplicitLayout16BitAccess",
    ),
    (
        c"VK_EXT_shader_atomic_float",
        "- shaderBufferFloat32AtomicAdd - shaderBufferFloat64AtomicAdd \
         - shaderSharedFloat32AtomicAdd - shaderSharedFloat64AtomicAdd",
    ),
    (
        c"VK_EXT_shader_atomic_float2",
        "- shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax \
         shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax \
         - shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax \
         shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax",
    ),
    (c"VK_NV_shader_atomic_float16_vector", "shaderFloat16VectorAtomics"),
    (c"VK_KHR_cooperative_matrix", "cooperativeMatrix"),
    (c"VK_NV_cooperative_matrix", "cooperativeMatrix"),
    (
        c"VK_NV_cooperative_matrix2",
        "- - cooperativeMatrixReductions cooperativeMatrixConversions \
         cooperativeMatrixPerElementOperations cooperativeMatrixTensorAddressing \
         cooperativeMatrixBlockLoads",
    ),
    (c"VK_NV_cooperative_vector", "cooperativeVector cooperativeVectorTraining"),
];

/// The engine does not ask these for their features, so a device that offers one is taken to have all.
const ASSUMED: &[(&CStr, &str)] = &[
    (
        c"VK_EXT_cooperative_matrix_maintenance1",
        "cooperativeMatrixReductions cooperativeMatrixConversions \
         cooperativeMatrixPerElementOperations cooperativeMatrixGetCoordinate",
    ),
    (
        c"VK_EXT_shader_ocp_microscaling_types",
        "shaderFloat4 shaderFloat6 shaderFloat8UnsignedE8M0 shaderMXInt8",
    ),
    (c"VK_NV_cooperative_matrix_decode_vector", "cooperativeMatrixDecodeVector"),
    (c"VK_QCOM_cooperative_matrix_conversion", "cooperativeMatrixConversion"),
    (
        c"VK_ARM_tensors",
        "shaderTensorAccess shaderStorageTensorArrayDynamicIndexing \
         shaderStorageTensorArrayNonUniformIndexing",
    ),
    (
        c"VK_VALVE_shader_mixed_float_dot_product",
        "shaderMixedFloatDotProductFloat16AccFloat32 shaderMixedFloatDotProductFloat16AccFloat16 \
         shaderMixedFloatDotProductBFloat16Acc shaderMixedFloatDotProductFloat8AccFloat32",
    ),
];

pub fn extensions(offered: &[vk::ExtensionProperties]) -> BTreeSet<String> {
    let names = offered.iter().filter_map(|it| it.extension_name_as_c_str().ok()?.to_str().ok());
    names.filter(|name| Profile::everything().has_extension(name)).map(str::to_owned).collect()
}

pub fn features(
    features: &Features,
    offered: &[vk::ExtensionProperties],
    v11: &vk::PhysicalDeviceVulkan11Properties,
    v12: &vk::PhysicalDeviceVulkan12Properties,
) -> BTreeSet<String> {
    let asked = MEMBERS.iter().flat_map(|&(extension, members)| {
        let members = members.split(' ').enumerate();
        members
            .map(move |(position, name)| (name != "-" && features.has(extension, position), name))
    });
    let assumed = ASSUMED.iter().flat_map(|&(extension, members)| {
        members.split(' ').map(move |name| (lists(offered, extension), name))
    });
    let all = asked.chain(assumed).chain(in_core(features)).chain(properties(v11, v12));
    all.filter(|&(has, _)| has).map(|(_, name)| name.to_owned()).collect()
}

fn in_core(features: &Features) -> impl Iterator<Item = (bool, &'static str)> {
    let Features { core, v11, v12, .. } = features;
    [
        (core.shader_float64, "shaderFloat64"),
        (core.shader_int64, "shaderInt64"),
        (core.shader_int16, "shaderInt16"),
        (
            core.shader_uniform_buffer_array_dynamic_indexing,
            "shaderUniformBufferArrayDynamicIndexing",
        ),
        (
            core.shader_storage_buffer_array_dynamic_indexing,
            "shaderStorageBufferArrayDynamicIndexing",
        ),
        (v11.storage_buffer16_bit_access, "storageBuffer16BitAccess"),
        (v11.uniform_and_storage_buffer16_bit_access, "uniformAndStorageBuffer16BitAccess"),
        (v11.storage_push_constant16, "storagePushConstant16"),
        (v11.variable_pointers_storage_buffer, "variablePointersStorageBuffer"),
        (v11.variable_pointers, "variablePointers"),
        (v12.storage_buffer8_bit_access, "storageBuffer8BitAccess"),
        (v12.uniform_and_storage_buffer8_bit_access, "uniformAndStorageBuffer8BitAccess"),
        (v12.storage_push_constant8, "storagePushConstant8"),
        (v12.shader_buffer_int64_atomics, "shaderBufferInt64Atomics"),
        (v12.shader_shared_int64_atomics, "shaderSharedInt64Atomics"),
        (v12.shader_float16, "shaderFloat16"),
        (v12.shader_int8, "shaderInt8"),
        (v12.runtime_descriptor_array, "runtimeDescriptorArray"),
        (
            v12.shader_uniform_buffer_array_non_uniform_indexing,
            "shaderUniformBufferArrayNonUniformIndexing",
        ),
        (
            v12.shader_storage_buffer_array_non_uniform_indexing,
            "shaderStorageBufferArrayNonUniformIndexing",
        ),
        (v12.shader_subgroup_extended_types, "shaderSubgroupExtendedTypes"),
        (v12.buffer_device_address, "bufferDeviceAddress"),
        (v12.vulkan_memory_model, "vulkanMemoryModel"),
        (v12.vulkan_memory_model_device_scope, "vulkanMemoryModelDeviceScope"),
    ]
    .map(|(flag, name)| (flag != 0, name))
    .into_iter()
}

fn properties(
    v11: &vk::PhysicalDeviceVulkan11Properties,
    v12: &vk::PhysicalDeviceVulkan12Properties,
) -> impl Iterator<Item = (bool, &'static str)> {
    use vk::SubgroupFeatureFlags as Group;
    let group = |operations| v11.subgroup_supported_operations.contains(operations).into();
    let all: [(vk::Bool32, _); _] = [
        (group(Group::BASIC), "VK_SUBGROUP_FEATURE_BASIC_BIT"),
        (group(Group::VOTE), "VK_SUBGROUP_FEATURE_VOTE_BIT"),
        (group(Group::ARITHMETIC), "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"),
        (group(Group::BALLOT), "VK_SUBGROUP_FEATURE_BALLOT_BIT"),
        (group(Group::SHUFFLE), "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"),
        (group(Group::SHUFFLE_RELATIVE), "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"),
        (group(Group::CLUSTERED), "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"),
        (group(Group::QUAD), "VK_SUBGROUP_FEATURE_QUAD_BIT"),
        (v12.shader_denorm_preserve_float16, "shaderDenormPreserveFloat16"),
        (v12.shader_denorm_preserve_float32, "shaderDenormPreserveFloat32"),
        (v12.shader_denorm_preserve_float64, "shaderDenormPreserveFloat64"),
        (v12.shader_denorm_flush_to_zero_float16, "shaderDenormFlushToZeroFloat16"),
        (v12.shader_denorm_flush_to_zero_float32, "shaderDenormFlushToZeroFloat32"),
        (v12.shader_denorm_flush_to_zero_float64, "shaderDenormFlushToZeroFloat64"),
        (v12.shader_signed_zero_inf_nan_preserve_float16, "shaderSignedZeroInfNanPreserveFloat16"),
        (v12.shader_signed_zero_inf_nan_preserve_float32, "shaderSignedZeroInfNanPreserveFloat32"),
        (v12.shader_signed_zero_inf_nan_preserve_float64, "shaderSignedZeroInfNanPreserveFloat64"),
        (v12.shader_rounding_mode_rte_float16, "shaderRoundingModeRTEFloat16"),
        (v12.shader_rounding_mode_rte_float32, "shaderRoundingModeRTEFloat32"),
        (v12.shader_rounding_mode_rte_float64, "shaderRoundingModeRTEFloat64"),
        (v12.shader_rounding_mode_rtz_float16, "shaderRoundingModeRTZFloat16"),
        (v12.shader_rounding_mode_rtz_float32, "shaderRoundingModeRTZFloat32"),
        (v12.shader_rounding_mode_rtz_float64, "shaderRoundingModeRTZFloat64"),
    ];
    all.map(|(flag, name)| (flag != 0, name)).into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_can_have_each_feature_of_the_default_profile_and_no_other() {
        let members = MEMBERS.iter().chain(ASSUMED).flat_map(|(_, members)| members.split(' '));
        let (features, (v11, v12)) = (Features::default(), Default::default());
        let others = in_core(&features).chain(properties(&v11, &v12)).map(|(_, name)| name);
        let names = members.chain(others).filter(|&name| name != "-").map(str::to_owned);
        assert_eq!(Some(names.collect()), Profile::everything().features);
    }
}
