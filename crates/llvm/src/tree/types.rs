//! Types, each kept once.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;
use spirula_base::{FloatFormat, IndexVec, index_type};

index_type! {
    pub struct TypeId;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Label,
    Metadata,
    /// One that no kernel computes with, such as `token` or `fp128`.
    Other(&'static str),
    Integer(u32),
    Float(FloatFormat),
    /// An opaque pointer has no pointee.
    Pointer {
        space: u32,
        pointee: Option<TypeId>,
    },
    Vector {
        count: u32,
        element: TypeId,
    },
    Array {
        count: u64,
        element: TypeId,
    },
    Struct {
        fields: Vec<TypeId>,
        is_packed: bool,
    },
    /// The name is without its sigil, quotes or escapes.
    Named {
        name: String,
        is_numbered: bool,
    },
    Function {
        result: TypeId,
        parameters: Vec<TypeId>,
        is_variadic: bool,
    },
    Target {
        name: String,
        types: Vec<TypeId>,
        numbers: Vec<u32>,
    },
}

/// An integer or float type, apart from any module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Integer(u32),
    Float(FloatFormat),
}

pub const FLOATS: [(&str, FloatFormat); 4] = [
    ("half", FloatFormat::F16),
    ("bfloat", FloatFormat::BF16),
    ("float", FloatFormat::F32),
    ("double", FloatFormat::F64),
];

