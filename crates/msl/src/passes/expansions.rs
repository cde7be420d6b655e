//! Expands the operations that Metal lacks, as the CPU engines do.

use spirula_base::{FloatFormat, Result};
use spirula_ir::expand::controls::{FloatControls, decorated_mode};
use spirula_ir::expand::{self, Expr, Site, Target, convert};
use spirula_ir::op::Signature;
use spirula_ir::{Instruction, Kind, Module, Op, Scalar, Type, Values};
use spirula_passes::rewrite::{gives, involves, reissue, rewrite_function};

use crate::library;

const BFLOAT: Scalar = Scalar::Float(FloatFormat::BF16);

pub fn expand(module: &mut Module, target: &Target) -> Result<()> {
    module.functions.values_mut().try_for_each(|function| {
        rewrite_function(&mut module.context, function, target, |site: Site, it: &Instruction| {
            matches!(it.kind, Kind::Operation(_)).then(|| replacement(site)).flatten()
        })
    })
}

fn replacement(site: Site) -> Option<Values> {
    let (op, arguments) = (site.operation.op, site.all_arguments());
    let has = |scalar| {
        involves(site, |context, ty| {
            context.types.scalar(context.types.component(ty)) == Some(scalar)
        })
    };
    let is_float = matches!(op.row().signature, Signature::Patterns { .. })
        && (has(Scalar::F16) || has(Scalar::F32));
    let is_controlled = is_float && site.target.controls != FloatControls::default()
        || decorated_mode(site).is_some();
    match (op, library::spelling(op)) {
        (_, Some((library::Form::Conversion, _))) if has(BFLOAT) && !has(Scalar::F32) => {
            let single = arguments[0]
                .cast(if arguments[0].is_float() { Op::FConvert } else { op }, Scalar::F32);
            let is_float = matches!(site.result_scalar(), Scalar::Float(_));
            gives(site.emit(
                if is_float { Op::FConvert } else { op },
                site.result(),
                &[single],
                &[],
            ))
        }
        (Op::FConvert, _) if has(BFLOAT) => None,
        (_, Some(_)) if op.row().is_approximate && has(Scalar::F16) && !is_controlled => {
            let wide: Vec<_> =
                arguments.iter().map(|it| it.cast(Op::FConvert, Scalar::F32)).collect();
            gives(reissue(site, &wide, Some(wide[0].ty()))?.cast(Op::FConvert, Scalar::F16))
        }
        (Op::PackHalf2x16, _)
            if !is_controlled && site.target.controls == FloatControls::default() =>
        {
            gives(convert::retype(arguments[0].cast(Op::FConvert, Scalar::F16), site.result()))
        }
        (Op::UnpackHalf2x16, _) if site.target.controls == FloatControls::default() => gives(
            convert::retype(arguments[0], site.vector_type(Scalar::F16, 2))
                .cast(Op::FConvert, Scalar::F32),
        ),
        _ if is_controlled || !is_native(site, &arguments) => expand::rewrite(site),
        _ => None,
    }
}

/// A primitive that says no here is still printed, if the engines have it in this form.
fn is_native(site: Site, arguments: &[Expr]) -> bool {
    let (op, literals) = (site.operation.op, &site.operation.literals);
    let count = |ty| site.types().part_count(ty);
    match op {
        Op::Length | Op::Distance | Op::Normalize => arguments[0].is_vector(),
        // A vector of three has the size of one of four.
        Op::Bitcast => ![arguments[0].ty(), site.result()].map(count).contains(&Some(3)),
        Op::VectorShuffle => {
            let is_of_bools = site.result_scalar() == Scalar::Bool;
            literals.iter().all(|&component| component < arguments[0].count()) && !is_of_bools
        }
        Op::CompositeConstruct => {
            !matches!(site.types()[site.result()], Type::Vector { .. })
                || site.result_scalar() != Scalar::Bool
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::CopyObject => true,
        _ => library::spelling(op).is_some() || library::input(op).is_some(),
    }
}
