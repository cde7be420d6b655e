//! The generator's own tests, and a quick slice of `cargo xtask random`.

use std::collections::BTreeSet;
use std::io::Write;
use std::num::NonZeroUsize;

use spirula::{Engine, EngineKind, Job};
use spirula_interp::Interpreter;
use spirula_jit::Jit;
use spirula_random::{Case, Mode, Recipe};

const THREADS: Option<NonZeroUsize> = NonZeroUsize::new(2);

fn case(seed: u64) -> Case {
    Recipe::new(seed, Mode::Wide).case()
}

#[test]
fn the_jit_agrees_with_the_interpreter() {
    let mut jits = Vec::new();
    for (name, jit) in Jit::each_kind(THREADS) {
        match jit {
            Ok(jit) => jits.push((name, jit)),
            // The test harness hides what `eprintln!` says in a test that passes, but not this.
            Err(reason) => {
                writeln!(std::io::stderr(), "warning: {name} is NOT TESTED: {reason}").unwrap()
            }
        }
    }
    assert!(!jits.is_empty(), "no kind of the JIT starts");
    let interpreter = Interpreter::new(THREADS).unwrap();
    for (seed, (name, jit)) in (0..60).zip(jits.iter().cycle()) {
        let difference = case(seed).compare(&interpreter, jit);
        assert_eq!(difference, Ok(None), "seed {seed} on {name}: see `cargo xtask random`");
    }
}

/// A race between workgroups would show here.
#[test]
fn results_do_not_depend_on_the_threads() {
    let [one, many] = [1, 4].map(|count| Interpreter::new(NonZeroUsize::new(count)).unwrap());
    for seed in 0..30 {
        for mode in [Mode::Portable, Mode::Wide] {
            let case = Recipe::new(seed, mode).case();
            assert_eq!(case.compare(&one, &many), Ok(None), "seed {seed}, {mode:?}");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_case() {
    assert!((0..10).all(|seed| case(seed) == case(seed) && case(seed) != case(seed + 1)));
}

#[test]
fn the_kernels_use_every_feature() {
    const FEATURES: &str = "OpLoopMerge OpSwitch OpPhi OpFunctionCall OpControlBarrier Workgroup \
        Private Uniform PushConstant OpSpecConstant Aliased NonUniform OpConvertUToPtr \
        OpPtrAccessChain OpAtomicIAdd OpAtomicCompareExchange OpAtomicFAddEXT OpSDot \
        OpGroupNonUniformIAdd OpGroupNonUniformShuffle OpGroupNonUniformBallot ClusteredReduce \
        ExclusiveScan %u8 %u16 %u64 %f16 %f32 %f64";
    let mut missing: BTreeSet<_> = FEATURES.split(' ').collect();
    for case in (0..400).map(case) {
        case.assembly.split_whitespace().for_each(|word| _ = missing.remove(word));
    }
    assert!(missing.is_empty(), "no kernel has {missing:?}");
}

#[test]
fn shrinking_keeps_the_fault_and_little_else() {
    let fails = |recipe: &Recipe| recipe.case().assembly.contains("OpSwitch");
    let mut recipes = (0..).map(|seed| Recipe::new(seed, Mode::Wide));
    let large = recipes.find(|recipe| fails(recipe) && recipe.case().length() > 400).unwrap();
    let small = large.shrink(fails);
    assert!(fails(&small));
    assert!(small.case().length() < 150, "{}", small.case().assembly);
    small.case().run(&Interpreter::new(THREADS).unwrap()).unwrap();
}

#[test]
fn a_saved_case_replays_as_a_job() {
    let (interpreter, folder) = (Interpreter::new(THREADS).unwrap(), tempfile::tempdir().unwrap());
    let engine = Engine::new(EngineKind::Interpreter).unwrap();
    let passes =
        || Job::load(folder.path().join("job.toml")).unwrap().run(&engine).unwrap().passed();
    for case in (0..10).map(case) {
        let mut results = case.run(&interpreter).unwrap();
        case.save(folder.path(), Some(&results)).unwrap();
        assert!(passes());
        results[0][0] ^= 1;
        case.save(folder.path(), Some(&results)).unwrap();
        assert!(!passes());
    }
}
