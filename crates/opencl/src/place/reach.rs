//! Gets from a root and an address to the place in its home.

use spirula_base::Result;
use spirula_ir::expand::memory::pointee;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Op, OpaqueOperand, Struct, TypeId};
use spirula_spirv::{Opcode, StorageClass};

use super::homes::Plane;
use super::offset::Offset;
use super::task::{Task, Work};
use super::{ELEMENTS_SHIFT, Placer};
use crate::emit::opaque;
use crate::layout::{self, HANDLE_BYTES, PADDING, leaf_size};
use crate::memory::Space;
use crate::memory::access::{assemble, piece};
use crate::provenance::Root;
use crate::spell::matrix_element;

impl Placer<'_> {
    /// A pointer may have more roots than it can really have at this instruction.
    pub(super) fn can_serve(&self, root: Root, task: &Task) -> bool {
        let site = task.pointer.site;
        let (is_scalar, is_matrix) =
            (site.types().scalar(task.ty).is_some(), matches!(task.work, Work::Matrix(..)));
        let has_parts = site.types().part_count(task.ty).is_some();
        match root {
            Root::Memory(id) if self.lowering.memories[id].space == Space::Private => {
                match is_scalar {
                    true => !is_matrix && self.homes.bytes.contains_key(&id),
                    false => self.homes.planes.contains_key(&(id, task.ty)),
                }
            }
            Root::Memory(_) | Root::AnyBuffer => is_scalar || has_parts,
            Root::Elements(id, matrix) => {
                let size = |ty| leaf_size(&site.types(), ty);
                let fits = matrix_element(site, matrix).is_some_and(|it| size(it) <= size(task.ty));
                is_scalar && !is_matrix && fits && self.homes.planes.contains_key(&(id, matrix))
            }
        }
    }

    pub(super) fn perform<'e>(&mut self, task: &Task<'e>, root: Root) -> Result<Option<Expr<'e>>> {
        let site = task.pointer.site;
        let (Root::Memory(id) | Root::Elements(id, _)) = root else {
            return Ok(task.through(cast(task.pointer, task.ty)));
        };
        let start = self.start(site, root)?;
        let offset = self.offsets.offset(task.pointer, start);
        if let Root::Elements(_, matrix) = root {
            let element = matrix_element(site, matrix).expect("it can serve");
            let (plane, bytes) = (self.homes.planes[&(id, matrix)], offset.bytes());
            let whole = in_plane(plane, matrix, bytes >> ELEMENTS_SHIFT);
            let within = bytes & ((HANDLE_BYTES << ELEMENTS_SHIFT) - 1);
            let first = within >> site.scalar_of(element).bytes().ilog2();
            return Ok(in_cells(task, element, first, |index| part(site, whole, index, element)));
        }
        if let Some(&plane) = self.homes.planes.get(&(id, task.ty)) {
            let place = in_plane(plane, task.ty, offset.bytes());
            return Ok(task.alone(|| place.load(), |value| place.store(value)));
        }
        let home = site.expr(self.homes.bytes[&id]);
        let (class, contents) = pointee(home);
        if class != StorageClass::Function {
            return Ok(task.through(self.in_bytes(home, offset, task)));
        }
        let cell = site.types().part(contents, 0).expect("cells are an array");
        let first = offset.in_cells(site.scalar_of(cell).bytes().into());
        Ok(in_cells(task, cell, first, |index| home.at(index)))
    }

    /// The pointer to a task's place in a buffer or in shared memory.
    fn in_bytes<'e>(&mut self, home: Expr<'e>, offset: Offset<'e>, task: &Task) -> Expr<'e> {
        let (site, is_padding) = (home.site, task.manner.is_padding);
        let at =
            |element| home.as_array_with_stride(element, offset.stride as u32).at(offset.index);
        if offset.rest == 0 && !is_padding {
            return at(task.ty);
        }
        let wrapper =
            *self.wrappers.entry((offset.rest, task.ty, is_padding)).or_insert_with(|| {
                let members =
                    vec![layout::member(is_padding.then(|| PADDING.into()), task.ty, offset.rest)];
                layout::structure(&mut site.types(), Struct { name: None, members, block: false })
            });
        at(wrapper).at(site.u32(0))
    }
}

fn cast(pointer: Expr, ty: TypeId) -> Expr {
    let class = pointee(pointer).0;
    let ty = pointer.site.types().pointer(class, ty);
    pointer.site.emit(Op::PointerCast, ty, &[pointer], &[])
}

/// Does a task on as many cells from `first` as its type needs.
fn in_cells<'e>(
    task: &Task<'e>,
    cell: TypeId,
    first: Expr<'e>,
    at: impl Fn(Expr<'e>) -> Expr<'e>,
) -> Option<Expr<'e>> {
    let [size, whole] = [cell, task.ty].map(|ty| leaf_size(&first.site.types(), ty));
    let place = |index| (index * size, at(if index == 0 { first } else { first + index }));
    let places: Vec<_> = (0..whole / size).map(place).collect();
    task.alone(
        || assemble(&Vec::from_iter(places.iter().map(|&(start, it)| (start, it.load()))), task.ty),
        |value| places.iter().for_each(|&(start, it)| it.store(piece(value, start, cell))),
    )
}

/// The pointer to the opaque value that is `bytes` into its memory.
fn in_plane<'e>(plane: Plane, ty: TypeId, bytes: Expr<'e>) -> Expr<'e> {
    let (site, whole) = (bytes.site, bytes.site.expr(plane.pointer));
    match plane.is_array {
        true => part(site, whole, bytes.signed_shr(HANDLE_BYTES.ilog2()) - plane.first, ty),
        false => whole,
    }
}

/// A chain into a type that holds an opaque one is opaque too.
fn part<'e>(site: Site<'e>, whole: Expr<'e>, index: Expr<'e>, ty: TypeId) -> Expr<'e> {
    let pointer = site.types().pointer(StorageClass::Function, ty);
    let operands = [whole, index].map(|it| OpaqueOperand::Value(it.value));
    opaque(site, Opcode::AccessChain, operands.into(), Some(pointer)).expect("it has a result")
}
