//! What a script says.

use std::collections::BTreeMap;

use spirula_base::{IndexVec, Place, index_type};
use spirula_ir::Descriptor;
use spirula_spirv::Version;

use crate::data::{DataType, Number};

index_type! { pub struct ShaderId; }
index_type! { pub struct BufferId; }
index_type! { pub struct PipelineId; }

/// A script whose names are resolved, and whose expectations lie inside their buffers.
#[derive(Default)]
pub struct Script {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) shaders: IndexVec<ShaderId, Shader>,
    pub(crate) buffers: IndexVec<BufferId, Buffer>,
    pub(crate) pipelines: IndexVec<PipelineId, Pipeline>,
    pub(crate) commands: Vec<Command>,
}

/// A byte offset in the script's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct At(pub usize);

impl Script {
    pub(crate) fn place(&self, At(offset): At) -> Place {
        Place::in_text(&self.name, &self.text, offset)
    }
}

pub(crate) struct Shader {
    pub at: At,
    pub language: Language,
    pub version: Version,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Language {
    Glsl,
    Assembly,
    Hexadecimal,
    Binary,
}

#[derive(Clone)]
pub(crate) enum Source {
    /// These bytes of the script.
    Inline(std::ops::Range<usize>),
    File {
        name: String,
        bytes: Vec<u8>,
    },
}

pub(crate) struct Buffer {
    pub name: String,
    pub ty: DataType,
    /// How many numbers it holds, padding aside.
    pub count: u64,
    pub initial: Initial,
}

pub(crate) enum Initial {
    /// One of just the right size. It is read for each run, so that parsing takes no memory for it.
    File(std::path::PathBuf),
    /// The first bytes. The rest are zero.
    Bytes(Vec<u8>),
    Series {
        first: Number,
        step: Number,
    },
}

impl Buffer {
    pub fn size(&self) -> u64 {
        self.ty.offset(self.count)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Pipeline {
    /// Present once the pipeline has been read to its end.
    pub stage: Option<Stage>,
    pub bindings: BTreeMap<Descriptor, Vec<Binding>>,
    pub push: Option<BufferId>,
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub at: At,
    pub shader: ShaderId,
    pub entry: String,
    /// The 32 bits of each specialization constant.
    pub constants: BTreeMap<u32, u32>,
    pub subgroup_size: Option<u32>,
    pub clamps_indices: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub buffer: BufferId,
    pub offset: u64,
    pub range: Option<u64>,
}

pub(crate) enum Command {
    Run {
        at: At,
        pipeline: PipelineId,
        groups: [u32; 3],
    },
    Copy {
        from: BufferId,
        to: BufferId,
    },
    Expect {
        at: At,
        buffer: BufferId,
        expectation: Expectation,
    },
    /// Holds no other `Repeat`.
    Repeat {
        count: u32,
        body: Vec<Command>,
    },
}

pub(crate) enum Expectation {
    /// The numbers from a byte offset on.
    Values {
        offset: u64,
        test: Test,
        values: Vec<(At, Number)>,
    },
    SameAs(BufferId),
    /// The root mean square of the differences is at most this.
    CloseTo(BufferId, f64),
}

#[derive(Clone, PartialEq)]
pub(crate) enum Test {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// One tolerance for each component of a vector. The first stands in for those that lack one.
    Within(Vec<Tolerance>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Tolerance {
    Absolute(f64),
    Percent(f64),
}
