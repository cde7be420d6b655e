//! Lowers the corpus's modules that have machine-learning extensions, against spirv-val and the interpreter.

use std::path::Path;

use anyhow::{Result, ensure};
use spirula_interp::Interpreter;
use spirula_ir::{Descriptor, Module, Program, Specialization};
use spirula_lower::{changes, lower};
use spirula_runtime::{
    Address, Buffer, Control, Dispatch, Engine, Interface, Kernel, Memory, Pipeline, Profile, View,
};
use spirula_spirv as spirv;
use tempfile::NamedTempFile;

use super::Report;
use super::ir::validate;
use crate::corpus::{Corpus, Sample};
use crate::files::read;

/// Some of Qualcomm's conversions need subgroups this large.
const SUBGROUP_SIZE: u32 = 64;
const BUFFER_BYTES: usize = 1 << 16;

pub(super) fn check(report: &mut Report, samples: &[Sample], _: &Corpus) -> Result<()> {
    let choices = &Specialization { subgroup_size: Some(SUBGROUP_SIZE), ..Default::default() };
    let kernels =
        samples.iter().filter_map(|it| Some((it.name.as_str(), import(&it.binary).ok()?)));
    let has_extension =
        |kernel: &Kernel| changes(kernel, choices, None).is_ok_and(|it| !it.is_empty());
    let kernels: Vec<_> = kernels
        .filter(|(_, kernel)| {
            has_extension(kernel) && Program::new(&kernel.module, choices).is_ok()
        })
        .collect();
    let named = || kernels.iter().map(|(name, kernel)| (*name, kernel));

    report.count("lowered modules pass spirv-val and declare no extension", named(), |kernel| {
        let lowered = checked(kernel, choices, None)?;
        ensure!(!has_extension(&lowered), "an extension is left");
        Ok(())
    });
    report.count("lowered for each profile, they pass and need no more", named(), |kernel| {
        Profile::built_in().try_for_each(|device| {
            let left = changes(&checked(kernel, choices, Some(device))?, choices, Some(device))?;
            ensure!(left.is_empty(), "{left:?} is left for {}", device.name);
            Ok(())
        })
    });
    let engine = Interpreter::new(std::num::NonZeroUsize::new(1))?;
    report.count("they leave the same bytes on the interpreter", named(), |kernel| {
        let interface = Interface::of(&Program::new(&kernel.module, choices)?.module)?;
        let lowered = lower(kernel, choices, None)?.compile(choices, |kernel, choices| {
            engine.compile(
                &Kernel { module: Module::import(&kernel.flat_module()?)?, spirv: None },
                choices,
            )
        })?;
        let [before, after] =
            [&*engine.compile(kernel, choices)?, &lowered].map(|it| run(it, &interface));
        ensure!(before? == after?, "a buffer differs");
        Ok(())
    });
    Ok(())
}

fn import(binary: &Path) -> Result<Kernel> {
    validate(binary)?;
    let spirv = spirv::Module::from_bytes("kernel", &read(binary)?)?;
    Ok(Kernel { module: Module::import(&spirv)?, spirv: Some(spirv.to_words()) })
}

fn checked(kernel: &Kernel, choices: &Specialization, device: Option<&Profile>) -> Result<Kernel> {
    let file = NamedTempFile::new()?;
    std::fs::write(&file, lower(kernel, choices, device)?.spirv()?.to_bytes())?;
    import(file.path())
}

/// One workgroup, on buffers whose words are small as any type. A tensor has 2 along each axis.
fn run(pipeline: &dyn Pipeline, interface: &Interface) -> Result<Vec<Vec<u8>>> {
    let mut descriptors: Vec<_> = interface.bindings.iter().map(|it| it.descriptor).collect();
    descriptors.sort();
    descriptors.dedup();
    let contents = |descriptor: &Descriptor| {
        let is_shape = descriptor.shape() < *descriptor;
        let word =
            |index: usize| if is_shape { 2 } else { (index as u32 * 7 + descriptor.binding) % 5 };
        Buffer::copy_of(&Vec::from_iter(
            (0..BUFFER_BYTES / 4).flat_map(|it| word(it).to_le_bytes()),
        ))
    };
    let mut buffers = descriptors.iter().map(contents).collect::<Result<Vec<_>, _>>()?;
    let push = vec![0; interface.push.as_ref().map_or(0, |&(size, _)| size as usize)];
    let mut dispatch = Dispatch { groups: [1; 3], push, ..Dispatch::default() };
    for (buffer, (bytes, descriptor)) in buffers.iter_mut().zip(descriptors).enumerate() {
        dispatch.buffers.push((Address::new((buffer as u64 + 1) << 32)?, Memory::new(bytes)?));
        dispatch.views.push(View { descriptor, element: 0, buffer, offset: 0, range: None });
    }
    pipeline.run(&dispatch, &Control::default())?;
    Ok(buffers.iter().map(|buffer| buffer.to_vec()).collect())
}
