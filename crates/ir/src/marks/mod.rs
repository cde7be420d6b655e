//! What a checker has to know that expansion would hide from it.
//!
//! An expansion may divide by zero or overflow on purpose, so a checker cannot judge primitives.
//! A program that is [made for checking](crate::Program::for_checking) instead has *marks*, which
//! state the rules of the instructions that the author wrote. No mark changes a result.

mod floats;
mod rules;
mod values;

use spirula_base::{Index, index_type};
use spirula_spirv::CooperativeMatrixUse;

pub(crate) use self::floats::watch_floats;
pub(crate) use self::rules::{Subject, state_rules};
pub(crate) use self::values::show_values;
use crate::expand::convert::resize;
use crate::expand::{Emitter, Expr, Site};
use crate::{Op, Scalar, Values};

index_type! {
    /// The one literal of an [`Op::Mark`].
    pub struct MarkId;
}

/// What an [`Op::Mark`] says of its arguments. If it has a result, that is the first of them.
#[derive(Clone, Debug)]
pub enum Mark {
    /// A condition has to hold. The second argument stands for `{}` in the message.
    Demand(Fault, Rule),
    /// The value has to be the same within each run of this many invocations.
    Uniform(u32, Rule),
    /// Each run of this many invocations has to be wholly here, or not at all.
    Whole(u32, Rule),
    /// The value is undefined where the second argument is true.
    UndefinedIf(Rule),
    /// The floats of the first argument were computed from the others, by this operation.
    Computed { op: Op, is_componentwise: bool },
    /// The pointer leads to memory that only an expansion uses.
    Scratch,
    /// The device chooses which invocations access the memory behind the pointer.
    Cooperative(Cooperation),
    /// A trace shows the value under this name.
    Show(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    OutOfBounds,
    Misaligned,
    Undefined,
}

/// What to say when a rule is broken.
#[derive(Clone, Debug)]
pub struct Rule {
    pub message: String,
    pub remedy: &'static str,
}

/// A type of matrix. Two of one type share out their elements in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cooperation {
    pub owners: u32,
    pub scalar: Scalar,
    pub shape: [u32; 2],
    pub usage: Option<CooperativeMatrixUse>,
}

impl Rule {
    pub(crate) fn new(message: impl ToString, remedy: &'static str) -> Self {
        Self { message: message.to_string(), remedy }
    }
}

impl<'e> Emitter<'e> {
    fn add_mark(&self, mark: Mark) -> [u32; 1] {
        [self.builder().context.marks.push(mark).index() as u32]
    }

    /// Emits a mark without a result, if the program is for checking.
    pub fn mark(&self, mark: Mark, arguments: &[Expr]) {
        if self.target.is_checked {
            self.effect(Op::Mark, arguments, &self.add_mark(mark));
        }
    }

    /// `facts` emits the condition, and the number for the message.
    pub fn demand(&self, fault: Fault, rule: Rule, facts: impl FnOnce() -> [Expr<'e>; 2]) {
        let facts = self.target.is_checked.then(facts);
        if let Some(facts) = facts.filter(|[holds, _]| holds.known() != Some(1)) {
            self.mark(Mark::Demand(fault, rule), &facts);
        }
    }

    /// `bytes` emits a pointer or a stride. Buffers and variables count as aligned.
    pub fn demand_multiple(&self, multiple: u32, what: &str, bytes: impl FnOnce() -> Expr<'e>) {
        let rule = Rule::new(
            format!("{what} is {{}} bytes, which is not a multiple of {multiple}"),
            "pad the data so that it is aligned",
        );
        self.demand(Fault::Misaligned, rule, || {
            let bytes = resize(bytes().bits(), Scalar::I32);
            [(bytes % multiple).equals(0), bytes]
        });
    }
}

impl<'e> Expr<'e> {
    /// This value, by way of a mark if the program is for checking.
    pub fn marked(self, mark: Mark, others: &[Self]) -> Self {
        let Self { site, .. } = self;
        if !site.target.is_checked {
            return self;
        }
        site.emit(Op::Mark, self.ty(), &[&[self], others].concat(), &site.add_mark(mark))
    }

    pub fn undefined_if(self, rule: Rule, condition: impl FnOnce() -> Self) -> Self {
        match self.site.target.is_checked.then(condition) {
            Some(condition) if condition.known() != Some(0) => {
                self.marked(Mark::UndefinedIf(rule), &[condition])
            }
            _ => self,
        }
    }

    pub fn demand_uniform(self, lanes: u32, rule: Rule) {
        if self.value.constant().is_none() {
            self.site.mark(Mark::Uniform(lanes, rule), &[self]);
        }
    }
}

/// What an operation gave, as the results that replace it.
fn results(result: Option<Expr>) -> Values {
    result.into_iter().map(|result| result.value).collect()
}

/// Emits the operation of a site just as it was.
fn repeat(site: Site) -> Option<Expr> {
    site.emit_as_it_is(site.operation.clone())
}
