//! Built-in inputs, in workgroups of many shapes.

use crate::exchanges::ballot;
use crate::harness::Test;

const SHAPES: [[u32; 3]; 7] =
    [[1, 1, 1], [32, 1, 1], [1, 6, 1], [1, 1, 130], [7, 1, 3], [16, 16, 1], [5, 3, 9]];

/// Loads these built-in inputs, each of so many words, and makes a column of every word.
fn loading(inputs: impl IntoIterator<Item = (&'static str, u32)>) -> Test {
    let (mut declarations, mut body) = (String::new(), String::new());
    for (name, words) in inputs {
        let ty = if words == 1 { "u32".into() } else { format!("u32x{words}") };
        declarations +=
            &format!("%{name} = OpVariable %Input_{ty} Input\nOpDecorate %{name} BuiltIn {name}\n");
        for word in 0..words {
            let index = if words == 1 { String::new() } else { format!("%u32_{word}") };
            body += &format!(
                "%{name}{word} = get Input u32 %{name} {index}\ncolumn u32 %{name}{word}\n"
            );
        }
    }
    Test::new(declarations, body)
}

#[test]
fn ids_count_x_fastest() {
    let test = loading([("LocalInvocationId", 3), ("GlobalInvocationId", 3)]);
    for shape in SHAPES {
        let [width, height, depth] = shape.map(u64::from);
        test.clone().grid([3, 1, 1], shape).run().columns(|id| {
            let (x, y, z) = (id % width, id / width % height, id / width / height % depth);
            [x, y, z, id / (width * height * depth) * width + x, y, z].map(Some)
        });
    }
}

#[test]
fn invocations_fill_subgroups_in_order() {
    /// Of the local index, the subgroup size and the number of invocations.
    type Model = fn(u32, u32, u32) -> u128;
    let inputs: [(&str, u32, Model); 10] = [
        ("DeviceIndex", 1, |_, _, _| 0),
        ("SubgroupSize", 1, |_, size, _| size.into()),
        ("NumSubgroups", 1, |_, size, total| total.div_ceil(size).into()),
        ("SubgroupId", 1, |index, size, _| (index / size).into()),
        ("SubgroupLocalInvocationId", 1, |index, size, _| (index % size).into()),
        ("SubgroupEqMask", 4, |index, size, _| ballot(size, |lane| lane == index % size)),
        ("SubgroupGeMask", 4, |index, size, _| ballot(size, |lane| lane >= index % size)),
        ("SubgroupGtMask", 4, |index, size, _| ballot(size, |lane| lane > index % size)),
        ("SubgroupLeMask", 4, |index, size, _| ballot(size, |lane| lane <= index % size)),
        ("SubgroupLtMask", 4, |index, size, _| ballot(size, |lane| lane < index % size)),
    ];
    let test = loading(inputs.map(|(name, words, _)| (name, words)));
    for (shape, size) in SHAPES.into_iter().zip([32, 8, 4, 64, 16, 32, 128]) {
        test.clone().grid([1; 3], shape).subgroup_size(size).run().columns(|index| {
            inputs.into_iter().flat_map(move |(_, words, model)| {
                let bits = model(index as u32, size, shape.iter().product());
                (0..words).map(move |word| Some(u64::from((bits >> (32 * word)) as u32)))
            })
        });
    }
}
