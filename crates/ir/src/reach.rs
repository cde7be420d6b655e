//! Lists what a module uses, each thing after those that it depends on.
//!
//! Chains of constants and of calls can be as long as a module, so nothing here recurses.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use spirula_base::{Error, Location, Result};
use spirula_spirv::StorageClass;

use crate::{
    ConstantId, ConstantKind, Context, EntryPoint, Function, FunctionId, GlobalId, Kind, Module,
    OpaqueOperand, Size, Type, TypeId, Value,
};

/// Something that a [`Context`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Type(TypeId),
    Constant(ConstantId),
    Global(GlobalId),
}

/// A depth-first search that lists nodes as it leaves them.
struct PostOrder<T> {
    is_done: FxHashMap<T, bool>,
    nodes: Vec<T>,
}

impl<T: Copy + Eq + Hash> PostOrder<T> {
    fn new() -> Self {
        Self { is_done: FxHashMap::default(), nodes: Vec::new() }
    }

    /// Fails with a node that depends on itself.
    fn visit(&mut self, root: T, needs: impl Fn(T) -> Vec<T>) -> Result<(), T> {
        if self.is_done.contains_key(&root) {
            return Ok(());
        }
        let mut stack = vec![(root, false)];
        while let Some((node, leaving)) = stack.pop() {
            match (self.is_done.get(&node), leaving) {
                (Some(true), _) => continue,
                (Some(false), false) => return Err(node),
                (_, true) => self.nodes.push(node),
                (None, false) => {
                    stack.push((node, true));
                    stack.extend(needs(node).into_iter().rev().map(|next| (next, false)));
                }
            }
            self.is_done.insert(node, leaving);
        }
        Ok(())
    }
}

/// Collects items. Only a physical pointer may come before what it needs: the struct it points to.
pub struct Reach<'a> {
    context: &'a Context,
    order: PostOrder<Item>,
    /// Where each item is first used.
    locations: Vec<Location>,
}

impl<'a> Reach<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, order: PostOrder::new(), locations: Vec::new() }
    }

    pub fn items(&self) -> impl Iterator<Item = (Item, Location)> {
        self.order.nodes.iter().copied().zip(self.locations.iter().copied())
    }

    pub fn add(&mut self, item: Item, used_at: Location) -> Result<()> {
        let context = self.context;
        let location = match item {
            Item::Global(global) => context.globals[global].location,
            _ => used_at,
        };
        let visit = |order: &mut PostOrder<Item>, item| {
            let circle = |_| context.locate(Error::invalid("a type contains itself"), location);
            order.visit(item, |item| context.needs(item)).map_err(circle)
        };
        visit(&mut self.order, item)?;
        while let Some(&item) = self.order.nodes.get(self.locations.len()) {
            self.locations.push(location);
            if let Item::Type(ty) = item
                && let Some(pointee) = context.forward_pointee(ty)
            {
                visit(&mut self.order, Item::Type(pointee))?;
            }
        }
        Ok(())
    }

    pub fn add_entry_point(&mut self, entry: &EntryPoint) -> Result<()> {
        let sizes = entry.workgroup_size.into_iter().flatten().filter_map(Item::of_size);
        let operands = entry.modes.iter().flat_map(|mode| Item::of_operands(&mode.operands));
        sizes.chain(operands).try_for_each(|item| self.add(item, Location::default()))
    }

    pub fn add_function(&mut self, function: &Function) -> Result<()> {
        let type_of = |&local| Item::Type(function.locals.types[local]);
        let mut result = Ok(());
        let mut add = |item, location| {
            if result.is_ok() {
                result = self.add(item, location);
            }
        };
        function.body.walk(&mut |instruction| {
            let (kind, location) = (&instruction.kind, instruction.location);
            let exits = kind.regions().flat_map(|region| region.exit.operands()).copied();
            let values = kind.operands().chain(exits).filter_map(Item::of_value);
            values.chain(instruction.results.iter().map(type_of)).for_each(|it| add(it, location));
            match kind {
                Kind::Loop { parameters, .. } => {
                    parameters.iter().map(type_of).for_each(|item| add(item, location));
                }
                Kind::Opaque(opaque) => {
                    Item::of_operands(&opaque.operands).for_each(|item| add(item, location));
                }
                _ => {}
            }
        });
        let returned = function.body.exit.operands().iter().copied().filter_map(Item::of_value);
        let signature =
            function.parameters.iter().map(type_of).chain([Item::Type(function.result)]);
        returned.chain(signature).for_each(|item| add(item, function.location()));
        result
    }
}

