//! GLSL in the commands other than `compile`, and in job files.

use crate::Folder;

/// Writes `FACTOR` times 7 and, if `FLAG` is not 0, one more.
pub const PRODUCT: &str = "\
#version 450
#include <seven.h>
layout(binding = 0) buffer Out { float y[]; };
void main() {
    y[0] = FACTOR * SEVEN;
#if FLAG
    y[0] += 1;
#endif
}
";

pub fn folder() -> Folder {
    Folder::new().with("k.comp", PRODUCT).with("my lib/seven.h", "#define SEVEN 7\n")
}

fn job(defines: &str) -> String {
    format!(
        "kernel = 'k.comp'\ngroups = 1\ndefines = {defines}\n\
         buffer = [{{ binding = 0, zeros = 1, dtype = 'f32' }}]"
    )
}

#[test]
fn a_job_defines_macros_and_flags_override_them() {
    for (defines, flags, result) in [
        ("{ FACTOR = 2, FLAG = true }", "", "[15.0]"),
        ("{ FACTOR = -0.5, FLAG = false }", "", "[-3.5]"),
        ("{ FACTOR = '(1 + 2)' }", "", "[21.0]"),
        ("['FACTOR=(1 == 1 ? 4 : 5)', 'UNUSED']", "", "[28.0]"),
        ("{ FACTOR = 2, FLAG = 1 }", "-DFACTOR=3", "[22.0]"),
    ] {
        let command = format!("run . --engine interp -I 'my lib' {flags}");
        folder().with("job.toml", job(defines)).spirula(&command).says(0, &[result]);
    }
    let wrong = folder().with("job.toml", job("{ FACTOR = [1] }")).spirula("run .");
    wrong.says(2, &["`FACTOR` needs a string, a number or a boolean", "job.toml:3"]);
}

#[test]
fn every_command_takes_macros_and_includes() {
    let folder = folder();
    folder.spirula("info k.comp -D FACTOR=2 -I'my lib'").says(0, &["storage buffer Out"]);
    folder.spirula("val k.comp -DFACTOR=2 -I 'my lib' --target-env vulkan1.1").says(0, &[]);
    folder.spirula("dis k.comp -DFACTOR=2 -I 'my lib'").says(0, &["OpEntryPoint GLCompute"]);
    folder.spirula("as k.comp -DFACTOR=2 -I 'my lib'").says(0, &[]);
    folder.spirula("info k.comp -I 'my lib'").says(1, &["`FACTOR`", "k.comp:5"]);
}

#[test]
fn standard_input_is_glsl_if_it_has_a_version() {
    let text = "\u{feff}// Größe\r\n#version 450\r\nlayout(local_size_x = 5) in; void main() {}";
    let wide = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [Vec::from(text), text.replace('#', "# ").into(), wide] {
        let ended = crate::Ended::from(Folder::new().with("k", saved).piping("k", "info -"));
        ended.says(0, &["workgroup size: 5 x 1 x 1"]);
    }
}

#[test]
fn no_command_replaces_its_source() {
    for command in ["as", "dis"] {
        let ended =
            folder().spirula(&format!("{command} k.comp -DFACTOR=2 -I 'my lib' -o ./k.comp"));
        ended.says(2, &["would replace the source"]);
    }
}

#[test]
fn a_job_is_not_mistaken_for_a_kernel() {
    folder().with("job.toml", job("[]")).spirula("info job.toml").says(2, &["`spirula run`"]);
}

#[test]
fn the_stand_ins_say_their_version() {
    for command in ["as", "dis", "val"] {
        folder().spirula(&format!("{command} --version")).says(0, &[env!("CARGO_PKG_VERSION")]);
    }
}

#[test]
fn words_that_a_matrix_is_loaded_from_take_an_array_of_its_type() {
    let kernel = "#version 460
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) buffer In { uvec2 words[]; };
        layout(binding = 1) buffer Out { float turned[]; };
        void main() {
            coopmat<float, gl_ScopeSubgroup, 2, 2, gl_MatrixUseA> m;
            coopMatLoad(m, words, 0, 1, gl_CooperativeMatrixLayoutRowMajor);
            coopMatStore(m, turned, 0, 2, gl_CooperativeMatrixLayoutColumnMajor);
        }";
    let run = |dtype: &str| {
        let job = format!(
            "kernel = 'turn.comp'\ngroups = [1]\nbuffer = [
               {{ binding = 0, data = [1, 2, 3, 4], dtype = '{dtype}' }},
               {{ binding = 1, zeros = 4, dtype = 'f32', expect = [1, 3, 2, 4] }},
             ]"
        );
        Folder::new().with("turn.comp", kernel).with("job.toml", job).spirula("run job.toml")
    };
    run("f32").says(0, &["ok: all"]);
    run("f64").says(2, &["error: the array holds f64"]);
}
