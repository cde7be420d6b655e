//! Owned storage for a kernel's data.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use spirula_base::{Error, Result};

use crate::Memory;

/// Zeroed bytes that start on a page, so that no vector access straddles cache lines needlessly.
#[derive(Debug)]
pub struct Buffer(MmapMut);

impl Buffer {
    pub fn zeroed(size: u64) -> Result<Self> {
        Memory::check_size(size)?;
        map(size).map(Self)
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::zeroed(bytes.len() as u64)?;
        buffer.copy_from_slice(bytes);
        Ok(buffer)
    }
}

pub(crate) fn map(size: u64) -> Result<MmapMut> {
    let failed = |error| Error::system(format!("cannot allocate {size} bytes: {error}"));
    let bytes = MmapMut::map_anon(size as usize).map_err(failed)?;
    // Kernels stride through their buffers, which large pages make faster. It is only advice.
    #[cfg(target_os = "linux")]
    let _ = bytes.advise(memmap2::Advice::HugePage);
    Ok(bytes)
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
