//! Cooperative multiply-add.

use super::model::*;
use super::shader::{Shader, Teams, subgroups, with_teams, workgroup};

/// Stores the value of `call`, which has the matrices `x`, `y` and `z`, as `d`.
fn shader(
    teams: Teams,
    [m, n, k]: [usize; 3],
    [ta, tb, tc]: [Number; 3],
    [a, b, c]: [&[f64]; 3],
    call: &str,
) -> Shader {
    let body = format!(
        "A({ta}, {m}, {k}) x; LOAD(x, a, {m}, {k});
         B({tb}, {k}, {n}) y; LOAD(y, b, {k}, {n});
         C({tc}, {m}, {n}) z; LOAD(z, c, {m}, {n});
         STORE({call}, d, {m}, {n});"
    );
    Shader::new(teams, body).reads("a", ta, a).reads("b", tb, b).reads("c", tc, c)
}

fn operands(teams: Teams, [m, n, k]: [usize; 3], [a, b, c]: [Number; 3]) -> [Vec<f64>; 3] {
    let count = teams.count();
    [a.random(count * m * k, 1), b.random(count * k * n, 2), c.random(count * m * n, 3)]
}

fn check_product(teams: Teams, shape: [usize; 3], types: [Number; 3]) {
    let [a, b, c] = operands(teams, shape, types);
    let sum = if types[2].is_float() && types[2] != F64 { F32 } else { types[2] };
    shader(teams, shape, types, [&a, &b, &c], "coopMatMulAdd(x, y, z)")
        .writes("d", types[2], &products(sum, shape, [&a, &b, &c]))
        .check();
}

#[test]
fn floats_of_every_type() {
    let cases = [
        ([16, 16, 16], [F16, F16, F32]),
        ([16, 24, 20], [F16, F16, F16]),
        ([8, 8, 8], [BF16, BF16, F32]),
        ([16, 8, 16], [BF16, BF16, BF16]),
        ([12, 8, 32], [E4M3, E5M2, F32]),
        ([4, 6, 4], [E5M2, E4M3, F16]),
        ([7, 5, 3], [F32, F32, F32]),
        ([9, 7, 11], [F64, F64, F64]),
        ([13, 19, 10], [F32, F16, F32]),
    ];
    with_teams(0, cases).for_each(|((shape, types), teams)| check_product(teams, shape, types));
}

#[test]
fn shapes_that_do_not_divide_among_the_invocations() {
    let shapes = [[1, 1, 1], [33, 17, 9], [3, 20, 7], [50, 3, 1], [1, 64, 24]];
    with_teams(0, shapes).for_each(|(shape, teams)| check_product(teams, shape, [F16, F16, F32]));
    check_product(workgroup(256, 32), [32, 64, 16], [F16, F16, F32]);
}

#[test]
fn products_do_not_depend_on_the_assignment() {
    check_product(subgroups(2, 32).on("nvidia"), [16, 8, 32], [I8, U8, I32]);
    check_product(subgroups(1, 64).on("amd"), [16, 16, 16], [F16, F16, F32]);
    check_product(subgroups(2, 16).on("mali"), [4, 4, 4], [F32, F32, F32]);
    check_product(workgroup(64, 16).on("intel"), [24, 40, 16], [BF16, F16, F16]);
    // Only A can be shared out equally, and nothing among 24.
    check_product(subgroups(1, 32).on("apple"), [8, 3, 4], [F16, F16, F32]);
    check_product(workgroup(24, 8).on("adreno"), [16, 16, 16], [U8, U8, U32]);
}

#[test]
fn integers_extend_by_their_sign_and_wrap() {
    let cases = [
        ([16, 16, 32], [I8, I8, I32]),
        ([16, 16, 32], [U8, U8, U32]),
        ([8, 8, 8], [I8, U8, I32]),
        ([16, 8, 5], [U8, I8, I32]),
        ([5, 9, 6], [I16, U16, I32]),
        ([8, 4, 16], [I8, I8, I8]),
        ([3, 7, 4], [I32, I32, I32]),
        ([16, 16, 16], [U8, I8, I16]),
    ];
    with_teams(0, cases).for_each(|((shape, types), teams)| check_product(teams, shape, types));
}

#[test]
fn saturation_applies_to_the_addition_of_c() {
    let cases = [[I8, I8, I32], [U8, U8, U32], [I8, U8, I16], [U8, U8, U8], [I8, I8, I8]];
    for (types @ [ta, tb, tc], teams) in with_teams(0, cases) {
        let (shape, count) = ([8, 8, 8], teams.count() * 64);
        // The product alone must not overflow.
        let bound = (tc.range().1 / 8.0).sqrt().floor().min(127.0);
        let small = |ty: Number, seed| ty.random_in((ty.saturate(-bound), bound), count, seed);
        let (a, b) = (small(ta, 1), small(tb, 2));
        let near_an_end = |at| if at < 0.0 { tc.range().0 - at } else { tc.range().1 - at };
        let reach = bound * bound * 3.0;
        let c = map(&I32.random_in((-reach, reach), count, 3), near_an_end);
        let exact = products(I64, shape, [&a, &b, &c]);
        let d = map(&exact, |sum| tc.saturate(sum));
        assert_ne!(d, exact);
        let call = "coopMatMulAdd(x, y, z, gl_MatrixOperandsSaturatingAccumulation)";
        shader(teams, shape, types, [&a, &b, &c], call).writes("d", tc, &d).check();
    }
}

