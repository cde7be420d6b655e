//! Saves the buffers that a kernel may write as `.npy` files.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use spirula_base::Result;
use tempfile::TempPath;

use crate::array::write_npy_header;
use crate::{Contents, Dtype, Loaded, LoadedBuffer, file_error};

/// Gives a file its contents.
pub(crate) type Writer<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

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
        if path.canonicalize().is_ok_and(|path| self.inputs.contains(&path)) {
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

fn check_folder(folder: &Path) -> Result<()> {
    let file = folder.ancestors().find(|path| path.is_file());
    file.map_or(Ok(()), |file| Err(file_error("write into", file, "it is a file, not a folder")))
}

/// Writes files in `folder`. None appears until all have been written.
pub(crate) fn publish(folder: &Path, files: Vec<(PathBuf, Writer)>) -> Result<Vec<PathBuf>> {
    check_folder(folder)?;
    fs::create_dir_all(folder).map_err(|cause| file_error("create", folder, cause))?;
    let drafts = files.into_iter().map(|(path, write)| {
        Ok((draft(write, folder).map_err(|cause| file_error("write", &path, cause))?, path))
    });
    let published = drafts.collect::<Result<Vec<_>>>()?.into_iter().map(|(draft, path)| {
        draft.persist(&path).map_err(|failure| file_error("write", &path, failure.error))?;
        Ok(path)
    });
    published.collect()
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

fn draft(write: Writer, folder: &Path) -> io::Result<TempPath> {
    // A file made this way has the usual permissions, not the private ones of a temporary file.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut file = BufWriter::new(draft.as_file());
    write(&mut file).and_then(|()| file.flush())?;
    drop(file);
    Ok(draft.into_temp_path())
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
