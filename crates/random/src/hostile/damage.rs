//! Changes a few instructions of a module. Most changes put like in place of like, so that the
//! result gets past the reader, and often past the verifier.

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, SeedableRng};
use spirula_spirv::grammar::Class;
use spirula_spirv::{Id, Instruction, Module, Opcode, Operand};

const HEADER_WORDS: usize = 5;
const EDGES: [u32; 18] = [
    0,
    1,
    2,
    3,
    5,
    8,
    31,
    64,
    255,
    1024,
    1025,
    0xFFFF,
    0x1_0000,
    1 << 24,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FFFC,
    0xFFFF_FFFF,
];

/// The bytes of a binary. `module` has at least one instruction.
pub fn damage(module: &Module, seed: u64) -> Vec<u8> {
    let random = &mut SmallRng::seed_from_u64(seed);
    let mut instructions: Vec<_> = module.instructions().map(|it| it.words().to_vec()).collect();
    for _ in 0..random.random_range(1..=3) {
        change(module, &mut instructions, random);
    }
    let mut words = [&module.to_words()[..HEADER_WORDS], &instructions.concat()].concat();
    if random.random_ratio(1, 50) {
        words.truncate(random.random_range(0..words.len()));
    }
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn class(instruction: Instruction) -> Option<Class> {
    instruction.opcode().row()?.class
}

fn change(module: &Module, instructions: &mut [Vec<u32>], random: &mut SmallRng) -> Option<()> {
    // Choosing the class first gives the rare kinds of instruction their turn.
    let classes = [
        Class::TypeDeclaration,
        Class::ConstantCreation,
        Class::Annotation,
        Class::ControlFlow,
        Class::ModeSetting,
        Class::Function,
    ];
    let wanted = classes.get(random.random_range(0..2 * classes.len())).copied();
    let is_wanted = |it: &Instruction| match wanted {
        Some(_) => class(*it) == wanted,
        None => class(*it) != Some(Class::Debug),
    };
    let victim = module.instructions().filter(is_wanted).choose(random)?;
    let (index, mut words) = (victim.index(), victim.words().to_vec());
    match random.random_range(0..16) {
        0..9 => change_operand(victim, &mut words, random)?,
        9 => words[1] = same_kind(module, victim.result_type()?, random)?,
        10..13 => {
            let row = victim.opcode().row()?;
            let kinds =
                |row: &'static spirula_spirv::grammar::Row| row.operands.iter().map(|it| it.kind);
            let alike = Opcode::table()
                .rows
                .iter()
                .filter(|it| it.class == row.class && kinds(it).eq(kinds(row)));
            words[0] = words[0] & !0xFFFF | alike.choose(random)?.value;
        }
        13 => words.clear(),
        14 => {
            let length = if random.random() { words.len() + 1 } else { (words.len() - 1).max(1) };
            words.resize(length, words[words.len() - 1]);
            words[0] = (length as u32) << 16 | words[0] & 0xFFFF;
        }
        _ => {
            let other = (index + random.random_range(1..8)) % instructions.len();
            std::mem::swap(&mut words, &mut instructions[other]);
        }
    }
    instructions[index] = words;
    Some(())
}

fn change_operand(victim: Instruction, words: &mut [u32], random: &mut SmallRng) -> Option<()> {
    let (module, mut operands, end) = (victim.module(), victim.operands(), words.len());
    let positioned =
        std::iter::from_fn(|| Some((end - operands.remaining_words().len(), operands.next()?)));
    let (position, operand) = positioned.choose(random)?;
    words[position] = match operand {
        Operand::Id(_) if random.random_ratio(1, 8) => {
            random.random_range(1..module.header().bound)
        }
        Operand::Id(id) => same_kind(module, id, random)?,
        Operand::Enumerant(table, _) => table.rows.iter().take(20).choose(random)?.value,
        Operand::Extended(set, _) => set.table()?.rows.choose(random)?.value,
        _ => *EDGES.choose(random)?,
    };
    Some(())
}

/// Another value of the same type, or else another thing that the same opcode defines.
fn same_kind(module: &Module, id: Id, random: &mut SmallRng) -> Option<Id> {
    let kind = |it: Instruction| match it.result_type() {
        Some(ty) if it.opcode() != Opcode::Function => Ok(ty),
        _ => Err(it.opcode()),
    };
    let old = module.definition(id)?;
    // What comes earlier is more likely to be visible.
    let end = if random.random_ratio(3, 4) { old.index() + 8 } else { usize::MAX };
    let alike = module.instructions().take(end).filter(|&it| kind(it) == kind(old));
    alike.filter_map(Instruction::result_id).filter(|&other| other != id).choose(random)
}
