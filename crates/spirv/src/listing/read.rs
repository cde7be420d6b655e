//! Reads a listing by its tokens, since a pasted one may have lost its indentation and line breaks.

use spirula_base::{Error, Result};

use super::descriptions::Descriptions;
use super::scanner::{Scanner, ambiguous_string};
use super::{BOUND, GENERATOR, IMAGE_FLAGS, IMAGE_SAMPLING, UNNAMED_LOOP_CONTROL, VERSION, names};
use crate::assembly::is_assembly;
use crate::grammar::{Count, Kind, Table};
use crate::pattern::Pattern;
use crate::text::{Text, unknown_name};
use crate::{
    AccessQualifier, Dim, Header, ImageFormat, LoopControl, Module, Opcode, Version, encode_string,
};

pub(crate) fn is_listing(text: &[u8]) -> bool {
    !is_assembly(text) && find_start(text).is_some()
}

/// Steps over what glslang prints before the header: file names and warnings.
fn find_start(text: &[u8]) -> Option<Scanner<'_>> {
    let mut scanner = Scanner::new(text);
    if scanner.peek_word() == b"Capability" {
        return Some(scanner);
    }
    while !scanner.clone().phrase(VERSION) {
        if scanner.word().is_empty() {
            return None;
        }
    }
    Some(scanner)
}

pub(crate) fn read(text: &Text<'_>) -> Result<Module> {
    let mut reader = Reader {
        text,
        scanner: find_start(&text.bytes).unwrap_or(Scanner::new(&text.bytes)),
        module: Module::with_source(text.source.clone(), Header::new(Version::LATEST)),
        descriptions: Descriptions::default(),
        words: Vec::new(),
    };
    reader.header().map_err(|error| reader.at(reader.scanner, error))?;
    let (mut line, mut counted) = (1, 0);
    while !reader.scanner.rest().is_empty() {
        let start = reader.scanner;
        let offset = reader.offset(start);
        line += text.bytes[counted..offset].iter().filter(|&&byte| byte == b'\n').count() as u32;
        counted = offset;
        let opcode = reader.instruction().map_err(|error| reader.at(reader.scanner, error))?;
        reader
            .module
            .push_at(line, opcode, &reader.words)
            .map_err(|error| reader.at(start, error))?;
        reader.module.instructions().next_back().inspect(|&last| reader.descriptions.learn(last));
    }
    Ok(reader.module)
}

struct Reader<'a> {
    text: &'a Text<'a>,
    scanner: Scanner<'a>,
    module: Module,
    descriptions: Descriptions,
    /// The current instruction, without its first word.
    words: Vec<u32>,
}

