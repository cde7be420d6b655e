//! Mistakes that a real driver might crash on.

use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use vk::Handle;

use crate::client::*;

const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;

/// `mistake` records something wrong with a buffer of 16 bytes, which has a neighbour.
fn loses_the_device(mistake: impl Fn(Commands, Buffer)) {
    for settings in [&[][..], &[(variable::CHECK, "1"), (variable::REORDER, "1")]] {
        let gpu = Gpu::unvalidated(settings, &[]);
        let memory = gpu.memory(512);
        let buffer = gpu.buffer_in(memory.part(0, 16));
        // Work and a thread that wait for what will now never come.
        let (never, fence) = (gpu.timeline(0), gpu.fence());
        let waits = vec![(never, 1, Stage::ALL_COMMANDS)];
        gpu.submit(Generation::Second, &Batch { queue: 1, waits, fence, ..Batch::default() })
            .unwrap();
        let has_returned = |result| matches!(result, Ok(()) | Err(LOST));
        thread::scope(|scope| {
            let waiter = scope.spawn(|| gpu.wait_until(never, 1));
            let commands = gpu.record();
            mistake(commands, buffer);
            assert_eq!(commands.try_run(), Err(LOST));
            assert!(has_returned(waiter.join().unwrap()));
        });
        assert!(has_returned(gpu.wait(fence)));
        assert!(has_returned(gpu.on_queue(1, |queue| call!(gpu.queue_wait_idle(queue)))));
        assert!(has_returned(call!(gpu.device_wait_idle())));
        assert_eq!(gpu.execute(2, &[]), Err(LOST));
        assert_eq!(memory.read::<u32>()[4..], [0; 124]);
        assert_eq!(gpu.finish().losses.len(), 1);
    }
}

#[test]
fn a_null_handle_loses_the_device() {
    loses_the_device(|it, buffer| {
        _ = it.fill(Buffer { handle: vk::Buffer::null(), ..buffer }, 0, 4, 1)
    });
    loses_the_device(|it, _| {
        it.bind(Kernel { pipeline: vk::Pipeline::null(), layout: it.gpu.layout(&[]), set: None })
            .dispatch(1);
    });
    loses_the_device(|it, _| {
        _ = it.set_event(Generation::First, vk::Event::null(), Dependency::full())
    });
}

#[test]
fn a_transfer_past_the_end_of_a_buffer_loses_the_device() {
    for region in [[0, 0, 20], [0, 16, 4], [60, 0, 8], [0, u64::MAX - 3, 8]] {
        loses_the_device(|it, buffer| _ = it.copy(it.gpu.buffer(&[1; 16]), buffer, &[region]));
    }
    loses_the_device(|it, buffer| _ = it.fill(buffer, 8, 12, 1));
    loses_the_device(|it, buffer| _ = it.update(buffer, 12, &[1, 1]));
}

#[test]
fn a_copy_in_freed_memory_loses_the_device() {
    for is_freed_first in [true, false] {
        loses_the_device(|it, buffer| {
            let owner = it.gpu.scope();
            let freed = it.gpu.buffer_in(owner.memory(16));
            let _kept_while_recording = (!is_freed_first).then_some(owner);
            it.copy(buffer, freed, &[[0, 0, 16]]);
        });
    }
}

#[test]
fn a_set_that_the_layout_lacks_loses_the_device() {
    for number in [1, u32::MAX] {
        loses_the_device(|it, buffer| {
            let kernel = it.gpu.kernel_on("void main() {}", &[buffer.whole()]);
            it.sets(kernel, number, kernel.set.as_slice(), &[]);
        });
    }
}

fn timestamps(count: u32) -> vk::QueryPoolCreateInfo<'static> {
    vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(count)
}

#[test]
fn a_query_past_the_end_of_its_pool_loses_the_device() {
    let pool = |gpu: &Gpu| create!(gpu, create_query_pool, destroy_query_pool, timestamps(2));
    loses_the_device(|Commands { gpu, raw }, _| {
        let pool = pool(gpu);
        call!(gpu.cmd_write_timestamp2(raw, Stage::ALL_COMMANDS, pool, 2));
    });
    loses_the_device(|Commands { gpu, raw }, buffer| {
        let (pool, flags) = (pool(gpu), vk::QueryResultFlags::empty());
        call!(gpu.cmd_copy_query_pool_results(raw, pool, 0, u32::MAX, buffer.handle, 0, 0, flags));
    });
}

#[test]
fn a_query_pool_past_the_limit_is_refused_and_the_device_goes_on() {
    let gpu = Gpu::unvalidated(&[], &[]);
    let made = call!(gpu.create_query_pool(&timestamps(u32::MAX), None));
    assert_eq!(made, Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    gpu.record().run();
}

#[test]
fn an_invalid_module_makes_no_pipeline_and_the_device_goes_on() {
    let gpu = Gpu::unvalidated(&[], &[]);
    let (valid, layout) = (compile("void main() {}"), gpu.layout(&[]));
    let unknown_opcode = [&valid[..], &[1 << 16 | 0xfff0]].concat();
    let too_wide = compile("layout(local_size_x = 1024, local_size_y = 2) in; void main() {}");
    let good = gpu.pipeline_info(&valid, layout);
    let bad =
        [&valid[..valid.len() - 1], &valid[..5], &[0xdead_beef; 8], &unknown_opcode, &too_wide]
            .map(|words| gpu.pipeline_info(words, layout));
    for bad in bad.into_iter().chain([good.stage(good.stage.name(c"absent"))]) {
        let (pipelines, result) = gpu.pipelines(vk::PipelineCache::null(), &[bad, good]);
        assert!(result.as_raw() < 0 && result != LOST, "{result}");
        assert_eq!([pipelines[0].is_null(), pipelines[1].is_null()], [true, false]);
    }
    gpu.record().bind(gpu.kernel_from(good)).dispatch(1).run();
    assert!(gpu.finish().losses.is_empty());
}

#[test]
fn a_device_is_destroyed_while_an_endless_kernel_runs() {
    let gpu = Gpu::unvalidated(&[], &[]);
    let flags = gpu.zeros(2);
    let source = "layout(binding = 0) buffer Flags { uint started, stop; };
        void main() { do atomicOr(started, 1); while (atomicOr(stop, 0) == 0); }";
    let commands =
        vec![gpu.record().bind(gpu.kernel_on(source, &[flags.whole()])).dispatch(4).end()];
    gpu.submit(Generation::First, &Batch { commands, ..Batch::default() }).unwrap();
    let start = Instant::now();
    while flags.words()[0] == 0 {
        assert!(start.elapsed() < PATIENCE, "the kernel never started");
        thread::yield_now();
    }
    gpu.disown();
    let (done, is_done) = mpsc::channel();
    thread::spawn(move || {
        drop(gpu);
        done.send(())
    });
    is_done.recv_timeout(PATIENCE).expect("vkDestroyDevice returns");
}
