//! Checks the tree's types and builds the IR, in one walk.
//!
//! An expression becomes an [`Operand`]: a value, or a [`Place`] that no instruction has touched
//! yet. Operations on constants fold as they are built, so a constant expression is one whose
//! value comes out as a constant. An error abandons its statement, and checking goes on after it.

mod blocks;
mod call;
mod construct;
mod convert;
mod describe;
mod emit;
mod expression;
mod finish;
mod fold;
mod functions;
mod intrinsics;
mod lower;
mod memory;
mod operators;
mod overload;
mod place;
mod qualifiers;
mod resolve;
mod scope;
mod statement;
mod switch;
mod templates;
mod variables;
mod workgroup;

use std::fmt::Display;

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Error, IndexVec, Limit, Location, Result, Source, SourceId, SourceKind};
use spirula_ir::{ConstantId, Context, FunctionId, GlobalId, Mode, Module, TypeId, Value};
use spirula_spirv::{SourceLanguage, Version};

pub use self::call::{Argument, Call, Parameter, Passing, Signature};
use self::emit::Body;
pub use self::emit::ids;
use self::lower::{Layout, Lowered};
pub use self::place::Place;
pub use self::qualifiers::Flags;
use self::resolve::Record;
use self::scope::Scopes;
use crate::builtins::Catalog;
use crate::report::Report;
use crate::syntax::{Declaration, Name};
use crate::types::{Parts, RecordId, Type};
use crate::unit::{Span, Unit};
use crate::{Options, options};

#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub ty: Type,
    /// Means nothing if the type is `void`.
    pub value: Value,
}

#[derive(Clone)]
pub enum Operand {
    Value(Typed),
    Place(Place),
    /// The name of a function, for a built-in one to call.
    Function(FunctionId),
    String(String),
}

/// What shapes the code of a whole shader, but shows only part of the way through. The walk is
/// repeated if it finds something that it did not start with.
#[derive(Clone, Default, PartialEq)]
struct Findings {
    vulkan_model: bool,
    /// The arrays that take their size from their greatest index, which is `None` if it varies.
    implicit_sizes: FxHashMap<Span, Option<u32>>,
}

pub struct Checker<'a> {
    pub unit: &'a Unit,
    options: &'a Options,
    report: Report,
    /// An error to report only if there is no other.
    pub last_resort: Option<Error>,
    assumed: &'a Findings,
    found: Findings,
    /// What new instructions and errors point at.
    pub here: Span,
    /// The location of a token, which a run of instructions will often share.
    last_location: (u32, Location),
    /// By file.
    source_ids: Vec<SourceId>,

    pub context: Context,
    pub parts: Parts,
    records: IndexVec<RecordId, Record>,
    lowered: FxHashMap<(Type, Option<Layout>), Lowered>,
    /// The types that the IR has no operations on, and those that hold one.
    opaque: FxHashSet<TypeId>,
    /// The value that each operation on specialization constants has by default.
    defaults: FxHashMap<ConstantId, ConstantId>,
    /// The variables through which constant arrays are indexed.
    tables: FxHashMap<ConstantId, GlobalId>,
    table_names: FxHashMap<ConstantId, Name>,

    scopes: Scopes,
    pub catalog: Catalog,
    functions: IndexVec<FunctionId, functions::Declared>,
    /// Outside functions, this collects the code that initializes variables.
    body: Body,
    operations: u64,
    /// Whether the expression at hand has to be constant.
    wants_constant: bool,
    /// Whether something outside functions is `precise`, so that any of them may add to it.
    all_precise: bool,
    interface: blocks::Interface,
    workgroup: workgroup::Workgroup,
    modes: Vec<Mode>,
}

pub fn run(
    unit: &Unit,
    declarations: &[Declaration],
    options: &Options,
    report: &mut Report,
) -> Result<Module> {
    let vulkan_model = unit.has_pragma("use_vulkan_memory_model") || mentions_matrices(unit);
    let mut assumed = Findings { vulkan_model, ..Findings::default() };
    let first = Checker::walk(unit, declarations, options, &assumed);
    if first.found == assumed || !first.report.errors.is_empty() {
        return first.finish(report);
    }
    assumed = first.found;
    Checker::walk(unit, declarations, options, &assumed).finish(report)
}

