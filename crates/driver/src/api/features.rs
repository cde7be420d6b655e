//! Features and extensions. A structure of features is its header and a row of booleans.

use std::ffi::{c_char, c_void};

use ash::vk;
use spirula_base::Error;

use super::handle::Out;
use super::instance::{Physical, list_extensions};
use super::pointers::chain;
use super::{Outcome, refuse};

pub unsafe fn extensions(
    physical: &Physical,
    layer: *const c_char,
    count: &mut u32,
    room: *mut vk::ExtensionProperties,
) -> Outcome {
    list_extensions(layer, count, room, physical.identity().extensions())
}

pub unsafe fn first(physical: &Physical, features: Out<vk::PhysicalDeviceFeatures>) {
    let mut wrapped = vk::PhysicalDeviceFeatures2::default();
    all(physical, (&raw mut wrapped).cast());
    features.write(wrapped.features);
}

pub unsafe fn all(physical: &Physical, structures: *mut c_void) {
    members(physical, structures).for_each(|(flag, _, is_offered)| *flag = is_offered.into());
}

/// Fails unless the device has all the features that this asks for.
pub unsafe fn check(physical: &Physical, info: &vk::DeviceCreateInfo) -> Outcome {
    let features = info.p_enabled_features.as_ref().copied().unwrap_or_default();
    let wrapped = vk::PhysicalDeviceFeatures2 {
        features,
        p_next: info.p_next.cast_mut(),
        ..Default::default()
    };
    let lacking = members(physical, (&raw const wrapped).cast())
        .filter(|&(flag, _, is_offered)| *flag != 0 && !is_offered);
    let lacking = Vec::from_iter(lacking.map(|(_, name, _)| name));
    if lacking.is_empty() {
        return Ok(());
    }
    let cause = Error::unsupported(format!(
        "features are asked for that are not offered: {}",
        lacking.join(", ")
    ));
    Err(refuse("create a device", vk::Result::ERROR_FEATURE_NOT_PRESENT)(cause))
}

/// Each feature in a chain, its name, and whether the device has it.
unsafe fn members(
    physical: &Physical,
    first: *const c_void,
) -> impl Iterator<Item = (*mut vk::Bool32, &'static str, bool)> {
    chain(first).flat_map(move |structure| {
        let (flags, members) = (
            structure.add(1).cast::<vk::Bool32>(),
            physical.identity().features((*structure).s_type),
        );
        members
            .into_iter()
            .flatten()
            .enumerate()
            .map(move |(index, (name, has))| (flags.add(index), name, has))
    })
}
