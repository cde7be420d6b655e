//! Operations between the lanes of a subgroup.

use super::Machine;
use crate::lanes::Bits;
use crate::plan::{Exchange, Order, Register};

impl Machine<'_> {
    pub(super) fn exchange(&mut self, exchange: &Exchange, value: Register, result: Register) {
        let (width, size) = (self.plan.width, self.plan.subgroup_size);
        let inactive =
            if let Exchange::Combine { identity, .. } = *exchange { identity } else { 0 };
        // The lanes that the last subgroup lacks count as inactive.
        let mut values = vec![inactive; width.next_multiple_of(size)];
        self.registers[value].bits().copy_to(&mut values, &self.active);
        let subgroups = values.chunks_mut(size);
        match *exchange {
            Exchange::Shuffle(source) => {
                return self.registers.generate(result, &self.active, |registers, lane| {
                    let source = registers[source].bits().lane(lane) as usize;
                    values[lane & !(size - 1) | source & (size - 1)]
                });
            }
            Exchange::Ballot(word) => subgroups.for_each(|votes| {
                let in_word = votes.chunks(32).nth(word).unwrap_or_default();
                votes.fill(in_word.iter().rev().fold(0, |bits, vote| bits << 1 | vote));
            }),
            Exchange::Combine { ref function, identity, order } => subgroups.for_each(|lanes| {
                combine(lanes, order, identity, |a, b| function.once([a, b, 0]));
            }),
        }
        self.registers[result].assign(Bits::Varying(&values), &self.active, width);
    }
}

/// Combines the lanes of one subgroup, in the order that the IR fixes.
pub fn combine(lanes: &mut [u64], order: Order, identity: u64, function: impl Fn(u64, u64) -> u64) {
    let distances = |count: usize| (0..count.ilog2()).map(|power| 1 << power);
    if let Order::Reduce(cluster_size) = order {
        for cluster in lanes.chunks_mut(cluster_size) {
            for half in distances(cluster_size).rev() {
                (0..half).for_each(|i| cluster[i] = function(cluster[i], cluster[i + half]));
            }
            cluster.fill(cluster[0]);
        }
        return;
    }
    for distance in distances(lanes.len()) {
        (distance..lanes.len())
            .rev()
            .for_each(|i| lanes[i] = function(lanes[i - distance], lanes[i]));
    }
    if let Order::ExclusiveScan = order {
        lanes.rotate_right(1);
        lanes[0] = identity;
    }
}
