//! What the device says of itself.

use std::ffi::CString;

use ash::khr;
use spirula_runtime::Profile;
use spirula_runtime::profile::{DeviceType, MatrixScope};

use crate::client::*;

/// The device without a profile, and under each built-in one.
fn devices() -> impl Iterator<Item = (&'static Profile, Instance)> {
    let named = Profile::built_in().map(|profile| (profile, &profile.name[..]));
    [(Profile::everything(), "")].into_iter().chain(named).map(|(profile, name)| {
        println!("under the profile `{name}`");
        (profile, Instance::new(&[(variable::PROFILE, name)]))
    })
}

/// Compares each field with its bound.
macro_rules! bounds {
    ($of:expr; $($field:ident $relation:tt $bound:expr),* $(,)?) => {{
        let of = $of;
        $(let value = of.$field;
        assert!(value $relation $bound, "{} is {value:?}", stringify!($field));)*
    }};
}

#[test]
fn every_profile_has_the_features_that_vulkan_requires_of_compute() {
    macro_rules! has {
        ($of:expr; $($field:ident)*) => { bounds!($of; $($field == vk::TRUE),*) };
    }
    for (_, instance) in devices() {
        let Features { v10, v11, v12, v13 } = Features::of(&instance);
        has!(v10; robust_buffer_access);
        has!(v12; host_query_reset shader_subgroup_extended_types subgroup_broadcast_dynamic_id
            timeline_semaphore uniform_buffer_standard_layout buffer_device_address
            vulkan_memory_model vulkan_memory_model_device_scope);
        has!(v13; compute_full_subgroups inline_uniform_block maintenance4 private_data
            pipeline_creation_cache_control shader_integer_dot_product subgroup_size_control
            shader_zero_initialize_workgroup_memory synchronization2);
        // Some features imply others.
        assert!(v11.storage_buffer16_bit_access >= v11.uniform_and_storage_buffer16_bit_access);
        assert!(v12.storage_buffer8_bit_access >= v12.uniform_and_storage_buffer8_bit_access);
        assert!(v11.variable_pointers_storage_buffer >= v11.variable_pointers);
        assert!(
            v10.shader_int64 >= v12.shader_buffer_int64_atomics | v12.shader_shared_int64_atomics
        );
    }
}

#[test]
fn every_profile_has_the_limits_that_vulkan_requires_of_compute() {
    for (_, instance) in devices() {
        let properties = instance.properties();
        assert_eq!(properties.api_version & !0xfff, vk::API_VERSION_1_3);
        let limits = properties.limits;
        bounds!(limits;
            max_uniform_buffer_range >= 16384, max_storage_buffer_range >= 1 << 27,
            max_push_constants_size >= 128, max_memory_allocation_count >= 4096,
            max_bound_descriptor_sets >= 4, max_per_stage_resources >= 128,
            max_per_stage_descriptor_uniform_buffers >= 12, max_per_stage_descriptor_storage_buffers >= 4,
            max_descriptor_set_uniform_buffers >= 12, max_descriptor_set_storage_buffers >= 4,
            max_descriptor_set_uniform_buffers_dynamic >= 8, max_descriptor_set_storage_buffers_dynamic >= 4,
            max_compute_shared_memory_size >= 16384, max_compute_work_group_invocations >= 128,
            min_memory_map_alignment >= 64, discrete_queue_priorities >= 2,
            buffer_image_granularity <= 131072, timestamp_period > 0.0,
        );
        assert!(limits.max_compute_work_group_count.iter().all(|&count| count >= 65535));
        assert!(matches!(limits.max_compute_work_group_size, [(128..), (128..), (64..)]));
        let alignments = [
            limits.min_uniform_buffer_offset_alignment,
            limits.min_storage_buffer_offset_alignment,
            limits.non_coherent_atom_size,
        ];
        assert!(alignments.iter().all(|it| it.is_power_of_two() && *it <= 256), "{alignments:?}");

        let v11: vk::PhysicalDeviceVulkan11Properties = instance.more_properties();
        bounds!(v11; max_per_set_descriptors >= 1024, max_memory_allocation_size >= 1 << 30);
        assert!(v11.subgroup_supported_stages.contains(vk::ShaderStageFlags::COMPUTE));
        assert!(v11.subgroup_supported_operations.contains(vk::SubgroupFeatureFlags::BASIC));
        bounds!(instance.more_properties::<vk::PhysicalDeviceVulkan12Properties>();
            max_timeline_semaphore_value_difference >= (1 << 31) - 1,
            max_per_stage_descriptor_update_after_bind_storage_buffers
                >= limits.max_per_stage_descriptor_storage_buffers,
            max_per_stage_descriptor_update_after_bind_uniform_buffers
                >= limits.max_per_stage_descriptor_uniform_buffers,
            max_descriptor_set_update_after_bind_storage_buffers >= limits.max_descriptor_set_storage_buffers,
            max_descriptor_set_update_after_bind_uniform_buffers >= limits.max_descriptor_set_uniform_buffers,
        );
        bounds!(instance.more_properties::<vk::PhysicalDeviceVulkan13Properties>();
            min_subgroup_size <= v11.subgroup_size, max_subgroup_size >= v11.subgroup_size,
            max_inline_uniform_block_size >= 256, max_inline_uniform_total_size >= 256,
            max_per_stage_descriptor_inline_uniform_blocks >= 4,
            max_descriptor_set_inline_uniform_blocks >= 4, max_buffer_size >= 1 << 30,
        );
        bounds!(instance.more_properties::<vk::PhysicalDevicePushDescriptorPropertiesKHR>();
            max_push_descriptors >= 32);
    }
}

