//! The logical layout of a module: the order of its sections, and of each function's parts.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::debug_source::debug_info;
use super::{At, Check, ValidateOptions};
use crate::grammar::Class;
use crate::grammar::extended::nonsemantic_shader_debuginfo::NonsemanticShaderDebuginfo as Debug;
use crate::{AddressingModel, Capability, ExtSet, Id, Instruction, MemoryModel, Module, Opcode};

/// What a module declares first, and where its parts are, as ranges of instructions.
pub(super) struct Outline {
    /// With those that they imply.
    pub capabilities: FxHashSet<Capability>,
    pub extensions: FxHashSet<String>,
    pub addressing: AddressingModel,
    pub memory_model: MemoryModel,
    /// The instructions before the first function.
    pub globals: usize,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    /// The block of each instruction. Parameters count as part of the first.
    block_of: Vec<u32>,
}

pub(super) struct Function {
    pub id: Id,
    pub instructions: Range<usize>,
    /// In [`Outline::blocks`]. A declaration has none.
    pub blocks: Range<usize>,
}

/// The indexes of a block's first and last instructions.
pub(super) struct Block {
    pub label: usize,
    pub terminator: usize,
}

const NO_BLOCK: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    SamplerAddressing,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Declarations,
    Functions,
    Graphs,
}

/// How far the walk is into a function or a graph.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Outside,
    Parameters,
    Variables,
    Phis,
    Body,
    BetweenBlocks,
    Graph,
}

impl Section {
    /// The section of an instruction that has only one.
    fn of(opcode: Opcode) -> Option<Self> {
        Some(match opcode {
            Opcode::Capability | Opcode::ConditionalCapabilityINTEL => Self::Capabilities,
            Opcode::Extension | Opcode::ConditionalExtensionINTEL => Self::Extensions,
            Opcode::ExtInstImport => Self::Imports,
            Opcode::MemoryModel => Self::MemoryModel,
            Opcode::SamplerImageAddressingModeNV => Self::SamplerAddressing,
            Opcode::EntryPoint | Opcode::ConditionalEntryPointINTEL => Self::EntryPoints,
            Opcode::ExecutionMode | Opcode::ExecutionModeId => Self::ExecutionModes,
            Opcode::String | Opcode::Source | Opcode::SourceContinued => Self::Sources,
            Opcode::SourceExtension => Self::Sources,
            Opcode::Name | Opcode::MemberName => Self::Names,
            Opcode::ModuleProcessed => Self::Processes,
            Opcode::Function => Self::Functions,
            Opcode::GraphARM | Opcode::GraphEntryPointARM => Self::Graphs,
            Opcode::GraphConstantARM | Opcode::TypeNodePayloadArrayAMDX => Self::Declarations,
            Opcode::ConstantStringAMDX | Opcode::SpecConstantStringAMDX => Self::Declarations,
            Opcode::AsmTargetINTEL | Opcode::AsmINTEL => Self::Declarations,
            Opcode::ConstantFunctionPointerINTEL | Opcode::AliasDomainDeclINTEL => {
                Self::Declarations
            }
            Opcode::AliasScopeDeclINTEL | Opcode::AliasScopeListDeclINTEL => Self::Declarations,
            _ => match opcode.row()?.class? {
                Class::Annotation => Self::Annotations,
                Class::TypeDeclaration | Class::ConstantCreation => Self::Declarations,
                _ => return None,
            },
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Capabilities => "the capabilities",
            Self::Extensions => "the extensions",
            Self::Imports => "the imports",
            Self::MemoryModel | Self::SamplerAddressing => "the memory model",
            Self::EntryPoints => "the entry points",
            Self::ExecutionModes => "the execution modes",
            Self::Sources => "the strings and sources",
            Self::Names => "the names",
            Self::Processes => "OpModuleProcessed",
            Self::Annotations => "the decorations",
            Self::Declarations => "the types, constants and global variables",
            Self::Functions => "the functions",
            Self::Graphs => "the graphs",
        }
    }
}

pub(super) fn is_terminator(opcode: Opcode) -> bool {
    is!(opcode, Opcode: Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable
        | Kill | TerminateInvocation | AbortKHR | IgnoreIntersectionKHR | TerminateRayKHR
        | EmitMeshTasksEXT)
}

/// The set of an extended instruction that describes the program and does nothing.
pub(super) fn descriptive_set(instruction: Instruction<'_>) -> Option<ExtSet> {
    if !is!(instruction.opcode(), Opcode: ExtInst | ExtInstWithForwardRefsKHR) {
        return None;
    }
    let set = instruction.module().ext_set(instruction.operand_words()[0])?;
    (set.is_non_semantic() || is!(set, ExtSet: DebugInfo | OpenClDebugInfo)).then_some(set)
}

impl Outline {
    pub fn of(module: &Module, options: &ValidateOptions) -> Check<Self> {
        check_header(module, options)?;
        let outline = Self {
            capabilities: FxHashSet::default(),
            extensions: FxHashSet::default(),
            addressing: AddressingModel::Logical,
            memory_model: MemoryModel::Simple,
            globals: 0,
            functions: Vec::new(),
            blocks: Vec::new(),
            block_of: vec![NO_BLOCK; module.instructions().len()],
        };
        let (section, position) = (Section::Capabilities, Position::Outside);
        let mut walk = Walk { outline, section, position, has_memory_model: false };
        module.instructions().try_for_each(|instruction| walk.step(instruction).at(instruction))?;
        ensure!(walk.has_memory_model, "the module has no OpMemoryModel");
        match (walk.position, module.instructions().next_back()) {
            (Position::Outside, _) | (_, None) => Ok(walk.outline),
            (Position::Graph, Some(last)) => Err(fault!("the graph has no OpGraphEndARM").at(last)),
            (_, Some(last)) => Err(fault!("the function has no OpFunctionEnd").at(last)),
        }
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// The index in [`Self::blocks`] of the block that holds an instruction.
    #[inline]
    pub fn block_of(&self, instruction: Instruction<'_>) -> Option<usize> {
        let block = self.block_of[instruction.index()];
        (block != NO_BLOCK).then_some(block as usize)
    }

    /// The index in [`Self::functions`] of the function that holds an instruction.
    pub fn function_of(&self, instruction: Instruction<'_>) -> Option<usize> {
        let index = instruction.index();
        let after = self.functions.partition_point(|it| it.instructions.end <= index);
        self.functions.get(after)?.instructions.contains(&index).then_some(after)
    }

    fn declare(&mut self, capability: Capability) {
        let mut pending = vec![capability];
        while let Some(capability) = pending.pop() {
            if self.capabilities.insert(capability) {
                pending.extend(capability.row().map_or(&[][..], |row| row.capabilities));
            }
        }
    }
}

fn check_header(module: &Module, options: &ValidateOptions) -> Check {
    let (version, environment) = (module.version(), options.environment);
    if version > environment.version {
        let newest = environment.version;
        return Err(fault!("the module is SPIR-V {version}, but {environment} stops at {newest}"));
    }
    let (bound, limit) = (module.header().bound, options.limits.id_bound);
    ensure!(bound <= limit, "the bound on ids is {bound}, past the limit of {limit}");
    Ok(())
}

struct Walk {
    outline: Outline,
    section: Section,
    position: Position,
    has_memory_model: bool,
}

impl Walk {
    fn step(&mut self, instruction: Instruction<'_>) -> Check {
        match self.position {
            Position::Outside => self.outside(instruction),
            Position::Graph => self.in_graph(instruction),
            _ => self.in_function(instruction),
        }
    }

