//! Computes with constants: now if they are known, and else at specialization.

use spirula_ir::{
    self as ir, ConstantId, ConstantKind, Op, Opaque, OpaqueOperand, Operation, TypeId, Value,
};
use spirula_spirv::Opcode;

use super::{Checker, Typed, ids};
use crate::types::{Type, UINT};

impl Checker<'_> {
    pub(super) fn fold(
        &mut self,
        operation: &Operation,
        ty: TypeId,
        is_opaque: bool,
    ) -> Option<ConstantId> {
        let op = operation.op;
        let arguments: Vec<_> =
            operation.arguments.iter().map(|it| it.constant()).collect::<Option<_>>()?;
        if arguments.is_empty()
            || !op.is_evaluable()
            || !operation.decorations.is_empty()
            || self.context.types.pointee(ty).is_some()
        {
            return None;
        }
        if let Some(folded) = self.context.fold(operation, ty) {
            return Some(folded);
        }
        let is_symbolic = arguments.iter().any(|&argument| self.is_symbolic(argument));
        let kind = match op {
            Op::CompositeConstructReplicateEXT => ConstantKind::Splat(arguments[0]),
            Op::CompositeConstruct if is_opaque => ConstantKind::Opaque(Opaque {
                opcode: if is_symbolic {
                    Opcode::SpecConstantComposite
                } else {
                    Opcode::ConstantComposite
                },
                operands: ids(&operation.arguments),
                decorations: Vec::new(),
            }),
            _ if is_opaque || arguments.iter().any(|&it| self.has_symbolic_length(it)) => {
                return None;
            }
            _ if is_symbolic => return self.specialize(operation, arguments, ty),
            _ => {
                return self
                    .fold_exactly(op, &arguments, ty)
                    .or_else(|| self.context.evaluate(operation, ty));
            }
        };
        Some(self.context.constants.intern(ty, kind))
    }

    fn has_symbolic_length(&self, constant: ConstantId) -> bool {
        let ty = &self.context.types[self.context.constants[constant].ty];
        matches!(ty, ir::Type::Vector { count: ir::Size::Constant(_), .. })
    }

    /// The IR's approximations are for run time: `int(pow(2.0, 10.0))` must be 1024.
    fn fold_exactly(&mut self, op: Op, arguments: &[ConstantId], ty: TypeId) -> Option<ConstantId> {
        let function = exact_function(op)?;
        if let ir::Type::Vector { element, count } = self.context.types[ty] {
            let parts = (0..count.fixed()?).map(|index| {
                let components = arguments.iter().map(|&it| self.context.constant_part(it, index));
                let components: Vec<_> = components.collect::<Option<_>>()?;
                self.fold_exactly(op, &components, element)
            });
            let parts = parts.collect::<Option<_>>()?;
            return Some(self.context.constants.intern(ty, ConstantKind::Composite(parts)));
        }
        let ir::Type::Float(format) = self.context.types[ty] else { return None };
        let [first, last] = [0, arguments.len() - 1].map(|at| self.context.bits(arguments[at]));
        let result = function(format.decode(first?), format.decode(last?));
        Some(self.context.constant(ty, format.encode(result)))
    }

    /// Whether specialization can change a constant.
    pub(super) fn is_symbolic(&self, constant: ConstantId) -> bool {
        match &self.context.constants[constant].kind {
            ConstantKind::Spec { .. } | ConstantKind::Operation { .. } => true,
            ConstantKind::Composite(parts) => parts.iter().any(|&part| self.is_symbolic(part)),
            &ConstantKind::Splat(part) => self.is_symbolic(part),
            ConstantKind::Opaque(opaque) => opaque.opcode != Opcode::ConstantComposite,
            _ => false,
        }
    }

    /// Makes an `OpSpecConstantOp`, if shaders may have one of this operation.
    fn specialize(
        &mut self,
        operation: &Operation,
        arguments: Vec<ConstantId>,
        ty: TypeId,
    ) -> Option<ConstantId> {
        use Op::*;
        let op = operation.op;
        let is_allowed = matches!(
            op,
            SConvert
                | FConvert
                | SNegate
                | Not
                | IAdd
                | ISub
                | IMul
                | UDiv
                | SDiv
                | UMod
                | SMod
                | ShiftRightLogical
                | ShiftRightArithmetic
                | ShiftLeftLogical
                | BitwiseOr
                | BitwiseXor
                | BitwiseAnd
                | VectorShuffle
                | CompositeExtract
                | LogicalOr
                | LogicalAnd
                | LogicalNot
                | LogicalEqual
                | LogicalNotEqual
                | Select
                | IEqual
                | INotEqual
                | ULessThan
                | SLessThan
                | UGreaterThan
                | SGreaterThan
                | ULessThanEqual
                | SLessThanEqual
                | UGreaterThanEqual
                | SGreaterThanEqual
        );
        if !is_allowed && (op != UConvert || !self.targets(4)) {
            return None;
        }
        let defaults = arguments.iter().map(|&it| self.default_value(it).map(Value::Constant));
        let default = defaults.collect::<Option<_>>().and_then(|arguments| {
            self.context.evaluate(&Operation { arguments, ..operation.clone() }, ty)
        });
        let kind = ConstantKind::Operation { op, arguments, literals: operation.literals.to_vec() };
        let constant = self.context.constants.intern(ty, kind);
        self.defaults.extend(default.map(|default| (constant, default)));
        Some(constant)
    }

    /// What a constant is unless it is specialized.
    pub(super) fn default_value(&mut self, constant: ConstantId) -> Option<ConstantId> {
        let ir::Constant { ty, kind } = self.context.constants[constant].clone();
        let kind = match kind {
            ConstantKind::Spec { default, .. } => ConstantKind::Scalar(default),
            ConstantKind::Operation { .. } => return self.defaults.get(&constant).copied(),
            ConstantKind::Composite(parts) => ConstantKind::Composite(
                parts.into_iter().map(|part| self.default_value(part)).collect::<Option<_>>()?,
            ),
            ConstantKind::Splat(_) | ConstantKind::Opaque(_) => return None,
            _ => kind,
        };
        Some(self.context.constants.intern(ty, kind))
    }

    /// How many components of a matrix this invocation holds.
    pub(super) fn matrix_length(&mut self, opcode: Opcode, matrix: Type) -> Typed {
        let ty = OpaqueOperand::Type(self.lower(matrix));
        if !self.wants_constant {
            return self.opaque(opcode, UINT, vec![ty]);
        }
        let operands = vec![OpaqueOperand::Literal(opcode.0.into()), ty];
        let opaque = Opaque { opcode: Opcode::SpecConstantOp, operands, decorations: Vec::new() };
        let word = self.lower(UINT);
        let constant = self.context.constants.intern(word, ConstantKind::Opaque(opaque));
        Typed { ty: UINT, value: Value::Constant(constant) }
    }
}

fn exact_function(op: Op) -> Option<fn(f64, f64) -> f64> {
    Some(match op {
        Op::Pow => f64::powf,
        Op::Atan2 => f64::atan2,
        Op::Exp => |x, _| x.exp(),
        Op::Exp2 => |x, _| x.exp2(),
        Op::Log => |x, _| x.ln(),
        Op::Log2 => |x, _| x.log2(),
        Op::InverseSqrt => |x, _| x.sqrt().recip(),
        Op::Sin => |x, _| x.sin(),
        Op::Cos => |x, _| x.cos(),
        Op::Tan => |x, _| x.tan(),
        Op::Asin => |x, _| x.asin(),
        Op::Acos => |x, _| x.acos(),
        Op::Atan => |x, _| x.atan(),
        Op::Radians => |x, _| x.to_radians(),
        Op::Degrees => |x, _| x.to_degrees(),
        _ => return None,
    })
}
