//! Collects instructions, and writes those that matter as SPIR-V assembly.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use super::types::{Kind, Ty, Value, uint};

const CAPABILITIES: &str = "Shader Int8 Int16 Int64 Float16 Float64 Int64Atomics \
    StorageBuffer8BitAccess StorageBuffer16BitAccess VariablePointers RuntimeDescriptorArray \
    StorageBufferArrayDynamicIndexing StorageBufferArrayNonUniformIndexing ShaderNonUniform \
    DotProduct DotProductInput4x8Bit DotProductInput4x8BitPacked AtomicFloat32AddEXT \
    AtomicFloat32MinMaxEXT GroupNonUniformVote GroupNonUniformBallot GroupNonUniformArithmetic \
    GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformClustered \
    GroupNonUniformQuad GroupNonUniformRotateKHR";
const EXTENSIONS: &str = "SPV_KHR_maximal_reconvergence SPV_KHR_subgroup_rotate \
    SPV_EXT_shader_atomic_float_add SPV_EXT_shader_atomic_float_min_max";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Id(u32);

/// Types and constants need no declaration: the writer declares those that are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    Ty(Ty),
    Constant(Ty, u64),
    Word(&'static str),
    Number(u32),
}

/// A list of operands, from anything that can be one.
macro_rules! operands {
    ($($operand:expr),* $(,)?) => { vec![$($crate::generate::writer::Operand::from($operand)),*] };
}

macro_rules! into_operand {
    ($($ty:ty: $convert:expr;)*) => {$(
        impl From<$ty> for Operand {
            fn from(it: $ty) -> Self {
                $convert(it)
            }
        }
    )*};
}

into_operand! {
    Id: Self::Id;
    Ty: Self::Ty;
    &'static str: Self::Word;
    u32: Self::Number;
    Value: |value: Value| value.operand;
}

pub struct Instruction {
    pub result: Option<Id>,
    /// Without its `Op`.
    pub opcode: &'static str,
    pub operands: Vec<Operand>,
}

#[derive(Default)]
pub struct Writer {
    ids: u32,
    decorations: Vec<Instruction>,
    declarations: Vec<Instruction>,
    shared: HashMap<(&'static str, Vec<Operand>, Option<u32>), Id>,
    pub functions: Vec<Instruction>,
}

impl Writer {
    pub fn id(&mut self) -> Id {
        self.ids += 1;
        Id(self.ids)
    }

    /// Declares something new outside the functions.
    pub fn declare(&mut self, opcode: &'static str, operands: Vec<Operand>) -> Id {
        let id = self.id();
        self.declarations.push(Instruction { result: Some(id), opcode, operands });
        id
    }

    /// Declares a type or a constant, unless there is an equal one.
    pub fn share(&mut self, opcode: &'static str, operands: Vec<Operand>) -> Id {
        self.strided(opcode, operands, None)
    }

    /// As [`Self::share`], for a type that may have an array stride.
    pub fn strided(
        &mut self,
        opcode: &'static str,
        operands: Vec<Operand>,
        stride: Option<u32>,
    ) -> Id {
        let key = (opcode, operands, stride);
        if let Some(&id) = self.shared.get(&key) {
            return id;
        }
        let id = self.declare(opcode, key.1.clone());
        if let Some(stride) = stride {
            self.decorate(operands![id, "ArrayStride", stride]);
        }
        self.shared.insert(key, id);
        id
    }

    pub fn pointer(&mut self, class: &'static str, pointee: impl Into<Operand>) -> Id {
        self.share("TypePointer", operands![class, pointee.into()])
    }

    pub fn global(&mut self, class: &'static str, ty: impl Into<Operand>) -> Id {
        let pointer = self.pointer(class, ty);
        self.declare("Variable", operands![pointer, class])
    }

    /// Declares a block with members at these offsets.
    pub fn block(&mut self, members: &[(u32, Operand)]) -> Id {
        let id = self.declare("TypeStruct", members.iter().map(|&(_, ty)| ty).collect());
        self.decorate(operands![id, "Block"]);
        (0..).zip(members).for_each(|(member, &(offset, _))| self.place(id, member, offset));
        id
    }

    /// Declares `struct { ty elements[width]; }`.
    pub fn record(&mut self, ty: Ty, width: u32, laid_out: bool) -> Id {
        let stride = laid_out.then(|| ty.bytes());
        let elements = self.strided("TypeArray", operands![ty, uint(width)], stride);
        let id = self.declare("TypeStruct", operands![elements]);
        if laid_out {
            self.place(id, 0, 0);
        }
        id
    }

    fn place(&mut self, structure: Id, member: u32, offset: u32) {
        let operands = operands![structure, member, "Offset", offset];
        self.decorations.push(Instruction { result: None, opcode: "MemberDecorate", operands });
    }

    pub fn decorate(&mut self, operands: Vec<Operand>) {
        self.decorations.push(Instruction { result: None, opcode: "Decorate", operands });
    }

