//! The features and extensions that compute kernels can use, and the capabilities that they grant.

use std::ffi::CStr;

use ash::vk;
use spirula_spirv::Capability;

use crate::instance::lists;

/// An extension and its feature structure. These are plain data because `ash` lacks the newest.
struct Extension {
    name: &'static CStr,
    /// The minor version of Vulkan that includes it.
    core: Option<u32>,
    /// The `VkStructureType` of its features, if it has any.
    structure: Option<i32>,
    /// Each capability, after the position of a feature that grants it.
    grants: &'static [(usize, Capability)],
    /// The SPIR-V extensions that it allows and that no capability stands for.
    allows: Option<&'static str>,
}

macro_rules! extensions {
    ($($name:literal $(core $core:literal)? $(features $structure:literal)? $(allows $allows:literal)?
        [$($position:literal $capability:ident),*];)*) => {
        &[$(Extension {
            name: $name,
            core: extensions!(@option $($core)?),
            structure: extensions!(@option $($structure)?),
            grants: &[$(($position, Capability::$capability)),*],
            allows: extensions!(@option $($allows)?),
        }),*]
    };
    (@option) => { None };
    (@option $value:literal) => { Some($value) };
}

pub const SUBGROUP_SIZE_CONTROL: &CStr = c"VK_EXT_subgroup_size_control";

const EXTENSIONS: &[Extension] = extensions! {
    c"VK_EXT_subgroup_size_control" core 3 features 1000225002 [];
    c"VK_KHR_maintenance4" core 3 features 1000413000 [];
    c"VK_KHR_zero_initialize_workgroup_memory" core 3 features 1000325000 [];
    c"VK_KHR_shader_non_semantic_info" core 3 allows "SPV_KHR_non_semantic_info" [];
    c"VK_KHR_shader_integer_dot_product" core 3 features 1000280000
        [0 DotProduct, 0 DotProductInputAll, 0 DotProductInput4x8Bit, 0 DotProductInput4x8BitPacked];
    c"VK_KHR_shader_subgroup_rotate" core 4 features 1000416000 [0 GroupNonUniformRotateKHR];
    c"VK_KHR_shader_expect_assume" core 4 features 1000544000 [0 ExpectAssumeKHR];
    c"VK_KHR_shader_float_controls2" core 4 features 1000528000 [0 FloatControls2];
    c"VK_KHR_portability_subset" features 1000163000 [];
    c"VK_EXT_robustness2" features 1000286000 [];
    c"VK_KHR_shader_maximal_reconvergence" features 1000434000 allows "SPV_KHR_maximal_reconvergence" [];
    c"VK_KHR_shader_subgroup_uniform_control_flow" features 1000323000
        allows "SPV_KHR_subgroup_uniform_control_flow" [];
    c"VK_KHR_shader_relaxed_extended_instruction" features 1000558000
        allows "SPV_KHR_relaxed_extended_instruction" [];
    c"VK_GOOGLE_decorate_string" allows "SPV_GOOGLE_decorate_string" [];
    c"VK_GOOGLE_hlsl_functionality1" allows "SPV_GOOGLE_hlsl_functionality1" [];
    c"VK_GOOGLE_user_type" allows "SPV_GOOGLE_user_type" [];
    c"VK_EXT_shader_subgroup_ballot" [0 SubgroupBallotKHR];
    c"VK_EXT_shader_subgroup_vote" [0 SubgroupVoteKHR];
    c"VK_EXT_shader_subgroup_partitioned" features 1000662000 [];
    c"VK_NV_shader_subgroup_partitioned" [];
    c"VK_KHR_shader_quad_control" features 1000235000 [0 QuadControlKHR];
    c"VK_KHR_shader_clock" features 1000181000 [0 ShaderClockKHR];
    c"VK_KHR_shader_fma" features 1000579000 [0 FMAKHR, 1 FMAKHR, 2 FMAKHR];
    c"VK_KHR_shader_bfloat16" features 1000141000
        [0 BFloat16TypeKHR, 1 BFloat16DotProductKHR, 2 BFloat16CooperativeMatrixKHR];
    c"VK_EXT_shader_float8" features 1000567000 [0 Float8EXT, 1 Float8CooperativeMatrixEXT];
    c"VK_EXT_shader_long_vector" features 1000635000 [0 LongVectorEXT];
    c"VK_EXT_shader_replicated_composites" features 1000564000 [0 ReplicatedCompositesEXT];
    c"VK_EXT_shader_64bit_indexing" features 1000627000 [0 Shader64BitIndexingEXT];
    c"VK_KHR_shader_untyped_pointers" features 1000387000 [0 UntypedPointersKHR];
    c"VK_KHR_workgroup_memory_explicit_layout" features 1000336000 [
        0 WorkgroupMemoryExplicitLayoutKHR,
        2 WorkgroupMemoryExplicitLayout8BitAccessKHR, 3 WorkgroupMemoryExplicitLayout16BitAccessKHR
    ];
    c"VK_EXT_shader_atomic_float" features 1000260000
        [1 AtomicFloat32AddEXT, 5 AtomicFloat32AddEXT, 3 AtomicFloat64AddEXT, 7 AtomicFloat64AddEXT];
    c"VK_EXT_shader_atomic_float2" features 1000273000 [
        1 AtomicFloat16AddEXT, 2 AtomicFloat16MinMaxEXT, 3 AtomicFloat32MinMaxEXT, 4 AtomicFloat64MinMaxEXT,
        6 AtomicFloat16AddEXT, 7 AtomicFloat16MinMaxEXT, 8 AtomicFloat32MinMaxEXT, 9 AtomicFloat64MinMaxEXT
    ];
    c"VK_NV_shader_atomic_float16_vector" features 1000563000 [0 AtomicFloat16VectorNV];
    c"VK_KHR_cooperative_matrix" features 1000506000 [0 CooperativeMatrixKHR];
    c"VK_NV_cooperative_matrix" features 1000249000 [0 CooperativeMatrixNV];
    c"VK_NV_cooperative_matrix2" features 1000593000 [
        2 CooperativeMatrixReductionsNV, 3 CooperativeMatrixConversionsNV,
        4 CooperativeMatrixPerElementOperationsNV, 5 CooperativeMatrixTensorAddressingNV,
        5 TensorAddressingNV, 6 CooperativeMatrixBlockLoadsNV
    ];
    c"VK_NV_cooperative_vector" features 1000491000 [0 CooperativeVectorNV, 1 CooperativeVectorTrainingNV];
    c"VK_NV_raw_access_chains" features 1000555000 [0 RawAccessChainsNV];
    c"VK_NV_shader_sm_builtins" features 1000154000 [0 ShaderSMBuiltinsNV];
    c"VK_ARM_shader_core_builtins" features 1000497000 [0 CoreBuiltinsARM];
};

