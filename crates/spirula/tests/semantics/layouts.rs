//! Where the scalars of a buffer lie. Word `n` of a source holds `n`, so a load tells its offset.

use crate::assembly::{array, array_block, block, structure, variable};
use crate::harness::{Test, address, wide};

/// A layout of `{ float a; vec3 b; float c[2][3]; mat2x3 m[2]; struct { vec2 x; float y; } s[2]; }`,
/// in words.
#[derive(Clone, Copy)]
struct Rules {
    members: [u32; 5],
    float_stride: u32,
    matrix_stride: u32,
    row_major: bool,
    struct_stride: u32,
}

const fn rules(members: [u32; 5], strides: [u32; 3], row_major: bool) -> Rules {
    let [float_stride, matrix_stride, struct_stride] = strides;
    Rules { members, float_stride, matrix_stride, row_major, struct_stride }
}

/// std140, std430 and scalar, each with column-major and then row-major matrices.
const RULES: [Rules; 6] = [
    rules([0, 4, 8, 32, 48], [4, 4, 4], false),
    rules([0, 4, 8, 32, 56], [4, 4, 4], true),
    rules([0, 4, 7, 16, 32], [1, 4, 4], false),
    rules([0, 4, 7, 14, 26], [1, 2, 4], true),
    rules([0, 1, 4, 10, 22], [1, 3, 3], false),
    rules([0, 1, 4, 10, 22], [1, 2, 3], true),
];

impl Rules {
    fn matrix_size(self) -> u32 {
        self.matrix_stride * if self.row_major { 3 } else { 2 }
    }

    fn size(self) -> u32 {
        self.members[4] + self.struct_stride + 3
    }

    fn declarations(self) -> String {
        let members = ["f32", "f32x3", "Grid", "Matrices", "Pairs"].into_iter().zip(self.members);
        let members: Vec<_> = members.map(|(ty, word)| (ty, 4 * word)).collect();
        let order = if self.row_major { "RowMajor" } else { "ColMajor" };
        array("Row", "f32", 3, 4 * self.float_stride)
            + &array("Grid", "Row", 2, 12 * self.float_stride)
            + "%Matrix = OpTypeMatrix %f32x3 2\n"
            + &array("Matrices", "Matrix", 2, 4 * self.matrix_size())
            + &structure("Pair", &[("f32x2", 0), ("f32", 8)])
            + &array("Pairs", "Pair", 2, 4 * self.struct_stride)
            + &block("Data", &members)
            + &format!("OpMemberDecorate %Data 3 {order}\n")
            + &format!("OpMemberDecorate %Data 3 MatrixStride {}\n", 4 * self.matrix_stride)
    }

    fn matrix_word(self, matrix: u32, column: u32, row: u32) -> u32 {
        let (major, minor) = if self.row_major { (row, column) } else { (column, row) };
        self.members[3] + matrix * self.matrix_size() + major * self.matrix_stride + minor
    }

    /// The path to each scalar, and its word.
    fn scalars(self) -> Vec<(Vec<u32>, u32)> {
        let [a, b, c, _, s] = self.members;
        let mut all = vec![(vec![0], a)];
        all.extend((0..3).map(|i| (vec![1, i], b + i)));
        all.extend((0..6).map(|i| (vec![2, i / 3, i % 3], c + i * self.float_stride)));
        all.extend((0..12).map(|i| {
            (vec![3, i / 6, i / 3 % 2, i % 3], self.matrix_word(i / 6, i / 3 % 2, i % 3))
        }));
        for (i, start) in [(0, s), (1, s + self.struct_stride)] {
            all.extend([
                (vec![4, i, 0, 0], start),
                (vec![4, i, 0, 1], start + 1),
                (vec![4, i, 1], start + 2),
            ]);
        }
        all
    }

    /// A test in which `%data` points to the source in `class`.
    fn source(self, class: &str, body: &str) -> Test {
        let (types, words) = (self.declarations(), 0..self.size());
        if class == "PhysicalStorageBuffer" {
            let pointer = format!("%data = OpConvertUToPtr %{class}_Data %u64_{}\n", address(0));
            return Test::new(types, pointer + body).buffer(words);
        }
        let test = Test::new(types + &variable("data", class, "Data", 0), body);
        if class == "PushConstant" { test.push(words) } else { test.bind(0, words) }
    }
}

