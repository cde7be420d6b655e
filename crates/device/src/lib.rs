//! The engine that runs a kernel on a Vulkan device, of version 1.2 or later.
//!
//! The device gets the words that the author wrote, unless it lacks a machine-learning extension
//! that they use. A driver may crash on what it does not support, so the kernel and the dispatch
//! are checked against the device first. The Vulkan loader is opened at run time: building needs
//! no SDK.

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
pub use crate::instance::Candidate;
use crate::instance::Instance;
use crate::needs::Needs;
use crate::pipeline::DevicePipeline;

/// An open Vulkan device.
pub struct Device {
    gpu: Arc<Gpu>,
    lowers: bool,
}

impl Device {
    /// Opens the best device, or the one whose index or name `SPIRULA_VULKAN_DEVICE` gives.
    pub fn new() -> Result<Self> {
        Ok(Self { gpu: Arc::new(Gpu::open()?), lowers: true })
    }

    /// Every device that the loader lists, in its order. It is an error if there is none.
    pub fn candidates() -> Result<Vec<Candidate>> {
        Instance::new()?.devices().map(|(_, candidates)| candidates)
    }

    /// The same device, given every kernel as it was written.
    pub fn without_lowering(self) -> Self {
        Self { lowers: false, ..self }
    }

    /// The name that the driver gives the device.
    pub fn description(&self) -> &str {
        &self.gpu.support.name
    }

    fn compile_as_it_is(
        &self,
        kernel: &Kernel,
        choices: &Specialization,
    ) -> Result<Box<dyn Pipeline>> {
        let needs = Needs::of(kernel, choices)?;
        self.gpu.support.check_kernel(&needs)?;
        Ok(Box::new(DevicePipeline::new(self.gpu.clone(), needs)))
    }

    /// What the device reports, for a CPU engine to imitate.
    pub fn profile(&self) -> Result<Profile> {
        self.gpu.profile()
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
        if !self.lowers {
            return self.compile_as_it_is(kernel, specialization);
        }
        let mut device = self.profile()?;
        device
            .extensions
            .iter_mut()
            .for_each(|names| names.retain(|name| features::is_enabled(name)));
        let device = Some(&device);
        if spirula_lower::changes(kernel, specialization, device)?.is_empty() {
            return self.compile_as_it_is(kernel, specialization);
        }
        let lowered = spirula_lower::lower(kernel, specialization, device)?;
        Ok(Box::new(
            lowered.compile(specialization, |kernel, choices| {
                self.compile_as_it_is(kernel, choices)
            })?,
        ))
    }
}