/// Whether an extension is enabled on a device that has it.
pub fn is_enabled(name: &str) -> bool {
    EXTENSIONS.iter().any(|extension| extension.name.to_bytes() == name.as_bytes())
}

/// Every feature structure is this header and some booleans, fewer than these.
#[repr(C)]
struct Structure {
    header: vk::BaseOutStructure<'static>,
    flags: [vk::Bool32; 32],
}

/// What a device has, in the form that enables it.
#[derive(Default)]
pub struct Features {
    pub core: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    extensions: Vec<(&'static Extension, Structure)>,
    /// Those of the extensions that the device's version does not include.
    pub names: Vec<&'static CStr>,
}

impl Features {
    /// # Safety
    /// `device` is one of `instance`, has this minor version, from 2 on, and offers these extensions.
    pub unsafe fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        minor: u32,
        offered: &[vk::ExtensionProperties],
    ) -> Self {
        let mut features = Self::default();
        for extension in EXTENSIONS {
            if extension.core.is_none_or(|core| minor < core) {
                if !lists(offered, extension.name) {
                    continue;
                }
                features.names.push(extension.name);
            }
            // With no structure to ask, having the extension is its one feature.
            let flags = [extension.structure.is_none().into(); _];
            features.extensions.push((extension, Structure { header: Default::default(), flags }));
        }
        features.core = features.with_chain(|chain| {
            // SAFETY: each structure of the chain is large enough for its type, which the device knows.
            unsafe { instance.get_physical_device_features2(device, chain) };
            chain.features
        });
        features.drop_conflicts();
        features
    }

