//! `switch`. The IR's cases never fall through, so those that do are joined into one.

use rustc_hash::FxHashMap;
use spirula_base::Result;
use spirula_ir::{Case, Exit, Kind, Op, Region};

use super::statement::{take_break, yielding};
use super::{Checker, Typed};
use crate::limits;
use crate::syntax::{Expr, Statement, StatementKind};
use crate::types::{BOOL, Scalar, UINT};
use crate::unit::Span;

/// Labels, and the statements up to the next label.
struct Group {
    /// `None` is the default.
    labels: Vec<Option<u64>>,
    body: Region,
    falls_through: bool,
}

fn is_label(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Case(_))
}

impl Checker<'_> {
    pub(super) fn switch(&mut self, selector: &Expr, statements: &[Statement], span: Span) {
        let selector = self.attempt(|this| match this.value(selector)? {
            value if value.ty.is_integer() => Ok(this.widen(value)),
            value => Err(this.wrong_type(selector.span, "an integer", value.ty)),
        });
        let selector = selector.unwrap_or_else(|| self.constant(Scalar::INT, 0));
        self.body.hoisted = Some(Vec::new());
        let (mut groups, mut jump) =
            self.with_jump(false, |this, _| this.groups(selector, statements));
        self.body.instructions.extend(self.body.hoisted.take().unwrap_or_default());
        for group in &mut groups {
            jump.uses -= usize::from(take_break(&mut group.body, jump.label));
        }
        self.here = span;
        let (body, ()) = self.region(|this| {
            let (mut cases, mut default, mut chain) = (Vec::new(), yielding(), Vec::new());
            let mut groups = groups.into_iter().peekable();
            while let Some(group) = groups.next() {
                let goes_on = group.falls_through && groups.peek().is_some();
                chain.push(group);
                if goes_on {
                    continue;
                }
                let values: Option<Vec<_>> =
                    chain.iter().flat_map(|it| it.labels.iter().copied()).collect();
                let (body, ()) =
                    this.region(|this| this.fall_through(selector, std::mem::take(&mut chain)));
                match values {
                    Some(values) => cases.push(Case { values, body }),
                    None => default = body,
                }
            }
            this.push(Kind::Switch { selector: selector.value, cases, default }, None);
        });
        self.inline_scope(body, jump);
    }

    fn widen(&mut self, value: Typed) -> Typed {
        match value.ty.scalar() {
            Some(scalar) if scalar.bits() < 32 => self.convert(value, Scalar::INT),
            _ => value,
        }
    }

    fn groups(&mut self, selector: Typed, mut rest: &[Statement]) -> Vec<Group> {
        if let Some(first) = rest.first().filter(|it| !is_label(it)) {
            self.report.error(self.unit.error(first.span, "a `switch` must start with a label"));
        }
        let mut labels = rest.iter().filter(|it| is_label(it));
        if let Some(extra) = labels.nth(limits::LABELS.most as usize) {
            self.here = extra.span;
            self.attempt(|this| this.check(limits::LABELS, limits::LABELS.most + 1));
        }
        let (mut groups, mut seen) = (Vec::new(), FxHashMap::default());
        while !rest.is_empty() {
            let (labels, after) = rest.split_at(rest.iter().take_while(|it| is_label(it)).count());
            let statements;
            (statements, rest) =
                after.split_at(after.iter().take_while(|it| !is_label(it)).count());
            let labels = labels
                .iter()
                .filter_map(|it| self.attempt(|this| this.label(it, selector, &mut seen)));
            let labels = labels.collect();
            let (body, ()) = self.region(|this| this.statements(statements));
            groups.push(Group { labels, falls_through: matches!(body.exit, Exit::Yield(_)), body });
        }
        groups
    }

    fn label(
        &mut self,
        label: &Statement,
        selector: Typed,
        seen: &mut FxHashMap<Option<u64>, Span>,
    ) -> Result<Option<u64>> {
        let mut bits = None;
        if let StatementKind::Case(Some(expr)) = &label.kind {
            let value = self.constant_expression(expr)?;
            if !value.ty.is_integer() || self.common_scalar(value.ty, selector.ty).is_none() {
                return Err(self.mismatch(expr.span, selector.ty, value.ty));
            }
            let value = self.convert_to(value, selector.ty, &[]).value.bits(&self.context);
            bits = Some(value.ok_or_else(|| {
                self.unit.error(expr.span, "a label cannot depend on a specialization constant")
            })?);
        }
        match seen.insert(bits, label.span) {
            Some(earlier) => {
                let error = self.unit.error(label.span, "this `switch` has this label already");
                Err(self.unit.relate(error, "the first is here", earlier))
            }
            None => Ok(bits),
        }
    }

    /// Runs each group from the one that the selector picks on.
    fn fall_through(&mut self, selector: Typed, mut chain: Vec<Group>) {
        let Some(last) = chain.pop() else { return };
        let scalar = selector.ty.scalar().unwrap_or(Scalar::INT);
        let default = chain.iter().position(|group| group.labels.contains(&None));
        let mut start = self.uint(default.unwrap_or(chain.len()) as u32);
        let picking = chain.iter().chain(default.map(|_| &last));
        for (position, group) in (0..).zip(picking) {
            for &bits in group.labels.iter().flatten() {
                let (label, position) = (self.constant(scalar, bits), self.uint(position));
                let is_picked = self.op(Op::IEqual, BOOL, &[selector.value, label.value]);
                start = self.op(Op::Select, UINT, &[is_picked.value, position, start]).value;
            }
        }
        for (position, group) in (0..).zip(chain) {
            let position = self.uint(position);
            let condition = self.op(Op::ULessThanEqual, BOOL, &[start, position]).value;
            self.push(Kind::If { condition, then: group.body, otherwise: yielding() }, None);
        }
        self.inline(last.body);
    }
}
