//! The text of a job file that is being written, and the files that it names.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

use spirula_base::Result;
use spirula_ir::{Descriptor, SpecValue};
use spirula_runtime::{Address, View};
use toml::Value;

use crate::output::{Writer, publish};
use crate::save::Names;
use crate::{Dtype, Number, Reflection, Slot};

const KERNEL_FILE: &str = "kernel.spv";

pub(crate) struct Folder<'a> {
    text: String,
    names: Names,
    files: Vec<(String, Writer<'a>)>,
}

impl<'a> Folder<'a> {
    /// `kernel` is in SPIR-V's binary form.
    pub fn new(comment: &str, kernel: &'a [u8], groups: [u32; 3], base: [u32; 3]) -> Self {
        let line = |line: &str| format!("# {}\n", line.replace(char::is_control, " "));
        let mut this = Self {
            text: comment.lines().map(line).collect(),
            names: Names::default(),
            files: vec![(KERNEL_FILE.into(), Box::new(|file| file.write_all(kernel)))],
        };
        this.key("kernel", KERNEL_FILE);
        this.key("groups", groups.to_vec());
        if base != [0; 3] {
            this.key("base_group", base.to_vec());
        }
        this
    }

    pub fn key(&mut self, key: &str, value: impl Into<Value>) {
        _ = writeln!(self.text, "{key} = {}", value.into());
    }

    /// An address is spelt as the name that `name_at` has for it, if it has any.
    pub fn push<'n>(
        &mut self,
        bytes: &[u8],
        kernel: &Reflection,
        name_at: impl Fn(Address) -> Option<&'n str>,
    ) {
        if !kernel.push.is_empty() {
            self.key("push", push_members(bytes, kernel, name_at));
        }
    }

    /// No key of the job itself can follow.
    pub fn constants(&mut self, constants: &BTreeMap<u32, SpecValue>) {
        if !constants.is_empty() {
            self.text += "\n[spec]\n";
        }
        for (id, value) in constants {
            _ = writeln!(self.text, "{id} = {}", value.to_string().to_lowercase());
        }
    }

    pub fn table(&mut self, kind: &str, slot: Option<Slot>) {
        _ = writeln!(self.text, "\n[[{kind}]]");
        let Some(Slot { descriptor: Descriptor { set, binding }, element }) = slot else { return };
        for (key, number) in [("set", set), ("binding", binding), ("element", element)] {
            if number != 0 || key == "binding" {
                self.key(key, number);
            }
        }
    }

    pub fn view(&mut self, buffer: &str, view: &View) {
        self.table("view", Some(Slot::of(view)));
        self.key("buffer", buffer);
        self.key("offset", view.offset as i64);
        view.range.into_iter().for_each(|range| self.key("range", range as i64));
    }

    pub fn array(&mut self, key: &str, stem: String, write: Writer<'a>) {
        let name = self.names.take(stem);
        self.key(key, name.as_str());
        self.files.push((name, write));
    }

    /// Gives the files. None appears until all have been written.
    pub fn publish(
        self,
        folder: &Path,
        path_of: impl Fn(&str) -> Result<PathBuf>,
    ) -> Result<Vec<PathBuf>> {
        let Self { text, mut files, .. } = self;
        files.push(("job.toml".into(), Box::new(move |file| file.write_all(text.as_bytes()))));
        let files = files.into_iter().map(|(name, write)| Ok((path_of(&name)?, write)));
        publish(folder, files.collect::<Result<_>>()?)
    }
}

/// The bytes as typed values, each at its natural alignment. Words and bytes fill the gaps.
fn push_members<'n>(
    bytes: &[u8],
    kernel: &Reflection,
    name_at: impl Fn(Address) -> Option<&'n str>,
) -> Vec<Value> {
    let (mut members, mut offset, end) = (Vec::new(), 0, bytes.len() as u64);
    let fits = |dtype: &Dtype, offset: u64| {
        let size = dtype.size_of(1);
        let mut starts = kernel.push.iter().map(|scalar| scalar.offset);
        offset.is_multiple_of(size)
            && offset + size <= end
            && !starts.any(|it| (offset + 1..offset + size).contains(&it))
    };
    while offset < end {
        let declared =
            kernel.push.iter().find(|scalar| scalar.offset == offset).map(|it| it.dtype.in_numpy());
        let candidates =
            declared.into_iter().chain([Dtype::U32, Dtype::U8]).filter(|it| fits(it, offset));
        let mut spelt = candidates.filter_map(|dtype| {
            let bits = dtype.get(&bytes[offset as usize..], 0);
            let address = Address::new(bits).ok().filter(|_| dtype == Dtype::U64);
            let member = match (address.and_then(&name_at), dtype.decode(bits)) {
                // Text does not keep the payload.
                (_, Number::Float(value)) if value.is_nan() => return None,
                (Some(name), _) => ("address".to_owned(), Value::from(name)),
                (_, Number::Int(value)) => (dtype.to_string(), i64::try_from(value).ok()?.into()),
                (_, Number::Float(value)) => (dtype.to_string(), value.into()),
            };
            Some((dtype, member))
        });
        let (dtype, member) = spelt.next().expect("a byte always fits");
        members.push(Value::Table([member].into_iter().collect()));
        offset += dtype.size_of(1);
    }
    members
}
