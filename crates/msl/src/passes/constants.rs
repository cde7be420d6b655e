//! Computes what depends on a function constant with instructions, which Metal then folds. They can
//! be expanded like any others, and need not be constant expressions of C++.

use rustc_hash::FxHashMap;
use spirula_ir::{Builder, ConstantId, ConstantKind, Exit, Kind, Module, Op, Operation, Value};
use spirula_passes::tree::for_each_operand;

pub fn compute_in_functions(module: &mut Module) {
    for function in module.functions.values_mut() {
        let mut builder = Builder::new(&mut module.context, &mut function.locals);
        let (outer, mut computed) = (builder.open_region(), FxHashMap::default());
        for_each_operand(&mut function.body, |value| {
            if let Value::Constant(constant) = *value {
                *value = compute(&mut builder, &mut computed, constant);
            }
        });
        function
            .body
            .instructions
            .splice(..0, builder.close_region(outer, Exit::Unreachable).instructions);
    }
}

/// The operation that gives a constant, if it is made of others.
fn recipe(kind: &ConstantKind) -> Option<(Op, Vec<ConstantId>, Vec<u32>)> {
    Some(match kind.clone() {
        ConstantKind::Operation { op, arguments, literals } => (op, arguments, literals),
        ConstantKind::Composite(parts) => (Op::CompositeConstruct, parts, Vec::new()),
        ConstantKind::Splat(part) => (Op::CompositeConstructReplicateEXT, vec![part], Vec::new()),
        ConstantKind::Opaque(opaque) => {
            (Op::CompositeConstruct, opaque.composite_parts()?, Vec::new())
        }
        _ => return None,
    })
}

/// Its parts come first. A chain of them may be too long for recursion.
fn compute(
    builder: &mut Builder,
    computed: &mut FxHashMap<ConstantId, Value>,
    id: ConstantId,
) -> Value {
    let mut pending = vec![id];
    while let Some(next) = pending.pop() {
        if computed.contains_key(&next) {
            continue;
        }
        let Some((op, parts, literals)) = recipe(&builder.context.constants[next].kind) else {
            computed.insert(next, Value::Constant(next));
            continue;
        };
        match parts.iter().map(|part| computed.get(part).copied()).collect() {
            Some(arguments) => {
                _ = computed.insert(next, emit(builder, next, op, arguments, &literals))
            }
            None => pending.extend([next].into_iter().chain(parts.into_iter().rev())),
        }
    }
    computed[&id]
}

fn emit(
    builder: &mut Builder,
    id: ConstantId,
    op: Op,
    mut arguments: Vec<Value>,
    literals: &[u32],
) -> Value {
    let ty = builder.context.constants[id].ty;
    // The kernel may use the quotient only if the divisor is not zero, but here it is always computed.
    if op.divides() && arguments[1].bits(builder.context).is_none_or(|bits| bits == 0) {
        let own = builder.locals.type_of(builder.context, arguments[1]);
        let one = builder.constant(own, 1);
        arguments[1] = builder.op(Op::UMax, own, &[arguments[1], one]);
    }
    let is_composite = matches!(op, Op::CompositeConstruct | Op::CompositeConstructReplicateEXT);
    let value = match is_composite && arguments.iter().all(|it| it.constant().is_some()) {
        true => Value::Constant(id),
        false => builder.add(Kind::Operation(Operation::new(op, &arguments, literals)), &[ty])[0],
    };
    builder
        .locals
        .names
        .extend(value.local().zip(builder.context.constants.names.get(&id).cloned()));
    value
}
