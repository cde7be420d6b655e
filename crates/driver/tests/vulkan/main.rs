//! The driver as a Vulkan program sees it. What is expected comes from the specification and
//! `docs/driver.md`.
//!
//! The tests call the driver directly. With `SPIRULA_TEST_LOADER` set they go through Vulkan's loader,
//! for which `VK_DRIVER_FILES` must name the driver, and the correct clients must satisfy the
//! validation layer. `SPIRULA_TEST_SECONDS` lengthens the stress test, which must then run alone.

#![cfg(target_os = "linux")]

#[macro_use]
mod client;

mod captures;
mod commands;
mod cooperative;
mod descriptors;
mod failures;
mod hazards;
mod identity;
mod memory;
mod pipelines;
mod sequence;
mod stress;
mod synchronization;
mod tensors;
