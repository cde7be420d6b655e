//! What the steps emit that a [`Site`] has no method for.

use spirula_base::Result;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Exit, Hint, Kind, Opaque, OpaqueOperand, Region, Scalar, TypeId, Value, Values};
use spirula_spirv::Opcode;

pub fn u64_of(site: Site, bits: u64) -> Expr {
    site.constant(site.vector_type(Scalar::I64, 1), bits)
}

/// Appends an instruction that the IR has no row for.
pub fn opaque(
    site: Site,
    opcode: Opcode,
    operands: Vec<OpaqueOperand>,
    result: Option<TypeId>,
) -> Option<Expr> {
    let kind = Kind::Opaque(Opaque { opcode, operands, decorations: Vec::new() });
    let results = site.builder().add(kind, result.as_slice());
    results.first().map(|&result| site.expr(result))
}

fn region(site: Site, fill: impl FnOnce() -> Result<Exit>) -> Result<Region> {
    let outer = site.builder().open_region();
    let exit = fill();
    let region = site.builder().close_region(outer, Exit::Unreachable);
    Ok(Region { exit: exit?, ..region })
}

fn yielding<'e>(values: impl IntoIterator<Item = Expr<'e>>) -> Exit {
    Exit::Yield(values.into_iter().map(|it| it.value).collect())
}

/// What `then` gives where `condition` holds, and elsewhere `otherwise`.
pub fn under<'e>(
    condition: Expr<'e>,
    otherwise: Option<Expr<'e>>,
    then: impl FnOnce() -> Result<Option<Expr<'e>>>,
) -> Result<Option<Expr<'e>>> {
    let (site, ty) = (condition.site, otherwise.map(Expr::ty));
    let (then, otherwise) =
        (region(site, || then().map(yielding))?, Region::new(yielding(otherwise)));
    let kind = Kind::If { condition: condition.value, then, otherwise };
    let results = site.builder().add(kind, ty.as_slice());
    Ok(results.first().map(|&result| site.expr(result)))
}

/// Passes values through `step` for as long as `goes_on` holds of them.
pub fn repeat_while<'e, const N: usize>(
    initial: [Expr<'e>; N],
    goes_on: impl FnOnce([Expr<'e>; N]) -> Expr<'e>,
    step: impl FnOnce([Expr<'e>; N]) -> Result<[Expr<'e>; N]>,
) -> Result<[Expr<'e>; N]> {
    let (site, types) = (initial[0].site, initial.map(Expr::ty));
    let label = site.builder().locals.label();
    let parameters = types.map(|ty| site.builder().locals.types.push(ty));
    let current = parameters.map(|parameter| site.expr(Value::Local(parameter)));
    let values = |all: [Expr; N]| Values::from_iter(all.map(|it| it.value));
    let body = region(site, || {
        let (then, otherwise) =
            (Region::new(yielding([])), Region::new(Exit::Break(label, values(current))));
        let condition = goes_on(current).value;
        site.builder().add(Kind::If { condition, then, otherwise }, &[]);
        step(current).map(yielding)
    })?;
    let (parameters, initial) = (parameters.into(), values(initial));
    let kind = Kind::Loop { label, parameters, initial, body, hint: Hint::None };
    let results = site.builder().add(kind, &types);
    Ok(std::array::from_fn(|index| site.expr(results[index])))
}
