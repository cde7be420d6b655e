//! Vectors of one component, and of more than four.

use super::model::*;
use super::shader::{Shader, Teams, subgroups};

const TEAMS: Teams = subgroups(2, 8);
const COUNT: usize = 32;

/// The values are whole, so that sums are exact in any order.
#[test]
fn instructions_take_any_length() {
    for (length, is_constant) in [(1, true), (5, true), (19, false), (3, false)] {
        let [a, b] = [1, 2].map(|seed| I8.random(COUNT * length, seed));
        let body = "#define V(T) vector<T, LENGTH>
            V(float) x, y;
            for (int i = 0; i < x.length(); i++) { x[i] = a[ID * LENGTH + i]; y[i] = b[ID * LENGTH + i]; }
            V(float) mixed = mix(abs(x) * 2.0, fma(x, y, V(float)(1.0)), lessThan(x, y));
            V(int) bits = bitCount(V(int)(x)) + (V(int)(y) >> 2);
            for (int i = 0; i < LENGTH; i++) { floats[ID * LENGTH + i] = mixed[i]; integers[ID * LENGTH + i] = bits[i]; }
            facts[ID] = vec4(dot(x, y), x[ID % LENGTH], any(greaterThan(x, V(float)(100.0))),
                             all(greaterThan(x, V(float)(-100.0))));";
        let declaration = match is_constant {
            true => format!("const int LENGTH = {length};"),
            false => "layout(constant_id = 0) const int LENGTH = 6;".to_owned(),
        };
        let dots = products(F32, [1, 1, length], [&a, &b, &[0.0; COUNT]]);
        let facts = matrices([COUNT, 1, 4], |id, _, which| {
            let x = &a[id * length..][..length];
            let (any, all) = (x.iter().any(|&it| it > 100.0), x.iter().all(|&it| it > -100.0));
            [dots[id], x[id % length], any.into(), all.into()][which]
        });
        let bits = |a: f64, b: f64| f64::from((a as i32).count_ones() as i32 + (b as i32 >> 2));
        let constants = Vec::from_iter((!is_constant).then_some(length));
        (Shader::new(TEAMS, body).declaring(&declaration).constants(&constants))
            .reads("a", F32, &a)
            .reads("b", F32, &b)
            .writes(
                "floats",
                F32,
                &zip(&a, &b, |a, b| if a < b { a * b + 1.0 } else { a.abs() * 2.0 }),
            )
            .writes("integers", I32, &zip(&a, &b, bits))
            .writes("facts", F32, &facts)
            .seen_as("vec4")
            .check();
    }
}

#[test]
fn they_live_in_buffers_and_shared_memory() {
    let a = F16.random(COUNT * 6, 1);
    let body = "staged[gl_LocalInvocationIndex] = a[ID];
        barrier();
        vector<float16_t, 6> other = staged[gl_LocalInvocationIndex ^ 1];
        wide[ID] = vector<float, 9>(other.zy, vector<float, 6>(other), 7.0);
        Padded(padded_address).all[ID] = other;";
    let declarations = "shared vector<float16_t, 6> staged[16];
        layout(buffer_reference, std430) buffer Padded { vector<float16_t, 6> all[]; };";
    let other = |id: usize, at: usize| a[(id ^ 1) * 6 + at];
    let wide = matrices([COUNT, 1, 9], |id, _, at| match at {
        0 | 1 => other(id, 2 - at),
        8 => 7.0,
        _ => other(id, at - 2),
    });
    let padded = matrices([COUNT, 1, 8], |id, _, at| if at < 6 { other(id, at) } else { 0.0 });
    (Shader::new(TEAMS, body).declaring(declarations))
        .reads("a", F16, &a)
        .seen_as("vector<float16_t, 6>")
        .writes("wide", F32, &wide)
        .seen_as("vector<float, 9>")
        .writes("padded", F16, &padded)
        .check();
}
