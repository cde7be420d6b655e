//! Names for ids, the same ones as spirv-dis chooses: `%main`, `%_ptr_Input_v3uint`, `%int_n1`.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirula_base::Encoding;

use super::ids::plain_number;
use super::literal;
use crate::text::{LONGEST_NAME, write_integer};
use crate::{
    AccessQualifier, BuiltIn, Decoration, Id, IdMap, Instruction, Module, NumberType, Opcode,
    Operand, StorageClass,
};

/// A short instruction can have a long name, made from other names. Ids that come after this many
/// bytes of names keep their numbers.
const MOST_BYTES: usize = 1 << 26;

/// The first name suggested for an id stands, with a suffix if another id has it.
#[derive(Default)]
pub(super) struct FriendlyNames {
    /// `None` for an id that has taken its own number as its name.
    names: IdMap<Option<Rc<str>>>,
    /// The names in `names`, each with the next suffix to try.
    taken: FxHashMap<Rc<str>, u32>,
    /// Whether one of those is a number, which the id with that number then cannot take.
    has_numbers: bool,
}

impl FriendlyNames {
    pub fn of(module: &Module) -> Self {
        let (mut names, mut room) = (Self::default(), MOST_BYTES);
        for instruction in module.instructions() {
            let id = match instruction.opcode() {
                Opcode::Name | Opcode::Decorate => Some(instruction.operand_words()[0]),
                _ => instruction.result_id(),
            };
            let Some(id) = id.filter(|&id| names.names.get(id).is_none()) else { continue };
            match names.suggest(instruction).filter(|name| name.len() <= LONGEST_NAME.min(room)) {
                Some(name) => {
                    room -= name.len();
                    names.assign(id, sanitize(&name));
                }
                None if instruction.result_id().is_none() => {}
                None if names.has_numbers => names.assign(id, id.to_string()),
                None => _ = names.names.insert(id, None),
            }
        }
        names
    }

    /// Writes the name without its `%`.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, id: Id) {
        match self.names.get(id) {
            Some(Some(name)) => out.extend_from_slice(name.as_bytes()),
            _ => write_integer(out, id),
        }
    }

    fn name(&self, id: Id) -> Rc<str> {
        self.names.get(id).cloned().flatten().unwrap_or_else(|| id.to_string().into())
    }

    fn is_taken(&self, name: &str) -> bool {
        let is_own_name = |id| self.names.get(id) == Some(&None);
        self.taken.contains_key(name) || plain_number(name.as_bytes()).is_some_and(is_own_name)
    }

    fn assign(&mut self, id: Id, base: String) {
        let base = Rc::<str>::from(base);
        let mut name = base.clone();
        while self.is_taken(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}").into();
            *suffix += 1;
        }
        self.has_numbers |= plain_number(name.as_bytes()).is_some();
        self.taken.insert(name.clone(), 0);
        self.names.insert(id, Some(name));
    }

    fn suggest(&self, instruction: Instruction<'_>) -> Option<String> {
        let name = |id| self.name(id);
        Some(match (instruction.opcode(), instruction.operand_words()) {
            (Opcode::Name, _) => latin_1(instruction)?,
            (Opcode::Decorate, &[_, decoration, built_in])
                if decoration == Decoration::BuiltIn.0 =>
            {
                built_in_name(BuiltIn(built_in))?
            }
            (Opcode::TypeVoid, _) => "void".into(),
            (Opcode::TypeBool, _) => "bool".into(),
            (Opcode::TypeInt, &[bits, signed]) => integer_name(bits, signed != 0),
            (Opcode::TypeFloat, &[bits, ..]) => {
                float_name(bits, NumberType::declared_by(instruction))
            }
            (Opcode::TypeVector, &[element, count]) => format!("v{count}{}", name(element)),
            (Opcode::TypeMatrix, &[column, count]) => format!("mat{count}{}", name(column)),
            (Opcode::TypeArray, &[element, length]) => {
                format!("_arr_{}_{}", name(element), name(length))
            }
            (Opcode::TypeRuntimeArray, &[element]) => format!("_runtimearr_{}", name(element)),
            (Opcode::TypeNodePayloadArrayAMDX, &[element]) => {
                format!("_payloadarr_{}", name(element))
            }
            (Opcode::TypePointer, &[class, pointee]) => {
                format!("_ptr_{}_{}", StorageClass(class), name(pointee))
            }
            (Opcode::TypeUntypedPointerKHR, &[class]) => format!("_ptr_{}", StorageClass(class)),
            (Opcode::TypeStruct, _) => format!("_struct_{}", instruction.result_id()?),
            (Opcode::TypeOpaque, _) => format!("Opaque_{}", latin_1(instruction)?),
            (Opcode::TypePipe, &[access]) => format!("Pipe{}", AccessQualifier(access)),
            (
                opcode @ (Opcode::TypeEvent
                | Opcode::TypeDeviceEvent
                | Opcode::TypeReserveId
                | Opcode::TypeQueue
                | Opcode::TypePipeStorage
                | Opcode::TypeNamedBarrier),
                _,
            ) => opcode.name()?["OpType".len()..].into(),
            (Opcode::ConstantTrue, _) => "true".into(),
            (Opcode::ConstantFalse, _) => "false".into(),
            (Opcode::Constant, _) => {
                let Operand::Number(number) = instruction.operands().next()? else { return None };
                let mut value = Vec::new();
                literal::write_number(&mut value, number);
                let value = String::from_utf8_lossy(&value).replace('-', "n");
                format!("{}_{value}", name(instruction.result_type()?))
            }
            _ => return None,
        })
    }
}

/// The instruction's string with one character for each byte, since each becomes one underscore.
fn latin_1(instruction: Instruction<'_>) -> Option<String> {
    Some(instruction.string()?.bytes().map(char::from).collect())
}

fn sanitize(name: &str) -> String {
    if name.is_empty() {
        "_".into()
    } else {
        name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    }
}

fn integer_name(bits: u32, signed: bool) -> String {
    let name = match bits {
        8 => "char",
        16 => "short",
        32 => "int",
        64 => "long",
        _ => return format!("{}{bits}", if signed { "i" } else { "u" }),
    };
    format!("{}{name}", if signed { "" } else { "u" })
}

fn float_name(bits: u32, ty: Option<NumberType>) -> String {
    let Some(NumberType::Float(format)) = ty else { return format!("fp{bits}") };
    match (format.encoding, bits) {
        (Encoding::Ieee, 16) => "half".into(),
        (Encoding::Ieee, 32) => "float".into(),
        (Encoding::Ieee, _) => "double".into(),
        (Encoding::Bfloat16, _) => "bfloat16".into(),
        (Encoding::UE8M0, _) => "fp8e8m0".into(),
        (Encoding::MxInt8, _) => "mxint8".into(),
        _ => format!("fp{bits}{format}"),
    }
}

/// GLSL's or OpenCL's name for the built-ins of SPIR-V 1.0, and a few more.
fn built_in_name(built_in: BuiltIn) -> Option<String> {
    let name = built_in.name()?;
    let within = |first, last| (first..=last).contains(&built_in);
    if within(BuiltIn::WorkDim, BuiltIn::SubgroupLocalInvocationId) {
        Some(name.into())
    } else if within(BuiltIn::SubgroupEqMask, BuiltIn::SubgroupLtMask) {
        Some(format!("{name}KHR"))
    } else if within(BuiltIn::Position, BuiltIn::InstanceIndex) || built_in == BuiltIn::BaseInstance
    {
        Some(format!("gl_{}", name.replace("Id", "ID").replace("Workgroup", "WorkGroup")))
    } else {
        None
    }
}
