//! Dispatches, transfers, queries and command buffers.

use vk::QueryResultFlags as Results;

use crate::client::*;

/// Each dispatch appends a digit to a number, which so tells what ran and in which order.
pub fn digits(gpu: &Gpu) -> (Kernel, Buffer) {
    let number = gpu.zeros(1);
    let source = "WORDS(0, number); layout(push_constant) uniform Push { uint digit; };
        void main() { number[0] = 10 * number[0] + digit; }";
    (gpu.kernel_on(source, &[number.whole()]), number)
}

pub fn append(commands: Commands, kernel: Kernel, digit: u32) -> Commands {
    commands.bind(kernel).push(kernel, 0, &[digit]).dispatch(1)
}

#[test]
fn each_kind_of_dispatch_runs_just_its_workgroups() {
    let gpu = Gpu::new();
    let seen = gpu.zeros(512);
    let (layout, set) = gpu.storage_set(&[seen.whole()]);
    let words = compile(
        "WORDS(0, seen); void main() {
            uvec3 id = gl_GlobalInvocationID, count = gl_NumWorkGroups;
            seen[id.x + 8 * id.y + 64 * id.z] += 100 * count.x + 10 * count.y + count.z;
        }",
    );
    let info = gpu.pipeline_info(&words, gpu.layout(&[layout]));
    let kernel = gpu.kernel_from(info.flags(vk::PipelineCreateFlags::DISPATCH_BASE));
    let check = |base: [u32; 3], [x, y, z]: [u32; 3], record: &dyn Fn(Commands)| {
        let commands = gpu.record().fill(seen, 0, vk::WHOLE_SIZE, 0).then();
        record(commands.bind(Kernel { set: Some(set), ..kernel }));
        commands.run();
        let expected = (0..512).map(|at| {
            let id = [at % 8, at / 8 % 8, at / 64];
            let runs =
                (0..3).all(|axis| (base[axis]..base[axis] + [x, y, z][axis]).contains(&id[axis]));
            u32::from(runs) * (100 * x + 10 * y + z)
        });
        assert_eq!(seen.words(), Vec::from_iter(expected), "{base:?} and {x}, {y}, {z}");
    };
    let counts = gpu.zeros(4);
    for groups @ [x, y, z] in [[4, 3, 2], [1, 1, 1], [2, 0, 2]] {
        check([0; 3], groups, &|it| call!(gpu.cmd_dispatch(it.raw, x, y, z)));
        check([1, 5, 3], groups, &|it| _ = it.dispatch_base([1, 5, 3], groups));
        // The counts do not exist until the commands run.
        check([0; 3], groups, &|it| {
            _ = it.update(counts, 4, &groups).then().dispatch_indirect(counts, 4)
        });
    }
}

#[test]
fn copies_move_their_regions_at_any_alignment() {
    let gpu = Gpu::new();
    let bytes = Vec::from_iter(1..=200u8);
    let memory = gpu.memory(1024);
    let [from, to] = [256, 512].map(|offset| gpu.buffer_in(memory.part(offset, 200)));
    from.memory.write(&bytes);
    let commands = gpu.record().copy(from, to, &[[1, 3, 7], [150, 50, 50]]);
    let regions = [vk::BufferCopy2::default().src_offset(9).dst_offset(199).size(1)];
    let info = vk::CopyBufferInfo2::default()
        .src_buffer(from.handle)
        .dst_buffer(to.handle)
        .regions(&regions);
    call!(gpu.cmd_copy_buffer2(commands.raw, &info));
    commands.then().copy(to, to, &[[50, 100, 5]]).run();
    let mut expected = [0; 200];
    for [from, to, size] in [[1, 3, 7], [150, 50, 50], [9, 199, 1], [150, 100, 5]] {
        expected[to..to + size].copy_from_slice(&bytes[from..from + size]);
    }
    assert_eq!(to.memory.read::<u8>(), expected);
}

