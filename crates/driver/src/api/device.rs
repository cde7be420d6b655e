//! Logical devices.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use ash::vk;
use spirula_base::Error;

use super::floats::with_default_modes;
use super::guard::Caller;
use super::handle::{Handle, LoaderSlot, Out};
use super::instance::{Physical, check_extensions};
use super::pointers::strings;
use super::private_data::PrivateData;
use super::queues::Queue;
use super::{Allocator, Outcome, features, refuse};
use crate::gpu::Gpu;
use crate::identity::registry::{CORE_COMMANDS, EXTENSIONS};
use crate::order::QUEUES;

#[repr(C)]
pub struct Device {
    loader: LoaderSlot,
    pub gpu: Arc<Gpu>,
    pub queues: [Arc<Queue>; QUEUES],
    /// Those that the program enabled.
    extensions: Vec<String>,
    pub private_data: PrivateData,
    pub pipelines_made: AtomicU64,
}

impl Caller for &Device {
    fn fail(self, cause: &Error) {
        self.gpu.lose(cause);
    }
}

impl Device {
    /// Whether a command is of the core, of an extension that is enabled, or of the instance's one that has any.
    pub fn has_command(&self, name: &str) -> bool {
        let enabled = EXTENSIONS.iter().filter(|row| self.extensions.iter().any(|it| it == row.0));
        let mut commands =
            enabled.map(|row| row.3).chain([CORE_COMMANDS]).flat_map(|all| all.split(' '));
        commands.any(|it| it == name) || name.contains("DebugUtils")
    }

    pub fn hand_out<T>(&self, object: impl Into<Arc<T>>, made: Out<Handle<T>>) -> Outcome {
        self.private_data.forget(made.write(Handle::owning(object.into())).raw());
        Ok(())
    }
}

pub unsafe fn create(
    physical: &Physical,
    info: &vk::DeviceCreateInfo,
    _: Allocator,
    made: Out<Handle<Device>>,
) -> Outcome {
    let extensions = strings(info.pp_enabled_extension_names, info.enabled_extension_count);
    check_extensions(&extensions, |name| physical.identity().has_extension(name))?;
    features::check(physical, info)?;
    let gpu = with_default_modes(|| Gpu::new(physical.settings.clone(), physical.reporter.clone()));
    let gpu =
        Arc::new(gpu.map_err(refuse("create a device", vk::Result::ERROR_INITIALIZATION_FAILED))?);
    let queues = std::array::from_fn(|index| Queue::new(gpu.clone(), index).into());
    let (loader, private_data, pipelines_made) = Default::default();
    made.write(Handle::owning(
        Device { loader, gpu, queues, extensions, private_data, pipelines_made }.into(),
    ));
    Ok(())
}

pub unsafe fn destroy(device: Handle<Device>, _: Allocator) {
    if let Some(device) = device.take() {
        device.gpu.abandon();
        device.gpu.schedule.wait_for_runner();
    }
}

pub fn wait_idle(device: &Device) -> Outcome {
    Ok(device.gpu.wait_idle(0..QUEUES)?)
}

pub fn peer_memory(_: &Device, _: u32, _: u32, _: u32, features: Out<vk::PeerMemoryFeatureFlags>) {
    features.write(vk::PeerMemoryFeatureFlags::COPY_DST);
}
