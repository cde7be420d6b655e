//! Arm's tensors. Each is two storage buffers: its elements with nothing between them, and its shape.
//!
//! A tensor as a value is a *handle*: the number of its variable, and its index there.

use spirula_base::{Error, Result};
use spirula_spirv::{MemoryAccess, Opcode, StorageClass, TensorOperands};

use super::instance::Instance;
use super::types::{Declaration, Special, Translation};
use crate::expand::Expr;
use crate::expand::composite::{construct, result};
use crate::expand::convert::resize;
use crate::expand::memory::Access;
use crate::{
    ConstantKind, Context, Global, GlobalId, Kind, Member, Op, Operation, Scalar, Struct, Type,
    TypeId, Value, limits,
};

pub const HANDLE_WORDS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TensorType {
    element: TypeId,
    /// Zero if it is not declared.
    rank: u32,
}

pub struct TensorVariable {
    ty: TensorType,
    elements: GlobalId,
    shape: GlobalId,
}

impl TensorType {
    pub fn new(declaration: &Declaration) -> Result<Self> {
        let rank = if declaration.opaque.operands.len() > 1 {
            declaration.size(1, "a tensor's rank")?
        } else {
            0
        };
        limits::TENSOR_RANK.check(rank.into())?;
        let element = declaration.element()?;
        if let Type::Float(format) = declaration.context.types[element]
            && format.bits < 8
        {
            return Err(
                declaration.mistake(&format!("cannot hold elements of {} bits", format.bits))
            );
        }
        Ok(Self { element, rank })
    }
}

impl TensorVariable {
    /// Turns `global` into the buffer of the elements, and adds that of the shape.
    pub fn new(context: &mut Context, global: GlobalId, ty: TensorType) -> Result<Self> {
        let declared = context.types[context.contents(global).1].clone();
        let scalar = context.types.scalar(ty.element).unwrap_or(Scalar::Bool);
        let stored = if scalar == Scalar::Bool { context.types.of(Scalar::I8) } else { ty.element };
        let word = context.types.of(Scalar::I32);
        let mut buffer_of = |(element, size)| {
            let types = &mut context.types;
            let ty = types.intern(Type::Array { element, count: None, stride: Some(size) });
            let member =
                Member { name: None, ty, offset: Some(0), matrix: None, decorations: Vec::new() };
            let block =
                types.structs.push(Struct { name: None, members: vec![member], block: true });
            let mut contents = types.intern(Type::Struct(block));
            if let Type::Array { count, .. } = declared {
                contents = types.intern(Type::Array { element: contents, count, stride: None });
            }
            types.pointer(StorageClass::StorageBuffer, contents)
        };
        let [elements, words] = [(stored, scalar.bytes()), (word, 4)].map(&mut buffer_of);
        let variable = &mut context.globals[global];
        let descriptor = variable
            .descriptor
            .ok_or_else(|| Error::invalid("this tensor has no descriptor set and binding"))?;
        variable.ty = elements;
        let shape = Global { ty: words, descriptor: Some(descriptor.shape()), ..variable.clone() };
        Ok(Self { ty, elements: global, shape: context.globals.push(shape) })
    }
}

pub fn handle(context: &mut Context, variable: usize) -> Value {
    let word = context.types.of(Scalar::I32);
    let parts = [variable as u64, 0].map(|bits| context.constant(word, bits)).to_vec();
    let ty = context.types.vector(word, HANDLE_WORDS);
    Value::Constant(context.constants.intern(ty, ConstantKind::Composite(parts)))
}

/// What a load gives, if it loads a tensor from its variable.
pub fn loaded_handle(translation: &Translation, kind: &Kind, declared: &[TypeId]) -> Option<Value> {
    let Kind::Operation(Operation { op: Op::Load, arguments, .. }) = kind else { return None };
    matches!(translation.special.get(&declared[0]), Some(Special::TensorPointer))
        .then_some(arguments[0])
}

/// An access chain into an array of tensors, or a copy of a pointer.
pub fn choose_element<'e>(it: &Instance<'e>) -> Result<Expr<'e>> {
    let (handle, opcode) = (it.value(0)?, it.opaque.opcode);
    let is_known =
        matches!(opcode, Opcode::AccessChain | Opcode::InBoundsAccessChain | Opcode::CopyObject);
    it.require(
        is_known && matches!(it.special_result(), Some(Special::TensorPointer)),
        "cannot take a pointer to a tensor",
    )?;
    Ok(if it.has_value(1) { result(it.site, [handle.part(0), it.index(1)?]) } else { handle })
}

/// The arrays of one tensor.
struct Bound<'e> {
    elements: Expr<'e>,
    shape: Expr<'e>,
}

fn tensor_type(it: &Instance) -> Result<TensorType> {
    match it.special(0) {
        Some(&Special::Tensor(ty)) if ty.rank > 0 => Ok(ty),
        _ => Err(it.needs("a tensor with a rank", 0)),
    }
}

