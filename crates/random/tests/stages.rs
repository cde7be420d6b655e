//! Random kernels through the IR's other forms, and a quick slice of the hostile modules.

use spirula_base::ErrorKind;
use spirula_interp::Interpreter;
use spirula_ir::Module;
use spirula_random::hostile::{EXTREMES, damage, trial};
use spirula_random::{Mode, Recipe};
use spirula_runtime::Workers;
use spirula_spirv as spirv;

#[test]
fn results_survive_the_text_form_and_the_export() {
    let engine = Interpreter::new(None).unwrap();
    for seed in 0..40 {
        let mut case = Recipe::new(seed, Mode::Wide).case();
        let expected = case.run(&engine).unwrap();
        let module =
            Module::import(&spirv::Module::assemble("a", &case.assembly).unwrap()).unwrap();
        let exported = Module::parse("b", &module.to_string()).unwrap().export().unwrap();
        let mut text = Vec::new();
        exported.disassemble(&mut text, Default::default()).unwrap();
        case.assembly = String::from_utf8(text).unwrap();
        assert!(case.run(&engine).unwrap() == expected, "seed {seed}");
    }
}

#[test]
fn a_damaged_module_runs_or_is_refused_with_a_place() {
    let (engine, mut ran, mut refused) = (Interpreter::new(None).unwrap(), 0, 0);
    for seed in 0..8 {
        let assembly = Recipe::new(seed, Mode::Wide).case().assembly;
        let module = spirv::Module::assemble("a", assembly).unwrap();
        for seed in 0..50 {
            match trial(&damage(&module, seed), seed, &[&engine], |_| {}) {
                Ok(()) => ran += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(ran > 20 && refused > 20, "{ran} ran, and {refused} were refused");
}

#[test]
fn an_extreme_module_runs_when_small_and_else_at_worst_meets_a_limit() {
    let (engine, deep_stack) = (Interpreter::new(None).unwrap(), Workers::new(None).unwrap());
    for extreme in EXTREMES {
        let outcome = |size| {
            deep_stack.install(|| trial(extreme.assembly(size).as_bytes(), 0, &[&engine], |_| {}))
        };
        outcome(3).expect(extreme.name);
        if let Err(error) = outcome(1500) {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{}: {error}", extreme.name);
            assert!(error.message().starts_with("more than"), "{}: {error}", extreme.name);
        }
    }
}
