//! Saves the buffers that a kernel may write as `.npy` files.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use spirula_base::Result;
use tempfile::NamedTempFile;

use crate::array::write_npy_header;
use crate::{Contents, Dtype, Loaded, LoadedBuffer, Slot, file_error};

impl Loaded {
    /// Each output and its file in `folder`. Fails if one would replace an input.
    pub fn destinations(&self, folder: &Path) -> Result<Vec<(&LoadedBuffer, PathBuf)>> {
        if let Some(file) = folder.ancestors().find(|path| path.is_file()) {
            return Err(file_error("write into", file, "it is a file, not a folder"));
        }
        let mut taken = HashSet::new();
        let outputs = self.buffers.iter().filter(|buffer| buffer.is_output).map(|buffer| {
            let mut stem = buffer.file_stem();
            // Some file systems ignore case.
            while !taken.insert(stem.to_lowercase()) {
                stem.push('_');
            }
            let path = folder.join(stem + ".npy");
            if path.is_dir() {
                return Err(file_error("write", &path, "it is a folder"));
            }
            if path.canonicalize().is_ok_and(|path| self.inputs.contains(&path)) {
                let error = file_error("write", &path, "it is an input of this job");
                return Err(error.with_help("choose another folder for the outputs"));
            }
            Ok((buffer, path))
        });
        outputs.collect()
    }

    /// Writes the outputs into `folder`. No file appears until all have been written.
    pub fn save(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        fs::create_dir_all(folder).map_err(|cause| file_error("create", folder, cause))?;
        let drafts = self.destinations(folder)?.into_iter().map(|(buffer, path)| {
            let draft = draft(&buffer.contents, folder);
            Ok((draft.map_err(|cause| file_error("write", &path, cause))?.into_temp_path(), path))
        });
        let publish = drafts.collect::<Result<Vec<_>>>()?.into_iter().map(|(draft, path)| {
            draft.persist(&path).map_err(|failure| file_error("write", &path, failure.error))?;
            Ok(path)
        });
        publish.collect()
    }
}

impl LoadedBuffer {
    fn file_stem(&self) -> String {
        match (&self.name, self.slot) {
            (Some(name), _) if !name.is_empty() => name
                .replace(|letter: char| !letter.is_alphanumeric() && !"-.".contains(letter), "_"),
            (_, Some(Slot { descriptor, element })) => {
                let unless_zero =
                    |number, text: String| if number == 0 { String::new() } else { text };
                let set = unless_zero(descriptor.set, format!("set{}_", descriptor.set));
                let element = unless_zero(element, format!("_element{element}"));
                format!("{set}binding{}{element}", descriptor.binding)
            }
            _ => format!("address{:#x}", self.address.bits()),
        }
    }
}

fn draft(contents: &Contents, folder: &Path) -> io::Result<NamedTempFile> {
    // A file made this way has the usual permissions, not the private ones of a temporary file.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    write_npy(contents, BufWriter::new(draft.as_file()))?;
    Ok(draft)
}

/// A float format that NumPy lacks is widened to `f32`, which holds all its values.
fn write_npy(contents: &Contents, mut target: impl Write) -> io::Result<()> {
    if contents.dtype.numpy_name().is_some() {
        write_npy_header(&mut target, contents.dtype, &contents.shape)?;
        target.write_all(&contents.bytes)?;
    } else {
        write_npy_header(&mut target, Dtype::F32, &contents.shape)?;
        for index in 0..contents.count() {
            target.write_all(&(contents.element(index).to_f64() as f32).to_le_bytes())?;
        }
    }
    target.flush()
}
