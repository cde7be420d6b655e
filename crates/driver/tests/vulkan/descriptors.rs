//! Each way in which a descriptor reaches a kernel.

use ash::{ext, khr};
use vk::{DescriptorBindingFlags as Flags, DescriptorSetLayoutCreateFlags as LayoutFlags};

use crate::client::*;

const INLINE: vk::DescriptorType = vk::DescriptorType::INLINE_UNIFORM_BLOCK;
const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
/// The largest alignment that a device may ask for.
const CELL: u32 = 256;

/// Ranges of a buffer, each filled with its own number.
fn cells<const N: usize>(gpu: &Gpu, numbers: [u32; N]) -> [vk::DescriptorBufferInfo; N] {
    let buffer = gpu.buffer(&Vec::from_iter((0..16 * CELL / 4).map(|word| word / (CELL / 4))));
    numbers.map(|number| buffer.range((number * CELL).into(), CELL.into()))
}

/// A kernel that reports what it sees. It does so through an address, which needs no descriptor.
struct Probe {
    kernel: Kernel,
    seen: Buffer,
    count: usize,
    dispatches: u64,
}

impl Probe {
    /// A block is its set, its binding, `buffer` or `uniform`, and its name. It has a `uvec4 v`.
    fn new(
        gpu: &Gpu,
        sets: &[vk::DescriptorSetLayout],
        blocks: &[(u32, u32, &str, &str)],
        values: &[&str],
    ) -> Self {
        let mut source =
            String::from("layout(push_constant) uniform Push { Pointer seen; uint one; };");
        for (index, (set, binding, kind, name)) in blocks.iter().enumerate() {
            source += &format!(
                "layout(set = {set}, binding = {binding}) {kind} B{index} {{ uvec4 v; }} {name};"
            );
        }
        let stores = values.iter().zip(0..).map(|(value, at)| format!("seen.at[{at}] = {value};"));
        source += &format!("void main() {{ {} }}", String::from_iter(stores));
        let (kernel, seen) = (gpu.kernel(&source, sets), gpu.buffer(&[u32::MAX; 64]));
        Self { kernel, seen, count: values.len(), dispatches: 0 }
    }

    fn dispatch<'a>(&mut self, commands: Commands<'a>) -> Commands<'a> {
        let address = self.seen.address + 4 * self.count as u64 * self.dispatches;
        self.dispatches += 1;
        commands.bind(self.kernel).push(self.kernel, 0, &[address, 1]).dispatch(1)
    }

    fn seen(&self) -> Vec<u32> {
        self.seen.words()[..self.count * self.dispatches as usize].into()
    }

    fn look(mut self, gpu: &Gpu, set: vk::DescriptorSet) -> Vec<u32> {
        self.dispatch(gpu.record().sets(self.kernel, 0, &[set], &[])).run();
        self.seen()
    }
}

/// An entry is a binding, an element, a count, a type, an offset and a stride.
fn template(
    gpu: &Gpu,
    info: vk::DescriptorUpdateTemplateCreateInfo,
    entries: &[(u32, u32, u32, vk::DescriptorType, usize, usize)],
) -> vk::DescriptorUpdateTemplate {
    let entries = Vec::from_iter(entries.iter().map(|it| vk::DescriptorUpdateTemplateEntry {
        dst_binding: it.0,
        dst_array_element: it.1,
        descriptor_count: it.2,
        descriptor_type: it.3,
        offset: it.4,
        stride: it.5,
    }));
    let info = info.descriptor_update_entries(&entries);
    create!(gpu, create_descriptor_update_template, destroy_descriptor_update_template, info)
}

fn copy(
    gpu: &Gpu,
    from: (vk::DescriptorSet, u32, u32),
    to: (vk::DescriptorSet, u32, u32),
    count: u32,
) {
    let copy = vk::CopyDescriptorSet::default()
        .src_set(from.0)
        .src_binding(from.1)
        .src_array_element(from.2)
        .dst_set(to.0)
        .dst_binding(to.1)
        .dst_array_element(to.2)
        .descriptor_count(count);
    call!(gpu.update_descriptor_sets(&[], &[copy]));
}

