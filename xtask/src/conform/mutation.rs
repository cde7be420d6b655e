//! Changes one instruction of a module at random.

use std::collections::BTreeSet;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};
use spirula_spirv::{Id, Instruction, Module, Opcode, Operand};

const HEADER_WORDS: usize = 5;

/// The words of the changed module, which differ from the old, and what was done.
pub fn mutate(module: &Module, random: &mut SmallRng) -> (Vec<u32>, String) {
    loop {
        let index = victim(module, random);
        let old = module.instruction(index);
        let start = HEADER_WORDS
            + module.instructions().take(index).map(|it| it.words().len()).sum::<usize>();
        let mut replaced = start..start + old.words().len();
        let (action, new) = match random.random_range(0..20) {
            0..2 => ("delete", Some(Vec::new())),
            2 => ("repeat", Some(old.words().repeat(2))),
            3..5 if index + 1 < module.instructions().len() => {
                let next = module.instruction(index + 1).words();
                replaced.end += next.len();
                ("move down", Some([next, old.words()].concat()))
            }
            5..8 => ("change the opcode of", with_other_opcode(old, random)),
            _ => ("change a word of", with_other_word(old, random)),
        };
        let mut words = module.to_words();
        if let Some(new) = new.filter(|new| *new != words[replaced.clone()]) {
            let change = new.iter().zip(old.words()).enumerate().find(|(_, (new, old))| new != old);
            let change = change.filter(|_| action.starts_with("change"));
            let change = change.map(|(at, (new, _))| {
                format!(": word {at} is {}", if at == 0 { new & 0xFFFF } else { *new })
            });
            words.splice(replaced, new);
            return (words, format!("{action} `{old}`{}", change.unwrap_or_default()));
        }
    }
}

/// Half of the time each opcode is as likely as any other, so that rare ones get their share.
fn victim(module: &Module, random: &mut SmallRng) -> usize {
    let any = random.random_range(0..module.instructions().len());
    let opcodes: BTreeSet<_> = module.instructions().map(Instruction::opcode).collect();
    let opcode = opcodes.into_iter().choose(random).filter(|_| random.random());
    let alike = module.instructions().filter(|it| Some(it.opcode()) == opcode);
    alike.choose(random).map_or(any, Instruction::index)
}

/// Another opcode of the same class, with as many operands.
fn with_other_opcode(old: Instruction<'_>, random: &mut SmallRng) -> Option<Vec<u32>> {
    let own = old.opcode().row()?;
    let rows = Opcode::table().rows.iter();
    let row = rows
        .filter(|row| row.class == own.class && row.operands.len() == own.operands.len())
        .choose(random)?;
    let mut words = old.words().to_vec();
    words[0] = words[0] & 0xFFFF_0000 | row.value;
    Some(words)
}

fn with_other_word(old: Instruction<'_>, random: &mut SmallRng) -> Option<Vec<u32>> {
    let mut words = old.words().to_vec();
    let mut places: Vec<_> = old.result_type().map(|ty| (1, Operand::Id(ty))).into_iter().collect();
    let mut operands = old.operands();
    while let (rest, Some(operand)) = (operands.remaining_words().len(), operands.next()) {
        places.push((words.len() - rest, operand));
    }
    let &(at, operand) = places.choose(random)?;
    words[at] = match operand {
        Operand::Id(id) => other_id(old, id, random)?,
        Operand::Enumerant(table, mask) if table.is_mask => mask ^ table.rows.choose(random)?.value,
        Operand::Enumerant(table, _) => table.rows.choose(random)?.value,
        Operand::Extended(set, _) => set.table()?.rows.choose(random)?.value,
        Operand::String(_) => return None,
        _ => {
            let word = words[at];
            let flipped = word ^ 1 << random.random_range(0..32);
            *[
                0,
                1,
                word.wrapping_add(1),
                word.wrapping_sub(1),
                word.wrapping_mul(2),
                word / 2,
                flipped,
            ]
            .choose(random)?
        }
    };
    Some(words)
}

/// Mostly an id of the same sort and defined in time, since any other is too easy to refuse.
fn other_id(user: Instruction<'_>, old: Id, random: &mut SmallRng) -> Option<Id> {
    let (module, mode) = (user.module(), random.random_range(0..4));
    let own = module.definition(old)?;
    let is_candidate = |other: &Instruction<'_>| {
        let is_in_time = other.index() < user.index()
            || own.index() > user.index()
            || own.opcode() == Opcode::Label;
        match mode {
            0 => true,
            1 => is_in_time && other.opcode() == own.opcode(),
            _ => {
                is_in_time
                    && other.result_type().is_some() == own.result_type().is_some()
                    && (other.opcode() == Opcode::Label) == (own.opcode() == Opcode::Label)
            }
        }
    };
    module.instructions().filter(is_candidate).filter_map(Instruction::result_id).choose(random)
}
