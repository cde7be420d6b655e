//! Puts the instructions on cooperative matrices in the form that Vulkan gives them.

use spirula_base::{FloatFormat, Result};
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{OpaqueOperand, Scalar, Type, TypeId};
use spirula_spirv::Opcode;

use super::numbers::round_to_tf32;
use super::pointers::variable;
use crate::Lowering;
use crate::emit::{opaque, repeat_while};
use crate::layout::Layout;
use crate::memory::access::Manner;
use crate::operands::Instance;

pub fn matrix_element(site: Site, matrix: TypeId) -> Option<TypeId> {
    let types = site.types();
    let Type::Opaque(declaration) = &types[matrix] else { return None };
    match (declaration.opcode, declaration.operands.first()?) {
        (Opcode::TypeCooperativeMatrixKHR, &OpaqueOperand::Type(element)) => {
            types.scalar(element).map(|_| element)
        }
        _ => None,
    }
}

/// The address of an element, as an opaque `OpAccessChain` of the pointer, the index and the type.
pub fn element<'e>(pointer: Expr<'e>, index: Expr<'e>, matrix: TypeId) -> Expr<'e> {
    let values = [pointer, index].map(|it| OpaqueOperand::Value(it.value));
    let operands = values.into_iter().chain([OpaqueOperand::Type(matrix)]).collect();
    giving(pointer.site, Opcode::AccessChain, operands, pointer.ty())
}

fn giving(site: Site, opcode: Opcode, operands: Vec<OpaqueOperand>, ty: TypeId) -> Expr {
    opaque(site, opcode, operands, Some(ty)).expect("it has a result")
}

pub fn length(site: Site, matrix: TypeId) -> Expr {
    let word = site.vector_type(Scalar::I32, 1);
    giving(site, Opcode::CooperativeMatrixLengthKHR, vec![OpaqueOperand::Type(matrix)], word)
}

/// A load or a store, with the size of its stride's unit in place of any memory operands.
pub fn transfer<'e>(
    layout: &Layout,
    it: Instance<'e, '_>,
    opcode: Opcode,
) -> Result<Option<Expr<'e>>> {
    let stride = 2 + usize::from(opcode == Opcode::CooperativeMatrixStoreKHR);
    it.integer(stride)?;
    let unit = it.named_type().map(|ty| OpaqueOperand::Literal(layout.size(ty) as u32));
    let operands = it.operands[..=stride].iter().copied().chain(unit).collect();
    Ok(opaque(it.site, opcode, operands, it.site.result))
}

/// Intel's conversions of bfloat16, which it keeps in integers, and its rounding to TF32.
pub fn convert<'e>(
    lowering: &mut Lowering,
    it: Instance<'e, '_>,
    opcode: Opcode,
) -> Result<Expr<'e>> {
    let (site, matrix, result) = (it.site, it.value(0)?, it.result()?);
    let ty = matrix_element(site, matrix.ty()).ok_or_else(|| it.needs("a matrix", 0))?;
    let apply = |opcode, x: Expr, ty| giving(site, opcode, vec![OpaqueOperand::Value(x.value)], ty);
    let of_brain_floats = || {
        let (mut types, mut twin) = (site.types(), Type::Void);
        twin.clone_from(&types[result]);
        if let Type::Opaque(declaration) = &mut twin {
            declaration.operands[0] =
                OpaqueOperand::Type(types.of(Scalar::Float(FloatFormat::BF16)));
        }
        types.intern(twin)
    };
    match opcode {
        Opcode::ConvertFToBF16INTEL => {
            Ok(apply(Opcode::Bitcast, apply(Opcode::FConvert, matrix, of_brain_floats()), result))
        }
        Opcode::ConvertBF16ToFINTEL => {
            Ok(apply(Opcode::FConvert, apply(Opcode::Bitcast, matrix, of_brain_floats()), result))
        }
        _ if site.scalar_of(ty) != Scalar::F32 => Err(it.needs("a matrix of f32", 0)),
        _ => {
            let copy = variable(lowering, site, (None, result), Some(matrix))?;
            let round = |[index]: [Expr<'e>; 1]| {
                let place = element(copy, index, result);
                Manner::default().store(place, round_to_tf32(Manner::default().load(place, ty)));
                Ok([index + 1])
            };
            repeat_while([site.u32(0)], |[index]| index.lt(length(site, result)), round)?;
            Ok(Manner::default().load(copy, result))
        }
    }
}
