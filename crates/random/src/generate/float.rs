//! Float operations.
//!
//! A portable kernel keeps its floats *tame*: small multiples of a small power of two. A few
//! correctly rounded operations on those give no infinity, NaN or subnormal. A wide kernel may
//! compute anything, but makes all NaNs alike before it looks at their bits.

use super::Generator;
use super::dice::when;
use super::expression::Producer;
use super::types::{BOOL, F32, Kind, Level, Ty, U32, Value};

/// A tame float is a multiple of the first of these, and at most the second in magnitude.
pub fn tame_range(ty: Ty) -> (f64, f64) {
    if ty.bits == 16 { (0.125, 8.0) } else { (1.0 / 256.0, 4096.0) }
}

impl Generator<'_> {
    pub fn float(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let wide = self.plan.wide;
        let producer = self.dice.weighted::<Producer<Self>>(&[
            (12, Self::exact),
            (when(wide, 5), Self::inexact),
            (when(wide && ty.bits < 64, 2), Self::transcendental),
            (when(wide, 1), Self::split),
            (when(wide && self.plan.vectors, 2), Self::geometric),
            (when(wide && ty.lanes > 1, 1), Self::matrix),
            (when(wide && ty.bits == 32 && matches!(ty.lanes, 2 | 4), 2), Self::packed),
        ]);
        producer(self, ty, level, depth)
    }

    /// The operations whose results Vulkan fixes.
    fn exact(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const UNARY: [&str; 6] = ["FAbs", "FSign", "Floor", "Ceil", "Trunc", "RoundEven"];
        let [a, b] = self.values(ty, level, depth);
        match self.dice.roll(0..12) {
            0 => self.unary("FNegate", ty, a),
            1 | 2 => self.glsl(self.dice.pick(&UNARY), ty, &[a]),
            3 | 4 => {
                self.glsl(self.dice.pick(&["FMin", "FMax", "NMin", "NMax", "Step"]), ty, &[a, b])
            }
            5 if ty.lanes > 1 => {
                let scale = self.lane(b, 0);
                self.binary("VectorTimesScalar", a, scale)
            }
            _ => self.binary(self.dice.pick(&["FAdd", "FSub", "FMul", "FMul"]), a, b),
        }
    }

    fn inexact(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const TERNARY: [&str; 6] = ["Fma", "Fma", "FMix", "FClamp", "NClamp", "SmoothStep"];
        let [a, b, c] = self.values(ty, level, depth);
        match self.dice.roll(0..7) {
            0 | 1 => self.binary(self.dice.pick(&["FDiv", "FDiv", "FRem", "FMod"]), a, b),
            2 | 3 => {
                self.glsl(self.dice.pick(&["Sqrt", "InverseSqrt", "Fract", "Round"]), ty, &[a])
            }
            4 if ty.bits == 32 => self.unary("QuantizeToF16", ty, a),
            _ => self.glsl(self.dice.pick(&TERNARY), ty, &[a, b, c]),
        }
    }

    fn transcendental(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const UNARY: &str = "Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh \
            Atanh Exp Log Exp2 Log2";
        let [a, b] = self.values(ty, level, depth);
        match self.dice.among(UNARY.split(' ')).filter(|_| self.dice.percent(88)) {
            Some(name) => self.glsl(name, ty, &[a]),
            None => self.glsl(self.dice.pick(&["Atan2", "Pow"]), ty, &[a, b]),
        }
    }

    fn split(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let a = self.value(ty, level, depth);
        if self.dice.percent(40) {
            let [fraction, whole] =
                self.pair("ExtInst", [ty; 2], operands!["%glsl", "ModfStruct", a]);
            return self.binary("FSub", whole, fraction);
        }
        let types = [ty, ty.of(U32)];
        let [fraction, exponent] =
            self.pair("ExtInst", types, operands!["%glsl", "FrexpStruct", a]);
        let exponent = self.by("ISub", exponent, self.dice.roll(0..40u32));
        self.glsl("Ldexp", ty, &[fraction, exponent])
    }

    fn geometric(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let lanes = if ty.lanes == 1 { self.dice.roll(2..5) } else { ty.lanes };
        let [a, b, c] = self.values(ty.times(lanes), level, depth);
        match (ty.lanes, self.dice.roll(0..5)) {
            (1, 0) => self.glsl("Length", ty, &[a]),
            (1, 1) => self.glsl("Distance", ty, &[a, b]),
            (1, _) => self.op("Dot", ty, operands![a, b]),
            (_, 0) => self.glsl("FaceForward", ty, &[a, b, c]),
            (_, 1) => self.glsl("Reflect", ty, &[a, b]),
            (_, 2) => self.glsl("Refract", ty, &[a, b, ty.scalar().real(0.75)]),
            (3, 3) => self.glsl("Cross", ty, &[a, b]),
            _ => self.glsl("Normalize", ty, &[a]),
        }
    }

    fn matrix(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let square = self.writer.share("TypeMatrix", operands![ty, ty.lanes]);
        let mut operands = operands![square];
        operands.extend((0..ty.lanes).map(|_| self.value(ty, level, 0).operand));
        let (matrix, vector) =
            (self.define("CompositeConstruct", operands), self.value(ty, level, depth));
        let matrix = match self.dice.roll(0..5) {
            0 => self.define("Transpose", operands![square, matrix]),
            1 => self.define("ExtInst", operands![square, "%glsl", "MatrixInverse", matrix]),
            2 => {
                let scale =
                    self.op("ExtInst", ty.scalar(), operands!["%glsl", "Determinant", matrix]);
                return self.binary("VectorTimesScalar", vector, scale);
            }
            3 => return self.op("VectorTimesMatrix", ty, operands![vector, matrix]),
            _ => matrix,
        };
        self.op("MatrixTimesVector", ty, operands![matrix, vector])
    }

    fn packed(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const FORMATS: [(u32, &str, &str); 5] = [
            (2, "PackHalf2x16", "UnpackHalf2x16"),
            (2, "PackSnorm2x16", "UnpackSnorm2x16"),
            (2, "PackUnorm2x16", "UnpackUnorm2x16"),
            (4, "PackSnorm4x8", "UnpackSnorm4x8"),
            (4, "PackUnorm4x8", "UnpackUnorm4x8"),
        ];
        let formats: Vec<_> = FORMATS.into_iter().filter(|format| format.0 == ty.lanes).collect();
        let word = if self.dice.percent(50) {
            self.value(U32, level, depth)
        } else {
            let vector = self.value(ty, level, depth);
            let vector = self.storable(vector);
            self.glsl(self.dice.pick(&formats).1, U32, &[vector])
        };
        self.glsl(self.dice.pick(&formats).2, ty, &[word])
    }

    pub fn compare_floats(&mut self, a: Value, b: Value) -> Value {
        const ORDERED: &str = "FOrdEqual FOrdNotEqual FOrdLessThan FOrdGreaterThan FOrdLessThanEqual \
            FOrdGreaterThanEqual FUnordEqual FUnordNotEqual FUnordLessThan FUnordGreaterThan \
            FUnordLessThanEqual FUnordGreaterThanEqual";
        match self.dice.among(ORDERED.split(' ')).filter(|_| self.dice.percent(90)) {
            Some(opcode) => self.compare(opcode, a, b),
            None => self.unary(self.dice.pick(&["IsNan", "IsInf"]), a.ty.of(BOOL), a),
        }
    }

    /// A conversion between numbers of one shape, at least one of them a float.
    pub fn convert_float(&mut self, value: Value, ty: Ty) -> Value {
        let same_width = value.ty.bits == ty.bits && self.dice.percent(20);
        match (value.ty.kind, ty.kind, self.plan.wide) {
            (Kind::Float, Kind::Float, true) => self.unary("FConvert", ty, value),
            (Kind::Float, Kind::Float, false) => {
                let steps = self.steps_of(value);
                self.tame_from(steps, ty)
            }
            (Kind::Float, ..) if same_width => self.float_bits(value),
            (Kind::Float, _, true) => {
                self.unary(self.dice.pick(&["ConvertFToS", "ConvertFToU"]), ty, value)
            }
            (Kind::Float, _, false) => {
                let steps = self.steps_of(value);
                self.convert(steps, ty)
            }
            (_, _, true) if same_width => self.unary("Bitcast", ty, value),
            (_, _, true) => self.unary(self.dice.pick(&["ConvertSToF", "ConvertUToF"]), ty, value),
            (_, _, false) => self.tame_from(value, ty),
        }
    }

    /// How many steps of its grid a tame float is from zero.
    fn steps_of(&mut self, value: Value) -> Value {
        let steps = self.binary("FMul", value, value.ty.real(tame_range(value.ty).0.recip()));
        self.unary("ConvertFToS", value.ty.of(U32), steps)
    }

    fn tame_from(&mut self, integer: Value, ty: Ty) -> Value {
        let (step, most) = tame_range(ty);
        let integer = self.convert(integer, ty.of(U32));
        let operands =
            operands![integer, U32.constant(0), U32.constant((most / step).log2() as u64)];
        let steps = self.op("BitFieldSExtract", integer.ty, operands);
        let steps = self.unary("ConvertSToF", ty, steps);
        self.binary("FMul", steps, ty.real(step))
    }

    /// Makes a value fit to be kept in a variable and computed with again.
    pub fn settle(&mut self, value: Value) -> Value {
        if self.plan.wide || value.ty.kind != Kind::Float {
            return value;
        }
        let (ty, (step, most)) = (value.ty, tame_range(value.ty));
        let clamped = self.glsl("FClamp", ty, &[value, ty.real(-most), ty.real(most)]);
        let steps = self.steps_of(clamped);
        let steps = self.unary("ConvertSToF", ty, steps);
        self.binary("FMul", steps, ty.real(step))
    }

    /// Makes a value fit to be stored in a buffer, whose bits are compared.
    pub fn storable(&mut self, value: Value) -> Value {
        if value.ty.kind != Kind::Float {
            return value;
        }
        if !self.plan.wide {
            // A device may give zero either sign, but it cannot change what integers compute.
            let (tame, ty) = (self.settle(value), value.ty.of(Ty::int(value.ty.bits)));
            let bits = self.unary("Bitcast", ty, tame);
            let is_minus_zero = self.compare("IEqual", bits, ty.constant(1 << (ty.bits - 1)));
            let bits = self.select(is_minus_zero, ty.constant(0), bits);
            return self.unary("Bitcast", value.ty, bits);
        }
        let is_nan = self.unary("IsNan", value.ty.of(BOOL), value);
        self.select(is_nan, value.ty.real(-77.0), value)
    }

    /// The bits of a float, with those that may differ between engines made alike.
    pub fn float_bits(&mut self, value: Value) -> Value {
        let ty = value.ty.of(Ty::int(value.ty.bits));
        let is_loose = match self.plan.wide {
            true => self.unary("IsNan", ty.of(BOOL), value),
            false => self.compare("FOrdEqual", value, value.ty.real(0.0)),
        };
        let bits = self.unary("Bitcast", ty, value);
        self.select(is_loose, ty.constant(u64::MAX), bits)
    }

    /// A small whole number, so that a sum of many is exact in any order.
    pub fn whole_float(&mut self) -> Value {
        let number = self.index_below(4, Level::Varying);
        let number = self.by("IAdd", number.value, 1u32);
        self.unary("ConvertUToF", F32, number)
    }
}
