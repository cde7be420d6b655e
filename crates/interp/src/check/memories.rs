//! The memories that pointers lead to: where they lie, and what the kernel calls their parts.

use spirula_base::Result;
use spirula_ir::{Context, GlobalId, Layouts, Placed, Type, TypeId};
use spirula_runtime::{Buffer, Memory};
use spirula_spirv::StorageClass;

use super::dispatch::Checked;
use super::footprint::Marks;
use super::race::History;
use crate::machine::{Launch, Machine};
use crate::plan::notes::{Class, Notes, OriginId};
use crate::plan::{Input, member_suffix};
use crate::pointer::{self, Space};

pub struct Memories<'a> {
    context: &'a Context,
    notes: &'a Notes,
    layouts: Layouts<'a>,
    /// By memory number.
    pub shared: Vec<Region>,
    /// By allocation number. Only buffers that the kernel may write have a history.
    physical: Vec<Region>,
    buffers: Vec<(Memory<'a>, Option<History>)>,
    /// If the footprint is wanted.
    pub marks: Option<Marks>,
}

/// One memory of the shared or the physical space.
#[derive(Clone, Copy, Default)]
pub struct Region {
    pub size: u64,
    pub home: Home,
    /// Its offset in its home.
    pub start: u64,
    /// With the element, in an array of descriptors.
    variable: Option<(GlobalId, usize)>,
    /// Of workgroup memory that starts with no value.
    pub unset: Option<OriginId>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Home {
    /// Push constants and private variables, which cannot be raced on.
    #[default]
    Apart,
    Workgroup,
    Allocation(usize),
}

/// A place in a memory, in the kernel's words.
pub struct Path {
    pub text: String,
    /// The last on the way.
    pub index: Option<i64>,
    /// The length of a runtime array that it is in.
    pub length: Option<u64>,
    pub ty: Option<TypeId>,
}

impl Region {
    pub fn private(size: u64) -> Self {
        Self { size, ..Self::default() }
    }
}

impl<'a> Memories<'a> {
    pub fn of(checked: &'a Checked, launch: Launch<'a>, is_contended: bool) -> Result<Self> {
        let (Checked { program, plan, usage, .. }, allocations) = (checked, launch.allocations);
        let mut workgroup_memory = Buffer::zeroed(plan.workgroup_bytes)?;
        let machine = Machine::new(plan, launch, Memory::new(&mut workgroup_memory)?);
        let mut shared = vec![Region::default(); machine.shared.len()];
        let mut is_written = vec![usage.of_addresses().writes; allocations.len()];
        let mut cell_bytes = plan.notes.narrowest_write[Class::Buffer as usize].unwrap_or(1);
        for &(register, ref input) in &plan.inputs {
            let (global, count, home, start) = match *input {
                Input::Push(global, _) => (global, 1, Some(Home::Apart), 0),
                Input::Workgroup(global, ref range) => {
                    (global, 1, Some(Home::Workgroup), range.start)
                }
                Input::Binding { index, .. } => {
                    (plan.interface.bindings[index].global, launch.bindings[index].len(), None, 0)
                }
                _ => continue,
            };
            let first = pointer::split(machine.registers[register].bits().lane(0)).0;
            for (element, memory) in machine.shared[first..][..count].iter().enumerate() {
                let (allocation, offset) = pointer::split(memory.address());
                is_written[allocation] |= usage.of_global(global).writes;
                cell_bytes = 1 << offset.trailing_zeros().min(cell_bytes.ilog2());
                shared[first + element] = Region {
                    size: memory.size(),
                    home: home.unwrap_or(Home::Allocation(allocation)),
                    start: start + offset,
                    variable: Some((global, element)),
                    unset: plan.notes.unset_globals.get(&global).copied(),
                };
            }
        }
        let physical = allocations.iter().enumerate().map(|(number, memory)| Region {
            size: memory.size(),
            home: Home::Allocation(number),
            ..Region::default()
        });
        let buffers = allocations.iter().zip(is_written).map(|(&memory, is_written)| {
            let history = || {
                History::new(&plan.notes, Class::Buffer, memory.size(), cell_bytes, is_contended)
            };
            Ok((memory, is_written.then(history).transpose()?))
        });
        let (context, notes) = (&program.module.context, &plan.notes);
        let layouts = Layouts::new(&context.types);
        Ok(Self {
            context,
            notes,
            layouts,
            shared,
            physical: physical.collect(),
            buffers: buffers.collect::<Result<_>>()?,
            marks: checked
                .checker
                .options
                .has_footprints
                .then(|| Marks::new(allocations))
                .transpose()?,
        })
    }

