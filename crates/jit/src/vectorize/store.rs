//! Stores: wide ones for each run of addresses where a plan holds and the mask is known or full,
//! and else a scatter.

use std::collections::BTreeMap;

use spirula_ir::Op;

use super::Vectorizer;
use super::address::Addresses;
use super::group::Access;
use super::plan::{Plan, Spot};
use crate::vector::{Node, Statement};

impl Vectorizer<'_> {
    pub(super) fn store(&mut self, access: &Access) {
        let mut inputs = access.pointer.inputs().chain(access.values.iter().copied());
        let is_uniform = !access.pointer.is_private()
            && inputs.all(|input| self.facts.shape(input).is_uniform());
        let lanes = if is_uniform { 1 } else { self.facts.lanes };
        let mut values = Vec::new();
        for &value in &access.values {
            let value = self.value(value, lanes);
            values.push(self.b.stored_form(value));
        }
        let scatter_each = |this: &mut Self| {
            for (member, &value) in access.members.iter().zip(&values) {
                let addresses =
                    this.addresses(&access.pointer, member, access.bytes, access.is_inside, lanes);
                this.scatter(addresses, value);
            }
        };
        if lanes == 1 {
            return scatter_each(self);
        }
        let Some(plan) = self.plan(access) else { return scatter_each(self) };
        if plan.is_run && self.target.masks(access.bytes) {
            return self.store_run(access, &plan, values[0]);
        }
        let mask = self.masks.active;
        if let Some(active) = self.b.constants(mask).map(<[_]>::to_vec) {
            return self.unless_rare(
                plan.holds,
                |this| this.store_planned(&plan, &values, |lane| active[lane] != 0),
                scatter_each,
            );
        }
        let (all, store_all) =
            (self.b.all(mask), |this: &mut Self| this.store_planned(&plan, &values, |_| true));
        match values[..] {
            [value] if plan.is_contiguous(access.bytes) && self.target.masks(access.bytes) => {
                let first = plan.spots[0];
                let store_some = |this: &mut Self| {
                    this.b.store(plan.origins[first.origin], first.offset, value, Some(mask))
                };
                self.unless_rare(
                    plan.holds,
                    |this| this.unless_rare(all, store_all, store_some),
                    scatter_each,
                );
            }
            _ => {
                let usual = self.b.op(Op::LogicalAnd, plan.holds, all);
                self.unless_rare(usual, store_all, scatter_each);
            }
        }
    }

    fn store_run(&mut self, access: &Access, plan: &Plan, value: Node) {
        let (origin, offset, active) = (plan.origins[0], plan.spots[0].offset, self.masks.active);
        let store_some = |this: &mut Self| {
            let inside = this.inside_of_run(access);
            let mask = this.b.op(Op::LogicalAnd, inside, active);
            this.b.store(origin, offset, value, Some(mask));
        };
        if self.always_masks_runs() {
            return store_some(self);
        }
        let all = self.b.all(active);
        let usual = self.b.op(Op::LogicalAnd, plan.holds, all);
        self.unless_rare(usual, |this| this.b.store(origin, offset, value, None), store_some);
    }

    fn scatter(&mut self, addresses: Addresses, value: Node) {
        let ty = self.b.type_of(value);
        if ty.lanes == 1 {
            let address = self.absolute(addresses);
            return self.unless_rare(
                addresses.inside,
                |this| this.b.store(address, 0, value, None),
                |_| {},
            );
        }
        let mask = self.b.op(Op::LogicalAnd, self.masks.active, addresses.inside);
        if self.target.scatters(ty.scalar.bytes()) {
            let [base, offsets, value, mask] =
                [addresses.base, addresses.offsets, value, mask].map(|it| self.b.reach(it));
            return self.b.push(Statement::Scatter { base, offsets, value, mask });
        }
        let (offsets, values) = (self.lay_out(addresses.offsets), self.lay_out(value));
        self.for_each_lane(mask, |this, lane| {
            let (offsets, value) = (this.read_lane(offsets, lane), this.read_lane(values, lane));
            let address = this.absolute(Addresses { offsets, ..addresses });
            this.b.store(address, 0, value, None);
        });
    }

    fn store_planned(&mut self, plan: &Plan, values: &[Node], is_active: impl Fn(usize) -> bool) {
        let (members, ty) = (values.len(), self.b.type_of(values[0]));
        let bytes = ty.scalar.bytes() as usize;
        // After a transposition each lane's row is in one piece, in one of the sources.
        let transposes = members > 1 && ty.lanes >= members;
        let sources = if transposes { self.b.transpose(values) } else { values.to_vec() };
        let source_of = |member: usize, lane: usize| match transposes {
            true => (lane % members, lane - lane % members + member),
            false => (member, lane),
        };
        let mut last_writers = BTreeMap::new();
        for member in 0..members {
            for lane in (0..ty.lanes).filter(|&lane| is_active(lane)) {
                last_writers
                    .insert(plan.spots[lane].after(member * bytes), source_of(member, lane));
            }
        }
        let writers: Vec<(Spot, (usize, usize))> = last_writers.into_iter().collect();
        for mut run in writers.chunk_by(|a, b| a.0.after(bytes) == b.0) {
            while let Some(&(start, _)) = run.first() {
                let (chunk, rest) =
                    run.split_at((1 << run.len().ilog2()).min(self.target.vector_bytes() / bytes));
                let picks: Vec<_> = chunk.iter().map(|&(_, source)| source).collect();
                let value = self.b.pick(&sources, &picks);
                self.b.store(plan.origins[start.origin], start.offset, value, None);
                run = rest;
            }
        }
    }
}
