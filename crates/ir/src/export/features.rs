//! The capabilities that follow from an instruction's types, of which the grammar says nothing.

use rustc_hash::FxHashSet;
use spirula_base::FloatFormat;
use spirula_spirv::grammar::{Class, Kind};
use spirula_spirv::{
    self as spirv, Capability as Can, CooperativeMatrixLayout, Decoration, GroupOperation, Id,
    IdMap,
};
use spirula_spirv::{
    ExtSet, Glsl, Instruction, MemoryModel, NumberType, Opcode, Operand, Scope, StorageClass,
};

use super::requirements::{Requirements, constant};

/// The 8- and 16-bit numbers that a type holds, as a set of the bits below.
type Narrow = u8;
const INT8: Narrow = 1;
const INT16: Narrow = 2;
const FLOAT16: Narrow = 4;

pub(super) struct Features<'a> {
    draft: &'a spirv::Module,
    narrow: IdMap<Narrow>,
    declared: Narrow,
    blocks: FxHashSet<Id>,
    has_vulkan_model: bool,
}

impl<'a> Features<'a> {
    pub fn new(draft: &'a spirv::Module) -> Self {
        let (narrow, blocks) = Default::default();
        Self { draft, narrow, declared: 0, blocks, has_vulkan_model: false }
    }

    /// A narrow type that is neither stored nor computed with must still be allowed.
    pub fn finish(self, needs: &mut Requirements) {
        let bytes = [
            Can::StorageBuffer8BitAccess,
            Can::StoragePushConstant8,
            Can::WorkgroupMemoryExplicitLayout8BitAccessKHR,
        ];
        let halves = [
            Can::StorageBuffer16BitAccess,
            Can::StoragePushConstant16,
            Can::WorkgroupMemoryExplicitLayout16BitAccessKHR,
        ];
        for (numbers, storage) in [(INT8, bytes), (INT16 | FLOAT16, halves)] {
            if !storage.into_iter().any(|capability| needs.has(capability)) {
                need_arithmetic(self.declared & numbers, needs);
            }
        }
    }

    /// Takes the instructions in order.
    pub fn cover(&mut self, instruction: Instruction, needs: &mut Requirements) {
        match (instruction.opcode(), instruction.operand_words(), instruction.result_id()) {
            (Opcode::MemoryModel, &[_, model], _) => {
                self.has_vulkan_model = MemoryModel(model) == MemoryModel::Vulkan;
            }
            (Opcode::Decorate, &[id, decoration], _) if decoration == Decoration::Block.0 => {
                self.blocks.insert(id);
            }
            (Opcode::Variable, ..) => _ = self.variable(instruction, needs),
            (.., Some(id)) if instruction.result_type().is_none() => {
                self.ty(id, instruction, needs)
            }
            _ if class(instruction) == Some(Class::Annotation) => {}
            _ => {
                self.narrow_values(instruction, needs);
                self.scopes(instruction, needs);
                self.pointers(instruction, needs);
                self.operation(instruction, needs);
            }
        }
    }

