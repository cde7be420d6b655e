//! Saves the buffers that a kernel may write as `.npy` files.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use spirula_base::Result;

use crate::array::write_npy_header;
use crate::output::{Writer, check_folder, publish, replaces};
use crate::{Contents, Dtype, Loaded, LoadedBuffer, file_error};

/// The names of the arrays in one folder.
#[derive(Default)]
pub(crate) struct Names(HashSet<String>);

impl Names {
    pub fn take(&mut self, mut stem: String) -> String {
        // Some file systems ignore case.
        while !self.0.insert(stem.to_lowercase()) {
            stem.push('_');
        }
        stem + ".npy"
    }
}

impl Loaded {
    /// Each output and its file in `folder`. Fails if one would replace an input.
    pub fn destinations(&self, folder: &Path) -> Result<Vec<(&LoadedBuffer, PathBuf)>> {
        check_folder(folder)?;
        let mut names = Names::default();
        let outputs = self.buffers.iter().filter(|buffer| buffer.is_output);
        outputs.map(|it| Ok((it, self.destination(folder, &names.take(it.file_stem()))?))).collect()
    }

    pub(crate) fn destination(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let path = folder.join(name);
        if path.is_dir() {
            return Err(file_error("write", &path, "it is a folder"));
        }
        if replaces(&path, &self.inputs) {
            let error = file_error("write", &path, "it is an input of this job");
            return Err(error.with_help("choose another folder for the outputs"));
        }
        Ok(path)
    }

    /// Writes the outputs into `folder`.
    pub fn save(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let files = self.destinations(folder)?.into_iter().map(|(buffer, path)| {
            (path, Box::new(|file: &mut dyn Write| write_npy(&buffer.contents, file)) as Writer)
        });
        publish(folder, files.collect())
    }
}

impl LoadedBuffer {
    pub(crate) fn file_stem(&self) -> String {
        match (&self.name, self.slot) {
            (Some(name), _) if !name.is_empty() => name
                .replace(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter), "_"),
            (_, Some(slot)) => slot.file_stem(),
            _ => format!("address{:#x}", self.address.bits()),
        }
    }
}

/// A float format that NumPy lacks is widened to `f32`, which holds all its values.
pub(crate) fn write_npy(contents: &Contents, target: &mut dyn Write) -> io::Result<()> {
    if contents.dtype.numpy_name().is_some() {
        return write_bits(contents, contents.dtype, target);
    }
    write_npy_header(&mut *target, Dtype::F32, &contents.shape)?;
    let mut values = (0..contents.count()).map(|index| contents.element(index).to_f64() as f32);
    values.try_for_each(|value| target.write_all(&value.to_le_bytes()))
}

/// The bytes as they are, as an array of one of NumPy's types.
pub(crate) fn write_bits(
    contents: &Contents,
    dtype: Dtype,
    target: &mut dyn Write,
) -> io::Result<()> {
    let flat = [dtype.count_in(contents.bytes.len() as u64)];
    let shape = if dtype.bits() == contents.dtype.bits() { &contents.shape[..] } else { &flat };
    write_npy_header(&mut *target, dtype, shape)?;
    target.write_all(&contents.bytes)
}
