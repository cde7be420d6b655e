//! The IR's import, text form and export, against spirv-val.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use spirula_base::{Encoding, ErrorKind};
use spirula_ir::{Module, Program, Specialization, Type, TypeId};
use spirula_spirv::{self as spirv, Capability, Opcode};

use super::{Report, same_text};
use crate::corpus::{Corpus, Sample, tool};
use crate::files::read;
use crate::runner::output;

pub(super) fn check(report: &mut Report, samples: &[Sample], _: &Corpus) -> Result<()> {
    let valid: Vec<_> = samples.iter().filter(|it| is_valid_compute(it).unwrap_or(true)).collect();
    let named = valid.iter().map(|sample| (sample.name.as_str(), sample));
    report.count("valid modules import, or are refused as not supported", named, |sample| {
        match import(sample)? {
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(error.into()),
            _ => Ok(()),
        }
    });
    let imported: Vec<_> =
        valid.iter().filter_map(|it| Some((*it, import(it).ok()?.ok()?))).collect();
    let named = || imported.iter().map(|case| (case.0.name.as_str(), case));
    report.count("the IR survives its text form", named(), |(_, module)| {
        let text = module.to_string();
        same_text(Module::parse("text", &text)?.to_string().as_bytes(), text.as_bytes())
    });
    report.count("the export passes spirv-val and imports again", named(), |(sample, module)| {
        check_export(module, &sample.binary.with_extension("export"))
    });

    // Those that the CPU engines can run are held to more.
    let choices = Specialization::default();
    let runnable = || named().filter(|(_, (_, module))| can_run(module));
    report.count("the export works out its own capabilities", runnable(), |(sample, module)| {
        let bare = Module { capabilities: Vec::new(), extensions: Vec::new(), ..module.clone() };
        check_export(&bare.specialize(&choices)?, &sample.binary.with_extension("bare"))
    });
    // The extensions are lowered for the CPU engines alone.
    let plain = runnable().filter(|(_, (_, module))| module.context.types.iter().all(is_plain));
    report.count("the export of primitives passes spirv-val", plain, |(sample, module)| {
        let program = Program::new(module, &choices)?;
        check_export(&program.module, &sample.binary.with_extension("primitives"))
    });
    Ok(())
}

fn is_plain((_, ty): (TypeId, &Type)) -> bool {
    match ty {
        Type::Float(format) => format.encoding == Encoding::Ieee,
        _ => !matches!(ty, Type::Opaque(_)),
    }
}

/// A derivative mode may ask for another workgroup size than the default one.
fn can_run(module: &Module) -> bool {
    let derives =
        [Capability::ComputeDerivativeGroupLinearKHR, Capability::ComputeDerivativeGroupQuadsKHR];
    !derives.iter().any(|it| module.capabilities.contains(it))
        && Program::new(module, &Specialization::default()).is_ok()
}

fn is_valid_compute(sample: &Sample) -> Result<bool> {
    let module = spirv::Module::from_bytes(&sample.name, &read(&sample.binary)?)?;
    Ok(module.instructions().any(|it| it.opcode() == Opcode::EntryPoint)
        && validate(&sample.binary).is_ok())
}

fn import(sample: &Sample) -> Result<spirula_base::Result<Module>> {
    Ok(Module::import(&spirv::Module::from_bytes(&sample.name, &read(&sample.binary)?)?))
}

fn check_export(module: &Module, path: &Path) -> Result<()> {
    let exported = module.export()?;
    std::fs::write(path, exported.to_bytes())?;
    validate(path)?;
    let again = Module::import(&exported).context("the export does not import")?;
    ensure!(again.entry_points.len() == module.entry_points.len(), "an entry point is lost");
    Ok(())
}

pub(super) fn validate(path: &Path) -> Result<()> {
    let layouts = ["--scalar-block-layout", "--workgroup-scalar-block-layout"];
    output(tool("spirv-val")?.args(["--target-env", "vulkan1.4"]).args(layouts).arg(path)).map(drop)
}
