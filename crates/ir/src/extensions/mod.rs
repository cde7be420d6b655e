//! Gives the machine-learning extensions their meaning, by spelling them in the rest of the IR.
//!
//! A module holds their types and instructions as opaque ones, since their sizes await
//! specialization. Here a cooperative matrix becomes a vector of the elements that an invocation
//! owns, and invocations exchange elements through workgroup memory of their own. Operands are
//! checked as far as that needs, and the verifier checks what comes of them.
//! `docs/extensions.md` gives the choices made.

mod assignment;
mod cooperation;
mod declared_tensor;
pub mod demands;
mod instance;
mod matrix;
mod matrix_access;
mod multiply;
mod numbers;
mod qualcomm;
mod rearrange;
mod scratch;
mod shuffles;
mod tensor;
mod tensor_layout;
mod types;
mod vector;

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{IndexVec, Result};
use spirula_spirv::{MemoryModel, Opcode};

pub use self::assignment::{AssignmentRule, CellBit};
pub use self::declared_tensor::DeclaredTensor;

use self::instance::Instance;
use self::types::Translation;
use crate::expand::{Emitter, Expr, Site, Target};
use crate::{
    Builder, FunctionId, GlobalId, Instruction, Kind, Local, Module, Op, Opaque, OpaqueOperand,
    Operation, Region, Type, TypeId, Value, limits,
};

/// Emits what stands for an instruction, and gives its result if it has one.
type Meaning = for<'e> fn(&Instance<'e>) -> Result<Option<Expr<'e>>>;

fn meaning_of(opcode: Opcode) -> Option<Meaning> {
    Some(match opcode {
        Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixLoadNV => matrix_access::load,
        Opcode::CooperativeMatrixStoreKHR | Opcode::CooperativeMatrixStoreNV => {
            matrix_access::store
        }
        Opcode::CooperativeMatrixMulAddKHR | Opcode::CooperativeMatrixMulAddNV => {
            multiply::multiply_add
        }
        Opcode::CooperativeMatrixLengthKHR | Opcode::CooperativeMatrixLengthNV => rearrange::length,
        Opcode::CooperativeMatrixGetCoordinateEXT => rearrange::coordinate,
        Opcode::CooperativeMatrixConvertUseEXT | Opcode::CooperativeMatrixTransposeNV => {
            rearrange::change_use
        }
        Opcode::CooperativeMatrixPerElementOpEXT => rearrange::per_element,
        Opcode::CooperativeMatrixReduceEXT => rearrange::reduce,
        Opcode::CooperativeMatrixLoadTensorNV => matrix_access::load_tensor,
        Opcode::CooperativeMatrixStoreTensorNV => matrix_access::store_tensor,
        Opcode::CreateTensorLayoutNV
        | Opcode::TensorLayoutSetBlockSizeNV
        | Opcode::TensorLayoutSetDimensionNV
        | Opcode::TensorLayoutSetStrideNV
        | Opcode::TensorLayoutSliceNV
        | Opcode::TensorLayoutSetClampValueNV => tensor_layout::make_layout,
        Opcode::CreateTensorViewNV
        | Opcode::TensorViewSetDimensionNV
        | Opcode::TensorViewSetStrideNV
        | Opcode::TensorViewSetClipNV => tensor_layout::make_view,
        Opcode::CooperativeVectorLoadNV => vector::load,
        Opcode::CooperativeVectorStoreNV => vector::store,
        Opcode::CooperativeVectorMatrixMulNV | Opcode::CooperativeVectorMatrixMulAddNV => {
            vector::multiply
        }
        Opcode::CooperativeVectorOuterProductAccumulateNV => vector::accumulate_outer_product,
        Opcode::CooperativeVectorReduceSumAccumulateNV => vector::accumulate,
        Opcode::BitCastArrayQCOM => qualcomm::cast_array,
        Opcode::ExtractSubArrayQCOM => qualcomm::sub_array,
        Opcode::CompositeConstructCoopMatQCOM => qualcomm::construct_matrix,
        Opcode::CompositeExtractCoopMatQCOM => qualcomm::extract_from_matrix,
        Opcode::TensorReadARM => tensor::read,
        Opcode::TensorWriteARM => tensor::write,
        Opcode::TensorQuerySizeARM => tensor::size,
        Opcode::BitcastExtractEXT => numbers::extract_bits,
        Opcode::Dot
        | Opcode::FDot2MixAcc32VALVE
        | Opcode::FDot2MixAcc16VALVE
        | Opcode::FDot4MixAcc32VALVE => numbers::mixed_dot,
        _ => return None,
    })
}

/// What stays as it is, because the target has it.
#[derive(Default)]
pub struct Kept {
    /// With every instruction that works on one of them.
    pub types: FxHashSet<TypeId>,
    pub opcodes: FxHashSet<Opcode>,
}

/// What all the instructions of a module share.
struct Lowering {
    translation: Translation,
    target: Target,
    memory_model: MemoryModel,
    /// The translated types of each function's parameters and result.
    signatures: IndexVec<FunctionId, (Vec<TypeId>, TypeId)>,
    /// The workgroup variables for exchanges, by how many scopes use one and the bytes of each.
    scratch: RefCell<FxHashMap<(u32, u32), GlobalId>>,
    /// How many values the expansions have added.
    added: Cell<u64>,
}

