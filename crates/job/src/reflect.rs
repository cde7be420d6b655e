//! What a kernel declares, in a job's terms: names, element types, and what it writes.

use std::collections::HashSet;

use spirula_base::{Error, Place, Result};
use spirula_ir::{
    ConstantKind, Context, DeclaredTensor, Decorated, Descriptor, GlobalId, Layouts, Module,
    OpaqueOperand, Placed, SpecValue, Specialization, Type, TypeId, Types, Usage, limits,
};
use spirula_opencl::{Lowered, Signature};
use spirula_runtime::{Address, Binding, Interface};
use spirula_spirv::{Decoration, Opcode, StorageClass};

use crate::{Dtype, unknown};

/// This is read before specialization, so it serves kernels that only a real device can run.
#[derive(Clone, Debug, Default)]
pub struct Reflection {
    pub(crate) variables: Vec<Variable>,
    /// The scalars of the push constant block, in order.
    pub(crate) push: Vec<BlockScalar>,
    pub(crate) push_place: Option<Place>,
    pub(crate) constants: Vec<SpecConstant>,
    pub(crate) writes_addresses: bool,
    /// The types in its cooperative matrices and vectors, which it may load from any integers.
    pub(crate) cooperative_dtypes: Vec<Dtype>,
    /// Of an OpenCL kernel. The rest then describes what that is lowered to.
    pub signature: Option<Signature>,
}

/// A buffer or tensor variable. Several may share a descriptor.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub descriptor: Descriptor,
    /// What the source calls the variable and its members, the best name first.
    pub names: Vec<String>,
    /// The types of its scalars, each once.
    pub dtypes: Vec<Dtype>,
    pub tensor: Option<DeclaredTensor>,
    pub is_aliased: bool,
    pub is_used: bool,
    pub is_written: bool,
    /// Whether anything may store there, even though it is declared read-only.
    pub has_stores: bool,
    /// Those of a uniform buffer.
    pub scalars: Vec<BlockScalar>,
    pub place: Option<Place>,
}

/// One scalar of the push constants, or of a uniform buffer.
#[derive(Clone, Debug)]
pub(crate) struct BlockScalar {
    /// The name of the member that holds it.
    pub name: Option<String>,
    pub offset: u64,
    pub dtype: Dtype,
    /// If it may be an address, the types of the scalars that it leads to.
    pub pointee: Vec<Dtype>,
}

#[derive(Clone, Debug)]
pub(crate) struct SpecConstant {
    pub id: u32,
    name: Option<String>,
    ty: Type,
}

impl Reflection {
    /// Only what [`Job::specialization`](crate::Job::specialization) needs.
    pub fn of_choices(module: &Module, entry: Option<&str>) -> Result<Self> {
        let (context, entries) = (&module.context, &module.entry_points);
        if let Some(name) = entry.filter(|name| entries.iter().all(|entry| entry.name != *name)) {
            return Err(unknown("entry point", name, entries.iter().map(|entry| &entry.name)));
        }
        let constants =
            context.constants.iter().filter_map(|(key, constant)| match constant.kind {
                ConstantKind::Spec { id, .. } => Some(SpecConstant {
                    id,
                    name: context.constants.names.get(&key).cloned(),
                    ty: context.types[constant.ty].clone(),
                }),
                _ => None,
            });
        Ok(Self { constants: constants.collect(), ..Self::default() })
    }

    /// What an OpenCL kernel reads and writes is known only once its constants are.
    pub fn specialized(module: &Module, choices: &Specialization) -> Result<Self> {
        if !module.is_opencl() {
            return Self::of(module, choices.entry.as_deref());
        }
        let Lowered { kernel, signature, .. } = Lowered::with_any_sizes(module, choices)?;
        Ok(Self {
            constants: Self::of_choices(module, None)?.constants,
            signature: Some(signature),
            push_place: None,
            ..Self::of(&kernel.module, None)?
        })
    }

