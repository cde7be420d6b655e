//! NVIDIA's cooperative vectors.

use super::model::*;
use super::shader::{Shader, Teams, subgroups};

const TEAMS: Teams = subgroups(3, 8);
const COUNT: usize = 48;

const ROW_MAJOR: usize = 0;
const COLUMN_MAJOR: usize = 1;
const INFERENCING: usize = 2;
const TRAINING: usize = 3;

fn interpretation(number: Number) -> &'static str {
    match number {
        F16 => "Float16",
        F32 => "Float32",
        I8 => "SignedInt8",
        U8 => "UnsignedInt8",
        I16 => "SignedInt16",
        I32 => "SignedInt32",
        U32 => "UnsignedInt32",
        E4M3 => "FloatE4M3",
        _ => "FloatE5M2",
    }
}

/// The index of an element of an `m` by `k` matrix, whose stride is in elements.
fn place(layout: usize, stride: usize, k: usize, [row, column]: [usize; 2]) -> usize {
    match layout {
        ROW_MAJOR => row * stride + column,
        COLUMN_MAJOR => column * stride + row,
        _ => row * k + column,
    }
}

fn convert(value: f64, to: Number) -> f64 {
    match to {
        E4M3 => to.round(value.clamp(-448.0, 448.0)),
        _ if to.is_float() => to.round(value),
        _ => to.saturate(value.round_ties_even()),
    }
}

#[derive(Clone, Copy)]
struct Product {
    /// The input as it is stored, and as it is interpreted. `U32` stands for packed words.
    input: [Number; 2],
    matrix: Number,
    bias: Option<Number>,
    result: Number,
    shape: [usize; 2],
    layout: usize,
    transpose: bool,
}

const HALVES: Product = Product {
    input: [F16, F16],
    matrix: F16,
    bias: Some(F16),
    result: F16,
    shape: [5, 7],
    layout: ROW_MAJOR,
    transpose: false,
};

const BYTES: Product =
    Product { input: [I8, I8], matrix: I8, bias: Some(I32), result: I32, shape: [6, 12], ..HALVES };

impl Product {
    /// Invocations differ in their matrices, and every third one stays out.
    fn check(self, range: (f64, f64)) {
        let Self {
            input: [declared, seen], matrix, result, shape: [m, k], layout, transpose, ..
        } = self;
        let (is_packed, stride) = (declared == U32, 16);
        let stored = if is_packed { seen } else { declared };
        let (length, size) = (k * stored.size() / declared.size(), matrix.size());
        let mut x = stored.random_in(range, COUNT * k, 1);
        x[..3].copy_from_slice(&[0.5, 1.5, 2.5].map(|tie| stored.round(tie)));
        let (weights, bias) = (matrix.random(512, 2), self.bias.unwrap_or(F32));
        let biases = bias.random(32, 3);
        let sum = if result.is_float() { F32 } else { result };
        let y = matrices([COUNT, 1, m], |id, _, row| {
            let start = self.bias.map_or(0.0, |_| biases[16 + row]);
            let step = |total, column| {
                let at = match transpose {
                    true => place(layout, stride, m, [column, row]),
                    false => place(layout, stride, k, [row, column]),
                };
                sum.multiply_add(
                    weights[id % 2 * 256 + at],
                    convert(x[id * k + column], seen),
                    total,
                )
            };
            if id % 3 == 2 { 0.0 } else { (0..k).fold(start, step) }
        });
        let named = |number| format!("gl_ComponentType{}NV", interpretation(number));
        let input = if is_packed { named(seen).replace("NV", "PackedNV") } else { named(seen) };
        let (function, bias_operands) = match self.bias {
            Some(bias) => ("MulAdd", format!("biases, {}, {},", 16 * bias.size(), named(bias))),
            None => ("Mul", String::new()),
        };
        let body = format!(
            "if (ID % 3 == 2) return;
             coopvecNV<{declared}, {length}> v; coopvecNV<{result}, {m}> r;
             for (int i = 0; i < v.length(); i++) v[i] = x[ID * {length} + i];
             coopVecMat{function}NV(r, v, {input}, weights, ID % 2 * 256 * {size}, {}, {bias_operands}
                 {m}, {k}, {layout}, {transpose}, {stride} * {size});
             for (int i = 0; i < r.length(); i++) y[ID * {m} + i] = r[i];",
            named(matrix)
        );
        (Shader::new(TEAMS, body).reads("x", stored, &x).seen_as(&declared.to_string()))
            .reads("weights", matrix, &weights)
            .seen_as("uint")
            .reads("biases", bias, &biases)
            .writes("y", result, &y)
            .check();
    }
}

