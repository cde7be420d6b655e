//! Reads assembly.

use spirula_base::{Error, FloatFormat, Place, Result};

use super::ids::Ids;
use super::lexer::{Lexer, Token};
use super::{header, literal};
use crate::grammar::{Kind, Row, Table};
use crate::operand::{Context, Malformed};
use crate::pattern::Pattern;
use crate::text::{Text, quoted, unknown_name};
use crate::{Module, NumberType, Opcode, Version, encode_string};

/// How to read assembly.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Overrides the `; Version:` comment. With neither, the version is the latest.
    pub version: Option<Version>,
    /// Gives `%7` the id 7. Otherwise ids count up in the order of their first use.
    pub preserve_numeric_ids: bool,
}

/// Starts `OpUnknown(opcode, word count) words`, the form for what the grammar lacks.
const UNKNOWN: &str = "OpUnknown(";

const F32: NumberType = NumberType::Float(FloatFormat::F32);

impl Module {
    /// Reads assembly as spirv-as does by default. `name` is for messages.
    pub fn assemble(name: &str, text: impl AsRef<[u8]>) -> Result<Self> {
        Self::assemble_with(name, text.as_ref(), AssembleOptions::default())
    }

    /// Reads assembly. `name` is for messages.
    pub fn assemble_with(name: &str, text: &[u8], options: AssembleOptions) -> Result<Self> {
        assemble(&Text::new(name, text)?, options)
    }
}

pub(crate) fn assemble(text: &Text<'_>, options: AssembleOptions) -> Result<Module> {
    let mut lexer = Lexer::new(&text.bytes);
    let readable = text.source.text.as_deref().unwrap_or_default();
    // An unknown instruction holds ids as bare numbers, so the ids and the bound have to stay.
    let has_unknown = readable.contains(UNKNOWN)
        && lexer.clone().any(|token| token.text.starts_with(UNKNOWN.as_bytes()));
    let (mut header, has_version) = header::read(readable);
    header.version = options.version.unwrap_or(header.version);
    header.bound = if has_unknown { header.bound } else { 1 };
    let preserve = options.preserve_numeric_ids || has_unknown;
    let mut module = Module::with_source(text.source.clone(), header);
    module.lacks_version = !has_version && options.version.is_none();
    let mut assembler = Assembler {
        module,
        text,
        ids: if preserve { Ids::preserving(lexer.clone()) } else { Ids::default() },
        ahead: [lexer.next(), lexer.next()],
        lexer,
        words: Vec::new(),
    };
    while let Some(first) = assembler.advance() {
        assembler.instruction(first).map_err(|error| assembler.at(first, error))?;
    }
    if let Some(offset) =
        assembler.module.words.is_empty().then(|| readable.find("OpCapability")).flatten()
    {
        let error = Error::invalid("every instruction is inside a comment")
            .with_help("a `;` hides the rest of its line: restore the line breaks");
        return Err(error.at(Place::in_text(&text.source.name, readable, offset)));
    }
    Ok(assembler.module)
}

struct Assembler<'a> {
    module: Module,
    text: &'a Text<'a>,
    lexer: Lexer<'a>,
    /// Two tokens are enough to see `%result =` coming.
    ahead: [Option<Token<'a>>; 2],
    ids: Ids<'a>,
    /// The current instruction, without its first word.
    words: Vec<u32>,
}