    pub fn written(&self) -> impl Iterator<Item = Memory<'a>> {
        self.buffers.iter().filter(|(_, history)| history.is_some()).map(|&(memory, _)| memory)
    }

    pub fn history(&self, allocation: usize) -> Option<&History> {
        self.buffers.get(allocation)?.1.as_ref()
    }

    /// Of a space that invocations share. A number that no memory has gives an empty one.
    #[inline]
    pub fn region(&self, space: Space, number: usize) -> Region {
        let regions = if space == Space::Physical { &self.physical } else { &self.shared };
        regions.get(number).copied().unwrap_or_default()
    }

    /// The name and the type of the variable that is this memory.
    fn variable(&self, space: Space, number: usize) -> Option<(Option<String>, TypeId)> {
        if space == Space::Private {
            return self.notes.variables.get(&number).map(|it| (it.name.clone(), it.ty));
        }
        let (global, element) = self.region(space, number).variable?;
        let (declared, (class, ty)) =
            (&self.context.globals[global], self.context.contents(global));
        let is_array = class != StorageClass::Workgroup && self.context.is_descriptor_array(ty);
        let block = self.context.types.part(ty, 0).filter(|_| is_array).unwrap_or(ty);
        let has_named_members = matches!(self.context.types[block], Type::Struct(id)
            if self.context.types.structs[id].members.iter().all(|it| it.name.is_some()));
        let name =
            match (declared.name.clone().filter(|name| !name.is_empty()), declared.descriptor) {
                (Some(name), _) => name,
                (None, _) if has_named_members && !is_array => String::new(),
                (None, Some(descriptor)) => format!("<{descriptor}>"),
                (None, None) => format!("<{class} variable>"),
            };
        Some((Some(if is_array { format!("{name}[{element}]") } else { name }), block))
    }

    /// Whether the author named the memory, or else an expansion made it up.
    pub fn is_named(&self, space: Space, address: u64) -> bool {
        space != Space::Private
            || self.variable(space, pointer::split(address).0).is_some_and(|it| it.0.is_some())
    }

    /// The name of the memory at an address, and then `rest`.
    pub fn name(&self, space: Space, address: u64, rest: &str) -> String {
        let (number, _) = pointer::split(address);
        let root = match self.variable(space, number) {
            Some((name, _)) => name.unwrap_or("<variable>".into()),
            None if space == Space::Physical => {
                format!("<buffer at {:#x}>", pointer::new(number, 0))
            }
            None => String::new(),
        };
        (root + rest).trim_start_matches('.').to_owned()
    }

    pub fn size(&self, space: Space, address: u64) -> u64 {
        let number = pointer::split(address).0;
        match space {
            Space::Private => {
                self.variable(space, number).map_or(0, |(_, ty)| self.layouts.size(ty))
            }
            _ => self.region(space, number).size,
        }
    }

    /// The scalar at an address, which may be past the end of its array.
    pub fn path(&self, space: Space, address: u64) -> Path {
        let ((number, mut offset), types) = (pointer::split(address), &self.context.types);
        let (mut rest, mut index, mut length) = (String::new(), None, None);
        let mut room = self.size(space, address);
        let mut here = self.variable(space, number).map(|(_, ty)| Placed::from(ty));
        while let Some(whole) = here.filter(|it| types.part(it.ty, 0).is_some()) {
            let (start, part) = if let Type::Struct(id) = types[whole.ty] {
                let parts = (0..types.part_count(whole.ty).unwrap_or(0))
                    .map(|at| (self.layouts.part(whole, at), at));
                let holder = parts
                    .filter(|((start, _), _)| *start <= offset)
                    .max_by_key(|((start, _), _)| *start);
                let Some((part, at)) = holder else { break };
                rest += &member_suffix(&types.structs[id], at as usize);
                part
            } else {
                let (stride, element) = self.layouts.element(whole);
                let at = offset.checked_div(stride).unwrap_or(0);
                length = length
                    .or(room.checked_div(stride).filter(|_| types.part_count(whole.ty).is_none()));
                (rest, index) = (format!("{rest}[{at}]"), Some(at as i64));
                (at * stride, element)
            };
            (here, offset, room) = (Some(part), offset - start, room.saturating_sub(start));
        }
        if here.is_none() {
            rest = format!(" + {offset}");
        }
        Path { text: self.name(space, address, &rest), index, length, ty: here.map(|it| it.ty) }
    }
}
