//! Turns an OpenCL or SYCL kernel into a module of the kind that Vulkan has, which engines run.
//!
//! | Step | What it does |
//! |---|---|
//! | `flatten` | Inlines every call |
//! | `arguments`, `globals` | Arguments become push constants. Each variable gets a constant address |
//! | `spell` | Spells OpenCL's instructions in rows of the IR, and in accesses to single scalars |
//! | `fold`, `split` | Follow constants, and turn variables into values, until neither finds more |
//! | `provenance` | Finds which memories each pointer may lead into |
//! | `place` | Gives each memory a buffer or a variable, and each access an index into it |
//!
//! No engine knows of this crate. `docs/opencl.md` gives the choices made.

#![forbid(unsafe_code)]

mod arguments;
mod emit;
mod flatten;
mod fold;
mod globals;
mod inputs;
mod layout;
mod memory;
mod operands;
mod pipeline;
mod place;
mod provenance;
mod rewrite;
mod signature;
mod spell;
mod split;
mod standard;

use spirula_base::Result;
use spirula_ir::expand::Target;
use spirula_ir::{Context, Function, Module, Program, Size, Specialization, limits};
use spirula_passes::{dissolve_scopes, forward, promote, remove_dead_code, tree};
use spirula_runtime::Kernel;
use spirula_spirv::AddressingModel;

use self::layout::Layout;
use self::memory::Memories;
pub use self::signature::{Field, Parameter, Passing, Signature};

/// Bounds the work on a kernel that keeps changing. Each level of pointers to pointers takes a round.
const ROUNDS: usize = 32;

/// One entry point, for one local size.
pub struct Lowered {
    /// Its push constants are the arguments, and each pointer among them has a binding.
    pub kernel: Kernel,
    /// What is left to choose when it is compiled.
    pub choices: Specialization,
    pub signature: Signature,
    /// The first contents of the variables at program scope, which are the bindings of their set.
    program_scope: Vec<Vec<u8>>,
}

/// What the steps share.
struct Lowering {
    target: Target,
    layout: Layout,
    memories: Memories,
}

impl Lowered {
    /// Lowers a verified module for which [`Module::is_opencl`] holds.
    pub fn new(module: &Module, choices: &Specialization) -> Result<Self> {
        Self::of(module.specialize(choices)?, choices).map_err(|error| error.at(module.file()))
    }

    /// To describe a kernel rather than to run it: any size that `choices` lacks is made up.
    pub fn with_any_sizes(module: &Module, choices: &Specialization) -> Result<Self> {
        let signature = Signature::of(&module.specialize(choices)?, None)?;
        let mut choices = Specialization {
            local_size: signature.local_size.or(Some([1; 3])),
            subgroup_size: signature.subgroup_size,
            ..choices.clone()
        };
        for index in 0..signature.parameters.len() {
            choices.local_bytes.entry(index).or_insert(0);
        }
        Self::new(module, &choices)
    }

    fn of(mut module: Module, choices: &Specialization) -> Result<Self> {
        let signature = Signature::of(&module, None)?;
        let workgroup_size = signature.choose_local_size(choices.local_size)?;
        let subgroup_size = signature.choose_subgroup_size(choices.subgroup_size)?;
        let subgroup_size = subgroup_size.unwrap_or(Program::DEFAULT_SUBGROUP_SIZE);
        Program::check_subgroup_size(subgroup_size)?;
        limits::INVOCATIONS.check(
            workgroup_size.iter().fold(1, |all, &size| u64::saturating_mul(all, size.into())),
        )?;
        let mut lowering = Lowering {
            target: Target { workgroup_size, subgroup_size, ..Target::default() },
            layout: Layout::new(&module.context.types),
            memories: Memories::default(),
        };
        let entry = flatten::flatten(&mut module)?;
        let (context, function) = (&mut module.context, &mut module.functions[entry]);
        globals::give_addresses(&mut lowering, context, function)?;
        arguments::receive(&mut lowering, context, function, &signature, choices)?;
        spell::spell(&mut lowering, context, function)?;
        lowering.simplify(context, function)?;
        let program_scope = place::place(&lowering, context, function)?;

        module.addressing_model = AddressingModel::PhysicalStorageBuffer64;
        module.entry_points[0].workgroup_size = Some(workgroup_size.map(Size::Fixed));
        let kernel = Kernel { module: module.specialize(&Specialization::default())?, spirv: None };
        let choices = Specialization {
            subgroup_size: Some(subgroup_size),
            assignment: choices.assignment.clone(),
            ..Specialization::default()
        };
        Ok(Self { kernel, choices, signature, program_scope })
    }
}

impl Lowering {
    /// A copy of the target, for a step that changes the rest.
    fn target(&self) -> Target {
        let Target { workgroup_size, subgroup_size, .. } = self.target;
        Target { workgroup_size, subgroup_size, ..Target::default() }
    }

    fn simplify(&self, context: &mut Context, function: &mut Function) -> Result<()> {
        for _ in 0..ROUNDS {
            let before = tree::size(&function.body);
            promote(context, function);
            dissolve_scopes(function);
            forward(function);
            fold::fold(self, context, function);
            remove_dead_code(context, function);
            let has_expanded = memory::copy::expand_known(self, context, function)?;
            let has_split = !has_expanded && split::split(self, context, function)?;
            if !has_expanded && !has_split && tree::size(&function.body) == before {
                break;
            }
        }
        memory::copy::expand_all(self, context, function)
    }
}
