//! The code generators, and the choice among them.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use spirula_base::{Error, Result};

use crate::abi::Entry;
use crate::cache::Cache;
use crate::cranelift::{self, Effort};
use crate::llvm::{self, Llvm};
use crate::target::Target;
use crate::vector::Code;

/// Which generator's code runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Codegen {
    /// A draft, and then LLVM's, or Cranelift's best where there is no LLVM.
    #[default]
    Auto,
    /// A draft, and then Cranelift's best.
    Cranelift,
    /// This one's from the start.
    Only(Generator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    /// Cranelift, given the least code that will do: short vectors, and no loop unrolled.
    Draft,
    Cranelift,
    Llvm,
}

pub enum Machine {
    Cranelift(Box<cranelift::Machine>),
    Llvm(llvm::Machine),
}

impl Codegen {
    /// The one that `SPIRULA_CODEGEN` names, if it names any.
    pub fn chosen() -> Result<Self> {
        let name = std::env::var_os("SPIRULA_CODEGEN").unwrap_or_default();
        match name.to_str() {
            Some("" | "auto") => Ok(Self::Auto),
            Some("cranelift") => Ok(Self::Cranelift),
            Some("draft") => Ok(Self::Only(Generator::Draft)),
            Some("tuned") => Ok(Self::Only(Generator::Cranelift)),
            Some("llvm") => Ok(Self::Only(Generator::Llvm)),
            _ => Err(Error::usage(format!(
                "SPIRULA_CODEGEN is `{}`, but must be auto, cranelift, llvm, draft or tuned",
                name.display()
            ))),
        }
    }

    pub(crate) fn first(self) -> Generator {
        if let Self::Only(generator) = self { generator } else { Generator::Draft }
    }
}

impl Generator {
    pub const CRANELIFT_VERSION: &str = cranelift_codegen::VERSION;

    /// The libLLVM that loads. It fails as [`Self::load`] does.
    pub fn llvm_library() -> Result<&'static Path> {
        Llvm::shared().map(Llvm::path)
    }

    /// As `--codegen` spells it.
    pub fn name(self) -> &'static str {
        if self == Self::Llvm { "llvm" } else { "cranelift" }
    }

    /// Fails as `Unsupported`, with the remedy.
    pub fn load(self) -> Result<()> {
        if self == Self::Llvm { Llvm::shared().map(drop) } else { Ok(()) }
    }

    /// What the vector code that it takes has to be made for.
    pub(crate) fn view_of(self, target: Target) -> Target {
        if self != Self::Llvm && target != Target::Neon { Target::Sse4 } else { target }
    }

    /// About how long it takes for this code.
    pub(crate) fn cost(self, code: &Code, target: Target) -> Duration {
        let microseconds = if self == Self::Llvm { 60 } else { 10 };
        Duration::from_micros(microseconds * code.instruction_count(self.view_of(target)))
    }

    /// Cranelift's key costs too much of its time to be made twice.
    pub(crate) fn is_cached(self, code: &Code, target: Target, cache: &Cache) -> bool {
        self == Self::Llvm && Llvm::shared().is_ok_and(|llvm| llvm.is_cached(code, target, cache))
    }

    /// Also gives whether the cache had it. A profiler shows it by `name`.
    pub(crate) fn compile(
        self,
        code: &Code,
        name: &str,
        target: Target,
        cache: &Cache,
    ) -> Result<(Machine, bool)> {
        if self == Self::Llvm {
            let (machine, was_cached) = Llvm::shared()?.compile(code, name, target, cache)?;
            return Ok((Machine::Llvm(machine), was_cached));
        }
        let effort = if self == Self::Draft { Effort::Quick } else { Effort::Thorough };
        let (machine, was_cached) = cranelift::compile(code, name, target, effort, cache)?;
        Ok((Machine::Cranelift(Box::new(machine)), was_cached))
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Draft { "cranelift draft" } else { self.name() })
    }
}

impl Machine {
    pub fn entry(&self) -> Entry {
        match self {
            Self::Cranelift(machine) => machine.entry(),
            Self::Llvm(machine) => machine.entry(),
        }
    }
}
