//! What a kernel asks of its host: arguments, and perhaps a local size and a sub-group size.
//!
//! The arguments travel as one block of bytes, each at its own alignment, in which a buffer is its
//! device address.

use spirula_base::{Error, Limit, Place, Result, limit};
use spirula_ir::{
    Context, Descriptor, EntryPoint, Function, Kind, Local, Module, Opaque, OpaqueOperand, Scalar,
    Type, TypeId, Value, limits,
};
use spirula_spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Opcode, StorageClass};

use crate::layout::Layout;

const ARGUMENT_BYTES: Limit = limit(limits::PUSH_BYTES.most, "bytes of arguments");

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Of the block of arguments.
    pub size: u64,
    /// If the kernel requires one.
    pub local_size: Option<[u32; 3]>,
    /// If the kernel requires one.
    pub subgroup_size: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Option<String>,
    pub passing: Passing,
    /// What the value is, or what the pointer points to, in a few words.
    pub description: String,
    /// In the block of arguments.
    pub offset: u64,
    pub size: u64,
    pub alignment: u64,
    /// A buffer has one, and local memory none.
    pub fields: Vec<Field>,
    pub place: Option<Place>,
    /// The type of the value, or of the pointee if that is known.
    pub(crate) ty: Option<TypeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// A pointer to global or constant memory.
    Buffer,
    /// A pointer to local memory, of which the host gives only the size.
    Local,
    Value,
}

/// One scalar of an argument.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// From the start of the argument.
    pub offset: u64,
    pub scalar: Scalar,
    /// For a pointer, where the lowered kernel finds its buffer.
    pub descriptor: Option<Descriptor>,
}

impl Signature {
    /// That of the entry point with this name, or else of the only one.
    pub fn of(module: &Module, entry: Option<&str>) -> Result<Self> {
        let entry = module.entry_point(entry).map_err(|error| error.at(module.file()))?;
        let (context, function) = (&module.context, &module.functions[entry.function]);
        let sizes = entry.workgroup_size.map(|sizes| sizes.map(|size| size.fixed()));
        let mut signature = Self {
            name: entry.name.clone(),
            local_size: sizes.and_then(|[x, y, z]| Some([x?, y?, z?])),
            subgroup_size: required_subgroup_size(entry),
            ..Self::default()
        };
        let layout = Layout::new(&context.types);
        for &parameter in &function.parameters {
            let added = signature.add(context, &layout, function, parameter);
            added.map_err(|error| context.locate(error, function.location()))?;
        }
        Ok(signature)
    }

    fn add(
        &mut self,
        context: &Context,
        layout: &Layout,
        function: &Function,
        local: Local,
    ) -> Result<()> {
        let (types, declared) = (&context.types, function.locals.types[local]);
        let (described, location) = function
            .body
            .instructions
            .iter()
            .find_map(|it| Some((Some(Described::of(&it.kind, local)?), it.location)))
            .unwrap_or((None, Default::default()));
        let (passing, ty) = match described {
            None => (Passing::Value, Some(declared)),
            Some(Described { is_by_value: true, pointee: pointee @ Some(_), .. }) => {
                (Passing::Value, pointee)
            }
            Some(Described { class: StorageClass::Workgroup, pointee, .. }) => {
                (Passing::Local, pointee)
            }
            Some(Described { class: StorageClass::Function, .. }) => {
                let error = Error::invalid("a kernel cannot take a pointer to private memory");
                return Err(context.locate(error, location));
            }
            Some(Described { pointee, .. }) => (Passing::Buffer, pointee),
        };
        let carried = ty.filter(|_| passing == Passing::Value).unwrap_or(declared);
        let description = ty.map_or("void".into(), |ty| describe(context, ty));
        if layout.holds_opaque(carried) {
            let message = format!("an argument of type {description} is not supported");
            return Err(Error::unsupported(message).with_note("spirula runs kernels on buffers"));
        }
        let size = if passing == Passing::Local { 0 } else { layout.size(carried) };
        let offset = self.size.next_multiple_of(layout.alignment(carried));
        self.size = offset.saturating_add(size);
        ARGUMENT_BYTES.check(self.size)?;
        let mut bindings = self.pointers().count() as u32..;
        let fields = layout.leaves(types, carried, 0..size).into_iter().map(|leaf| Field {
            offset: leaf.offset,
            scalar: types.scalar(leaf.ty).unwrap_or(Scalar::I8),
            descriptor: (types.pointee(leaf.ty).and_then(|_| bindings.next()))
                .map(|binding| Descriptor { set: 0, binding }),
        });
        self.parameters.push(Parameter {
            name: function.locals.names.get(&local).filter(|name| !name.is_empty()).cloned(),
            passing,
            description,
            offset,
            size,
            alignment: layout.alignment(carried),
            fields: fields.collect(),
            place: location.place(&context.sources),
            ty,
        });
        Ok(())
    }

