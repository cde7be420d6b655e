//! A Vulkan driver for compute, whose device is spirula's CPU engines.
//!
//! | Module | Job |
//! |---|---|
//! | `api` | The entry points. They turn the program's structures into the types below, and hold all the `unsafe` code |
//! | `identity` | What the device says that it is and has, from a profile |
//! | `memory`, `descriptors`, `pipeline`, `query`, `signal` | The objects |
//! | `command`, `recorder` | What a command buffer holds |
//! | `order` | What is ordered before what, and the plan that follows from the queues' submissions |
//! | `schedule` | Where the host's threads meet the one that runs the plan |
//! | `runner`, `launch`, `transfer`, `conversion` | Runs the commands, one at a time, each dispatch on all threads |
//! | `hazard`, `report` | Finds the accesses that lack a barrier, and tells the user |
//!
//! Whatever a command needs, it holds a count of. So a program that destroys an object too soon
//! gets a message, or its results, and never a crash.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod api;
mod command;
mod conversion;
mod descriptors;
mod gpu;
mod hazard;
mod identity;
mod launch;
mod memory;
mod order;
mod pipeline;
mod query;
mod recorder;
mod report;
mod runner;
mod schedule;
mod signal;
mod transfer;

pub use api::vk_icdGetInstanceProcAddr;