#[test]
fn a_profile_gives_its_vendor_type_limits_features_and_subgroup_sizes() {
    for (profile, instance) in devices() {
        let properties = instance.properties();
        assert!(properties.device_name_as_c_str().unwrap().to_bytes().starts_with(b"spirula"));
        assert_eq!(properties.vendor_id, profile.vendor_id);
        let kind = match profile.device_type {
            DeviceType::Other => vk::PhysicalDeviceType::OTHER,
            DeviceType::Integrated => vk::PhysicalDeviceType::INTEGRATED_GPU,
            DeviceType::Discrete => vk::PhysicalDeviceType::DISCRETE_GPU,
            DeviceType::Virtual => vk::PhysicalDeviceType::VIRTUAL_GPU,
            DeviceType::Cpu => vk::PhysicalDeviceType::CPU,
        };
        assert_eq!(properties.device_type, kind);

        macro_rules! limits {
            ($of:expr; $($field:ident)*) => {$(
                if let Some(limit) = profile.limits.$field {
                    assert_eq!(format!("{:?}", $of.$field), format!("{limit:?}"), stringify!($field));
                }
            )*};
        }
        limits!(properties.limits; max_compute_work_group_size max_compute_work_group_invocations
            max_compute_work_group_count max_compute_shared_memory_size max_push_constants_size
            min_storage_buffer_offset_alignment min_uniform_buffer_offset_alignment
            max_bound_descriptor_sets max_per_stage_descriptor_storage_buffers
            max_per_stage_descriptor_uniform_buffers max_per_stage_resources
            max_storage_buffer_range max_uniform_buffer_range);
        let v13: vk::PhysicalDeviceVulkan13Properties = instance.more_properties();
        limits!(v13; max_compute_workgroup_subgroups);
        let sizes = profile.subgroup_sizes.as_ref().unwrap();
        assert_eq!(
            [v13.min_subgroup_size, v13.max_subgroup_size],
            [sizes[0], sizes[sizes.len() - 1]]
        );
        bounds!(instance.more_properties::<vk::PhysicalDeviceVulkan11Properties>();
            subgroup_size == profile.subgroup_size);

        let Features { v10, v11, v12, .. } = Features::of(&instance);
        for (name, reported) in [
            ("shaderFloat64", v10.shader_float64),
            ("storagePushConstant16", v11.storage_push_constant16),
            ("shaderBufferInt64Atomics", v12.shader_buffer_int64_atomics),
            ("shaderSharedInt64Atomics", v12.shader_shared_int64_atomics),
        ] {
            assert_eq!(reported == vk::TRUE, profile.has_feature(name), "{name}");
        }
        for name in Profile::everything().extensions.as_ref().unwrap() {
            // A later version of Vulkan may include an extension that a profile does not list.
            let is_offered = instance.has_extension(&CString::new(&name[..]).unwrap());
            if profile.has_extension(name) || !name.starts_with("VK_KHR") {
                assert_eq!(is_offered, profile.has_extension(name), "{name}");
            }
        }
    }
}

