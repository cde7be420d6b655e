//! Parses the text form, apart from functions. Each rule stands above the function that reads it.

use rustc_hash::FxHashMap;
use spirula_base::{
    Error, FloatFormat, Index, IndexVec, Location, Place, Result, Source, SourceId, SourceKind,
};
use spirula_spirv::grammar::Table;
use spirula_spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, MemoryModel, Opcode, StorageClass,
    Version,
};

use super::lexer::{Tokens, expected};
use super::names::name_of;
use crate::{
    ConstantId, ConstantKind, Context, Decorated, Descriptor, EntryPoint, FunctionId, Global,
    Label, Locals, MatrixLayout, Member, Mode, Module, Op, Opaque, OpaqueOperand, Scalar, Size,
    Struct, Type, TypeId, Value, limits,
};

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub context: Context,
    /// What each identifier names, with its sigil. Labels are apart.
    pub names: FxHashMap<&'a str, OpaqueOperand>,
    /// The structs that a pointer has named and that are not declared yet.
    awaited: FxHashMap<&'a str, TypeId>,
    /// Of the function being read.
    pub locals: Locals,
    pub local_names: FxHashMap<&'a str, OpaqueOperand>,
    pub labels: FxHashMap<&'a str, Label>,
}

impl Module {
    /// Reads and verifies the text that `Display` writes. `name` is for messages.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let mut parser = Parser {
            tokens: Tokens::new(text),
            context: Context::default(),
            names: FxHashMap::default(),
            awaited: FxHashMap::default(),
            locals: Locals::default(),
            local_names: FxHashMap::default(),
            labels: FxHashMap::default(),
        };
        let source =
            Source { name: name.into(), kind: SourceKind::Assembly, text: Some(text.into()) };
        parser.context.sources.push(source);
        let module = parser.module();
        let module =
            module.map_err(|it| it.at(Place::line(name, parser.tokens.line, 0).quoting(text)))?;
        module.verify().map_err(|error| error.at(module.file()))?;
        Ok(module)
    }
}

impl<'a> Parser<'a> {
    /// module = ("spirv" version addressing memory)? (capability | extension | type | const | global | entry | fn)*
    fn module(&mut self) -> Result<Module> {
        let mut module = Module {
            context: Context::default(),
            functions: IndexVec::default(),
            entry_points: Vec::new(),
            version: (1, 6),
            capabilities: Vec::new(),
            extensions: Vec::new(),
            addressing_model: AddressingModel::Logical,
            memory_model: MemoryModel::GLSL450,
        };
        if self.tokens.eat("spirv") {
            let version: Version = self.tokens.advance().parse()?;
            module.version = (version.major, version.minor);
            module.addressing_model = AddressingModel(self.enumerant(AddressingModel::table())?);
            module.memory_model = MemoryModel(self.enumerant(MemoryModel::table())?);
        }
        self.name_functions()?;
        loop {
            match self.tokens.advance() {
                "capability" => {
                    module.capabilities.push(Capability(self.enumerant(Capability::table())?))
                }
                "extension" => module.extensions.push(self.tokens.string()?),
                "type" => self.type_declaration()?,
                "const" => self.constant_declaration()?,
                "global" => self.global()?,
                "entry" => module.entry_points.push(self.entry_point()?),
                "fn" => _ = module.functions.push(self.function()?),
                "" => break,
                other => return Err(expected("a declaration", other)),
            }
        }
        match self.awaited.keys().min() {
            Some(name) => Err(Error::invalid(format!("`{name}` is never declared"))),
            None => Ok(Module { context: std::mem::take(&mut self.context), ..module }),
        }
    }

    /// A function may be used before its definition.
    fn name_functions(&mut self) -> Result<()> {
        let headers = self.tokens.all.windows(2).filter(|pair| pair[0].text == "fn");
        for (index, name) in headers.map(|pair| pair[1]).collect::<Vec<_>>().into_iter().enumerate()
        {
            self.tokens.line = name.line;
            self.declare(name.text, OpaqueOperand::Function(FunctionId::new(index)))?;
        }
        Ok(())
    }

