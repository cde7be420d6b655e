//! What cooperative matrices do besides multiplying: arithmetic, conversions, element access,
//! reductions and rearrangements.

use super::model::*;
use super::shader::{Shader, subgroups, with_teams};

#[test]
fn arithmetic_is_by_element() {
    let cases = [('C', F32, 7, 9), ('B', F16, 16, 12), ('A', I8, 5, 8), ('C', U32, 8, 8)];
    for ((usage, t, rows, columns), teams) in with_teams(0, cases) {
        let count = teams.count() * rows * columns;
        let a = t.random(count, 1);
        let b = t.random_in((1.0, t.range().1.min(1000.0)), count, 2);
        let results = [
            ("sum", "x + y", zip(&a, &b, |a, b| a + b)),
            ("difference", "x - y", zip(&a, &b, |a, b| a - b)),
            ("product", "x * y", zip(&a, &b, |a, b| a * b)),
            ("quotient", "x / y", zip(&a, &b, |a, b| a / b)),
            ("negated", "-x", map(&a, |a| -a)),
            ("scaled", "x * T(3)", map(&a, |a| a * 3.0)),
            ("offset", "x + M(T(5))", map(&a, |a| a + 5.0)),
            (
                "filled",
                "M(T(TEAM))",
                matrices([teams.count(), rows, columns], |it, _, _| it as f64),
            ),
        ];
        let mut body =
            format!("M x, y; LOAD(x, a, {rows}, {columns}); LOAD(y, b, {rows}, {columns});");
        for (name, value, _) in &results {
            body += &format!("\nSTORE({value}, {name}, {rows}, {columns});");
        }
        let shader = (Shader::new(teams, body).reads("a", t, &a).reads("b", t, &b))
            .declaring(&format!("#define T {t}\n#define M {usage}({t}, {rows}, {columns})"));
        results.iter().fold(shader, |shader, (name, _, all)| shader.writes(name, t, all)).check();
    }
}

#[test]
fn conversions_change_the_type_the_use_or_both() {
    // Accumulators become each of the others.
    let cases = [
        (F32, (-100.0, 100.0), [('C', F16), ('A', BF16), ('B', E4M3), ('C', I8), ('B', F32)]),
        (F16, (0.0, 200.0), [('C', F32), ('A', F16), ('B', F16), ('B', U8), ('C', E5M2)]),
        (I8, I8.range(), [('C', I32), ('B', I16), ('A', F16), ('C', U8), ('B', I8)]),
        (U32, U32.range(), [('C', U8), ('B', U16), ('A', F32), ('C', I64), ('B', I32)]),
        (E4M3, (-100.0, 100.0), [('C', F32), ('B', F16), ('A', BF16), ('C', I32), ('B', E4M3)]),
    ];
    for ((from, range, targets), teams) in with_teams(1, cases) {
        let a = from.random_in(range, teams.count() * 12 * 10, 1);
        let mut body = format!("C({from}, 12, 10) m; LOAD(m, a, 12, 10);");
        for (index, (usage, to)) in targets.iter().enumerate() {
            body += &format!("\nSTORE({usage}({to}, 12, 10)(m), to{index}, 12, 10);");
        }
        let mut shader = Shader::new(teams, body).reads("a", from, &a);
        for (index, (_, to)) in targets.into_iter().enumerate() {
            shader = shader.writes(&format!("to{index}"), to, &a);
        }
        shader.check();
    }
}

#[test]
fn conversions_move_elements_where_the_assignment_depends_on_the_type() {
    for teams in [subgroups(2, 32).on("nvidia"), subgroups(1, 16).on("intel")] {
        let a = I8.random(teams.count() * 16 * 48, 1);
        let body = "A(int8_t, 16, 48) m; LOAD(m, a, 16, 48); STORE(A(float16_t, 16, 48)(m), wide, 16, 48);
                    C(int, 16, 48) n; LOAD(n, c, 16, 48); STORE(B(int8_t, 16, 48)(n), narrow, 16, 48);";
        let shader = Shader::new(teams, body).reads("a", I8, &a).reads("c", I32, &a);
        shader.writes("wide", F16, &a).writes("narrow", I8, &a).check();
    }
}

