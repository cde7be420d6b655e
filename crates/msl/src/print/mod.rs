//! Prints a module that the [passes](crate::passes) have prepared.

mod captures;
mod code;
mod constants;
mod function;
mod inlining;
mod kernel;
mod memory;
mod names;
mod operations;
mod statement;
mod types;

use std::collections::BTreeSet;
use std::fmt::Display;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirula_base::{Error, IndexVec, Location, Result};
use spirula_ir::{
    ConstantId, Context, Function, FunctionId, GlobalId, Kind, Module, Op, Scalar, StructId, Type,
    Value,
};
use spirula_spirv::{Decoration, StorageClass};

use self::captures::Captures;
use self::code::Code;
use self::function::Body;
use self::names::Names;
use self::statement::{Statement, Writer};
use self::types::StructNames;
use crate::passes::{Coherence, Memory};
use crate::{Host, library};

const LINE_WIDTH: usize = 110;

struct Printer<'a> {
    context: &'a mut Context,
    functions: &'a IndexVec<FunctionId, Function>,
    host: &'a mut Host,
    coherence: Coherence,
    captures: IndexVec<FunctionId, Captures>,
    names: Names,
    globals: FxHashMap<GlobalId, String>,
    function_names: FxHashMap<FunctionId, String>,
    function_constants: FxHashMap<ConstantId, String>,
    structs: IndexMap<StructId, StructNames, FxBuildHasher>,
    needs_forward_declarations: bool,
    /// If memory is retyped: the types in it, which get names that may alias any other.
    aliases: Option<BTreeSet<String>>,
    /// The text of the structs, and that of the constants.
    definitions: String,
    constants: String,
    /// Indices into [`library::HELPERS`].
    helpers: BTreeSet<usize>,
    /// Of what is being printed.
    location: Location,
    /// The first thing that could not be. Printing goes on to its end.
    refusal: Option<Error>,
}

pub fn module(module: &mut Module, memory: &Memory, host: &mut Host) -> Result<String> {
    let entry = module.entry_points[0].function;
    let (order, file) = (module.callees_first([entry])?, module.file());
    let mut printer = Printer {
        captures: captures::of(module, &order),
        context: &mut module.context,
        functions: &module.functions,
        host,
        coherence: memory.coherence,
        names: Names::new(),
        globals: FxHashMap::default(),
        function_names: FxHashMap::default(),
        function_constants: FxHashMap::default(),
        structs: IndexMap::default(),
        needs_forward_declarations: false,
        aliases: memory.is_retyped.then(BTreeSet::new),
        definitions: String::new(),
        constants: String::new(),
        helpers: BTreeSet::new(),
        location: Location::default(),
        refusal: None,
    };
    // As everywhere in C++, a function called `main` is not an ordinary one.
    let wanted = if printer.host.entry == "main" { "main0" } else { &printer.host.entry };
    printer.host.entry = printer.names.in_module(Some(wanted), "main0");
    printer.name_globals(entry);
    let called = order.iter().filter(|&&id| id != entry);
    let mut functions: String = called.map(|&id| printer.function(id) + "\n").collect();
    functions += &printer.entry_point(entry, memory.has_shared_blocks);

    // Rust's quoting leaves nothing in a name that could end the comment, or continue it.
    let name = file.map_or_else(String::new, |place| place.file);
    let name = std::path::Path::new(&name).file_name().unwrap_or_default().to_string_lossy();
    let structs = printer.struct_definitions();
    let (version, name) = (printer.host.metal_version, name.escape_debug());
    let mut text =
        format!("// Translated by spirula from \"{name}\", for Metal {version} or later.\n\n");
    text += "#include <metal_stdlib>\n\nusing namespace metal;\n\n";
    if module.functions.values().any(forbids_contraction) {
        text += "#pragma clang fp contract(off)\n\n";
    }
    text.extend(printer.helpers.iter().flat_map(|&index| [library::HELPERS[index].1, "\n\n"]));
    text.extend([
        structs.as_str(),
        &printer.constants,
        if printer.constants.is_empty() { "" } else { "\n" },
        &functions,
    ]);
    printer.host.function_constants.sort_by_key(|constant| constant.index);
    printer.refusal.map_or(Ok(text), Err)
}

fn forbids_contraction(function: &Function) -> bool {
    let mut forbids = false;
    function.body.walk(&mut |instruction| {
        let Kind::Operation(operation) = &instruction.kind else { return };
        forbids |=
            operation.decorations.iter().any(|it| it.decoration == Decoration::NoContraction);
    });
    forbids
}

fn definition(head: &str, parameters: &[String], body: &[Statement]) -> String {
    let mut text = format!("{head}({}) {{\n", parameters.join(", "));
    if text.lines().last().is_some_and(|line| line.len() > LINE_WIDTH) {
        text = format!("{head}(\n    {}\n) {{\n", parameters.join(",\n    "));
    }
    Writer { text: &mut text, depth: 0 }.block(body);
    text + "}\n"
}

