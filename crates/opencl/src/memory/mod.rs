//! The memories that a kernel can reach, and their addresses.
//!
//! A buffer has its device address. Every other memory has a constant one, far above those:
//!
//! | Bits | Hold |
//! |---|---|
//! | 60 to 61 | The address space |
//! | 52 to 59 | For a pointer to the elements of matrices, which type of matrix |
//! | 32 to 51 | The number of the memory |
//! | 0 to 31 | The offset |

pub mod access;
pub mod copy;

use rustc_hash::FxHashSet;
use spirula_base::{Index, IndexVec, Limit, Location, Result, index_type, limit};
use spirula_ir::expand::convert::resize_signed;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{ConstantId, ConstantKind, Context, Descriptor, Op, Scalar, TypeId, Value};

use crate::emit::u64_of;

index_type! { pub struct MemoryId; }

pub const SPACE_SHIFT: u32 = 60;
pub const MATRIX_SHIFT: u32 = 52;
pub const MEMORIES: Limit = limit((1 << 20) - 1, "variables once calls are inlined");

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    /// A buffer of the host's, with the value that is its address.
    Argument(Descriptor, Value),
    Global,
    Constant,
    Local,
    Private,
}

pub struct Memory {
    pub space: Space,
    pub name: Option<String>,
    pub location: Location,
    /// What it is declared to hold. Behind an argument there are any number of these.
    pub ty: Option<TypeId>,
    /// Not known of a buffer.
    pub size: u64,
    /// How a memory at program scope starts. Local memory has some if it starts as zeros.
    pub contents: Vec<u8>,
    /// Whether its address is part of a constant in a way that cannot be followed.
    pub is_exposed: bool,
}

#[derive(Default)]
pub struct Memories(pub IndexVec<MemoryId, Memory>);

impl Space {
    /// That of a buffer's address is lower still.
    pub fn tag(self) -> u64 {
        match self {
            Self::Argument(..) | Self::Global | Self::Constant => 1,
            Self::Local => 2,
            Self::Private => 3,
        }
    }
}

impl Memory {
    /// One that the instruction of `site` declares.
    pub fn new(
        site: Site,
        space: Space,
        name: Option<String>,
        ty: Option<TypeId>,
        size: u64,
    ) -> Self {
        let location = site.builder().location;
        Self { space, name, location, ty, size, contents: Vec::new(), is_exposed: false }
    }
}

impl std::ops::Index<MemoryId> for Memories {
    type Output = Memory;

    fn index(&self, id: MemoryId) -> &Memory {
        &self.0[id]
    }
}

impl Memories {
    /// Gives the pointer to its start.
    pub fn add<'e>(&mut self, site: Site<'e>, memory: Memory) -> Result<Expr<'e>> {
        MEMORIES.check(self.0.len() as u64 + 1)?;
        let id = self.0.push(memory);
        Ok(self.start(site, id))
    }

    pub fn start<'e>(&self, site: Site<'e>, id: MemoryId) -> Expr<'e> {
        match self[id].space {
            Space::Argument(_, address) => site.expr(address),
            _ => constant_pointer(site, self.address(id)),
        }
    }

    fn address(&self, id: MemoryId) -> u64 {
        self[id].space.tag() << SPACE_SHIFT | (id.index() as u64 + 1) << 32
    }

    /// The memory that an address is in or near, and the offset from its start.
    pub fn at(&self, address: u64) -> Option<(MemoryId, i64)> {
        let offset = i64::from(address as i32);
        let start = address.wrapping_sub(offset as u64);
        let id = MemoryId::new(((start >> 32 & MEMORIES.most) as usize).checked_sub(1)?);
        let is_fixed = !matches!(self.0.get(id)?.space, Space::Argument(..));
        (is_fixed && self.address(id) == start).then_some((id, offset))
    }

    /// Where a pointer leads, if it is a constant.
    pub fn behind(&self, context: &Context, pointer: Value) -> Option<(MemoryId, i64)> {
        self.at(pointer.bits(context)?)
    }
}

/// The bits of each pointer in a constant.
pub fn pointers_in(context: &Context, constant: ConstantId) -> Vec<u64> {
    let (mut pointers, mut pending, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let mut next = Some(constant);
    while let Some(constant) = next {
        let constant = &context.constants[constant];
        match constant.kind {
            ConstantKind::Scalar(bits) => {
                pointers.extend(context.types.pointee(constant.ty).map(|_| bits));
            }
            ConstantKind::Composite(ref parts) => {
                pending.extend(parts.iter().copied().filter(|&part| seen.insert(part)));
            }
            ConstantKind::Splat(part) => pending.push(part),
            _ => {}
        }
        next = pending.pop();
    }
    pointers
}

pub fn constant_pointer(site: Site, address: u64) -> Expr {
    let ty = site.types().address();
    site.constant(ty, address)
}

/// The pointer `bytes` further on.
pub fn step<'e>(pointer: Expr<'e>, bytes: Expr<'e>) -> Expr<'e> {
    let bytes = resize_signed(bytes, Scalar::I64);
    match moved(pointer.known(), bytes.known()) {
        Some(address) => constant_pointer(pointer.site, address),
        None if bytes.known() == Some(0) => pointer,
        None => pointer.site.emit(Op::PtrAccessChain, pointer.ty(), &[pointer, bytes], &[]),
    }
}

pub fn step_by(pointer: Expr, bytes: u64) -> Expr {
    step(pointer, u64_of(pointer.site, bytes))
}

/// The sum, if that still shows which memory it is of.
pub fn moved(address: Option<u64>, bytes: Option<u64>) -> Option<u64> {
    let (address, bytes) = (address?, bytes?);
    (address as i32).checked_add(i32::try_from(bytes as i64).ok()?)?;
    Some(address.wrapping_add(bytes))
}

/// The address as a number. Unlike a `Bitcast`, it is not folded, so its memory stays in sight.
pub fn to_integer(pointer: Expr) -> Expr {
    pointer.cast(Op::ConvertPtrToU, Scalar::I64)
}

pub fn to_pointer(address: Expr) -> Expr {
    let ty = address.site.types().address();
    address.site.emit(Op::ConvertUToPtr, ty, &[address], &[])
}
