//! Kernels of the shapes that the JIT has special ways with, at the edges of those ways.

use crate::harness::Test;

const LANES: u32 = 64;

/// A kernel of [`LANES`] invocations with the buffers `x` and `y`, of words.
fn kernel(declarations: &str, body: &str) -> Test {
    let source = format!(
        "#version 460
        #extension GL_EXT_integer_dot_product : require
        #extension GL_EXT_control_flow_attributes : require
        layout(local_size_x = {LANES}) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        layout(binding = 1) buffer Y {{ uint y[]; }};
        {declarations}
        void main() {{ uint id = gl_LocalInvocationID.x; {body} }}"
    );
    let compiled = spirula_glsl::compile("test.comp", source.as_bytes(), &Default::default());
    let module = compiled.and_then(|compiled| compiled.into_spirv()).unwrap();
    let mut text = Vec::new();
    module.disassemble(&mut text, Default::default()).unwrap();
    Test::module(String::from_utf8(text).unwrap())
}

fn scrambled(index: u32) -> u32 {
    (index + 1).wrapping_mul(0x9E37_79B9).rotate_left(13)
}

#[test]
fn sums_of_dot_products_are_exact_however_large_the_bytes_of_a_tile_are() {
    const TERMS: u32 = 12;
    // Whole rows of extreme bytes, so that partial sums get as large as they can.
    let word = |index: u32| match index / TERMS % 4 {
        0 => 0x8080_8080,
        1 => 0x7F7F_7F7F,
        2 => u32::MAX,
        _ => scrambled(index),
    };
    for mask in [0x0F, 0x3F, 0x7F, 0x80, 0xFF].map(|byte: u32| byte * 0x0101_0101) {
        let mut body =
            format!("if (id < {TERMS}) tile[id] = x[id + 2 * {TERMS}] & {mask}u; barrier();");
        let casts = [("int", "int"), ("uint", "uint"), ("int", "uint"), ("uint", "int")];
        for (form, (own, shared)) in casts.into_iter().enumerate() {
            body += &format!(
                "{{ uint sum = id;
                [[unroll]] for (uint i = 0; i < {TERMS}; i++)
                    sum += uint(dotPacked4x8EXT({own}(x[id * {TERMS} + i]), {shared}(tile[i])));
                y[4 * id + {form}] = sum; }}"
            );
        }
        let bytes = |word: u32, cast| {
            word.to_le_bytes()
                .map(|byte| if cast == "int" { i32::from(byte as i8) } else { byte.into() })
        };
        let sums = (0..LANES).flat_map(|id| {
            casts.map(|(own, shared)| {
                let own = (0..TERMS).flat_map(|term| bytes(word(id * TERMS + term), own));
                let products = own.zip(bytes(mask, shared).into_iter().cycle()).map(|(a, b)| a * b);
                id.wrapping_add_signed(products.sum())
            })
        });
        let test = kernel(&format!("shared uint tile[{TERMS}];"), &body);
        test.bind(0, (0..LANES * TERMS).map(word))
            .bind(1, [0; 4 * LANES as usize])
            .run()
            .leaves(1, sums);
    }
}

#[test]
fn rows_a_power_of_two_apart_are_read_right_up_to_the_end_of_their_buffer() {
    const ROW: u32 = 256;
    let body = format!(
        "uint sum = 0; for (uint i = 0; i < {ROW}; i++) sum = 3 * sum + x[id * {ROW} + i]; y[id] = sum;"
    );
    for size in [LANES * ROW, LANES * ROW - 45, 21 * ROW + 7] {
        let read = |index| if index < size { scrambled(index) } else { 0 };
        let sum = |id| {
            (0..ROW).fold(0u32, |sum, at| sum.wrapping_mul(3).wrapping_add(read(id * ROW + at)))
        };
        let test = kernel("", &body).bind(0, (0..size).map(scrambled)).bind(1, [0; LANES as usize]);
        test.run().leaves(1, (0..LANES).map(sum));
    }
}

#[test]
fn rows_that_a_loop_writes_are_read_afresh() {
    const ROW: u32 = 256;
    let body =
        format!("for (uint i = 1; i < {ROW}; i++) x[id * {ROW} + i] += x[id * {ROW} + i - 1];");
    let test = kernel("", &body).bind(0, [1; (LANES * ROW) as usize]);
    test.run().leaves(0, (0..LANES * ROW).map(|index| index % ROW + 1));
}

#[test]
fn a_loop_of_more_sums_than_registers_gives_each_its_own() {
    const SUMS: u32 = 60;
    let body = format!(
        "tile[id] = x[id]; tile[id + {LANES}] = x[id + {LANES}]; barrier();
        uint sums[{SUMS}];
        [[unroll]] for (uint i = 0; i < {SUMS}; i++) sums[i] = i;
        [[dont_unroll]] for (uint k = 0; k < 20; k++)
            [[unroll]] for (uint i = 0; i < {SUMS}; i++) sums[i] += tile[id + k] * tile[i + 2 * k];
        [[unroll]] for (uint i = 0; i < {SUMS}; i++) y[id * {SUMS} + i] = sums[i];"
    );
    let sum = |index: u32| {
        let (id, own) = (index / SUMS, index % SUMS);
        (0..20).fold(own, |sum, k| {
            sum.wrapping_add(scrambled(id + k).wrapping_mul(scrambled(own + 2 * k)))
        })
    };
    let test = kernel(&format!("shared uint tile[2 * {LANES}];"), &body)
        .bind(0, (0..2 * LANES).map(scrambled));
    test.bind(1, [0; (LANES * SUMS) as usize]).run().leaves(1, (0..LANES * SUMS).map(sum));
}

#[test]
fn a_run_of_lanes_may_start_before_its_buffer_and_end_after_it() {
    let push = "layout(push_constant) uniform Push { uint shift, trips; };";
    let once = "y[id - shift] += x[id - shift - 2] + 1;";
    for body in
        [once.to_owned(), format!("[[dont_unroll]] for (uint i = 0; i < trips; i++) {once}")]
    {
        let test =
            kernel(push, &body).push([5, 1]).bind(0, (0..30).map(scrambled)).bind(1, [0; 41]);
        let read =
            |index: u32| index.checked_sub(2).filter(|&index| index < 30).map_or(0, scrambled);
        test.run().leaves(1, (0..41).map(|index| read(index).wrapping_add(1)));
    }
}

#[test]
fn lanes_that_add_to_one_counter_each_get_their_own_place() {
    let takes = |id: &u32| id % 3 != 1;
    let test = kernel("", "if (id % 3 != 1) y[atomicAdd(x[0], id + 1) - 7] = id + 1;");
    let total: u32 = (0..LANES).filter(takes).map(|id| id + 1).sum();
    test.bind(0, [7]).bind(1, vec![0; total as usize]).run().leaves(0, [7 + total]).each(
        |outcome| {
            // In whatever order they came, each claim starts where another ends.
            let (mut place, mut claims) = (0, 0);
            while let Some(&size @ 1..) = outcome.buffers[1].get(place) {
                (place, claims) = (place + size as usize, claims + 1);
            }
            assert_eq!((place, claims), (total as usize, (0..LANES).filter(takes).count()));
        },
    );
}
