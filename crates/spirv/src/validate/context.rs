//! What the rules know about the module, and where they leave their remarks.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt::Display;

use super::constants::Constants;
use super::decorations::Decorations;
use super::types::{Ty, Types};
use super::{Check, Fault, Outline, ValidateOptions, Validation, too_tangled};
use crate::{AddressingModel, Capability, Id, Instruction, Module, Version};

const MOST_WARNINGS: usize = 10;
/// The steps that [`Context::spend`] allows any module, and how many more for each of its words.
const BASE_STEPS: usize = 20_000_000;
const STEPS_PER_WORD: usize = 16;

pub(super) struct Context<'a> {
    pub module: &'a Module,
    pub options: &'a ValidateOptions,
    pub outline: Outline,
    pub decorations: Decorations<'a>,
    pub constants: Constants<'a>,
    pub types: Types<'a>,
    pub is_vulkan: bool,
    pub is_shader: bool,
    is_specialized: bool,
    warnings: RefCell<Vec<Fault>>,
    unchecked: RefCell<Vec<String>>,
    /// How many more steps the few searches that are not linear may take.
    budget: Cell<usize>,
}

impl<'a> Context<'a> {
    pub fn new(
        module: &'a Module,
        options: &'a ValidateOptions,
        outline: Outline,
        specialization: Option<&BTreeMap<u32, u64>>,
    ) -> Check<Self> {
        let globals = || module.instructions().take(outline.globals);
        let decorations = Decorations::of(globals())?;
        let constants = Constants::of(module, globals(), &decorations, specialization);
        let types = Types::of(module, globals(), &decorations, &constants);
        Ok(Self {
            is_vulkan: options.environment.is_vulkan_from(0),
            is_shader: outline.has(Capability::Shader),
            is_specialized: specialization.is_some(),
            warnings: RefCell::default(),
            unchecked: RefCell::default(),
            budget: Cell::new(BASE_STEPS + STEPS_PER_WORD * module.words.len()),
            module,
            options,
            outline,
            decorations,
            constants,
            types,
        })
    }

    pub fn globals(&self) -> impl DoubleEndedIterator<Item = Instruction<'a>> + use<'a> {
        self.module.instructions().take(self.outline.globals)
    }

    #[inline]
    pub fn has(&self, capability: Capability) -> bool {
        self.outline.has(capability)
    }

    /// Fails unless the module declares `capability`, which `what` needs.
    pub fn need(&self, capability: Capability, what: impl Display) -> Check {
        ensure!(self.has(capability), "{what} needs the capability {capability}");
        Ok(())
    }

    /// Whether the module is SPIR-V 1.`minor` or later.
    pub fn is_from(&self, minor: u8) -> bool {
        self.module.version() >= Version::new(1, minor)
    }

    /// Whether pointers outside `PhysicalStorageBuffer` are abstract.
    pub fn is_logical(&self) -> bool {
        is!(self.outline.addressing, AddressingModel: Logical)
            || self.outline.addressing == AddressingModel::PhysicalStorageBuffer64
    }

    /// Whether the rules on where logical pointers may go apply.
    pub fn restricts_pointers(&self) -> bool {
        let is_relaxed =
            self.options.relax_logical_pointer || self.options.before_hlsl_legalization;
        self.is_logical() && !is_relaxed
    }

    /// The type of a value. Anything else has [`Ty::exists`] false.
    #[inline]
    pub fn type_of(&self, value: Id) -> Ty<'_> {
        self.types
            .get(self.module.definition(value).and_then(Instruction::result_type).unwrap_or(0))
    }

    pub fn name(&self, id: Id) -> String {
        self.module.id_name(id)
    }

    /// Makes a warning of a broken rule.
    pub fn advise(&self, instruction: Instruction<'_>, check: Check) {
        let Err(fault) = check else { return };
        let mut warnings = self.warnings.borrow_mut();
        let is_new = warnings.iter().all(|old| old.instruction() != Some(instruction.index()));
        if is_new && warnings.len() < MOST_WARNINGS {
            warnings.push(fault.at(instruction));
        }
    }

    /// A warning for a module, and an error for a pipeline, which cannot run with that size.
    pub fn advise_on_size(&self, instruction: Instruction<'_>, check: Check) -> Check {
        if self.is_specialized {
            return check;
        }
        self.advise(instruction, check);
        Ok(())
    }

    pub fn leave_unchecked(&self, rules: impl Display) {
        let (rules, mut unchecked) = (rules.to_string(), self.unchecked.borrow_mut());
        if !unchecked.contains(&rules) {
            unchecked.push(rules);
        }
    }

    pub fn spend(&self, steps: usize, on: &str) -> Check {
        let spent = || {
            too_tangled(format_args!(
                "{BASE_STEPS} steps, and {STEPS_PER_WORD} for each word, on {on}"
            ))
        };
        self.budget.set(self.budget.get().checked_sub(steps).ok_or_else(spent)?);
        Ok(())
    }

    /// Says which specialization constants a fault comes from. This searches the module.
    pub fn explain(&self, fault: Fault) -> Fault {
        let origin = fault.constant().and_then(|id| self.constants.origin(id, &self.decorations));
        origin.iter().fold(fault, Fault::with_note)
    }

    pub fn into_validation(self) -> Validation {
        let warnings = self.warnings.take().into_iter();
        let warnings = warnings.map(|fault| self.explain(fault).finding(self.module)).collect();
        Validation { warnings, unchecked: self.unchecked.into_inner() }
    }
}
