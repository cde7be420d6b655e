//! Marks each operation that can make an infinity or a NaN.

use spirula_base::Result;

use super::{Mark, repeat, results};
use crate::expand::convert::bitcast;
use crate::expand::{Expr, Site, Target, replace};
use crate::op::Semantics;
use crate::{Module, Op, Scalar};

/// This follows the extensions, so that the steps of a multiply-add are watched too.
pub(crate) fn watch_floats(module: &mut Module, target: &Target) -> Result<()> {
    let mut functions = module.functions.values_mut();
    functions.try_for_each(|it| {
        replace(&mut module.context, it, target, |site| {
            can_overflow(site.operation.op).then(|| results(watched(site)))
        })
    })
}

/// The engine watches sums over subgroups and atomics, whose operands no mark can name.
fn can_overflow(op: Op) -> bool {
    let row = op.row();
    row.signature.computes_on_floats()
        && matches!(row.semantics, Semantics::Scalar | Semantics::Expansion(_))
        && !row.keeps_range
}

fn watched(site: Site) -> Option<Expr> {
    let (op, arguments) = (site.operation.op, site.all_arguments());
    let result = match op {
        Op::PackHalf2x16 => arguments[0].cast(Op::FConvert, Scalar::F16),
        _ => repeat(site)?,
    };
    if result.value.constant().is_none() {
        let mark = Mark::Computed { op, is_componentwise: !op.row().mixes };
        site.mark(mark, &[&[result], &arguments[..]].concat());
    }
    Some(if op == Op::PackHalf2x16 { bitcast(result, site.result()) } else { result })
}
