//! What `check --profile all` and `diff` share: how a job's outputs change with the device.

use serde_json::{Value, json};
use spirula_base::{Place, Result};
use spirula_job::{Divergence, Loaded};
use spirula_runtime::{Finding, FindingKind, Profile};

use super::watch::start_counting;
use super::work::Shared;
use crate::job::Prepared;
use crate::{Engine, EngineKind, Job};

pub fn imitating(job: &Job, profile: &Profile) -> Job {
    job.clone().profile(&crate::Profile(profile.clone().into()))
}

/// Adds one dispatch to what the progress bar counts.
pub fn count_dispatch(shared: &Shared, loaded: &Loaded) {
    let groups = loaded.groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    start_counting(&shared.bar, shared.control.groups_done().saturating_add(groups));
}

/// The buffers after one dispatch.
pub fn outputs(job: &Job, engine: &Engine, shared: &Shared) -> Result<Loaded> {
    let Prepared { pipeline, mut loaded, .. } = job.prepare(engine)?;
    count_dispatch(shared, &loaded);
    job.dispatch(&*pipeline, &mut loaded, &shared.control)?;
    Ok(loaded)
}

/// As [`outputs`], on one thread, so that atomics have one order.
pub fn repeatable_outputs(job: &Job, shared: &Shared) -> Result<Loaded> {
    outputs(job, &Engine::with_threads(EngineKind::Interpreter, 1)?, shared)
}

/// Says that an output changed with the subgroup size, or else with the assignment alone.
pub fn dependence(job: &Job, divergence: &Divergence, sizes: [u32; 2]) -> Finding {
    const SIZE: &str = "work from gl_SubgroupSize, or require a size with subgroup_size in the job";
    const OWNERS: &str = "store a matrix to learn where its elements are: m[i] differs by device";
    let [usual, other] = sizes;
    let size = format!("whether subgroups have {usual} or {other} invocations");
    let owners = "which invocation owns which element of a matrix";
    let (cause, remedy) = match (usual == other, job.has_matrices()) {
        (true, _) => (owners.into(), OWNERS.into()),
        (false, false) => (size, SIZE.into()),
        (false, true) => (format!("{size}, or on {owners}"), format!("{SIZE}; {OWNERS}")),
    };
    Finding {
        place: job.facts.kernel.as_ref().map(|path| Place::file(path.value.display())),
        notes: vec![divergence.to_string()],
        ..Finding::new(FindingKind::Mismatch, format!("an output depends on {cause}"), remedy)
    }
}

pub fn divergence_json(divergence: &Divergence) -> Value {
    let Divergence { buffer, slot, count, differing, unwritten, first, coordinates, .. } =
        divergence;
    json!({
        "buffer": buffer,
        "set": slot.map(|slot| slot.descriptor.set),
        "binding": slot.map(|slot| slot.descriptor.binding),
        "count": count,
        "differing": differing,
        "unwritten": unwritten,
        "untouched": divergence.is_untouched,
        "index": first.index,
        "coordinates": coordinates,
        "got": super::output::element(first.got),
        "want": super::output::element(first.want),
    })
}