impl<'a> Assembler<'a> {
    #[inline]
    fn advance(&mut self) -> Option<Token<'a>> {
        let [next, second] = self.ahead;
        self.ahead = [second, self.lexer.next()];
        next
    }

    /// The next token, unless it starts another instruction.
    #[inline]
    fn next_operand(&mut self) -> Option<Token<'a>> {
        match &self.ahead {
            [Some(token), _] if token.is_opcode() => None,
            [_, Some(Token { text: b"=", .. })] => None,
            _ => self.advance(),
        }
    }

    fn at(&self, token: Token<'_>, error: Error) -> Error {
        error.at(self.text.place(token.offset))
    }

    fn expected(&self, what: &str, found: Token<'_>) -> Error {
        self.at(found, Error::invalid(format!("expected {what}, found {}", quoted(found.text))))
    }

    fn instruction(&mut self, first: Token<'a>) -> Result<()> {
        self.words.clear();
        let (result, name) = match self.ahead {
            [Some(Token { text: b"=", .. }), Some(name)] => {
                self.advance();
                self.advance();
                (Some(first), name)
            }
            _ if first.is_immediate() => return self.immediate_instructions(first),
            _ if first.text.starts_with(UNKNOWN.as_bytes()) => return self.unknown(first),
            _ => (None, first),
        };
        if !name.is_opcode() {
            return Err(self.expected("an opcode or `%id =`", name));
        }
        let row = lookup(Opcode::table(), name.text).map_err(|error| self.at(name, error))?;
        self.results(row, result)?;
        self.operands(row)?;
        self.module.push_at(first.line, Opcode(row.value as u16), &self.words)
    }

    /// Reads words from `!word` on. They include the first word of each instruction.
    fn immediate_instructions(&mut self, first: Token<'a>) -> Result<()> {
        self.free_operand(first)?;
        self.free_operands()?;
        let mut words = &self.words[..];
        while !words.is_empty() {
            words = self.module.push_first(first.line, words)?;
        }
        Ok(())
    }

    fn unknown(&mut self, first: Token<'a>) -> Result<()> {
        let mut head = first.text[UNKNOWN.len()..].to_vec();
        if head.ends_with(b",") {
            head.extend(self.advance().map_or(&b""[..], |count| count.text));
        }
        let number = |text: &[u8]| u16::try_from(literal::parse_word(text)?).ok();
        let numbers = head.strip_suffix(b")").unwrap_or_default().split(|&byte| byte == b',');
        let [Some(opcode), Some(count)] = numbers.map(number).collect::<Vec<_>>()[..] else {
            return Err(self.expected("`OpUnknown(opcode, word count)`", first));
        };
        self.free_operands()?;
        let found = self.words.len() + 1;
        if found != usize::from(count) {
            return Err(Error::invalid(format!("OpUnknown has {found} words, not {count}")));
        }
        self.module.push_at(first.line, Opcode(opcode), &self.words)
    }

    fn results(&mut self, row: &Row, result: Option<Token<'a>>) -> Result<()> {
        let name = row.name;
        match (row.result_count(), result) {
            (0, None) => Ok(()),
            (0, Some(_)) => Err(Error::invalid(format!("{name} has no result"))),
            (_, None) => Err(Error::invalid(format!("{name} needs a result: `%id = {name}`"))),
            (1, Some(result)) => self.id(result),
            (_, Some(result)) => {
                match self.next_operand() {
                    Some(ty) if ty.is_immediate() => self.free_operand(ty)?,
                    Some(ty) => self.id(ty)?,
                    None => return Err(Error::invalid(format!("{name} lacks its result type"))),
                }
                self.id(result)
            }
        }
    }

    fn operands(&mut self, row: &Row) -> Result<()> {
        let opcode = Opcode(row.value as u16);
        let mut pattern = Pattern::new(row);
        loop {
            // After a full instruction, `!word` starts the next one.
            if self.ahead[0].is_some_and(|token| token.is_immediate()) {
                return if pattern.peek().is_some() { self.free_operands() } else { Ok(()) };
            }
            let Some(token) = self.next_operand() else { break };
            let Some(slot) = pattern.next() else {
                return Err(self.expected(&format!("no more operands for {opcode}"), token));
            };
            let operand = self.operand(opcode, slot.kind, token, &mut pattern);
            operand.map_err(|error| self.at(token, error))?;
        }
        match pattern.required() {
            Some(slot) => Err(Error::invalid(Malformed::Missing(slot.name).explain(opcode))),
            None => Ok(()),
        }
    }

    #[inline]
    fn operand(
        &mut self,
        opcode: Opcode,
        kind: Kind,
        token: Token<'a>,
        pattern: &mut Pattern,
    ) -> Result<()> {
        let word = match kind {
            Kind::LiteralInteger => return self.number(token, NumberType::WORD),
            Kind::LiteralFloat => return self.number(token, F32),
            Kind::LiteralString => return self.string(token),
            Kind::LiteralContextDependentNumber => {
                return match self.module.context(opcode, &self.words)? {
                    Context::Number(ty) => self.number(token, ty),
                    _ => Err(self.expected("`!word`, since the literal's type is unknown", token)),
                };
            }
            Kind::LiteralExtInstInteger => self.extended(opcode, token, pattern)?,
            Kind::LiteralSpecConstantOpInteger => {
                let row = Opcode::table().named(&[b"Op", token.text].concat());
                let row = row.ok_or_else(|| unknown_name(Opcode::table(), token.text, "Op"))?;
                pattern.operation(row.value);
                row.value
            }
            Kind::Enum(table) => {
                let mut value = 0;
                for name in token.text.split(|&byte| table.is_mask && byte == b'|') {
                    value |= lookup(table, name)?.value;
                }
                pattern.enumerant(table, value);
                value
            }
            _ => return self.id(token),
        };
        self.words.push(word);
        Ok(())
    }

    /// The number of the extended instruction that `token` names.
    fn extended(&self, opcode: Opcode, token: Token<'a>, pattern: &mut Pattern) -> Result<u32> {
        let Context::Set(set) = self.module.context(opcode, &self.words)? else {
            return Err(self.expected("`!word`, since the instruction set is unknown", token));
        };
        let number = match (literal::parse_word(token.text), set.table()) {
            (Some(number), _) => number,
            (None, Some(table)) => lookup(table, token.text)?.value,
            (None, None) => return Err(self.expected("an instruction's number", token)),
        };
        pattern.extended(set, number);
        Ok(number)
    }

    /// Reads the rest of an instruction without the grammar.
    fn free_operands(&mut self) -> Result<()> {
        while let Some(token) = self.next_operand() {
            self.free_operand(token)?;
        }
        Ok(())
    }

    fn free_operand(&mut self, token: Token<'a>) -> Result<()> {
        match token.text {
            [b'%', ..] => self.id(token),
            [b'"', ..] => self.string(token),
            [b'!', text @ ..] => self.number(Token { text, ..token }, NumberType::WORD),
            text if text.contains(&b'.') => self.number(token, F32),
            [b'-', ..] => self.number(token, NumberType::Integer { bits: 32, signed: true }),
            _ => self.number(token, NumberType::WORD),
        }
    }

    #[inline]
    fn id(&mut self, token: Token<'a>) -> Result<()> {
        let id = self.ids.get(token.text, &mut self.module);
        self.words.push(id.ok_or_else(|| self.expected("an id such as `%x`", token))?);
        Ok(())
    }

    fn number(&mut self, token: Token<'_>, ty: NumberType) -> Result<()> {
        let bits = literal::parse_number(token.text, ty);
        let bits = bits.ok_or_else(|| self.expected(&format!("a number that fits {ty}"), token))?;
        self.words.extend(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
        Ok(())
    }

    fn string(&mut self, token: Token<'_>) -> Result<()> {
        let bytes = literal::parse_string(token.text);
        let bytes = bytes.ok_or_else(|| self.expected("a string between two quotes", token))?;
        self.words.extend(encode_string(bytes));
        Ok(())
    }
}

#[inline]
fn lookup(table: &Table, name: &[u8]) -> Result<&'static Row> {
    table.named(name).ok_or_else(|| unknown_name(table, name, ""))
}
