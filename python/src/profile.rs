//! `spirula.Profile`.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::errors::OrRaise;

/// A device to imitate: a built-in profile by its name, such as `nvidia`, or a profile's file.
#[pyclass(frozen, from_py_object, module = "spirula")]
#[derive(Clone)]
pub struct Profile(pub spirula::Profile);

#[pymethods]
impl Profile {
    #[new]
    fn new(py: Python, name_or_path: PathBuf) -> PyResult<Self> {
        spirula::Profile::load(name_or_path).map(Self).or_raise(py)
    }

    /// Every built-in profile, from `default` on.
    #[staticmethod]
    fn built_in() -> Vec<Self> {
        spirula::Profile::built_in().map(Self).collect()
    }

    /// What reports call it.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The size of its subgroups, where a call asks for none.
    #[getter]
    fn subgroup_size(&self) -> u32 {
        self.0.subgroup_size()
    }

    fn __repr__(&self) -> String {
        format!("<spirula.Profile {}>", self.name())
    }
}
