//! The properties of a device that bear on compute kernels.

use ash::vk;

use crate::features::{Features, SUBGROUP_SIZE_CONTROL};

#[derive(Default)]
pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    /// All zero if the device has no control of subgroup sizes.
    pub sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
}

impl Properties {
    pub fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        features: &Features,
    ) -> Self {
        let Self { mut v11, mut v12, mut sizes, .. } = Self::default();
        let mut chain =
            vk::PhysicalDeviceProperties2::default().push_next(&mut v11).push_next(&mut v12);
        if features.has(SUBGROUP_SIZE_CONTROL, 0) {
            chain = chain.push_next(&mut sizes);
        }
        // SAFETY: the device knows every structure of the chain.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        Self { core: chain.properties, v11, v12, sizes }
    }
}