    fn outside(&mut self, instruction: Instruction<'_>) -> Check {
        let (opcode, words) = (instruction.opcode(), instruction.operand_words());
        ensure!(opcode.row().is_some(), "{opcode} is not an instruction of SPIR-V");
        let anywhere_later =
            if self.section > Section::Declarations { self.section } else { Section::Declarations };
        let section = match (opcode, descriptive_set(instruction)) {
            (Opcode::Line | Opcode::NoLine, _) => anywhere_later,
            (Opcode::Variable | Opcode::UntypedVariableKHR, _) => Section::Declarations,
            (Opcode::Undef | Opcode::PoisonKHR, _) => Section::Declarations,
            _ if is_local_debug_info(instruction) => {
                return Err(fault!("this debug instruction must be in a function"));
            }
            (_, Some(ExtSet::ShaderDebugInfo)) => Section::Declarations,
            (_, Some(_)) => anywhere_later,
            _ => Section::of(opcode).ok_or_else(|| fault!("{opcode} must be in a function"))?,
        };
        ensure!(section >= self.section, "{opcode} must come before {}", self.section.name());
        let is_ordered = self.has_memory_model || section <= Section::MemoryModel;
        ensure!(is_ordered, "OpMemoryModel must come before {opcode}");
        self.section = section;
        let (outline, index) = (&mut self.outline, instruction.index());
        if section < Section::Functions {
            outline.globals = index + 1;
        }
        match (opcode, words) {
            (Opcode::Capability | Opcode::ConditionalCapabilityINTEL, &[.., capability]) => {
                outline.declare(Capability(capability));
            }
            (Opcode::Extension | Opcode::ConditionalExtensionINTEL, _) => {
                outline.extensions.extend(instruction.string().map(|name| name.to_string()));
            }
            (Opcode::MemoryModel, &[addressing, model]) => {
                ensure!(!self.has_memory_model, "the module has an OpMemoryModel already");
                self.has_memory_model = true;
                outline.addressing = AddressingModel(addressing);
                outline.memory_model = MemoryModel(model);
            }
            (Opcode::Function, _) => {
                let (id, block) = (instruction.words()[2], outline.blocks.len());
                let function = Function { id, instructions: index..index, blocks: block..block };
                outline.functions.push(function);
                self.position = Position::Parameters;
            }
            (Opcode::GraphARM, _) => self.position = Position::Graph,
            _ => {}
        }
        Ok(())
    }

