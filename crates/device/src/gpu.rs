//! The logical device: owns its objects, and runs commands on its queue.

use std::fmt::Display;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;
use spirula_base::{Error, Result};
use spirula_runtime::{Control, Profile, Timing};

use crate::instance::Instance;
use crate::properties::Properties;
use crate::support::Support;

/// How long a wait goes without a look at the [`Control`].
const POLL: Duration = Duration::from_millis(20);

pub struct Gpu {
    pub device: ash::Device,
    pub support: Support,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    physical: vk::PhysicalDevice,
    family: u32,
    queue: Mutex<vk::Queue>,
    /// Vulkan cannot stop a kernel. After a cancellation the device may run for ever, so nothing
    /// is destroyed or waited for.
    abandoned: AtomicBool,
    instance: ManuallyDrop<Instance>,
}

type Destructor<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// An object of a device, destroyed when it is dropped.
pub struct Owned<T: Copy> {
    pub handle: T,
    gpu: Arc<Gpu>,
    destroy: Destructor<T>,
}

pub trait Attempt<T> {
    /// Turns a failure into an error that says what could not be done.
    fn attempt(self, action: impl Display) -> Result<T>;
}

impl<T> Attempt<T> for VkResult<T> {
    fn attempt(self, action: impl Display) -> Result<T> {
        self.map_err(|code| Error::system(format!("Vulkan could not {action}: {code:?}")))
    }
}

impl Gpu {
    pub fn open() -> Result<Self> {
        let instance = Instance::new()?;
        let (physical, family) = instance.choose()?;
        // SAFETY: `choose` gives a device of this instance, and only one with Vulkan 1.2.
        let (properties, memory) = unsafe {
            (
                Properties::query(&instance.0, physical)?,
                instance.0.get_physical_device_memory_properties(physical),
            )
        };
        let (support, mut features) = (Support::of(&properties), properties.features);

        let names: Vec<_> = features.names.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let device = features.with_chain(|chain| {
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&names)
                .push_next(chain);
            // SAFETY: only what the device reported is enabled, and all of it outlives the call.
            unsafe { instance.0.create_device(physical, &info, None) }
        });
        let device = device.attempt(format_args!("open {}", support.name))?;
        // SAFETY: this queue was asked for above.
        let queue = Mutex::new(unsafe { device.get_device_queue(family, 0) });
        let (abandoned, instance) = (AtomicBool::new(false), ManuallyDrop::new(instance));
        Ok(Self { device, support, memory, physical, family, queue, abandoned, instance })
    }

    pub fn profile(&self) -> Result<Profile> {
        // SAFETY: this instance chose the device.
        unsafe { crate::profile::of(&self.instance.0, self.physical) }
    }

    /// # Safety
    /// `handle` is a new object of this device, and `destroy` is its destructor.
    pub unsafe fn own<T: Copy>(self: &Arc<Self>, handle: T, destroy: Destructor<T>) -> Owned<T> {
        Owned { handle, gpu: self.clone(), destroy }
    }

    /// Runs the commands that `record` gives, and times them from submission to completion.
    /// What they write is then visible to the host and to later commands.
    ///
    /// # Safety
    /// `record` records valid commands, on objects that outlive this call.
    pub unsafe fn execute(
        self: &Arc<Self>,
        control: &Control,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> Result<Timing> {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        control.check()?;
        if self.abandoned.load(Relaxed) {
            return Err(Error::system("the device may still be running a cancelled kernel")
                .with_help("open the device again"));
        }
        let device = &self.device;
        let (_pool, commands) = self.record(record).attempt("record commands")?;
        // SAFETY: the lock guards the queue, and the fence and the commands outlive the work.
        unsafe {
            let fence = device.create_fence(&Default::default(), None).attempt("make a fence")?;
            let fence = self.own(fence, ash::Device::destroy_fence);
            let batch = vk::SubmitInfo::default().command_buffers(&commands);
            Timing::of(|| {
                device.queue_submit(*queue, &[batch], fence.handle).attempt("submit commands")?;
                self.wait(&fence, control).inspect_err(|_| self.abandoned.store(true, Relaxed))
            })
        }
    }

    fn record(
        self: &Arc<Self>,
        record: impl FnOnce(&ash::Device, vk::CommandBuffer),
    ) -> VkResult<(Owned<vk::CommandPool>, Vec<vk::CommandBuffer>)> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let device = &self.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
        let stages = Stage::COMPUTE_SHADER | Stage::TRANSFER;
        // SAFETY: the pool is new, so no other thread uses it, and the calls are in Vulkan's order.
        unsafe {
            let pool = device.create_command_pool(&info, None)?;
            let pool = self.own(pool, ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool.handle)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(device, commands[0]);
            let (later, flags) = (stages | Stage::HOST, vk::DependencyFlags::empty());
            device.cmd_pipeline_barrier(commands[0], stages, later, flags, &[barrier], &[], &[]);
            device.end_command_buffer(commands[0])?;
            Ok((pool, commands))
        }
    }

    fn wait(&self, fence: &Owned<vk::Fence>, control: &Control) -> Result<()> {
        loop {
            // SAFETY: the fence is alive, and is this device's.
            match unsafe {
                self.device.wait_for_fences(&[fence.handle], true, POLL.as_nanos() as _)
            } {
                Err(vk::Result::TIMEOUT) => control.check()?,
                Err(vk::Result::ERROR_DEVICE_LOST) => {
                    return Err(Error::system(format!("{} was lost", self.support.name))
                        .with_note("a driver gives up on a kernel that faults or runs too long"));
                }
                done => return done.attempt("wait for the device"),
            }
        }
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if !*self.abandoned.get_mut() {
            // SAFETY: the device is idle, and each of its objects held it alive until it was destroyed.
            unsafe {
                self.device.destroy_device(None);
                ManuallyDrop::drop(&mut self.instance);
            }
        }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.gpu.abandoned.load(Relaxed) {
            // SAFETY: `own` was given the right destructor, and all work on the object has finished.
            unsafe { (self.destroy)(&self.gpu.device, self.handle, None) }
        }
    }
}
