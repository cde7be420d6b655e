//! Decides which results need no name, and are computed in the expression that uses them.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::IndexVec;
use spirula_ir::op::Effects;
use spirula_ir::{Context, Function, Instruction, Kind, Local, Op, Operation, Region, Value};
use spirula_spirv::StorageClass;

use crate::library;

/// How many instructions a load may move past. Each is looked at.
const FARTHEST: usize = 64;

/// What a pointer leads into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    /// A variable of this function.
    Own(Local),
    Constant,
    Other,
}

struct Analysis<'a> {
    context: &'a Context,
    function: &'a Function,
    uses: IndexVec<Local, u32>,
    roots: FxHashMap<Local, Root>,
    is_inline: IndexVec<Local, bool>,
}

/// The uses of a value that the region's own instructions make.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Where the last is evaluated.
    last: usize,
}

pub fn inline_results(context: &Context, function: &Function) -> IndexVec<Local, bool> {
    let (mut uses, is_inline) =
        (function.locals.types.table(0), function.locals.types.table(false));
    let mut count = |value: Value| value.local().into_iter().for_each(|local| uses[local] += 1);
    function.body.walk(&mut |instruction| {
        spelt_operands(&instruction.kind).for_each(&mut count);
        instruction.kind.regions().flat_map(|it| it.exit.operands()).copied().for_each(&mut count);
    });
    function.body.exit.operands().iter().copied().for_each(count);
    let mut analysis = Analysis { context, function, uses, roots: FxHashMap::default(), is_inline };
    function.body.walk(&mut |instruction| analysis.find_root(instruction));
    analysis.region(&function.body);
    analysis.is_inline
}

/// For each variable that only starts as a copy of a parameter of its name, that parameter.
pub fn parameter_variables(function: &Function) -> FxHashMap<Local, Local> {
    let operations = function.body.instructions.iter().map_while(|it| match &it.kind {
        Kind::Operation(Operation { op: Op::Variable, arguments, .. }) => {
            Some((it.results[0], arguments.first()))
        }
        Kind::Operation(Operation { op: Op::Store, arguments, .. }) => {
            Some((arguments[0].local()?, arguments.get(1)))
        }
        _ => None,
    });
    let mut uses = function.locals.types.table(0);
    function.body.for_each_use(&mut |value| value.local().into_iter().for_each(|it| uses[it] += 1));
    let (mut set, names) = (FxHashSet::default(), &function.locals.names);
    let copies = operations.filter_map(|(variable, value)| {
        let parameter = value?.local().filter(|it| function.parameters.contains(it));
        let parameter = set.insert(variable).then_some(parameter)??;
        (uses[parameter] == 1 && names.get(&variable)? == names.get(&parameter)?)
            .then_some((variable, parameter))
    });
    copies.collect()
}

/// Whether an operation only says where something is. It is spelt again at each use.
pub fn is_path(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::PtrAccessChain)
}

/// A swizzle has one source.
pub fn spelt_operands(kind: &Kind) -> impl Iterator<Item = Value> {
    let count = match kind {
        Kind::Operation(Operation { op: Op::VectorShuffle, .. }) => 1,
        _ => usize::MAX,
    };
    kind.operands().take(count)
}