    /// Where each pointer to a buffer lies in the block of arguments, and its descriptor.
    pub fn pointers(&self) -> impl Iterator<Item = (u64, Descriptor)> {
        self.parameters.iter().flat_map(|parameter| {
            let fields = parameter.fields.iter();
            fields.filter_map(|field| Some((parameter.offset + field.offset, field.descriptor?)))
        })
    }

    /// The size that the kernel runs with, if the host asks for `given`.
    pub fn choose_local_size(&self, given: Option<[u32; 3]>) -> Result<[u32; 3]> {
        let name = &self.name;
        match (self.local_size, given) {
            (Some(required), Some(given)) if required != given => Err(Error::usage(format!(
                "`{name}` requires the local size {required:?}, not {given:?}"
            ))),
            (_, Some(given)) if given.contains(&0) => {
                Err(Error::usage(format!("the local size {given:?} has no work-item")))
            }
            (Some(size), _) | (_, Some(size)) => Ok(size),
            (None, None) => Err(Error::usage(format!("the local size of `{name}` is not given"))
                .with_help("add local_size = [X, Y, Z] to a job file, or pass --local-size X,Y,Z")),
        }
    }

    pub fn choose_subgroup_size(&self, given: Option<u32>) -> Result<Option<u32>> {
        match (self.subgroup_size, given) {
            (Some(required), Some(given)) if required != given => Err(Error::usage(format!(
                "`{}` requires sub-groups of {required}, not {given}",
                self.name
            ))),
            (required, given) => Ok(required.or(given)),
        }
    }

    /// The label of the parameter that a binding is for.
    pub fn label_at(&self, descriptor: Descriptor) -> Option<String> {
        let has_it = |it: &Parameter| it.fields.iter().any(|it| it.descriptor == Some(descriptor));
        self.parameters.iter().position(has_it).map(|index| self.label(index))
    }

    /// Says which parameter is meant, in a message.
    pub fn label(&self, index: usize) -> String {
        let name = self.parameters[index].name.as_ref().map(|name| format!(" (`{name}`)"));
        format!("argument {index}{}", name.unwrap_or_default())
    }
}

/// As OpenCL C would spell its type.
impl std::fmt::Display for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.passing {
            Passing::Buffer => write!(f, "global {}*", self.description),
            Passing::Local => write!(f, "local {}*", self.description),
            Passing::Value => f.write_str(&self.description),
        }
    }
}

fn describe(context: &Context, ty: TypeId) -> String {
    match context.types[ty] {
        Type::Pointer { .. } => "void*".into(),
        // LLVM starts a type's name with its keyword.
        _ => context
            .describe(ty)
            .replace("struct struct.", "struct ")
            .replace("struct class.", "struct "),
    }
}

fn required_subgroup_size(entry: &EntryPoint) -> Option<u32> {
    entry.modes.iter().find_map(|mode| match (mode.mode, &mode.operands[..]) {
        (ExecutionMode::SubgroupSize, &[OpaqueOperand::Literal(size)]) => Some(size),
        _ => None,
    })
}

/// What the importer says of a pointer parameter.
struct Described {
    class: StorageClass,
    pointee: Option<TypeId>,
    is_by_value: bool,
}

impl Described {
    fn of(kind: &Kind, parameter: Local) -> Option<Self> {
        use OpaqueOperand::{Literal, Type};
        let Kind::Opaque(opaque @ Opaque { opcode: Opcode::FunctionParameter, .. }) = kind else {
            return None;
        };
        let &[own, Literal(class), ref rest @ ..] = &opaque.operands[..] else { return None };
        let pointee = if let &[Type(pointee)] = rest { Some(pointee) } else { None };
        let described =
            Self { class: StorageClass(class), pointee, is_by_value: is_by_value(opaque) };
        (own == OpaqueOperand::Value(Value::Local(parameter))).then_some(described)
    }
}

pub(crate) fn is_by_value(parameter: &Opaque) -> bool {
    parameter.decorations.iter().any(|it| {
        it.decoration == Decoration::FuncParamAttr
            && it.literals == [FunctionParameterAttribute::ByVal.0]
    })
}
