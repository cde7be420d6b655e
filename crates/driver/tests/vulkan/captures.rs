//! Dispatches that are saved as jobs.

use std::fs;
use std::path::Path;

use spirula_interp::Interpreter;
use spirula_job::Job;
use spirula_runtime::{Control, Engine};

use crate::client::*;
use crate::commands::{append, digits};
use crate::tensors;

const CAPTURE: (&str, &str) = (variable::CAPTURE, "captures");

/// Runs a capture, which must meet its own expectations and leave `result` in a buffer that has one.
fn replay(folder: &str, result: &[u32]) {
    let job = Job::read(&Path::new(folder).join("job.toml")).unwrap();
    let bytes = fs::read(&job.kernel.as_ref().unwrap().value).unwrap();
    let spirv = spirula_spirv::Module::from_bytes("kernel", &bytes).unwrap();
    let module = spirula_ir::Module::import(&spirv).unwrap();
    let reflection = job.reflect(&module).unwrap();
    let kernel = spirula_runtime::Kernel { module, spirv: None };
    let choices = job.specialization(&reflection).unwrap();
    let pipeline = Interpreter::new(None).unwrap().compile(&kernel, &choices).unwrap();
    let mut loaded = job.load(&reflection).unwrap();
    pipeline.run(&loaded.dispatch().unwrap(), &Control::default()).unwrap();

    let result: &[u8] = bytemuck::cast_slice(result);
    let mut has_result = false;
    for buffer in &loaded.buffers {
        if let Some(comparison) = buffer.compare().unwrap() {
            assert_eq!(comparison.mismatches, 0, "{comparison:?}");
            has_result |= buffer.contents.bytes.windows(result.len()).any(|it| it == result);
        }
    }
    assert!(has_result, "{loaded:?}");
}

/// The device's dispatches gave `results`, and so do their captures.
fn replay_all(gpu: Gpu, results: &[&[u32]]) {
    let report = gpu.finish();
    assert_eq!(report.captures.len(), results.len(), "{:?}", report.captures);
    report.captures.iter().zip(results).for_each(|(folder, result)| replay(folder, result));
}

#[test]
fn a_capture_has_the_constants_the_subgroup_size_and_the_base_group() {
    let gpu = Gpu::with(&[CAPTURE, (variable::SUBGROUP_SIZE, "8")], &[]);
    let data = gpu.buffer(&[1, 2, 3, 4]);
    let (layout, set) = gpu.storage_set(&[data.whole()]);
    let words = compile(
        "WORDS(0, data); layout(constant_id = 3) const int scale = 1;
        layout(push_constant) uniform Push { layout(offset = 8) uint bias; };
        void main() { data[ID] = data[ID] * -scale + bias + gl_SubgroupSize; }",
    );
    let (entries, scale) = (
        [vk::SpecializationMapEntry { constant_id: 3, offset: 0, size: 4 }],
        (-100i32).to_le_bytes(),
    );
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&scale);
    let mut info = gpu.pipeline_info(&words, gpu.layout(&[layout]));
    info.stage = info.stage.specialization_info(&constants);
    let kernel = gpu.kernel_from(info.flags(vk::PipelineCreateFlags::DISPATCH_BASE));
    let commands = gpu.record().bind(Kernel { set: Some(set), ..kernel }).push(kernel, 8, &[50]);
    commands.dispatch_base([1, 0, 0], [2, 1, 1]).run();
    assert_eq!(data.words(), [1, 258, 358, 4]);
    replay_all(gpu, &[&[1, 258, 358, 4]]);
}

#[test]
fn views_that_overlap_still_do_in_a_capture() {
    let gpu = Gpu::with(&[CAPTURE], &[]);
    let data = gpu.buffer(&Vec::from_iter(0..256));
    let alias = gpu.buffer_in(data.memory.part(512, 256));
    let source =
        "WORDS(0, a); WORDS(1, b); void main() { a[64] += 1000; b[1] += 2000; a[66] = b[3]; }";
    gpu.record()
        .bind(gpu.kernel_on(source, &[data.range(256, 512), alias.whole()]))
        .dispatch(1)
        .run();
    let result = [127, 1128, 2129, 131, 131];
    assert_eq!(data.words()[127..132], result);
    replay_all(gpu, &[&result]);
}

