//! Runs the compute subset of AmberScript, the format of Khronos's own tests.
//!
//! A [`Script`] is what the author wrote, with every name resolved and every size checked.
//! [`Script::prepare`] compiles its pipelines on an engine, and [`Prepared::run`] carries out its
//! commands on fresh buffers. `docs/amber.md` lists the subset.
//!
//! This crate knows no engine.

#![forbid(unsafe_code)]

mod clamp;
mod data;
mod expect;
mod parse;
mod run;
mod script;
mod shader;
mod words;

pub use run::{Prepared, Report};
pub use script::Script;
