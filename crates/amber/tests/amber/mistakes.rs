//! Scripts that cannot be run.

use spirula_amber::Script;
use spirula_base::ErrorKind::{self, Invalid, Unsupported, Usage};

use crate::{run, with_shader};

/// The error is of this kind, has these `words`, and is at the one `^` in `lines`.
#[track_caller]
fn refused(lines: &str, kind: ErrorKind, words: &str) {
    let script = with_shader(0, lines);
    let before = &script[..script.find('^').unwrap()];
    let error = run(&script.replace('^', "")).unwrap_err();
    let place = error.place().unwrap();
    let (line, column) =
        (before.split('\n').count() + 1, before.rsplit('\n').next().unwrap().len() + 1);
    assert_eq!((error.kind(), place.line), (kind, Some(line as u32)), "{error}");
    assert!(place.column.is_none_or(|found| found == column as u32), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[test]
fn a_mistake_is_shown_at_its_word() {
    for (lines, words) in [
        ("^EXPCT words", "did you mean `EXPECT`?"),
        ("EXPECT ^wrods IDX 0 EQ 1", "did you mean `words`?"),
        ("EXPECT words IDX 0 ^EQ", "expected an integer of 32 bits after this"),
        ("EXPECT words IDX 0 EQ ^1.5", "not `1.5`"),
        ("EXPECT words IDX 12 EQ 1 ^2", "byte 16 of `words`, which has 16 bytes"),
        ("EXPECT words IDX 18446744073709551615 EQ ^2", "which has 16 bytes"),
        ("EXPECT words EQ_BUFFER ^start", "different sizes: 16 and 8 bytes"),
        ("BUFFER ^words DATA_TYPE float DATA END", "already a buffer"),
        ("BUFFER b DATA_TYPE ^flaot DATA END", "did you mean `float`?"),
        ("BUFFER b DATA_TYPE uint8 DATA ^256 END", "an integer of 8 bits"),
        ("BUFFER b DATA_TYPE vec2<float> DATA 1 2 3 ^END", "each element takes 2"),
        ("BUFFER b DATA_TYPE float SIZE 1 FILE TEXT ^absent.txt", "cannot read"),
        ("^BUFFER b DATA_TYPE float DATA 1 2", "has no END"),
        ("^SHADER compute s GLSL\nvoid main() {}", "has no END"),
        ("SHADER compute s GLSL TARGET_ENV ^spv9\nEND", "unknown target"),
        ("^PIPELINE compute p\nEND", "has no shader"),
        ("PIPELINE compute p\nATTACH add ^now\nEND", "the end of the line"),
        (
            "PIPELINE compute p\nATTACH add\nSUBGROUP add\nREQUIRED_SIZE ^3\nEND\nEND",
            "power of two",
        ),
        (
            "PIPELINE compute p\nBIND BUFFER words AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET ^20",
            "byte 20",
        ),
        (
            "PIPELINE compute p\n^ATTACH add ENTRY_POINT other\nEND\nRUN p 1 1 1",
            "no compute entry point `other`",
        ),
        ("REPEAT 2\n^REPEAT 2", "command to repeat"),
    ] {
        refused(lines, Usage, words);
    }
}

#[test]
fn what_is_outside_the_subset_is_not_supported() {
    for lines in [
        "^IMAGE i FORMAT R8_UINT",
        "SHADER ^vertex v PASSTHROUGH",
        "SHADER compute s ^HLSL",
        "PIPELINE ^graphics g",
        "PIPELINE compute p\nBIND BUFFER words AS ^storage_texel_buffer",
        "BUFFER b DATA_TYPE ^R8G8_UNORM",
        "BUFFER b DATA_TYPE mat4x4<double> SIZE ^18446744073709551615 FILL 0",
    ] {
        refused(lines, Unsupported, "not supported");
    }
}

#[test]
fn a_fault_in_a_shader_is_at_its_line_of_the_script() {
    let lines = "SHADER compute s SPIRV-ASM\nOpCapability Shader\nOpCapability ^Shadre\nEND
        PIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1";
    refused(lines, Invalid, "did you mean `Shader`?");
    let lines = "SHADER compute s GLSL\n#version 310 es\nvoid main() { ^nothing = 1; }\nEND
        PIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1";
    refused(lines, Invalid, "`nothing`");
}

#[test]
fn a_missing_binding_is_named() {
    let lines =
        "PIPELINE compute p\nATTACH add\nBIND BUFFER start AS push_constant\nEND\nRUN p 1 1 1";
    let error = run(&with_shader(0, lines)).unwrap_err();
    assert!(error.kind() == Usage && error.message().contains("binding 0"), "{error}");
}

#[test]
fn a_script_that_is_cut_short_never_panics() {
    let script = include_str!("../../../../examples/double.amber");
    let refusals = (0..script.len()).filter_map(|end| Script::parse("cut", &script[..end]).err());
    assert!(refusals.inspect(|error| assert!(error.place().is_some())).count() > script.len() / 3);
}

#[test]
fn a_small_script_cannot_ask_for_much_memory() {
    let folder = tempfile::tempdir().unwrap();
    for (name, size) in [("shader", 8 << 20), ("data", 3 << 30)] {
        std::fs::File::create(folder.path().join(name)).unwrap().set_len(size).unwrap();
    }
    let repeated =
        |line: &str| String::from_iter((0..1000).map(|it| line.replace('$', &it.to_string())));
    let parent = format!(
        "PIPELINE compute p\nATTACH add\nBIND BUFFER_ARRAY {}AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\n",
        "words ".repeat(2000)
    );
    for (lines, words) in [
        (repeated("SHADER compute s$ GLSL FILE shader\n"), "bytes in all the shader files"),
        (parent + &repeated("DERIVE_PIPELINE p$ FROM p\nEND\n"), "bindings in all the pipelines"),
        ("BUFFER b DATA_TYPE uint8 SIZE 1 FILE BINARY data".into(), "but the buffer takes 1"),
        (
            "BUFFER a DATA_TYPE uint8 SIZE 2147483624 FILL 0\nBUFFER b DATA_TYPE uint8 DATA 1 END"
                .into(),
            "bytes in all the buffers",
        ),
    ] {
        let path = folder.path().join("test.amber");
        std::fs::write(&path, format!("#!amber\n{}", with_shader(0, &lines))).unwrap();
        let error = Script::read(&path).err().unwrap();
        assert!(error.message().contains(words), "{error}");
    }
}
