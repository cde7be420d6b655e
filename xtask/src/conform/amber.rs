//! Khronos's Amber scripts on both CPU engines.

use anyhow::{Result, bail, ensure};
use spirula_amber::Script;
use spirula_base::ErrorKind;
use spirula_interp::Interpreter;
use spirula_jit::Jit;
use spirula_runtime::{Control, Engine};

use super::Report;
use crate::corpus::{Corpus, Sample};

const SCOPE_COLUMN: usize = 7;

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
