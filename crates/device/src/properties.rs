//! What a device reports that bears on compute kernels.

use ash::vk;
use spirula_base::Result;

use crate::features::{Features, SUBGROUP_SIZE_CONTROL};
use crate::gpu::Attempt;
use crate::instance::VULKAN_1_4;

pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    /// All zero if the device has no control of subgroup sizes.
    pub sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    /// The version of Vulkan 1 that both it and the instance have.
    pub minor: u32,
    pub extensions: Vec<vk::ExtensionProperties>,
    pub features: Features,
}

impl Properties {
    /// # Safety
    /// `device` is one of `instance`, and has Vulkan 1.2.
    pub unsafe fn query(instance: &ash::Instance, device: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (core, extensions) = unsafe {
            (
                instance.get_physical_device_properties(device),
                instance.enumerate_device_extension_properties(device),
            )
        };
        let extensions = extensions.attempt("list the device's extensions")?;
        let minor = vk::api_version_minor(core.api_version.min(VULKAN_1_4));
        // SAFETY: the caller's promise, and these are the device's own version and extensions.
        let features = unsafe { Features::query(instance, device, minor, &extensions) };

        let mut v11 = vk::PhysicalDeviceVulkan11Properties::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Properties::default();
        let mut sizes = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        if features.has(SUBGROUP_SIZE_CONTROL, 0) {
            chain = chain.push_next(&mut sizes);
        }
        // SAFETY: the device knows every structure of the chain.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        Ok(Self { core, v11, v12, sizes, minor, extensions, features })
    }

    /// Whether a compute pipeline can ask for a subgroup size.
    pub fn sets_subgroup_size(&self) -> bool {
        self.sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE)
    }
}