#[test]
fn a_capture_has_the_allocations_that_addresses_lead_to() {
    let gpu = Gpu::with(&[CAPTURE], &[]);
    let (_untouched, from) = (gpu.zeros(4), gpu.buffer(&[5, 6, 7]));
    let to = gpu.buffer_in(gpu.memory(512).part(256, 8));
    let table = gpu.buffer(&[from.address + 4]);
    let source = "layout(binding = 0) buffer Table { Pointer from; };
        layout(push_constant) uniform Push { Pointer to; };
        void main() { to.at[ID] += 11 * from.at[ID]; }";
    let kernel = gpu.kernel_on(source, &[table.whole()]);
    gpu.record().bind(kernel).push(kernel, 0, &[to.address]).dispatch(2).run();
    assert_eq!(to.words(), [66, 77]);
    replay_all(gpu, &[&[66, 77]]);
}

#[test]
fn a_capture_has_tensors_with_their_shapes() {
    let gpu = Gpu::with(&[CAPTURE], &[newer::TENSORS]);
    let (from, to) = (gpu.tensor(&[2, 3], true), gpu.tensor(&[3, 2], true));
    from.memory.write(&tensors::INPUT);
    gpu.record().bind(tensors::transpose(&gpu, from, to)).dispatch(1).run();
    replay_all(gpu, &[&tensors::TRANSPOSED]);
}

#[test]
fn a_capture_has_inline_blocks_arrays_and_indirect_counts() {
    let gpu = Gpu::with(&[CAPTURE], &[]);
    let (layout, set) =
        gpu.layout_and_set(&[(0, vk::DescriptorType::INLINE_UNIFORM_BLOCK, 16), (1, STORAGE, 2)]);
    gpu.write_inline(set, [0, 0], &[1, 2, 3, 4]);
    gpu.write(set, [1, 0], STORAGE, &[gpu.buffer(&[10, 20, 30, 40]).whole(), gpu.zeros(4).whole()]);
    let source = "layout(binding = 0) uniform Inline { uvec4 v; };
        layout(binding = 1) buffer Data { uint at[]; } data[2];
        void main() { data[1].at[ID] = data[0].at[ID] + v[ID]; }";
    let kernel = Kernel { set: Some(set), ..gpu.kernel(source, &[layout]) };
    gpu.record().bind(kernel).dispatch_indirect(gpu.buffer(&[3, 1, 1]), 0).run();
    replay_all(gpu, &[&[11, 22, 33, 0]]);
}

#[test]
fn the_settings_choose_which_dispatches_are_captured() {
    let cases: [(Settings, &[&[u32]]); 4] = [
        (&[CAPTURE], &[&[1], &[123]]),
        (&[CAPTURE, (variable::DISPATCHES, "2,4-5")], &[&[12], &[1234]]),
        (&[CAPTURE, (variable::ONLY, "second")], &[&[123]]),
        // Under the checks it takes a finding.
        (&[CAPTURE, (variable::CHECK, "1")], &[]),
    ];
    for (settings, results) in cases {
        let gpu = Gpu::with(settings, &[]);
        let first = digits(&gpu).0;
        let second = Kernel { set: first.set, ..digits(&gpu).0 };
        gpu.name(second.pipeline, c"second");
        let commands = gpu.record();
        for (digit, kernel) in (1..).zip([first, first, second, first]) {
            append(commands, kernel, digit).then();
        }
        commands.run();
        replay_all(gpu, results);
    }
}

#[test]
fn under_the_checks_the_dispatch_with_a_new_finding_is_captured() {
    let gpu = Gpu::unvalidated(&[CAPTURE, (variable::CHECK, "1")], &[]);
    let data = gpu.zeros(2);
    let kernel = gpu.kernel_on("WORDS(0, data); void main() { data[ID] += 1; }", &[data.whole()]);
    gpu.record().bind(kernel).dispatch(1).then().dispatch(3).then().dispatch(3).run();
    replay_all(gpu, &[&[2, 1]]);
}
