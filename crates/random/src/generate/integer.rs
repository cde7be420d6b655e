//! Integer operations. For a portable kernel, operands are first kept from the undefined cases.

use super::Generator;
use super::dice::when;
use super::expression::Producer;
use super::types::{Level, Ty, U32, Value, uint};

impl Generator<'_> {
    pub fn integer(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let producer = self.dice.weighted::<Producer<Self>>(&[
            (10, Self::arithmetic),
            (4, Self::shift),
            (3, Self::division),
            (3, Self::extremum),
            (when(ty.bits == 32, 2), Self::bit_field),
            (when(ty.bits == 32, 1), Self::with_carry),
            (when(ty == U32, 3), Self::dot_product),
            (when(self.plan.vectors, 2), Self::repacked),
        ]);
        producer(self, ty, level, depth)
    }

    /// Equality is worth testing only where there are few values.
    pub fn any_comparison(&self, few_values: bool) -> &'static str {
        const ORDERS: [&str; 8] = [
            "ULessThan",
            "ULessThanEqual",
            "UGreaterThan",
            "UGreaterThanEqual",
            "SLessThan",
            "SLessThanEqual",
            "SGreaterThan",
            "SGreaterThanEqual",
        ];
        match self.dice.percent(if few_values { 50 } else { 12 }) {
            true => self.dice.pick(&["IEqual", "INotEqual"]),
            false => self.dice.pick(&ORDERS),
        }
    }

    fn arithmetic(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const BINARY: [&str; 7] =
            ["IAdd", "IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor"];
        let [a, b] = self.values(ty, level, depth);
        match self.dice.percent(12) {
            true => self.unary(self.dice.pick(&["Not", "SNegate"]), ty, a),
            false => self.binary(self.dice.pick(&BINARY), a, b),
        }
    }

    fn shift(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const SHIFTS: [&str; 3] = ["ShiftLeftLogical", "ShiftRightLogical", "ShiftRightArithmetic"];
        let (base, count) = (self.value(ty, level, depth), ty.of(Ty::int(self.any_width())));
        let count = match (self.dice.roll(0..4), self.value(count, level, 0)) {
            (0 | 1, _) => count.constant(self.dice.roll(0..ty.bits).into()),
            (2, any) if self.plan.wide => any,
            (_, any) => self.by("BitwiseAnd", any, ty.bits - 1),
        };
        self.binary(self.dice.pick(&SHIFTS), base, count)
    }

    fn division(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let opcode = self.dice.pick(&["UDiv", "UMod", "SDiv", "SRem", "SMod"]);
        let [mut a, mut b] = self.values(ty, level, depth);
        let positive = u64::MAX >> (65 - ty.bits);
        if self.dice.percent(40) {
            let factor = self.factor();
            b = self.convert(factor.value, ty);
        } else if !self.plan.wide {
            b = self.by("BitwiseAnd", b, positive >> self.dice.roll(0..ty.bits));
            b = self.by("BitwiseOr", b, 1u32);
        }
        if !self.plan.wide && matches!(opcode, "SRem" | "SMod") {
            a = self.by("BitwiseAnd", a, positive);
        }
        self.binary(opcode, a, b)
    }

    fn extremum(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let [a, b] = self.values(ty, level, depth);
        let ends = [self.dice.roll(0..20), self.dice.roll(20..128)].map(|end| ty.constant(end));
        match self.dice.roll(0..6) {
            0 => self.glsl(self.dice.pick(&["SAbs", "SSign"]), ty, &[a]),
            1 => self.glsl(self.dice.pick(&["UClamp", "SClamp"]), ty, &[a, ends[0], ends[1]]),
            _ => self.glsl(self.dice.pick(&["UMin", "UMax", "SMin", "SMax"]), ty, &[a, b]),
        }
    }

    fn bit_field(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let [base, insert] = self.values(ty, level, depth);
        let count = self.dice.roll(0..=32);
        let (offset, count) = (self.index_below(33 - count, level).value, uint(count));
        match self.dice.roll(0..6) {
            0 => self.unary(self.dice.pick(&["BitCount", "BitReverse"]), ty, base),
            1 => self.glsl(self.dice.pick(&["FindILsb", "FindSMsb", "FindUMsb"]), ty, &[base]),
            2 => self.op("BitFieldInsert", ty, operands![base, insert, offset, count]),
            3 => self.op("BitFieldSExtract", ty, operands![base, offset, count]),
            _ => self.op("BitFieldUExtract", ty, operands![base, offset, count]),
        }
    }

    fn with_carry(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let opcode = self.dice.pick(&["IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"]);
        let [a, b] = self.values(ty, level, depth);
        let [low, high] = self.pair(opcode, [ty; 2], operands![a, b]);
        self.binary("ISub", low, high)
    }

    fn dot_product(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        const DOTS: [&str; 3] = ["SDot", "UDot", "SUDot"];
        const SATURATING: [&str; 3] = ["SDotAccSat", "UDotAccSat", "SUDotAccSat"];
        let is_packed = self.dice.percent(80);
        let mut operands = Vec::new();
        for mut factor in self.values::<2>(U32, level, depth) {
            // Quantised weights have known zero bits, which allow cheaper instructions.
            if self.dice.percent(35) {
                let byte: u32 = self.dice.pick(&[0x03, 0x0f, 0x0f, 0x1f, 0x3f, 0x7f, 0x80, 0xf0]);
                factor = self.by("BitwiseAnd", factor, byte * 0x0101_0101);
            }
            if !is_packed {
                factor = self.unary("Bitcast", Ty::int(8).times(4), factor);
            }
            operands.push(factor.operand);
        }
        let saturates = self.dice.percent(25);
        operands.extend(saturates.then(|| self.value(ty, level, 0).operand));
        operands
            .extend(is_packed.then(|| operands!["PackedVectorFormat4x8Bit"]).into_iter().flatten());
        self.op(self.dice.pick(if saturates { &SATURATING } else { &DOTS }), ty, operands)
    }

    /// The bits of a vector with another number of lanes.
    fn repacked(&mut self, ty: Ty, level: Level, depth: u32) -> Value {
        let shapes = [8, 16, 32, 64]
            .into_iter()
            .flat_map(|bits| (1..=4).map(move |n| Ty::int(bits).times(n)));
        let shapes = shapes.filter(|it| it.bits * it.lanes == ty.bits * ty.lanes && *it != ty);
        let value = self.value(self.dice.among(shapes).unwrap_or(ty), level, depth);
        self.unary("Bitcast", ty, value)
    }
}
