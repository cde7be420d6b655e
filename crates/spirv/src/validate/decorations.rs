//! The decorations of each id and member, with those that groups give them.

use super::{Check, too_tangled};
use crate::grammar::Kind;
use crate::{Decoration, Id, Instruction, Opcode};

#[derive(Clone, Copy)]
pub(super) struct Decorated<'a> {
    pub target: Id,
    pub member: Option<u32>,
    pub decoration: Decoration,
    pub parameters: &'a [u32],
    /// The instruction that applies it.
    pub instruction: Instruction<'a>,
}

/// Sorted by target, member and decoration.
pub(super) struct Decorations<'a>(Vec<Decorated<'a>>);

const MOST_FROM_GROUPS: usize = 4_000_000;

pub(super) fn takes_strings(decoration: u32) -> bool {
    let slots = Decoration(decoration).row().map_or(&[][..], |row| row.operands);
    slots.first().is_some_and(|slot| slot.kind == Kind::LiteralString)
}

impl Decorated<'_> {
    pub fn key(&self) -> (Id, Option<u32>, Decoration) {
        (self.target, self.member, self.decoration)
    }
}

impl<'a> Decorations<'a> {
    pub fn of(globals: impl Iterator<Item = Instruction<'a>>) -> Check<Self> {
        let (mut all, mut groups) = (Vec::new(), Vec::new());
        for instruction in globals {
            let (opcode, words) = (instruction.opcode(), instruction.operand_words());
            let (member, rest) = match opcode {
                Opcode::Decorate | Opcode::DecorateId | Opcode::DecorateString => {
                    (None, &words[1..])
                }
                Opcode::MemberDecorate
                | Opcode::MemberDecorateString
                | Opcode::MemberDecorateIdEXT => (Some(words[1]), &words[2..]),
                Opcode::GroupDecorate | Opcode::GroupMemberDecorate => {
                    groups.push(instruction);
                    continue;
                }
                _ => continue,
            };
            if is!(opcode, Opcode: DecorateString | MemberDecorateString) && !takes_strings(rest[0])
            {
                continue;
            }
            let (target, decoration, parameters) = (words[0], Decoration(rest[0]), &rest[1..]);
            all.push(Decorated { target, member, decoration, parameters, instruction });
        }
        all.sort_by_key(Decorated::key);
        let (mut direct, mut given) = (Self(all), Vec::new());
        for instruction in groups {
            let words = instruction.operand_words();
            let width = if instruction.opcode() == Opcode::GroupDecorate { 1 } else { 2 };
            for place in words[1..].chunks(width) {
                let (target, member) = (place[0], place.get(1).copied());
                let give = |old: &Decorated<'a>| Decorated { target, member, instruction, ..*old };
                given.extend(direct.on(words[0]).iter().map(give));
                if given.len() > MOST_FROM_GROUPS {
                    return Err(too_tangled(format_args!(
                        "{MOST_FROM_GROUPS} decorations from groups"
                    ))
                    .at(instruction));
                }
            }
        }
        direct.0.append(&mut given);
        direct.0.sort_by_key(Decorated::key);
        Ok(direct)
    }

    pub fn all(&self) -> &[Decorated<'a>] {
        &self.0
    }

    /// The decorations of an id, and then those of its members.
    pub fn on(&self, target: Id) -> &[Decorated<'a>] {
        let rest = &self.0[self.0.partition_point(|it| it.target < target)..];
        &rest[..rest.partition_point(|it| it.target == target)]
    }

    pub fn find(
        &self,
        target: Id,
        member: Option<u32>,
        decoration: Decoration,
    ) -> Option<&Decorated<'a>> {
        let found = self.0.binary_search_by_key(&(target, member, decoration), Decorated::key);
        found.ok().map(|index| &self.0[index])
    }

    pub fn has(&self, target: Id, decoration: Decoration) -> bool {
        self.find(target, None, decoration).is_some()
    }

    /// Whether a type is a `Block` or a `BufferBlock`.
    pub fn is_any_block(&self, ty: Id) -> bool {
        self.has(ty, Decoration::Block) || self.has(ty, Decoration::BufferBlock)
    }

    /// The first parameter of a decoration.
    pub fn value(&self, target: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.find(target, member, decoration)?.parameters.first().copied()
    }
}
