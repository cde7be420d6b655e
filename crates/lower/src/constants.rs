//! Fixes the specialization constants that lowering has to know, and leaves the rest to the host.

use rustc_hash::FxHashSet;
use spirula_base::{Encoding, Location, Result};
use spirula_ir::{
    Constant, ConstantId, ConstantKind, Context, Item, Kind, Module, Opaque, OpaqueOperand, Reach,
    Size, SpecValue, Specialization, Type, TypeId,
};
use spirula_spirv::grammar::Kind as Operand;
use spirula_spirv::{Capability, Opcode};

use crate::Change;
use crate::lacks::Lacks;

/// The operands that choose what an instruction does, by their names in the grammar.
const CHOICES: [&str; 9] = [
    "MemoryLayout",
    "Column Major",
    "InputInterpretation",
    "MatrixInterpretation",
    "BiasInterpretation",
    "M",
    "K",
    "Transpose",
    "Dimension",
];

/// A specialization constant that took its default.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fixed {
    pub id: u32,
    pub name: Option<String>,
    pub value: String,
}

pub fn fix(
    module: &Module,
    choices: &Specialization,
    changes: &[Change],
    lacks: &Lacks,
) -> Result<(Module, Vec<Fixed>)> {
    fix_items(module, choices, needed(module, changes, lacks))
}

/// Fixes those that the items depend on, and those that `choices` gives.
pub fn fix_items(
    module: &Module,
    choices: &Specialization,
    items: Vec<Item>,
) -> Result<(Module, Vec<Fixed>)> {
    let mut reach = Reach::new(&module.context);
    for item in items {
        reach.add(item, Location::default())?;
    }
    let mut fixed: Vec<_> = (reach.items())
        .filter_map(|(item, _)| match item {
            Item::Constant(constant) => Fixed::of(&module.context, constant),
            _ => None,
        })
        .filter(|fixed| !choices.constants.contains_key(&fixed.id))
        .collect();
    fixed.sort_by_key(|fixed| fixed.id);
    fixed.dedup_by_key(|fixed| fixed.id);
    let ids = fixed.iter().map(|fixed| fixed.id).chain(choices.constants.keys().copied());
    Ok((module.specialize_some(choices, &ids.collect::<FxHashSet<_>>())?, fixed))
}

/// What must not depend on the host.
fn needed(module: &Module, changes: &[Change], lacks: &Lacks) -> Vec<Item> {
    let context = &module.context;
    let is_per_scalar =
        |change: &Change| matches!(change, Change::SmallFloats | Change::DotProducts);
    if changes.is_empty() {
        return Vec::new();
    }
    let constants = context.constants.iter().filter(|(_, it)| is_computed_specially(context, it));
    let mut items: Vec<_> = constants.map(|(id, _)| Item::Constant(id)).collect();
    if changes.iter().all(is_per_scalar) && !lacks.is_declared(Capability::LongVectorEXT) {
        return items;
    }
    items.extend(sizes(module, lacks.has_matrices()));
    let counts_blocks = lacks.is_declared(Capability::CooperativeMatrixLayoutsARM);
    for function in module.functions.values() {
        function.body.walk(&mut |instruction| {
            let Kind::Opaque(opaque) = &instruction.kind else { return };
            let is_choice = |name| CHOICES.contains(&name) || counts_blocks && name == "Stride";
            items.extend(named_operands(opaque).filter_map(|(name, operand)| match operand {
                OpaqueOperand::Value(value) if is_choice(name) => Item::of_value(value),
                _ => None,
            }));
        });
    }
    items
}

/// Every type, and the workgroup's size if that is wanted.
pub fn sizes(module: &Module, of_workgroup: bool) -> Vec<Item> {
    let entries = module.entry_points.iter().filter(|_| of_workgroup);
    let workgroup =
        entries.flat_map(|entry| entry.workgroup_size).flatten().filter_map(Item::of_size);
    module.context.types.iter().map(|(ty, _)| Item::Type(ty)).chain(workgroup).collect()
}

fn named_operands(opaque: &Opaque) -> impl Iterator<Item = (&'static str, OpaqueOperand)> {
    let slots = opaque.opcode.row().into_iter().flat_map(|row| row.operands);
    let slots =
        slots.filter(|slot| !matches!(slot.kind, Operand::IdResultType | Operand::IdResult));
    slots.map(|slot| slot.name).zip(opaque.operands.iter().copied())
}

/// Whether a driver would need an extension to find this constant's value.
fn is_computed_specially(context: &Context, constant: &Constant) -> bool {
    let is_special =
        |ty: TypeId| match (&context.types[ty], &context.types[context.types.component(ty)]) {
            (Type::Vector { count, .. }, _) if !matches!(count, Size::Fixed(2..=4)) => true,
            (_, Type::Float(format)) => format.encoding != Encoding::Ieee,
            _ => false,
        };
    match &constant.kind {
        ConstantKind::Spec { .. } => is_special(constant.ty),
        ConstantKind::Operation { arguments, .. } => {
            is_special(constant.ty)
                || arguments.iter().any(|&it| is_special(context.constants[it].ty))
        }
        ConstantKind::Opaque(opaque) => opaque.opcode == Opcode::SpecConstantOp,
        _ => false,
    }
}

impl Fixed {
    fn of(context: &Context, constant: ConstantId) -> Option<Self> {
        let Constant { ty, kind: ConstantKind::Spec { id, default } } = context.constants[constant]
        else {
            return None;
        };
        let value = SpecValue::from_bits(default, &context.types[ty]).to_string();
        Some(Self { id, name: context.constants.names.get(&constant).cloned(), value })
    }
}

impl std::fmt::Display for Fixed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{name}={}", self.value),
            None => write!(f, "{}={}", self.id, self.value),
        }
    }
}
