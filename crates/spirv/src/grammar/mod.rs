//! What Khronos's grammar says of each instruction and enumerant.
//!
//! The core instructions, each extended set and each enumeration are a [`Table`] of [`Row`]s, and
//! an open newtype with one constant for each name: `Opcode::IAdd`, `StorageClass::Workgroup`.
//! A name that starts with a digit gains an underscore: `Dim::_2D`.

#[macro_use]
mod macros;
mod sets;
mod table;

/// Opcodes and the core enumerations, which the crate's root exports too.
#[rustfmt::skip]
#[path = "generated/core.rs"]
pub mod core;
/// The extended instruction sets.
#[rustfmt::skip]
#[path = "generated/extended.rs"]
pub mod extended;
#[rustfmt::skip]
#[path = "generated/generators.rs"]
mod generators;

pub(crate) use generators::GENERATORS;
pub use sets::ExtSet;
pub use table::{Class, Count, Kind, Row, Slot, Table};
