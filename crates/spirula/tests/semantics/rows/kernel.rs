//! A kernel of many operations on every pair of edge values.

use super::edges::{EDGES, TYPES, Ty};
use super::instances::Instance;
use crate::assembly::{array_block, variable, when};
use crate::harness::{Outcome, Test, wide};

/// Where an operand comes from, which decides what the JIT knows of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Each lane has its own edge value.
    Varying,
    /// The same, moved round one lane further in each workgroup.
    Rotated,
    /// Each workgroup has one edge value.
    Uniform,
    /// Each run of [`EDGES`] workgroups has one. They then need only one invocation each.
    OuterUniform,
    /// The workgroup's edge value plus the lane.
    Counting,
    Lane,
}

impl Form {
    /// Defines the bits `%{name}_bits`.
    fn define(self, name: &str, ty: Ty) -> String {
        let index = match self {
            Self::Varying => "%lane",
            Self::Rotated => "%rotated",
            Self::Uniform | Self::Counting => "%inner",
            Self::OuterUniform => "%outer",
            Self::Lane => return format!("%{name}_bits = OpUConvert %u64 %lane\n"),
        };
        let load = format!("get StorageBuffer u64 %edges %u32_0 {index}");
        if self != Self::Counting || !matches!(ty, Ty::Int(_)) {
            return format!("%{name}_bits = {load}\n");
        }
        format!(
            "%{name}_edge = {load}\n{}\n{}
             %{name}_sum = OpIAdd %{ty} %{name}_base %{name}_offset\n{}\n",
            resize(&format!("{name}_base"), ty, &format!("{name}_edge"), Ty::Int(64)),
            resize(&format!("{name}_offset"), ty, "lane", Ty::Int(32)),
            resize(&format!("{name}_bits"), Ty::Int(64), &format!("{name}_sum"), ty),
        )
    }
}

fn resize(name: &str, to: Ty, value: &str, from: Ty) -> String {
    let opcode = if to == from { "OpCopyObject" } else { "OpUConvert" };
    format!("%{name} = {opcode} %{to} %{value}")
}

/// Defines `%{name}_{ty}` at every type, as the low bits of `%{bits}`.
fn at_every_type(name: &str, bits: &str) -> String {
    let define = |ty| match ty {
        Ty::Bool => format!(
            "%{name}_bit = OpBitwiseAnd %u64 %{bits} %u64_1
             %{name}_bool = OpINotEqual %bool %{name}_bit %u64_0\n"
        ),
        Ty::Int(_) => resize(&format!("{name}_{ty}"), ty, bits, Ty::Int(64)) + "\n",
        Ty::Float(width) => format!("%{name}_{ty} = OpBitcast %{ty} %{name}_u{width}\n"),
    };
    TYPES.map(define).concat()
}

pub struct Kernel {
    ty: Ty,
    forms: [Form; 2],
    is_divergent: bool,
    declarations: String,
    body: String,
    /// The type and the instruction of each column after the three of operands.
    results: Vec<(Ty, String)>,
}

impl Kernel {
    /// The operands `a` and `b` have these forms, and `c` varies unless both are uniform.
    pub fn new(ty: Ty, forms: [Form; 2]) -> Self {
        let declarations =
            array_block("Edges", "u64", 8) + &variable("edges", "StorageBuffer", "Edges", 0);
        let body = "column u64 %a_bits\ncolumn u64 %b_bits\ncolumn u64 %c_bits\n".into();
        Self { ty, forms, is_divergent: false, declarations, body, results: Vec::new() }
    }

    /// Leaves out some lanes of each workgroup, and fewer in the later ones.
    pub fn divergent(self) -> Self {
        Self { is_divergent: true, ..self }
    }

    /// Gives pointers to a scalar of the invocation's own, in a buffer and in workgroup memory.
    pub fn add_cells(&mut self) -> [&'static str; 2] {
        let ty = self.ty;
        self.declarations += &format!(
            "{}{}%Row = OpTypeArray %{ty} %u32_{EDGES}\n{}",
            array_block("Cells", &ty.to_string(), ty.bits() / 8),
            variable("cells", "StorageBuffer", "Cells", 1),
            variable("row", "Workgroup", "Row", 0),
        );
        self.add(&format!(
            "%in_buffer = OpAccessChain %StorageBuffer_{ty} %cells %u32_0 %id
             %in_workgroup = OpAccessChain %Workgroup_{ty} %row %lane"
        ));
        ["%in_buffer", "%in_workgroup"]
    }

