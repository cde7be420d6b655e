//! The sizes and counts that a device limits.

use std::collections::BTreeMap;
use std::fmt::Display;

use spirula_base::Place;
use spirula_ir::Layouts;
use spirula_runtime::{Binding, Dispatch, Finding, FindingKind, View};
use spirula_spirv::StorageClass;

use super::Fitting;

const AXES: [char; 3] = ['x', 'y', 'z'];

/// Gathers the limits that are passed.
struct Tally<'a> {
    fitting: &'a Fitting<'a>,
    findings: Vec<Finding>,
}

/// A limit's name in Vulkan, and its value if the profile has one.
type Limit = (&'static str, Option<u32>);

impl Tally<'_> {
    fn within(
        &mut self,
        (name, most): Limit,
        (amount, unit): (u64, impl Display),
        place: impl FnOnce() -> Option<Place>,
        remedy: &str,
    ) {
        if let Some(most) = most.filter(|&most| amount > most.into()) {
            let message = format!("{amount} {unit}, but {} allows {most}", self.fitting.device());
            self.add(name, message, place(), remedy);
        }
    }

    fn add(&mut self, limit: &str, message: String, place: Option<Place>, remedy: &str) {
        self.findings.push(Finding {
            place: place.or_else(|| self.fitting.module.file()),
            notes: vec![format!("the limit is {limit}")],
            ..Finding::new(FindingKind::Limit, message, remedy)
        });
    }
}

