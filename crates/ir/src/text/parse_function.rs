//! Parses the functions of the text form.

use spirula_base::{Error, Index, Result};

use super::lexer::expected;
use super::names::name_of;
use super::parse::{Parser, op_named};
use crate::{
    Case, Exit, Function, Hint, Instruction, Kind, Label, Local, Op, OpaqueOperand, Operation,
    Region, Type, Value, Values, limits,
};

impl Parser<'_> {
    /// "fn" @name "(" local,* ")" (":" type)? region
    pub fn function(&mut self) -> Result<Function> {
        let name = name_of(self.tokens.identifier('@')?);
        self.tokens.expect("(")?;
        let parameters = self.list(")", Self::local)?;
        let result =
            if self.tokens.eat(":") { self.ty()? } else { self.context.types.intern(Type::Void) };
        let body = self.region(0)?;
        self.local_names.clear();
        self.labels.clear();
        Ok(Function { name, parameters, result, locals: std::mem::take(&mut self.locals), body })
    }

    /// local = %name ":" type
    fn local(&mut self) -> Result<Local> {
        let (name, ty) = (self.tokens.identifier('%')?, self.typed()?);
        let local = self.locals.types.push(ty);
        self.locals.names.extend(name_of(name).map(|name| (local, name)));
        self.declare(name, OpaqueOperand::Value(Value::Local(local))).map(|()| local)
    }

    fn label(&mut self) -> Result<Label> {
        let name = self.tokens.identifier('\'')?;
        Ok(*self.labels.entry(name).or_insert_with(|| self.locals.label()))
    }

    /// region = "{" instruction* exit? "}"
    fn region(&mut self, depth: u64) -> Result<Region> {
        limits::NESTING.check(depth)?;
        self.tokens.expect("{")?;
        let mut instructions = Vec::new();
        loop {
            if let Some(exit) = self.exit()? {
                return Ok(Region { instructions, exit });
            }
            self.instruction(depth + 1, &mut instructions)?;
        }
    }

    /// exit = "yield" value,* | "break" label value,* | "return" value? | "unreachable"
    ///
    /// Takes the closing brace too.
    #[inline(never)]
    fn exit(&mut self) -> Result<Option<Exit>> {
        let word = self.tokens.peek().text;
        if !matches!(word, "}" | "yield" | "break" | "return" | "unreachable") {
            return Ok(None);
        }
        self.tokens.advance();
        let label = (word == "break").then(|| self.label()).transpose()?;
        let values = if word == "}" { Vec::new() } else { self.list("}", Self::value)? };
        Ok(Some(match (word, label, &values[..]) {
            (_, Some(label), _) => Exit::Break(label, values.into()),
            ("}" | "yield", ..) => Exit::Yield(values.into()),
            ("return", _, [] | [_]) => Exit::Return(values.first().copied()),
            ("unreachable", _, []) => Exit::Unreachable,
            _ => return Err(Error::invalid(format!("`{word}` has too many values"))),
        }))
    }

    /// instruction = (local,+ "=")? ("if" value region ("else" region)? | "scope" label region
    ///                               | switch | loop | plain)
    fn instruction(&mut self, depth: u64, out: &mut Vec<Instruction>) -> Result<()> {
        let location = self.location();
        let has_results = self.tokens.peek().text.starts_with('%');
        let results = if has_results { self.list("=", Self::local)? } else { Vec::new() };
        let kind = match self.tokens.advance() {
            "if" => Kind::If {
                condition: self.value()?,
                then: self.region(depth)?,
                otherwise: match self.tokens.eat("else") {
                    true => self.region(depth)?,
                    false => Region::new(Exit::Yield(Values::new())),
                },
            },
            "scope" => Kind::Scope { label: self.label()?, body: self.region(depth)? },
            "switch" => self.switch(depth)?,
            "loop" => self.repeat(depth)?,
            word => self.plain(word)?,
        };
        out.push(Instruction { results: results.into(), kind, location });
        Ok(())
    }

    /// switch = "switch" value "{" ("case" "(" integer,* ")" region)* "default" region "}"
    #[inline(never)]
    fn switch(&mut self, depth: u64) -> Result<Kind> {
        let (selector, mut cases) = (self.value()?, Vec::new());
        self.tokens.expect("{")?;
        while self.tokens.eat("case") {
            self.tokens.expect("(")?;
            let values = self.list(")", |this| this.tokens.integer())?;
            cases.push(Case { values, body: self.region(depth)? });
        }
        self.tokens.expect("default")?;
        let default = self.region(depth)?;
        self.tokens.expect("}").map(|()| Kind::Switch { selector, cases, default })
    }

    /// loop = "loop" label "(" (local "=" value),* ")" ("unroll" | "dont_unroll")? region
    #[inline(never)]
    fn repeat(&mut self, depth: u64) -> Result<Kind> {
        let label = self.label()?;
        self.tokens.expect("(")?;
        let pairs = self.list(")", |this| {
            let parameter = this.local()?;
            this.tokens.expect("=")?;
            Ok((parameter, this.value()?))
        })?;
        let (parameters, initial) = pairs.into_iter().unzip();
        let hints = [("unroll", Hint::Unroll), ("dont_unroll", Hint::DontUnroll)];
        let hint = hints.into_iter().find(|(word, _)| self.tokens.eat(word)).unwrap_or_default().1;
        Ok(Kind::Loop { label, parameters, initial, body: self.region(depth)?, hint })
    }

    /// plain = @name "(" value,* ")" | operation | opaque
    #[inline(never)]
    fn plain(&mut self, word: &str) -> Result<Kind> {
        if let Some(function) = self.function_named(word) {
            self.tokens.expect("(")?;
            return Ok(Kind::Call { function, arguments: self.list(")", Self::value)?.into() });
        }
        match op_named(word) {
            Some(op) => self.operation(op).map(Kind::Operation),
            None => self.opaque(word).map(Kind::Opaque),
        }
    }

    /// operation = Name operands decorations
    pub fn operation(&mut self, op: Op) -> Result<Operation> {
        let mut operation = Operation::new(op, &[], &[]);
        for operand in self.operands()? {
            match operand {
                OpaqueOperand::Value(value) => operation.arguments.push(value),
                OpaqueOperand::Literal(word) => operation.literals.push(word),
                OpaqueOperand::String(format) if op == Op::DebugPrintf => {
                    operation.literals.push(format.index() as u32);
                }
                _ => {
                    return Err(expected("only values and integers", "a type, string or function"));
                }
            }
        }
        Ok(Operation { decorations: self.decorations()?, ..operation })
    }
}
