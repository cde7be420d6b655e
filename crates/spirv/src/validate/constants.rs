//! The values of integer and boolean constants, and of specialization constants once they are set.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::decorations::Decorations;
use crate::number::{low_bits, sign_extended};
use crate::{Decoration, Id, Instruction, Module, Opcode};

/// A scalar, or a short vector. Bits above the width are zero.
type Lanes = SmallVec<[u64; 4]>;
const MOST_LANES: usize = 16;

pub(super) struct Constants<'a> {
    module: &'a Module,
    /// Empty unless the module is being specialized.
    specialized: FxHashMap<Id, Lanes>,
}

impl<'a> Constants<'a> {
    pub fn of(
        module: &'a Module,
        globals: impl Iterator<Item = Instruction<'a>>,
        decorations: &Decorations<'_>,
        specialization: Option<&BTreeMap<u32, u64>>,
    ) -> Self {
        let mut constants = Self { module, specialized: FxHashMap::default() };
        let Some(chosen) = specialization else { return constants };
        for instruction in globals {
            let Some(id) = instruction.result_id() else { continue };
            let chosen = || chosen.get(&decorations.value(id, None, Decoration::SpecId)?).copied();
            let words = instruction.operand_words();
            let lanes = match instruction.opcode() {
                Opcode::SpecConstantTrue => Some(smallvec![chosen().unwrap_or(1)]),
                Opcode::SpecConstantFalse => Some(smallvec![chosen().unwrap_or(0)]),
                Opcode::SpecConstant => Some(smallvec![chosen().unwrap_or(low_bits(words))]),
                Opcode::SpecConstantOp => constants.operation(Opcode(words[0] as u16), &words[1..]),
                _ => None,
            };
            let mask = u64::MAX >> (64 - constants.width(id));
            let masked = |lanes: Lanes| (id, lanes.iter().map(|lane| lane & mask).collect());
            constants.specialized.extend(lanes.map(masked));
        }
        constants
    }

    /// The bits of a scalar constant, if they are known.
    pub fn get(&self, id: Id) -> Option<u64> {
        let definition = self.module.definition(id)?;
        match definition.opcode() {
            Opcode::Constant => {
                Some(low_bits(definition.operand_words()) & u64::MAX >> (64 - self.width(id)))
            }
            Opcode::ConstantTrue => Some(1),
            Opcode::ConstantFalse | Opcode::ConstantNull => Some(0),
            _ => self.specialized.get(&id)?.first().copied(),
        }
    }

    /// The value of a constant, read as a signed integer.
    pub fn signed(&self, id: Id) -> Option<i64> {
        Some(sign_extended(self.get(id)?, self.width(id)))
    }

    /// Says which specialization constants give `id` its value, if any do.
    pub fn origin(&self, id: Id, decorations: &Decorations<'_>) -> Option<String> {
        let (mut pending, mut seen, mut roots) = (vec![id], FxHashSet::default(), BTreeSet::new());
        while let Some(id) = pending.pop() {
            if let Some(definition) = self.module.definition(id).filter(|_| seen.insert(id)) {
                let number = decorations.value(id, None, Decoration::SpecId);
                roots.extend(number.and_then(|number| Some((number, self.get(id)?, id))));
                pending.extend(definition.ids());
            }
        }
        let describe = |&(number, value, id): &(u32, u64, Id)| {
            let names = self.module.instructions().filter(|it| it.opcode() == Opcode::Name);
            let name = names.filter(|it| it.operand_words()[0] == id).find_map(Instruction::string);
            let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
            format!("specialization constant {number}{name}, which is {value}")
        };
        let roots: Vec<_> = roots.iter().take(8).map(describe).collect();
        let name = self.module.id_name(id);
        (!roots.is_empty()).then(|| format!("{name} comes from {}", roots.join(", and ")))
    }

    /// The bits in each lane of a value, from 1 to 64.
    fn width(&self, id: Id) -> u32 {
        let width = || {
            let mut ty = self.module.definition(self.module.definition(id)?.result_type()?)?;
            if is!(ty.opcode(), Opcode: TypeVector | TypeVectorIdEXT) {
                ty = self.module.definition(ty.operand_words()[0])?;
            }
            is!(ty.opcode(), Opcode: TypeInt | TypeFloat).then(|| ty.operand_words()[0])
        };
        width().unwrap_or(1).clamp(1, 64)
    }

