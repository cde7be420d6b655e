//! Whether a specialized kernel and its dispatch fit a device profile.

mod limits;
mod matrices;
mod places;

use spirula_base::Result;
use spirula_ir::{Module, Specialization, invocations_in};
use spirula_opencl::Lowered;
use spirula_runtime::{Dispatch, Finding, FindingKind, Interface, Kernel, Profile};

use crate::vulkan;

/// Findings of the kind `limit`.
#[derive(Clone, Debug)]
pub struct Fit {
    /// What the device does not have at all: an extension, a feature, a subgroup size or a matrix
    /// shape. A host asks for these first, and takes another kernel.
    pub lacking: Vec<Finding>,
    /// The limits that are passed.
    pub exceeded: Vec<Finding>,
    /// Whether at most shapes and the required subgroup size are lacking, so that a device much like
    /// this one could run the kernel.
    pub is_meant_for_it: bool,
}

/// What is being judged, and against what.
struct Fitting<'a> {
    profile: &'a Profile,
    /// After specialization.
    module: Module,
    interface: Interface,
    workgroup_size: [u32; 3],
    subgroup_size: u32,
    /// Whether the pipeline asks for that size.
    requires_size: bool,
}

impl Fit {
    /// It needs no compiled kernel, so it can judge one that is past the engines' own limits. A
    /// subgroup size in `choices` is one that the pipeline requires.
    pub fn of(
        kernel: &Kernel,
        choices: &Specialization,
        dispatch: &Dispatch,
        profile: &Profile,
    ) -> Result<Self> {
        // Only a device's sizes and shapes bear on an OpenCL kernel, and not what Vulkan asks.
        let is_vulkan = !kernel.module.is_opencl();
        let (module, required) = match is_vulkan {
            true => (kernel.module.specialize(choices)?, choices.subgroup_size),
            false => {
                let Lowered { kernel, signature, .. } = Lowered::new(&kernel.module, choices)?;
                (kernel.module, signature.subgroup_size.or(choices.subgroup_size))
            }
        };

        let fitting = Fitting {
            profile,
            interface: if is_vulkan { Interface::of(&module)? } else { Interface::default() },
            workgroup_size: module.entry_points[0].fixed_size(),
            subgroup_size: required.unwrap_or(profile.subgroup_size),
            requires_size: required.is_some(),
            module,
        };
        let mut lacking = if is_vulkan { fitting.missing_features(kernel)? } else { Vec::new() };
        let mut is_meant_for_it = lacking.is_empty();
        // Without an extension, its rules and the shapes that it would have are beside the point.
        if is_meant_for_it {
            let partial = fitting.partial_subgroups();
            is_meant_for_it = partial.is_none();
            lacking.extend(fitting.missing_matrices().into_iter().chain(partial));
        }
        lacking.extend(fitting.missing_subgroup_size());
        let mut exceeded = fitting.kernel_limits();
        if is_vulkan {
            exceeded.extend(fitting.dispatch_limits(dispatch));
        }
        Ok(Self { lacking, exceeded, is_meant_for_it })
    }

    pub fn into_findings(self) -> Vec<Finding> {
        [self.lacking, self.exceeded].concat()
    }
}

impl Fitting<'_> {
    /// Says that the device lacks `what`.
    fn lack(&self, what: impl std::fmt::Display, remedy: &str) -> Finding {
        let message = format!("the kernel needs {what}, which {} lacks", self.device());
        Finding { place: self.module.file(), ..Finding::new(FindingKind::Limit, message, remedy) }
    }

    fn device(&self) -> String {
        format!("the `{}` profile", self.profile.name)
    }

    fn invocations(&self) -> u64 {
        invocations_in(self.workgroup_size)
    }

    fn missing_features(&self, kernel: &Kernel) -> Result<Vec<Finding>> {
        if self.profile == Profile::everything() {
            return Ok(Vec::new());
        }
        let spirv = kernel.flat_module()?;
        let unmet = vulkan::unmet(&spirv, self.profile).into_iter().map(|(what, capabilities)| {
            let remedy = "give this device a kernel that does without it";
            let mut finding = self.lack(what, remedy);
            finding.place = self.first_use_of(&capabilities).or(finding.place);
            let names: Vec<_> = capabilities.iter().map(ToString::to_string).collect();
            if !names.is_empty() {
                finding.notes.push(format!("the module declares {}", names.join(", ")));
            }
            finding
        });
        Ok(unmet.collect())
    }

    fn missing_subgroup_size(&self) -> Option<Finding> {
        let sizes = self.profile.subgroup_sizes.as_ref()?;
        (!sizes.contains(&self.subgroup_size)).then(|| {
            let remedy = "make the kernel right at any subgroup size, and require none";
            let mut finding = self.lack(format!("subgroups of {}", self.subgroup_size), remedy);
            let sizes: Vec<_> = sizes.iter().map(u32::to_string).collect();
            finding.notes.push(format!("its subgroups have {} invocations", sizes.join(" or ")));
            finding
        })
    }
}