impl Fitting<'_> {
    pub(super) fn kernel_limits(&self) -> Vec<Finding> {
        let (limits, context) = (&self.profile.limits, &self.module.context);
        let mut tally = Tally { fitting: self, findings: Vec::new() };
        let (place, smaller) = (|| self.workgroup_size_place(), "use a smaller workgroup");
        tally.within(
            ("maxComputeWorkGroupInvocations", limits.max_compute_work_group_invocations),
            (self.invocations(), "invocations in a workgroup"),
            place,
            smaller,
        );
        if tally.findings.is_empty() {
            for (axis, name) in AXES.into_iter().enumerate() {
                tally.within(
                    (
                        "maxComputeWorkGroupSize",
                        limits.max_compute_work_group_size.map(|it| it[axis]),
                    ),
                    (self.workgroup_size[axis].into(), format!("invocations along {name}")),
                    place,
                    "give the workgroup another shape",
                );
            }
            tally.within(
                (
                    "maxComputeWorkgroupSubgroups",
                    limits.max_compute_workgroup_subgroups.filter(|_| self.requires_size),
                ),
                (
                    self.invocations().div_ceil(self.subgroup_size.into()),
                    "subgroups in a workgroup",
                ),
                place,
                smaller,
            );
        }

        let layouts = Layouts::new(&context.types);
        let largest = context.globals.ids().max_by_key(|&it| context.shared_bytes(&layouts, [it]));
        tally.within(
            ("maxComputeSharedMemorySize", limits.max_compute_shared_memory_size),
            (context.shared_bytes(&layouts, context.globals.ids()), "bytes of shared memory"),
            || context.globals[largest?].location.place(&context.sources),
            "use smaller tiles on this device",
        );
        let (push_size, push_place) = self.interface.push.clone().unwrap_or_default();
        tally.within(
            ("maxPushConstantsSize", limits.max_push_constants_size),
            (push_size, "bytes of push constants"),
            || push_place,
            "move some of them into a uniform buffer",
        );
        tally.findings
    }

    pub(super) fn dispatch_limits(&self, dispatch: &Dispatch) -> Vec<Finding> {
        let limits = &self.profile.limits;
        let mut tally = Tally { fitting: self, findings: Vec::new() };
        for (axis, name) in AXES.into_iter().enumerate() {
            tally.within(
                (
                    "maxComputeWorkGroupCount",
                    limits.max_compute_work_group_count.map(|it| it[axis]),
                ),
                (dispatch.end()[axis], format!("workgroups along {name}")),
                || None,
                "spread the workgroups over another axis, or over several dispatches",
            );
        }
        // Variables that share a descriptor count once.
        let bindings: BTreeMap<_, _> =
            self.interface.bindings.iter().rev().map(|it| (it.descriptor, it)).collect();
        let bindings: Vec<_> = bindings.into_values().collect();
        self.descriptor_limits(&bindings, dispatch, &mut tally);
        for binding in bindings {
            let before = tally.findings.len();
            for view in dispatch.views.iter().filter(|it| it.descriptor == binding.descriptor) {
                if tally.findings.len() == before {
                    self.view_limits(binding, view, dispatch, &mut tally);
                }
            }
        }
        tally.findings
    }

    fn descriptor_limits(&self, bindings: &[&Binding], dispatch: &Dispatch, tally: &mut Tally) {
        let limits = &self.profile.limits;
        let Some(last) = bindings.last() else { return };
        tally.within(
            ("maxBoundDescriptorSets", limits.max_bound_descriptor_sets),
            (u64::from(last.descriptor.set) + 1, "descriptor sets"),
            || last.place.clone(),
            "number the sets from 0, or merge some",
        );
        let count = |binding: &&Binding| {
            let views = dispatch.views.iter().filter(|it| it.descriptor == binding.descriptor);
            let bound = || views.map(|view| u64::from(view.element) + 1).max().unwrap_or(0);
            binding.count.map_or_else(bound, u64::from)
        };
        let storage = limits.max_per_stage_descriptor_storage_buffers;
        let uniform = limits.max_per_stage_descriptor_uniform_buffers;
        for (limit, class, unit) in [
            (
                ("maxPerStageDescriptorStorageBuffers", storage),
                Some(StorageClass::StorageBuffer),
                "storage buffers",
            ),
            (
                ("maxPerStageDescriptorUniformBuffers", uniform),
                Some(StorageClass::Uniform),
                "uniform buffers",
            ),
            (("maxPerStageResources", limits.max_per_stage_resources), None, "descriptors"),
        ] {
            let counted =
                bindings.iter().copied().filter(|it| class.is_none_or(|class| it.class == class));
            tally.within(
                limit,
                (counted.clone().map(|it| count(&it)).sum(), unit),
                || counted.max_by_key(count)?.place.clone(),
                "merge buffers, or pass their device addresses",
            );
        }
    }

    fn view_limits(&self, binding: &Binding, view: &View, dispatch: &Dispatch, tally: &mut Tally) {
        let (limits, descriptor) = (&self.profile.limits, view.descriptor);
        let (range, (alignment_name, alignment)) = match binding.class {
            StorageClass::Uniform => (
                ("maxUniformBufferRange", limits.max_uniform_buffer_range),
                ("minUniformBufferOffsetAlignment", limits.min_uniform_buffer_offset_alignment),
            ),
            _ => (
                ("maxStorageBufferRange", limits.max_storage_buffer_range),
                ("minStorageBufferOffsetAlignment", limits.min_storage_buffer_offset_alignment),
            ),
        };
        let whole = dispatch.buffers.get(view.buffer).map_or(0, |(_, memory)| memory.size());
        tally.within(
            range,
            (
                view.range.unwrap_or(whole.saturating_sub(view.offset)),
                format!("bytes at {descriptor}"),
            ),
            || binding.place.clone(),
            "bind a part of the buffer, or pass its device address",
        );
        if let Some(alignment) = alignment.filter(|&it| !view.offset.is_multiple_of(it.into())) {
            let message = format!(
                "{descriptor} starts at offset {}, but {} needs a multiple of {alignment}",
                view.offset,
                self.device()
            );
            let remedy = "bind at a multiple, and pass the rest of the offset as a push constant";
            tally.add(alignment_name, message, binding.place.clone(), remedy);
        }
    }
}
