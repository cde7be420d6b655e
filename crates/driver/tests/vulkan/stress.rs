//! Many threads on one device, for long enough to show races and leaks.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::client::*;

const THREADS: usize = 8;
const PHASES: u32 = 10;

/// Makes a pipeline that no other round has, runs it on two queues, and destroys all that it made.
fn round(gpu: Gpu, words: &[u32], number: u32) {
    let (data, result) = (gpu.buffer(&Vec::from_iter(0..256)), gpu.zeros(256));
    let (layout, set) = gpu.storage_set(&[data.whole()]);
    let entries = [vk::SpecializationMapEntry { constant_id: 0, offset: 0, size: 4 }];
    let bytes = number.to_le_bytes();
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&bytes);
    let mut info = gpu.pipeline_info(words, gpu.layout(&[layout]));
    info.stage = info.stage.specialization_info(&constants);
    let kernel = Kernel { set: Some(set), ..gpu.kernel_from(info) };

    let (queue, link) = (number as usize % 4, vec![(gpu.semaphore(), 0, Stage::ALL_COMMANDS)]);
    let commands = vec![gpu.record().bind(kernel).dispatch(8).then().dispatch(8).end()];
    let batch = Batch { queue, commands, signals: link.clone(), ..Batch::default() };
    gpu.submit(Generation::First, &batch).unwrap();
    let commands = vec![gpu.record().copy(data, result, &[[0, 0, 1024]]).show_host().end()];
    let batch =
        Batch { queue: 3 - queue, commands, waits: link, fence: gpu.fence(), ..Batch::default() };
    gpu.submit(Generation::Second, &batch).unwrap();
    gpu.wait(batch.fence).unwrap();
    assert_eq!(result.words(), Vec::from_iter((0..256).map(|it| 9 * it + 4 * number)));
}

/// Resident kibibytes, mappings and threads.
fn usage() -> [i64; 3] {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| {
        let rest = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    [
        field("VmRSS:"),
        fs::read_to_string("/proc/self/maps").unwrap().lines().count() as i64,
        field("Threads:"),
    ]
}

#[test]
fn eight_threads_create_submit_and_destroy_at_once() {
    let seconds = env::var("SPIRULA_TEST_SECONDS").ok().map(|text| text.parse().unwrap());
    let phase = Duration::from_secs(seconds.unwrap_or(1)) / PHASES;
    let words = compile(
        "layout(local_size_x = 32) in; layout(constant_id = 0) const uint number = 0; WORDS(0, data);
        void main() { data[ID] = 3 * data[ID] + number; }",
    );
    let (gpu, rounds) = (Gpu::new(), AtomicU32::new(0));
    let samples = Vec::from_iter((0..PHASES).map(|_| {
        let end = Instant::now() + phase;
        let work = || loop {
            let number = rounds.fetch_add(1, Relaxed);
            // Whole devices come and go too.
            round(if number % 31 == 0 { Gpu::new() } else { gpu.scope() }, &words, number);
            if Instant::now() > end {
                break;
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(work)));
        usage()
    }));
    println!("{rounds:?} rounds: {samples:?}");

    // Beside other tests these numbers would mean nothing.
    if seconds.is_some() {
        let slacks = [("memory", 16 << 10), ("mappings", 64), ("threads", 2)];
        for (index, (name, slack)) in slacks.into_iter().enumerate() {
            let after_warm_up = samples[2..].windows(2);
            let steps = after_warm_up.map(|pair| pair[1][index] - pair[0][index]);
            // One step is forgiven, since the JIT loads LLVM whenever a kernel first seems slow.
            let growth = steps.clone().sum::<i64>() - steps.max().unwrap();
            assert!(growth <= slack, "{name} kept growing, by {growth}");
        }
    }
}
