//! Gathers what a recorded dispatch has bound into what an engine takes.

use std::ops::Range;

use rangemap::RangeSet;
use spirula_base::{Error, Result};
use spirula_ir::Descriptor;
use spirula_job::Slot;
use spirula_runtime::{
    Address, Binding, Dispatch, ELEMENT_LIMIT, Footprint, Interface, Memory, Touch, View,
};
use spirula_spirv::StorageClass;

use crate::command;
use crate::descriptors::Found;
use crate::hazard::{Access, Route};
use crate::memory::{ALIGNMENT, Extent, Heap, Span};
use crate::order::Use;

pub struct Launch<'a> {
    interface: &'a Interface,
    recorded: &'a command::Dispatch,
    /// The engine's buffers. Each is only as long as its descriptors need, since the cost of a
    /// check or a capture grows with it, unless the kernel follows addresses.
    windows: Vec<(Address, Extent)>,
    bound: Vec<Bound<'a>>,
    /// One more buffer, of inline blocks and of the shapes of tensors, and the views of that.
    extra: Vec<u8>,
    extra_views: Vec<(Descriptor, u32, Range<u64>)>,
    /// What the program should have bound and did not. It reads as zeros.
    pub faults: Vec<Error>,
}

struct Bound<'a> {
    binding: &'a Binding,
    element: u32,
    span: Span,
    extent: Extent,
    window: usize,
}

impl<'a> Launch<'a> {
    pub fn new(
        interface: &'a Interface,
        recorded: &'a command::Dispatch,
        heap: &Heap,
    ) -> Result<Self> {
        let (windows, bound, extra, extra_views, faults) = Default::default();
        let mut this = Self { interface, recorded, windows, bound, extra, extra_views, faults };
        for (index, binding) in interface.bindings.iter().enumerate() {
            if interface.bindings[..index]
                .iter()
                .all(|earlier| earlier.descriptor != binding.descriptor)
            {
                this.bind(binding);
            }
        }
        this.open_windows(heap)?;
        Ok(this)
    }

    fn bind(&mut self, binding: &'a Binding) {
        let (descriptor, count) = (binding.descriptor, self.interface.count_at(binding.descriptor));
        let Descriptor { set, binding: number } = descriptor.shaped().unwrap_or(descriptor);
        let (mut first, mut end, mut fault) = (None, 0, None);
        let set = self.recorded.sets.get(set as usize).and_then(Option::as_ref);
        let is_in_layout = set.is_some_and(|set| {
            set.visit(number, count.unwrap_or(ELEMENT_LIMIT) as usize, |element, found| match self
                .add(binding, element, found)
            {
                Ok(true) => (first, end) = (first.or(Some(element)), element + 1),
                Ok(false) => {}
                Err(error) => _ = fault.get_or_insert(error),
            })
        });
        let missing = (!is_in_layout)
            .then(|| Error::usage(format!("{descriptor} is used, but no bound set has it")));
        let fault = missing.or(fault).filter(|_| descriptor.shaped().is_none());
        self.faults.extend(fault.map(|fault| fault.at(binding.place.clone())));
        // The engines need a first element, and the JIT compiles again for each length of an open array.
        if first != Some(0) {
            self.add_extra(descriptor, 0, []);
        }
        if count.is_none() && end > 0 && !end.is_power_of_two() {
            self.add_extra(descriptor, end.next_power_of_two() - 1, []);
        }
    }

    /// Gives whether there was anything to add.
    fn add(&mut self, binding: &'a Binding, element: u32, found: Found) -> Result<bool> {
        let descriptor = binding.descriptor;
        match found {
            Found::Span(span) if descriptor.shaped().is_some() => {
                let sizes =
                    span.resource.shape.iter().flatten().flat_map(|size| size.to_ne_bytes());
                self.add_extra(descriptor, element, sizes);
            }
            Found::Span(span) => {
                self.bound.push(Bound { binding, element, extent: span.extent()?, span, window: 0 })
            }
            Found::Inline(bytes) => self.add_extra(descriptor, element, bytes.iter().copied()),
            Found::Nothing => return Ok(false),
            Found::Unset => {
                return Err(Error::usage(format!(
                    "{} was never written",
                    Slot { descriptor, element }
                )));
            }
        }
        Ok(true)
    }

    fn add_extra(
        &mut self,
        descriptor: Descriptor,
        element: u32,
        bytes: impl IntoIterator<Item = u8>,
    ) {
        let start = self.extra.len() as u64;
        self.extra.extend(bytes);
        self.extra_views.push((descriptor, element, start..self.extra.len() as u64));
        self.extra.resize(self.extra.len().max(1).next_multiple_of(ALIGNMENT as usize), 0);
    }

