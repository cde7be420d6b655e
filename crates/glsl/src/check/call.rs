//! Calls, and the passing of their arguments.

use spirula_base::Result;
use spirula_ir::{FunctionId, Kind, Region, Value};
use spirula_spirv::StorageClass;

use super::overload::Callee;
use super::scope::Meaning;
use super::{Checker, Operand, Place, Typed};
use crate::builtins::{self, Row};
use crate::syntax::{Expr, Flag, Name};
use crate::types::Type;
use crate::unit::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    In,
    /// An input that must be a constant expression.
    Constant,
    Out,
    InOut,
    /// The variable itself, not a copy.
    Place,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Parameter {
    /// `None` takes anything.
    pub ty: Option<Type>,
    pub passing: Passing,
}

#[derive(Clone, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
    pub is_variadic: bool,
}

pub struct Argument {
    /// A place if the parameter is an output or takes one, and otherwise not.
    pub operand: Operand,
    pub span: Span,
}

/// A call of a built-in function, with its inputs converted.
pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<Argument>,
    pub result: Type,
}

impl Call<'_> {
    pub fn ty(&self, index: usize) -> Type {
        self.arguments[index].operand.ty()
    }

    pub fn span(&self, index: usize) -> Span {
        self.arguments[index].span
    }

    pub fn typed(&self, index: usize) -> Typed {
        match self.arguments[index].operand {
            Operand::Value(value) => value,
            _ => unreachable!("argument {index} of {} is passed by value", self.name),
        }
    }

    pub fn value(&self, index: usize) -> Value {
        self.typed(index).value
    }

    /// The arguments from `first` on.
    pub fn values(&self, first: usize) -> Vec<Value> {
        (first..self.arguments.len()).map(|index| self.value(index)).collect()
    }

    pub fn place(&self, index: usize) -> &Place {
        match &self.arguments[index].operand {
            Operand::Place(place) => place,
            _ => unreachable!("argument {index} of {} is passed as a place", self.name),
        }
    }
}

