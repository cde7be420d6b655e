//! The state of planning, and the registers that stand for each value.

use std::fmt::Display;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirula_base::{Error, Index, IndexVec, Limit, Location, Result, limit};
use spirula_ir::op::Formats;
use spirula_ir::{
    Constant, ConstantId, ConstantKind, Context, FunctionId, Label, Layouts, Locals, Op, Placed,
    Program, Scalar, TypeId, Value,
};
use spirula_runtime::Interface;
use spirula_spirv::{MemoryModel, MemorySemantics};

use super::notes::{Note, Notes, Site, SiteId};
use super::operations::meaning;
use super::slots::Allocator;
use super::trail::Trail;
use super::{Action, Input, Join, Plan, PrivateVariable, Register, Step};
use crate::lanewise::Lanewise;

/// Bounds the size of a plan, which a program's own limits do not, since they come before expansion.
const SCALARS: Limit = limit(1 << 24, "scalars defined, copied or stored");
const STORAGE: Limit = limit(1 << 32, "bytes of interpreter state for one workgroup");

/// The scalars of a value, in the order of its parts.
pub type Registers = Rc<[Register]>;

/// Where an exit leads, and where it leaves its values.
#[derive(Clone)]
pub struct Target {
    pub join: Join,
    pub registers: Registers,
}

#[derive(Clone)]
pub struct Signature {
    pub parameters: Registers,
    pub returns: Target,
}

pub struct Planner<'a> {
    pub program: &'a Program,
    pub context: &'a Context,
    pub layouts: Layouts<'a>,
    pub plan: Plan,
    pub allocator: Allocator,
    pub signatures: IndexVec<FunctionId, Signature>,
    /// The registers of constants and globals.
    pub module_values: FxHashMap<Value, Registers>,
    constants: FxHashMap<u64, Register>,
    /// The number of the private variable that each of these registers points to.
    pub variables: FxHashMap<Register, usize>,
    pub local_index: Register,
    pub group_count: [Register; 3],
    scalars_planned: u64,
    pub frame: Frame<'a>,
    /// Whether to write notes.
    pub is_for_checking: bool,
    pub sites: FxHashMap<Site, SiteId>,
    /// Those of all barriers and atomics together.
    pub all_semantics: MemorySemantics,
}

/// What is known of the function that is being planned.
pub struct Frame<'a> {
    pub function: FunctionId,
    pub locals: &'a Locals,
    pub values: FxHashMap<Value, Registers>,
    /// What the results of access chains point to, since their types do not say how a matrix lies.
    pub pointees: FxHashMap<Value, Placed>,
    pub trails: FxHashMap<Value, Trail>,
    pub labels: FxHashMap<Label, Target>,
    /// Those of the innermost block so far.
    pub steps: Vec<Step>,
    pub location: Location,
}

impl Plan {
    pub fn new(program: &Program) -> Result<Self> {
        Self::by(Planner::new(program)?)
    }

    pub fn for_checking(program: &Program) -> Result<Self> {
        Self::by(Planner { is_for_checking: true, ..Planner::new(program)? })
    }

    fn by(mut planner: Planner) -> Result<Self> {
        let program = planner.program;
        planner.declare_functions()?;
        planner.declare_globals()?;
        planner.call(program.entry, &[])?;
        planner.plan.start = std::mem::take(&mut planner.frame.steps);
        planner.allocator.finish_function();
        for function in program.module.functions.ids() {
            let block = planner.function(function)?;
            planner.plan.functions.push(block);
        }
        planner.finish_sites();
        let Planner { allocator, mut plan, .. } = planner;
        allocator.finish(&mut plan);
        plan.check_storage()?;
        Ok(plan)
    }

    fn check_storage(&self) -> Result<()> {
        let rows = (self.register_count + self.cell_count()) as u64;
        STORAGE.check(rows.saturating_mul((self.width * size_of::<u64>()) as u64))
    }
}

impl<'a> Frame<'a> {
    pub fn new(program: &'a Program, function: FunctionId) -> Self {
        Self {
            function,
            locals: &program.module.functions[function].locals,
            values: FxHashMap::default(),
            pointees: FxHashMap::default(),
            trails: FxHashMap::default(),
            labels: FxHashMap::default(),
            steps: Vec::new(),
            location: Location::default(),
        }
    }
}

impl<'a> Planner<'a> {
    fn new(program: &'a Program) -> Result<Self> {
        let context = &program.module.context;
        let mut allocator = Allocator::default();
        let local_index = allocator.permanent();
        let [group_count, workgroup_id] = [(); 2].map(|_| [(); 3].map(|_| allocator.permanent()));
        let mut inputs = vec![(local_index, Input::LocalIndex)];
        inputs.extend(group_count.into_iter().zip((0..).map(Input::GroupCount)));
        let plan = Plan {
            start: Vec::new(),
            functions: IndexVec::default(),
            width: program.invocations() as usize,
            subgroup_size: program.subgroup_size as usize,
            register_count: 0,
            join_count: 0,
            inputs,
            workgroup_id,
            private_variables: vec![PrivateVariable { size: 0, cell_bytes: 1, first_cell: 0 }],
            workgroup_bytes: 0,
            interface: Interface::of(&program.module)?,
            sources: context.sources.clone(),
            notes: Notes {
                has_vulkan_model: program.module.memory_model == MemoryModel::Vulkan,
                ..Notes::default()
            },
        };
        Ok(Self {
            program,
            context,
            layouts: Layouts::new(&context.types),
            plan,
            allocator,
            signatures: IndexVec::default(),
            module_values: FxHashMap::default(),
            constants: FxHashMap::default(),
            variables: FxHashMap::default(),
            local_index,
            group_count,
            scalars_planned: 0,
            frame: Frame::new(program, program.entry),
            is_for_checking: false,
            sites: FxHashMap::default(),
            all_semantics: MemorySemantics::None,
        })
    }

