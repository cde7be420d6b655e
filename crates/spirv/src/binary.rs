//! Reads and writes the binary form.

use spirula_base::{Error, Place, Result, Source, SourceKind};

use crate::module::check_input_size;
use crate::{Header, Module, Opcode, Version};

const MAGIC: u32 = 0x0723_0203;

/// Whether `bytes` are meant as a binary, even a broken one: only UTF-16 text has a zero byte.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let is_marked = encoding_rs::Encoding::for_bom(bytes).is_some();
    has_magic(bytes) || !is_marked && bytes.iter().take(20).any(|&byte| byte == 0)
}

pub(crate) fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

impl Module {
    /// Reads a binary in either byte order. `name` is for messages.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self> {
        check_input_size(name, bytes.len())?;
        let (words, rest) = bytes.as_chunks();
        let big_endian = bytes.starts_with(&MAGIC.to_be_bytes());
        let decode =
            |&word| if big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) };
        let module = Self::from_words(name, &words.iter().map(decode).collect::<Vec<_>>())?;
        if !rest.is_empty() {
            let message =
                format!("the module is cut short: its {} bytes are not whole words", bytes.len());
            return Err(Error::invalid(message).at(Place::file(name)));
        }
        Ok(module)
    }

    /// Reads a binary, header included. `name` is for messages.
    pub fn from_words(name: &str, words: &[u32]) -> Result<Self> {
        check_input_size(name, size_of_val(words))?;
        let (header, mut words) =
            split_header(words).map_err(|error| error.at(Place::file(name)))?;
        let source = Source { name: name.to_owned(), kind: SourceKind::Binary, text: None };
        let mut module = Self::with_source(source, header);
        module.words.reserve_exact(words.len());
        while !words.is_empty() {
            let ordinal = module.instructions().len() as u32 + 1;
            let rest = module.push_first(ordinal, words);
            words = rest.map_err(|error| error.at(Place::instruction(name, ordinal)))?;
            if module.header.bound > header.bound {
                let (id, bound) = (module.header.bound - 1, header.bound);
                let message = format!("%{id} is not below the header's id bound, {bound}");
                return Err(
                    Error::invalid(message).at(module.instruction(ordinal as usize - 1).place())
                );
            }
        }
        Ok(module)
    }

    /// Appends the instruction at the start of `words`, and returns the words after it.
    pub(crate) fn push_first<'a>(&mut self, line: u32, words: &'a [u32]) -> Result<&'a [u32]> {
        let (opcode, count) = (Opcode(words[0] as u16), (words[0] >> 16) as usize);
        if count == 0 {
            return Err(Error::invalid(format!("{opcode} has a word count of 0")));
        }
        let Some((instruction, rest)) = words.split_at_checked(count) else {
            return Err(Error::invalid(format!(
                "the module is cut short: {opcode} needs {count} words and has {}",
                words.len()
            )));
        };
        self.push_at(line, opcode, &instruction[1..])?;
        Ok(rest)
    }

    /// The binary, header included.
    pub fn to_words(&self) -> Vec<u32> {
        let Header { version, generator, bound, schema } = self.header;
        [&[MAGIC, version.word(), generator, bound, schema], &self.words[..]].concat()
    }

    /// The binary as a little-endian file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_words().into_iter().map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened()
    }
}

fn split_header(words: &[u32]) -> Result<(Header, &[u32])> {
    match *words {
        [MAGIC, version, generator, bound, schema, ref instructions @ ..] => {
            let version = Version::from_word(version)?;
            Ok((Header { version, generator, bound, schema }, instructions))
        }
        [] | [MAGIC, ..] => Err(Error::invalid("the module is cut short inside its header")),
        [first, ..] => Err(Error::invalid(format!(
            "not SPIR-V: the first word is {first:#010x}, not the magic number {MAGIC:#010x}"
        ))),
    }
}
