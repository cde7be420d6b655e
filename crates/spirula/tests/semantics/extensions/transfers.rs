//! Loads and stores of cooperative matrices: layouts, strides and kinds of memory.

use super::model::*;
use super::shader::{Shader, Teams, subgroups, with_teams};

const ROW_MAJOR: usize = 0;
const COLUMN_MAJOR: usize = 1;
const PACKED: usize = 2;
const ROW_BLOCKED: usize = 4202;
const COLUMN_BLOCKED: usize = 4203;

/// The bytes that each team has for its matrix.
const ROOM: usize = 4096;

#[derive(Clone, Copy)]
struct Case {
    usage: char,
    number: Number,
    shape: [usize; 2],
    layout: usize,
    stride: usize,
    /// The type that the pointer has, and its size.
    pointee: Option<(&'static str, usize)>,
}

fn case(usage: char, number: Number, shape: [usize; 2], layout: usize, stride: usize) -> Case {
    Case { usage, number, shape, layout, stride, pointee: None }
}

impl Case {
    fn through(self, pointee: &'static str, size: usize) -> Self {
        Self { pointee: Some((pointee, size)), ..self }
    }

    fn unit(self) -> usize {
        self.pointee.map_or(self.number.size(), |(_, size)| size)
    }

    /// How many bytes after the pointer an element lies.
    fn offset(self, row: usize, column: usize) -> usize {
        let (size, pitch) = (self.number.size(), self.stride * self.unit());
        match self.layout {
            ROW_MAJOR => row * pitch + column * size,
            COLUMN_MAJOR => column * pitch + row * size,
            PACKED => row / (4 / size) * pitch + column * 4 + row % (4 / size) * size,
            _ => {
                let (width, group) = (16 / size, self.stride);
                let block = match self.layout {
                    ROW_BLOCKED => row / 4 * (self.shape[1] / width) + column / width,
                    _ => column / width * (self.shape[0] / 4) + row / 4,
                };
                let byte = row % 4 * 16 + column % width * size;
                block / group * group * 64 + (byte / 4 * group + block % group) * 4 + byte % 4
            }
        }
    }

    /// Loads from `source` in the layout and stores in it to `target`, beside plain matrices.
    /// `around` makes the body from those statements.
    fn shader(self, teams: Teams, around: impl Fn(String) -> String) -> Shader {
        let Self { usage, number, shape: [rows, columns], layout, stride, .. } = self;
        let (shape, size) = ([teams.count(), rows, columns], number.size());
        let place = |team, row, column| (team * ROOM + 16 + self.offset(row, column)) / size;
        let source = number.random(teams.count() * ROOM / size, 1);
        let loaded = matrices(shape, |team, row, column| source[place(team, row, column)]);
        let (plain, before) = (number.random(loaded.len(), 2), number.random(source.len(), 3));
        let mut target = before.clone();
        let places = matrices(shape, |team, row, column| place(team, row, column) as f64);
        places.iter().zip(&plain).for_each(|(&at, &value)| target[at as usize] = value);

        let body = around(format!(
            "{usage}({number}, {rows}, {columns}) m;
             coopMatLoad(m, SOURCE, (START + 16) / {unit}, {stride}, {layout});
             STORE(m, loaded, {rows}, {columns});
             LOAD(m, plain, {rows}, {columns});
             coopMatStore(m, TARGET, (START + 16) / {unit}, {stride}, {layout});",
            unit = self.unit()
        ));
        let declared = self.pointee.map_or(number.to_string(), |(name, _)| name.to_owned());
        (Shader::new(teams, body).reads("source", number, &source).seen_as(&declared))
            .changes("target", number, &before, &target)
            .seen_as(&declared)
            .reads("plain", number, &plain)
            .writes("loaded", number, &loaded)
            .declaring(&format!("#define T {declared}\n#define COUNT {}", ROOM / self.unit()))
    }
}

/// Names the two arrays, and where the team's bytes start in them.
fn on(statements: String, [source, target]: [&str; 2], team: &str) -> String {
    let start = format!("{team} * {ROOM}");
    statements.replace("SOURCE", source).replace("TARGET", target).replace("START", &start)
}

fn check_in_buffers(first: usize, cases: impl IntoIterator<Item = Case>) {
    for (case, teams) in with_teams(first, cases) {
        case.shader(teams, |statements| on(statements, ["source", "target"], "TEAM")).check();
    }
}

#[test]
fn rows_and_columns_with_gaps() {
    let cases = [
        case('A', F16, [16, 16], ROW_MAJOR, 24),
        case('B', F16, [16, 32], COLUMN_MAJOR, 16),
        case('B', I8, [32, 8], ROW_MAJOR, 16),
        case('C', F32, [7, 5], COLUMN_MAJOR, 9),
        case('B', BF16, [12, 7], COLUMN_MAJOR, 13),
        case('A', E4M3, [3, 21], COLUMN_MAJOR, 3),
        case('C', F64, [6, 6], ROW_MAJOR, 7),
    ];
    check_in_buffers(0, cases);
}

#[test]
fn the_stride_counts_elements_of_the_pointer() {
    let cases = [
        case('A', F16, [16, 16], ROW_MAJOR, 3).through("uvec4", 16),
        case('B', I8, [16, 8], COLUMN_MAJOR, 8).through("uint", 4),
        case('C', F32, [8, 4], ROW_MAJOR, 32).through("uint8_t", 1),
        case('B', F16, [8, 8], ROW_MAJOR, 4).through("f16vec4", 8),
        case('C', I32, [4, 8], COLUMN_MAJOR, 16).through("float16_t", 2),
    ];
    check_in_buffers(1, cases);
}

#[test]
fn arms_blocks() {
    let cases = [
        case('A', I8, [16, 16], ROW_BLOCKED, 4),
        case('B', I8, [16, 32], COLUMN_BLOCKED, 4),
        case('A', F16, [8, 24], ROW_BLOCKED, 2),
        case('B', F16, [16, 16], COLUMN_BLOCKED, 2).through("uint", 4),
        case('C', F32, [12, 8], COLUMN_BLOCKED, 1),
    ];
    check_in_buffers(2, cases);
}

#[test]
fn intels_packed_rows() {
    let cases = [
        case('B', I8, [32, 16], PACKED, 64),
        case('B', BF16, [16, 8], PACKED, 24),
        case('B', F32, [8, 8], PACKED, 8),
    ];
    check_in_buffers(0, cases);
}

#[test]
fn shared_memory() {
    let cases = [
        case('A', F16, [16, 16], ROW_MAJOR, 20),
        case('B', F16, [16, 16], COLUMN_MAJOR, 10).through("f16vec2", 4),
        case('C', I8, [5, 16], ROW_MAJOR, 2).through("uvec4", 16),
        case('C', F32, [8, 8], COLUMN_MAJOR, 48).through("uint8_t", 1),
    ];
    for (case, teams) in with_teams(0, cases) {
        let (count, lanes) = (teams.in_workgroup(), teams.workgroup_size);
        let each = format!(
            "for (uint i = gl_LocalInvocationIndex, j = gl_WorkGroupID.x * {count} * COUNT + i;
                  i < {count} * COUNT; i += {lanes}, j += {lanes})"
        );
        let around = |statements| {
            format!(
                "{each} {{ from[i] = source[j]; to[i] = target[j]; }}
                 barrier(); {} barrier();
                 {each} target[j] = to[i];",
                on(statements, ["from", "to"], "LOCAL_TEAM")
            )
        };
        let arrays = format!("shared T from[{count} * COUNT], to[{count} * COUNT];");
        case.shader(teams, around).declaring(&arrays).check();
    }
}

