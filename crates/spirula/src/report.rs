//! What a job left in its buffers, and whether that was expected.

use std::fmt;
use std::path::{Path, PathBuf};

use spirula_job::{Comparison, Dtype, Loaded, LoadedBuffer};

use crate::{Binding, Error, Result, Scalar, preview};

/// The outcome of a [`Job`](crate::Job).
///
/// `Display` shows a preview of each output, and for a mismatch its size and its worst element.
pub struct Report {
    pub(crate) loaded: Loaded,
    /// One for each buffer.
    pub(crate) comparisons: Vec<Option<Comparison>>,
}

impl Report {
    pub(crate) fn new(loaded: Loaded) -> spirula_base::Result<Self> {
        let comparisons = loaded.buffers.iter().map(LoadedBuffer::compare);
        Ok(Self { comparisons: comparisons.collect::<Result<_, _>>()?, loaded })
    }

    /// Whether every buffer that has an expected array is within its tolerance of it.
    pub fn passed(&self) -> bool {
        self.mismatches() == 0
    }

    /// How many elements are outside their tolerance, over all buffers.
    pub fn mismatches(&self) -> u64 {
        self.comparisons.iter().flatten().map(|comparison| comparison.mismatches).sum()
    }

    /// What the job is allowed to do but probably does by mistake, each with its place.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.loaded.warnings.iter().map(String::as_str)
    }

    /// The elements of the buffer at a binding. `T` must be their type, or `u8` for the bytes.
    pub fn buffer<T: Scalar>(&self, binding: impl Into<Binding>) -> Result<&[T]> {
        let slot = binding.into().0;
        self.elements(|buffer| buffer.slot == Some(slot), format_args!("at {slot}"))
    }

    /// As [`Self::buffer`], for the buffer with this `name` in the job file.
    pub fn buffer_named<T: Scalar>(&self, name: &str) -> Result<&[T]> {
        self.elements(|buffer| buffer.name.as_deref() == Some(name), format_args!("named `{name}`"))
    }

    /// Writes each buffer that the kernel may write into `folder` as a `.npy` file, and gives the
    /// paths. A file is written whole or not at all, and never over one that the job reads.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        self.loaded.save(folder.as_ref()).map_err(Error)
    }

    fn elements<T: Scalar>(
        &self,
        is_wanted: impl Fn(&&LoadedBuffer) -> bool,
        which: fmt::Arguments,
    ) -> Result<&[T]> {
        let message = match self.loaded.buffers.iter().find(is_wanted).map(|found| &found.contents)
        {
            Some(contents) if [contents.dtype, Dtype::U8].contains(&T::DTYPE) => {
                return Ok(bytemuck::cast_slice(&contents.bytes));
            }
            Some(contents) => {
                format!("the buffer {which} holds {}, not {}", contents.dtype, T::DTYPE)
            }
            None => format!("the job has no buffer {which}"),
        };
        Err(Error(spirula_base::Error::usage(message)))
    }

    /// The buffers that the kernel may write or that were checked.
    pub(crate) fn results(&self) -> impl Iterator<Item = (&LoadedBuffer, Option<&Comparison>)> {
        let all = self.loaded.buffers.iter().zip(self.comparisons.iter().map(Option::as_ref));
        all.filter(|(buffer, comparison)| buffer.is_output || comparison.is_some())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (buffer, comparison) in self.results() {
            writeln!(f, "{buffer}: {}{:?}", buffer.contents.dtype, buffer.contents.shape)?;
            let verdict = comparison.map(preview::verdict).unwrap_or_default();
            for line in preview::rows(&buffer.contents).iter().chain(&verdict) {
                writeln!(f, "  {line}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("mismatches", &self.mismatches()).finish_non_exhaustive()
    }
}
