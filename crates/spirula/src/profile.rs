//! The device that a CPU engine imitates.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::{Error, Result};

/// A device's subgroup size, limits and extensions, and how it gives the elements of a cooperative
/// matrix to invocations. It is cheap to clone.
///
/// `Display` gives the text of its file.
#[derive(Clone)]
pub struct Profile(pub(crate) Arc<spirula_runtime::Profile>);

impl Profile {
    /// The built-in profile with this name, such as `nvidia`, or else the profile in this file.
    pub fn load(name_or_path: impl AsRef<Path>) -> Result<Self> {
        spirula_job::find_profile(name_or_path.as_ref()).map(|it| Self(it.into())).map_err(Error)
    }

    /// Every built-in profile, from `default` on.
    pub fn built_in() -> impl Iterator<Item = Self> {
        spirula_runtime::Profile::built_in().map(|profile| Self(profile.clone().into()))
    }

    /// The profile of the device that [`EngineKind::Vulkan`](crate::EngineKind::Vulkan) runs on.
    pub fn of_device() -> Result<Self> {
        let profile = spirula_device::Device::new().and_then(|device| device.profile());
        profile.map(|profile| Self(profile.into())).map_err(Error)
    }

    /// What reports call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The size of its subgroups, where a pipeline asks for none.
    pub fn subgroup_size(&self) -> u32 {
        self.0.subgroup_size
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_toml())
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile").field("name", &self.name()).finish_non_exhaustive()
    }
}
