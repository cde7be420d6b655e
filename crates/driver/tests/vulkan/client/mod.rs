//! A small Vulkan client, whose objects are destroyed with the [`Gpu`] that made them.

/// Calls Vulkan.
macro_rules! call {
    ($call:expr) => {
        // SAFETY: a test passes live handles, and structures that outlive the call. Those that break
        // a rule on purpose break one that the driver promises to survive.
        unsafe { $call }
    };
}

/// Creates an object, which lasts as long as `$gpu`.
macro_rules! create {
    ($gpu:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let handle = call!($gpu.$create(&$info, None)).unwrap();
        $gpu.defer(move |device| call!(device.$destroy(handle, None)));
        handle
    }};
}

mod commands;
mod device;
mod instance;
pub mod newer;
mod objects;

pub use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
pub use commands::{Batch, Commands, Dependency, Generation, PATIENCE};
pub use device::{Features, Gpu};
pub use instance::{Instance, Report, Settings};
pub use objects::{Buffer, Kernel, Memory, STORAGE, UNIFORM, compile};
pub use spirula_exec::variable;
