//! Prints a function. Values and labels are numbered in order, so equal trees give equal text.

use std::fmt::{self, Formatter};

use rustc_hash::FxHashMap;
use spirula_base::Index;

use super::names::Namer;
use super::print::{Printer, decorations, list};
use crate::{
    Exit, Function, FunctionId, Hint, Instruction, Kind, Label, Local, Op, OpaqueOperand,
    Operation, Region, StringId, Type, Value,
};

struct Body<'a, 'f> {
    printer: &'a Printer<'a>,
    f: &'a mut Formatter<'f>,
    function: &'a Function,
    namer: Namer,
    locals: FxHashMap<Local, String>,
    labels: FxHashMap<Label, usize>,
    indent: usize,
}

pub(super) fn print_function(
    printer: &Printer,
    f: &mut Formatter,
    id: FunctionId,
    function: &Function,
) -> fmt::Result {
    let (namer, locals, labels) = Default::default();
    let mut body = Body { printer, f, function, namer, locals, labels, indent: 0 };
    let parameters = list(&function.parameters, |&parameter| body.define(parameter));
    write!(body.f, "\nfn {}({parameters})", printer.functions[id])?;
    if printer.context.types[function.result] != Type::Void {
        write!(body.f, ": {}", printer.ty(function.result))?;
    }
    body.region(&function.body)?;
    writeln!(f)
}

impl Body<'_, '_> {
    fn define(&mut self, local: Local) -> String {
        let locals = &self.function.locals;
        let name = format!("%{}", self.namer.identifier(locals.names.get(&local)));
        self.locals.insert(local, name.clone());
        format!("{name}: {}", self.printer.ty(locals.types[local]))
    }

    fn operands(&self, operands: impl IntoIterator<Item = OpaqueOperand>) -> String {
        let local =
            |local| self.locals.get(&local).cloned().unwrap_or_else(|| format!("{local:?}"));
        list(operands, |operand| self.printer.operand(operand, &local))
    }

    fn values(&self, values: &[Value]) -> String {
        self.operands(values.iter().copied().map(OpaqueOperand::Value))
    }

    fn label(&mut self, label: Label) -> String {
        let next = self.labels.len();
        format!("'{}", self.labels.entry(label).or_insert(next))
    }

    fn new_line(&mut self) -> fmt::Result {
        write!(self.f, "\n{:1$}", "", 2 * self.indent)
    }

    fn braced(&mut self, contents: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        self.f.write_str(" {")?;
        self.indent += 1;
        contents(self)?;
        self.indent -= 1;
        self.new_line()?;
        self.f.write_str("}")
    }

    fn region(&mut self, region: &Region) -> fmt::Result {
        let exit = |this: &mut Self| {
            let word = match region.exit {
                Exit::Yield(_) => "yield".into(),
                Exit::Break(label, _) => format!("break {}", this.label(label)),
                Exit::Return(_) => "return".into(),
                Exit::Unreachable => "unreachable".into(),
            };
            format!("{word} {}", this.values(region.exit.operands())).trim_end().to_owned()
        };
        if region.instructions.is_empty() {
            let exit = if just_ends(region) { String::new() } else { format!(" {} ", exit(self)) };
            return write!(self.f, " {{{exit}}}");
        }
        self.braced(|this| {
            region.instructions.iter().try_for_each(|instruction| this.instruction(instruction))?;
            if just_ends(region) {
                return Ok(());
            }
            this.new_line()?;
            let exit = exit(this);
            this.f.write_str(&exit)
        })
    }

    fn instruction(&mut self, instruction: &Instruction) -> fmt::Result {
        self.head(instruction)?;
        match &instruction.kind {
            Kind::If { then, otherwise, .. } => {
                self.region(then)?;
                if !otherwise.instructions.is_empty() || !just_ends(otherwise) {
                    self.f.write_str(" else")?;
                    self.region(otherwise)?;
                }
            }
            Kind::Switch { cases, default, .. } => self.braced(|this| {
                for case in cases {
                    this.new_line()?;
                    write!(this.f, "case ({})", list(&case.values, u64::to_string))?;
                    this.region(&case.body)?;
                }
                this.new_line()?;
                this.f.write_str("default")?;
                this.region(default)
            })?,
            kind => kind.regions().try_for_each(|body| self.region(body))?,
        }
        let place = instruction.location.source.filter(|_| self.f.alternate());
        place.into_iter().try_for_each(|source| {
            let name = self.printer.context.sources[source].name.escape_debug();
            write!(self.f, "  ; {name}:{}", instruction.location.line)
        })
    }

    /// Everything before the regions.
    #[inline(never)]
    fn head(&mut self, instruction: &Instruction) -> fmt::Result {
        self.new_line()?;
        if !instruction.results.is_empty() {
            let results = list(&instruction.results, |&result| self.define(result));
            write!(self.f, "{results} = ")?;
        }
        let head = match &instruction.kind {
            Kind::Operation(operation) => self.operation(operation),
            Kind::Call { function, arguments } => {
                format!("{}({})", self.printer.functions[*function], self.values(arguments))
            }
            Kind::If { condition, .. } => format!("if {}", self.values(&[*condition])),
            Kind::Switch { selector, .. } => format!("switch {}", self.values(&[*selector])),
            Kind::Loop { label, parameters, initial, hint, .. } => {
                let parameters = list(parameters.iter().zip(initial), |(&parameter, &value)| {
                    format!("{} = {}", self.define(parameter), self.values(&[value]))
                });
                let hint = match hint {
                    Hint::None => "",
                    Hint::Unroll => " unroll",
                    Hint::DontUnroll => " dont_unroll",
                };
                format!("loop {} ({parameters}){hint}", self.label(*label))
            }
            Kind::Scope { label, .. } => format!("scope {}", self.label(*label)),
            Kind::Opaque(opaque) => {
                let operands = self.operands(opaque.operands.iter().copied());
                format!("{}({operands}){}", opaque.opcode, decorations(&opaque.decorations))
            }
        };
        self.f.write_str(&head)
    }

    fn operation(&self, operation: &Operation) -> String {
        let literal = |&word: &u32| match operation.op {
            Op::DebugPrintf => OpaqueOperand::String(StringId::new(word as usize)),
            _ => OpaqueOperand::Literal(word),
        };
        let arguments = operation.arguments.iter().copied().map(OpaqueOperand::Value);
        let operands = self.operands(arguments.chain(operation.literals.iter().map(literal)));
        format!("{}({operands}){}", operation.op, decorations(&operation.decorations))
    }
}

/// Whether the region's exit goes without saying.
fn just_ends(region: &Region) -> bool {
    matches!(&region.exit, Exit::Yield(values) if values.is_empty())
}
