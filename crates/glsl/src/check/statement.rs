//! Statements, as the IR's regions.

use spirula_base::Result;
use spirula_ir::{Exit, Hint, Kind, Label, Region, Value};

use super::Checker;
use super::emit::Jump;
use crate::syntax::{Expr, Loop, Name, Statement, StatementKind};
use crate::types::Type;

pub fn yielding() -> Region {
    Region::new(Exit::Yield(Default::default()))
}

impl Checker<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        self.here = statement.span;
        self.attempt(|this| match &statement.kind {
            StatementKind::Declaration(declaration) => this.declaration(declaration),
            StatementKind::Expr(expr) => this.operand(expr).map(drop),
            StatementKind::Case(_) => Err(this.error("a label must be directly inside a `switch`")),
            StatementKind::Break => this.jump(false),
            StatementKind::Continue => this.jump(true),
            StatementKind::Return(value) => this.return_statement(value.as_ref()),
            _ => {
                let hoisted = this.body.hoisted.take();
                this.scoped(|this| this.nested_statement(statement));
                this.body.hoisted = hoisted;
                Ok(())
            }
        });
    }

    fn nested_statement(&mut self, statement: &Statement) {
        let kind = match &statement.kind {
            StatementKind::If(condition, then, otherwise) => {
                let condition = self.test(condition);
                let [then, otherwise] = [Some(then), otherwise.as_ref()].map(|arm| {
                    self.region(|this| arm.map(|arm| this.scoped(|this| this.statement(arm)))).0
                });
                Kind::If { condition, then, otherwise }
            }
            StatementKind::Loop(parts) => self.loop_statement(parts),
            StatementKind::Switch(selector, body) => {
                return self.switch(selector, body, statement.span);
            }
            StatementKind::Compound(statements) => return self.statements(statements),
            _ => unreachable!("the other statements hold none"),
        };
        self.here = statement.span;
        self.push(kind, None);
    }

    /// A wrong condition does not keep what it guards from being checked.
    fn test(&mut self, condition: &Expr) -> Value {
        self.attempt(|this| this.condition(condition)).unwrap_or_else(|| self.void().value)
    }

    /// Builds code that `break` or `continue` may leave. Gives the label, and how often it is used.
    pub(super) fn with_jump<T>(
        &mut self,
        is_continue: bool,
        build: impl FnOnce(&mut Self, Label) -> T,
    ) -> (T, Jump) {
        let label = self.body.locals.label();
        self.body.jumps.push(Jump { label, is_continue, uses: 0 });
        (build(self, label), self.body.jumps.pop().expect("it was just pushed"))
    }

    /// Appends a region, in a scope of its own if something jumps to its end.
    pub(super) fn inline_scope(&mut self, mut body: Region, mut jump: Jump) {
        jump.uses -= usize::from(take_break(&mut body, jump.label));
        match jump.uses {
            0 => self.inline(body),
            _ => _ = self.push(Kind::Scope { label: jump.label, body }, None),
        }
    }

    fn loop_statement(&mut self, parts: &Loop) -> Kind {
        let (span, hint) = (self.here, self.hint(&parts.attributes));
        parts.start.iter().for_each(|start| self.statement(start));
        let ((body, ()), Jump { label, .. }) = self.with_jump(false, |this, label| {
            this.region(|this| {
                if !parts.tests_last {
                    this.loop_test(parts, label);
                }
                // The step runs after the body, but must not see the body's names.
                let (step, _) = this.region(|this| {
                    parts.step.as_ref().map(|it| this.attempt(|this| this.operand(it)))
                });
                let ((body, ()), next) = this.with_jump(true, |this, _| {
                    this.region(|this| match &parts.body.kind {
                        StatementKind::Compound(statements) if !parts.tests_last => {
                            this.statements(statements)
                        }
                        _ => this.scoped(|this| this.statement(&parts.body)),
                    })
                });
                this.here = span;
                this.inline_scope(body, next);
                this.inline(step);
                if parts.tests_last {
                    this.loop_test(parts, label);
                }
            })
        });
        Kind::Loop { label, parameters: Vec::new(), initial: Default::default(), body, hint }
    }

    fn loop_test(&mut self, parts: &Loop, label: Label) {
        let Some((declaration, condition)) = &parts.condition else { return };
        declaration.iter().for_each(|variable| _ = self.attempt(|this| this.variables(variable)));
        let (condition, stop) = (self.test(condition), Exit::Break(label, Default::default()));
        match condition.bits(&self.context) {
            Some(1) => {}
            Some(_) => self.leave(stop),
            None => {
                _ = self.push(
                    Kind::If { condition, then: yielding(), otherwise: Region::new(stop) },
                    None,
                )
            }
        }
    }

    /// The other attributes of a loop only advise, and the IR does not keep them.
    fn hint(&self, attributes: &[Name]) -> Hint {
        let hint = attributes.iter().rev().find_map(|&name| match self.text(name) {
            "unroll" => Some(Hint::Unroll),
            "dont_unroll" | "loop" => Some(Hint::DontUnroll),
            _ => None,
        });
        hint.unwrap_or_default()
    }

    fn jump(&mut self, is_continue: bool) -> Result<()> {
        let Some(jump) = self.body.jumps.iter_mut().rfind(|it| it.is_continue == is_continue)
        else {
            return Err(self.error(match is_continue {
                true => "`continue` must be inside a loop",
                false => "`break` must be inside a loop or a `switch`",
            }));
        };
        jump.uses += 1;
        let exit = Exit::Break(jump.label, Default::default());
        self.leave(exit);
        Ok(())
    }

    fn return_statement(&mut self, expr: Option<&Expr>) -> Result<()> {
        self.body.returns = true;
        let value = match (expr, self.body.result.unwrap_or(Type::Void)) {
            (None, Type::Void) => None,
            (None, ty) => {
                return Err(self.error(format!("this function must return {}", self.describe(ty))));
            }
            (Some(expr), Type::Void) => {
                return Err(self.unit.error(expr.span, "a `void` function cannot return a value"));
            }
            (Some(expr), ty) => {
                let value = self.value(expr)?;
                Some(self.coerce(value, ty, expr.span)?.value)
            }
        };
        self.leave(Exit::Return(value));
        Ok(())
    }
}

/// Makes a region yield if it ends in a break from `label`, and says whether it did.
pub fn take_break(region: &mut Region, label: Label) -> bool {
    let breaks = matches!(region.exit, Exit::Break(target, _) if target == label);
    if breaks {
        region.exit = yielding().exit;
    }
    breaks
}
