//! Has a kernel read its arguments from push constants.

use std::mem::take;

use rustc_hash::FxHashMap;
use spirula_base::{Error, Result};
use spirula_ir::expand::composite::construct;
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Context, Function, Global, Op, Scalar, Specialization, Struct, TypeId, Value};
use spirula_passes::rewrite::prepend;
use spirula_passes::tree::for_each_operand;
use spirula_spirv::StorageClass;

use crate::layout::{self, Layout};
use crate::memory::access::{Manner, assemble};
use crate::memory::{Memory, Space};
use crate::{Field, Lowering, Parameter, Passing, Signature};

/// The push constants, with a member for each of [`pieces`].
struct Block<'e> {
    pointer: Expr<'e>,
    next_member: u32,
}

pub fn receive(
    lowering: &mut Lowering,
    context: &mut Context,
    function: &mut Function,
    signature: &Signature,
    choices: &Specialization,
) -> Result<()> {
    let locals = take(&mut function.parameters);
    let values = prepend(context, function, &lowering.target(), |site| {
        let (mut block, mut values) = (Block::new(site, signature), FxHashMap::default());
        for (index, (parameter, local)) in signature.parameters.iter().zip(locals).enumerate() {
            let name = parameter.name.clone().unwrap_or(format!("arg{index}"));
            let value = if parameter.passing == Passing::Local {
                let size =
                    choices.local_bytes.get(&index).ok_or_else(|| lacks_size(signature, index))?;
                let memory = Memory::new(site, Space::Local, Some(name), parameter.ty, *size);
                lowering.memories.add(site, memory)?
            } else {
                let ty = site.builder().locals.types[local];
                block.argument(lowering, parameter, &name, ty)?
            };
            values.insert(Value::Local(local), value.value);
        }
        Ok(values)
    })?;
    for_each_operand(&mut function.body, |value| {
        *value = values.get(value).copied().unwrap_or(*value)
    });
    Ok(())
}

fn lacks_size(signature: &Signature, index: usize) -> Error {
    let message = format!("{} is local memory, whose size is not given", signature.label(index));
    Error::usage(message)
        .with_help("give { local = BYTES } in a job file, or pass --arg local=BYTES")
}

/// The offsets and types of the members for a field. The JIT specializes on integers of up to 32
/// bits, and OpenCL's sizes have 64.
fn pieces(site: Site, field: Field) -> Vec<(u64, TypeId)> {
    match field.scalar {
        _ if field.descriptor.is_some() => vec![(0, site.types().address())],
        Scalar::I64 => [0, 4].map(|offset| (offset, site.vector_type(Scalar::I32, 1))).into(),
        Scalar::Bool => vec![(0, site.vector_type(Scalar::I8, 1))],
        scalar => vec![(0, site.vector_type(scalar, 1))],
    }
}

impl<'e> Block<'e> {
    fn new(site: Site<'e>, signature: &Signature) -> Self {
        let mut members = Vec::new();
        for parameter in &signature.parameters {
            for &field in &parameter.fields {
                let start = parameter.offset + field.offset;
                let pieces = pieces(site, field).into_iter();
                members.extend(pieces.map(|(offset, ty)| {
                    layout::member(parameter.name.clone(), ty, start + offset)
                }));
            }
        }
        let block =
            layout::structure(&mut site.types(), Struct { name: None, members, block: true });
        let ty = site.types().pointer(StorageClass::PushConstant, block);
        let location = site.builder().location;
        let global = Global {
            name: Some("arguments".into()),
            ty,
            initializer: None,
            descriptor: None,
            decorations: Vec::new(),
            location,
        };
        let global = site.builder().context.globals.push(global);
        Self { pointer: site.expr(Value::Global(global)), next_member: 0 }
    }

    /// What stands for a parameter of type `declared`.
    fn argument(
        &mut self,
        lowering: &mut Lowering,
        parameter: &Parameter,
        name: &str,
        declared: TypeId,
    ) -> Result<Expr<'e>> {
        let (site, is_buffer) = (self.pointer.site, parameter.passing == Passing::Buffer);
        let mut leaves = Vec::new();
        for &field in &parameter.fields {
            let leaf = self.field(field);
            if let Some(descriptor) = field.descriptor {
                let name =
                    if is_buffer { name.to_owned() } else { format!("{name}@{}", field.offset) };
                let (space, ty) =
                    (Space::Argument(descriptor, leaf.value), parameter.ty.filter(|_| is_buffer));
                lowering.memories.add(site, Memory::new(site, space, Some(name), ty, 0))?;
            }
            leaves.push(leaf);
        }
        let ty = parameter.ty.filter(|_| !is_buffer).unwrap_or(declared);
        let value = gather(site, &lowering.layout, ty, &mut leaves.into_iter());
        if ty == declared {
            return Ok(value);
        }
        let memory = Memory::new(site, Space::Private, Some(name.into()), Some(ty), parameter.size);
        let pointer = lowering.memories.add(site, memory)?;
        lowering.layout.store(pointer, value, Manner::default());
        Ok(pointer)
    }

    fn field(&mut self, field: Field) -> Expr<'e> {
        let site = self.pointer.site;
        let load = |(offset, ty)| {
            let (member, pointer) =
                (site.u32(self.next_member), site.types().pointer(StorageClass::PushConstant, ty));
            self.next_member += 1;
            (offset, site.emit(Op::AccessChain, pointer, &[self.pointer, member], &[]).load())
        };
        let pieces: Vec<_> = pieces(site, field).into_iter().map(load).collect();
        let ty = field.descriptor.map_or(site.vector_type(field.scalar, 1), |_| pieces[0].1.ty());
        assemble(&pieces, ty)
    }
}

/// The value of type `ty` that has the next `leaves`.
fn gather<'e>(
    site: Site<'e>,
    layout: &Layout,
    ty: TypeId,
    leaves: &mut dyn Iterator<Item = Expr<'e>>,
) -> Expr<'e> {
    if layout.size(ty) == 0 {
        return site.null(ty);
    }
    let parts = match &site.part_types(ty)[..] {
        [] => Vec::from_iter(leaves.next()),
        parts => parts.iter().map(|&part| gather(site, layout, part, leaves)).collect(),
    };
    construct(site, ty, parts)
}
