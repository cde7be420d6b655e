//! What every engine shares: memory, dispatches, device profiles, worker threads and the [`Engine`] trait.
//!
//! This crate runs nothing itself. Its only `unsafe` code is in `memory`.

#![deny(unsafe_code)]

mod buffer;
mod control;
mod dispatch;
mod engine;
mod finding;
mod footprint;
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
pub use footprint::{Footprint, Touch, TouchKind};
pub use interface::{Binding, Bound, ELEMENT_LIMIT, Interface};
pub use memory::{Memory, SharedBytes, SharedWords};
pub use profile::Profile;
pub use workers::Workers;
