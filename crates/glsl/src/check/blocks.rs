//! The shader's interface: blocks and their bindings.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::Result;
use spirula_ir::{self as ir, Descriptor, GlobalId};
use spirula_spirv::StorageClass;

use super::lower::{Layout, Packing};
use super::qualifiers::{On, Qualifiers};
use super::resolve::{BlockFacts, Field, Record};
use super::scope::Meaning;
use super::{Checker, Operand};
use crate::extension as ext;
use crate::syntax::{Block, Flag, Name, Qualifier, Storage};
use crate::token::Symbol;
use crate::types::{RecordId, Type};
use crate::unit::Span;

#[derive(Default)]
pub struct Interface {
    /// The variables that the author declared.
    pub declared: FxHashSet<GlobalId>,
    /// The variables of constants that are computed when the shader starts.
    pub late_constants: FxHashSet<GlobalId>,
    /// The resources that still need a binding, with their sets.
    pub unbound: Vec<(GlobalId, u32)>,
    pub shared_blocks: Vec<GlobalId>,
    pub constant_ids: FxHashMap<u32, Span>,
    pub has_long_vectors: bool,
    /// The first shared variable, and whether it is a block.
    first_shared: Option<(Span, bool)>,
    push_constants: Option<Span>,
    block_names: FxHashMap<(Symbol, StorageClass), Span>,
    /// What `layout(...) uniform;`, `buffer;` and `shared;` have set.
    defaults: [(Option<Packing>, Option<bool>); 3],
}

