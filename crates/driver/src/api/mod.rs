//! The entry points.
//!
//! # Safety
//!
//! An `unsafe fn` here that states no precondition of its own has this one: its arguments are, or
//! are parts of, those of a command that keeps to Vulkan's valid usage. So its handles are live objects
//! of their type, its pointers lead to as many items as their counts say, and a chained structure is
//! what its type says. No handle or reference that is made from them is kept past the command. Each
//! parameter of a function in `table` has the layout of Vulkan's.

#![allow(unsafe_op_in_unsafe_fn, clippy::too_many_arguments)]

mod barriers;
mod commands;
mod conversions;
mod debug;
mod descriptors;
mod device;
mod features;
mod floats;
mod guard;
mod handle;
mod instance;
mod matrices;
mod memory;
mod pipelines;
mod pointers;
mod private_data;
mod properties;
mod queries;
mod queues;
mod signals;
mod table;
mod tensors;
mod transfers;

use ash::vk;
use spirula_base::Error;

pub use self::table::vk_icdGetInstanceProcAddr;
use crate::report::refusal;
use crate::schedule::Lost;

/// `Err` is any code but `VK_SUCCESS`.
type Outcome = Result<(), vk::Result>;

/// `VkAllocationCallbacks`, which a driver need not use.
type Allocator = *const std::ffi::c_void;

impl From<Lost> for vk::Result {
    fn from(_: Lost) -> Self {
        Self::ERROR_DEVICE_LOST
    }
}

/// Says why, and gives the code.
fn refuse(what: &str, code: vk::Result) -> impl FnOnce(Error) -> vk::Result {
    move |cause| {
        refusal(what, &cause);
        code
    }
}