/// GLSL derives the mask from the types, and the result's type from C's. SPIR-V does neither.
#[test]
fn the_mask_and_not_the_type_gives_the_sign() {
    let (teams, shape) = (subgroups(2, 8), [4, 8, 8]);
    let cases = [([I8, I8, I16], 0, [U8, U8, U16]), ([U8, I8, U16], 0b1101, [I8, U8, I16])];
    for (declared @ [ta, tb, tc], mask, meant) in cases {
        let [a, b, c] = operands(teams, shape, meant);
        let instruction = format!(
            "spirv_instruction(id = 4459) C(int, 4, 8) raw(A({ta}, 4, 8) x, B({tb}, 8, 8) y, \
             C({tc}, 4, 8) z, spirv_literal int mask);"
        );
        shader(teams, shape, declared, [&a, &b, &c], &format!("raw(x, y, z, {mask})"))
            .declaring(&instruction)
            .writes("d", I32, &products(I32, shape, [&a, &b, &c]))
            .check();
    }
}

#[test]
fn each_team_takes_its_own_path() {
    for teams in [subgroups(4, 8), workgroup(32, 16)] {
        let (shape, types) = ([8, 8, 8], [F16, F16, F32]);
        let [a, b, c] = operands(teams, shape, types);
        let mut rounds = vec![c.clone()];
        for done in 0..3 {
            rounds.push(products(F32, shape, [&a, &b, &rounds[done]]));
        }
        let d = matrices([teams.count(), 1, 64], |team, _, at| {
            rounds[(team + 1) % 4][team * 64 + at] * if team % 3 == 1 { -1.0 } else { 1.0 }
        });
        let functions = "
            struct Held { uint rounds; C(float, 8, 8) sums[2]; };
            const Held EMPTY = Held(0, C(float, 8, 8)[](C(float, 8, 8)(0.0), C(float, 8, 8)(0.0)));
            B(float16_t, 8, 8) global;
            void advance(A(float16_t, 8, 8) x, inout C(float, 8, 8) sum) {
                sum = coopMatMulAdd(x, global, sum);
            }
            C(float, 8, 8) repeat(A(float16_t, 8, 8) x, B(float16_t, 8, 8) y, C(float, 8, 8) z) {
                Held held = EMPTY;
                held.rounds += (TEAM + 1) % 4;
                held.sums[TEAM % 2] = z + held.sums[1];
                global = y;
                for (uint i = 0; i < held.rounds; i++) advance(x, held.sums[TEAM % 2]);
                if (TEAM % 3 == 1) return -held.sums[TEAM % 2];
                return held.sums[TEAM % 2];
            }";
        shader(teams, shape, types, [&a, &b, &c], "repeat(x, y, z)")
            .declaring(functions)
            .writes("d", F32, &d)
            .check();
    }
}

#[test]
fn products_feed_one_another() {
    let (teams, shape) = (subgroups(2, 32), [16, 16, 16]);
    let [a, b, c] = operands(teams, shape, [F32; 3]);
    let first = products(F32, shape, [&a, &b, &c]);
    let second = products(F32, shape, [&first, &b, &c]);
    let call = "coopMatMulAdd(A(float, 16, 16)(coopMatMulAdd(x, y, z)), \
        B(float, 16, 16)(coopMatMulAdd(A(float, 16, 16)(coopMatMulAdd(x, y, z)), y, z)), z)";
    shader(teams, shape, [F32; 3], [&a, &b, &c], call)
        .writes("d", F32, &products(F32, shape, [&first, &second, &c]))
        .check();
}

/// They have no use, so one value serves as any operand.
#[test]
fn nvidias_first_matrices() {
    for (kind, input, sum) in [("f", F16, F32), ("i", I8, I32), ("u", U8, U32)] {
        let (teams, shape, bits) = (subgroups(2, 32), [16, 16, 16], 8 * input.size());
        let [a, _, c] = operands(teams, shape, [input, input, sum]);
        let turned = matrices([teams.count(), 16, 16], |team, i, j| a[team * 256 + j * 16 + i]);
        let body = format!(
            "{kind}coopmatNV<{bits}, gl_ScopeSubgroup, 16, 16> x, turned;
             {kind}coopmatNV<32, gl_ScopeSubgroup, 16, 16> z;
             coopMatLoadNV(x, a, TEAM * 256, 16, false);
             coopMatLoadNV(turned, a, TEAM * 256, 16, true);
             coopMatLoadNV(z, c, TEAM * 256, 16, false);
             z = coopMatMulAddNV(turned, x, coopMatMulAddNV(x, x, z));
             for (int i = 0; i < z.length(); i++) z[i] *= {sum}(2);
             coopMatStoreNV(z, d, TEAM * 256, 16, false);"
        );
        let d = products(sum, shape, [&turned, &a, &products(sum, shape, [&a, &a, &c])]);
        (Shader::new(teams, body).reads("a", input, &a).reads("c", sum, &c))
            .writes("d", sum, &map(&d, |it| it * 2.0))
            .check();
    }
}
