//! What a check of a kernel has to say.

use std::fmt;

use serde_json::{Value, json};
use spirula_base::{Error, Place};

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// An access outside its array, variable or buffer.
    OutOfBounds,
    /// An address or a stride that lacks the alignment that was promised or is required.
    Misaligned,
    /// Two accesses to one byte that nothing orders, of which one writes.
    Race,
    /// A value that was never set reaches an output, an address or a branch.
    Uninitialized,
    /// Only some of a workgroup's invocations reach its barrier.
    DivergentBarrier,
    /// Invocations differ where they must agree.
    NonUniform,
    /// An undefined result reaches an output, an address or a branch.
    Undefined,
    /// An infinity or a NaN that the kernel made reaches an output.
    NonFinite,
    /// The kernel needs more than the device has.
    Limit,
    /// A workgroup uses up its steps.
    NoProgress,
    /// An output is not what the job expects.
    Mismatch,
    /// Two commands access one byte, one writes it, and no barrier, event or semaphore is right for that.
    Hazard,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// A formal fault that cannot change a result, or a result that is only suspicious.
    Warning,
    /// Results can differ on a conforming device.
    Error,
}

/// One fault at one place. The details are those of its first occurrence.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub message: String,
    pub place: Option<Place>,
    /// How often it occurred there.
    pub count: u64,
    pub invocation: Option<Invocation>,
    /// The memory concerned, as far as the kernel names it: `tile[3][17]`.
    pub variable: Option<String>,
    /// The last index on the way to that.
    pub index: Option<i64>,
    /// The calls that led to the place, innermost first, each with the name of what it called.
    pub calls: Vec<(String, Place)>,
    /// The other places that have a part in it, each with that part.
    pub related: Vec<(String, Place)>,
    pub notes: Vec<String>,
    pub remedy: String,
}

/// One invocation of a dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub workgroup: [u32; 3],
    pub local_id: [u32; 3],
    pub local_index: u32,
    pub subgroup: u32,
}

impl Finding {
    /// An error that occurred once, with no place yet.
    pub fn new(kind: FindingKind, message: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        Self {
            kind,
            severity: Severity::Error,
            message: message.to_string(),
            place: None,
            count: 1,
            invocation: None,
            variable: None,
            index: None,
            calls: Vec::new(),
            related: Vec::new(),
            notes: Vec::new(),
            remedy: remedy.to_string(),
        }
    }

    /// The full report, with each of its lines underlined.
    pub fn render(&self, color: bool) -> String {
        let who = self.invocation.map(|invocation| match self.count {
            1 => format!("in {invocation}"),
            count => format!("{count} times, first in {invocation}"),
        });
        let report = Error::invalid(&self.message).at(self.place.clone()).with_help(&self.remedy);
        let report = who.iter().chain(&self.notes).fold(report, Error::with_note);
        let calls =
            self.calls.iter().map(|(name, place)| (format!("in a call of `{name}`"), place));
        let related = self.related.iter().map(|(part, place)| (part.clone(), place));
        let report = (calls.chain(related))
            .fold(report, |report, (part, place)| report.with_related(part, place.clone()));
        report.render_with_code(self.severity == Severity::Warning, self.kind.name(), color)
    }

    /// As `--json` and `--report` have it.
    pub fn to_json(&self) -> Value {
        let at = |place: Option<&Place>| {
            json!({
                "file": place.map(|place| &place.file),
                "line": place.and_then(|place| place.line),
                "column": place.and_then(|place| place.column),
                "instruction": place.and_then(|place| place.instruction),
            })
        };
        let places = |all: &[(String, Place)], key: &str| -> Vec<Value> {
            let with_text = |(text, place): &(String, Place)| {
                let mut object = at(Some(place));
                object[key] = text.as_str().into();
                object
            };
            all.iter().map(with_text).collect()
        };
        let mut object = at(self.place.as_ref());
        for (key, value) in [
            ("kind", json!(self.kind.name())),
            ("severity", json!(self.severity.name())),
            ("message", json!(self.message)),
            ("count", json!(self.count)),
            ("workgroup", json!(self.invocation.map(|it| it.workgroup))),
            ("invocation", json!(self.invocation.map(|it| it.local_id))),
            ("variable", json!(self.variable)),
            ("index", json!(self.index)),
            ("calls", json!(places(&self.calls, "function"))),
            ("related", json!(places(&self.related, "message"))),
            ("notes", json!(self.notes)),
            ("remedy", json!(self.remedy)),
        ] {
            object[key] = value;
        }
        object
    }
}

impl FindingKind {
    /// As reports and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::Misaligned => "misaligned",
            Self::Race => "race",
            Self::Uninitialized => "uninitialized",
            Self::DivergentBarrier => "divergent-barrier",
            Self::NonUniform => "non-uniform",
            Self::Undefined => "undefined",
            Self::NonFinite => "non-finite",
            Self::Limit => "limit",
            Self::NoProgress => "no-progress",
            Self::Mismatch => "mismatch",
            Self::Hazard => "hazard",
        }
    }
}

impl Severity {
    /// As reports and JSON spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One line: the place and the message.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.message)
    }
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |id: [u32; 3]| match id {
            [x, 0, 0] => x.to_string(),
            [x, y, 0] => format!("({x}, {y})"),
            [x, y, z] => format!("({x}, {y}, {z})"),
        };
        write!(f, "invocation {} of workgroup {}", short(self.local_id), short(self.workgroup))
    }
}
