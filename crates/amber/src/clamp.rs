//! What a script asks for with `--graphics-robust-access`: an index outside its array, vector or
//! matrix becomes the nearest one inside.

use spirula_ir::{Builder, Module, Op, Operation, Scalar, Type, TypeId, Value, replace_operations};

/// Takes a specialized module.
pub(crate) fn clamp_indices(module: &mut Module) {
    for function in module.functions.values_mut() {
        replace_operations(&mut module.context, function, |builder, operation, _| {
            let (&base, indices) = operation.arguments.split_first()?;
            let is_chain = operation.op == Op::AccessChain && !indices.is_empty();
            is_chain.then(|| [clamped_chain(builder, base, indices)].into_iter().collect())
        });
    }
}

/// Takes one step at a time, because a runtime array's length is asked of the block around it.
fn clamped_chain(builder: &mut Builder, mut pointer: Value, indices: &[Value]) -> Value {
    let mut block = None;
    for &index in indices {
        let types = &builder.context.types;
        let (class, whole) = types.pointee(builder.type_of(pointer)).expect("a chain is verified");
        let member = index.bits(builder.context).unwrap_or(0) as u32;
        let part = types.part(whole, member).expect("a chain is verified");
        let is_struct = matches!(types[whole], Type::Struct(_));
        let length = if is_struct { None } else { length(builder, whole, block) };
        let index = length.map_or(index, |length| clamp(builder, index, length));
        let is_buffer = class != spirula_spirv::StorageClass::PhysicalStorageBuffer;
        block = (is_struct && is_buffer).then_some((pointer, member));
        let ty = builder.context.types.pointer(class, part);
        pointer = builder.op(Op::AccessChain, ty, &[pointer, index]);
    }
    pointer
}

/// `block` is the pointer to the struct that holds `whole`, and which member that is.
fn length(builder: &mut Builder, whole: TypeId, block: Option<(Value, u32)>) -> Option<Value> {
    if let Some(count) = builder.context.types.part_count(whole) {
        return Some(builder.u32(count.min(i32::MAX as u32)));
    }
    let ((block, member), word) = (block?, builder.context.types.of(Scalar::I32));
    Some(builder.operation(Operation::new(Op::ArrayLength, &[block], &[member]), word))
}

fn clamp(builder: &mut Builder, index: Value, length: Value) -> Value {
    let is_wide = builder.context.types.scalar(builder.type_of(index)) == Some(Scalar::I64);
    let ty = builder.context.types.of(if is_wide { Scalar::I64 } else { Scalar::I32 });
    let [index, length] = [index, length].map(|value| builder.op(Op::SConvert, ty, &[value]));
    let [zero, one] = [0, 1].map(|bits| builder.constant(ty, bits));
    let last = builder.op(Op::ISub, ty, &[length, one]);
    let below = builder.op(Op::SMin, ty, &[index, last]);
    builder.op(Op::SMax, ty, &[below, zero])
}
