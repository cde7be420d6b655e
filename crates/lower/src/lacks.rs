//! Which of a kernel's machine-learning capabilities a device lacks.

use rustc_hash::FxHashSet;
use spirula_base::FloatFormat;
use spirula_ir::extensions::Kept;
use spirula_ir::{Context, Opaque, OpaqueOperand, Type, TypeId};
use spirula_runtime::Profile;
use spirula_spirv::{self as spirv, Capability, FPEncoding, Opcode};

use crate::Change;

/// The extensions that can be lowered, and what lowering each is called.
const EXTENSIONS: [(&str, Change); 16] = [
    ("SPV_KHR_cooperative_matrix", Change::SlicedMatrices),
    ("SPV_NV_cooperative_matrix", Change::SlicedMatrices),
    ("SPV_NV_cooperative_matrix2", Change::SlicedMatrices),
    ("SPV_NV_cooperative_matrix_decode_vector", Change::SlicedMatrices),
    ("SPV_NV_tensor_addressing", Change::SlicedMatrices),
    ("SPV_EXT_cooperative_matrix_maintenance1", Change::SlicedMatrices),
    ("SPV_ARM_cooperative_matrix_layouts", Change::SlicedMatrices),
    ("SPV_QCOM_cooperative_matrix_conversion", Change::ArrayConversions),
    ("SPV_NV_cooperative_vector", Change::CooperativeVectors),
    ("SPV_ARM_tensors", Change::Tensors),
    ("SPV_KHR_bfloat16", Change::SmallFloats),
    ("SPV_EXT_float8", Change::SmallFloats),
    ("SPV_EXT_ocp_microscaling_types", Change::SmallFloats),
    ("SPV_EXT_long_vector", Change::LongVectors),
    ("SPV_KHR_integer_dot_product", Change::DotProducts),
    ("SPV_VALVE_mixed_float_dot_product", Change::DotProducts),
];

/// The instructions that need no type of their own extension.
const ON_SMALL_FLOATS: [Opcode; 5] = [
    Opcode::BitcastExtractEXT,
    Opcode::Dot,
    Opcode::FDot2MixAcc32VALVE,
    Opcode::FDot2MixAcc16VALVE,
    Opcode::FDot4MixAcc32VALVE,
];
const ON_ARRAYS: [Opcode; 2] = [Opcode::BitCastArrayQCOM, Opcode::ExtractSubArrayQCOM];

pub struct Lacks<'a> {
    pub device: Option<&'a Profile>,
    /// With those that others imply.
    declared: Vec<Capability>,
    lacking: Vec<Capability>,
}

pub fn is_lowerable(extension: &str) -> bool {
    EXTENSIONS.iter().any(|&(name, _)| name == extension)
}

/// What has to be lowered for a capability, if anything can be.
fn change_for(capability: Capability) -> Option<Change> {
    match capability {
        Capability::BFloat16DotProductKHR => Some(Change::DotProducts),
        // These are as good as the shapes that the device lists.
        Capability::BFloat16CooperativeMatrixKHR | Capability::Float8CooperativeMatrixEXT => {
            Some(Change::SlicedMatrices)
        }
        _ => {
            let own = capability.row()?.extensions;
            EXTENSIONS.iter().find(|(name, _)| own.contains(name)).map(|&(_, change)| change)
        }
    }
}

/// What a float needs for its encoding. IEEE's needs nothing.
fn capability_of(format: FloatFormat) -> Option<Capability> {
    FPEncoding::of(format)?.row()?.capabilities.first().copied()
}

impl<'a> Lacks<'a> {
    pub fn of(spirv: &spirv::Module, device: Option<&'a Profile>) -> Self {
        let mut declared: Vec<_> = spirula_info::capabilities(spirv).collect();
        let implied = declared.iter().flat_map(|it| it.row()).flat_map(|row| row.capabilities);
        declared.extend(implied.copied().collect::<Vec<_>>());
        declared.retain(|&capability| change_for(capability).is_some());
        let has =
            |&it: &Capability| device.is_some_and(|device| spirula_info::allows(device, spirv, it));
        Self { device, lacking: declared.iter().copied().filter(|it| !has(it)).collect(), declared }
    }

    pub fn capability(&self, capability: Capability) -> bool {
        self.lacking.contains(&capability)
    }

    pub fn capability_for(&self, opcode: Opcode) -> bool {
        opcode.row().is_some_and(|row| row.capabilities.iter().any(|&it| self.capability(it)))
    }

    fn any_for(&self, change: Change) -> bool {
        self.lacking.iter().any(|&capability| change_for(capability) == Some(change))
    }

    pub fn is_declared(&self, capability: Capability) -> bool {
        self.declared.contains(&capability)
    }

    pub fn has_matrices(&self) -> bool {
        self.declared.iter().any(|&it| change_for(it) == Some(Change::SlicedMatrices))
    }

    /// Whether any instruction on matrices may be one that the device lacks.
    pub fn matrix_instructions(&self) -> bool {
        self.any_for(Change::SlicedMatrices) || self.any_for(Change::ArrayConversions)
    }

    pub fn integer_dot_products(&self) -> bool {
        self.capability(Capability::DotProduct)
    }

    /// All but those of matrices, which depend on shapes too.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        let mut all: Vec<_> = EXTENSIONS.iter().map(|&(_, change)| change).collect();
        all.dedup();
        all.into_iter().filter(|&change| change != Change::SlicedMatrices && self.any_for(change))
    }

    /// The floats to lower. A cooperative vector's weights may be of one that is not declared, and
    /// only integer operations can take apart a vector of those of under a byte.
    pub fn formats(&self, splits_vectors: bool) -> Vec<FloatFormat> {
        let is_lowered = |&format: &FloatFormat| {
            capability_of(format).is_some_and(|capability| {
                self.capability(capability)
                    || !self.is_declared(capability)
                    || splits_vectors && format.bits < 8
            })
        };
        FloatFormat::ALL.into_iter().filter(is_lowered).collect()
    }

    /// Whether the elements of a matrix, a vector or a tensor are of a float that is lowered.
    pub fn element_of(&self, context: &Context, ty: &Opaque) -> bool {
        matches!(ty.operands.first(), Some(&OpaqueOperand::Type(element))
            if matches!(context.types[element], Type::Float(it) if self.formats(false).contains(&it)))
    }

    /// What stays as it is, beside these `matrices`.
    pub fn kept(&self, context: &Context, matrices: FxHashSet<TypeId>) -> Kept {
        let has_vectors = self.is_declared(Capability::CooperativeVectorNV)
            && !self.any_for(Change::CooperativeVectors);
        let mut kept = Kept { types: matrices, ..Kept::default() };
        for (id, ty) in context.types.iter() {
            let Type::Opaque(ty) = ty else { continue };
            let has_type = match ty.opcode {
                Opcode::TypeVectorIdEXT => has_vectors,
                Opcode::TypeTensorARM => !self.any_for(Change::Tensors),
                _ => false,
            };
            kept.types.extend((has_type && !self.element_of(context, ty)).then_some(id));
        }
        if !self.any_for(Change::ArrayConversions) {
            kept.opcodes.extend(ON_ARRAYS);
        }
        let changes_operands =
            self.any_for(Change::SmallFloats) || self.is_declared(Capability::LongVectorEXT);
        if !self.any_for(Change::DotProducts) && !changes_operands {
            kept.opcodes.extend(ON_SMALL_FLOATS);
        }
        kept
    }
}
