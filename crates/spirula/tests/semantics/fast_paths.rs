//! Kernels of the shapes that the JIT has special ways with, at the edges of those ways.

use spirula_glsl::{Options, Target};

use crate::harness::{Test, address, wide};

const LANES: u32 = 64;

/// A kernel of [`LANES`] invocations with the buffers `x` and `y`, of words.
fn kernel(declarations: &str, body: &str) -> Test {
    let source = format!(
        "#version 460
        #extension GL_EXT_integer_dot_product : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_control_flow_attributes : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_KHR_shader_subgroup_shuffle : require
        layout(local_size_x = {LANES}) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        layout(binding = 1) buffer Y {{ uint y[]; }};
        {declarations}
        void main() {{ uint id = gl_LocalInvocationID.x; {body} }}"
    );
    let options = Options { target: Target::vulkan(1), ..Options::default() };
    let compiled = spirula_glsl::compile("test.comp", source.as_bytes(), &options);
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
fn lanes_that_go_on_in_the_rows_of_earlier_lanes_read_their_own_part() {
    const ROW: u32 = 256;
    const STEP: u32 = 8;
    // Several lanes to a row with a word each, and a row to many lanes in each of two loads.
    for (rows, loads) in [(4, 1), (8, 1), (16, 1), (2, 2)] {
        let place = move |id: u32, load| match loads {
            1 => id % rows * ROW + id % 32 / rows,
            _ => (id % 32 / 16 + 2 * load) * ROW + id % 16,
        };
        let index = match loads {
            1 => format!("id % {rows} * {ROW} + id % 32 / {rows}"),
            _ => format!("(id % 32 / 16 + 2 * load) * {ROW} + id % 16"),
        };
        let body = format!(
            "uint sum = 0;
            for (uint i = 0; i < {ROW}; i += {STEP})
                [[unroll]] for (uint load = 0; load < {loads}; load++) sum = 3 * sum + x[{index} + i];
            y[id] = subgroupShuffleXor(sum, 1);"
        );
        for size in [17 * ROW, rows * loads * ROW - 3] {
            let read = |index| if index < size { scrambled(index) } else { 0 };
            let sum = |id: u32| {
                let trips = (0..ROW).step_by(STEP as usize);
                let places = trips.flat_map(|at| (0..loads).map(move |it| place(id ^ 1, it) + at));
                places.fold(0u32, |sum, at| sum.wrapping_mul(3).wrapping_add(read(at)))
            };
            let test = kernel("", &body).subgroup_size(32).bind(0, (0..size).map(scrambled));
            test.bind(1, [0; LANES as usize]).run().leaves(1, (0..LANES).map(sum));
        }
    }
}

#[test]
fn many_lanes_of_one_value_are_each_broadcast_as_they_are_in_that_trip() {
    let body = "uint own = x[id];
        [[dont_unroll]] for (uint trip = 0; trip < 3; trip++) {
            uint sum = id;
            bool is_odd = (own & 1) != 0;
            uint64_t doubled = 2ul * own;
            [[unroll]] for (uint k = 0; k < 16; k++) {
                uint lane = (id & 16) + k;
                sum = 3 * sum + subgroupShuffle(own, lane) + uint(subgroupShuffle(is_odd, lane))
                    + uint(subgroupShuffle(doubled, lane) >> 32);
            }
            own = sum;
        }
        y[id] = own;";
    let trip = |own: Vec<u32>, _| {
        let add = |sum: u32, &it: &u32| {
            sum.wrapping_mul(3).wrapping_add(it).wrapping_add((it & 1) + (it >> 31))
        };
        (0..LANES).map(|id| own[id as usize & !15..][..16].iter().fold(id, add)).collect()
    };
    let start: Vec<u32> = (0..LANES).map(scrambled).collect();
    let test = kernel("#extension GL_EXT_shader_subgroup_extended_types_int64 : require", body);
    let test = test.subgroup_size(32).bind(0, start.clone()).bind(1, [0; LANES as usize]);
    test.run().leaves(1, (0..3).fold(start, trip));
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

#[test]
fn a_tile_that_atomics_fill_may_hold_any_bytes() {
    let body = "tile[id] = 0; barrier(); atomicOr(tile[id], x[id]); barrier();
        y[id] = dotPacked4x8EXT(int(tile[id ^ 1]), int(x[id]));";
    let test = kernel(&format!("shared uint tile[{LANES}];"), body);
    test.bind(0, [0x8080_8080; LANES as usize])
        .bind(1, [0; LANES as usize])
        .run()
        .leaves(1, [4 << 14; LANES as usize]);
}

#[test]
fn a_loop_may_shift_a_wider_constant_by_its_counter() {
    let body = "uint trips = 0; for (uint i = 0; 0x4000000000000003ul >> i != 0ul; i++) trips++; y[0] = trips;";
    kernel("", body).bind(1, [0]).run().leaves(0, [63]);
}

#[test]
fn a_lane_whose_address_runs_into_the_next_buffer_reads_that_buffer() {
    let declarations = "layout(buffer_reference) buffer Words { uint at[]; };
        layout(push_constant) uniform Push { uint64_t start; };";
    let body = "Words words = Words(start + x[id / 2] + uint64_t(id & 1) * 0x7FFFFFF8ul);
        y[id] = words.at[(id & 1) * 0x1FFFFFFEu];";
    let test = kernel(declarations, body)
        .buffer([1, 2, 3, 4, 5])
        .buffer([6])
        .push(wide([address(0) + 16]));
    let test = test.bind(0, [0; LANES as usize]).bind(1, [0; LANES as usize]);
    test.run().leaves(3, (0..LANES).map(|id| 5 + id % 2));
}

#[test]
fn halves_at_odd_addresses_are_gathered_whole() {
    let declarations = "layout(binding = 2) buffer Halves { uint16_t halves[]; };";
    let test =
        kernel(declarations, "y[id] = halves[x[id]];").bind(0, (0..LANES).map(|id| id * 3 % 7));
    let test = test
        .bind(1, [0; LANES as usize])
        .buffer((0..4).map(|word| 0x0302_0100 + word * 0x0404_0404));
    test.view(2, 1..15).run().leaves(1, (0..LANES).map(|id| 0x0201 + id * 3 % 7 * 0x0202));
}

#[test]
fn a_constant_table_is_read_inside_its_bounds_and_a_changed_one_as_it_is_then() {
    let entries = (0..40).map(|index| format!("uvec2({index}, {}u)", scrambled(index)));
    let declarations =
        format!("const uvec2 table[40] = uvec2[]({});", Vec::from_iter(entries).join(", "));
    let body = "uvec2 own[40] = table; if (id < 20) own[id].y = 7; y[id] = table[x[id]].y + own[id % 40].y;";
    let test = kernel(&declarations, body).bind(0, (0..LANES).rev()).bind(1, [0; LANES as usize]);
    let entry = |index| if index < 40 { scrambled(index) } else { 0 };
    let sum = |id| entry(LANES - 1 - id).wrapping_add(if id < 20 { 7 } else { entry(id % 40) });
    test.run().leaves(1, (0..LANES).map(sum));
}

#[test]
fn halves_that_lanes_share_keep_their_values_as_floats() {
    const HALVES: u32 = 150;
    // From 1024 on, a half steps by one.
    let halves = (0..HALVES / 2).map(|word| (0x6400 + 2 * word) * 0x1_0001 + 0x1_0000);
    for (row, members) in
        [("0", 8), ("id / 4 * 9", 4), ("id % 4 * 10", 2), ("id / 2 * 5", 8), ("id / 8", 1)]
    {
        let term = |member| format!("uint(float(h[{row} + {member}])) * {}", member + 1);
        let body = format!("y[id] = {};", Vec::from_iter((0..members).map(term)).join(" + "));
        let expected = |id: u32| {
            let first = match row {
                "0" => 0,
                "id / 4 * 9" => id / 4 * 9,
                "id % 4 * 10" => id % 4 * 10,
                "id / 2 * 5" => id / 2 * 5,
                _ => id / 8,
            };
            let inside = (0..members).filter(|member| first + member < HALVES);
            inside.map(|member| (1024 + first + member) * (member + 1)).sum()
        };
        kernel("layout(binding = 0) buffer H { float16_t h[]; };", &body)
            .bind(0, halves.clone())
            .bind(1, [0; LANES as usize])
            .run()
            .leaves(1, (0..LANES).map(expected));
    }
}

#[test]
fn a_large_kernel_combines_whole_subgroups_whichever_invocations_are_there() {
    const ROUNDS: u32 = 300;
    let body = format!(
        "uint own = x[id]; [[unroll]] for (uint i = 0; i < {ROUNDS}; i++) own = own * 3 + i ^ own >> 7;
        if (id % 32 >= 8 && id % 3 != 0) y[id] = subgroupAdd(own) + subgroupExclusiveMax(own >> 1)
            + subgroupBallot(id % 2 == 0).x + subgroupShuffle(own, 11 + id / 32 * 3);"
    );
    let own = |id| {
        (0..ROUNDS).fold(scrambled(id), |own, i| own.wrapping_mul(3).wrapping_add(i) ^ own >> 7)
    };
    let is_active = |id: &u32| id % 32 >= 8 && !id.is_multiple_of(3);
    let expected = |id: u32| {
        let first = id / 32 * 32;
        let active = || (first..first + 32).filter(is_active);
        let most = active().filter(|&other| other < id).map(|other| own(other) >> 1).max();
        let votes = active().filter(|other| other % 2 == 0).map(|other| 1 << (other % 32)).sum();
        let terms = [most.unwrap_or(0), votes, own(first + 11 + id / 32 * 3)];
        if is_active(&id) { active().map(own).chain(terms).fold(0, u32::wrapping_add) } else { 0 }
    };
    kernel("", &body)
        .bind(0, (0..LANES).map(scrambled))
        .bind(1, [0; LANES as usize])
        .run()
        .leaves(1, (0..LANES).map(expected));
}

#[test]
fn halves_of_blocks_that_are_out_of_step_are_packed_and_widened_as_they_lie() {
    // The buffer ends inside the last block, whose other halves then read as zero.
    const HALVES: u32 = 17 * 15 + 7;
    let half = |index: u32| {
        if index < HALVES { scrambled(index / 2) >> (index % 2 * 16) & 0xFFFF } else { 0 }
    };
    let body = "uint at = id / 4 * 17 + 1 + id % 4 * 4;
        u16vec4 q = u16vec4(h[at], h[at + 1], h[at + 2], h[at + 3]);
        y[6 * id] = pack32(q.xy);
        y[6 * id + 1] = pack32(q.wz);
        y[6 * id + 2] = pack32(q.yz);
        y[6 * id + 3] = uint(int(int16_t(q.y)));
        y[6 * id + 4] = uint(int(int8_t(q.z >> 8))) + uint(uint8_t(q.w >> 4));
        y[6 * id + 5] = uint(uint64_t(pack32(q.zw)) << 32) | uint(q.x << 12);";
    let expected = |id: u32| {
        let [x, y, z, w] = [0, 1, 2, 3].map(|step| half(id / 4 * 17 + 1 + id % 4 * 4 + step));
        let bytes = ((z >> 8) as i8 as u32).wrapping_add(w >> 4 & 0xFF);
        [x | y << 16, w | z << 16, y | z << 16, y as i16 as u32, bytes, x << 12 & 0xFFFF]
    };
    kernel("layout(binding = 0) buffer H { uint16_t h[]; };", body)
        .bind(0, (0..HALVES / 2).map(scrambled))
        .bind(1, [0; 6 * LANES as usize])
        .run()
        .leaves(1, (0..LANES).flat_map(expected));
}
