//! Unary and binary operators, once their operands are values.

use spirula_base::{Error, Result};
use spirula_ir::{Op, Size, limits};

use super::lower::round_up;
use super::{Checker, Typed};
use crate::extension as ext;
use crate::token::Mark;
use crate::types::{BOOL, Scalar, Type, UINT64};

/// The operation on floats, on signed integers and on unsigned ones.
fn operations(mark: Mark) -> Option<(Option<Op>, Op, Op)> {
    use Op::*;

    use crate::token::Mark;
    Some(match mark {
        Mark::Plus => (Some(FAdd), IAdd, IAdd),
        Mark::Minus => (Some(FSub), ISub, ISub),
        Mark::Star => (Some(FMul), IMul, IMul),
        Mark::Slash => (Some(FDiv), SDiv, UDiv),
        Mark::Percent => (None, SMod, UMod),
        Mark::And => (None, BitwiseAnd, BitwiseAnd),
        Mark::Or => (None, BitwiseOr, BitwiseOr),
        Mark::Xor => (None, BitwiseXor, BitwiseXor),
        Mark::ShiftLeft => (None, ShiftLeftLogical, ShiftLeftLogical),
        Mark::ShiftRight => (None, ShiftRightArithmetic, ShiftRightLogical),
        Mark::Less => (Some(FOrdLessThan), SLessThan, ULessThan),
        Mark::Greater => (Some(FOrdGreaterThan), SGreaterThan, UGreaterThan),
        Mark::LessEqual => (Some(FOrdLessThanEqual), SLessThanEqual, ULessThanEqual),
        Mark::GreaterEqual => (Some(FOrdGreaterThanEqual), SGreaterThanEqual, UGreaterThanEqual),
        Mark::Equal => (Some(FOrdEqual), IEqual, IEqual),
        Mark::NotEqual => (Some(FUnordNotEqual), INotEqual, INotEqual),
        _ => return None,
    })
}

fn operation_on(mark: Mark, scalar: Scalar) -> Option<Op> {
    match (scalar, mark) {
        (Scalar::Bool, Mark::Equal) => Some(Op::LogicalEqual),
        (Scalar::Bool, Mark::NotEqual | Mark::XorXor) => Some(Op::LogicalNotEqual),
        _ if !scalar.is_arithmetic() => None,
        (Scalar::Float(_), _) => operations(mark)?.0,
        (Scalar::Int(_), _) => Some(operations(mark)?.1),
        _ => Some(operations(mark)?.2),
    }
}

