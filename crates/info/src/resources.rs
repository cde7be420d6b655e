//! Descriptors and push constants.

use serde::Serialize;
use spirula_ir::{Context, GlobalId, OpaqueOperand, Type, TypeId, Usage};
use spirula_spirv::{Dim, Opcode, StorageClass};

use crate::layout::{Member, Names};

/// What the code does, whatever is declared. `None` if the functions were not read.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Access {
    pub read: Option<bool>,
    pub written: Option<bool>,
}

/// One variable. Several may share a descriptor.
#[derive(Debug, Serialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// The `VkDescriptorType`, as in `storage-buffer`.
    pub kind: &'static str,
    /// How many descriptors there are, or `None` if the dispatch decides.
    pub count: Option<u32>,
    #[serde(flatten)]
    pub block: Block,
}

/// What a variable holds, and what is done with it.
#[derive(Debug, Serialize)]
pub struct Block {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub ty: Option<String>,
    /// Whether the code mentions it, so that it must be bound.
    pub used: Option<bool>,
    #[serde(flatten)]
    pub access: Access,
    /// In bytes, not counting a runtime array. An image or a tensor has none.
    pub size: Option<u64>,
    pub members: Vec<Member>,
}

impl From<Option<spirula_ir::Access>> for Access {
    fn from(access: Option<spirula_ir::Access>) -> Self {
        Self { read: access.map(|it| it.reads), written: access.map(|it| it.writes) }
    }
}

pub(crate) fn bindings(names: &mut Names, usage: Option<&Usage>) -> Vec<Binding> {
    let context = names.context;
    let globals = context.globals.iter();
    let mut globals: Vec<_> = globals.filter_map(|(id, it)| Some((it.descriptor?, id))).collect();
    globals.sort();
    let bindings = globals.into_iter().map(|(descriptor, global)| {
        let (class, ty) = context.contents(global);
        let (count, ty) = match context.types[ty] {
            Type::Array { element, .. } => (context.types.part_count(ty), element),
            _ => (Some(1), ty),
        };
        let (kind, block) = (kind(context, class, ty), block(names, usage, global, ty));
        Binding { set: descriptor.set, binding: descriptor.binding, kind, count, block }
    });
    bindings.collect()
}

pub(crate) fn push_constants(names: &mut Names, usage: Option<&Usage>) -> Vec<Block> {
    let context = names.context;
    let globals = context.globals.ids().map(|global| (global, context.contents(global)));
    let pushed = globals.filter(|(_, (class, _))| *class == StorageClass::PushConstant);
    pushed.map(|(global, (_, ty))| block(names, usage, global, ty)).collect()
}

fn block(names: &mut Names, usage: Option<&Usage>, global: GlobalId, ty: TypeId) -> Block {
    let context = names.context;
    let given = |name: &Option<String>| name.clone().filter(|name| !name.is_empty());
    let (size, members) = names.layout(ty).unzip();
    Block {
        name: given(&context.globals[global].name),
        ty: match context.types[ty] {
            Type::Struct(id) => given(&context.types.structs[id].name),
            _ => Some(names.name(ty)),
        },
        used: usage.map(|usage| usage.used.contains(&global)),
        access: usage.map(|usage| usage.of_global(global)).into(),
        size,
        members: members.unwrap_or_default(),
    }
}

fn kind(context: &Context, class: StorageClass, ty: TypeId) -> &'static str {
    use OpaqueOperand::Literal;
    let opaque = match (class, &context.types[ty]) {
        (StorageClass::StorageBuffer, _) => return "storage-buffer",
        (StorageClass::Uniform, _) => return "uniform-buffer",
        (_, Type::Opaque(opaque)) => opaque,
        _ => return "other",
    };
    match (opaque.opcode, &opaque.operands[..]) {
        (Opcode::TypeImage, &[_, Literal(dim), _, _, _, Literal(sampled), ..]) => {
            match (Dim(dim), sampled == 1) {
                (Dim::SubpassData, _) => "input-attachment",
                (Dim::Buffer, true) => "uniform-texel-buffer",
                (Dim::Buffer, false) => "storage-texel-buffer",
                (_, true) => "sampled-image",
                (_, false) => "storage-image",
            }
        }
        (Opcode::TypeSampledImage, &[OpaqueOperand::Type(image)]) => {
            match kind(context, class, image) {
                texels @ "uniform-texel-buffer" => texels,
                _ => "combined-image-sampler",
            }
        }
        (Opcode::TypeSampler, _) => "sampler",
        (Opcode::TypeTensorARM, _) => "tensor",
        (Opcode::TypeAccelerationStructureKHR, _) => "acceleration-structure",
        _ => "other",
    }
}
