//! Prints a module's header, declarations and entry points.

use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;
use spirula_base::{IndexVec, Location};

use super::names::Namer;
use super::print_function::print_function;
use crate::reach::{Item, Reach};
use crate::{
    ConstantId, ConstantKind, Context, Decorated, EntryPoint, FunctionId, GlobalId, Member, Module,
    Opaque, OpaqueOperand, Size, Type, TypeId, Value,
};

pub(super) struct Printer<'a> {
    pub context: &'a Context,
    pub functions: IndexVec<FunctionId, String>,
    /// Of the items that have a declaration.
    names: FxHashMap<Item, String>,
}

/// The alternate form, `{:#}`, adds each instruction's place as a comment.
impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let items = self.used_items();
        let printer = Printer::new(self, &items);
        let (major, minor) = self.version;
        writeln!(f, "spirv {major}.{minor} {} {}", self.addressing_model, self.memory_model)?;
        self.capabilities.iter().try_for_each(|it| writeln!(f, "capability {it}"))?;
        self.extensions.iter().try_for_each(|it| writeln!(f, "extension {}", quoted(it)))?;
        writeln!(f)?;
        items.into_iter().try_for_each(|item| printer.declaration(f, item))?;
        self.entry_points.iter().try_for_each(|entry| printer.entry_point(f, entry))?;
        self.functions
            .iter()
            .try_for_each(|(id, function)| print_function(&printer, f, id, function))
    }
}

