//! `_native.Kernel`, which `spirula.Kernel` wraps.

use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use spirula::call::{self, Callable, Source};
use spirula::{CheckOptions, Compiler};

use crate::call::Call;
use crate::engines::Loan;
use crate::errors::OrRaise;
use crate::waiting::wait;

#[pyclass(frozen, module = "spirula._native")]
pub struct Kernel(Callable);

#[pyclass(frozen, get_all, module = "spirula._native")]
struct Outcome {
    written: Vec<bool>,
    warnings: Vec<String>,
    /// Each as JSON, and as its report.
    findings: Vec<(String, String)>,
    unsupported: usize,
    report: String,
}

#[pymethods]
impl Kernel {
    /// Without a `source`, `name` is a file to read.
    #[new]
    fn new(
        py: Python,
        name: PathBuf,
        source: Option<&[u8]>,
        defines: Vec<(String, String)>,
        include_dirs: Vec<PathBuf>,
        entry: Option<String>,
    ) -> PyResult<Self> {
        let compiler =
            defines.into_iter().fold(Compiler::new(), |it, (name, body)| it.define(name, body));
        let compiler = include_dirs.into_iter().fold(compiler, Compiler::include_dir);
        let label = name.to_string_lossy();
        let source = source.map_or(Source::File(&name), |bytes| Source::Memory(&label, bytes));
        py.detach(|| Callable::new(source, compiler, entry)).map(Self).or_raise(py)
    }

    fn constant_names(&self) -> Vec<&str> {
        self.0.constant_names().collect()
    }

    fn run(
        &self,
        py: Python,
        call: Call,
        engine: &str,
        threads: usize,
        timeout: Option<Duration>,
    ) -> PyResult<Outcome> {
        let (lent, choices) = (call.lend().or_raise(py)?, call.choices());
        // On this thread, since the main one has to close libLLVM's door when Python exits.
        let loan = Loan::take(engine, threads).or_raise(py)?;
        let outcome =
            wait(py, timeout, |control| self.0.run(&lent, &choices, &loan.engine, control));
        let fallback =
            loan.engine.fallback_reason().map(|it| format!("using the slower interpreter: {it}"));
        loan.give_back(outcome.is_err());
        let mut outcome = outcome?.or_raise(py)?;
        outcome.warnings.extend(fallback);
        Ok(outcome.into())
    }

    fn check(
        &self,
        py: Python,
        call: Call,
        max_steps: Option<u64>,
        threads: usize,
        timeout: Option<Duration>,
    ) -> PyResult<Outcome> {
        let options = max_steps.into_iter().fold(CheckOptions::new(), CheckOptions::max_steps);
        let (lent, choices) = (call.lend().or_raise(py)?, call.choices());
        let check = |control: &_| self.0.check(&lent, &choices, options.threads(threads), control);
        wait(py, timeout, check)?.map(Into::into).or_raise(py)
    }
}

impl From<call::Outcome> for Outcome {
    fn from(outcome: call::Outcome) -> Self {
        let report = outcome.report();
        let call::Outcome { written, warnings, findings, unsupported } = outcome;
        let findings = findings.iter().map(|it| (it.to_json().to_string(), it.render(false)));
        Self { written, warnings, findings: findings.collect(), unsupported, report }
    }
}
