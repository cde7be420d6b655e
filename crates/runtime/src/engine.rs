//! The one interface behind which kernels run.

use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use spirula_base::{Result, SourceKind};
use spirula_ir::{Module, Specialization};
use spirula_spirv::Instruction;

use crate::{Control, Dispatch, Interface};

/// A kernel, read and verified.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub module: Module,
    /// The words that it was read from, so that a real device sees just what the author wrote.
    pub spirv: Option<Vec<u32>>,
}

impl Kernel {
    /// As SPIR-V: the author's own, if it was read from that.
    pub fn flat_module(&self) -> Result<spirula_spirv::Module> {
        match &self.spirv {
            Some(words) => spirula_spirv::Module::from_words("the kernel", words),
            None => self.module.export(),
        }
    }

    /// Gives a binary a text with a line for each instruction, which costs too much to do for every run.
    pub fn with_instruction_text(mut self) -> Self {
        let sources = self.module.context.sources.values_mut();
        for source in sources.filter(|source| source.kind == SourceKind::Binary) {
            let read =
                |words: &Vec<u32>| spirula_spirv::Module::from_words(&source.name, words).ok();
            let line = |instruction: Instruction| instruction.to_string().replace('\n', " ") + "\n";
            let spirv = self.spirv.as_ref().and_then(read);
            source.text =
                spirv.map(|spirv| spirv.instructions().map(line).collect::<String>().into());
        }
        self
    }
}

pub trait Engine: Send + Sync {
    /// As `--engine` spells it.
    fn name(&self) -> &'static str;

    fn compile(
        &self,
        kernel: &Kernel,
        specialization: &Specialization,
    ) -> Result<Box<dyn Pipeline>>;
}

pub trait Pipeline: Send + Sync {
    /// Finishes whatever compilation had to wait for a dispatch. [`Self::run`] does so too, if need be.
    fn prepare(&self, _dispatch: &Dispatch) -> Result<()> {
        Ok(())
    }

    /// What it needs of a dispatch, if it runs on the CPU.
    fn interface(&self) -> Option<&Interface> {
        None
    }

    /// Makes the best code for the dispatches so far now, so that later ones show the steady state.
    fn settle(&self) {}

    /// What made the code that now runs, as `--codegen` spells it.
    fn generator(&self) -> Option<&'static str> {
        None
    }

    /// What had to be rewritten, since the device lacks it.
    fn lowered(&self) -> &[String] {
        &[]
    }

    /// Runs to the end, and leaves the results in the dispatch's buffers.
    fn run(&self, dispatch: &Dispatch, control: &Control) -> Result<Timing>;
}

/// What a dispatch took, apart from compiling and from copying to and from a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// From start to finish.
    pub wall: Duration,
    /// The CPU time of all the threads of this process.
    pub cpu: Duration,
}

impl Timing {
    /// Times `work`.
    pub fn of(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let (cpu, wall) = (ProcessTime::now(), Instant::now());
        work()?;
        Ok(Self { wall: wall.elapsed(), cpu: cpu.elapsed() })
    }
}