    pub fn finish(mut self, main: Id, [x, y, z]: [u32; 3], physical: bool) -> String {
        self.drop_unused();
        let mut lines = vec!["; SPIR-V".into(), "; Version: 1.6".to_owned()];
        let addresses = physical.then_some("PhysicalStorageBufferAddresses");
        lines.extend(
            CAPABILITIES.split(' ').chain(addresses).map(|it| format!("OpCapability {it}")),
        );
        lines.extend(EXTENSIONS.split(' ').map(|it| format!("OpExtension \"{it}\"")));
        let addressing = if physical { "PhysicalStorageBuffer64" } else { "Logical" };
        let globals = self.declarations.iter().filter(|it| it.opcode == "Variable");
        let globals: String = globals.flat_map(|it| it.result).map(|id| format!(" {id}")).collect();
        lines.extend([
            "%glsl = OpExtInstImport \"GLSL.std.450\"".into(),
            format!("OpMemoryModel {addressing} GLSL450"),
            format!("OpEntryPoint GLCompute {main} \"main\"{globals}"),
            format!("OpExecutionMode {main} LocalSize {x} {y} {z}"),
            format!("OpExecutionMode {main} MaximallyReconvergesKHR"),
        ]);
        lines.extend(self.decorations.iter().map(Instruction::to_string));
        lines.extend(self.implied_declarations());
        lines.extend(self.code().map(Instruction::to_string));
        lines.join("\n") + "\n"
    }

    fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.declarations.iter().chain(&self.functions)
    }

    fn drop_unused(&mut self) {
        let definitions: HashMap<_, _> =
            self.code().filter_map(|it| Some((it.result?, it))).collect();
        let mut pending: Vec<_> = self.functions.iter().filter(|it| it.has_effect()).collect();
        let mut used: HashSet<_> = pending.iter().flat_map(|it| it.result).collect();
        while let Some(instruction) = pending.pop() {
            pending
                .extend(instruction.ids().filter(|&id| used.insert(id)).map(|id| definitions[&id]));
        }
        self.decorations.retain(|it| it.ids().all(|id| used.contains(&id)));
        for list in [&mut self.declarations, &mut self.functions] {
            list.retain(|it| it.result.is_none_or(|id| used.contains(&id)));
        }
    }

    fn implied_declarations(&self) -> Vec<String> {
        let (mut types, mut constants) = (BTreeSet::new(), BTreeSet::new());
        for &operand in self.code().flat_map(|instruction| &instruction.operands) {
            if let Operand::Ty(ty) | Operand::Constant(ty, _) = operand {
                types.extend([ty.scalar(), ty]);
            }
            if let Operand::Constant(ty, bits) = operand {
                constants.extend([(ty.scalar(), bits), (ty, bits)]);
            }
        }
        let types = types.into_iter().map(|ty| format!("%{ty} = {}", type_definition(ty)));
        let constants = constants.into_iter().map(|(ty, bits)| {
            format!("{} = {}", Operand::Constant(ty, bits), constant_definition(ty, bits))
        });
        types.chain(constants).collect()
    }
}

fn type_definition(ty: Ty) -> String {
    match (ty.lanes, ty.kind) {
        (1, Kind::Bool) => "OpTypeBool".into(),
        (1, Kind::Int) => format!("OpTypeInt {} 0", ty.bits),
        (1, Kind::Float) => format!("OpTypeFloat {}", ty.bits),
        (lanes, _) => format!("OpTypeVector %{} {lanes}", ty.scalar()),
    }
}

fn constant_definition(ty: Ty, bits: u64) -> String {
    match (ty.lanes, ty.kind) {
        (1, Kind::Bool) => format!("OpConstant{} %bool", if bits == 0 { "False" } else { "True" }),
        (1, Kind::Int) => format!("OpConstant %{ty} {bits}"),
        (1, Kind::Float) => format!("OpConstant %{ty} {:?}", ty.format().decode(bits)),
        (lanes, _) => {
            let part = format!(" {}", Operand::Constant(ty.scalar(), bits));
            format!("OpConstantComposite %{ty}{}", part.repeat(lanes as usize))
        }
    }
}

impl Instruction {
    fn ids(&self) -> impl Iterator<Item = Id> {
        let id = |operand: &Operand| if let &Operand::Id(id) = operand { Some(id) } else { None };
        self.operands.iter().filter_map(id)
    }

    fn has_effect(&self) -> bool {
        let kept = ["Label", "Function", "Atomic"];
        self.result.is_none() || kept.iter().any(|start| self.opcode.starts_with(start))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let result = self.result.map(|id| format!("{id} =")).unwrap_or_default();
        write!(f, "{result:>8} Op{}", self.opcode)?;
        self.operands.iter().try_for_each(|operand| write!(f, " {operand}"))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Ty(ty) => write!(f, "%{ty}"),
            Self::Constant(ty, bits) if ty.kind == Kind::Float => write!(f, "%{ty}_{bits:#x}"),
            Self::Constant(ty, bits) => write!(f, "%{ty}_{bits}"),
            Self::Word(word) => word.fmt(f),
            Self::Number(number) => number.fmt(f),
        }
    }
}
