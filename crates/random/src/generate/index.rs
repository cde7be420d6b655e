//! Index arithmetic such as kernels do on their ids, with a bound on every result.

use super::Generator;
use super::dice::when;
use super::types::{BOOL, Level, Ty, U32, U64, Value, uint};

/// A 32-bit integer that is at most `max`, taken as unsigned.
#[derive(Clone, Copy)]
pub struct Index {
    pub value: Value,
    pub max: u32,
    pub level: Level,
}

const ANY: u32 = u32::MAX;

impl Index {
    pub fn constant(number: u32) -> Self {
        Self { value: uint(number), max: number, level: Level::Uniform }
    }

    fn is(self, number: u32) -> bool {
        self.value == uint(number)
    }

    /// All the bits that it may have set.
    fn mask(self) -> u32 {
        ANY.checked_shr(self.max.leading_zeros()).unwrap_or(0)
    }
}

impl Generator<'_> {
    pub fn index(&mut self, level: Level, depth: u32) -> Index {
        let index = self.step(|this| {
            if depth == 0 || this.dice.percent(15) {
                return this.index_leaf(level);
            }
            let operand = this.index(level, depth - 1);
            let operation = this.dice.weighted::<fn(&mut Self, Index, Level) -> Index>(&[
                (8, Self::row_and_column),
                (6, Self::scaled),
                (6, Self::divided),
                (3, Self::regrouped),
                (4, Self::displaced),
                (3, Self::bitwise),
                (2, Self::chosen),
                (1, Self::recast),
            ]);
            operation(this, operand, level)
        });
        index.unwrap_or(Index::constant(0))
    }

    pub fn index_below(&mut self, bound: u32, level: Level) -> Index {
        let index = self.index(level, self.dice.pick(&[0, 1, 1, 2]));
        self.wrap(index, bound)
    }

    /// Brings an index below a bound, unless it is.
    pub fn wrap(&mut self, index: Index, bound: u32) -> Index {
        let last = bound - 1;
        let value = match self.dice.roll(0..6) {
            _ if index.max < bound => return index,
            0 if index.max / 4 < bound => self.glsl("UMin", U32, &[index.value, uint(last)]),
            1 | 2 => self.by("BitwiseAnd", index.value, (1u32 << bound.ilog2()) - 1),
            _ => {
                let divisor = self.known(bound);
                self.binary("UMod", index.value, divisor.value)
            }
        };
        Index { value, max: last, ..index }
    }

    fn index_leaf(&mut self, level: Level) -> Index {
        let named = self.frame.indices.iter().copied().filter(|index| index.level <= level);
        match (self.dice.among(named), self.dice.roll(0..20)) {
            (Some(index), 0..9) => index,
            (_, 9) if self.frame.registers.len() > 1 => {
                let data = self.leaf(U32, level);
                self.wrap(Index { value: data, max: ANY, level }, 4 * self.dice.factor())
            }
            (_, 10..14) if level == Level::Uniform => self.secretly_uniform(),
            _ => self.any_input(level),
        }
    }

    /// An index that is uniform, though it is computed from ones that are not.
    fn secretly_uniform(&mut self) -> Index {
        let (id, base) = (self.local_index(), self.any_input(Level::Uniform));
        let zero = match self.dice.roll(0..4) {
            0 => self.by("UDiv", id.value, id.max + 1),
            // A square is 0 or 1 modulo 4.
            1 => {
                let square = self.binary("IMul", id.value, id.value);
                self.by("BitwiseAnd", square, 2u32)
            }
            _ => self.load_zero(id),
        };
        Index { value: self.binary("IAdd", base.value, zero), ..base }
    }

    fn combine(&mut self, opcode: &'static str, a: Index, b: Index, max: u32) -> Index {
        Index { value: self.binary(opcode, a.value, b.value), max, level: a.level.max(b.level) }
    }

    pub fn sum(&mut self, a: Index, b: Index) -> Index {
        match (a.is(0), b.is(0)) {
            (true, _) => b,
            (_, true) => a,
            _ => self.combine("IAdd", a, b, a.max.saturating_add(b.max)),
        }
    }

    pub fn product(&mut self, a: Index, b: Index) -> Index {
        if b.is(1) || a.is(0) { a } else { self.combine("IMul", a, b, a.max.saturating_mul(b.max)) }
    }

    /// `index * factor + offset`
    pub fn affine(&mut self, index: Index, factor: u32, offset: Index) -> Index {
        let scaled = if factor > 1 && factor.is_power_of_two() && self.dice.percent(20) {
            let count = Index::constant(factor.ilog2());
            self.combine("ShiftLeftLogical", index, count, index.max.saturating_mul(factor))
        } else {
            let factor = self.known(factor);
            self.product(index, factor)
        };
        self.sum(scaled, offset)
    }

    /// The quotient and the remainder, in one of the ways to write them.
    pub fn divide(&mut self, index: Index, divisor: u32) -> [Index; 2] {
        let is_positive = index.max <= i32::MAX as u32;
        let (opcodes, operands) = self.dice.weighted(&[
            (4, (["UDiv", "UMod"], [divisor; 2])),
            (when(is_positive, 1), (["SDiv", "SMod"], [divisor; 2])),
            (when(is_positive, 1), (["SDiv", "SRem"], [divisor; 2])),
            (
                when(divisor.is_power_of_two(), 3),
                (["ShiftRightLogical", "BitwiseAnd"], [divisor.ilog2(), divisor - 1]),
            ),
        ]);
        let largest = [index.max / divisor, index.max.min(divisor - 1)];
        [0, 1].map(|at| {
            let operand = self.known(operands[at]);
            self.combine(opcodes[at], index, operand, largest[at])
        })
    }

    fn row_and_column(&mut self, row: Index, level: Level) -> Index {
        let level = if self.dice.percent(50) { level } else { Level::Uniform };
        let other = self.index(level, self.dice.roll(0..2));
        let (row, column) = if self.dice.percent(50) { (row, other) } else { (other, row) };
        let width = self.dice.pick(&[1, self.dice.factor(), column.max.min(255) + 1]);
        self.affine(row, width, column)
    }

    fn scaled(&mut self, index: Index, _: Level) -> Index {
        let stride = self.dice.factor();
        self.affine(index, stride, Index::constant(self.dice.roll(0..=stride)))
    }

    fn divided(&mut self, index: Index, _: Level) -> Index {
        let divisor = self.factor().max;
        let parts = self.divide(index, divisor);
        self.dice.pick(&parts)
    }

    /// Such as `id / 8 * 17 + id % 8`, or a transpose.
    fn regrouped(&mut self, index: Index, _: Level) -> Index {
        let width = self.dice.factor();
        let [row, column] = self.divide(index, width);
        match self.dice.percent(65) {
            true => self.affine(row, width * self.dice.roll(1..3) + self.dice.roll(0..3), column),
            false => self.affine(column, self.dice.factor(), row),
        }
    }

    /// Shifted or reversed, and perhaps across zero or the sign bit.
    fn displaced(&mut self, index: Index, _: Level) -> Index {
        let inside = self.dice.roll(0..=index.max.min(300));
        match self.dice.roll(0..8) {
            0..3 => self.sum(index, Index::constant(self.dice.roll(1..20))),
            3 | 4 => self.combine("ISub", Index::constant(index.max), index, index.max),
            5 => self.combine("ISub", index, Index::constant(inside), ANY),
            6 => self.sum(index, Index::constant((1 << self.dice.pick(&[16, 30, 31])) - inside)),
            _ => self.product(index, Index::constant(self.dice.integer(32) as u32)),
        }
    }

    fn bitwise(&mut self, index: Index, level: Level) -> Index {
        let factor = self.dice.factor();
        let other = match self.dice.percent(20) {
            true => self.index(level, 0),
            false => Index::constant(self.dice.pick(&[factor, factor - 1, !(factor - 1)])),
        };
        let (either, count) = (index.mask() | other.mask(), Index::constant(self.dice.roll(1..6)));
        let signed_max = if index.max > i32::MAX as u32 { ANY } else { index.max };
        match self.dice.roll(0..7) {
            0 | 1 => self.combine("BitwiseAnd", index, other, index.max.min(other.max)),
            2 => self.combine("BitwiseOr", index, other, either),
            3 | 4 => self.combine("BitwiseXor", index, other, either),
            5 => self.combine("ShiftRightArithmetic", index, count, signed_max),
            _ => self.combine("SDiv", index, Index::constant(factor), signed_max),
        }
    }

    fn chosen(&mut self, a: Index, level: Level) -> Index {
        let b = match self.dice.percent(50) {
            true => self.index(level, 1),
            false => Index::constant(self.dice.roll(0..=a.max)),
        };
        let value = match self.dice.roll(0..4) {
            0 => self.glsl(
                self.dice.pick(&["UMin", "UMax", "SMin", "SMax"]),
                U32,
                &[a.value, b.value],
            ),
            1 => {
                let condition = self.index_test(level);
                self.guarded(condition, b.value, |_| a.value)
            }
            _ => {
                let condition = self.index_test(level);
                self.select(condition, a.value, b.value)
            }
        };
        Index { value, max: a.max.max(b.max), level }
    }

    /// Takes an index through arithmetic of another width.
    fn recast(&mut self, index: Index, _: Level) -> Index {
        let (ty, extend) =
            (self.dice.pick(&[Ty::int(8), Ty::int(16), U64]), ["UConvert", "SConvert"]);
        let (there, back) = (self.dice.pick(&extend), self.dice.pick(&extend));
        let other = self.unary(there, ty, index.value);
        let opcode = self.dice.pick(&["IAdd", "IMul", "UDiv", "UMod"]);
        let factor = self.dice.factor();
        let other = self.by(opcode, other, factor);
        let largest = index.max.saturating_add(1).saturating_mul(factor).saturating_add(factor);
        let max = match (largest < 1 << (ty.bits.min(32) - 1), back) {
            (true, _) => largest,
            (false, "UConvert") if ty != U64 => (1 << ty.bits) - 1,
            _ => ANY,
        };
        Index { value: self.unary(back, U32, other), max, ..index }
    }

    /// A comparison of an index with something in its range.
    pub fn index_test(&mut self, level: Level) -> Value {
        let test = self.step(|this| {
            let a = this.index(level, this.dice.pick(&[0, 0, 1, 1, 2]));
            let near = this.dice.roll(0..=a.max.min(4096) + 1);
            let b = match this.dice.roll(0..6) {
                0 => this.index(level, 1),
                1 => this.any_input(Level::Uniform),
                2 => this.known(near.next_multiple_of(8)),
                _ => this.known(near),
            };
            let opcode = this.any_comparison(a.max < 8);
            this.compare(opcode, a.value, b.value)
        });
        test.unwrap_or(BOOL.constant(1))
    }
}