#[test]
fn a_profile_lists_just_its_matrix_shapes() {
    let type_name = |component: vk::ComponentTypeKHR| match component.as_raw() {
        1000141000 => "bf16",
        1000491002 => "e4m3",
        1000491003 => "e5m2",
        core => ["f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]
            [core as usize],
    };
    for (profile, instance) in devices() {
        let has_matrices = profile.has_extension("VK_KHR_cooperative_matrix");
        assert_eq!(instance.has_extension(khr::cooperative_matrix::NAME), has_matrices);
        let (true, Some(matrices)) = (has_matrices, &profile.matrices) else { continue };
        let mut expected = Vec::new();
        for it in matrices.iter().filter(|it| it.multiples_up_to.is_none()) {
            for (shape, types) in
                it.shapes.iter().flat_map(|a| it.types.iter().map(move |b| (a, b)))
            {
                let is_subgroup = it.scope == MatrixScope::Subgroup;
                expected.push((shape.0, types.0.join(" "), it.saturating, is_subgroup));
            }
        }
        let mut listed = Vec::from_iter(instance.matrix_shapes().iter().map(|it| {
            let types = [it.a_type, it.b_type, it.c_type, it.result_type].map(type_name).join(" ");
            let is_subgroup = it.scope == vk::ScopeKHR::SUBGROUP;
            ([it.m_size, it.n_size, it.k_size], types, it.saturating_accumulation != 0, is_subgroup)
        }));
        expected.sort();
        listed.sort();
        assert_eq!(listed, expected);
    }
}

#[test]
fn promoted_structures_agree_with_those_of_each_version() {
    use vk::*;
    for (_, instance) in devices() {
        macro_rules! agree {
            ($query:ident, $core:ty; $($promoted:ty { $($field:ident)* })*) => {
                let core: $core = instance.$query();
                $(let promoted: $promoted = instance.$query();
                $(assert_eq!(promoted.$field, core.$field, stringify!($field));)*)*
            };
        }
        agree! { more_features, PhysicalDeviceVulkan11Features;
            PhysicalDevice16BitStorageFeatures { storage_buffer16_bit_access storage_push_constant16
                uniform_and_storage_buffer16_bit_access storage_input_output16 }
            PhysicalDeviceVariablePointersFeatures { variable_pointers variable_pointers_storage_buffer }
            PhysicalDeviceMultiviewFeatures { multiview }
        }
        agree! { more_features, PhysicalDeviceVulkan12Features;
            PhysicalDevice8BitStorageFeatures { storage_buffer8_bit_access storage_push_constant8
                uniform_and_storage_buffer8_bit_access }
            PhysicalDeviceShaderAtomicInt64Features {
                shader_buffer_int64_atomics shader_shared_int64_atomics }
            PhysicalDeviceShaderFloat16Int8Features { shader_float16 shader_int8 }
            PhysicalDeviceDescriptorIndexingFeatures { runtime_descriptor_array
                descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count
                descriptor_binding_storage_buffer_update_after_bind
                descriptor_binding_uniform_buffer_update_after_bind
                shader_storage_buffer_array_non_uniform_indexing }
            PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout }
            PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout }
            PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types }
            PhysicalDeviceHostQueryResetFeatures { host_query_reset }
            PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore }
            PhysicalDeviceBufferDeviceAddressFeatures {
                buffer_device_address buffer_device_address_capture_replay }
            PhysicalDeviceVulkanMemoryModelFeatures { vulkan_memory_model vulkan_memory_model_device_scope }
        }
        agree! { more_features, PhysicalDeviceVulkan13Features;
            PhysicalDeviceInlineUniformBlockFeatures { inline_uniform_block
                descriptor_binding_inline_uniform_block_update_after_bind }
            PhysicalDevicePipelineCreationCacheControlFeatures { pipeline_creation_cache_control }
            PhysicalDevicePrivateDataFeatures { private_data }
            PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
            PhysicalDeviceSynchronization2Features { synchronization2 }
            PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures { shader_zero_initialize_workgroup_memory }
            PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product }
            PhysicalDeviceMaintenance4Features { maintenance4 }
        }
        agree! { more_properties, PhysicalDeviceVulkan11Properties;
            PhysicalDeviceIDProperties { device_uuid driver_uuid device_luid_valid }
            PhysicalDeviceSubgroupProperties { subgroup_size }
            PhysicalDeviceMaintenance3Properties { max_per_set_descriptors max_memory_allocation_size }
        }
        agree! { more_properties, PhysicalDeviceVulkan12Properties;
            PhysicalDeviceDriverProperties { driver_id driver_name driver_info }
            PhysicalDeviceFloatControlsProperties { denorm_behavior_independence
                rounding_mode_independence shader_denorm_preserve_float32 shader_rounding_mode_rtz_float16
                shader_denorm_flush_to_zero_float32 shader_signed_zero_inf_nan_preserve_float64 }
            PhysicalDeviceDescriptorIndexingProperties { robust_buffer_access_update_after_bind
                max_update_after_bind_descriptors_in_all_pools max_per_stage_update_after_bind_resources }
            PhysicalDeviceTimelineSemaphoreProperties { max_timeline_semaphore_value_difference }
        }
        agree! { more_properties, PhysicalDeviceVulkan13Properties;
            PhysicalDeviceSubgroupSizeControlProperties { min_subgroup_size max_subgroup_size
                max_compute_workgroup_subgroups required_subgroup_size_stages }
            PhysicalDeviceInlineUniformBlockProperties { max_inline_uniform_block_size
                max_per_stage_descriptor_inline_uniform_blocks max_descriptor_set_inline_uniform_blocks }
            PhysicalDeviceShaderIntegerDotProductProperties {
                integer_dot_product4x8_bit_packed_signed_accelerated }
            PhysicalDeviceMaintenance4Properties { max_buffer_size }
        }
        let v11: PhysicalDeviceVulkan11Properties = instance.more_properties();
        bounds!(instance.more_properties::<PhysicalDeviceSubgroupProperties>();
            supported_stages == v11.subgroup_supported_stages,
            supported_operations == v11.subgroup_supported_operations);
    }
}

