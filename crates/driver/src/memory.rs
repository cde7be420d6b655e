//! Device memory, and the buffers and tensors that are bound to it.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use spirula_base::{Error, Result};
use spirula_runtime::{Address, Memory, SharedBytes};

/// Leaves half of the addresses for what a dispatch brings along.
pub const MOST_ALLOCATIONS: usize = 1 << 15;
/// Of every resource. No device asks more of a descriptor's offset.
pub const ALIGNMENT: u64 = 256;

#[derive(Default)]
pub struct Heap {
    /// By allocation number, from 1.
    allocations: Mutex<Vec<Option<Arc<Allocation>>>>,
    allocations_made: AtomicU64,
    resources_made: AtomicU64,
}

pub struct Allocation {
    /// Unlike its address, no other ever has it.
    pub id: u64,
    pub address: Address,
    bytes: SharedBytes,
    /// Whether the program has learnt an address in it.
    is_addressed: AtomicBool,
    tenants: Mutex<Vec<Weak<Resource>>>,
}

/// A buffer, or a tensor with its elements packed.
pub struct Resource {
    pub size: u64,
    /// Of a tensor.
    pub shape: Option<Vec<u32>>,
    pub name: Mutex<Option<String>>,
    /// From 1, in order of creation.
    number: u64,
    /// It is weak, so that a forgotten descriptor keeps no memory.
    home: OnceLock<(Weak<Allocation>, u64)>,
}

/// Some bytes of a resource.
#[derive(Clone)]
pub struct Span {
    pub resource: Arc<Resource>,
    pub offset: u64,
    pub size: u64,
}

/// Some bytes of an allocation.
#[derive(Clone)]
pub struct Extent {
    pub allocation: Arc<Allocation>,
    pub bytes: Range<u64>,
}

impl Heap {
    /// It gets the lowest address that is free, so that a program's addresses repeat.
    pub fn allocate(&self, size: u64) -> Result<Arc<Allocation>> {
        let (bytes, mut all) = (SharedBytes::zeroed(size)?, self.allocations.lock());
        let index = all.iter().position(Option::is_none).unwrap_or(all.len());
        if index == MOST_ALLOCATIONS {
            return Err(Error::unsupported(format!(
                "there are {index} allocations, which is the limit"
            )));
        }
        let allocation = Arc::new(Allocation {
            id: self.allocations_made.fetch_add(1, Relaxed),
            address: Address::of_allocation(index + 1)?,
            bytes,
            is_addressed: false.into(),
            tenants: Mutex::default(),
        });
        match all.get_mut(index) {
            Some(free) => *free = Some(allocation.clone()),
            None => all.push(Some(allocation.clone())),
        }
        Ok(allocation)
    }

    pub fn free(&self, allocation: &Allocation) {
        self.allocations.lock()[allocation.address.allocation() - 1] = None;
    }

    /// Those that a kernel's pointers can lead to.
    pub fn addressed(&self) -> Vec<Arc<Allocation>> {
        self.allocations
            .lock()
            .iter()
            .flatten()
            .filter(|it| it.is_addressed.load(Relaxed))
            .cloned()
            .collect()
    }

    pub fn at_address(&self, address: u64, size: u64) -> Result<Extent> {
        let all = self.allocations.lock();
        let extent = all.iter().flatten().rev().find_map(|allocation| {
            let offset = address.checked_sub(allocation.address.bits())?;
            Some(Extent {
                allocation: allocation.clone(),
                bytes: offset..offset.saturating_add(size),
            })
        });
        extent.filter(|it| it.bytes.end <= it.allocation.memory().size()).ok_or_else(|| {
            Error::usage(format!("no buffer holds {size} bytes at address {address:#x}"))
        })
    }

    pub fn resource(&self, size: u64, shape: Option<Vec<u32>>) -> Resource {
        let number = self.resources_made.fetch_add(1, Relaxed) + 1;
        Resource { size, shape, name: Mutex::default(), number, home: OnceLock::new() }
    }
}

impl Allocation {
    pub fn memory(&self) -> Memory<'_> {
        self.bytes.memory()
    }

    pub fn whole(self: Arc<Self>) -> Extent {
        Extent { bytes: 0..self.memory().size(), allocation: self }
    }

    /// The newest resource that holds this byte, and where that starts.
    pub fn tenant_at(&self, byte: u64) -> Option<(Arc<Resource>, u64)> {
        self.tenants.lock().iter().rev().filter_map(Weak::upgrade).find_map(|resource| {
            let start = resource.home.get()?.1;
            (start..start + resource.size).contains(&byte).then_some((resource, start))
        })
    }
}

impl Resource {
    pub fn bind(self: &Arc<Self>, allocation: &Arc<Allocation>, offset: u64) -> Result<()> {
        let room = allocation.memory().size();
        if offset.saturating_add(self.size) > room {
            return Err(Error::usage(format!(
                "{self} has {} bytes, which do not fit at offset {offset} of a memory of {room}",
                self.size
            )));
        }
        let home = (Arc::downgrade(allocation), offset);
        self.home
            .set(home)
            .map_err(|_| Error::usage(format!("{self} is bound to memory twice")))?;
        let mut tenants = allocation.tenants.lock();
        if tenants.len() == tenants.capacity() {
            tenants.retain(|tenant| tenant.strong_count() > 0);
        }
        tenants.push(Arc::downgrade(self));
        Ok(())
    }

    fn home(&self) -> Result<(Arc<Allocation>, u64)> {
        let fail = |problem| Error::usage(format!("{self} is used, but {problem}"));
        let (allocation, offset) = self.home.get().ok_or_else(|| fail("is bound to no memory"))?;
        Ok((allocation.upgrade().ok_or_else(|| fail("its memory has been freed"))?, *offset))
    }

    pub fn is_homeless(&self) -> bool {
        self.home.get().is_none_or(|(allocation, _)| allocation.strong_count() == 0)
    }

    pub fn address(&self) -> Result<u64> {
        let (allocation, offset) = self.home()?;
        allocation.is_addressed.store(true, Relaxed);
        Ok(allocation.address.bits() + offset)
    }

    /// A size of `u64::MAX` is all the rest.
    pub fn span(self: Arc<Self>, offset: u64, size: u64) -> Span {
        let size = if size == u64::MAX { self.size.saturating_sub(offset) } else { size };
        Span { resource: self, offset, size }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.shape.is_some() { "tensor" } else { "buffer" };
        match &*self.name.lock() {
            Some(name) => write!(f, "{kind} `{name}`"),
            None => write!(f, "{kind} {}", self.number),
        }
    }
}

impl Span {
    pub fn extent(&self) -> Result<Extent> {
        let (Self { resource, offset, size }, (allocation, start)) = (self, self.resource.home()?);
        match offset.checked_add(*size).filter(|&end| end <= resource.size) {
            Some(end) => Ok(Extent { allocation, bytes: start + offset..start + end }),
            None => Err(Error::usage(format!(
                "{size} bytes at offset {offset} of {resource} are used, but it has only {}",
                resource.size
            ))),
        }
    }

    /// The same number of bytes, further on.
    pub fn moved(&self, bytes: u64) -> Self {
        Self { offset: self.offset.saturating_add(bytes), ..self.clone() }
    }

    /// Without what is past the end of the resource.
    pub fn clamped(self) -> Self {
        let offset = self.offset.min(self.resource.size);
        Self { offset, size: self.size.min(self.resource.size - offset), ..self }
    }
}

impl Extent {
    pub fn memory(&self) -> Memory<'_> {
        self.allocation
            .memory()
            .slice(self.bytes.clone())
            .expect("an extent is inside its allocation")
    }
}
