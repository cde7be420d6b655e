//! The capability, extension or version that the grammar asks for each opcode and enumerant.

use rustc_hash::FxHashSet;

use super::{Check, Outline, ValidateOptions};
use crate::grammar::{Row, Table};
use crate::{BuiltIn, Capability, Decoration, FPRoundingMode, GroupOperation, Instruction};
use crate::{Module, Opcode, Operand, Version};

pub(super) struct Availability<'a> {
    outline: &'a Outline,
    version: Version,
    is_vulkan: bool,
    /// The opcodes that have passed, and whether each can have an enumerant.
    passed: Vec<Option<bool>>,
    passed_enumerants: FxHashSet<(*const Table, u32)>,
}

impl<'a> Availability<'a> {
    pub fn new(module: &Module, outline: &'a Outline, options: &ValidateOptions) -> Self {
        Self {
            outline,
            version: module.version(),
            is_vulkan: options.environment.is_vulkan_from(0),
            passed: vec![None; Opcode::table().rows.last().map_or(0, |row| row.value as usize + 1)],
            passed_enumerants: FxHashSet::default(),
        }
    }

    pub fn check(&mut self, instruction: Instruction<'_>) -> Check {
        let opcode = instruction.opcode();
        let has_enumerants = match self.passed.get(usize::from(opcode.0)) {
            Some(&Some(has_enumerants)) => has_enumerants,
            _ => self.opcode(opcode)?,
        };
        for operand in has_enumerants.then(|| instruction.operands()).into_iter().flatten() {
            match operand {
                Operand::Enumerant(table, value)
                    if self.passed_enumerants.insert((table, value)) =>
                {
                    table.parts(value).try_for_each(|part| self.enumerant(table, part))?;
                }
                Operand::Extended(set, number) => match set.table().map(|it| it.row(number)) {
                    Some(Some(row)) => self.capability(row, row.name)?,
                    _ => ensure!(set.is_non_semantic(), "the set has no instruction {number}"),
                },
                Operand::Raw(_) => return Err(fault!("{opcode} has a word of unknown meaning")),
                _ => {}
            }
        }
        Ok(())
    }

    /// Says whether the opcode's operands need a look too.
    fn opcode(&mut self, opcode: Opcode) -> Check<bool> {
        use crate::grammar::Kind::*;
        let row = opcode.row().ok_or_else(|| fault!("{opcode} is not an instruction of SPIR-V"))?;
        // SPV_AMD_shader_ballot brings its instructions without the capability.
        let is_waived =
            row.extensions == [AMD_BALLOT] && self.outline.extensions.contains(AMD_BALLOT);
        if !is_waived {
            self.capability(row, row.name)?;
        }
        self.not_removed(row, row.name)?;
        if row.capabilities.is_empty() || opcode == Opcode::TerminateInvocation {
            self.version_or_extension(row, row.name)?;
        }
        let has_enumerants = row.operands.iter().any(|slot| {
            matches!(slot.kind, Enum(_) | LiteralExtInstInteger | LiteralSpecConstantOpInteger)
        });
        if let Some(passed) = self.passed.get_mut(usize::from(opcode.0)) {
            *passed = Some(has_enumerants);
        }
        Ok(has_enumerants)
    }

    fn enumerant(&self, table: &Table, value: u32) -> Check {
        let row = match table.row(value) {
            Some(row) => row,
            None if table.is_mask && value == 0 => return Ok(()),
            None => return Err(fault!("{value} is not a {}", table.name)),
        };
        let name = format!("{} {}", table.name, row.name);
        if table == Capability::table() {
            let is_allowed = !self.is_vulkan || !is_foreign_to_vulkan(Capability(value));
            ensure!(is_allowed, "Vulkan has no capability {}", row.name);
        } else if !self.needs_no_capability(table, value) {
            self.capability(row, &name)?;
        }
        self.not_removed(row, &name)?;
        let is_by_capability = row.since.is_none() && row.extensions.is_empty();
        if is_by_capability { Ok(()) } else { self.version_or_extension(row, &name) }
    }

    fn needs_no_capability(&self, table: &Table, value: u32) -> bool {
        // Only using these built-ins needs the capability, and declaring them does not.
        table == BuiltIn::table()
            && is!(BuiltIn(value), BuiltIn: PointSize | ClipDistance | CullDistance)
            || table == FPRoundingMode::table()
            || table == Decoration::table() && Decoration(value) == Decoration::FPRoundingMode
            || table == GroupOperation::table() && self.outline.extensions.contains(AMD_BALLOT)
    }

    fn capability(&self, row: &Row, name: &str) -> Check {
        if row.capabilities.is_empty() || row.capabilities.iter().any(|&it| self.outline.has(it)) {
            return Ok(());
        }
        let names: Vec<_> = row.capabilities.iter().map(Capability::to_string).collect();
        Err(fault!("{name} needs the capability {}", names.join(" or ")))
    }

    fn not_removed(&self, row: &Row, name: &str) -> Check {
        match row.until {
            Some(last) if self.version > last => {
                Err(fault!("{name} was removed after SPIR-V {last}, and this is {}", self.version))
            }
            _ => Ok(()),
        }
    }

    fn version_or_extension(&self, row: &Row, name: &str) -> Check {
        if row.since.is_some_and(|since| self.version >= since)
            || row.extensions.iter().any(|&name| self.outline.extensions.contains(name))
        {
            return Ok(());
        }
        let version = row.since.map(|since| format!("SPIR-V {since}"));
        let extensions = row.extensions.iter().map(|name| format!("the extension {name}"));
        let ways: Vec<_> = version.into_iter().chain(extensions).collect();
        ensure!(!ways.is_empty(), "{name} is reserved");
        Err(fault!("{name} needs {}", ways.join(" or ")))
    }
}

const AMD_BALLOT: &str = "SPV_AMD_shader_ballot";

/// The core capabilities that Vulkan's list leaves out.
fn is_foreign_to_vulkan(capability: Capability) -> bool {
    is!(capability, Capability: Addresses | Linkage | Kernel | Vector16 | Float16Buffer | ImageBasic
        | ImageReadWrite | ImageMipmap | Pipes | DeviceEnqueue | LiteralSampler | AtomicStorage
        | ImageRect | SampledRect | GenericPointer | SubgroupDispatch | NamedBarrier | PipeStorage)
}
