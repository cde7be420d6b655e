//! A job from the command line: a job file or a kernel, and the flags that override its facts.

use std::path::{Path, PathBuf};

use clap::Args;
use spirula_base::{Error, ErrorKind, Place, Result};
use spirula_ir::{Program, Specialization};
use spirula_job::{
    BufferSpec, Initial, Job, Origin, Push, Reflection, Slot, find_profile, unknown,
};
use spirula_runtime::Profile;

use super::flag_syntax;
use super::source_flags::SourceFlags;

#[derive(Args)]
#[group(skip)]
pub struct JobFlags {
    /// A job file (.toml, or a folder with job.toml), a kernel (.comp, .ll, .spv, .spvasm or a listing), or a script (.amber)
    job: PathBuf,
    /// Run this kernel instead of the job file's
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    kernel: Option<PathBuf>,
    /// The entry point, if the kernel has several
    #[arg(long, value_name = "NAME", alias = "entry-point", help_heading = HEADING)]
    entry: Option<String>,
    /// How many workgroups to launch: 4, or 4,2,1
    #[arg(long, value_name = "X,Y,Z", value_parser = flag_syntax::groups, help_heading = HEADING)]
    groups: Option<[u32; 3]>,
    /// The workgroup size of an OpenCL kernel: 16, or 16,16,1
    #[arg(long, value_name = "X,Y,Z", alias = "local_size", value_parser = flag_syntax::groups, help_heading = HEADING)]
    local_size: Option<[u32; 3]>,
    /// The device to imitate: a name from `spirula profiles`, or a profile's file. `check` also takes `all`
    #[arg(long, value_name = "NAME|FILE", help_heading = HEADING)]
    pub profile: Option<PathBuf>,
    /// A power of two from 4 to 128 [default on the CPU: the profile's, or 32]
    #[arg(long, value_name = "N", alias = "subgroup_size", help_heading = HEADING)]
    pub subgroup_size: Option<u32>,
    /// Bind a buffer: 0=x.npy, 1:0=x.bin (set 1), x=x.npy:f32 (converted), 0=1,2,3 or 2=zeros:1024
    #[arg(long, value_name = "WHICH=DATA", help_heading = HEADING)]
    buffer: Vec<String>,
    /// Bind a buffer of zeros: 2=1024, 2=32x32 or 2=1024:f32
    #[arg(long, value_name = "WHICH=COUNT", help_heading = HEADING)]
    zeros: Vec<String>,
    /// Compare a buffer with an array after the run. If none is bound there, it starts as zeros
    #[arg(long, value_name = "WHICH=DATA", help_heading = HEADING)]
    expect: Vec<String>,
    /// An element passes if |got - want| <= atol + rtol * |want|
    #[arg(long, value_name = "X", value_parser = flag_syntax::tolerance, help_heading = HEADING)]
    rtol: Option<f64>,
    /// See --rtol. Both are 0 unless the job file says otherwise
    #[arg(long, value_name = "X", value_parser = flag_syntax::tolerance, help_heading = HEADING)]
    atol: Option<f64>,
    /// Push constants: 256,1.5 (typed by the kernel), u32=256,f32=1.5, or by name, n=256
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true, help_heading = HEADING)]
    push: Vec<String>,
    /// The next argument of an OpenCL kernel: buffer=x, 256, u32=256, u64=0,0 (a struct), local=1024 or null
    #[arg(long, value_name = "VALUES", alias = "args", allow_hyphen_values = true, help_heading = HEADING)]
    arg: Vec<String>,
    /// Specialization constants, by id or name: 0=64,1=true
    #[arg(long, value_name = "ID=VALUE", help_heading = HEADING)]
    spec: Vec<String>,
    #[command(flatten)]
    source: SourceFlags,
}

const HEADING: &str = "The job (flags override the file)";

impl JobFlags {
    /// The path, if the job is an AmberScript file, which takes no facts from flags.
    pub fn script(&self) -> Result<Option<&Path>> {
        if !self.job.extension().is_some_and(|it| it.eq_ignore_ascii_case("amber")) {
            return Ok(None);
        }
        if !self.source.is_empty() {
            return Err(Error::usage("-D and -I do not apply to an AmberScript file"));
        }
        let given = [
            ("kernel", self.kernel.is_some()),
            ("entry", self.entry.is_some()),
            ("groups", self.groups.is_some()),
            ("buffer", !self.buffer.is_empty()),
            ("zeros", !self.zeros.is_empty()),
            ("expect", !self.expect.is_empty()),
            ("rtol", self.rtol.is_some()),
            ("atol", self.atol.is_some()),
            ("push", !self.push.is_empty()),
            ("arg", !self.arg.is_empty()),
            ("local-size", self.local_size.is_some()),
            ("spec", !self.spec.is_empty()),
        ];
        match given.into_iter().find(|&(_, is_given)| is_given) {
            Some((name, _)) => Err(not_for_scripts(name)),
            None => Ok(Some(&self.job)),
        }
    }

