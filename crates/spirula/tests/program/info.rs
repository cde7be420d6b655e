//! `spirula info`.

use serde_json::json;

use crate::{Ended, Folder};

#[test]
fn the_text_has_a_paragraph_for_each_fact() {
    let ended = Folder::new().spirula("info scale.spvasm --spec bias=1.5");
    assert_eq!(
        ended.says(0, &[]).stdout,
        "\
SPIR-V 1.3
  capabilities: Shader

entry point main: GLCompute
  workgroup size: 2 x 1 x 1
  shared memory: 0 bytes

set 0, binding 0: storage buffer x, any size, read
       0  f32[], stride 4

set 1, binding 2: storage buffer y, any size, written
       0  f32[], stride 4

push constants, 8 bytes, read
       0  u32 n
       4  f32 factor

specialization constants
       7  f32 bias = 1.5 (default 0.0)

needs Vulkan 1.1
"
    );
}

#[test]
fn the_json_is_one_object_even_for_a_failure() {
    let folder = Folder::new();
    let info = Ended::from(folder.piping("scale.spvasm", "info - --json --spec 8=1")).json();
    assert_eq!((&info["ok"], &info["bindings"][1]["written"]), (&json!(true), &json!(true)));
    assert_eq!(info["warnings"], json!(["the module has no specialization constant 8"]));
    for (flags, phrase) in [
        ("--spec bais=1", "did you mean `bias`?"),
        ("--spec bias=true", "does not suit"),
        ("--entry mian", "did you mean `main`?"),
    ] {
        let ended = folder.spirula(&format!("info scale.spvasm --json {flags}"));
        assert_eq!(ended.says(2, &[phrase]).json()["error"]["kind"], "usage");
    }
}
