//! What a kernel needs from a dispatch, and the check that a dispatch provides it.

use smallvec::{SmallVec, smallvec};
use spirula_base::{Error, Limit, Place, Result, limit};
use spirula_ir::{Descriptor, GlobalId, Layouts, Module, Type};
use spirula_spirv::StorageClass;

use crate::{Dispatch, Memory, View};

#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// One for each buffer variable. Several may share a descriptor.
    pub bindings: Vec<Binding>,
    /// The size of the push constant block and where it is declared, if the kernel uses one.
    pub push: Option<(u64, Option<Place>)>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub global: GlobalId,
    pub descriptor: Descriptor,
    pub name: Option<String>,
    /// `Uniform` or `StorageBuffer`.
    pub class: StorageClass,
    /// How many descriptors there are: one unless it is an array, and `None` if the dispatch decides.
    pub count: Option<u32>,
    pub place: Option<Place>,
}

/// The memory of a dispatch, as a kernel finds it.
#[derive(Clone, Debug)]
pub struct Bound<'a> {
    /// For each of [`Interface::bindings`], its descriptors. An element that no view binds is empty.
    pub bindings: SmallVec<[Elements<'a>; 16]>,
    /// By allocation number, for device addresses. The numbers that no buffer has are empty.
    pub allocations: SmallVec<[Memory<'a>; 16]>,
}

pub type Elements<'a> = SmallVec<[Memory<'a>; 1]>;

/// The most descriptors in one array.
pub const ELEMENT_LIMIT: u32 = 1 << 16;
/// Each takes room in every dispatch, whether it is bound or not.
const DESCRIPTORS: Limit = limit(1 << 22, "descriptors in one kernel");

impl Interface {
    /// The interface of a specialized module that holds only the globals that it uses.
    pub fn of(module: &Module) -> Result<Self> {
        let context = &module.context;
        let mut interface = Self { bindings: Vec::new(), push: None };
        for (global, variable) in context.globals.iter() {
            let place = || variable.location.place(&context.sources);
            match context.contents(global) {
                (StorageClass::PushConstant, ty) => {
                    interface.push = Some((Layouts::new(&context.types).size(ty), place()));
                }
                (class @ (StorageClass::Uniform | StorageClass::StorageBuffer), ty) => {
                    let Some(descriptor) = variable.descriptor else {
                        return Err(Error::invalid(
                            "this buffer has no descriptor set and binding",
                        )
                        .at(place()));
                    };
                    let (count, block) = match context.types[ty] {
                        Type::Array { element, .. } => (context.types.part_count(ty), element),
                        _ => (Some(1), ty),
                    };
                    if count > Some(ELEMENT_LIMIT) {
                        let message = format!(
                            "{descriptor} has more than the limit of {ELEMENT_LIMIT} descriptors"
                        );
                        return Err(Error::unsupported(message).at(place()));
                    }
                    let block_name = match context.types[block] {
                        Type::Struct(id) => context.types.structs[id].name.clone(),
                        _ => None,
                    };
                    let name = variable.name.clone().filter(|name| !name.is_empty()).or(block_name);
                    interface.bindings.push(Binding {
                        global,
                        descriptor,
                        name,
                        class,
                        count,
                        place: place(),
                    });
                }
                _ => {}
            }
        }
        let counts = interface.bindings.iter().map(|it| u64::from(it.count.unwrap_or(1)));
        DESCRIPTORS.check(counts.sum()).map_err(|error| error.at(module.file()))?;
        Ok(interface)
    }

    /// The most elements that any variable at a descriptor has, or `None` if the dispatch decides.
    pub fn count_at(&self, descriptor: Descriptor) -> Option<u32> {
        let mut aliases = self.bindings.iter().filter(|binding| binding.descriptor == descriptor);
        aliases.try_fold(0, |most, binding| Some(binding.count?.max(most)))
    }

    pub fn bind<'a>(&self, dispatch: &Dispatch<'a>) -> Result<Bound<'a>> {
        if i64::try_from(dispatch.group_count()).is_err() {
            return Err(Error::usage(format!(
                "{:?} workgroups are past the limit of 2^63",
                dispatch.groups
            )));
        }
        if dispatch.end().iter().any(|&end| end > u32::MAX.into()) {
            let Dispatch { groups, base, .. } = dispatch;
            return Err(Error::usage(format!(
                "{groups:?} workgroups from {base:?} have ids past the limit of 32 bits"
            )));
        }
        self.check_push(dispatch.push.len() as u64)?;
        let bindings = self
            .bindings
            .iter()
            .map(|binding| binding.bind(dispatch, self))
            .collect::<Result<_>>()?;
        let last =
            dispatch.buffers.iter().map(|(address, _)| address.allocation()).max().unwrap_or(0);
        let mut allocations: SmallVec<_> = smallvec![Memory::EMPTY; last + 1];
        for &(address, memory) in &dispatch.buffers {
            allocations[address.allocation()] = memory;
        }
        Ok(Bound { bindings, allocations })
    }

    /// Vulkan pads a block to a multiple of 4 bytes, so that much more is no mistake.
    fn check_push(&self, given: u64) -> Result<()> {
        match &self.push {
            Some((size, place)) if given < *size || given > size.next_multiple_of(4) => {
                Err(Error::usage(format!(
                    "the kernel's push constants take {size} bytes, but {given} were given"
                ))
                .at(place.clone()))
            }
            _ => Ok(()),
        }
    }
}

impl Binding {
    fn bind<'a>(&self, dispatch: &Dispatch<'a>, interface: &Interface) -> Result<Elements<'a>> {
        let fail = |problem: String| {
            let name = self.name.as_ref().map(|name| format!(" (`{name}`)")).unwrap_or_default();
            Error::usage(format!("{}{name} {problem}", self.descriptor)).at(self.place.clone())
        };
        let mut elements: SmallVec<[_; 4]> = smallvec![None; self.count.unwrap_or(0) as usize];
        for view in dispatch.views.iter().filter(|view| view.descriptor == self.descriptor) {
            let (element, count) = (view.element as usize, self.count.unwrap_or(ELEMENT_LIMIT));
            if view.element >= count {
                // Another variable at this descriptor may be a longer array.
                let count = interface.count_at(self.descriptor).unwrap_or(ELEMENT_LIMIT);
                if view.element < count {
                    continue;
                }
                return Err(fail(format!(
                    "has no element {element}: its last is {}",
                    count.saturating_sub(1)
                )));
            }
            elements.resize(elements.len().max(element + 1), None);
            if elements[element].replace(view.memory(dispatch).map_err(fail)?).is_some() {
                return Err(fail("is bound twice".into()));
            }
        }
        if elements.iter().all(Option::is_none) {
            return Err(fail("is used by the kernel, but no buffer is bound to it".into()));
        }
        Ok(elements.into_iter().map(|memory| memory.unwrap_or(Memory::EMPTY)).collect())
    }
}

impl View {
    fn memory<'a>(&self, dispatch: &Dispatch<'a>) -> Result<Memory<'a>, String> {
        let &(address, whole) =
            dispatch.buffers.get(self.buffer).ok_or("is bound to a buffer that does not exist")?;
        let end = self
            .range
            .map_or(whole.size().max(self.offset), |range| self.offset.saturating_add(range));
        let outside = || {
            format!(
                "is bound to bytes {}..{end} of a buffer of {} bytes",
                self.offset,
                whole.size()
            )
        };
        let memory = whole.slice(self.offset..end).ok_or_else(outside)?;
        Ok(memory.at_address(address.bits() + self.offset))
    }
}
