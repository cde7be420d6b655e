//! Moves each large variable that only ever holds one constant into a global of its own.
//!
//! Compilers index a constant array by storing all of it in a variable first, often at every
//! access. An engine can keep such a table once, for all invocations.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_ir::{
    ConstantId, Context, Function, Global, Instruction, Kind, Layouts, Local, Locals, Op,
    Operation, Region, Value,
};
use spirula_spirv::StorageClass;

use crate::tree::{for_each_operand, for_each_region};

/// A smaller one is better left to promotion, which folds the accesses whose index is known.
const FEWEST_SCALARS: u64 = 17;

struct Survey<'a> {
    context: &'a Context,
    layouts: Layouts<'a>,
    locals: &'a Locals,
    /// The variable that each pointer leads into.
    roots: FxHashMap<Local, Local>,
    contents: FxHashMap<Local, ConstantId>,
    /// Those that are sure to hold their constant at this point of the walk.
    filled: FxHashSet<Local>,
    spoilt: FxHashSet<Local>,
}

pub fn lift_tables(context: &mut Context, function: &mut Function) {
    let mut survey = Survey {
        context,
        layouts: Layouts::new(&context.types),
        locals: &function.locals,
        roots: FxHashMap::default(),
        contents: FxHashMap::default(),
        filled: FxHashSet::default(),
        spoilt: FxHashSet::default(),
    };
    survey.region(&function.body);
    let Survey { roots, contents, spoilt, .. } = survey;
    let (mut by_constant, mut globals) = (FxHashMap::default(), FxHashMap::default());
    for (variable, constant) in
        contents.into_iter().filter(|(variable, _)| !spoilt.contains(variable))
    {
        let global = *by_constant.entry(constant).or_insert_with(|| {
            let ty = context.types.pointer(StorageClass::Private, context.constants[constant].ty);
            let (initializer, decorations, location) =
                (Some(constant), Vec::new(), Default::default());
            context.globals.push(Global {
                name: None,
                ty,
                initializer,
                descriptor: None,
                decorations,
                location,
            })
        });
        globals.insert(Value::Local(variable), Value::Global(global));
    }
    for (pointer, _) in
        roots.into_iter().filter(|&(_, root)| globals.contains_key(&Value::Local(root)))
    {
        let ty = &mut function.locals.types[pointer];
        let (_, pointee) = context.types.pointee(*ty).expect("a chain gives a pointer");
        *ty = context.types.pointer(StorageClass::Private, pointee);
    }
    for_each_region(&mut function.body, &mut |region| {
        region.instructions.retain(|it| {
            filling(it).is_none_or(|(variable, _)| !globals.contains_key(&Value::Local(variable)))
        });
    });
    for_each_operand(&mut function.body, |value| {
        *value = globals.get(value).copied().unwrap_or(*value)
    });
}

/// The pointer that an instruction creates or stores through, and what it puts there.
fn filling(instruction: &Instruction) -> Option<(Local, Option<Value>)> {
    let Kind::Operation(Operation { op, arguments, .. }) = &instruction.kind else { return None };
    match op {
        Op::Variable => Some((instruction.results[0], arguments.first().copied())),
        Op::Store => Some((arguments[0].local()?, Some(arguments[1]))),
        _ => None,
    }
}

impl Survey<'_> {
    fn region(&mut self, region: &Region) {
        let mut filled_here = Vec::new();
        for instruction in &region.instructions {
            match self.instruction(instruction) {
                Some(variable) => {
                    filled_here.extend(self.filled.insert(variable).then_some(variable))
                }
                None => instruction.kind.regions().for_each(|inner| self.region(inner)),
            }
        }
        region.exit.operands().iter().for_each(|&value| self.spoil(value));
        filled_here.iter().for_each(|variable| _ = self.filled.remove(variable));
    }

    /// Gives the variable that it fills with its constant, if it does.
    fn instruction(&mut self, instruction: &Instruction) -> Option<Local> {
        let op = if let Kind::Operation(operation) = &instruction.kind {
            Some(operation.op)
        } else {
            None
        };
        if let (Some(Op::Variable), &[variable]) = (op, &instruction.results[..]) {
            let (_, ty) = self.context.types.pointee(self.locals.types[variable])?;
            self.roots.extend(
                (self.layouts.scalar_count(ty) >= FEWEST_SCALARS).then_some((variable, variable)),
            );
        }
        if let Some((pointer, Some(value))) = filling(instruction)
            && self.roots.get(&pointer) == Some(&pointer)
        {
            if value
                .constant()
                .is_none_or(|new| *self.contents.entry(pointer).or_insert(new) != new)
            {
                self.spoilt.insert(pointer);
            }
            return Some(pointer);
        }
        let root =
            instruction.kind.operands().next().and_then(|first| self.roots.get(&first.local()?));
        match (op, root.copied()) {
            (Some(Op::AccessChain), Some(root)) => {
                _ = self.roots.insert(instruction.results[0], root)
            }
            (Some(Op::Load), Some(root)) if self.filled.contains(&root) => {}
            _ => instruction.kind.operands().for_each(|value| self.spoil(value)),
        }
        None
    }

    fn spoil(&mut self, value: Value) {
        self.spoilt.extend(value.local().and_then(|pointer| self.roots.get(&pointer)));
    }
}
