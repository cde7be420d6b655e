//! Instances. Each reads the settings anew, and has one physical device.

use std::ffi::c_char;
use std::ptr;
use std::sync::Arc;

use ash::vk;
use spirula_base::Error;
use spirula_exec::{Settings, VULKAN_MINOR};

use super::guard::Caller;
use super::handle::{Handle, LoaderSlot, Out};
use super::pointers::{enumerate, fill, strings};
use super::{Allocator, Outcome, refuse};
use crate::identity::Identity;
use crate::identity::properties::text;
use crate::report::Reporter;

const EXTENSIONS: [(&str, u32); 6] = [
    ("VK_EXT_debug_utils", 2),
    ("VK_KHR_device_group_creation", 1),
    ("VK_KHR_external_fence_capabilities", 1),
    ("VK_KHR_external_memory_capabilities", 1),
    ("VK_KHR_external_semaphore_capabilities", 1),
    ("VK_KHR_get_physical_device_properties2", 2),
];

#[repr(C)]
pub struct Instance {
    loader: LoaderSlot,
    physical: Arc<Physical>,
}

#[repr(C)]
pub struct Physical {
    loader: LoaderSlot,
    pub settings: Arc<Settings>,
    pub reporter: Arc<Reporter>,
}

impl Caller for &Instance {}
impl Caller for &Physical {}

impl Physical {
    pub fn identity(&self) -> Identity<'_> {
        Identity(&self.settings.profile)
    }
}

pub unsafe fn create(
    info: *const vk::InstanceCreateInfo,
    _: Allocator,
    made: Out<Handle<Instance>>,
) -> Outcome {
    let is_offered = |name: &str| EXTENSIONS.iter().any(|it| it.0 == name);
    let extensions = strings((*info).pp_enabled_extension_names, (*info).enabled_extension_count);
    check_extensions(&extensions, is_offered)?;
    let failed = || refuse("start", vk::Result::ERROR_INITIALIZATION_FAILED);
    let settings = Settings::read(|name| std::env::var_os(name)).map_err(failed())?;
    let reporter = Reporter::new(&settings).map_err(failed())?.into();
    let physical =
        Physical { loader: LoaderSlot::default(), settings: settings.into(), reporter }.into();
    made.write(Handle::owning(Instance { loader: LoaderSlot::default(), physical }.into()));
    Ok(())
}

pub fn check_extensions(names: &[String], is_offered: impl Fn(&str) -> bool) -> Outcome {
    let Some(name) = names.iter().find(|name| !is_offered(name)) else { return Ok(()) };
    let cause = Error::unsupported(format!("{name} is asked for, but is not offered"));
    Err(refuse("enable an extension", vk::Result::ERROR_EXTENSION_NOT_PRESENT)(cause))
}

pub unsafe fn destroy(instance: Handle<Instance>, _: Allocator) {
    instance.take();
}

pub unsafe fn version(version: *mut u32) -> Outcome {
    *version = vk::make_api_version(0, 1, VULKAN_MINOR.into(), 0);
    Ok(())
}

pub unsafe fn extensions(
    layer: *const c_char,
    count: &mut u32,
    room: *mut vk::ExtensionProperties,
) -> Outcome {
    list_extensions(layer, count, room, EXTENSIONS)
}

pub unsafe fn list_extensions<'a>(
    layer: *const c_char,
    count: &mut u32,
    room: *mut vk::ExtensionProperties,
    all: impl IntoIterator<Item = (&'a str, u32)>,
) -> Outcome {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT);
    }
    let describe =
        |(name, spec_version)| vk::ExtensionProperties { extension_name: text(name), spec_version };
    enumerate(count, room, all.into_iter().map(describe), ptr::write)
}

pub unsafe fn layers(count: *mut u32, _: *mut vk::LayerProperties) -> Outcome {
    *count = 0;
    Ok(())
}

pub unsafe fn physical_devices(
    instance: &Instance,
    count: &mut u32,
    room: *mut Handle<Physical>,
) -> Outcome {
    enumerate(count, room, [Handle::borrowing(&instance.physical)], ptr::write)
}

pub unsafe fn device_groups(
    instance: &Instance,
    count: &mut u32,
    room: *mut vk::PhysicalDeviceGroupProperties,
) -> Outcome {
    let mut group =
        vk::PhysicalDeviceGroupProperties { physical_device_count: 1, ..Default::default() };
    group.physical_devices[0] = vk::Handle::from_raw(Handle::borrowing(&instance.physical).raw());
    enumerate(count, room, [group], fill)
}
