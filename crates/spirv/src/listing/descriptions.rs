//! The text in brackets after an id, as in `4(main)` and `7(fvec3)`.
//!
//! It follows from earlier instructions. So the reader works it out too, and can then step over a
//! description that itself holds brackets, colons or spaces.

use spirula_base::Encoding;

use crate::text::LONGEST_NAME;
use crate::{Id, IdMap, Instruction, NumberType, Opcode};

#[derive(Default)]
pub(super) struct Descriptions(IdMap<Box<[u8]>>);

impl Descriptions {
    /// The description of `id`, which may be empty.
    #[inline]
    pub fn get(&self, id: Id) -> &[u8] {
        self.0.get(id).map_or(&[], |description| description)
    }

    /// Takes note of an instruction, once its own line is done.
    pub fn learn(&mut self, instruction: Instruction<'_>) {
        let string = || instruction.string().map(|string| string.bytes().collect());
        let (id, description): (Id, Option<Vec<u8>>) =
            match (instruction.opcode(), instruction.result_id()) {
                (Opcode::Name, _) => (instruction.operand_words()[0], string()),
                (Opcode::ExtInstImport, Some(id)) => (id, string()),
                (_, Some(id)) if self.get(id).is_empty() => {
                    (id, self.of_type(instruction).map(String::into_bytes))
                }
                _ => return,
            };
        if let Some(description) = description.filter(|text| text.len() <= LONGEST_NAME) {
            self.0.insert(id, description.into());
        }
    }

    fn of_type(&self, declaration: Instruction<'_>) -> Option<String> {
        Some(match (declaration.opcode(), declaration.operand_words()) {
            (Opcode::TypeBool, _) => "bool".into(),
            (Opcode::TypeStruct, _) => "struct".into(),
            (Opcode::TypePointer | Opcode::TypeUntypedPointerKHR, _) => "ptr".into(),
            (Opcode::TypeInt, [bits @ (8 | 16 | 64), _]) => format!("int{bits}_t"),
            (Opcode::TypeInt, _) => "int".into(),
            (Opcode::TypeFloat, _) => match NumberType::declared_by(declaration) {
                Some(NumberType::Float(format)) if format.bits != 32 => match format.encoding {
                    Encoding::Ieee => format!("float{}_t", format.bits),
                    Encoding::Bfloat16 => "bfloat16_t".into(),
                    _ => format!("float{format}_t"),
                },
                _ => "float".into(),
            },
            (Opcode::TypeVector, &[element, count]) => {
                vector(&String::from_utf8_lossy(self.get(element)), count)
            }
            _ => return None,
        })
    }
}

fn vector(element: &str, count: u32) -> String {
    let mut name: String =
        element.chars().take(if element.starts_with("bf") { 2 } else { 1 }).collect();
    name.extend(["8", "16", "64"].into_iter().filter(|bits| element.contains(bits)));
    if matches!(count, 2 | 3 | 4 | 8 | 16 | 32) {
        format!("{name}vec{count}")
    } else {
        name + "vec"
    }
}
