//! The vector IR: straight SIMD code with plain branches, for one thread.
//!
//! Divergence and bounds checks are spelt out in it, and it knows no code generator.
//! A [`Node`] is visible after its definition in its own block and those nested in it; other
//! values travel in [`Variable`]s. Addresses are 64-bit integers.

mod batches;
mod broadcasts;
mod builder;
mod fields;
mod lanes;
mod prune;

use std::rc::Rc;

use smallvec::SmallVec;
use spirula_base::{IndexVec, index_type};
use spirula_ir::{Op, Scalar};

use crate::analysis::LINE_BYTES;
use crate::target::Target;

pub use batches::BatchSlot;
pub use builder::{Builder, Nesting};

index_type! { pub struct Node; }
index_type! { pub struct Variable; }
index_type! { pub struct Block; }

/// With one lane, a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: usize,
}

/// A function of [`PARAMETERS`](crate::abi::PARAMETERS) integers.
#[derive(Default)]
pub struct Code {
    pub nodes: IndexVec<Node, Expression>,
    pub variables: IndexVec<Variable, Type>,
    /// The first is the body.
    pub blocks: IndexVec<Block, Vec<Statement>>,
    pub scratch_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub form: Form,
    pub operands: SmallVec<[Node; 3]>,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Constant(Rc<[u64]>),
    Parameter(usize),
    /// A primitive on each lane, as a machine has it: a divisor is one that cannot trap, a shift
    /// count is in range and of the shifted type, a float converted to an integer fits or the
    /// result goes unused, and `f16` is only moved and converted.
    Lanewise(Op),
    /// These lanes of its one or two operands, which have one type and are numbered through.
    Shuffle(Rc<[u16]>),
    /// The same bits as another type.
    Reinterpret,
    /// Up to 64 booleans as the low bits of an `i64`.
    Bits,
    /// Multiplies the lanes of one register and adds neighbours, into lanes twice as wide. The
    /// operands are signed 16-bit lanes, or unsigned and signed bytes whose sums fit.
    MultiplyAddPairs,
    /// Adds to each word of one register the dot product of four unsigned and four signed bytes.
    /// Only if [`Target::has_byte_dots`](crate::target::Target::has_byte_dots).
    DotBytes,
    /// From its operand plus `offset`. If `fixed`, nothing writes there while the node is in use.
    Load {
        offset: i64,
        fixed: bool,
    },
    /// A load that is cheaper to repeat than to keep, so it is never merged with an earlier one.
    Reload {
        offset: i64,
    },
    /// From an address plus `offset` where the mask is set, and elsewhere zero. Only for scalars
    /// that [`Target::masks`](crate::target::Target::masks) allows.
    MaskedLoad {
        offset: i64,
    },
    /// From a base plus each signed offset where the mask is set, and elsewhere zero.
    Gather,
    Get(Variable),
    /// A load that sees other threads' stores.
    Poll,
    /// Of an address, the expected integer and the new one. Gives the old one.
    CompareExchange,
    /// Adds atomically at an address, and gives the old integer.
    FetchAdd,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Define(Node),
    Set(Variable, Node),
    /// With a mask, only for scalars that [`Target::masks`](crate::target::Target::masks) allows.
    Store {
        address: Node,
        offset: i64,
        value: Node,
        mask: Option<Node>,
    },
    /// In order of lanes. Only for scalars that [`Target::scatters`](crate::target::Target::scatters) allows.
    Scatter {
        base: Node,
        offsets: Node,
        value: Node,
        mask: Node,
    },
    /// Calls a C function of `i64`s.
    Call {
        function: Node,
        arguments: Vec<Node>,
    },
    Fence,
    If {
        condition: Node,
        then: Block,
        otherwise: Block,
        likely: bool,
    },
    /// Repeats the block until a break from it.
    Loop(Block),
    Scope(Block),
    /// Leaves the loop or scope with this body. Nothing after it in its block runs.
    Break(Block),
}

impl Code {
    /// The expressions that are computed.
    pub fn defined(&self) -> impl Iterator<Item = &Expression> {
        self.blocks.values().flatten().filter_map(|statement| match *statement {
            Statement::Define(node) => Some(&self.nodes[node]),
            _ => None,
        })
    }

    /// Roughly, for a machine that takes one for each register of a result, or each lane of a gather.
    pub fn instruction_count(&self, target: Target) -> u64 {
        let own = |it: &Expression| match it.form {
            Form::Gather if target.gathers_by_lane() => 4 * it.ty.lanes as u64,
            _ => it.ty.bytes().div_ceil(target.vector_bytes() as u64),
        };
        self.defined().map(own).sum()
    }

    /// The offset of this many new bytes of scratch memory.
    fn reserve(&mut self, bytes: u64) -> i64 {
        let start = self.scratch_bytes;
        self.scratch_bytes += bytes.next_multiple_of(LINE_BYTES);
        start as i64
    }
}

impl Type {
    pub const fn one(scalar: Scalar) -> Self {
        Self { scalar, lanes: 1 }
    }

    pub fn of(self, scalar: Scalar) -> Self {
        Self { scalar, ..self }
    }

    /// The integer type in which this one is kept in memory.
    pub fn stored(self) -> Self {
        self.of(self.scalar.stored())
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.scalar.bytes()) * self.lanes as u64
    }
}
