//! An invocation's own arrays and structs, indexed at run time.

use super::Generator;
use super::index::Index;
use super::loops::{Counter, Form};
use super::port::Pointer;
use super::types::{Level, Ty, U32, uint};
use super::writer::{Id, Operand};

/// `T[rows]`, `T[rows][columns]`, or `struct { uint tag; T values[columns]; }[rows]`.
#[derive(Clone, Copy)]
pub struct Aggregate {
    variable: Id,
    class: &'static str,
    element: Ty,
    rows: u32,
    /// With none, a row is one element.
    columns: Option<u32>,
    tagged: bool,
    row_type: Operand,
    whole_type: Id,
}

impl Generator<'_> {
    pub fn declare_aggregate(&mut self) -> Aggregate {
        let (element, columns) =
            (self.any_number(), self.dice.percent(45).then(|| self.dice.roll(1..4)));
        let rows =
            self.dice.pick(if columns.is_some() { &[2, 3, 4] } else { &[2, 3, 4, 4, 8, 8, 21] });
        let tagged = columns.is_some() && self.dice.percent(60);
        let mut row_type = Operand::from(element);
        if let Some(columns) = columns {
            row_type = self.writer.share("TypeArray", operands![element, uint(columns)]).into();
        }
        if tagged {
            row_type = self.writer.share("TypeStruct", operands![U32, row_type]).into();
        }
        let whole_type = self.writer.share("TypeArray", operands![row_type, uint(rows)]);
        let (class, variable) = match self.dice.percent(25) {
            true => ("Private", self.writer.global("Private", whole_type)),
            false => ("Function", self.variable(whole_type)),
        };
        let zeros = self.writer.share("ConstantNull", operands![whole_type]);
        self.effect("Store", operands![variable, zeros]);
        let aggregate =
            Aggregate { variable, class, element, rows, columns, tagged, row_type, whole_type };
        self.step(|this| this.for_each_row(aggregate, |this, row| this.set_part(aggregate, row)));
        aggregate
    }

    pub fn observe_aggregate(&mut self) {
        if let Some(aggregate) = self.frame.aggregate {
            self.for_each_row(aggregate, |this, row| {
                let tag = aggregate.tagged.then(|| this.tag(aggregate, row));
                let columns = (0..aggregate.columns.unwrap_or(1)).map(Index::constant);
                let cells: Vec<_> =
                    columns.map(|column| this.cell(aggregate, row, column)).collect();
                for pointer in cells.into_iter().chain(tag) {
                    let value = this.load(pointer);
                    this.observe(value);
                }
            });
        }
    }

    pub fn use_aggregate(&mut self) {
        let Some(aggregate) = self.frame.aggregate else { return };
        let row = self.any_row(aggregate);
        match self.dice.roll(0..8) {
            0..3 => self.set_part(aggregate, row),
            3 => self.copy_row(aggregate, row),
            4 if aggregate.rows <= 8 => self.swap_by_value(aggregate),
            _ => {
                let pointer = self.any_part(aggregate, row);
                let value = self.load(pointer);
                self.observe(value);
            }
        }
    }

    fn for_each_row(&mut self, aggregate: Aggregate, body: impl FnOnce(&mut Self, Index)) {
        let counter = Counter {
            start: uint(0),
            test: "ULessThan",
            end: uint(aggregate.rows),
            advance: "IAdd",
            step: uint(1),
            max: aggregate.rows - 1,
            level: Level::Uniform,
        };
        self.counted(counter, Form::default(), body);
    }

    fn any_row(&mut self, aggregate: Aggregate) -> Index {
        let beyond = if self.plan.out_of_bounds { self.dice.pick(&[0, 0, 2, 1 << 30]) } else { 0 };
        match self.dice.percent(20) {
            true => Index::constant(self.dice.roll(0..aggregate.rows)),
            false => self.index_below(aggregate.rows + beyond, self.any_level()),
        }
    }

    fn tag(&mut self, aggregate: Aggregate, row: Index) -> Pointer {
        self.chain(aggregate.class, U32, operands![aggregate.variable, row.value, uint(0)])
    }

    fn cell(&mut self, aggregate: Aggregate, row: Index, column: Index) -> Pointer {
        let mut path = operands![aggregate.variable, row.value];
        path.extend(aggregate.tagged.then_some(uint(1).operand));
        path.extend(aggregate.columns.map(|_| column.value.operand));
        self.chain(aggregate.class, aggregate.element, path)
    }

    fn any_part(&mut self, aggregate: Aggregate, row: Index) -> Pointer {
        if aggregate.tagged && self.dice.percent(25) {
            return self.tag(aggregate, row);
        }
        let column = self.index_below(aggregate.columns.unwrap_or(1), self.any_level());
        let cell = self.cell(aggregate, row, column);
        self.perhaps_a_lane(cell)
    }

    fn set_part(&mut self, aggregate: Aggregate, row: Index) {
        let pointer = self.any_part(aggregate, row);
        let (old, change) = (self.load(pointer), self.value(pointer.ty, self.any_level(), 1));
        let new = if self.dice.percent(60) { self.add(old, change) } else { change };
        let new = self.settle(new);
        self.store(pointer, new);
    }

    fn copy_row(&mut self, aggregate: Aggregate, from: Index) {
        let (to, pointer) =
            (self.any_row(aggregate), self.writer.pointer(aggregate.class, aggregate.row_type));
        let [from, to] = [from, to].map(|row| {
            self.define("AccessChain", operands![pointer, aggregate.variable, row.value])
        });
        let row = self.define("Load", operands![aggregate.row_type, from]);
        self.effect("Store", operands![to, row]);
    }

    /// Loads the whole, swaps its first and last rows, and stores it.
    fn swap_by_value(&mut self, Aggregate { variable, rows, row_type, whole_type, .. }: Aggregate) {
        let old = self.define("Load", operands![whole_type, variable]);
        let mut new = old;
        for (from, to) in [(0, rows - 1), (rows - 1, 0)] {
            let row = self.define("CompositeExtract", operands![row_type, old, from]);
            new = self.define("CompositeInsert", operands![whole_type, row, new, to]);
        }
        self.effect("Store", operands![variable, new]);
    }
}