    /// Looks at the entry point with this name, or else at all of them.
    pub fn of(module: &Module, entry: Option<&str>) -> Result<Self> {
        let (context, entries) = (&module.context, &module.entry_points);
        let choices = Self::of_choices(module, entry)?;
        let chosen = entries.iter().filter(|each| entry.is_none_or(|name| name == each.name));
        let usage = Usage::of(module, chosen.map(|entry| entry.function));
        let bindings = Interface::of(module)?.bindings.into_iter();
        let buffers = bindings.map(|binding| Variable::new(context, binding, &usage));
        let tensors = context.globals.ids().filter_map(|id| Variable::tensor(context, id, &usage));
        let mut reflection = Self {
            variables: buffers.chain(tensors).collect(),
            writes_addresses: usage.of_addresses().writes,
            cooperative_dtypes: cooperative_dtypes(&context.types),
            ..choices
        };
        let blocks = context
            .globals
            .ids()
            .filter(|&id| context.contents(id).0 == StorageClass::PushConstant);
        if let Some(block) = blocks.max_by_key(|id| usage.used.contains(id)) {
            reflection.push = block_scalars(&context.types, context.contents(block).1);
            reflection.push_place = context.globals[block].location.place(&context.sources);
        }
        Ok(reflection)
    }

    /// The descriptor of the buffer that the kernel's source calls `name`.
    pub fn descriptor_named(&self, name: &str) -> Result<Descriptor> {
        let rank = |variable: &Variable| variable.names.iter().position(|each| each == name);
        let mut found: Vec<_> = self
            .variables
            .iter()
            .filter_map(|each| Some((rank(each)? > 0, each.descriptor)))
            .collect();
        found.sort();
        found.dedup();
        match found[..] {
            [] => Err(unknown("buffer", name, self.variables.iter().flat_map(|each| &each.names))),
            [(rank, one), (next_rank, other), ..] if rank == next_rank => {
                Err(Error::usage(format!("`{name}` is in both {one} and {other}")))
            }
            [(_, descriptor), ..] => Ok(descriptor),
        }
    }

    pub fn constant_names(&self) -> impl Iterator<Item = &str> {
        self.constants.iter().filter_map(|constant| constant.name.as_deref())
    }

    /// The id of a specialization constant, from its number or its name.
    pub(crate) fn constant_id(&self, key: &str) -> Result<u32> {
        let named =
            || self.constants.iter().filter_map(|each| Some((each.id, each.name.as_ref()?)));
        let id = key.parse().ok().or_else(|| Some(named().find(|(_, name)| *name == key)?.0));
        let ids = self.constants.iter().map(|each| each.id.to_string());
        let known = named().map(|(_, name)| name.clone()).chain(ids);
        id.ok_or_else(|| unknown("specialization constant", key, known))
    }

    /// Fails if `value` does not suit the type of the specialization constant with this id.
    pub(crate) fn check_constant(&self, id: u32, value: SpecValue) -> Result<()> {
        let is_unsuited = |each: &&SpecConstant| each.id == id && value.bits(&each.ty).is_none();
        self.constants.iter().find(is_unsuited).map_or(Ok(()), |constant| {
            let ty = dtype_of(&constant.ty).map_or("bool".into(), |dtype| dtype.to_string());
            Err(Error::usage(format!(
                "{value} does not suit specialization constant {id}, which is {ty}"
            )))
        })
    }

    pub(crate) fn variables_at(&self, descriptor: Descriptor) -> impl Iterator<Item = &Variable> {
        self.variables.iter().filter(move |variable| variable.descriptor == descriptor)
    }
}

impl Variable {
    fn tensor(context: &Context, id: GlobalId, usage: &Usage) -> Option<Self> {
        let (tensor, global) = (context.tensor(id)?, &context.globals[id]);
        Some(Self {
            descriptor: global.descriptor?,
            names: global.name.iter().cloned().collect(),
            dtypes: dtypes_in(&context.types, tensor.element),
            tensor: Some(tensor),
            is_aliased: false,
            is_used: usage.used.contains(&id),
            is_written: usage.of_global(id).writes,
            has_stores: usage.of_global(id).writes,
            scalars: Vec::new(),
            place: global.location.place(&context.sources),
        })
    }

    fn new(context: &Context, binding: Binding, usage: &Usage) -> Self {
        let (types, global) = (&context.types, &context.globals[binding.global]);
        let ty = context.contents(binding.global).1;
        let block = if let Type::Array { element, .. } = types[ty] { element } else { ty };
        let members = match types[block] {
            Type::Struct(id) => types.structs[id].members.as_slice(),
            _ => &[],
        };
        let forbids_writes = |decorations: &[Decorated]| {
            decorations.iter().any(|each| each.decoration == Decoration::NonWritable)
        };
        let is_read_only = binding.class == StorageClass::Uniform
            || forbids_writes(&global.decorations)
            || members.iter().all(|member| forbids_writes(&member.decorations));
        let mut names: Vec<_> = binding.name.into_iter().collect();
        names.extend(members.iter().filter_map(|member| member.name.clone()));
        // In GLSL, `buffer Out { float y[]; };` is known as `y`.
        if let ([_], None | Some("")) = (members, global.name.as_deref()) {
            names.reverse();
        }
        let has_stores = usage.of_global(binding.global).writes;
        let is_one_uniform = binding.class == StorageClass::Uniform && block == ty;
        Self {
            descriptor: binding.descriptor,
            names,
            dtypes: dtypes_in(types, block),
            tensor: None,
            is_aliased: global.decorations.iter().any(|it| it.decoration == Decoration::Aliased),
            is_used: usage.used.contains(&binding.global),
            is_written: has_stores && !is_read_only,
            has_stores,
            scalars: if is_one_uniform { block_scalars(types, block) } else { Vec::new() },
            place: binding.place,
        }
    }
}

