//! Fences, semaphores and events, in the usual order of commands and in the worst.

use std::thread;
use std::time::Instant;

use crate::client::*;
use crate::commands::{append, digits};

const ALL: Stage = Stage::ALL_COMMANDS;
const TIMEOUT: Result<(), vk::Result> = Err(vk::Result::TIMEOUT);
/// Long enough for work that is wrongly let through to show.
const MOMENT: u64 = 2_000_000;

fn in_every_mode(test: impl Fn(&Gpu, Generation)) {
    for settings in [&[][..], &[(variable::CHECK, "1"), (variable::REORDER, "1")]] {
        for generation in Generation::BOTH {
            println!("{generation:?} with {settings:?}");
            let gpu = Gpu::with(settings, &[]);
            test(&gpu, generation);
            gpu.idle();
            let report = gpu.finish();
            assert!(report.findings.is_empty(), "{:#?}", report.findings);
        }
    }
}

fn step(gpu: &Gpu, kernel: Kernel, digit: u32, queue: usize) -> Batch {
    let commands = vec![append(gpu.record(), kernel, digit).show_host().end()];
    Batch { queue, commands, ..Batch::default() }
}

#[test]
fn a_fence_is_signalled_from_its_work_until_it_is_reset() {
    in_every_mode(|gpu, generation| {
        let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        let (ready, fence) = (create!(gpu, create_fence, destroy_fence, info), gpu.fence());
        let status = |fence| call!(gpu.get_fence_status(fence)).unwrap();
        assert_eq!([status(ready), status(fence)], [true, false]);
        assert_eq!(call!(gpu.wait_for_fences(&[fence, ready], false, 0)), Ok(()));
        assert_eq!(call!(gpu.wait_for_fences(&[fence, ready], true, MOMENT)), TIMEOUT);

        let (kernel, number) = digits(gpu);
        gpu.submit(generation, &Batch { fence, ..step(gpu, kernel, 1, 0) }).unwrap();
        // Polling is waiting too.
        let start = Instant::now();
        while !status(fence) {
            assert!(start.elapsed() < PATIENCE);
        }
        assert_eq!(number.words(), [1]);
        call!(gpu.reset_fences(&[fence, ready])).unwrap();
        assert_eq!([status(ready), status(fence)], [false, false]);

        // With no batch, a fence still stands for all that came before it.
        gpu.submit(generation, &step(gpu, kernel, 2, 0)).unwrap();
        gpu.on_queue(0, |queue| call!(gpu.queue_submit(queue, &[], fence))).unwrap();
        gpu.wait(fence).unwrap();
        assert_eq!(number.words(), [12]);
    });
}

#[test]
fn one_binary_semaphore_passes_work_from_queue_to_queue() {
    in_every_mode(|gpu, generation| {
        let (kernel, number) = digits(gpu);
        let semaphores = [gpu.semaphore(), gpu.semaphore()].map(|it| (it, 0, ALL));
        for (index, queue) in [3, 2, 1, 0, 3].into_iter().enumerate() {
            let waits = Vec::from_iter((index > 0).then_some(semaphores[(index + 1) % 2]));
            let signals = vec![semaphores[index % 2]];
            let batch = Batch { waits, signals, ..step(gpu, kernel, index as u32 + 1, queue) };
            gpu.submit(generation, &batch).unwrap();
        }
        gpu.on_queue(3, |queue| call!(gpu.queue_wait_idle(queue))).unwrap();
        assert_eq!(number.words(), [12345]);
    });
}

#[test]
fn a_timeline_is_waited_for_before_it_is_signalled() {
    in_every_mode(|gpu, generation| {
        let (kernel, number) = digits(gpu);
        let base = 1 << 40;
        let (timeline, fence) = (gpu.timeline(base), gpu.fence());
        for digit in [3, 2, 1] {
            // Each signal passes the value that the next step waits for.
            let value = base + 10 * u64::from(digit);
            let (waits, signals) =
                (vec![(timeline, value, ALL)], vec![(timeline, value + 15, ALL)]);
            let fence = if digit == 1 { fence } else { vk::Fence::null() };
            let batch = Batch { waits, signals, fence, ..step(gpu, kernel, digit, digit as usize) };
            gpu.submit(generation, &batch).unwrap();
        }
        // The queues that wait hold up no other.
        gpu.execute(0, &step(gpu, kernel, 9, 0).commands).unwrap();
        gpu.signal(timeline, base + 9);
        assert_eq!(call!(gpu.wait_for_fences(&[fence], true, MOMENT)), TIMEOUT);
        assert_eq!(call!(gpu.get_semaphore_counter_value(timeline)), Ok(base + 9));
        assert_eq!(number.words(), [9]);
        gpu.signal(timeline, base + 10);
        gpu.wait_until(timeline, base + 45).unwrap();
        assert_eq!(number.words(), [9123]);
    });
}

#[test]
fn the_host_waits_for_any_or_all_timelines_and_another_thread_wakes_it() {
    let gpu = Gpu::new();
    let semaphores = [gpu.timeline(5), gpu.timeline(0)];
    let all = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[4, 1]);
    assert_eq!(call!(gpu.wait_semaphores(&all.flags(vk::SemaphoreWaitFlags::ANY), 0)), Ok(()));
    assert_eq!(call!(gpu.wait_semaphores(&all, MOMENT)), TIMEOUT);
    thread::scope(|scope| {
        scope.spawn(|| {
            gpu.wait_until(semaphores[0], 6).unwrap();
            gpu.signal(semaphores[1], 1);
        });
        gpu.signal(semaphores[0], 6);
        gpu.wait_until(semaphores[1], 1).unwrap();
    });
    assert_eq!(call!(gpu.wait_semaphores(&all, 0)), Ok(()));
}

#[test]
fn the_device_sets_waits_for_and_resets_an_event() {
    in_every_mode(|gpu, generation| {
        let (kernel, number) = digits(gpu);
        let (event, full) = (gpu.event(), Dependency::full());
        let is_set = || call!(gpu.get_event_status(event)).unwrap();
        assert!(!is_set());
        let commands = append(gpu.record(), kernel, 1).set_event(generation, event, full);
        append(commands.wait_event(generation, event, full), kernel, 2).run();
        assert_eq!((number.words()[0], is_set()), (12, true));
        gpu.record().reset_event(generation, event).run();
        assert!(!is_set());
    });
}

#[test]
fn the_device_waits_for_an_event_that_the_host_set() {
    // Layer 1.4.341 takes the event for one that `vkCmdSetEvent2` set, against VUID 03839.
    let gpu = &Gpu::unvalidated(&[], &[]);
    for generation in Generation::BOTH {
        let (kernel, number) = digits(gpu);
        let event = gpu.event();
        let dependency =
            Dependency { from: (Stage::HOST, Access::HOST_WRITE), ..Dependency::full() };
        let commands = append(gpu.record().wait_event(generation, event, dependency), kernel, 2);
        number.memory.write(&[1]);
        call!(gpu.set_event(event)).unwrap();
        commands.run();
        assert_eq!(number.words(), [12]);
        call!(gpu.reset_event(event)).unwrap();
        assert_eq!(call!(gpu.get_event_status(event)), Ok(false));
    }
}
