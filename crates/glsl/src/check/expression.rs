//! Expressions, each evaluated from left to right.

use spirula_base::Result;
use spirula_ir::op::Effects;
use spirula_ir::{Decorated, Exit, Instruction, Kind, Op, Operation, Region, Size, Value};
use spirula_spirv::{Decoration, Opcode, StorageClass};

use super::scope::Meaning;
use super::{Checker, Operand, Typed};
use crate::syntax::{Expr, ExprKind, Name, Operator};
use crate::token::Mark;
use crate::types::{BOOL, Scalar, Type};
use crate::unit::Span;
use crate::{builtins, extension as ext, limits};

/// How many instructions it is worth running needlessly, to save a branch.
const CHEAP: usize = 8;

impl Checker<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Typed> {
        let operand = self.operand(expr)?;
        self.here = expr.span;
        self.load(operand, expr.span)
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> Result<Value> {
        let Typed { ty, value } = self.value(expr)?;
        match ty {
            BOOL => Ok(value),
            Type::Scalar(_) => {
                Err(self.wrong_type(expr.span, "`bool`", ty).with_help("compare it: `!= 0`"))
            }
            _ => Err(self.wrong_type(expr.span, "`bool`", ty)),
        }
    }

    pub(super) fn operand(&mut self, expr: &Expr) -> Result<Operand> {
        self.here = expr.span;
        self.check(limits::INSTRUCTIONS, self.operations)?;
        Ok(Operand::Value(match &expr.kind {
            ExprKind::Name(name) => return self.named(*name),
            ExprKind::String(text) => return Ok(Operand::String(text.clone())),
            ExprKind::Index(both) => {
                let (base, index) = (self.operand(&both[0])?, self.value(&both[1])?);
                self.here = expr.span;
                return self.index(base, index, [both[0].span, both[1].span]);
            }
            ExprKind::Field(base, name) => {
                let operand = self.operand(base)?;
                self.here = expr.span;
                return self.field(operand, *name, base.span);
            }
            &ExprKind::Literal(scalar, bits) => self.constant(scalar, bits),
            ExprKind::Unary(mark, operand) => {
                let operand = self.value(operand)?;
                self.here = expr.span;
                self.unary(*mark, operand)?
            }
            ExprKind::Step { operator, target, gives_old } => {
                self.step(*operator, target, *gives_old, expr.span)?
            }
            ExprKind::Binary(operator, both) => self.binary_expression(*operator, both)?,
            ExprKind::Assign(operator, both) => self.assignment(*operator, both)?,
            ExprKind::Choice(parts) => self.choice(parts, expr.span)?,
            ExprKind::Sequence(both) => {
                self.operand(&both[0])?;
                self.value_or_void(&both[1])?
            }
            ExprKind::Method(base, name) => self.method(base, *name)?,
            ExprKind::Call(name, arguments) => self.call(*name, arguments, expr.span)?,
            ExprKind::Construct(spec, arguments) => {
                let ty = self.resolve(spec)?;
                self.construct(ty, arguments, expr.span)?
            }
            ExprKind::NonUniform(operand) => self.nonuniform(operand)?,
            ExprKind::List(_) | ExprKind::Type(_) => return Err(self.error("expected a value")),
        }))
    }

    pub(super) fn value_or_void(&mut self, expr: &Expr) -> Result<Typed> {
        match self.operand(expr)? {
            Operand::Value(value) => Ok(value),
            operand => self.load(operand, expr.span),
        }
    }

    fn named(&mut self, name: Name) -> Result<Operand> {
        match self.scopes.meaning(name.symbol) {
            Some(Meaning::Operand(operand)) => Ok(operand.clone()),
            Some(Meaning::Functions(overloads)) if overloads.len() == 1 => {
                Ok(Operand::Function(overloads[0]))
            }
            Some(_) => Err(self.misused(name, "variable")),
            None => builtins::variable(self, name)
                .unwrap_or_else(|| Err(self.misused(name, "variable"))),
        }
    }

