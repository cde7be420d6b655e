//! The syntax tree.

use super::words::{Flag, Storage, Template};
use crate::token::{Mark, Symbol};
use crate::types::{Scalar, Type};
use crate::unit::Span;

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Name(Name),
    Literal(Scalar, u64),
    String(String),
    Unary(Mark, Box<Expr>),
    /// `++` or `--`, as `+` or `-`.
    Step {
        operator: Mark,
        target: Box<Expr>,
        gives_old: bool,
    },
    Binary(Operator, Box<[Expr; 2]>),
    /// The mark is `=`, or the operator of a compound assignment.
    Assign(Operator, Box<[Expr; 2]>),
    Choice(Box<[Expr; 3]>),
    Sequence(Box<[Expr; 2]>),
    Index(Box<[Expr; 2]>),
    Field(Box<Expr>, Name),
    Method(Box<Expr>, Name),
    Call(Name, Vec<Expr>),
    Construct(Box<TypeSpec>, Vec<Expr>),
    NonUniform(Box<Expr>),
    /// An initializer in braces.
    List(Vec<Expr>),
    /// A type among the parameters of another.
    Type(Box<TypeSpec>),
}

#[derive(Clone, Copy)]
pub struct Operator {
    pub mark: Mark,
    pub span: Span,
}

/// Array brackets, outermost first. Empty ones are `None`.
pub type Dimensions = Vec<Option<Expr>>;

pub struct TypeSpec {
    pub kind: TypeKind,
    pub dimensions: Dimensions,
    pub span: Span,
}

pub enum TypeKind {
    BuiltIn(Type),
    Named(Name),
    Struct(Option<Name>, Vec<Variables>),
    Template(Template, Vec<Expr>),
    Spirv(Box<Intrinsic>),
}

pub struct Qualifier {
    pub kind: QualifierKind,
    pub span: Span,
}

pub enum QualifierKind {
    Storage(Storage),
    Flag(Flag),
    /// One entry of `layout(...)`.
    Layout(Name, Option<Expr>),
    Decorate(Box<Intrinsic>),
    StorageClass(Box<Intrinsic>),
    Instruction(Box<Intrinsic>),
}

/// What a keyword of `GL_EXT_spirv_intrinsics` has in its parentheses.
#[derive(Default)]
pub struct Intrinsic {
    pub extensions: Vec<Expr>,
    pub capabilities: Vec<Expr>,
    pub set: Option<Expr>,
    pub id: Option<Expr>,
    /// Each with whether it is an id rather than a literal.
    pub operands: Vec<(Expr, bool)>,
    pub span: Span,
}

/// Variables, or the members of a struct or a block.
pub struct Variables {
    pub qualifiers: Vec<Qualifier>,
    pub ty: TypeSpec,
    pub declarators: Vec<Declarator>,
}

pub struct Declarator {
    pub name: Name,
    pub dimensions: Dimensions,
    pub initializer: Option<Expr>,
}

pub struct Block {
    pub qualifiers: Vec<Qualifier>,
    pub name: Name,
    pub members: Vec<Variables>,
    pub instance: Option<Declarator>,
}

pub struct Function {
    pub qualifiers: Vec<Qualifier>,
    pub result: TypeSpec,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    pub attributes: Vec<Name>,
    pub body: Option<Vec<Statement>>,
}

pub struct Parameter {
    pub qualifiers: Vec<Qualifier>,
    pub ty: TypeSpec,
    pub name: Option<Name>,
    pub dimensions: Dimensions,
}

pub enum Declaration {
    Variables(Variables),
    Block(Block),
    Function(Function),
    /// Qualifiers without a type: defaults, or more about names that are or will be declared.
    Qualifiers(Vec<Qualifier>, Vec<Name>),
    ExecutionMode(Intrinsic),
}

pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub enum StatementKind {
    Declaration(Box<Declaration>),
    Expr(Expr),
    Compound(Vec<Statement>),
    If(Expr, Box<Statement>, Option<Box<Statement>>),
    Switch(Expr, Vec<Statement>),
    /// Without a value, `default`.
    Case(Option<Expr>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Return(Option<Expr>),
}

pub struct Loop {
    pub attributes: Vec<Name>,
    pub start: Option<Statement>,
    /// `bool more = f()` declares a variable, and tests that.
    pub condition: Option<(Option<Variables>, Expr)>,
    pub step: Option<Expr>,
    pub body: Statement,
    /// Whether this is a `do` loop.
    pub tests_last: bool,
}