#[test]
fn dynamic_offsets_go_by_set_then_binding_then_element() {
    let gpu = Gpu::new();
    let storage = vk::DescriptorType::STORAGE_BUFFER_DYNAMIC;
    let uniform = vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC;
    // The bindings are out of order, and the kernel leaves out one that takes an offset.
    let first =
        gpu.layout_and_set(&[(5, storage, 2), (1, uniform, 1), (2, STORAGE, 1), (3, uniform, 1)]);
    let second = gpu.layout_and_set(&[(0, storage, 1)]);
    gpu.write(first.1, [5, 0], storage, &cells(&gpu, [0, 0]));
    gpu.write(first.1, [1, 0], uniform, &cells(&gpu, [0]));
    gpu.write(first.1, [2, 0], STORAGE, &cells(&gpu, [15]));
    gpu.write(first.1, [3, 0], uniform, &cells(&gpu, [0]));
    gpu.write(second.1, [0, 0], storage, &cells(&gpu, [8]));
    let blocks = [
        (0, 1, "uniform", "a"),
        (0, 2, "buffer", "b"),
        (0, 5, "buffer", "c[2]"),
        (1, 0, "buffer", "d"),
    ];
    let values = ["a.v.x", "b.v.x", "c[0].v.x", "c[1].v.x", "d.v.x"];
    let mut probe = Probe::new(&gpu, &[first.0, second.0], &blocks, &values);
    let (commands, kernel) = (gpu.record(), probe.kernel);
    probe.dispatch(commands.sets(
        kernel,
        0,
        &[first.1, second.1],
        &[1, 2, 3, 4, 5].map(|it| it * CELL),
    ));
    probe.dispatch(commands.sets(kernel, 1, &[second.1], &[CELL])).run();
    assert_eq!(probe.seen(), [1, 15, 3, 4, 13, 1, 15, 3, 4, 9]);
}

#[test]
fn a_set_stays_bound_for_another_pipeline_with_a_compatible_layout() {
    let gpu = Gpu::new();
    let [first, second] = [3, 4].map(|number| gpu.storage_set(&cells(&gpu, [number])));
    let mut short = Probe::new(&gpu, &[first.0], &[(0, 0, "buffer", "a")], &["a.v.x"]);
    let blocks = [(0, 0, "buffer", "a"), (1, 0, "buffer", "b")];
    let mut long = Probe::new(&gpu, &[first.0, second.0], &blocks, &["a.v.x", "b.v.x"]);
    let commands = short.dispatch(gpu.record().sets(short.kernel, 0, &[first.1], &[]));
    long.dispatch(commands.sets(long.kernel, 1, &[second.1], &[])).run();
    assert_eq!([short.seen(), long.seen()].concat(), [3, 3, 4]);
}

#[test]
fn arrays_may_be_unsized_partly_bound_and_of_variable_count() {
    let gpu = Gpu::new();
    let bindings = [(0, UNIFORM, 3), (1, STORAGE, 1000)];
    let flags = [Flags::PARTIALLY_BOUND, Flags::PARTIALLY_BOUND | Flags::VARIABLE_DESCRIPTOR_COUNT];
    let layout = gpu.set_layout_with(LayoutFlags::empty(), &bindings, &flags);
    // The pool needs room only for the count that is chosen.
    let set = gpu.set(layout, &[(0, UNIFORM, 3), (1, STORAGE, 6)], Some(6));
    gpu.write(set, [0, 1], UNIFORM, &cells(&gpu, [7]));
    gpu.write(set, [1, 1], STORAGE, &cells(&gpu, [8]));
    gpu.write(set, [1, 4], STORAGE, &cells(&gpu, [9, 10]));
    let blocks = [(0, 0, "uniform", "a[3]"), (0, 1, "buffer", "b[]")];
    let values = ["a[one].v.x", "b[one].v.x", "b[4 * one].v.x", "b[nonuniformEXT(ID + 5)].v.x"];
    assert_eq!(Probe::new(&gpu, &[layout], &blocks, &values).look(&gpu, set), [7, 8, 9, 10]);
    let report = gpu.finish();
    assert!(report.findings.is_empty(), "{:?}", report.findings);
}

#[test]
fn arrays_of_different_lengths_may_share_a_binding() {
    let gpu = Gpu::new();
    let (layout, set) = gpu.layout_and_set(&[(0, STORAGE, 4)]);
    gpu.write(set, [0, 0], STORAGE, &cells(&gpu, [3, 4, 5, 6]));
    let blocks = [(0, 0, "buffer", "a[1]"), (0, 0, "buffer", "b[4]")];
    assert_eq!(
        Probe::new(&gpu, &[layout], &blocks, &["a[0].v.x", "b[3].v.x"]).look(&gpu, set),
        [3, 6]
    );
}

#[test]
fn a_null_descriptor_is_empty_and_reads_as_zero() {
    let gpu = Gpu::with(&[], &[ext::robustness2::NAME]);
    let seen = gpu.buffer(&[9u32; 2]);
    let null = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
    let source = "WORDS(0, none); WORDS(1, seen);
        void main() { none[1] = 5; seen[0] = none[0]; seen[1] = none.length(); }";
    gpu.record().bind(gpu.kernel_on(source, &[null, seen.whole()])).dispatch(1).run();
    assert_eq!(seen.words(), [0, 0]);
}

