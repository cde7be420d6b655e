//! NVIDIA's tensor layouts, views and decode functions.

use super::model::*;
use super::shader::{Shader, Teams, subgroups, with_teams};

const UNDEFINED: usize = 0;
const CONSTANT: usize = 1;
const EDGE: usize = 2;
const REPEAT: usize = 3;
const MIRROR: usize = 4;

/// Each team's tensor starts at a multiple of this many components.
const ROOM: usize = 1024;

/// The state of a layout, and GLSL that makes it.
#[derive(Clone, Default)]
struct Layout {
    glsl: String,
    mode: usize,
    blocks: Vec<i64>,
    dimensions: Vec<i64>,
    strides: Vec<i64>,
    offsets: Vec<i64>,
    spans: Vec<i64>,
    clamp_bits: u32,
}

#[derive(Clone, Default)]
struct View {
    glsl: String,
    permutation: Vec<usize>,
    /// Its own dimensions and strides.
    own: Option<[Vec<i64>; 2]>,
    /// The first row, the count of rows, the first column and the count of columns.
    clip: [i64; 4],
}

enum Element {
    Clipped,
    Outside,
    At { index: usize, block: Vec<i64>, inside: Vec<i64> },
}

/// `N` makes a number a constant in some kernels, and a value from memory in others.
fn call(function: &str, object: &str, numbers: &[i64]) -> String {
    let numbers: String = numbers.iter().map(|number| format!(", N({number})")).collect();
    format!("{function}({object}{numbers})")
}

fn dense(dimensions: &[i64]) -> Vec<i64> {
    (0..dimensions.len()).map(|axis| dimensions[axis + 1..].iter().product()).collect()
}

fn dot(left: &[i64], right: &[i64]) -> i64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn tensor(mode: usize, dimensions: &[i64]) -> Layout {
    Layout::new(mode, dimensions.len()).dimensions(dimensions)
}

impl Layout {
    fn new(mode: usize, rank: usize) -> Self {
        let glsl = format!("createTensorLayoutNV({rank}, {mode})");
        Self { glsl, mode, blocks: vec![1; rank], ..Self::default() }
    }

    fn blocks(self, sizes: &[i64]) -> Self {
        let glsl = call("setTensorLayoutBlockSizeNV", &self.glsl, sizes);
        Self { glsl, blocks: sizes.to_vec(), ..self }
    }

    fn dimensions(self, sizes: &[i64]) -> Self {
        let counts = sizes.iter().zip(&self.blocks).map(|(size, block)| (size + block - 1) / block);
        Self {
            glsl: call("setTensorLayoutDimensionNV", &self.glsl, sizes),
            strides: dense(&Vec::from_iter(counts)),
            offsets: vec![0; sizes.len()],
            dimensions: sizes.to_vec(),
            spans: sizes.to_vec(),
            ..self
        }
    }

    fn strides(self, strides: &[i64]) -> Self {
        let glsl = call("setTensorLayoutStrideNV", &self.glsl, strides);
        Self { glsl, strides: strides.to_vec(), ..self }
    }

    /// An offset and a span for each dimension.
    fn slice(mut self, pairs: &[i64]) -> Self {
        self.glsl = call("sliceTensorLayoutNV", &self.glsl, pairs);
        for (axis, pair) in pairs.chunks(2).enumerate() {
            self.offsets[axis] += pair[0];
            self.spans[axis] = pair[1];
        }
        self
    }

    fn clamp_to(self, clamp_bits: u32) -> Self {
        let glsl = call("setTensorLayoutClampValueNV", &self.glsl, &[clamp_bits.into()]);
        Self { glsl, clamp_bits, ..self }
    }

    fn element(&self, in_span: i64, is_store: bool) -> Element {
        let (mut block, mut inside) = (Vec::new(), Vec::new());
        for (axis, step) in dense(&self.spans).into_iter().enumerate() {
            let (at, size) =
                (in_span / step % self.spans[axis] + self.offsets[axis], self.dimensions[axis]);
            let at = match self.mode {
                _ if (0..size).contains(&at) => at,
                UNDEFINED => panic!("the test leaves its tensor"),
                _ if is_store => return Element::Outside,
                EDGE => at.clamp(0, size - 1),
                REPEAT => at.rem_euclid(size),
                MIRROR => size - 1 - (at.rem_euclid(2 * size - 2) - (size - 1)).abs(),
                _ => return Element::Outside,
            };
            block.push(at / self.blocks[axis]);
            inside.push(at % self.blocks[axis]);
        }
        Element::At { index: dot(&block, &self.strides) as usize, block, inside }
    }
}

