//! The typed IR: SSA values in structured regions, for compute kernels.
//!
//! # The contract
//!
//! - A [`Region`] runs its instructions in order and then takes its [`Exit`]. There are no other
//!   jumps, so lane masks and divergence are tree walks.
//! - A value is visible after its definition, in its own region and those nested in it. It leaves
//!   a region only as an operand of an exit.
//! - Invocations that enter a construct together are together again after it, except those that
//!   broke out further, and each iteration of a loop starts together: maximal reconvergence.
//! - An operation takes the operands of its SPIR-V instruction, ids as `arguments` and the rest
//!   as `literals`, each in order. What it means is one row of the table behind [`Op`].
//! - Every operation is total. Where SPIR-V leaves a result undefined the row fixes one, and an
//!   undefined value or unwritten memory reads as zero.
//! - Types say whether an integer is signed, as SPIR-V's do, but only operations give it meaning.
//!
//! The IR knows no target and no engine.

#![forbid(unsafe_code)]

mod builder;
mod choices;
mod constant;
pub mod expand;
mod export;
pub mod extensions;
mod fold;
mod function;
mod import;
mod layout;
pub mod limits;
pub mod marks;
mod module;
pub mod op;
mod program;
mod reach;
mod replace;
mod specialize;
mod text;
mod tiles;
mod types;
mod usage;
mod verify;

pub use builder::{Builder, Suspended};
pub use choices::{SpecValue, Specialization};
pub use constant::{Constant, ConstantId, ConstantKind, Constants};
pub use extensions::{AssignmentRule, CellBit, DeclaredTensor};
pub use function::{
    Case, Exit, Function, Hint, Instruction, Kind, Label, Local, Locals, Operation, Region, Value,
    Values,
};
pub use layout::{Layouts, Placed};
pub use module::{
    Context, Decorated, Descriptor, EntryPoint, FunctionId, Global, GlobalId, Mode, Module, Opaque,
    OpaqueOperand, StringId, invocations_in,
};
pub use op::Op;
pub use program::Program;
pub use reach::{Item, Reach};
pub use replace::{replace_instructions, replace_operations};
pub use tiles::Tiles;
pub use types::{MatrixLayout, Member, Scalar, Size, Struct, StructId, Type, TypeId, Types};
pub use usage::{Access, Usage};
