//! Runs and checks [calls](spirula_job::call::Call), for the Python package.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use spirula_base::{Error, Result};
use spirula_info::Fit;
use spirula_job::call::{Arranged, Call};
use spirula_job::{Given, Origin, Reflection};
use spirula_runtime::{Finding, Pipeline};

use crate::check::explains;
use crate::{CheckOptions, Checked, Compiler, Control, Engine, EngineKind, Job, Kernel, Profile};

/// One entry point of a kernel, and the pipelines that its calls have needed.
pub struct Callable {
    kernel: Kernel,
    entry: Option<Given<String>>,
    /// Only its constants.
    declared: Reflection,
    /// By the constants, if it is an OpenCL kernel.
    reflections: Recent<Reflection>,
    /// By the engine's address, which its clone keeps in use.
    pipelines: Recent<(Box<dyn Pipeline>, Engine)>,
}

/// Where a kernel comes from.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// A file in any form.
    File(&'a Path),
    /// What messages call it, and what such a file would hold.
    Memory(&'a str, &'a [u8]),
}

/// What a call chooses besides its values.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// The device to imitate.
    pub profile: Option<Profile>,
    /// It comes before the device's.
    pub subgroup_size: Option<u32>,
    /// That of an OpenCL kernel.
    pub local_size: Option<[u32; 3]>,
}

/// What came of a call.
#[derive(Debug, Default)]
pub struct Outcome {
    /// For each array, whether it may hold results.
    pub written: Vec<bool>,
    /// What is allowed but probably a mistake.
    pub warnings: Vec<String>,
    /// Those of the profile first.
    pub findings: Vec<Finding>,
    /// How many of them say that the profile's device would never be given this kernel.
    pub unsupported: usize,
}

/// Keeps the values that were made last. Keys are compared as text, which tells -0.0 from 0.0.
struct Recent<V>(Mutex<VecDeque<(String, Arc<V>)>>);

impl Callable {
    /// Reads a kernel. GLSL gets the macros and the folders of `compiler`.
    pub fn new(source: Source, compiler: Compiler, entry: Option<String>) -> Result<Self> {
        let Compiler { defines, include_dirs, .. } = compiler;
        let compiler = Compiler { defines, include_dirs, ..Compiler::for_kernels() };
        let kernel = match source {
            Source::File(path) => Kernel::load_with(path, &compiler),
            Source::Memory(name, bytes) => Kernel::read(name, bytes, &compiler),
        }?;
        Ok(Self {
            declared: Reflection::of_choices(&kernel.0.module, entry.as_deref())?,
            entry: entry.map(|name| Origin::named("`entry`").give(name)),
            kernel,
            reflections: Recent(Mutex::default()),
            pipelines: Recent(Mutex::default()),
        })
    }

    /// Those of its specialization constants.
    pub fn constant_names(&self) -> impl Iterator<Item = &str> {
        self.declared.constant_names()
    }

    /// Leaves the results in the call's arrays. What the profile's device would refuse is a warning.
    pub fn run(
        &self,
        call: &Call,
        choices: &Choices,
        engine: &Engine,
        control: &Control,
    ) -> Result<Outcome> {
        let is_device = engine.kind() == EngineKind::Vulkan;
        if is_device && choices.profile.is_some() {
            return Err(Error::usage("a real device cannot imitate a profile"));
        }
        let job = self.job(call, choices)?;
        let mut arranged = call.arrange(&job.facts, &job.reflection)?;
        arranged.protect(!is_device)?;
        let chosen = job.facts.specialization(&job.reflection)?;
        let key = (Arc::as_ptr(&engine.inner).addr(), &chosen);
        let compile = || Ok((engine.pipeline(&self.kernel, &chosen)?, engine.clone()));
        let pipeline = self.pipelines.get(key, compile)?;
        let dispatch = arranged.dispatch()?;
        let fit = choices.profile.as_ref().map(|_| job.fit(&dispatch)).transpose()?;
        control.0.check().and_then(|()| pipeline.0.run(&dispatch, &control.0))?;
        drop(dispatch);
        let refusals = fit.into_iter().flat_map(Fit::into_findings);
        arranged.warnings.extend(refusals.map(|finding| finding.to_string()));
        Outcome::of(call, arranged)
    }

