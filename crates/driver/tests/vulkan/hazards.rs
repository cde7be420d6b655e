//! Sequences with the verdict that the specification gives them, under the checks and in the worst order.

use Verdict::*;

use crate::client::*;
use crate::sequence::{
    HostWait, Op, Op::*, Part, Player, Scope, Step, Step::*, WHOLE, model, suits,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Clean,
    /// Nothing orders the commands, so the worst order changes the results.
    Unordered,
    /// They are ordered, but a write is not available or not visible.
    Stale,
    /// A hazard that the worst order need not show.
    Racy,
}

const COMPUTE: Stage = Stage::COMPUTE_SHADER;
const TRANSFER: Stage = Stage::TRANSFER;
const ALL: Stage = Stage::ALL_COMMANDS;
const STORED: Scope = (COMPUTE, Access::SHADER_WRITE);
const LOADED: Scope = (COMPUTE, Access::SHADER_READ);
const COPIED_IN: Scope = (TRANSFER, Access::TRANSFER_WRITE);
const COPIED_OUT: Scope = (TRANSFER, Access::TRANSFER_READ);
const STORE: Step = Do(Store, WHOLE);
const LOAD: Step = Do(Load, WHOLE);
const COPY_OUT: Step = Do(CopyOut, WHOLE);
const LOW: Part = [0, 32, 1];
const HIGH: Part = [32, 32, 1];

fn only(stage: Stage) -> Scope {
    (stage, Access::NONE)
}

type Cases = Vec<(Verdict, Vec<Step>)>;

macro_rules! cases {
    ($($verdict:ident: $($step:expr),*;)*) => { vec![$(($verdict, vec![$($step),*])),*] };
}