impl Module {
    /// As many as can be put in order: a module that does not verify is still worth printing.
    fn used_items(&self) -> Vec<Item> {
        let mut reach = Reach::new(&self.context);
        let mut globals = self.context.globals.ids().map(Item::Global);
        let _ = (globals.try_for_each(|global| reach.add(global, Location::default())))
            .and_then(|()| self.entry_points.iter().try_for_each(|it| reach.add_entry_point(it)))
            .and_then(|()| self.functions.values().try_for_each(|it| reach.add_function(it)));
        reach.items().map(|(item, _)| item).collect()
    }
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, items: &[Item]) -> Self {
        let context = &module.context;
        let (mut declared, mut addressed) = (Namer::default(), Namer::default());
        let functions = module.functions.values();
        let functions =
            functions.map(|it| format!("@{}", addressed.identifier(it.name.as_ref()))).collect();
        let mut name = |item| {
            let name = match item {
                Item::Global(id) => {
                    return Some(format!(
                        "@{}",
                        addressed.identifier(context.globals[id].name.as_ref())
                    ));
                }
                Item::Type(ty) => match context.types[ty] {
                    Type::Struct(id) => context.types.structs[id].name.as_ref(),
                    Type::Opaque(_) => None,
                    _ => return None,
                },
                Item::Constant(id) => match context.constants[id].kind {
                    ConstantKind::Scalar(_) | ConstantKind::Null | ConstantKind::Undef => {
                        return None;
                    }
                    _ => context.constants.names.get(&id),
                },
            };
            Some(format!("${}", declared.identifier(name)))
        };
        let names = items.iter().filter_map(|&item| Some((item, name(item)?))).collect();
        Self { context, functions, names }
    }

    fn name(&self, item: Item) -> String {
        self.names.get(&item).cloned().unwrap_or("?".into())
    }

    pub fn ty(&self, ty: TypeId) -> String {
        self.context.spell(ty, &|item| self.name(item))
    }

    pub fn constant(&self, id: ConstantId) -> String {
        let ty = self.context.constants[id].ty;
        let word = match self.context.constants[id].kind {
            ConstantKind::Scalar(bits) => self.number(ty, bits),
            ConstantKind::Null => "null".into(),
            ConstantKind::Undef => "undef".into(),
            _ => return self.name(Item::Constant(id)),
        };
        if matches!(&word[..], "true" | "false") { word } else { format!("{word}:{}", self.ty(ty)) }
    }

    pub fn number(&self, ty: TypeId, bits: u64) -> String {
        match self.context.types[ty] {
            Type::Bool => (bits != 0).to_string(),
            Type::Int { signed: true, bits: width } => {
                crate::Scalar::Int(width).signed(bits).to_string()
            }
            Type::Int { .. } => bits.to_string(),
            Type::Float(format) if format.decode(bits).is_finite() => {
                let (exact, short) =
                    (format.decode(bits), format!("{:?}", format.decode(bits) as f32));
                let is_enough = short.parse().is_ok_and(|value| format.encode(value) == bits);
                if is_enough { short } else { format!("{exact:?}") }
            }
            _ => format!("{bits:#x}"),
        }
    }

    /// `local` spells the values that belong to a function.
    pub fn operand(
        &self,
        operand: OpaqueOperand,
        local: &dyn Fn(crate::Local) -> String,
    ) -> String {
        match operand {
            OpaqueOperand::Value(Value::Local(id)) => local(id),
            OpaqueOperand::Value(Value::Constant(id)) => self.constant(id),
            OpaqueOperand::Value(Value::Global(id)) => self.name(Item::Global(id)),
            OpaqueOperand::Type(ty) => format!("type {}", self.ty(ty)),
            OpaqueOperand::Function(id) => self.functions[id].clone(),
            OpaqueOperand::String(id) => quoted(&self.context.strings[id]),
            OpaqueOperand::InstructionSet(id) => {
                format!("set {}", quoted(&self.context.strings[id]))
            }
            OpaqueOperand::Literal(word) => word.to_string(),
        }
    }

    fn operands(&self, operands: impl IntoIterator<Item = OpaqueOperand>) -> String {
        list(operands, |operand| self.operand(operand, &|_| "?".into()))
    }

    fn opaque(&self, opaque: &Opaque) -> String {
        let operands = self.operands(opaque.operands.iter().copied());
        format!("{}({operands}){}", opaque.opcode, decorations(&opaque.decorations))
    }

    fn declaration(&self, f: &mut Formatter, item: Item) -> fmt::Result {
        let Some(name) = self.names.get(&item) else { return Ok(()) };
        match item {
            Item::Type(ty) => match self.context.types[ty] {
                Type::Struct(id) => {
                    let body = &self.context.types.structs[id];
                    writeln!(
                        f,
                        "type {name} = {} {{",
                        if body.block { "block" } else { "struct" }
                    )?;
                    body.members.iter().try_for_each(|member| self.member(f, member))?;
                    writeln!(f, "}}")
                }
                Type::Opaque(ref opaque) => writeln!(f, "type {name} = {}", self.opaque(opaque)),
                _ => Ok(()),
            },
            Item::Constant(id) => {
                let ty = self.ty(self.context.constants[id].ty);
                writeln!(f, "const {name}: {ty} = {}", self.definition(id))
            }
            Item::Global(id) => self.global(f, name, id),
        }
    }

    fn member(&self, f: &mut Formatter, member: &Member) -> fmt::Result {
        let name = member.name.as_ref().map(|name| quoted(name) + ": ").unwrap_or_default();
        write!(f, "  {name}{}", self.ty(member.ty))?;
        member.offset.iter().try_for_each(|offset| write!(f, " offset {offset}"))?;
        if let Some(layout) = member.matrix {
            write!(f, " {} {}", if layout.row_major { "rows" } else { "columns" }, layout.stride)?;
        }
        writeln!(f, "{},", decorations(&member.decorations))
    }

    fn definition(&self, id: ConstantId) -> String {
        let operand = |&id: &ConstantId| OpaqueOperand::Value(Value::Constant(id));
        match &self.context.constants[id].kind {
            ConstantKind::Composite(parts) => {
                format!("({})", self.operands(parts.iter().map(operand)))
            }
            ConstantKind::Splat(part) => format!("splat {}", self.constant(*part)),
            ConstantKind::Spec { id: spec, default } => {
                format!(
                    "spec {spec} default {}",
                    self.number(self.context.constants[id].ty, *default)
                )
            }
            ConstantKind::Operation { op, arguments, literals } => {
                let literals = literals.iter().copied().map(OpaqueOperand::Literal);
                format!("{op}({})", self.operands(arguments.iter().map(operand).chain(literals)))
            }
            ConstantKind::Opaque(opaque) => self.opaque(opaque),
            _ => self.constant(id),
        }
    }

    fn global(&self, f: &mut Formatter, name: &str, id: GlobalId) -> fmt::Result {
        let global = &self.context.globals[id];
        write!(f, "global {name}: {}", self.ty(global.ty))?;
        global
            .descriptor
            .iter()
            .try_for_each(|it| write!(f, " set {} binding {}", it.set, it.binding))?;
        global.initializer.iter().try_for_each(|&it| write!(f, " = {}", self.constant(it)))?;
        writeln!(f, "{}", decorations(&global.decorations))
    }

    fn entry_point(&self, f: &mut Formatter, entry: &EntryPoint) -> fmt::Result {
        write!(f, "entry {} {}", quoted(&entry.name), self.functions[entry.function])?;
        if let Some(sizes) = entry.workgroup_size {
            let size = |size| match size {
                Size::Fixed(count) => count.to_string(),
                Size::Constant(constant) => self.constant(constant),
            };
            write!(f, " size ({})", list(sizes, size))?;
        }
        for mode in &entry.modes {
            write!(f, " mode {}({})", mode.mode, self.operands(mode.operands.iter().copied()))?;
        }
        writeln!(f)
    }
}

pub(super) fn list<T>(
    items: impl IntoIterator<Item = T>,
    spell: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

pub(super) fn decorations(decorations: &[Decorated]) -> String {
    let spell = |each: &Decorated| {
        let name = each.decoration.name().map_or(each.decoration.0.to_string(), str::to_owned);
        each.literals.iter().fold(name, |text, literal| format!("{text} {literal}"))
    };
    if decorations.is_empty() { String::new() } else { format!(" [{}]", list(decorations, spell)) }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
