//! Picks an entry point, fixes the specialization constants, and keeps only what is then used.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Error, Index, IndexVec, Place, Result};
use spirula_spirv::StorageClass;

use crate::reach::{Item, Reach};
use crate::{
    ConstantId, ConstantKind, Context, EntryPoint, Function, FunctionId, Global, GlobalId, Kind,
    Mode, Module, Op, Opaque, OpaqueOperand, Operation, Region, Size, Specialization, Struct,
    StructId, Type, TypeId, Value, limits, verify::Facts,
};

/// Copies items from one context into a new one.
struct Copier<'a> {
    old: &'a Context,
    new: Context,
    /// Of the new types.
    facts: Facts,
    choices: &'a Specialization,
    modes: &'a [Mode],
    /// Whether a size that is out of range stays symbolic, instead of being an error.
    is_lenient: bool,
    /// The specialization constants to fix, if not all.
    fixed: Option<&'a FxHashSet<u32>>,
    /// In the operations on constants so far.
    scalars: u64,
    types: FxHashMap<TypeId, TypeId>,
    structs: FxHashMap<StructId, StructId>,
    constants: FxHashMap<ConstantId, ConstantId>,
    globals: FxHashMap<GlobalId, GlobalId>,
    functions: FxHashMap<FunctionId, FunctionId>,
}

impl Module {
    /// The verified module of one entry point of this verified one. As in Vulkan, a value for a
    /// constant that the module lacks is ignored.
    pub fn specialize(&self, choices: &Specialization) -> Result<Self> {
        self.specialized(choices, None).map_err(|error| error.at(self.file()))
    }

    /// As [`Self::specialize`] for the constants with the `fixed` ids. The host can still set the
    /// others, and it still finds every buffer that the module declares.
    pub fn specialize_some(
        &self,
        choices: &Specialization,
        fixed: &FxHashSet<u32>,
    ) -> Result<Self> {
        self.specialized(choices, Some(fixed)).map_err(|error| error.at(self.file()))
    }

    /// A module of one entry point, verified, and without what a rewrite has left unused.
    pub fn pruned(&self) -> Result<Self> {
        self.specialize_some(&Specialization::default(), &FxHashSet::default())
    }

    /// The file that the module was read from, for an error that has no better place.
    pub fn file(&self) -> Option<Place> {
        self.context.sources.values().next().map(|source| Place::file(&source.name))
    }

    fn specialized(
        &self,
        choices: &Specialization,
        fixed: Option<&FxHashSet<u32>>,
    ) -> Result<Self> {
        let entry = self.entry_point(choices.entry.as_deref())?;
        let mut used = self.callees_first([entry.function])?;
        used.sort_unstable();
        let copier = Copier { fixed, ..Copier::new(&self.context, choices, &entry.modes, &used) };
        let mut reach = Reach::new(&self.context);
        for global in self.context.globals.ids().filter(|_| fixed.is_some()) {
            if matches!(
                self.context.contents(global).0,
                StorageClass::Uniform | StorageClass::StorageBuffer
            ) {
                reach.add(Item::Global(global), Default::default())?;
            }
        }
        let mut module = self.copy(copier, reach, &[entry], &used)?;
        share_initializer(&self.context, &mut module.context);
        module.verify().map(|()| module)
    }

    /// The whole module with its constants fixed, to describe it rather than to run it: every
    /// entry point, function and global stays, and a size that is out of range stays symbolic.
    pub fn with_constants(&self, choices: &Specialization) -> Result<Self> {
        let context = &self.context;
        let opaque = context.types.iter().filter(|(_, ty)| matches!(ty, Type::Opaque(_)));
        let mut reach = Reach::new(context);
        (context.globals.ids().map(Item::Global).chain(opaque.map(|(ty, _)| Item::Type(ty))))
            .try_for_each(|item| reach.add(item, Default::default()))?;
        let functions: Vec<_> = self.functions.ids().collect();
        let copier = Copier { is_lenient: true, ..Copier::new(context, choices, &[], &functions) };
        let entries: Vec<_> = self.entry_points.iter().collect();
        self.copy(copier, reach, &entries, &functions).map_err(|error| error.at(self.file()))
    }

