//! Every id is defined, in time for its use, and is the sort of thing that its place takes.

use rustc_hash::FxHashSet;

use super::outline::descriptive_set;
use super::{Check, Outline};
use crate::grammar::Class;
use crate::{Capability, Id, Instruction, Module, Opcode};

pub(super) struct Ids<'a> {
    module: &'a Module,
    outline: &'a Outline,
    forward_pointers: FxHashSet<Id>,
}

pub(super) fn class_of(opcode: Opcode) -> Option<Class> {
    opcode.row()?.class
}

/// Whether an instruction that has a result declares a type.
#[inline]
pub(super) fn is_type(definition: Instruction<'_>) -> bool {
    let opcode = definition.opcode();
    definition.result_type().is_none()
        && (class_of(opcode) == Some(Class::TypeDeclaration)
            || opcode == Opcode::TypeNodePayloadArrayAMDX)
}

/// Whether the instruction is about ids, and does not compute with them.
pub(super) fn only_mentions_ids(instruction: Instruction<'_>) -> bool {
    let class = class_of(instruction.opcode());
    matches!(class, Some(Class::Debug | Class::Annotation | Class::ModeSetting))
        || descriptive_set(instruction).is_some()
}

impl<'a> Ids<'a> {
    pub fn new(module: &'a Module, outline: &'a Outline) -> Self {
        Self { module, outline, forward_pointers: FxHashSet::default() }
    }

    pub fn check(&mut self, instruction: Instruction<'a>) -> Check {
        let (module, opcode) = (self.module, instruction.opcode());
        if let Some(ty) = instruction.result_type() {
            let definition = self.definition(instruction, ty)?;
            ensure!(is_type(definition), "the result type {} is not a type", module.id_name(ty));
        }
        if opcode == Opcode::TypeForwardPointer {
            let is_new = self.forward_pointers.insert(instruction.operand_words()[0]);
            ensure!(is_new, "this pointer has an OpTypeForwardPointer already");
        }
        for id in instruction.ids() {
            let definition = self.definition(instruction, id)?;
            let sort = match definition.opcode() {
                Opcode::Function if takes_functions(opcode) => continue,
                Opcode::Function => "a function",
                _ if definition.result_type().is_some() => continue,
                Opcode::Label if class_of(opcode) == Some(Class::ControlFlow) => continue,
                Opcode::Label => "a label",
                Opcode::ExtInstImport if opcode == Opcode::ExtInst => continue,
                Opcode::TypeFunction if is!(opcode, Opcode: Function | AsmINTEL) => continue,
                Opcode::TypeFunction if !self.outline.has(Capability::FunctionPointersINTEL) => {
                    "a function type"
                }
                _ if is_type(definition) && takes_types(opcode) => continue,
                _ if is_type(definition) => "a type",
                Opcode::String | Opcode::ExtInstImport | Opcode::DecorationGroup => "not a value",
                _ => continue,
            };
            let is_free = only_mentions_ids(instruction);
            ensure!(is_free, "{opcode} cannot take {}, which is {sort}", module.id_name(id));
        }
        Ok(())
    }

    #[inline]
    fn definition(&self, user: Instruction<'a>, id: Id) -> Check<Instruction<'a>> {
        let name = || self.module.id_name(id);
        let definition =
            self.module.definition(id).ok_or_else(|| fault!("{} is not defined", name()))?;
        let is_in_time = definition.index() < user.index() || self.may_come_later(user, definition);
        ensure!(is_in_time, "{} is used before its definition", name());
        Ok(definition)
    }

    fn may_come_later(&self, user: Instruction<'a>, definition: Instruction<'a>) -> bool {
        let is_result_type = user.result_type() == definition.result_id();
        match user.opcode() {
            _ if is_result_type => false,
            Opcode::Source | Opcode::Line => false,
            Opcode::GroupDecorate | Opcode::GroupMemberDecorate => {
                definition.result_id() != Some(user.operand_words()[0])
            }
            Opcode::Phi | Opcode::ExtInstWithForwardRefsKHR | Opcode::GraphEntryPointARM => true,
            Opcode::ExtInst => descriptive_set(user).is_some_and(|set| !set.is_non_semantic()),
            opcode => match definition.opcode() {
                Opcode::Label if self.outline.block_of(user).is_some() => true,
                Opcode::Function if takes_functions(opcode) => true,
                _ if class_of(opcode) == Some(Class::TypeDeclaration) => {
                    definition.result_id().is_some_and(|id| self.forward_pointers.contains(&id))
                }
                _ => only_mentions_ids(user),
            },
        }
    }
}

fn takes_functions(opcode: Opcode) -> bool {
    is!(opcode, Opcode: FunctionCall | CooperativeMatrixReduceEXT | CooperativeMatrixPerElementOpEXT
        | CooperativeMatrixLoadTensorNV | ConstantFunctionPointerINTEL)
        || class_of(opcode) == Some(Class::DeviceSideEnqueue)
}

fn takes_types(opcode: Opcode) -> bool {
    is!(opcode, Opcode: Function | CooperativeMatrixLengthKHR | CooperativeMatrixLengthNV
        | UntypedVariableKHR | UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR
        | UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR | UntypedArrayLengthKHR
        | UntypedImageTexelPointerEXT | UntypedVariableLengthArrayINTEL | ConstantSizeOfEXT
        | AbortKHR | AsmINTEL | SpecConstantOp | TypeNodePayloadArrayAMDX | IsNodePayloadValidAMDX)
        || class_of(opcode) == Some(Class::TypeDeclaration)
}
