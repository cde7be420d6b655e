//! Subgroup operations, from ballots, shuffles and reductions.

use spirula_spirv::{GroupOperation, Scope};

use super::composite::extract_dynamic;
use super::controls::require_ieee;
use super::convert::{resize, resize_signed};
use super::input::{lane, lane_words, lanes_below, subgroup_size};
use super::integer::lowest_bit;
use super::{Expr, Site};
use crate::{Op, Scalar};

/// Vulkan allows no other scope.
fn scope(site: Site) -> Expr {
    site.u32(Scope::Subgroup.0)
}

fn reduce(op: Op, x: Expr) -> Expr {
    x.site.emit(op, x.ty(), &[scope(x.site), x], &[GroupOperation::Reduce.0])
}

pub fn all(predicate: Expr) -> Expr {
    reduce(Op::GroupNonUniformLogicalAnd, predicate)
}

pub fn any(predicate: Expr) -> Expr {
    reduce(Op::GroupNonUniformLogicalOr, predicate)
}

/// Reduces each group of four lanes.
pub fn in_quads(op: Op, x: Expr) -> Expr {
    let arguments = [scope(x.site), x, x.site.u32(4)];
    x.site.emit(op, x.ty(), &arguments, &[GroupOperation::ClusteredReduce.0])
}

pub fn ballot(predicate: Expr) -> Expr {
    let site = predicate.site;
    site.emit(Op::GroupNonUniformBallot, site.result(), &[scope(site), predicate], &[])
}

pub fn elect(site: Site) -> Expr {
    let lane = lane(site);
    lane.equals(reduce(Op::GroupNonUniformUMin, lane))
}

pub fn read<'e>(x: Expr<'e>, lane: Expr<'e>) -> Expr<'e> {
    x.site.emit(Op::GroupNonUniformShuffle, x.ty(), &[scope(x.site), x, lane], &[])
}

pub fn read_first(x: Expr) -> Expr {
    read(x, reduce(Op::GroupNonUniformUMin, lane(x.site)))
}

/// Reads the lane that `source` computes from this one and `operand`.
pub fn read_relative<'e>(
    x: Expr<'e>,
    operand: Expr<'e>,
    source: impl FnOnce(Expr<'e>, Expr<'e>) -> Expr<'e>,
) -> Expr<'e> {
    read(x, source(lane(x.site), resize(operand, Scalar::I32)))
}

pub fn all_equal(x: Expr) -> Expr {
    require_ieee(x.site, x.ty());
    all(x.equals(read_first(x)).reduce(|a, b| a & b))
}

pub fn rotate(site: Site) -> Expr {
    let [_, x, delta] = site.arguments();
    read_relative(x, delta, |lane, delta| match site.all_arguments().get(3) {
        Some(&cluster) => {
            let within = resize(cluster, Scalar::I32) - 1;
            ((lane + delta) & within) + (lane & !within)
        }
        None => (lane + delta) & (site.target.subgroup_size - 1),
    })
}

/// The words of a ballot, without the bits past the subgroup's size.
fn words(ballot: Expr) -> impl Iterator<Item = Expr> {
    lane_words(ballot.site).map(move |(first, lanes)| ballot.part(first / 32) & lanes)
}

/// Whether a bit of a ballot is set.
pub fn holds<'e>(ballot: Expr<'e>, index: Expr<'e>) -> Expr<'e> {
    let index = resize(index, Scalar::I32);
    let one_word = ballot.site.target.subgroup_size <= 32;
    let word = if one_word { ballot.part(0) } else { extract_dynamic(ballot, index >> 5) };
    ((word >> (index & 31)) & 1).equals(1)
}

pub fn count(site: Site) -> Expr {
    let [_, ballot] = site.arguments();
    let end = match GroupOperation(site.operation.literals[0]) {
        GroupOperation::InclusiveScan => lane(site) + 1,
        GroupOperation::ExclusiveScan => lane(site),
        _ => subgroup_size(site),
    };
    let counted = lanes_below(end).into_iter().zip(0..).map(|(lanes, at)| ballot.part(at) & lanes);
    let total = counted.map(|word| word.op(Op::BitCount, &[])).reduce(|a, b| a + b);
    resize(total.expect("a subgroup has lanes"), site.result_scalar())
}

/// The lowest lane of a ballot, or -1.
pub fn lowest(ballot: Expr) -> Expr {
    find(ballot, lowest_bit, Op::UMin)
}

/// The highest lane of a ballot, or -1.
pub fn highest(ballot: Expr) -> Expr {
    find(ballot, |word| word.op(Op::FindUMsb, &[]), Op::SMax)
}

/// The -1 of an empty word stays when its first lane is put in, and loses to any other.
fn find(ballot: Expr, in_word: fn(Expr) -> Expr, choose: Op) -> Expr {
    let lanes = words(ballot).zip(0u32..).map(|(word, at)| in_word(word) | (32 * at));
    let found = lanes.reduce(|a, b| a.binary(choose, b)).expect("a subgroup has lanes");
    resize_signed(found, ballot.site.result_scalar())
}