    /// A module of these entry points and functions, what they need, and what `reach` holds.
    fn copy(
        &self,
        mut copier: Copier,
        mut reach: Reach,
        entries: &[&EntryPoint],
        used: &[FunctionId],
    ) -> Result<Self> {
        entries.iter().try_for_each(|entry| reach.add_entry_point(entry))?;
        used.iter().try_for_each(|&function| reach.add_function(&self.functions[function]))?;
        for (item, location) in reach.items() {
            copier.copy(item).map_err(|error| self.context.locate(error, location))?;
        }
        let entry_points = entries.iter().map(|entry| copier.entry_point(entry));
        let entry_points = entry_points.collect::<Result<_>>()?;
        let functions: IndexVec<_, _> =
            used.iter().map(|&function| copier.function(&self.functions[function])).collect();
        Ok(Self {
            context: copier.new,
            functions,
            entry_points,
            capabilities: self.capabilities.clone(),
            extensions: self.extensions.clone(),
            ..*self
        })
    }

    /// The entry point with this name, or without a name the only one.
    pub fn entry_point(&self, name: Option<&str>) -> Result<&EntryPoint> {
        let (found, problem) = match (name, &self.entry_points[..]) {
            (None, [only]) => return Ok(only),
            (None, _) => (None, "choose one of the module's entry points".to_owned()),
            (Some(name), all) => (
                all.iter().find(|entry| entry.name == name),
                format!("the module has no compute entry point `{name}`"),
            ),
        };
        let names: Vec<_> = self.entry_points.iter().map(|it| format!("`{}`", it.name)).collect();
        found.ok_or_else(|| Error::usage(problem).with_help(format!("it has {}", names.join(", "))))
    }
}

/// Blocks of shared memory overlap, so one that is zeroed gives the others their values, even if
/// no instruction uses it.
fn share_initializer(declared: &Context, used: &mut Context) {
    let blocks = |context: &Context| -> Vec<_> {
        let all = context.globals.ids().map(|global| (global, context.contents(global)));
        let is_block = |class, ty| class == StorageClass::Workgroup && context.is_block(ty);
        all.filter_map(|(global, (class, ty))| is_block(class, ty).then_some((global, ty)))
            .collect()
    };
    if blocks(declared)
        .into_iter()
        .any(|(global, _)| declared.globals[global].initializer.is_some())
    {
        for (global, ty) in blocks(used) {
            used.globals[global].initializer = Some(used.null(ty));
        }
    }
}

impl<'a> Copier<'a> {
    fn new(
        old: &'a Context,
        choices: &'a Specialization,
        modes: &'a [Mode],
        functions: &[FunctionId],
    ) -> Self {
        let (strings, marks, sources) =
            (old.strings.clone(), old.marks.clone(), old.sources.clone());
        Self {
            old,
            new: Context { strings, marks, sources, language: old.language, ..Context::default() },
            facts: Facts::default(),
            choices,
            modes,
            is_lenient: false,
            fixed: None,
            scalars: 0,
            types: FxHashMap::default(),
            structs: FxHashMap::default(),
            constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            functions: functions.iter().copied().zip((0..).map(FunctionId::new)).collect(),
        }
    }

    fn copy(&mut self, item: Item) -> Result<()> {
        match item {
            Item::Type(old) => {
                let new = self.ty(old)?;
                let new = self.new.types.intern(new);
                self.facts.add(&self.new, new)?;
                self.types.insert(old, new);
            }
            Item::Constant(old) => {
                let new = self.constant(old)?;
                self.constants.insert(old, new);
            }
            Item::Global(id) => {
                let old = &self.old.globals[id];
                let initializer = old.initializer.map(|constant| self.constants[&constant]);
                let new = Global { ty: self.types[&old.ty], initializer, ..old.clone() };
                self.globals.insert(id, self.new.globals.push(new));
            }
        }
        Ok(())
    }

