//! Allocations, the buffers in them, and their addresses.

use crate::client::*;

#[test]
fn requirements_are_the_same_however_they_are_asked_for() {
    let gpu = Gpu::new();
    let limits = gpu.instance.properties().limits;
    for size in [1, 100, 4097] {
        let info = Buffer::info(size);
        let buffer = create!(gpu, create_buffer, destroy_buffer, info);
        let needs = call!(gpu.get_buffer_memory_requirements(buffer));
        assert!(needs.size >= size && needs.alignment.is_power_of_two());
        assert!(needs.alignment >= limits.min_storage_buffer_offset_alignment);
        assert!(needs.alignment >= limits.min_uniform_buffer_offset_alignment);

        let [mut second, mut ahead] = [vk::MemoryRequirements2::default(); 2];
        let of_buffer = vk::BufferMemoryRequirementsInfo2::default().buffer(buffer);
        call!(gpu.get_buffer_memory_requirements2(&of_buffer, &mut second));
        let of_info = vk::DeviceBufferMemoryRequirements::default().create_info(&info);
        call!(gpu.get_device_buffer_memory_requirements(&of_info, &mut ahead));
        for it in [second.memory_requirements, ahead.memory_requirements] {
            assert_eq!(
                (it.size, it.alignment, it.memory_type_bits),
                (needs.size, needs.alignment, 1)
            );
        }
    }
}

#[test]
fn memory_keeps_its_contents_between_mappings() {
    let gpu = Gpu::new();
    let memory = gpu.memory(1024);
    memory.write(&Vec::from_iter(0..256u32));
    call!(gpu.unmap_memory(memory.handle));
    let start = call!(gpu.map_memory(memory.handle, 260, 4, Default::default())).unwrap();
    let alignment = gpu.instance.properties().limits.min_memory_map_alignment;
    assert_eq!((start as usize - 260) % alignment, 0);
    assert_eq!(call!(start.cast::<u32>().read()), 65);
}

#[test]
fn buffers_in_one_allocation_keep_to_their_parts_and_aliases_share_theirs() {
    let gpu = Gpu::new();
    let memory = gpu.memory(1024);
    let [low, high, both] =
        [(256, 256), (512, 256), (256, 512)].map(|(at, size)| gpu.buffer_in(memory.part(at, size)));
    let sums = gpu.zeros(64);
    let write =
        "WORDS(0, low); WORDS(1, high); void main() { low[ID] = ID; high[ID] = 1000 * ID; }";
    let write = gpu.kernel_on(write, &[low.whole(), high.whole()]);
    let add =
        "WORDS(0, both); WORDS(1, sums); void main() { sums[ID] = both[ID] + both[ID + 64]; }";
    let add = gpu.kernel_on(add, &[both.whole(), sums.whole()]);
    gpu.record().bind(write).dispatch(64).then().bind(add).dispatch(64).run();
    assert_eq!(sums.words(), Vec::from_iter((0..64).map(|i| 1001 * i)));
    let expected = [0, 1, 1000, 0].into_iter().flat_map(|step| (0..64).map(move |i| step * i));
    assert_eq!(memory.read::<u32>(), Vec::from_iter(expected));
}

#[test]
fn accesses_past_a_descriptors_range_read_zero_and_write_nothing() {
    let gpu = Gpu::with(&[], &[ash::ext::robustness2::NAME]);
    let (data, seen) = (gpu.buffer(&[7u32; 256]), gpu.zeros(128));
    let source = "WORDS(0, data); WORDS(1, seen);
        void main() { seen[ID] = data[ID]; data[ID] = data.length(); }";
    let kernel = gpu.kernel_on(source, &[data.range(256, 256), seen.whole()]);
    gpu.record().bind(kernel).dispatch(128).run();
    assert_eq!(seen.words(), [[7; 64], [0; 64]].concat());
    assert_eq!(data.words(), [[7; 64], [64; 64], [7; 64], [7; 64]].concat());
}

#[test]
fn a_kernel_follows_addresses_that_are_stored_in_buffers() {
    let source = "
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint64_t value; };
        layout(push_constant) uniform Push { Node first; };
        void main() {
            uint64_t sum = 0;
            for (Node it = first; uint64_t(it) != 0; it = it.next) it.value = sum += it.value;
        }";
    for settings in [&[][..], &[(variable::CHECK, "1")]] {
        let gpu = Gpu::with(settings, &[]);
        let shared = gpu.memory(1024);
        let [a, c] = [256, 768].map(|offset| gpu.buffer_in(shared.part(offset, 32)));
        let b = gpu.zeros(8);
        // The list enters `b` in its middle.
        a.memory.write(&[b.address + 16, 1]);
        b.memory.write(&[0, 0, c.address, 20]);
        c.memory.write(&[0u64, 300]);
        let kernel = gpu.kernel(source, &[]);
        gpu.record().bind(kernel).push(kernel, 0, &[a.address]).dispatch(1).run();
        assert_eq!([a.words()[2], b.words()[6], c.words()[2]], [1, 21, 321]);
        assert!(gpu.finish().findings.is_empty());
    }
}

#[test]
fn addresses_stay_right_as_allocations_come_and_go() {
    let gpu = Gpu::new();
    let source = "layout(push_constant) uniform Push { Pointer p; }; void main() { p.at[1] += 5; }";
    let kernel = gpu.kernel(source, &[]);
    let mut kept = Vec::new();
    for round in 0..20 {
        let scope = gpu.scope();
        let brief = scope.buffer(&[0, round]);
        kept.push(gpu.zeros(2));
        let commands = scope.record().bind(kernel);
        for buffer in kept.iter().chain([&brief]) {
            commands.push(kernel, 0, &[buffer.address]).dispatch(1);
        }
        commands.run();
        assert_eq!(brief.words(), [0, round + 5]);
    }
    assert!(kept.iter().map(|it| it.words()[1]).eq((1..=20).rev().map(|rounds| 5 * rounds)));
}
