//! What the device says that it is and has. The profile decides all that a kernel can tell, and
//! the rest is the driver's own. Nothing of graphics or images is offered.

pub mod matrices;
pub mod properties;
#[rustfmt::skip]
#[path = "../generated/registry.rs"]
pub mod registry;

use ash::vk;
use spirula_exec::VULKAN_MINOR;
use spirula_runtime::Profile;
use spirula_runtime::profile::{DeviceType, MatrixScope};

/// Every profile has these, if it has their extension.
const OWN_FEATURES: &str = "robustBufferAccess robustBufferAccess2 nullDescriptor \
    descriptorBindingUniformBufferUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind \
    descriptorBindingInlineUniformBlockUpdateAfterBind descriptorBindingStorageTensorUpdateAfterBind \
    descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound \
    descriptorBindingVariableDescriptorCount inlineUniformBlock scalarBlockLayout \
    uniformBufferStandardLayout workgroupMemoryExplicitLayoutScalarBlockLayout hostQueryReset \
    timelineSemaphore synchronization2 privateData pipelineCreationCacheControl subgroupSizeControl \
    computeFullSubgroups subgroupBroadcastDynamicId shaderMaximalReconvergence \
    shaderSubgroupUniformControlFlow shaderRelaxedExtendedInstruction shaderSubgroupRotateClustered \
    cooperativeMatrixRobustBufferAccess cooperativeMatrixProperties2 tensors";

#[derive(Clone, Copy)]
pub struct Identity<'a>(pub &'a Profile);

impl Identity<'_> {
    /// No program takes it for the real thing.
    pub fn name(self) -> String {
        let Profile { name, description, .. } = self.0;
        match description.split(',').next().unwrap_or_default() {
            _ if *name == Profile::everything().name => "spirula".into(),
            "" => format!("spirula as {name}"),
            model => format!("spirula as {name} ({model})"),
        }
    }

    pub fn api_version(self) -> u32 {
        vk::make_api_version(0, 1, self.0.vulkan.0.min(VULKAN_MINOR).into(), 0)
    }

    pub fn device_type(self) -> vk::PhysicalDeviceType {
        match self.0.device_type {
            DeviceType::Other => vk::PhysicalDeviceType::OTHER,
            DeviceType::Integrated => vk::PhysicalDeviceType::INTEGRATED_GPU,
            DeviceType::Discrete => vk::PhysicalDeviceType::DISCRETE_GPU,
            DeviceType::Virtual => vk::PhysicalDeviceType::VIRTUAL_GPU,
            DeviceType::Cpu => vk::PhysicalDeviceType::CPU,
        }
    }

    /// Each with its revision.
    pub fn extensions(self) -> impl Iterator<Item = (&'static str, u32)> {
        let is_offered = move |&&(name, _, core, _): &&(&str, u32, Option<u8>, &str)| {
            !Profile::everything().has_extension(name)
                || self.0.has_extension(name)
                || core.is_some_and(|core| core <= self.0.vulkan.0)
        };
        registry::EXTENSIONS.iter().filter(is_offered).map(|&(name, revision, ..)| (name, revision))
    }

    pub fn has_extension(self, name: &str) -> bool {
        self.extensions().any(|(offered, _)| offered == name)
    }

    /// The members of a structure of features, each with whether the device has it.
    pub fn features(
        self,
        structure: vk::StructureType,
    ) -> Option<impl Iterator<Item = (&'static str, bool)>> {
        let &(_, extension, members) =
            registry::FEATURES.iter().find(|it| it.0 == structure.as_raw())?;
        let is_offered = extension.is_none_or(|name| self.has_extension(name));
        Some(members.split(' ').map(move |name| (name, is_offered && self.has_feature(name))))
    }

    pub fn has_feature(self, name: &str) -> bool {
        match name {
            _ if Profile::everything().has_feature(name) => self.0.has_feature(name),
            "cooperativeMatrixWorkgroupScope" => {
                self.matrices().iter().any(|it| it.scope == MatrixScope::Workgroup)
            }
            "cooperativeMatrixFlexibleDimensions" => {
                self.matrices().iter().any(|it| it.multiples_up_to.is_some())
            }
            // Loads, stores and exchanges come with any other atomic of their type.
            _ if name.contains("Float") && name.ends_with("Atomics") => {
                ["AtomicAdd", "AtomicMinMax"]
                    .iter()
                    .any(|other| self.has_feature(&name.replace("Atomics", other)))
            }
            _ => OWN_FEATURES.split_whitespace().any(|own| own == name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_one_of_vulkan() {
        let members = Vec::from_iter(registry::FEATURES.iter().flat_map(|it| it.2.split(' ')));
        OWN_FEATURES.split_whitespace().for_each(|name| assert!(members.contains(&name), "{name}"));
        for name in Profile::everything().extensions.iter().flatten() {
            assert!(Identity(Profile::everything()).has_extension(name), "{name}");
        }
    }
}