    pub fn add(&mut self, lines: &str) {
        self.body += &format!("{lines}\n");
    }

    /// Adds an instruction whose result is compared.
    pub fn keep(&mut self, ty: Ty, instruction: String) {
        let index = self.results.len();
        self.add(&format!("%r{index} = {instruction}\ncolumn {ty} %r{index}"));
        self.results.push((ty, instruction));
    }

    /// Each name is `a`, `b`, `c`, or the bits of one of the type's constants in hexadecimal.
    pub fn apply<const N: usize>(&mut self, instance: &Instance, names: [&str; N]) {
        let operands = names.iter().cycle().zip(&instance.operands);
        let operands: Vec<_> = operands.map(|(name, ty)| format!("%{name}_{ty}")).collect();
        self.keep(instance.result, instance.spell(&operands.join(" ")));
    }

    fn is_uniform(&self) -> bool {
        self.forms[0] == Form::OuterUniform
    }

    fn operands(&self) -> String {
        let (last, lane) = (EDGES - 1, if self.is_uniform() { "%outer" } else { "%lane" });
        let mut text = format!(
            "%inner = OpBitwiseAnd %u32 %group %u32_{last}
             %outer = OpUDiv %u32 %group %u32_{EDGES}
             %moved = OpIAdd %u32 %lane %group
             %rotated = OpBitwiseAnd %u32 %moved %u32_{last}
             %spread = OpIMul %u32 {lane} %u32_7
             %mixed = OpBitwiseXor %u32 %spread %inner
             %scrambled = OpBitwiseAnd %u32 %mixed %u32_{last}
             %c_bits = get StorageBuffer u64 %edges %u32_0 %scrambled\n"
        );
        for (name, form) in ["a", "b"].into_iter().zip(self.forms) {
            text += &form.define(name, self.ty);
        }
        for name in ["a", "b", "c"] {
            text += &at_every_type(name, &format!("{name}_bits"));
        }
        for bits in self.ty.constants() {
            text += &at_every_type(&format!("{bits:#x}"), &format!("u64_{bits}"));
        }
        text
    }

    /// Runs the kernel, and fails with the first difference in each result that has one.
    pub fn compare(self, subgroup_size: u32) {
        let body = match self.is_divergent {
            false => self.body.clone(),
            true => {
                "%early = OpULessThanEqual %bool %lane %group
                 %lucky = OpUGreaterThan %bool %scrambled %u32_6
                 %active = OpLogicalAnd %bool %early %lucky\n"
                    .to_owned()
                    + &when("some", "%active", &self.body)
            }
        };
        let lanes = if self.is_uniform() { 1 } else { EDGES };
        let outcomes = Test::new(&self.declarations, self.operands() + &body)
            .groups(EDGES * EDGES / lanes, lanes)
            .subgroup_size(subgroup_size)
            .bind(0, wide(self.ty.edges()))
            .bind(1, wide(vec![0; (EDGES * EDGES) as usize]))
            .run();
        let (reference, others) = outcomes.0.split_first().unwrap();
        let faults = others.iter().flat_map(|other| self.differences(reference, other));
        let faults: Vec<_> = faults.collect();
        let Self { ty, forms, .. } = self;
        assert!(faults.is_empty(), "{ty}, {forms:?}, size {subgroup_size}:\n{}", faults.join("\n"));
    }

    fn differences(&self, reference: &Outcome, other: &Outcome) -> Vec<String> {
        let (operands, expected) = reference.columns.split_at(3);
        let columns = self.results.iter().zip(expected.iter().zip(&other.columns[3..]));
        let first = columns.filter_map(|((ty, instruction), (expected, actual))| {
            let mut pairs = expected.iter().zip(actual);
            let id = pairs.position(|(&x, &y)| x != y && !(ty.is_nan(x) && ty.is_nan(y)))?;
            let operands: Vec<_> = operands.iter().map(|column| column[id]).collect();
            Some(format!(
                "{instruction} gives {:#x} on {}, not {:#x}, in invocation {id} of {operands:x?}",
                actual[id], other.engine, expected[id]
            ))
        });
        first.collect()
    }
}
