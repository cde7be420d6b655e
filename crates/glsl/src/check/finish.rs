//! Makes the module: the functions that `main` reaches, and what they need.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Error, Index, IndexVec, Place, Result};
use spirula_ir::{
    Decorated, Descriptor, EntryPoint, Exit, Function, FunctionId, GlobalId, Instruction, Kind,
    Mode, Module, Op, OpaqueOperand, Region, Value,
};
use spirula_spirv::{AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Version};

use super::Checker;
use super::emit::Needs;
use super::functions::Definition;
use crate::options::needs_version;
use crate::report::Report;
use crate::types::Type;
use crate::unit::Span;

impl Checker<'_> {
    pub(super) fn finish(mut self, report: &mut Report) -> Result<Module> {
        self.report.stop_at_errors()?;
        self.last_resort.take().map_or(Ok(()), Err)?;
        let file = Place::file(&self.unit.sources.files[0].name);
        // Only a warning, since glslang writes such modules and its users' builds rely on that.
        if self.has_vulkan_model() && !self.targets(3) {
            let what = "Vulkan's memory model, which this shader uses,";
            self.report.warn(|| needs_version(what, Version::new(1, 3)).at(file.clone()));
        }
        report.warnings.append(&mut self.report.warnings);
        let main = self
            .functions
            .iter()
            .find(|(_, it)| self.text(it.name) == "main" && it.definition.is_some());
        let main = main.map(|(id, _)| id);
        if main.is_none() && !self.options.library {
            return Err(Error::invalid("the shader has no `void main()`").at(file));
        }
        let mut needs = std::mem::take(&mut self.body.needs);
        let mut functions = self.take_functions(main, &mut needs)?;
        // `main` is the first function.
        let main = main.map(|_| FunctionId::new(0));
        self.complete_interface();
        self.drop_unused_globals(&mut functions);
        if self.interface.has_long_vectors
            && needs.capabilities.contains(&Capability::CooperativeVectorNV)
        {
            needs.capabilities.push(Capability::LongVectorEXT);
        }
        let has_references = self.lowered.keys().any(|(ty, _)| matches!(ty, Type::Reference(_)));
        let spirv = self.options.target.spirv;
        Ok(Module {
            functions,
            entry_points: main.map(|main| self.entry_point(main)).into_iter().collect(),
            version: (spirv.major, spirv.minor),
            capabilities: distinct(
                needs.capabilities.into_iter().chain(main.is_none().then_some(Capability::Linkage)),
            ),
            extensions: distinct(needs.extensions),
            addressing_model: if has_references {
                AddressingModel::PhysicalStorageBuffer64
            } else {
                AddressingModel::Logical
            },
            memory_model: if self.has_vulkan_model() {
                MemoryModel::Vulkan
            } else {
                MemoryModel::GLSL450
            },
            context: self.context,
        })
    }

    /// The functions to keep, numbered afresh. What they need is added to `needs`.
    fn take_functions(
        &mut self,
        main: Option<FunctionId>,
        needs: &mut Needs,
    ) -> Result<IndexVec<FunctionId, Function>> {
        let kept = self.reachable(main, &needs.functions)?;
        let mut functions = IndexVec::default();
        for &id in &kept {
            let Definition { mut function, needs: own, is_precise } =
                self.functions[id].definition.take().expect("only defined functions are kept");
            needs.capabilities.extend(own.capabilities);
            needs.extensions.extend(own.extensions);
            if is_precise || self.all_precise {
                for_each_instruction(&mut function.body, &mut forbid_contraction);
            }
            functions.push(function);
        }
        let initializer = self.initializer_function().map(|function| functions.push(function));
        for function in functions.values_mut() {
            for_each_instruction(&mut function.body, &mut |it| renumber_callees(it, &kept));
        }
        if let Some(function) = initializer.filter(|_| main.is_some()) {
            let kind = Kind::Call { function, arguments: Default::default() };
            let location = functions[function].body.instructions[0].location;
            let call = Instruction { results: Default::default(), kind, location };
            functions[FunctionId::new(0)].body.instructions.insert(0, call);
        }
        Ok(functions)
    }

    fn reachable(
        &self,
        main: Option<FunctionId>,
        at_start: &[(FunctionId, Span)],
    ) -> Result<IndexSet<FunctionId>> {
        let mut kept = IndexSet::from_iter(main);
        let defined =
            self.functions.iter().filter(|(_, it)| self.options.library && it.definition.is_some());
        kept.extend(defined.map(|(id, _)| id));
        let (mut calls, mut next) = (at_start, 0);
        loop {
            for &(callee, span) in calls {
                let declared = &self.functions[callee];
                if declared.definition.is_none() {
                    let error = self
                        .unit
                        .error(span, format!("`{}` is never defined", self.text(declared.name)));
                    return Err(self.unit.relate(error, "it is declared here", declared.name.span));
                }
                kept.insert(callee);
            }
            let Some(&function) = kept.get_index(next) else { return Ok(kept) };
            calls =
                self.functions[function].definition.as_ref().map_or(&[], |it| &it.needs.functions);
            next += 1;
        }
    }

    /// The code that gives variables outside functions the values that are not constants.
    fn initializer_function(&mut self) -> Option<Function> {
        let instructions = std::mem::take(&mut self.body.instructions);
        (!instructions.is_empty()).then(|| Function {
            name: Some("initialize_globals".into()),
            parameters: Vec::new(),
            result: self.lower(Type::Void),
            locals: std::mem::take(&mut self.body.locals),
            body: Region { instructions, exit: Exit::Return(None) },
        })
    }

    fn entry_point(&mut self, function: FunctionId) -> EntryPoint {
        let mut modes = std::mem::take(&mut self.modes);
        if self.unit.has_pragma("shader_64bit_indexing") {
            modes.push(Mode { mode: ExecutionMode::Shader64BitIndexingEXT, operands: Vec::new() });
        }
        EntryPoint {
            name: "main".into(),
            function,
            workgroup_size: Some(self.workgroup_size()),
            modes,
        }
    }

    fn complete_interface(&mut self) {
        let globals = &mut self.context.globals;
        let taken: FxHashSet<_> = globals.values().filter_map(|global| global.descriptor).collect();
        let mut next_free = FxHashMap::default();
        for &(global, set) in &self.interface.unbound {
            let candidates = next_free.entry(set).or_insert(0..);
            let mut descriptors = candidates.map(|binding| Descriptor { set, binding });
            globals[global].descriptor = descriptors.find(|it| !taken.contains(it));
        }
        if let blocks @ [_, _, ..] = &self.interface.shared_blocks[..] {
            let aliased = Decorated { decoration: Decoration::Aliased, literals: Vec::new() };
            blocks.iter().for_each(|&block| globals[block].decorations.push(aliased.clone()));
        }
    }

    fn drop_unused_globals(&mut self, functions: &mut IndexVec<FunctionId, Function>) {
        let mut used = if self.options.optimize {
            FxHashSet::default()
        } else {
            self.interface.declared.clone()
        };
        for function in functions.values() {
            function.body.for_each_use(&mut |value| {
                if let Value::Global(global) = value {
                    used.insert(global);
                }
            });
        }
        let old = std::mem::take(&mut self.context.globals);
        let kept = old.iter().filter(|(id, _)| used.contains(id));
        let new: FxHashMap<GlobalId, _> =
            kept.map(|(id, it)| (id, self.context.globals.push(it.clone()))).collect();
        for function in functions.values_mut() {
            for_each_instruction(&mut function.body, &mut |instruction| {
                for value in instruction.kind.operands_mut() {
                    if let Value::Global(global) = value {
                        *global = new[global];
                    }
                }
            });
        }
    }
}