#[test]
fn a_descriptor_that_was_never_written_reads_as_zero() {
    let gpu = Gpu::unvalidated(&[], &[]);
    let (layout, set) = gpu.layout_and_set(&[(0, STORAGE, 1)]);
    assert_eq!(
        Probe::new(&gpu, &[layout], &[(0, 0, "buffer", "a")], &["a.v.x"]).look(&gpu, set),
        [0]
    );
}

#[test]
fn writes_and_copies_run_on_into_the_next_binding() {
    let gpu = Gpu::new();
    // They skip a binding that is empty.
    let bindings = [(0, STORAGE, 2), (1, STORAGE, 0), (2, STORAGE, 1), (3, STORAGE, 2)];
    let (layout, set) = gpu.layout_and_set(&bindings);
    let blocks = [(0, 0, "buffer", "a[2]"), (0, 2, "buffer", "b"), (0, 3, "buffer", "c[2]")];
    let values = ["a[0].v.x", "a[1].v.x", "b.v.x", "c[0].v.x", "c[1].v.x"];
    let look = || Probe::new(&gpu, &[layout], &blocks, &values).look(&gpu, set);
    gpu.write(set, [0, 0], STORAGE, &cells(&gpu, [1]));
    gpu.write(set, [0, 1], STORAGE, &cells(&gpu, [2, 3, 4, 5]));
    assert_eq!(look(), [1, 2, 3, 4, 5]);

    let (_, other) = gpu.layout_and_set(&[(0, STORAGE, 3), (1, STORAGE, 1)]);
    gpu.write(other, [0, 0], STORAGE, &cells(&gpu, [6, 7, 8, 9]));
    copy(&gpu, (other, 0, 1), (set, 0, 1), 3);
    // A copy does not follow its source.
    gpu.write(other, [0, 1], STORAGE, &cells(&gpu, [10]));
    assert_eq!(look(), [1, 7, 8, 9, 5]);
}

#[test]
fn a_template_takes_its_data_by_offset_and_stride() {
    let gpu = Gpu::new();
    let (layout, set) =
        gpu.layout_and_set(&[(0, STORAGE, 2), (1, STORAGE, 1), (2, UNIFORM, 1), (3, INLINE, 16)]);
    #[repr(C)]
    struct Data([u32; 4], [vk::DescriptorBufferInfo; 5]);
    let data = Data([20, 21, 22, 23], cells(&gpu, [1, 2, 3, 4, 5]));
    let size = size_of::<vk::DescriptorBufferInfo>();
    let entries = [
        (0, 0, 3, STORAGE, 16, 2 * size),
        (2, 0, 1, UNIFORM, 16 + size, 0),
        (3, 8, 8, INLINE, 4, 99),
    ];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_set_layout(layout);
    let template = template(&gpu, info, &entries);
    call!(gpu.update_descriptor_set_with_template(set, template, (&raw const data).cast()));
    let blocks = [
        (0, 0, "buffer", "a[2]"),
        (0, 1, "buffer", "b"),
        (0, 2, "uniform", "c"),
        (0, 3, "uniform", "d"),
    ];
    let values = ["a[0].v.x", "a[1].v.x", "b.v.x", "c.v.x", "d.v.z", "d.v.w"];
    assert_eq!(Probe::new(&gpu, &[layout], &blocks, &values).look(&gpu, set), [1, 3, 5, 2, 21, 22]);
}

