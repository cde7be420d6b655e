//! The bytes of a buffer, with the type and shape that give them meaning.

use spirula_base::Result;
use spirula_runtime::Buffer;

use crate::array::{self, Array};
use crate::{Dtype, Number};

#[derive(Debug)]
pub struct Contents {
    pub dtype: Dtype,
    pub shape: Vec<u64>,
    pub bytes: Buffer,
}

impl Contents {
    pub(crate) fn zeroed(dtype: Dtype, shape: Vec<u64>) -> Result<Self> {
        Ok(Self { bytes: Buffer::zeroed(dtype.size_of(array::count(&shape)))?, dtype, shape })
    }

    /// Reads in an array of the same shape, and converts its values if its type is another.
    pub(crate) fn fill(&mut self, array: &Array) -> Result<()> {
        let (from, to) = (array.dtype, self.dtype);
        array.for_each_run(|indices, bytes| {
            if from == to {
                let start = to.size_of(indices.start) as usize;
                self.bytes[start..start + bytes.len()].copy_from_slice(bytes);
                return Ok(());
            }
            (0..).zip(indices).try_for_each(|(at, index)| {
                let bits = to
                    .encode(from.decode(from.get(bytes, at)))
                    .map_err(|error| error.with_note(format!("it is element {index}")))?;
                to.set(&mut self.bytes, index, bits);
                Ok(())
            })
        })
    }

    /// The number of elements.
    pub fn count(&self) -> u64 {
        array::count(&self.shape)
    }

    /// The element at `index` in C order.
    pub fn element(&self, index: u64) -> Number {
        self.dtype.decode(self.dtype.get(&self.bytes, index))
    }
}