impl<'a> Printer<'a> {
    fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert_with(|| self.context.locate(error, self.location));
    }

    /// Gives text to stand in for it.
    fn lacks(&mut self, what: impl Display) -> String {
        self.refuse(Error::unsupported(format!("Metal lacks {what}")));
        String::new()
    }

    fn word(&mut self, value: u32) -> Value {
        let ty = self.context.types.of(Scalar::I32);
        Value::Constant(self.context.constant(ty, value.into()))
    }

    /// Also those of the host's that no function uses any more.
    fn name_globals(&mut self, entry: FunctionId) {
        let bound = self.host.bindings.iter().flat_map(|binding| &binding.globals).copied();
        let slots =
            self.host.push_constants.iter().chain(&self.host.buffer_sizes).map(|slot| slot.global);
        let all: BTreeSet<_> =
            bound.chain(slots).chain(self.captures[entry].globals.iter().copied()).collect();
        for global in all {
            let (class, variable) =
                (self.context.contents(global).0, &self.context.globals[global]);
            let otherwise = match (class, variable.descriptor) {
                (StorageClass::PushConstant, _) => "push".into(),
                (StorageClass::Workgroup, _) => "shared".into(),
                (StorageClass::UniformConstant, None) => "table".into(),
                (_, Some(descriptor)) => format!("binding{}", descriptor.binding),
                _ => "variable".into(),
            };
            self.location = variable.location;
            self.globals.insert(global, self.names.in_module(variable.name.as_deref(), &otherwise));
            if class == StorageClass::UniformConstant {
                self.declare_table(global);
            }
            self.address_space(class);
        }
    }

    fn is_read_only(&self, global: GlobalId, class: StorageClass) -> bool {
        class == StorageClass::StorageBuffer
            && self.host.binding_of(global).is_some_and(|it| !it.access.written)
    }

    fn global(&self, global: GlobalId) -> Code {
        let is_const = self.is_read_only(global, self.context.contents(global).0);
        Code::place(self.globals[&global].clone(), self.context.globals[global].ty, is_const)
    }

    /// Declares a global's name as a reference, or for a runtime array as a pointer.
    fn reference(&mut self, global: GlobalId) -> String {
        let ((class, ty), name) = (self.context.contents(global), self.globals[&global].clone());
        let space = self.qualifiers(class, self.is_read_only(global, class));
        match self.runtime_element(ty) {
            Some(_) => self.pointer_declaration(ty, &space, &name),
            None => self.declaration(ty, &space, &format!("& {name}")),
        }
    }

    fn input_declaration(op: Op) -> String {
        let is_vector = matches!(
            op,
            Op::GlobalInvocationId | Op::LocalInvocationId | Op::WorkgroupId | Op::NumWorkgroups
        );
        format!(
            "uint{} {}",
            if is_vector { "3" } else { "" },
            library::input(op).map_or("", |(name, _)| name)
        )
    }

    /// Those of a function's captures that are not in scope everywhere.
    fn handed_globals(&self, function: FunctionId) -> Vec<GlobalId> {
        let globals = self.captures[function].globals.iter().copied();
        globals
            .filter(|&global| self.context.contents(global).0 != StorageClass::UniformConstant)
            .collect()
    }

    fn call(&mut self, function: FunctionId, mut arguments: Vec<String>) -> Code {
        arguments.extend(
            self.handed_globals(function).iter().map(|global| self.globals[global].clone()),
        );
        arguments.extend(
            self.captures[function]
                .inputs
                .iter()
                .filter_map(|&op| Some(library::input(op)?.0.to_owned())),
        );
        let text = format!("{}({})", self.function_names[&function], arguments.join(", "));
        Code::primary(text, self.functions[function].result)
    }

    fn function(&mut self, id: FunctionId) -> String {
        let function: &'a Function = &self.functions[id];
        let name = self.names.in_module(function.name.as_deref(), "function");
        self.function_names.insert(id, name.clone());
        self.names.start_function();
        self.location = function.location();
        let mut body = Body::new(self, function);
        let mut parameters: Vec<_> =
            function.parameters.iter().map(|&it| body.parameter(it)).collect();
        let statements = body.finish();
        parameters.extend(self.handed_globals(id).into_iter().map(|global| self.reference(global)));
        parameters.extend(self.captures[id].inputs.iter().map(|&op| Self::input_declaration(op)));
        let result = self.type_name(function.result);
        // A pointer to an array cannot be spelt before a name alone.
        let is_odd = matches!(self.context.types[function.result], Type::Pointer { .. })
            && result.ends_with(']');
        let result =
            if is_odd { format!("decltype(static_cast<{result}>(nullptr))") } else { result };
        definition(&format!("static inline {result} {name}"), &parameters, &statements)
    }

    fn entry_point(&mut self, id: FunctionId, has_shared_blocks: bool) -> String {
        self.names.start_function();
        let kernel = self.kernel(&self.captures[id].clone(), has_shared_blocks);
        let (mut statements, function) = (kernel.prologue, &self.functions[id]);
        statements.extend(Body::new(self, function).finish());
        let threads = self.host.threads();
        let head = format!(
            "[[max_total_threads_per_threadgroup({threads})]]\nkernel void {}",
            self.host.entry
        );
        kernel.sets + &definition(&head, &kernel.parameters, &statements)
    }
}
