//! Building, rearranging and copying composites.

use super::convert::{resize, retype};
use super::{Expr, Site};
use crate::{Op, Scalar, Type, TypeId};

/// A composite of type `ty`. A scalar type takes its one part as it is.
pub fn construct<'e>(
    site: Site<'e>,
    ty: TypeId,
    parts: impl IntoIterator<Item = Expr<'e>>,
) -> Expr<'e> {
    let parts: Vec<_> = parts.into_iter().collect();
    if site.types().scalar(ty).is_some() {
        return retype(parts[0], ty);
    }
    let typed = parts.into_iter().zip(site.part_types(ty)).map(|(part, ty)| retype(part, ty));
    site.emit(Op::CompositeConstruct, ty, &typed.collect::<Vec<_>>(), &[])
}

/// A composite of the operation's result type.
pub fn result<'e>(site: Site<'e>, parts: impl IntoIterator<Item = Expr<'e>>) -> Expr<'e> {
    construct(site, site.result(), parts)
}

/// The struct of two members that the operation gives.
pub fn pair<'e>((first, second): (Expr<'e>, Expr<'e>)) -> Expr<'e> {
    result(first.site, [first, second])
}

pub fn splat(x: Expr, count: u32) -> Expr {
    let element = x.ty();
    let ty = x.site.types().vector(element, count);
    construct(x.site, ty, vec![x; count as usize])
}

pub fn replicate(part: Expr) -> Expr {
    result(part.site, part.site.part_types(part.site.result()).into_iter().map(|_| part))
}

/// A vector that is built from smaller vectors.
pub fn concatenate(site: Site) -> Option<Expr> {
    let is_vector = matches!(site.types()[site.result()], Type::Vector { .. });
    let pieces = site.all_arguments();
    (is_vector && pieces.iter().any(|piece| piece.is_vector()))
        .then(|| result(site, pieces.into_iter().flat_map(Expr::components)))
}

/// The undefined component, `0xFFFFFFFF`, is zero.
pub fn shuffle<'e>(first: Expr<'e>, second: Expr<'e>) -> Expr<'e> {
    let site = first.site;
    let component = |&index: &u32| match index.checked_sub(first.count()) {
        None => first.part(index),
        Some(index) if index < second.count() => second.part(index),
        Some(_) => site.constant(site.vector_type(first.scalar(), 1), 0),
    };
    result(site, site.operation.literals.iter().map(component))
}

/// Whether `index` is 0, 1, 2 and so on.
fn matches(index: Expr) -> impl Iterator<Item = Expr> {
    let index = if index.width() < 32 { resize(index, Scalar::I32) } else { index };
    (0..).map(move |position: u32| index.equals(position))
}

/// An index outside the vector gives zero.
pub fn extract_dynamic<'e>(vector: Expr<'e>, index: Expr<'e>) -> Expr<'e> {
    let components = vector.components();
    let zero = components[0].literal(0);
    let candidates = components.into_iter().zip(matches(index));
    candidates.fold(zero, |found, (component, chosen)| found.unless(chosen, component))
}

/// An index outside the vector changes nothing.
pub fn insert_dynamic<'e>(vector: Expr<'e>, new: Expr<'e>, index: Expr<'e>) -> Expr<'e> {
    let components = vector.components().into_iter().zip(matches(index));
    result(vector.site, components.map(|(old, chosen)| old.unless(chosen, new)))
}

/// The same value in a type of the same shape but another layout.
pub fn copy_logical(x: Expr, ty: TypeId) -> Expr {
    if x.ty() == ty {
        return x;
    }
    let parts = (0..).zip(x.site.part_types(ty));
    construct(x.site, ty, parts.map(|(index, ty)| copy_logical(x.part(index), ty)))
}
