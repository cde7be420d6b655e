//! Obeys one directive.

use std::path::PathBuf;

use spirula_base::{Error, Result};

use super::{Open, Preprocessor};
use crate::extension::{self, Extensions};
use crate::source::Site;
use crate::token::{Kind, Mark, Symbol, Token};
use crate::{Include, limits};

const DIRECTIVES: [&str; 14] = [
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "else",
    "endif",
    "error",
    "pragma",
    "extension",
    "version",
    "line",
    "include",
];

impl Preprocessor<'_> {
    /// Goes on after a mistake that cannot confuse what follows.
    pub(super) fn obey(&mut self, hash: Site) -> Result<()> {
        let token = self.on_line()?;
        let name = self.unit.symbols.spelling(token.kind);
        let site = Site { end: token.site.end, ..hash };
        let outcome = match DIRECTIVES.into_iter().find(|&it| it == name) {
            Some("if") => {
                return self.condition().and_then(|holds| self.open_conditional(site, holds));
            }
            Some(directive @ ("ifdef" | "ifndef")) => {
                let (name, _) = self.macro_name()?;
                self.end_of_directive()?;
                let holds = self.macros.get(name).is_some() == (directive == "ifdef");
                return self.open_conditional(site, holds);
            }
            Some(directive @ ("elif" | "else" | "endif")) => {
                return self.end_branch(directive, site);
            }
            Some("include") => return self.include(),
            Some("line") => return self.line(),
            Some("version") => return self.version(site),
            Some("define") => self.unreserved_name().and_then(|name| self.define(name)),
            Some("undef") => self.unreserved_name().and_then(|(name, _)| {
                self.macros.set(name, None);
                self.end_of_directive()
            }),
            Some("extension") => self.extension(),
            Some("pragma") => self.pragma(site),
            Some(_) => {
                let (tokens, _) = self.rest_of_line()?;
                Err(self.error(site, format!("#error {}", self.spell(&tokens))))
            }
            None if token.kind == Kind::End => Ok(()),
            None => {
                let error = self.error(site, format!("`#{name}` is not a directive"));
                Err(error.suggesting(name, DIRECTIVES))
            }
        };
        match outcome {
            Err(error) if self.report.is_full() => return Err(error),
            Err(error) => self.report.error(error),
            Ok(()) => {}
        }
        self.file.lexer.next_line();
        Ok(())
    }

    /// Headers that use SPIR-V intrinsics define the macros of the extensions that they stand in for.
    fn unreserved_name(&mut self) -> Result<(Symbol, Site)> {
        let (name, site) = self.macro_name()?;
        let text = &self.unit.symbols[name];
        let is_reserved = text.starts_with("GL_")
            && !self.enabled().satisfies(extension::INTRINSICS)
            || matches!(text, "__LINE__" | "__FILE__" | "__VERSION__");
        if is_reserved {
            Err(self.error(site, format!("the macro name `{text}` is reserved")))
        } else {
            Ok((name, site))
        }
    }

    fn enabled(&self) -> Extensions {
        self.unit.extensions.last().map_or(extension::NONE, |&(_, set)| set)
    }

    pub(super) fn end_of_directive(&mut self) -> Result<()> {
        match self.on_line()? {
            Token { kind: Kind::End, .. } => Ok(()),
            extra => Err(self.expected("the end of the line", extra)),
        }
    }

    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            text.extend((token.follows_space && !text.is_empty()).then_some(' '));
            text += self.unit.symbols.spelling(token.kind);
        }
        text
    }

    fn keep(&mut self, directive: String) {
        self.unit.directives.push((self.unit.tokens.len() as u32, directive));
    }

    fn version(&mut self, site: Site) -> Result<()> {
        if self.unit.version.is_some() || !self.unit.tokens.is_empty() {
            return Err(self.error(site, "`#version` must come once, before all code"));
        }
        let (tokens, end) = self.rest_of_line()?;
        let (text, site) = (self.spell(&tokens), Site { end: end.site.start, ..site });
        let (number, profile) = text.split_once(' ').unwrap_or((&text, "core"));
        let version = match (number.parse(), profile) {
            (Ok(version @ (420 | 430 | 440 | 450 | 460)), "core")
            | (Ok(version @ (310 | 320)), "es") => version,
            _ => {
                let error = Error::unsupported(format!("`#version {text}` is not supported"))
                    .with_help("a compute shader takes 430, 440, 450, 460, `310 es` or `320 es`");
                return Err(self.blame(error, site));
            }
        };
        (self.unit.version, self.unit.is_es) = (Some(version), profile == "es");
        self.define_number("__VERSION__", version);
        let profiles: &[_] =
            if self.unit.is_es { &["GL_ES", "GL_es_profile"] } else { &["GL_core_profile"] };
        profiles.iter().for_each(|name| self.define_number(name, 1));
        self.keep(format!("#version {text}"));
        Ok(())
    }

    /// `#extension name : behavior`
    fn extension(&mut self) -> Result<()> {
        let token = self.on_line()?;
        let name = token.name().ok_or_else(|| self.expected("an extension's name", token))?;
        let colon = self.on_line()?;
        if !colon.is(Mark::Colon) {
            return Err(self.expected("`:`", colon));
        }
        let last = self.on_line()?;
        self.end_of_directive()?;
        let (name, behavior) = (&self.unit.symbols[name], self.unit.symbols.spelling(last.kind));
        let directive = format!("#extension {name} : {behavior}");
        let before = self.enabled();
        let after = match (name, Extensions::named(name), behavior) {
            ("all", _, "disable") => extension::NONE,
            ("all", _, "warn") => {
                extension::all_names().filter_map(Extensions::named).fold(before, Extensions::or)
            }
            ("all", ..) => return Err(self.expected("`warn` or `disable`", last)),
            (_, Some(set), "require" | "enable" | "warn") => before | set,
            (_, Some(set), "disable") => before.without(set),
            (_, None, "require" | "enable" | "warn" | "disable") => {
                // Build scripts probe a compiler by looking for these very words.
                let error = Error::unsupported(format!("extension not supported: {name}"));
                let error = error.suggesting(name, extension::all_names());
                if behavior == "require" {
                    return Err(self.blame(error, token.site));
                }
                self.warn(token.site, error);
                before
            }
            _ => return Err(self.expected("`require`, `enable`, `warn` or `disable`", last)),
        };
        self.unit.extensions.push((self.unit.tokens.len() as u32, after));
        self.keep(directive);
        Ok(())
    }

    fn pragma(&mut self, site: Site) -> Result<()> {
        let (tokens, _) = self.rest_of_line()?;
        let words: Vec<_> = tokens.iter().map(|it| self.unit.symbols.spelling(it.kind)).collect();
        match words[..] {
            ["once"] => _ = self.read_once.insert(identity(&self.unit.sources.file(site).name)),
            ["shader_stage", "(", stage, ")"] if stage != "compute" => {
                let error = Error::unsupported(format!("{stage} shaders are not supported"));
                return Err(self.blame(error.with_note("spirula compiles compute shaders"), site));
            }
            _ => self.keep(format!("#pragma {}", self.spell(&tokens))),
        }
        Ok(())
    }

    /// `#line number`, then perhaps a source string's number or a file's name.
    fn line(&mut self) -> Result<()> {
        let (tokens, end) = self.rest_of_line()?;
        let tokens = self.expand_all(&tokens, end)?;
        let (number, rest) = self.evaluate(&tokens, end)?;
        let number =
            u32::try_from(number).map_err(|_| self.expected("a line number", tokens[0]))?;
        let name = match *rest {
            [] | [Token { kind: Kind::Number(_), .. }] => None,
            [Token { kind: Kind::String(name), site, .. }] => {
                let name = self.unit.symbols[name].trim_matches('"');
                limits::TOKEN_BYTES.check(name.len() as u64).map_err(|it| self.blame(it, site))?;
                Some(name.into())
            }
            [other, ..] => return Err(self.expected("a number or a file's name", other)),
        };
        let file = self.unit.sources.file_index(end.site);
        self.unit.sources.files[file].renumber(end.site.start, number, name);
        Ok(())
    }

    fn include(&mut self) -> Result<()> {
        let Some((name, quoted, site)) = self.file.lexer.take_file_name() else {
            let found = self.on_line()?;
            return Err(self.expected("a file's name in quotes", found));
        };
        self.end_of_directive()?;
        self.open(&name, quoted, site).map_err(|error| self.blame(error, site))
    }

    fn open(&mut self, name: &str, quoted: bool, site: Site) -> Result<()> {
        limits::INCLUDE_DEPTH.check(self.includers.len() as u64 + 1).map_err(|error| {
            error.with_help("if a file includes itself, guard it with `#ifndef` or `#pragma once`")
        })?;
        self.includes += 1;
        limits::INCLUDES.check(self.includes)?;
        let include = Include { name, quoted, from: &self.unit.sources.file(site).name };
        let (path, bytes) = (self.options.includes.find(include))
            .map_err(|cause| Error::usage(format!("cannot read {name}: {cause}")))?
            .ok_or_else(|| {
                Error::invalid(format!("cannot find the included file {name}"))
                    .with_help("name its directory with -I")
            })?;
        if self.read_once.is_empty() || !self.read_once.contains(&identity(&path)) {
            let file = Open::new(self.unit.sources.add(&path, &bytes, Some(site))?);
            self.includers.push(std::mem::replace(&mut self.file, file));
        }
        Ok(())
    }
}

/// The same for every path to one file.
fn identity(name: &str) -> PathBuf {
    std::fs::canonicalize(name).unwrap_or_else(|_| name.into())
}
