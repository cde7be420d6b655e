//! A module's storage, and the one check through which every instruction enters it.

use std::fmt;
use std::ops::Range;

use spirula_base::{Error, Result, Source, SourceKind};

use crate::operand::{Context, Malformed};
use crate::text::{Text, decoded};
use crate::{
    AssembleOptions, ExtSet, Header, Id, IdMap, Instruction, NumberType, Opcode, Operand, Operands,
    Version, assembly, binary, listing,
};

/// A header and well-formed instructions. See the [crate's page](crate).
#[derive(Clone)]
pub struct Module {
    pub(crate) header: Header,
    /// Whether the module is assembly that did not say which version it is.
    pub(crate) lacks_version: bool,
    source: Source,
    /// Every instruction's words, end to end.
    pub(crate) words: Vec<u32>,
    entries: Vec<Entry>,
    /// The index of the instruction that defines each id.
    definitions: IdMap<u32>,
    imports: IdMap<ExtSet>,
    /// An unknown instruction may define any id, so after one an undefined id proves nothing.
    has_unknown_opcodes: bool,
    /// How the source text spells each id, as a range of `spelled`.
    spellings: IdMap<Range<u32>>,
    spelled: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub start: u32,
    pub line: u32,
    pub opcode: Opcode,
    /// 1 for a result id, and 2 for a result type and id.
    pub results: u8,
    pub context: Context,
    /// Whether the opcode or the meaning of some word is unknown.
    pub opaque: bool,
}

/// The most bytes of input that a reader takes, so that every offset fits in 32 bits.
const MAX_INPUT: usize = 1 << 31;

impl Module {
    /// An empty module to [`push`](Self::push) instructions onto. `name` is for messages.
    pub fn new(name: &str, version: Version) -> Self {
        let source = Source { name: name.to_owned(), kind: SourceKind::Binary, text: None };
        Self::with_source(source, Header::new(version))
    }

    /// An empty module whose instructions come from the lines of a text: see [`Self::push_at`].
    pub fn translated_from(source: Source, version: Version) -> Self {
        Self::with_source(source, Header::new(version))
    }

    pub(crate) fn with_source(source: Source, header: Header) -> Self {
        Self {
            header,
            lacks_version: false,
            source,
            words: Vec::new(),
            entries: Vec::new(),
            definitions: IdMap::default(),
            imports: IdMap::default(),
            has_unknown_opcodes: false,
            spellings: IdMap::default(),
            spelled: String::new(),
        }
    }

