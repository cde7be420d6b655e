//! Building composites, and taking them apart.

use rustc_hash::FxHashSet;

use super::unchecked;
use crate::Opcode;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Ty, agree};
use crate::validate::want::*;
use crate::validate::{Check, Context};

const MOST_INDEXES: usize = 255;
const UNDEFINED_COMPONENT: u32 = u32::MAX;

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    match op.opcode {
        Opcode::VectorExtractDynamic => op.fit(&[SCALAR, SCALAR.vector().like(COMPONENT), INT]),
        Opcode::VectorInsertDynamic => {
            op.fit(&[SCALAR.vector(), SAME, SCALAR.like(COMPONENT), INT])
        }
        Opcode::VectorShuffle => shuffle(op),
        Opcode::CompositeConstruct if result.is_vector() => concatenate(op),
        Opcode::CompositeConstruct => constituents(op),
        Opcode::CompositeConstructReplicateEXT => replicate(op),
        Opcode::CompositeExtract => result.must_have_type(indexed(op.value(0), &op.words[1..])?),
        Opcode::CompositeInsert => {
            op.fit(&[ANY, ANY, SAME])?;
            op.value(0).must_have_type(indexed(op.value(1), &op.words[2..])?)
        }
        Opcode::CopyObject => {
            result.must(!result.is(Opcode::TypeVoid), "not be void")?;
            op.fit(&[ANY, SAME])
        }
        Opcode::CopyLogical => {
            let source = op.value(0);
            source.must(source.ty != result.ty, "have another type than the result")?;
            let matches = match_logically(op.cx, source.ty, result.ty)?;
            source.must(matches, format_args!("have the members of the result, {}", result.ty))
        }
        Opcode::Transpose => {
            op.fit(&[FLOAT.matrix(), FLOAT.matrix().like(COMPONENT)])?;
            let matrix = op.value(0);
            let is_turned =
                matrix.count == result.part(0).count && result.count == matrix.part(0).count;
            result
                .must(is_turned, format_args!("have the rows and columns of {} swapped", matrix.ty))
        }
        _ => unchecked(op),
    }
}

fn shuffle<'a>(op: &'a Op<'a>) -> Check {
    const PART: Want = SCALAR.vector().like(COMPONENT);
    op.fit(&[SCALAR.vector(), PART, PART])?;
    let (result, picks) = (op.result(), &op.words[2..]);
    result.must(
        result.has_count(picks.len() as u64),
        format_args!("have {} components", picks.len()),
    )?;
    let Some(total) = op.value(0).count.zip(op.value(1).count).map(|(a, b)| a + b) else {
        return Ok(());
    };
    match picks.iter().find(|&&pick| pick != UNDEFINED_COMPONENT && u64::from(pick) >= total) {
        Some(pick) => Err(fault!("component {pick} is past the {total} of the two vectors")),
        None => Ok(()),
    }
}

fn concatenate<'a>(op: &'a Op<'a>) -> Check {
    let (result, mut total) = (op.result(), Some(0));
    let is_enough = op.words.len() >= 2
        || op.cx.has(crate::Capability::LongVectorEXT)
        || result.is(Opcode::TypeVectorIdEXT);
    ensure!(is_enough, "a vector is constructed from at least two constituents");
    for part in op.values(0) {
        part.must_be(SCALARS)?;
        op.share(part, result, COMPONENT)?;
        total = total.zip(part.count).map(|(total, count)| total + count);
    }
    let rule = format_args!("have the {} components of its constituents", total.unwrap_or(0));
    result.must(agree(result.count, total), rule)
}

/// One operand for each element of the result.
pub(super) fn constituents<'a>(op: &'a Op<'a>) -> Check {
    let (result, given) = (op.result(), op.words.len() as u64);
    result.must(is_composite(result.ty), "be a composite")?;
    let needed = if result.is_cooperative_matrix() { Some(1) } else { result.count };
    let is_continued = op.cx.has(crate::Capability::LongCompositesINTEL);
    if let Some(needed) = needed.filter(|&needed| needed != given && !is_continued) {
        return Err(fault!("{} takes {needed} constituents, and {given} are given", result.ty));
    }
    op.values(0).zip(0..).try_for_each(|(part, index)| part.must_have_type(result.element(index)))
}

pub(super) fn replicate<'a>(op: &'a Op<'a>) -> Check {
    let result = op.result();
    result.must(is_composite(result.ty), "be a composite")?;
    let members = if result.is(Opcode::TypeStruct) { result.words.len() } else { 1 };
    op.cx.spend(members, "replicated structs")?;
    (0..members as u64).try_for_each(|index| op.value(0).must_have_type(result.element(index)))
}

fn is_composite(ty: Ty<'_>) -> bool {
    ty.is(Opcode::TypeStruct) || ty.element(0).exists() && !ty.is(Opcode::TypeRuntimeArray)
}

fn indexed<'a>(composite: Subject<'a>, indexes: &[u32]) -> Check<Ty<'a>> {
    let count = indexes.len();
    ensure!(
        (1..=MOST_INDEXES).contains(&count),
        "there must be 1 to {MOST_INDEXES} indexes, not {count}"
    );
    indexes.iter().try_fold(composite.ty, |ty, &index| {
        let element = ty.element(index.into());
        ensure!(
            element.exists() || ty.is(Opcode::TypeStruct),
            "{ty} is no composite, and has no index {index}"
        );
        ensure!(
            ty.count.is_none_or(|count| u64::from(index) < count),
            "index {index} is out of bounds for {ty}"
        );
        Ok(element)
    })
}

/// Whether two types differ in nothing but their decorations.
pub(super) fn match_logically(cx: &Context<'_>, first: Ty<'_>, second: Ty<'_>) -> Check<bool> {
    let (mut pending, mut seen) = (vec![(first, second)], FxHashSet::default());
    while let Some((first, second)) = pending.pop() {
        if first == second || !seen.insert((first.id, second.id)) {
            continue;
        }
        let parts = match (first.opcode, second.opcode) {
            (Opcode::TypeArray, Opcode::TypeArray) if first.words[1] == second.words[1] => 1,
            (Opcode::TypeStruct, Opcode::TypeStruct) if first.count == second.count => {
                first.words.len()
            }
            _ => return Ok(false),
        };
        cx.spend(parts, "comparing types")?;
        pending.extend((0..parts).map(|position| (first.part(position), second.part(position))));
    }
    Ok(true)
}