#[test]
fn a_fill_covers_whole_words_and_an_update_has_the_data_of_its_recording() {
    let gpu = Gpu::new();
    let memory = gpu.memory(32);
    let buffer = gpu.buffer_in(memory.part(0, 30));
    let mut data = vec![1, 2];
    let commands = gpu.record().update(buffer, 4, &data);
    data.fill(9);
    commands.fill(buffer, 12, 4, 0x01020304).fill(buffer, 20, vk::WHOLE_SIZE, !0).run();
    assert_eq!(memory.read::<u32>(), [0, 1, 2, 0x01020304, 0, !0, !0, 0]);
}

#[test]
fn secondary_buffers_run_in_their_place_each_time() {
    let gpu = Gpu::new();
    let (kernel, number) = digits(&gpu);
    let [two, three] = [2, 3].map(|digit| {
        append(gpu.record_at(vk::CommandBufferLevel::SECONDARY), kernel, digit).then().end()
    });
    let commands = append(gpu.record(), kernel, 1).then();
    call!(gpu.cmd_execute_commands(commands.raw, &[two, three, two]));
    append(commands, kernel, 4).run();
    assert_eq!(number.words(), [12324]);
}

#[test]
fn a_command_buffer_is_submitted_again_and_recorded_again() {
    let gpu = Gpu::new();
    let (kernel, number) = digits(&gpu);
    let raw = gpu.record().end();
    let record = |digit| append(gpu.record_in(raw).then(), kernel, digit).show_host().end();
    gpu.execute(0, &[record(1), raw]).unwrap();
    gpu.execute(1, &[raw]).unwrap();
    gpu.execute(0, &[record(2)]).unwrap();
    call!(gpu.reset_command_buffer(raw, Default::default())).unwrap();
    gpu.execute(0, &[record(3)]).unwrap();
    call!(gpu.reset_command_pool(gpu.pool, Default::default())).unwrap();
    gpu.execute(0, &[record(4)]).unwrap();
    call!(gpu.free_command_buffers(gpu.pool, &[raw, vk::CommandBuffer::null()]));
    assert_eq!(number.words(), [111234]);
}

#[test]
fn timestamps_are_available_once_written_and_their_copies_agree() {
    let gpu = Gpu::new();
    let info =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(3);
    let pool = create!(gpu, create_query_pool, destroy_query_pool, info);
    let (wide, narrow) = (gpu.buffer(&[7u64; 7]), gpu.buffer(&[7u32; 2]));
    let flags = Results::TYPE_64 | Results::WITH_AVAILABILITY;
    let commands = gpu.record();
    let raw = commands.raw;
    call!(gpu.cmd_reset_query_pool(raw, pool, 0, 3));
    call!(gpu.cmd_write_timestamp(raw, vk::PipelineStageFlags::TOP_OF_PIPE, pool, 0));
    append(commands.then(), digits(&gpu).0, 1);
    call!(gpu.cmd_write_timestamp2(raw, Stage::ALL_COMMANDS, pool, 1));
    call!(gpu.cmd_copy_query_pool_results(
        raw,
        pool,
        0,
        2,
        wide.handle,
        8,
        24,
        flags | Results::WAIT
    ));
    call!(gpu.cmd_copy_query_pool_results(raw, pool, 1, 1, narrow.handle, 0, 4, Results::WAIT));
    commands.run();

    let read = || {
        let mut results = [[7u64; 2]; 3];
        (call!(gpu.get_query_pool_results(pool, 0, &mut results, flags)), results)
    };
    // A query that is not available leaves its value alone.
    let (result, [[start, (1..)], [end, (1..)], [7, 0]]) = read() else { panic!("{:?}", read()) };
    assert_eq!(result, Err(vk::Result::NOT_READY));
    assert!(start <= end);
    let copied = wide.memory.read::<u64>();
    assert!(
        matches!(copied[..], [7, a, (1..), 7, b, (1..), 7] if [a, b] == [start, end]),
        "{copied:?}"
    );
    // A value that is too wide may wrap or saturate.
    let allowed = [[end as u32, 7], [end.try_into().unwrap_or(u32::MAX), 7]];
    assert!(allowed.iter().any(|it| narrow.words() == it));

    call!(gpu.reset_query_pool(pool, 0, 1));
    assert!(matches!(read().1, [[7, 0], [_, (1..)], [7, 0]]));
}
