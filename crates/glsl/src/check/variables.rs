//! Declarations of variables and constants.

use spirula_base::Result;
use spirula_ir::{
    ConstantId, ConstantKind, Decorated, Global, GlobalId, Kind, Op, Operation, Size, Value,
};
use spirula_spirv::StorageClass;

use super::lower::Layout;
use super::qualifiers::{On, Qualifiers};
use super::scope::Meaning;
use super::{Checker, Operand, Place, Typed};
use crate::extension as ext;
use crate::syntax::{Declarator, Expr, ExprKind, Flag, Name, Storage, Variables};
use crate::types::Type;

impl Checker<'_> {
    pub(super) fn variables(&mut self, variables: &Variables) -> Result<()> {
        let on = if self.scopes.is_global() { On::Global } else { On::Local };
        let common = (self.qualifiers(&variables.qualifiers, on))
            .and_then(|qualifiers| Ok((qualifiers, self.resolve(&variables.ty)?)));
        for declarator in &variables.declarators {
            self.attempt(|this| {
                let (qualifiers, base) = match &common {
                    Ok(common) => common,
                    Err(error) => return this.declare_or_fail(declarator.name, Err(error.clone())),
                };
                if this.gives_length(*base, declarator)? {
                    return Ok(());
                }
                let operand = this.variable(qualifiers, *base, declarator);
                this.declare_or_fail(declarator.name, operand.map(Meaning::Operand))
            });
        }
        common.map(drop)
    }

    /// Whether this declares an array again, to give it the length that it lacked.
    fn gives_length(&mut self, base: Type, declarator: &Declarator) -> Result<bool> {
        let name = declarator.name;
        let earlier = self
            .scopes
            .find(name.symbol)
            .filter(|_| self.scopes.is_global() && declarator.initializer.is_none());
        let Some((&Some(needed), first)) = earlier
            .and_then(|it| Some((self.found.implicit_sizes.get(&it.declared)?, it.declared)))
        else {
            return Ok(false);
        };
        let ty = self.with_dimensions(base, &declarator.dimensions)?;
        let (
            Type::Array(element, Some(Size::Fixed(length))),
            Some(Meaning::Operand(Operand::Place(place))),
        ) = (ty, self.scopes.meaning_mut(name.symbol))
        else {
            return Ok(false);
        };
        if !matches!(place.ty, Type::Array(old, _) if old == element) || needed > length {
            return Ok(false);
        }
        (place.ty, place.is_implicit) = (ty, false);
        self.found.implicit_sizes.insert(first, Some(length));
        Ok(true)
    }

    fn variable(
        &mut self,
        qualifiers: &Qualifiers,
        base: Type,
        declarator: &Declarator,
    ) -> Result<Operand> {
        let (name, is_const) = (declarator.name, qualifiers.flags.has(Flag::Const));
        self.here = name.span;
        let mut ty = self.with_dimensions(base, &declarator.dimensions)?;
        self.here = name.span;
        let class = self.class_of(qualifiers, ty)?;
        let code_before = self.body.instructions.len();
        let initial = match &declarator.initializer {
            Some(initializer) => self.initial_value(initializer, class, ty, is_const)?,
            None => None,
        };
        (ty, self.here) = (initial.map_or(ty, |it| it.ty), name.span);
        if is_const {
            let initial = initial.ok_or_else(|| self.error("a constant needs an initializer"))?;
            if let Some(operand) = self.named_constant(qualifiers, name, initial, code_before)? {
                self.name_value(initial.value, name);
                return Ok(operand);
            }
        }
        let is_implicit =
            self.size_implicitly(&mut ty, name, class == StorageClass::UniformConstant)?;
        let mut place = match class {
            StorageClass::Function => {
                self.local(ty, initial.map(|it| it.value), qualifiers.decorations.clone())
            }
            _ => self.initialized_global(qualifiers, name, class, ty, initial)?,
        };
        self.name_value(place.base, name);
        place.flags = place.flags.union(qualifiers.flags);
        (place.declared, place.is_implicit) = (Some(name.span), is_implicit);
        Ok(Operand::Place(place))
    }

    /// Reports a wrong initializer and gives nothing, if the variable is still of use in checking
    /// what follows.
    fn initial_value(
        &mut self,
        initializer: &Expr,
        class: StorageClass,
        ty: Type,
        is_const: bool,
    ) -> Result<Option<Typed>> {
        let is_null = matches!(&initializer.kind, ExprKind::List(items) if items.is_empty());
        let refusal = |message| self.unit.error(initializer.span, message);
        match class {
            StorageClass::Function | StorageClass::Private => {}
            StorageClass::Workgroup if is_null => {}
            StorageClass::Workgroup => {
                let error = refusal("shared memory can only start as zero");
                return Err(error.with_help("write `= {}`, with GL_EXT_null_initializer"));
            }
            _ => return Err(refusal("this variable cannot have an initializer")),
        }
        let outer = std::mem::replace(&mut self.wants_constant, class == StorageClass::Private);
        let value = self.initializer(initializer, ty);
        self.wants_constant = outer;
        match value {
            Err(error) if !is_const && !self.traits(ty).has_unsized => {
                self.report.error(error);
                Ok(None)
            }
            value => value.map(Some),
        }
    }

    fn class_of(&mut self, qualifiers: &Qualifiers, ty: Type) -> Result<StorageClass> {
        let (traits, is_const) = (self.traits(ty), qualifiers.flags.has(Flag::Const));
        let problem = match qualifiers.storage {
            _ if ty == Type::Void => "a variable cannot be `void`",
            _ if qualifiers.constant_id.is_some() && !(is_const && ty.is_scalar()) => {
                "only a `const` scalar can have a `constant_id`"
            }
            Some(_) if is_const => "a constant cannot have a storage qualifier",
            Some(Storage::Uniform) if traits.has_tensor => {
                return Ok(StorageClass::UniformConstant);
            }
            _ if traits.has_tensor => "a tensor must be `uniform`, or a parameter",
            _ if qualifiers.class.is_some() => {
                return Ok(qualifiers.class.unwrap_or(StorageClass::Private));
            }
            Some(Storage::Uniform | Storage::Buffer) => {
                let error = self.error("in Vulkan, this variable must be in a block");
                return Err(error.with_help(
                    "write `layout(push_constant) uniform Name { ... };`, or give a `binding`",
                ));
            }
            _ if qualifiers.binding.or(qualifiers.set).is_some() => {
                "only a block or a tensor can have a binding"
            }
            None if qualifiers.flags.is_about_memory()
                && !matches!(self.parts.innermost(ty), Type::Reference(_)) =>
            {
                "memory qualifiers are for buffers, tensors and shared memory"
            }
            Some(Storage::Shared) if traits.has_private => "shared memory cannot hold this type",
            Some(Storage::Shared) => return Ok(StorageClass::Workgroup),
            Some(Storage::In) if !qualifiers.decorations.is_empty() => {
                return Ok(StorageClass::Input);
            }
            Some(_) => {
                let error = self.unit.unsupported(self.here, "inputs and outputs are");
                return Err(error.with_note("spirula compiles compute shaders, which have none"));
            }
            None if self.scopes.is_global() => return Ok(StorageClass::Private),
            None => return Ok(StorageClass::Function),
        };
        Err(self.error(problem))
    }

    /// Gives nothing if the constant has to be kept in a variable.
    fn named_constant(
        &mut self,
        qualifiers: &Qualifiers,
        name: Name,
        mut initial: Typed,
        code_before: usize,
    ) -> Result<Option<Operand>> {
        if let Some(id) = qualifiers.constant_id {
            initial.value = Value::Constant(self.specialization_constant(id, name, initial)?);
        }
        let Some(constant) = initial.value.constant() else {
            // SPIR-V specializes few operations on floats, so the others wait for run time.
            let only_computes = |kind: &Kind| {
                matches!(kind, Kind::Operation(it) if it.op != Op::Load && !it.arguments.is_empty())
                    || matches!(kind, Kind::Operation(it) if self.is_constant_variable(it.arguments.first()))
            };
            if self.scopes.is_global()
                && !self.body.instructions[code_before..].iter().all(|it| only_computes(&it.kind))
            {
                let error =
                    self.error("outside a function, a constant needs a constant expression");
                return Err(error.with_help("remove `const`"));
            }
            let stays_visible = !self.scopes.is_global() && self.body.hoisted.is_none();
            let is_plain =
                self.traits(initial.ty).depth == 0 && !qualifiers.flags.has(Flag::NonUniform);
            return Ok((stays_visible && is_plain).then_some(initial.into()));
        };
        if matches!(
            self.context.constants[constant].kind,
            ConstantKind::Spec { .. } | ConstantKind::Operation { .. }
        ) {
            let text = self.text(name);
            self.context.constants.names.entry(constant).or_insert_with(|| text.to_owned());
        }
        if let Type::Array(..) = initial.ty {
            self.table_names.entry(constant).or_insert(name);
        }
        if self.scopes.is_global() && !self.options.optimize {
            self.context.constants.declared.push(constant);
        }
        Ok(Some(initial.into()))
    }

    /// A value keeps the first name that it gets.
    pub fn name_value(&mut self, value: Value, name: Name) {
        if let Value::Local(local) = value {
            let text = self.text(name).to_owned();
            self.body.locals.names.entry(local).or_insert(text);
        }
    }

    fn is_constant_variable(&self, pointer: Option<&Value>) -> bool {
        matches!(pointer, Some(Value::Global(global)) if self.interface.late_constants.contains(global))
    }

    fn specialization_constant(
        &mut self,
        id: u32,
        name: Name,
        initial: Typed,
    ) -> Result<ConstantId> {
        let default = initial.value.bits(&self.context).ok_or_else(|| {
            self.error("a specialization constant's default must be known when compiling")
        })?;
        if let Some(earlier) = self.interface.constant_ids.insert(id, name.span) {
            let error = self.error(format!("two constants have the `constant_id` {id}"));
            return Err(self.unit.relate(error, "the first is here", earlier));
        }
        let ty = self.lower(initial.ty);
        Ok(self.context.constants.intern(ty, ConstantKind::Spec { id, default }))
    }

    /// Fixes an open length from the indices that the last walk met. Says whether it is still to be
    /// found. An array of resources that is indexed by a variable stays open.
    pub(super) fn size_implicitly(
        &mut self,
        ty: &mut Type,
        name: Name,
        is_resource: bool,
    ) -> Result<bool> {
        let Type::Array(element, count) = *ty else { return Ok(false) };
        let is_inner_open =
            !self.is_block(self.parts[element]) && self.traits(self.parts[element]).has_unsized;
        if is_inner_open
            || count.is_none() && !is_resource && (self.unit.is_es || !self.scopes.is_global())
        {
            return Err(self.error("this array needs a length, or an initializer"));
        }
        match self.assumed.implicit_sizes.get(&name.span) {
            _ if count.is_some() => Ok(false),
            Some(length) => {
                *ty = Type::Array(element, length.map(Size::Fixed));
                Ok(false)
            }
            None => Ok(self.found.implicit_sizes.insert(name.span, Some(1)).is_none()),
        }
    }

    /// A new variable of the function.
    pub(super) fn local(
        &mut self,
        ty: Type,
        initial: Option<Value>,
        decorations: Vec<Decorated>,
    ) -> Place {
        let is_hoisted = self.body.hoisted.is_some();
        let arguments = initial.filter(|_| !is_hoisted).into_iter().collect();
        let variable =
            Operation { arguments, decorations, ..Operation::new(Op::Variable, &[], &[]) };
        let contents = self.lower(ty);
        let pointer = self.context.types.pointer(StorageClass::Function, contents);
        let base = self.compute(variable, pointer);
        if let Some(hoisted) = &mut self.body.hoisted {
            hoisted.extend(self.body.instructions.pop());
            initial
                .into_iter()
                .for_each(|value| _ = self.op(Op::Store, Type::Void, &[base, value]));
        }
        Place::new(ty, base, StorageClass::Function)
    }

    pub(super) fn global(
        &mut self,
        name: &str,
        class: StorageClass,
        ty: Type,
        layout: Option<Layout>,
    ) -> (GlobalId, Place) {
        let contents = self.lower_in(ty, layout).id;
        let (pointer, location) = (self.context.types.pointer(class, contents), self.location());
        let id = self.context.globals.push(Global {
            name: (!name.is_empty()).then(|| name.to_owned()),
            ty: pointer,
            initializer: None,
            descriptor: None,
            decorations: Vec::new(),
            location,
        });
        (id, Place { layout, ..Place::new(ty, Value::Global(id), class) })
    }

    /// A variable that the IR knows nothing of, which holds a built-in input.
    pub fn input_variable(&mut self, name: &str, ty: Type, built_in: Decorated) -> Place {
        let is_it =
            |(_, global): &(GlobalId, &Global)| global.decorations.first() == Some(&built_in);
        if let Some((id, _)) = self.context.globals.iter().find(is_it) {
            return Place::new(ty, Value::Global(id), StorageClass::Input);
        }
        let (id, place) = self.global(name, StorageClass::Input, ty, None);
        self.context.globals[id].decorations.push(built_in);
        place
    }

    fn initialized_global(
        &mut self,
        qualifiers: &Qualifiers,
        name: Name,
        class: StorageClass,
        ty: Type,
        initial: Option<Typed>,
    ) -> Result<Place> {
        let (id, place) = self.global(self.text(name), class, ty, None);
        self.interface.declared.insert(id);
        self.context.globals[id].decorations = qualifiers.decorations.clone();
        match class {
            StorageClass::UniformConstant => self.bind(id, qualifiers)?,
            StorageClass::Workgroup => self.share(None)?,
            _ if qualifiers.binding.is_some() => self.bind(id, qualifiers)?,
            _ => {}
        }
        if qualifiers.flags.has(Flag::Const) {
            self.interface.late_constants.insert(id);
        }
        match initial.map(|it| it.value) {
            Some(Value::Constant(constant)) => {
                self.context.globals[id].initializer = Some(constant)
            }
            Some(value) => _ = self.op(Op::Store, Type::Void, &[place.base, value]),
            None => {}
        }
        Ok(place)
    }

    pub(super) fn null(&mut self, ty: Type) -> Result<Typed> {
        self.unit.require(ext::NULL_INITIALIZER, "an empty initializer", self.here)?;
        let traits = self.traits(ty);
        if traits.has_unsized || matches!(ty, Type::Reference(_)) {
            return Err(
                self.error(format!("{} cannot have an empty initializer", self.describe(ty)))
            );
        }
        let id = self.lower(ty);
        Ok(Typed { ty, value: Value::Constant(self.context.null(id)) })
    }
}