#[derive(Default)]
pub struct Types {
    all: IndexVec<TypeId, Type>,
    ids: FxHashMap<Type, TypeId>,
    /// Each type with its pointers made opaque, apart from those to handles.
    erased: IndexVec<TypeId, TypeId>,
    /// Of the named types that are not opaque. No body is itself a name.
    bodies: FxHashMap<TypeId, TypeId>,
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let mut plain = ty.clone();
        let erase = |part: &mut TypeId| *part = self.erased[*part];
        match &mut plain {
            Type::Pointer { pointee, .. } => *pointee = pointee.filter(|&it| self.is_handle(it)),
            Type::Vector { element, .. } | Type::Array { element, .. } => erase(element),
            Type::Struct { fields, .. } => fields.iter_mut().for_each(erase),
            _ => {}
        }
        let erased = (plain != ty).then(|| self.intern(plain));
        let id = self.all.push(ty.clone());
        self.erased.push(erased.unwrap_or(id));
        self.ids.insert(ty, id);
        id
    }

    pub fn define(&mut self, named: TypeId, body: TypeId) {
        self.bodies.insert(named, self.body(body));
    }

    /// The type as it is written.
    pub fn spelled(&self, ty: TypeId) -> &Type {
        &self.all[ty]
    }

    fn body(&self, ty: TypeId) -> TypeId {
        self.bodies.get(&ty).copied().unwrap_or(ty)
    }

    /// Whether this is an opaque struct that stands for a type of SPIR-V, such as a matrix.
    fn is_handle(&self, ty: TypeId) -> bool {
        matches!(&self[ty], Type::Named { name, .. } if name.starts_with("spirv.") || name.starts_with("intel."))
    }

    /// Whether a value of one type may stand for one of the other. As in LLVM, pointees do not count.
    pub fn agree(&self, a: TypeId, b: TypeId) -> bool {
        let erased = |ty| match self[ty] {
            Type::Struct { .. } => self.erased[ty],
            _ => self.erased[self.body(ty)],
        };
        erased(a) == erased(b)
    }

    pub fn pointee(&self, ty: TypeId) -> Option<TypeId> {
        match self[ty] {
            Type::Pointer { pointee, .. } => pointee,
            _ => None,
        }
    }

    /// The address space of a pointer.
    pub fn space(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Pointer { space, .. } => Some(space),
            _ => None,
        }
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The length of a vector.
    pub fn lanes(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Vector { count, .. } => Some(count),
            _ => None,
        }
    }

    pub fn number(&self, ty: TypeId) -> Option<Number> {
        match self[ty] {
            Type::Integer(bits) => Some(Number::Integer(bits)),
            Type::Float(format) => Some(Number::Float(format)),
            _ => None,
        }
    }

    /// The width of an integer or a float.
    pub fn bits(&self, ty: TypeId) -> Option<u32> {
        self.number(ty).map(Number::bits)
    }

    pub fn is_integer(&self, ty: TypeId) -> bool {
        matches!(self[ty], Type::Integer(_))
    }

    pub fn part(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match &self[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => Some(*element),
            Type::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    pub fn part_count(&self, ty: TypeId) -> Option<u64> {
        match &self[ty] {
            Type::Vector { count, .. } => Some((*count).into()),
            Type::Array { count, .. } => Some(*count),
            Type::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// The types that a value of this one holds directly.
    pub fn members(&self, ty: TypeId) -> &[TypeId] {
        match &self[ty] {
            Type::Vector { element, .. } | Type::Array { element, .. } => {
                std::slice::from_ref(element)
            }
            Type::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    pub fn show(&self, ty: TypeId) -> String {
        self.show_with(ty, &|_| None)
    }

    /// The text of a type, with whatever `replace` gives for any part of it.
    pub fn show_with(&self, ty: TypeId, replace: &dyn Fn(TypeId) -> Option<String>) -> String {
        let show = |ty: &TypeId| self.show_with(*ty, replace);
        let list = |types: &[TypeId]| types.iter().map(show).collect::<Vec<_>>();
        replace(ty).unwrap_or_else(|| match self.spelled(ty) {
            Type::Void => "void".into(),
            Type::Label => "label".into(),
            Type::Metadata => "metadata".into(),
            Type::Other(name) => (*name).into(),
            Type::Integer(bits) => Number::Integer(*bits).to_string(),
            Type::Float(format) => Number::Float(*format).to_string(),
            Type::Pointer { space, pointee } => show_pointer(pointee.as_ref().map(show), *space),
            Type::Vector { count, element } => format!("<{count} x {}>", show(element)),
            Type::Array { count, element } => format!("[{count} x {}]", show(element)),
            Type::Struct { fields, is_packed: false } => {
                format!("{{ {} }}", list(fields).join(", "))
            }
            Type::Struct { fields, .. } => format!("<{{ {} }}>", list(fields).join(", ")),
            Type::Named { name, is_numbered: true } => format!("%{name}"),
            Type::Named { name, .. } => spell_name('%', name),
            Type::Function { result, parameters, is_variadic } => {
                let mut parameters = list(parameters);
                parameters.extend(is_variadic.then(|| "...".into()));
                format!("{} ({})", show(result), parameters.join(", "))
            }
            Type::Target { name, types, numbers } => {
                let mut parts = [vec![quote(name)], list(types)].concat();
                parts.extend(numbers.iter().map(u32::to_string));
                format!("target({})", parts.join(", "))
            }
        })
    }
}

/// What a type is: a name gives its body, unless it is opaque.
impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        match &self.all[ty] {
            Type::Named { .. } => &self.all[self.body(ty)],
            other => other,
        }
    }
}

impl Number {
    pub const I8: Self = Self::Integer(8);
    pub const I16: Self = Self::Integer(16);
    pub const I32: Self = Self::Integer(32);
    pub const I64: Self = Self::Integer(64);
    pub const F16: Self = Self::Float(FloatFormat::F16);
    pub const BF16: Self = Self::Float(FloatFormat::BF16);
    pub const F32: Self = Self::Float(FloatFormat::F32);
    pub const F64: Self = Self::Float(FloatFormat::F64);

    /// By its name in OpenCL C or in LLVM.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix('u').unwrap_or(name) {
            "char" | "i8" => Self::I8,
            "short" | "i16" => Self::I16,
            "int" | "i32" => Self::I32,
            "long" | "i64" => Self::I64,
            "half" | "f16" => Self::F16,
            "bfloat" => Self::BF16,
            "float" | "f32" => Self::F32,
            "double" | "f64" => Self::F64,
            _ => return None,
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) => bits,
            Self::Float(format) => format.bits.into(),
        }
    }

    /// Whether it has a width that SPIR-V has too.
    pub fn is_usual(self) -> bool {
        matches!(self.bits(), 8 | 16 | 32 | 64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match FLOATS.iter().find(|it| Self::Float(it.1) == *self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "i{}", self.bits()),
        }
    }
}

pub fn show_pointer(pointee: Option<String>, space: u32) -> String {
    let space = if space == 0 { String::new() } else { format!(" addrspace({space})") };
    match pointee {
        Some(pointee) => format!("{pointee}{space}*"),
        None => format!("ptr{space}"),
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-$._".contains(&byte)
}

/// A name with its sigil, in quotes if it needs them.
pub fn spell_name(sigil: char, name: &str) -> String {
    let is_bare = name.bytes().all(is_name_byte) && name.starts_with(|it: char| !it.is_numeric());
    if is_bare { format!("{sigil}{name}") } else { format!("{sigil}{}", quote(name)) }
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02X}"),
        }
    }
    quoted + "\""
}
