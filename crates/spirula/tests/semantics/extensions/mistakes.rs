//! Uses that are ill-formed only once their constants are known, which no compiler can refuse.

use super::model::*;
use super::shader::{Shader, subgroups};

/// `N` is 8 as the kernel is compiled, and then `value`.
#[track_caller]
fn refuses(value: usize, body: &str, phrase: &str) {
    let declarations = "layout(constant_id = 0) const int N = 8;
        float add(const in float a, const in float b) { return a + b; }
        float pick(const in uint r, const in uint c, const in float a, const in float b) { return b; }
        A(float, 8, 8) a8 = A(float, 8, 8)(1.0);
        B(float, 8, 8) b8 = B(float, 8, 8)(1.0);
        C(float, 8, 8) c8 = C(float, 8, 8)(1.0);
        #define KEEP(m) coopMatStore(m, data, 0, 8, 0)";
    (Shader::new(subgroups(2, 8), body).declaring(declarations).constants(&[value]))
        .writes("data", F32, &[0.0; 64])
        .expect_refusal(phrase);
}

#[test]
fn matrix_types() {
    refuses(0, "KEEP(C(float, N, 8)(1.0));", "number of rows is 0");
    refuses(1 << 30, "KEEP(C(float, N, N)(1.0));", "in one invocation");
    refuses(1, "coopmat<float, SCOPE, 8, 8, 8 - N> m; KEEP(m);", "unknown use");
    refuses(6, "coopmat<float, N - 5, 8, 8, 0> m; KEEP(m);", "Device scope");
}

#[test]
fn shapes_that_do_not_fit() {
    refuses(4, "KEEP(coopMatMulAdd(A(float, 8, N)(1.0), b8, c8));", "cannot multiply 8x4 by 8x8");
    refuses(4, "KEEP(coopMatMulAdd(a8, b8, C(float, N, 8)(1.0)));", "add 4x8");
    refuses(
        7,
        "coopmat<float, SCOPE, 8, 8, 8 - N> m; KEEP(coopMatMulAdd(m, b8, c8));",
        "needs an A, a B",
    );
    refuses(7, "coopmat<float, N - 5, 8, 8, 0> m; KEEP(coopMatMulAdd(m, b8, c8));", "of one scope");
    refuses(
        4,
        "C(float, N, 8) r; coopMatReduceNV(r, c8, 1, add); KEEP(r);",
        "matrix of this shape",
    );
    refuses(
        4,
        "C(float, 8, N) r; coopMatReduceNV(r, c8, 2, add); KEEP(r);",
        "matrix of this shape",
    );
    refuses(
        6,
        "C(float, N / 2, 4) r; coopMatReduceNV(r, c8, 4, add); KEEP(r);",
        "matrix of this shape",
    );
    refuses(4, "B(float, N, 8) r; coopMatTransposeNV(r, c8); KEEP(r);", "cannot change the shape");
    refuses(
        4,
        "coopMatPerElementNV(c8, c8, pick, C(float, N, 8)(1.0)); KEEP(c8);",
        "a matrix of the result's type",
    );
}

#[test]
fn layouts() {
    refuses(17, "coopMatStore(c8, data, 0, 8, N - 8);", "layout 9 is not supported");
    refuses(3, "coopMatStore(c8, data, 0, N, 4202);", "1, 2 or 4 blocks");
    refuses(6, "coopMatStore(C(float, N, 8)(1.0), data, 0, 1, 4202);", "whole groups of blocks");
    refuses(4, "coopMatStore(C(float, N, 8)(1.0), data, 0, 4, 4203);", "whole groups of blocks");
    refuses(
        17,
        "coopMatStoreTensorNV(c8, data, 0, createTensorLayoutNV(2, N - 8));",
        "unknown clamp mode",
    );
    let view = "createTensorLayoutNV(2), createTensorViewNV(2, false, 1, N - 8)";
    refuses(9, &format!("coopMatStoreTensorNV(c8, data, 0, {view});"), "needs a permutation");
    let ranks = "createTensorLayoutNV(2), createTensorViewNV(3, false, 0, 1, 2)";
    refuses(8, &format!("coopMatStoreTensorNV(c8, data, N, {ranks});"), "its layout's rank");
}