    pub fn emit(&mut self, mut action: Action) {
        action.registers().into_iter().for_each(|register| self.allocator.touch(*register));
        self.frame.steps.push(Step { action, location: self.frame.location, note: None });
    }

    /// Emits the action that `defining` makes for a new register.
    pub fn define(&mut self, defining: impl FnOnce(Register) -> Action) -> Register {
        let result = self.allocator.temporary();
        self.emit(defining(result));
        result
    }

    pub fn compute(&mut self, function: Box<dyn Lanewise>, given: &[Register]) -> Register {
        let operands = [0, 1, 2].map(|index| *given.get(index).unwrap_or(&given[0]));
        self.define(|result| Action::Compute { function, operands, result })
    }

    /// Computes a primitive that has a scalar meaning.
    pub fn primitive(
        &mut self,
        op: Op,
        operand: Scalar,
        result: Scalar,
        given: &[Register],
    ) -> Register {
        let register = self.compute(meaning(op, operand, result), given);
        self.note(|_| Note::Operation { op, formats: Formats { result, operand } });
        register
    }

    pub fn join(&mut self) -> Join {
        self.plan.join_count += 1;
        Join::new(self.plan.join_count - 1)
    }

    pub fn input(&mut self, input: Input) -> Register {
        let register = self.allocator.permanent();
        self.plan.inputs.push((register, input));
        register
    }

    pub fn constant(&mut self, bits: u64) -> Register {
        if !self.constants.contains_key(&bits) {
            let register = self.input(Input::Constant(bits));
            self.constants.insert(bits, register);
        }
        self.constants[&bits]
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.frame.locals.type_of(self.context, value)
    }

    /// The type of a scalar, or of a vector's components.
    pub fn component(&self, ty: TypeId) -> Scalar {
        let types = &self.context.types;
        types.scalar(types.component(ty)).expect("the verifier asks for a scalar or a vector")
    }

    pub fn registers(&mut self, value: Value) -> Result<Registers> {
        if let Some(known) = self.frame.values.get(&value).or(self.module_values.get(&value)) {
            return Ok(known.clone());
        }
        let constant = value.constant().expect("a value is defined before it is used");
        let registers = self.constant_registers(constant)?;
        self.module_values.insert(value, registers.clone());
        Ok(registers)
    }

    /// The register of a scalar.
    pub fn register(&mut self, value: Value) -> Result<Register> {
        Ok(self.registers(value)?[0])
    }

    /// The registers of all of `values`, in order.
    pub fn concatenate(
        &mut self,
        values: impl IntoIterator<Item = Value>,
    ) -> Result<Vec<Register>> {
        let mut all = Vec::new();
        for value in values {
            self.reserve(self.type_of(value))?;
            all.extend_from_slice(&self.registers(value)?);
        }
        Ok(all)
    }

    fn constant_registers(&mut self, id: ConstantId) -> Result<Registers> {
        let Constant { ty, ref kind } = self.context.constants[id];
        let count = self.reserve(ty)?;
        let pattern = match *kind {
            ConstantKind::Scalar(bits) => vec![self.constant(bits)],
            ConstantKind::Undef if self.is_for_checking => {
                let origin = self.unset(None, "an undefined value");
                vec![self.input(Input::Undefined(origin))]
            }
            ConstantKind::Null | ConstantKind::Undef => vec![self.constant(0)],
            ConstantKind::Splat(part) => self.concatenate([Value::Constant(part)])?,
            ConstantKind::Composite(ref parts) => {
                self.concatenate(parts.iter().copied().map(Value::Constant))?
            }
            _ => unreachable!("no constant of a program is symbolic"),
        };
        Ok(pattern.into_iter().cycle().take(count).collect())
    }

    /// How many scalars `ty` has. They count towards the limit.
    pub fn reserve(&mut self, ty: TypeId) -> Result<usize> {
        let count = self.layouts.scalar_count(ty);
        self.scalars_planned = self.scalars_planned.saturating_add(count);
        SCALARS.check(self.scalars_planned).map_err(|error| self.locate(error))?;
        Ok(count as usize)
    }

    pub fn locate(&self, error: Error) -> Error {
        self.context.locate(error, self.frame.location)
    }

    pub fn unsupported(&self, what: impl Display) -> Error {
        self.locate(Error::unsupported(format!("the interpreter cannot run {what}")))
    }
}
