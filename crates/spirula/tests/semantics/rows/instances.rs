//! Each way that a row's signature can be met with scalars.

use spirula_ir::Op;
use spirula_ir::op::{Class, Effects, Extent, Pattern, Signature, Spirv, Uniformity};

use super::edges::{TYPES, Ty};

pub struct Instance {
    pub op: Op,
    pub operands: Vec<Ty>,
    pub result: Ty,
}

/// The instances of a function of scalars whose first operand, apart from a condition, is a `ty`.
pub fn instances(op: Op, ty: Ty) -> Vec<Instance> {
    let row = op.row();
    let instance = |operands, result| Instance { op, operands, result };
    let others = TYPES.into_iter().filter(|&other| other != ty);
    let (patterns, result) = match (op, row.signature) {
        (Op::Select, _) => return vec![instance(vec![Ty::Bool, ty, ty], ty)],
        (Op::Bitcast, _) => {
            let as_wide = others.filter(|other| other.bits() == ty.bits());
            return as_wide.map(|other| instance(vec![ty], other)).collect();
        }
        _ if needs_vectors(op) => return Vec::new(),
        _ if (row.effects, row.uniformity) != (Effects::None, Uniformity::Arguments) => {
            return Vec::new();
        }
        (_, Signature::Patterns { operands: operands @ [_, ..], result }) => (operands, result),
        _ => return Vec::new(),
    };
    let mut choices = vec![vec![ty]];
    for _ in patterns {
        let extend = |start: Vec<Ty>| TYPES.map(|next| [&start[..], &[next]].concat());
        choices = choices.into_iter().flat_map(extend).collect();
    }
    choices.retain(|types| fits(patterns.iter().chain([&result]), types));
    if matches!(op, Op::UConvert | Op::SConvert | Op::FConvert) {
        choices.retain(|types| types[1] != ty);
    }
    let split = |mut types: Vec<Ty>| types.pop().map(|result| instance(types, result));
    choices.into_iter().filter_map(split).collect()
}

/// SPIR-V asks for vectors here, which a signature cannot say.
fn needs_vectors(op: Op) -> bool {
    (Op::SDot..=Op::SUDotAccSat).contains(&op)
        || matches!(op, Op::Any | Op::All | Op::Dot | Op::VectorTimesScalar)
}

/// The last of each is the result's.
fn fits<'a>(patterns: impl Iterator<Item = &'a Pattern>, types: &[Ty]) -> bool {
    let mut width = None;
    patterns.zip(types).all(|(pattern, &ty)| match *pattern {
        Pattern::Number { class, bits, count: Extent::Variable('N') | Extent::Is(1) } => {
            let has_class = match class {
                Class::Bool => ty == Ty::Bool,
                Class::Int => matches!(ty, Ty::Int(_)),
                Class::Float | Class::AnyFloat => matches!(ty, Ty::Float(_)),
                Class::Numeric => ty != Ty::Bool,
                Class::Any => true,
            };
            has_class
                && match bits {
                    Extent::Any => true,
                    Extent::Is(bits) => ty.bits() == bits,
                    Extent::Variable(_) => *width.get_or_insert(ty.bits()) == ty.bits(),
                }
        }
        Pattern::Result => types.last() == Some(&ty),
        _ => false,
    })
}

impl Instance {
    /// The instruction, after its `=`.
    pub fn spell(&self, operands: &str) -> String {
        let Self { op, result, .. } = self;
        match op.row().spirv {
            Spirv::Glsl(_) => format!("OpExtInst %{result} %glsl {op} {operands}"),
            // `DotS8` is what `OpSDot` of packed bytes expands into.
            Spirv::None => {
                let signs = op.row().name.trim_start_matches("Dot").trim_end_matches('8');
                format!("Op{signs}Dot %{result} {operands} PackedVectorFormat4x8Bit")
            }
            _ => format!("Op{op} %{result} {operands}"),
        }
    }
}
