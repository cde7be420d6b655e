//! Declarations and definitions of functions.

use spirula_base::Result;
use spirula_ir::{self as ir, ConstantKind, Exit, FunctionId, Mode, Value};
use spirula_spirv::{ExecutionMode, StorageClass};

use super::emit::{Body, Needs};
use super::intrinsics::SpirvInstruction;
use super::qualifiers::On;
use super::scope::Meaning;
use super::{Checker, Flags, Operand, Parameter, Passing, Place, Signature, Typed};
use crate::syntax::{self, Flag, Function, Name, Statement, Storage};
use crate::types::Type;
use crate::{extension as ext, limits};

pub struct Declared {
    pub name: Name,
    pub signature: Signature,
    /// Of each parameter.
    pub flags: Vec<Flags>,
    pub instruction: Option<SpirvInstruction>,
    pub definition: Option<Definition>,
}

pub struct Definition {
    pub function: ir::Function,
    pub needs: Needs,
    pub is_precise: bool,
}

impl Checker<'_> {
    pub(super) fn function(&mut self, function: &Function) -> Result<()> {
        let declared = match self.prototype(function) {
            Ok(declared) => declared,
            Err(error) if self.scopes.find(function.name.symbol).is_some() => return Err(error),
            Err(error) => return self.declare_or_fail(function.name, Err(error)),
        };
        let flags = declared.flags.clone();
        let id = self.overload(declared)?;
        self.entry_attributes(function)?;
        let Some(statements) = &function.body else { return Ok(()) };
        self.here = function.name.span;
        let earlier = &mut self.functions[id];
        if earlier.definition.is_some() || earlier.instruction.is_some() {
            let (first, text) = (earlier.name.span, self.text(function.name));
            let error = self.error(format!("`{text}` is defined twice with these parameters"));
            return Err(self.unit.relate(error, "the first is here", first));
        }
        (earlier.name, earlier.flags) = (function.name, flags);
        let result = Some(earlier.signature.result);
        let outer = std::mem::replace(&mut self.body, Body { result, ..Body::default() });
        let built = self.scoped(|this| this.define(id, function, statements));
        let Body { needs, is_precise, .. } = std::mem::replace(&mut self.body, outer);
        self.functions[id].definition = Some(Definition { function: built, needs, is_precise });
        Ok(())
    }

    fn prototype(&mut self, function: &Function) -> Result<Declared> {
        if !self.scopes.is_global() {
            return Err(self
                .unit
                .error(function.name.span, "a function cannot be declared inside another"));
        }
        let qualifiers = self.qualifiers(&function.qualifiers, On::Function)?;
        let result = self.resolve(&function.result)?;
        if self.traits(result).has_unsized || self.traits(result).has_tensor {
            return Err(self.unit.error(
                function.result.span,
                format!("a function cannot return {}", self.describe(result)),
            ));
        }
        let parameters = function.parameters.iter().map(|parameter| self.parameter(parameter));
        let (parameters, flags): (Vec<_>, _) = parameters.collect::<Result<_>>()?;
        if self.text(function.name) == "main" && (result != Type::Void || !parameters.is_empty()) {
            return Err(self
                .unit
                .error(function.name.span, "`main` must take nothing and return `void`"));
        }
        let signature = Signature { parameters, result, is_variadic: false };
        Ok(Declared {
            name: function.name,
            signature,
            flags,
            instruction: qualifiers.instruction,
            definition: None,
        })
    }

    fn parameter(&mut self, parameter: &syntax::Parameter) -> Result<(Parameter, Flags)> {
        let qualifiers = self.qualifiers(&parameter.qualifiers, On::Parameter)?;
        let base = self.resolve(&parameter.ty)?;
        let (ty, flags) = (self.with_dimensions(base, &parameter.dimensions)?, qualifiers.flags);
        let (traits, is_output) =
            (self.traits(ty), matches!(qualifiers.storage, Some(Storage::Out | Storage::InOut)));
        let problem = match ty {
            Type::Void => Some("be `void`"),
            _ if traits.has_unsized => Some("leave an array's length open"),
            _ if is_output && (traits.has_tensor || flags.has(Flag::Const)) => {
                Some("be both constant and an output")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(self
                .unit
                .error(parameter.ty.span, format!("a parameter cannot {problem}")));
        }
        let passing = match qualifiers.storage {
            _ if traits.has_tensor || flags.has(Flag::ByReference) => Passing::Place,
            _ if flags.has(Flag::Literal) => Passing::Constant,
            Some(Storage::Out) => Passing::Out,
            Some(Storage::InOut) => Passing::InOut,
            _ => Passing::In,
        };
        Ok((Parameter { ty: Some(ty), passing }, flags))
    }

    /// The function with these parameters, which is new unless it has been declared before.
    fn overload(&mut self, new: Declared) -> Result<FunctionId> {
        let name = new.name;
        self.here = name.span;
        if !matches!(self.scopes.meaning(name.symbol), Some(Meaning::Functions(_))) {
            self.declare(name, Meaning::Functions(Vec::new()))?;
        }
        let Some(Meaning::Functions(overloads)) = self.scopes.meaning_mut(name.symbol) else {
            unreachable!("the name has just been declared")
        };
        let types =
            |it: &Declared| it.signature.parameters.iter().map(|it| it.ty).collect::<Vec<_>>();
        let Some(&id) = overloads.iter().find(|&&id| types(&self.functions[id]) == types(&new))
        else {
            let (id, count) = (self.functions.push(new), overloads.len() as u64 + 1);
            overloads.push(id);
            return self.check(limits::OVERLOADS, count).map(|()| id);
        };
        if self.functions[id].signature == new.signature {
            return Ok(id);
        }
        let error = self
            .error("this differs from an earlier declaration only in its result or its qualifiers");
        Err(self.unit.relate(error, "the earlier one is here", self.functions[id].name.span))
    }

    fn entry_attributes(&mut self, function: &Function) -> Result<()> {
        for &name in &function.attributes {
            let (mode, extension) = match self.text(name) {
                "subgroup_uniform_control_flow" => {
                    (ExecutionMode::SubgroupUniformControlFlowKHR, ext::UNIFORM_CONTROL_FLOW)
                }
                "maximally_reconverges" => {
                    (ExecutionMode::MaximallyReconvergesKHR, ext::MAXIMAL_RECONVERGENCE)
                }
                text => {
                    self.report.warn(|| {
                        self.unit.error(name.span, format!("the attribute `{text}` is ignored"))
                    });
                    continue;
                }
            };
            self.unit.require(extension, "this attribute", name.span)?;
            let mode = Mode { mode, operands: Vec::new() };
            if !self.modes.contains(&mode) {
                self.modes.push(mode);
            }
        }
        Ok(())
    }

    fn define(
        &mut self,
        id: FunctionId,
        function: &Function,
        statements: &[Statement],
    ) -> ir::Function {
        let Declared { signature, flags, .. } = &self.functions[id];
        let (signature, flags, mut parameters) = (signature.clone(), flags.clone(), Vec::new());
        let result = self.lower(signature.result);
        let (body, ()) = self.region(|this| {
            for ((written, parameter), flags) in
                function.parameters.iter().zip(signature.parameters).zip(flags)
            {
                parameters.push(this.receive(parameter, flags, written.name));
            }
            this.statements(statements);
            // A path without a `return` is no error, and must not become one that cannot be taken.
            let undefined = (signature.result != Type::Void).then(|| {
                Value::Constant(this.context.constants.intern(result, ConstantKind::Undef))
            });
            this.leave(Exit::Return(undefined));
        });
        let text = self.text(function.name);
        if signature.result != Type::Void && !self.body.returns {
            let message = format!(
                "`{text}` must return {}, but has no `return`",
                self.describe(signature.result)
            );
            self.report.error(self.unit.error(function.name.span, message));
        }
        let locals = std::mem::take(&mut self.body.locals);
        ir::Function { name: Some(text.to_owned()), parameters, result, locals, body }
    }

    /// Declares a parameter. One that is only an input comes by value.
    fn receive(
        &mut self,
        Parameter { ty, passing }: Parameter,
        flags: Flags,
        name: Option<Name>,
    ) -> ir::Local {
        let ty = ty.expect("only built-in functions take any type");
        let (contents, by_value) =
            (self.lower(ty), matches!(passing, Passing::In | Passing::Constant));
        let class = if self.traits(ty).has_tensor {
            StorageClass::UniformConstant
        } else {
            StorageClass::Function
        };
        let id = if by_value { contents } else { self.context.types.pointer(class, contents) };
        let local = self.body.locals.types.push(id);
        let (Some(name), value) = (name, Value::Local(local)) else { return local };
        self.here = name.span;
        self.name_value(value, name);
        let operand = if by_value && flags.has(Flag::Const) && self.traits(ty).depth == 0 {
            self.body.nonuniform.extend(flags.has(Flag::NonUniform).then_some(value));
            Operand::Value(Typed { ty, value })
        } else {
            let place = if by_value {
                self.local(ty, Some(value), Vec::new())
            } else {
                Place::new(ty, value, class)
            };
            self.name_value(place.base, name);
            // On a reference, these are about the block and not about the copy of its address.
            let flags = if matches!(ty, Type::Reference(_)) && !flags.has(Flag::Const) {
                Flags::default()
            } else {
                flags
            };
            Operand::Place(Place { flags, declared: Some(name.span), ..place })
        };
        self.attempt(|this| this.declare(name, Meaning::Operand(operand)));
        local
    }

    /// The parameters and the result of a function that a built-in one is to call.
    pub fn callback(&mut self, id: FunctionId) -> Result<(Vec<Type>, Type)> {
        let Declared { name, signature, flags, .. } = &self.functions[id];
        let by_value = |(it, flags): (&Parameter, &Flags)| {
            it.ty.filter(|_| it.passing == Passing::In && flags.has(Flag::Const))
        };
        let Some(parameters) = signature.parameters.iter().zip(flags).map(by_value).collect()
        else {
            let error =
                self.error(format!("every parameter of `{}` must be `const in`", self.text(*name)));
            return Err(self.unit.relate(error, "it is declared here", name.span));
        };
        let result = signature.result;
        self.need_function(id);
        Ok((parameters, result))
    }
}
