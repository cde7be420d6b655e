//! Where two runs of one job disagree.

use std::fmt;

use spirula_base::Result;

use crate::compare::coordinates;
use crate::{Dtype, Loaded, LoadedBuffer, Miss, Number, Slot, Tolerance};

/// A buffer that another run left different from the reference's, by more than rounding.
#[derive(Clone, Debug, PartialEq)]
pub struct Divergence {
    /// As reports call it.
    pub buffer: String,
    pub slot: Option<Slot>,
    pub dtype: Dtype,
    pub count: u64,
    /// How many of those elements differ.
    pub differing: u64,
    /// How many that differ hold what they did before the run.
    pub unwritten: u64,
    /// Whether the whole buffer does.
    pub is_untouched: bool,
    /// With the reference's value as `want`.
    pub first: Miss,
    pub coordinates: Vec<u64>,
}

impl Divergence {
    /// All three come from one job: `before` has not been run.
    pub fn find(before: &Loaded, reference: &Loaded, other: &Loaded) -> Result<Vec<Self>> {
        let buffers = before.buffers.iter().zip(&reference.buffers).zip(&other.buffers);
        let each = buffers.map(|((before, reference), other)| Self::of(before, reference, other));
        each.filter_map(Result::transpose).collect()
    }

    fn of(
        before: &LoadedBuffer,
        reference: &LoadedBuffer,
        other: &LoadedBuffer,
    ) -> Result<Option<Self>> {
        let [old, wanted, got] = [before, reference, other].map(|it| &*it.contents.bytes);
        if wanted == got {
            return Ok(None);
        }
        // Where the reference is as expected, the job says what else is.
        let mut unexpected = None;
        if reference.compare()?.is_some_and(|comparison| comparison.mismatches == 0) {
            let indices: &mut Vec<_> = unexpected.insert(Vec::new());
            other.compare_each(|miss| {
                indices.extend((miss.tolerance_used > 1.0).then_some(miss.index))
            })?;
            indices.sort_unstable();
        }
        let dtype = reference.expected.as_ref().map_or(reference.contents.dtype, |it| it.read_as);
        let shape = reference.expected_shape().unwrap_or(&reference.contents.shape);
        let count = crate::array::count(shape);
        let element = |bytes, index| dtype.decode(dtype.get(bytes, index));
        let tolerance =
            match reference.expected.is_some() || reference.tolerance != Tolerance::default() {
                true => reference.tolerance,
                false => rounding(dtype, (0..count).map(|index| element(wanted, index))),
            };
        let misses = (0..count)
            .filter_map(|index| {
                Miss::of(index, element(got, index), element(wanted, index), tolerance)
            })
            .filter(|miss| match &unexpected {
                Some(indices) => indices.binary_search(&miss.index).is_ok(),
                None => miss.tolerance_used > 1.0,
            });
        let (mut first, mut differing, mut unwritten) = (None, 0, 0);
        for miss in misses {
            first = first.or(Some(miss));
            differing += 1;
            unwritten += u64::from(dtype.get(got, miss.index) == dtype.get(old, miss.index));
        }
        Ok(first.map(|first| Self {
            buffer: reference.to_string(),
            slot: reference.slot,
            dtype,
            count,
            differing,
            unwritten,
            is_untouched: got == old,
            first,
            coordinates: coordinates(first.index, shape),
        }))
    }
}

/// What another order of operations may do, where a job gives no tolerance: half of a float's
/// digits, of the element or of the buffer's median, since a sum near zero has cancelled.
fn rounding(dtype: Dtype, values: impl Iterator<Item = Number>) -> Tolerance {
    let Dtype::Float(format) = dtype else { return Tolerance::default() };
    let one = dtype.encode(Number::Float(1.0)).unwrap_or(0);
    let relative = (format.decode(one + 1) - 1.0).sqrt();
    let sizes = values.map(|value| value.to_f64().abs() as f32);
    let mut sizes: Vec<_> = sizes.filter(|size| size.is_normal()).collect();
    let median = match sizes.len() {
        0 => 0.0,
        count => *sizes.select_nth_unstable_by((count - 1) / 2, f32::total_cmp).1,
    };
    Tolerance { relative, absolute: relative * f64::from(median) }
}

/// Where the first difference is, and both values there.
impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { buffer, count, differing, coordinates, first, .. } = self;
        write!(f, "{buffer} differs in {differing} of {count} elements, first at ")?;
        match coordinates.len() {
            0 | 1 => write!(f, "index {}", first.index)?,
            _ => write!(f, "{coordinates:?}")?,
        }
        let [got, want] = [first.got, first.want].map(|number| self.dtype.show(number));
        write!(f, ": {got} instead of {want}")
    }
}