    /// The kernel's file, if no job file names it.
    pub fn kernel_file(&self) -> &Path {
        self.kernel.as_ref().unwrap_or(&self.job)
    }

    /// Whether this is more than a kernel and the choices to compile it with.
    pub fn describes_dispatch(&self) -> bool {
        let lists = [&self.buffer, &self.zeros, &self.expect, &self.push];
        self.job_file().is_some() || self.groups.is_some() || lists.iter().any(|it| !it.is_empty())
    }

    fn job_file(&self) -> Option<PathBuf> {
        let is_named = self.job.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        if self.job.is_dir() {
            Some(self.job.join("job.toml"))
        } else {
            is_named.then(|| self.job.clone())
        }
    }

    /// The subgroup size and the matrix assignment for an AmberScript file.
    pub fn script_choices(&self) -> Result<Specialization> {
        self.subgroup_size.map_or(Ok(()), Program::check_subgroup_size)?;
        let device = self.read_profile()?.as_ref().map(Profile::choices).unwrap_or_default();
        Ok(Specialization { subgroup_size: self.subgroup_size.or(device.subgroup_size), ..device })
    }

    /// Whether `--profile all` was given, which no longer counts as a profile.
    pub fn take_every_profile(&mut self) -> bool {
        self.profile.take_if(|which| which.as_os_str() == "all").is_some()
    }

    /// The profile's file, unless it is a built-in one.
    pub fn profile_file(&self) -> Option<&Path> {
        self.profile.as_deref().filter(|which| Profile::named(&which.to_string_lossy()).is_err())
    }

    fn read_profile(&self) -> Result<Option<Profile>> {
        let read = |which: &PathBuf| {
            let found = match which.as_os_str() == "all" {
                true => Err(Error::usage("only `spirula check` takes every profile at once")),
                false => find_profile(which),
            };
            found.map_err(|error| flag("profile", which.display()).locate(error))
        };
        self.profile.as_ref().map(read).transpose()
    }

    pub fn load(&self) -> Result<crate::Job> {
        let facts = self.facts_before_kernel()?;
        let mut job = crate::Job::with_kernel(facts, self.source.compiler())
            .map_err(|error| self.doubt_name(error))?;
        self.override_buffers(&mut job.facts, &job.reflection)?;
        Ok(job)
    }

    /// A job file under another name, such as `job.toml.txt`, was read as assembly.
    fn doubt_name(&self, error: Error) -> Error {
        let was_read = error.place().is_some_and(|place| self.job == Path::new(&place.file));
        match error.kind() == ErrorKind::Invalid
            && was_read
            && Job::read(&self.job).is_ok_and(|job| job.kernel.is_some())
        {
            true => Error::usage("the name of a job file must end in .toml")
                .at(Place::file(self.job.display())),
            false => error,
        }
    }

    fn facts_before_kernel(&self) -> Result<Job> {
        let mut job = if let Some(file) = self.job_file() {
            Job::read(&file)?
        } else {
            let kernel = Origin::named(self.job.display()).give(self.job.clone());
            Job { kernel: Some(kernel), ..Job::default() }
        };
        // What the job file names is still its input where a flag overrides it.
        job.other_inputs = job.inputs().map(PathBuf::from).collect();
        if let Some(path) = &self.kernel {
            job.kernel = Some(flag("kernel", path.display()).give(path.clone()));
        }
        choose(&mut job, self.entry.as_ref(), &self.spec)?;
        job.profile = self.read_profile()?.map(Into::into);
        job.other_inputs.extend(self.profile_file().map(PathBuf::from));
        job.groups = self.groups.or(job.groups);
        job.subgroup_size = self
            .subgroup_size
            .map(|size| flag("subgroup-size", size).give(size))
            .or(job.subgroup_size);
        let mut push = Vec::new();
        for_each("push", &self.push, |text, origin| {
            push.extend(flag_syntax::push(text)?.into_iter().map(|value| origin.give(value)));
            Ok(())
        })?;
        // Values by name amend the file's. Any others start from the first byte.
        if push.first().is_some_and(|first| !matches!(first.value, Push::Member(..))) {
            job.push.clear();
        }
        job.push.extend(push);
        let local_size = self
            .local_size
            .map(|it @ [x, y, z]| flag("local-size", format_args!("{x},{y},{z}")).give(it));
        job.local_size = local_size.or(job.local_size);
        let mut arguments = Vec::new();
        for_each("arg", &self.arg, |text, origin| {
            let parts = flag_syntax::argument(text)?.into_iter().map(|part| origin.give(part));
            arguments.push(origin.give(parts.collect()));
            Ok(())
        })?;
        if !arguments.is_empty() {
            job.arguments = arguments;
        }
        Ok(job)
    }

