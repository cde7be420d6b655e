//! The compiler's steps, from a program to machine code for one variant.

use spirula_base::Result;
use spirula_ir::op::Effects;
use spirula_ir::{Builder, Exit, Kind, Op, Program, Region, Scalar};
use spirula_runtime::Interface;
use spirula_runtime::printf::Format;
use spirula_spirv::Scope;

use crate::analysis::{Analysis, Storage};
use crate::llvm::{Llvm, Machine};
use crate::target::Target;
use crate::variant::{Assumptions, PushLoads};
use crate::vectorize::vectorize;

/// A kernel before anything is known of its dispatches.
pub struct Flattened {
    program: Program,
    pub interface: Interface,
    pub push_loads: PushLoads,
    target: Target,
    lanes: usize,
}

pub struct Variant {
    pub assumed: Assumptions,
    pub machine: Machine,
    pub scratch_bytes: u64,
    /// The bytes of scratch memory of each shared variable, in the order of their numbers.
    pub shared: Vec<std::ops::Range<u64>>,
    /// What the scratch memory must hold, and where.
    pub tables: Vec<(u64, Vec<u8>)>,
    pub formats: Vec<Format>,
}

impl Flattened {
    pub fn new(mut program: Program, target: Target) -> Result<Self> {
        let interface = Interface::of(&program.module)?;
        spirula_passes::flatten(&mut program);
        let lanes = choose_lanes(&program, target);
        if !(program.invocations() as usize).is_multiple_of(lanes) {
            idle_surplus_lanes(&mut program);
        }
        Ok(Self { push_loads: PushLoads::of(&program), program, interface, target, lanes })
    }

    pub fn compile(&self, assumed: Assumptions, llvm: &'static Llvm) -> Result<Variant> {
        let mut program = self.program.clone();
        if !assumed.push.is_empty() {
            assumed.apply(&mut program, &self.push_loads);
            spirula_passes::optimize(&mut program);
        }
        spirula_passes::split_loops(&mut program, self.target.values_in_registers(self.lanes));
        let facts = Analysis::new(&program, &self.interface, &assumed, self.lanes);
        let (code, formats) = vectorize(&facts, self.target)?;
        let shared = facts.storages.all.values().filter_map(|&(storage, _)| match storage {
            Storage::Shared { start, size, .. } => Some(start..start + size),
            _ => None,
        });
        let machine = llvm.compile(&code, self.target)?;
        Ok(Variant {
            assumed,
            machine,
            scratch_bytes: code.scratch_bytes,
            shared: shared.collect(),
            tables: facts.storages.tables,
            formats,
        })
    }
}

/// A register's worth, but no more than a small workgroup needs, and whole subgroups if they
/// interact. Subgroups that have their own barriers mostly go their own ways, so each is a batch.
fn choose_lanes(program: &Program, target: Target) -> usize {
    let (mut interacts, mut has_barrier) = (false, false);
    program.module.functions[program.entry].body.walk(&mut |instruction| {
        let Kind::Operation(operation) = &instruction.kind else { return };
        let scope = || operation.arguments[0].bits(&program.module.context);
        interacts |= operation.op.row().effects == Effects::Tangled;
        has_barrier |=
            operation.op == Op::ControlBarrier && scope() == Some(Scope::Subgroup.0.into());
    });
    let is_tiled =
        || spirula_passes::has_loop_to_split(program, target.values_in_registers(target.lanes()));
    let best = match has_barrier {
        true => Target::FEWEST_LANES,
        // Each element that a tile's loop broadcasts then serves two registers.
        false if is_tiled() => 2 * target.lanes(),
        false => target.lanes(),
    };
    let lanes = best.min(program.invocations().next_power_of_two() as usize);
    if interacts || has_barrier { lanes.max(program.subgroup_size as usize) } else { lanes }
}

/// Puts the kernel under `if (index < size)`, for a workgroup that does not fill its last batch.
fn idle_surplus_lanes(program: &mut Program) {
    let size = program.invocations();
    let function = &mut program.module.functions[program.entry];
    let then = std::mem::take(&mut function.body);
    function.body =
        Builder::new(&mut program.module.context, &mut function.locals).region(|builder| {
            let [integer, boolean] =
                [Scalar::I32, Scalar::Bool].map(|scalar| builder.context.types.of(scalar));
            let (index, size) =
                (builder.op(Op::LocalInvocationIndex, integer, &[]), builder.u32(size));
            let condition = builder.op(Op::ULessThan, boolean, &[index, size]);
            builder
                .add(Kind::If { condition, then, otherwise: Region::new(Exit::Return(None)) }, &[]);
            Exit::Unreachable
        });
}