impl BlockScalar {
    pub fn label(&self) -> String {
        self.name
            .as_ref()
            .map_or(format!("the member at byte {}", self.offset), |name| format!("`{name}`"))
    }

    /// Whether it has this address, in a `block` of bytes.
    pub fn holds(&self, block: &[u8], address: Address) -> bool {
        let rest = block.get(self.offset as usize..).unwrap_or_default();
        rest.starts_with(&address.bits().to_le_bytes())
    }
}

fn dtype_of(ty: &Type) -> Option<Dtype> {
    match *ty {
        Type::Int { bits, signed: false } => Some(Dtype::Unsigned(bits)),
        Type::Int { bits, signed: true } => Some(Dtype::Signed(bits)),
        Type::Float(format) => Some(Dtype::Float(format)),
        Type::Pointer { .. } => Some(Dtype::U64),
        _ => None,
    }
}

fn dtypes_in(types: &Types, block: TypeId) -> Vec<Dtype> {
    let (mut pending, mut seen, mut dtypes) = (vec![block], HashSet::new(), Vec::new());
    while let Some(ty) = pending.pop() {
        match types[ty] {
            _ if !seen.insert(ty) => {}
            Type::Struct(id) => {
                pending.extend(types.structs[id].members.iter().rev().map(|member| member.ty))
            }
            _ => pending.extend(types.part(ty, 0)),
        }
        dtypes.extend(dtype_of(&types[ty]).filter(|dtype| !dtypes.contains(dtype)));
    }
    dtypes
}

fn cooperative_dtypes(types: &Types) -> Vec<Dtype> {
    let component = |(_, ty): (TypeId, &Type)| match ty {
        Type::Opaque(opaque) if opaque.opcode != Opcode::TypeTensorARM => {
            let &OpaqueOperand::Type(component) = opaque.operands.first()? else { return None };
            dtype_of(&types[component])
        }
        _ => None,
    };
    types.iter().filter_map(component).collect()
}

/// All that the kernel may find at an address that it has as an integer.
fn addressed_dtypes(types: &Types) -> Vec<Dtype> {
    let pointees = types.iter().filter_map(|(ty, _)| types.pointee(ty));
    let addressed = pointees.filter(|&(class, _)| class == StorageClass::PhysicalStorageBuffer);
    let all = Vec::from_iter(addressed.flat_map(|(_, pointee)| dtypes_in(types, pointee)));
    Dtype::all().filter(|dtype| all.contains(dtype)).collect()
}

fn block_scalars(types: &Types, block: TypeId) -> Vec<BlockScalar> {
    let (layouts, mut addressed) = (Layouts::new(types), None);
    let (mut pending, mut scalars) =
        (vec![(0u64, Placed::from(block), None::<&String>)], Vec::new());
    while let Some((offset, placed, name)) = pending.pop() {
        if let Some(dtype) = dtype_of(&types[placed.ty]) {
            let pointee = match types[placed.ty] {
                Type::Pointer { pointee, .. } => dtypes_in(types, pointee),
                _ if dtype == Dtype::U64 => {
                    addressed.get_or_insert_with(|| addressed_dtypes(types)).clone()
                }
                _ => Vec::new(),
            };
            scalars.push(BlockScalar { name: name.cloned(), offset, dtype, pointee });
        } else if (1..=limits::PUSH_BYTES.most).contains(&layouts.scalar_count(placed.ty)) {
            pending.extend((0..types.part_count(placed.ty).unwrap_or(0)).map(|index| {
                let (inner, part) = layouts.part(placed, index);
                let member = match types[placed.ty] {
                    Type::Struct(id) => types.structs[id].members[index as usize].name.as_ref(),
                    _ => None,
                };
                (offset.saturating_add(inner), part, member.or(name))
            }));
        }
    }
    scalars.sort_by_key(|scalar| scalar.offset);
    scalars
}
