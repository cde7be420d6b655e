//! Reads a job file: which keys there are, and what each holds.

mod arguments;
mod node;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use spirula_base::{Error, Result};
use spirula_ir::{Descriptor, SpecValue};
use spirula_runtime::Address;

use self::node::{Document, Node, Table};
use crate::{
    BufferSpec, Data, Dtype, Given, Initial, Job, Number, Origin, Push, Slot, Tolerance, ViewSpec,
    file_error, split_define, unknown,
};

const FILE_LIMIT: u64 = 8 << 20;
const JOB_KEYS: &[&str] = &[
    "kernel",
    "defines",
    "entry",
    "groups",
    "base_group",
    "local_size",
    "subgroup_size",
    "push",
    "args",
    "spec",
    "buffer",
    "tensor",
    "view",
];
const BUFFER_KEYS: &[&str] = &[
    "name", "set", "binding", "element", "data", "zeros", "dtype", "address", "expect", "rtol",
    "atol",
];
const TENSOR_KEYS: &[&str] =
    &["name", "set", "binding", "element", "data", "zeros", "dtype", "expect", "rtol", "atol"];
const VIEW_KEYS: &[&str] = &["set", "binding", "element", "buffer", "offset", "range"];

impl Job {
    /// Reads a job file, but none of the files that it names.
    pub fn read(path: &Path) -> Result<Self> {
        let file = Origin::named(path.display());
        let Some(text) = text_of(path)? else {
            let error = Error::unsupported("the job file is past the limit of 8 MiB");
            return Err(file.locate(error).with_help("move long lists into .npy files"));
        };
        let document = Document { file, text: text.into() };
        job(Node::root(&document, &document.parse()?), path)
    }
}

/// What a text file holds, unless that is past the limit.
pub(crate) fn text_of(path: &Path) -> Result<Option<String>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|error| file_error("read", path, error))?;
    Ok((bytes.len() as u64 <= FILE_LIMIT).then(|| encoding_rs::UTF_8.decode(&bytes).0.into()))
}

fn job(root: Node, path: &Path) -> Result<Job> {
    let folder = path.parent().unwrap_or(path);
    let table = root.table(JOB_KEYS, |_, unknown| unknown)?;
    let each = |key| table.node(key).map(Node::one_or_more).unwrap_or_default().into_iter();
    let push = each("push").map(push_member).collect::<Result<Vec<_>>>()?;
    let buffers = each("buffer").map(|node| buffer(node, folder, false));
    let tensors = each("tensor").map(|node| buffer(node, folder, true));
    Ok(Job {
        file: Some(path.to_owned()),
        kernel: table.given("kernel", |node| Ok(folder.join(node.string()?)))?,
        other_inputs: Vec::new(),
        defines: table.get("defines", defines)?.unwrap_or_default(),
        entry: table.given("entry", Node::string)?,
        groups: table.get("groups", |node| per_axis(node, "groups", 1))?,
        base_group: table
            .get("base_group", |node| per_axis(node, "base_group", 0))?
            .unwrap_or_default(),
        local_size: table.given("local_size", |node| per_axis(node, "local_size", 1))?,
        arguments: table.get("args", arguments::arguments)?.unwrap_or_default(),
        subgroup_size: table.given("subgroup_size", Node::integer)?,
        profile: None,
        push: push.into_iter().flatten().collect(),
        spec: table.get("spec", spec)?.unwrap_or_default(),
        buffers: buffers.chain(tensors).collect::<Result<_>>()?,
        views: each("view").map(view).collect::<Result<_>>()?,
    })
}

/// In TOML, a key belongs to the last table header above it, however it is indented.
fn explain_misplaced_key(key: &str, unknown: Error) -> Error {
    match JOB_KEYS.contains(&key) {
        true => {
            unknown.with_help(format!("move `{key}` above the first line that opens a [table]"))
        }
        false => unknown,
    }
}

/// `{ NAME = BODY, ... }` or `["NAME=BODY", ...]`.
fn defines(node: Node) -> Result<Vec<(String, String)>> {
    if let Some(items) = node.as_list() {
        return items.map(|item| Ok(split_define(&item.string()?))).collect();
    }
    let define = |(name, node): (Given<&str>, Node)| {
        let body = match (node.as_str(), node.as_bool(), node.number()) {
            (Some(text), ..) => text.to_owned(),
            // To `#if`, `true` is an undefined name, and so false.
            (_, Some(value), _) => u8::from(value).to_string(),
            (.., Ok(Number::Int(value))) => value.to_string(),
            (.., Ok(Number::Float(value))) => format!("{value:?}"),
            _ => return Err(node.is_not("a string, a number or a boolean")),
        };
        Ok((name.value.to_owned(), body))
    };
    node.entries()?.into_iter().map(define).collect()
}

fn per_axis(node: Node, key: &str, default: u32) -> Result<[u32; 3]> {
    let (counts, mut groups) = (node.one_or_more(), [default; 3]);
    if !(1..=3).contains(&counts.len()) {
        return Err(Error::usage(format!("`{key}` needs 1 to 3 counts, not {}", counts.len())));
    }
    for (group, count) in groups.iter_mut().zip(counts) {
        *group = count.integer()?;
    }
    Ok(groups)
}

