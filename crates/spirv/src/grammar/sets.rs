//! Which extended instruction set an `OpExtInstImport` names. The grammar files do not say.

use super::Table;
use super::extended::*;

macro_rules! sets {
    ($($variant:ident $name:literal $instructions:ty;)*) => {
        /// An extended instruction set.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ExtSet {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
            /// Any other set whose name starts with `NonSemantic.`
            OtherNonSemantic,
            Other,
        }

        /// A name that ends in a dot is followed by a version.
        const NAMES: &[(ExtSet, &str)] = &[$((ExtSet::$variant, $name)),*];

        impl ExtSet {
            /// The set's instructions, if the grammar has them.
            pub fn table(self) -> Option<&'static Table> {
                match self {
                    $(Self::$variant => Some(<$instructions>::table()),)*
                    Self::OtherNonSemantic | Self::Other => None,
                }
            }
        }
    };
}

sets! {
    Glsl "GLSL.std.450" glsl_std_450::GlslStd450;
    OpenCl "OpenCL.std" opencl_std_100::OpenclStd100;
    DebugInfo "DebugInfo" debuginfo::Debuginfo;
    OpenClDebugInfo "OpenCL.DebugInfo.100" opencl_debuginfo_100::OpenclDebuginfo100;
    ShaderDebugInfo "NonSemantic.Shader.DebugInfo." nonsemantic_shader_debuginfo::NonsemanticShaderDebuginfo;
    GraphDebugInfo "NonSemantic.Graph.DebugInfo." nonsemantic_graph_debuginfo::NonsemanticGraphDebuginfo;
    DebugPrintf "NonSemantic.DebugPrintf" nonsemantic_debugprintf::NonsemanticDebugprintf;
    DebugBreak "NonSemantic.DebugBreak" nonsemantic_debugbreak::NonsemanticDebugbreak;
    ClspvReflection "NonSemantic.ClspvReflection." nonsemantic_clspvreflection::NonsemanticClspvreflection;
    VkspReflection "NonSemantic.VkspReflection." nonsemantic_vkspreflection::NonsemanticVkspreflection;
    AmdGcnShader "SPV_AMD_gcn_shader" spv_amd_gcn_shader::SpvAmdGcnShader;
    AmdShaderBallot "SPV_AMD_shader_ballot" spv_amd_shader_ballot::SpvAmdShaderBallot;
    AmdExplicitVertexParameter "SPV_AMD_shader_explicit_vertex_parameter" spv_amd_shader_explicit_vertex_parameter::SpvAmdShaderExplicitVertexParameter;
    AmdTrinaryMinMax "SPV_AMD_shader_trinary_minmax" spv_amd_shader_trinary_minmax::SpvAmdShaderTrinaryMinmax;
    Tosa "TOSA.001000.1" tosa_001000_1::Tosa0010001;
    ArmMotionEngine "Arm.MotionEngine.100" arm_motion_engine_100::ArmMotionEngine100;
    ArmExperimentalMl "Arm.ExperimentalMLOperations." arm_experimental_ml_operations::ArmExperimentalMlOperations;
}

const NON_SEMANTIC: &str = "NonSemantic.";

impl ExtSet {
    /// The set that `OpExtInstImport` imports under `name`.
    pub fn named(name: &str) -> Self {
        let matches =
            |known: &str| name == known || known.ends_with('.') && name.starts_with(known);
        match NAMES.iter().find(|(_, known)| matches(known)) {
            Some(&(set, _)) => set,
            None if name.starts_with(NON_SEMANTIC) => Self::OtherNonSemantic,
            None => Self::Other,
        }
    }

    /// Whether the set's instructions can be removed without changing what a module does.
    pub fn is_non_semantic(self) -> bool {
        self == Self::OtherNonSemantic
            || NAMES.iter().any(|&(set, name)| set == self && name.starts_with(NON_SEMANTIC))
    }
}
