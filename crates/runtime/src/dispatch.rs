//! One launch of a pipeline: its grid, push constants and buffers.

use spirula_base::{Error, Result};
use spirula_ir::Descriptor;

use crate::Memory;

/// The device address of a buffer's first byte: its allocation number, then a 32-bit offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(u16);

impl Address {
    /// Takes an address that a user chose.
    pub fn new(bits: u64) -> Result<Self> {
        match u16::try_from(bits >> 32) {
            Ok(allocation @ 1..) if bits as u32 == 0 => Ok(Self(allocation)),
            _ => Err(Error::usage(format!("a buffer cannot start at address {bits:#x}"))
                .with_help("use a multiple of 0x1_0000_0000, from 1 to 65535 times that")),
        }
    }

    /// Allocations are counted from 1.
    pub fn of_allocation(number: usize) -> Result<Self> {
        let too_many = |_| Error::unsupported("the dispatch is past the limit of 65535 buffers");
        Self::new((number as u64) << 32).map_err(too_many)
    }

    pub fn bits(self) -> u64 {
        u64::from(self.0) << 32
    }

    pub fn allocation(self) -> usize {
        self.0.into()
    }
}

/// Binds some bytes of a buffer to a descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    pub descriptor: Descriptor,
    /// Which descriptor of an array.
    pub element: u32,
    /// An index into [`Dispatch::buffers`].
    pub buffer: usize,
    pub offset: u64,
    /// If left out, the rest of the buffer.
    pub range: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Dispatch<'a> {
    pub groups: [u32; 3],
    /// The id of the first workgroup.
    pub base: [u32; 3],
    pub push: Vec<u8>,
    pub buffers: Vec<(Address, Memory<'a>)>,
    pub views: Vec<View>,
}

impl Dispatch<'_> {
    /// How many workgroups there are. [`Interface::bind`](crate::Interface::bind) refuses 2^63 or more.
    pub fn group_count(&self) -> u64 {
        self.groups.iter().fold(1, |count, &groups| count.saturating_mul(groups.into()))
    }

    /// The id of the workgroup at `index`, with x changing fastest.
    pub fn group_id(&self, index: u64) -> [u32; 3] {
        let [x, y, _] = self.groups.map(u64::from);
        let steps = [index % x, index / x % y, index / x / y];
        std::array::from_fn(|axis| self.base[axis] + steps[axis] as u32)
    }

    /// One past the last id on each axis. [`Interface::bind`](crate::Interface::bind) refuses 2^32 or more.
    pub fn end(&self) -> [u64; 3] {
        std::array::from_fn(|axis| u64::from(self.base[axis]) + u64::from(self.groups[axis]))
    }
}