impl Reader<'_> {
    fn offset(&self, scanner: Scanner<'_>) -> usize {
        self.text.bytes.len() - scanner.rest().len()
    }

    fn at(&self, scanner: Scanner<'_>, error: Error) -> Error {
        error.at(self.text.place(self.offset(scanner).min(self.text.bytes.trim_ascii_end().len())))
    }

    fn header(&mut self) -> Result<()> {
        if let Some(version) = self.header_field(VERSION, 16)? {
            self.module.header.version = Version::from_word(version)?;
        }
        self.module.header.generator = self.header_field(GENERATOR, 16)?.unwrap_or(0);
        self.module.header.bound = self.header_field(BOUND, 10)?.unwrap_or(1);
        Ok(())
    }

    fn header_field(&mut self, label: &str, radix: u32) -> Result<Option<u32>> {
        if !self.scanner.phrase(label) {
            return Ok(None);
        }
        let number = |ahead: &mut Scanner<'_>| {
            u32::from_str_radix(str::from_utf8(ahead.word()).ok()?, radix).ok()
        };
        self.scanner.attempt(number).map(Some).ok_or_else(|| self.scanner.expected("a number"))
    }

    fn instruction(&mut self) -> Result<Opcode> {
        self.words.clear();
        let start = self.scanner;
        if let Some(result) = self.scanner.result(&self.descriptions) {
            self.words.extend(self.scanner.number(&self.descriptions));
            self.words.push(result);
        }
        let opcode = u16::try_from(self.name(Opcode::table())?).map(Opcode);
        let opcode = opcode.map_err(|_| self.at(start, Error::invalid("an opcode has 16 bits")))?;
        let Some(row) = opcode.row() else {
            while self.number() {}
            return Ok(opcode);
        };
        if self.words.len() != row.result_count() {
            let results =
                ["no result", "a result and no type", "a result and a type"][row.result_count()];
            return Err(self.at(start, Error::invalid(format!("{opcode} takes {results}"))));
        }
        match opcode {
            Opcode::Switch | Opcode::GroupMemberDecorate => self.pairs()?,
            Opcode::TypeImage => self.image()?,
            _ => self.operands(Pattern::new(row))?,
        }
        let foreseen = self.words.len();
        while self.number() {}
        if opcode == Opcode::LoopMerge && self.words.len() > foreseen && foreseen > 2 {
            let control = &mut self.words[2];
            *control |= if LoopControl::table().knows(*control) { UNNAMED_LOOP_CONTROL } else { 0 };
        }
        Ok(opcode)
    }

    fn name(&mut self, table: &Table) -> Result<u32> {
        self.scanner.name(table).ok_or_else(|| match self.scanner.peek_word() {
            b"Bad" => Error::invalid(format!(
                "glslang had no name for this {}, so it is lost",
                table.name
            )),
            word if word.first().is_some_and(u8::is_ascii_alphabetic) => {
                unknown_name(table, word, names::omitted_prefix(table))
            }
            _ => self.scanner.expected(&format!("a name of {}", table.name)),
        })
    }

    /// Reads a number into the instruction, unless it is the next instruction's result.
    fn number(&mut self) -> bool {
        let read = |ahead: &mut Scanner<'_>| {
            ahead.number(&self.descriptions).filter(|_| !ahead.prefix(":"))
        };
        self.scanner.attempt(read).map(|number| self.words.push(number)).is_some()
    }

    /// Reads a string into the instruction.
    fn string(&mut self) -> Result<bool> {
        let start = self.scanner;
        let Some(string) = self.scanner.string(&self.descriptions)? else { return Ok(false) };
        let mut after = self.scanner;
        let goes_on = after.rest().starts_with(b"\"") || after.number(&self.descriptions).is_some();
        if string.contains(&0) || !(goes_on || self.scanner.at_instruction(&self.descriptions)) {
            let found = self.scanner.expected("an operand or an instruction after it");
            return Err(self.at(start, ambiguous_string().with_note(found.message())));
        }
        self.words.extend(encode_string(string));
        Ok(true)
    }

    /// Most operands are words as they stand. The grammar only has to say where names may come.
    fn operands(&mut self, mut pattern: Pattern) -> Result<()> {
        while let Some(slot) = pattern.next() {
            match slot.kind {
                Kind::Enum(table) => {
                    let Some(value) = self.enumerant(table, slot.count)? else { break };
                    if !pattern.enumerant(table, value) {
                        break;
                    }
                }
                _ if self.string()? => {}
                // A string given as numbers is followed by nothing else.
                Kind::LiteralString => break,
                _ if self.number() => {}
                _ => return Ok(()),
            }
        }
        Ok(())
    }

    /// Reads a name, the names of a mask's bits, or a number.
    fn enumerant(&mut self, table: &Table, count: Count) -> Result<Option<u32>> {
        let mut value = match self.scanner.name(table) {
            Some(value) => value,
            None if table == LoopControl::table()
                && self.scanner.clone().number(&self.descriptions).is_some() =>
            {
                0
            }
            None if self.number() => return Ok(self.words.last().copied()),
            None if count == Count::One => self.name(table)?,
            None => return Ok(None),
        };
        // Bits come in rising order, which tells where one mask ends and a second begins.
        let is_next_bit = |value: u32| move |&bit: &u32| table.is_mask && value != 0 && bit > value;
        while let Some(bit) =
            self.scanner.attempt(|ahead| ahead.name(table).filter(is_next_bit(value)))
        {
            value |= bit;
        }
        self.words.push(value);
        Ok(Some(value))
    }

    /// Reads `1 2 case 3: 4` or `1 Type 2, member 3`.
    fn pairs(&mut self) -> Result<()> {
        while self.number() {}
        for (opening, separators) in [("case", &[":"][..]), ("Type", &[",", "member"])] {
            while self.scanner.phrase(opening) {
                while let Some(word) = self.scanner.number(&self.descriptions) {
                    self.words.push(word);
                }
                if !(separators.iter().all(|text| self.scanner.prefix(text)) && self.number()) {
                    return Err(self
                        .scanner
                        .expected(&format!("`{}` and a number", separators.join(" "))));
                }
            }
        }
        Ok(())
    }

    /// Reads `6 2D depth array sampled format:Unknown`.
    fn image(&mut self) -> Result<()> {
        self.number();
        self.enumerant(Dim::table(), Count::One)?;
        self.words.extend(IMAGE_FLAGS.map(|flag| u32::from(self.scanner.phrase(flag))));
        match IMAGE_SAMPLING.iter().position(|word| self.scanner.phrase(word)) {
            Some(sampling) => self.words.push(sampling as u32),
            None => _ = self.number(),
        }
        if !self.scanner.prefix("format:") {
            return Err(self.scanner.expected("`format:`"));
        }
        self.enumerant(ImageFormat::table(), Count::One)?;
        self.enumerant(AccessQualifier::table(), Count::Optional).map(drop)
    }
}