    fn ty(&mut self, id: TypeId) -> Result<Type> {
        let old = self.old;
        let mut ty = old.types[id].clone();
        match &mut ty {
            Type::Vector { element: part, count } | Type::Matrix { column: part, count } => {
                (*part, *count) = (self.types[part], self.size(*count, "a vector's length")?);
            }
            Type::Array { element, count, .. } => {
                *element = self.types[element];
                *count = count.map(|count| self.size(count, "an array's length")).transpose()?;
            }
            Type::Pointer { pointee, .. } => {
                *pointee = match old.types[*pointee] {
                    Type::Struct(id) => {
                        let id = self.struct_id(id);
                        self.new.types.intern(Type::Struct(id))
                    }
                    _ => self.types[pointee],
                };
            }
            Type::Struct(id) => {
                let mut body = old.types.structs[*id].clone();
                body.members.iter_mut().for_each(|member| member.ty = self.types[&member.ty]);
                *id = self.struct_id(*id);
                self.new.types.structs[*id] = body;
            }
            Type::Opaque(opaque) => self.update(&mut opaque.operands),
            Type::Void | Type::Bool | Type::Int { .. } | Type::Float(_) => {}
        }
        Ok(ty)
    }

    fn struct_id(&mut self, old: StructId) -> StructId {
        *self.structs.entry(old).or_insert_with(|| self.new.types.structs.push(Struct::default()))
    }

    fn size(&mut self, size: Size, what: &str) -> Result<Size> {
        let Size::Constant(old) = size else { return Ok(size) };
        let value = self.constants[&old];
        let size = self.new.size(value, what);
        if size.is_err() && self.is_lenient {
            let (op, arguments, literals) = (Op::CopyObject, vec![value], Vec::new());
            let symbolic = ConstantKind::Operation { op, arguments, literals };
            let ty = self.new.constants[value].ty;
            return Ok(Size::Constant(self.new.constants.intern(ty, symbolic)));
        }
        size.map_err(|error| match self.inputs(old)[..] {
            [] => error,
            ref inputs => error
                .with_note(format!("it depends on {}", inputs.join(" and ")))
                .with_help("give that another value"),
        })
    }

    /// Names the specialization constants that a constant is computed from.
    fn inputs(&self, constant: ConstantId) -> Vec<String> {
        let mut reach = Reach::new(self.old);
        let found = reach.add(Item::Constant(constant), Default::default());
        let inputs = reach.items().filter(|_| found.is_ok()).filter_map(|(item, _)| match item {
            Item::Constant(constant) => match self.old.constants[constant].kind {
                ConstantKind::Spec { id, .. } => Some(self.spec_name(constant, id)),
                _ => None,
            },
            _ => None,
        });
        inputs.collect()
    }

    fn spec_name(&self, constant: ConstantId, id: u32) -> String {
        let name = self.old.constants.names.get(&constant).map(|name| format!(" (`{name}`)"));
        format!("specialization constant {id}{}", name.unwrap_or_default())
    }