fn view(permutation: &[usize], dimensions: Option<&[i64]>) -> View {
    let order: String = permutation.iter().map(|axis| format!(", {axis}")).collect();
    let glsl =
        format!("createTensorViewNV({}, {}{order})", permutation.len(), dimensions.is_some());
    View {
        glsl: dimensions.map_or(glsl.clone(), |all| call("setTensorViewDimensionsNV", &glsl, all)),
        permutation: permutation.to_vec(),
        own: dimensions.map(|all| [all.to_vec(), dense(all)]),
        clip: [0, u32::MAX.into(), 0, u32::MAX.into()],
    }
}

impl View {
    fn strides(mut self, strides: &[i64]) -> Self {
        self.own.as_mut().unwrap()[1] = strides.to_vec();
        Self { glsl: call("setTensorViewStrideNV", &self.glsl, strides), ..self }
    }

    fn clip(self, clip: [i64; 4]) -> Self {
        Self { glsl: call("setTensorViewClipNV", &self.glsl, &clip), clip, ..self }
    }

    fn index(&self, layout: &Layout, [row, column, columns]: [i64; 3]) -> Option<i64> {
        let [top, height, left, width] = self.clip;
        if !(top..top + height).contains(&row) || !(left..left + width).contains(&column) {
            return None;
        }
        let mut index = (row - top) * columns.min(width) + column - left;
        let [dimensions, strides] =
            self.own.clone().unwrap_or_else(|| [layout.spans.clone(), dense(&layout.spans)]);
        let mut coordinates = vec![0; dimensions.len()];
        for &axis in self.permutation.iter().rev() {
            (coordinates[axis], index) = (index % dimensions[axis], index / dimensions[axis]);
        }
        Some(dot(&coordinates, &strides))
    }
}

struct Case(char, Number, [usize; 2], Layout, Option<View>);

impl Case {
    fn element(&self, row: usize, column: usize, is_store: bool) -> Element {
        let Self(_, _, [_, columns], layout, view) = self;
        let index = match view {
            Some(view) => view.index(layout, [row, column, *columns].map(|it| it as i64)),
            None => Some((row * columns + column) as i64),
        };
        index.map_or(Element::Clipped, |index| layout.element(index, is_store))
    }

    fn operands(&self) -> String {
        let view = self.4.as_ref().map_or(String::new(), |view| format!(", {}", view.glsl));
        format!("{}{view}", self.3.glsl)
    }

    /// Stores `plain` if `store` says how, and loads over it. `read` gives what a team finds.
    fn shader(
        &self,
        teams: Teams,
        is_constant: bool,
        [store, load]: [&str; 2],
        read: impl Fn(usize, usize, &[i64], &[i64]) -> f64,
    ) -> Shader {
        let &Self(usage, t, [rows, columns], ref layout, _) = self;
        let plain = self.plain(teams);
        let loaded = matrices([teams.count(), rows, columns], |team, row, column| {
            match self.element(row, column, false) {
                Element::Clipped => plain[(team * rows + row) * columns + column],
                Element::Outside => t.values(&layout.clamp_bits.to_le_bytes())[0],
                Element::At { index, block, inside } => read(team, index, &block, &inside),
            }
        });
        let body = format!(
            "{usage}({t}, {rows}, {columns}) m; LOAD(m, plain, {rows}, {columns});
             {store}\n{load}\nSTORE(m, loaded, {rows}, {columns});"
        );
        let number = if is_constant { "uint(x)" } else { "(uint(x) + zero[0])" };
        (Shader::new(teams, body).declaring(&format!("#define N(x) {number}")))
            .reads("zero", U32, &[0.0])
            .reads("plain", t, &plain)
            .writes("loaded", t, &loaded)
    }

    fn plain(&self, teams: Teams) -> Vec<f64> {
        self.1.random(teams.count() * self.2[0] * self.2[1], 1)
    }
}

