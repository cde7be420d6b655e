//! What every engine shares: memory, dispatches, device profiles, worker threads and the [`Engine`] trait.
//!
//! This crate runs nothing itself. Its only `unsafe` code is in [`Memory`] and [`SharedWords`].

#![deny(unsafe_code)]

mod buffer;
mod control;
mod dispatch;
mod engine;
mod finding;
mod interface;
#[allow(unsafe_code)]
mod memory;
pub mod printf;
pub mod profile;
mod workers;

pub use buffer::Buffer;
pub use control::Control;
pub use dispatch::{Address, Dispatch, View};
pub use engine::{Engine, Kernel, Pipeline, Timing};
pub use finding::{Finding, FindingKind, Invocation, Severity};
pub use interface::{Binding, Bound, Interface};
pub use memory::{Memory, SharedWords};
pub use profile::Profile;
pub use workers::Workers;
