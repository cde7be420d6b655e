//! What a plan for checking says beyond its steps: what they are for, and where doubts can arise.

use rustc_hash::FxHashMap;
use spirula_base::{FloatFormat, IndexVec, Limit, Location, index_type, limit};
use spirula_ir::marks::{Cooperation, Fault, Rule};
use spirula_ir::op::Formats;
use spirula_ir::{GlobalId, Op, Scalar, TypeId};
use spirula_spirv::{MemorySemantics, Scope};

use super::Register;

index_type! { pub struct OriginId; }
index_type! { pub struct SiteId; }

/// A record in shadow memory has room for the number of one.
pub const SITES: Limit = limit(1 << 18, "instructions that access shared memory or buffers");

#[derive(Default)]
pub struct Notes {
    pub origins: IndexVec<OriginId, Origin>,
    pub sites: IndexVec<SiteId, Site>,
    /// By memory number.
    pub variables: FxHashMap<usize, Variable>,
    /// The workgroup variables that start with no value.
    pub unset_globals: FxHashMap<GlobalId, OriginId>,
    /// The size of the narrowest scalar that is written in each [`Class`].
    pub narrowest_write: [Option<u32>; 2],
    pub has_vulkan_model: bool,
    /// Whether a workgroup can tell which others have run, or a user in which order they did.
    pub shows_schedule: bool,
}

/// One of which each invocation has its own.
pub struct Variable {
    pub name: Option<String>,
    pub ty: TypeId,
    pub unset: Option<OriginId>,
}

/// Where a value that should not be used can come from.
pub struct Origin {
    pub location: Location,
    pub cause: Cause,
}

pub enum Cause {
    /// What has no value yet, in words.
    Unset(String),
    Undefined(Rule),
    /// What makes it, in words.
    NonFinite(String),
    /// An index past an array, which this path leads to from its variable.
    Outside {
        path: String,
        overrun: Overrun,
    },
}

/// What an index runs out of.
#[derive(Clone, Copy)]
pub enum Overrun {
    Array(u64),
    RuntimeArray,
    Descriptors,
    /// The array that a matrix or a vector is placed in. The index is not one of the author's.
    Placement,
    /// The memory that an OpenCL pointer leads into. The index counts steps of this many bytes.
    Memory(u64),
}

/// The part that a step plays.
pub enum Note {
    Operation {
        op: Op,
        formats: Formats,
    },
    /// The step passes on its first operand, which is undefined where the second is true.
    UndefinedIf {
        origin: OriginId,
        scalar: Scalar,
    },
    /// The step moves a pointer by an index of this type.
    Index {
        index: Scalar,
        bound: Option<(Bound, OriginId)>,
    },
    Access(AccessNote),
    Barrier {
        execution: Option<Level>,
        fence: Fence,
    },
    /// The origin is of an inactive lane's value, or of a sum that overflows.
    Exchange {
        scalar: Scalar,
        origin: Option<OriginId>,
    },
}

#[derive(Clone, Copy)]
pub enum Bound {
    Count(u64),
    /// Only an index that a pointer cannot hold is known to be outside.
    Runtime,
    Descriptors,
    /// The result may be at most this many bytes past the step's third operand.
    Bytes(u64),
}

#[derive(Clone, Copy)]
pub struct AccessNote {
    pub scalar: Scalar,
    /// None for memory that cannot be raced on.
    pub site: Option<SiteId>,
    /// The pointer that a step on a cell has no register for.
    pub address: u64,
    pub is_scratch: bool,
    /// Whether it is in a member that is only there to take up room.
    pub is_padding: bool,
    /// Of an atomic, with the origin of a sum that overflows.
    pub atomic: Option<(Op, Fence, Option<OriginId>)>,
}

/// An instruction that accesses memory which invocations share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    pub location: Location,
    pub class: Class,
    pub writes: bool,
    /// The scope of an atomic.
    pub atomic: Option<Level>,
    /// Whether no barrier orders it.
    pub is_private: bool,
    /// How far a write is made available, or from how far a read sees.
    pub reach: Level,
    pub cooperation: Option<Cooperation>,
}