#[test]
fn device_addresses() {
    let cases = [
        case('A', F16, [16, 16], COLUMN_MAJOR, 16),
        case('B', U8, [16, 16], ROW_MAJOR, 2).through("uvec4", 16),
    ];
    for (case, teams) in with_teams(0, cases) {
        let arrays = ["Array(source_address).all", "Array(target_address).all"];
        case.shader(teams, |statements| on(statements, arrays, "TEAM"))
            .declaring("layout(buffer_reference, scalar) buffer Array { T all[]; };")
            .check();
    }
}

#[test]
fn constants_give_the_type_and_the_layout_and_a_stride_of_zero_repeats() {
    let (teams, source) = (subgroups(2, 8), F32.random(6, 1));
    let body = "coopmat<float, MATRIX_SCOPE, ROWS, ROWS / 2 + 1, USE> m;
        coopMatLoad(m, source, 0, 0, LAYOUT);
        STORE(m, loaded, 6, 4);";
    let constants = "layout(constant_id = 0) const int MATRIX_SCOPE = 2;
        layout(constant_id = 1) const int ROWS = 2;
        layout(constant_id = 2) const int USE = 0;
        layout(constant_id = 3) const int LAYOUT = 0;";
    (Shader::new(teams, body).declaring(constants).constants(&[3, 6, 1, COLUMN_MAJOR]))
        .reads("source", F32, &source)
        .writes("loaded", F32, &matrices([teams.count(), 6, 4], |_, row, _| source[row]))
        .check();
}

#[test]
fn elements_outside_the_buffer_are_zero_and_are_not_stored() {
    let source = F32.random(40, 1);
    let body = "C(float, 8, 8) m;
        coopMatLoad(m, source, 0, 8, 0);
        STORE(m, loaded, 8, 8);
        if (TEAM == 0) coopMatStore(m, target, 0, 8, 0);";
    let loaded = matrices([2, 1, 64], |_, _, at| source.get(at).copied().unwrap_or(0.0));
    (Shader::new(subgroups(1, 16), body).reads("source", F32, &source))
        .writes("target", F32, &source[..21])
        .writes("loaded", F32, &loaded)
        .check();
}
