//! Where in its source a kernel comes to need something.

use spirula_base::Place;
use spirula_ir::op::Spirv;
use spirula_ir::{FunctionId, Instruction, Kind, Scalar, Type, TypeId};
use spirula_spirv::{Capability, FPEncoding, Opcode};

use super::Fitting;

impl Fitting<'_> {
    /// The IR keeps no place for an execution mode, so this looks in the text.
    pub(super) fn workgroup_size_place(&self) -> Option<Place> {
        self.module.context.sources.values().find_map(|source| {
            (1..).zip(source.text.as_ref()?.lines()).find_map(|(number, line)| {
                let code = line.split("//").next()?.split(';').next()?;
                let declares = code.contains("layout") && code.contains("local_size_")
                    || code.contains("OpExecutionMode") && code.contains("LocalSize");
                declares.then(|| source.place(number, 0))
            })
        })
    }

    /// The first instruction that takes one of these capabilities, by its opcode or its types.
    pub(super) fn first_use_of(&self, capabilities: &[Capability]) -> Option<Place> {
        let types = &self.module.context.types;
        let takes = |opcode: Opcode| {
            opcode
                .row()
                .is_some_and(|row| row.capabilities.iter().any(|it| capabilities.contains(it)))
        };
        let is_its_type = |ty| match &types[ty] {
            Type::Opaque(opaque) => takes(opaque.opcode),
            _ => (types.scalar(types.component(ty)).into_iter().flat_map(capabilities_of))
                .any(|it| capabilities.contains(it)),
        };
        self.first_place(|function, instruction| {
            let spelling = match &instruction.kind {
                Kind::Opaque(opaque) => Spirv::Core(opaque.opcode),
                Kind::Operation(operation) => operation.op.row().spirv,
                _ => Spirv::None,
            };
            matches!(spelling, Spirv::Core(opcode) if takes(opcode))
                || self.types_in(function, instruction).any(is_its_type)
        })
    }

    pub(super) fn first_place(
        &self,
        is_wanted: impl Fn(FunctionId, &Instruction) -> bool,
    ) -> Option<Place> {
        let mut found = None;
        self.walk(|function, instruction| {
            if found.is_none() && is_wanted(function, instruction) {
                found = self.place_of(instruction);
            }
        });
        found
    }

    pub(super) fn place_of(&self, instruction: &Instruction) -> Option<Place> {
        instruction.location.place(&self.module.context.sources).or_else(|| self.module.file())
    }

    pub(super) fn walk(&self, mut visit: impl FnMut(FunctionId, &Instruction)) {
        for (id, function) in self.module.functions.iter() {
            function.body.walk(&mut |instruction| visit(id, instruction));
        }
    }

    /// Of an instruction's results and operands.
    pub(super) fn types_in(
        &self,
        function: FunctionId,
        instruction: &Instruction,
    ) -> impl Iterator<Item = TypeId> {
        let (context, locals) = (&self.module.context, &self.module.functions[function].locals);
        let operands = instruction.kind.operands().map(|operand| locals.type_of(context, operand));
        instruction.results.iter().map(|&result| locals.types[result]).chain(operands)
    }
}

fn capabilities_of(scalar: Scalar) -> &'static [Capability] {
    match scalar {
        Scalar::I8 => &[Capability::Int8],
        Scalar::I16 => &[Capability::Int16],
        Scalar::I64 => &[Capability::Int64],
        Scalar::F16 => &[Capability::Float16],
        Scalar::F64 => &[Capability::Float64],
        Scalar::Float(format) => {
            FPEncoding::of(format).and_then(|it| it.row()).map_or(&[], |row| row.capabilities)
        }
        _ => &[],
    }
}
