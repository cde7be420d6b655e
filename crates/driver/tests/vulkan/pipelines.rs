//! What goes into a pipeline, and the data that objects carry.

use vk::{Handle, PipelineCreateFlags as Flags};

use crate::client::*;

#[test]
fn push_constants_are_set_in_parts_and_outlast_a_pipeline() {
    let gpu = Gpu::new();
    let seen = gpu.zeros(9);
    let source = "WORDS(0, seen);
        layout(push_constant) uniform Push { uint at, a, b; layout(offset = 124) uint last; };
        void main() { seen[at] = a; seen[at + 1] = b; seen[at + 2] = last; }";
    let [one, other] = [(); 2].map(|()| gpu.kernel_on(source, &[seen.whole()]));
    let commands =
        gpu.record().push(one, 12, &[9; 29]).bind(one).push(one, 0, &[0, 1, 2]).dispatch(1);
    commands.push(one, 0, &[3]).push(one, 8, &[4]).dispatch(1);
    commands.bind(other).push(other, 0, &[6]).push(other, 124, &[5]).dispatch(1).run();
    assert_eq!(seen.words(), [1, 2, 9, 1, 4, 9, 1, 4, 5]);
}

#[test]
fn constants_of_every_width_are_specialized() {
    let source = "layout(local_size_x_id = 9) in;
        layout(binding = 0) buffer Seen { int64_t seen[]; };
        layout(constant_id = 0) const int8_t a = int8_t(1);
        layout(constant_id = 1) const uint8_t b = uint8_t(1);
        layout(constant_id = 2) const int16_t c = 1s;
        layout(constant_id = 3) const int d = 1;
        layout(constant_id = 4) const int64_t e = 1l;
        layout(constant_id = 5) const bool f = false;
        layout(constant_id = 6) const float g = 1.0;
        layout(constant_id = 7) const double h = 1.0lf;
        layout(constant_id = 8) const float16_t i = 1.0hf;
        layout(constant_id = 10) const int unchanged = 77;
        void main() {
            int64_t all[] = { int64_t(a), int64_t(b), int64_t(c), int64_t(d), e, int64_t(f),
                int64_t(g * 4), int64_t(h * 4), int64_t(float(i) * 4), int64_t(gl_WorkGroupSize.x),
                int64_t(unchanged) };
            seen[ID] = all[ID];
        }";
    let values: [(u32, &[u8]); 11] = [
        (0, &(-5i8).to_le_bytes()),
        (2, &(-300i16).to_le_bytes()),
        (3, &(-70_000i32).to_le_bytes()),
        (4, &(-1i64 << 40).to_le_bytes()),
        (1, &[200]),
        (5, &vk::TRUE.to_le_bytes()),
        (6, &2.25f32.to_le_bytes()),
        (7, &(1e10f64 + 0.25).to_le_bytes()),
        (8, &0xc100u16.to_le_bytes()),
        (9, &11u32.to_le_bytes()),
        // An id that the module lacks has no effect.
        (99, &[0; 4]),
    ];
    let mut data = Vec::new();
    let entries = values.map(|(constant_id, bytes)| {
        let offset = data.len() as u32;
        data.extend_from_slice(bytes);
        vk::SpecializationMapEntry { constant_id, offset, size: bytes.len() }
    });
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
    let gpu = Gpu::new();
    let seen = gpu.zeros(22);
    let (layout, set) = gpu.storage_set(&[seen.whole()]);
    let mut info = gpu.pipeline_info(&compile(source), gpu.layout(&[layout]));
    info.stage = info.stage.specialization_info(&constants);
    gpu.record().bind(Kernel { set: Some(set), ..gpu.kernel_from(info) }).dispatch(1).run();
    let expected = [-5, 200, -300, -70_000, -1 << 40, 1, 9, 40_000_000_001, -10, 11, 77];
    assert_eq!(seen.memory.read::<i64>(), expected);
}

#[test]
fn subgroups_have_the_required_size_or_else_that_of_the_settings() {
    let words = compile(
        "layout(local_size_x = 128) in; WORDS(0, seen);
        void main() { seen[ID] = 1000 * gl_SubgroupSize + subgroupAdd(1); }",
    );
    let cases: [(Settings, u32, &[u32]); 3] = [
        (&[], 32, &[4, 8, 16, 64, 128]),
        (&[(variable::PROFILE, "amd")], 64, &[32]),
        (&[(variable::SUBGROUP_SIZE, "8")], 8, &[16]),
    ];
    for (settings, usual, sizes) in cases {
        let gpu = Gpu::with(settings, &[]);
        let seen = gpu.zeros(128);
        let (layout, set) = gpu.storage_set(&[seen.whole()]);
        for size in sizes.iter().copied().map(Some).chain([None]) {
            let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
            let mut info = gpu.pipeline_info(&words, gpu.layout(&[layout]));
            if let Some(size) = size {
                required.required_subgroup_size = size;
                info.stage = info.stage.push_next(&mut required);
            }
            gpu.record().bind(Kernel { set: Some(set), ..gpu.kernel_from(info) }).dispatch(1).run();
            assert_eq!(seen.words(), [1001 * size.unwrap_or(usual); 128]);
        }
    }
}

