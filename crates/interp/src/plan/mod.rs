//! A program restated for the machine, with everything worked out that no dispatch can change.
//!
//! The plan keeps the program's functions, regions and order. A value becomes one register for
//! each of its scalars, so composites are built and taken apart without any step, and types
//! become offsets and strides.

mod annotate;
mod control;
mod memory;
pub mod notes;
mod operations;
mod planner;
mod slots;
mod trail;

use std::ops::Range;

use spirula_base::{IndexVec, Location, Sources, index_type};
use spirula_ir::{FunctionId, GlobalId, Scalar, Tiles};
use spirula_runtime::Interface;
use spirula_runtime::printf::Format;

use self::notes::{Note, Notes, OriginId, Probe};
pub use self::trail::member_suffix;
use crate::lanewise::Lanewise;
use crate::pointer::Space;

index_type! {
    /// One scalar of a value. In a finished plan, those that are never live at once share a number.
    pub struct Register;
}
index_type! {
    /// A place where lanes wait for the others: the end of a construct, an iteration or a function.
    pub struct Join;
}

pub struct Plan {
    /// Sets the globals that have initializers, and calls the entry point.
    pub start: Vec<Step>,
    pub functions: IndexVec<FunctionId, Block>,
    /// The invocations in a workgroup.
    pub width: usize,
    pub subgroup_size: usize,
    pub register_count: usize,
    pub join_count: usize,
    /// The registers that no step writes, apart from `workgroup_id`.
    pub inputs: Vec<(Register, Input)>,
    pub workgroup_id: [Register; 3],
    /// By memory number.
    pub private_variables: Vec<PrivateVariable>,
    /// Each variable takes a multiple of 8, so that any scalar can be aligned.
    pub workgroup_bytes: u64,
    pub interface: Interface,
    pub sources: Sources,
    pub notes: Notes,
}

pub enum Input {
    Constant(u64),
    /// Zero, which the checks know to stand for no value.
    Undefined(OriginId),
    LocalIndex,
    /// How many workgroups there are along this axis.
    GroupCount(usize),
    /// A pointer to this many bytes of push constants.
    Push(GlobalId, u64),
    /// A pointer to these bytes of workgroup memory.
    Workgroup(GlobalId, Range<u64>),
    /// A pointer to the descriptor, or to the array of them, at this index of the interface.
    Binding {
        index: usize,
        array: bool,
    },
}

#[derive(Clone, Copy)]
pub struct PrivateVariable {
    pub size: u64,
    /// The size of its widest scalar.
    pub cell_bytes: u32,
    /// Cells are numbered through all the variables.
    pub first_cell: usize,
}

/// A region. Every exit is a jump, and the lanes that take it wait at `join`.
pub struct Block {
    pub steps: Vec<Step>,
    /// Gives the values that the lanes take with them. None reads what another writes.
    pub moves: Vec<Move>,
    pub join: Join,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub from: Register,
    pub to: Register,
}

pub struct Step {
    pub action: Action,
    /// Of the instruction that the step is part of.
    pub location: Location,
    /// Only a plan for checking has any.
    pub note: Option<Box<Note>>,
}

pub enum Action {
    /// A function of fewer operands gets its first again, and ignores that.
    Compute {
        function: Box<dyn Lanewise>,
        operands: [Register; 3],
        result: Register,
    },
    Copy(Move),
    /// Zeroes the private variable with this number.
    Clear(usize),
    Load {
        access: Access,
        result: Register,
    },
    Store {
        access: Access,
        value: Register,
    },
    /// A load whose pointer is a private variable itself, so that its cell is known.
    LoadCell {
        cell: usize,
        result: Register,
    },
    StoreCell {
        cell: usize,
        value: Register,
    },
    /// Replaces a scalar with `update` of it and the operands, and gives the old one.
    Atomic {
        access: Access,
        update: Box<dyn Lanewise>,
        operands: [Register; 2],
        result: Register,
    },
    /// Counts the elements from `offset` past the pointer to the end of its memory.
    ArrayLength {
        pointer: Register,
        offset: u64,
        stride: u64,
        result: Register,
    },
    DeviceAddress {
        pointer: Register,
        result: Register,
    },
    Barrier,
    Subgroup {
        exchange: Exchange,
        value: Register,
        result: Register,
    },
    Multiply(Box<Product>),
    Print {
        format: Box<Format>,
        scalars: Vec<Register>,
    },
    /// Does nothing, but is there for the checks to see.
    Probe(Box<Probe>),
    /// Sends each lane through one of `arms`: an `If` or a `Switch`.
    Branch {
        selector: Register,
        arms: Box<Arms>,
        end: Join,
    },
    Scope {
        body: Box<Block>,
        end: Join,
    },
    /// Runs `body` until no lane waits at `again`.
    Loop {
        body: Box<Block>,
        again: Join,
        end: Join,
    },
    Call {
        function: FunctionId,
        end: Join,
    },
}

