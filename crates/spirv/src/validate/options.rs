//! The environment to validate for, and the rules that a device's features relax.

use std::fmt;
use std::str::FromStr;

use spirula_base::{Error, Result};

use crate::Version;

/// The API that consumes a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// None in particular: the rules of SPIR-V alone.
    Universal,
    /// Vulkan 1.`minor`.
    Vulkan {
        minor: u8,
    },
    OpenCl,
    OpenGl,
}

/// What `--target-env` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Environment {
    pub name: &'static str,
    pub client: Client,
    /// The newest version of SPIR-V that it takes.
    pub version: Version,
}

const fn environment(name: &'static str, client: Client, minor: u8) -> Environment {
    Environment { name, client, version: Version::new(1, minor) }
}

impl Environment {
    pub const UNIVERSAL: Self = environment("spv1.6", Client::Universal, 6);
    pub const VULKAN: Self = environment("vulkan1.4", Client::Vulkan { minor: 4 }, 6);

    pub const ALL: &[Self] = &[
        environment("vulkan1.0", Client::Vulkan { minor: 0 }, 0),
        environment("vulkan1.1", Client::Vulkan { minor: 1 }, 3),
        environment("vulkan1.1spv1.4", Client::Vulkan { minor: 1 }, 4),
        environment("vulkan1.2", Client::Vulkan { minor: 2 }, 5),
        environment("vulkan1.3", Client::Vulkan { minor: 3 }, 6),
        Self::VULKAN,
        environment("spv1.0", Client::Universal, 0),
        environment("spv1.1", Client::Universal, 1),
        environment("spv1.2", Client::Universal, 2),
        environment("spv1.3", Client::Universal, 3),
        environment("spv1.4", Client::Universal, 4),
        environment("spv1.5", Client::Universal, 5),
        Self::UNIVERSAL,
        environment("opencl1.2", Client::OpenCl, 0),
        environment("opencl1.2embedded", Client::OpenCl, 0),
        environment("opencl2.0", Client::OpenCl, 0),
        environment("opencl2.0embedded", Client::OpenCl, 0),
        environment("opencl2.1", Client::OpenCl, 0),
        environment("opencl2.1embedded", Client::OpenCl, 0),
        environment("opencl2.2", Client::OpenCl, 2),
        environment("opencl2.2embedded", Client::OpenCl, 2),
        environment("opengl4.0", Client::OpenGl, 0),
        environment("opengl4.1", Client::OpenGl, 0),
        environment("opengl4.2", Client::OpenGl, 0),
        environment("opengl4.3", Client::OpenGl, 0),
        environment("opengl4.5", Client::OpenGl, 0),
    ];

    /// Whether this is Vulkan 1.`least` or later.
    pub(super) fn is_vulkan_from(self, least: u8) -> bool {
        matches!(self.client, Client::Vulkan { minor } if minor >= least)
    }
}

impl Default for Environment {
    fn default() -> Self {
        Self::UNIVERSAL
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl FromStr for Environment {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.iter().copied().find(|known| known.name == name).ok_or_else(|| {
            Error::usage(format!("unknown target `{name}`")).with_help(
                "the targets are spv1.0 to spv1.6, vulkan1.0 to vulkan1.4, vulkan1.1spv1.4, \
                 opencl1.2 to opencl2.2, and opengl4.0 to opengl4.5",
            )
        })
    }
}

/// Which of Vulkan's features for laying out blocks are on.
#[derive(Clone, Copy, Debug, Default)]
pub struct BlockLayout {
    /// Always so from Vulkan 1.1.
    pub relaxed: bool,
    pub uniform_standard: bool,
    pub scalar: bool,
    pub workgroup_scalar: bool,
    /// Checks no offset or stride at all.
    pub skip: bool,
}

/// The default is SPIR-V's table of universal limits.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub struct_members: u32,
    pub struct_depth: u32,
    pub local_variables: u32,
    pub global_variables: u32,
    pub switch_branches: u32,
    pub function_arguments: u32,
    pub control_flow_depth: u32,
    pub access_chain_indexes: u32,
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_arguments: 255,
            control_flow_depth: 1023,
            access_chain_indexes: 255,
            id_bound: 4_194_303,
        }
    }
}

/// How to validate. The default is that of spirv-val.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValidateOptions {
    pub environment: Environment,
    pub layout: BlockLayout,
    pub limits: Limits,
    /// Lets variables hold, and functions return, logical pointers.
    pub relax_logical_pointer: bool,
    /// Lets a store's struct be another type with the same members.
    pub relax_struct_store: bool,
    /// Allows what HLSL compilers emit before they inline: pointers to any place as arguments,
    /// and opaque types in structs.
    pub before_hlsl_legalization: bool,
    /// Always so from Vulkan 1.3.
    pub allow_local_size_id: bool,
    pub allow_offset_texture_operand: bool,
    /// Lets bit fields and counts work on integers of any width.
    pub allow_any_bitwise_width: bool,
}

impl ValidateOptions {
    /// The newest Vulkan, on a device with every feature that relaxes a rule.
    pub fn lenient_vulkan() -> Self {
        Self {
            environment: Environment::VULKAN,
            layout: BlockLayout { scalar: true, workgroup_scalar: true, ..BlockLayout::default() },
            allow_offset_texture_operand: true,
            allow_any_bitwise_width: true,
            ..Self::default()
        }
    }
}
