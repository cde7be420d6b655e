//! Assignments of a cooperative matrix's elements to invocations, other than the default one.
//!
//! Every GPU whose assignment is public permutes bits: each bit of an element's row and column is
//! a bit of its owner's number, or of its index there. A rule lists those bits, so it carries over
//! to shapes and subgroup sizes that the GPU lacks.

use spirula_spirv::CooperativeMatrixUse as Use;

use super::matrix::{Cell, Matrix};
use crate::expand::Expr;

/// One bit of an element's position, counted from the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellBit {
    Row(u8),
    Column(u8),
}

/// Where the elements of some matrices go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssignmentRule {
    pub uses: Vec<Use>,
    /// If given, only for elements of this many bits.
    pub element_bits: Option<u32>,
    /// The bits of the owner's number, from its lowest.
    pub lane: Vec<CellBit>,
    /// The bits of the index within the owner, from its lowest.
    pub index: Vec<CellBit>,
}

/// A rule, made to fit one matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permutation {
    /// Those of the owner, then those of the index. The rest are filler.
    bits: [CellBit; u32::BITS as usize],
}

impl Permutation {
    /// By the first rule for this matrix, if there is one and its owners can have equal shares.
    pub fn of(matrix: Matrix, rules: &[AssignmentRule]) -> Option<Self> {
        let usage = matrix.usage.unwrap_or(Use::MatrixAccumulatorKHR);
        let rule = rules.iter().find(|rule| {
            rule.uses.contains(&usage)
                && rule.element_bits.is_none_or(|bits| bits == matrix.scalar.bits())
        })?;
        let columns = (0..matrix.columns.trailing_zeros() as u8).map(CellBit::Column);
        let all: Vec<_> =
            columns.chain((0..matrix.rows.trailing_zeros() as u8).map(CellBit::Row)).collect();
        let lane_bits = matrix.owners.ilog2() as usize;
        if !matrix.owners.is_power_of_two() || all.len() < lane_bits {
            return None;
        }
        let mut order = Vec::new();
        let mut take = |candidates: &mut dyn Iterator<Item = &CellBit>, until| {
            for bit in candidates {
                if order.len() < until && all.contains(bit) && !order.contains(bit) {
                    order.push(*bit);
                }
            }
        };
        let spare = all.iter().filter(|bit| !rule.index.contains(bit));
        take(&mut rule.lane.iter().chain(spare).chain(rule.index.iter().rev()), lane_bits);
        take(&mut rule.index.iter().chain(&all), all.len());
        let bits = std::array::from_fn(|at| order.get(at).copied().unwrap_or(CellBit::Row(0)));
        Some(Self { bits })
    }

    /// Where an invocation's element is. A side that is no power of two has tiles, which the
    /// highest part of the index counts row by row.
    pub fn cell<'e>(self, matrix: Matrix, owner: Expr<'e>, index: Expr<'e>) -> Cell<'e> {
        let [height, width] = [matrix.rows, matrix.columns].map(|side| 1 << side.trailing_zeros());
        let in_tile: u32 = height * width;
        let (of_owner, of_index) =
            self.bits[..in_tile.ilog2() as usize].split_at(matrix.owners.ilog2() as usize);
        let (tile, across) = (index / (in_tile / matrix.owners), matrix.columns / width);
        let mut cell = Cell { row: tile / across * height, column: tile % across * width };
        for (source, bits) in [(owner, of_owner), (index, of_index)] {
            let mut below = 1;
            for field in bits.chunk_by(|low, high| low.next() == *high) {
                let value = source / below % (1u32 << field.len());
                below <<= field.len() as u32;
                match field[0] {
                    CellBit::Row(bit) => cell.row = cell.row + value * (1u32 << bit),
                    CellBit::Column(bit) => cell.column = cell.column + value * (1u32 << bit),
                }
            }
        }
        cell
    }
}

impl CellBit {
    fn next(self) -> Self {
        match self {
            Self::Row(bit) => Self::Row(bit + 1),
            Self::Column(bit) => Self::Column(bit + 1),
        }
    }
}
