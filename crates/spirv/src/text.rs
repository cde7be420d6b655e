//! What the readers and writers of assembly and of listings share.

use std::borrow::Cow;
use std::io;

use spirula_base::{Error, Place, Result, Source, SourceKind};

use crate::grammar::Table;
use crate::module::check_input_size;
use crate::{Instruction, Module};

/// An id is shown by a name only up to this length. Names are built from other names and repeated
/// at each use, so without a limit a small module could take any amount of memory to print.
pub(crate) const LONGEST_NAME: usize = 4096;

/// A text file without its byte-order mark, and without carriage returns if every line has one.
pub(crate) struct Text<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub source: Source,
}

impl<'a> Text<'a> {
    pub fn new(name: &str, bytes: &'a [u8]) -> Result<Self> {
        check_input_size(name, bytes.len())?;
        let bytes = with_plain_line_ends(without_byte_order_mark(bytes));
        if bytes.trim_ascii_start().is_empty() {
            return Err(Error::invalid("the file is empty").at(Place::file(name)));
        }
        // The strict check is several times faster than the lossy one.
        let lossy = |_| String::from_utf8_lossy(&bytes).into();
        let text = Some(str::from_utf8(&bytes).map_or_else(lossy, Into::into));
        Ok(Self {
            bytes,
            source: Source { name: name.to_owned(), kind: SourceKind::Assembly, text },
        })
    }

    /// The line and column of a byte.
    pub fn place(&self, offset: usize) -> Place {
        let mut lines = self.bytes[..offset].rsplit(|&byte| byte == b'\n');
        let column = String::from_utf8_lossy(lines.next().unwrap_or_default()).chars().count() + 1;
        self.source.place(lines.count() as u32 + 1, column as u32)
    }
}

pub(crate) fn without_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes)
}

/// Strings may span lines. Where line ends are mixed, a carriage return belongs to its string.
fn with_plain_line_ends(bytes: &[u8]) -> Cow<'_, [u8]> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    if lines.clone().any(|line| line.ends_with(b"\n") && !line.ends_with(b"\r\n")) {
        return bytes.into();
    }
    let mut plain = Vec::with_capacity(bytes.len());
    for line in &mut lines {
        plain.extend(line.strip_suffix(b"\r\n").unwrap_or(line));
        plain.extend(line.last().filter(|&&byte| byte == b'\n'));
    }
    plain.into()
}

/// A token for a message, cut short if it is long.
pub(crate) fn quoted(token: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&token[..token.len().min(80)]);
    format!("`{}`", shown.lines().next().unwrap_or_default())
}

/// The error for a `name` that `table` lacks. The text leaves `omitted` off each of its names.
pub(crate) fn unknown_name(table: &Table, name: &[u8], omitted: &str) -> Error {
    let error = Error::invalid(format!("unknown {} {}", table.name, quoted(name)));
    let name = String::from_utf8_lossy(&name[..name.len().min(80)]);
    let known = table.names().filter_map(|(known, _)| known.strip_prefix(omitted));
    match known.map(|known| (strsim::osa_distance(&name, known), known)).min() {
        Some((distance, known)) if distance <= name.len() / 3 => {
            error.with_help(format!("did you mean `{known}`?"))
        }
        _ => error,
    }
}

#[inline]
pub(crate) fn write_integer(out: &mut Vec<u8>, integer: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
}

/// Writes one line for each instruction, in large pieces.
pub(crate) fn write_lines<'a>(
    module: &'a Module,
    mut out: impl io::Write,
    mut write_line: impl FnMut(&mut Vec<u8>, Instruction<'a>),
) -> io::Result<()> {
    let mut piece = Vec::new();
    for instruction in module.instructions() {
        write_line(&mut piece, instruction);
        piece.push(b'\n');
        if piece.len() >= 1 << 16 {
            out.write_all(&piece)?;
            piece.clear();
        }
    }
    out.write_all(&piece)?;
    out.flush()
}
