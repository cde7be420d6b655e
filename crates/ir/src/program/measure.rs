//! Holds a specialized module to the [`limits`], without inlining or splitting anything.

use spirula_base::{IndexVec, Result};
use spirula_spirv::StorageClass;

use crate::verify::Facts;
use crate::{
    Function, FunctionId, Instruction, Kind, Layouts, Module, Op, Region, invocations_in, limits,
};

/// What a function would need with its calls inlined.
#[derive(Clone, Copy, Default)]
struct Needs {
    depth: u64,
    instructions: u64,
    private_bytes: u64,
}

struct Measure<'a> {
    module: &'a Module,
    facts: &'a Facts,
    layouts: Layouts<'a>,
    invocations: u64,
    /// The bytes of the `Private` globals.
    global_bytes: u64,
    functions: IndexVec<FunctionId, Needs>,
}

impl Module {
    /// Holds a module of one entry point to the limits on a kernel's code and memory, which bound
    /// the work of a pass that inlines calls or takes composites apart.
    pub fn check_limits(&self) -> Result<()> {
        check(self, &self.verified()?).map(drop)
    }
}

/// Gives the count of scalar instructions.
pub(super) fn check(module: &Module, facts: &Facts) -> Result<u64> {
    let mut measure = Measure {
        module,
        facts,
        layouts: Layouts::new(&module.context.types),
        invocations: invocations_in(module.entry_points[0].fixed_size()),
        global_bytes: 0,
        functions: module.functions.table(Needs::default()),
    };
    measure.globals()?;
    for id in module.callees_first(module.functions.ids())? {
        let (function, mut needs) = (&module.functions[id], Needs::default());
        measure.region(function, &function.body, 0, &mut needs)?;
        measure.functions[id] = needs;
    }
    Ok(measure.functions[module.entry_points[0].function].instructions)
}

impl Measure<'_> {
    fn globals(&mut self) -> Result<()> {
        let context = &self.module.context;
        let mut shared = 0u64;
        for (id, global) in context.globals.iter() {
            let (class, ty) = context.contents(id);
            let size = self.bytes(ty);
            let checked = match class {
                StorageClass::Workgroup => {
                    // Blocks in shared memory all start at the same place.
                    let is_block = context.is_block(ty);
                    shared = if is_block { shared.max(size) } else { shared.saturating_add(size) };
                    limits::SHARED_BYTES.check(shared)
                }
                StorageClass::Private => {
                    self.global_bytes = self.global_bytes.saturating_add(size);
                    self.check_private(0)
                }
                StorageClass::PushConstant => limits::PUSH_BYTES.check(size),
                _ => Ok(()),
            };
            checked.map_err(|error| context.locate(error, global.location))?;
        }
        Ok(())
    }

    /// At least one for each scalar, however strides overlap them.
    fn bytes(&self, ty: crate::TypeId) -> u64 {
        self.layouts.size(ty).max(self.facts[ty].scalars)
    }

    fn check_private(&self, in_functions: u64) -> Result<()> {
        let bytes = self.global_bytes.saturating_add(in_functions);
        limits::PRIVATE_BYTES.check(bytes)?;
        limits::WORKGROUP_PRIVATE_BYTES.check(bytes.saturating_mul(self.invocations))
    }

    fn region(
        &self,
        function: &Function,
        region: &Region,
        depth: u64,
        needs: &mut Needs,
    ) -> Result<()> {
        for instruction in &region.instructions {
            self.instruction(function, instruction, depth, needs)
                .map_err(|error| self.module.context.locate(error, instruction.location))?;
            for inner in instruction.kind.regions() {
                needs.depth = needs.depth.max(depth + 1);
                self.region(function, inner, depth + 1, needs)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn instruction(
        &self,
        function: &Function,
        instruction: &Instruction,
        depth: u64,
        needs: &mut Needs,
    ) -> Result<()> {
        let context = &self.module.context;
        let contents = |ty| context.types.pointee(ty).map_or(ty, |(_, pointee)| pointee);
        let results = instruction.results.iter().map(|&result| function.locals.types[result]);
        let exits = instruction.kind.regions().flat_map(|region| region.exit.operands()).copied();
        let operands = instruction.kind.operands().chain(exits);
        let mut operands = operands.map(|it| function.locals.type_of(context, it)).peekable();
        let (first, op) = (
            operands.peek().copied(),
            match &instruction.kind {
                Kind::Operation(operation) => Some(operation.op),
                _ => None,
            },
        );
        let copied = first.filter(|_| op == Some(Op::CopyMemory)).map(contents);
        let mut scalars = 1;
        for ty in results.clone().chain(operands).chain(copied) {
            limits::VALUE_SCALARS.check(self.facts[ty].scalars)?;
            scalars = scalars.max(self.facts[ty].scalars);
        }
        let mut own = Needs { depth: 0, instructions: scalars, private_bytes: 0 };
        match (&instruction.kind, op, results.clone().next()) {
            (Kind::Call { function, .. }, ..) => {
                own = self.functions[*function];
                (own.depth, own.instructions) = (own.depth + 1, own.instructions + scalars);
            }
            (_, Some(Op::Variable), Some(ty)) => own.private_bytes = self.bytes(contents(ty)),
            (_, Some(Op::CompositeExtract), Some(ty)) => own.instructions = self.facts[ty].scalars,
            _ => {}
        }
        needs.depth = needs.depth.max(depth + own.depth);
        needs.instructions += own.instructions;
        needs.private_bytes = needs.private_bytes.saturating_add(own.private_bytes);
        limits::NESTING.check(needs.depth)?;
        limits::INSTRUCTIONS.check(needs.instructions)?;
        self.check_private(needs.private_bytes)
    }
}