    fn nonuniform(&mut self, operand: &Expr) -> Result<Typed> {
        let operand = self.value(operand)?;
        let mut copy = Operation::new(Op::CopyObject, &[operand.value], &[]);
        if !self.body.nonuniform.contains(&operand.value) {
            copy.decorations
                .push(Decorated { decoration: Decoration::NonUniform, literals: Vec::new() });
        }
        let copy = self.operation(copy, operand.ty);
        self.body.nonuniform.insert(copy.value);
        Ok(copy)
    }

    fn binary_expression(
        &mut self,
        operator: Operator,
        [left, right]: &[Expr; 2],
    ) -> Result<Typed> {
        if !matches!(operator.mark, Mark::AndAnd | Mark::OrOr) {
            let (left, right) = (self.value(left)?, self.value(right)?);
            self.here = operator.span;
            return self.binary(operator.mark, left, right);
        }
        let (is_and, left) = (operator.mark == Mark::AndAnd, self.condition(left)?);
        let (code, right) = self.region(|this| this.condition(right));
        let right = right?;
        self.here = operator.span;
        let decided = self.constant(Scalar::Bool, (!is_and).into());
        if left == decided.value {
            return Ok(decided);
        }
        if self.can_speculate(&code) {
            self.inline(code);
            return Ok(self.op(
                if is_and { Op::LogicalAnd } else { Op::LogicalOr },
                BOOL,
                &[left, right],
            ));
        }
        let mut arms = [(code, right), (Region::default(), decided.value)];
        arms.rotate_left((!is_and).into());
        Ok(self.branch(left, arms, BOOL))
    }

    /// Whether code is short, and harmless where its result is not wanted.
    fn can_speculate(&self, code: &Region) -> bool {
        let is_harmless = |instruction: &Instruction| match &instruction.kind {
            Kind::Operation(Operation { op: Op::Load, arguments, .. }) => matches!(
                self.context.types.pointee(self.type_id(arguments[0])),
                Some((
                    StorageClass::Function | StorageClass::Private | StorageClass::PushConstant,
                    _
                ))
            ),
            Kind::Operation(Operation { op: Op::AccessChain, arguments, .. }) => {
                arguments[1..].iter().all(|index| index.bits(&self.context).is_some())
            }
            Kind::Operation(Operation { op, .. }) => {
                op.row().effects == Effects::None
                    && op.row().undefined.is_none()
                    && *op != Op::VectorExtractDynamic
            }
            _ => false,
        };
        code.instructions.len() <= CHEAP && code.instructions.iter().all(is_harmless)
    }

    fn branch(&mut self, condition: Value, arms: [(Region, Value); 2], ty: Type) -> Typed {
        let [then, otherwise] = arms.map(|(region, value)| {
            let exit = Exit::Yield((ty != Type::Void).then_some(value).into_iter().collect());
            Region { exit, ..region }
        });
        self.add(Kind::If { condition, then, otherwise }, ty)
    }

    fn choice(&mut self, [condition, yes, no]: &[Expr; 3], span: Span) -> Result<Typed> {
        let condition = self.condition(condition)?;
        let [(yes_code, a), (no_code, b)] =
            [yes, no].map(|arm| self.region(|this| this.value_or_void(arm)));
        let (a, b) = (a?, b?);
        self.here = span;
        let ty = self.common_scalar(a.ty, b.ty).map_or(a.ty, |scalar| a.ty.with_scalar(scalar));
        if self.distance(b.ty, ty).is_none() || self.traits(ty).has_tensor {
            let [a, b] = [a, b].map(|arm| self.describe(arm.ty));
            return Err(self.error(format!("`?:` cannot choose between {a} and {b}")));
        }
        let arms = [(yes_code, a), (no_code, b)].map(|(code, arm)| {
            self.region(|this| {
                this.inline(code);
                this.convert_to(arm, ty, &[]).value
            })
        });
        if let Some(holds) = condition.bits(&self.context) {
            let [yes, no] = arms;
            let (code, value) = if holds == 1 { yes } else { no };
            self.inline(code);
            return Ok(Typed { ty, value });
        }
        let can_select = matches!(ty, Type::Scalar(scalar) | Type::Vector(scalar, Size::Fixed(_)) if !self.is_only_stored(scalar));
        if !can_select || !arms.iter().all(|(code, _)| self.can_speculate(code)) {
            return Ok(self.branch(condition, arms, ty));
        }
        let [yes, no] = arms.map(|(code, value)| {
            self.inline(code);
            value
        });
        let conditions = self.splat(Typed { ty: BOOL, value: condition }, ty);
        Ok(self.op(Op::Select, ty, &[conditions.value, yes, no]))
    }

