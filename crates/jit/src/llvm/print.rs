//! Prints vector code as LLVM IR: its types, operands and statements.

use std::collections::BTreeSet;
use std::fmt::Write;

use spirula_base::{Index, IndexVec};
use spirula_ir::Scalar;

use crate::abi::PARAMETERS;
use crate::target::Target;
use crate::vector::{Block, Code, Form, Node, Statement, Type};

pub(super) struct Printer<'a> {
    pub code: &'a Code,
    pub target: Target,
    names: IndexVec<Node, Option<Value>>,
    text: String,
    declarations: BTreeSet<String>,
    temporaries: usize,
}

/// An operand of an LLVM instruction. It displays with its type.
#[derive(Clone)]
pub(super) struct Value {
    pub ty: String,
    pub name: String,
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

pub fn module(code: &Code, name: &str, target: Target, tune_for: &str) -> String {
    let names = code.nodes.table(None);
    let mut printer = Printer {
        code,
        target,
        names,
        text: String::new(),
        declarations: BTreeSet::new(),
        temporaries: 0,
    };
    for (variable, &ty) in code.variables.iter() {
        printer.line(format_args!("%v{} = alloca {}", variable.index(), printer.type_name(ty)));
    }
    printer.block(Block::new(0));
    let parameters: Vec<String> = (0..PARAMETERS).map(|index| format!("i64 %p{index}")).collect();
    let (parameters, body) = (parameters.join(", "), printer.text);
    let declarations = printer.declarations.into_iter().collect::<String>();
    // Without a frame pointer LLVM cannot align the stack, and spills straddle cache lines.
    format!(
        "define void @{name}({parameters}) #0 {{\n{body}ret void\n}}\n{declarations}\
         attributes #0 = {{ nounwind \"frame-pointer\"=\"all\" \"tune-cpu\"=\"{tune_for}\" \"prefer-vector-width\"=\"512\" \"min-legal-vector-width\"=\"512\" }}\n\
         !0 = !{{!\"branch_weights\", i32 1000, i32 1}}\n"
    )
}

/// The name of `lanes` of a scalar type.
pub(super) fn shaped(scalar: &str, lanes: usize) -> String {
    if lanes == 1 { scalar.to_owned() } else { format!("<{lanes} x {scalar}>") }
}

impl Printer<'_> {
    pub fn line(&mut self, line: std::fmt::Arguments) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    pub fn compute(&mut self, ty: impl Into<String>, instruction: std::fmt::Arguments) -> Value {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.line(format_args!("{name} = {instruction}"));
        Value { ty: ty.into(), name }
    }

    pub fn cast(&mut self, cast: &str, value: &Value, ty: String) -> Value {
        if value.ty == ty {
            value.clone()
        } else {
            self.compute(&ty, format_args!("{cast} {value} to {ty}"))
        }
    }

    /// Declares an intrinsic, and gives the text of a call of it.
    pub fn intrinsic(&mut self, result: &str, name: &str, arguments: &[Value]) -> String {
        let types: Vec<&str> = arguments.iter().map(|argument| &*argument.ty).collect();
        self.declarations.insert(format!("declare {result} @llvm.{name}({})\n", types.join(", ")));
        let arguments: Vec<String> = arguments.iter().map(Value::to_string).collect();
        format!("call {result} @llvm.{name}({})", arguments.join(", "))
    }

    /// Without mask registers, LLVM packs and unpacks a vector of `i1` at every branch. So there
    /// a boolean lane is 32 bits, all ones or all zeros, as comparisons give and blends take it.
    pub fn has_wide_booleans(&self, ty: Type) -> bool {
        ty.scalar == Scalar::Bool && ty.lanes > 1 && !self.target.has_mask_registers()
    }

    /// A smaller float than `f32` is kept as its bits, which every version of LLVM moves well.
    fn scalar_name(&self, ty: Type) -> String {
        match ty.scalar {
            Scalar::F32 => "float".into(),
            Scalar::F64 => "double".into(),
            _ if self.has_wide_booleans(ty) => "i32".into(),
            Scalar::Bool => "i1".into(),
            scalar => scalar.stored().to_string(),
        }
    }

    pub fn type_name(&self, ty: Type) -> String {
        shaped(&self.scalar_name(ty), ty.lanes)
    }

    /// A type as it stands in the name of an intrinsic.
    pub fn mangled(ty: Type) -> String {
        let kind = if matches!(ty.scalar, Scalar::F32 | Scalar::F64) { 'f' } else { 'i' };
        let lanes = if ty.lanes == 1 { String::new() } else { format!("v{}", ty.lanes) };
        format!("{lanes}{kind}{}", ty.scalar.bits())
    }

