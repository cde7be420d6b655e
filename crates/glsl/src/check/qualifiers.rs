//! Gathers a declaration's qualifiers, and checks that each suits what it is on.

use spirula_base::Result;
use spirula_ir::Decorated;
use spirula_spirv::{Scope, StorageClass};

use super::Checker;
use super::intrinsics::SpirvInstruction;
use super::lower::Packing;
use crate::extension as ext;
use crate::syntax::{Expr, Flag, Name, Qualifier, QualifierKind, Storage};
use crate::unit::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags(u32);

impl Flags {
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag as u32 & 1 != 0
    }

    pub fn with(self, flag: Flag) -> Self {
        Self(self.0 | 1 << flag as u32)
    }

    pub fn without(self, flag: Flag) -> Self {
        Self(self.0 & !(1 << flag as u32))
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn is_about_memory(self) -> bool {
        let others =
            [Flag::NonPrivate, Flag::Restrict, Flag::ReadOnly, Flag::WriteOnly, Flag::NonTemporal];
        self.coherence().is_some() || others.into_iter().any(|flag| self.has(flag))
    }

    /// The invocations that see each other's accesses.
    pub fn coherence(self) -> Option<Scope> {
        let scopes = [
            (Flag::DeviceCoherent, Scope::Device),
            (Flag::Coherent, Scope::QueueFamily),
            (Flag::Volatile, Scope::QueueFamily),
            (Flag::QueueFamilyCoherent, Scope::QueueFamily),
            (Flag::WorkgroupCoherent, Scope::Workgroup),
            (Flag::SubgroupCoherent, Scope::Subgroup),
        ];
        scopes.into_iter().find(|&(flag, _)| self.has(flag)).map(|(_, scope)| scope)
    }
}

#[derive(Default)]
pub struct Qualifiers {
    pub storage: Option<Storage>,
    pub flags: Flags,
    pub packing: Option<Packing>,
    pub row_major: Option<bool>,
    pub push_constant: bool,
    pub reference: bool,
    pub reference_alignment: Option<u32>,
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub offset: Option<u32>,
    pub alignment: Option<u32>,
    pub constant_id: Option<u32>,
    pub local_size: [Option<u32>; 3],
    pub local_size_id: [Option<u32>; 3],
    pub decorations: Vec<Decorated>,
    pub class: Option<StorageClass>,
    pub instruction: Option<SpirvInstruction>,
}

/// What qualifiers are on.
#[derive(Clone, Copy, PartialEq)]
pub enum On {
    Global,
    Local,
    Block,
    BlockMember,
    StructMember,
    Function,
    Parameter,
    /// No type follows.
    Nothing,
}

/// Each layout qualifier, whether it takes a value, and what it can be on.
const LAYOUTS: &[(&str, bool, &[On])] = &[
    ("binding", true, &[On::Block, On::Global]),
    ("set", true, &[On::Block, On::Global]),
    ("constant_id", true, &[On::Global]),
    ("push_constant", false, &[On::Block]),
    ("std140", false, &[On::Block, On::Nothing]),
    ("std430", false, &[On::Block, On::Nothing]),
    ("scalar", false, &[On::Block, On::Nothing]),
    ("row_major", false, &[On::Block, On::BlockMember, On::Nothing]),
    ("column_major", false, &[On::Block, On::BlockMember, On::Nothing]),
    ("offset", true, &[On::BlockMember]),
    ("align", true, &[On::Block, On::BlockMember]),
    ("buffer_reference", false, &[On::Block, On::Nothing]),
    ("buffer_reference_align", true, &[On::Block, On::Nothing]),
    ("local_size_x", true, &[On::Nothing]),
    ("local_size_y", true, &[On::Nothing]),
    ("local_size_z", true, &[On::Nothing]),
    ("local_size_x_id", true, &[On::Nothing]),
    ("local_size_y_id", true, &[On::Nothing]),
    ("local_size_z_id", true, &[On::Nothing]),
];

impl On {
    fn describe(self) -> &'static str {
        match self {
            Self::Global => "a variable outside a block",
            Self::Local => "a local variable",
            Self::Block => "a block",
            Self::BlockMember => "a block's member",
            Self::StructMember => "a struct's member",
            Self::Function => "a function",
            Self::Parameter => "a parameter",
            Self::Nothing => "a declaration without a type",
        }
    }

    fn takes(self, qualifier: &QualifierKind) -> bool {
        use On::*;
        match *qualifier {
            QualifierKind::Storage(Storage::In) => {
                matches!(self, Parameter | Nothing | Global | Block)
            }
            QualifierKind::Storage(Storage::Out) => matches!(self, Parameter | Global | Block),
            QualifierKind::Storage(Storage::InOut) => self == Parameter,
            QualifierKind::Storage(_) => matches!(self, Global | Block | BlockMember | Nothing),
            QualifierKind::Flag(Flag::Const) => {
                matches!(self, Global | Local | Parameter | Function)
            }
            QualifierKind::Flag(Flag::Precise | Flag::Precision) => self != Block,
            QualifierKind::Flag(Flag::NonUniform) => {
                matches!(self, Global | Local | Parameter | Function)
            }
            QualifierKind::Flag(Flag::ByReference | Flag::Literal) => self == Parameter,
            QualifierKind::Flag(_) => !matches!(self, StructMember | Function),
            QualifierKind::Layout(..) | QualifierKind::Decorate(_) => true,
            QualifierKind::StorageClass(_) => matches!(self, Global | Block),
            QualifierKind::Instruction(_) => self == Function,
        }
    }
}