#[test]
fn casts_keep_the_bits_and_conversions_can_saturate() {
    for (usage, teams) in with_teams(0, ['B', 'C']) {
        let a = F32.random_in((-900.0, 900.0), teams.count() * 48, 1);
        let body = format!(
            "{usage}(float, 8, 6) m; LOAD(m, a, 8, 6);
             STORE(bits(m), cast_bits, 8, 6);
             {usage}(floate4m3_t, 8, 6) small; saturatedConvertEXT(small, m);
             STORE(small, saturated, 8, 6);"
        );
        let cast = format!(
            "spirv_instruction(id = 124) {usage}(uint, 8, 6) bits({usage}(float, 8, 6) m);"
        );
        (Shader::new(teams, body).declaring(&cast).reads("a", F32, &a))
            .writes("cast_bits", U32, &U32.values(&F32.bytes(&a)))
            .writes("saturated", E4M3, &map(&a, |it| it.clamp(-448.0, 448.0)))
            .check();
    }
}

#[test]
fn each_element_has_one_owner_who_knows_its_coordinates() {
    let cases = [
        ('C', 16, 16),
        ('B', 16, 24),
        ('A', 7, 5),
        ('B', 3, 11),
        ('B', 12, 5),
        ('C', 1, 3),
        ('B', 20, 3),
    ];
    for ((usage, rows, columns), teams) in with_teams(0, cases) {
        let shape = [teams.count(), rows, columns];
        let a = I32.random_in((-99.0, 99.0), shape.iter().product(), 1);
        let body = format!(
            "{usage}(int, {rows}, {columns}) m; LOAD(m, a, {rows}, {columns});
             for (int i = 0; i < m.length(); i++) {{
                 uvec2 at = coopMatGetCoordinateEXT(m, i);
                 uint index = (TEAM * {rows} + at.x) * {columns} + at.y;
                 atomicAdd(owners[index], 1);
                 seen[index] = m[i];
                 if (m[i] < 0) m[i] = int(at.x * 100 + at.y);
             }}
             STORE(m, changed, {rows}, {columns});"
        );
        let places = matrices(shape, |_, row, column| (row * 100 + column) as f64);
        (Shader::new(teams, body).reads("a", I32, &a).writes("seen", I32, &a))
            .writes("owners", U32, &vec![1.0; a.len()])
            .writes("changed", I32, &zip(&a, &places, |a, place| if a < 0.0 { place } else { a }))
            .check();
    }
}

/// A kernel cannot know the length, so it may name an element that it then does not use.
#[test]
fn a_literal_index_may_be_past_the_length() {
    let declarations = "
        spirv_instruction(id = 81) float extract(C(float, 4, 4) m, spirv_literal int index);
        spirv_instruction(id = 82) C(float, 4, 4) insert(float x, C(float, 4, 4) m, spirv_literal int index);";
    let body = "C(float, 4, 4) m = insert(5.0, C(float, 4, 4)(3.0), 2);
        m[9] = 7.0;
        sums[ID] = extract(m, 1) + extract(m, 2) + m[9];";
    Shader::new(subgroups(1, 8), body)
        .declaring(declarations)
        .writes("sums", F32, &[3.0; 16])
        .check();
}

