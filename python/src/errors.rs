//! Turns an error into one of the exceptions of `spirula._errors`.

use pyo3::prelude::*;
use spirula_base::{Error, ErrorKind};

pub trait OrRaise<T> {
    fn or_raise(self, py: Python) -> PyResult<T>;
}

impl<T, E: Into<Error>> OrRaise<T> for Result<T, E> {
    fn or_raise(self, py: Python) -> PyResult<T> {
        let error = match self {
            Ok(value) => return Ok(value),
            Err(error) => error.into(),
        };
        let class = match error.kind() {
            ErrorKind::Invalid => "InvalidKernelError",
            ErrorKind::Unsupported => "UnsupportedError",
            ErrorKind::Usage => "UsageError",
            _ => "Error",
        };
        let (report, place) = (error.render(false), error.place());
        let facts = (
            report.strip_prefix("error: ").unwrap_or(&report),
            place.map(|place| place.file.as_str()),
            place.and_then(|place| place.line),
        );
        Err(PyErr::from_value(py.import("spirula._errors")?.call_method1(class, facts)?))
    }
}
