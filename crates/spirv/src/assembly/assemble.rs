//! Reads assembly.

use rustc_hash::{FxHashMap, FxHashSet};
use spirula_base::{Error, FloatFormat, Place, Result, Source, SourceKind};

use super::lexer::{Lexer, Token};
use super::literal;
use crate::grammar::{Kind, Row, Slot, Table};
use crate::module::check_input_size;
use crate::operand::{Context, Malformed};
use crate::pattern::Pattern;
use crate::{Header, Id, Module, NumberType, Opcode, Version, encode_string};

/// How to read assembly.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Overrides the `; Version:` comment. With neither, the version is the latest.
    pub version: Option<Version>,
    /// Gives `%7` the id 7. Otherwise ids count up in the order of their first use.
    pub preserve_numeric_ids: bool,
}

impl Module {
    /// Reads assembly as spirv-as does by default. `name` is for messages.
    pub fn assemble(name: &str, text: impl AsRef<[u8]>) -> Result<Self> {
        Self::assemble_with(name, text.as_ref(), AssembleOptions::default())
    }

    /// Reads assembly. `name` is for messages.
    pub fn assemble_with(name: &str, text: &[u8], options: AssembleOptions) -> Result<Self> {
        check_input_size(name, text.len())?;
        let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
        let shown = String::from_utf8_lossy(text);
        let version = options.version.map_or_else(|| declared_version(name, &shown), Ok)?;
        let source =
            Source { name: name.to_owned(), kind: SourceKind::Assembly, text: Some(shown.into()) };
        let mut lexer = Lexer::new(text);
        let numbered = |token: Token<'_>| numeric_id(token.text.strip_prefix(b"%")?);
        let mut assembler = Assembler {
            module: Module::with_source(source, Header::new(version)),
            text,
            preserved: options
                .preserve_numeric_ids
                .then(|| lexer.clone().filter_map(numbered).collect()),
            ahead: [lexer.next(), lexer.next()],
            lexer,
            ids: FxHashMap::default(),
            last_id: 0,
            words: Vec::new(),
        };
        while let Some(first) = assembler.advance() {
            assembler.instruction(first).map_err(|error| error.at(assembler.place(first)))?;
        }
        Ok(assembler.module)
    }
}

/// The version in the comments before the first instruction.
fn declared_version(name: &str, text: &str) -> Result<Version> {
    let lines = text.lines().map(str::trim).zip(1..);
    let mut comments = lines.take_while(|(line, _)| line.is_empty() || line.starts_with(';'));
    let declared =
        comments.find_map(|(line, number)| Some((line.strip_prefix("; Version: ")?, number)));
    declared.map_or(Ok(Version::LATEST), |(version, number)| {
        let version = version.split_whitespace().next().unwrap_or_default();
        version.parse().map_err(|error: Error| error.at(Place::line(name, number, 0).quoting(text)))
    })
}

fn numeric_id(name: &[u8]) -> Option<Id> {
    literal::parse_number(name, NumberType::WORD).map(|id| id as Id)
}

struct Assembler<'a> {
    module: Module,
    text: &'a [u8],
    lexer: Lexer<'a>,
    /// Two tokens are enough to see `%result =` coming.
    ahead: [Option<Token<'a>>; 2],
    ids: FxHashMap<&'a [u8], Id>,
    /// The numbers that the text uses as ids, if they are to be kept.
    preserved: Option<FxHashSet<Id>>,
    last_id: Id,
    /// The current instruction, without its first word.
    words: Vec<u32>,
}