/// One scalar in memory.
#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub pointer: Register,
    pub offset: u64,
    pub bytes: u32,
}

/// How the lanes of a subgroup share a value.
pub enum Exchange {
    /// Gives this 32-bit word of the ballot.
    Ballot(usize),
    /// Reads the lane that this register names.
    Shuffle(Register),
    Combine {
        function: Box<dyn Lanewise>,
        identity: u64,
        order: Order,
    },
}

#[derive(Clone, Copy)]
pub enum Order {
    /// Over clusters of this many lanes.
    Reduce(usize),
    InclusiveScan,
    ExclusiveScan,
}

/// `A * B + C`, of matrices that are spread over lanes and registers.
pub struct Product {
    pub tiles: Tiles,
    pub scalar: Scalar,
    pub operands: [Vec<Register>; 3],
    pub results: Vec<Register>,
}

pub struct Arms {
    pub blocks: Vec<Block>,
    /// Values of the selector, in order, each with its block. Other values take the last.
    pub cases: Vec<(u64, usize)>,
}

impl Plan {
    pub fn cell_count(&self) -> usize {
        self.private_variables.last().map_or(0, |last| last.cells().end)
    }
}

impl PrivateVariable {
    pub fn cells(self) -> Range<usize> {
        self.first_cell..self.first_cell + self.size.div_ceil(self.cell_bytes.into()) as usize
    }

    /// If a scalar is in bounds: the cell where it starts, at which byte, and how many bytes are left.
    #[inline(always)]
    pub fn find(self, offset: u64, bytes: u32) -> Option<(usize, u32, u32)> {
        let cell = self.first_cell + (offset as usize >> self.cell_bytes.trailing_zeros());
        let start = offset as u32 & (self.cell_bytes - 1);
        (offset + u64::from(bytes) <= self.size).then_some((cell, start, self.cell_bytes - start))
    }

    /// The cell that is exactly these bytes, if there is one.
    #[inline(always)]
    pub fn whole_cell(self, offset: u64, bytes: u32) -> Option<usize> {
        let (cell, start, room) = self.find(offset, bytes)?;
        (start == 0 && room == bytes).then_some(cell)
    }
}

impl Arms {
    #[inline]
    pub fn choose(&self, selector: u64) -> usize {
        let case = self.cases.binary_search_by_key(&selector, |&(value, _)| value);
        case.map_or(self.blocks.len() - 1, |index| self.cases[index].1)
    }
}

impl Action {
    /// The registers that the action itself reads or writes, apart from those in its blocks.
    fn registers(&mut self) -> Vec<&mut Register> {
        match self {
            Self::Compute { operands: [a, b, c], result, .. }
            | Self::Atomic {
                access: Access { pointer: a, .. }, operands: [b, c], result, ..
            } => {
                vec![a, b, c, result]
            }
            Self::Subgroup { exchange: Exchange::Shuffle(lane), value, result } => {
                vec![lane, value, result]
            }
            Self::Copy(Move { from: a, to: b })
            | Self::Load { access: Access { pointer: a, .. }, result: b }
            | Self::Store { access: Access { pointer: a, .. }, value: b }
            | Self::DeviceAddress { pointer: a, result: b }
            | Self::ArrayLength { pointer: a, result: b, .. }
            | Self::Subgroup { value: a, result: b, .. } => vec![a, b],
            Self::Print { scalars, .. } => scalars.iter_mut().collect(),
            Self::Multiply(product) => {
                product.operands.iter_mut().flatten().chain(&mut product.results).collect()
            }
            Self::Probe(probe) => probe.registers(),
            Self::LoadCell { result: a, .. }
            | Self::StoreCell { value: a, .. }
            | Self::Branch { selector: a, .. } => vec![a],
            Self::Clear(_)
            | Self::Barrier
            | Self::Scope { .. }
            | Self::Loop { .. }
            | Self::Call { .. } => Vec::new(),
        }
    }

    fn blocks(&mut self) -> &mut [Block] {
        match self {
            Self::Branch { arms, .. } => &mut arms.blocks,
            Self::Scope { body, .. } | Self::Loop { body, .. } => std::slice::from_mut(body),
            _ => &mut [],
        }
    }
}
