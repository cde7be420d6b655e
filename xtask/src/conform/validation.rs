//! `val` against spirv-val, on the corpus and on mutations of it.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;
use spirula_spirv::{Environment, Module, ValidateOptions};

use super::Report;
use super::mutation::mutate;
use super::verdicts::{Case, Flags, Verdict, theirs};
use crate::corpus::{Corpus, Sample};
use crate::files::read;

const MUTATIONS: u64 = 20_000;
const MOST_DISAGREEMENTS: usize = 100;
/// Chooses other mutations, and shows every disagreement.
const SEED_VARIABLE: &str = "SPIRULA_MUTATION_SEED";

pub(super) fn check(report: &mut Report, samples: &[Sample], corpus: &Corpus) -> Result<()> {
    let (mut names, mut cases) = (Vec::new(), Vec::new());
    for sample in samples {
        let bytes = read(&sample.binary)?;
        for flags in flags_for(&Module::from_bytes(&sample.name, &bytes)?) {
            names.push(sample.name.as_str());
            cases.push(Case { bytes: bytes.clone(), flags });
        }
    }
    let verdicts = theirs(&cases)?;
    let all = || names.iter().copied().zip(cases.iter().zip(&verdicts));
    report.count(
        "val gives spirv-val's verdict on a module, in three environments",
        all(),
        |(case, verdict)| agree(case, verdict),
    );
    let listing = read(&corpus.reference().join("listings/spv.qcom.coopmatConversion.2.comp.out"))?;
    report.count(
        "val accepts the Qualcomm listing, and finds its arrays of length 0",
        [("listing", listing)],
        |it| explains_defaults(it),
    );
    let valid: Vec<_> = all()
        .filter(|(_, (_, verdict))| verdict.is_none())
        .map(|(name, (case, _))| (name, case))
        .collect();
    check_mutations(report, &valid)
}

/// SPIR-V alone, the oldest Vulkan that takes the module, and the most lenient Vulkan.
fn flags_for(module: &Module) -> [Flags; 3] {
    let oldest = Environment::ALL
        .iter()
        .find(|it| it.version >= module.version())
        .unwrap_or(&Environment::VULKAN);
    [(Environment::UNIVERSAL, false), (*oldest, false), (Environment::VULKAN, true)]
        .map(|(environment, is_lenient)| Flags { environment: environment.name, is_lenient })
}

fn agree(case: &Case, theirs: &Verdict) -> Result<()> {
    let environment = case.flags.environment;
    match (case.ours()?, theirs) {
        (Some(ours), None) => Err(anyhow!("{environment}: only spirula refuses: {ours}")),
        (None, Some(theirs)) => Err(anyhow!("{environment}: only spirv-val refuses{theirs}")),
        _ => Ok(()),
    }
}

fn explains_defaults(listing: &[u8]) -> Result<()> {
    let (module, options) = (Module::read("listing", listing)?, ValidateOptions::lenient_vulkan());
    module.validate(&options).map_err(|finding| finding.error)?;
    let refusal = module.validate_specialized(&options, &BTreeMap::new()).err();
    let refusal = refusal.context("it is valid with its defaults")?.error.to_string();
    ensure!(refusal.contains("`Length` of OpTypeArray") && refusal.contains("is 0"), "{refusal}");
    Ok(())
}

fn check_mutations(report: &mut Report, valid: &[(&str, &Case)]) -> Result<()> {
    ensure!(!valid.is_empty(), "the corpus has no valid module");
    let seed = std::env::var(SEED_VARIABLE)
        .ok()
        .map(|seed| seed.parse::<u64>())
        .transpose()
        .context(SEED_VARIABLE)?;
    // The corpus has 140 variants of one test, which would crowd out the rest.
    let is_kept = |&(index, (name, _)): &(usize, &(&str, _))| {
        !name.contains("subgroup_uniform_control_flow") || index % 10 == 0
    };
    let valid: Vec<_> = valid.iter().enumerate().filter(is_kept).map(|(_, &case)| case).collect();
    let mutant = |number: u64| {
        let mut random =
            SmallRng::seed_from_u64(seed.unwrap_or(0).wrapping_mul(MUTATIONS).wrapping_add(number));
        let (name, Case { bytes, flags }) = valid[random.random_range(0..valid.len())];
        let (words, change) = mutate(&Module::from_bytes(name, bytes)?, &mut random);
        let bytes = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Ok((format!("{name}: {change}"), Case { bytes, flags: *flags }))
    };
    let (changes, cases): (Vec<_>, Vec<_>) =
        (0..MUTATIONS).into_par_iter().map(mutant).collect::<Result<_>>()?;
    let damaged = changes.iter().map(String::as_str).zip(cases.iter().zip(0..)).step_by(4);
    report.count("val survives further mutations of a mutation", damaged, |&(case, seed)| {
        std::panic::catch_unwind(|| survives(&case.bytes, seed)).map_err(|_| anyhow!("a panic"))
    });
    let verdicts = theirs(&cases)?;
    let disagreement = |index: usize| {
        Some(format!("{}: {}", changes[index], agree(&cases[index], &verdicts[index]).err()?))
    };
    let disagreements: Vec<_> = (0..cases.len()).into_par_iter().filter_map(disagreement).collect();
    let (agreed, accepted) =
        (cases.len() - disagreements.len(), verdicts.iter().filter(|it| it.is_none()).count());
    println!(
        "{agreed:>6} of {MUTATIONS:<6} val gives spirv-val's verdict on a mutation ({accepted} are valid)"
    );
    let shown = if seed.is_some() { usize::MAX } else { Report::FAILURES_SHOWN };
    disagreements.iter().take(shown).for_each(|line| println!("    {line}"));
    report.regressions += usize::from(disagreements.len() > MOST_DISAGREEMENTS);
    Ok(())
}

/// Piles up mutations, and keeps those that leave the module valid, so that faults lie deep.
fn survives(bytes: &[u8], seed: u64) {
    let Ok(mut module) = Module::from_bytes("module", bytes) else { return };
    let mut random = SmallRng::seed_from_u64(seed);
    for options in [ValidateOptions::default(), ValidateOptions::lenient_vulkan()].repeat(4) {
        let bytes: Vec<_> =
            mutate(&module, &mut random).0.into_iter().flat_map(u32::to_le_bytes).collect();
        let Ok(next) = Module::from_bytes("module", &bytes) else { continue };
        let constants = (0..8).map(|id| (id, random.random::<u64>() >> random.random_range(0..64)));
        _ = next.validate_specialized(&options, &constants.collect());
        if next.validate(&options).is_ok() || random.random_ratio(1, 4) {
            module = next;
        }
    }
}
