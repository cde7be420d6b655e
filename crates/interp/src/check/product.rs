//! Carries taints through the multiply-add of whole matrices.

use spirula_ir::Scalar;

use super::probes::has_non_finite;
use super::taint::{Taint, is_finite};
use super::values::taint_of;
use super::watcher::Watcher;
use crate::machine::{Machine, Workspace};
use crate::plan::notes::Note;
use crate::plan::{Product, Step};

/// Stands for the taint of an integer that is surely zero, whose products are clean.
const ZERO: u64 = u64::MAX;

impl Watcher<'_> {
    pub fn product(&mut self, machine: &Machine, step: &Step, product: &Product) {
        let (Machine { registers, active, .. }, scalar) = (machine, product.scalar);
        let overflows = matches!(scalar, Scalar::Float(format)
            if product.results.iter().any(|&it| has_non_finite(format, registers[it].bits(), active)));
        if !overflows && product.operands.iter().flatten().all(|&it| self.is_clean(it)) {
            return product.results.iter().for_each(|&it| self.taints[it].fill(0));
        }
        let Some(&Note::Exchange { origin, .. }) = step.note.as_deref() else { unreachable!() };
        origin.into_iter().for_each(|origin| self.arises(origin));
        let bits = |register, lane| registers[register].bits().lane(lane);
        let (mut worst, mut had_infinity) = (Workspace::new(), Workspace::new());
        let given = |register, lane| match taint_of(&self.taints, register, lane) {
            Taint::CLEAN if origin.is_none() && bits(register, lane) == 0 => ZERO,
            taint => taint.0,
        };
        product.fold(active, &mut worst, given, |a, b, sum| {
            let sum = if sum == ZERO { 0 } else { sum };
            if a == ZERO || b == ZERO { sum } else { sum.max(a).max(b) }
        });
        product.fold(
            active,
            &mut had_infinity,
            |it, lane| u64::from(!is_finite(scalar, bits(it, lane))),
            |a, b, sum| a | b | sum,
        );
        let [mut taints, mut infinities] = [(); 2].map(|_| vec![0; self.plan.width]);
        for (component, &result) in product.results.iter().enumerate() {
            product.spread(active, &worst, component, &mut taints);
            product.spread(active, &had_infinity, component, &mut infinities);
            self.taint(result, active, |_, lane| {
                Taint(taints[lane]).of_sum(
                    scalar,
                    bits(result, lane),
                    origin.filter(|_| infinities[lane] == 0),
                )
            });
        }
    }
}
