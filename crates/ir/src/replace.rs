//! Walks a function, and puts substitutes in the place of some of its instructions.

use std::convert::Infallible;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use crate::{
    Builder, Context, Function, Instruction, Kind, Local, Operation, Region, TypeId, Value, Values,
};

/// Offers each instruction to `replace`, which either appends a substitute and returns its results,
/// or returns `None` to keep the instruction. An error leaves the function unfinished.
pub fn replace_instructions<E>(
    context: &mut Context,
    function: &mut Function,
    replace: impl FnMut(&mut Builder, &Instruction) -> Result<Option<Values>, E>,
) -> Result<(), E> {
    let builder = Builder::new(context, &mut function.locals);
    Walk { builder, replace, substitutes: FxHashMap::default() }.region(&mut function.body)
}

/// As [`replace_instructions`], for each operation with its result type. One that is kept is
/// folded if its arguments have become constant.
pub fn replace_operations(
    context: &mut Context,
    function: &mut Function,
    mut replace: impl FnMut(&mut Builder, &Operation, Option<TypeId>) -> Option<Values>,
) {
    let Ok(()) = try_replace_operations(context, function, |builder, operation, ty| {
        Ok::<_, Infallible>(replace(builder, operation, ty))
    });
}

pub(crate) fn try_replace_operations<E>(
    context: &mut Context,
    function: &mut Function,
    mut replace: impl FnMut(&mut Builder, &Operation, Option<TypeId>) -> Result<Option<Values>, E>,
) -> Result<(), E> {
    replace_instructions(context, function, |builder, instruction| {
        let Kind::Operation(operation) = &instruction.kind else { return Ok(None) };
        let ty = instruction.results.first().map(|&result| builder.locals.types[result]);
        let replaced = replace(builder, operation, ty)?;
        let folded = || Some(smallvec![Value::Constant(builder.context.fold(operation, ty?)?)]);
        Ok(replaced.or_else(folded))
    })
}

struct Walk<'a, F> {
    builder: Builder<'a>,
    replace: F,
    substitutes: FxHashMap<Local, Value>,
}

impl<E, F: FnMut(&mut Builder, &Instruction) -> Result<Option<Values>, E>> Walk<'_, F> {
    fn region(&mut self, region: &mut Region) -> Result<(), E> {
        let Region { instructions, mut exit } = std::mem::take(region);
        let outer = self.builder.open_region();
        for mut instruction in instructions {
            instruction.kind.operands_mut().for_each(|value| self.substitute(value));
            instruction.kind.regions_mut().try_for_each(|inner| self.region(inner))?;
            self.builder.location = instruction.location;
            match (self.replace)(&mut self.builder, &instruction)? {
                Some(results) => {
                    self.substitutes.extend(instruction.results.into_iter().zip(results))
                }
                None => self.builder.push(instruction),
            }
        }
        exit.operands_mut().iter_mut().for_each(|value| self.substitute(value));
        *region = self.builder.close_region(outer, exit);
        Ok(())
    }

    fn substitute(&self, value: &mut Value) {
        if let Some(&substitute) = value.local().and_then(|local| self.substitutes.get(&local)) {
            *value = substitute;
        }
    }
}