    /// These come last, because they may use the kernel's names.
    fn override_buffers(&self, job: &mut Job, kernel: &Reflection) -> Result<()> {
        let mut filled = Vec::new();
        for (name, values, parse) in [
            ("buffer", &self.buffer, flag_syntax::contents as fn(&str, &Origin) -> _),
            ("zeros", &self.zeros, |text, _| flag_syntax::zeros(text)),
        ] {
            for_each(name, values, |text, origin| {
                let (which, text) = flag_syntax::assignment(text)?;
                let ((initial, dtype), index) =
                    (parse(text, origin)?, select(job, kernel, which, origin)?);
                if filled.contains(&index) {
                    return Err(Error::usage(format!("buffer {which} is given twice")));
                }
                filled.push(index);
                let buffer = &mut job.buffers[index];
                (buffer.initial, buffer.dtype) = (origin.give(initial), dtype.or(buffer.dtype));
                Ok(())
            })?;
        }
        for_each("expect", &self.expect, |text, origin| {
            let (which, text) = flag_syntax::assignment(text)?;
            let index = select(job, kernel, which, origin)?;
            job.buffers[index].expect = Some(origin.give(flag_syntax::data(text, origin)?));
            Ok(())
        })?;
        for tolerance in job.buffers.iter_mut().map(|buffer| &mut buffer.tolerance) {
            tolerance.relative = self.rtol.unwrap_or(tolerance.relative);
            tolerance.absolute = self.atol.unwrap_or(tolerance.absolute);
        }
        Ok(())
    }
}

/// Applies `--entry` and `--spec`.
pub fn choose(job: &mut Job, entry: Option<&String>, spec: &[String]) -> Result<()> {
    job.entry = entry.map(|name| flag("entry", name).give(name.clone())).or(job.entry.take());
    for_each("spec", spec, |text, origin| {
        let constants = flag_syntax::spec(text)?.into_iter();
        job.spec.extend(constants.map(|(key, value)| (origin.give(key), origin.give(value))));
        Ok(())
    })
}

pub fn not_for_scripts(flag: &str) -> Error {
    Error::usage(format!("--{flag} does not apply to an AmberScript file"))
}

fn flag(name: &str, value: impl std::fmt::Display) -> Origin {
    Origin::named(format_args!("--{name} {value}"))
}

/// Applies each use of a flag, which is the place of any error.
fn for_each(
    name: &str,
    values: &[String],
    mut apply: impl FnMut(&str, &Origin) -> Result<()>,
) -> Result<()> {
    values.iter().try_for_each(|text| {
        let origin = flag(name, text);
        apply(text, &origin).map_err(|error| origin.locate(error))
    })
}

/// The buffer that `which` means: a binding, a name in the job, or a name in the kernel. If the
/// job lacks it, it is added, and replaces any view there.
fn select(job: &mut Job, kernel: &Reflection, which: &str, origin: &Origin) -> Result<usize> {
    let mut new = BufferSpec::new(origin.give(Initial::ZerosLikeExpected));
    if let Some(index) = job.buffer_named(which) {
        return Ok(index);
    }
    if kernel.signature.is_some() {
        if job.argument_buffers().all(|name| name != which) {
            let error = unknown("buffer among the arguments", which, job.argument_buffers());
            return Err(error.with_note(format!("--arg buffer={which} would make it one")));
        }
        job.buffers.push(BufferSpec { name: Some(origin.give(which.to_owned())), ..new });
        return Ok(job.buffers.len() - 1);
    }
    let slot = flag_syntax::slot(which).map_or_else(
        || kernel.descriptor_named(which).map(|descriptor| Slot { descriptor, element: 0 }),
        Ok,
    );
    if job.push.iter().any(|push| matches!(&push.value, Push::Address(name) if name == which)) {
        new.name = Some(origin.give(which.to_owned()));
        new.slot = slot.ok().map(|slot| origin.give(slot));
    } else {
        let slot = slot?;
        let is_there =
            |buffer: &BufferSpec| buffer.slot.as_ref().is_some_and(|at| at.value == slot);
        if let Some(index) = job.buffers.iter().position(is_there) {
            return Ok(index);
        }
        job.views.retain(|view| view.slot.value != slot);
        new.slot = Some(origin.give(slot));
    }
    job.buffers.push(new);
    Ok(job.buffers.len() - 1)
}
