//! Built-in inputs, in workgroups of many shapes.

use crate::kernel::{Kernel, SUBGROUP_SIZES, ballot, widen, words_of};

const SHAPES: [[u32; 3]; 7] =
    [[1, 1, 1], [32, 1, 1], [1, 6, 1], [1, 1, 130], [7, 1, 3], [16, 16, 1], [5, 3, 9]];

/// What each invocation of the last workgroup loads.
fn load(built_in: &str, ty: &str, kernel: Kernel, groups: [u32; 3]) -> Vec<[u32; 4]> {
    let header = &format!("OpDecorate %input BuiltIn {built_in}");
    let declarations =
        &format!("%to_input = OpTypePointer Input {ty}  %input = OpVariable %to_input Input");
    // An id's last word says that the next workgroup is to run too.
    let widen = if ty == "%uvec3" { "%r = OpCompositeConstruct %uvec4 %v %c1" } else { widen(ty) };
    let body = &format!("%v = OpLoad {ty} %input  {widen}");
    Kernel { header, declarations, body, ..kernel }.run(groups, |_| [1; 4])
}

#[test]
fn ids_count_x_fastest() {
    for workgroup_size @ [width, height, depth] in SHAPES {
        let rows = (0..depth).flat_map(|z| (0..height).map(move |y| (y, z)));
        let local: Vec<_> = rows.flat_map(|(y, z)| (0..width).map(move |x| [x, y, z, 1])).collect();
        let global: Vec<_> = local
            .iter()
            .map(|[x, y, z, _]| [width + x, 2 * height + y, 3 * depth + z, 1])
            .collect();
        let kernel = || Kernel { workgroup_size, ..Kernel::default() };
        assert_eq!(load("LocalInvocationId", "%uvec3", kernel(), [1; 3]), local);
        assert_eq!(load("GlobalInvocationId", "%uvec3", kernel(), [2, 3, 4]), global);
    }
}

#[test]
fn invocations_fill_subgroups_in_order() {
    /// Of the local index, the subgroup size and the number of invocations.
    type Model = fn(u32, u32, u32) -> u128;
    let inputs: [(&str, &str, Model); 10] = [
        ("DeviceIndex", "%uint", |_, _, _| 0),
        ("SubgroupSize", "%uint", |_, size, _| size.into()),
        ("NumSubgroups", "%uint", |_, size, total| total.div_ceil(size).into()),
        ("SubgroupId", "%uint", |index, size, _| (index / size).into()),
        ("SubgroupLocalInvocationId", "%uint", |index, size, _| (index % size).into()),
        ("SubgroupEqMask", "%uvec4", |index, size, _| ballot(size, |lane| lane == index % size)),
        ("SubgroupGeMask", "%uvec4", |index, size, _| ballot(size, |lane| lane >= index % size)),
        ("SubgroupGtMask", "%uvec4", |index, size, _| ballot(size, |lane| lane > index % size)),
        ("SubgroupLeMask", "%uvec4", |index, size, _| ballot(size, |lane| lane <= index % size)),
        ("SubgroupLtMask", "%uvec4", |index, size, _| ballot(size, |lane| lane < index % size)),
    ];
    for (built_in, ty, model) in inputs {
        for (workgroup_size, subgroup_size) in
            SHAPES.into_iter().flat_map(|shape| SUBGROUP_SIZES.map(|size| (shape, size)))
        {
            let kernel = Kernel { workgroup_size, subgroup_size, ..Kernel::default() };
            let total = kernel.invocations();
            let expected: Vec<_> =
                (0..total).map(|index| words_of(model(index, subgroup_size, total))).collect();
            assert_eq!(
                load(built_in, ty, kernel, [1; 3]),
                expected,
                "{built_in} {workgroup_size:?} {subgroup_size}"
            );
        }
    }
}