impl Checker<'_> {
    pub(super) fn qualifiers(&mut self, written: &[Qualifier], on: On) -> Result<Qualifiers> {
        let mut all = Qualifiers::default();
        for &Qualifier { ref kind, span } in written {
            if !on.takes(kind) {
                return Err(self.misplaced(span, on));
            }
            match kind {
                &QualifierKind::Storage(storage) => {
                    all.storage = Some(match (all.storage, storage) {
                        (None, _) => storage,
                        (Some(Storage::In), Storage::Out) | (Some(Storage::Out), Storage::In) => {
                            Storage::InOut
                        }
                        _ => {
                            return Err(self
                                .unit
                                .error(span, "this is a second storage qualifier"));
                        }
                    });
                }
                &QualifierKind::Flag(flag) => all.flags = all.flags.with(flag),
                QualifierKind::Layout(name, value) => {
                    self.layout(*name, value.as_ref(), on, &mut all)?
                }
                QualifierKind::Decorate(it) => all.decorations.push(self.decoration(it)?),
                QualifierKind::StorageClass(it) => all.class = Some(self.storage_class(it)?),
                QualifierKind::Instruction(it) => {
                    all.instruction = Some(self.spirv_instruction(it)?)
                }
            }
        }
        if all.flags.has(Flag::Precise) {
            *(if self.scopes.is_global() {
                &mut self.all_precise
            } else {
                &mut self.body.is_precise
            }) = true;
        }
        Ok(all)
    }

    fn misplaced(&self, span: Span, on: On) -> spirula_base::Error {
        let word = self.unit.symbols.spelling(self.unit.tokens[span.first as usize].kind);
        self.unit.error(span, format!("`{word}` cannot qualify {}", on.describe()))
    }

    fn layout(
        &mut self,
        name: Name,
        value: Option<&Expr>,
        on: On,
        all: &mut Qualifiers,
    ) -> Result<()> {
        let (unit, text) = (self.unit, self.text(name));
        let Some(&(key, takes_value, places)) =
            LAYOUTS.iter().find(|it| it.0.eq_ignore_ascii_case(text))
        else {
            let error = unit
                .error(name.span, format!("`{text}` is not a layout qualifier of compute shaders"));
            return Err(match text {
                "shared" | "packed" => {
                    error.with_help("Vulkan has `std140`, `std430` and `scalar`")
                }
                "location" | "component" | "input_attachment_index" => {
                    unit.unsupported(name.span, "other stages than compute are")
                }
                _ if text.starts_with("derivative_group") => {
                    unit.unsupported(name.span, "derivatives are")
                }
                _ if is_image_format(text) => unit.unsupported(name.span, "images are"),
                _ => error.suggesting(text, LAYOUTS.iter().map(|it| it.0)),
            });
        };
        if !places.contains(&on) {
            return Err(self.misplaced(name.span, on));
        }
        if takes_value != value.is_some() {
            let needs = if takes_value { "needs a" } else { "takes no" };
            return Err(unit.error(name.span, format!("`{key}` {needs} value")));
        }
        let number = value.map(|value| self.literal_integer(value)).transpose()?;
        let axis = || usize::from(key.as_bytes()["local_size_".len()] - b'x');
        let (problem, span) =
            (|rule: &str| format!("`{key}` must be {rule}"), value.map_or(name.span, |it| it.span));
        match key {
            "align" | "buffer_reference_align" if !number.is_some_and(u32::is_power_of_two) => {
                return Err(unit.error(span, problem("a power of two")));
            }
            "scalar" => unit.require(ext::SCALAR_LAYOUT, "`scalar`", name.span)?,
            "buffer_reference" => unit.require(ext::REFERENCE, "`buffer_reference`", name.span)?,
            _ => {}
        }
        match key {
            "binding" => all.binding = number,
            "set" => all.set = number,
            "constant_id" => all.constant_id = number,
            "offset" => all.offset = number,
            "align" => all.alignment = number,
            "buffer_reference_align" => all.reference_alignment = number,
            "push_constant" => all.push_constant = true,
            "buffer_reference" => all.reference = true,
            "std140" => all.packing = Some(Packing::Std140),
            "std430" => all.packing = Some(Packing::Std430),
            "scalar" => all.packing = Some(Packing::Scalar),
            "row_major" | "column_major" => all.row_major = Some(key == "row_major"),
            _ if key.ends_with("_id") => all.local_size_id[axis()] = number,
            _ if number == Some(0) => return Err(unit.error(span, problem("at least 1"))),
            _ => {
                let fits = spirula_ir::limits::INVOCATIONS.check(number.unwrap_or(1).into());
                fits.map_err(|error| unit.blame(error, span))?;
                all.local_size[axis()] = number;
            }
        }
        Ok(())
    }
}

fn is_image_format(text: &str) -> bool {
    let rest = text.trim_start_matches(['r', 'g', 'b', 'a']);
    text.starts_with('r') && rest.starts_with(|it: char| it.is_ascii_digit())
}
