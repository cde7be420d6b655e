//! The rules of single instructions, one file for each family.

mod access_chain;
mod annotation;
mod arithmetic;
mod built_in;
mod composite;
mod constant;
mod control;
mod conversion;
mod cooperative_matrix;
mod cooperative_vector;
mod debug_info;
mod declaration;
mod extended;
mod graph;
mod group;
mod handles;
mod image;
mod limited;
mod memory;
mod synchronization;
mod tensor;
mod variable;

pub(super) use self::annotation::fast_math;
pub(super) use self::built_in::compute_type;
pub(super) use self::variable::{content, is_variable};
use super::op::Op;
use super::{At, Check, Context};
use crate::Opcode;
use crate::grammar::Class;

type Rule = for<'a> fn(&'a Op<'a>) -> Check;

pub(super) fn check(cx: &Context<'_>) -> Check {
    let limited = limited::Limited::new(cx);
    for instruction in cx.module.instructions() {
        let Some(row) = instruction.opcode().row() else { continue };
        let op = Op::new(cx, instruction, row.name);
        family(op.opcode, row.class)(&op)
            .and_then(|()| limited.check(&op, row.class))
            .at(instruction)?;
    }
    declaration::check_uniqueness(cx)?;
    annotation::check_applied(cx)?;
    variable::check_counts(cx)?;
    graph::check_all(cx)
}

fn family(opcode: Opcode, class: Option<Class>) -> Rule {
    match class {
        Some(
            Class::TypeDeclaration | Class::ConstantCreation | Class::Memory | Class::Reserved,
        ) if handles::owns(opcode) => handles::check,
        Some(Class::TypeDeclaration) => declaration::check,
        Some(Class::ConstantCreation) => constant::check,
        Some(Class::Annotation | Class::Debug) => annotation::check,
        Some(Class::Extension) => extended::check,
        Some(Class::ControlFlow) => control::check,
        Some(Class::Atomic | Class::Barrier) => synchronization::check,
        Some(Class::Group | Class::NonUniform) => group::check,
        Some(Class::Image) => image::check,
        Some(Class::Tensor) => tensor::check,
        // These are checked together, as entry points and as graphs.
        Some(Class::ModeSetting | Class::Graph) => |_| Ok(()),
        _ if cooperative_matrix::owns(opcode) => cooperative_matrix::check,
        _ if cooperative_vector::owns(opcode) => cooperative_vector::check,
        _ if tensor::owns(opcode) => tensor::check,
        Some(Class::Conversion) => conversion::check,
        Some(Class::Composite) => composite::check,
        Some(Class::Memory) => memory::check,
        Some(Class::Function) => control::check,
        _ => arithmetic::check,
    }
}

/// The rule of an instruction that has none here.
fn unchecked(op: &Op<'_>) -> Check {
    op.cx.leave_unchecked(format_args!("the operands of {}", op.name));
    Ok(())
}
