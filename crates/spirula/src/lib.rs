//! Runs GPU compute kernels on a machine with no GPU.
//!
//! An [`Engine`] compiles a [`Kernel`] into a [`Pipeline`], which runs any number of
//! [dispatches](Dispatch) on your own slices, without copying them:
//!
//! ```
//! use spirula::{Dispatch, Engine, EngineKind, Kernel, Specialization};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let engine = Engine::new(EngineKind::Jit)?;
//! let kernel = Kernel::load("examples/rms-norm/rms_norm.comp")?;
//! let pipeline = engine.compile(&kernel, &Specialization::new())?;
//!
//! let (mut x, mut weight, mut y) = ([3f32, -3.0], [1f32, 2.0], [0f32; 2]);
//! let dispatch = Dispatch::new([1, 1, 1])
//!     .buffer(0, &mut x)
//!     .buffer(1, &mut weight)
//!     .buffer(2, &mut y)
//!     .push(2u32)
//!     .push(7f32);
//! pipeline.run(&dispatch)?;
//! assert_eq!(y, [0.75, -1.5]);
//! # Ok::<(), spirula::Error>(())
//! ```
//!
//! A [`Job`] file describes a dispatch, with its data and the results that are expected:
//!
//! ```
//! use spirula::{Engine, EngineKind, Job};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let report = Job::load("examples/rms-norm/job.toml")?.run(&Engine::new(EngineKind::Jit)?)?;
//! assert!(report.passed(), "{report}");
//! # Ok::<(), spirula::Error>(())
//! ```
//!
//! [`Job::check`] runs it under the checks for races, overruns and the like.
//!
//! A [`Compiler`] turns GLSL into SPIR-V for any Vulkan driver, as a build script needs.
//!
//! This is spirula's only stable API. The `spirula-*` crates may change in any release.

#![forbid(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

/// What the Python package is built on, which is no part of the stable API.
#[doc(hidden)]
pub mod call;
mod check;
/// The `spirula` program, which is no part of the stable API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod compiler;
mod control;
mod dispatch;
mod engine;
mod error;
mod finding;
mod job;
mod kernel;
mod pipeline;
mod preview;
mod profile;
mod report;
mod scalar;

pub use check::{CheckOptions, Checked};
pub use compiler::{Compiled, Compiler};
pub use control::Control;
pub use dispatch::{Binding, Dispatch};
pub use engine::{Codegen, Engine, EngineKind};
pub use error::{Error, Result};
pub use finding::Finding;
pub use job::Job;
pub use kernel::Kernel;
pub use pipeline::{Pipeline, Specialization};
pub use profile::Profile;
pub use report::Report;
pub use scalar::{Constant, Scalar};
pub use spirula_base::ErrorKind;
pub use spirula_runtime::{FindingKind, Severity};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/compiling.md")]
struct Manual;
