//! `spirula compile`, and the library's `Compiler`. Names of files and rules are glslc's.

use std::fs;

use spirula::{Compiler, ErrorKind};

use crate::glsl::{PRODUCT, folder};
use crate::{Ended, Folder, SCALE};

const COMPILE: &str = "compile -DFACTOR=2 -I 'my lib'";
const DOUBTFUL: &str = "#version 450\n#extension GL_XYZ_unheard_of : enable\nvoid main() {}";

impl Folder {
    /// Compiles, which must print nothing.
    #[track_caller]
    fn compile(&self, flags: &str) -> &Self {
        let ended = self.spirula(&format!("{COMPILE} {flags}"));
        assert_eq!((ended.status, &*ended.stdout, &*ended.stderr), (0, "", ""), "{flags}");
        self
    }

    #[track_caller]
    fn printed(&self, flags: &str) -> String {
        self.spirula(&format!("{COMPILE} {flags}")).says(0, &[]).stdout.clone()
    }

    #[track_caller]
    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }
}

#[test]
fn outputs_have_glslcs_names() {
    let folder = folder().with("sub/b.glsl", PRODUCT);
    let module = folder.compile("k.comp").bytes("a.spv");
    assert_eq!(module[..8], [3, 2, 0x23, 7, 0, 0, 1, 0]);
    folder.compile("-c k.comp -fshader-stage=compute sub/b.glsl").compile("k.comp -oc");
    ["k.comp.spv", "b.spv", "c"].iter().for_each(|name| assert_eq!(folder.bytes(name), module));
    assert!(folder.compile("-S -c k.comp").bytes("k.comp.spvasm").starts_with(b"; SPIR-V"));
    let piped = folder.piping("k.comp", &format!("{COMPILE} -o - -fshader-stage=comp -"));
    assert_eq!(piped.stdout, module);
    assert!(folder.printed("k.comp -mfmt=c -o -").starts_with("{0x07230203,0x00010000,"));
    assert!(folder.printed("k.comp -mfmt=num -o -").starts_with("0x07230203,0x00010000,"));
    assert!(folder.printed("-E k.comp").contains("y[0] = 2 * 7;"));
    assert!(folder.with("s.spvasm", SCALE).compile("-c s.spvasm").has("s.spv"));
}

#[test]
fn the_target_sets_the_version() {
    for (flags, minor) in [
        ("--target-env=vulkan", 0),
        ("--target-env=vulkan1.1", 3),
        ("--target-env vulkan1.2", 5),
        ("--target-env=vulkan1.4", 6),
        ("--target-spv=spv1.4 --target-env=vulkan1.2", 4),
    ] {
        assert_eq!(folder().compile(&format!("k.comp {flags}")).bytes("a.spv")[5], minor);
    }
}

#[test]
fn rules_for_make_list_the_includes() {
    let (folder, needs) = (folder(), ": k.comp my\\ lib/seven.h\n");
    assert_eq!(folder.printed("-M k.comp"), format!("k.comp.spv{needs}"));
    assert!(!folder.has("k.comp.spv") && !folder.has("a.spv"));
    for (flags, file, target) in [
        ("-c -MD", "k.comp.spv.d", "k.comp.spv"),
        ("-MD -o out.spv", "out.spv.d", "out.spv"),
        ("-MD -MF rule -o 'a $.spv'", "rule", "a\\ $$.spv"),
        ("-M -MT '$(ALL)' -o made", "made", "$(ALL)"),
    ] {
        let rule = folder.compile(&format!("k.comp {flags}")).bytes(file);
        assert_eq!(String::from_utf8(rule).unwrap(), format!("{target}{needs}"));
    }
}

#[test]
fn optimizing_drops_names_and_dead_code_but_no_effect() {
    let source = "#version 450
        layout(binding = 0) buffer Out { float y[]; };
        layout(binding = 1) buffer Unused { float z[]; };
        void twice(inout float x) { x *= 2; }
        float noted() { y[1] = 5; return 0; }
        void main() { float dead = sin(y[0]) + noted(), x = 3; twice(x); y[0] = x; }";
    let folder = folder().with("k.comp", source);
    for (flags, kept) in [
        ("-O -O0", [true, true, true]),
        ("-O", [false, false, false]),
        ("-Os -g", [true, false, false]),
        ("-O -fpreserve-bindings", [false, false, true]),
    ] {
        let text = folder.printed(&format!("k.comp -S -o - {flags}"));
        assert_eq!(["OpName", " Sin ", "Binding 1"].map(|it| text.contains(it)), kept, "{flags}");
    }
    let run = "run a.spv --engine interp --groups 1 --zeros 0=2";
    folder.compile("k.comp -O").spirula(run).says(0, &["[6.0, 5.0]"]);
}

