//! Reads and writes what the program's pointers lead to: arrays, strings and chains.

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, BaseOutStructure, TaggedStructure};

use super::Outcome;

const HEADER: usize = size_of::<BaseOutStructure>();

/// A null pointer is an empty list, whatever the count.
pub unsafe fn list<'a, T>(items: *const T, count: u32) -> &'a [T] {
    if items.is_null() || count == 0 {
        &[]
    } else {
        std::slice::from_raw_parts(items, count as usize)
    }
}

pub unsafe fn bytes<'a>(start: *const c_void, count: usize) -> &'a [u8] {
    if start.is_null() { &[] } else { std::slice::from_raw_parts(start.cast(), count) }
}

pub unsafe fn string(start: *const c_char) -> Option<String> {
    (!start.is_null()).then(|| CStr::from_ptr(start).to_string_lossy().into_owned())
}

pub unsafe fn strings(starts: *const *const c_char, count: u32) -> Vec<String> {
    list(starts, count).iter().filter_map(|&start| string(start)).collect()
}

/// The structures of a chain, from this one.
pub unsafe fn chain<'a>(first: *const c_void) -> impl Iterator<Item = *mut BaseOutStructure<'a>> {
    let some = |next: *mut BaseOutStructure<'a>| Some(next).filter(|it| !it.is_null());
    std::iter::successors(some(first.cast_mut().cast()), move |&it| some((*it).p_next))
}

unsafe fn position<T: TaggedStructure>(first: *const c_void) -> Option<*mut T> {
    chain(first).find(|&it| (*it).s_type == T::STRUCTURE_TYPE).map(|it| it.cast())
}

pub unsafe fn find<'a, T: TaggedStructure>(first: *const c_void) -> Option<&'a T> {
    Some(&*position(first)?)
}

/// Fills in the structure of this type, if the chain has one.
pub unsafe fn answer<T: TaggedStructure>(first: *const c_void, value: T) {
    if let Some(target) = position(first) {
        fill(target, value);
    }
}

/// Writes all of a structure but its type and its link.
///
/// # Safety
///
/// `T` starts with those two, and `target` leads to one that may be written.
pub unsafe fn fill<T>(target: *mut T, value: T) {
    let [from, to] = [(&raw const value).cast_mut(), target].map(|it| it.cast::<u8>().add(HEADER));
    to.copy_from_nonoverlapping(from, size_of::<T>() - HEADER);
}

/// Gives the number of items, or as many of them as there is room for.
///
/// # Safety
///
/// `room` is null, or leads to `count` places for each of which `write` is sound.
pub unsafe fn enumerate<T, U>(
    count: &mut u32,
    room: *mut T,
    items: impl IntoIterator<Item = U>,
    write: unsafe fn(*mut T, U),
) -> Outcome {
    let mut items = items.into_iter();
    if room.is_null() {
        *count = items.count() as u32;
        return Ok(());
    }
    let given = items
        .by_ref()
        .take(*count as usize)
        .enumerate()
        .map(|(index, item)| write(room.add(index), item));
    *count = given.count() as u32;
    items.next().map_or(Ok(()), |_| Err(vk::Result::INCOMPLETE))
}

/// Declares structures that are newer than `ash`.
macro_rules! structures {
    ($($(#[$note:meta])* $name:ident = $tag:literal { $($field:ident: $ty:ty,)* })*) => {$(
        $(#[$note])*
        #[repr(C)]
        #[allow(dead_code, reason = "some members only take up their room, or are read by the program")]
        pub struct $name {
            pub header: ash::vk::BaseOutStructure<'static>,
            $(pub $field: $ty,)*
        }

        // SAFETY: it starts with a type and a link, and has the layout of Vulkan's structure of that type.
        unsafe impl ash::vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: ash::vk::StructureType = ash::vk::StructureType::from_raw($tag);
        }
    )*};
}
pub(super) use structures;
