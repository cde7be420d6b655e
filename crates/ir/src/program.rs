//! What the CPU engines run: one entry point with every choice made.

use std::collections::BTreeMap;

use crate::{FunctionId, Module};

/// The value that the host gives a specialization constant. It takes the constant's own type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpecValue {
    Bool(bool),
    Int(i128),
    Float(f64),
}

/// The choices that turn a module into a pipeline.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Specialization {
    /// May be left out if the module has one entry point.
    pub entry: Option<String>,
    pub constants: BTreeMap<u32, SpecValue>,
    /// If left out, the engine's own.
    pub subgroup_size: Option<u32>,
}

/// A verified module with one entry point, in which
/// - every size is fixed, no constant is symbolic, and nothing is opaque;
/// - every operation is a primitive;
/// - every function and global is reached from the entry point;
/// - every limit is kept.
#[derive(Clone, Debug)]
pub struct Program {
    pub module: Module,
    pub entry: FunctionId,
    pub workgroup_size: [u32; 3],
    /// A power of two from 4 to 128. Invocations fill subgroups in order of their local index.
    pub subgroup_size: u32,
}

impl Program {
    /// The invocations in one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }
}
