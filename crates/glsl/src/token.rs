//! Tokens, and the table of their spellings.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use spirula_base::{Index, index_type};

use crate::source::Site;

index_type! {
    /// The spelling of a name, a number or a string.
    pub struct Symbol;
}

#[derive(Default)]
pub struct Symbols(IndexSet<Arc<str>, FxBuildHasher>);

impl Symbols {
    pub fn intern(&mut self, text: &str) -> Symbol {
        Symbol::new(self.0.get_index_of(text).unwrap_or_else(|| self.0.insert_full(text.into()).0))
    }

    pub fn get(&self, text: &str) -> Option<Symbol> {
        self.0.get_index_of(text).map(Symbol::new)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|text| &**text)
    }

    pub fn spelling(&self, kind: Kind) -> &str {
        match kind {
            Kind::Name(it) | Kind::Number(it) | Kind::String(it) | Kind::Stray(it) => &self[it],
            Kind::Mark(mark) => mark.spelling(),
            Kind::End => "",
        }
    }

    /// A token as a message mentions it.
    pub fn describe(&self, kind: Kind, end: &str) -> String {
        match kind {
            Kind::End => format!("the end of the {end}"),
            _ => format!("`{}`", self.spelling(kind)),
        }
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.0[symbol.index()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name(Symbol),
    Number(Symbol),
    /// With its quotes.
    String(Symbol),
    Mark(Mark),
    /// A character that GLSL does not have.
    Stray(Symbol),
    /// The end of a directive, a file or a macro's argument.
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub site: Site,
    pub follows_space: bool,
    /// Names a macro, but came out of that macro, and so stays as it is.
    pub spent: bool,
}

impl Token {
    pub fn is(self, mark: Mark) -> bool {
        self.kind == Kind::Mark(mark)
    }

    pub fn name(self) -> Option<Symbol> {
        match self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }
}

macro_rules! marks {
    ($($name:ident $spelling:literal)*) => {
        /// An operator or a punctuation mark.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Mark { $($name),* }

        impl Mark {
            pub fn spelling(self) -> &'static str {
                match self { $(Self::$name => $spelling),* }
            }

            pub fn spelt(text: &[u8]) -> Option<Self> {
                $(if text == $spelling.as_bytes() { return Some(Self::$name); })*
                None
            }
        }
    };
}

marks! {
    OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
    Comma "," Semicolon ";" Dot "." Colon ":" Question "?" Hash "#" Paste "##"
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Increment "++" Decrement "--"
    And "&" Or "|" Xor "^" Tilde "~" ShiftLeft "<<" ShiftRight ">>"
    Not "!" AndAnd "&&" OrOr "||" XorXor "^^"
    Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Equal "==" NotEqual "!="
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/="
    PercentAssign "%=" AndAssign "&=" OrAssign "|=" XorAssign "^="
    ShiftLeftAssign "<<=" ShiftRightAssign ">>="
}

impl Mark {
    /// How tightly a binary operator binds, from 1 up.
    pub fn precedence(self) -> Option<u8> {
        Some(match self {
            Self::OrOr => 1,
            Self::XorXor => 2,
            Self::AndAnd => 3,
            Self::Or => 4,
            Self::Xor => 5,
            Self::And => 6,
            Self::Equal | Self::NotEqual => 7,
            Self::Less | Self::Greater | Self::LessEqual | Self::GreaterEqual => 8,
            Self::ShiftLeft | Self::ShiftRight => 9,
            Self::Plus | Self::Minus => 10,
            Self::Star | Self::Slash | Self::Percent => 11,
            _ => return None,
        })
    }

    /// The operator in a compound assignment.
    pub fn compounded(self) -> Option<Self> {
        let operator = self.spelling().strip_suffix('=').filter(|_| self.precedence().is_none())?;
        Self::spelt(operator.as_bytes())
    }
}

impl std::fmt::Display for Mark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", self.spelling())
    }
}