fn default_slot(storage: Option<Storage>) -> Option<usize> {
    [Storage::Uniform, Storage::Buffer, Storage::Shared].iter().position(|&it| Some(it) == storage)
}

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Result<()> {
        let outcome = self.try_block(block);
        if let Err(error) = &outcome {
            let members = block.members.iter().flat_map(|member| &member.declarators);
            let visible = block.instance.iter().chain(members.filter(|_| block.instance.is_none()));
            for name in visible.map(|declarator| declarator.name).chain([block.name]) {
                if self.scopes.find(name.symbol).is_none() {
                    self.declare(name, Meaning::Failed(error.clone()))?;
                }
            }
        }
        outcome
    }

    fn try_block(&mut self, block: &Block) -> Result<()> {
        let qualifiers = self.qualifiers(&block.qualifiers, On::Block)?;
        self.here = block.name.span;
        let class = self.block_class(&qualifiers)?;
        if let Some(earlier) =
            self.interface.block_names.insert((block.name.symbol, class), self.here)
        {
            let error = self.error(format!("two blocks are called `{}`", self.text(block.name)));
            return Err(self.unit.relate(error, "the first is here", earlier));
        }
        let (packing, row_major) =
            self.interface.defaults[default_slot(qualifiers.storage).unwrap_or(1)];
        let packing = qualifiers.packing.or(packing.filter(|_| !qualifiers.push_constant));
        let usual = if class == StorageClass::Uniform { Packing::Std140 } else { Packing::Std430 };
        let layout = Layout {
            packing: packing.unwrap_or(usual),
            row_major: qualifiers.row_major.or(row_major).unwrap_or(false),
        };
        if class == StorageClass::Uniform && layout.packing == Packing::Std430 {
            self.unit.require(ext::SCALAR_LAYOUT, "`std430` on a uniform block", self.here)?;
        }
        let id = if qualifiers.reference {
            self.reference_record(block.name)?
        } else {
            self.block_record(block.name)
        };
        let mut fields = self.fields(&block.members, On::BlockMember)?;
        let last = fields.len().saturating_sub(1);
        for (index, field) in fields.iter_mut().enumerate() {
            if index < last {
                self.here = field.name.span;
                field.is_implicit = self.size_implicitly(&mut field.ty, field.name, false)?;
            }
            field.flags = field.flags.union(qualifiers.flags);
            field.alignment = field.alignment.or(qualifiers.alignment);
        }
        self.check_fields(&fields, class)?;
        let alignment = qualifiers.reference_alignment.unwrap_or(16);
        let facts = self.records[id].block.map(|facts| BlockFacts { layout, alignment, ..facts });
        self.records[id] =
            Record { block: facts, ..self.record(Some(block.name), fields, block.name.span)? };
        self.check_offsets(id, layout)?;
        if qualifiers.reference && block.instance.is_none() {
            return Ok(());
        }
        self.block_variable(block, &qualifiers, class, id, layout)
    }

    fn block_class(&mut self, qualifiers: &Qualifiers) -> Result<StorageClass> {
        let has_binding = qualifiers.binding.or(qualifiers.set).is_some();
        let problem = match qualifiers.storage {
            _ if !self.scopes.is_global() => "a block cannot be declared in a function",
            _ if qualifiers.reference && qualifiers.storage != Some(Storage::Buffer) => {
                "only a `buffer` block can be a `buffer_reference`"
            }
            Some(Storage::Uniform) if qualifiers.push_constant && !has_binding => {
                let Some(earlier) = self.interface.push_constants.replace(self.here) else {
                    return Ok(StorageClass::PushConstant);
                };
                let error = self.error("a shader can have only one block of push constants");
                return Err(self.unit.relate(error, "the first is here", earlier));
            }
            _ if qualifiers.push_constant => {
                "push constants are a `uniform` block without a binding"
            }
            Some(Storage::Uniform) => return Ok(StorageClass::Uniform),
            Some(Storage::Buffer) => return Ok(StorageClass::StorageBuffer),
            Some(Storage::Shared) if has_binding => "shared memory has no binding",
            Some(Storage::Shared) => {
                self.unit.require(ext::SHARED_BLOCK, "a shared block", self.here)?;
                return self.require_version(4, "a shared block").map(|()| StorageClass::Workgroup);
            }
            _ => {
                return qualifiers
                    .class
                    .ok_or_else(|| self.error("a block must be `uniform`, `buffer` or `shared`"));
            }
        };
        Err(self.error(problem))
    }

    fn block_record(&mut self, name: Name) -> RecordId {
        let id = self.context.types.structs.push(ir::Struct { block: true, ..Default::default() });
        let layout = Layout { packing: Packing::Std430, row_major: false };
        let block = Some(BlockFacts { id, layout, alignment: 16 });
        self.records.push(Record { name: Some(name), block, ..Record::default() })
    }

    /// Declares the type before its members, which may refer to it.
    fn reference_record(&mut self, name: Name) -> Result<RecordId> {
        if let Some(&Meaning::Type(Type::Reference(id))) = self.scopes.meaning(name.symbol)
            && self.records[id].fields.is_empty()
        {
            return Ok(id);
        }
        let id = self.block_record(name);
        self.declare(name, Meaning::Type(Type::Reference(id))).map(|()| id)
    }

    fn check_fields(&self, fields: &[Field], class: StorageClass) -> Result<()> {
        for field in fields {
            let (traits, span) = (self.traits(field.ty), field.name.span);
            let problem = match class {
                _ if traits.has_private => {
                    format!("a block cannot hold {}", self.describe(field.ty))
                }
                _ if !traits.has_unsized || field.is_implicit => continue,
                StorageClass::StorageBuffer => continue,
                StorageClass::Uniform => {
                    return self.unit.require(
                        ext::UNSIZED_UNIFORM,
                        "an open length in a uniform block",
                        span,
                    );
                }
                _ => "only a `buffer` block can end in an array without a length".into(),
            };
            return Err(self.unit.error(span, problem));
        }
        Ok(())
    }

    fn check_offsets(&mut self, id: RecordId, layout: Layout) -> Result<()> {
        if self.lower_in(Type::Record(id), Some(layout)).size > u32::MAX.into() {
            return Err(self.unit.unsupported(self.here, "a block of 4 GiB or more is"));
        }
        let (fields, mut ranges) = (self.records[id].fields.clone(), Vec::new());
        for (index, field) in (0..).zip(fields.iter()) {
            let part = self.lower_in(field.ty, Some(layout.ordered(field.row_major)));
            let offset = u64::from(self.member_offset(id, layout, index));
            // Vulkan lets a vector lie anywhere that does not make it straddle 16 bytes.
            let alignment = match field.ty {
                Type::Vector(scalar, _) if offset % 16 + part.size <= 16 => {
                    u64::from(scalar.bits() / 8)
                }
                _ => part.alignment,
            };
            if !offset.is_multiple_of(alignment) {
                let message = format!(
                    "this member's offset must be a multiple of {}, not {offset}",
                    part.alignment
                );
                return Err(self.unit.error(field.name.span, message));
            }
            ranges.push((offset, offset + part.size, field.name));
        }
        ranges.sort_by_key(|range| range.0);
        match ranges.windows(2).find(|pair| pair[1].0 < pair[0].1) {
            Some(&[(start, end, first), (_, _, second)]) => Err(self.unit.error(
                second.span,
                format!(
                    "this member overlaps `{}`, which takes bytes {start} to {}",
                    self.text(first),
                    end - 1
                ),
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn member_offset(&mut self, id: RecordId, layout: Layout, index: u32) -> u32 {
        let ty = self.lower_in(Type::Record(id), Some(layout)).id;
        let ir::Type::Struct(body) = self.context.types[ty] else {
            unreachable!("a record is a struct")
        };
        self.context.types.structs[body].members[index as usize].offset.unwrap_or(0)
    }

    fn block_variable(
        &mut self,
        block: &Block,
        qualifiers: &Qualifiers,
        class: StorageClass,
        id: RecordId,
        layout: Layout,
    ) -> Result<()> {
        let (mut ty, mut is_implicit) = (Type::Record(id), false);
        let is_bound = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
        if let Some(instance) = &block.instance {
            ty = self.with_dimensions(ty, &instance.dimensions)?;
            self.here = instance.name.span;
            if instance.initializer.is_some() {
                return Err(self.error("a block cannot have an initializer"));
            }
            if instance.dimensions.len() > usize::from(is_bound) {
                return Err(self.error("only a buffer can be an array, and only of one dimension"));
            }
            is_implicit = self.size_implicitly(&mut ty, instance.name, true)?;
        }
        let name = block.instance.as_ref().map(|instance| instance.name);
        let (global, mut place) =
            self.global(name.map_or("", |it| self.text(it)), class, ty, Some(layout));
        self.interface.declared.insert(global);
        self.context.globals[global].decorations = qualifiers.decorations.clone();
        if is_bound {
            self.bind(global, qualifiers)?;
        } else if class == StorageClass::Workgroup {
            self.share(Some(global))?;
        }
        (place.declared, place.is_implicit) = (Some(name.unwrap_or(block.name).span), is_implicit);
        if let Some(name) = name {
            return self.declare(name, Meaning::Operand(Operand::Place(place)));
        }
        for (index, field) in (0..).zip(self.records[id].fields.clone().iter()) {
            let member = self.member(place.clone(), id, index);
            self.declare(field.name, Meaning::Operand(Operand::Place(member)))?;
        }
        Ok(())
    }

    pub(super) fn bind(&mut self, global: GlobalId, qualifiers: &Qualifiers) -> Result<()> {
        let (set, decorations) =
            (qualifiers.set.unwrap_or(0), self.memory_decorations(qualifiers.flags));
        self.context.globals[global].decorations.extend(decorations);
        match qualifiers.binding {
            Some(binding) => {
                self.context.globals[global].descriptor = Some(Descriptor { set, binding })
            }
            None if self.options.auto_bind => self.interface.unbound.push((global, set)),
            None => {
                let error = self.error("this resource has no binding");
                return Err(error
                    .with_help("add `layout(binding = N)`, or compile with -fauto-bind-uniforms"));
            }
        }
        Ok(())
    }

    /// Notes a variable in shared memory. All blocks there lie over one another.
    pub(super) fn share(&mut self, block: Option<GlobalId>) -> Result<()> {
        self.interface.shared_blocks.extend(block);
        let (first, is_block) =
            *self.interface.first_shared.get_or_insert((self.here, block.is_some()));
        if is_block == block.is_some() {
            return Ok(());
        }
        let error = self.error("shared variables must all be in blocks, or all be outside them");
        Err(self.unit.relate(error, "the first shared variable is here", first))
    }

    pub(super) fn lone_qualifiers(&mut self, written: &[Qualifier], names: &[Name]) -> Result<()> {
        let qualifiers = self.qualifiers(written, On::Nothing)?;
        let Some(first) = written.first() else { return Ok(()) };
        self.here = first.span;
        for &name in names {
            match self.scopes.meaning(name.symbol) {
                _ if qualifiers.reference => _ = self.reference_record(name)?,
                Some(Meaning::Operand(_)) if qualifiers.flags.has(Flag::Precise) => {}
                _ => return Err(self.unit.error(name.span, "expected a type and then a name")),
            }
        }
        self.set_workgroup_size(&qualifiers)?;
        if let Some(slot) = default_slot(qualifiers.storage).filter(|_| names.is_empty()) {
            let (packing, row_major) = self.interface.defaults[slot];
            self.interface.defaults[slot] =
                (qualifiers.packing.or(packing), qualifiers.row_major.or(row_major));
        }
        Ok(())
    }
}
