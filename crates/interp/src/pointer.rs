//! The bits of a pointer, and the arithmetic of access chains.
//!
//! A pointer is the number of a memory, then a 32-bit offset into it. Number 0 is always empty, so
//! null points nowhere. A pointer to an array of descriptors has the array's length for an offset.

use spirula_ir::Scalar;
use spirula_spirv::StorageClass;

use crate::lanewise::Lanewise;

/// The offset of a logical pointer that has left its memory for good. No memory is larger.
pub const OUTSIDE: u64 = spirula_runtime::Memory::LIMIT;

/// Which memories the number in a pointer counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The variables of which each invocation has its own.
    Private,
    /// Descriptors, push constants and workgroup variables.
    Shared,
    /// Whole buffers, by their device addresses.
    Physical,
}

impl Space {
    pub fn of(class: StorageClass) -> Self {
        match class {
            StorageClass::Function | StorageClass::Private => Self::Private,
            StorageClass::PhysicalStorageBuffer => Self::Physical,
            _ => Self::Shared,
        }
    }
}

#[inline(always)]
pub fn new(memory: usize, offset: u64) -> u64 {
    (memory as u64) << 32 | offset
}

/// The number of the memory, and the offset.
#[inline(always)]
pub fn split(pointer: u64) -> (usize, u64) {
    ((pointer >> 32) as usize, pointer & u64::from(u32::MAX))
}

/// From a pointer and an index of type `index`, the pointer `bytes + index * stride` further in.
pub fn into_element(space: Space, bytes: u64, index: Scalar, stride: u64) -> Box<dyn Lanewise> {
    if space == Space::Physical {
        return Box::new(move |[pointer, bits, _]: [u64; 3]| {
            let step = (index.signed(bits) as u64).wrapping_mul(stride);
            pointer.wrapping_add(bytes).wrapping_add(step)
        });
    }
    let (bytes, stride) = (bytes.min(OUTSIDE), stride.min(OUTSIDE) as u32);
    if index == Scalar::I32 && stride > 0 {
        // The usual case needs no test for a negative index, whose step is too long as it is.
        return Box::new(move |[pointer, bits, _]: [u64; 3]| {
            let (memory, offset) = split(pointer);
            let moved = offset + bytes + u64::from(bits as u32) * u64::from(stride);
            new(memory, if moved / OUTSIDE == 0 { moved } else { OUTSIDE })
        });
    }
    let largest_index = index.mask() >> 1;
    Box::new(move |[pointer, bits, _]: [u64; 3]| {
        let (memory, offset) = split(pointer);
        let step =
            if bits > largest_index { OUTSIDE } else { bits.min(OUTSIDE) * u64::from(stride) };
        new(memory, (offset + bytes + step).min(OUTSIDE))
    })
}

/// From a pointer and an index of type `index`, the pointer `index * stride` on or back.
pub fn to_neighbour(space: Space, index: Scalar, stride: u64) -> Box<dyn Lanewise> {
    if space == Space::Physical {
        return into_element(space, 0, index, stride);
    }
    Box::new(move |[pointer, bits, _]: [u64; 3]| {
        let (memory, offset) = split(pointer);
        let moved = i128::from(offset) + i128::from(index.signed(bits)) * i128::from(stride);
        let inside = offset < OUTSIDE && (0..OUTSIDE.into()).contains(&moved);
        new(memory, if inside { moved as u64 } else { OUTSIDE })
    })
}

/// From a pointer to an array of descriptors and an index of type `index`, the pointer to one.
pub fn into_descriptor(index: Scalar) -> Box<dyn Lanewise> {
    Box::new(move |[array, bits, _]: [u64; 3]| {
        let (first, length) = split(array);
        let element = index.signed(bits) as u64;
        if element < length { new(first + element as usize, 0) } else { 0 }
    })
}