    pub fn declare(&mut self, name: &'a str, meaning: OpaqueOperand) -> Result<()> {
        let names = if name.starts_with('%') { &mut self.local_names } else { &mut self.names };
        match names.insert(name, meaning) {
            None => Ok(()),
            Some(_) => Err(Error::invalid(format!("`{name}` is defined twice"))),
        }
    }

    pub fn location(&self) -> Location {
        Location { source: Some(SourceId::new(0)), line: self.tokens.peek().line, column: 0 }
    }

    fn enumerant(&mut self, table: &Table) -> Result<u32> {
        let read =
            |text: &str| table.named(text.as_bytes()).map(|row| row.value).or(text.parse().ok());
        self.tokens.take(&format!("a {}", table.name), read)
    }

    /// Items with commas between or after them, up to `end`.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.eat(end) {
            items.push(item(self)?);
            if !self.tokens.eat(",") {
                return self.tokens.expect(end).map(|()| items);
            }
        }
        Ok(items)
    }

    /// decorations = ("[" (name integer*),* "]")?
    pub fn decorations(&mut self) -> Result<Vec<Decorated>> {
        if !self.tokens.eat("[") {
            return Ok(Vec::new());
        }
        self.list("]", |this| {
            let decoration = Decoration(this.enumerant(Decoration::table())?);
            let mut literals = Vec::new();
            while !matches!(this.tokens.peek().text, "," | "]") {
                literals.push(this.tokens.integer()?);
            }
            Ok(Decorated { decoration, literals })
        })
    }

    pub fn ty(&mut self) -> Result<TypeId> {
        self.nested_type(1)
    }

    /// type = scalar | $name | ("vec" | "mat") "<" type "," size ">"
    ///      | "array" "<" type ("," size)? stride? ">" | "ptr" "<" class "," type stride? ">"
    fn nested_type(&mut self, depth: u64) -> Result<TypeId> {
        limits::TYPE_DEPTH.check(depth)?;
        let word = self.tokens.advance();
        if !self.tokens.eat("<") {
            return self.named_type(word);
        }
        let class = (word == "ptr").then(|| self.enumerant(StorageClass::table())).transpose()?;
        class.map_or(Ok(()), |_| self.tokens.expect(","))?;
        let part = self.nested_type(depth + 1)?;
        let count = self.tokens.eat(",").then(|| self.size()).transpose()?;
        let ty = match (word, class, count, self.tokens.labelled("stride")?) {
            ("vec", _, Some(count), None) => Type::Vector { element: part, count },
            ("mat", _, Some(count), None) => Type::Matrix { column: part, count },
            ("array", _, count, stride) => Type::Array { element: part, count, stride },
            (_, Some(class), None, stride) => {
                Type::Pointer { class: StorageClass(class), pointee: part, stride }
            }
            _ => return Err(Error::invalid(format!("this `{word}<...>` is not a type"))),
        };
        self.tokens.expect(">")?;
        Ok(self.context.types.intern(ty))
    }

    fn named_type(&mut self, word: &'a str) -> Result<TypeId> {
        let types = &mut self.context.types;
        let integer = |prefix, signed| {
            Some(Type::Int {
                bits: word
                    .strip_prefix(prefix)?
                    .parse()
                    .ok()
                    .filter(|it| [8, 16, 32, 64].contains(it))?,
                signed,
            })
        };
        let float = FloatFormat::ALL.into_iter().find(|format| format.to_string() == word);
        let ty = match (word, self.names.get(word)) {
            (_, Some(&OpaqueOperand::Type(ty))) => return Ok(ty),
            (_, None) if word.starts_with('$') => {
                return Ok(*self.awaited.entry(word).or_insert_with(|| {
                    let id = types.structs.push(Struct::default());
                    types.intern(Type::Struct(id))
                }));
            }
            ("void", _) => Some(Type::Void),
            ("bool", _) => Some(Type::Bool),
            _ => integer('i', true).or(integer('u', false)).or(float.map(Type::Float)),
        };
        Ok(types.intern(ty.ok_or_else(|| expected("a type", word))?))
    }

    /// size = integer | $name
    fn size(&mut self) -> Result<Size> {
        if !self.tokens.peek().text.starts_with('$') {
            return self.tokens.integer().map(Size::Fixed);
        }
        let constant = self.constant()?;
        self.context.size(constant, "a size")
    }

    /// "type" $name "=" (("struct" | "block") "{" member,* "}" | opaque)
    fn type_declaration(&mut self) -> Result<()> {
        let name = self.tokens.identifier('$')?;
        self.tokens.expect("=")?;
        let ty = match self.tokens.advance() {
            keyword @ ("struct" | "block") => {
                self.tokens.expect("{")?;
                let members = self.list("}", Self::member)?;
                let ty = self.named_type(name)?;
                if let (Some(_), &Type::Struct(id)) =
                    (self.awaited.remove(name), &self.context.types[ty])
                {
                    self.context.types.structs[id] =
                        Struct { name: name_of(name), members, block: keyword == "block" };
                }
                ty
            }
            opcode => {
                let opaque = self.opaque(opcode)?;
                self.context.types.intern(Type::Opaque(opaque))
            }
        };
        self.declare(name, OpaqueOperand::Type(ty))
    }

    /// member = (string ":")? type ("offset" integer)? (("columns" | "rows") integer)? decorations
    fn member(&mut self) -> Result<Member> {
        let name =
            self.tokens.peek().text.starts_with('"').then(|| self.tokens.string()).transpose()?;
        name.as_ref().map_or(Ok(()), |_| self.tokens.expect(":"))?;
        let (ty, offset) = (self.ty()?, self.tokens.labelled("offset")?);
        let (columns, rows) = (self.tokens.labelled("columns")?, self.tokens.labelled("rows")?);
        let matrix =
            rows.or(columns).map(|stride| MatrixLayout { stride, row_major: rows.is_some() });
        Ok(Member { name, ty, offset, matrix, decorations: self.decorations()? })
    }

    /// "const" $name ":" type "=" ("(" constant,* ")" | "splat" constant | "spec" integer "default" number
    ///                             | operation | opaque)
    fn constant_declaration(&mut self) -> Result<()> {
        let name = self.tokens.identifier('$')?;
        let ty = self.typed()?;
        self.tokens.expect("=")?;
        let kind = match self.tokens.advance() {
            "(" => ConstantKind::Composite(self.list(")", Self::constant)?),
            "splat" => ConstantKind::Splat(self.constant()?),
            "spec" => {
                let id = self.tokens.integer()?;
                self.tokens.expect("default")?;
                let default = self.tokens.advance();
                ConstantKind::Spec { id, default: self.bits(default, ty)? }
            }
            word => match op_named(word) {
                Some(op) => {
                    let operation = self.operation(op)?;
                    let arguments = operation.arguments.iter().map(|&value| constant_of(value));
                    let (arguments, literals) =
                        (arguments.collect::<Result<_>>()?, operation.literals.to_vec());
                    ConstantKind::Operation { op, arguments, literals }
                }
                None => ConstantKind::Opaque(self.opaque(word)?),
            },
        };
        let constant = self.context.constants.intern(ty, kind);
        self.context.constants.names.extend(name_of(name).map(|name| (constant, name)));
        self.declare(name, OpaqueOperand::Value(Value::Constant(constant)))
    }

    /// "global" @name ":" type ("set" integer "binding" integer)? ("=" constant)? decorations
    fn global(&mut self) -> Result<()> {
        let (location, name, ty) = (self.location(), self.tokens.identifier('@')?, self.typed()?);
        let set = self.tokens.labelled("set")?.unwrap_or(0);
        let global = Global {
            name: name_of(name),
            ty,
            descriptor: self.tokens.labelled("binding")?.map(|binding| Descriptor { set, binding }),
            initializer: self.tokens.eat("=").then(|| self.constant()).transpose()?,
            decorations: self.decorations()?,
            location,
        };
        let global = self.context.globals.push(global);
        self.declare(name, OpaqueOperand::Value(Value::Global(global)))
    }

    /// "entry" string @name ("size" "(" size "," size "," size ")")? ("mode" name operands)*
    fn entry_point(&mut self) -> Result<EntryPoint> {
        let (name, function) = (self.tokens.string()?, self.tokens.advance());
        let function =
            self.function_named(function).ok_or_else(|| expected("a function", function))?;
        let mut entry = EntryPoint { name, function, workgroup_size: None, modes: Vec::new() };
        if self.tokens.eat("size") {
            self.tokens.expect("(")?;
            let sizes = self.list(")", Self::size)?.try_into();
            entry.workgroup_size =
                Some(sizes.map_err(|_| Error::invalid("a workgroup has three sizes"))?);
        }
        while self.tokens.eat("mode") {
            let mode = ExecutionMode(self.enumerant(ExecutionMode::table())?);
            entry.modes.push(Mode { mode, operands: self.operands()? });
        }
        Ok(entry)
    }

    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        match self.names.get(name) {
            Some(&OpaqueOperand::Function(function)) => Some(function),
            _ => None,
        }
    }

    /// ":" type
    pub fn typed(&mut self) -> Result<TypeId> {
        self.tokens.expect(":")?;
        self.ty()
    }

    /// opaque = Opcode operands decorations
    pub fn opaque(&mut self, name: &str) -> Result<Opaque> {
        let row =
            Opcode::table().named(name.as_bytes()).ok_or_else(|| expected("an operation", name))?;
        let (opcode, operands) = (Opcode(row.value as u16), self.operands()?);
        Ok(Opaque { opcode, operands, decorations: self.decorations()? })
    }

    /// operands = "(" operand,* ")"
    pub fn operands(&mut self) -> Result<Vec<OpaqueOperand>> {
        self.tokens.expect("(")?;
        self.list(")", Self::operand)
    }

    /// operand = %name | $name | @name | "true" | "false" | (number | "null" | "undef") ":" type
    ///         | integer | string | "set" string | "type" type
    fn operand(&mut self) -> Result<OpaqueOperand> {
        if self.tokens.peek().text.starts_with('"') {
            return Ok(OpaqueOperand::String(self.context.strings.push(self.tokens.string()?)));
        }
        let word = self.tokens.advance();
        if let Some(&meaning) = self.local_names.get(word).or(self.names.get(word)) {
            return Ok(meaning);
        }
        let ty = match word {
            "set" => {
                return Ok(OpaqueOperand::InstructionSet(
                    self.context.strings.push(self.tokens.string()?),
                ));
            }
            "type" => return self.ty().map(OpaqueOperand::Type),
            "true" | "false" => self.context.types.of(Scalar::Bool),
            _ if word.starts_with(['%', '$', '@']) => {
                return Err(Error::invalid(format!("`{word}` is not defined before this")));
            }
            _ if self.tokens.eat(":") => self.ty()?,
            _ => {
                return word
                    .parse()
                    .map(OpaqueOperand::Literal)
                    .map_err(|_| expected("an operand", word));
            }
        };
        Ok(OpaqueOperand::Value(Value::Constant(match word {
            "null" => self.context.null(ty),
            "undef" => self.context.constants.intern(ty, ConstantKind::Undef),
            _ => {
                let bits = self.bits(word, ty)?;
                self.context.constants.intern(ty, ConstantKind::Scalar(bits))
            }
        })))
    }

    pub fn value(&mut self) -> Result<Value> {
        let word = self.tokens.peek().text;
        match self.operand()? {
            OpaqueOperand::Value(value) => Ok(value),
            _ => Err(expected("a value, such as `%x` or `1:u32`", word)),
        }
    }

    fn constant(&mut self) -> Result<ConstantId> {
        constant_of(self.value()?)
    }

    /// A number in hexadecimal gives the bits of any scalar.
    fn bits(&self, word: &str, ty: TypeId) -> Result<u64> {
        let (types, hexadecimal) = (&self.context.types, word.strip_prefix("0x"));
        let value = match types[ty] {
            _ if hexadecimal.is_some() => None,
            Type::Bool => word.parse().ok().map(crate::SpecValue::Bool),
            Type::Int { .. } => word.parse().ok().map(crate::SpecValue::Int),
            _ => word.parse().ok().map(crate::SpecValue::Float),
        };
        let bits = hexadecimal.and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let bits = bits.or(value.and_then(|value| value.bits(&types[ty])));
        bits.ok_or_else(|| {
            expected(&format!("a constant of type {}", self.context.describe(ty)), word)
        })
    }
}

pub(super) fn op_named(name: &str) -> Option<Op> {
    Op::ALL.iter().copied().find(|op| op.row().name == name)
}

fn constant_of(value: Value) -> Result<ConstantId> {
    value.constant().ok_or_else(|| Error::invalid("only a constant can stand here"))
}
