//! Compares a buffer with the array that is expected of it.

use spirula_base::{Error, Result};

use crate::array::Array;
use crate::{Contents, Dtype, Number, Tolerance};

/// An expected array that suits its buffer.
#[derive(Debug)]
pub(crate) struct Expected {
    array: Array,
    /// How to read the buffer.
    pub read_as: Dtype,
    tolerance: Tolerance,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// How many elements were compared.
    pub count: u64,
    /// How many of them are outside the tolerance.
    pub mismatches: u64,
    /// How many of those are zero.
    pub zeros: u64,
    /// The largest `|got - want|`. Where only one is NaN, that counts as infinite.
    pub max_error: f64,
    /// The element that uses the most of its tolerance, unless all are equal.
    pub worst: Option<Difference>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// In C order.
    pub index: u64,
    /// In the shape of the expected array, or else of the buffer.
    pub coordinates: Vec<u64>,
    pub got: (Dtype, Number),
    pub want: (Dtype, Number),
    pub error: f64,
    pub allowed: f64,
    /// The error as a share of what is allowed. Above 1 fails.
    pub tolerance_used: f64,
}

/// An element that is not what it is compared with, though it may be within the tolerance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    /// In C order.
    pub index: u64,
    pub got: Number,
    pub want: Number,
    pub error: f64,
    pub allowed: f64,
    /// The error as a share of what is allowed. Above 1 fails.
    pub tolerance_used: f64,
}

impl Miss {
    #[inline]
    pub(crate) fn of(index: u64, got: Number, want: Number, tolerance: Tolerance) -> Option<Self> {
        let error = match (got, want) {
            _ if got == want => return None,
            (Number::Int(got), Number::Int(want)) => got.abs_diff(want) as f64,
            _ if got.to_f64().is_nan() && want.to_f64().is_nan() => return None,
            _ => (got.to_f64() - want.to_f64()).abs(),
        };
        let allowed = tolerance.absolute + tolerance.relative * want.to_f64().abs();
        // `min` turns a NaN into infinity, so that it fails and is the worst.
        let [error, tolerance_used] = [error, error / allowed].map(|size| size.min(f64::INFINITY));
        Some(Self { index, got, want, error, allowed, tolerance_used })
    }
}

impl Expected {
    /// The buffer's bytes are read as elements of the array's type. But where both hold the same
    /// number of floats, or of integers of different widths, each keeps its type and values count.
    pub fn new(array: Array, buffer: &Contents, tolerance: Tolerance) -> Result<Self> {
        let (size, is_float) = (buffer.bytes.len() as u64, buffer.dtype.is_float());
        let is_alike = array.count() == buffer.count() && array.dtype.is_float() == is_float;
        let read_as = if is_alike && !array.is_raw && (is_float || array.size() != size) {
            buffer.dtype
        } else if array.size() == size {
            array.dtype
        } else {
            return Err(Error::usage(format!(
                "the expected array has {} bytes ({} of {}), but the buffer has {size} ({} of {})",
                array.size(),
                array.count(),
                array.dtype,
                buffer.count(),
                buffer.dtype
            )));
        };
        Ok(Self { array, read_as, tolerance })
    }

    /// The shape that coordinates are in: that of the array, unless only the buffer has one.
    pub fn shape<'a>(&'a self, buffer: &'a Contents) -> &'a [u64] {
        let is_flat = self.array.shape.len() < 2 && self.array.count() == buffer.count();
        if is_flat { &buffer.shape } else { &self.array.shape }
    }

    /// The array in the type that the buffer is read as, and a tolerance that allows for its rounding.
    pub fn in_own_type(&self) -> Result<(Contents, Tolerance)> {
        let mut contents = Contents::zeroed(self.read_as, self.array.shape.clone())?;
        contents.fill(&self.array)?;
        let mut tolerance = self.tolerance;
        if let Dtype::Float(format) = self.read_as
            && self.array.dtype.bits() >= self.read_as.bits()
            && self.array.dtype != self.read_as
            && tolerance != Tolerance::default()
        {
            tolerance.relative += 0.5f64.powi(format.mantissa_bits() as i32 + 1);
            tolerance.absolute += format.decode(1) / 2.0;
        }
        Ok((contents, tolerance))
    }

    /// `visit` sees each element that is not just what was expected, in no set order.
    pub fn compare(&self, buffer: &Contents, mut visit: impl FnMut(Miss)) -> Result<Comparison> {
        let (got_type, want_type) = (self.read_as, self.array.dtype);
        let mut result = Comparison {
            count: self.array.count(),
            mismatches: 0,
            zeros: 0,
            max_error: 0.0,
            worst: None,
        };
        self.array.for_each_run(|indices, bytes| {
            let start = got_type.size_of(indices.start) as usize;
            if got_type == want_type && buffer.bytes[start..].starts_with(bytes) {
                return Ok(());
            }
            for (at, index) in (0..).zip(indices) {
                let (got, want) = (got_type.get(&buffer.bytes, index), want_type.get(bytes, at));
                // The nearest value that the buffer's type has is as right as it can be.
                let nearest = match got_type == want_type {
                    true => Some(want),
                    false => got_type.encode(want_type.decode(want)).ok(),
                };
                if nearest != Some(got) {
                    let (got, want) = (got_type.decode(got), want_type.decode(want));
                    if let Some(miss) = Miss::of(index, got, want, self.tolerance) {
                        self.count(miss, &mut result);
                        visit(miss);
                    }
                }
            }
            Ok(())
        })?;
        if let Some(worst) = &mut result.worst {
            worst.coordinates = coordinates(worst.index, self.shape(buffer));
        }
        Ok(result)
    }

    #[inline]
    fn count(&self, miss: Miss, result: &mut Comparison) {
        let Miss { index, got, want, error, allowed, tolerance_used } = miss;
        result.mismatches += u64::from(tolerance_used > 1.0);
        result.zeros += u64::from(tolerance_used > 1.0 && got.to_f64() == 0.0);
        result.max_error = result.max_error.max(error);
        let is_worse = |than: &Difference| {
            (tolerance_used, error, than.index) > (than.tolerance_used, than.error, index)
        };
        if result.worst.as_ref().is_none_or(is_worse) {
            let (got, want) = ((self.read_as, got), (self.array.dtype, want));
            let coordinates = Vec::new();
            result.worst =
                Some(Difference { index, coordinates, got, want, error, allowed, tolerance_used });
        }
    }
}

pub(crate) fn coordinates(index: u64, shape: &[u64]) -> Vec<u64> {
    let at = |axis: usize| index / crate::array::count(&shape[axis + 1..]) % shape[axis];
    (0..shape.len()).map(at).collect()
}
