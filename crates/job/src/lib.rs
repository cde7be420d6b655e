//! Job files and their arrays.
//!
//! A [`Job`] is what the user wrote. [`Job::load`] joins it with the [`Reflection`] of a kernel, and
//! gives the buffers and constants of one dispatch, which can then be checked and saved. A
//! [`call::Call`] is one dispatch too, on arrays that its caller has in memory.
//!
//! This crate knows no engine. It never holds a second copy of a buffer: files are streamed.

#![forbid(unsafe_code)]

mod arguments;
mod array;
pub mod call;
mod capture;
mod compare;
mod contents;
mod divergence;
mod dtype;
mod fit;
mod folder;
mod job;
mod load;
mod origin;
mod output;
mod profile;
mod push;
mod read;
mod reflect;
mod save;
mod write;

pub use arguments::{Argument, Arguments, Part};
pub use capture::Capture;
pub use compare::{Comparison, Difference, Miss};
pub use contents::Contents;
pub use divergence::Divergence;
pub use dtype::{Dtype, Number};
pub use job::{BufferSpec, Data, Initial, Job, Push, Slot, Tolerance, ViewSpec, split_define};
pub use load::{Loaded, LoadedBuffer};
pub use origin::{Given, Origin, file_error};
pub use output::{check_output, replaces, write_file};
pub use profile::find_profile;
pub use reflect::Reflection;
pub use spirula_base::unknown;
pub use write::Rewritten;
