//! Checks a job's tensors against the kernel's, and gives the engine their shapes.

use spirula_base::{Error, Result};
use spirula_ir::Specialization;
use spirula_runtime::{Buffer, View};

use crate::reflect::Variable;
use crate::{Contents, Dtype, Job, LoadedBuffer, Reflection};

/// The most that a device asks of a view's offset.
const VIEW_ALIGNMENT: usize = 256;

/// Fails if the kernel has a tensor where the job has a buffer, or the other way round, or nothing.
pub fn check_kinds(job: &Job, kernel: &Reflection) -> Result<()> {
    let buffers = job.buffers.iter().filter_map(|spec| Some((spec.slot.as_ref()?, spec.is_tensor)));
    for (slot, is_tensor) in buffers.chain(job.views.iter().map(|view| (&view.slot, false))) {
        let mut variables = kernel.variables_at(slot.value.descriptor);
        if variables.any(|variable| variable.is_used && variable.tensor.is_some() != is_tensor) {
            let kind = if is_tensor { "buffer" } else { "tensor" };
            let error =
                slot.origin.error(format!("the kernel has a {kind} at {}", slot.value.descriptor));
            return Err(
                error.with_help(format!("describe it in a [[{kind}]] table of the job file"))
            );
        }
    }
    let is_bound =
        |variable: &Variable| job.slots().any(|slot| slot.value.descriptor == variable.descriptor);
    match kernel.variables.iter().find(|it| it.tensor.is_some() && it.is_used && !is_bound(it)) {
        Some(variable) => Err(Error::usage(format!(
            "the kernel uses a tensor at {}, but none is given",
            variable.descriptor
        ))
        .at(job.place().or(variable.place.clone()))
        .with_help("add a [[tensor]] table to the job file")),
        None => Ok(()),
    }
}

/// The dimensions of all the tensors, if there are any, as a buffer that follows the job's own.
pub fn shapes(
    job: &Job,
    kernel: &Reflection,
    buffers: &[LoadedBuffer],
    views: &mut Vec<View>,
) -> Result<Option<Buffer>> {
    let (mut bytes, specialization) = (Vec::new(), job.specialization(kernel)?);
    for (spec, loaded) in job.buffers.iter().zip(buffers).filter(|(spec, _)| spec.is_tensor) {
        let Some(slot) = loaded.slot else { continue };
        let (Contents { dtype, shape, .. }, offset) = (&loaded.contents, bytes.len() as u64);
        let remedy = |declared| format!("convert it with dtype = \"{declared}\"");
        for variable in kernel.variables_at(slot.descriptor) {
            let fits = check_fit(variable, *dtype, shape, &specialization, remedy);
            fits.map_err(|error| spec.initial.origin.locate(error))?;
        }
        bytes.extend(shape_bytes(shape));
        let (descriptor, range) = (slot.descriptor.shape(), Some(bytes.len() as u64 - offset));
        bytes.resize(bytes.len().next_multiple_of(VIEW_ALIGNMENT), 0);
        views.push(View {
            descriptor,
            element: slot.element,
            buffer: buffers.len(),
            offset,
            range,
        });
    }
    (!bytes.is_empty()).then(|| Buffer::copy_of(&bytes)).transpose()
}

/// A tensor's dimensions, as a kernel reads them.
pub(crate) fn shape_bytes(shape: &[u64]) -> Vec<u8> {
    shape.iter().flat_map(|&size| u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes()).collect()
}

/// Fails if `variable` is a tensor of another shape or type. `remedy` says how to get its type.
pub(crate) fn check_fit(
    variable: &Variable,
    given: Dtype,
    shape: &[u64],
    specialization: &Specialization,
    remedy: impl Fn(Dtype) -> String,
) -> Result<()> {
    let (Some(tensor), true) = (&variable.tensor, variable.is_used) else { return Ok(()) };
    if let Some(declared) = tensor.rank(specialization).filter(|&it| it != shape.len() as i128) {
        return Err(Error::usage(format!(
            "the kernel's tensor has {declared} dimensions, but this is of shape {shape:?}"
        )));
    }
    for (axis, &size) in shape.iter().enumerate() {
        if let Some(declared) = tensor.size(axis, specialization).filter(|&it| it != size.into()) {
            return Err(Error::usage(format!(
                "dimension {axis} of the kernel's tensor is {declared}, but this is of shape {shape:?}"
            )));
        }
    }
    // The kernel's integers may have either sign.
    let unsigned =
        |dtype| if let Dtype::Signed(bits) = dtype { Dtype::Unsigned(bits) } else { dtype };
    let declared = variable.dtypes.first().copied().unwrap_or(Dtype::U8);
    if unsigned(declared) != unsigned(given) {
        let message = format!("the kernel's tensor holds {declared}, but this is of {given}");
        return Err(Error::usage(message).with_help(remedy(declared)));
    }
    Ok(())
}
