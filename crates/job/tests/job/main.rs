//! Job files and their arrays, read with no kernel.

mod arrays;
mod comparing;
mod diverging;
mod reading;
mod saving;

use std::fs;

use spirula_base::Result;
use spirula_job::{Job, Loaded, Reflection};
use tempfile::TempDir;

/// A folder with a space and an accent in its name.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::with_prefix("mes données ").unwrap())
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        fs::write(self.0.path().join(name), contents).unwrap();
        self
    }

    fn load_file(&self, text: impl AsRef<[u8]>) -> Result<Loaded> {
        let path = self.0.path().join("job.toml");
        fs::write(&path, text).unwrap();
        Job::read(&path)?.load(&Reflection::default())
    }

    /// Loads a job with one buffer, whose other `keys` start on line 4.
    fn load(&self, keys: &str) -> Result<Loaded> {
        self.load_file(format!("groups = 1\n[[buffer]]\nbinding = 0\n{keys}"))
    }

    fn bytes(&self, keys: &str) -> Vec<u8> {
        self.load(keys).unwrap().buffers[0].contents.bytes.to_vec()
    }

    fn error(&self, keys: &str) -> String {
        without_folder(self.load(keys).unwrap_err())
    }
}

/// An error from the line and column on.
fn without_folder(error: spirula_base::Error) -> String {
    let text = error.to_string();
    text.split_once("job.toml:").map_or(text.as_str(), |(_, rest)| rest).to_owned()
}

/// A `.npy` file, as its specification lays it out.
fn npy(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY".as_slice(), &[version, 0], length, header.as_bytes(), data].concat()
}

fn f32_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn f32_npy(values: &[f32]) -> Vec<u8> {
    npy(1, "'<f4'", false, &format!("({},)", values.len()), &f32_bytes(values))
}
