//! Defines and expands macros, by the rules of C.

use std::rc::Rc;

use spirula_base::{Error, Index, Result};

use super::Preprocessor;
use crate::lexer::Lexer;
use crate::limits;
use crate::source::Site;
use crate::token::{Kind, Mark, Symbol, Token};

pub enum Macro {
    Written { parameters: Option<Vec<Symbol>>, body: Vec<Token>, site: Site },
    Number(Symbol),
    Line,
    File,
}

/// By name: the definition, and whether an expansion of it is being read.
#[derive(Default)]
pub struct Macros(Vec<(Option<Rc<Macro>>, bool)>);

pub enum Pending {
    Token(Token),
    EndOfMacro(Symbol),
}

impl Macros {
    pub fn get(&self, name: Symbol) -> Option<&Rc<Macro>> {
        self.0.get(name.index())?.0.as_ref()
    }

    pub fn set(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        self.0.resize(self.0.len().max(name.index() + 1), (None, false));
        self.0[name.index()].0 = definition;
    }

    fn is_active(&self, name: Symbol) -> bool {
        self.0.get(name.index()).is_some_and(|entry| entry.1)
    }
}

impl Preprocessor<'_> {
    pub(super) fn macro_name(&mut self) -> Result<(Symbol, Site)> {
        let token = self.on_line()?;
        Ok((token.name().ok_or_else(|| self.expected("a macro's name", token))?, token.site))
    }

    /// Reads the rest of a `#define`.
    pub(super) fn define(&mut self, (name, site): (Symbol, Site)) -> Result<()> {
        let (mut body, end) = self.rest_of_line()?;
        let mut parameters = None;
        if body.first().is_some_and(|first| first.is(Mark::OpenParen) && !first.follows_space) {
            let mut rest = body[1..].iter().copied();
            parameters = Some(self.parameters(|| rest.next().unwrap_or(end))?);
            body = rest.collect();
        }
        if let Some(paste) =
            body.first().into_iter().chain(body.last()).find(|it| it.is(Mark::Paste))
        {
            return Err(self.error(paste.site, "`##` needs a token on each side"));
        }
        let text = &self.unit.symbols[name];
        match self.macros.get(name).map(|old| &**old) {
            Some(Macro::Written { parameters: old_parameters, body: old, site: old_site }) => {
                let is_same = old.iter().map(|it| it.kind).eq(body.iter().map(|it| it.kind));
                if !is_same || *old_parameters != parameters {
                    let error =
                        self.error(site, format!("the macro `{text}` is defined differently"));
                    return Err((error.with_help(format!("put `#undef {text}` before this line")))
                        .with_related(
                            "it was first defined here",
                            self.unit.sources.place(*old_site),
                        ));
                }
            }
            Some(_) if text.starts_with("GL_") => {}
            Some(_) => return Err(self.error(site, format!("the macro `{text}` is predefined"))),
            None if text == "defined" => {
                return Err(self.error(site, "`defined` cannot be a macro"));
            }
            None => {}
        }
        self.macros.set(name, Some(Rc::new(Macro::Written { parameters, body, site })));
        Ok(())
    }

    fn parameters(&self, mut next: impl FnMut() -> Token) -> Result<Vec<Symbol>> {
        let mut names = Vec::new();
        loop {
            let token = next();
            match token.name() {
                Some(name) if !names.contains(&name) => names.push(name),
                Some(_) => return Err(self.error(token.site, "two parameters have this name")),
                None if names.is_empty() && token.is(Mark::CloseParen) => return Ok(names),
                None => return Err(self.expected("a parameter's name", token)),
            }
            limits::PARAMETERS
                .check(names.len() as u64)
                .map_err(|it| self.blame(it, token.site))?;
            match next() {
                token if token.is(Mark::CloseParen) => return Ok(names),
                token if token.is(Mark::Comma) => {}
                token => return Err(self.expected("`,` or `)`", token)),
            }
        }
    }

    fn unexpanded(&mut self) -> Result<Token> {
        let mut token = loop {
            match self.pending.pop() {
                Some(Pending::Token(token)) => break token,
                Some(Pending::EndOfMacro(name)) => {
                    self.macros.0[name.index()].1 = false;
                    self.macro_depth -= 1;
                }
                None => break self.next_in_file()?,
            }
        };
        token.spent |= token.name().is_some_and(|name| self.macros.is_active(name));
        Ok(token)
    }

    /// The next token that is not a macro.
    pub(super) fn expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.unexpanded()?;
            let Some(name) = token.name().filter(|_| !token.spent) else { return Ok(token) };
            let Some(definition) = self.macros.get(name).cloned() else {
                let is_operator = self.in_condition && self.unit.symbols[name] == *"defined";
                return if is_operator { self.defined(token) } else { Ok(token) };
            };
            let (parameters, body, site) = match &*definition {
                Macro::Written { parameters, body, site } => (parameters, body, *site),
                &Macro::Number(number) => return Ok(Token { kind: Kind::Number(number), ..token }),
                Macro::Line => {
                    let site = self.unit.sources.outermost(token.site);
                    let file = self.unit.sources.file(site);
                    return Ok(self.number(file.presumed(file.position(site.start).0).1, token));
                }
                Macro::File => return Ok(self.number(0, token)),
            };
            let Some(parameters) = parameters else {
                self.substitute(token, name, body, &[], &[])?;
                continue;
            };
            let next = self.unexpanded()?;
            if !next.is(Mark::OpenParen) {
                self.pending.push(Pending::Token(next));
                return Ok(token);
            }
            let arguments = self.arguments(token)?;
            let given = if parameters.is_empty() && arguments[0].is_empty() {
                arguments.len() - 1
            } else {
                arguments.len()
            };
            if given != parameters.len() {
                let (text, count) = (&self.unit.symbols[name], parameters.len());
                let plural = if count == 1 { "" } else { "s" };
                let message =
                    format!("the macro `{text}` takes {count} argument{plural}, not {given}");
                return Err((self.error(token.site, message))
                    .with_related("it is defined here", self.unit.sources.place(site)));
            }
            self.substitute(token, name, body, parameters, &arguments)?;
        }
    }

    fn number(&mut self, number: u32, token: Token) -> Token {
        Token { kind: Kind::Number(self.unit.symbols.intern(&number.to_string())), ..token }
    }

    /// `defined NAME` or `defined(NAME)`
    fn defined(&mut self, operator: Token) -> Result<Token> {
        let first = self.unexpanded()?;
        let operand = if first.is(Mark::OpenParen) { self.unexpanded()? } else { first };
        let name = operand.name().ok_or_else(|| self.expected("a macro's name", operand))?;
        if first.is(Mark::OpenParen) {
            let close = self.unexpanded()?;
            if !close.is(Mark::CloseParen) {
                return Err(self.expected("`)`", close));
            }
        }
        Ok(self.number(self.macros.get(name).is_some().into(), operator))
    }

    /// Reads up to the closing parenthesis. There is always one argument, though it may be empty.
    fn arguments(&mut self, name: Token) -> Result<Vec<Vec<Token>>> {
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.unexpanded()?;
            self.spend(1, name.site)?;
            match token.kind {
                Kind::End => return Err(self.error(name.site, "this macro's arguments never end")),
                Kind::Mark(Mark::Comma | Mark::CloseParen) if depth == 0 => {
                    arguments.push(std::mem::take(&mut current));
                    if token.is(Mark::CloseParen) {
                        return Ok(arguments);
                    }
                    continue;
                }
                Kind::Mark(Mark::OpenParen) => depth += 1,
                Kind::Mark(Mark::CloseParen) => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
    }

    fn descend(&mut self, site: Site) -> Result<()> {
        self.macro_depth += 1;
        limits::MACRO_DEPTH.check(self.macro_depth).map_err(|error| self.blame(error, site))
    }

    /// Expands tokens on their own, as if nothing followed them.
    pub(super) fn expand_all(&mut self, tokens: &[Token], end: Token) -> Result<Vec<Token>> {
        self.descend(end.site)?;
        self.pending.push(Pending::Token(Token { kind: Kind::End, ..end }));
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
        let mut expanded = Vec::with_capacity(tokens.len());
        loop {
            match self.expanded()? {
                Token { kind: Kind::End, .. } => break,
                token => expanded.push(token),
            }
        }
        self.macro_depth -= 1;
        Ok(expanded)
    }

    /// Puts a macro's body where it will be read next.
    fn substitute(
        &mut self,
        used: Token,
        name: Symbol,
        body: &[Token],
        parameters: &[Symbol],
        arguments: &[Vec<Token>],
    ) -> Result<()> {
        let expansion = Some(self.unit.sources.expand(name, used.site));
        let mut expanded = vec![None; arguments.len()];
        let mut result: Vec<Token> = Vec::with_capacity(body.len());
        // Where the left operand of a `##` would start. It is empty if that is the end.
        let mut operand_start = 0;
        for (index, &token) in body.iter().enumerate().filter(|(_, token)| !token.is(Mark::Paste)) {
            let is_paste = |at: usize| body.get(at).is_some_and(|it| it.is(Mark::Paste));
            let (joins, is_joined) = (is_paste(index.wrapping_sub(1)), is_paste(index + 1));
            let own = [Token { site: Site { expansion, ..token.site }, ..token }];
            let mut tokens = match parameters.iter().position(|&it| token.name() == Some(it)) {
                None => &own[..],
                Some(at) if joins || is_joined => &arguments[at],
                Some(at) => match &mut expanded[at] {
                    Some(done) => done,
                    slot => &slot.insert(self.expand_all(&arguments[at], used)?)[..],
                },
            };
            let weight = |it: &Token| {
                1 + self.unit.symbols.spelling(it.kind).len() / limits::BYTES_PER_TOKEN
            };
            self.spend(1 + tokens.iter().map(weight).sum::<usize>(), used.site)?;
            if !joins {
                operand_start = result.len();
            } else if let (Some(left), [right, rest @ ..]) =
                (result[operand_start..].last_mut(), tokens)
            {
                (*left, tokens) = (self.paste(*left, *right)?, rest);
            }
            result.extend(tokens);
        }
        if let Some(first) = result.first_mut() {
            first.follows_space = used.follows_space;
        }
        self.descend(used.site)?;
        self.macros.0[name.index()].1 = true;
        self.pending.push(Pending::EndOfMacro(name));
        self.pending.extend(result.into_iter().rev().map(Pending::Token));
        Ok(())
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Token> {
        let text = [left, right].map(|token| self.unit.symbols.spelling(token.kind)).concat();
        self.spend(text.len() / limits::BYTES_PER_TOKEN, left.site)?;
        let mut lexer = Lexer::new(text.as_str().into(), 0);
        let Token { kind, site, .. } = lexer.token(&mut self.unit.symbols);
        let error = match lexer.mistake {
            None if (site.start, site.end as usize) == (0, text.len()) => {
                return Ok(Token { kind, spent: false, ..left });
            }
            Some((error, _)) => error,
            None => Error::invalid(format!("`##` gives `{text}`, which is not one token")),
        };
        Err(self.blame(error, left.site))
    }
}
