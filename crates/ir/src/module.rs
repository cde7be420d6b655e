//! A module: its functions, entry points, and the context that they share.

use spirula_base::{Error, IndexVec, Location, Sources, index_type};
use spirula_spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Opcode, SourceLanguage,
    StorageClass,
};

use crate::marks::{Mark, MarkId};
use crate::{ConstantId, Constants, Function, Size, TypeId, Types, Value};

index_type! { pub struct FunctionId; }
index_type! { pub struct GlobalId; }
index_type! { pub struct StringId; }

#[derive(Clone, Debug)]
pub struct Module {
    pub context: Context,
    /// No function calls itself, directly or through others.
    pub functions: IndexVec<FunctionId, Function>,
    pub entry_points: Vec<EntryPoint>,
    /// The SPIR-V version, as major and minor.
    pub version: (u8, u8),
    pub capabilities: Vec<Capability>,
    pub extensions: Vec<String>,
    pub addressing_model: AddressingModel,
    pub memory_model: MemoryModel,
}

/// Everything that a function refers to, kept apart so that a pass can add to it while it holds one.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub types: Types,
    pub constants: Constants,
    pub globals: IndexVec<GlobalId, Global>,
    pub strings: IndexVec<StringId, String>,
    pub marks: IndexVec<MarkId, Mark>,
    pub sources: Sources,
    /// What the sources are written in, and its version.
    pub language: Option<(SourceLanguage, u32)>,
}

/// A variable outside any function. Built-in inputs are not among them: they are operations.
#[derive(Clone, Debug, PartialEq)]
pub struct Global {
    pub name: Option<String>,
    /// A pointer type. A `BufferBlock` in the `Uniform` class is imported as a `StorageBuffer`.
    pub ty: TypeId,
    pub initializer: Option<ConstantId>,
    pub descriptor: Option<Descriptor>,
    pub decorations: Vec<Decorated>,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
}

/// A decoration that has no field of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decorated {
    pub decoration: Decoration,
    pub literals: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    pub name: String,
    pub function: FunctionId,
    pub workgroup_size: Option<[Size; 3]>,
    /// The other execution modes.
    pub modes: Vec<Mode>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mode {
    pub mode: ExecutionMode,
    pub operands: Vec<OpaqueOperand>,
}

/// An instruction that the grammar knows and the IR does not. It can be exported, but not run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub opcode: Opcode,
    /// Those after the result type and id.
    pub operands: Vec<OpaqueOperand>,
    pub decorations: Vec<Decorated>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpaqueOperand {
    Value(Value),
    Type(TypeId),
    Function(FunctionId),
    /// The id of an `OpString`.
    String(StringId),
    /// The id of the extended instruction set with this name.
    InstructionSet(StringId),
    Literal(u32),
}

impl EntryPoint {
    /// The workgroup's size, with 1 for a side that is not fixed.
    pub fn fixed_size(&self) -> [u32; 3] {
        self.workgroup_size.map_or([1; 3], |sizes| sizes.map(|size| size.fixed().unwrap_or(1)))
    }
}

/// It saturates, so an absurd workgroup is merely too large.
pub fn invocations_in(workgroup_size: [u32; 3]) -> u64 {
    workgroup_size.into_iter().map(u64::from).fold(1, u64::saturating_mul)
}

impl Opaque {
    /// The functions that it calls.
    pub(crate) fn callbacks(&self) -> impl Iterator<Item = FunctionId> {
        self.operands.iter().filter_map(|operand| match *operand {
            OpaqueOperand::Function(function) => Some(function),
            _ => None,
        })
    }

    /// If this is a composite constant, what it is made of. One number fills a cooperative matrix.
    pub fn composite_parts(&self) -> Option<Vec<ConstantId>> {
        let is_composite = self.opcode.name()?.contains("ConstantComposite");
        let parts = self.operands.iter().map(|operand| match operand {
            OpaqueOperand::Value(value) => value.constant(),
            _ => None,
        });
        parts.collect::<Option<_>>().filter(|_| is_composite)
    }
}

impl Context {
    /// The storage class of a global, and the type that it holds.
    pub fn contents(&self, global: GlobalId) -> (StorageClass, TypeId) {
        self.types.pointee(self.globals[global].ty).expect("a global is a pointer")
    }

    pub fn locate(&self, error: Error, location: Location) -> Error {
        error.at(location.place(&self.sources))
    }
}

impl Descriptor {
    const SHAPES: u32 = 1 << 31;

    /// Where the CPU engines look for the dimensions, as `u32`s, of the tensor that is bound here.
    pub fn shape(self) -> Self {
        Self { set: self.set ^ Self::SHAPES, ..self }
    }

    /// The tensor whose [shape](Self::shape) this is, if it is one.
    pub fn shaped(self) -> Option<Self> {
        (self.set >= Self::SHAPES).then(|| self.shape())
    }
}

impl std::fmt::Display for Descriptor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.set {
            0 => write!(f, "binding {}", self.binding),
            Self::SHAPES.. => write!(f, "the shape of the tensor at {}", self.shape()),
            set => write!(f, "binding {} of set {set}", self.binding),
        }
    }
}