#[test]
fn reductions() {
    type Combine = fn(f64, f64) -> f64;
    let (add, max): (Combine, Combine) = (|a, b| a + b, f64::max);
    let cases = [
        ("NV", F32, [16, 16], "a + b", add),
        ("NV", F16, [12, 20], "a > b ? a : b", max),
        ("EXT", I32, [6, 10], "a + b", add),
        ("EXT", U8, [2, 2], "max(a, b)", max),
        ("NV", F16, [10, 6], "a + b", add),
    ];
    for ((suffix, t, [rows, columns], expression, combine), teams) in with_teams(0, cases) {
        let a = t.random(teams.count() * rows * columns, 1);
        let mut body = format!("C({t}, {rows}, {columns}) m; LOAD(m, a, {rows}, {columns});");
        let results = [
            ("Row", [rows, columns]),
            ("Row", [rows, 3]),
            ("Column", [5, columns]),
            ("RowAndColumn", [3, 7]),
            ("2x2", [rows / 2, columns / 2]),
        ];
        for (index, (mode, [rows, columns])) in results.iter().enumerate() {
            body += &format!(
                "\nC({t}, {rows}, {columns}) r{index};
                 coopMatReduce{suffix}(r{index}, m, gl_CooperativeMatrixReduce{mode}{suffix}, combine);
                 STORE(r{index}, to{index}, {rows}, {columns});"
            );
        }
        let function =
            format!("{t} combine(const in {t} a, const in {t} b) {{ return {expression}; }}");
        let mut shader = Shader::new(teams, body).declaring(&function).reads("a", t, &a);
        for (index, (mode, [height, width])) in results.into_iter().enumerate() {
            let reduced = matrices([teams.count(), height, width], |team, row, column| {
                let belongs = |at: &usize| match mode {
                    "Row" => at / columns == row,
                    "Column" => at % columns == column,
                    "2x2" => (at / columns / 2, at % columns / 2) == (row, column),
                    _ => true,
                };
                let all =
                    (0..rows * columns).filter(belongs).map(|at| a[team * rows * columns + at]);
                all.reduce(|a, b| t.round(combine(a, b))).unwrap()
            });
            shader = shader.writes(&format!("to{index}"), t, &reduced);
        }
        shader.check();
    }
}

#[test]
fn per_element_functions_get_coordinates_and_extras() {
    let cases = [("NV", 'C', 16, 16), ("NV", 'B', 24, 5), ("EXT", 'A', 3, 7), ("EXT", 'C', 9, 5)];
    for ((suffix, usage, rows, columns), teams) in with_teams(0, cases) {
        let shape = [teams.count(), rows, columns];
        let [a, b] = [1, 2].map(|seed| I32.random_in((-99.0, 99.0), shape.iter().product(), seed));
        // It must never be called for an element that the matrix does not have.
        let function = format!(
            "int blend(const in uint row, const in uint column, const in int x, const in uint team,
                       const in int y) {{
                 if (row >= {rows} || column >= {columns}) {{ strays[0] = 1; return 0; }}
                 if (row == column) return y;
                 return int(row * 1000 + column * 100 + team) + x * y;
             }}"
        );
        let body = format!(
            "{usage}(int, {rows}, {columns}) x, y;
             LOAD(x, a, {rows}, {columns}); LOAD(y, b, {rows}, {columns});
             coopMatPerElement{suffix}(x, x, blend, TEAM, y);
             STORE(x, blended, {rows}, {columns});"
        );
        let blended = matrices(shape, |team, row, column| {
            let at = (team * rows + row) * columns + column;
            if row == column {
                b[at]
            } else {
                (row * 1000 + column * 100 + team) as f64 + a[at] * b[at]
            }
        });
        (Shader::new(teams, body).declaring(&function).reads("a", I32, &a).reads("b", I32, &b))
            .writes("strays", U32, &[0.0])
            .writes("blended", I32, &blended)
            .check();
    }
}

#[test]
fn transposes() {
    let cases = [
        ("NV", F16, 'B', F16, [16, 16]),
        ("NV", F32, 'B', F16, [24, 10]),
        ("EXT", I32, 'A', I32, [5, 7]),
        ("EXT", F32, 'B', F32, [3, 16]),
    ];
    for ((suffix, from, usage, to, [rows, columns]), teams) in with_teams(0, cases) {
        let a = from.random(teams.count() * rows * columns, 1);
        let body = format!(
            "C({from}, {rows}, {columns}) m; LOAD(m, a, {rows}, {columns});
             {usage}({to}, {columns}, {rows}) t; coopMatTranspose{suffix}(t, m);
             STORE(t, turned, {columns}, {rows});"
        );
        let turned = matrices([teams.count(), columns, rows], |team, row, column| {
            a[(team * rows + column) * columns + row]
        });
        Shader::new(teams, body).reads("a", from, &a).writes("turned", to, &turned).check();
    }
}