    /// Some of these may not be enabled beside robust buffer access, and no kernel sees them.
    fn drop_conflicts(&mut self) {
        let v12 = &mut self.v12;
        v12.descriptor_binding_uniform_buffer_update_after_bind = vk::FALSE;
        v12.descriptor_binding_storage_buffer_update_after_bind = vk::FALSE;
        v12.descriptor_binding_uniform_texel_buffer_update_after_bind = vk::FALSE;
        v12.descriptor_binding_storage_texel_buffer_update_after_bind = vk::FALSE;
        v12.buffer_device_address_capture_replay = vk::FALSE;
        v12.buffer_device_address_multi_device = vk::FALSE;
        self.v11.protected_memory = vk::FALSE;
    }

    /// Links the structures for as long as `work` runs.
    pub fn with_chain<T>(&mut self, work: impl FnOnce(&mut vk::PhysicalDeviceFeatures2) -> T) -> T {
        let mut next: *mut vk::BaseOutStructure = std::ptr::null_mut();
        for (extension, structure) in &mut self.extensions {
            if let Some(ty) = extension.structure {
                structure.header.s_type = vk::StructureType::from_raw(ty);
                structure.header.p_next = next;
                next = std::ptr::from_mut(structure).cast();
            }
        }
        self.v12.p_next = next.cast();
        self.v11.p_next = (&raw mut self.v12).cast();
        let p_next = (&raw mut self.v11).cast();
        work(&mut vk::PhysicalDeviceFeatures2 { p_next, features: self.core, ..Default::default() })
    }

    /// The feature at a position of an extension's structure.
    pub fn has(&self, name: &CStr, position: usize) -> bool {
        let mut extensions = self.extensions.iter();
        extensions.any(|(extension, it)| extension.name == name && it.flags[position] != 0)
    }

    /// The SPIR-V extensions that have no capability, and that the device lacks.
    pub fn missing_extensions(&self) -> Vec<&'static str> {
        let missing = EXTENSIONS.iter().filter(|extension| !self.has(extension.name, 0));
        missing.filter_map(|extension| extension.allows).collect()
    }

    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        use Capability as C;
        let Self { core, v11, v12, .. } = self;
        let in_core = [
            (core.shader_float64, C::Float64),
            (core.shader_int64, C::Int64),
            (core.shader_int16, C::Int16),
            (
                core.shader_uniform_buffer_array_dynamic_indexing,
                C::UniformBufferArrayDynamicIndexing,
            ),
            (
                core.shader_storage_buffer_array_dynamic_indexing,
                C::StorageBufferArrayDynamicIndexing,
            ),
            (v11.storage_buffer16_bit_access, C::StorageBuffer16BitAccess),
            (v11.uniform_and_storage_buffer16_bit_access, C::UniformAndStorageBuffer16BitAccess),
            (v11.storage_push_constant16, C::StoragePushConstant16),
            (v11.variable_pointers_storage_buffer, C::VariablePointersStorageBuffer),
            (v11.variable_pointers, C::VariablePointers),
            (v12.storage_buffer8_bit_access, C::StorageBuffer8BitAccess),
            (v12.uniform_and_storage_buffer8_bit_access, C::UniformAndStorageBuffer8BitAccess),
            (v12.storage_push_constant8, C::StoragePushConstant8),
            (v12.shader_buffer_int64_atomics | v12.shader_shared_int64_atomics, C::Int64Atomics),
            (v12.shader_float16, C::Float16),
            (v12.shader_int8, C::Int8),
            (v12.runtime_descriptor_array, C::RuntimeDescriptorArray),
            (
                v12.shader_uniform_buffer_array_non_uniform_indexing,
                C::UniformBufferArrayNonUniformIndexing,
            ),
            (
                v12.shader_storage_buffer_array_non_uniform_indexing,
                C::StorageBufferArrayNonUniformIndexing,
            ),
            (v12.buffer_device_address, C::PhysicalStorageBufferAddresses),
            (v12.vulkan_memory_model, C::VulkanMemoryModel),
            (v12.vulkan_memory_model_device_scope, C::VulkanMemoryModelDeviceScope),
        ];
        let in_extensions = self.extensions.iter().flat_map(|(extension, structure)| {
            let grants = extension.grants.iter();
            grants.map(|&(position, capability)| (structure.flags[position], capability))
        });
        let granted = in_core.into_iter().chain(in_extensions).filter(|&(flag, _)| flag != 0);
        let always = [C::Matrix, C::Shader, C::DeviceGroup, C::ShaderNonUniform];
        granted.map(|(_, capability)| capability).chain(always)
    }
}
