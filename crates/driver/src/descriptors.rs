//! Descriptor sets. Their descriptors lie in one row, since an update may run on into the next binding.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::DescriptorType;
use parking_lot::RwLock;
use spirula_base::{Error, Result};
use spirula_runtime::ELEMENT_LIMIT;

use crate::memory::Span;

#[derive(Default, PartialEq, Eq)]
pub struct SetLayout {
    /// By number.
    bindings: Vec<Binding>,
    pub dynamic_count: usize,
}

/// As a program declares it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Declared {
    pub number: u32,
    pub ty: DescriptorType,
    /// In bytes, for an inline block.
    pub count: u32,
    pub may_be_unset: bool,
    pub has_variable_count: bool,
}

#[derive(PartialEq, Eq)]
struct Binding {
    declared: Declared,
    /// Where it starts among the set's descriptors, or among its inline bytes.
    first: usize,
    first_dynamic: Option<usize>,
}

pub struct Set {
    pub layout: Arc<SetLayout>,
    contents: RwLock<Contents>,
}

#[derive(Clone)]
struct Contents {
    descriptors: Vec<Descriptor>,
    inline: Vec<u8>,
}

#[derive(Clone, Default)]
pub enum Descriptor {
    #[default]
    Unset,
    Null,
    Span(Span),
}

pub enum Update {
    Descriptors(Vec<Descriptor>),
    Inline(Vec<u8>),
}

/// A set as a command buffer has it bound. It is read when a dispatch runs, and not before.
#[derive(Clone)]
pub struct BoundSet {
    pub set: Arc<Set>,
    pub dynamic_offsets: Vec<u32>,
}

/// What a kernel finds at one element of a binding.
pub enum Found<'a> {
    Span(Span),
    Inline(&'a [u8]),
    /// On purpose.
    Nothing,
    Unset,
}

impl Declared {
    fn is_inline(&self) -> bool {
        self.ty == DescriptorType::INLINE_UNIFORM_BLOCK
    }
}

impl SetLayout {
    pub fn new(mut all: Vec<Declared>) -> Self {
        all.sort_by_key(|declared| declared.number);
        let (mut this, mut ends) = (Self::default(), [0; 2]);
        for declared in all {
            let (end, count) =
                (&mut ends[usize::from(declared.is_inline())], declared.count as usize);
            let is_dynamic =
                [DescriptorType::STORAGE_BUFFER_DYNAMIC, DescriptorType::UNIFORM_BUFFER_DYNAMIC]
                    .contains(&declared.ty);
            this.bindings.push(Binding {
                declared,
                first: *end,
                first_dynamic: is_dynamic.then_some(this.dynamic_count),
            });
            *end += count;
            this.dynamic_count += if is_dynamic { count } else { 0 };
        }
        this
    }

    fn binding(&self, number: u32) -> Option<&Binding> {
        Some(
            &self.bindings
                [self.bindings.binary_search_by_key(&number, |it| it.declared.number).ok()?],
        )
    }
}

impl Set {
    pub fn new(layout: Arc<SetLayout>, variable_count: u32) -> Self {
        let total = |is_inline| {
            let all = layout
                .bindings
                .iter()
                .map(|it| it.declared)
                .filter(|it| it.is_inline() == is_inline);
            all.map(|it| if it.has_variable_count { variable_count } else { it.count } as usize)
                .sum()
        };
        let contents = Contents {
            descriptors: vec![Descriptor::Unset; total(false)],
            inline: vec![0; total(true)],
        };
        Self { layout, contents: contents.into() }
    }

    /// Another with the same contents.
    pub fn copy(&self) -> Self {
        Self { layout: self.layout.clone(), contents: self.contents.read().clone().into() }
    }

    pub fn write(&self, binding: u32, element: u32, update: Update) -> Result<()> {
        let contents = &mut *self.contents.write();
        match update {
            Update::Descriptors(new) if element as usize + new.len() > ELEMENT_LIMIT as usize => {
                return Err(Error::unsupported(format!(
                    "binding {binding} is updated past the limit of {ELEMENT_LIMIT} descriptors in an array"
                )));
            }
            Update::Descriptors(new) => {
                let range = self.range(contents, binding, element, new.len(), false)?;
                contents.descriptors[range].iter_mut().zip(new).for_each(|(old, new)| *old = new);
            }
            Update::Inline(bytes) => {
                let range = self.range(contents, binding, element, bytes.len(), true)?;
                contents.inline[range].copy_from_slice(&bytes);
            }
        }
        Ok(())
    }

    pub fn read(&self, binding: u32, element: u32, count: u32) -> Result<Update> {
        let is_inline = self.layout.binding(binding).is_some_and(|it| it.declared.is_inline());
        let contents = self.contents.read();
        let range = self.range(&contents, binding, element, count as usize, is_inline)?;
        Ok(match is_inline {
            true => Update::Inline(contents.inline[range].to_vec()),
            false => Update::Descriptors(contents.descriptors[range].to_vec()),
        })
    }

    fn range(
        &self,
        contents: &Contents,
        binding: u32,
        element: u32,
        count: usize,
        is_inline: bool,
    ) -> Result<Range<usize>> {
        let found = self.layout.binding(binding).filter(|it| it.declared.is_inline() == is_inline);
        let room = if is_inline { contents.inline.len() } else { contents.descriptors.len() };
        let start =
            found.map(|it| it.first + element as usize).filter(|start| start + count <= room);
        start.map(|start| start..start + count).ok_or_else(|| {
            Error::usage(format!(
                "a descriptor set is updated with {count} from element {element} of binding {binding}, but its layout has no such place"
            ))
        })
    }
}

impl BoundSet {
    /// Shows `visit` up to `most` elements of a binding, and gives whether the set has that.
    pub fn visit(&self, binding: u32, most: usize, mut visit: impl FnMut(u32, Found)) -> bool {
        let Some(Binding { declared, first, first_dynamic }) = self.set.layout.binding(binding)
        else {
            return false;
        };
        let (contents, count) = (self.set.contents.read(), declared.count as usize);
        if declared.is_inline() {
            let rest = &contents.inline[*first..];
            visit(0, Found::Inline(&rest[..count.min(rest.len())]));
            return true;
        }
        let descriptors = contents.descriptors[*first..].iter().take(count.min(most));
        for (element, descriptor) in descriptors.enumerate() {
            let offset = first_dynamic.and_then(|first| self.dynamic_offsets.get(first + element));
            let found = match descriptor {
                Descriptor::Span(span) if declared.may_be_unset && span.resource.is_homeless() => {
                    Found::Nothing
                }
                Descriptor::Span(span) => {
                    Found::Span(span.moved(offset.map_or(0, |&it| it.into())).clamped())
                }
                Descriptor::Unset if !declared.may_be_unset => Found::Unset,
                _ => Found::Nothing,
            };
            visit(element as u32, found);
        }
        true
    }
}