/// The state of the walk through one function.
struct Walk<'a> {
    lowering: &'a Lowering,
    kept: &'a Kept,
    declared_types: IndexVec<Local, TypeId>,
    substitutes: FxHashMap<Local, Value>,
}

/// Replaces the extensions in a module whose sizes are fixed. It stays verified.
pub fn lower(
    mut module: Module,
    target: Target,
    assignment: &[AssignmentRule],
    kept: &Kept,
) -> Result<Module> {
    let mut has_opaque = module.context.types.iter().any(|(_, ty)| matches!(ty, Type::Opaque(_)));
    for function in module.functions.values() {
        function.body.walk(&mut |each| has_opaque |= matches!(each.kind, Kind::Opaque(_)));
    }
    if !has_opaque {
        return Ok(module);
    }
    let translation = Translation::of(&mut module, &target, assignment, &kept.types)?;
    let signatures = module.functions.values().map(|function| {
        let parameters =
            function.parameters.iter().map(|&it| translation.ty(function.locals.types[it]));
        (parameters.collect(), translation.ty(function.result))
    });
    let signatures = signatures.collect();
    let (memory_model, scratch) = (module.memory_model, RefCell::default());
    let lowering =
        Lowering { translation, target, memory_model, signatures, scratch, added: Cell::new(0) };
    for function in module.functions.values_mut() {
        let declared_types = function.locals.types.clone();
        for ty in function.locals.types.values_mut().chain([&mut function.result]) {
            *ty = lowering.translation.ty(*ty);
        }
        let mut builder = Builder::new(&mut module.context, &mut function.locals);
        Walk { lowering: &lowering, kept, declared_types, substitutes: FxHashMap::default() }
            .region(&mut builder, &mut function.body)?;
    }
    if lowering.target.is_portable() {
        module.pruned()
    } else {
        module.specialize(&Default::default())
    }
}

impl Kept {
    /// `types` are those of the instruction's values.
    fn holds<'a>(&self, opaque: &Opaque, mut types: impl Iterator<Item = &'a TypeId>) -> bool {
        let names_one = |it: &_| matches!(it, OpaqueOperand::Type(ty) if self.types.contains(ty));
        self.opcodes.contains(&opaque.opcode)
            || opaque.operands.iter().any(names_one)
            || types.any(|ty| self.types.contains(ty))
    }
}

impl Walk<'_> {
    fn region(&mut self, builder: &mut Builder, region: &mut Region) -> Result<()> {
        let Region { instructions, mut exit } = std::mem::take(region);
        let outer = builder.open_region();
        for mut instruction in instructions {
            instruction.kind.regions_mut().try_for_each(|inner| self.region(builder, inner))?;
            builder.location = instruction.location;
            self.instruction(builder, instruction)
                .map_err(|error| builder.context.locate(error, builder.location))?;
        }
        exit.operands_mut().iter_mut().for_each(|value| *value = self.value(*value));
        *region = builder.close_region(outer, exit);
        Ok(())
    }

    fn value(&self, value: Value) -> Value {
        let substitute = value.local().and_then(|local| self.substitutes.get(&local));
        substitute.copied().unwrap_or_else(|| self.lowering.translation.value(value))
    }

    #[inline(never)]
    fn instruction(&mut self, builder: &mut Builder, mut instruction: Instruction) -> Result<()> {
        let translation = &self.lowering.translation;
        let declared_type = |value| match value {
            Value::Local(local) => self.declared_types[local],
            Value::Constant(constant) => builder.context.constants[constant].ty,
            Value::Global(global) => translation.declared_globals[global],
        };
        let declared: Vec<TypeId> = instruction.kind.operands().map(declared_type).collect();
        let result = instruction.results.first().map(|&result| self.declared_types[result]);
        instruction.kind.operands_mut().for_each(|value| *value = self.value(*value));
        let is_changed = declared.iter().chain(&result).any(|&ty| translation.changes(ty));
        let (opaque, meaning) = match &instruction.kind {
            Kind::Opaque(opaque) if !self.kept.holds(opaque, declared.iter().chain(&result)) => {
                let ordinary = is_changed && opaque.as_operation(builder.context).is_some();
                let ordinary = ordinary.then_some(rearrange::ordinary as Meaning);
                (Some(opaque), meaning_of(opaque.opcode).or(ordinary))
            }
            _ => (None, None),
        };
        if let (Some(opaque), Some(meaning)) = (opaque, meaning) {
            let (lowering, unused) = (self.lowering, Operation::new(Op::CopyObject, &[], &[]));
            let ty = result.map(|ty| translation.ty(ty));
            let (opaque, before) = (opaque.clone(), builder.locals.types.len());
            let value = Emitter::run_with(
                builder,
                &unused,
                ty,
                &lowering.target,
                lowering,
                |site: Site, lowering| {
                    Instance { site, lowering, opaque, declared, declared_result: result }
                        .run(meaning)
                },
            )??;
            lowering.added.update(|added| added + (builder.locals.types.len() - before) as u64);
            limits::EXTENSION_VALUES.check(lowering.added.get())?;
            self.substitutes.extend(instruction.results.first().copied().zip(value));
        } else if let Some(handle) =
            tensor::loaded_handle(translation, &instruction.kind, &declared)
        {
            self.substitutes.insert(instruction.results[0], handle);
        } else {
            builder.push(instruction);
        }
        Ok(())
    }
}
