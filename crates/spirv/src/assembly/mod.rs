//! SPIR-V assembly, in the syntax of SPIRV-Tools.

mod assemble;
mod comments;
mod disassemble;
mod float;
mod friendly;
mod header;
mod ids;
mod lexer;
mod literal;
mod print;

pub use assemble::AssembleOptions;
pub(crate) use assemble::assemble;
pub use disassemble::DisassembleOptions;
pub(crate) use lexer::is_assembly;
