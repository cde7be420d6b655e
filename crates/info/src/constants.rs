//! Specialization constants.

use serde::Serialize;
use spirula_base::FloatFormat;
use spirula_ir::{ConstantKind, Context, EntryPoint, Size, SpecValue, Specialization, Type};

#[derive(Debug, Serialize)]
pub struct Constant {
    pub id: u32,
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub ty: String,
    #[serde(serialize_with = "serialize")]
    pub default: SpecValue,
    /// The default, unless another was chosen.
    #[serde(serialize_with = "serialize")]
    pub value: SpecValue,
}

/// JSON has no number for an infinity or a NaN, so those go by name.
fn serialize<S: serde::Serializer>(value: &SpecValue, out: S) -> Result<S::Ok, S::Error> {
    match *value {
        SpecValue::Bool(value) => out.serialize_bool(value),
        SpecValue::Int(value) => out.serialize_i128(value),
        SpecValue::Float(value) if value.is_finite() => out.serialize_f64(value),
        SpecValue::Float(_) => out.collect_str(value),
    }
}

pub(crate) fn list(context: &Context, choices: &Specialization) -> Vec<Constant> {
    let mut constants = Vec::new();
    for (key, constant) in context.constants.iter() {
        let ConstantKind::Spec { id, default } = constant.kind else { continue };
        let ty = &context.types[constant.ty];
        let chosen = choices.constants.get(&id).and_then(|value| value.bits(ty));
        constants.push(Constant {
            id,
            name: context.constants.names.get(&key).cloned(),
            ty: context.describe(constant.ty),
            default: value(ty, default),
            value: value(ty, chosen.unwrap_or(default)),
        });
    }
    constants.sort_by_key(|constant| constant.id);
    constants
}

fn value(ty: &Type, bits: u64) -> SpecValue {
    match *ty {
        // As it was written: 0.1, not 0.10000000149011612.
        Type::Float(FloatFormat::F32) => {
            SpecValue::Float(f32::from_bits(bits as u32).to_string().parse().unwrap_or(f64::NAN))
        }
        _ => SpecValue::from_bits(bits, ty),
    }
}

pub(crate) fn workgroup_size_ids(context: &Context, entry: &EntryPoint) -> [Option<u32>; 3] {
    let id = |size| match size {
        Size::Constant(constant) => match context.constants[constant].kind {
            ConstantKind::Spec { id, .. } => Some(id),
            _ => None,
        },
        Size::Fixed(_) => None,
    };
    entry.workgroup_size.map(|sizes| sizes.map(id)).unwrap_or_default()
}
