//! What the driver did and found, as a JSON object on each line. It is whole whenever the program ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use spirula_base::Result;
use spirula_job::file_error;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Entry {
    /// A pipeline was dispatched for the first time.
    Pipeline(Pipeline),
    /// Findings with one key are one.
    Finding {
        key: String,
        finding: Value,
    },
    Again {
        key: String,
        count: u64,
    },
    Capture {
        folder: String,
    },
    Lost {
        message: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Pipeline {
    pub name: String,
    /// What findings call its module, and the name of the copy of that.
    pub module: String,
    pub entry: String,
    /// By id, as `--spec` takes them.
    pub constants: BTreeMap<String, String>,
    pub subgroup_size: u32,
    /// From the module's words to where the dispatch could start.
    pub compile_ms: f64,
    /// Whether it is among those to check and to capture.
    pub chosen: bool,
}

pub struct Journal {
    file: File,
    path: PathBuf,
}

/// The entries of a journal, by kind.
#[derive(Debug, Default)]
pub struct Summary {
    pub pipelines: Vec<Pipeline>,
    /// By key, each with its whole count.
    pub findings: IndexMap<String, Value>,
    pub captures: Vec<String>,
    pub losses: Vec<String>,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path);
        Ok(Self {
            file: file.map_err(|cause| file_error("write", path, cause))?,
            path: path.into(),
        })
    }

    /// In one write, so that the lines of several processes do not mix.
    pub fn add(&self, entry: &Entry) -> Result<()> {
        let line = serde_json::to_string(entry).expect("JSON holds every field") + "\n";
        (&self.file)
            .write_all(line.as_bytes())
            .map_err(|cause| file_error("write", &self.path, cause))
    }
}

impl Summary {
    pub fn read(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| file_error("read", path, cause))?;
        let mut this = Self::default();
        for entry in serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter() {
            match entry {
                Ok(Entry::Pipeline(pipeline)) => this.pipelines.push(pipeline),
                Ok(Entry::Finding { key, finding }) => match this.findings.contains_key(&key) {
                    true => this.count_again(&key, count_of(&finding)),
                    false => _ = this.findings.insert(key, finding),
                },
                Ok(Entry::Again { key, count }) => this.count_again(&key, count),
                Ok(Entry::Capture { folder }) => this.captures.push(folder),
                Ok(Entry::Lost { message }) => this.losses.push(message),
                // Its writer was killed.
                Err(cause) if cause.is_eof() => break,
                Err(cause) => return Err(file_error("read", path, cause)),
            }
        }
        Ok(this)
    }

    fn count_again(&mut self, key: &str, count: u64) {
        if let Some(finding) = self.findings.get_mut(key) {
            finding["count"] = count_of(finding).saturating_add(count).into();
        }
    }
}

fn count_of(finding: &Value) -> u64 {
    finding["count"].as_u64().unwrap_or(1)
}