    pub fn constant(&self, ty: Type, bits: impl Fn(usize) -> u64) -> Value {
        let scalar = self.scalar_name(ty);
        let literal = |lane| match ty.scalar {
            Scalar::F32 | Scalar::F64 => format!(
                "bitcast (i{} {} to {scalar})",
                ty.scalar.bits(),
                ty.scalar.signed(bits(lane))
            ),
            Scalar::Bool => ty.scalar.signed(bits(lane)).to_string(),
            _ => ty.scalar.stored().signed(bits(lane)).to_string(),
        };
        let name = match ty.lanes {
            _ if (0..ty.lanes).all(|lane| bits(lane) == 0) => "zeroinitializer".into(),
            1 => literal(0),
            _ => format!(
                "<{}>",
                (0..ty.lanes)
                    .map(|lane| format!("{scalar} {}", literal(lane)))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
        };
        Value { ty: self.type_name(ty), name }
    }

    pub fn value(&mut self, node: Node) -> Value {
        let expression = &self.code.nodes[node];
        if let (Form::Constant(values), None) = (&expression.form, &self.names[node]) {
            self.names[node] = Some(self.constant(expression.ty, |lane| values[lane]));
        }
        self.names[node].clone().expect("a node is defined before it is used")
    }

    /// Booleans as `i1`.
    pub fn predicate(&mut self, node: Node) -> Value {
        let (value, ty) = (self.value(node), self.code.nodes[node].ty);
        if self.has_wide_booleans(ty) {
            self.compute(shaped("i1", ty.lanes), format_args!("icmp slt {value}, zeroinitializer"))
        } else {
            value
        }
    }

    pub fn pointer(&mut self, address: Node, offset: i64) -> Value {
        let address = self.value(address);
        let pointer = self.cast("inttoptr", &address, "ptr".into());
        if offset == 0 {
            pointer
        } else {
            self.compute("ptr", format_args!("getelementptr i8, {pointer}, i64 {offset}"))
        }
    }

    pub fn pointers(&mut self, base: Node, offsets: Node) -> Value {
        let (lanes, base, offsets) =
            (self.code.nodes[offsets].ty.lanes, self.pointer(base, 0), self.value(offsets));
        self.compute(shaped("ptr", lanes), format_args!("getelementptr i8, {base}, {offsets}"))
    }

    /// The alignment operand of the masked intrinsics. Newer versions upgrade this form as they read it.
    pub fn unaligned() -> Value {
        Value { ty: "i32".into(), name: "1".into() }
    }

    fn block(&mut self, block: Block) {
        self.code.blocks[block].iter().for_each(|statement| self.statement(statement));
    }

    /// Prints a block under its label, and jumps on to `next`.
    fn labelled(&mut self, block: Block, next: &str) {
        self.line(format_args!("b{}:", block.index()));
        self.block(block);
        self.line(format_args!("br label %{next}"));
    }

    fn statement(&mut self, statement: &Statement) {
        match *statement {
            Statement::Define(node) => {
                self.names[node] = Some(self.expression(&self.code.nodes[node]))
            }
            Statement::Set(variable, value) => {
                let value = self.value(value);
                self.line(format_args!("store {value}, ptr %v{}", variable.index()));
            }
            Statement::Store { address, offset, value, mask: None } => {
                let (pointer, value) = (self.pointer(address, offset), self.value(value));
                self.line(format_args!("store {value}, {pointer}, align 1"));
            }
            Statement::Store { address, offset, value, mask: Some(mask) } => {
                let pointer = self.pointer(address, offset);
                self.masked_write("store", "p0", value, pointer, mask);
            }
            Statement::Scatter { base, offsets, value, mask } => {
                let pointers = self.pointers(base, offsets);
                self.masked_write(
                    "scatter",
                    &format!("v{}p0", self.code.nodes[value].ty.lanes),
                    value,
                    pointers,
                    mask,
                );
            }
            Statement::Call { function, ref arguments } => {
                let arguments: Vec<String> =
                    arguments.iter().map(|&argument| self.value(argument).to_string()).collect();
                let function = self.pointer(function, 0).name;
                self.line(format_args!("call void {function}({})", arguments.join(", ")));
            }
            Statement::Fence => self.line(format_args!("fence seq_cst")),
            Statement::If { condition, then, otherwise, likely } => {
                let (condition, weights) =
                    (self.value(condition), if likely { ", !prof !0" } else { "" });
                self.line(format_args!(
                    "br {condition}, label %b{}, label %b{}{weights}",
                    then.index(),
                    otherwise.index()
                ));
                let end = format!("e{}", then.index());
                [then, otherwise].into_iter().for_each(|arm| self.labelled(arm, &end));
                self.line(format_args!("{end}:"));
            }
            Statement::Loop(body) | Statement::Scope(body) => {
                let next = if matches!(statement, Statement::Loop(_)) { 'b' } else { 'e' };
                self.line(format_args!("br label %b{}", body.index()));
                self.labelled(body, &format!("{next}{}", body.index()));
                self.line(format_args!("e{}:", body.index()));
            }
            Statement::Break(body) => {
                // Whatever is printed next needs a block, though nothing reaches it.
                self.temporaries += 1;
                let unreached = self.temporaries;
                self.line(format_args!("br label %e{}\nu{unreached}:", body.index()));
            }
        }
    }

    fn masked_write(
        &mut self,
        kind: &str,
        pointer_type: &str,
        value: Node,
        place: Value,
        mask: Node,
    ) {
        let name =
            format!("masked.{kind}.{}.{pointer_type}", Self::mangled(self.code.nodes[value].ty));
        let arguments = [self.value(value), place, Self::unaligned(), self.predicate(mask)];
        let call = self.intrinsic("void", &name, &arguments);
        self.line(format_args!("{call}"));
    }
}
