//! Checks a function's tree: which values and labels are visible, and what exits carry.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirula_base::{Error, IndexVec, Location, Result};

use super::operation::Use;
use super::{Facts, require};
use crate::{
    Case, Context, Exit, Function, Instruction, Kind, Label, Local, Module, Region, Scalar, Type,
    TypeId, Value, limits,
};

type TypeList = SmallVec<[TypeId; 4]>;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    Hidden,
}

struct Checker<'a> {
    module: &'a Module,
    context: &'a Context,
    facts: &'a Facts,
    function: &'a Function,
    states: IndexVec<Local, State>,
    /// The enclosing loops and scopes, with their results.
    enclosing: Vec<(Label, &'a [Local])>,
    labels: FxHashSet<Label>,
    /// The instruction to blame.
    location: Location,
}

/// Comes before any other walk, to bound the stack that they need.
pub(super) fn check_depth(context: &Context, region: &Region, depth: u64) -> Result<()> {
    for instruction in &region.instructions {
        for inner in instruction.kind.regions() {
            let checked = limits::NESTING.check(depth + 1);
            checked.map_err(|error| context.locate(error, instruction.location))?;
            check_depth(context, inner, depth + 1)?;
        }
    }
    Ok(())
}

pub(super) fn check(module: &Module, facts: &Facts, function: &Function) -> Result<()> {
    let mut checker = Checker {
        module,
        context: &module.context,
        facts,
        function,
        states: function.locals.types.table(State::Undefined),
        enclosing: Vec::new(),
        labels: FxHashSet::default(),
        location: function.location(),
    };
    checker.function().map_err(|error| module.context.locate(error, checker.location))
}

impl<'a> Checker<'a> {
    fn function(&mut self) -> Result<()> {
        let function = self.function;
        if self.context.types[function.result] != Type::Void {
            self.facts.check_value(self.context, function.result)?;
        }
        require!(!matches!(function.body.exit, Exit::Yield(_)), "a function's body cannot yield");
        self.define(&function.parameters)?;
        self.region(&function.body, &[])
    }

    fn define(&mut self, locals: &[Local]) -> Result<()> {
        for &local in locals {
            require!(self.states[local] == State::Undefined, "{local:?} is defined twice");
            self.states[local] = State::Visible;
            self.facts.check_value(self.context, self.function.locals.types[local])?;
        }
        Ok(())
    }

    fn hide(&mut self, locals: &[Local]) {
        locals.iter().for_each(|&local| self.states[local] = State::Hidden);
    }

    fn types(&self, values: impl Iterator<Item = Value>) -> Result<TypeList> {
        let type_of = |value: Value| {
            let is_visible =
                value.local().is_none_or(|it| self.states.get(it) == Some(&State::Visible));
            require!(is_visible, "{value:?} is used where it is not defined");
            Ok(self.function.locals.type_of(self.context, value))
        };
        values.map(type_of).collect()
    }

    fn local_types(&self, locals: &[Local]) -> TypeList {
        locals.iter().map(|&local| self.function.locals.types[local]).collect()
    }

    /// The types that a function gives: none or one.
    fn results_of(&self, function: &Function) -> TypeList {
        [function.result].into_iter().filter(|&ty| self.context.types[ty] != Type::Void).collect()
    }

    fn expect(&self, what: &str, needed: &[TypeId], given: &[TypeId]) -> Result<()> {
        let list = |types| self.context.describe_all(types);
        require!(needed == given, "{what} must be {}, not {}", list(needed), list(given));
        Ok(())
    }

    /// `yields` are the locals that a yield from the region sets.
    fn region(&mut self, region: &'a Region, yields: &[Local]) -> Result<()> {
        for instruction in &region.instructions {
            self.location = instruction.location;
            self.instruction(instruction)?;
            self.regions(instruction)?;
            self.location = instruction.location;
            self.define(&instruction.results)?;
        }
        self.exit(&region.exit, yields)?;
        region.instructions.iter().for_each(|instruction| self.hide(&instruction.results));
        Ok(())
    }

    fn regions(&mut self, instruction: &'a Instruction) -> Result<()> {
        let results = &instruction.results[..];
        let (label, body, parameters, yields) = match &instruction.kind {
            Kind::Loop { label, body, parameters, .. } => {
                (*label, body, &parameters[..], &parameters[..])
            }
            Kind::Scope { label, body } => (*label, body, &[][..], results),
            kind => return kind.regions().try_for_each(|region| self.region(region, results)),
        };
        require!(self.labels.insert(label), "{label:?} names two constructs");
        self.enclosing.push((label, results));
        self.define(parameters)?;
        self.region(body, yields)?;
        self.hide(parameters);
        self.enclosing.pop();
        Ok(())
    }

    #[inline(never)]
    fn exit(&self, exit: &Exit, yields: &[Local]) -> Result<()> {
        let given = self.types(exit.operands().iter().copied())?;
        match exit {
            Exit::Yield(_) => self.expect("the values yielded", &self.local_types(yields), &given),
            Exit::Break(label, _) => {
                let target = self.enclosing.iter().rfind(|(enclosing, _)| enclosing == label);
                let stray = || Error::invalid(format!("a break from {label:?} is outside it"));
                let needed = self.local_types(target.ok_or_else(stray)?.1);
                self.expect("the values of a break", &needed, &given)
            }
            Exit::Return(_) => {
                self.expect("the value returned", &self.results_of(self.function), &given)
            }
            Exit::Unreachable => Ok(()),
        }
    }

    /// Everything but the regions.
    #[inline(never)]
    fn instruction(&self, instruction: &Instruction) -> Result<()> {
        let (context, types) = (self.context, &self.types(instruction.kind.operands())?[..]);
        let results = self.local_types(&instruction.results);
        match &instruction.kind {
            Kind::Operation(_) | Kind::Opaque(_) if results.len() > 1 => {
                require!(false, "an operation has at most one result");
            }
            Kind::Operation(operation) => {
                let result = results.first().copied();
                Use { context, facts: self.facts, operation, types, result }.check()?;
            }
            Kind::Call { function, .. } => {
                let callee = &self.module.functions[*function];
                let parameters = callee.parameters.iter().map(|&it| callee.locals.types[it]);
                self.expect("this call's arguments", &parameters.collect::<TypeList>(), types)?;
                self.expect("this call's result", &self.results_of(callee), &results)?;
            }
            Kind::If { .. } => require!(
                context.types[types[0]] == Type::Bool,
                "a condition must be a bool, not {}",
                context.describe(types[0])
            ),
            Kind::Switch { cases, .. } => self.cases(types[0], cases)?,
            Kind::Loop { parameters, .. } => {
                self.expect("a loop's initial values", &self.local_types(parameters), types)?;
            }
            Kind::Scope { .. } | Kind::Opaque(_) => {}
        }
        Ok(())
    }

    fn cases(&self, selector: TypeId, cases: &[Case]) -> Result<()> {
        let Type::Int { bits, .. } = self.context.types[selector] else {
            let ty = self.context.describe(selector);
            return Err(Error::invalid(format!(
                "a switch's selector must be an integer, not {ty}"
            )));
        };
        let mut seen = FxHashSet::default();
        for &value in cases.iter().flat_map(|case| &case.values) {
            require!(value <= Scalar::Int(bits).mask(), "the case {value} needs over {bits} bits");
            require!(seen.insert(value), "this switch has two cases for {value}");
        }
        Ok(())
    }
}