    fn assignment(&mut self, operator: Operator, [left, right]: &[Expr; 2]) -> Result<Typed> {
        let target = self.operand(left)?;
        let (place, mut value) = (self.target(target, left.span)?, self.value(right)?);
        if operator.mark != Mark::Assign {
            self.here = left.span;
            // As in glslang, this may read `writeonly` memory: llama.cpp's shaders do.
            let old = self.read(&place)?;
            self.here = operator.span;
            value = self.binary(operator.mark, old, value)?;
        }
        self.here = left.span;
        self.assign(&place, value, right.span)
    }

    fn step(
        &mut self,
        operator: Mark,
        target: &Expr,
        gives_old: bool,
        span: Span,
    ) -> Result<Typed> {
        let operand = self.operand(target)?;
        let place = self.target(operand, target.span)?;
        self.here = span;
        let old = self.read(&place)?;
        if !old.ty.scalar().is_some_and(Scalar::is_arithmetic)
            && !matches!(old.ty, Type::Reference(_))
        {
            return Err(self.wrong_type(target.span, "a number", old.ty));
        }
        let one = self.number(old.ty, 1);
        let new = self.binary(operator, old, one)?;
        self.assign(&place, new, span).map(|new| if gives_old { old } else { new })
    }

    fn method(&mut self, base: &Expr, name: Name) -> Result<Typed> {
        let (operand, text) = (self.operand(base)?, self.text(name));
        self.here = name.span;
        let bits = match text {
            "length" => 32,
            "length64" => {
                self.unit.require(ext::INDEXING_64, "`length64`", name.span).map(|()| 64)?
            }
            _ => {
                return Err(self
                    .error(format!("there is no method `{text}`"))
                    .with_note("the only one is `length`"));
            }
        };
        let length = match (operand.ty(), operand) {
            (Type::Array(_, None), Operand::Place(place)) => {
                self.open_length(place, Scalar::Uint(bits))?
            }
            (Type::Array(_, Some(size)) | Type::Vector(_, size) | Type::CoopVector(_, size), _) => {
                self.size_as_typed(size)
            }
            (Type::Matrix { columns, .. }, _) => self.constant(Scalar::UINT, columns.into()),
            (ty @ Type::CoopMatrix(_, shape), _) => match self.parts[shape].len() {
                3 => self.matrix_length(Opcode::CooperativeMatrixLengthNV, ty),
                _ => self.matrix_length(Opcode::CooperativeMatrixLengthKHR, ty),
            },
            (other, _) => {
                return Err(self.wrong_type(base.span, "an array, a vector or a matrix", other));
            }
        };
        Ok(self.convert(length, Scalar::Int(bits)))
    }

    fn size_as_typed(&mut self, size: Size) -> Typed {
        let value = self.size_value(size);
        let ty = match self.context.types[self.type_id(value)] {
            spirula_ir::Type::Int { bits, signed: true } => Type::Scalar(Scalar::Int(bits)),
            spirula_ir::Type::Int { bits, .. } => Type::Scalar(Scalar::Uint(bits)),
            _ => unreachable!("a size is an integer"),
        };
        Typed { ty, value }
    }
}
