//! A device with every feature that the tests use, and the objects to destroy before it.

use std::ffi::CStr;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::{mem, thread};

use ash::{ext, khr, vk};

use super::{Instance, Report, Settings, newer};

type Cleanup = Box<dyn FnOnce(&ash::Device) + Send>;

/// The core features that a device has.
pub struct Features {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

struct Device {
    raw: ash::Device,
    queues: [Mutex<vk::Queue>; 4],
}

/// The fields are dropped in their order.
pub struct Gpu {
    objects: Objects,
    pub instance: Arc<Instance>,
    pub pool: vk::CommandPool,
}

struct Objects {
    cleanups: Mutex<Vec<Cleanup>>,
    device: Arc<Device>,
}

impl Features {
    pub fn of(instance: &Instance) -> Self {
        Self {
            v10: call!(instance.get_physical_device_features(instance.physical)),
            v11: instance.more_features(),
            v12: instance.more_features(),
            v13: instance.more_features(),
        }
    }

    /// A device with these features, and these extensions with all of theirs.
    pub fn create_device(
        mut self,
        instance: &Instance,
        extensions: &[&CStr],
    ) -> Result<ash::Device, vk::Result> {
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0; 4])];
        let names = Vec::from_iter(extensions.iter().map(|name| name.as_ptr()));
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .enabled_features(&self.v10)
            .push_next(&mut self.v11)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        macro_rules! with {
            ($extension:expr, $features:ty) => {
                let mut features: $features;
                if extensions.contains(&$extension) {
                    features = instance.more_features();
                    info = info.push_next(&mut features);
                }
            };
        }
        with!(ext::robustness2::NAME, vk::PhysicalDeviceRobustness2FeaturesEXT);
        with!(khr::cooperative_matrix::NAME, vk::PhysicalDeviceCooperativeMatrixFeaturesKHR);
        with!(newer::TENSORS, newer::TensorFeatures);
        with!(newer::VECTORS, newer::VectorFeatures);
        call!(instance.create_device(instance.physical, &info, None))
    }
}

impl Gpu {
    pub fn new() -> Self {
        Self::with(&[], &[])
    }

    pub fn with(settings: Settings, extensions: &[&CStr]) -> Self {
        Self::on(Instance::new(settings), extensions)
    }

    /// For a client that may be wrong on purpose.
    pub fn unvalidated(settings: Settings, extensions: &[&CStr]) -> Self {
        Self::on(Instance::create(settings, false, &[]).unwrap(), extensions)
    }

    fn on(instance: Instance, extensions: &[&CStr]) -> Self {
        let raw = Features::of(&instance).create_device(&instance, extensions).unwrap();
        let queues = [0, 1, 2, 3].map(|index| Mutex::new(call!(raw.get_device_queue(0, index))));
        Self::sharing(Arc::new(Device { raw, queues }), Arc::new(instance))
    }

    fn sharing(device: Arc<Device>, instance: Arc<Instance>) -> Self {
        let objects = Objects { cleanups: Mutex::default(), device };
        let mut this = Self { objects, instance, pool: vk::CommandPool::null() };
        let info = vk::CommandPoolCreateInfo::default()
            .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
        this.pool = create!(this, create_command_pool, destroy_command_pool, info);
        this
    }

    /// The same device, with objects and a command pool of its own.
    pub fn scope(&self) -> Self {
        Self::sharing(self.objects.device.clone(), self.instance.clone())
    }

    pub fn defer(&self, cleanup: impl FnOnce(&ash::Device) + Send + 'static) {
        self.objects.cleanups.lock().unwrap().push(Box::new(cleanup));
    }

    /// Leaves the objects so far to the test, or to the end of the device.
    pub fn disown(&self) {
        self.objects.cleanups.lock().unwrap().clear();
    }

    pub fn on_queue<T>(&self, index: usize, work: impl FnOnce(vk::Queue) -> T) -> T {
        work(*self.objects.device.queues[index].lock().unwrap())
    }

    pub fn name(&self, object: impl vk::Handle, name: &CStr) {
        let info =
            vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(name);
        let utils = ext::debug_utils::Device::new(&self.instance, self);
        call!(utils.set_debug_utils_object_name(&info)).unwrap();
    }

    /// Destroys everything, so that the journal is whole.
    pub fn finish(self) -> Report {
        drop(self.objects);
        Arc::into_inner(self.instance).expect("no scope is left").finish()
    }
}

// After a failure, work may be pending that never ends, so nothing is destroyed.
impl Drop for Objects {
    fn drop(&mut self) {
        if !thread::panicking() {
            let cleanups = mem::take(self.cleanups.get_mut().unwrap());
            cleanups.into_iter().rev().for_each(|cleanup| cleanup(&self.device.raw));
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if !thread::panicking() {
            call!(self.raw.destroy_device(None));
        }
    }
}

impl Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.objects.device.raw
    }
}