#[test]
fn cooperative_vectors() {
    let product = |operands: &str| {
        format!(
            "coopvecNV<float, 8> v = coopvecNV<float, 8>(1.0);
             coopVecMatMulNV(v, v, {operands}, 32);
             coopVecStoreNV(v, data, 0);"
        )
    };
    refuses(4, &product("1, data, 0, 1, N, 8, 0, false"), "vector of M components");
    refuses(4, &product("1, data, 0, 1, 8, N, 0, false"), "input of K components");
    refuses(99, &product("1, data, 0, N - 7, 8, 8, 0, false"), "type 92 is not supported");
    refuses(17, &product("1, data, 0, 1, 8, 8, N - 8, false"), "needs a matrix layout");
    refuses(
        33,
        &product("gl_ComponentTypeSignedInt8PackedNV, data, 0, 3, 8, N, 0, false"),
        "words that hold K bytes",
    );
    refuses(0, "coopvecNV<float, N> v; coopVecStoreNV(v, data, 0);", "length is 0");
}

#[test]
fn qualcomms_arrays() {
    refuses(
        4,
        "float x[N]; vectorToCoopmatQCOM(x, a8); KEEP(a8);",
        "16 bytes of an invocation into 32",
    );
    refuses(
        4,
        "float x[N]; A(float, 8, N) m; vectorToCoopmatQCOM(x, m); KEEP(m);",
        "span 32 bytes",
    );
    refuses(
        16,
        "float x[8]; coopmatToVectorQCOM(A(float, N, 8)(1.0), x); data[0] = x[0];",
        "needs subgroups of 16",
    );
    refuses(
        4,
        "uint x[N]; float y[8]; bitcastQCOM(x, y); data[0] = y[0];",
        "16 bytes of an invocation into 32",
    );
    refuses(
        4,
        "float x[N], y[8]; extractSubArrayQCOM(x, 0, y); data[0] = y[0];",
        "more elements than its source",
    );
}

#[test]
fn conversions_that_fix_one_constant_differently() {
    let float_rows = "float x[N]; vectorToCoopmatQCOM(x, a8); KEEP(a8);";
    let half_rows = "float16_t y[N]; A(float16_t, 8, 16) h; vectorToCoopmatQCOM(y, h); KEEP(h);";
    let byte_columns = "uint z[8]; coopmatToVectorQCOM(B(int8_t, N, 8)(1), z); data[0] = z[0];";
    let verdict = |size| format!("makes it valid: `N` must be {size} for this conversion, but 8");
    for value in [8, 16, 5] {
        refuses(value, &format!("{float_rows} {half_rows}"), &verdict(16));
        refuses(value, &format!("{float_rows} {byte_columns}"), &verdict(32));
    }
    // Here 8 would do, so the fault is the value's.
    let agreeing = format!("{float_rows} A(float, 8, N) m; vectorToCoopmatQCOM(x, m); KEEP(m);");
    refuses(4, &agreeing, "16 bytes of an invocation into 32");
}

#[test]
fn elements_narrower_than_a_byte_have_no_layout_in_memory() {
    for access in [
        "coopMatLoad(m, data, 0, 8, 0)",
        "coopMatStore(m, data, 0, 8, 0)",
        "coopMatLoadTensorNV(m, data, 0, createTensorLayoutNV(2))",
        "coopMatStoreTensorNV(m, data, 0, createTensorLayoutNV(2))",
        "coopVecLoadNV(v, data, 0)",
        "coopVecStoreNV(v, data, 0)",
    ] {
        let body = format!("A(floate2m1_t, 8, 8) m; coopvecNV<floate2m1_t, 8> v; {access};");
        refuses(8, &body, "cannot move elements of 4 bits");
    }
}
