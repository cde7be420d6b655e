//! `spirula._native`: kernels and profiles for the Python code beside it, which makes them pleasant.
//!
//! `spirula/_native.pyi` has its types. Its only `unsafe` code is in `arrays`.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod arrays;
mod call;
mod engines;
mod errors;
mod kernel;
mod profile;
mod waiting;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{kernel::Kernel, profile::Profile};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
