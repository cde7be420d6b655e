//! The listing writer and reader against `glslang -H`.

use anyhow::{Context, Result};
use spirula_spirv::Module;

use super::{Report, same_text, same_words, words};
use crate::corpus::{Corpus, Sample};
use crate::files::{files, read, read_text};

pub(super) fn check(report: &mut Report, samples: &[Sample], corpus: &Corpus) -> Result<()> {
    let listed = || {
        samples.iter().filter_map(|it| Some((it.name.as_str(), (&it.binary, it.listing.as_ref()?))))
    };
    report.count("dis --listing prints what glslang -H prints", listed(), |(binary, listing)| {
        same_text(&rewrite(&read(binary)?)?, &read(listing)?)
    });
    report.count("a listing, read and written, is the same text", listed(), |(_, listing)| {
        same_text(&rewrite(&read(listing)?)?, &read(listing)?)
    });
    report.count("a listing reads back to glslang's words", listed(), |(binary, listing)| {
        same_words(&Module::read("listing", &read(listing)?)?.to_words(), &words(&read(binary)?))
    });

    let mut references = Vec::new();
    for path in files(&corpus.reference().join("listings"), "out")? {
        let name = format!("reference/{}", path.file_stem().unwrap_or_default().display());
        let sample = samples.iter().find(|sample| sample.name == name).context(name)?;
        references.push((sample.name.as_str(), (sample, read_text(&path)?)));
    }
    report.count(
        "so do the reference listings, also on one line",
        references,
        |(sample, listing)| {
            let one_line = listing.split_whitespace().collect::<Vec<_>>().join(" ");
            [listing, &one_line].into_iter().try_for_each(|text| {
                same_words(
                    &Module::read("listing", text.as_bytes())?.to_words(),
                    &words(&read(&sample.binary)?),
                )
            })
        },
    );
    Ok(())
}

fn rewrite(module: &[u8]) -> Result<Vec<u8>> {
    let mut listing = Vec::new();
    Module::read("module", module)?.write_listing(&mut listing)?;
    Ok(listing)
}
