//! `spirula doctor`: what this machine has for spirula, and how to get what it lacks.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};
use spirula_base::{Error, Result};
use spirula_device::{Candidate, Device};
use spirula_jit::{Generator, Jit, Target};

use super::output;
use crate::check::counted;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Args)]
#[command(
    after_help = "Exit status: 0, even if something is missing. Kernels run without any of it."
)]
pub struct Doctor {
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
}

struct Machine {
    cores: usize,
    instruction_sets: Vec<&'static str>,
    target: Result<Target>,
    llvm: Result<&'static Path>,
    cache: Option<PathBuf>,
    driver: Result<PathBuf>,
    devices: Result<Vec<Candidate>>,
}

impl Doctor {
    pub fn execute(self) -> Result<u8> {
        let machine = Machine {
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            instruction_sets: Target::available().into_iter().map(Target::name).collect(),
            target: Target::chosen(),
            llvm: Generator::llvm_library(),
            cache: Jit::cache_folder(),
            #[cfg(unix)]
            driver: super::exec::driver::library(),
            #[cfg(not(unix))]
            driver: Err(Error::unsupported("the driver needs Linux")),
            devices: Device::candidates(),
        };
        if self.json { output::json(&machine.json()) } else { output::print(machine.text()) }?;
        Ok(0)
    }
}

impl Machine {
    fn text(&self) -> String {
        let shown = |path: &Path| path.display().to_string();
        let or_lack =
            |found: Result<String, &Error>| found.unwrap_or_else(|it| format!("none: {it}"));
        let sets = self.instruction_sets.join(", ");
        let mut rows = vec![
            (
                "processor",
                format!("{ARCH}, {}; instruction sets: {sets}", counted(self.cores, "core")),
            ),
            ("JIT target", or_lack(self.target.as_ref().map(|target| target.name().into()))),
            ("Cranelift", format!("{}, built in", Generator::CRANELIFT_VERSION)),
            ("LLVM", or_lack(self.llvm.as_deref().map(shown))),
            ("code cache", self.cache.as_deref().map_or("off".into(), shown)),
            ("driver", or_lack(self.driver.as_deref().map(shown))),
        ];
        match &self.devices {
            Ok(devices) => rows.extend(
                (0..).zip(devices).map(|(index, it)| ("Vulkan device", format!("{index}: {it}"))),
            ),
            Err(error) => rows.push(("Vulkan device", or_lack(Err(error)))),
        }
        let rows = rows.into_iter().map(|(part, state)| [part.to_owned(), state]);
        output::table(["spirula", &format!("{VERSION} on {OS}")], rows)
    }

    fn json(&self) -> Value {
        let part = |found: Result<Value, &Error>| match found {
            Ok(found) => json!({ "found": found, "problem": null }),
            Err(error) => json!({ "found": null, "problem": error.to_string() }),
        };
        let path = |path: &Path| json!(path.to_string_lossy());
        let device = |it: &Candidate| json!({ "name": it.name, "vulkan": it.version(), "usable": it.usable });
        json!({
            "ok": true,
            "version": VERSION,
            "os": OS,
            "architecture": ARCH,
            "cores": self.cores,
            "instruction_sets": self.instruction_sets,
            "target": part(self.target.as_ref().map(|target| target.name().into())),
            "cranelift": Generator::CRANELIFT_VERSION,
            "llvm": part(self.llvm.as_deref().map(path)),
            "cache": self.cache.as_deref().map(path),
            "driver": part(self.driver.as_deref().map(path)),
            "devices": part(self.devices.as_ref().map(|all| all.iter().map(device).collect())),
        })
    }
}
