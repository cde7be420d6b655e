//! `as` and `dis` against spirv-as and spirv-dis.

use std::path::Path;

use anyhow::Result;
use spirula_spirv::{AssembleOptions, DisassembleOptions, Module};

use super::{Report, same_text, same_words, words};
use crate::corpus::{Corpus, Sample, tool};
use crate::files::read;
use crate::runner::output;

const GENERATOR_WORD: usize = 2;
const BOUND_WORD: usize = 3;
const HEADER_WORDS: usize = 5;

pub(super) fn check(report: &mut Report, samples: &[Sample], _: &Corpus) -> Result<()> {
    let named = || samples.iter().map(|sample| (sample.name.as_str(), sample));
    report.count("dis prints what spirv-dis prints", named(), |sample| {
        same_disassembly(&sample.binary)
    });
    let (judged, misread): (Vec<_>, Vec<_>) =
        named().partition(|(_, sample)| !spirv_as_misreads(&sample.binary));
    report.count("as gives the words that spirv-as gives", judged, |sample| {
        let printed = sample.binary.with_extension("dis");
        output(tool("spirv-dis")?.arg(&sample.binary).arg("-o").arg(&printed))?;
        [&printed].into_iter().chain(&sample.assembly).try_for_each(|text| same_assembly(text))
    });
    for (name, _) in misread {
        println!("    left out, since spirv-as does not read back what spirv-dis prints: {name}");
    }
    report.count("binary to text to binary loses nothing", named(), |sample| {
        let bytes = read(&sample.binary)?;
        let text = disassemble(&bytes, DisassembleOptions { raw_id: true, ..Default::default() })?;
        let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
        let (ours, mut original) =
            (Module::assemble_with("text", &text, options)?.to_words(), words(&bytes));
        // Like spirv-as, `as` gives the least bound that fits.
        original[BOUND_WORD] = original[BOUND_WORD].min(ours[BOUND_WORD]);
        same_words(&ours, &original)
    });
    Ok(())
}

/// Whether spirv-as fails to give a module's instructions back from the text of spirv-dis.
fn spirv_as_misreads(binary: &Path) -> bool {
    let misreads = || -> Result<bool> {
        let printed = binary.with_extension("raw");
        output(tool("spirv-dis")?.arg("--raw-id").arg(binary).arg("-o").arg(&printed))?;
        let again =
            output(tool("spirv-as")?.args(["--preserve-numeric-ids", "-o", "-"]).arg(printed))?;
        Ok(words(&again)[HEADER_WORDS..] != words(&read(binary)?)[HEADER_WORDS..])
    };
    misreads().unwrap_or(true)
}

fn disassemble(binary: &[u8], options: DisassembleOptions) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    Module::from_bytes("binary", binary)?.disassemble(&mut text, options)?;
    Ok(text)
}

/// Compares with no flags, with those that leave things out, and with those that add comments.
pub(super) fn same_disassembly(binary: &Path) -> Result<()> {
    let plain = DisassembleOptions::default();
    let bare = DisassembleOptions { raw_id: true, no_header: true, no_indent: true, ..plain };
    for (flags, options) in [
        (&[][..], plain),
        (&["--raw-id", "--no-header", "--no-indent"], bare),
        (&["--comment"], DisassembleOptions { comment: true, ..plain }),
        (&["--comment", "--offsets"], DisassembleOptions { comment: true, offsets: true, ..plain }),
    ] {
        same_text(
            &disassemble(&read(binary)?, options)?,
            &output(tool("spirv-dis")?.args(flags).arg(binary))?,
        )?;
    }
    Ok(())
}

/// Compares with and without `--preserve-numeric-ids`.
pub(super) fn same_assembly(text: &Path) -> Result<()> {
    for preserve_numeric_ids in [false, true] {
        let flag = preserve_numeric_ids.then_some("--preserve-numeric-ids");
        let mut theirs = words(&output(tool("spirv-as")?.args(flag).args(["-o", "-"]).arg(text))?);
        let options = AssembleOptions { preserve_numeric_ids, version: None };
        let ours = Module::assemble_with("text", &read(text)?, options)?.to_words();
        theirs[GENERATOR_WORD] = ours[GENERATOR_WORD];
        same_words(&ours, &theirs)?;
    }
    Ok(())
}
