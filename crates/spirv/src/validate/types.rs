//! The module's types, each with a summary of all that it holds, so that no rule has to recurse.

use std::fmt;

use super::constants::Constants;
use super::decorations::Decorations;
use super::ids::is_type;
use crate::{
    Decoration, FPEncoding, Id, IdMap, Instruction, Module, NumberType, Opcode, StorageClass,
};

/// What a type is or holds, not counting what its pointers point to.
pub(super) mod holds {
    pub const BOOL: u32 = 1;
    pub const INT8: u32 = 1 << 1;
    pub const INT16: u32 = 1 << 2;
    pub const FLOAT16: u32 = 1 << 3;
    pub const BFLOAT16: u32 = 1 << 4;
    pub const FLOAT8: u32 = 1 << 5;
    pub const MICROSCALING: u32 = 1 << 6;
    pub const SUB_BYTE_FLOAT: u32 = 1 << 7;
    pub const RUNTIME_ARRAY: u32 = 1 << 8;
    pub const OPAQUE: u32 = 1 << 9;
    pub const COOPERATIVE_MATRIX: u32 = 1 << 10;
    pub const VECTOR_BY_ID: u32 = 1 << 11;
    pub const LONG_VECTOR: u32 = 1 << 12;
    pub const LOGICAL_POINTER: u32 = 1 << 13;
    pub const NO_NULL: u32 = 1 << 14;
    pub const BLOCK: u32 = 1 << 15;
    pub const EXPLICIT_LAYOUT: u32 = 1 << 16;
    pub const BUILT_IN: u32 = 1 << 17;
    pub const ENCODED_FLOAT: u32 = BFLOAT16 | FLOAT8 | MICROSCALING;
}

/// A scalar type, or the components of a vector or a matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    None,
    Bool,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub id: Id,
    pub opcode: Opcode,
    /// The declaration's operands.
    pub words: &'a [u32],
    pub scalar: Scalar,
    /// The bits of that scalar.
    pub width: u32,
    scalar_id: Id,
    /// The components, columns or elements, if that is known. A scalar has 1.
    pub count: Option<u64>,
    /// The bits of the widest scalar that it holds.
    pub widest: u32,
    /// How deeply structs nest in it.
    pub depth: u32,
    /// Itself, or for an array the first element type that is no array.
    innermost: Id,
    holds: u32,
}

pub(super) struct Types<'a> {
    module: &'a Module,
    indexes: IdMap<u32>,
    /// The first stands for any id that is no type.
    facts: Vec<Facts<'a>>,
}

/// A type, or nothing: every question about nothing has the answer no.
#[derive(Clone, Copy)]
pub(super) struct Ty<'a> {
    types: &'a Types<'a>,
    facts: &'a Facts<'a>,
}

const NOTHING: Facts<'static> = Facts {
    id: 0,
    opcode: Opcode::Nop,
    words: &[],
    scalar: Scalar::None,
    width: 0,
    scalar_id: 0,
    count: None,
    widest: 0,
    depth: 0,
    innermost: 0,
    holds: 0,
};

impl<'a> Types<'a> {
    pub fn of(
        module: &'a Module,
        globals: impl Iterator<Item = Instruction<'a>>,
        decorations: &Decorations<'_>,
        constants: &Constants<'_>,
    ) -> Self {
        let mut types = Self { module, indexes: IdMap::default(), facts: vec![NOTHING] };
        for instruction in globals {
            let declaration = match instruction.opcode() {
                Opcode::TypeForwardPointer => module.definition(instruction.operand_words()[0]),
                _ => Some(instruction),
            };
            if let Some(declaration) = declaration.filter(|&it| is_type(it))
                && let Some(id) = declaration.result_id()
                && (declaration.index() == instruction.index()
                    || is!(declaration.opcode(), Opcode: TypePointer | TypeUntypedPointerKHR))
            {
                let mut facts = types.summarize(id, declaration, constants);
                facts.holds |= decorated(id, decorations);
                types.indexes.insert(id, types.facts.len() as u32);
                types.facts.push(facts);
            }
        }
        types
    }

