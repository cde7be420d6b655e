//! Constructors and initializers.

use spirula_base::Result;
use spirula_ir::{Decorated, Op, Size, Value, limits};
use spirula_spirv::{Capability, Opcode};

use super::{Checker, Typed, ids};
use crate::extension as ext;
use crate::syntax::{Expr, ExprKind};
use crate::types::{Scalar, Type, UINT64};
use crate::unit::Span;

const ADDRESS_PAIR: Type = Type::vector(Scalar::UINT, 2);

impl Checker<'_> {
    /// The result has the type `ty`, with any open lengths filled in.
    pub(super) fn initializer(&mut self, expr: &Expr, ty: Type) -> Result<Typed> {
        let ExprKind::List(items) = &expr.kind else {
            let value = self.value(expr)?;
            return self.fit(value, ty, expr.span);
        };
        self.here = expr.span;
        if items.is_empty() {
            return self.null(ty);
        }
        self.aggregate(ty, items, expr.span)
    }

    fn fit(&mut self, value: Typed, ty: Type, span: Span) -> Result<Typed> {
        let (mut given, mut wanted) = (value.ty, ty);
        while let (Type::Array(a, count), Type::Array(b, open)) = (given, wanted)
            && (open.is_none() || open == count)
        {
            (given, wanted) = (self.parts[a], self.parts[b]);
        }
        if given == wanted { Ok(value) } else { self.coerce(value, ty, span) }
    }

    /// Builds a composite from one expression for each part.
    fn aggregate(&mut self, mut ty: Type, items: &[Expr], span: Span) -> Result<Typed> {
        let (mut element, count) = match (ty, self.element_of(ty)) {
            (Type::Record(id), _) => (ty, self.records[id].fields.len()),
            (Type::Array(element, None), _) => (self.parts[element], items.len().max(1)),
            (_, Some((element, Some(count)))) => (element, count as usize),
            _ => {
                return Err(self
                    .unit
                    .error(span, format!("{} cannot be built from a list", self.describe(ty))));
            }
        };
        if items.len() != count {
            let message =
                format!("{} has {count} parts, but this gives {}", self.describe(ty), items.len());
            return Err(self.unit.error(span, message));
        }
        let mut parts = Vec::with_capacity(count);
        for (index, item) in items.iter().enumerate() {
            if let Type::Record(id) = ty {
                element = self.records[id].fields[index].ty;
            }
            let part = self.initializer(item, element)?;
            element = part.ty;
            parts.push(part.value);
        }
        if let Type::Array(..) = ty {
            ty = self.parts.array(element, Some(Size::Fixed(count as u32)));
        }
        self.here = span;
        if self.traits(ty).depth > 1 {
            self.check(limits::VALUE_SCALARS, self.traits(ty).scalars)?;
        }
        Ok(self.op(Op::CompositeConstruct, ty, &parts))
    }

    pub(super) fn construct(&mut self, ty: Type, arguments: &[Expr], span: Span) -> Result<Typed> {
        if let Type::Record(_) | Type::Array(..) = ty {
            return self.aggregate(ty, arguments, span);
        }
        let values = arguments.iter().map(|argument| Ok((self.value(argument)?, argument.span)));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.here = span;
        let cannot = |this: &Self, (value, span): (Typed, Span)| {
            this.unit.error(
                span,
                format!("{} cannot be made from {}", this.describe(ty), this.describe(value.ty)),
            )
        };
        let scalar = match (ty.scalar(), &values[..]) {
            (_, []) => return Err(self.error("a constructor needs arguments")),
            (_, &[(only, _)]) if only.ty == ty => return Ok(only),
            (_, &[only]) if [ty, only.0.ty].iter().any(|it| matches!(it, Type::Reference(_))) => {
                return self.convert_address(only.0, ty)?.ok_or_else(|| cannot(self, only));
            }
            (Some(scalar), _) => scalar,
            (None, _) => return Err(cannot(self, values[0])),
        };
        for &(value, span) in &values {
            let mixes_matrices =
                matches!(value.ty, Type::CoopMatrix(..)) != matches!(ty, Type::CoopMatrix(..));
            if value.ty.scalar().is_none() || mixes_matrices && !value.ty.is_scalar() {
                return Err(cannot(self, (value, span)));
            }
            self.check_conversion(value, scalar, span)?;
        }
        match (ty, &values[..]) {
            (Type::Matrix { .. }, &[(only, _)]) if only.ty.length().is_none() => {
                Ok(self.resize_matrix(only, ty))
            }
            (_, &[(only, _)]) if only.ty.is_scalar() => {
                let component = self.convert(only, scalar);
                Ok(self.splat(component, ty))
            }
            (Type::CoopMatrix(..), &[(only, _)]) => self.convert_matrix(only, ty, &[]),
            (Type::CoopMatrix(..), _) => {
                Err(self.error("a cooperative matrix is made from one value"))
            }
            (_, &[(only, _)]) if self.is_same_shape(only.ty.with_scalar(scalar), ty) => {
                Ok(Typed { ty, ..self.convert(only, scalar) })
            }
            _ => self.assemble(ty, scalar, &values),
        }
    }

    /// The two kinds of long vector are often one type in SPIR-V.
    fn is_same_shape(&mut self, a: Type, b: Type) -> bool {
        a == b || a.length().is_some() && self.lower(a) == self.lower(b)
    }

    /// Takes components from the arguments in order, until `ty` has all its own.
    fn assemble(&mut self, ty: Type, scalar: Scalar, values: &[(Typed, Span)]) -> Result<Typed> {
        let count_of = |ty: Type| match ty {
            Type::Matrix { columns, rows, .. } => Some(columns * rows),
            _ => ty.length().map_or(Some(1), Size::fixed),
        };
        // Only specialization can show whether the components fit a length that it gives.
        let given = || values.iter().filter_map(|it| count_of(it.0.ty)).map(u64::from).sum();
        let needed = count_of(ty).map_or_else(given, u64::from).max(1);
        self.check(crate::limits::PARTS, needed)?;
        let needed = needed as usize;
        let mut parts: Vec<Value> = Vec::with_capacity(needed);
        for &(value, span) in values {
            let count = count_of(value.ty).or(ty.is_scalar().then_some(1));
            let problem = match (count, value.ty, ty) {
                _ if parts.len() == needed => "this argument is one too many",
                (None, ..) => "the length of this vector is not known",
                (_, Type::Matrix { .. }, Type::Matrix { .. }) => {
                    "a matrix that makes a matrix must be the only argument"
                }
                (Some(count), ..) => {
                    let mut components = match self.element_of(value.ty) {
                        Some((part @ Type::Scalar(_), _)) => {
                            let count = count.min((needed - parts.len()) as u32);
                            (0..count).map(|at| self.extract(value.value, at, part)).collect()
                        }
                        _ => self.components(value),
                    };
                    components.truncate(needed - parts.len());
                    parts.extend(components.into_iter().map(|it| self.convert(it, scalar).value));
                    continue;
                }
            };
            return Err(self.unit.error(span, problem));
        }
        if parts.len() < needed {
            return Err(self.error(format!(
                "{} has {needed} components, but this gives {}",
                self.describe(ty),
                parts.len()
            )));
        }
        Ok(self.compose(ty, &parts))
    }

    fn compose(&mut self, ty: Type, scalars: &[Value]) -> Typed {
        match ty {
            Type::Scalar(_) => Typed { ty, value: scalars[0] },
            Type::Matrix { scalar, rows, .. } => {
                let columns = scalars
                    .chunks(rows as usize)
                    .map(|it| self.compose(Type::vector(scalar, rows), it).value);
                let columns: Vec<_> = columns.collect();
                self.op(Op::CompositeConstruct, ty, &columns)
            }
            _ => self.op(Op::CompositeConstruct, ty, scalars),
        }
    }

    /// A matrix from another, padded with the identity, or with a scalar on its diagonal.
    fn resize_matrix(&mut self, source: Typed, ty: Type) -> Typed {
        let Type::Matrix { scalar, columns, rows } = ty else { return source };
        let source = self.convert(source, scalar);
        let [zero, one] = [0, 1].map(|number| self.number(Type::Scalar(scalar), number));
        let (old_columns, old_rows, diagonal) = match source.ty {
            _ if source.ty == ty => return source,
            Type::Matrix { columns, rows, .. } => (columns, rows, one),
            _ => (0, 0, source),
        };
        let old = self.components(source);
        let cells = (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row)));
        let scalars = cells.map(|(column, row)| match column < old_columns && row < old_rows {
            true => old[(column * old_rows + row) as usize].value,
            false => (if column == row { diagonal } else { zero }).value,
        });
        self.compose(ty, &scalars.collect::<Vec<_>>())
    }

    /// Between references, `uint64_t` and `uvec2`.
    pub(super) fn convert_address(&mut self, value: Typed, ty: Type) -> Result<Option<Typed>> {
        let (op, value) = match (value.ty, ty) {
            (Type::Reference(_), Type::Reference(_)) => (Op::Bitcast, value),
            (ADDRESS_PAIR, _) | (_, ADDRESS_PAIR) => {
                self.unit.require(ext::REFERENCE_UVEC2, "an address as a `uvec2`", self.here)?;
                (Op::Bitcast, value)
            }
            (_, UINT64) => (Op::ConvertPtrToU, value),
            (from, Type::Reference(_)) if from.is_integer() => {
                (Op::ConvertUToPtr, self.convert(value, Scalar::Uint(64)))
            }
            _ => return Ok(None),
        };
        Ok(Some(self.op(op, ty, &[value.value])))
    }

    /// Changes a cooperative matrix's component type, its use, or both.
    pub fn convert_matrix(
        &mut self,
        value: Typed,
        ty: Type,
        decorations: &[Decorated],
    ) -> Result<Typed> {
        let (Type::CoopMatrix(old, from), Type::CoopMatrix(new, to)) = (value.ty, ty) else {
            return Err(self.mismatch(self.here, ty, value.ty));
        };
        let (from, to) = (&self.parts[from], &self.parts[to]);
        let leaves_accumulator = from.len() == to.len()
            && from[..3] == to[..3]
            && from.get(3) != Some(&Size::Fixed(0))
            && from.get(3) != Some(&Size::Fixed(1));
        if from != to {
            let is_general = from.len() == to.len()
                && from[..3] == to[..3]
                && self.unit.has(ext::MATRIX_MAINTENANCE, self.here);
            if !leaves_accumulator && !is_general {
                let (from, to) = (self.describe(value.ty), self.describe(ty));
                return Err(self.error(format!("{to} cannot be made from {from}")));
            }
            let either = ext::NV_MATRIX2 | ext::MATRIX_MAINTENANCE;
            self.unit.require(either, "changing a matrix's use", self.here)?;
            self.need(match is_general {
                true => Capability::CooperativeMatrixConversionsEXT,
                false => Capability::CooperativeMatrixConversionsNV,
            });
            if old == new || old.is_integer() && new.is_integer() {
                let used = self.opaque(
                    Opcode::CooperativeMatrixConvertUseEXT,
                    ty.with_scalar(old),
                    ids(&[value.value]),
                );
                return Ok(self.convert_to(used, ty, decorations));
            }
        }
        Ok(self.convert_to(value, ty, decorations))
    }
}