impl Analysis<'_> {
    fn root(&self, pointer: Value) -> Root {
        let known = pointer.local().and_then(|local| self.roots.get(&local)).copied();
        known.unwrap_or(
            match self.context.types.pointee(self.function.locals.type_of(self.context, pointer)) {
                Some((
                    StorageClass::Uniform
                    | StorageClass::PushConstant
                    | StorageClass::UniformConstant,
                    _,
                )) => Root::Constant,
                _ => Root::Other,
            },
        )
    }

    fn find_root(&mut self, instruction: &Instruction) {
        let (Kind::Operation(operation), &[result]) = (&instruction.kind, &instruction.results[..])
        else {
            return;
        };
        match operation.op {
            Op::Variable => _ = self.roots.insert(result, Root::Own(result)),
            Op::AccessChain | Op::CopyObject => {
                _ = self.roots.insert(result, self.root(operation.arguments[0]))
            }
            _ => {}
        }
    }

    fn region(&mut self, region: &Region) {
        let mut direct = FxHashMap::<Local, Uses>::default();
        let note = |direct: &mut FxHashMap<Local, Uses>, value: Value, at: usize| {
            let Value::Local(local) = value else { return };
            let uses = direct.entry(local).or_default();
            *uses = Uses { count: uses.count + 1, last: uses.last.max(at) };
        };
        region
            .exit
            .operands()
            .iter()
            .for_each(|&value| note(&mut direct, value, region.instructions.len()));
        for (position, instruction) in region.instructions.iter().enumerate().rev() {
            instruction.kind.regions().for_each(|inner| self.region(inner));
            let mut evaluated_at = position;
            if let &[result] = &instruction.results[..] {
                let Uses { count, last } = direct.get(&result).copied().unwrap_or_default();
                let last = if count == self.uses[result] { last } else { usize::MAX };
                self.is_inline[result] = self.may_wait(
                    &region.instructions[position..],
                    count,
                    last.saturating_sub(position),
                );
                evaluated_at = if self.is_inline[result] { last.max(position) } else { position };
            }
            spelt_operands(&instruction.kind)
                .for_each(|value| note(&mut direct, value, evaluated_at));
        }
    }

    /// Whether the first of these instructions may be evaluated `count` times, up to `distance` later.
    fn may_wait(&self, instructions: &[Instruction], count: u32, distance: usize) -> bool {
        let result = Value::Local(instructions[0].results[0]);
        // Then it may have an effect, since nothing else is evaluated with it.
        let is_taken_next = count == 1
            && distance == 1
            && instructions.get(1).is_some_and(|next| self.takes_alone(next, result));
        let Operation { op, arguments, .. } = match &instructions[0].kind {
            Kind::Operation(operation) => operation,
            kind => return matches!(kind, Kind::Call { .. }) && is_taken_next,
        };
        let is_here = count > 0 && distance <= instructions.len();
        let is_pointer = self
            .context
            .types
            .pointee(self.function.locals.type_of(self.context, result))
            .is_some();
        match (op, op.row().effects) {
            _ if is_path(*op) || library::input(*op).is_some() => true,
            (Op::CopyObject, _) if is_pointer => true,
            (Op::Variable | Op::CompositeInsert | Op::VectorInsertDynamic, _) => false,
            (Op::Load, _) => {
                let root = self.root(arguments[0]);
                let is_kept = || {
                    root == Root::Constant
                        || distance <= FARTHEST
                            && !instructions[1..distance].iter().any(|it| self.may_write(it, root))
                };
                is_here && (count == 1 || self.is_variable(arguments[0])) && is_kept()
            }
            (_, Effects::None) => is_here && count == 1,
            _ => is_taken_next,
        }
    }

    /// Whether `value` is all that an instruction evaluates.
    fn takes_alone(&self, instruction: &Instruction, value: Value) -> bool {
        match &instruction.kind {
            Kind::If { condition, .. } => *condition == value,
            Kind::Operation(Operation { op: Op::Store, arguments, .. }) => {
                arguments[1] == value && self.is_variable(arguments[0])
            }
            _ => false,
        }
    }

    fn is_variable(&self, pointer: Value) -> bool {
        Some(self.root(pointer)) == pointer.local().map(Root::Own)
    }

    fn may_write(&self, instruction: &Instruction, read: Root) -> bool {
        let Operation { op, arguments, .. } = match &instruction.kind {
            Kind::Operation(operation) => operation,
            Kind::Opaque(_) => return read == Root::Other,
            _ => return true,
        };
        match (op, op.row().effects) {
            (Op::Store, _) => self.root(arguments[0]) == read,
            (_, Effects::Synchronizes) => read == Root::Other,
            _ => false,
        }
    }
}
