//! Finds the addresses in a dispatch's memory, by following the kernel's types through it.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Error, Result};
use spirula_ir::{Layouts, Placed, Scalar, Type, TypeId, Types};
use spirula_runtime::{Dispatch, Memory};
use spirula_spirv::{Capability, StorageClass};

use super::AddressMap;
use crate::needs::Needs;
use crate::support::view_size;

/// Where the kernel may read or write the eight bytes of an address.
#[derive(Default)]
pub struct Slots {
    pub(super) push: BTreeSet<u64>,
    /// A buffer's index, and an offset in it.
    pub(super) buffers: BTreeSet<(usize, u64)>,
}

/// A value in memory, cut off at `end`.
#[derive(Clone, Copy)]
struct Object {
    /// With no buffer, it is in the push constants.
    buffer: Option<usize>,
    offset: u64,
    end: u64,
    placed: Placed,
}

struct Search<'a> {
    types: &'a Types,
    layouts: Layouts<'a>,
    dispatch: &'a Dispatch<'a>,
    push: Memory<'a>,
    buffers: AddressMap<usize>,
    /// Whether a type holds an address, where integers count as addresses and where they do not.
    holds: FxHashMap<(TypeId, bool), bool>,
    pending: Vec<Object>,
    /// The pointees already found, since pointers may form a cycle.
    targets: FxHashSet<(u64, TypeId)>,
    slots: Slots,
}

impl Slots {
    /// The dispatch must have been bound to the kernel's interface.
    pub fn find(needs: &Needs, dispatch: &Dispatch) -> Result<Self> {
        if !needs.capabilities.contains(&Capability::PhysicalStorageBufferAddresses) {
            return Ok(Self::default());
        }
        let types = &needs.module.context.types;
        let buffers = (dispatch.buffers.iter().enumerate())
            .map(|(index, (address, memory))| (address.bits(), (memory.size(), index)));
        let mut push = dispatch.push.clone();
        let mut search = Search {
            types,
            layouts: Layouts::new(types),
            dispatch,
            push: Memory::new(&mut push)?,
            buffers: AddressMap(buffers.collect()),
            holds: FxHashMap::default(),
            pending: roots(needs, dispatch),
            targets: FxHashSet::default(),
            slots: Self::default(),
        };
        while let Some(object) = search.pending.pop() {
            let flow = needs.addresses;
            search.visit(object, object.buffer.map_or(flow.from_push, |_| flow.from_buffers))?;
        }
        Ok(search.slots)
    }
}

/// The push constants, and the block at each descriptor.
fn roots(needs: &Needs, dispatch: &Dispatch) -> Vec<Object> {
    let context = &needs.module.context;
    let contents = context.globals.iter().map(|(global, _)| context.contents(global));
    let push = contents.filter(|&(class, _)| class == StorageClass::PushConstant).map(|(_, ty)| {
        Object { buffer: None, offset: 0, end: dispatch.push.len() as u64, placed: ty.into() }
    });
    let blocks = needs.interface.bindings.iter().flat_map(|binding| {
        let (_, ty) = context.contents(binding.global);
        let block = if let Type::Array { element, .. } = context.types[ty] { element } else { ty };
        let views = dispatch.views.iter().filter(|view| view.descriptor == binding.descriptor);
        views.map(move |view| Object {
            buffer: Some(view.buffer),
            offset: view.offset,
            end: view.offset + view_size(view, dispatch),
            placed: block.into(),
        })
    });
    push.chain(blocks).collect()
}

impl Search<'_> {
    fn visit(&mut self, object: Object, integers: bool) -> Result<()> {
        let ty = object.placed.ty;
        if !self.holds_address(ty, integers) {
            return Ok(());
        }
        if self.is_address(ty, integers) {
            return self.note(object);
        }
        let mut previous = None;
        for index in 0..self.types.part_count(ty).unwrap_or(u32::MAX) {
            let (offset, placed) = self.layouts.part(object.placed, index);
            let offset = object.offset.saturating_add(offset);
            let is_new_element = offset < object.end && previous.replace(offset) != Some(offset);
            if !is_new_element && !matches!(self.types[ty], Type::Struct(_)) {
                break;
            }
            self.visit(Object { offset, placed, ..object }, integers)?;
        }
        Ok(())
    }

    /// Records a slot, and puts what it points to on the list.
    fn note(&mut self, Object { buffer, offset, end, placed }: Object) -> Result<()> {
        if end.saturating_sub(offset) < 8 {
            return Ok(());
        }
        match buffer {
            Some(buffer) => self.slots.buffers.insert((buffer, offset)),
            None => self.slots.push.insert(offset),
        };
        let memory = buffer.map_or(self.push, |buffer| self.dispatch.buffers[buffer].1);
        let address = memory.load(offset, 8);
        let Some((_, pointee)) = self.types.pointee(placed.ty).filter(|_| address != 0) else {
            return Ok(());
        };
        let Some((target, start)) = self.buffers.locate(address) else {
            let holder = buffer.map_or("the push constants".into(), |buffer| {
                format!("the buffer at {:#x}", self.dispatch.buffers[buffer].0.bits())
            });
            return Err(Error::usage(format!(
                "the pointer at byte {offset} of {holder} is {address:#x}, which is in no buffer"
            )));
        };
        if self.targets.insert((address, pointee)) {
            let (buffer, end) = (Some(target), self.dispatch.buffers[target].1.size());
            self.pending.push(Object { buffer, offset: start, end, placed: pointee.into() });
        }
        Ok(())
    }

    fn is_address(&self, ty: TypeId, integers: bool) -> bool {
        match self.types[ty] {
            Type::Pointer { .. } => true,
            Type::Int { bits: 64, .. } => integers,
            Type::Vector { element, count } => {
                integers
                    && count.fixed() == Some(2)
                    && self.types.scalar(element) == Some(Scalar::I32)
            }
            _ => false,
        }
    }

    fn holds_address(&mut self, ty: TypeId, integers: bool) -> bool {
        if let Some(&known) = self.holds.get(&(ty, integers)) {
            return known;
        }
        let types = self.types;
        let distinct_parts = match types[ty] {
            Type::Struct(id) => types.structs[id].members.len() as u32,
            _ => 1,
        };
        let mut parts = (0..distinct_parts).filter_map(|index| types.part(ty, index));
        let holds =
            self.is_address(ty, integers) || parts.any(|part| self.holds_address(part, integers));
        self.holds.insert((ty, integers), holds);
        holds
    }
}
