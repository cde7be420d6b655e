//! Whose fault it is, from what the reference found and what the device did.

use spirula_base::Error;
use spirula_job::Divergence;
use spirula_runtime::{Finding, FindingKind, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agree,
    KernelAtFault,
    DeviceDiffers,
}

pub enum DeviceRun {
    /// See [`endangers_device`].
    Skipped,
    Failed(Error),
    /// With the buffers that differ from the reference's.
    Finished(Vec<Divergence>),
}

pub struct Evidence {
    pub device: String,
    pub subgroup_size: u32,
    /// Those of the reference, as it imitates the device.
    pub findings: Vec<Finding>,
    pub run: DeviceRun,
    /// The outputs that neither run changed.
    pub unchanged: Vec<String>,
}

/// Whether a kernel with this finding could hang a device, or crash its driver.
pub fn endangers_device(finding: &Finding) -> bool {
    use FindingKind::*;
    finding.severity == Severity::Error
        && matches!(finding.kind, OutOfBounds | Misaligned | DivergentBarrier | NoProgress | Limit)
}

impl Verdict {
    /// As JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agree => "agree",
            Self::KernelAtFault => "kernel-at-fault",
            Self::DeviceDiffers => "device-differs",
        }
    }
}

impl Evidence {
    fn first_error(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.severity == Severity::Error)
    }

    pub fn divergences(&self) -> &[Divergence] {
        match &self.run {
            DeviceRun::Finished(divergences) => divergences,
            _ => &[],
        }
    }

    /// An error in the kernel decides, since a device that agrees with it does so by luck. There
    /// is no verdict if a clean kernel did not run on the device.
    pub fn verdict(&self) -> Result<Verdict, Error> {
        match (self.first_error(), &self.run) {
            (Some(_), _) => Ok(Verdict::KernelAtFault),
            (None, DeviceRun::Failed(error)) => {
                Err(error.clone().with_note("the reference finds no error in the kernel"))
            }
            _ if self.divergences().is_empty() => Ok(Verdict::Agree),
            _ => Ok(Verdict::DeviceDiffers),
        }
    }

    /// What follows the findings.
    pub fn text(&self, verdict: Verdict) -> String {
        let mut lines =
            vec![format!("device: {}, with subgroups of {}", self.device, self.subgroup_size)];
        match &self.run {
            DeviceRun::Skipped => {
                lines.push("  it was not given a kernel that could hang or crash it".into())
            }
            DeviceRun::Failed(error) => lines.push(format!("  it failed: {error}")),
            DeviceRun::Finished(divergences) if divergences.is_empty() => {
                lines.push("  its outputs are the reference's, within the tolerance".into());
            }
            DeviceRun::Finished(divergences) => lines.extend(divergences.iter().flat_map(describe)),
        }
        lines.extend(self.unchanged.iter().map(|name| format!("  neither run changed {name}")));
        lines.push(match (verdict, self.first_error()) {
            (Verdict::Agree, _) => "ok: the device and the reference agree".into(),
            (_, Some(Finding { kind, place: Some(place), .. })) => {
                format!("KERNEL AT FAULT: {} at {place}", kind.name())
            }
            (_, Some(Finding { kind, .. })) => format!("KERNEL AT FAULT: {}", kind.name()),
            (_, None) => {
                "DEVICE DIFFERS: the kernel is clean, so suspect the driver, unless the results \
                          hang on the order of atomics or need more precision than Vulkan promises"
                    .into()
            }
        });
        lines.join("\n") + "\n"
    }
}

fn describe(divergence: &Divergence) -> Vec<String> {
    let Divergence { buffer, unwritten, is_untouched, .. } = divergence;
    let unwritten = match (is_untouched, unwritten) {
        (true, _) => Some(format!(
            "  the device left {buffer} wholly untouched, or stored only what was there"
        )),
        (false, 0) => None,
        (false, _) => {
            Some(format!("  {unwritten} of those still hold what they did before the run"))
        }
    };
    [format!("  {divergence}")].into_iter().chain(unwritten).collect()
}

#[cfg(test)]
mod tests {
    use spirula_job::{Dtype, Miss, Number};

    use super::*;

    fn evidence(findings: &[(FindingKind, Severity)], run: DeviceRun) -> Evidence {
        let finding = |&(kind, severity)| Finding { severity, ..Finding::new(kind, "", "") };
        let findings = findings.iter().map(finding).collect();
        Evidence { device: "GPU".into(), subgroup_size: 32, findings, run, unchanged: Vec::new() }
    }

    fn differing(unwritten: u64, is_untouched: bool) -> DeviceRun {
        let (got, want) = (Number::Int(0), Number::Int(7));
        let first =
            Miss { index: 5, got, want, error: 7.0, allowed: 0.0, tolerance_used: f64::INFINITY };
        DeviceRun::Finished(vec![Divergence {
            buffer: "y".into(),
            slot: None,
            dtype: Dtype::U32,
            count: 8,
            differing: 3,
            unwritten,
            is_untouched,
            first,
            coordinates: vec![1, 1],
        }])
    }

    #[test]
    fn an_error_blames_the_kernel_whatever_the_device_did() {
        let findings =
            [(FindingKind::NonFinite, Severity::Warning), (FindingKind::Race, Severity::Error)];
        let lost = DeviceRun::Failed(Error::system("lost"));
        for run in [DeviceRun::Finished(Vec::new()), differing(0, false), DeviceRun::Skipped, lost]
        {
            let evidence = evidence(&findings, run);
            assert_eq!(evidence.verdict(), Ok(Verdict::KernelAtFault));
            assert!(evidence.text(Verdict::KernelAtFault).ends_with("KERNEL AT FAULT: race\n"));
        }
    }

    #[test]
    fn without_an_error_the_outputs_decide() {
        let verdict = |run| evidence(&[(FindingKind::Race, Severity::Warning)], run).verdict();
        assert_eq!(verdict(DeviceRun::Finished(Vec::new())), Ok(Verdict::Agree));
        assert_eq!(verdict(differing(0, false)), Ok(Verdict::DeviceDiffers));
        let failure = verdict(DeviceRun::Failed(Error::system("lost"))).unwrap_err();
        assert_eq!(failure.to_string(), "lost; the reference finds no error in the kernel");
    }

    #[test]
    fn stores_that_did_not_arrive_are_told_from_wrong_ones() {
        let text = |run| evidence(&[], run).text(Verdict::DeviceDiffers);
        let wrong = text(differing(0, false));
        assert!(
            wrong.contains("y differs in 3 of 8 elements, first at [1, 1]: 0 instead of 7\nDEVICE")
        );
        assert!(text(differing(2, false)).contains("2 of those still hold"));
        assert!(text(differing(3, true)).contains("left y wholly untouched"));
    }
}
