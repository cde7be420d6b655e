//! `NonSemantic.Shader.DebugInfo`, whose operands mean the same wherever they have the same name.

use crate::Opcode;
use crate::grammar::extended::nonsemantic_shader_debuginfo::NonsemanticShaderDebuginfo as D;
use crate::grammar::{Count, Row};
use crate::validate::Check;
use crate::validate::debug_source::debug_info;
use crate::validate::op::{Op, Subject};
use crate::validate::want::*;

const SCOPES: &[D] =
    &[D::DebugCompilationUnit, D::DebugFunction, D::DebugLexicalBlock, D::DebugTypeComposite];

pub(super) fn check<'a>(op: &'a Op<'a>, row: &Row) -> Check {
    op.result().must(op.result().is(Opcode::TypeVoid), "be void")?;
    let repeated = row.operands.last().filter(|slot| slot.count == Count::Any);
    let slots = row.operands.iter().chain(repeated.into_iter().cycle());
    op.values(0)
        .zip(slots)
        .try_for_each(|(operand, slot)| check_operand(D(row.value), slot.name, operand))?;
    if D(row.value) == D::DebugLine {
        let [start, end] =
            [[1, 3], [2, 4]].map(|place| place.map(|position| op.value(position).constant()));
        ensure!(start <= end, "the range of DebugLine ends before it starts");
    }
    Ok(())
}

fn check_operand(user: D, name: &str, operand: Subject<'_>) -> Check {
    let kind = operand.definition().and_then(debug_info).map(|(kind, _)| kind);
    let one_of = |kinds: &[D]| {
        let holds = kind.is_some_and(|kind| kinds.contains(&kind));
        let names = || kinds.iter().map(D::to_string).collect::<Vec<_>>().join(" or ");
        if holds { Ok(()) } else { Err(operand.fault(format_args!("be a {}", names()))) }
    };
    let is_absent = kind == Some(D::DebugInfoNone);
    let is_type = kind.and_then(D::name).is_some_and(|name| name.starts_with("DebugType"));
    match (user, name) {
        (D::DebugTypeVector, "Base Type") => one_of(&[D::DebugTypeBasic]),
        (D::DebugTypeMatrix, "Vector Type") => one_of(&[D::DebugTypeVector]),
        (D::DebugTypeVector, "Component Count") | (D::DebugTypeMatrix, "Vector Count") => {
            operand.must_be(UINT32.constant())?;
            operand.value_must(|count| (1..=4).contains(&count), "be from 1 to 4")
        }
        (D::DebugTypeInheritance, "Parent") => one_of(&[D::DebugTypeComposite]),
        (D::DebugFunctionDefinition, "Function") | (_, "Entry Point") => {
            one_of(&[D::DebugFunction])
        }
        (D::DebugFunctionDefinition, "Definition") => {
            operand.must(operand.origin() == Opcode::Function, "be a function")
        }
        (D::DebugDeclare, "Variable") => operand.must(
            is!(operand.origin(), Opcode: Variable | FunctionParameter),
            "be a variable or a parameter",
        ),
        (D::DebugGlobalVariable, "Variable") => {
            let is_data = is!(operand.origin(), Opcode: Variable | UntypedVariableKHR)
                || operand.is_constant();
            operand.must(
                is_data || is_absent || kind == Some(D::DebugExpression),
                "be a variable or a constant",
            )
        }
        (D::DebugExpression, _) => one_of(&[D::DebugOperation]),
        (
            _,
            "Name"
            | "Linkage Name"
            | "File"
            | "Text"
            | "Path"
            | "Identifier"
            | "Compiler Signature"
            | "Command-line Arguments",
        ) => operand.must(operand.origin() == Opcode::String, "be an OpString"),
        (_, "Size") if is_absent => Ok(()),
        (
            _,
            "Version" | "DWARF Version" | "Language" | "Size" | "Encoding" | "Flags"
            | "Storage Class" | "Type Qualifier" | "Line" | "Column" | "Tag" | "Offset"
            | "Scope Line" | "Arg Number" | "Line Start" | "Line End" | "Column Start"
            | "Column End" | "OpCode" | "Discriminator",
        ) => operand.must(
            operand.origin() == Opcode::Constant && UINT32.takes(operand.ty),
            "be an OpConstant of type u32",
        ),
        (_, "Source") => one_of(&[D::DebugSource]),
        (D::DebugScope | D::DebugInlinedAt, "Scope") | (_, "Parent") => one_of(SCOPES),
        (_, "Inlined At" | "Inlined") => one_of(&[D::DebugInlinedAt]),
        (_, "Local Variable") => one_of(&[D::DebugLocalVariable]),
        (_, "Expression") => one_of(&[D::DebugExpression]),
        (_, "Compilation Unit") => one_of(&[D::DebugCompilationUnit]),
        (_, "Members") => one_of(&[
            D::DebugTypeMember,
            D::DebugFunction,
            D::DebugFunctionDeclaration,
            D::DebugTypeInheritance,
        ]),
        (_, "Type" | "Base Type" | "Component Type" | "Return Type" | "Parameter Types") => {
            let is_void = name == "Return Type" && operand.origin() == Opcode::TypeVoid;
            operand.must(is_type || is_absent || is_void, "be a debug type")
        }
        _ => Ok(()),
    }
}