    fn constant(&mut self, old: ConstantId) -> Result<ConstantId> {
        let ty = self.types[&self.old.constants[old].ty];
        let mut kind = self.old.constants[old].kind.clone();
        match &mut kind {
            ConstantKind::Composite(parts) | ConstantKind::Operation { arguments: parts, .. } => {
                parts.iter_mut().for_each(|part| *part = self.constants[part]);
            }
            ConstantKind::Splat(part) => *part = self.constants[part],
            ConstantKind::Spec { id, .. } if self.fixed.is_some_and(|it| !it.contains(id)) => {
                let open = self.new.constants.intern(ty, kind);
                return Ok(self.named_as(old, open));
            }
            &mut ConstantKind::Spec { id, default } => {
                kind = ConstantKind::Scalar(self.chosen(old, id)?.unwrap_or(default));
            }
            ConstantKind::Opaque(Opaque { operands, .. }) => self.update(operands),
            ConstantKind::Scalar(_) | ConstantKind::Null | ConstantKind::Undef => {}
        }
        let symbolic = self.new.constants.intern(ty, kind.clone());
        let ConstantKind::Operation { op, arguments, literals } = kind else { return Ok(symbolic) };
        // Sizes are fixed only now, so an index may have fallen outside its composite.
        self.facts.check_constant(&self.new, symbolic)?;
        let sizes = arguments.iter().map(|&it| self.facts[self.new.constants[it].ty].scalars);
        let largest = sizes.fold(self.facts[ty].scalars, u64::max);
        limits::VALUE_SCALARS.check(largest)?;
        self.scalars += if op == Op::CompositeExtract { 1 } else { largest };
        limits::CONSTANT_SCALARS.check(self.scalars)?;
        let arguments: Vec<_> = arguments.into_iter().map(Value::Constant).collect();
        let operation = Operation::new(op, &arguments, &literals);
        let evaluated = self.new.evaluate_under(self.modes, &operation, ty);
        Ok(evaluated.unwrap_or_else(|| self.named_as(old, symbolic)))
    }

    /// Gives a constant that stays symbolic the name that it had.
    fn named_as(&mut self, old: ConstantId, new: ConstantId) -> ConstantId {
        let name = self.old.constants.names.get(&old).cloned();
        self.new.constants.names.extend(name.map(|name| (new, name)));
        new
    }

    /// The bits that the host gives a constant.
    fn chosen(&self, constant: ConstantId, id: u32) -> Result<Option<u64>> {
        let ty = self.old.constants[constant].ty;
        let Some(&value) = self.choices.constants.get(&id) else { return Ok(None) };
        value.bits(&self.old.types[ty]).map(Some).ok_or_else(|| {
            let (name, ty) = (self.spec_name(constant, id), self.old.describe(ty));
            Error::usage(format!("{name} is of type {ty}, and cannot be {value}"))
        })
    }

    fn value(&self, value: Value) -> Value {
        match value {
            Value::Local(_) => value,
            Value::Constant(constant) => Value::Constant(self.constants[&constant]),
            Value::Global(global) => Value::Global(self.globals[&global]),
        }
    }

    fn update(&self, operands: &mut [OpaqueOperand]) {
        for operand in operands {
            match operand {
                OpaqueOperand::Value(value) => *value = self.value(*value),
                OpaqueOperand::Type(ty) => *ty = self.types[ty],
                OpaqueOperand::Function(function) => *function = self.functions[function],
                _ => {}
            }
        }
    }

    fn entry_point(&mut self, old: &EntryPoint) -> Result<EntryPoint> {
        let mut entry = EntryPoint { function: self.functions[&old.function], ..old.clone() };
        for size in entry.workgroup_size.iter_mut().flatten() {
            *size = self.size(*size, "the workgroup size")?;
        }
        entry.modes.iter_mut().for_each(|mode| self.update(&mut mode.operands));
        Ok(entry)
    }

    fn function(&self, old: &Function) -> Function {
        let mut function = Function { result: self.types[&old.result], ..old.clone() };
        for ty in function.locals.types.values_mut() {
            // A local that a pass has left without a definition needs no type of its own.
            *ty = self.types.get(ty).copied().unwrap_or(function.result);
        }
        self.region(&mut function.body);
        function
    }

    fn region(&self, region: &mut Region) {
        for instruction in &mut region.instructions {
            match &mut instruction.kind {
                Kind::Opaque(opaque) => self.update(&mut opaque.operands),
                kind => kind.operands_mut().for_each(|value| *value = self.value(*value)),
            }
            if let Kind::Call { function, .. } = &mut instruction.kind {
                *function = self.functions[function];
            }
            instruction.kind.regions_mut().for_each(|inner| self.region(inner));
        }
        region.exit.operands_mut().iter_mut().for_each(|value| *value = self.value(*value));
    }
}