#[test]
fn a_cache_has_the_devices_header_and_takes_any_data() {
    let gpu = Gpu::with(&[(variable::PROFILE, "nvidia")], &[]);
    let cache = |data: &[u8]| {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        create!(gpu, create_pipeline_cache, destroy_pipeline_cache, info)
    };
    let info = gpu.pipeline_info(&compile("void main() {}"), gpu.layout(&[]));
    let first = cache(&[]);
    assert_eq!(gpu.pipelines(first, &[info]).1, vk::Result::SUCCESS);
    let data = call!(gpu.get_pipeline_cache_data(first)).unwrap();
    let device = gpu.instance.properties();
    let header = [32, 1, device.vendor_id, device.device_id].map(u32::to_le_bytes).concat();
    assert_eq!(data, [&header[..], &device.pipeline_cache_uuid].concat());

    let (mut size, mut short) = (31, [0u8; 31]);
    let get = gpu.fp_v1_0().get_pipeline_cache_data;
    let result = call!(get(gpu.handle(), first, &mut size, short.as_mut_ptr().cast()));
    assert_eq!((result, size), (vk::Result::INCOMPLETE, 0));

    let others = [cache(&data), cache(&[&data[..16], &[0xee; 50]].concat())];
    call!(gpu.merge_pipeline_caches(first, &others)).unwrap();
    assert_eq!(gpu.pipelines(others[1], &[info]).1, vk::Result::SUCCESS);
}

#[test]
fn a_pipeline_that_may_not_be_compiled_is_null_and_may_end_the_batch() {
    let gpu = Gpu::new();
    let [known, new] = [1, 2].map(|size| {
        let words = compile(&format!("layout(local_size_x = {size}) in; void main() {{}}"));
        gpu.pipeline_info(&words, gpu.layout(&[]))
    });
    let refuses = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED;
    for (flags, made) in [
        (refuses, [true, false, true]),
        (refuses | Flags::EARLY_RETURN_ON_FAILURE, [true, false, false]),
    ] {
        let (pipelines, result) =
            gpu.pipelines(Default::default(), &[known, new.flags(flags), known]);
        assert_eq!(result, vk::Result::PIPELINE_COMPILE_REQUIRED);
        assert_eq!(Vec::from_iter(pipelines.iter().map(|it| !it.is_null())), made);
    }
}

#[test]
fn a_pipeline_gives_feedback_and_outlives_its_module_and_layout() {
    let gpu = Gpu::new();
    let seen = gpu.zeros(1);
    let (layout, set) = gpu.storage_set(&[seen.whole()]);
    let brief = gpu.scope();
    let mut whole = vk::PipelineCreationFeedback::default();
    let mut feedback =
        vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut whole);
    let words = compile("WORDS(0, seen); void main() { seen[0] = 5; }");
    let info = brief.pipeline_info(&words, brief.layout(&[brief.set_layout(&[(0, STORAGE, 1)])]));
    let pipeline = gpu.kernel_from(info.push_next(&mut feedback)).pipeline;
    drop(brief);
    assert!(whole.flags.contains(vk::PipelineCreationFeedbackFlags::VALID));
    gpu.record()
        .bind(Kernel { pipeline, layout: gpu.layout(&[layout]), set: Some(set) })
        .dispatch(1)
        .run();
    assert_eq!(seen.words(), [5]);
}

#[test]
fn private_data_belongs_to_one_slot_and_one_object() {
    let gpu = Gpu::new();
    let [slot, other] = [(); 2].map(|()| {
        create!(gpu, create_private_data_slot, destroy_private_data_slot, Default::default())
    });
    let [a, b] = [gpu.fence(), gpu.fence()];
    call!(gpu.set_private_data(a, slot, 1)).unwrap();
    call!(gpu.set_private_data(a, slot, u64::MAX)).unwrap();
    call!(gpu.set_private_data(gpu.handle(), slot, 3)).unwrap();
    let get = |fence, slot| call!(gpu.get_private_data::<vk::Fence>(fence, slot));
    assert_eq!([get(a, slot), get(a, other), get(b, slot)], [u64::MAX, 0, 0]);
    assert_eq!(call!(gpu.get_private_data(gpu.handle(), slot)), 3);
    // A new object may have the handle of an old one, but not its data.
    for _ in 0..20 {
        let fence = call!(gpu.create_fence(&Default::default(), None)).unwrap();
        assert_eq!(get(fence, slot), 0);
        call!(gpu.set_private_data(fence, slot, 4)).unwrap();
        call!(gpu.destroy_fence(fence, None));
    }
}