/// Loads and stores. Every second case has its numbers only at run time, and a pointer to words.
fn check(first: usize, cases: impl IntoIterator<Item = Case>) {
    for (index, (case, teams)) in with_teams(first, cases).enumerate() {
        let (&Case(_, t, [rows, columns], ..), is_constant) = (&case, index % 2 == 0);
        let [source, before] = [2, 3].map(|seed| t.random(teams.count() * ROOM, seed));
        let mut target = before.clone();
        for (at, value) in case.plain(teams).into_iter().enumerate() {
            if let Element::At { index, .. } = case.element(at / columns % rows, at % columns, true)
            {
                target[at / (rows * columns) * ROOM + index] = value;
            }
        }
        let (pointee, room) =
            if is_constant { (t.to_string(), ROOM) } else { ("uint".into(), ROOM * t.size() / 4) };
        let store = format!("coopMatStoreTensorNV(m, target, TEAM * {room}, {});", case.operands());
        let load = format!("coopMatLoadTensorNV(m, source, TEAM * {room}, {});", case.operands());
        case.shader(teams, is_constant, [&store, &load], |team, at, _, _| source[team * ROOM + at])
            .reads("source", t, &source)
            .seen_as(&pointee)
            .changes("target", t, &before, &target)
            .seen_as(&pointee)
            .check();
    }
}

#[test]
fn slices_of_every_rank() {
    let inside = |dimensions| tensor(UNDEFINED, dimensions);
    let twice = inside(&[20, 30]).strides(&[40, 1]).slice(&[1, 18, 9, 20]).slice(&[2, 16, -4, 16]);
    let reset = inside(&[9, 9]).strides(&[50, 2]).slice(&[3, 2, 3, 2]).dimensions(&[7, 5]);
    let cases = [
        Case('A', F16, [16, 16], twice.clone(), None),
        Case('B', F16, [16, 16], twice, None),
        Case('C', F32, [5, 7], reset, None),
        Case('B', I8, [8, 6], inside(&[100]).slice(&[13, 48]), None),
        Case('C', U32, [6, 8], inside(&[4, 5, 9]).slice(&[1, 3, 0, 4, 5, 4]), None),
        Case(
            'A',
            BF16,
            [4, 12],
            inside(&[3, 2, 4, 3, 3]).slice(&[1, 2, 0, 2, 1, 3, 0, 2, 1, 2]),
            None,
        ),
        Case('C', F32, [8, 8], inside(&[8, 8]).strides(&[30, 3]), None),
    ];
    check(0, cases);
}

#[test]
fn clamp_modes() {
    let around = |mode| tensor(mode, &[4, 3]).slice(&[-7, 16, -5, 16]);
    let ragged = tensor(CONSTANT, &[20, 21]).slice(&[16, 8, 8, 16]);
    let cases = [
        Case('A', F16, [16, 16], around(CONSTANT).clamp_to(0x1234_c500), None),
        Case('C', F32, [16, 16], around(CONSTANT).clamp_to(0xff80_0000), None),
        Case('B', I8, [8, 16], ragged.clone().clamp_to(0x1fe), None),
        Case('B', F16, [8, 16], ragged, None),
        Case('B', F16, [16, 16], around(EDGE), None),
        Case('C', I32, [16, 16], around(EDGE), None),
        Case('A', U8, [16, 16], around(REPEAT), None),
        Case('B', F32, [16, 16], around(REPEAT), None),
        Case('C', F16, [16, 16], around(MIRROR), None),
        Case('B', F16, [8, 9], tensor(MIRROR, &[2, 5, 3]).slice(&[-1, 4, 3, 3, -2, 6]), None),
    ];
    check(0, cases);
}

#[test]
fn views_clip_and_permute() {
    let region = || tensor(CONSTANT, &[20, 24]).slice(&[8, 16, 3, 8]).clamp_to(0x3c00);
    let (straight, turned) = (view(&[0, 1], None), view(&[1, 0], None));
    let space_to_depth = view(&[0, 2, 1, 3, 4], Some(&[2, 2, 3, 2, 2]));
    let spread = view(&[1, 0], Some(&[5, 4])).strides(&[11, 2]);
    let cases = [
        Case('B', F16, [8, 16], region(), Some(turned.clone())),
        Case('A', F16, [8, 16], region(), Some(turned.clone())),
        Case('C', F16, [16, 12], region(), Some(straight.clone().clip([2, 11, 3, 8]))),
        Case('B', F16, [16, 16], region(), Some(turned.clip([1, 6, 2, 9]))),
        Case('C', F32, [6, 8], tensor(UNDEFINED, &[4, 6, 2]), Some(space_to_depth)),
        Case('A', I32, [6, 4], tensor(UNDEFINED, &[2, 3, 4]), Some(view(&[2, 0, 1], None))),
        Case('C', U8, [4, 5], tensor(EDGE, &[7, 6]).slice(&[0, 8, 0, 7]), Some(spread)),
        Case('C', F32, [8, 8], region(), Some(straight.clip([0, 5, 0, 100]))),
    ];
    check(1, cases);
}

