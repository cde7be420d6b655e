//! Rewrites every operation as primitives, which are all that an engine implements.
//!
//! An expansion is a function from [`Expr`]s to an [`Expr`], named by its row in the operation
//! table. It emits primitives only and never branches; one that needs another simply calls it.
//! `docs/numerics.md` gives the precision of each, and the choices made.

pub mod composite;
pub mod controls;
pub mod convert;
pub mod exponential;
mod expr;
pub mod float;
mod flow;
pub mod input;
pub mod integer;
pub mod linear;
pub mod memory;
mod operators;
pub mod pack;
pub mod rounding;
pub mod saturate;
mod site;
pub mod small_float;
pub mod subgroup;
pub mod trigonometry;

use spirula_base::Result;

use self::controls::FloatControls;
pub use self::expr::{Expr, Operand};
pub use self::site::{Emitter, Formula, Site, Target};
use crate::op::Semantics;
use crate::replace::try_replace_operations;
use crate::{
    Builder, ConstantId, Context, EntryPoint, Function, Locals, Mode, Module, Op, Operation,
    TypeId, Value, Values, limits,
};

/// Emits the primitives that stand for an operation, and gives its result if it has one.
#[derive(Clone, Copy)]
pub struct Expansion(pub(crate) fn(Site) -> Option<Expr>);

/// Expands those forms of a primitive that engines need not implement, and declines the others.
#[derive(Clone, Copy)]
pub struct OtherForms(pub(crate) fn(Site) -> Option<Expr>);

/// Leaves only primitives in a verified and specialized module, with the float controls of `entry`
/// spelt out. Of the operations, only those that access memory keep their decorations.
pub fn to_primitives(
    module: &mut Module,
    entry: &EntryPoint,
    workgroup_size: [u32; 3],
    subgroup_size: u32,
) -> Result<()> {
    let controls = FloatControls::of(&entry.modes);
    let target = Target { workgroup_size, subgroup_size, controls, ..Target::default() };
    let mut functions = module.functions.values_mut();
    functions.try_for_each(|function| replace(&mut module.context, function, &target, rewrite))
}

/// Replaces each operation for which `expand` gives results.
pub(crate) fn replace(
    context: &mut Context,
    function: &mut Function,
    target: &Target,
    expand: fn(Site) -> Option<Values>,
) -> Result<()> {
    try_replace_operations(context, function, |builder, operation, ty| {
        limits::INSTRUCTIONS
            .check(builder.locals.types.len() as u64)
            .and_then(|()| Emitter::run(builder, operation, ty, target, expand))
            .map_err(|error| builder.context.locate(error, builder.location))
    })
}

impl Context {
    /// As [`Self::fold`], but through expansions too. The operation must be well typed.
    pub fn evaluate(&mut self, operation: &Operation, ty: TypeId) -> Option<ConstantId> {
        self.evaluate_under(&[], operation, ty)
    }

    /// As [`Self::evaluate`], with the float controls among an entry point's `modes`.
    pub fn evaluate_under(
        &mut self,
        modes: &[Mode],
        operation: &Operation,
        ty: TypeId,
    ) -> Option<ConstantId> {
        let known = |argument: &Value| argument.constant().is_some();
        // Without arguments an operation is a built-in input, or an empty composite that folds.
        if operation.arguments.is_empty() || !operation.op.is_evaluable() {
            return self.fold(operation, ty);
        } else if !operation.arguments.iter().all(known) {
            return None;
        }
        let target = Target { controls: FloatControls::of(modes), ..Target::default() };
        let mut locals = Locals::default();
        let mut builder = Builder::new(self, &mut locals);
        match Emitter::run(&mut builder, operation, Some(ty), &target, rewrite).ok()? {
            Some(results) => results.first()?.constant(),
            None => self.fold(operation, ty),
        }
    }
}

/// Gives the results of the primitives that replace the operation, or `None` if it may stay.
pub fn rewrite(site: Site) -> Option<Values> {
    let row = site.operation.op.row();
    let flushes = row.signature.computes_on_floats() && controls::flush_arguments(site);
    let result = match row.semantics {
        Semantics::Expansion(Expansion(expand)) => expand(site),
        _ => match row.other_forms.and_then(|OtherForms(expand)| expand(site)) {
            Some(result) => Some(result),
            None if flushes || has_spent_decorations(site.operation) => site.reissue(),
            None => return None,
        },
    };
    let result = result.map(|result| convert::retype(result, site.result()));
    let result = result.map(|result| if flushes { controls::flush(result) } else { result });
    Some(result.into_iter().map(|result| result.value).collect())
}

fn has_spent_decorations(operation: &Operation) -> bool {
    !operation.decorations.is_empty()
        && !matches!(operation.op, Op::Load | Op::Store | Op::Variable)
}