    fn constituents(&self, id: Id) -> Option<&'a [u32]> {
        let definition = self.module.definition(id)?;
        is!(definition.opcode(), Opcode: ConstantComposite | SpecConstantComposite)
            .then(|| definition.operand_words())
    }

    fn lanes(&self, id: Id) -> Option<Lanes> {
        match (self.constituents(id), self.specialized.get(&id)) {
            (Some(parts), _) if parts.len() > MOST_LANES => None,
            (Some(parts), _) => parts.iter().map(|&part| self.get(part)).collect(),
            (_, Some(lanes)) => Some(lanes.clone()),
            _ => Some(smallvec![self.get(id)?]),
        }
    }

    fn operation(&self, opcode: Opcode, words: &[u32]) -> Option<Lanes> {
        match (opcode, words) {
            (Opcode::CompositeExtract, &[mut whole, ref indexes @ ..]) => {
                for &index in indexes {
                    let Some(parts) = self.constituents(whole) else {
                        return Some(smallvec![
                            *self.specialized.get(&whole)?.get(index as usize)?
                        ]);
                    };
                    whole = *parts.get(index as usize)?;
                }
                self.lanes(whole)
            }
            (Opcode::CompositeInsert, &[part, whole, index]) if self.width(whole) > 1 => {
                let mut lanes = self.lanes(whole)?;
                *lanes.get_mut(index as usize)? = self.get(part)?;
                Some(lanes)
            }
            (Opcode::VectorShuffle, &[first, second, ref picks @ ..])
                if picks.len() <= MOST_LANES =>
            {
                let both = [self.lanes(first)?, self.lanes(second)?].concat();
                picks.iter().map(|&pick| both.get(pick as usize).copied()).collect()
            }
            (_, [first, ..]) if words.len() <= 3 => {
                let operands: Vec<_> =
                    words.iter().map(|&id| self.lanes(id)).collect::<Option<_>>()?;
                let lane = |index: usize| {
                    let of =
                        |at: usize| operands.get(at).and_then(|it| it.get(index).or(it.first()));
                    let values = [0, 1, 2].map(|at| of(at).copied().unwrap_or(0));
                    scalar_operation(opcode, values, self.width(*first))
                };
                (0..operands.iter().map(Lanes::len).max()?).map(lane).collect()
            }
            _ => None,
        }
    }
}

/// `None` where the result is undefined, or is no integer.
fn scalar_operation(opcode: Opcode, [a, b, c]: [u64; 3], width: u32) -> Option<u64> {
    let (x, y) = (sign_extended(a, width), sign_extended(b, width));
    let shift = (b < width.into()).then_some(b);
    Some(match opcode {
        Opcode::UConvert => a,
        Opcode::SConvert => x as u64,
        Opcode::SNegate => a.wrapping_neg(),
        Opcode::Not | Opcode::LogicalNot => !a,
        Opcode::IAdd => a.wrapping_add(b),
        Opcode::ISub => a.wrapping_sub(b),
        Opcode::IMul => a.wrapping_mul(b),
        Opcode::UDiv => a.checked_div(b)?,
        Opcode::UMod => a.checked_rem(b)?,
        Opcode::SDiv => x.checked_div(y)? as u64,
        Opcode::SRem => x.checked_rem(y)? as u64,
        Opcode::SMod => match x.checked_rem(y)? {
            rest if rest != 0 && (rest < 0) != (y < 0) => (rest + y) as u64,
            rest => rest as u64,
        },
        Opcode::ShiftLeftLogical => a << shift?,
        Opcode::ShiftRightLogical => a >> shift?,
        Opcode::ShiftRightArithmetic => (x >> shift?) as u64,
        Opcode::BitwiseOr | Opcode::LogicalOr => a | b,
        Opcode::BitwiseAnd | Opcode::LogicalAnd => a & b,
        Opcode::BitwiseXor => a ^ b,
        Opcode::Select => [c, b][usize::from(a != 0)],
        Opcode::IEqual | Opcode::LogicalEqual => (a == b).into(),
        Opcode::INotEqual | Opcode::LogicalNotEqual => (a != b).into(),
        Opcode::ULessThan => (a < b).into(),
        Opcode::ULessThanEqual => (a <= b).into(),
        Opcode::UGreaterThan => (a > b).into(),
        Opcode::UGreaterThanEqual => (a >= b).into(),
        Opcode::SLessThan => (x < y).into(),
        Opcode::SLessThanEqual => (x <= y).into(),
        Opcode::SGreaterThan => (x > y).into(),
        Opcode::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}
