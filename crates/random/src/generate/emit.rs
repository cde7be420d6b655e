//! Appends instructions to the function being written.

use super::Generator;
use super::types::{BOOL, Ty, Value};
use super::writer::{Id, Instruction, Operand};

impl Generator<'_> {
    /// An instruction with no result.
    pub fn effect(&mut self, opcode: &'static str, operands: Vec<Operand>) {
        self.frame.body.push(Instruction { result: None, opcode, operands });
    }

    /// An instruction whose result is a pointer or an aggregate. Its type is the first operand.
    pub fn define(&mut self, opcode: &'static str, operands: Vec<Operand>) -> Id {
        let id = self.writer.id();
        self.frame.body.push(Instruction { result: Some(id), opcode, operands });
        id
    }

    pub fn op(&mut self, opcode: &'static str, ty: Ty, mut operands: Vec<Operand>) -> Value {
        operands.insert(0, ty.into());
        let id = self.define(opcode, operands);
        if !self.plan.wide && matches!(opcode, "FAdd" | "FSub" | "FMul" | "VectorTimesScalar") {
            self.writer.decorate(operands![id, "NoContraction"]);
        }
        Value { ty, operand: id.into() }
    }

    pub fn glsl(&mut self, name: &'static str, ty: Ty, arguments: &[Value]) -> Value {
        let mut operands = operands!["%glsl", name];
        operands.extend(arguments.iter().map(|argument| argument.operand));
        self.op("ExtInst", ty, operands)
    }

    pub fn unary(&mut self, opcode: &'static str, ty: Ty, a: Value) -> Value {
        self.op(opcode, ty, operands![a])
    }

    pub fn binary(&mut self, opcode: &'static str, a: Value, b: Value) -> Value {
        self.op(opcode, a.ty, operands![a, b])
    }

    /// A binary operation on an integer and a constant.
    pub fn by(&mut self, opcode: &'static str, a: Value, constant: impl Into<u64>) -> Value {
        self.binary(opcode, a, a.ty.constant(constant.into()))
    }

    pub fn compare(&mut self, opcode: &'static str, a: Value, b: Value) -> Value {
        self.op(opcode, a.ty.of(BOOL), operands![a, b])
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op("Select", a.ty, operands![condition, a, b])
    }

    pub fn construct(&mut self, ty: Ty, parts: &[Value]) -> Value {
        self.op("CompositeConstruct", ty, parts.iter().map(|part| part.operand).collect())
    }

    /// One lane of a vector, or a scalar itself.
    pub fn lane(&mut self, value: Value, lane: u32) -> Value {
        match value.ty.lanes {
            1 => value,
            _ => self.op("CompositeExtract", value.ty.scalar(), operands![value, lane]),
        }
    }

    /// Both members of the struct that an instruction gives.
    pub fn pair(
        &mut self,
        opcode: &'static str,
        types: [Ty; 2],
        operands: Vec<Operand>,
    ) -> [Value; 2] {
        let ty = self.writer.share("TypeStruct", operands![types[0], types[1]]);
        let pair = self.define(opcode, [operands![ty], operands].concat());
        [0, 1u32].map(|at| self.op("CompositeExtract", types[at as usize], operands![pair, at]))
    }

    pub fn variable(&mut self, ty: impl Into<Operand>) -> Id {
        let (pointer, id) = (self.writer.pointer("Function", ty), self.writer.id());
        let operands = operands![pointer, "Function"];
        self.frame.variables.push(Instruction { result: Some(id), opcode: "Variable", operands });
        id
    }

    pub fn start_block(&mut self, label: Id) {
        self.frame.block = label;
        self.frame.body.push(Instruction {
            result: Some(label),
            opcode: "Label",
            operands: vec![],
        });
    }

    pub fn labels<const N: usize>(&mut self) -> [Id; N] {
        std::array::from_fn(|_| self.writer.id())
    }
}
