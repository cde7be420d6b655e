//! Resolves matrices as a GPU compiler does: each becomes one work-item's slice of it.
//!
//! The result is the module's own text with edits, so all that is no matrix stays as it was.
//! Functions for the loads, stores and products follow it.

mod calls;
mod code;
mod elements;
mod helpers;
mod memory;
mod multiply;
mod size;
mod transfers;

use std::fmt::Write;

use rustc_hash::FxHashSet;
use spirula_base::{IndexVec, Result};

use crate::layout::{Extent, Layout};
use crate::limits;
use crate::matrix::{Call, Matrix, Pointers};
use crate::print::{Edits, SortedEdits};
use crate::tree::*;
use helpers::Helpers;

/// Attributes and attachments that a pointer may have, and a vector may not.
const FOR_POINTERS: &str = "align captures dereferenceable dereferenceable_or_null nest noalias \
    nocapture nofree nonnull readnone readonly writable writeonly";

struct Resolver<'m> {
    module: &'m Module,
    pointers: &'m Pointers<'m>,
    /// With slices in place of matrices.
    layout: Layout<'m>,
    helpers: Helpers<'m>,
    /// Those within types and operands, which a rewritten instruction takes over.
    small_edits: SortedEdits,
    edits: Edits,
    /// Counts the names that have been made up.
    names: u32,
    written_bytes: u64,
}

/// A function, with the call on matrices that each of its instructions is.
struct Body<'m> {
    id: GlobalId,
    function: &'m Function,
    calls: Vec<Option<Call<'m>>>,
}

/// A module with slices for its matrices.
#[derive(Debug)]
pub struct Resolved {
    /// Without comments.
    pub text: String,
    /// What the slices are for, if the module had matrices.
    pub subgroup_size: Option<u32>,
}

impl Module {
    /// With no `subgroup_size`, it is the one that the kernels require, or else 32.
    pub fn resolve_matrices(&self, subgroup_size: Option<u32>) -> Result<Resolved> {
        let pointers = Pointers::of(self)?;
        let bodies = self.definitions().map(|(id, function)| Body::new(&pointers, id, function));
        let bodies = bodies.collect::<Result<Vec<_>>>()?;
        let kernels = size::kernels_with_matrices(&pointers);
        let helpers = Helpers::new(self, size::choose(self, &kernels, subgroup_size)?);
        let mut resolver = Resolver::new(&pointers, helpers, &bodies)?;
        for body in &bodies {
            resolver.rewrite(body)?;
        }
        resolver.remove_declarations(&bodies);
        let requirements = resolver.size_requirements(&kernels);
        let Resolver { small_edits, mut edits, helpers, .. } = resolver;
        edits.append(small_edits.unsorted());
        let own = edits.sorted().apply(&self.text, self.whole());
        let subgroup_size = (!pointers.matrices.is_empty()).then_some(helpers.size);
        let text = without_blank_runs(&[own, helpers.text(), requirements].join("\n\n"));
        Ok(Resolved { text, subgroup_size })
    }
}

impl<'m> Body<'m> {
    fn new(pointers: &Pointers<'m>, id: GlobalId, function: &'m Function) -> Result<Self> {
        let call = |instruction: &'m Instruction| {
            (pointers.check(id, &instruction.operation))
                .and_then(|()| pointers.call(id, instruction))
                .map_err(pointers.module.at(instruction.operation.span))
        };
        Ok(Self {
            id,
            function,
            calls: function.instructions.iter().map(call).collect::<Result<_>>()?,
        })
    }

    fn steps(&self) -> impl Iterator<Item = (&'m Instruction, Option<&Call<'m>>)> {
        self.function.instructions.iter().zip(self.calls.iter().map(Option::as_ref))
    }
}