#[test]
fn pushed_descriptors_add_up_and_leave_earlier_dispatches_alone() {
    let gpu = Gpu::with(&[], &[khr::push_descriptor::NAME]);
    let pusher = khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    let ordinary = gpu.storage_set(&cells(&gpu, [9]));
    let pushed = gpu.set_layout_with(
        LayoutFlags::PUSH_DESCRIPTOR_KHR,
        &[(0, STORAGE, 2), (1, UNIFORM, 1)],
        &[],
    );
    let blocks = [(0, 0, "buffer", "a"), (1, 0, "buffer", "b[2]"), (1, 1, "uniform", "c")];
    let values = ["a.v.x", "b[0].v.x", "b[1].v.x", "c.v.x"];
    let mut probe = Probe::new(&gpu, &[ordinary.0, pushed], &blocks, &values);
    let layout = probe.kernel.layout;
    let commands = gpu.record().sets(probe.kernel, 0, &[ordinary.1], &[]);
    let push = |binding, element, kind, buffers: &[_]| {
        let write = vk::WriteDescriptorSet::default()
            .dst_binding(binding)
            .dst_array_element(element)
            .descriptor_type(kind)
            .buffer_info(buffers);
        call!(pusher.cmd_push_descriptor_set(commands.raw, COMPUTE, layout, 1, &[write]));
    };
    push(0, 0, STORAGE, &cells(&gpu, [1, 2]));
    push(1, 0, UNIFORM, &cells(&gpu, [3]));
    probe.dispatch(commands);
    push(0, 1, STORAGE, &cells(&gpu, [4]));
    probe.dispatch(commands);

    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR)
        .pipeline_bind_point(COMPUTE)
        .pipeline_layout(layout)
        .set(1);
    let template = template(&gpu, info, &[(0, 0, 1, STORAGE, 0, 0), (1, 0, 1, UNIFORM, 24, 0)]);
    let data = cells(&gpu, [5, 6]);
    let data = data.as_ptr().cast();
    call!(pusher.cmd_push_descriptor_set_with_template(commands.raw, template, layout, 1, data));
    probe.dispatch(commands).run();
    assert_eq!(probe.seen(), [9, 1, 2, 3, 9, 1, 4, 3, 9, 5, 4, 6]);
}

#[test]
fn inline_blocks_are_written_and_copied_by_the_byte() {
    let gpu = Gpu::new();
    let (layout, set) = gpu.layout_and_set(&[(0, INLINE, 16), (1, STORAGE, 1), (2, INLINE, 16)]);
    gpu.write_inline(set, [0, 0], &[1, 2, 3, 4]);
    gpu.write_inline(set, [0, 8], &[5]);
    gpu.write(set, [1, 0], STORAGE, &cells(&gpu, [6]));
    gpu.write_inline(set, [2, 0], &[7; 4]);
    copy(&gpu, (set, 0, 8), (set, 2, 4), 8);
    let blocks = [(0, 0, "uniform", "a"), (0, 1, "buffer", "b"), (0, 2, "uniform", "c")];
    let values = ["a.v.x", "a.v.y", "a.v.z", "a.v.w", "b.v.x", "c.v.x", "c.v.y", "c.v.z", "c.v.w"];
    let seen = Probe::new(&gpu, &[layout], &blocks, &values).look(&gpu, set);
    assert_eq!(seen, [1, 2, 5, 4, 6, 7, 5, 4, 7]);
}

#[test]
fn a_submission_sees_updates_that_came_after_binding() {
    let gpu = Gpu::new();
    let bindings = [(0, STORAGE, 1), (1, UNIFORM, 1), (2, INLINE, 16)];
    let flags = [Flags::UPDATE_AFTER_BIND; 3];
    let layout = gpu.set_layout_with(LayoutFlags::UPDATE_AFTER_BIND_POOL, &bindings, &flags);
    let set = gpu.set(layout, &bindings, None);
    let blocks = [(0, 0, "buffer", "a"), (0, 1, "uniform", "b"), (0, 2, "uniform", "c")];
    let mut probe = Probe::new(&gpu, &[layout], &blocks, &["a.v.x", "b.v.x", "c.v.x"]);
    let commands =
        probe.dispatch(gpu.record().sets(probe.kernel, 0, &[set], &[])).show_host().end();
    for [a, b, c] in [[1, 2, 3], [4, 5, 6]] {
        gpu.write(set, [0, 0], STORAGE, &cells(&gpu, [a]));
        gpu.write(set, [1, 0], UNIFORM, &cells(&gpu, [b]));
        gpu.write_inline(set, [2, 0], &[c; 4]);
        gpu.execute(0, &[commands]).unwrap();
        assert_eq!(probe.seen(), [a, b, c]);
    }
}

#[test]
fn a_pool_has_room_again_after_a_free_or_a_reset() {
    let gpu = Gpu::new();
    let layouts = [gpu.set_layout(&[(0, STORAGE, 1)]); 2];
    let sizes = [vk::DescriptorPoolSize { ty: STORAGE, descriptor_count: 2 }];
    let info = vk::DescriptorPoolCreateInfo::default()
        .flags(vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET)
        .max_sets(2)
        .pool_sizes(&sizes);
    let pool = create!(gpu, create_descriptor_pool, destroy_descriptor_pool, info);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    let allocate = || call!(gpu.allocate_descriptor_sets(&info)).unwrap();
    let sets = [allocate(), vec![vk::DescriptorSet::null()]].concat();
    call!(gpu.free_descriptor_sets(pool, &sets)).unwrap();
    allocate();
    call!(gpu.reset_descriptor_pool(pool, Default::default())).unwrap();
    allocate();
}
