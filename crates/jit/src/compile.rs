//! The compiler's steps, from a program to machine code for one variant.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use spirula_base::Result;
use spirula_ir::{Module, Program, Specialization};
use spirula_runtime::Interface;
use spirula_runtime::printf::Format;

use crate::analysis::{Analysis, Storage};
use crate::cache::Cache;
use crate::generator::{Generator, Machine};
use crate::target::Target;
use crate::variant::{Assumptions, PushLoads};
use crate::vector::{Code, Form};
use crate::vectorize::vectorize;
use crate::{batch, log};

/// What any thread can spare.
const SMALL_STACK_BYTES: u64 = 64 << 10;

/// A kernel before anything is known of its dispatches.
pub struct Flattened {
    /// Its file's, or else its entry point's.
    pub name: String,
    program: Program,
    pub interface: Interface,
    pub push_loads: PushLoads,
    pub may_wait: bool,
    pub target: Target,
    cache: Cache,
}

/// One variant, ready for one generator.
pub struct Vectorized {
    generator: Generator,
    code: Code,
    needs: Needs,
}

/// What code has to be given, apart from its dispatch.
pub struct Needs {
    pub scratch_bytes: u64,
    /// The bytes of scratch memory of each shared variable, in the order of their numbers.
    pub shared: Vec<Range<u64>>,
    /// What the scratch memory must hold, and where.
    pub tables: Vec<(u64, Vec<u8>)>,
    pub formats: Vec<Format>,
}

/// One generator's code for one variant.
pub struct Compiled {
    /// No other has it.
    pub number: u64,
    pub generator: Generator,
    pub machine: Machine,
    pub operations: u32,
    /// Whether its frame is small even if every value is spilt.
    pub fits_any_stack: bool,
    pub needs: Needs,
}

impl Flattened {
    pub fn new(
        module: &Module,
        choices: &Specialization,
        target: Target,
        cache: Cache,
    ) -> Result<Self> {
        let (start, mut program) = (Instant::now(), Program::new(module, choices)?);
        let name =
            module.file().map_or_else(|| program.module.entry_points[0].name.clone(), |it| it.file);
        let name = Path::new(&name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .escape_debug()
            .to_string();
        let interface = Interface::of(&program.module)?;
        spirula_passes::flatten(&mut program);
        log::say(&name, format_args!("flattened in {:.1?}", start.elapsed()));
        let (push_loads, may_wait) = (PushLoads::of(&program), batch::may_wait(&program));
        Ok(Self { name, push_loads, may_wait, program, interface, target, cache })
    }

    pub fn compile(&self, assumed: &Assumptions, generator: Generator) -> Result<Compiled> {
        self.generate(self.vectorize(assumed, generator)?)
    }

    pub fn vectorize(&self, assumed: &Assumptions, generator: Generator) -> Result<Vectorized> {
        let (start, target, mut program) =
            (Instant::now(), generator.view_of(self.target), self.program.clone());
        let is_draft = generator == Generator::Draft;
        if !is_draft {
            assumed.apply(&mut program, &self.push_loads);
            spirula_passes::optimize(&mut program);
        }
        let lanes = match (self.may_wait, is_draft) {
            (true, _) => batch::steady_lanes(&program, self.target),
            (_, true) => batch::draft_lanes(&program),
            _ => batch::best_lanes(&program, target),
        };
        if !is_draft {
            spirula_passes::split_loops(&mut program, target.values_in_registers(lanes));
        }
        let batches = batch::fill_batches(&mut program, lanes);
        let facts = Analysis::new(&program, &self.interface, assumed, lanes, batches);
        let (code, formats) = vectorize(&facts, target)?;
        let shared = facts.storages.all.values().filter_map(|&(storage, _)| match storage {
            Storage::Shared { start, size, .. } => Some(start..start + size),
            _ => None,
        });
        log::say(
            &self.name,
            format_args!(
                "vectorised in {:.1?}: {batches} batches of {lanes}, {} operations, {} gathers, {} bytes of scratch memory, {assumed}",
                start.elapsed(),
                code.defined().count(),
                code.defined().filter(|it| it.form == Form::Gather).count(),
                code.scratch_bytes,
            ),
        );
        let (shared, tables) = (shared.collect(), facts.storages.tables);
        Ok(Vectorized {
            generator,
            needs: Needs { scratch_bytes: code.scratch_bytes, shared, tables, formats },
            code,
        })
    }

    /// About how long [`Self::generate`] would take.
    pub fn cost(&self, Vectorized { generator, code, .. }: &Vectorized) -> Duration {
        if generator.is_cached(code, self.target, &self.cache) {
            Duration::ZERO
        } else {
            generator.cost(code, self.target)
        }
    }

    pub fn generate(&self, Vectorized { generator, code, needs }: Vectorized) -> Result<Compiled> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (start, name) = (Instant::now(), format!("{} [{generator}]", self.name));
        let (machine, was_cached) = generator.compile(&code, &name, self.target, &self.cache)?;
        let source = if was_cached { "read from the cache" } else { "generated" };
        log::say(
            &self.name,
            format_args!(
                "{generator} code for {:?} {source} in {:.1?}",
                self.target,
                start.elapsed()
            ),
        );
        // A spill takes a whole register, and a boolean lane 32 bits.
        let spills = code.defined().map(|it| it.ty).chain(code.variables.values().copied());
        let spills = spills.map(|ty| ty.bytes().max(4 * ty.lanes as u64).max(16));
        let fits_any_stack = spills.sum::<u64>() <= SMALL_STACK_BYTES;
        Ok(Compiled {
            number: COUNT.fetch_add(1, Ordering::Relaxed),
            generator,
            machine,
            operations: code.defined().count() as u32,
            fits_any_stack,
            needs,
        })
    }
}