/// Blocks of 18 bytes: a scale and 16 integers. The coordinates of the block count too.
fn decoders(t: Number, width: usize) -> String {
    let parameters = "const in Block b, const in uint block[2], const in uint inside[2]";
    let components =
        (0..width).map(|at| format!("one(b, block, uint[](inside[0], inside[1] + {at}))"));
    format!(
        "layout(buffer_reference, std430, buffer_reference_align = 2) buffer Block {{
             int16_t scale; int8_t q[16];
         }};
         {t} one({parameters}) {{
             return {t}((b.scale & 7) * b.q[inside[0] * 8 + inside[1]] + int(block[0] * 5 + block[1]));
         }}
         vector<{t}, {width}> several({parameters}) {{
             if (inside[1] % {width} != 0) zero[0] = 1;
             return vector<{t}, {width}>({});
         }}",
        Vec::from_iter(components).join(", ")
    )
}

#[test]
fn decode_functions() {
    let blocked = |mode, size| Layout::new(mode, 2).blocks(size).dimensions(&[12, 44]);
    let (rows, turned) = (blocked(UNDEFINED, &[1, 16]), Some(view(&[1, 0], None)));
    let ragged = blocked(CONSTANT, &[2, 8]).slice(&[-1, 16, 32, 16]).clamp_to(0x4200);
    let clipped = Some(view(&[0, 1], None).clip([1, 5, 3, 16]));
    let cases = [
        (Case('A', F16, [8, 32], rows.clone().slice(&[2, 8, 0, 32]), None), None),
        (Case('B', F32, [16, 16], ragged.clone(), turned.clone()), None),
        (Case('A', F16, [8, 32], rows.clone().slice(&[2, 8, 8, 32]), None), Some(4)),
        (Case('B', F16, [16, 8], rows.clone().slice(&[4, 8, 16, 16]), turned), Some(8)),
        (Case('C', I32, [5, 7], rows.clone().slice(&[1, 5, 13, 7]), None), Some(2)),
        (Case('A', F16, [16, 16], ragged, None), Some(8)),
        (Case('C', F32, [8, 24], rows.strides(&[4, 1]).slice(&[0, 5, 2, 16]), clipped), Some(4)),
        (Case('A', F16, [8, 16], blocked(MIRROR, &[2, 8]).slice(&[8, 8, 36, 16]), None), Some(4)),
    ];
    for (index, ((case, width), teams)) in with_teams(0, cases).enumerate() {
        let bytes = U8.random(teams.count() * ROOM, 2);
        let read = |team: usize, at: usize, block: &[i64], inside: &[i64]| {
            let bytes = U8.bytes(&bytes[team * ROOM + at * 18..][..18]);
            let q = I8.values(&bytes[2..])[(inside[0] * 8 + inside[1]) as usize];
            f64::from(bytes[0] & 7) * q + (block[0] * 5 + block[1]) as f64
        };
        let array = if index % 3 == 2 { "Bytes(source_address).all" } else { "source" };
        let functions = if width.is_some() { "one, several" } else { "one" };
        let load = format!(
            "coopMatLoadTensorNV(m, {array}, TEAM * {ROOM}, {}, {functions});",
            case.operands()
        );
        case.shader(teams, index % 2 == 0, ["", &load], read)
            .declaring("layout(buffer_reference) buffer Bytes { uint8_t all[]; };")
            .declaring(&decoders(case.1, width.unwrap_or(2)))
            .reads("source", U8, &bytes)
            .check();
    }
}

#[test]
fn a_block_of_only_a_runtime_array_is_at_the_base() {
    let teams = subgroups(1, 8);
    let source = F32.random(teams.count() * 32, 1);
    let body = "C(float, 4, 8) m;
        tensorLayoutNV<2> rows = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 4, 8);
        coopMatLoadTensorNV(m, source, TEAM * 32, rows, pick);
        STORE(m, copy, 4, 8);";
    let decoder = "layout(buffer_reference, buffer_reference_align = 4) buffer All { float x[]; };
        float pick(const in All all, const in uint block[2], const in uint inside[2]) {
            return all.x[block[0] * 8 + block[1]];
        }";
    (Shader::new(teams, body).declaring(decoder).reads("source", F32, &source))
        .writes("copy", F32, &source)
        .check();
}
