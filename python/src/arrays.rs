//! Lends the memory of Python's arrays to a kernel.

use std::ops::Range;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use spirula_base::{Error, Result};
use spirula_job::Dtype;
use spirula_job::call::Lent;
use spirula_runtime::Memory;

/// `_arrays.Array`. While this exists, its owner can neither move nor free the bytes.
#[derive(FromPyObject)]
pub struct Array {
    bytes: PyBuffer<u8>,
    /// NumPy's name.
    dtype: String,
    /// Likewise, for the scalars of a struct.
    members: Vec<String>,
    shape: Vec<u64>,
}

/// Describes each array, and gives the regions that they lie in.
pub fn lend(arrays: &[Array]) -> Result<(Vec<Lent>, Vec<Memory<'_>>)> {
    let mut by_address = Vec::from_iter(0..arrays.len());
    by_address.sort_by_key(|&index| arrays[index].span().start);
    let (mut spans, mut regions) = (Vec::<Range<*mut u8>>::new(), vec![0; arrays.len()]);
    for index in by_address {
        let span = arrays[index].span();
        match spans.last_mut().filter(|last| span.start < last.end) {
            Some(last) => last.end = last.end.max(span.end),
            None => spans.push(span),
        }
        regions[index] = spans.len() - 1;
    }
    let lent = arrays.iter().zip(regions).map(|(it, region)| it.lent(region, spans[region].start));
    let lent = lent.collect::<Result<_>>()?;
    let memories = spans.into_iter().map(|Range { start, end }| {
        // SAFETY: `lent` found each array contiguous, so every byte of a span is in some buffer, and
        // those stay exported while `arrays` is borrowed. No Rust reference leads into them.
        // `Arranged::protect` keeps writes away from the bytes that are read-only.
        unsafe { Memory::from_raw(start, (end.addr() - start.addr()) as u64) }
    });
    Ok((lent, memories.collect::<Result<_>>()?))
}

impl Array {
    fn span(&self) -> Range<*mut u8> {
        let start = self.bytes.buf_ptr().cast::<u8>();
        start..start.wrapping_add(self.bytes.len_bytes())
    }

    fn lent(&self, region: usize, origin: *mut u8) -> Result<Lent> {
        if !self.bytes.is_c_contiguous() {
            return Err(Error::usage("the array is not contiguous"));
        }
        let is_boolean = self.dtype == "bool";
        let dtype = if is_boolean { Ok(Dtype::U8) } else { self.dtype.parse() };
        let dtype = dtype.map_err(|_| {
            Error::usage(format!("no kernel has elements of NumPy's type {}", self.dtype))
                .with_help(
                    "convert the array with .astype, or pass its bits with .view(numpy.uint8)",
                )
        })?;
        let members = self.members.iter().filter_map(|name| name.parse().ok()).collect();
        let Range { start, end } = self.span();
        let [start, end] = [start, end].map(|at| (at.addr() - origin.addr()) as u64);
        let (shape, is_read_only) = (self.shape.clone(), self.bytes.readonly());
        Ok(Lent { region, bytes: start..end, dtype, members, shape, is_boolean, is_read_only })
    }
}
