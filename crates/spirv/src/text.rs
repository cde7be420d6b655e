//! What the readers and writers of assembly and of listings share.

use std::borrow::Cow;
use std::io;

use encoding_rs::{Encoding, UTF_8};
use spirula_base::{Error, Place, Result, Source, SourceKind};

use crate::grammar::Table;
use crate::module::check_input_size;
use crate::{Instruction, Module};

/// An id is shown by a name only up to this length. Names are built from other names and repeated
/// at each use, so without a limit a small module could take any amount of memory to print.
pub(crate) const LONGEST_NAME: usize = 4096;

/// A text file without the marks of how it was saved or pasted.
pub(crate) struct Text<'a> {
    pub bytes: Cow<'a, [u8]>,
    pub source: Source,
}

impl<'a> Text<'a> {
    pub fn new(name: &str, bytes: &'a [u8]) -> Result<Self> {
        check_input_size(name, bytes.len())?;
        let bytes = with_plain_spaces(decoded(bytes));
        if bytes.trim_ascii_start().is_empty() {
            return Err(Error::invalid("the file is empty").at(Place::file(name)));
        }
        let text = Some(UTF_8.decode_without_bom_handling(&bytes).0.into());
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

/// Follows a byte-order mark, and ends each line with a line feed. UTF-8 stays as it is, since a
/// string may hold any bytes.
pub(crate) fn decoded(bytes: &[u8]) -> Cow<'_, [u8]> {
    with_plain_line_ends(match Encoding::for_bom(bytes) {
        Some((encoding, mark)) if encoding == UTF_8 => bytes[mark..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    })
}

/// Web pages turn runs of spaces into no-break spaces, as the lines before the first string show.
fn with_plain_spaces(bytes: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    const NO_BREAK: &str = "\u{A0}";
    let start = bytes.split(|&byte| byte == b'"').next().unwrap_or_default();
    let is_indented = |line: &[u8]| line.trim_ascii_start().starts_with(NO_BREAK.as_bytes());
    match start.split(|&byte| byte == b'\n').any(is_indented) {
        true => String::from_utf8_lossy(&bytes).replace(NO_BREAK, " ").into_bytes().into(),
        false => bytes,
    }
}

/// Strings may span lines. Where line ends are mixed, a carriage return belongs to its string.
fn with_plain_line_ends(bytes: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if !bytes.contains(&b'\n') {
        return bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
    }
    let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
    if lines().any(|line| line.ends_with(b"\n") && !line.ends_with(b"\r\n")) {
        return bytes;
    }
    let mut plain = Vec::with_capacity(bytes.len());
    for line in lines() {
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
    let known = table.names().filter_map(|(known, _)| known.strip_prefix(omitted));
    error.suggesting(&String::from_utf8_lossy(name), known)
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
