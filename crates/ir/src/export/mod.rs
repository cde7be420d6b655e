//! Writes a module as SPIR-V for Vulkan.
//!
//! Ids are handed out as functions ask for them, and what they name is declared afterwards.

mod declarations;
mod features;
mod flow;
mod header;
mod instructions;
mod requirements;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use spirula_base::{IndexVec, Location, Result, SourceId, SourceKind};
use spirula_spirv::grammar::Kind as Operand;
use spirula_spirv::{self as spirv, Decoration, Id, Opcode, encode_string};

use self::requirements::Requirements;
use crate::reach::Item;
use crate::{Context, Decorated, FunctionId, Module, Op, OpaqueOperand, TypeId, Value};

impl Module {
    /// The SPIR-V of a verified module. It declares whatever its instructions need beyond the
    /// module's own version, capabilities and extensions, so a front end may leave those empty.
    pub fn export(&self) -> Result<spirv::Module> {
        let mut exporter = Exporter::new(self);
        for (id, function) in self.functions.iter() {
            crate::program::try_each(&self.context, function, instructions::check_spelling)?;
            flow::export_function(&mut exporter, id, function);
        }
        exporter.finish()
    }
}

/// Instructions, each as its opcode and the words after the first.
#[derive(Default)]
struct Section(Vec<(Opcode, SmallVec<[u32; 6]>)>);

impl Section {
    fn add(&mut self, opcode: Opcode, words: &[u32]) {
        self.0.push((opcode, words.into()));
    }

    fn add_text(&mut self, opcode: Opcode, words: &[u32], text: &str) {
        self.add(opcode, &[words, &encode_string(text)].concat());
    }
}

struct Exporter<'a> {
    module: &'a Module,
    /// The module's, and the types and constants that spelling it takes.
    context: Context,
    requirements: Requirements,
    bound: Id,
    items: IndexMap<Item, Id, FxBuildHasher>,
    functions: IndexVec<FunctionId, Id>,
    /// The ids of the function types, by result and parameters.
    signatures: IndexMap<Vec<Id>, Id, FxBuildHasher>,
    /// The variable of each built-in input, and its pointer type.
    inputs: IndexMap<Op, (Id, TypeId), FxBuildHasher>,
    /// The variables outside functions that each function names.
    variables: IndexVec<FunctionId, Vec<Id>>,
    sets: IndexMap<String, Id, FxBuildHasher>,
    strings: IndexMap<String, Id, FxBuildHasher>,
    files: FxHashMap<SourceId, Id>,
    /// The constants of workgroup sizes.
    sizes: Vec<crate::ConstantId>,
    names: Section,
    decorations: Section,
    declarations: Section,
    code: Section,
}

impl<'a> Exporter<'a> {
    fn new(module: &'a Module) -> Self {
        let mut this = Self {
            module,
            context: module.context.clone(),
            requirements: Requirements::of(module),
            bound: module.functions.len() as Id + 1,
            items: IndexMap::default(),
            functions: (1..=module.functions.len() as Id).collect(),
            signatures: IndexMap::default(),
            inputs: IndexMap::default(),
            variables: module.functions.table(Vec::new()),
            sets: IndexMap::default(),
            strings: IndexMap::default(),
            files: FxHashMap::default(),
            sizes: Vec::new(),
            names: Section::default(),
            decorations: Section::default(),
            declarations: Section::default(),
            code: Section::default(),
        };
        for (id, source) in module.context.sources.iter() {
            if source.kind == SourceKind::Program {
                let name = this.string(&source.name);
                this.files.insert(id, name);
            }
        }
        this
    }

    fn fresh(&mut self) -> Id {
        next(&mut self.bound)
    }

    fn item(&mut self, item: Item) -> Id {
        *self.items.entry(item).or_insert_with(|| next(&mut self.bound))
    }

    fn ty(&mut self, ty: TypeId) -> Id {
        self.item(Item::Type(ty))
    }

    fn string(&mut self, text: &str) -> Id {
        *self.strings.entry(text.to_owned()).or_insert_with(|| next(&mut self.bound))
    }

    fn set(&mut self, name: &str) -> Id {
        *self.sets.entry(name.to_owned()).or_insert_with(|| next(&mut self.bound))
    }

    fn signature(&mut self, types: Vec<Id>) -> Id {
        *self.signatures.entry(types).or_insert_with(|| next(&mut self.bound))
    }

    /// The word for an operand that is no local.
    fn operand(&mut self, operand: OpaqueOperand) -> u32 {
        let strings = &self.module.context.strings;
        match operand {
            OpaqueOperand::Value(Value::Constant(constant)) => self.item(Item::Constant(constant)),
            OpaqueOperand::Value(Value::Global(global)) => self.item(Item::Global(global)),
            // No id is 0, so the module that gets it refuses it.
            OpaqueOperand::Value(Value::Local(_)) => 0,
            OpaqueOperand::Type(ty) => self.ty(ty),
            OpaqueOperand::Function(function) => self.functions[function],
            OpaqueOperand::String(text) => self.string(&strings[text]),
            OpaqueOperand::InstructionSet(name) => self.set(&strings[name]),
            OpaqueOperand::Literal(word) => word,
        }
    }

    /// The operands of an `OpLine`, for a location in what the author wrote.
    fn line(&self, location: Location) -> Option<[u32; 3]> {
        Some([*self.files.get(&location.source?)?, location.line, location.column])
    }

    /// `target` is an id, and for a member its index too.
    fn name(&mut self, target: &[u32], name: Option<&String>) {
        let opcode = if target.len() == 1 { Opcode::Name } else { Opcode::MemberName };
        name.into_iter().for_each(|name| self.names.add_text(opcode, target, name));
    }

    fn decorate(&mut self, target: &[u32], decoration: Decoration, literals: &[u32]) {
        let operands = decoration.row().map_or(&[][..], |row| row.operands);
        let is_text = matches!(operands, [only] if only.kind == Operand::LiteralString);
        let opcode = match (target.len(), is_text) {
            (1, false) => Opcode::Decorate,
            (1, true) => Opcode::DecorateString,
            (_, false) => Opcode::MemberDecorate,
            (_, true) => Opcode::MemberDecorateString,
        };
        self.decorations.add(opcode, &[target, &[decoration.0], literals].concat());
    }

    fn decorate_all(&mut self, target: &[u32], decorations: &[Decorated]) {
        decorations.iter().for_each(|each| self.decorate(target, each.decoration, &each.literals));
    }
}

fn next(bound: &mut Id) -> Id {
    *bound += 1;
    *bound - 1
}

/// The words of a number in a constant or a case. Narrow signed integers fill theirs with the sign.
fn number_words(context: &Context, ty: TypeId, bits: u64) -> Vec<u32> {
    let scalar = context.types.scalar(ty).unwrap_or(crate::Scalar::I32);
    let is_signed = matches!(context.types[ty], crate::Type::Int { signed: true, .. });
    let bits = if is_signed { scalar.signed(bits) as u64 } else { bits };
    [bits as u32, (bits >> 32) as u32][..scalar.bits().div_ceil(32) as usize].to_vec()
}
