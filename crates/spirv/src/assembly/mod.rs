//! SPIR-V assembly, in the syntax of SPIRV-Tools.

mod assemble;
mod float;
mod lexer;
mod literal;
mod print;

pub use assemble::AssembleOptions;