/// The memory that barriers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Workgroup,
    Buffer,
}

/// A scope, or the narrowest one that holds two invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    Invocation,
    Subgroup,
    Workgroup,
    Device,
}

#[derive(Clone, Copy)]
pub struct Fence {
    pub level: Level,
    pub semantics: MemorySemantics,
}

/// A [mark](spirula_ir::marks::Mark) that only looks at registers.
pub enum Probe {
    Demand { fault: Fault, rule: Rule, holds: Register, shown: (Register, Scalar) },
    Uniform { lanes: usize, rule: Rule, values: Vec<Register> },
    Whole { lanes: usize, rule: Rule },
    Computed { origin: OriginId, result: Float, sources: Vec<Float> },
    Show { name: String, values: Vec<(Register, TypeId)> },
}

pub type Float = (Register, FloatFormat);

impl Class {
    pub const ALL: [Self; 2] = [Self::Workgroup, Self::Buffer];
}

impl Level {
    pub fn of(scope: Scope) -> Self {
        match scope {
            Scope::CrossDevice | Scope::Device | Scope::QueueFamily => Self::Device,
            Scope::Workgroup => Self::Workgroup,
            Scope::Subgroup => Self::Subgroup,
            _ => Self::Invocation,
        }
    }
}

impl Fence {
    pub fn releases(self, class: Class) -> bool {
        self.orders(class, MemorySemantics::Release)
    }

    pub fn acquires(self, class: Class) -> bool {
        self.orders(class, MemorySemantics::Acquire)
    }

    fn orders(self, class: Class, direction: MemorySemantics) -> bool {
        use MemorySemantics as Of;
        let memory =
            if class == Class::Workgroup { Of::WorkgroupMemory } else { Of::UniformMemory };
        let orders = [direction, Of::AcquireRelease, Of::SequentiallyConsistent];
        self.semantics.contains(memory) && orders.into_iter().any(|it| self.semantics.contains(it))
    }
}

impl Probe {
    pub(super) fn registers(&mut self) -> Vec<&mut Register> {
        match self {
            Self::Demand { holds, shown: (shown, _), .. } => vec![holds, shown],
            Self::Uniform { values, .. } => values.iter_mut().collect(),
            Self::Whole { .. } => Vec::new(),
            Self::Computed { result, sources, .. } => {
                sources.iter_mut().chain([result]).map(|(register, _)| register).collect()
            }
            Self::Show { values, .. } => values.iter_mut().map(|(register, _)| register).collect(),
        }
    }
}

impl Overrun {
    pub fn subscript(self, path: &str, index: i64) -> String {
        match self {
            Self::Placement | Self::Memory(_) => path.to_owned(),
            _ => format!("{path}[{index}]"),
        }
    }

    pub fn problem(self, index: i64) -> String {
        match self {
            Self::Array(count) => format!("there are only {count} elements"),
            Self::RuntimeArray => "that is outside any buffer".into(),
            Self::Descriptors => "the array has no such buffer".into(),
            Self::Placement => "not all of the matrix or vector is inside it".into(),
            Self::Memory(stride) if (1 - (1 << 31)..0).contains(&index) => {
                format!("the pointer is {} bytes before its start", index.unsigned_abs() * stride)
            }
            Self::Memory(_) => "the pointer is far outside it, or null".into(),
        }
    }
}

impl Cause {
    pub fn non_finite(op: Op) -> Self {
        let what = match op {
            Op::FAdd | Op::GroupNonUniformFAdd | Op::AtomicFAddEXT => "sum",
            Op::FSub => "difference",
            Op::FMul | Op::VectorTimesScalar | Op::GroupNonUniformFMul => "product",
            Op::Fma | Op::FmaKHR | Op::MultiplyTiles => "multiply-add",
            Op::FDiv => "division",
            Op::FConvert | Op::ConvertSToF | Op::ConvertUToF => "conversion",
            _ => &op.to_string(),
        };
        Self::NonFinite(format!("this {what} makes an infinity or a NaN that reaches an output"))
    }
}
