//! `GL_EXT_spirv_intrinsics`: SPIR-V that the author spells out.

use spirula_base::{FloatFormat, Result};
use spirula_ir::op::Spirv;
use spirula_ir::{self as ir, Decorated, Mode, Op, Opaque, OpaqueOperand, Operation, Value};
use spirula_spirv::{
    Capability, Decoration, ExecutionMode, Glsl, Module, Opcode, StorageClass, encode_string,
};

use super::emit::Needs;
use super::{Checker, Passing, Signature, Typed};
use crate::syntax::{Expr, ExprKind, Intrinsic};
use crate::types::{Scalar, Type};

#[derive(Clone)]
pub struct SpirvInstruction {
    set: String,
    number: u32,
    needs: Needs,
}

impl Checker<'_> {
    fn string(&self, expr: &Expr) -> Result<String> {
        match &expr.kind {
            ExprKind::String(text) => Ok(text.clone()),
            _ => Err(self.unit.error(expr.span, "expected a string")),
        }
    }

    fn requirements(&mut self, intrinsic: &Intrinsic) -> Result<Needs> {
        let extensions =
            intrinsic.extensions.iter().map(|it| self.string(it)).collect::<Result<_>>()?;
        let capabilities =
            intrinsic.capabilities.iter().map(|it| self.literal_integer(it).map(Capability));
        Ok(Needs {
            extensions,
            capabilities: capabilities.collect::<Result<_>>()?,
            functions: Vec::new(),
        })
    }

    fn meet(&mut self, needs: &Needs) {
        needs.capabilities.iter().for_each(|&capability| self.need(capability));
        needs.extensions.iter().for_each(|extension| self.need_extension(extension));
    }

    /// Meets the requirements, and gives the operands.
    fn spirv_operands(
        &mut self,
        intrinsic: &Intrinsic,
        skipped: usize,
    ) -> Result<Vec<OpaqueOperand>> {
        let (needs, mut operands) = (self.requirements(intrinsic)?, Vec::new());
        self.meet(&needs);
        for (expr, is_id) in intrinsic.operands.iter().skip(skipped) {
            match &expr.kind {
                ExprKind::String(text) => {
                    operands.extend(encode_string(text).into_iter().map(OpaqueOperand::Literal))
                }
                ExprKind::Type(spec) => {
                    let ty = self.resolve(spec)?;
                    operands.push(OpaqueOperand::Type(self.lower(ty)));
                }
                _ => match self.constant_expression(expr)?.value {
                    value if *is_id => operands.push(OpaqueOperand::Value(value)),
                    value => operands.extend(self.literal_words(value)?),
                },
            }
        }
        Ok(operands)
    }

    fn literal_words(&self, value: Value) -> Result<Vec<OpaqueOperand>> {
        let bits = value
            .bits(&self.context)
            .ok_or_else(|| self.error("a literal must be a scalar that is known when compiling"))?;
        let words =
            self.context.types.scalar(self.type_id(value)).map_or(1, |it| it.bits().div_ceil(32));
        Ok((0..words).map(|word| OpaqueOperand::Literal((bits >> (32 * word)) as u32)).collect())
    }

    /// As [`Self::enumerant`], if the grammar lets `opcode` have those after its target.
    fn enumerant_of(
        &mut self,
        opcode: Opcode,
        intrinsic: &Intrinsic,
    ) -> Result<(u32, Vec<OpaqueOperand>)> {
        const ANY_ID: u32 = 1;
        let (number, operands) = self.enumerant(intrinsic)?;
        let word = |it: &_| if let &OpaqueOperand::Literal(word) = it { word } else { ANY_ID };
        let words = Vec::from_iter([ANY_ID, number].into_iter().chain(operands.iter().map(word)));
        let pushed = Module::new("", self.options.target.spirv).push(opcode, &words);
        pushed.map_err(|error| self.unit.error(intrinsic.span, error.message()))?;
        Ok((number, operands))
    }

    /// An enumerant, and its operands.
    fn enumerant(&mut self, intrinsic: &Intrinsic) -> Result<(u32, Vec<OpaqueOperand>)> {
        let (first, _) = intrinsic
            .operands
            .first()
            .ok_or_else(|| self.unit.error(intrinsic.span, "this needs a number"))?;
        Ok((self.literal_integer(first)?, self.spirv_operands(intrinsic, 1)?))
    }

    pub(super) fn execution_mode(&mut self, intrinsic: &Intrinsic) -> Result<()> {
        let (mode, operands) = self.enumerant_of(Opcode::ExecutionMode, intrinsic)?;
        self.modes.push(Mode { mode: ExecutionMode(mode), operands });
        Ok(())
    }

    pub(super) fn storage_class(&mut self, intrinsic: &Intrinsic) -> Result<StorageClass> {
        self.enumerant(intrinsic).map(|(class, _)| StorageClass(class))
    }

    pub(super) fn decoration(&mut self, intrinsic: &Intrinsic) -> Result<Decorated> {
        let (decoration, operands) = self.enumerant_of(Opcode::Decorate, intrinsic)?;
        let literal = |operand| match operand {
            OpaqueOperand::Literal(word) => Ok(word),
            _ => Err(self.unit.unsupported(intrinsic.span, "decorations that take ids are")),
        };
        let literals = operands.into_iter().map(literal).collect::<Result<_>>()?;
        Ok(Decorated { decoration: Decoration(decoration), literals })
    }

    pub(super) fn spirv_instruction(&mut self, intrinsic: &Intrinsic) -> Result<SpirvInstruction> {
        let id = intrinsic
            .id
            .as_ref()
            .ok_or_else(|| self.unit.error(intrinsic.span, "this needs `id = NUMBER`"))?;
        let (number, set) = (
            self.literal_integer(id)?,
            intrinsic.set.as_ref().map(|it| self.string(it)).transpose()?,
        );
        let set = set.unwrap_or_default();
        if set.is_empty() && u16::try_from(number).ok().and_then(|it| Opcode(it).row()).is_none() {
            return Err(self.unit.unsupported(id.span, format!("the opcode {number} is")));
        }
        Ok(SpirvInstruction { set, number, needs: self.requirements(intrinsic)? })
    }

    /// A scalar stays GLSL's own, since SPIR-V lets a module declare it only once.
    pub(super) fn spirv_type(&mut self, intrinsic: &Intrinsic) -> Result<Type> {
        use OpaqueOperand::Literal;
        let opcode = Opcode(self.spirv_instruction(intrinsic)?.number as u16);
        if !opcode.name().is_some_and(|name| name.starts_with("OpType")) || intrinsic.set.is_some()
        {
            return Err(self
                .unit
                .error(intrinsic.span, format!("{opcode} does not declare a type")));
        }
        let operands = self.spirv_operands(intrinsic, 0)?;
        Ok(Type::Scalar(match (opcode, &operands[..]) {
            (Opcode::TypeBool, []) => Scalar::Bool,
            (Opcode::TypeInt, &[Literal(bits @ (8 | 16 | 32 | 64)), Literal(0)]) => {
                Scalar::Uint(bits as u8)
            }
            (Opcode::TypeInt, &[Literal(bits @ (8 | 16 | 32 | 64)), Literal(1)]) => {
                Scalar::Int(bits as u8)
            }
            (Opcode::TypeFloat, &[Literal(bits @ (16 | 32 | 64))]) => {
                Scalar::Float(FloatFormat { bits: bits as u8, ..FloatFormat::F32 })
            }
            _ => {
                let opaque = ir::Type::Opaque(Opaque { opcode, operands, decorations: Vec::new() });
                return Ok(Type::Spirv(self.context.types.intern(opaque)));
            }
        }))
    }

    /// An instruction that the IR knows becomes its operation, so that it can run.
    pub(super) fn call_instruction(
        &mut self,
        instruction: &SpirvInstruction,
        signature: &Signature,
        arguments: &[Value],
    ) -> Result<Typed> {
        self.meet(&instruction.needs);
        let mut operands = Vec::new();
        for (parameter, &argument) in signature.parameters.iter().zip(arguments) {
            match parameter.passing {
                Passing::Constant => operands.extend(self.literal_words(argument)?),
                _ => operands.push(OpaqueOperand::Value(argument)),
            }
        }
        let opcode = Opcode(instruction.number as u16);
        let known = match &instruction.set[..] {
            "" if opcode != Opcode::Variable => Op::spelt(Spirv::Core(opcode)),
            "GLSL.std.450" => Op::spelt(Spirv::Glsl(Glsl(instruction.number))),
            _ => None,
        };
        let result = self.lower(signature.result);
        let operation = known.map(|op| {
            let mut operation = Operation::new(op, &[], &[]);
            operands.iter().for_each(|&operand| match operand {
                OpaqueOperand::Value(value) => operation.arguments.push(value),
                OpaqueOperand::Literal(word) => operation.literals.push(word),
                _ => {}
            });
            operation
        });
        Ok(match operation.filter(|it| !self.involves_opaque(it, result)) {
            Some(operation) => self.add(ir::Kind::Operation(operation), signature.result),
            None if instruction.set.is_empty() => self.opaque(opcode, signature.result, operands),
            None => self.extended(&instruction.set, instruction.number, signature.result, operands),
        })
    }
}