impl<'a> Assembler<'a> {
    fn advance(&mut self) -> Option<Token<'a>> {
        let [next, second] = self.ahead;
        self.ahead = [second, self.lexer.next()];
        next
    }

    /// The next token, unless it starts another instruction.
    fn next_operand(&mut self) -> Option<Token<'a>> {
        match self.ahead {
            [Some(token), _] if token.is_opcode() => None,
            [_, Some(Token { text: b"=", .. })] => None,
            _ => self.advance(),
        }
    }

    fn place(&self, token: Token<'_>) -> Place {
        let before =
            self.text[..token.offset].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        self.module.source().place(token.line, column as u32)
    }

    fn expected(&self, what: &str, found: Token<'_>) -> Error {
        Error::invalid(format!("expected {what}, found {}", found.quoted())).at(self.place(found))
    }

    fn instruction(&mut self, first: Token<'a>) -> Result<()> {
        self.words.clear();
        let (result, name) = match self.ahead {
            [Some(Token { text: b"=", .. }), Some(name)] => {
                self.advance();
                self.advance();
                (Some(first), name)
            }
            _ => (None, first),
        };
        if !name.is_opcode() {
            return Err(self.expected("an opcode or `%id =`", name));
        }
        let row = self.lookup(Opcode::table(), name.text, name)?;
        self.results(row, result)?;
        self.operands(row)?;
        self.module.push_at(first.line, Opcode(row.value as u16), &self.words)
    }

    fn results(&mut self, row: &Row, result: Option<Token<'a>>) -> Result<()> {
        let name = row.name;
        match (row.result_count(), result) {
            (0, None) => Ok(()),
            (0, Some(_)) => Err(Error::invalid(format!("{name} has no result"))),
            (_, None) => Err(Error::invalid(format!("{name} needs a result: `%id = {name}`"))),
            (1, Some(result)) => self.id(result),
            (_, Some(result)) => {
                let ty = self.next_operand();
                self.id(ty.ok_or_else(|| Error::invalid(format!("{name} lacks its result type")))?)?;
                self.id(result)
            }
        }
    }

    fn operands(&mut self, row: &Row) -> Result<()> {
        let opcode = Opcode(row.value as u16);
        let mut pattern = Pattern::new(row);
        while let Some(token) = self.next_operand() {
            let Some(slot) = pattern.next() else {
                let message = format!("{opcode} takes no more operands, found {}", token.quoted());
                return Err(Error::invalid(message).at(self.place(token)));
            };
            self.operand(opcode, slot, token, &mut pattern)
                .map_err(|error| error.at(self.place(token)))?;
        }
        match pattern.required() {
            Some(slot) => Err(Error::invalid(Malformed::Missing(slot.name).explain(opcode))),
            None => Ok(()),
        }
    }

    fn operand(
        &mut self,
        opcode: Opcode,
        slot: Slot,
        token: Token<'a>,
        pattern: &mut Pattern,
    ) -> Result<()> {
        let word = match slot.kind {
            Kind::LiteralInteger => return self.number(token, NumberType::WORD),
            Kind::LiteralFloat => return self.number(token, NumberType::Float(FloatFormat::F32)),
            Kind::LiteralString => return self.string(token),
            Kind::LiteralContextDependentNumber => {
                match self.module.context(opcode, &self.words)? {
                    Context::Number(ty) => return self.number(token, ty),
                    _ => return self.number(token, NumberType::WORD),
                }
            }
            Kind::LiteralExtInstInteger => {
                let Context::Set(set) = self.module.context(opcode, &self.words)? else {
                    return self.number(token, NumberType::WORD);
                };
                let number = match (numeric_id(token.text), set.table()) {
                    (Some(number), _) => number,
                    (None, Some(table)) => self.lookup(table, token.text, token)?.value,
                    (None, None) => return Err(self.expected("an instruction's number", token)),
                };
                pattern.extended(set, number);
                number
            }
            Kind::LiteralSpecConstantOpInteger => {
                let operation =
                    self.lookup(Opcode::table(), &[b"Op", token.text].concat(), token)?;
                pattern.operation(operation.value);
                operation.value
            }
            Kind::Enum(table) => {
                let mut value = 0;
                for name in token.text.split(|&byte| table.is_mask && byte == b'|') {
                    value |= self.lookup(table, name, token)?.value;
                }
                pattern.enumerant(table, value);
                value
            }
            _ => return self.id(token),
        };
        self.words.push(word);
        Ok(())
    }

    fn lookup(&self, table: &Table, name: &[u8], token: Token<'_>) -> Result<&'static Row> {
        table.named(name).ok_or_else(|| {
            let name = Token { text: name, ..token }.quoted();
            Error::invalid(format!("unknown {} {name}", table.name)).at(self.place(token))
        })
    }

    fn id(&mut self, token: Token<'a>) -> Result<()> {
        let id = match self.ids.get(token.text) {
            Some(&id) => id,
            None => self.new_id(token)?,
        };
        self.words.push(id);
        Ok(())
    }

    fn new_id(&mut self, token: Token<'a>) -> Result<Id> {
        let is_name = |name: &&str| {
            !name.is_empty()
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        let name = str::from_utf8(token.text).ok().and_then(|text| text.strip_prefix('%'));
        let name =
            name.filter(is_name).ok_or_else(|| self.expected("an id such as `%x`", token))?;
        let id = self.preserved.as_ref().and_then(|_| numeric_id(name.as_bytes())).unwrap_or_else(
            || {
                self.last_id += 1;
                while self.preserved.as_ref().is_some_and(|taken| taken.contains(&self.last_id)) {
                    self.last_id += 1;
                }
                self.last_id
            },
        );
        self.ids.insert(token.text, id);
        self.module.set_spelling(id, name);
        Ok(id)
    }

    fn number(&mut self, token: Token<'_>, ty: NumberType) -> Result<()> {
        let bits = literal::parse_number(token.text, ty);
        let bits = bits.ok_or_else(|| self.expected(&format!("a number that fits {ty}"), token))?;
        self.words.extend(&[bits as u32, (bits >> 32) as u32][..ty.words()]);
        Ok(())
    }

    fn string(&mut self, token: Token<'_>) -> Result<()> {
        let bytes = literal::parse_string(token.text);
        self.words
            .extend(encode_string(bytes.ok_or_else(|| self.expected("a quoted string", token))?));
        Ok(())
    }
}
