//! Chooses among the overloads of a function, or says why none fits.

use smallvec::SmallVec;
use spirula_base::{Error, Result};
use spirula_ir::{FunctionId, Region};

use super::functions::Declared;
use super::{Argument, Checker, Parameter, Passing, Signature};
use crate::builtins::Row;
use crate::syntax::Name;
use crate::types::Type;

/// How many overloads an error lists.
const LISTED: usize = 6;

#[derive(Clone, Copy)]
pub enum Callee {
    Own(FunctionId),
    BuiltIn(Row),
}

type Distances = SmallVec<[u32; 4]>;

impl Checker<'_> {
    fn distance_to(&self, given: Type, parameter: Parameter) -> Option<u32> {
        let Some(ty) = parameter.ty else { return Some(0) };
        match parameter.passing {
            Passing::In | Passing::Constant => self.distance(given, ty),
            Passing::Out => self.distance(ty, given),
            Passing::InOut | Passing::Place => (given == ty).then_some(0),
        }
    }

    /// The overload that no other fits better in any argument.
    pub(super) fn choose(
        &self,
        candidates: Vec<(Callee, Signature)>,
        types: &[Type],
    ) -> Result<Option<(Callee, Signature)>> {
        let mut viable: Vec<(Distances, Callee, Signature)> = Vec::new();
        for (callee, signature) in candidates {
            let count = signature.parameters.len();
            let distances =
                types.iter().zip(&signature.parameters).map(|(&ty, &it)| self.distance_to(ty, it));
            if (types.len() == count || signature.is_variadic && types.len() > count)
                && let Some(distances) = distances.collect()
            {
                viable.push((distances, callee, signature));
            }
        }
        let cost =
            |all: &Distances| (all.iter().filter(|&&it| it > 0).count(), all.iter().sum::<u32>());
        let Some(best) = (0..viable.len()).min_by_key(|&at| cost(&viable[at].0)) else {
            return Ok(None);
        };
        let (distances, callee, signature) = viable.remove(best);
        for (rival, other, _) in &viable {
            if let (Callee::Own(first), &Callee::Own(second)) = (callee, other)
                && (*rival == distances
                    || rival.iter().zip(&distances).any(|(theirs, ours)| theirs < ours))
            {
                let error = self
                    .error("this call fits two overloads equally well")
                    .with_help("convert its arguments");
                let error = self.unit.relate(error, "one is here", self.functions[first].name.span);
                return Err(self.unit.relate(
                    error,
                    "the other is here",
                    self.functions[second].name.span,
                ));
            }
        }
        Ok(Some((callee, signature)))
    }

    pub(super) fn no_overload(
        &mut self,
        name: Name,
        own: &[FunctionId],
        given: &[(Region, Argument)],
    ) -> Error {
        let text = self.text(name);
        if let [only] = *own {
            return self.misfit(only, given);
        }
        let list = |types: &mut dyn Iterator<Item = Type>| {
            types.map(|ty| self.spell_type(ty)).collect::<Vec<_>>().join(", ")
        };
        let error = self.error(format!(
            "no overload of `{text}` takes `({})`",
            list(&mut given.iter().map(|it| it.1.operand.ty()))
        ));
        let own = own.iter().map(|&id| {
            list(&mut self.functions[id].signature.parameters.iter().filter_map(|it| it.ty))
        });
        let mut overloads: Vec<_> =
            own.map(|parameters| format!("`{text}({parameters})`")).collect();
        overloads
            .extend(self.catalog.forms(name.symbol, text).iter().map(|form| form.describe(text)));
        overloads
            .iter()
            .take(LISTED)
            .fold(error, |error, overload| error.with_note(format!("there is {overload}")))
    }

    /// Why arguments do not fit a function that has no overloads.
    fn misfit(&self, function: FunctionId, given: &[(Region, Argument)]) -> Error {
        let Declared { name, signature, .. } = &self.functions[function];
        let (text, count) = (self.text(*name), signature.parameters.len());
        let mut pairs = given.iter().map(|(_, argument)| argument).zip(&signature.parameters);
        let wrong =
            pairs.find(|&(argument, &it)| self.distance_to(argument.operand.ty(), it).is_none());
        let error = match wrong.filter(|_| given.len() == count) {
            Some((Argument { operand, span }, &Parameter { ty: Some(ty), passing })) => {
                if matches!(passing, Passing::In | Passing::Constant) {
                    self.mismatch(*span, ty, operand.ty())
                } else {
                    self.wrong_type(*span, &self.describe(ty), operand.ty()).with_note(
                        "the function writes this argument, so it needs a variable of that type",
                    )
                }
            }
            _ => {
                let plural = if count == 1 { "" } else { "s" };
                self.error(format!("`{text}` takes {count} argument{plural}, not {}", given.len()))
            }
        };
        self.unit.relate(error, format!("`{text}` is declared here"), name.span)
    }
}