#[test]
fn there_is_one_family_of_four_queues_and_one_type_of_memory() {
    use vk::MemoryPropertyFlags as Memory;
    let instance = Instance::new(&[]);
    let families = call!(instance.get_physical_device_queue_family_properties(instance.physical));
    assert_eq!((families.len(), families[0].queue_count), (1, 4));
    assert_eq!(families[0].queue_flags, vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER);
    assert!((36..=64).contains(&families[0].timestamp_valid_bits));
    let memory = call!(instance.get_physical_device_memory_properties(instance.physical));
    let [only] = memory.memory_types_as_slice() else { panic!("{memory:?}") };
    assert!(
        only.property_flags
            .contains(Memory::DEVICE_LOCAL | Memory::HOST_VISIBLE | Memory::HOST_COHERENT)
    );
    let heap = memory.memory_heaps_as_slice()[only.heap_index as usize];
    assert!(heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL) && heap.size > 0);
}

#[test]
fn a_list_that_does_not_fit_is_incomplete() {
    fn check<T: Clone + Default>(list: impl Fn(&mut u32, *mut T) -> vk::Result) {
        let mut all = 0;
        assert_eq!(list(&mut all, std::ptr::null_mut()), vk::Result::SUCCESS);
        let mut items = vec![T::default(); all as usize + 1];
        for (room, result) in [(all - 1, vk::Result::INCOMPLETE), (all + 1, vk::Result::SUCCESS)] {
            let mut count = room;
            assert_eq!((list(&mut count, items.as_mut_ptr()), count), (result, room.min(all)));
        }
    }
    let instance = Instance::new(&[]);
    let (handle, physical, null) = (instance.handle(), instance.physical, std::ptr::null());
    let list = instance.entry.fp_v1_0().enumerate_instance_extension_properties;
    check(|count, items| call!(list(null, count, items)));
    let list = instance.fp_v1_0().enumerate_physical_devices;
    check(|count, items| call!(list(handle, count, items)));
    let list = instance.fp_v1_1().enumerate_physical_device_groups;
    check(|count, items| call!(list(handle, count, items)));
    let list = instance.fp_v1_0().enumerate_device_extension_properties;
    check(|count, items| call!(list(physical, null, count, items)));
    let matrices = khr::cooperative_matrix::Instance::new(instance.entry, &instance);
    let list = matrices.fp().get_physical_device_cooperative_matrix_properties_khr;
    check(|count, items| call!(list(physical, count, items)));
}

#[test]
fn missing_features_and_extensions_are_refused() {
    let no_extension = Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT);
    assert_eq!(Instance::create(&[], false, &[c"VK_KHR_imaginary"]).err(), no_extension);
    let mali = Instance::create(&[(variable::PROFILE, "mali")], false, &[]).unwrap();
    for name in [khr::swapchain::NAME, newer::VECTORS] {
        assert_eq!(Features::of(&mali).create_device(&mali, &[name]).err(), no_extension);
    }
    let missing: [fn(&mut Features) -> &mut vk::Bool32; 5] = [
        |it| &mut it.v10.geometry_shader,
        |it| &mut it.v10.shader_float64,
        |it| &mut it.v11.sampler_ycbcr_conversion,
        |it| &mut it.v12.sampler_filter_minmax,
        |it| &mut it.v13.texture_compression_astc_hdr,
    ];
    for feature in missing {
        let mut features = Features::of(&mali);
        *feature(&mut features) = vk::TRUE;
        let refusal = features.create_device(&mali, &[]).err();
        assert_eq!(refusal, Some(vk::Result::ERROR_FEATURE_NOT_PRESENT));
    }
}

#[test]
fn every_core_device_command_resolves() {
    let gpu = Gpu::new();
    let names = include_str!("core_commands.txt").split_whitespace();
    let missing = names.filter(|&name| gpu.find(&CString::new(name).unwrap()).is_none());
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}

#[test]
fn a_device_resolves_no_command_of_an_instance_or_of_an_extension_that_is_not_enabled() {
    let gpu = Gpu::unvalidated(&[], &[]);
    let names = [
        c"vkImaginary",
        c"vkEnumeratePhysicalDevices",
        c"vkCmdPushDescriptorSetKHR",
        c"vkCreateTensorARM",
    ];
    let found = Vec::from_iter(names.into_iter().filter(|name| gpu.find(name).is_some()));
    assert!(found.is_empty(), "{found:?}");
}
