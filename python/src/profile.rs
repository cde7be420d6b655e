//! `spirula.Profile`.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

use crate::errors::OrRaise;

/// A device to imitate: a built-in profile by its name, such as `nvidia`, or a profile's file.
#[pyclass(frozen, from_py_object, module = "spirula")]
#[derive(Clone)]
pub struct Profile {
    pub inner: spirula::Profile,
    /// What loads it again: its name, or its file's absolute path.
    #[pyo3(get)]
    source: OsString,
}

#[pymethods]
impl Profile {
    #[new]
    fn new(py: Python, name_or_path: PathBuf) -> PyResult<Self> {
        let inner = spirula::Profile::load(&name_or_path).or_raise(py)?;
        let is_built_in = spirula_runtime::Profile::named(&name_or_path.to_string_lossy()).is_ok();
        let source =
            if is_built_in { inner.name().into() } else { name_or_path.canonicalize()?.into() };
        Ok(Self { inner, source })
    }

    /// Every built-in profile, from `default` on.
    #[staticmethod]
    fn built_in() -> Vec<Self> {
        spirula::Profile::built_in()
            .map(|inner| Self { source: inner.name().into(), inner })
            .collect()
    }

    /// What reports call it.
    #[getter]
    fn name(&self) -> &str {
        self.inner.name()
    }

    /// The size of its subgroups, where a call asks for none.
    #[getter]
    fn subgroup_size(&self) -> u32 {
        self.inner.subgroup_size()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.source == other.source
    }

    fn __hash__(&self, py: Python) -> PyResult<isize> {
        self.source.as_os_str().into_pyobject(py)?.hash()
    }

    fn __getnewargs__(&self) -> (OsString,) {
        (self.source.clone(),)
    }

    fn __repr__(&self) -> String {
        format!("<spirula.Profile {}>", self.name())
    }
}