    fn type_of(&self, value: Id) -> Option<Instruction<'a>> {
        self.draft.definition(self.draft.definition(value)?.result_type()?)
    }

    fn narrow(&self, ty: Id) -> Narrow {
        self.narrow.get(ty).copied().unwrap_or(0)
    }

    /// The component of a number, and whether that is in a vector.
    fn number(&self, ty: Instruction) -> Option<(NumberType, bool)> {
        let is_vector = matches!(ty.opcode(), Opcode::TypeVector | Opcode::TypeVectorIdEXT);
        let component = if is_vector { self.draft.definition(ty.operand_words()[0])? } else { ty };
        Some((NumberType::declared_by(component)?, is_vector))
    }

    fn ty(&mut self, id: Id, ty: Instruction, needs: &mut Requirements) {
        let narrow = match (NumberType::declared_by(ty), ty.opcode(), ty.operand_words()) {
            (Some(number), ..) => declared_number(number, needs),
            (_, Opcode::TypePointer, &[class, pointee]) => {
                return self.storage(StorageClass(class), pointee, needs);
            }
            _ => ty.ids().fold(0, |all, part| all | self.narrow(part)),
        };
        if narrow != 0 {
            self.narrow.insert(id, narrow);
            self.declared |= narrow;
        }
        if ty.opcode() == Opcode::TypeCooperativeMatrixKHR {
            match self.draft.definition(ty.operand_words()[0]).and_then(NumberType::declared_by) {
                Some(NumberType::Float(FloatFormat::BF16)) => {
                    needs.need(Can::BFloat16CooperativeMatrixKHR);
                }
                Some(NumberType::Float(FloatFormat::E4M3 | FloatFormat::E5M2)) => {
                    needs.need(Can::Float8CooperativeMatrixEXT);
                }
                _ => {}
            }
        }
        if narrow != 0 && ty.opcode() == Opcode::TypeTensorARM {
            need_arithmetic(narrow, needs);
        }
    }

    /// What it takes to keep `contents` in memory of this class.
    fn storage(&self, class: StorageClass, contents: Id, needs: &mut Requirements) {
        let narrow = self.narrow(contents);
        let [bytes, halves] = match class {
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => {
                [Can::StorageBuffer8BitAccess, Can::StorageBuffer16BitAccess]
            }
            StorageClass::Uniform => {
                [Can::UniformAndStorageBuffer8BitAccess, Can::UniformAndStorageBuffer16BitAccess]
            }
            StorageClass::PushConstant => [Can::StoragePushConstant8, Can::StoragePushConstant16],
            StorageClass::Workgroup if self.blocks.contains(&contents) => {
                needs.need(Can::WorkgroupMemoryExplicitLayoutKHR);
                needs.need_version(4);
                [
                    Can::WorkgroupMemoryExplicitLayout8BitAccessKHR,
                    Can::WorkgroupMemoryExplicitLayout16BitAccessKHR,
                ]
            }
            _ => return,
        };
        for (numbers, capability) in [(INT8, bytes), (INT16 | FLOAT16, halves)] {
            if narrow & numbers != 0 {
                needs.need(capability);
            }
        }
    }

    fn variable(&self, variable: Instruction, needs: &mut Requirements) -> Option<()> {
        let pointer = self.draft.definition(variable.result_type()?)?;
        let &[class, contents] = pointer.operand_words() else { return None };
        match StorageClass(class) {
            StorageClass::Workgroup if self.blocks.contains(&contents) => {}
            StorageClass::Function | StorageClass::Private | StorageClass::Workgroup => {
                need_arithmetic(self.narrow(contents), needs);
            }
            _ if self.draft.definition(contents)?.opcode() == Opcode::TypeRuntimeArray => {
                needs.need(Can::RuntimeDescriptorArray);
            }
            _ => {}
        }
        Some(())
    }

    /// The storage capabilities let a narrow number be loaded, stored and resized, and no more.
    fn narrow_values(&self, instruction: Instruction, needs: &mut Requirements) {
        let only_moves = matches!(
            instruction.opcode(),
            Opcode::Load
                | Opcode::Store
                | Opcode::CopyObject
                | Opcode::FConvert
                | Opcode::SConvert
                | Opcode::UConvert
        );
        let operands = instruction.ids().filter_map(|id| self.draft.definition(id)?.result_type());
        for ty in operands.chain(instruction.result_type()).filter(|&ty| self.narrow(ty) != 0) {
            let is_simple = self
                .draft
                .definition(ty)
                .is_some_and(|ty| ty.opcode() == Opcode::TypeMatrix || self.number(ty).is_some());
            if !only_moves || !is_simple {
                need_arithmetic(self.narrow(ty), needs);
            }
        }
    }

    fn scopes(&self, instruction: Instruction, needs: &mut Requirements) {
        let is_device = |(slot, operand): (spirv::grammar::Slot, Operand)| {
            matches!((slot.kind, operand), (Kind::IdScope, Operand::Id(id))
                if constant(self.draft, id) == Some(Scope::Device.0))
        };
        if self.has_vulkan_model && instruction.operands().with_slots().any(is_device) {
            needs.need(Can::VulkanMemoryModelDeviceScope);
        }
    }

    /// A logical pointer that is not plainly a part of one variable.
    fn pointers(&self, instruction: Instruction, needs: &mut Requirements) -> Option<()> {
        let varies = matches!(
            instruction.opcode(),
            Opcode::ConstantNull
                | Opcode::Function
                | Opcode::Load
                | Opcode::PtrAccessChain
                | Opcode::Select
        );
        if varies || instruction.opcode() == Opcode::FunctionParameter {
            let ty = self.draft.definition(instruction.result_type()?)?;
            match (ty.opcode(), StorageClass(*ty.operand_words().first()?)) {
                (Opcode::TypePointer, StorageClass::StorageBuffer) => {
                    needs.need(Can::VariablePointersStorageBuffer);
                }
                (Opcode::TypePointer, StorageClass::Workgroup) if varies => {
                    needs.need(Can::VariablePointers);
                }
                _ => {}
            }
        }
        Some(())
    }

    fn operation(&self, instruction: Instruction, needs: &mut Requirements) -> Option<()> {
        let operands = instruction.operand_words();
        match (instruction.opcode(), class(instruction)) {
            (_, Some(Class::Atomic)) => {
                let contents = *self.type_of(operands[0])?.operand_words().get(1)?;
                needs.need(atomic(
                    instruction.opcode(),
                    self.number(self.draft.definition(contents)?)?,
                )?);
            }
            (opcode, Some(Class::NonUniform)) => {
                let combines = opcode.row()?.capabilities.contains(&Can::GroupNonUniformArithmetic);
                if combines && GroupOperation(operands[1]) < GroupOperation::ClusteredReduce {
                    needs.need(Can::GroupNonUniformArithmetic);
                }
            }
            (
                Opcode::SDot
                | Opcode::UDot
                | Opcode::SUDot
                | Opcode::SDotAccSat
                | Opcode::UDotAccSat
                | Opcode::SUDotAccSat,
                _,
            ) => {
                let input = self.type_of(operands[0])?;
                needs.need(match (self.number(input)?, input.operand_words()) {
                    ((_, false), _) => Can::DotProductInput4x8BitPacked,
                    ((NumberType::Integer { bits: 8, .. }, _), [_, 4]) => {
                        Can::DotProductInput4x8Bit
                    }
                    _ => Can::DotProductInputAll,
                });
            }
            (
                opcode @ (Opcode::CooperativeMatrixLoadKHR | Opcode::CooperativeMatrixStoreKHR),
                _,
            ) => {
                let layout = operands[1 + usize::from(opcode == Opcode::CooperativeMatrixStoreKHR)];
                if constant(self.draft, layout)? > CooperativeMatrixLayout::ColumnMajorKHR.0 {
                    needs.need(Can::CooperativeMatrixLayoutsARM);
                }
            }
            (Opcode::ExtInst, _) if self.draft.ext_set(operands[0]) == Some(ExtSet::Glsl) => {
                let holder = match Glsl(operands[1]) {
                    Glsl::FrexpStruct => instruction.result_type()?,
                    Glsl::Frexp => *self.type_of(*operands.get(3)?)?.operand_words().get(1)?,
                    _ => return None,
                };
                if self.narrow(holder) & INT16 != 0 {
                    needs.extensions.insert("SPV_AMD_gpu_shader_int16".into());
                }
            }
            (Opcode::Dot, _) => {
                let (number, _) = self.number(self.type_of(operands[0])?)?;
                if number == NumberType::Float(FloatFormat::BF16) {
                    needs.need(Can::BFloat16DotProductKHR);
                }
            }
            (Opcode::Select, _) => {
                let result = self.type_of(operands[1])?;
                let is_scalar = NumberType::declared_by(result).is_some()
                    || matches!(result.opcode(), Opcode::TypeBool | Opcode::TypePointer);
                if !is_scalar && self.type_of(operands[0])?.opcode() == Opcode::TypeBool {
                    needs.need_version(4);
                }
            }
            _ => {}
        }
        Some(())
    }
}

