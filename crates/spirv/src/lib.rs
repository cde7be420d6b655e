//! The flat, lossless SPIR-V module: every id and word of any SPIR-V, graphics included.
//!
//! A [`Module`] is always *well formed*: each instruction has the operands that the [`grammar`]
//! asks for, and each id is above zero, below the bound and defined at most once. It need not be
//! *valid*: an id may be undefined or have the wrong type. Opcodes and enumerants that the grammar
//! lacks are kept.
//!
//! ```
//! use spirula_spirv::{Module, Opcode};
//!
//! let module = Module::read("a.spvasm", b"%int = OpTypeInt 32 1  %two = OpConstant %int -2")?;
//! let constant = module.instruction(1);
//! assert_eq!(constant.opcode(), Opcode::Constant);
//! assert_eq!(constant.operand_words(), [-2i32 as u32]);
//! assert_eq!(constant.to_string(), "%two = OpConstant %int -2");
//! # Ok::<(), spirula_base::Error>(())
//! ```
//!
//! This crate knows nothing of the IR.

#![forbid(unsafe_code)]

mod assembly;
mod binary;
pub mod grammar;
mod header;
mod id_map;
mod instruction;
mod listing;
mod module;
mod number;
mod operand;
mod pattern;
mod string;
mod text;
mod validate;

pub use assembly::{AssembleOptions, DisassembleOptions};
pub use grammar::ExtSet;
pub use grammar::core::*;
pub use grammar::extended::glsl_std_450::GlslStd450 as Glsl;
pub use header::{Header, Version};
pub use id_map::IdMap;
pub use instruction::Instruction;
pub use module::Module;
pub use number::{Number, NumberType};
pub use operand::{Operand, Operands};
pub use string::{LiteralString, encode_string};
pub use validate::{
    BlockLayout, Client, Environment, Finding, Limits, ValidateOptions, Validation,
};

/// The name of a result. It is a plain word, because most operand words are ids.
pub type Id = u32;
