//! The legal order that is furthest from that of submission.

use std::collections::BTreeMap;

use super::{Past, QUEUES, Stage, Stages, Task};

/// The indices of the tasks, such that each comes as soon as it may: the last one first, after only
/// what is ordered before it.
pub fn worst_order(tasks: &[&Task]) -> Vec<usize> {
    let mut waiting: [[BTreeMap<u64, usize>; Stage::COUNT]; QUEUES] = Default::default();
    for (index, Task { point, .. }) in tasks.iter().enumerate() {
        waiting[point.queue][point.stage as usize].insert(point.time, index);
    }
    let all =
        (0..QUEUES).fold(Past::default(), |all, queue| all.with(queue, Stages::all(), u64::MAX));
    let (mut order, mut wanted) = (Vec::new(), Vec::<usize>::new());
    loop {
        let needs = wanted.last().map_or(all, |&index| needs_of(tasks[index]));
        let lanes =
            (0..QUEUES).flat_map(|queue| Stages::all().iter().map(move |stage| (queue, stage)));
        let latest = lanes.filter_map(|(queue, stage)| {
            Some(*waiting[queue][stage as usize].range(..needs.end(queue, stage)).next_back()?.1)
        });
        match (latest.max(), wanted.is_empty()) {
            (Some(index), _) => {
                let point = tasks[index].point;
                waiting[point.queue][point.stage as usize].remove(&point.time);
                wanted.push(index);
            }
            (None, false) => order.extend(wanted.pop()),
            (None, true) => return order,
        }
    }
}

/// An indirect dispatch also needs its own counts.
fn needs_of(Task { after, point, groups, .. }: &Task) -> Past {
    match groups.is_some() && point.stage == Stage::Compute {
        true => after.with(point.queue, Stage::Indirect.into(), point.time + 1),
        false => *after,
    }
}
