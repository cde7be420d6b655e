//! The types that take parameters: long and cooperative vectors, cooperative matrices and tensors.

use spirula_base::{FloatFormat, Result};
use spirula_ir::Size;
use spirula_spirv::Capability;

use super::{Checker, Typed};
use crate::syntax::{Expr, ExprKind, Template};
use crate::types::{BOOL, Scalar, Type};
use crate::unit::Span;
use crate::{extension as ext, limits};

impl Checker<'_> {
    fn component(&mut self, expr: &Expr, takes_bool: bool) -> Result<Scalar> {
        let ExprKind::Type(spec) = &expr.kind else {
            return Err(match expr.kind {
                ExprKind::Name(name) => self.misused(name, "type"),
                _ => self.unit.error(expr.span, "expected a type"),
            });
        };
        match self.resolve(spec)? {
            Type::Scalar(scalar) if takes_bool || scalar != Scalar::Bool => Ok(scalar),
            other => Err(self.wrong_type(expr.span, "a scalar type for the components", other)),
        }
    }

    pub(super) fn template(
        &mut self,
        template: Template,
        parameters: &[Expr],
        span: Span,
    ) -> Result<Type> {
        Ok(match (template, parameters) {
            (Template::Vector | Template::CoopVector, [component, count]) => {
                let scalar = self.component(component, template == Template::Vector)?;
                let count = self.length_of(count, "a vector's length")?;
                self.check(limits::PARTS, count.fixed().unwrap_or(1).into())?;
                if template == Template::Vector {
                    self.interface.has_long_vectors |= !matches!(count, Size::Fixed(2..=4));
                    return Ok(Type::Vector(scalar, count));
                }
                self.need_vulkan_model();
                self.need(Capability::CooperativeVectorNV);
                Type::CoopVector(scalar, count)
            }
            (Template::CoopMatrix, [component, shape @ ..]) if shape.len() == 4 => {
                let scalar = self.component(component, false)?;
                self.matrix_type(scalar, shape)?
            }
            (Template::NvMatrix(kind), [bits, shape @ ..]) if shape.len() == 3 => {
                let scalar = match (kind, self.literal_integer(bits)?) {
                    (b'f', bits @ (16 | 32 | 64)) => {
                        Scalar::Float(FloatFormat { bits: bits as u8, ..FloatFormat::F32 })
                    }
                    (b'i', bits @ (8 | 16 | 32)) => Scalar::Int(bits as u8),
                    (b'u', bits @ (8 | 16 | 32)) => Scalar::Uint(bits as u8),
                    (_, count) => {
                        return Err(self
                            .unit
                            .error(bits.span, format!("a component cannot have {count} bits")));
                    }
                };
                self.matrix_type(scalar, shape)?
            }
            (Template::TensorLayout | Template::TensorView, [_, ..]) => {
                let values =
                    parameters.iter().map(|it| Ok((self.constant_expression(it)?, it.span)));
                let values = values.collect::<Result<Vec<_>>>()?;
                self.addressing_type(template == Template::TensorView, &values)?
            }
            (Template::Tensor, [component, rank]) => {
                let scalar = self.component(component, true)?;
                let extension = match scalar {
                    Scalar::Float(FloatFormat::BF16) => ext::TENSORS_BFLOAT16,
                    Scalar::Float(FloatFormat::E5M2) => ext::TENSORS_E5M2,
                    Scalar::Float(FloatFormat::E4M3) => ext::TENSORS_E4M3,
                    _ => ext::NONE,
                };
                self.unit.require(
                    extension,
                    format_args!("a tensor of `{scalar}`"),
                    component.span,
                )?;
                Type::Tensor(scalar, self.length_of(rank, "a tensor's rank")?)
            }
            _ => {
                let wanted = match template {
                    Template::Vector | Template::CoopVector => "a type and a length",
                    Template::CoopMatrix => "a type, a scope, rows, columns and a use",
                    Template::NvMatrix(_) => "a number of bits, a scope, rows and columns",
                    Template::TensorLayout | Template::TensorView => "a number of dimensions",
                    Template::Tensor => "a type and a rank",
                };
                return Err(self.unit.error(span, format!("this type takes {wanted}")));
            }
        })
    }

    /// `shape` is the scope, the rows, the columns and perhaps the use.
    fn matrix_type(&mut self, scalar: Scalar, shape: &[Expr]) -> Result<Type> {
        let mut sizes = Vec::new();
        for (index, parameter) in shape.iter().enumerate() {
            let size = self.size_of(parameter)?;
            let wanted = match (index, size.fixed()) {
                (0, Some(..=1 | 4..)) => "`gl_ScopeSubgroup` or `gl_ScopeWorkgroup`",
                (1 | 2, Some(0)) => "at least 1",
                (3, Some(3..)) => "`gl_MatrixUseA`, `gl_MatrixUseB` or `gl_MatrixUseAccumulator`",
                _ => {
                    sizes.push(size);
                    continue;
                }
            };
            return Err(self.unit.error(parameter.span, format!("this must be {wanted}")));
        }
        self.need_vulkan_model();
        Ok(Type::CoopMatrix(scalar, self.parts.parameters(sizes)))
    }

    /// A tensor layout or view, with the defaults for the parameters that are left out.
    pub fn addressing_type(&mut self, is_view: bool, values: &[(Typed, Span)]) -> Result<Type> {
        let mut sizes = Vec::new();
        for (index, &(typed, span)) in values.iter().enumerate() {
            sizes.push(match typed.value.constant().filter(|_| is_view && index == 1) {
                Some(_) if typed.ty != BOOL => return Err(self.mismatch(span, BOOL, typed.ty)),
                Some(flag) => {
                    self.known(typed).map_or(Size::Constant(flag), |it| Size::Fixed(it as u32))
                }
                None => self.size(typed, span)?,
            });
        }
        let dimensions = self.default_size(sizes[0]) as usize;
        if sizes[0] == Size::Fixed(0) || dimensions > 5 {
            return Err(self.unit.error(values[0].1, "a tensor has from 1 to 5 dimensions"));
        }
        let count = if is_view { 2 + dimensions } else { 2 };
        if let Some(&(_, span)) = values.get(count) {
            return Err(self.unit.error(span, "this is one parameter too many"));
        }
        sizes.extend((sizes.len()..count).map(|at| Size::Fixed(at.saturating_sub(2) as u32)));
        let id = self.parts.parameters(sizes);
        Ok(if is_view { Type::TensorView(id) } else { Type::TensorLayout(id) })
    }
}
