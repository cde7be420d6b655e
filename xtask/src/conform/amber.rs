//! Khronos's Amber scripts on both CPU engines.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use spirula_amber::Script;
use spirula_base::ErrorKind;
use spirula_interp::{CheckOptions, Checker, Interpreter};
use spirula_jit::Jit;
use spirula_runtime::{Control, Engine, FindingKind, Severity};

use super::Report;
use crate::corpus::{Corpus, Sample};

const SCOPE_COLUMN: usize = 7;
/// The scripts that have a real fault. `docs/checking.md` says what each is.
const FAULTY: [(&str, FindingKind); 3] = [
    ("/copy_memory_two_invocations.amber", FindingKind::Race),
    ("/release_acquire_atomic_payload.amber", FindingKind::Race),
    ("/uint_umulextended.amber", FindingKind::OutOfBounds),
];

pub(super) fn check(report: &mut Report, _: &[Sample], corpus: &Corpus) -> Result<()> {
    let scripts = corpus.indexed("amber")?;
    let named = |is_core: bool| {
        let chosen =
            scripts.iter().filter(move |(_, _, row)| (row[SCOPE_COLUMN] == "core") == is_core);
        chosen.map(|(name, text, _)| (name.as_str(), (name, String::from_utf8_lossy(text))))
    };
    let engines: [&dyn Engine; 2] = [&Interpreter::new(None)?, &Jit::new(None)?];
    let run = |name: &str, text: &str, engine| {
        Script::parse(name, text)?.prepare(engine, None)?.run(&Control::default())
    };
    for engine in engines {
        let title = format!("core Amber scripts pass on {}", engine.name());
        report.count(&title, named(true), |(name, text)| {
            let outcome = run(name, text, engine)?;
            ensure!(outcome.expectations > 0, "nothing was checked");
            outcome.failures.into_iter().next().map_or(Ok(()), |failure| Err(failure.into()))
        });
    }
    report.count(
        "core Amber scripts pass the checks, but for their known faults",
        named(true),
        |(name, text)| {
            let checker = Checker::new(None, CheckOptions::default())?;
            let outcome =
                Script::parse(name, text)?.prepare(&checker, None)?.run(&Control::default())?;
            ensure!(outcome.failed == 0, "the results differ");
            let errors =
                checker.take_findings().into_iter().filter(|it| it.severity == Severity::Error);
            let found: BTreeSet<_> = errors.map(|it| it.kind).collect();
            let known = FAULTY.iter().filter(|(end, _)| name.ends_with(end)).map(|&(_, kind)| kind);
            ensure!(found == known.collect(), "the errors are {found:?}");
            Ok(())
        },
    );
    report.count(
        "other Amber scripts are refused as not supported",
        named(false),
        |(name, text)| match run(name, text, engines[0]) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok(()),
            Err(error) => Err(error.into()),
            Ok(_) => bail!("it ran"),
        },
    );
    Ok(())
}