    #[inline]
    pub fn get(&self, id: Id) -> Ty<'_> {
        Ty { types: self, facts: &self.facts[self.indexes.get(id).map_or(0, |&it| it as usize)] }
    }

    /// Whether any type holds one of these.
    pub fn any_holds(&self, what: u32) -> bool {
        self.facts.iter().any(|facts| facts.holds & what != 0)
    }

    fn summarize(
        &self,
        id: Id,
        declaration: Instruction<'a>,
        constants: &Constants<'_>,
    ) -> Facts<'a> {
        use holds::*;
        let (opcode, words) = (declaration.opcode(), declaration.operand_words());
        let plain = Facts { id, opcode, words, innermost: id, ..NOTHING };
        let scalar = |scalar, width, holds| Facts {
            scalar,
            width,
            scalar_id: id,
            count: Some(1),
            widest: width,
            holds,
            ..plain
        };
        let first = self.get(words.first().copied().unwrap_or(0));
        let Facts { widest, depth, innermost, holds, .. } = *first;
        let of_scalars = |count, more| {
            let Facts { scalar, width, scalar_id, .. } = *first;
            Facts { scalar, width, scalar_id, count, widest, holds: holds | more, ..plain }
        };
        let array =
            |count, more| Facts { count, widest, depth, innermost, holds: holds | more, ..plain };
        let long =
            |count: Option<u64>| if count.is_some_and(|it| it > 4) { LONG_VECTOR } else { 0 };
        match (opcode, words) {
            (Opcode::TypeBool, _) => scalar(Scalar::Bool, 1, BOOL),
            (Opcode::TypeInt, &[width, signed]) => {
                let small =
                    [(8, INT8), (16, INT16)].iter().find(|it| it.0 == width).map_or(0, |it| it.1);
                scalar(if signed == 0 { Scalar::Unsigned } else { Scalar::Signed }, width, small)
            }
            (Opcode::TypeFloat, &[width, ref encoding @ ..]) => {
                let holds = match encoding.first().map(|&word| FPEncoding(word)) {
                    None if width == 16 => FLOAT16,
                    None => 0,
                    Some(FPEncoding::BFloat16KHR) => BFLOAT16,
                    Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => FLOAT8,
                    Some(_) if width < 8 => MICROSCALING | SUB_BYTE_FLOAT,
                    Some(_) => MICROSCALING,
                };
                scalar(Scalar::Float, width, holds)
            }
            (Opcode::TypeVector | Opcode::TypeMatrix, &[_, count]) => {
                of_scalars(Some(count.into()), long(Some(count.into())))
            }
            (Opcode::TypeVectorIdEXT, &[_, count]) => {
                of_scalars(constants.get(count), VECTOR_BY_ID | long(constants.get(count)))
            }
            (Opcode::TypeCooperativeMatrixKHR | Opcode::TypeCooperativeMatrixNV, _) => {
                of_scalars(None, COOPERATIVE_MATRIX)
            }
            (Opcode::TypeArray, &[_, length]) => array(constants.get(length), 0),
            (Opcode::TypeRuntimeArray, _) => array(None, RUNTIME_ARRAY | NO_NULL),
            (Opcode::TypeStruct, _) => {
                let empty = Facts { count: Some(words.len() as u64), depth: 1, ..plain };
                words.iter().map(|&member| self.get(member)).fold(empty, |whole, member| Facts {
                    widest: whole.widest.max(member.widest),
                    depth: whole.depth.max(member.depth + 1),
                    holds: whole.holds | member.holds,
                    ..whole
                })
            }
            (Opcode::TypePointer | Opcode::TypeUntypedPointerKHR, &[class, ..]) => {
                match StorageClass(class) {
                    StorageClass::PhysicalStorageBuffer => {
                        Facts { widest: 64, holds: NO_NULL, ..plain }
                    }
                    _ => Facts { holds: LOGICAL_POINTER, ..plain },
                }
            }
            (Opcode::TypeTensorARM, [_, _, _]) => plain,
            (Opcode::TypeVoid | Opcode::TypeFunction, _) => Facts { holds: NO_NULL, ..plain },
            _ if is!(opcode, Opcode: TypeEvent | TypeDeviceEvent | TypeReserveId | TypeQueue) => {
                Facts { holds: OPAQUE, ..plain }
            }
            _ => Facts { holds: OPAQUE | NO_NULL, ..plain },
        }
    }
}

fn decorated(id: Id, decorations: &Decorations<'_>) -> u32 {
    let meaning = |decoration| match decoration {
        Decoration::Block | Decoration::BufferBlock => holds::BLOCK | holds::EXPLICIT_LAYOUT,
        Decoration::Offset | Decoration::ArrayStride | Decoration::MatrixStride => {
            holds::EXPLICIT_LAYOUT
        }
        Decoration::BuiltIn => holds::BUILT_IN,
        _ => 0,
    };
    decorations.on(id).iter().fold(0, |all, it| all | meaning(it.decoration))
}

