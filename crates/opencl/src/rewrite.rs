//! Replaces instructions with what a function of [`Expr`]s emits, where that may fail.

use spirula_base::{Error, Result};
use spirula_ir::expand::{Expr, Site, Target};
use spirula_ir::{Context, Function, Instruction, Value, Values};
use spirula_passes::rewrite::{gives, rewrite_function};

use crate::operands::conform;

pub enum Outcome {
    /// The instruction follows whatever was emitted.
    Keep,
    /// With its result, if it has one.
    Replaced(Option<Value>),
}

pub const DONE: Result<Outcome> = Ok(Outcome::Replaced(None));

impl Outcome {
    /// What stands for the results of the instruction of `site`, unless it is kept.
    fn results(self, site: Site) -> Result<Option<Values>> {
        match (self, site.result) {
            (Self::Keep, _) => Ok(None),
            (Self::Replaced(_), None) => Ok(gives(None)),
            (Self::Replaced(Some(value)), Some(ty)) => conform(site.expr(value), ty).map(gives),
            (Self::Replaced(None), Some(_)) => {
                Err(Error::invalid("this instruction has no result"))
            }
        }
    }
}

impl From<Expr<'_>> for Outcome {
    fn from(result: Expr) -> Self {
        Self::Replaced(Some(result.value))
    }
}

impl From<Option<Expr<'_>>> for Outcome {
    fn from(result: Option<Expr>) -> Self {
        Self::Replaced(result.map(|it| it.value))
    }
}

/// Offers each instruction that owns no region to `replace`, in order.
pub fn rewrite(
    context: &mut Context,
    function: &mut Function,
    target: &Target,
    mut replace: impl for<'e> FnMut(Site<'e>, &Instruction) -> Result<Outcome>,
) -> Result<()> {
    rewrite_function(context, function, target, |site: Site, instruction: &Instruction| {
        let results = replace(site, instruction).and_then(|outcome| outcome.results(site));
        results.unwrap_or_else(|error| {
            site.refuse(error);
            None
        })
    })
}
