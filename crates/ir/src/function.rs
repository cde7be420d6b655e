//! Functions: trees of regions that hold SSA instructions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirula_base::{Index, IndexVec, Location, index_type};

use crate::{
    ConstantId, Context, Decorated, FunctionId, GlobalId, Op, Opaque, OpaqueOperand, TypeId,
};

index_type! {
    /// A parameter or a result in one function.
    pub struct Local;
}
index_type! {
    /// Names a loop or a scope, for the breaks inside it. Unique in its function.
    pub struct Label;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Local(Local),
    Constant(ConstantId),
    /// The pointer to a global.
    Global(GlobalId),
}

pub type Values = SmallVec<[Value; 3]>;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Option<String>,
    pub parameters: Vec<Local>,
    pub result: TypeId,
    pub locals: Locals,
    /// Never yields: it returns.
    pub body: Region,
}

/// The types and names of a function's values, and its supply of labels.
#[derive(Clone, Debug, Default)]
pub struct Locals {
    pub types: IndexVec<Local, TypeId>,
    pub names: FxHashMap<Local, String>,
    labels: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    /// Gives the results of the `If`, `Switch` or `Scope` that owns the region. In a loop's body,
    /// starts the next iteration with these parameters.
    Yield(Values),
    /// Leaves the enclosing `Loop` or `Scope` with this label, giving its results.
    Break(Label, Values),
    Return(Option<Value>),
    /// An invocation that gets here anyway returns, with zero if the function has a result.
    #[default]
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub results: SmallVec<[Local; 2]>,
    pub kind: Kind,
    pub location: Location,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// Has one result, or none.
    Operation(Operation),
    Call {
        function: FunctionId,
        arguments: Values,
    },
    If {
        condition: Value,
        then: Region,
        otherwise: Region,
    },
    /// No case falls through. One that is left early is a switch in a `Scope`.
    Switch {
        selector: Value,
        cases: Vec<Case>,
        default: Region,
    },
    /// Repeats `body` until a break. `continue` is a break from a `Scope` at the start of the body.
    Loop {
        label: Label,
        parameters: Vec<Local>,
        initial: Values,
        body: Region,
        hint: Hint,
    },
    /// Runs `body` once.
    Scope {
        label: Label,
        body: Region,
    },
    Opaque(Opaque),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub op: Op,
    pub arguments: Values,
    pub literals: SmallVec<[u32; 2]>,
    pub decorations: Vec<Decorated>,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The selector's bits. No value is in two cases.
    pub values: Vec<u64>,
    pub body: Region,
}

/// What the author asked of a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    Unroll,
    DontUnroll,
}

impl Value {
    pub fn local(self) -> Option<Local> {
        match self {
            Self::Local(local) => Some(local),
            _ => None,
        }
    }

    pub fn constant(self) -> Option<ConstantId> {
        match self {
            Self::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The bits of a scalar constant.
    pub fn bits(self, context: &Context) -> Option<u64> {
        context.bits(self.constant()?)
    }
}

impl Locals {
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label::new(self.labels - 1)
    }

    pub fn type_of(&self, context: &Context, value: Value) -> TypeId {
        match value {
            Value::Local(local) => self.types[local],
            Value::Constant(constant) => context.constants[constant].ty,
            Value::Global(global) => context.globals[global].ty,
        }
    }
}

impl Operation {
    pub fn new(op: Op, arguments: &[Value], literals: &[u32]) -> Self {
        Self { op, arguments: arguments.into(), literals: literals.into(), decorations: Vec::new() }
    }
}

impl Region {
    /// A region that only exits.
    pub fn new(exit: Exit) -> Self {
        Self { instructions: Vec::new(), exit }
    }

    /// Visits every instruction in program order, a construct before its contents.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Instruction)) {
        for instruction in &self.instructions {
            visit(instruction);
            instruction.kind.regions().for_each(|region| region.walk(visit));
        }
    }

    /// Visits every use of a value, those in exits included.
    pub fn for_each_use(&self, visit: &mut impl FnMut(Value)) {
        for instruction in &self.instructions {
            instruction.kind.operands().for_each(&mut *visit);
            instruction.kind.regions().for_each(|region| region.for_each_use(visit));
        }
        self.exit.operands().iter().copied().for_each(visit);
    }
}

impl Exit {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Yield(values) | Self::Break(_, values) => values,
            Self::Return(value) => value.as_slice(),
            Self::Unreachable => &[],
        }
    }

    pub fn operands_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Yield(values) | Self::Break(_, values) => values,
            Self::Return(value) => value.as_mut_slice(),
            Self::Unreachable => &mut [],
        }
    }
}

impl Kind {
    /// The values that the instruction itself uses, apart from those in its regions.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let (values, opaque): (&[Value], &[OpaqueOperand]) = match self {
            Self::Operation(Operation { arguments: values, .. })
            | Self::Call { arguments: values, .. }
            | Self::Loop { initial: values, .. } => (values, &[]),
            Self::If { condition: value, .. } | Self::Switch { selector: value, .. } => {
                (std::slice::from_ref(value), &[])
            }
            Self::Scope { .. } => (&[], &[]),
            Self::Opaque(opaque) => (&[], &opaque.operands),
        };
        values.iter().copied().chain(opaque.iter().filter_map(|operand| match operand {
            OpaqueOperand::Value(value) => Some(*value),
            _ => None,
        }))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (values, opaque): (&mut [Value], &mut [OpaqueOperand]) = match self {
            Self::Operation(Operation { arguments: values, .. })
            | Self::Call { arguments: values, .. }
            | Self::Loop { initial: values, .. } => (values, &mut []),
            Self::If { condition: value, .. } | Self::Switch { selector: value, .. } => {
                (std::slice::from_mut(value), &mut [])
            }
            Self::Scope { .. } => (&mut [], &mut []),
            Self::Opaque(opaque) => (&mut [], &mut opaque.operands),
        };
        values.iter_mut().chain(opaque.iter_mut().filter_map(|operand| match operand {
            OpaqueOperand::Value(value) => Some(value),
            _ => None,
        }))
    }

    /// The regions that the instruction owns, in order; a switch's default is last.
    pub fn regions(&self) -> impl Iterator<Item = &Region> {
        let (cases, others): (&[Case], _) = match self {
            Self::If { then, otherwise, .. } => (&[], [Some(then), Some(otherwise)]),
            Self::Switch { cases, default, .. } => (cases, [Some(default), None]),
            Self::Loop { body, .. } | Self::Scope { body, .. } => (&[], [Some(body), None]),
            Self::Operation(_) | Self::Call { .. } | Self::Opaque(_) => (&[], [None, None]),
        };
        cases.iter().map(|case| &case.body).chain(others.into_iter().flatten())
    }

    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        let (cases, others): (&mut [Case], _) = match self {
            Self::If { then, otherwise, .. } => (&mut [], [Some(then), Some(otherwise)]),
            Self::Switch { cases, default, .. } => (cases, [Some(default), None]),
            Self::Loop { body, .. } | Self::Scope { body, .. } => (&mut [], [Some(body), None]),
            Self::Operation(_) | Self::Call { .. } | Self::Opaque(_) => (&mut [], [None, None]),
        };
        cases.iter_mut().map(|case| &mut case.body).chain(others.into_iter().flatten())
    }
}
