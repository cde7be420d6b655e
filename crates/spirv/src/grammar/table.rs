//! The shape of the grammar's tables, and lookups in them.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::{Capability, Version};

/// The instructions of one set, or the enumerants of one operand kind.
pub struct Table {
    /// The name of the matching Rust type, such as `StorageClass`.
    pub name: &'static str,
    /// Whether a value is a set of bits.
    pub is_mask: bool,
    pub rows: &'static [Row],
    by_value: OnceLock<FxHashMap<u32, &'static Row>>,
    by_name: OnceLock<FxHashMap<&'static [u8], &'static Row>>,
}

/// An instruction or an enumerant.
#[derive(Debug)]
pub struct Row {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    pub value: u32,
    /// An instruction's operands, result type and id included, or an enumerant's parameters.
    pub operands: &'static [Slot],
    /// The specification's section for a core instruction.
    pub class: Option<Class>,
    /// The first version that has this without an extension.
    pub since: Option<Version>,
    /// The last version that has this, if it was removed.
    pub until: Option<Version>,
    /// Any one of these enables it. For a capability: those that it declares implicitly.
    pub capabilities: &'static [Capability],
    /// Any one of these provides it.
    pub extensions: &'static [&'static str],
}

/// A place for an operand.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub kind: Kind,
    pub count: Count,
    /// The specification's name for the operand, or else the name of its kind.
    pub name: &'static str,
}

/// How many operands fill a [`Slot`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Any,
}

/// What fills a [`Slot`], named as in the grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    IdResultType,
    IdResult,
    IdRef,
    IdScope,
    IdMemorySemantics,
    LiteralInteger,
    LiteralFloat,
    LiteralString,
    LiteralContextDependentNumber,
    LiteralExtInstInteger,
    LiteralSpecConstantOpInteger,
    PairLiteralIntegerIdRef,
    PairIdRefLiteralInteger,
    PairIdRefIdRef,
    Enum(&'static Table),
}

/// A section of the specification's list of instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Annotation,
    Arithmetic,
    Atomic,
    Barrier,
    Bit,
    Composite,
    ConstantCreation,
    ControlFlow,
    Conversion,
    Debug,
    Derivative,
    DeviceSideEnqueue,
    Extension,
    Function,
    Graph,
    Group,
    Image,
    Memory,
    Miscellaneous,
    ModeSetting,
    NonUniform,
    Pipe,
    Primitive,
    RelationalAndLogical,
    Reserved,
    Tensor,
    TypeDeclaration,
}

impl Table {
    pub(super) const fn new(name: &'static str, is_mask: bool, rows: &'static [Row]) -> Self {
        Self { name, is_mask, rows, by_value: OnceLock::new(), by_name: OnceLock::new() }
    }

    /// The row with exactly this value.
    #[inline]
    pub fn row(&self, value: u32) -> Option<&'static Row> {
        let index = || self.rows.iter().map(|row| (row.value, row)).collect();
        self.by_value.get_or_init(index).get(&value).copied()
    }

    /// The row with this name or alias.
    pub fn named(&self, name: &[u8]) -> Option<&'static Row> {
        let index = || self.names().map(|(name, row)| (name.as_bytes(), row)).collect();
        self.by_name.get_or_init(index).get(name).copied()
    }

    /// Every name and alias, with its row.
    pub fn names(&self) -> impl Iterator<Item = (&'static str, &'static Row)> + use<> {
        self.rows.iter().flat_map(|row| {
            [&row.name].into_iter().chain(row.aliases).map(move |&name| (name, row))
        })
    }

    /// The enumerants that make up `value`: itself, or each bit of a mask from the lowest.
    pub fn parts(&self, value: u32) -> impl Iterator<Item = u32> + use<> {
        let is_mask = self.is_mask;
        let rest = move |&rest: &u32| (is_mask && rest.count_ones() > 1).then(|| rest & (rest - 1));
        std::iter::successors(Some(value), rest)
            .map(move |rest| if is_mask { rest & rest.wrapping_neg() } else { rest })
    }

    /// Whether the grammar has every part of `value`.
    pub fn knows(&self, value: u32) -> bool {
        self.parts(value).all(|part| self.row(part).is_some())
    }

    /// `value` in words: `Workgroup`, `Volatile|Aligned`, or `StorageClass(99)` if it is unknown.
    pub fn describe(&self, value: u32) -> Cow<'static, str> {
        if let Some(row) = self.row(value).filter(|_| !self.is_mask || value.count_ones() < 2) {
            return row.name.into();
        }
        let name = |part| match self.row(part) {
            Some(row) => row.name.to_owned(),
            None => format!("{}({part})", self.name),
        };
        self.parts(value).map(name).collect::<Vec<_>>().join("|").into()
    }
}

impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Table {}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
