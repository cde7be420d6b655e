//! What `spirula exec` and the driver tell each other: [`Settings`] in the environment, and a
//! [`Journal`] in a file. A program has one of each, however many processes it starts.

#![forbid(unsafe_code)]

mod journal;
mod settings;

pub use journal::{Entry, Journal, Pipeline, Summary};
pub use settings::{Numbers, Pattern, Settings, variable};

/// The minor version of Vulkan that the driver has.
pub const VULKAN_MINOR: u8 = 3;