    /// The same under the checks.
    pub fn check(
        &self,
        call: &Call,
        choices: &Choices,
        options: CheckOptions,
        control: &Control,
    ) -> Result<Outcome> {
        let (job, checker) = (self.job(call, choices)?.with_instruction_text(), options.start()?);
        let mut arranged = call.arrange(&job.facts, &job.reflection)?;
        arranged.protect(false)?;
        let (dispatch, chosen) = (arranged.dispatch()?, job.facts.specialization(&job.reflection)?);
        let pipeline = Engine::checking(checker.clone()).pipeline(&job.kernel, &chosen);
        let fit = match (pipeline, job.fit(&dispatch)) {
            (Ok(pipeline), Ok(fit)) => pipeline.run(&dispatch, &control.0).map(|_| fit)?,
            (Err(error), Ok(fit)) if explains(&fit, &error) => fit,
            (Err(error), _) | (_, Err(error)) => return Err(error),
        };
        drop(dispatch);
        let unsupported =
            if fit.lacking.is_empty() { 0 } else { fit.lacking.len() + fit.exceeded.len() };
        let findings = [fit.into_findings(), checker.take_findings()].concat();
        Ok(Outcome { findings, unsupported, ..Outcome::of(call, arranged)? })
    }

    fn job(&self, call: &Call, choices: &Choices) -> Result<Job> {
        let mut facts = spirula_job::Job {
            entry: self.entry.clone(),
            spec: call.constants(&self.declared)?,
            profile: choices.profile.clone().map(|profile| profile.0),
            subgroup_size: choices
                .subgroup_size
                .map(|it| Origin::named("`subgroup_size`").give(it)),
            local_size: choices.local_size.map(|it| Origin::named("`local_size`").give(it)),
            ..Default::default()
        };
        let constants = match self.kernel.0.module.is_opencl() {
            true => facts.specialization(&self.declared)?.constants,
            false => BTreeMap::new(),
        };
        let reflect = || self.kernel.deeply(|module| facts.reflect(module));
        let reflection = self.reflections.get(constants, reflect)?;
        match (&reflection.signature, choices.local_size) {
            (Some(kernel), None) => {
                let remedy = "pass local_size=(X, Y, Z)";
                kernel.choose_local_size(None).map_err(|error| error.with_help(remedy))?;
            }
            (None, Some(_)) => {
                return Err(Error::usage("only an OpenCL kernel takes a local size"));
            }
            _ => {}
        }
        facts.arguments = call.arguments(&reflection)?;
        Ok(Job { facts, reflection, kernel: self.kernel.clone(), reading_time: Default::default() })
    }
}

impl fmt::Debug for Callable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.kernel, f)
    }
}

impl Outcome {
    fn of(call: &Call, arranged: Arranged) -> Result<Self> {
        arranged.finish()?;
        let written = (0..call.arrays.len()).map(|array| arranged.writes(array)).collect();
        Ok(Self { written, warnings: arranged.warnings, ..Self::default() })
    }

    /// The findings as `spirula check` prints them.
    pub fn report(&self) -> String {
        Checked::new(self.findings.clone(), None).to_string()
    }
}

impl<V> Recent<V> {
    const MOST: usize = 64;

    /// No lock is held while a value is made or dropped, which can take long.
    fn get(&self, key: impl fmt::Debug, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let key = format!("{key:?}");
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = all().iter().find(|(known, _)| *known == key) {
            return Ok(value.clone());
        }
        let (value, mut all) = (Arc::new(make()?), all());
        let oldest = (all.len() == Self::MOST).then(|| all.pop_back());
        all.push_front((key, value.clone()));
        drop((all, oldest));
        Ok(value)
    }
}
