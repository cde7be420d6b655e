//! What spirv-val and spirula each say of many modules.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use spirula_spirv::{Module, ValidateOptions};

use crate::corpus::tool;
use crate::files::scratch;
use crate::runner::output;

/// spirv-val takes a whole folder, which saves starting it for each module.
const BATCH: usize = 250;

/// The complaint, or `None` for a valid module.
pub type Verdict = Option<String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Flags {
    pub environment: &'static str,
    /// Scalar layout, and bit operations of any width.
    pub is_lenient: bool,
}

#[derive(Hash)]
pub struct Case {
    pub bytes: Vec<u8>,
    pub flags: Flags,
}

impl Case {
    pub fn ours(&self) -> Result<Verdict> {
        let base = if self.flags.is_lenient {
            ValidateOptions::lenient_vulkan()
        } else {
            ValidateOptions::default()
        };
        let options = ValidateOptions { environment: self.flags.environment.parse()?, ..base };
        let validate = |module: Module| module.validate(&options).map_err(|finding| finding.error);
        Ok(Module::from_bytes("module", &self.bytes)
            .and_then(validate)
            .err()
            .map(|error| error.message().to_owned()))
    }

    fn key(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}

/// The verdicts of spirv-val, which are kept under `target` for each of its versions.
pub fn theirs(cases: &[Case]) -> Result<Vec<Verdict>> {
    let version = Case {
        bytes: output(tool("spirv-val")?.arg("--version"))?,
        flags: Flags { environment: "", is_lenient: false },
    };
    let folder = scratch("verdicts")?;
    let path = folder.join(version.key());
    let mut file = fs::File::options().create(true).append(true).open(&path)?;
    let lines = fs::read_to_string(&path)?;
    let mut known: HashMap<_, _> = lines
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(key, text)| (key.to_owned(), text.to_owned()))
        .collect();
    let keys: Vec<_> = cases.par_iter().map(Case::key).collect();
    let mut unknown: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (key, case) in keys.iter().zip(cases).filter(|(key, _)| !known.contains_key(*key)) {
        unknown.entry(case.flags).or_default().push((key.as_str(), case));
    }
    let batches: Vec<_> = unknown.values().flat_map(|cases| cases.chunks(BATCH)).collect();
    let answers: Vec<_> =
        batches.par_iter().map(|batch| ask(&folder, batch)).collect::<Result<_>>()?;
    for (key, text) in answers.into_iter().flatten() {
        writeln!(file, "{key} {text}")?;
        known.insert(key, text);
    }
    Ok(keys.iter().map(|key| known.get(key).filter(|text| !text.is_empty()).cloned()).collect())
}

/// Each key with its complaint, which is empty for a valid module. The cases share their flags.
fn ask(scratch: &Path, cases: &[(&str, &Case)]) -> Result<Vec<(String, String)>> {
    const LENIENT: &str = "--scalar-block-layout --workgroup-scalar-block-layout \
        --allow-offset-texture-operand --allow-vulkan-32-bit-bitwise";
    let (folder, flags) = (tempfile::tempdir_in(scratch)?, cases[0].1.flags);
    for (key, case) in cases {
        fs::write(folder.path().join(format!("{key}.spv")), &case.bytes)?;
    }
    let mut command = tool("spirv-val")?;
    command
        .args(["--target-env", flags.environment])
        .args(LENIENT.split(' ').filter(|_| flags.is_lenient));
    let ran = command.arg(folder.path()).output()?;
    if ran.status.code().is_none() {
        if let [(key, _)] = cases {
            return Ok(vec![(key.to_string(), "spirv-val crashed".to_owned())]);
        }
        let (first, second) = cases.split_at(cases.len() / 2);
        return Ok([ask(scratch, first)?, ask(scratch, second)?].concat());
    }
    let printed = String::from_utf8_lossy(&ran.stderr);
    let start = format!("error: {}/", folder.path().display());
    let complaints: HashMap<_, _> =
        printed.split(&start).skip(1).filter_map(|rest| rest.split_once(".spv")).collect();
    ensure!(ran.status.success() == complaints.is_empty(), "spirv-val failed: {printed}");
    let complaint =
        |key| complaints.get(key).and_then(|text| text.lines().next()).unwrap_or_default();
    Ok(cases.iter().map(|(key, _)| (key.to_string(), complaint(key).to_owned())).collect())
}