/// `{ TYPE = NUMBER }`, `{ TYPE = [NUMBER, ...] }` or `{ address = "NAME" }`.
fn push_member(node: Node) -> Result<Vec<Given<Push>>> {
    let entries = node.entries().unwrap_or_default();
    let [(Given { value: key, origin }, values)] = entries.as_slice() else {
        let error = node.origin().error("each push constant needs one type and its value");
        return Err(error.with_help("write them like push = [{ u32 = 256 }, { f32 = 1.5 }]"));
    };
    let dtype = || {
        let known = Dtype::all().map(|dtype| dtype.to_string()).chain(["address".into()]);
        key.parse().map_err(|_| origin.locate(unknown("type", key, known)))
    };
    let scalar = |node: Node| match (*key, node.as_bool()) {
        ("address", _) => Ok(Push::Address(node.string()?)),
        ("bool", Some(value)) => Ok(Push::Typed(Dtype::U32, Number::Int(value.into()))),
        ("bool", None) => Err(node.is_not("true or false")),
        _ => Ok(Push::Typed(dtype()?, node.number()?)),
    };
    values.one_or_more().into_iter().map(|node| node.given(scalar)).collect()
}

fn spec(node: Node) -> Result<Vec<(Given<String>, Given<SpecValue>)>> {
    let value = |node: Node| match node.as_bool() {
        Some(value) => Ok(SpecValue::Bool(value)),
        None => node.number().map(SpecValue::from),
    };
    let entry = |(key, node): (Given<&str>, Node)| {
        Ok((key.origin.give(key.value.to_owned()), node.given(value)?))
    };
    node.entries()?.into_iter().map(entry).collect()
}

fn buffer(node: Node, folder: &Path, is_tensor: bool) -> Result<BufferSpec> {
    let table =
        node.table(if is_tensor { TENSOR_KEYS } else { BUFFER_KEYS }, explain_misplaced_key)?;
    table.require_for(&["rtol", "atol"], "expect")?;
    let buffer = BufferSpec {
        name: table.given("name", Node::string)?,
        slot: slot(&table)?,
        initial: initial(&table, folder)?,
        dtype: table.get("dtype", |node| node.string()?.parse())?,
        address: table.given("address", |node| Address::new(node.integer()?))?,
        expect: table.given("expect", |node| data(node, folder))?,
        tolerance: Tolerance {
            relative: table.get("rtol", tolerance)?.unwrap_or(0.0),
            absolute: table.get("atol", tolerance)?.unwrap_or(0.0),
        },
        is_tensor,
    };
    if is_tensor && buffer.slot.is_none() {
        return Err(table.origin.error("this tensor needs a `binding`"));
    }
    if buffer.name.is_none() && buffer.slot.is_none() && buffer.address.is_none() {
        return Err(table.origin.error("this buffer needs a `binding` or a `name`"));
    }
    Ok(buffer)
}

fn initial(table: &Table, folder: &Path) -> Result<Given<Initial>> {
    let data = table.given("data", |node| data(node, folder).map(Initial::Data))?;
    let zeros = table.given("zeros", |node| {
        node.one_or_more().into_iter().map(Node::integer).collect::<Result<_>>().map(Initial::Zeros)
    })?;
    let initial = match (data, zeros) {
        (Some(initial), None) | (None, Some(initial)) => initial,
        (Some(_), Some(zeros)) => {
            return Err(zeros.origin.error("a buffer takes `data` or `zeros`, not both"));
        }
        (None, None) => return Err(table.origin.error("this buffer needs `data` or `zeros`")),
    };
    let has_file = matches!(&initial.value, Initial::Data(data) if data.path().is_some());
    if !has_file && table.node("dtype").is_none() {
        let error = initial.origin.error("these elements need a `dtype`");
        return Err(error.with_help("add a line such as dtype = \"f32\""));
    }
    Ok(initial)
}

fn data(node: Node, folder: &Path) -> Result<Data> {
    if let Some(text) = node.as_str() {
        return Ok(Data::file(folder, text));
    }
    if node.as_list().is_none() {
        return Err(node.is_not("a file name or a list of numbers"));
    }
    // Lists of lists give a shape. They are taken apart one level at a time.
    let (mut level, mut shape) = (vec![node], Vec::new());
    while let Some(length) = level.first().and_then(|first| Some(first.as_list()?.len())) {
        let mut next = Vec::new();
        for row in level {
            let items = row.as_list().filter(|items| items.len() == length);
            let ragged =
                || row.origin().error(format!("this should be a list of {length}, like the first"));
            next.extend(items.ok_or_else(ragged)?);
        }
        shape.push(length as u64);
        level = next;
    }
    let numbers = level.into_iter().map(|node| node.given(Node::number));
    Ok(Data::List(numbers.collect::<Result<_>>()?, shape))
}

fn tolerance(node: Node) -> Result<f64> {
    Tolerance::bound(node.number()?)
}

fn slot(table: &Table) -> Result<Option<Given<Slot>>> {
    table.require_for(&["set", "element"], "binding")?;
    let set = table.get("set", Node::integer)?.unwrap_or(0);
    let element = table.get("element", Node::integer)?.unwrap_or(0);
    table.given("binding", |node| {
        Ok(Slot { descriptor: Descriptor { set, binding: node.integer()? }, element })
    })
}

fn view(node: Node) -> Result<ViewSpec> {
    let table = node.table(VIEW_KEYS, explain_misplaced_key)?;
    let lacks = |key| table.origin.error(format!("this view needs a `{key}`"));
    Ok(ViewSpec {
        slot: slot(&table)?.ok_or_else(|| lacks("binding"))?,
        buffer: table.given("buffer", Node::string)?.ok_or_else(|| lacks("buffer"))?,
        offset: table.given("offset", Node::integer)?,
        range: table.given("range", Node::integer)?,
    })
}
