//! The extensions that the compiler knows, as sets.

use std::ops::BitOr;

/// A set of extensions. As a requirement, any one of them will do, and none asks for nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions(u128);

/// A row is a constant's name, the extension's name after `GL_`, and what enabling it enables too.
macro_rules! extensions {
    ($($constant:ident $name:literal $(=> $($implied:ident)+)?;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($constant),* }

        $(pub const $constant: Extensions = Extensions(1 << Bit::$constant as u32);)*

        const TABLE: &[(&str, Extensions, Extensions)] =
            &[$((concat!("GL_", $name), $constant, NONE $($(.or($implied))+)?)),*];
    };
}

extensions! {
    INT8 "EXT_shader_explicit_arithmetic_types_int8";
    INT16 "EXT_shader_explicit_arithmetic_types_int16";
    INT32 "EXT_shader_explicit_arithmetic_types_int32";
    INT64 "EXT_shader_explicit_arithmetic_types_int64";
    FLOAT16 "EXT_shader_explicit_arithmetic_types_float16";
    FLOAT32 "EXT_shader_explicit_arithmetic_types_float32";
    FLOAT64 "EXT_shader_explicit_arithmetic_types_float64";
    ARITHMETIC_TYPES "EXT_shader_explicit_arithmetic_types" => INT8 INT16 INT32 INT64 FLOAT16 FLOAT32 FLOAT64;
    STORAGE_8 "EXT_shader_8bit_storage";
    STORAGE_16 "EXT_shader_16bit_storage";
    ARB_INT64 "ARB_gpu_shader_int64" => INT64;
    AMD_INT64 "AMD_gpu_shader_int64" => INT64;
    AMD_INT16 "AMD_gpu_shader_int16" => INT16;
    AMD_HALF "AMD_gpu_shader_half_float" => FLOAT16;
    NV_SHADER5 "NV_gpu_shader5" => INT8 INT16 INT32 INT64 FLOAT16 FLOAT32 FLOAT64;
    IMPLICIT_CONVERSIONS "EXT_shader_implicit_conversions";

    BFLOAT16 "EXT_bfloat16";
    E5M2 "EXT_float_e5m2";
    E4M3 "EXT_float_e4m3";
    E2M1 "EXT_float_e2m1";
    E2M3 "EXT_float_e2m3";
    E3M2 "EXT_float_e3m2";
    UE8M0 "EXT_float_ue8m0";
    MXINT8 "EXT_float_mxint8";
    LONG_VECTOR "EXT_long_vector";
    INTEGER_DOT "EXT_integer_dot_product";
    MATRIX "KHR_cooperative_matrix";
    MATRIX_MAINTENANCE "EXT_cooperative_matrix_maintenance1" => MATRIX;
    ARM_MATRIX_LAYOUTS "ARM_cooperative_matrix_layouts";
    NV_MATRIX "NV_cooperative_matrix";
    NV_INTEGER_MATRIX "NV_integer_cooperative_matrix" => NV_MATRIX;
    NV_MATRIX2 "NV_cooperative_matrix2" => MATRIX;
    NV_DECODE_VECTOR "NV_cooperative_matrix_decode_vector";
    NV_VECTOR "NV_cooperative_vector";
    QCOM_CONVERSION "QCOM_cooperative_matrix_conversion";
    TENSORS "ARM_tensors";
    TENSORS_BFLOAT16 "ARM_tensors_bfloat16";
    TENSORS_E5M2 "ARM_tensors_float_e5m2";
    TENSORS_E4M3 "ARM_tensors_float_e4m3";

    SUBGROUP "KHR_shader_subgroup_basic";
    VOTE "KHR_shader_subgroup_vote" => SUBGROUP;
    ARITHMETIC "KHR_shader_subgroup_arithmetic" => SUBGROUP;
    BALLOT "KHR_shader_subgroup_ballot" => SUBGROUP;
    SHUFFLE "KHR_shader_subgroup_shuffle" => SUBGROUP;
    SHUFFLE_RELATIVE "KHR_shader_subgroup_shuffle_relative" => SUBGROUP;
    CLUSTERED "KHR_shader_subgroup_clustered" => SUBGROUP;
    QUAD "KHR_shader_subgroup_quad" => SUBGROUP;
    ROTATE "KHR_shader_subgroup_rotate" => SUBGROUP;
    PARTITIONED "NV_shader_subgroup_partitioned" => SUBGROUP;
    SUBGROUP_INT8 "EXT_shader_subgroup_extended_types_int8" => INT8;
    SUBGROUP_INT16 "EXT_shader_subgroup_extended_types_int16" => INT16;
    SUBGROUP_INT64 "EXT_shader_subgroup_extended_types_int64" => INT64;
    SUBGROUP_FLOAT16 "EXT_shader_subgroup_extended_types_float16" => FLOAT16;
    ARB_BALLOT "ARB_shader_ballot";
    ARB_VOTE "ARB_shader_group_vote";
    AMD_BALLOT "AMD_shader_ballot";

    MEMORY_SCOPES "KHR_memory_scope_semantics";
    ATOMIC_INT64 "EXT_shader_atomic_int64";
    NV_ATOMIC_INT64 "NV_shader_atomic_int64" => ATOMIC_INT64;
    ATOMIC_FLOAT "EXT_shader_atomic_float";
    ATOMIC_FLOAT2 "EXT_shader_atomic_float2";
    ATOMIC_HALF_VECTOR "NV_shader_atomic_fp16_vector";
    SPLIT_BARRIER "EXT_split_barrier";
    SCALAR_LAYOUT "EXT_scalar_block_layout";
    SHARED_BLOCK "EXT_shared_memory_block";
    NULL_INITIALIZER "EXT_null_initializer";
    REFERENCE "EXT_buffer_reference";
    REFERENCE2 "EXT_buffer_reference2" => REFERENCE;
    REFERENCE_UVEC2 "EXT_buffer_reference_uvec2" => REFERENCE;
    NONUNIFORM "EXT_nonuniform_qualifier";
    INDEXING_64 "EXT_shader_64bit_indexing";
    UNSIZED_UNIFORM "EXT_uniform_buffer_unsized_array";
    NONTEMPORAL "EXT_nontemporal_keyword";

    ATTRIBUTES "EXT_control_flow_attributes";
    ATTRIBUTES2 "EXT_control_flow_attributes2" => ATTRIBUTES;
    QCOM_WAIT_QUEUES "QCOM_multiple_wait_queues";
    UNIFORM_CONTROL_FLOW "EXT_subgroup_uniform_control_flow";
    MAXIMAL_RECONVERGENCE "EXT_maximal_reconvergence";
    EXPECT_ASSUME "EXT_expect_assume";
    INTRINSICS "EXT_spirv_intrinsics";
    PRINTF "EXT_debug_printf";
    DEVICE_GROUP "EXT_device_group";
    CLOCK "ARB_shader_clock";
    REALTIME_CLOCK "EXT_shader_realtime_clock";
    TRINARY "AMD_shader_trinary_minmax";
    SM_BUILTINS "NV_shader_sm_builtins";
    CORE_BUILTINS "ARM_shader_core_builtins";
}

