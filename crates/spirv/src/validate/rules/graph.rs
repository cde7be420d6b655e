//! `SPV_ARM_graph`.

use rustc_hash::FxHashSet;

use super::variable;
use crate::validate::op::{Op, Subject};
use crate::validate::types::Ty;
use crate::validate::want::*;
use crate::validate::{At, Check, Context};
use crate::{Capability, Opcode, StorageClass};

pub(super) fn declaration<'a>(op: &'a Op<'a>) -> Check {
    ensure!(
        op.words.len() - 1 > op.words[0] as usize,
        "a graph must have an output after its inputs"
    );
    (1..op.words.len()).try_for_each(|position| {
        let ty = op.ty(position)?;
        ty.must(ty.unarrayed().is(Opcode::TypeTensorARM), "be a tensor, or an array of tensors")
    })
}

/// What must not repeat: in the module, or in the current graph.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Constant(u32),
    Name(String),
    Port { graph: u32, opcode: Opcode, index: u64, element: Option<u64> },
}

pub(super) fn check_all(cx: &Context<'_>) -> Check {
    if !cx.has(Capability::GraphARM) {
        return Ok(());
    }
    let (mut seen, mut graph) = (FxHashSet::default(), 0);
    for instruction in cx.module.instructions() {
        let op = &Op::new(cx, instruction, instruction.opcode().name().unwrap_or_default());
        if op.opcode == Opcode::GraphARM {
            graph = op.id();
        }
        if let Some(key) = check(op, graph).at(instruction)?
            && !seen.insert(key)
        {
            return Err(fault!("this repeats an earlier {}", op.name).at(instruction));
        }
    }
    ensure!(
        seen.iter().any(|key| matches!(key, Key::Name(_))),
        "the module has no OpGraphEntryPointARM"
    );
    Ok(())
}

fn check<'a>(op: &'a Op<'a>, graph: u32) -> Check<Option<Key>> {
    let (result, ty) = (op.result(), op.cx.type_of(graph));
    let inputs = ty.words.first().map_or(0, |&count| count as usize);
    let (value, position, ports) = match op.opcode {
        Opcode::GraphARM => {
            return result.must(result.is(Opcode::TypeGraphARM), "be a graph type").map(|()| None);
        }
        Opcode::GraphConstantARM => {
            result.must(result.is(Opcode::TypeTensorARM), "be a tensor")?;
            return Ok(Some(Key::Constant(op.words[0])));
        }
        Opcode::GraphEntryPointARM => return entry_point(op).map(Some),
        Opcode::GraphInputARM => (result, 0, 1..1 + inputs),
        Opcode::GraphSetOutputARM => (op.value(0), 1, 1 + inputs..ty.words.len()),
        _ => return Ok(None),
    };
    ensure!(op.cx.outline.block_of(op.instruction).is_none(), "{} must be in a graph", op.name);
    op.values(position).try_for_each(|index| {
        index.must_be(if op.cx.is_vulkan { INT32.constant() } else { INT32 })
    })?;
    let (index, element) = (op.value(position), op.optional(position + 1));
    index.value_must(
        |index| index < ports.len() as u64,
        format_args!("be less than {}", ports.len()),
    )?;
    let Some(number) = index.constant() else { return Ok(None) };
    value.must_have_type(port_type(ty.part(ports.start + number as usize), element)?)?;
    let known = element.map_or(Some(None), |element| element.constant().map(Some));
    Ok(known.map(|element| Key::Port { graph, opcode: op.opcode, index: number, element }))
}

fn port_type<'a>(port: Ty<'a>, element: Option<Subject<'_>>) -> Check<Ty<'a>> {
    let Some(element) = element else { return Ok(port) };
    ensure!(port.is_array(), "{port} is no array, and takes no element index");
    element.value_must(
        |index| port.count.is_none_or(|count| index < count),
        format_args!("be within {port}"),
    )?;
    Ok(port.part(0))
}

fn entry_point<'a>(op: &'a Op<'a>) -> Check<Key> {
    op.defined_by(0, Opcode::GraphARM)?;
    let (cx, ty) = (op.cx, op.value(0).ty);
    let (given, needed) = (op.instruction.ids().count() - 1, ty.words.len().saturating_sub(1));
    ensure!(
        given == needed,
        "the interface has {given} variables, and the graph has {needed} inputs and outputs"
    );
    for (id, position) in op.instruction.ids().zip(0..).skip(1) {
        let content = cx
            .module
            .definition(id)
            .filter(|&it| variable::is_variable(it))
            .map(|it| variable::content(cx, it));
        let fits = content == Some((StorageClass::UniformConstant, ty.part(position)));
        ensure!(
            fits,
            "{} must be a UniformConstant variable that holds {}",
            cx.name(id),
            ty.part(position)
        );
    }
    Ok(Key::Name(op.instruction.string().map(|name| name.to_string()).unwrap_or_default()))
}