impl Checker<'_> {
    pub(super) fn call(&mut self, name: Name, arguments: &[Expr], span: Span) -> Result<Typed> {
        let own = match self.scopes.meaning(name.symbol) {
            Some(&Meaning::Type(ty)) => return self.construct(ty, arguments, span),
            Some(Meaning::Functions(overloads)) => overloads.clone(),
            Some(_) => return Err(self.misused(name, "function")),
            None => Vec::new(),
        };
        let forms = self.catalog.forms(name.symbol, self.text(name));
        if own.is_empty() && forms.is_empty() {
            return Err(self.misused(name, "function"));
        }
        // An argument is read before the next is evaluated, but only the overload says if it is read.
        let mut evaluated = Vec::with_capacity(arguments.len());
        for argument in arguments {
            let (code, operand) = self.region(|this| this.operand(argument));
            evaluated.push((code, Argument { operand: operand?, span: argument.span }));
        }
        self.here = name.span;
        let types: Vec<_> = evaluated.iter().map(|(_, argument)| argument.operand.ty()).collect();
        let mut candidates: Vec<_> =
            own.iter().map(|&id| (Callee::Own(id), self.functions[id].signature.clone())).collect();
        let is_available = |row: &Row| own.is_empty() || self.unit.has(row.extensions, span);
        for form in forms.iter().filter(|form| is_available(&form.row)) {
            candidates.extend(
                form.instances(&types, self.unit.is_es).map(|it| (Callee::BuiltIn(form.row), it)),
            );
        }
        let Some((callee, signature)) = self.choose(candidates, &types)? else {
            if let Some(form) = forms.first().filter(|_| own.is_empty()) {
                self.unit.require(
                    form.row.extensions,
                    format_args!("`{}`", self.text(name)),
                    name.span,
                )?;
            }
            return Err(self.no_overload(name, &own, &evaluated));
        };
        if let Callee::BuiltIn(row) = callee {
            self.unit.require(row.extensions, format_args!("`{}`", self.text(name)), name.span)?;
            self.forgive_reads(&mut evaluated, &signature);
        }
        let arguments = self.pass(evaluated, &signature)?;
        self.here = span;
        let call = Call { name: self.text(name), arguments, result: signature.result };
        match callee {
            Callee::Own(id) => self.call_own(id, &signature, &call),
            Callee::BuiltIn(row) => builtins::lower(self, row, &call),
        }
    }

    /// glslang lets a built-in function read `writeonly` memory, and shaders have come to do so.
    fn forgive_reads(&mut self, evaluated: &mut [(Region, Argument)], signature: &Signature) {
        for ((_, argument), parameter) in evaluated.iter_mut().zip(&signature.parameters) {
            if let (Operand::Place(place), Passing::In) = (&mut argument.operand, parameter.passing)
                && let Err(error) = self.check_readable(place, argument.span)
            {
                self.report.warn(|| error);
                place.flags = place.flags.without(Flag::WriteOnly);
            }
        }
    }

    fn pass(
        &mut self,
        evaluated: Vec<(Region, Argument)>,
        signature: &Signature,
    ) -> Result<Vec<Argument>> {
        let mut arguments = Vec::with_capacity(evaluated.len());
        for (index, (code, Argument { operand, span })) in evaluated.into_iter().enumerate() {
            self.inline(code);
            self.here = span;
            let operand = match (signature.parameters.get(index), operand) {
                (Some(&parameter), operand) => self.pass_as(parameter, operand, span)?,
                // Only the arguments that a signature leaves open can be functions and strings.
                (None, operand @ (Operand::Function(_) | Operand::String(_))) => operand,
                (None, operand) => self.load(operand, span)?.into(),
            };
            arguments.push(Argument { operand, span });
        }
        Ok(arguments)
    }

    fn pass_as(&mut self, parameter: Parameter, operand: Operand, span: Span) -> Result<Operand> {
        match parameter.passing {
            Passing::Out | Passing::InOut => self.target(operand, span).map(Operand::Place),
            Passing::Place => match operand {
                Operand::Place(Place { swizzle: None, .. }) => Ok(operand),
                _ => Err(self.error("this must be a variable, or a part of one")),
            },
            Passing::In | Passing::Constant => {
                let value = self.load(operand, span)?;
                let value = self.coerce(value, parameter.ty.unwrap_or(value.ty), span)?;
                if parameter.passing == Passing::Constant && value.value.constant().is_none() {
                    return Err(self.error("this argument must be a constant expression"));
                }
                Ok(value.into())
            }
        }
    }

    /// Outputs go through variables of their own, and are copied back after the call.
    fn call_own(
        &mut self,
        function: FunctionId,
        signature: &Signature,
        call: &Call,
    ) -> Result<Typed> {
        let instruction = self.functions[function].instruction.clone();
        let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
        for (index, &Parameter { ty, passing }) in signature.parameters.iter().enumerate() {
            arguments.push(match passing {
                Passing::In | Passing::Constant => call.value(index),
                Passing::Place
                    if instruction.is_some()
                        || call.place(index).class == StorageClass::UniformConstant =>
                {
                    self.pointer(call.place(index))
                }
                Passing::Out | Passing::InOut | Passing::Place => {
                    let place = Operand::Place(call.place(index).clone());
                    let initial = (passing != Passing::Out)
                        .then(|| self.load(place, call.span(index)))
                        .transpose()?;
                    let copy = self.local(
                        ty.unwrap_or(call.ty(index)),
                        initial.map(|it| it.value),
                        Vec::new(),
                    );
                    if let Value::Local(local) = copy.base {
                        self.body.locals.names.insert(local, "parameter".into());
                    }
                    outputs.push((index, copy.clone()));
                    copy.base
                }
            });
        }
        let result = match instruction {
            Some(instruction) => self.call_instruction(&instruction, signature, &arguments)?,
            None => {
                self.need_function(function);
                self.add(Kind::Call { function, arguments: arguments.into() }, signature.result)
            }
        };
        for (index, copy) in outputs {
            let value = self.read(&copy)?;
            self.assign(call.place(index), value, call.span(index))?;
        }
        Ok(result)
    }
}
