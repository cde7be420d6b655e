//! Conversions between types.

use spirula_base::Result;
use spirula_ir::{Decorated, Kind, Op, Operation, Size, Value};

use super::{Checker, Typed};
use crate::extension as ext;
use crate::types::{Scalar, Type, encode};
use crate::unit::Span;

impl Checker<'_> {
    pub(super) fn converts_implicitly(&self) -> bool {
        let explicit_types =
            ext::INT8 | ext::INT16 | ext::INT32 | ext::INT64 | ext::FLOAT16 | ext::FLOAT32;
        !self.unit.is_es || self.unit.has(ext::IMPLICIT_CONVERSIONS | explicit_types, self.here)
    }

    /// How far an implicit conversion goes, if there is one.
    pub(super) fn distance(&self, from: Type, to: Type) -> Option<u32> {
        if from == to {
            return Some(0);
        }
        let (old, new) = (from.scalar()?, to.scalar()?);
        let same_shape = from.with_scalar(new) == to && !matches!(to, Type::CoopMatrix(..));
        old.distance_to(new).filter(|_| same_shape && self.converts_implicitly())
    }

    /// An implicit conversion.
    pub fn coerce(&mut self, value: Typed, to: Type, span: Span) -> Result<Typed> {
        match (self.distance(value.ty, to), to.scalar()) {
            (Some(1..), Some(scalar)) => Ok(self.convert(value, scalar)),
            (Some(_), _) => Ok(value),
            (None, _) => Err(self.mismatch(span, to, value.ty)),
        }
    }

    /// Refuses what no instruction converts.
    pub(super) fn check_conversion(&self, value: Typed, to: Scalar, span: Span) -> Result<()> {
        let Some(from) = value.ty.scalar().filter(|&from| from != to) else { return Ok(()) };
        let is_known = value.value.constant().is_some_and(|it| !self.is_symbolic(it));
        if to.is_microscaling() && (!is_known || value.ty.is_cooperative()) {
            let error =
                self.unit.error(span, format!("only a constant can be converted to `{to}`"));
            return Err(
                error.with_note(format!("this is `{from}`, and Vulkan can only decode `{to}`"))
            );
        }
        Ok(())
    }

    /// Converts each component of anything that has components.
    pub fn convert(&mut self, value: Typed, to: Scalar) -> Typed {
        self.convert_to(value, value.ty.with_scalar(to), &[])
    }

    /// `ty` may be a cooperative matrix of another use. `decorations` go on the last step.
    pub fn convert_to(&mut self, value: Typed, ty: Type, decorations: &[Decorated]) -> Typed {
        let (Some(from), Some(to)) = (value.ty.scalar(), ty.scalar()) else { return value };
        if from == to {
            return value;
        }
        if let Type::Matrix { .. } = ty {
            return self.by_columns(ty, &[value], |this, columns| this.convert(columns[0], to));
        }
        if let Some(constant) = self.convert_constant(value, ty).filter(|_| decorations.is_empty())
        {
            return constant;
        }
        if let Some(between) = self.stepping_stone(from, to) {
            let value = self.convert_to(value, ty.with_scalar(between), &[]);
            return self.convert_to(value, ty, decorations);
        }
        let is_symbolic = value.value.constant().is_some_and(|it| self.is_symbolic(it));
        let op = match (from, to) {
            (Scalar::Bool, _) => {
                let [one, zero] = [1, 0].map(|number| self.number(ty, number).value);
                return self.op(Op::Select, ty, &[value.value, one, zero]);
            }
            (_, Scalar::Bool) => {
                let zero = self.number(value.ty, 0).value;
                let op = if from.is_float() { Op::FUnordNotEqual } else { Op::INotEqual };
                return self.op(op, ty, &[value.value, zero]);
            }
            (Scalar::Float(_), Scalar::Float(_)) => Op::FConvert,
            (Scalar::Float(_), Scalar::Int(_)) => Op::ConvertFToS,
            (Scalar::Float(_), _) => Op::ConvertFToU,
            (Scalar::Int(_), Scalar::Float(_)) => Op::ConvertSToF,
            (_, Scalar::Float(_)) => Op::ConvertUToF,
            // Specialization has no `Bitcast`.
            _ if from.bits() == to.bits() && is_symbolic && !ty.is_cooperative() => {
                let zero = self.number(ty, 0).value;
                return self.op(Op::IAdd, ty, &[value.value, zero]);
            }
            _ if from.bits() == to.bits() => Op::Bitcast,
            (Scalar::Int(_), _) => Op::SConvert,
            _ => Op::UConvert,
        };
        let operation = Operation {
            decorations: decorations.to_vec(),
            ..Operation::new(op, &[value.value], &[])
        };
        // A constant of a type that may only be stored would ask more of the device.
        if self.is_only_stored(to) && !self.wants_constant && !ty.is_cooperative() {
            return self.add(Kind::Operation(operation), ty);
        }
        self.operation(operation, ty)
    }

    pub(super) fn is_only_stored(&self, scalar: Scalar) -> bool {
        scalar.bits() < 32 && !self.unit.has(scalar.arithmetic_extensions(), self.here)
    }

    /// The type to go through, where no one instruction does a conversion.
    fn stepping_stone(&self, from: Scalar, to: Scalar) -> Option<Scalar> {
        let with_bits = |scalar: Scalar, bits| match scalar {
            Scalar::Int(_) => Scalar::Int(bits),
            Scalar::Uint(_) => Scalar::Uint(bits),
            _ => Scalar::FLOAT,
        };
        let is_limited =
            |it: Scalar| it != Scalar::Bool && (it.is_microscaling() || self.is_only_stored(it));
        let is_exotic = |it: Scalar| it.is_float() && !it.is_arithmetic();
        match (from, to) {
            (Scalar::Float(_), Scalar::Float(_)) => None,
            (Scalar::Int(_), Scalar::Int(_)) | (Scalar::Uint(_), Scalar::Uint(_)) => None,
            _ if is_limited(from) || is_exotic(from) && to == Scalar::Bool => {
                Some(with_bits(from, 32))
            }
            _ if is_limited(to) => Some(with_bits(to, 32)),
            _ if !from.is_integer() || !to.is_integer() || from.bits() == to.bits() => None,
            _ if from.bits() < to.bits() => Some(with_bits(from, to.bits())),
            _ => Some(with_bits(to, from.bits())),
        }
    }

    /// Known floats, to or from the formats that are only stored and converted.
    fn convert_constant(&mut self, value: Typed, ty: Type) -> Option<Typed> {
        let (Scalar::Float(old), to @ Scalar::Float(new)) = (value.ty.scalar()?, ty.scalar()?)
        else {
            return None;
        };
        if to.is_arithmetic() && Scalar::Float(old).is_arithmetic() {
            return None;
        }
        if let Type::Vector(_, Size::Fixed(_)) = ty {
            value.value.constant().filter(|&it| !self.is_symbolic(it))?;
            let parts = self.components(value).into_iter().map(|part| self.convert(part, to).value);
            let parts: Vec<_> = parts.collect();
            return Some(self.op(Op::CompositeConstruct, ty, &parts));
        }
        let bits = value.value.bits(&self.context)?;
        Some(self.constant(to, encode(new, old.decode(bits))))
    }

    /// Repeats a scalar through the shape of `shape`.
    pub fn splat(&mut self, scalar: Typed, shape: Type) -> Typed {
        let Type::Scalar(component) = scalar.ty else { return scalar };
        let ty = shape.with_scalar(component);
        let (part, count) = match ty {
            Type::Matrix { columns, rows, .. } => {
                (self.splat(scalar, Type::vector(component, rows)), columns)
            }
            Type::CoopMatrix(..) => (scalar, 1),
            _ => match ty.length() {
                Some(Size::Fixed(count)) => (scalar, count),
                Some(_) => return self.op(Op::CompositeConstructReplicateEXT, ty, &[scalar.value]),
                None => return scalar,
            },
        };
        self.operations += u64::from(count / 8);
        self.op(Op::CompositeConstruct, ty, &vec![part.value; count as usize])
    }

    /// The scalars of a scalar, a vector of fixed length or a matrix.
    pub(super) fn components(&mut self, value: Typed) -> Vec<Typed> {
        let Some((part, Some(count))) = self.element_of(value.ty) else { return vec![value] };
        let mut scalars = Vec::new();
        for index in 0..count {
            let part = self.extract(value.value, index, part);
            scalars.extend(self.components(part));
        }
        scalars
    }

    /// Makes a matrix, each column from those of `matrices`.
    pub fn by_columns(
        &mut self,
        ty: Type,
        matrices: &[Typed],
        mut column: impl FnMut(&mut Self, &[Typed]) -> Typed,
    ) -> Typed {
        let Type::Matrix { columns, rows, .. } = ty else { return column(self, matrices) };
        let mut results: Vec<Value> = Vec::new();
        for index in 0..columns {
            let part = |matrix: &Typed| {
                self.extract(
                    matrix.value,
                    index,
                    Type::vector(matrix.ty.scalar().unwrap_or(Scalar::FLOAT), rows),
                )
            };
            let parts: Vec<_> = matrices.iter().map(part).collect();
            results.push(column(self, &parts).value);
        }
        self.op(Op::CompositeConstruct, ty, &results)
    }
}