/// Emits `access` for each variable that the first operand may come from.
fn with_tensor<'e>(it: &Instance<'e>, access: impl Fn(Bound<'e>)) -> Result<()> {
    let (site, ty, handle) = (it.site, tensor_type(it)?, it.value(0)?);
    for (number, variable) in
        (0u32..).zip(&it.lowering.translation.tensors).filter(|(_, variable)| variable.ty == ty)
    {
        handle.part(0).equals(number).guard(|| {
            let [elements, shape] = [variable.elements, variable.shape].map(|global| {
                let (is_array, buffer) = {
                    let context = &site.builder().context;
                    (
                        context.is_descriptor_array(context.contents(global).1),
                        site.expr(Value::Global(global)),
                    )
                };
                if is_array { buffer.at(handle.part(1)) } else { buffer }.at(site.u32(0))
            });
            access(Bound { elements, shape });
        });
    }
    Ok(())
}

/// Visits those of `count` elements from the coordinates that are inside, with their indices.
fn for_each_element<'e>(
    it: &Instance<'e>,
    count: u32,
    visit: impl Fn(Expr<'e>, Expr<'e>),
) -> Result<()> {
    let (site, coordinates) = (it.site, it.value(1)?);
    let (integer, rank) = it.numbers_in(coordinates.ty())?;
    let are_integers =
        matches!(it.type_of(integer), Type::Int { .. }) && integer != coordinates.ty();
    it.require(
        are_integers && rank == tensor_type(it)?.rank,
        "needs a coordinate for each dimension",
    )?;
    let narrow = |coordinate: Expr<'e>| match coordinate.scalar() {
        Scalar::I64 => resize(coordinate.binary(Op::UMin, 1u64 << 31), Scalar::I32),
        _ => resize(coordinate, Scalar::I32).bits(),
    };
    let coordinates: Vec<_> = coordinates.parts().into_iter().map(narrow).collect();
    with_tensor(it, |Bound { elements, shape }| {
        site.for_each(count, |step| {
            let (mut is_inside, mut index) = (site.boolean(true), site.u32(0));
            for (axis, &start) in (0..).zip(&coordinates) {
                let (at, size) = (
                    if axis + 1 == rank { start + step } else { start },
                    shape.at(site.u32(axis)).load(),
                );
                // A start that is outside does not wrap around to the inside.
                is_inside = is_inside & start.lt(size) & at.lt(size);
                index = index * size + at;
            }
            is_inside.guard(|| visit(elements.at(index), step));
        });
    })
}

/// A variable with the elements of a scalar or an array, and how many there are.
fn as_array<'e>(it: &Instance<'e>, value: Expr<'e>) -> Result<(Expr<'e>, u32)> {
    let (element, count) = it.numbers_in(value.ty())?;
    it.require(element == tensor_type(it)?.element, "works on the tensor's own type of element")?;
    let vector = it.site.types().vector(element, 1);
    let whole = if element == value.ty() { construct(it.site, vector, [value]) } else { value };
    Ok((whole.in_variable(), count))
}

/// The tensor operands at `position`, as a memory operand. The CPU engines need none.
fn access<'e>(it: &Instance<'e>, position: usize) -> Result<Access<'e>> {
    let has =
        |bit| it.site.target.is_portable() && TensorOperands(it.literal(position)).contains(bit);
    let scope = |bit| has(bit).then(|| it.value(it.opaque.operands.len() - 1)).transpose();
    let is_shared = has(TensorOperands::NonPrivateElementARM);
    Ok(Access {
        flags: if is_shared { MemoryAccess::NonPrivatePointer.0 } else { 0 },
        alignment: None,
        available: scope(TensorOperands::MakeElementAvailableARM)?,
        visible: scope(TensorOperands::MakeElementVisibleARM)?,
    })
}

pub fn read<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, ty, element) = (it.site, it.site.result(), tensor_type(it)?.element);
    limits::OWN_ELEMENTS.check(it.numbers_in(ty)?.1.into())?;
    let has_own = TensorOperands(it.literal(2)).contains(TensorOperands::OutOfBoundsValueARM);
    let outside = if has_own { it.value(3)? } else { site.null(element) };
    let access = access(it, 2)?;
    let parts = site.part_types(ty).len().max(1);
    let (values, count) = as_array(it, construct(site, ty, vec![outside; parts]))?;
    for_each_element(it, count, |place, step| {
        let stored = access.load(place);
        values.at(step).store(if it.type_of(element) == Type::Bool {
            stored.gt(0)
        } else {
            stored
        });
    })?;
    Ok(Some(if ty == element { values.load().part(0) } else { values.load() }))
}

pub fn write<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (values, count) = as_array(it, it.value(2)?)?;
    let (byte, access) = (it.site.vector_type(Scalar::I8, 1), access(it, 3)?);
    for_each_element(it, count, |place, step| {
        let value = values.at(step).load();
        access.store(
            place,
            if value.scalar() == Scalar::Bool {
                it.site.constant(byte, 0).unless(value, 1)
            } else {
                value
            },
        );
    })?;
    Ok(None)
}

pub fn size<'e>(it: &Instance<'e>) -> Result<Option<Expr<'e>>> {
    let (site, axis) = (it.site, it.constant(1)?);
    it.require(axis < tensor_type(it)?.rank, "asks for a dimension that the tensor lacks")?;
    it.require(matches!(it.type_of(site.result()), Type::Int { .. }), "must give an integer")?;
    let size = site.u32(0).in_variable();
    with_tensor(it, |Bound { shape, .. }| size.store(shape.at(site.u32(axis)).load()))?;
    Ok(Some(resize(size.load(), site.result_scalar())))
}
