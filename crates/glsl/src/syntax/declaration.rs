//! Declarations, with their qualifiers and types.

use spirula_base::Result;

use super::words::Word;
use super::{
    Block, Declaration, Declarator, Dimensions, Expr, ExprKind, Function, Intrinsic, Parameter,
    Parser, Qualifier, QualifierKind, Template, TypeKind, TypeSpec, Variables,
};
use crate::extension as ext;
use crate::limits;
use crate::token::Mark;
use crate::types::Type;

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Result<Declaration> {
        let attributes = self.attributes()?;
        let mut declaration = self.declaration()?;
        if let Declaration::Function(function) = &mut declaration {
            function.attributes.extend(attributes);
        }
        Ok(declaration)
    }

    /// `qualifier* (name (, name)*)? ;`, a block, a function or variables.
    pub(super) fn declaration(&mut self) -> Result<Declaration> {
        if let Some(Word::SpirvExecutionMode(takes_ids)) = self.word() {
            let mode = self.intrinsic(takes_ids)?;
            self.expect_semicolon()?;
            return Ok(Declaration::ExecutionMode(*mode));
        }
        if self.take_word(Word::Precision) {
            self.qualifiers()?;
            // A header that graphics stages share may set the precision of samplers.
            self.any_name("a type")?;
            self.expect_semicolon()?;
            return Ok(Declaration::Qualifiers(Vec::new(), Vec::new()));
        }
        let qualifiers = self.qualifiers()?;
        if !qualifiers.is_empty() {
            let name_then = |mark| self.word() == Some(Word::Identifier) && self.ahead(1).is(mark);
            if name_then(Mark::OpenBrace) {
                return self.block(qualifiers).map(Declaration::Block);
            }
            if self.sees(Mark::Semicolon) || name_then(Mark::Semicolon) || name_then(Mark::Comma) {
                return Ok(Declaration::Qualifiers(
                    qualifiers,
                    self.list(Mark::Semicolon, Self::name)?,
                ));
            }
        }
        let ty = self.type_specifier()?;
        if self.token().name().is_some() && self.ahead(1).is(Mark::OpenParen) {
            return self.function(qualifiers, ty).map(Declaration::Function);
        }
        self.variables(qualifiers, ty).map(Declaration::Variables)
    }

    /// `(declarator (, declarator)*)? ;`
    fn variables(&mut self, qualifiers: Vec<Qualifier>, ty: TypeSpec) -> Result<Variables> {
        let mut declarators = Vec::new();
        let forgot_semicolon = matches!(ty.kind, TypeKind::Struct(..))
            && self.word().is_some_and(|word| word != Word::Identifier);
        if !self.sees(Mark::Semicolon) && !forgot_semicolon {
            declarators.push(self.declarator()?);
            while self.take(Mark::Comma) {
                declarators.push(self.declarator()?);
            }
        }
        self.expect_semicolon()?;
        Ok(Variables { qualifiers, ty, declarators })
    }

    /// `name dimensions (= initializer)?`
    fn declarator(&mut self) -> Result<Declarator> {
        let (name, dimensions) = (self.name()?, self.dimensions()?);
        let initializer = self.take(Mark::Assign).then(|| self.initializer()).transpose()?;
        Ok(Declarator { name, dimensions, initializer })
    }

    /// `([ assignment? ])*`
    fn dimensions(&mut self) -> Result<Dimensions> {
        let mut dimensions = Vec::new();
        while self.take(Mark::OpenBracket) {
            self.check(limits::TYPE_DEPTH, dimensions.len() as u64 + 1)?;
            dimensions
                .push((!self.sees(Mark::CloseBracket)).then(|| self.assignment()).transpose()?);
            self.expect(Mark::CloseBracket)?;
        }
        Ok(dimensions)
    }

    /// `name members declarator? ;`
    fn block(&mut self, qualifiers: Vec<Qualifier>) -> Result<Block> {
        let (name, members) = (self.name()?, self.members()?);
        let instance =
            (self.word() == Some(Word::Identifier)).then(|| self.declarator()).transpose()?;
        self.expect_semicolon()?;
        Ok(Block { qualifiers, name, members, instance })
    }

    /// `{ (qualifier* type variables)* }`
    fn members(&mut self) -> Result<Vec<Variables>> {
        self.expect(Mark::OpenBrace)?;
        let mut members = Vec::new();
        while !self.take(Mark::CloseBrace) {
            if !self.take(Mark::Semicolon) {
                let (qualifiers, ty) = (self.qualifiers()?, self.type_specifier()?);
                members.push(self.variables(qualifiers, ty)?);
                self.check(limits::MEMBERS, members.len() as u64)?;
            }
        }
        Ok(members)
    }

    pub(super) fn skip_lone_void(&mut self) {
        if self.ahead(1).is(Mark::CloseParen) {
            self.take_word(Word::Type(Type::Void));
        }
    }

    /// `name ( parameters ) attributes (; | compound)`
    fn function(&mut self, qualifiers: Vec<Qualifier>, result: TypeSpec) -> Result<Function> {
        let name = self.name()?;
        self.advance();
        self.skip_lone_void();
        let mut count = 0;
        let parameters = self.list(Mark::CloseParen, |this| {
            count += 1;
            this.check(limits::PARAMETERS, count)?;
            let (qualifiers, ty) = (this.qualifiers()?, this.type_specifier()?);
            let name = this.word().map(|_| this.name()).transpose()?;
            Ok(Parameter { qualifiers, ty, name, dimensions: this.dimensions()? })
        })?;
        let attributes = self.attributes()?;
        let body = (!self.take(Mark::Semicolon)).then(|| self.compound()).transpose()?;
        Ok(Function { qualifiers, result, name, parameters, attributes, body })
    }

    pub(super) fn qualifiers(&mut self) -> Result<Vec<Qualifier>> {
        let mut qualifiers = Vec::new();
        loop {
            let start = self.here();
            let kind = match self.word() {
                Some(Word::Storage(storage)) => QualifierKind::Storage(storage),
                Some(Word::Flag(flag)) => QualifierKind::Flag(flag),
                Some(Word::SpirvDecorate(takes_ids)) => {
                    QualifierKind::Decorate(self.intrinsic(takes_ids)?)
                }
                Some(Word::SpirvStorageClass) => {
                    QualifierKind::StorageClass(self.intrinsic(false)?)
                }
                Some(Word::SpirvInstruction) => QualifierKind::Instruction(self.intrinsic(false)?),
                Some(Word::Layout) => {
                    self.advance();
                    self.expect(Mark::OpenParen)?;
                    qualifiers.extend(self.list(Mark::CloseParen, Self::layout_entry)?);
                    continue;
                }
                _ => return Ok(qualifiers),
            };
            self.at = self.at.max(start.first + 1);
            qualifiers.push(Qualifier { kind, span: self.since(start) });
        }
    }

    /// `name (= assignment)?`
    fn layout_entry(&mut self) -> Result<Qualifier> {
        let name = self.any_name("a layout qualifier")?;
        let value = self.take(Mark::Assign).then(|| self.assignment()).transpose()?;
        Ok(Qualifier { kind: QualifierKind::Layout(name, value), span: self.since(name.span) })
    }

    /// `keyword ( (extensions = [...] | capabilities = [...] | set = ... | id = ... | operand),* )`
    fn intrinsic(&mut self, takes_ids: bool) -> Result<Box<Intrinsic>> {
        let (start, mut intrinsic) = (self.advance(), Box::<Intrinsic>::default());
        self.expect(Mark::OpenParen)?;
        let bracketed = |this: &mut Self| {
            this.expect(Mark::OpenBracket)?;
            this.list(Mark::CloseBracket, Self::assignment)
        };
        self.list(Mark::CloseParen, |this| {
            let key = this.unit.symbols.spelling(this.token().kind);
            if !this.ahead(1).is(Mark::Assign) {
                this.at += u32::from(key == "spirv_id");
                intrinsic.operands.push((this.type_or_value(1)?, takes_ids || key == "spirv_id"));
                return Ok(());
            }
            if !["extensions", "capabilities", "set", "id"].contains(&key) {
                return Err(this.expected("`extensions`, `capabilities`, `set` or `id`"));
            }
            this.at += 2;
            match key {
                "extensions" => intrinsic.extensions = bracketed(this)?,
                "capabilities" => intrinsic.capabilities = bracketed(this)?,
                "set" => intrinsic.set = Some(this.assignment()?),
                _ => intrinsic.id = Some(this.assignment()?),
            }
            Ok(())
        })?;
        intrinsic.span = self.since(start);
        Ok(intrinsic)
    }

    /// A value's operators bind at least as tightly as `least`.
    fn type_or_value(&mut self, least: u8) -> Result<Expr> {
        let start = self.here();
        self.nested(|this| match this.word() {
            Some(Word::Type(_)) if this.ahead(1).is(Mark::OpenParen) => this.binary(least),
            Some(Word::Type(_) | Word::Template(_) | Word::SpirvType) => {
                let ty = Box::new(this.type_specifier()?);
                Ok(this.finish(start, ExprKind::Type(ty)))
            }
            _ => this.binary(least),
        })
    }

    /// `vector < n` may be a comparison, unless a type is wanted.
    pub(super) fn refuse_disabled_template(&self, wants_type: bool) -> Result<()> {
        match self.possible_word(0) {
            Some((Word::Template(template), extensions))
                if self.ahead(1).is(Mark::Less) && (wants_type || template != Template::Vector) =>
            {
                let name = self.unit.symbols.describe(self.token().kind, "file");
                self.unit.require(extensions, name, self.here())
            }
            _ => Ok(()),
        }
    }

    /// `(keyword | name | template < parameters > | struct name? members | spirv_type(...)) dimensions`
    pub(super) fn type_specifier(&mut self) -> Result<TypeSpec> {
        let start = self.here();
        let kind = match self.word() {
            Some(Word::Type(ty)) => {
                self.advance();
                TypeKind::BuiltIn(ty)
            }
            Some(Word::Identifier) => {
                let extensions =
                    self.possible_word(0).map_or(ext::NONE, |(_, extensions)| extensions);
                if !matches!(self.possible_word(0), Some((Word::Type(_) | Word::Template(_), _))) {
                    let name = self.unit.symbols.spelling(self.token().kind);
                    self.unit.require(extensions, format_args!("`{name}`"), start)?;
                }
                self.refuse_disabled_template(true)?;
                TypeKind::Named(self.name()?)
            }
            Some(Word::Template(template)) => {
                self.advance();
                self.expect(Mark::Less)?;
                let tighter_than_comparison = 9;
                let parameters =
                    self.list(Mark::Greater, |this| this.type_or_value(tighter_than_comparison))?;
                TypeKind::Template(template, parameters)
            }
            Some(Word::Struct) => {
                self.advance();
                let name = self.word().map(|_| self.name()).transpose()?;
                TypeKind::Struct(name, self.nested(Self::members)?)
            }
            Some(Word::SpirvType) => TypeKind::Spirv(self.intrinsic(false)?),
            _ => return Err(self.expected("a type")),
        };
        let dimensions = self.dimensions()?;
        Ok(TypeSpec { kind, dimensions, span: self.since(start) })
    }
}
