//! Reads what a module declares, for describing one whose functions the IR cannot hold.

use spirula_base::{Error, Result};
use spirula_spirv::{self as spirv, AddressingModel, MemoryModel, Opcode};

use super::{Importer, all, at, preamble, text};
use crate::{EntryPoint, Function, Module, Type};

impl Module {
    /// The types, constants, globals and entry points of any stage, with empty functions. It is not
    /// verified. Declarations that cannot be read are left out, and the first such error is given.
    pub fn import_declarations(spirv: &spirv::Module) -> Result<(Self, Option<Error>)> {
        let mut importer = Importer::new(spirv)?;
        let mut skipped = importer.annotations.check_supported().err();
        for instruction in preamble(spirv) {
            if let Err(error) = importer.declare(instruction) {
                skipped.get_or_insert_with(|| at(instruction)(error));
            }
        }
        let entries: Vec<_> = all(spirv, Opcode::EntryPoint).collect();
        let entry_points: Vec<EntryPoint> = importer.entry_points(&entries)?;
        let result = importer.intern(Type::Void)?;
        let empty = |_| Function {
            name: None,
            parameters: Vec::new(),
            result,
            locals: Default::default(),
            body: Default::default(),
        };
        let module = Self {
            functions: importer.functions.iter().map(empty).collect(),
            context: importer.context,
            entry_points,
            version: (spirv.version().major, spirv.version().minor),
            capabilities: importer.capabilities,
            extensions: all(spirv, Opcode::Extension).map(text).collect(),
            addressing_model: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
        };
        Ok((module, skipped))
    }
}
