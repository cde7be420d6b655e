//! Expressions of any type: their leaves, conversions, vectors and conditions.

use super::Generator;
use super::dice::when;
use super::types::{BOOL, Kind, Level, Ty, U32, Value};

/// Writes an expression of a type and level, with operands of a depth.
pub type Producer<G> = fn(&mut G, Ty, Level, u32) -> Value;

impl Generator<'_> {
    pub fn any_level(&self) -> Level {
        if self.dice.percent(self.plan.divergence) { Level::Varying } else { Level::Uniform }
    }

    pub fn any_type(&self) -> Ty {
        if self.dice.percent(6) { BOOL } else { self.any_number() }
    }

    pub fn any_number(&self) -> Ty {
        let lanes = if self.plan.vectors { self.dice.pick(&[1, 1, 1, 2, 2, 3, 4, 4]) } else { 1 };
        self.dice.pick(&self.plan.scalars).times(lanes)
    }

    /// The width of one of the kernel's integer types.
    pub fn any_width(&self) -> u32 {
        let integers = self.plan.scalars.iter().filter(|ty| ty.kind == Kind::Int);
        self.dice.among(integers).map_or(32, |ty| ty.bits)
    }

    pub fn value(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let value = self.step(|this| {
            if depth == 0 || this.dice.percent(15) {
                return this.leaf(ty, level);
            }
            // Two levels of arithmetic on tame floats cannot overflow or underflow.
            let depth =
                if ty.kind == Kind::Float && !this.plan.wide { depth.min(2) } else { depth };
            let producer = this.dice.weighted::<Producer<Self>>(&[
                (when(ty.kind == Kind::Bool, 16), Self::predicate),
                (when(ty.kind == Kind::Int, 16), Self::integer),
                (when(ty.kind == Kind::Float, 16), Self::float),
                (2, Self::converted),
                (2, Self::selected),
                (when(ty.lanes > 1, 5), Self::assembled),
                (when(this.plan.vectors && ty.lanes == 1, 1), Self::extracted),
                (when(this.frame.scope.tangles && level == Level::Varying, 3), Self::subgroup),
            ]);
            producer(this, ty, level, depth - 1)
        });
        value.unwrap_or(ty.constant(0))
    }

    pub fn values<const N: usize>(&mut self, ty: Ty, level: Level, depth: u32) -> [Value; N] {
        std::array::from_fn(|at| self.value(ty, level, if at == 0 { depth } else { depth / 2 }))
    }

    /// A small expression that a variable may hold.
    pub fn keepable(&mut self, ty: Ty, level: Level) -> Value {
        let value = self.value(ty, level, 1);
        self.settle(value)
    }

    pub fn condition(&mut self, level: Level) -> Value {
        if self.dice.percent(60) { self.index_test(level) } else { self.value(BOOL, level, 2) }
    }

    pub fn leaf(&mut self, ty: Ty, level: Level) -> Value {
        let registers = self.frame.registers.iter().enumerate().filter(|(_, it)| it.level <= level);
        let alike = self.dice.among(registers.clone().filter(|(_, it)| it.ty == ty));
        let value = match (self.dice.roll(0..10), alike, self.dice.among(registers)) {
            (0..3, Some((register, _)), _) | (3, _, Some((register, _))) => self.read(register),
            (0..7, ..) => self.load_any(ty, level),
            (7, ..) => self.index(level, 1).value,
            _ => self.any_constant(ty),
        };
        self.convert(value, ty)
    }

    pub fn any_constant(&self, ty: Ty) -> Value {
        match ty.kind {
            Kind::Bool => ty.constant(self.dice.bits()),
            Kind::Int => ty.constant(self.dice.integer(ty.bits)),
            Kind::Float => {
                ty.real(f64::from(self.dice.roll(-32..=32)) / self.dice.pick(&[4.0, 8.0]))
            }
        }
    }

    fn converted(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let value = self.value(ty.of(self.any_type()), level, depth);
        let value = self.settle(value);
        self.convert(value, ty)
    }

    /// Any value as any type. Portable floats have to be tame, and stay so.
    pub fn convert(&mut self, value: Value, ty: Ty) -> Value {
        let value = self.reshape(value, ty.lanes);
        match (value.ty.kind, ty.kind) {
            _ if value.ty == ty => value,
            (Kind::Bool, Kind::Float) => self.select(value, ty.real(1.0), ty.real(0.0)),
            (Kind::Bool, _) => self.select(value, ty.constant(1), ty.constant(0)),
            (Kind::Int, Kind::Int) => {
                self.unary(self.dice.pick(&["UConvert", "SConvert"]), ty, value)
            }
            (Kind::Int, Kind::Bool) => {
                let bit = self.by("BitwiseAnd", value, self.dice.pick(&[1u32, 2, 4]));
                self.compare("INotEqual", bit, value.ty.constant(0))
            }
            (Kind::Float, Kind::Bool) => self.compare("FOrdLessThan", value, value.ty.real(0.5)),
            _ => self.convert_float(value, ty),
        }
    }

    fn reshape(&mut self, value: Value, lanes: u32) -> Value {
        let (ty, any_lane) =
            (value.ty.times(lanes), |this: &Self| this.dice.roll(0..value.ty.lanes));
        match (value.ty.lanes, lanes) {
            _ if value.ty == ty => value,
            (_, 1) => self.lane(value, any_lane(self)),
            (1, _) => self.construct(ty, &vec![value; lanes as usize]),
            _ => {
                let mut operands = operands![value, value];
                operands.extend((0..lanes).flat_map(|_| operands![any_lane(self)]));
                self.op("VectorShuffle", ty, operands)
            }
        }
    }

    fn selected(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let condition = match ty.lanes > 1 && self.dice.percent(60) {
            true => self.value(ty.of(BOOL), level, 1),
            false => self.index_test(level),
        };
        let otherwise = self.value(ty, level, 0);
        if condition.ty == BOOL && self.dice.percent(40) {
            return self.guarded(condition, otherwise, |this| this.value(ty, level, depth));
        }
        let then = self.value(ty, level, depth);
        self.select(condition, then, otherwise)
    }

    fn assembled(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let [vector, other] = self.values(ty, level, depth);
        let (part, lane) = (self.value(ty.scalar(), level, 0), self.dice.roll(0..ty.lanes));
        match self.dice.roll(0..4) {
            0 => self.op("CompositeInsert", ty, operands![part, vector, lane]),
            1 => {
                let lane = self.index_below(ty.lanes, level);
                self.op("VectorInsertDynamic", ty, operands![vector, part, lane.value])
            }
            2 => {
                let rest = self.reshape(vector, ty.lanes - 1);
                self.construct(ty, &[part, rest])
            }
            _ => {
                let mut operands = operands![vector, other];
                operands
                    .extend((0..ty.lanes).flat_map(|_| operands![self.dice.roll(0..2 * ty.lanes)]));
                self.op("VectorShuffle", ty, operands)
            }
        }
    }

    fn extracted(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let vector = self.value(ty.times(self.dice.roll(2..5)), level, depth);
        if ty == BOOL {
            return self.unary(self.dice.pick(&["Any", "All"]), ty, vector);
        }
        let lane = self.index_below(vector.ty.lanes, level);
        self.op("VectorExtractDynamic", ty, operands![vector, lane.value])
    }

    fn predicate(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const LOGIC: [&str; 4] = ["LogicalAnd", "LogicalOr", "LogicalEqual", "LogicalNotEqual"];
        let number = ty.of(self.dice.pick(&[self.any_number(), U32]));
        let roll = self.dice.roll(0..8);
        let [a, b] = self.values(if roll < 3 { ty } else { number }, level, depth);
        match (roll, number.kind) {
            (0, _) => self.unary("LogicalNot", ty, a),
            (1 | 2, _) => self.binary(self.dice.pick(&LOGIC), a, b),
            (_, Kind::Float) => self.compare_floats(a, b),
            _ => self.compare(self.any_comparison(false), a, b),
        }
    }
}