impl<'a> std::ops::Deref for Ty<'a> {
    type Target = Facts<'a>;

    #[inline]
    fn deref(&self) -> &Facts<'a> {
        self.facts
    }
}

impl PartialEq for Ty<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// Whether two sizes can be equal, when one that is not known can be anything.
pub(super) fn agree(first: Option<u64>, second: Option<u64>) -> bool {
    first.zip(second).is_none_or(|(first, second)| first == second)
}

impl<'a> Ty<'a> {
    pub fn exists(self) -> bool {
        self.id != 0
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode == opcode
    }

    /// Whether it holds any of these [`holds`].
    pub fn holds(self, what: u32) -> bool {
        self.facts.holds & what != 0
    }

    pub fn is_scalar(self) -> bool {
        is!(self.opcode, Opcode: TypeBool | TypeInt | TypeFloat)
    }

    pub fn is_number(self) -> bool {
        is!(self.opcode, Opcode: TypeInt | TypeFloat)
    }

    pub fn is_int(self, width: u32) -> bool {
        self.is(Opcode::TypeInt) && self.width == width
    }

    pub fn is_vector(self) -> bool {
        is!(self.opcode, Opcode: TypeVector | TypeVectorIdEXT)
    }

    pub fn is_array(self) -> bool {
        is!(self.opcode, Opcode: TypeArray | TypeRuntimeArray)
    }

    pub fn is_cooperative_matrix(self) -> bool {
        is!(self.opcode, Opcode: TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV)
    }

    pub fn is_pointer(self) -> bool {
        is!(self.opcode, Opcode: TypePointer | TypeUntypedPointerKHR)
    }

    pub fn has_ints(self) -> bool {
        matches!(self.scalar, Scalar::Signed | Scalar::Unsigned)
    }

    pub fn has_count(self, count: u64) -> bool {
        agree(self.count, Some(count))
    }

    /// The type that operand `position` of the declaration names.
    pub fn part(self, position: usize) -> Self {
        self.types.get(self.words.get(position).copied().unwrap_or(0))
    }

    /// The type of the scalars in a scalar, a vector or a matrix.
    pub fn component(self) -> Self {
        self.types.get(self.scalar_id)
    }

    /// An array's element, or else the type itself.
    pub fn unarrayed(self) -> Self {
        if self.is_array() { self.part(0) } else { self }
    }

    /// The element under any number of arrays.
    pub fn innermost(self) -> Self {
        self.types.get(self.facts.innermost)
    }

    pub fn storage(self) -> Option<StorageClass> {
        self.is_pointer().then(|| StorageClass(self.words[0]))
    }

    pub fn pointee(self) -> Self {
        self.part(if self.is(Opcode::TypePointer) { 1 } else { usize::MAX })
    }

    /// The type at `index` in a composite, whatever its bounds are.
    pub fn element(self, index: u64) -> Self {
        match self.opcode {
            Opcode::TypeStruct => self.part(usize::try_from(index).unwrap_or(usize::MAX)),
            Opcode::TypeMatrix | Opcode::TypeNodePayloadArrayAMDX => self.part(0),
            _ if self.is_array() || self.is_vector() || self.is_cooperative_matrix() => {
                self.part(0)
            }
            _ => self.types.get(0),
        }
    }

    fn write(self, f: &mut fmt::Formatter<'_>, depth: u32) -> fmt::Result {
        let module = self.types.module;
        let Some(declaration) = module.definition(self.id) else { return f.write_str("no type") };
        let count = self.count.map(|count| count.to_string()).unwrap_or_default();
        let (open, inner) = match (self.opcode, self.storage()) {
            (Opcode::TypeVoid, _) => return f.write_str("void"),
            (Opcode::TypeBool, _) => return f.write_str("bool"),
            _ if depth == 0 => return f.write_str(&module.id_name(self.id)),
            (Opcode::TypePointer, Some(class)) => (format!("pointer<{class}, "), self.pointee()),
            (Opcode::TypeMatrix, _) => (format!("matrix{count}<"), self.part(0)),
            _ if self.is_vector() => (format!("vec{count}<"), self.part(0)),
            _ if self.is_array() => (format!("array{count}<"), self.part(0)),
            _ => {
                return match NumberType::declared_by(declaration) {
                    Some(number) => write!(f, "{number}"),
                    None => write!(f, "{} ({})", module.id_name(self.id), self.opcode),
                };
            }
        };
        f.write_str(&open)?;
        inner.write(f, depth - 1)?;
        f.write_str(">")
    }
}

impl fmt::Display for Ty<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 4)
    }
}
