//! Everything before the declarations, and the order of the sections.

use spirula_base::Result;
use spirula_spirv::{self as spirv, BuiltIn, Decoration, ExecutionMode, ExecutionModel, Id};
use spirula_spirv::{Opcode, SourceLanguage, StorageClass, Version, encode_string};

use super::{Exporter, Section};
use crate::reach::Item;
use crate::{ConstantId, ConstantKind, EntryPoint, OpaqueOperand, Scalar, Size};

/// Comfortably less than the longest instruction holds.
const SOURCE_CHUNK_CHARACTERS: usize = 60_000;

impl Exporter<'_> {
    pub(super) fn finish(mut self) -> Result<spirv::Module> {
        let module = self.module;
        let mut modes = Section::default();
        module.entry_points.iter().for_each(|entry| self.modes(entry, &mut modes));
        self.declare_all()?;

        let mut imports = Section::default();
        for (name, &id) in &self.sets {
            imports.add_text(Opcode::ExtInstImport, &[id], name);
        }
        imports.add(Opcode::MemoryModel, &[module.addressing_model.0, module.memory_model.0]);
        // What the rest needs is plain only once it is spelt out, and then goes before it.
        let meaning = [&imports, &modes, &self.decorations, &self.declarations, &self.code];
        let draft = self.assemble(&meaning)?;
        self.requirements.cover(&draft);

        let (mut features, mut entries) = (Section::default(), Section::default());
        for capability in &self.requirements.capabilities {
            features.add(Opcode::Capability, &[capability.0]);
        }
        for extension in &self.requirements.extensions {
            features.add_text(Opcode::Extension, &[], extension);
        }
        for entry in &module.entry_points {
            let start = [ExecutionModel::GLCompute.0, self.functions[entry.function]];
            let words = [&start[..], &encode_string(&entry.name), &self.interface(entry)?].concat();
            entries.add(Opcode::EntryPoint, &words);
        }
        let head = [&features, &imports, &entries, &modes, &self.sources(), &self.names];
        self.assemble(&[&head[..], &[&self.decorations, &self.declarations, &self.code]].concat())
    }

    fn assemble(&self, sections: &[&Section]) -> Result<spirv::Module> {
        let name = self.module.file().map_or("module".to_owned(), |place| place.file);
        let mut spirv = spirv::Module::new(&name, self.requirements.version);
        for (opcode, words) in sections.iter().flat_map(|section| &section.0) {
            spirv.push(*opcode, words)?;
        }
        Ok(spirv)
    }

    fn sources(&self) -> Section {
        let mut section = Section::default();
        let (language, version) = self.context.language.unwrap_or((SourceLanguage::Unknown, 0));
        self.strings.iter().for_each(|(text, &id)| section.add_text(Opcode::String, &[id], text));
        for (id, source) in self.context.sources.iter() {
            let (Some(&file), Some(text)) = (self.files.get(&id), &source.text) else { continue };
            let characters: Vec<_> = text.chars().collect();
            for (index, chunk) in characters.chunks(SOURCE_CHUNK_CHARACTERS).enumerate() {
                let chunk = String::from_iter(chunk);
                match index {
                    0 => section.add_text(Opcode::Source, &[language.0, version, file], &chunk),
                    _ => section.add_text(Opcode::SourceContinued, &[], &chunk),
                }
            }
        }
        section
    }

    /// The variables that an entry point uses. Before SPIR-V 1.4, only its inputs and outputs.
    fn interface(&self, entry: &EntryPoint) -> Result<Vec<Id>> {
        let functions = self.module.callees_first([entry.function])?;
        let mut ids: Vec<_> =
            functions.iter().flat_map(|&it| &self.variables[it]).copied().collect();
        // A lone entry point owns every variable, as in glslang. It can have one block of push constants.
        let is_owned = |&global: &_| {
            self.module.entry_points.len() == 1
                && self.context.contents(global).0 != StorageClass::PushConstant
        };
        ids.extend(
            self.context.globals.ids().filter(is_owned).map(|it| self.items[&Item::Global(it)]),
        );
        ids.sort_unstable();
        ids.dedup();
        if self.requirements.version < Version::new(1, 4) {
            let is_inner = |&global: &_| {
                !matches!(
                    self.context.contents(global).0,
                    StorageClass::Input | StorageClass::Output
                )
            };
            let inner = self.context.globals.ids().filter(is_inner);
            let inner: rustc_hash::FxHashSet<_> =
                inner.map(|it| self.items[&Item::Global(it)]).collect();
            ids.retain(|id| !inner.contains(id));
        }
        Ok(ids)
    }

    fn modes(&mut self, entry: &EntryPoint, section: &mut Section) {
        let function = self.functions[entry.function];
        // This mode stands in for `LocalSize`, which must then be left out.
        let is_tiled = entry.modes.iter().any(|it| it.mode == ExecutionMode::TileShadingRateQCOM);
        match entry.workgroup_size.filter(|_| !is_tiled) {
            None => {}
            Some([Size::Fixed(x), Size::Fixed(y), Size::Fixed(z)]) => {
                section
                    .add(Opcode::ExecutionMode, &[function, ExecutionMode::LocalSize.0, x, y, z]);
            }
            Some(sizes) => self.specializable_size(entry, sizes, section),
        }
        for mode in &entry.modes {
            let has_ids = mode.operands.iter().any(|it| !matches!(it, OpaqueOperand::Literal(_)));
            let opcode = if has_ids { Opcode::ExecutionModeId } else { Opcode::ExecutionMode };
            let mut words = vec![function, mode.mode.0];
            words.extend(mode.operands.iter().map(|&operand| self.operand(operand)));
            section.add(opcode, &words);
        }
    }

    /// Prefers the `WorkgroupSize` constant where it will do: `LocalSizeId` needs Vulkan 1.3.
    fn specializable_size(&mut self, entry: &EntryPoint, sizes: [Size; 3], section: &mut Section) {
        let word = self.context.types.of(Scalar::I32);
        let parts: [ConstantId; 3] = sizes.map(|size| match size {
            Size::Fixed(count) => self.context.constant(word, count.into()),
            Size::Constant(constant) => constant,
        });
        self.sizes.extend(parts);
        let entries = &self.module.entry_points;
        if self.requirements.version >= Version::new(1, 6)
            || entries.iter().any(|other| other.workgroup_size != entry.workgroup_size)
            || parts.iter().any(|&part| self.context.constants[part].ty != word)
        {
            let [x, y, z] = parts.map(|part| self.item(Item::Constant(part)));
            let words = [self.functions[entry.function], ExecutionMode::LocalSizeId.0, x, y, z];
            section.add(Opcode::ExecutionModeId, &words);
        } else if entry.name == entries[0].name {
            let ty = self.context.types.vector(word, 3);
            let size = self.context.constants.intern(ty, ConstantKind::Composite(parts.to_vec()));
            let size = self.item(Item::Constant(size));
            self.decorate(&[size], Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
        }
    }
}