impl Checker<'_> {
    pub(super) fn unary(&mut self, mark: Mark, operand: Typed) -> Result<Typed> {
        let op = match (mark, operand.ty.scalar()) {
            (Mark::Not, _) if operand.ty == BOOL => Op::LogicalNot,
            (Mark::Tilde, Some(scalar))
                if scalar.is_integer() && !matches!(operand.ty, Type::CoopMatrix(..)) =>
            {
                Op::Not
            }
            (Mark::Plus, Some(scalar)) if scalar.is_arithmetic() => return Ok(operand),
            (Mark::Minus, Some(scalar)) if scalar.is_integer() => Op::SNegate,
            (Mark::Minus, Some(scalar)) if scalar.is_arithmetic() => Op::FNegate,
            _ => {
                return Err(
                    self.error(format!("{mark} does not work on {}", self.describe(operand.ty)))
                );
            }
        };
        self.require_arithmetic(operand.ty)?;
        Ok(self
            .by_columns(operand.ty, &[operand], |this, it| this.op(op, it[0].ty, &[it[0].value])))
    }

    fn require_arithmetic(&self, ty: Type) -> Result<()> {
        let Some(scalar) = ty.scalar().filter(|it| it.bits() < 32 && !ty.is_cooperative()) else {
            return Ok(());
        };
        self.unit.require(
            scalar.arithmetic_extensions(),
            format_args!("arithmetic on `{scalar}`"),
            self.here,
        )
    }

    /// Any operator but `&&` and `||`.
    pub fn binary(&mut self, mark: Mark, left: Typed, right: Typed) -> Result<Typed> {
        let result = match (left.ty, right.ty) {
            (Type::Reference(_), _) | (_, Type::Reference(_)) => {
                self.on_references(mark, left, right)?
            }
            (Type::Array(..) | Type::Record(_), _)
                if matches!(mark, Mark::Equal | Mark::NotEqual) && left.ty == right.ty =>
            {
                self.check(limits::VALUE_SCALARS, self.traits(left.ty).scalars)?;
                Some(self.compare_parts(mark, left, right)?)
            }
            _ => self.on_numbers(mark, left, right)?,
        };
        result.ok_or_else(|| self.no_operator(mark, left.ty, right.ty))
    }

    fn no_operator(&self, mark: Mark, left: Type, right: Type) -> Error {
        let error = self.error(format!(
            "{mark} does not work on {} and {}",
            self.describe(left),
            self.describe(right)
        ));
        let has =
            |test: fn(Scalar) -> bool| [left, right].iter().any(|ty| ty.scalar().is_some_and(test));
        match mark {
            _ if has(|it| it.is_float() && !it.is_arithmetic()) => {
                error.with_help("convert to `float` first")
            }
            Mark::Percent if has(Scalar::is_float) => error.with_help("use `mod`"),
            Mark::Less | Mark::Greater | Mark::LessEqual | Mark::GreaterEqual
                if left.length().is_some() =>
            {
                error.with_help("compare vectors with `lessThan` and its kin")
            }
            _ if !self.converts_implicitly() && left.scalar() != right.scalar() => {
                error.with_note("GLSL ES has no implicit conversions")
            }
            _ => error,
        }
    }

    /// The component type that both of two operands become.
    pub(super) fn common_scalar(&self, left: Type, right: Type) -> Option<Scalar> {
        let (a, b) = (left.scalar()?, right.scalar()?);
        let common = a.common(b).filter(|_| a == b || self.converts_implicitly())?;
        let stays = |ty: Type| !matches!(ty, Type::CoopMatrix(scalar, _) if scalar != common);
        (stays(left) && stays(right)).then_some(common)
    }

    fn on_numbers(&mut self, mark: Mark, left: Typed, right: Typed) -> Result<Option<Typed>> {
        let is_shift = matches!(mark, Mark::ShiftLeft | Mark::ShiftRight);
        let scalar = match is_shift {
            true => left.ty.scalar().filter(|_| right.ty.scalar().is_some_and(Scalar::is_integer)),
            false => self.common_scalar(left.ty, right.ty),
        };
        let Some((scalar, op)) = scalar.and_then(|it| Some((it, operation_on(mark, it)?))) else {
            return Ok(None);
        };
        let (left, right) = (
            self.convert(left, scalar),
            if is_shift { right } else { self.convert(right, scalar) },
        );
        let ty = if left.ty.is_scalar() && !is_shift { right.ty } else { left.ty };
        self.require_arithmetic(ty)?;
        let is_same = left.ty == right.ty.with_scalar(scalar);
        let is_matrix = matches!(ty, Type::CoopMatrix(..));
        Ok(match mark {
            Mark::Equal | Mark::NotEqual if is_same && !ty.is_cooperative() => Some(match ty {
                Type::Matrix { .. } => self.compare_parts(mark, left, right)?,
                Type::Scalar(_) => self.op(op, BOOL, &[left.value, right.value]),
                _ => {
                    let each =
                        self.op(op, ty.with_scalar(Scalar::Bool), &[left.value, right.value]);
                    self.op(
                        if mark == Mark::Equal { Op::All } else { Op::Any },
                        BOOL,
                        &[each.value],
                    )
                }
            }),
            Mark::Equal
            | Mark::NotEqual
            | Mark::XorXor
            | Mark::Less
            | Mark::Greater
            | Mark::LessEqual
            | Mark::GreaterEqual => {
                (is_same && ty.is_scalar()).then(|| self.op(op, BOOL, &[left.value, right.value]))
            }
            Mark::Star
                if (scalar.is_float() || is_matrix)
                    && (!is_same || matches!(ty, Type::Matrix { .. })) =>
            {
                self.product(left, right)
            }
            _ if is_matrix && !(is_same && operations(mark).is_some_and(|it| it.0.is_some())) => {
                None
            }
            _ if is_same || right.ty.is_scalar() || left.ty.is_scalar() && !is_shift => {
                let both = [left, right].map(|operand| self.splat(operand, ty));
                Some(self.by_columns(ty, &both, |this, it| {
                    this.op(op, it[0].ty, &[it[0].value, it[1].value])
                }))
            }
            _ => None,
        })
    }

    /// The products of linear algebra.
    fn product(&mut self, left: Typed, right: Typed) -> Option<Typed> {
        let (op, ty) = match (left.ty, right.ty) {
            (Type::Scalar(_), _) => return self.product(right, left),
            (Type::Vector(..) | Type::CoopVector(..), Type::Scalar(_)) => {
                (Op::VectorTimesScalar, left.ty)
            }
            (_, Type::Scalar(_)) => (Op::MatrixTimesScalar, left.ty),
            (Type::Matrix { scalar, columns, rows }, Type::Vector(_, count))
                if count == Size::Fixed(columns) =>
            {
                (Op::MatrixTimesVector, Type::vector(scalar, rows))
            }
            (Type::Vector(_, count), Type::Matrix { scalar, columns, rows })
                if count == Size::Fixed(rows) =>
            {
                (Op::VectorTimesMatrix, Type::vector(scalar, columns))
            }
            (
                Type::Matrix { scalar, columns: inner, rows },
                Type::Matrix { columns, rows: depth, .. },
            ) if inner == depth => (Op::MatrixTimesMatrix, Type::Matrix { scalar, columns, rows }),
            _ => return None,
        };
        Some(self.op(op, ty, &[left.value, right.value]))
    }

    /// `==` or `!=` on two matrices, arrays or structs of one type.
    fn compare_parts(&mut self, mark: Mark, left: Typed, right: Typed) -> Result<Typed> {
        let parts: Vec<_> = match (left.ty, self.element_of(left.ty)) {
            (Type::Record(id), _) => self.records[id].fields.iter().map(|field| field.ty).collect(),
            (_, Some((element, Some(count)))) => vec![element; count as usize],
            _ => return Err(self.error("arrays of specialized length cannot be compared")),
        };
        let (join, mut whole) =
            (if mark == Mark::Equal { Op::LogicalAnd } else { Op::LogicalOr }, None::<Typed>);
        for (index, ty) in (0..).zip(parts) {
            let [a, b] = [left, right].map(|side| self.extract(side.value, index, ty));
            let part = self.binary(mark, a, b)?;
            whole =
                Some(whole.map_or(part, |so_far| self.op(join, BOOL, &[so_far.value, part.value])));
        }
        Ok(whole.expect("every composite has a part"))
    }

    /// The distance from one block to the next.
    fn reference_stride(&mut self, ty: Type) -> Result<Typed> {
        self.unit.require(ext::REFERENCE2, "arithmetic on references", self.here)?;
        let Type::Reference(id) = ty else { unreachable!("the caller has a reference") };
        let record = &self.records[id];
        let Some(block) =
            record.block.filter(|_| !record.traits.has_unsized && !record.fields.is_empty())
        else {
            return Err(self.error(format!("{} has no size to step by", self.describe(ty))));
        };
        let (last, index) =
            (record.fields[record.fields.len() - 1].clone(), record.fields.len() as u32 - 1);
        let size = self.lower_in(last.ty, Some(block.layout.ordered(last.row_major))).size;
        let end = u64::from(self.member_offset(id, block.layout, index)) + size;
        Ok(self.constant(Scalar::Uint(64), round_up(end, block.alignment.into())))
    }

    pub(super) fn offset_reference(
        &mut self,
        reference: Typed,
        steps: Typed,
        op: Op,
    ) -> Result<Typed> {
        let (stride, steps) =
            (self.reference_stride(reference.ty)?, self.convert(steps, Scalar::Uint(64)));
        let bytes = self.op(Op::IMul, UINT64, &[steps.value, stride.value]);
        let address = self.op(Op::ConvertPtrToU, UINT64, &[reference.value]);
        let address = self.op(op, UINT64, &[address.value, bytes.value]);
        Ok(self.op(Op::ConvertUToPtr, reference.ty, &[address.value]))
    }

    fn on_references(&mut self, mark: Mark, left: Typed, right: Typed) -> Result<Option<Typed>> {
        Ok(Some(match mark {
            Mark::Plus if left.ty.is_integer() => self.offset_reference(right, left, Op::IAdd)?,
            Mark::Plus if right.ty.is_integer() => self.offset_reference(left, right, Op::IAdd)?,
            Mark::Minus if right.ty.is_integer() => self.offset_reference(left, right, Op::ISub)?,
            Mark::Minus | Mark::Equal | Mark::NotEqual if left.ty == right.ty => {
                let [a, b] =
                    [left, right].map(|it| self.op(Op::ConvertPtrToU, UINT64, &[it.value]));
                let result = self.binary(mark, a, b)?;
                if mark != Mark::Minus {
                    return Ok(Some(result));
                }
                let both = [result, self.reference_stride(left.ty)?]
                    .map(|it| self.convert(it, Scalar::Int(64)));
                self.binary(Mark::Slash, both[0], both[1])?
            }
            _ => return Ok(None),
        }))
    }
}