fn class(instruction: Instruction) -> Option<Class> {
    instruction.opcode().row()?.class
}

fn declared_number(number: NumberType, needs: &mut Requirements) -> Narrow {
    match number {
        NumberType::Integer { bits: 8, .. } => return INT8,
        NumberType::Integer { bits: 16, .. } => return INT16,
        NumberType::Float(FloatFormat::F16) => return FLOAT16,
        NumberType::Integer { bits: 64, .. } => needs.need(Can::Int64),
        NumberType::Float(FloatFormat::F64) => needs.need(Can::Float64),
        _ => {}
    }
    0
}

fn need_arithmetic(narrow: Narrow, needs: &mut Requirements) {
    for (number, capability) in [(INT8, Can::Int8), (INT16, Can::Int16), (FLOAT16, Can::Float16)] {
        if narrow & number != 0 {
            needs.need(capability);
        }
    }
}

fn atomic(opcode: Opcode, (number, is_vector): (NumberType, bool)) -> Option<Can> {
    let by_width = match (number, opcode) {
        (NumberType::Integer { bits, .. }, _) => return (bits == 64).then_some(Can::Int64Atomics),
        _ if is_vector => return Some(Can::AtomicFloat16VectorNV),
        (_, Opcode::AtomicFAddEXT) => {
            [Can::AtomicFloat16AddEXT, Can::AtomicFloat32AddEXT, Can::AtomicFloat64AddEXT]
        }
        (_, Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT) => {
            [Can::AtomicFloat16MinMaxEXT, Can::AtomicFloat32MinMaxEXT, Can::AtomicFloat64MinMaxEXT]
        }
        _ => return None,
    };
    let formats = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64];
    formats.iter().position(|&format| number == NumberType::Float(format)).map(|at| by_width[at])
}
