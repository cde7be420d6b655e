//! What `fuzz-readers llvm` does with its inputs, and damage that gets past the reader.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use spirula_info::Info;
use spirula_job::Job;
use spirula_llvm::Module;

use crate::corpus::Corpus;
use crate::files::{files, read};

/// Words that can stand for each other.
const KINDS: [&str; 7] = [
    "i1 i2 i8 i16 i24 i32 i33 i64 i65 i128 i129 half bfloat float double ptr void label fp128 {} \
        [0\tx\ti8] <1\tx\ti32> <3\tx\ti1> <2\tx\ti64> <5\tx\tfloat>",
    "0 1 2 3 4 5 7 8 12 16 31 64 128 4096 4097 65536 4294967295 9223372036854775807 -1 -8 undef poison zeroinitializer",
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem",
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast",
    "eq ne ugt ult sge sle oeq uno true false",
    "char short int long half float double tf32 bfloat16",
    "smax umin abs fshl ctlz cttz bswap sadd usub smul sshl memcpy memmove memset sqrt powi scmp",
];

/// The corpus and the project's own test kernels, without the comments that would take most damage.
pub fn seeds(corpus: &Corpus) -> Result<Vec<Vec<u8>>> {
    let mut texts: Vec<_> = corpus.llvm_files()?.into_iter().map(|file| file.1).collect();
    for folder in ["crates/llvm/tests/llvm", "crates/spirula/tests/llvm"] {
        let folder = Path::new(crate::files::ROOT).join(folder);
        for path in files(&folder, "ll")? {
            // They have what the corpus lacks, so they count for more.
            texts.extend(vec![read(&path)?; 8]);
        }
    }
    let bare = |text: &Vec<u8>| {
        let lines = text.split_inclusive(|&byte| byte == b'\n');
        lines.filter(|line| !line.trim_ascii_start().starts_with(b";")).collect::<Vec<_>>().concat()
    };
    Ok(texts.iter().map(bare).collect())
}

/// A seed in which a few words are others of their kind: once, on a line, or everywhere.
pub fn reworded(seeds: &[Vec<u8>], random: &mut SmallRng) -> Vec<u8> {
    let text = String::from_utf8_lossy(seeds.choose(random).map_or(&[][..], |seed| seed));
    let is_mark = |it: char| !it.is_alphanumeric() && it != '%' && it != '@';
    let mut words: Vec<_> = (text.split_inclusive(is_mark))
        .map(|word| word.split_at(word.find(is_mark).unwrap_or(word.len())))
        .collect();
    let originals = words.clone();
    let mut changes = random.random_range(1..=3);
    for _ in 0..words.len() {
        let at = random.random_range(0..words.len());
        let old = words[at].0;
        let kind = KINDS.iter().find(|kind| kind.split(' ').any(|it| it == old));
        let others: Vec<_> = match kind {
            Some(kind) => kind.split(' ').collect(),
            None if old.starts_with(['%', '@']) => {
                originals.iter().map(|it| it.0).filter(|it| it.get(..1) == old.get(..1)).collect()
            }
            None => continue,
        };
        let reach = *[0, 0, 12, 60, words.len()].choose(random).unwrap_or(&0);
        let (new, near) =
            (others.choose(random).unwrap_or(&old), at.saturating_sub(reach)..=at + reach);
        for (_, word) in
            words.iter_mut().enumerate().filter(|(at, it)| near.contains(at) && it.0 == old)
        {
            word.0 = new;
        }
        changes -= 1;
        if changes == 0 {
            break;
        }
    }
    words.into_iter().flat_map(|(word, mark)| [word, mark]).collect::<String>().into_bytes()
}

/// Says whether `input` was read. Each refusal must have a place, and what is resolved must read.
pub fn exercise(input: &[u8]) -> Result<bool> {
    let Some(module) = placed(Module::read("input", input))? else { return Ok(false) };
    let size = [None, Some(4), Some(16), Some(128)][input.len() % 4];
    let resolved = placed(module.resolve_matrices(size))?;
    if let Some(resolved) = resolved.filter(|it| !it.text.trim().is_empty()) {
        let again = Module::read("resolved", resolved.text.as_bytes());
        placed(again.context("the resolved text cannot be read")?.to_spirv())?;
    }
    if let Some(spirv) = placed(module.to_spirv())? {
        // This takes each kernel through the import and its lowering.
        _ = Info::of(&spirv, &Job::default());
    }
    Ok(true)
}

fn placed<T>(outcome: spirula_base::Result<T>) -> Result<Option<T>> {
    if let Err(error) = &outcome {
        let report = error.render(false);
        ensure!(error.place().is_some(), "an error with no place: {report}");
    }
    Ok(outcome.ok())
}