fn distinct<T: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    IndexSet::<T>::from_iter(items).into_iter().collect()
}

fn for_each_instruction(region: &mut Region, visit: &mut impl FnMut(&mut Instruction)) {
    for instruction in &mut region.instructions {
        visit(instruction);
        instruction.kind.regions_mut().for_each(|inner| for_each_instruction(inner, visit));
    }
}

fn renumber_callees(instruction: &mut Instruction, kept: &IndexSet<FunctionId>) {
    let renumber = |id: &mut FunctionId| {
        *id = FunctionId::new(kept.get_index_of(id).expect("a callee is kept"))
    };
    match &mut instruction.kind {
        Kind::Call { function, .. } => renumber(function),
        Kind::Opaque(opaque) => opaque.operands.iter_mut().for_each(|operand| {
            if let OpaqueOperand::Function(function) = operand {
                renumber(function);
            }
        }),
        _ => {}
    }
}

/// Whatever in a function may add to a `precise` value is kept as it is written.
fn forbid_contraction(instruction: &mut Instruction) {
    use Op::*;
    if let Kind::Operation(operation) = &mut instruction.kind
        && matches!(
            operation.op,
            FAdd | FSub
                | FMul
                | FDiv
                | FMod
                | FNegate
                | Fma
                | Dot
                | VectorTimesScalar
                | MatrixTimesScalar
                | VectorTimesMatrix
                | MatrixTimesVector
                | MatrixTimesMatrix
        )
    {
        operation
            .decorations
            .push(Decorated { decoration: Decoration::NoContraction, literals: Vec::new() });
    }
}
