//! Translates a module's kernels, and what they use, into SPIR-V with the `Kernel` capability.
//!
//! Each SPIR-V instruction has the line of the LLVM text that it came from. Pointers have no
//! pointee in LLVM, so here they point to bytes, and are cast where they are used.

mod atomics;
mod builder;
mod calls;
mod cells;
mod emit;
mod function;
mod groups;
mod instructions;
mod intrinsics;
mod lines;
mod matrices;
mod memory;
mod numbers;
mod opencl;
mod types;
mod values;
mod vectors;
mod wide;
mod work_items;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Error, Place, Result};
use spirula_spirv::{
    self as spirv, BuiltIn, ExecutionMode, ExecutionModel, Id, Opcode, encode_string,
};

use crate::limits;
use crate::matrix::Pointers;
use crate::tree::{GlobalId, Module, TypeId};
use builder::{Builder, Section, Ty, Value};

struct Translator<'m> {
    module: &'m Module,
    pointers: &'m Pointers<'m>,
    out: Builder,
    lines: lines::Lines,
    types: FxHashMap<TypeId, Ty>,
    /// Those of them whose parts SPIR-V does not put where LLVM does.
    odd_layouts: FxHashSet<TypeId>,
    /// One whose initializer is being translated has no value yet.
    variables: IndexMap<GlobalId, Option<Value>>,
    built_ins: IndexMap<BuiltIn, Value>,
    /// By their ids and types.
    specialization_constants: FxHashMap<(u64, Ty), Value>,
    /// Those that are wanted, in the order in which they are written. SPIR-V cannot call an entry
    /// point, so a kernel that is called is written twice.
    functions: IndexMap<(GlobalId, Role), Id>,
    body: function::Body<'m>,
    /// How many constants are being translated, one within another.
    depth: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    EntryPoint,
    Callee,
}

impl Module {
    /// The kernels as valid SPIR-V for OpenCL, whose source is this module's text.
    pub fn to_spirv(&self) -> Result<spirv::Module> {
        self.check_target()?;
        let pointers = Pointers::of(self)?;
        let Some((first, function)) = self.kernels().next() else {
            let error = Error::usage("the module has no kernel")
                .with_note("a kernel is a function with `spir_kernel`");
            return Err(error.at(Place::file(&self.name)));
        };
        let mut translator = Translator {
            module: self,
            pointers: &pointers,
            out: Builder::new(),
            lines: lines::Lines::new(self),
            types: FxHashMap::default(),
            odd_layouts: FxHashSet::default(),
            variables: IndexMap::new(),
            built_ins: IndexMap::new(),
            specialization_constants: FxHashMap::default(),
            functions: IndexMap::new(),
            body: function::Body::new(first, function),
            depth: 0,
        };
        translator.kernels()?;
        let module = translator.out.finish(self.source())?;
        match module.validate(&spirv::ValidateOptions::default()) {
            Ok(_) => Ok(module),
            Err(finding) => {
                Err(finding.error.with_note("this is said of the SPIR-V that the line becomes"))
            }
        }
    }

    fn check_target(&self) -> Result<()> {
        let is_known = |triple: &str| {
            triple.is_empty() || triple.starts_with("spir") || triple.starts_with("igil")
        };
        match &self.triple {
            Some((triple, span)) if !is_known(triple) => {
                Err(unsupported(format!("the target `{triple}`"))
                    .with_help("compile the kernel with -target spir64")
                    .at(self.place(*span)))
            }
            _ => Ok(()),
        }
    }
}

impl Translator<'_> {
    fn function_id(&mut self, function: GlobalId, role: Role) -> Id {
        *self.functions.entry((function, role)).or_insert_with(|| self.out.id())
    }

    fn kernels(&mut self) -> Result<()> {
        let module = self.module;
        let kernels: Vec<_> =
            module.kernels().map(|(id, _)| (id, self.function_id(id, Role::EntryPoint))).collect();
        if let Some(&(last, _)) = kernels.last() {
            limits::KERNELS
                .check(kernels.len() as u64)
                .map_err(module.at(module.globals[last].spelling))?;
        }
        let mut done = 0;
        while let Some((&(function, role), &id)) = self.functions.get_index(done) {
            self.function(function, role, id)
                .map_err(module.at(module.globals[function].spelling))?;
            done += 1;
        }
        for (kernel, id) in kernels {
            self.entry_point(kernel, id).map_err(module.at(module.globals[kernel].spelling))?;
        }
        Ok(())
    }

    fn entry_point(&mut self, kernel: GlobalId, id: Id) -> Result<()> {
        let global = &self.module.globals[kernel];
        limits::NAME.check(global.name.len() as u64)?;
        self.out.line = self.lines.of(global.spelling);
        let interface =
            self.variables.values().flatten().chain(self.built_ins.values()).map(|it| it.id);
        let words =
            [vec![ExecutionModel::Kernel.0, id], encode_string(&global.name), interface.collect()];
        self.out.push(Section::EntryPoints, Opcode::EntryPoint, words.concat());
        let modes = self.module.execution_modes(kernel);
        for (mode, count) in [(ExecutionMode::LocalSize, 3), (ExecutionMode::SubgroupSize, 1)] {
            if let Some((_, operands)) = modes.iter().find(|it| it.0 == mode) {
                // SYCL leaves out the dimensions that a kernel lacks.
                let operands = operands.iter().copied().chain([1; 3]).take(count);
                self.out.require(mode.row());
                self.out.push(
                    Section::Modes,
                    Opcode::ExecutionMode,
                    [id, mode.0].into_iter().chain(operands).collect(),
                );
            }
        }
        limits::OUTPUT_WORDS.check(self.out.word_count)
    }
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format!("{what} is not supported"))
}