fn in_every_layout_and_class(check: impl Fn(Rules, &str)) {
    for rules in RULES {
        for class in ["StorageBuffer", "Uniform", "PushConstant", "PhysicalStorageBuffer"] {
            println!("{class} with members at {:?}", rules.members);
            check(rules, class);
        }
    }
}

fn spell(path: &[u32], prefix: &str) -> String {
    path.iter().map(|index| format!(" {prefix}{index}")).collect()
}

#[test]
fn each_scalar_is_found_by_a_chain_and_in_a_whole_load() {
    in_every_layout_and_class(|rules, class| {
        let mut body = format!("%whole = get {class} Data %data\n");
        for (path, word) in rules.scalars() {
            body += &format!(
                "show {class} f32 %data{}
                 %part{word} = OpCompositeExtract %f32 %whole{}
                 put f32 %part{word}\n",
                spell(&path, "%u32_"),
                spell(&path, "")
            );
        }
        let expected = |_| rules.scalars().into_iter().flat_map(|(_, word)| [word.into(); 2]);
        rules.source(class, &body).run().reports(expected);
    });
}

#[test]
fn varying_indices_reach_into_matrices_and_nested_arrays() {
    in_every_layout_and_class(|rules, class| {
        let body = format!(
            "%outer = OpUDiv %u32 %lane %u32_3
             %row = OpUMod %u32 %lane %u32_3
             show {class} f32 %data %u32_2 %outer %row
             %matrix = OpAccessChain %{class}_Matrix %data %u32_3 %u32_1
             show {class} f32 %matrix %outer %row
             %column = get {class} f32x3 %matrix %outer
             %last = OpCompositeExtract %f32 %column 2
             put f32 %last"
        );
        rules.source(class, &body).lanes(6).run().reports(|lane| {
            let (outer, row) = (lane as u32 / 3, lane as u32 % 3);
            let in_grid = rules.members[2] + lane as u32 * rules.float_stride;
            [in_grid, rules.matrix_word(1, outer, row), rules.matrix_word(1, outer, 2)]
                .map(u64::from)
        });
    });
}

#[test]
fn a_whole_store_leaves_padding_alone() {
    for rules in RULES {
        let variables = variable("from", "StorageBuffer", "Data", 0)
            + &variable("to", "StorageBuffer", "Data", 1);
        for body in ["%whole = OpLoad %Data %from\nOpStore %to %whole", "OpCopyMemory %to %from"] {
            let mut expected = vec![99; rules.size() as usize];
            let test = Test::new(rules.declarations() + &variables, body)
                .bind(0, 0..rules.size())
                .bind(1, expected.clone());
            rules.scalars().into_iter().for_each(|(_, word)| expected[word as usize] = word);
            test.run().leaves(1, expected);
        }
    }
}

#[test]
fn scalars_of_every_width_touch_only_their_own_bytes() {
    let source: Vec<u8> = (0..80).map(|byte| 3 * byte + 1).collect();
    let words = |bytes: &[u8]| wide(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes));
    for ty in ["u8", "i8", "u16", "i16", "f16", "u32", "f32", "u64", "i64", "f64"] {
        let size = ty[1..].parse::<usize>().unwrap() / 8;
        let element = |index: usize| index * size..(index + 1) * size;
        let mut target = [0xEE; 80];
        (0..5)
            .for_each(|lane| target[element(2 * lane + 1)].copy_from_slice(&source[element(lane)]));
        Test::new(
            array_block("Data", ty, size as u32)
                + &variable("from", "StorageBuffer", "Data", 0)
                + &variable("to", "StorageBuffer", "Data", 1),
            format!(
                "%value = get StorageBuffer {ty} %from %u32_0 %lane
                 put {ty} %value
                 %even = OpIMul %u32 %lane %u32_2
                 %odd = OpIAdd %u32 %even %u32_1
                 set StorageBuffer {ty} %value %to %u32_0 %odd"
            ),
        )
        .lanes(5)
        .bind(0, words(&source))
        .bind(1, words(&[0xEE; 80]))
        .run()
        .reports(|lane| {
            [source[element(lane as usize)]
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))]
        })
        .leaves(1, words(&target));
    }
}