impl<'m> Resolver<'m> {
    fn new(pointers: &'m Pointers<'m>, helpers: Helpers<'m>, bodies: &[Body<'m>]) -> Result<Self> {
        let (module, mut edits) = (pointers.module, Edits::default());
        let (mentions, matrices) = (&module.mentions, &pointers.matrices);
        for &span in &mentions.comments {
            // A comment may be all that parts two words.
            let touches_next =
                module.text[span.end as usize..].starts_with(|it: char| !it.is_whitespace());
            edits.replace(span, if touches_next { " " } else { "" });
        }
        for &(ty, span) in &mentions.types {
            if let Some(matrix) = matrices.get(ty) {
                limits::SLICE_LENGTH
                    .check(helpers.length(matrix).into())
                    .map_err(module.at(span))?;
                edits.replace(span, helpers.slice(matrix));
            }
        }
        let of_matrices = |&&(ty, _): &&(TypeId, Span)| matrices.get(ty).is_some();
        for &(_, span) in mentions.nulls.iter().filter(of_matrices) {
            edits.replace(span, "zeroinitializer");
        }
        for &(_, span) in mentions.attributes.iter().filter(of_matrices) {
            if is_for_pointers(module.text(span).split(['(', ' ']).next().unwrap_or_default()) {
                edits.remove(span);
            }
        }
        for body in bodies {
            for (instruction, call) in body.steps() {
                if let (Some(&Call::Length(matrix)), Some(result)) = (call, instruction.result)
                    && helpers.is_even(matrix)
                {
                    let uses = &body.function.locals[result].uses;
                    uses.iter()
                        .for_each(|it| edits.replace(it.1, helpers.length(matrix).to_string()));
                }
            }
        }
        let extents = matrices.iter().map(|(ty, matrix)| (ty, helpers.extent(matrix)));
        let layout = Layout::with(module, extents);
        let (small_edits, edits) = (edits.sorted(), Edits::default());
        Ok(Self {
            module,
            pointers,
            layout,
            helpers,
            small_edits,
            edits,
            names: 0,
            written_bytes: 0,
        })
    }

    fn rewrite(&mut self, body: &Body<'m>) -> Result<()> {
        let direct_uses = body.element_accesses(self.pointers);
        for (instruction, call) in body.steps() {
            let mut code = self.code(body, instruction);
            match call {
                Some(call) => code.call(call, &direct_uses),
                None => code.other_instruction(),
            }
            .and_then(|()| code.finish())
            .map_err(self.module.at(instruction.operation.span))?;
        }
        Ok(())
    }

    /// Those of the built-ins and of the named types that nothing mentions any more.
    fn remove_declarations(&mut self, bodies: &[Body<'m>]) {
        let module = self.module;
        let mut references: IndexVec<GlobalId, u32> =
            module.globals.values().map(|it| it.references).collect();
        for (instruction, _) in bodies.iter().flat_map(Body::steps).filter(|it| it.1.is_some()) {
            if let Value::Global(callee) = instruction.operation.operands[0].value {
                references[callee] -= 1;
            }
        }
        let is_matrix = |ty: &TypeId| self.pointers.matrices.get(*ty).is_some();
        for (_, global) in module.globals.iter().filter(|&(id, _)| references[id] == 0) {
            let Type::Function { result, parameters, .. } = &module.types[global.content] else {
                continue;
            };
            let is_on_matrices = global.references > 0
                || global.name.contains("Matrix")
                || parameters.iter().chain([result]).any(is_matrix);
            if global.definition().is_none() && global.name.contains("spirv_") && is_on_matrices {
                self.edits.remove(global.span);
            }
        }
        let mut spans = module.mentions.types.iter().peekable();
        let mut used = FxHashSet::default();
        while let Some(&(ty, _)) = spans.next() {
            // A pointer is mentioned right after its pointee.
            if !is_matrix(&ty)
                && !spans
                    .peek()
                    .is_some_and(|it| is_matrix(&it.0) && module.types.pointee(it.0) == Some(ty))
            {
                used.insert(ty);
            }
        }
        for (ty, span) in &module.mentions.type_definitions {
            let is_named_so = matches!(module.types.spelled(*ty), Type::Named { name, .. } if Matrix::is_name(name));
            if is_named_so && !used.contains(ty) {
                self.edits.remove(*span);
            }
        }
    }

    /// Metadata that ties each kernel to the sub-group size, which its slices now depend on.
    fn size_requirements(&self, kernels: &[GlobalId]) -> String {
        let module = self.module;
        let free =
            kernels.iter().filter(|&&kernel| module.required_subgroup_size(kernel).is_none());
        let taken = &module.metadata.numbered;
        let first = taken.keys().max().map_or(0, |last| last.saturating_add(1));
        let numbers = (first..=u32::MAX).chain(0..first).filter(|it| !taken.contains_key(it));
        let (mut nodes, mut text) = (Vec::new(), String::new());
        for (number, &kernel) in numbers.zip(free) {
            let kernel = &module.globals[kernel];
            let pointer = self.helpers.pointer(&self.show(kernel.content), kernel.space);
            let (name, mode) =
                (module.text(kernel.spelling), spirula_spirv::ExecutionMode::SubgroupSize.0);
            _ = writeln!(
                text,
                "!{number} = !{{{pointer} {name}, i32 {mode}, i32 {}}}",
                self.helpers.size
            );
            nodes.push(format!("!{number}"));
        }
        match nodes.is_empty() {
            true => text,
            false => format!("!spirv.ExecutionMode = !{{{}}}\n{text}", nodes.join(", ")),
        }
    }

    /// A type as the output spells it.
    fn show(&self, ty: TypeId) -> String {
        let slice = |ty| self.pointers.matrices.get(ty).map(|it| self.helpers.slice(it));
        self.module.types.show_with(ty, &slice)
    }
}

impl Helpers<'_> {
    fn extent(&self, matrix: Matrix) -> Extent {
        Extent::of_bits(u64::from(self.length(matrix)) * u64::from(matrix.element.bits()))
    }
}

fn is_for_pointers(word: &str) -> bool {
    FOR_POINTERS.split(' ').any(|it| it == word)
}

/// Closes the gaps that comments and declarations leave. A string may hold blank lines too.
fn without_blank_runs(text: &str) -> String {
    let (mut out, mut is_in_string) = (String::new(), false);
    for line in text.trim().split('\n') {
        if is_in_string || !line.is_empty() || !out.ends_with("\n\n") {
            out.extend([line, "\n"]);
        }
        is_in_string ^= line.matches('"').count() % 2 == 1;
    }
    out
}
