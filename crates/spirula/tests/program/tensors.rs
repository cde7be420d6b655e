//! Arm's tensors, whose shapes come from a job file.

use crate::Folder;

fn folder(declarations: &str, body: &str, tables: &str) -> Folder {
    let kernel = format!(
        "#version 460
        #extension GL_ARM_tensors : require
        #extension GL_ARM_tensors_bfloat16 : require
        #extension GL_EXT_bfloat16 : require
        #extension GL_EXT_float_e2m1 : require
        #extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 4) in;
        #define ID gl_GlobalInvocationID.x
        {declarations}
        void main() {{ {body} }}"
    );
    let job = format!("kernel = 'tensors.comp'\ngroups = [1]\n{tables}");
    Folder::new().with("tensors.comp", kernel).with("job.toml", job)
}

#[track_caller]
fn passes(declarations: &str, body: &str, tables: &str) {
    let folder = folder(declarations, body, tables);
    for flags in ["", "--engine interp"] {
        folder.spirula(&format!("run job.toml {flags}")).says(0, &["ok: all"]);
    }
}

#[test]
fn each_element_of_a_read_is_checked_in_each_dimension() {
    passes(
        "layout(binding = 0) uniform tensorARM<int16_t, 2> t;
         layout(binding = 1) buffer Out { int16_t rows[][3]; };",
        "uint at[2] = uint[][](uint[](0, 0), uint[](0, 2), uint[](2, 0), uint[](1, 0xffffffff))[ID];
         tensorReadARM(t, at, rows[ID]);
         tensorReadARM(t, at, rows[4 + ID], gl_TensorOperandsOutOfBoundsValueARM, -9s);",
        "tensor = [{ binding = 0, dtype = 'i16', data = [[1, 2, 3, 4], [5, 6, 7, 8]] }]
         [[buffer]]
         binding = 1
         zeros = 24
         dtype = 'i16'
         expect = [1, 2, 3, 3, 4, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 4, -9, -9, -9, -9, -9, -9, -9]",
    );
}

#[test]
fn a_write_does_not_spill_into_the_next_row() {
    passes(
        "layout(binding = 0) uniform tensorARM<float16_t, 3> t;",
        "tensorWriteARM(t, uint[](ID % 2, ID / 2 * 2, 2 - ID % 2), float16_t[](float16_t(ID + 1), 0.5hf));
         if (ID == 0) tensorWriteARM(t, uint[](1, 1, 0), 9.0hf, gl_TensorOperandsNonTemporalARM);",
        "[[tensor]]
         binding = 0
         zeros = [2, 2, 3]
         dtype = 'f16'
         expect = [[[0, 0, 1], [0, 0, 0]], [[0, 2, 0.5], [9, 0, 0]]]",
    );
}

#[test]
fn each_tensor_of_an_array_has_its_own_shape_also_as_a_parameter() {
    for length in ["3", ""] {
        passes(
            &format!(
                "layout(set = 1, binding = 2) uniform tensorARM<uint, 2> many[{length}];
                 layout(binding = 0) uniform tensorARM<uint, 2> one;
                 layout(binding = 1) buffer Out {{ uint facts[]; }};
                 uint size(tensorARM<uint, 2> t) {{ return tensorSizeARM(t, 0) * 10 + tensorSizeARM(t, 1); }}
                 uint describe(tensorARM<uint, 2> t) {{
                     uint corner;
                     tensorReadARM(t, uint[](size(t) / 10 - 1, size(t) % 10 - 1), corner);
                     return size(t) * 10 + corner;
                 }}"
            ),
            "facts[ID] = ID < 3 ? describe(many[nonuniformEXT(ID)]) : describe(one);",
            "tensor = [
               { set = 1, binding = 2, element = 2, dtype = 'u32', data = [[1], [2], [3]] },
               { binding = 0, dtype = 'u32', data = [[9]] },
               { set = 1, binding = 2, element = 0, dtype = 'u32', data = [[4, 5]] },
               { set = 1, binding = 2, element = 1, dtype = 'u32', data = [[0, 0, 0], [6, 7, 8]] },
             ]
             buffer = [{ binding = 1, zeros = 4, dtype = 'u32', expect = [125, 238, 313, 119] }]",
        );
    }
}

#[test]
fn booleans_take_a_byte() {
    passes(
        "layout(binding = 0) uniform tensorARM<bool, 1> given;
         layout(binding = 1) uniform tensorARM<bool, 2> negated;",
        "bool pair[2];
         tensorReadARM(given, uint[](ID), pair, gl_TensorOperandsOutOfBoundsValueARM, true);
         tensorWriteARM(negated, uint[](ID, 0), bool[](!pair[0], !pair[1]));",
        "tensor = [
           { binding = 0, dtype = 'u8', data = [0, 1, 2, 0] },
           { binding = 1, dtype = 'u8', zeros = [4, 2], expect = [1, 0, 0, 0, 0, 1, 1, 0] },
         ]",
    );
}

