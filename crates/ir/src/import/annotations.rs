//! Gathers the names and decorations of each id and each struct member.

use rustc_hash::FxHashMap;
use spirula_base::{Error, Result};
use spirula_spirv::{self as spirv, Decoration, Id, Opcode};

use super::{at, preamble, text};
use crate::{Decorated, limits};

/// An id, and for a struct perhaps one of its members.
type Target = (Id, Option<u32>);

#[derive(Default)]
pub(super) struct Annotations {
    names: FxHashMap<Target, String>,
    decorations: FxHashMap<Target, Vec<Decorated>>,
    /// The first decoration that matters and that the IR cannot hold.
    refusal: Option<Error>,
}

/// The decorations of one target that no field has taken yet.
pub(super) struct Decorations(pub Vec<Decorated>);

/// Decorations with ids for operands that only promise something, and so can be dropped.
const HINTS: [Decoration; 6] = [
    Decoration::UniformId,
    Decoration::AlignmentId,
    Decoration::MaxByteOffsetId,
    Decoration::CounterBuffer,
    Decoration::AliasScopeINTEL,
    Decoration::NoAliasINTEL,
];

impl Annotations {
    pub fn of(spirv: &spirv::Module) -> Result<Self> {
        let mut annotations = Self::default();
        for instruction in preamble(spirv) {
            annotations.add(instruction).map_err(at(instruction))?;
        }
        Ok(annotations)
    }

    pub fn check_supported(&mut self) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    pub fn name(&mut self, id: Id, member: Option<u32>) -> Option<String> {
        self.names.remove(&(id, member))
    }

    pub fn decorations(&self, id: Id, member: Option<u32>) -> Decorations {
        Decorations(self.decorations.get(&(id, member)).cloned().unwrap_or_default())
    }

    pub fn of_result(&self, instruction: spirv::Instruction) -> Vec<Decorated> {
        instruction.result_id().map(|id| self.decorations(id, None).0).unwrap_or_default()
    }

    fn add(&mut self, instruction: spirv::Instruction) -> Result<()> {
        match (instruction.opcode(), instruction.operand_words()) {
            (Opcode::Name, &[id, ..]) => {
                self.names.insert((id, None), text(instruction));
            }
            (Opcode::MemberName, &[id, member, ..]) => {
                self.names.insert((id, Some(member)), text(instruction));
            }
            (Opcode::Decorate | Opcode::DecorateString | Opcode::DecorateId, [id, rest @ ..]) => {
                self.decorate((*id, None), rest, instruction)?;
            }
            (
                Opcode::MemberDecorate | Opcode::MemberDecorateString | Opcode::MemberDecorateIdEXT,
                [id, member, rest @ ..],
            ) => self.decorate((*id, Some(*member)), rest, instruction)?,
            (Opcode::GroupDecorate, [group, ids @ ..]) => {
                self.apply(*group, ids.iter().map(|&id| (id, None)))?;
            }
            (Opcode::GroupMemberDecorate, [group, pairs @ ..]) => {
                self.apply(*group, pairs.chunks_exact(2).map(|pair| (pair[0], Some(pair[1]))))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn decorate(&mut self, target: Target, words: &[u32], by: spirv::Instruction) -> Result<()> {
        let decoration = Decoration(words[0]);
        if by.ids().count() == 1 {
            return self.push(target, Decorated { decoration, literals: words[1..].to_vec() });
        }
        if !HINTS.contains(&decoration) && self.refusal.is_none() {
            let message = format!("the decoration {decoration} is not supported");
            self.refusal = Some(Error::unsupported(message).at(by.place()));
        }
        Ok(())
    }

    fn apply(&mut self, group: Id, targets: impl Iterator<Item = Target>) -> Result<()> {
        let Decorations(decorations) = self.decorations(group, None);
        for target in targets {
            decorations.iter().try_for_each(|each| self.push(target, each.clone()))?;
        }
        Ok(())
    }

    fn push(&mut self, target: Target, decorated: Decorated) -> Result<()> {
        let decorations = self.decorations.entry(target).or_default();
        if !decorations.contains(&decorated) {
            decorations.push(decorated);
        }
        limits::DECORATIONS.check(decorations.len() as u64)
    }
}

impl Decorations {
    /// Removes a decoration, and gives its literal, or 0 if it has none.
    pub fn take(&mut self, decoration: Decoration) -> Result<Option<u32>> {
        let mut taken = self.0.extract_if(.., |each| each.decoration == decoration);
        let first = taken.next().map(|each| each.literals.first().copied().unwrap_or(0));
        match taken.next() {
            Some(_) => Err(Error::invalid(format!("this has two different {decoration}s"))),
            None => Ok(first),
        }
    }
}
