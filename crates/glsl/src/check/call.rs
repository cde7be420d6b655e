//! Calls: choosing among overloads, and passing arguments.

use smallvec::SmallVec;
use spirula_base::{Error, Result};
use spirula_ir::{FunctionId, Kind, Region, Value};
use spirula_spirv::StorageClass;

use super::scope::Meaning;
use super::{Checker, Operand, Place, Typed};
use crate::builtins::{self, Row};
use crate::syntax::{Expr, Flag, Name};
use crate::types::Type;
use crate::unit::Span;

/// How many overloads an error lists.
const LISTED: usize = 6;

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

#[derive(Clone, Copy)]
enum Callee {
    Own(FunctionId),
    BuiltIn(Row),
}

type Distances = SmallVec<[u32; 4]>;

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
        }
        if let Callee::BuiltIn(_) = callee {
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

    fn distance_to(&self, given: Type, parameter: Parameter) -> Option<u32> {
        let Some(ty) = parameter.ty else { return Some(0) };
        match parameter.passing {
            Passing::In | Passing::Constant => self.distance(given, ty),
            Passing::Out => self.distance(ty, given),
            Passing::InOut | Passing::Place => (given == ty).then_some(0),
        }
    }

    /// The overload that no other fits better in any argument.
    fn choose(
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

    fn no_overload(
        &mut self,
        name: Name,
        own: &[FunctionId],
        given: &[(Region, Argument)],
    ) -> Error {
        let text = self.text(name);
        if let [only] = *own {
            let (parameters, declared) =
                (&self.functions[only].signature.parameters, self.functions[only].name.span);
            let mut pairs = given.iter().map(|(_, argument)| argument).zip(parameters);
            let error = match pairs
                .find(|&(argument, &it)| self.distance_to(argument.operand.ty(), it).is_none())
            {
                Some((argument, &Parameter { ty: Some(ty), passing }))
                    if given.len() == parameters.len() =>
                {
                    let (span, found) = (argument.span, argument.operand.ty());
                    match passing {
                        Passing::In | Passing::Constant => self.mismatch(span, ty, found),
                        _ => (self.wrong_type(span, &self.describe(ty), found))
                            .with_note("the function writes this argument, so it needs a variable of that type"),
                    }
                }
                _ => {
                    let (count, plural) =
                        (parameters.len(), if parameters.len() == 1 { "" } else { "s" });
                    self.error(format!(
                        "`{text}` takes {count} argument{plural}, not {}",
                        given.len()
                    ))
                }
            };
            return self.unit.relate(error, format!("`{text}` is declared here"), declared);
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
            let operand =
                match (signature.parameters.get(index).map(|it| (it.passing, it.ty)), operand) {
                    // A function or a string can only be among the arguments that a signature leaves open.
                    (None, operand @ (Operand::Function(_) | Operand::String(_))) => operand,
                    (Some((Passing::Out | Passing::InOut, _)), operand) => {
                        Operand::Place(self.target(operand, span)?)
                    }
                    (Some((Passing::Place, _)), Operand::Place(place))
                        if place.swizzle.is_none() =>
                    {
                        Operand::Place(place)
                    }
                    (Some((Passing::Place, _)), _) => {
                        return Err(self.error("this must be a variable, or a part of one"));
                    }
                    (parameter, operand) => {
                        let value = self.load(operand, span)?;
                        let value = self.coerce(
                            value,
                            parameter.and_then(|it| it.1).unwrap_or(value.ty),
                            span,
                        )?;
                        if matches!(parameter, Some((Passing::Constant, _)))
                            && value.value.constant().is_none()
                        {
                            return Err(self.error("this argument must be a constant expression"));
                        }
                        Operand::Value(value)
                    }
                };
            arguments.push(Argument { operand, span });
        }
        Ok(arguments)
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
