//! What SPIR-V becomes.

use spirula_ir::Kind;

use crate::{cases, complete, import, parse};

const COMMON: &str = "
    capability Shader
    global @x: ptr<Private, u32>
    entry \"main\" @main size (8, 1, 1)\n";

#[test]
fn each_case_gives_its_ir() {
    for (title, case) in cases(include_str!("data/import.txt")) {
        let (assembly, expected) = case.split_once("becomes:").unwrap();
        let found = import(&complete(assembly)).expect(title).to_string();
        let expected = parse(&format!("{COMMON}{expected}")).to_string();
        assert!(found == expected, "{title}: found\n{found}\nbut expected\n{expected}");
    }
}

#[test]
fn an_instruction_is_placed_in_the_source_or_else_in_the_module() {
    let assembly = complete(
        "%file = OpString \"k.comp\"  OpSource GLSL 450 %file \"one\ntwo\"
         main:
         OpLine %file 2 0  OpStore %x %one
         OpNoLine  OpStore %x %two
         OpReturn ",
    );
    let module = import(&assembly).unwrap();
    let body = &module.functions.values().next().unwrap().body.instructions;
    assert!(body.iter().all(|it| matches!(it.kind, Kind::Operation(_))));
    let [first, second] =
        [0, 1].map(|at| body[at].location.place(&module.context.sources).unwrap());
    assert_eq!(
        (&first.file[..], first.line, first.excerpt),
        ("k.comp", Some(2), Some("two".into()))
    );
    assert!(second.file == "case" && second.excerpt.unwrap().contains("OpNoLine"));
}
