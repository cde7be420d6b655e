//! Loads: a few wide ones and shuffles where a plan holds, and else a gather.
//!
//! A load ignores the mask. It is harmless in an inactive lane, and so it depends on its address
//! alone and can be hoisted.

use std::mem::offset_of;

use spirula_ir::{Op, Scalar};

use super::Vectorizer;
use super::address::Addresses;
use super::cover::Cover;
use super::group::{Access, LONGEST_ROW};
use super::plan::{Plan, Spot};
use crate::abi::{self, Frame};
use crate::vector::{Form, Node, Type};

/// What each lane loads: scalars of one type, of which small ones share words.
#[derive(Clone, Copy)]
struct Row {
    ty: Type,
    members: usize,
    in_word: usize,
}

impl Row {
    fn word(self) -> Scalar {
        Scalar::Int((self.ty.scalar.bits() as usize * self.in_word) as u8)
    }

    fn shift(self, member: usize) -> u64 {
        (member % self.in_word) as u64 * u64::from(self.ty.scalar.bits())
    }
}

impl Vectorizer<'_> {
    pub(super) fn load(&mut self, access: &Access) {
        let mut inputs: Vec<Node> = Vec::new();
        for input in access.pointer.inputs() {
            inputs.push(self.held(input, self.held_lanes(input)));
        }
        if access.pointer.is_private() {
            inputs.push(self.window(access.pointer.root, 1).start);
        }
        let floor = if access.is_volatile {
            self.b.depth()
        } else {
            self.floor_for(access.pointer.aliases)
        };
        let suspended = self.b.hoist(floor, &inputs);
        let loaded = self.load_members(access);
        for (index, &value) in access.values.iter().enumerate() {
            let result = value.local().expect("a load has a result");
            let node = self.b.value_of_stored(loaded[index], self.facts.scalar_of(value));
            self.values[result] = Some(node);
            self.widened.extend(loaded.get(access.values.len() + index).map(|&wide| (node, wide)));
        }
        self.b.resume(suspended);
    }

    /// Each member as it is stored, and after those each `f16` as an `f32`, if that is got more cheaply here.
    fn load_members(&mut self, access: &Access) -> Vec<Node> {
        let lanes = self.held_lanes(access.values[0]);
        let ty = Type { scalar: self.facts.scalar_of(access.values[0]), lanes }.stored();
        let plan = (lanes > 1 || access.is_inside).then(|| self.plan(access)).flatten();
        let Some(plan) = plan else { return self.gather_members(access, ty) };
        let plan = self.through_copy(access, &plan).unwrap_or(plan);
        let members = access.members.len();
        let row = Row { ty, members, in_word: (4 / ty.scalar.bytes() as usize).clamp(1, members) };
        let loaded = self.load_words(access, &plan, row);
        let (words, widened) = loaded.split_at(members / row.in_word);
        let member = |member: usize| {
            let low =
                self.b.op(Op::ShiftRightLogical, words[member / row.in_word], row.shift(member));
            self.b.convert(Op::UConvert, low, ty.scalar)
        };
        (0..members).map(member).chain(widened.iter().copied()).collect()
    }

    fn gather_members(&mut self, access: &Access, ty: Type) -> Vec<Node> {
        let members = access.members.iter().map(|member| {
            let addresses =
                self.addresses(&access.pointer, member, access.bytes, access.is_inside, ty.lanes);
            self.gather(addresses, ty)
        });
        members.collect()
    }

    fn join_words(&mut self, members: &[Node], row: Row) -> Vec<Node> {
        let join = |parts: &[Node]| {
            let zero = self.b.constant(row.ty.of(row.word()), 0);
            parts.iter().enumerate().fold(zero, |word, (index, &part)| {
                let wide = self.b.convert(Op::UConvert, part, row.word());
                let placed = self.b.op(Op::IMul, wide, 1 << row.shift(index));
                self.b.op(Op::BitwiseOr, word, placed)
            })
        };
        members.chunks(row.in_word).map(join).collect()
    }

    /// The row's words, and after those any `f32`s. They are split only where the two ways meet again.
    fn load_words(&mut self, access: &Access, plan: &Plan, row: Row) -> Vec<Node> {
        let (Row { ty, members, .. }, spots) = (row, &plan.spots[..row.ty.lanes]);
        let load_all = |this: &mut Self| this.load_planned(plan, row);
        let gather_each = |this: &mut Self| {
            let members = this.gather_members(access, ty);
            this.join_words(&members, row)
        };
        let are_halves = access.values.iter().all(|&it| self.facts.scalar_of(it) == Scalar::F16);
        if are_halves && distinct(spots.iter().copied()).len() < ty.lanes {
            let load_both = |this: &mut Self| {
                [load_all(this), this.load_widened(plan, spots, members)].concat()
            };
            return self.either(plan.holds, load_both, |this| {
                let halves = this.gather_members(access, ty);
                [
                    this.join_words(&halves, row),
                    halves.iter().map(|&it| this.widen_halves(it)).collect(),
                ]
                .concat()
            });
        }
        if !plan.is_run || !self.target.masks(access.bytes) {
            return self.either(plan.holds, load_all, gather_each);
        }
        let load_some = |this: &mut Self| {
            let (inside, offset) = (this.inside_of_run(access), plan.spots[0].offset);
            vec![this.b.pinned(Form::MaskedLoad { offset }, &[plan.origins[0], inside], ty)]
        };
        if self.always_masks_runs() {
            load_some(self)
        } else {
            self.either(plan.holds, load_all, load_some)
        }
    }

    pub(super) fn gather(&mut self, addresses: Addresses, ty: Type) -> Node {
        let Addresses { base, offsets, inside } = addresses;
        if ty.lanes == 1 {
            let (address, frame) = (self.absolute(addresses), self.b.parameter(abi::FRAME));
            let zero = self.b.op(Op::IAdd, frame, offset_of!(Frame, zero) as u64);
            let address = self.b.select(inside, address, zero);
            return self.b.load(ty, address, 0);
        }
        if ty.scalar.bytes() >= 4 || self.target.gathers_by_lane() {
            return self.b.pinned(Form::Gather, &[base, offsets, inside], ty);
        }
        // No machine gathers less than a word. The aligned word around a scalar is on its page,
        // and so is the word that ends with one that straddles two.
        let skew = self.b.op(Op::BitwiseAnd, base, 3);
        let base = self.b.op(Op::ISub, base, skew);
        let skew = self.b.convert(Op::UConvert, skew, self.b.type_of(offsets).scalar);
        let offsets = self.b.op(Op::IAdd, offsets, skew);
        let within = self.b.op(Op::BitwiseAnd, offsets, 3);
        let within = self.b.op(Op::UMin, within, u64::from(4 - ty.scalar.bytes()));
        // Starting a word further on keeps the largest offset from turning negative.
        let (base, offsets) = (self.b.op(Op::IAdd, base, 4), self.b.op(Op::ISub, offsets, within));
        let offsets = self.b.op(Op::ISub, offsets, 4);
        let words = self.b.pinned(Form::Gather, &[base, offsets, inside], ty.of(Scalar::I32));
        let within = self.b.convert(Op::UConvert, within, Scalar::I32);
        let shift = self.b.op(Op::IMul, within, 8);
        let shifted = self.b.op(Op::ShiftRightLogical, words, shift);
        self.b.convert(Op::UConvert, shifted, ty.scalar)
    }

    /// Small scalars are moved as whole words, and a wide batch one register at a time.
    fn load_planned(&mut self, plan: &Plan, row: Row) -> Vec<Node> {
        let (Row { ty, members, in_word }, word) = (row, row.word());
        let bytes = ty.scalar.bytes() as usize;
        let (spots, words) = (&plan.spots[..ty.lanes], members / in_word);
        let (period, folds) = folding(spots, members * bytes, LONGEST_ROW / words);
        let lanes = period.min(self.target.vector_bytes() / word.bytes().min(4) as usize);
        let mut parts: Vec<Vec<Node>> = Vec::new();
        for spots in spots.chunks(period * folds) {
            let rows = spots[..period].chunks(lanes);
            let rows: Vec<_> =
                rows.map(|it| self.load_spots(plan, it, words * folds, word)).collect();
            for fold in 0..folds {
                parts.extend(rows.iter().map(|row| row[fold * words..][..words].to_vec()));
            }
        }
        let whole =
            |word: usize| self.b.concatenate(&Vec::from_iter(parts.iter().map(|part| part[word])));
        (0..words).map(whole).collect()
    }

    /// Where lanes share their `f16`s, it is less work to convert those and then spread them.
    fn load_widened(&mut self, plan: &Plan, spots: &[Spot], members: usize) -> Vec<Node> {
        let (row, mut columns) = (members.min(LONGEST_ROW), Vec::new());
        for first in (0..members).step_by(row) {
            let spots: Vec<Spot> = spots.iter().map(|spot| spot.after(2 * first)).collect();
            let registers = spots.chunks(self.target.vector_bytes() / 4);
            let parts: Vec<_> =
                registers.map(|it| self.load_spots(plan, it, row, Scalar::F16)).collect();
            columns.extend((0..row).map(|member| {
                self.b.concatenate(&Vec::from_iter(parts.iter().map(|it| it[member])))
            }));
        }
        columns
    }

    fn widen_halves(&mut self, bits: Node) -> Node {
        let halves = self.b.value_of_stored(bits, Scalar::F16);
        self.b.convert(Op::FConvert, halves, Scalar::F32)
    }

    /// Gives `f32`s for `f16`s.
    fn load_spots(
        &mut self,
        plan: &Plan,
        spots: &[Spot],
        members: usize,
        scalar: Scalar,
    ) -> Vec<Node> {
        let (ty, bytes) = (Type { scalar, lanes: spots.len() }, scalar.bytes() as usize);
        let rows = distinct(spots.iter().copied());
        let needed = distinct(
            rows.iter().flat_map(|row| (0..members).map(|member| row.after(member * bytes))),
        );
        let register = self.target.vector_bytes() / if scalar == Scalar::F16 { 4 } else { bytes };
        let is_broadcast = rows.len() == 1 && scalar != Scalar::F16;
        let cover = Cover::cheapest(&needed, bytes, if is_broadcast { 1 } else { register });
        let joined = if scalar == Scalar::F16 { register / cover.lanes } else { 1 };
        let is_spread = cover.starts.len().div_ceil(joined) > self.target.registers_to_pick_from();
        if members > 1 && rows.len() >= members && is_spread {
            let columns = self.load_rows(plan, &rows, Type { lanes: members, ..ty });
            let row_of = |lane: usize| rows.partition_point(|&row| row < spots[lane]);
            return columns
                .into_iter()
                .map(|column| self.b.shuffle(&[column], ty.lanes, row_of))
                .collect();
        }
        let chunk = Type { lanes: cover.lanes, ..ty };
        let mut chunks: Vec<Node> = cover
            .starts
            .iter()
            .map(|at| self.b.load(chunk, plan.origins[at.origin], at.offset))
            .collect();
        let joined = joined.min(chunks.len().next_power_of_two());
        if scalar == Scalar::F16 {
            chunks.resize(chunks.len().next_multiple_of(joined), chunks[0]);
            let join = |parts| {
                let whole = self.b.concatenate(parts);
                self.widen_halves(whole)
            };
            chunks = chunks.chunks(joined).map(join).collect();
        }
        let member = |member: usize| -> Vec<_> {
            let found = spots.iter().map(|spot| cover.find(spot.after(member * bytes)));
            found.map(|(load, lane)| (load / joined, load % joined * cover.lanes + lane)).collect()
        };
        (0..members).map(|index| self.b.pick(&chunks, &member(index))).collect()
    }

    /// Loads each row whole and transposes them, which is several times as fast as gathering.
    fn load_rows(&mut self, plan: &Plan, rows: &[Spot], row: Type) -> Vec<Node> {
        let loaded: Vec<Node> =
            rows.iter().map(|at| self.b.load(row, plan.origins[at.origin], at.offset)).collect();
        let squares = rows.len().div_ceil(row.lanes);
        let lines = (0..row.lanes).map(|line| {
            let parts: Vec<Node> = (0..squares)
                .map(|square| loaded[(square * row.lanes + line) % rows.len()])
                .collect();
            let line = self.b.concatenate(&parts);
            if row.scalar == Scalar::F16 { self.widen_halves(line) } else { line }
        });
        let lines: Vec<Node> = lines.collect();
        self.b.transpose(&lines)
    }
}

/// After how many lanes the next ones go on in the same rows of `row_bytes`, and how many times
/// in all, up to `most`. Such lanes are loaded as one longer row.
fn folding(spots: &[Spot], row_bytes: usize, most: usize) -> (usize, usize) {
    let period = spots.iter().position(|&spot| spot == spots[0].after(row_bytes));
    let period = period.filter(|&period| period >= LONGEST_ROW && period.is_power_of_two());
    let folded = period.map(|period| (period, most.min(spots.len() / period)));
    let goes_on = |&(period, folds): &(usize, usize)| {
        spots.chunks(period * folds).all(|group| {
            group.iter().zip(&group[period..]).all(|(spot, &next)| spot.after(row_bytes) == next)
        })
    };
    folded.filter(|&(_, folds)| folds > 1).filter(goes_on).unwrap_or((spots.len(), 1))
}

fn distinct(spots: impl Iterator<Item = Spot>) -> Vec<Spot> {
    let mut spots: Vec<Spot> = spots.collect();
    spots.sort_unstable();
    spots.dedup();
    spots
}