    /// Reads a binary, assembly or a glslang listing, whichever `bytes` hold. `name` is for
    /// messages.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self> {
        Self::read_with(name, bytes, AssembleOptions::default())
    }

    /// As [`Self::read`], with options. A binary and a listing always keep their ids.
    pub fn read_with(name: &str, bytes: &[u8], options: AssembleOptions) -> Result<Self> {
        let mut module = if binary::is_binary(bytes) {
            Self::from_bytes(name, bytes)?
        } else {
            match Text::new(name, bytes)? {
                text if listing::is_listing(&text.bytes) => listing::read(&text)?,
                text => assembly::assemble(&text, options)?,
            }
        };
        module.header.version = options.version.unwrap_or(module.header.version);
        Ok(module)
    }

    /// Whether `bytes` start as one of the forms of SPIR-V does, and not as another language.
    pub fn recognizes(bytes: &[u8]) -> bool {
        let is_spirv = |text: &[u8]| assembly::is_assembly(text) || listing::is_listing(text);
        binary::has_magic(bytes) || is_spirv(&decoded(&bytes[..bytes.len().min(1 << 20)]))
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn version(&self) -> Version {
        self.header.version
    }

    /// Sets the version of assembly that states none, and says whether this is such a module.
    pub fn assume_version(&mut self, version: Version) -> bool {
        if self.lacks_version {
            self.header.version = version;
        }
        self.lacks_version
    }

    /// The file that the module came from, in which [`Instruction::line`] counts.
    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn instructions(
        &self,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator + Clone {
        (0..self.entries.len()).map(|index| self.instruction(index))
    }

    /// The instruction whose [`Instruction::index`] is `index`.
    #[inline]
    pub fn instruction(&self, index: usize) -> Instruction<'_> {
        Instruction { module: self, entry: &self.entries[index], index }
    }

    /// The instruction whose result is `id`.
    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.definitions.get(id).map(|&index| self.instruction(index as usize))
    }

    /// The set that `id` imports, if it is an `OpExtInstImport`.
    pub fn ext_set(&self, id: Id) -> Option<ExtSet> {
        self.imports.get(id).copied()
    }

    /// `id` for a message: as the assembly spelled it, or else `%` and its number.
    pub fn id_name(&self, id: Id) -> String {
        match self.spellings.get(id) {
            Some(range) => format!("%{}", &self.spelled[range.start as usize..range.end as usize]),
            None => format!("%{id}"),
        }
    }

    pub(crate) fn set_spelling(&mut self, id: Id, spelling: &str) {
        let start = self.spelled.len() as u32;
        self.spelled.push_str(spelling);
        self.spellings.insert(id, start..self.spelled.len() as u32);
    }

    /// Appends an instruction, and raises the bound above its ids. `words` are all but its first
    /// word: the result type and id where it has them, then the operands.
    ///
    /// Fails if the instruction is not well formed. A constant's type, a switch's selector and an
    /// extended instruction's set must be in the module already.
    pub fn push(&mut self, opcode: Opcode, words: &[u32]) -> Result<()> {
        let ordinal = self.entries.len() as u32 + 1;
        self.push_at(ordinal, opcode, words)
            .map_err(|error| error.at(self.source.place(ordinal, 0)))
    }

    /// Appends an instruction from `line` of the source. The caller gives an error its place.
    pub fn push_at(&mut self, line: u32, opcode: Opcode, words: &[u32]) -> Result<()> {
        let malformed = |malformed: Malformed| Error::invalid(malformed.explain(opcode));
        let Ok(word_count) = u16::try_from(words.len() + 1) else {
            return Err(Error::invalid(format!("{opcode} is longer than 65535 words")));
        };
        let row = opcode.row();
        let results = row.map_or(0, |row| row.result_count());
        let Some((result_words, operand_words)) = words.split_at_checked(results) else {
            return Err(malformed(Malformed::Missing("result id")));
        };
        let context = self.context(opcode, words)?;
        let mut operands = Operands::new(row, operand_words, context);
        let mut bound = result_words.iter().try_fold(self.header.bound, bound_above)?;
        let mut opaque = row.is_none();
        while let Some((_, operand)) = operands.try_next().map_err(malformed)? {
            match operand {
                Operand::Id(id) => bound = bound_above(bound, &id)?,
                Operand::Enumerant(table, value) => opaque |= !table.knows(value),
                Operand::Raw(_) => opaque = true,
                _ => {}
            }
        }
        if let Some(&id) = result_words.last() {
            self.define(id)?;
        }
        self.header.bound = bound;
        self.has_unknown_opcodes |= row.is_none();
        let start = self.words.len() as u32;
        self.entries.push(Entry { start, line, opcode, results: results as u8, context, opaque });
        self.words.push(u32::from(word_count) << 16 | u32::from(opcode.0));
        self.words.extend_from_slice(words);
        if opcode == Opcode::ExtInstImport
            && let Some(name) = self.instruction(self.entries.len() - 1).string()
        {
            self.imports.insert(words[0], ExtSet::named(&name.to_string()));
        }
        Ok(())
    }

    fn define(&mut self, id: Id) -> Result<()> {
        if let Some(first) = self.definition(id) {
            let error = Error::invalid(format!("{} is defined twice", self.id_name(id)));
            return Err(error.with_note(format!("the first definition is at {}", first.place())));
        }
        self.definitions.insert(id, self.entries.len() as u32);
        Ok(())
    }

    /// What is needed to decode the next instruction, whose words start with `words`.
    pub(crate) fn context(&self, opcode: Opcode, words: &[u32]) -> Result<Context> {
        let number_type = |ty| self.definition(ty).and_then(NumberType::declared_by);
        let (id, context, expected) = match (opcode, words) {
            (Opcode::Constant | Opcode::SpecConstant, &[ty, ..]) => {
                let is_float =
                    self.definition(ty).is_some_and(|ty| ty.opcode() == Opcode::TypeFloat);
                let context = number_type(ty).map(Context::Number);
                // A float of an unknown encoding keeps its words.
                (ty, context.or(is_float.then_some(Context::None)), "an integer or float type")
            }
            (Opcode::Switch, &[selector, ..]) => {
                let ty =
                    self.definition(selector).and_then(|value| number_type(value.result_type()?));
                let ty = ty.filter(|ty| matches!(ty, NumberType::Integer { .. }));
                (selector, ty.map(Context::Number), "an integer")
            }
            (Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR, &[_, _, set, ..]) => {
                (set, self.ext_set(set).map(Context::Set), "an OpExtInstImport")
            }
            _ => return Ok(Context::None),
        };
        context.or(self.has_unknown_opcodes.then_some(Context::None)).ok_or_else(|| {
            let id = self.id_name(id);
            Error::invalid(format!("{opcode} needs {id} to be {expected}, defined before it"))
        })
    }
}

#[inline]
fn bound_above(bound: u32, &id: &Id) -> Result<u32> {
    match id {
        0 | Id::MAX => Err(Error::invalid(format!("{id} is not a valid id"))),
        _ => Ok(bound.max(id + 1)),
    }
}

pub(crate) fn check_input_size(name: &str, bytes: usize) -> Result<()> {
    if bytes > MAX_INPUT {
        let error = Error::unsupported("the module is larger than 2 GiB");
        return Err(error.at(spirula_base::Place::file(name)));
    }
    Ok(())
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instructions().try_for_each(|instruction| writeln!(f, "{instruction}"))
    }
}
