//! The version, capabilities and extensions to declare. Passes bring in instructions and types
//! that the original module had no need of, and the grammar says what each of those takes.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use spirula_base::FloatFormat;
use spirula_spirv::grammar::Row;
use spirula_spirv::{Capability, Version};

use crate::{Module, Scalar};

pub(super) struct Requirements {
    pub version: Version,
    pub capabilities: IndexSet<Capability>,
    pub extensions: IndexSet<String>,
    /// Includes those that others imply.
    enabled: FxHashSet<Capability>,
}

impl Requirements {
    pub fn of(module: &Module) -> Self {
        let mut this = Self {
            version: Version::new(module.version.0, module.version.1),
            capabilities: module.capabilities.iter().copied().collect(),
            extensions: module.extensions.iter().cloned().collect(),
            enabled: FxHashSet::default(),
        };
        module.capabilities.iter().for_each(|&capability| this.enable(capability));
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
            capability.row().into_iter().for_each(|row| self.need_availability(row));
        }
    }

    pub fn need_version(&mut self, minor: u8) {
        self.version = self.version.max(Version::new(1, minor));
    }

    /// What an instruction or an enumerant needs.
    pub fn need_row(&mut self, row: Option<&Row>) {
        let Some(row) = row else { return };
        if !row.capabilities.iter().any(|&capability| self.has(capability)) {
            let for_shaders = row.capabilities.iter().find(|&&it| it != Capability::Kernel);
            for_shaders.into_iter().for_each(|&capability| self.need(capability));
        }
        // Otherwise the capability has brought its own extension.
        if row.capabilities.is_empty() {
            self.need_availability(row);
        }
    }

    fn need_availability(&mut self, row: &Row) {
        let is_declared = row.extensions.iter().any(|&name| self.extensions.contains(name));
        if is_declared || row.since.is_some_and(|since| since <= self.version) {
            return;
        }
        match row.extensions.last() {
            Some(&name) => _ = self.extensions.insert(name.to_owned()),
            None => self.version = self.version.max(row.since.unwrap_or(self.version)),
        }
    }

    /// What it takes to compute with a scalar.
    pub fn need_arithmetic(&mut self, scalar: Scalar) {
        self.need(match scalar {
            Scalar::I8 => Capability::Int8,
            Scalar::I16 => Capability::Int16,
            Scalar::I64 => Capability::Int64,
            Scalar::Float(FloatFormat::F16) => Capability::Float16,
            Scalar::Float(FloatFormat::F64) => Capability::Float64,
            _ => Capability::Shader,
        });
    }

    /// What it takes to declare a scalar, which may be one that is only stored and converted.
    pub fn need_type(&mut self, scalar: Scalar) {
        use Capability as Can;
        let storage = match scalar.bits() {
            8 => &[
                Can::StorageBuffer8BitAccess,
                Can::StoragePushConstant8,
                Can::WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ][..],
            16 => &[
                Can::StorageBuffer16BitAccess,
                Can::StoragePushConstant16,
                Can::WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
            _ => &[],
        };
        if !storage.iter().any(|&capability| self.has(capability)) {
            self.need_arithmetic(scalar);
        }
    }
}
