//! The version, capabilities and extensions to declare, as far as the grammar tells them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use spirula_spirv::grammar::{Kind, Row, Table};
use spirula_spirv::{
    self as spirv, Capability, GroupOperation, MemorySemantics, Opcode, Operand, Scope, Version,
};

use super::features::Features;
use crate::Module;

pub(super) struct Requirements {
    pub version: Version,
    pub capabilities: IndexSet<Capability>,
    pub extensions: IndexSet<String>,
    /// Includes those that others imply.
    enabled: IndexSet<Capability, FxBuildHasher>,
}

/// Instructions and enumerants, by table and value.
type Used = indexmap::IndexMap<(*const Table, u32), &'static Row, FxBuildHasher>;

impl Requirements {
    pub fn of(module: &Module) -> Self {
        let mut this = Self {
            version: Version::new(module.version.0, module.version.1),
            capabilities: module.capabilities.iter().copied().collect(),
            extensions: module.extensions.iter().cloned().collect(),
            enabled: IndexSet::default(),
        };
        module.capabilities.iter().for_each(|&capability| this.enable(capability));
        this.need(Capability::Shader);
        this
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.enabled.contains(&capability)
    }

    fn enable(&mut self, capability: Capability) {
        if self.enabled.insert(capability) {
            let implied = capability.row().map_or(&[][..], |row| row.capabilities);
            implied.iter().for_each(|&implied| self.enable(implied));
        }
    }

    pub fn need(&mut self, capability: Capability) {
        if !self.has(capability) {
            self.capabilities.insert(capability);
            self.enable(capability);
        }
    }

    pub fn need_version(&mut self, minor: u8) {
        self.version = self.version.max(Version::new(1, minor));
    }

    /// Adds all that the instructions of `draft` need.
    pub fn cover(&mut self, draft: &spirv::Module) {
        let (mut used, mut features) = (Used::default(), Features::new(draft));
        for instruction in draft.instructions() {
            collect(instruction, &mut used);
            features.cover(instruction, self);
        }
        features.finish(self);
        // A row that leaves a choice may be content with what another has to have.
        used.sort_by(|_, a, _, b| a.capabilities.len().cmp(&b.capabilities.len()));
        used.values().for_each(|row| self.need_one_of(row.capabilities));

        // A capability brings its own extension, except `Shader`.
        let is_plain = |row: &&Row| matches!(row.capabilities, [] | [Capability::Shader]);
        let mut rows: Vec<_> = self.enabled.iter().filter_map(|it| it.row()).collect();
        rows.extend(used.into_values().filter(is_plain));
        // Likewise, a later version may make an extension needless.
        rows.sort_by_key(|row| !row.extensions.is_empty());
        rows.into_iter().for_each(|row| self.need_availability(row));
        let is_non_semantic = |it: spirv::Instruction| {
            it.result_id().and_then(|id| draft.ext_set(id)).is_some_and(|set| set.is_non_semantic())
        };
        let mut imports =
            draft.instructions().take_while(|it| it.opcode() == Opcode::ExtInstImport);
        if self.version < Version::new(1, 6) && imports.any(is_non_semantic) {
            self.extensions.insert("SPV_KHR_non_semantic_info".into());
        }
    }

    /// Prefers a capability of core SPIR-V, and never takes one of OpenCL's.
    fn need_one_of(&mut self, choices: &[Capability]) {
        if choices.iter().any(|&capability| self.has(capability)) {
            return;
        }
        let is_for_shaders = |it: &Capability| {
            let implied = it.row().map_or(&[][..], |row| row.capabilities);
            !matches!(*it, Capability::Kernel | Capability::Addresses)
                && !implied.contains(&Capability::Kernel)
        };
        let is_extension = |it: &Capability| it.row().is_none_or(|row| row.since.is_none());
        let best = choices.iter().copied().filter(is_for_shaders).min_by_key(is_extension);
        best.into_iter().for_each(|capability| self.need(capability));
    }

    fn need_availability(&mut self, row: &Row) {
        let is_declared = row.extensions.iter().any(|&name| self.extensions.contains(name));
        if is_declared || row.since.is_some_and(|since| since <= self.version) {
            return;
        }
        let standard = row.extensions.iter().find(|name| name.starts_with("SPV_KHR_"));
        match standard.or(row.extensions.last()) {
            Some(&name) => _ = self.extensions.insert(name.to_owned()),
            None => self.version = self.version.max(row.since.unwrap_or(self.version)),
        }
    }
}

/// Notes the rows of an instruction and of its operands.
fn collect(instruction: spirv::Instruction, used: &mut Used) {
    let mut add = |table: &'static Table, value| {
        for part in table.parts(value) {
            used.extend(table.row(part).map(|row| ((std::ptr::from_ref(table), part), row)));
        }
    };
    add(Opcode::table(), instruction.opcode().0.into());
    for (slot, operand) in instruction.operands().with_slots() {
        match (slot.kind, operand) {
            // The instruction itself says which capability its kind of scan takes.
            (_, Operand::Enumerant(table, 0..=2)) if table == GroupOperation::table() => {}
            (_, Operand::Enumerant(table, value)) => add(table, value),
            (_, Operand::Opcode(opcode)) => add(Opcode::table(), opcode.0.into()),
            (_, Operand::Extended(set, number)) => {
                set.table().into_iter().for_each(|it| add(it, number))
            }
            (kind @ (Kind::IdScope | Kind::IdMemorySemantics), Operand::Id(id)) => {
                let table =
                    if kind == Kind::IdScope { Scope::table() } else { MemorySemantics::table() };
                // Front ends set this bit in every barrier, and Vulkan ignores it.
                let known = !MemorySemantics::AtomicCounterMemory.0;
                constant(instruction.module(), id)
                    .into_iter()
                    .for_each(|it| add(table, it & known));
            }
            _ => {}
        }
    }
}

/// The low word of a plain constant.
pub(super) fn constant(module: &spirv::Module, id: spirv::Id) -> Option<u32> {
    let constant = module.definition(id).filter(|it| it.opcode() == Opcode::Constant);
    constant?.operand_words().first().copied()
}
