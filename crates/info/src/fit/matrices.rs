//! The cooperative matrices and multiply-adds that a device must list.

use std::collections::HashSet;

use spirula_base::Place;
use spirula_runtime::profile::{MatrixScope, MatrixSupport, MatrixTypes, Shape};
use spirula_runtime::{Finding, FindingKind};

use super::Fitting;
use crate::matrices::{Matrix, MultiplyAdd, matrix, multiply_add};

const REMEDY: &str = "take the shape and the types from what the device lists";

impl Fitting<'_> {
    /// A type is reported only if no multiply-add that has it is.
    pub(super) fn missing_matrices(&self) -> Vec<Finding> {
        let Some(listed) = &self.profile.matrices else { return Vec::new() };
        let (mut findings, mut products, mut types) = (Vec::new(), HashSet::new(), HashSet::new());
        self.walk(|function, instruction| {
            let Some(product) = multiply_add(&self.module, function, instruction) else { return };
            if !self.offers(listed, &product.scope).any(|offer| offer.multiplies(&product)) {
                types.extend(self.types_in(function, instruction));
                let finding = self.missing_product(listed, &product, self.place_of(instruction));
                findings.extend(products.insert(product).then_some(finding));
            }
        });
        self.walk(|function, instruction| {
            for ty in self.types_in(function, instruction).filter(|&ty| types.insert(ty)) {
                let Some(matrix) = matrix(&self.module.context, ty) else { continue };
                if !self.offers(listed, &matrix.scope).any(|offer| offer.holds(&matrix)) {
                    let Matrix { rows, columns, ty, scope, role } = matrix;
                    let what = format!(
                        "{}x{} {} matrices of {ty} at {} scope",
                        rows.unwrap_or(0),
                        columns.unwrap_or(0),
                        role.unwrap_or("cooperative"),
                        scope.unwrap_or_default().to_lowercase()
                    );
                    let place = self.place_of(instruction);
                    findings.push(Finding { place, ..self.lack(what, REMEDY) });
                }
            }
        });
        findings
    }

    /// Vulkan shares a matrix only among whole subgroups. A device that takes any matrix needs none.
    pub(super) fn partial_subgroups(&self) -> Option<Finding> {
        let (width, size) = (self.workgroup_size[0], self.subgroup_size);
        self.profile.matrices.as_ref().filter(|_| !width.is_multiple_of(size))?;
        let place = self.first_place(|function, instruction| {
            let mut matrices = self
                .types_in(function, instruction)
                .filter_map(|ty| matrix(&self.module.context, ty));
            matrices.any(|matrix| scope_named(&matrix.scope) == Some(MatrixScope::Subgroup))
        })?;
        let message = format!(
            "a matrix needs whole subgroups, but {width} invocations along x do not fill those of {size} under {}",
            self.device()
        );
        let remedy = "make local_size_x a multiple of the subgroup size, or require another size";
        Some(Finding { place: Some(place), ..Finding::new(FindingKind::Limit, message, remedy) })
    }

    /// What is listed for this scope and this size of workgroup.
    fn offers<'a>(
        &self,
        listed: &'a [MatrixSupport],
        scope: &Option<String>,
    ) -> impl Iterator<Item = Offer<'a>> {
        let (scope, invocations) = (scope_named(scope), self.invocations());
        let applies = move |support: &&MatrixSupport| {
            Some(support.scope) == scope
                && support.invocations.is_none_or(|count| u64::from(count) == invocations)
        };
        listed.iter().filter(applies).flat_map(|support| {
            let of_shape = move |&shape| {
                support.types.iter().map(move |types| Offer { support, shape, types })
            };
            support.shapes.iter().flat_map(of_shape)
        })
    }

    fn missing_product(
        &self,
        listed: &[MatrixSupport],
        product: &MultiplyAdd,
        place: Option<Place>,
    ) -> Finding {
        let MultiplyAdd { m, n, k, a, b, c, result, scope, saturating } = product;
        let what = format!(
            "{}{} multiply-adds of {a} x {b} + {c} = {result} at {} scope",
            if *saturating { "saturating " } else { "" },
            Shape([m, n, k].map(|side| side.unwrap_or(0))),
            scope.clone().unwrap_or_default().to_lowercase()
        );
        let alike = self.offers(listed, scope).filter(|offer| offer.has_types_of(product));
        let shapes: Vec<_> = alike
            .map(|Offer { support, shape, .. }| match support.multiples_up_to {
                Some(most) => format!("multiples of {shape} up to {most}"),
                None => shape.to_string(),
            })
            .collect();
        let note = match shapes.is_empty() {
            true => "it has no shape for these types, at this scope and size of workgroup".into(),
            false => format!("for these types it has {}", shapes.join(", ")),
        };
        Finding { place, notes: vec![note], ..self.lack(what, REMEDY) }
    }
}

/// One row of `VkCooperativeMatrixPropertiesKHR`, or of NVIDIA's flexible dimensions.
struct Offer<'a> {
    support: &'a MatrixSupport,
    shape: Shape,
    types: &'a MatrixTypes,
}

impl Offer<'_> {
    fn allows(&self, axis: usize, size: Option<u32>) -> bool {
        size.is_some_and(|size| self.support.allows_side(self.shape.0[axis], size))
    }

    fn has_types_of(&self, product: &MultiplyAdd) -> bool {
        self.types.0.each_ref() == [&product.a, &product.b, &product.c, &product.result]
            && self.support.saturating == product.saturating
    }

    fn multiplies(&self, product: &MultiplyAdd) -> bool {
        let mut sides = [product.m, product.n, product.k].into_iter().enumerate();
        self.has_types_of(product) && sides.all(|(axis, size)| self.allows(axis, size))
    }

    /// Only a multiply-add says whether integers are signed.
    fn holds(&self, matrix: &Matrix) -> bool {
        let (m, n, k) = (0, 1, 2);
        let roles = [("A", m, k), ("B", k, n), ("accumulator", m, n), ("accumulator", m, n)];
        roles.into_iter().zip(&self.types.0).any(|((role, rows, columns), ty)| {
            matrix.role.is_none_or(|own| own == role)
                && ty.trim_start_matches(['i', 'u']) == matrix.ty.trim_start_matches(['i', 'u'])
                && self.allows(rows, matrix.rows)
                && self.allows(columns, matrix.columns)
        })
    }
}

fn scope_named(name: &Option<String>) -> Option<MatrixScope> {
    match name.as_deref()? {
        "Subgroup" => Some(MatrixScope::Subgroup),
        "Workgroup" => Some(MatrixScope::Workgroup),
        _ => None,
    }
}