#[test]
fn float_products_in_every_layout() {
    let cases = [
        HALVES,
        Product { layout: COLUMN_MAJOR, bias: None, result: F32, ..HALVES },
        Product { layout: INFERENCING, input: [F32, F16], shape: [16, 16], ..HALVES },
        Product { layout: TRAINING, transpose: true, ..HALVES },
        Product { input: [F32, F32], matrix: F32, bias: Some(F32), result: F32, ..HALVES },
        Product { input: [F16, E5M2], matrix: E5M2, layout: INFERENCING, ..HALVES },
    ];
    cases.into_iter().for_each(|case| case.check((-4.0, 4.0)));
    Product { input: [F16, E4M3], matrix: E4M3, result: F32, layout: INFERENCING, ..HALVES }
        .check((-600.0, 600.0));
    Product { input: [I32, F16], result: F32, ..HALVES }.check((-5000.0, 5000.0));
}

#[test]
fn integer_inputs_are_rounded_saturated_or_unpacked() {
    let unsigned = Product { matrix: U8, bias: Some(U32), result: U32, ..BYTES };
    BYTES.check(I8.range());
    Product { input: [F32, I8], layout: COLUMN_MAJOR, ..BYTES }.check((-200.0, 200.0));
    Product { input: [I32, I8], bias: None, ..BYTES }.check((-200.0, 200.0));
    Product { input: [U8, I8], ..BYTES }.check(U8.range());
    Product { input: [U32, I8], layout: INFERENCING, ..BYTES }.check(I8.range());
    Product { input: [U32, U8], ..unsigned }.check(U8.range());
    Product { input: [I16, U8], ..unsigned }.check((-100.0, 400.0));
    Product { input: [F16, U8], matrix: I16, ..BYTES }.check((-100.0, 400.0));
}

#[test]
fn arithmetic_and_every_kind_of_memory() {
    let a = F32.random(COUNT * 8, 1);
    let body = "#define V(T) coopvecNV<T, LENGTH>
        V(float) v;
        coopVecLoadNV(v, a, ID * 32);
        coopVecStoreNV(V(float16_t)(v), staged, gl_LocalInvocationIndex * 16);
        barrier();
        V(float16_t) halves;
        coopVecLoadNV(halves, staged, (gl_LocalInvocationIndex ^ 1) * 16);
        v = clamp(fma(v, V(float)(halves), V(float)(1.0)) * 4.0, V(float)(-30.0), V(float)(40.0));
        v[ID % LENGTH] = v[0];
        coopVecStoreNV(max(v, -step(V(float)(0.0), v)), Words(floats_address).all, ID * 32);
        V(int) whole = V(int)(v);
        coopVecStoreNV((~whole << V(int)(2)) / V(int)(3) ^ whole, integers, ID * 32);";
    let declarations = "layout(constant_id = 0) const int LENGTH = 2;
        shared uvec4 staged[24];
        layout(buffer_reference) buffer Words { uint all[]; };";
    let v = matrices([COUNT, 1, 8], |id, _, at| {
        let at = if at == id % 7 { 0 } else { at };
        let sum = F32.multiply_add(a[id * 8 + at], F16.round(a[(id ^ 1) * 8 + at]), 1.0);
        (sum * 4.0).clamp(-30.0, 40.0)
    });
    let but_the_last = |function: fn(f64) -> f64| {
        matrices([COUNT, 1, 8], |id, _, at| if at < 7 { function(v[id * 8 + at]) } else { 0.0 })
    };
    (Shader::new(TEAMS, body).declaring(declarations).constants(&[7]).reads("a", F32, &a))
        .writes("floats", F32, &but_the_last(|v| v.max(0.0)))
        .writes("integers", I32, &but_the_last(|v| (((!(v as i32) << 2) / 3) ^ v as i32).into()))
        .check();
}

/// The values are whole, so that the order of the additions does not show.
#[test]
fn training_accumulates_from_every_invocation() {
    let cases = [(F16, F16, TRAINING), (F16, F32, ROW_MAJOR), (F32, F32, COLUMN_MAJOR)];
    for (t, total, layout) in cases {
        let [a, b] = [1, 2].map(|seed| I8.random_in((-4.0, 4.0), COUNT * 8, seed));
        let before = I8.random(128, 3);
        let (mut gradients, mut sums) = (before.clone(), before.clone());
        for id in 0..COUNT {
            for row in 0..3 {
                sums[id % 2 * 8 + row] += a[id * 8 + row];
                for column in 0..5 {
                    let at = id % 2 * 64 + place(layout, 8, 5, [row, column]);
                    gradients[at] += a[id * 8 + row] * b[id * 8 + column];
                }
            }
        }
        let body = format!(
            "coopvecNV<{t}, 3> x; coopVecLoadNV(x, a, ID * {vector});
             coopvecNV<{t}, 5> y; coopVecLoadNV(y, b, ID * {vector});
             coopVecOuterProductAccumulateNV(x, y, gradients, ID % 2 * 8 * {row}, {row}, {layout},
                 gl_ComponentType{}NV);
             coopVecReduceSumAccumulateNV(x, sums, ID % 2 * {vector});",
            interpretation(total),
            vector = 8 * t.size(),
            row = 8 * total.size(),
        );
        (Shader::new(TEAMS, body).reads("a", t, &a).reads("b", t, &b))
            .changes("gradients", total, &before, &gradients)
            .seen_as("uint")
            .changes("sums", t, &before, &sums)
            .check();
    }
}