impl Item {
    pub fn of_value(value: Value) -> Option<Self> {
        match value {
            Value::Local(_) => None,
            Value::Constant(constant) => Some(Self::Constant(constant)),
            Value::Global(global) => Some(Self::Global(global)),
        }
    }

    pub fn of_size(size: Size) -> Option<Self> {
        match size {
            Size::Fixed(_) => None,
            Size::Constant(constant) => Some(Self::Constant(constant)),
        }
    }

    fn of_operands(operands: &[OpaqueOperand]) -> impl Iterator<Item = Self> {
        operands.iter().filter_map(|operand| match *operand {
            OpaqueOperand::Value(value) => Self::of_value(value),
            OpaqueOperand::Type(ty) => Some(Self::Type(ty)),
            _ => None,
        })
    }
}

impl Context {
    /// The struct behind a physical pointer, which may itself hold that pointer.
    pub(crate) fn forward_pointee(&self, pointer: TypeId) -> Option<TypeId> {
        let (class, pointee) = self.types.pointee(pointer)?;
        let is_struct = matches!(self.types[pointee], Type::Struct(_));
        (is_struct && class == StorageClass::PhysicalStorageBuffer).then_some(pointee)
    }

    /// What must be declared before `item`.
    pub fn needs(&self, item: Item) -> Vec<Item> {
        let (ty, mut needs) = match item {
            Item::Type(ty) => return self.type_needs(ty),
            Item::Global(global) => {
                let global = &self.globals[global];
                (global.ty, global.initializer.map(Item::Constant).into_iter().collect())
            }
            Item::Constant(constant) => {
                let parts = match &self.constants[constant].kind {
                    ConstantKind::Composite(parts)
                    | ConstantKind::Operation { arguments: parts, .. } => {
                        parts.iter().copied().map(Item::Constant).collect()
                    }
                    ConstantKind::Splat(part) => vec![Item::Constant(*part)],
                    ConstantKind::Opaque(opaque) => Item::of_operands(&opaque.operands).collect(),
                    _ => Vec::new(),
                };
                (self.constants[constant].ty, parts)
            }
        };
        needs.insert(0, Item::Type(ty));
        needs
    }

    fn type_needs(&self, ty: TypeId) -> Vec<Item> {
        let (part, count) = match self.types[ty] {
            Type::Vector { element: part, count } | Type::Matrix { column: part, count } => {
                (part, Some(count))
            }
            Type::Array { element, count, .. } => (element, count),
            Type::Pointer { pointee, .. } if self.forward_pointee(ty).is_none() => (pointee, None),
            Type::Struct(id) => {
                return self.types.structs[id].members.iter().map(|it| Item::Type(it.ty)).collect();
            }
            Type::Opaque(ref opaque) => return Item::of_operands(&opaque.operands).collect(),
            _ => return Vec::new(),
        };
        [Item::Type(part)].into_iter().chain(count.and_then(Item::of_size)).collect()
    }
}

impl Function {
    /// Where the function starts, for messages about it as a whole.
    pub fn location(&self) -> Location {
        self.body.instructions.first().map(|first| first.location).unwrap_or_default()
    }

    fn callees(&self) -> Vec<FunctionId> {
        let mut callees = Vec::new();
        self.body.walk(&mut |instruction| match &instruction.kind {
            Kind::Call { function, .. } => callees.push(*function),
            Kind::Opaque(opaque) => callees.extend(opaque.callbacks()),
            _ => {}
        });
        callees
    }
}

impl Module {
    /// `roots` and the functions that they reach, each after those that it calls.
    pub fn callees_first(
        &self,
        roots: impl IntoIterator<Item = FunctionId>,
    ) -> Result<Vec<FunctionId>> {
        let mut order = PostOrder::new();
        for root in roots {
            order.visit(root, |function| self.functions[function].callees()).map_err(|id| {
                let function = &self.functions[id];
                let name = function.name.as_ref().map(|name| format!("`{name}`"));
                let message = format!("{} calls itself", name.as_deref().unwrap_or("a function"));
                let error = Error::invalid(message).with_note("a kernel cannot be recursive");
                let mut location = function.location();
                function.body.walk(&mut |it| {
                    if matches!(it.kind, Kind::Call { function, .. } if function == id) {
                        location = it.location;
                    }
                });
                self.context.locate(error, location)
            })?;
        }
        Ok(order.nodes)
    }
}