    fn in_graph(&mut self, instruction: Instruction<'_>) -> Check {
        let opcode = instruction.opcode();
        let previous = instruction.module().instruction(instruction.index() - 1).opcode();
        let is_late = previous == Opcode::GraphSetOutputARM;
        match opcode {
            Opcode::GraphInputARM => {
                let is_first = is!(previous, Opcode: GraphARM | GraphInputARM);
                ensure!(is_first, "a graph's inputs must come first");
            }
            Opcode::ExtInst | Opcode::CompositeExtract => {
                ensure!(!is_late, "a graph's outputs must come last");
            }
            Opcode::GraphSetOutputARM => {}
            Opcode::GraphEndARM => {
                ensure!(is_late, "a graph must end by setting an output");
                self.position = Position::Outside;
            }
            _ => return Err(fault!("{opcode} cannot be in a graph")),
        }
        Ok(())
    }

    fn in_function(&mut self, instruction: Instruction<'_>) -> Check {
        let (opcode, index) = (instruction.opcode(), instruction.index());
        let is_in_block = !matches!(self.position, Position::Parameters | Position::BetweenBlocks);
        let blocks = &mut self.outline.blocks;
        match opcode {
            Opcode::Line | Opcode::NoLine => return Ok(()),
            Opcode::Label | Opcode::FunctionEnd if is_in_block => {
                return Err(fault!("the block before {opcode} must end with a branch or a return"));
            }
            Opcode::FunctionEnd => return self.end_function(index),
            Opcode::FunctionParameter => {
                let is_first = self.position == Position::Parameters;
                ensure!(is_first, "a parameter must come before the function's first block");
                self.outline.block_of[index] = blocks.len() as u32;
                return Ok(());
            }
            Opcode::Label => {
                blocks.push(Block { label: index, terminator: index });
                let is_entry = self.position == Position::Parameters;
                self.position = if is_entry { Position::Variables } else { Position::Phis };
            }
            Opcode::Function => return Err(fault!("the function before has no OpFunctionEnd")),
            _ if Section::of(opcode).is_some() => {
                return Err(fault!("{opcode} cannot be in a function"));
            }
            _ if !is_in_block
                && matches!(
                    debug_info(instruction),
                    Some((Debug::DebugLine | Debug::DebugNoLine, _))
                ) =>
            {
                return Ok(());
            }
            _ if !is_in_block => return Err(fault!("{opcode} must be in a block, after a label")),
            _ => self.in_block(instruction)?,
        }
        self.outline.block_of[index] = self.outline.blocks.len() as u32 - 1;
        Ok(())
    }

    fn in_block(&mut self, instruction: Instruction<'_>) -> Check {
        let (opcode, index) = (instruction.opcode(), instruction.index());
        let has_next = index + 1 < self.outline.block_of.len();
        let next = || has_next.then(|| instruction.module().instruction(index + 1).opcode());
        match opcode {
            Opcode::Variable | Opcode::UntypedVariableKHR => {
                let is_first = self.position == Position::Variables;
                ensure!(is_first, "a function's variables must come first in its first block");
                return Ok(());
            }
            Opcode::Phi => {
                let is_first = self.position == Position::Phis;
                ensure!(is_first, "OpPhi must come first in its block, and not in the first block");
                return Ok(());
            }
            Opcode::SelectionMerge => ensure!(
                matches!(next(), Some(Opcode::BranchConditional | Opcode::Switch)),
                "OpSelectionMerge must come right before OpBranchConditional or OpSwitch"
            ),
            Opcode::LoopMerge => ensure!(
                matches!(next(), Some(Opcode::BranchConditional | Opcode::Branch)),
                "OpLoopMerge must come right before OpBranch or OpBranchConditional"
            ),
            _ if debug_info(instruction).is_some() => {
                let is_local = is_local_debug_info(instruction);
                ensure!(is_local, "this debug instruction must come before the functions");
                return Ok(());
            }
            _ if descriptive_set(instruction) == Some(ExtSet::OpenClDebugInfo) => return Ok(()),
            _ => {}
        }
        self.position = Position::Body;
        if let Some(block) = self.outline.blocks.last_mut().filter(|_| is_terminator(opcode)) {
            block.terminator = index;
            self.position = Position::BetweenBlocks;
        }
        Ok(())
    }

    fn end_function(&mut self, index: usize) -> Check {
        self.position = Position::Outside;
        let Outline { functions, blocks, .. } = &mut self.outline;
        if let Some(function) = functions.last_mut() {
            (function.instructions.end, function.blocks.end) = (index + 1, blocks.len());
            let is_in_order = !function.blocks.is_empty() || blocks.is_empty();
            ensure!(is_in_order, "a function with no body must come before those that have one");
        }
        Ok(())
    }
}

fn is_local_debug_info(instruction: Instruction<'_>) -> bool {
    use Debug as D;
    debug_info(instruction).is_some_and(|(number, _)| {
        matches!(number, D::DebugScope | D::DebugNoScope | D::DebugLine | D::DebugNoLine)
            || matches!(number, D::DebugDeclare | D::DebugValue | D::DebugFunctionDefinition)
    })
}
