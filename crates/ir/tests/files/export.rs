//! What the export declares. That it keeps a kernel's results is tested on random kernels.

use std::collections::BTreeSet;

use spirula_ir::Module;
use spirula_spirv::{self as spirv, Opcode};

use crate::text::EVERYTHING;
use crate::{cases, complete, import, parse};

/// The version, and each capability but `Shader` and each extension.
fn requirements(module: &spirv::Module) -> BTreeSet<String> {
    let declarations = module
        .instructions()
        .filter(|it| matches!(it.opcode(), Opcode::Capability | Opcode::Extension));
    let names = declarations.map(|it| it.to_string().split_once(' ').unwrap().1.replace('"', ""));
    names.filter(|name| name != "Shader").chain([module.version().to_string()]).collect()
}

#[test]
fn each_case_declares_what_the_specification_asks_for() {
    for (title, case) in cases(include_str!("data/requirements.txt")) {
        let (text, expected) = case.split_once("needs:").unwrap();
        let exported =
            parse(&format!("{text} entry \"main\" @main size (1, 1, 1)")).export().unwrap();
        let expected = expected.split_whitespace().map(str::to_owned).collect();
        assert_eq!(requirements(&exported), expected, "{title}");
    }
}

#[test]
fn declarations_come_back_as_they_were() {
    let declarations = |module: &Module| {
        let text = module.to_string();
        text[text.find("\n\n").unwrap()..text.find("\nfn ").unwrap()].to_owned()
    };
    let module = parse(EVERYTHING);
    let again = Module::import(&module.export().unwrap()).unwrap();
    let spelt_out =
        declarations(&module).replace("splat -5:i64", "(-5:i64, -5:i64, -5:i64, -5:i64)");
    assert_eq!(declarations(&again), spelt_out);
}

#[test]
fn lines_and_source_text_are_kept() {
    let source = "%file = OpString \"k.comp\"  OpSource GLSL 450 %file \"one\ntwo\"
        main: OpLine %file 2 5  OpStore %x %one  OpReturn ";
    let module = Module::import(&import(&complete(source)).unwrap().export().unwrap()).unwrap();
    let store = &module.functions.values().next().unwrap().body.instructions[0];
    let place = store.location.place(&module.context.sources).unwrap();
    assert_eq!((place.to_string(), place.excerpt), ("k.comp:2:5".into(), Some("two".into())));
}

#[test]
fn shared_memory_starts_as_a_null_constant() {
    let module = parse("global @x: ptr<Workgroup, f32> = 0.0:f32").export().unwrap();
    let variable = module.instructions().find(|it| it.opcode() == Opcode::Variable).unwrap();
    assert_eq!(
        module.definition(variable.operand_words()[1]).unwrap().opcode(),
        Opcode::ConstantNull
    );
}

#[test]
fn an_operation_that_spirv_lacks_is_refused() {
    let error = parse("fn @f() {\n %a: u8 = LowBits(0x1:e2m1) return }").export().unwrap_err();
    assert_eq!(error.to_string(), "case:2: LowBits cannot be written in SPIR-V");
}
