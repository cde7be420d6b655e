//! Buffers and their first contents.

use std::path::Path;

use spirula_base::{Error, Limit, Result, limit, unknown};
use spirula_job::file_error;

use super::{Parser, TEXT_BYTES, read_file};
use crate::data::{Component, DataType, Number};
use crate::script::{Buffer, Initial};
use crate::words::{Words, not_supported, with_line_feeds};

const BUFFER_BYTES: Limit = limit(1 << 31, "bytes in all the buffers of a script");

impl Parser<'_> {
    /// "BUFFER" name "DATA_TYPE" type ("DATA" number* "END" | size initializer)
    pub(super) fn buffer(&mut self) -> Result<()> {
        let (start, name) = (self.words.last, self.buffers.fresh(&mut self.words)?);
        self.words.choice("kind of buffer", &["DATA_TYPE"], "FORMAT")?;
        let ty = self.data_type()?;
        let (count, initial) =
            match self.words.choice("initializer", &["DATA", "SIZE", "WIDTH"], "")? {
                "DATA" => {
                    let (count, initial) =
                        data(&mut self.words, ty, |words| words.is_in_block(start))?;
                    self.check_room(ty.offset(count))?;
                    (count, initial)
                }
                size => {
                    let count = self.elements(size)?.saturating_mul(ty.numbers());
                    self.check_room(ty.offset(count))?;
                    (count, self.initializer(ty, count)?)
                }
            };
        let buffer = self.script.buffers.push(Buffer { name: name.to_owned(), ty, count, initial });
        self.buffers.known.insert(name, buffer);
        Ok(())
    }

    /// type = name ("STD140" | "STD430")?
    fn data_type(&mut self) -> Result<DataType> {
        let name = self.words.word("a data type")?;
        let ty = DataType::parse(name, self.words.peek() == "STD140").ok_or_else(|| {
            let is_image_format = name.contains('_') && name == name.to_uppercase();
            let names = ["vec4<float>", "mat2x3<float>"].into_iter().chain(Component::NAMES);
            if is_image_format { not_supported(name) } else { unknown("data type", name, names) }
        })?;
        _ = self.words.eat("STD140") || self.words.eat("STD430");
        Ok(ty)
    }

    /// size = "SIZE" integer | "WIDTH" integer "HEIGHT" integer
    fn elements(&mut self, keyword: &str) -> Result<u64> {
        let count: u64 = self.words.integer("a number of elements")?;
        if keyword == "SIZE" {
            return Ok(count);
        }
        self.words.expect("HEIGHT")?;
        Ok(count.saturating_mul(self.words.integer("a number of elements")?))
    }

    fn check_room(&self, size: u64) -> Result<()> {
        BUFFER_BYTES
            .check(self.script.buffers.values().map(Buffer::size).fold(size, u64::saturating_add))
    }

    /// initializer = "FILL" number | "SERIES_FROM" number "INC_BY" number
    ///             | "FILE" ("BINARY" | "TEXT") path
    fn initializer(&mut self, ty: DataType, count: u64) -> Result<Initial> {
        // A series is worked out in full precision, and only then rounded.
        let precise = |words: &mut Words| match ty.component {
            Component::Float(_) => {
                words.take("a number", Number::parse).map(|it| Number::Float(it.as_float()))
            }
            integer => number(words, integer),
        };
        match self.words.choice("initializer", &["FILL", "SERIES_FROM", "FILE"], "")? {
            "FILL" => {
                Ok(Initial::Series { first: precise(&mut self.words)?, step: Number::Int(0) })
            }
            "SERIES_FROM" => {
                let first = precise(&mut self.words)?;
                self.words.expect("INC_BY")?;
                Ok(Initial::Series { first, step: precise(&mut self.words)? })
            }
            _ => match self.words.choice("file type", &["BINARY", "TEXT"], "PNG")? {
                "TEXT" => text_file(&self.path()?, ty, count),
                _ => binary_file(&self.path()?, ty.offset(count)),
            },
        }
    }
}

fn text_file(path: &Path, ty: DataType, count: u64) -> Result<Initial> {
    let (name, bytes) = (path.display().to_string(), read_file(path, TEXT_BYTES)?);
    let text = with_line_feeds(&encoding_rs::UTF_8.decode(&bytes).0);
    let mut words = Words::new(&name, &text);
    let read = data(&mut words, ty, |words| Ok(words.skip_lines()));
    let (given, initial) = read.map_err(|error| error.at(words.place()))?;
    check_length(given, count, "numbers").map(|()| initial)
}

fn binary_file(path: &Path, size: u64) -> Result<Initial> {
    let given = path.metadata().map_err(|cause| file_error("read", path, cause))?.len();
    check_length(given, size, "bytes")?;
    Ok(Initial::File(path.into()))
}

fn check_length(given: u64, needed: u64, unit: &str) -> Result<()> {
    if given == needed {
        return Ok(());
    }
    Err(Error::usage(format!("this file has {given} {unit}, but the buffer takes {needed}")))
}

/// Takes a number that fits this type.
pub(super) fn number(words: &mut Words, component: Component) -> Result<Number> {
    let what = match component {
        Component::Int { bits, .. } => &format!("an integer of {bits} bits"),
        Component::Float(_) => "a number",
    };
    words.take(what, |word| component.convert(Number::parse(word)?))
}

/// Takes numbers while there are `more`, and counts them.
fn data(
    words: &mut Words,
    ty: DataType,
    more: impl Fn(&mut Words) -> Result<bool>,
) -> Result<(u64, Initial)> {
    let (mut count, mut bytes) = (0, Vec::new());
    while more(words)? {
        bytes.resize(ty.offset(count + 1) as usize, 0);
        ty.component.write(&mut bytes, ty.offset(count), number(words, ty.component)?);
        count += 1;
    }
    if count % ty.numbers() != 0 {
        let each = ty.numbers();
        return Err(Error::usage(format!(
            "the data has {count} numbers, but each element takes {each}"
        )));
    }
    Ok((count, Initial::Bytes(bytes)))
}