/// What these add is always there, or has no bearing on a compute shader.
const WITHOUT_EFFECT: &[&str] = &[
    "GL_ARB_arrays_of_arrays",
    "GL_ARB_compute_shader",
    "GL_ARB_enhanced_layouts",
    "GL_ARB_gpu_shader5",
    "GL_ARB_gpu_shader_fp64",
    "GL_ARB_separate_shader_objects",
    "GL_ARB_shader_bit_encoding",
    "GL_ARB_shader_storage_buffer_object",
    "GL_ARB_shading_language_420pack",
    "GL_ARB_shading_language_include",
    "GL_ARB_shading_language_packing",
    "GL_ARB_uniform_buffer_object",
    "GL_EXT_gpu_shader5",
    "GL_EXT_samplerless_texture_functions",
    "GL_EXT_shader_integer_mix",
    "GL_EXT_shader_non_constant_global_initializers",
    "GL_EXT_spec_constant_composites",
    "GL_GOOGLE_cpp_style_line_directive",
    "GL_GOOGLE_include_directive",
    "GL_OES_gpu_shader5",
];

pub const NONE: Extensions = Extensions(0);

pub fn all_names() -> impl Iterator<Item = &'static str> {
    TABLE.iter().map(|row| row.0).chain(WITHOUT_EFFECT.iter().copied())
}

impl Extensions {
    /// An extension, with those that it implies.
    pub fn named(name: &str) -> Option<Self> {
        let row = TABLE.iter().find(|row| row.0 == name);
        row.map(|row| row.1 | row.2).or(WITHOUT_EFFECT.contains(&name).then_some(NONE))
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn satisfies(self, requirement: Self) -> bool {
        requirement == NONE || self.0 & requirement.0 != 0
    }

    /// The one to suggest.
    pub fn first_name(self) -> &'static str {
        TABLE.get(self.0.trailing_zeros() as usize).map_or("", |row| row.0)
    }
}

impl BitOr for Extensions {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}
