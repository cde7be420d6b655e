//! Which invocation owns which element of a cooperative matrix.
//!
//! Elements are dealt out in turn, row by row, so that neighbouring lanes touch neighbouring
//! memory. A B matrix is dealt in short runs down its columns instead: it is as often stored by
//! columns as by rows, and a run is then one load. A device profile may ask for
//! [another assignment](super::assignment).

use spirula_base::{Error, Result};
use spirula_spirv::{CooperativeMatrixUse as Use, MemorySemantics, Opcode, Scope};

use super::assignment::{AssignmentRule, Permutation};
use super::types::Declaration;
use crate::expand::{Expr, Site, Target, input};
use crate::{Op, Scalar, TypeId, invocations_in, limits};

const LONGEST_RUN: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub element: TypeId,
    pub scalar: Scalar,
    pub rows: u32,
    pub columns: u32,
    /// NVIDIA's first matrices have none.
    pub usage: Option<Use>,
    pub scope: Scope,
    /// How many invocations share it.
    pub owners: u32,
    /// How many elements of one column are dealt together.
    pub run: u32,
    /// The most elements that an invocation has. Some may have fewer.
    pub length: u32,
    /// Takes the place of dealing in turn.
    pub permutation: Option<Permutation>,
}

/// Where an element is in its matrix.
#[derive(Clone, Copy)]
pub struct Cell<'e> {
    pub row: Expr<'e>,
    pub column: Expr<'e>,
}

impl Matrix {
    pub fn new(declaration: &Declaration, target: &Target) -> Result<Self> {
        let element = declaration.element()?;
        let scalar = declaration.context.types.scalar(element).filter(|&it| it != Scalar::Bool);
        let scalar = scalar.ok_or_else(|| declaration.mistake("cannot hold booleans"))?;
        let scope = Scope(declaration.number(1)?);
        let rows = declaration.size(2, "a cooperative matrix's number of rows")?;
        let columns = declaration.size(3, "a cooperative matrix's number of columns")?;
        let has_use = declaration.opaque.opcode == Opcode::TypeCooperativeMatrixKHR;
        let usage = has_use.then(|| declaration.number(4).map(Use)).transpose()?;
        if usage.is_some_and(|usage| usage.row().is_none()) {
            return Err(declaration.mistake("has an unknown use"));
        }
        let is_b = usage == Some(Use::MatrixBKHR);
        let owners = owners(scope, target)?;
        let elements = u64::from(rows) * u64::from(columns);
        limits::OWN_ELEMENTS.check(elements.div_ceil(owners.into()))?;
        let longest = if is_b { (elements as u32 / owners).clamp(1, LONGEST_RUN) } else { 1 };
        let run = 1 << longest.ilog2().min(rows.trailing_zeros());
        let length = (elements as u32 / run).div_ceil(owners) * run;
        Ok(Self {
            element,
            scalar,
            rows,
            columns,
            usage,
            scope,
            owners,
            run,
            length,
            permutation: None,
        })
    }

    pub fn assigned_by(self, rules: &[AssignmentRule]) -> Self {
        match Permutation::of(self, rules) {
            None => self,
            permutation => {
                Self { run: 1, length: self.elements() / self.owners, permutation, ..self }
            }
        }
    }

    pub fn is_b(self) -> bool {
        self.usage == Some(Use::MatrixBKHR)
    }

    pub fn serves_as(self, usage: Use) -> bool {
        self.usage.is_none_or(|own| own == usage)
    }

    pub fn elements(self) -> u32 {
        self.rows * self.columns
    }

    /// This invocation's number among the owners.
    pub fn owner(self, site: Site) -> Expr {
        if self.scope == Scope::Subgroup { input::lane(site) } else { input::local_index(site) }
    }

    /// Where this invocation's element `index` is. Its row is past the last if there is none.
    pub fn cell(self, index: Expr) -> Cell {
        self.cell_of(self.owner(index.site), index)
    }

    pub fn cell_of<'e>(self, owner: Expr<'e>, index: Expr<'e>) -> Cell<'e> {
        let Self { owners, columns, run, .. } = self;
        if let Some(permutation) = self.permutation {
            return permutation.cell(self, owner, index);
        }
        let turn = index / run;
        // The first two keep the owner apart from the index, so that lanes have known steps.
        let (band, column) = if owners % columns == 0 {
            (owner / columns + turn * (owners / columns), owner % columns)
        } else if columns % owners == 0 {
            (turn / (columns / owners), owner + turn % (columns / owners) * owners)
        } else {
            let dealt = turn * owners + owner;
            (dealt / columns, dealt % columns)
        };
        Cell { row: band * run + index % run, column }
    }

    pub fn is_even(self) -> bool {
        self.length * self.owners == self.elements()
    }

    pub fn holds(self, cell: Cell) -> Expr {
        if self.is_even() { cell.row.site.boolean(true) } else { cell.row.lt(self.rows) }
    }

    pub fn ty(self, site: Site) -> TypeId {
        site.types().vector(self.element, self.length)
    }

    /// The matrix with `element(cell, index)` in each cell.
    pub fn tabulate<'e>(
        self,
        site: Site<'e>,
        element: impl FnOnce(Cell<'e>, Expr<'e>) -> Expr<'e>,
    ) -> Expr<'e> {
        site.generate(self.ty(site), |index| {
            let cell = self.cell(index);
            self.holds(cell).choose(
                self.element,
                || element(cell, index),
                || site.constant(self.element, 0),
            )
        })
    }

    /// Visits each element of `value` that this invocation owns.
    pub fn for_each<'e>(self, value: Expr<'e>, visit: impl FnOnce(Cell<'e>, Expr<'e>)) {
        let elements = value.in_variable();
        value.site.for_each(self.length, |index| {
            let cell = self.cell(index);
            self.holds(cell).guard(|| visit(cell, elements.at(index).load()));
        });
    }

    /// The index of a cell in a matrix of this shape that is stored by rows.
    pub fn offset(self, cell: Cell) -> Expr {
        cell.row * self.columns + cell.column
    }

    /// Orders accesses to scratch memory. A checker runs in lock step and needs no barrier, but
    /// would let one hide the author's races.
    pub fn barrier(self, site: Site) {
        if site.target.is_checked {
            return;
        }
        let order = MemorySemantics::AcquireRelease.0 | MemorySemantics::WorkgroupMemory.0;
        site.effect(
            Op::ControlBarrier,
            &[self.scope.0, self.scope.0, order].map(|it| site.u32(it)),
            &[],
        );
    }
}

fn owners(scope: Scope, target: &Target) -> Result<u32> {
    let invocations = invocations_in(target.workgroup_size);
    limits::MATRIX_INVOCATIONS.check(invocations)?;
    let (invocations, subgroup) = (invocations as u32, target.subgroup_size);
    match scope {
        Scope::Workgroup => Ok(invocations),
        Scope::Subgroup if invocations <= subgroup => Ok(invocations),
        Scope::Subgroup if invocations % subgroup == 0 => Ok(subgroup),
        Scope::Subgroup => Err(Error::invalid(format!(
            "a cooperative matrix needs full subgroups, but {invocations} invocations do not fill subgroups of {subgroup}"
        ))
        .with_help("choose another workgroup size or subgroup size")),
        _ => Err(Error::unsupported(format!("a cooperative matrix of {scope} scope is not supported"))),
    }
}
