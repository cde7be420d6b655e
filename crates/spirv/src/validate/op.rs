//! An instruction as the rules see it, and the wording of their complaints.

use std::fmt::Display;
use std::ops::Deref;

use super::ids::class_of;
use super::types::{Scalar, Ty};
use super::{Check, Context, Fault};
use crate::grammar::Class;
use crate::{Id, Instruction, Opcode};

#[derive(Clone, Copy)]
pub(super) struct Op<'a> {
    pub cx: &'a Context<'a>,
    pub instruction: Instruction<'a>,
    /// In an `OpSpecConstantOp`, that of its operation.
    pub opcode: Opcode,
    /// The operands. Those of an extended instruction start after its number.
    pub words: &'a [u32],
    pub name: &'static str,
}

/// The result or an operand of an instruction. It dereferences to its type.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    op: &'a Op<'a>,
    /// `None` for the result.
    position: Option<usize>,
    pub value: Id,
    pub ty: Ty<'a>,
}

impl<'a> Op<'a> {
    pub fn new(cx: &'a Context<'a>, instruction: Instruction<'a>, name: &'static str) -> Self {
        let (opcode, words) = (instruction.opcode(), instruction.operand_words());
        Self { cx, instruction, opcode, words, name }
    }

    pub fn id(&self) -> Id {
        self.instruction.result_id().unwrap_or(0)
    }

    #[inline]
    pub fn result(&'a self) -> Subject<'a> {
        let ty = self.cx.types.get(self.instruction.result_type().unwrap_or(0));
        Subject { op: self, position: None, value: 0, ty }
    }

    /// The value at `position`. If it is absent or no value, its type does not exist.
    #[inline]
    pub fn value(&'a self, position: usize) -> Subject<'a> {
        let value = self.words.get(position).copied().unwrap_or(0);
        Subject { op: self, position: Some(position), value, ty: self.cx.type_of(value) }
    }

    pub fn optional(&'a self, position: usize) -> Option<Subject<'a>> {
        (position < self.words.len()).then(|| self.value(position))
    }

    /// The values from `position` on.
    pub fn values(&'a self, position: usize) -> impl ExactSizeIterator<Item = Subject<'a>> {
        (position..self.words.len()).map(|position| self.value(position))
    }

    /// The operand at `position`, which has to name a type.
    pub fn ty(&'a self, position: usize) -> Check<Subject<'a>> {
        let subject = self.value(position);
        let subject = Subject { ty: self.cx.types.get(subject.value), ..subject };
        subject.must(subject.exists(), "be a type").map(|()| subject)
    }

    /// The operand at `position`, which has to be the result of an `opcode`.
    pub fn defined_by(&'a self, position: usize, opcode: Opcode) -> Check<Instruction<'a>> {
        let subject = self.value(position);
        let definition = subject.definition().filter(|it| it.opcode() == opcode);
        definition.ok_or_else(|| subject.fault(format_args!("be an {opcode}")))
    }
}

impl<'a> Deref for Subject<'a> {
    type Target = Ty<'a>;

    #[inline]
    fn deref(&self) -> &Ty<'a> {
        &self.ty
    }
}

impl<'a> Subject<'a> {
    pub fn definition(self) -> Option<Instruction<'a>> {
        self.op.cx.module.definition(self.value)
    }

    /// The opcode that defines the value.
    pub fn origin(self) -> Opcode {
        self.definition().map_or(Opcode::Nop, Instruction::opcode)
    }

    pub fn is_constant(self) -> bool {
        class_of(self.origin()) == Some(Class::ConstantCreation)
    }

    pub fn constant(self) -> Option<u64> {
        self.op.cx.constants.get(self.value)
    }

    /// Fails unless `holds`. `rule` continues "the operand must".
    #[inline]
    pub fn must(self, holds: bool, rule: impl Display) -> Check {
        if holds { Ok(()) } else { Err(self.fault(format_args!("{rule}"))) }
    }

    #[inline]
    pub fn must_have_type(self, ty: Ty<'_>) -> Check {
        self.must(self.ty == ty && ty.exists(), format_args!("have the type {ty}"))
    }

    /// Fails if the value is a constant that `holds` does not take.
    pub fn value_must(self, holds: impl FnOnce(u64) -> bool, rule: impl Display) -> Check {
        let Some(value) = self.constant().filter(|&value| !holds(value)) else { return Ok(()) };
        let cx = self.op.cx;
        let value = match self.scalar {
            Scalar::Signed => cx.constants.signed(self.value).unwrap_or(0).into(),
            _ => i128::from(value),
        };
        let fault = fault!("{} must {rule}, but {} is {value}", self.title(), cx.name(self.value));
        Err(fault.caused_by(self.value))
    }

    #[cold]
    pub fn fault(self, rule: std::fmt::Arguments<'_>) -> Fault {
        let (name, origin) = (self.op.cx.name(self.value), self.origin());
        let actual = match self.position {
            None => format!("its type is {}", self.ty),
            Some(_) if self.value == 0 => "it is missing".to_owned(),
            Some(_) if self.ty.id == self.value => format!("it is {}", self.ty),
            Some(_) if self.exists() => format!("{name} is an {origin} of type {}", self.ty),
            Some(_) => format!("{name} is an {origin}"),
        };
        fault!("{} must {rule}, but {actual}", self.title())
    }

    /// "`Base` of OpBitCount".
    pub fn title(self) -> String {
        let Op { instruction, words, name, .. } = *self.op;
        let Some(position) = self.position else { return format!("the result of {name}") };
        let skipped = instruction.operand_words().len() - words.len();
        match instruction.operands().with_slots().nth(skipped + position) {
            Some((slot, _)) if !slot.name.contains(',') && !slot.name.starts_with("Id") => {
                format!("`{}` of {name}", slot.name)
            }
            _ => format!("operand {} of {name}", position + 1),
        }
    }
}
