//! The engine that runs a kernel on a Vulkan device, of version 1.2 or later.
//!
//! The device gets the words that the author wrote. A driver may crash on what it does not
//! support, so the kernel and the dispatch are checked against the device first. The Vulkan loader
//! is opened at run time: building needs no SDK.

mod addresses;
mod descriptors;
mod features;
mod gpu;
mod instance;
mod memory;
mod needs;
mod pipeline;
mod profile;
mod properties;
mod support;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use spirula_base::Result;
use spirula_ir::Specialization;
use spirula_runtime::{Engine, Kernel, Pipeline, Profile};

use crate::gpu::Gpu;
use crate::needs::Needs;
use crate::pipeline::DevicePipeline;

/// An open Vulkan device.
pub struct Device(Arc<Gpu>);

impl Device {
    /// Opens the best device, or the one whose index or name `SPIRULA_VULKAN_DEVICE` gives.
    pub fn new() -> Result<Self> {
        Ok(Self(Arc::new(Gpu::open()?)))
    }

    /// The name that the driver gives the device.
    pub fn description(&self) -> &str {
        &self.0.support.name
    }

    /// What the device reports, for a CPU engine to imitate.
    pub fn profile(&self) -> Result<Profile> {
        self.0.profile()
    }
}

impl Engine for Device {
    fn name(&self) -> &'static str {
        "vulkan"
    }

    fn compile(
        &self,
        kernel: &Kernel,
        specialization: &Specialization,
    ) -> Result<Box<dyn Pipeline>> {
        let needs = Needs::of(kernel, specialization)?;
        self.0.support.check_kernel(&needs)?;
        Ok(Box::new(DevicePipeline::new(self.0.clone(), needs)))
    }
}