    /// Descriptors that overlap share a window, so that the checks see them as one memory.
    fn open_windows(&mut self, heap: &Heap) -> Result<()> {
        let uses_addresses = self.recorded.pipeline.code.uses_addresses;
        self.bound.sort_by_key(|it| (it.extent.allocation.address, it.extent.bytes.start));
        for Bound { extent: Extent { allocation, bytes }, window, .. } in &mut self.bound {
            let start = bytes.start / ALIGNMENT * ALIGNMENT;
            match self.windows.last_mut() {
                Some((_, last))
                    if last.allocation.id == allocation.id && start < last.bytes.end.max(1) =>
                {
                    last.bytes.end = bytes.end.max(last.bytes.end);
                }
                _ if uses_addresses => {
                    self.windows.push((allocation.address, allocation.clone().whole()))
                }
                _ => {
                    let extent = Extent { allocation: allocation.clone(), bytes: start..bytes.end };
                    self.windows.push((Address::of_allocation(self.windows.len() + 1)?, extent));
                }
            }
            *window = self.windows.len() - 1;
        }
        if uses_addresses {
            let is_new = |address| self.windows.binary_search_by_key(&address, |it| it.0).is_err();
            let others =
                Vec::from_iter(heap.addressed().into_iter().filter(|it| is_new(it.address)));
            self.windows.extend(others.into_iter().map(|it| (it.address, it.whole())));
        }
        Ok(())
    }

    /// `extra` is room for the buffer of that name.
    pub fn dispatch<'b>(
        &'b self,
        groups: [u32; 3],
        extra: &'b mut Vec<u8>,
    ) -> Result<Dispatch<'b>> {
        let mut push = self.recorded.push.clone();
        push.resize(
            self.interface.push.as_ref().map_or(0, |(size, _)| size.next_multiple_of(4) as usize),
            0,
        );
        let mut buffers = Vec::from_iter(
            self.windows.iter().map(|(address, extent)| (*address, extent.memory())),
        );
        let view = |descriptor, element, buffer, bytes: Range<u64>| View {
            descriptor,
            element,
            buffer,
            offset: bytes.start,
            range: Some(bytes.end - bytes.start),
        };
        let own = self.bound.iter().map(
            |Bound { binding, element, extent: Extent { bytes, .. }, window, .. }| {
                let start = self.windows[*window].1.bytes.start;
                view(binding.descriptor, *element, *window, bytes.start - start..bytes.end - start)
            },
        );
        let extras =
            self.extra_views.iter().map(|it| view(it.0, it.1, buffers.len(), it.2.clone()));
        let views = own.chain(extras).collect();
        if !self.extra.is_empty() {
            let last = buffers.iter().map(|(address, _)| address.allocation()).max().unwrap_or(0);
            extra.clone_from(&self.extra);
            buffers.push((Address::of_allocation(last + 1)?, Memory::new(extra)?));
        }
        Ok(Dispatch { groups, base: self.recorded.base, push, buffers, views })
    }

    /// In the program's terms.
    pub fn accesses(&self, footprint: Footprint) -> Vec<Access> {
        footprint.into_iter().flat_map(|touch| self.accesses_of(touch)).flatten().collect()
    }

    /// What is read through uniform buffers is an access of its own.
    fn accesses_of(&self, Touch { buffer, kind, bytes, lines }: Touch) -> [Option<Access>; 2] {
        let Some(window) = self.windows.iter().position(|it| it.0 == buffer) else {
            return [None, None];
        };
        let Extent { allocation, bytes: Range { start, .. } } = &self.windows[window].1;
        let moved = |range: Range<u64>| start + range.start..start + range.end;
        let bound =
            || self.bound.iter().filter(|it| it.window == window && !it.extent.bytes.is_empty());
        let (mut uniform, mut rest) =
            (RangeSet::new(), RangeSet::from_iter(bytes.into_iter().map(moved)));
        let is_uniform = |it: &&Bound| it.binding.class == StorageClass::Uniform && !kind.writes;
        bound().filter(is_uniform).for_each(|it| uniform.insert(it.extent.bytes.clone()));
        bound().filter(|it| !is_uniform(it)).for_each(|it| uniform.remove(it.extent.bytes.clone()));
        let uniform = RangeSet::from_iter(uniform.intersection(&rest));
        uniform.iter().for_each(|range| rest.remove(range.clone()));
        let storage = if kind.writes { Use::StorageWrite } else { Use::StorageRead };
        [(Use::UniformRead, uniform), (storage, rest)].map(|(how, bytes)| {
            let route = |it: &Bound| Route {
                span: it.span.clone(),
                bytes: it.extent.bytes.clone(),
                binding: Some(it.binding.clone()),
            };
            (!bytes.is_empty()).then(|| Access {
                allocation: allocation.into(),
                how,
                is_atomic: kind.is_atomic,
                bytes,
                routes: bound().map(route).collect(),
                lines: lines
                    .iter()
                    .map(|(place, range)| (place.clone(), moved(range.clone())))
                    .collect(),
            })
        })
    }
}