#[test]
fn other_element_types_and_a_dimension_from_a_constant() {
    passes(
        "layout(constant_id = 0) const uint AXIS = 0;
         layout(binding = 0) uniform tensorARM<bfloat16_t, 5> given;
         layout(binding = 1) uniform tensorARM<int64_t, 1> scaled;",
        "bfloat16_t x;
         tensorReadARM(given, uint[](0, ID / 3, 0, ID % 3, 0), x);
         tensorWriteARM(scaled, uint[](ID), int64_t(float(x) * tensorSizeARM(given, AXIS)));",
        "spec = { AXIS = 3 }
         tensor = [
           { binding = 0, dtype = 'bf16', data = [[[[[1], [-2], [3]]], [[[4294967296], [5], [6]]]]] },
           { binding = 1, dtype = 'i64', zeros = 4, expect = [3, -6, 9, 12884901888] },
         ]",
    );
}

#[test]
fn a_constant_may_give_the_rank() {
    let run = |flags: &str| {
        folder(
            "layout(constant_id = 0) const uint RANK = 2;
             layout(binding = 0) uniform tensorARM<float, RANK> t;
             layout(binding = 1) buffer Out { uint size; };",
            "size = tensorSizeARM(t, 1);",
            "tensor = [{ binding = 0, zeros = [2, 5, 3], dtype = 'f32' }]
             buffer = [{ binding = 1, zeros = 1, dtype = 'u32', expect = [5] }]",
        )
        .spirula(&format!("run job.toml {flags}"))
    };
    run("--spec RANK=3").says(0, &["ok: all"]);
    run("").says(2, &["has 2 dimensions"]);
}

#[test]
fn a_declared_shape_must_be_the_jobs() {
    let run = |shape: &str, flags: &str| {
        let job = format!(
            "kernel = 'shaped.spvasm'\ngroups = [1]
             tensor = [{{ binding = 0, zeros = {shape}, dtype = 'u32' }}]"
        );
        let folder = Folder::new().with("shaped.spvasm", include_str!("kernels/shaped.spvasm"));
        folder.with("job.toml", job).spirula(&format!("run job.toml {flags}"))
    };
    run("[2, 3]", "").says(0, &["[3, 0, 0]"]);
    run("[2, 4]", "--spec 0=4").says(0, &["[4, 0, 0, 0]"]);
    run("[3, 3]", "").says(2, &["dimension 0 of the kernel's tensor is 2"]);
    run("[2, 3]", "--spec 0=4").says(2, &["dimension 1 of the kernel's tensor is 4"]);
}

#[test]
fn elements_narrower_than_a_byte_are_refused() {
    folder(
        "layout(binding = 0) uniform tensorARM<floate2m1_t, 1> t;",
        "floate2m1_t x; tensorReadARM(t, uint[](0), x); tensorWriteARM(t, uint[](1), x);",
        "tensor = [{ binding = 0, data = [1, 2], dtype = 'e2m1' }]",
    )
    .spirula("run job.toml")
    .says(1, &["cannot hold elements of 4 bits"]);
}

#[test]
fn mistakes_in_the_job() {
    let declarations = "layout(constant_id = 0) const uint AXIS = 0;
        layout(binding = 0) uniform tensorARM<float, 2> t[2];
        layout(binding = 1) buffer Out { uint size; };";
    let run = |tables: &str| {
        let tables = (tables.replace("SIZE", "binding = 1, zeros = 1, dtype = 'u32'"))
            .replace("FIRST", "binding = 0, zeros = [2, 2], dtype = 'f32'")
            .replace("SECOND", "binding = 0, element = 1, dtype = 'f32'");
        folder(declarations, "size = tensorSizeARM(t[1], AXIS);", &tables).spirula("run job.toml")
    };
    let refuses = |tables: &str, phrase: &str| {
        run(tables).says(2, &[phrase]);
    };
    let second =
        |keys: &str| format!("buffer = [{{ SIZE }}]\ntensor = [{{ FIRST }}, {{ {keys} }}]");
    refuses("buffer = [{ SIZE }]", "uses a tensor at binding 0");
    refuses("buffer = [{ SIZE }, { FIRST }]", "has a tensor at binding 0");
    refuses(
        "tensor = [{ SIZE }, { FIRST }, { SECOND, zeros = [2, 2] }]",
        "has a buffer at binding 1",
    );
    refuses(&second("SECOND, zeros = 4"), "has 2 dimensions");
    refuses(&second("binding = 0, element = 1, zeros = [2, 2], dtype = 'i32'"), "holds f32");
    refuses(&second("name = 'loose', zeros = [2, 2], dtype = 'f32'"), "needs a `binding`");
    refuses(&second("SECOND, zeros = [2, 2], address = 0x1_0000_0000"), "unknown key `address`");
    refuses(&second("FIRST"), "bound twice");
    // With this constant it is the kernel that is wrong.
    run(&format!("spec = {{ AXIS = 2 }}\n{}", second("SECOND, zeros = [2, 2]")))
        .says(1, &["a dimension that the tensor lacks"]);
}
