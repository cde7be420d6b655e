//! Tells the user on standard error, and `spirula exec` in the journal.

use std::any::Any;
use std::fmt::Display;
use std::fs;
use std::io::{self, IsTerminal};
use std::panic::catch_unwind;
use std::path::Path;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use spirula_base::{Error, Result};
use spirula_exec::{Entry, Journal, Settings};
use spirula_job::file_error;
use spirula_runtime::Finding;

use crate::order::Task;
use crate::pipeline::{Code, Pipeline};

pub struct Reporter {
    journal: Option<Journal>,
    /// The keys of the findings so far.
    shown: Mutex<FxHashSet<String>>,
}

impl Reporter {
    pub fn new(settings: &Settings) -> Result<Self> {
        let journal = settings.journal.as_deref().map(Journal::open).transpose()?;
        Ok(Self { journal, shown: Mutex::default() })
    }

    /// Shows it, and gives `true`, unless one with this key has been.
    pub fn finding(&self, key: String, finding: &Finding) -> Result<bool> {
        let is_new = self.shown.lock().insert(key.clone());
        if is_new {
            say(finding.render(takes_color()) + "\n");
        }
        self.add(|| match is_new {
            true => Entry::Finding { key, finding: finding.to_json() },
            false => Entry::Again { key, count: finding.count },
        })?;
        Ok(is_new)
    }

    /// `preparing` is the time that its first dispatch had to wait.
    pub fn first_dispatch(
        &self,
        pipeline: &Pipeline,
        preparing: Duration,
        chosen: bool,
    ) -> Result<()> {
        let Code { module, choices, compile_time, .. } = &*pipeline.code;
        self.add(|| {
            Entry::Pipeline(spirula_exec::Pipeline {
                name: pipeline.name(),
                module: module.file.clone(),
                entry: choices.entry.clone().unwrap_or_default(),
                constants: choices
                    .constants
                    .iter()
                    .map(|(id, it)| (id.to_string(), it.to_string()))
                    .collect(),
                subgroup_size: choices.subgroup_size.unwrap_or_default(),
                compile_ms: (*compile_time + preparing).as_secs_f64() * 1e3,
                chosen,
            })
        })
    }

    /// Makes a folder for a capture beside any that are there, and has `save` fill it.
    pub fn capture(
        &self,
        all: &Path,
        stem: &str,
        save: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        fs::create_dir_all(all).map_err(|cause| file_error("create", all, cause))?;
        let mut folder = all.join(stem);
        for number in 2.. {
            match fs::create_dir(&folder) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    folder = all.join(format!("{stem}-{number}"))
                }
                made => {
                    made.map_err(|cause| file_error("create", &folder, cause))?;
                    break;
                }
            }
        }
        save(&folder)?;
        self.add(|| Entry::Capture { folder: folder.display().to_string() })
    }

    pub fn loss(&self, cause: &Error) {
        say(format_args!("spirula: the device is lost\n{}", cause.render(takes_color())));
        _ = self.add(|| Entry::Lost { message: cause.to_string() });
    }

    fn add(&self, entry: impl FnOnce() -> Entry) -> Result<()> {
        self.journal.as_ref().map_or(Ok(()), |journal| journal.add(&entry()))
    }
}

/// In one write, which a test harness can capture. If that fails there is nowhere left to say so.
pub fn say(line: impl Display) {
    let text = format!("{line}\n");
    _ = catch_unwind(|| eprint!("{text}"));
}

/// Says why a call fails, which its result code cannot.
pub fn refusal(what: &str, cause: &Error) {
    say(format_args!("spirula: cannot {what}\n{}", cause.render(takes_color())));
}

pub fn warning(cause: &Error) {
    say(cause.render_as_warning(takes_color()));
}

fn takes_color() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// From what a panic carried.
pub fn internal_failure(payload: &(dyn Any + Send)) -> Error {
    let text =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    Error::system(format!("the driver failed: {}", text.unwrap_or("a panic"))).with_help(
        "if Vulkan's validation layer finds no fault in the program, this is a bug in spirula",
    )
}

/// What a command is.
pub fn title(Task { command, .. }: &Task) -> String {
    let pipeline = command.pipeline().map(|pipeline| format!(" of `{}`", pipeline.name()));
    format!("{}{}", command.name, pipeline.unwrap_or_default())
}

/// Says in which command something happened.
pub fn note_for(task: &Task) -> String {
    format!("in {}, {}", title(task), whereabouts(task))
}

/// Which command it is.
pub fn whereabouts(Task { command, point, submission, position, dispatch, .. }: &Task) -> String {
    let parts = [
        command.pipeline().map(|_| format!("dispatch {dispatch}, ")),
        Some(format!("command {position} of submission {submission}")),
        (point.queue > 0).then(|| format!(" on queue {}", point.queue)),
        command.label.as_ref().map(|label| format!(", under the label `{label}`")),
    ];
    parts.into_iter().flatten().collect()
}
