//! OpenCL's built-in variables. Every work-group is whole, and the global offset is zero.

use spirula_base::{Error, Result};
use spirula_ir::expand::composite::construct;
use spirula_ir::expand::convert::resize;
use spirula_ir::expand::input::{invocations, subgroup_count};
use spirula_ir::expand::{Expr, Site};
use spirula_ir::op::Spirv;
use spirula_ir::{Op, Scalar, TypeId};
use spirula_spirv::BuiltIn;

use crate::emit::u64_of;
use crate::operands::{is_integer, shape};

/// The value of a built-in variable that holds a `ty`.
pub fn read(site: Site, built_in: BuiltIn, ty: TypeId) -> Result<Expr> {
    let parts = components(site, built_in)
        .ok_or_else(|| Error::unsupported(format!("the built-in {built_in} is not supported")))?;
    let (scalar, _) = shape(site, ty)
        .filter(|&(scalar, count)| is_integer(scalar) && count as usize == parts.len())
        .ok_or_else(|| Error::invalid(format!("{built_in} is {} integers", parts.len())))?;
    // The copy keeps sizes from being folded, so what a kernel reads and writes does not depend on them.
    Ok(construct(site, ty, parts.into_iter().map(|part| resize(part, scalar)))
        .op(Op::CopyObject, &[]))
}

fn components(site: Site, built_in: BuiltIn) -> Option<Vec<Expr>> {
    let row = |op, count| {
        let parts = site.emit(op, site.vector_type(Scalar::I32, count), &[], &[]).components();
        Vec::from_iter(parts.into_iter().map(|part| resize(part, Scalar::I64)))
    };
    let sizes = site.target.workgroup_size;
    let times_size =
        |op| Vec::from_iter(row(op, 3).into_iter().zip(sizes).map(|(it, size)| it * size));
    Some(match built_in {
        BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => {
            sizes.map(|it| site.u32(it)).into()
        }
        BuiltIn::GlobalOffset => vec![u64_of(site, 0); 3],
        BuiltIn::GlobalSize => times_size(Op::NumWorkgroups),
        BuiltIn::GlobalInvocationId => {
            let axes = times_size(Op::WorkgroupId).into_iter().zip(row(Op::LocalInvocationId, 3));
            axes.map(|(first, local)| first + local).collect()
        }
        BuiltIn::GlobalLinearId => {
            let (id, size) =
                (components(site, BuiltIn::GlobalInvocationId)?, times_size(Op::NumWorkgroups));
            vec![(id[2] * size[1] + id[1]) * size[0] + id[0]]
        }
        BuiltIn::WorkDim => {
            let size = times_size(Op::NumWorkgroups);
            vec![site.u32(1).unless(size[1].gt(1), 2).unless(size[2].gt(1), 3)]
        }
        BuiltIn::SubgroupMaxSize => vec![site.u32(site.target.subgroup_size)],
        BuiltIn::SubgroupSize => vec![own_subgroup_size(site)],
        BuiltIn::NumEnqueuedSubgroups => vec![site.u32(subgroup_count(site))],
        BuiltIn::LocalInvocationId | BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups => {
            row(Op::spelt(Spirv::BuiltIn(built_in))?, 3)
        }
        _ => {
            let is_mask = (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in);
            row(Op::spelt(Spirv::BuiltIn(built_in))?, if is_mask { 4 } else { 1 })
        }
    })
}

/// The last sub-group of a work-group may be smaller than the others.
fn own_subgroup_size(site: Site) -> Expr {
    let (size, last) = (site.target.subgroup_size, subgroup_count(site) - 1);
    let id = site.emit(Op::SubgroupId, site.vector_type(Scalar::I32, 1), &[], &[]);
    match invocations(site) - last * size {
        rest if rest == size || last == 0 => site.u32(rest),
        rest => site.u32(size).unless(id.equals(last), rest),
    }
}