/// Spares most cooperative kernels the second walk.
fn mentions_matrices(unit: &Unit) -> bool {
    let keyword = unit.symbols.get("coopmat");
    keyword.is_some()
        && (unit.tokens.windows(2))
            .any(|pair| pair[0].name() == keyword && pair[1].is(crate::token::Mark::Less))
}

impl<'a> Checker<'a> {
    fn walk(
        unit: &'a Unit,
        declarations: &[Declaration],
        options: &'a Options,
        assumed: &'a Findings,
    ) -> Self {
        let (mut context, mut by_name) = (Context::default(), FxHashMap::default());
        let language = if unit.is_es { SourceLanguage::ESSL } else { SourceLanguage::GLSL };
        context.language = Some((language, unit.version.unwrap_or(0)));
        let source_ids = unit.sources.files.iter().map(|file| {
            // The others hold the options' macros, in which no instruction has its place.
            let file = if file.included_at.is_some() { file } else { &unit.sources.files[0] };
            *by_name.entry(&file.name).or_insert_with(|| {
                let (name, text) = (file.name.clone(), Some(file.text.clone()));
                context.sources.push(Source { name, kind: SourceKind::Program, text })
            })
        });
        let mut this = Self {
            unit,
            options,
            report: Report::default(),
            last_resort: None,
            assumed,
            found: assumed.clone(),
            here: Span::default(),
            last_location: (u32::MAX, Location::default()),
            source_ids: source_ids.collect(),
            context,
            parts: Parts::default(),
            records: IndexVec::default(),
            lowered: FxHashMap::default(),
            opaque: FxHashSet::default(),
            defaults: FxHashMap::default(),
            tables: FxHashMap::default(),
            table_names: FxHashMap::default(),
            scopes: Scopes::new(unit.symbols.all().count()),
            catalog: Catalog::default(),
            functions: IndexVec::default(),
            body: Body::default(),
            operations: 0,
            wants_constant: false,
            all_precise: false,
            interface: blocks::Interface::default(),
            workgroup: workgroup::Workgroup::default(),
            modes: Vec::new(),
        };
        for declaration in declarations {
            this.attempt(|this| this.declaration(declaration));
        }
        this
    }

    fn declaration(&mut self, declaration: &Declaration) -> Result<()> {
        match declaration {
            Declaration::Variables(variables) => self.variables(variables),
            Declaration::Block(block) => self.block(block),
            Declaration::Function(function) => self.function(function),
            Declaration::Qualifiers(qualifiers, names) => self.lone_qualifiers(qualifiers, names),
            Declaration::ExecutionMode(mode) => self.execution_mode(mode),
        }
    }

    /// Reports an error, so that checking can go on.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let is_hopeless = self.report.is_full()
            || self.operations > crate::limits::INSTRUCTIONS.most && !self.report.errors.is_empty();
        if is_hopeless {
            return None;
        }
        work(self).map_err(|error| self.report.error(error)).ok()
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.unit.error(self.here, message)
    }

    pub fn check(&self, limit: Limit, count: u64) -> Result<()> {
        limit.check(count).map_err(|error| self.unit.blame(error, self.here))
    }

    pub fn targets(&self, minor: u8) -> bool {
        self.options.target.spirv >= Version::new(1, minor)
    }

    pub fn require_version(&self, minor: u8, what: impl Display) -> Result<()> {
        if self.targets(minor) {
            return Ok(());
        }
        let error = options::needs_version(&what.to_string(), Version::new(1, minor));
        Err(self.unit.blame(error, self.here))
    }

    pub fn has_vulkan_model(&self) -> bool {
        self.assumed.vulkan_model
    }

    pub fn need_vulkan_model(&mut self) {
        self.found.vulkan_model = true;
    }
}

impl From<Typed> for Operand {
    fn from(value: Typed) -> Self {
        Self::Value(value)
    }
}

impl Operand {
    /// A function or a string counts as `void`.
    pub fn ty(&self) -> Type {
        match self {
            Self::Value(value) => value.ty,
            Self::Place(place) => place.swizzled_type(),
            Self::Function(_) | Self::String(_) => Type::Void,
        }
    }
}