/// Runs every case in both generations, and reports all that go wrong.
fn judge(cases: Cases) {
    let (check, reorder) = ((variable::CHECK, "1"), (variable::REORDER, "1"));
    let mut correct = [check, reorder].map(|setting| Player::new(Gpu::with(&[setting], &[])));
    let mut careless = Player::new(Gpu::unvalidated(&[reorder], &[]));
    let mut faults = Vec::new();
    for (verdict, steps) in &cases {
        for generation in Generation::BOTH.into_iter().filter(|&it| suits(it, steps)) {
            let mut fault =
                |what: &str| faults.push(format!("{what}: {verdict:?}, {generation:?}, {steps:?}"));
            let is_right = |player: &mut Player| player.play(generation, steps) == model(steps);
            let findings = if *verdict == Clean {
                let before = correct[0].gpu.instance.journal().findings;
                if !correct.iter_mut().all(is_right) {
                    fault("wrong results");
                }
                let after = correct[0].gpu.instance.journal().findings;
                Vec::from_iter(
                    after
                        .into_iter()
                        .filter(|(key, it)| before.get(key) != Some(it))
                        .map(|it| it.1),
                )
            } else {
                match (verdict, is_right(&mut careless)) {
                    (Unordered, true) => fault("no symptom"),
                    (Stale, false) => fault("wrong results"),
                    _ => {}
                }
                // A device reports a pair of commands only once.
                let mut checked = Player::new(Gpu::unvalidated(&[check], &[]));
                checked.play(generation, steps);
                checked.gpu.finish().findings.values().cloned().collect()
            };
            let kinds = Vec::from_iter(findings.iter().map(|it| &it["kind"]));
            if kinds != vec!["hazard"; usize::from(*verdict != Clean)] {
                fault(&format!(
                    "found {:?}",
                    Vec::from_iter(findings.iter().map(|it| &it["message"]))
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    for player in correct {
        assert!(player.gpu.finish().findings.is_empty());
    }
}

/// The pair with no barrier, with only the right stages, and with the least that it needs.
fn pair(first: Op, second: Op) -> Cases {
    let (from, to) = (first.scope(), second.scope());
    let [a, b] = [first, second].map(|op| Do(op, WHOLE));
    let stages = Barrier(only(from.0), only(to.0));
    match (first.writes(), second.writes()) {
        (false, false) => cases! { Clean: a, b; },
        (false, true) => cases! { Unordered: a, b; Clean: a, stages, b; },
        (true, true) => {
            cases! { Unordered: a, b; Stale: a, stages, b; Clean: a, Barrier(from, only(to.0)), b; }
        }
        (true, false) => {
            cases! { Unordered: a, b; Stale: a, stages, b; Clean: a, Barrier(from, to), b; }
        }
    }
}

const WRITERS: [Op; 6] = [Store, StoreByAddress, StoreInAlias, CopyIn, Fill, Update];
const READERS: [Op; 5] = [Load, LoadByAddress, LoadUniform, CopyOut, Indirect];

/// Each writer with a reader, and each reader with a writer.
fn writers_and_readers() -> impl Iterator<Item = (Op, Op)> {
    WRITERS.map(|it| (it, Load)).into_iter().chain(READERS.map(|it| (Fill, it)))
}

#[test]
fn a_read_after_a_write_needs_it_visible() {
    judge(writers_and_readers().flat_map(|(write, read)| pair(write, read)).collect());
}

#[test]
fn a_write_after_a_read_needs_only_an_order_and_a_read_needs_nothing() {
    let pairs =
        writers_and_readers().flat_map(|(write, read)| [pair(read, write), pair(read, CopyOut)]);
    judge(pairs.flatten().collect());
}

#[test]
fn a_write_after_a_write_needs_it_available() {
    judge(
        WRITERS.into_iter().flat_map(|op| [pair(op, Store), pair(CopyIn, op)]).flatten().collect(),
    );
}

#[test]
fn a_barrier_counts_only_for_its_stages_and_accesses() {
    let (fill, uniform, indirect) = (Do(Fill, WHOLE), Do(LoadUniform, WHOLE), Do(Indirect, WHOLE));
    let (top, bottom) = (only(Stage::TOP_OF_PIPE), only(Stage::BOTTOM_OF_PIPE));
    let storage_write = (COMPUTE, Access::SHADER_STORAGE_WRITE);
    let storage_read = (COMPUTE, Access::SHADER_STORAGE_READ);
    let (clear, copy) =
        ((Stage::CLEAR, Access::TRANSFER_WRITE), (Stage::COPY, Access::TRANSFER_WRITE));
    judge(cases! {
        Unordered: STORE, Barrier(COPIED_IN, LOADED), LOAD;
        Unordered: STORE, Barrier(STORED, COPIED_OUT), LOAD;
        Unordered: Barrier(STORED, LOADED), STORE, LOAD, Barrier(STORED, LOADED);
        Stale: STORE, Barrier(LOADED, LOADED), LOAD;
        Stale: STORE, Barrier(STORED, STORED), LOAD;
        Stale: STORE, Barrier(only(COMPUTE), LOADED), LOAD;
        Stale: STORE, Barrier(STORED, LOADED), uniform;
        Stale: STORE, Barrier(STORED, (COMPUTE, Access::UNIFORM_READ)), LOAD;
        Clean: STORE, Barrier((ALL, Access::MEMORY_WRITE), (ALL, Access::MEMORY_READ)),
            uniform, indirect, COPY_OUT;
        // Being visible to one reader is not enough for another.
        Unordered: STORE, Barrier(STORED, LOADED), LOAD, COPY_OUT;
        // An order extends to logically earlier and later stages, but accesses do not.
        Clean: LOAD, Barrier(bottom, top), fill;
        Unordered: LOAD, Barrier(top, only(ALL)), fill;
        Unordered: LOAD, Barrier(only(ALL), bottom), fill;
        Stale: STORE, Barrier((Stage::BOTTOM_OF_PIPE, Access::MEMORY_WRITE), LOADED), LOAD;
        Stale: STORE, Barrier(STORED, Indirect.scope()), LOAD;
        Clean: indirect, Barrier(only(COMPUTE), only(TRANSFER)), fill;
        Racy: fill, Barrier(COPIED_IN, LOADED), indirect;
        // The finer flags of the second generation.
        Clean: STORE, Barrier(storage_write, storage_read), LOAD;
        Stale: STORE, Barrier(STORED, (COMPUTE, Access::SHADER_SAMPLED_READ)), LOAD;
        Clean: Do(CopyIn, WHOLE), Barrier(copy, LOADED), LOAD;
        Clean: fill, Barrier(clear, LOADED), LOAD;
        Clean: Do(Update, WHOLE), Barrier(clear, LOADED), LOAD;
        Unordered: Do(CopyIn, WHOLE), Barrier(clear, LOADED), LOAD;
        Unordered: LOAD, Barrier(only(Stage::NONE), only(ALL)), fill;
    });
}

#[test]
fn a_buffer_barrier_counts_only_for_its_range() {
    let range = |offset, size| BufferBarrier(STORED, LOADED, offset, size);
    judge(cases! {
        Clean: STORE, range(0, vk::WHOLE_SIZE), LOAD;
        Clean: STORE, range(128, vk::WHOLE_SIZE), Do(Load, HIGH);
        Clean: STORE, range(0, 128), range(128, 128), LOAD;
        Clean: Do(Store, LOW), range(0, 128), LOAD;
        Clean: Do(StoreByAddress, WHOLE), range(0, 256), Do(LoadByAddress, WHOLE);
        Stale: STORE, range(0, 252), LOAD;
        Stale: STORE, range(4, vk::WHOLE_SIZE), LOAD;
        Stale: STORE, OtherBufferBarrier(STORED, LOADED), LOAD;
        // Its order is for all memory.
        Clean: LOAD, OtherBufferBarrier(only(COMPUTE), only(COMPUTE)), STORE;
    });
}

#[test]
fn barriers_form_a_chain_where_their_stages_meet() {
    let (compute, transfer) = (only(COMPUTE), only(TRANSFER));
    judge(cases! {
        Clean: STORE, Barrier(STORED, transfer), Barrier(transfer, LOADED), LOAD;
        Clean: STORE, Barrier(STORED, compute), Barrier(compute, COPIED_OUT), COPY_OUT;
        Clean: LOAD, Barrier(compute, transfer), Barrier(transfer, compute), STORE;
        Clean: STORE, Barrier(STORED, LOADED), LOAD, Barrier(compute, transfer), Do(Fill, WHOLE);
        Unordered: STORE, Barrier(STORED, compute), Barrier(transfer, COPIED_OUT), COPY_OUT;
        Unordered: STORE, Barrier(transfer, LOADED), Barrier(STORED, transfer), LOAD;
        // What is not yet available cannot be made visible.
        Stale: STORE, Barrier(compute, LOADED), Barrier(STORED, compute), LOAD;
        // The write waits for one of the two readers.
        Unordered: LOAD, COPY_OUT, Barrier(transfer, transfer), Do(Fill, WHOLE);
        Clean: STORE, Split, Barrier(STORED, LOADED), Split, LOAD;
        Unordered: STORE, Split, LOAD;
    });
}

#[test]
fn an_event_orders_what_precedes_its_setting_and_follows_its_wait() {
    let event = |from, to| (SetEvent(from, to), WaitEvent(from, to));
    let (set, wait) = event(STORED, LOADED);
    let (set_blind, wait_blind) = event(only(COMPUTE), only(COMPUTE));
    let (set_other, wait_other) = event(COPIED_IN, LOADED);
    let (set_link, wait_link) = event(STORED, only(TRANSFER));
    judge(cases! {
        Clean: STORE, set, wait, LOAD;
        Clean: STORE, set, Queue(0), wait, LOAD;
        Clean: LOAD, set_blind, wait_blind, STORE;
        Clean: STORE, set_link, wait_link, Barrier(only(TRANSFER), LOADED), LOAD;
        Clean: STORE, Barrier(STORED, only(TRANSFER)), set_other, wait_other, LOAD;
        Unordered: set, STORE, wait, LOAD;
        Unordered: STORE, set, LOAD, wait;
        Unordered: STORE, set_other, wait_other, LOAD;
        Unordered: STORE, set, wait, COPY_OUT;
        Stale: STORE, set_blind, wait_blind, LOAD;
    });
}

#[test]
fn submissions_are_ordered_by_semaphores_barriers_and_the_hosts_waits() {
    judge(cases! {
        Unordered: STORE, Queue(0), LOAD;
        Unordered: STORE, Queue(1), LOAD;
        Clean: STORE, Queue(0), Barrier(STORED, LOADED), LOAD;
        Unordered: STORE, Barrier(STORED, LOADED), Queue(1), Barrier(STORED, LOADED), LOAD;
        Clean: STORE, SignalBinary, Queue(1), WaitBinary(COMPUTE), LOAD;
        Unordered: STORE, SignalBinary, Queue(1), WaitBinary(TRANSFER), LOAD;
        Clean: STORE, Signal(ALL), Queue(1), Wait(COMPUTE), Do(LoadUniform, WHOLE);
        Clean: STORE, Signal(COMPUTE), Queue(1), Wait(TRANSFER), COPY_OUT;
        Unordered: STORE, Signal(TRANSFER), Queue(1), Wait(ALL), LOAD;
        Clean: STORE, Signal(ALL), Queue(0), Signal(TRANSFER), Queue(1), Wait(ALL), LOAD;
        Unordered: STORE, Signal(ALL), Queue(1), LOAD;
        Unordered: Signal(ALL), Queue(0), STORE, Queue(1), Wait(ALL), LOAD;
        // A signal covers earlier submissions to its queue, and a wait covers later ones.
        Clean: STORE, Queue(0), Signal(ALL), Queue(1), Wait(ALL), Queue(1), LOAD;
        Clean: STORE, Signal(ALL), Queue(1), Wait(ALL), Signal(ALL), Queue(2), Wait(ALL), LOAD;
        Clean: STORE, Signal(ALL), Queue(1), Wait(TRANSFER), Barrier(only(TRANSFER), LOADED), LOAD;
        Clean: STORE, Host(HostWait::Fence), Queue(1), LOAD;
        Clean: STORE, Queue(0), Host(HostWait::Fence), COPY_OUT;
        Clean: STORE, Signal(ALL), Host(HostWait::Timeline), Queue(1), LOAD;
        Clean: STORE, Host(HostWait::QueueIdle), Queue(1), Do(Fill, WHOLE);
        Clean: STORE, Queue(1), Host(HostWait::DeviceIdle), LOAD;
        // The host waited for another queue, which may have let this one run too.
        Racy: STORE, Queue(1), Host(HostWait::Fence), LOAD;
    });
}

#[test]
fn only_bytes_that_are_really_shared_make_a_hazard() {
    let (even, odd, add) = ([0, 32, 2], [1, 32, 2], Do(AtomicAdd, WHOLE));
    judge(cases! {
        Clean: Do(Store, LOW), Do(Store, HIGH);
        Clean: Do(Fill, LOW), Do(StoreByAddress, HIGH);
        Clean: Do(Store, even), Do(StoreInAlias, odd);
        Clean: Do(Store, even), Do(LoadUniform, odd);
        Clean: Do(Update, [3, 61, 1]), Do(Indirect, WHOLE);
        Unordered: Do(Store, [0, 33, 1]), Do(Store, HIGH);
        Unordered: Do(Store, odd), Do(CopyOut, [63, 1, 1]);
        Clean: add, add;
        Unordered: add, LOAD;
        Unordered: Do(Fill, WHOLE), add;
        Unordered: add, STORE;
        Clean: Do(Fill, WHOLE), Barrier(COPIED_IN, AtomicAdd.scope()), add, add,
            Barrier(STORED, LOADED), LOAD;
        Stale: Do(Fill, WHOLE), Barrier(COPIED_IN, STORED), add;
    });
}

fn findings(settings: Settings, steps: &[Step], times: usize) -> Vec<serde_json::Value> {
    let mut player = Player::new(Gpu::unvalidated(settings, &[]));
    for _ in 0..times {
        player.play(Generation::Second, steps);
    }
    player.gpu.finish().findings.values().cloned().collect()
}

#[test]
fn a_hazard_is_reported_once_with_its_commands_buffer_range_and_barrier() {
    let found = findings(&[(variable::CHECK, "1")], &[Do(Store, [10, 13, 1]), COPY_OUT], 3);
    let [finding] = &found[..] else { panic!("{found:#?}") };
    assert_eq!([&finding["kind"], &finding["severity"]], ["hazard", "error"]);
    assert_eq!(finding["count"], 3);
    let text = finding.to_string();
    for part in ["Store", "vkCmdCopyBuffer", "contested"] {
        assert!(text.contains(part), "{part} in {finding:#}");
    }
    // The bytes from 40 to 91 of the buffer, whichever way their end is put.
    let has = |number| text.split(|it: char| !it.is_ascii_digit()).any(|it| it == number);
    assert!(has("40") && ["91", "92", "52"].into_iter().any(has), "{finding:#}");
    for part in ["COMPUTE_SHADER", "SHADER_", "WRITE", "TRANSFER_READ"] {
        assert!(finding["remedy"].as_str().unwrap().contains(part), "{part} in {finding:#}");
    }
}

#[test]
fn hazards_are_sought_only_under_the_checks_and_among_the_chosen_pipelines() {
    let steps = [STORE, COPY_OUT];
    assert_eq!(findings(&[], &steps, 1).len(), 0);
    for (pattern, count) in [("^Sto", 1), ("Load|pipeline-1$", 1), ("Load", 0)] {
        let settings = [(variable::CHECK, "1"), (variable::ONLY, pattern)];
        assert_eq!(findings(&settings, &steps, 1).len(), count, "{pattern}");
    }
}