#[test]
fn only_a_debug_build_has_lines() {
    let text = folder().printed("k.comp -g -S -o -");
    for part in ["OpString \"k.comp\"", "OpSource GLSL 450", "y[0] = FACTOR * SEVEN;", "OpLine"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    assert_eq!(text.matches("OpSource").count(), 2, "one for each file, and none for -D");
    assert!(!folder().printed("k.comp -S -o -").contains("OpLine"));
}

#[test]
fn buffers_are_bound_on_request() {
    let folder = folder().with("k.comp", PRODUCT.replace("layout(binding = 0) ", ""));
    folder.spirula(&format!("{COMPILE} k.comp")).says(1, &["binding"]);
    assert!(folder.printed("k.comp -fauto-bind-uniforms -S -o -").contains("Binding 0"));
}

#[test]
fn warnings_can_be_hidden_or_denied() {
    let folder = folder().with("k.comp", DOUBTFUL);
    folder.spirula("compile k.comp -Werror").says(1, &["error: extension not supported"]);
    assert!(!folder.has("a.spv"));
    folder.spirula("compile k.comp").says(0, &["warning: extension not supported", "k.comp:2"]);
    folder.compile("k.comp -w -Werror");
}

#[test]
fn a_faulty_file_stops_no_other_and_replaces_nothing() {
    let folder = folder().with("bad.comp", "#version 450\nvoid main() { a; }");
    let folder = folder.with("bad.comp.spv", "old");
    folder.spirula(&format!("{COMPILE} -c bad.comp k.comp")).says(1, &["bad.comp:2:15"]);
    assert!(folder.has("k.comp.spv") && folder.bytes("bad.comp.spv") == b"old");
}

#[test]
fn mistakes_in_flags_have_status_2() {
    let folder = folder();
    for (flags, message) in [
        ("", "no file to compile"),
        ("k.comp k.comp", "cannot be linked"),
        ("-c k.comp k.comp -o x", "for one file"),
        ("k.comp -o", "-o needs a value"),
        ("k.comp -MF x", "need -M or -MD"),
        ("k.comp -O3", "`-O3` is unknown"),
        ("k.frag", "`frag` is not supported"),
        ("-fshader-stage=vertex k.comp", "`vertex` is not supported"),
        ("-x hlsl k.comp", "not supported"),
        ("--target-env=opengl k.comp", "`opengl` is not supported"),
        ("--target-env=vulkan2 k.comp", "unknown target"),
        ("missing.comp", "cannot read missing.comp"),
        ("k.comp -o ./k.comp", "would replace the source"),
        ("k.comp -o 'my lib/seven.h'", "would replace the source"),
    ] {
        folder.spirula(&format!("{COMPILE} {flags}")).says(2, &[message]);
    }
    assert_eq!(folder.bytes("k.comp"), PRODUCT.as_bytes());
}

#[cfg(unix)]
#[test]
fn under_the_name_glslc_it_answers_a_builds_probes() {
    use std::os::unix::process::CommandExt;

    let folder = folder().with("probe.comp", DOUBTFUL.replace("enable", "require"));
    let glslc = |flags| Ended::from(folder.command(flags).arg0("bin/glslc").output().unwrap());
    glslc("--version").says(0, &["spirula "]);
    glslc("--help").says(0, &["-fshader-stage"]);
    let probe = glslc("-o - -fshader-stage=compute --target-env=vulkan1.3 probe.comp");
    assert!(
        probe.status != 0 && probe.stderr.contains("extension not supported: GL_XYZ_unheard_of")
    );
}

#[test]
fn the_library_gives_what_the_program_does() {
    let folder = folder();
    let (kernel, library) = (folder.0.path().join("k.comp"), folder.0.path().join("my lib"));
    let compiler = Compiler::new().define("FACTOR", 2).include_dir(&library).optimize(true);
    let compiled = compiler.target("vulkan1.2").unwrap().compile_file(kernel).unwrap();
    assert_eq!(compiled.words()[..2], [0x0723_0203, 0x0001_0500]);
    folder.compile("k.comp -O --target-env=vulkan1.2");
    assert_eq!(compiled.to_bytes(), folder.bytes("a.spv"));
    assert_eq!(compiled.includes(), [library.join("seven.h")]);

    let doubtful = Compiler::new().compile("d.comp", DOUBTFUL).unwrap();
    assert_eq!(doubtful.warnings()[0].line(), Some(2));
    let error = Compiler::new().compile("e.comp", "#version 450\nvoid main() { a; }").unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Invalid, Some("e.comp")));
}
