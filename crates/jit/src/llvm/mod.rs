//! The code generator that prints vector code as LLVM IR, and has libLLVM compile and link it.

mod api;
pub mod exit;
mod expressions;
mod print;
mod search;

use std::ffi::{CStr, CString};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use spirula_base::{Error, Result};

use self::api::{Api, Ref, text};
use crate::abi::Entry;
use crate::cache::{Cache, Key};
use crate::log;
use crate::target::Target;
use crate::vector::Code;

/// The vector IR's builder has shared and hoisted already, so LLVM's own pipelines would add much
/// to the compile time and little to most kernels.
/// Unless a loop is rotated, the register allocator spills its sums on every trip.
const PASSES: &CStr =
    c"function(mem2reg,instsimplify,simplifycfg,loop(loop-rotate),simplifycfg,early-cse)";
/// These passes take a third of the back end's time, and the processor reorders anyway.
const OPTIONS: [&CStr; 3] = [c"-disable-lsr", c"-disable-post-ra", c"-enable-misched=false"];
const DEFAULT_OPTIMIZATION: i32 = 2;
const POSITION_INDEPENDENT: i32 = 2;
const SMALL_CODE_MODEL: i32 = 3;
const OBJECT_FILE: i32 = 1;

pub struct Llvm {
    api: Api,
    /// What tells one build of it from another: its file, and the size and the date of that.
    library: (PathBuf, Option<(u64, SystemTime)>),
    jit: Ref,
    target: Ref,
    triple: CString,
    data_layout: String,
    host_cpu: String,
    functions: AtomicU64,
}

// SAFETY: ORC's JIT may be used from any thread, and a target is immutable.
unsafe impl Send for Llvm {}
// SAFETY: as for `Send`.
unsafe impl Sync for Llvm {}

/// Executable code, freed when this is dropped.
pub struct Machine {
    llvm: &'static Llvm,
    tracker: Ref,
    entry: Entry,
}

// SAFETY: the code is immutable, and a resource tracker may be removed from any thread.
unsafe impl Send for Machine {}
// SAFETY: as for `Send`.
unsafe impl Sync for Machine {}

impl Llvm {
    /// The process's one libLLVM, loaded on first use.
    pub fn shared() -> Result<&'static Self> {
        static SHARED: OnceLock<Result<Llvm>> = OnceLock::new();
        SHARED
            .get_or_init(|| search::first_usable(|path| exit::while_open(|| Self::load(path))))
            .as_ref()
            .map_err(Error::clone)
    }

    pub fn path(&self) -> &Path {
        &self.library.0
    }

    fn load(path: &Path) -> Result<Self, String> {
        let api = Api::load(path).map_err(|error| error.to_string())?;
        let (mut jit, mut target, mut message) = (null_mut(), null_mut(), null());
        // SAFETY: each call gets what the one before gave, or a place for its own result.
        unsafe {
            let arguments: Vec<_> =
                [c"spirula"].iter().chain(&OPTIONS).map(|it| it.as_ptr()).collect();
            (api.ParseCommandLineOptions)(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr());
            api.check((api.OrcCreateLLJIT)(&mut jit, null_mut()))?;
            let triple = CStr::from_ptr((api.OrcLLJITGetTripleString)(jit)).to_owned();
            if (api.GetTargetFromTriple)(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(text(message));
            }
            let (data_layout, host_cpu) =
                (text((api.OrcLLJITGetDataLayoutStr)(jit)), text((api.GetHostCPUName)()));
            Ok(Self {
                api,
                library: (
                    path.into(),
                    path.metadata().and_then(|it| Ok((it.len(), it.modified()?))).ok(),
                ),
                jit,
                target,
                triple,
                data_layout,
                host_cpu,
                functions: AtomicU64::new(0),
            })
        }
    }

    /// Also gives whether the cache had it. A profiler shows it by `name`.
    pub fn compile(
        &'static self,
        code: &Code,
        name: &str,
        target: Target,
        cache: &Cache,
    ) -> Result<(Machine, bool)> {
        let (module, key) = self.module(code, target, cache);
        let generate = || {
            let (cached, emit) = (cache.get(key), || {
                self.emit_object(&module, target).inspect(|it| cache.put(key, it))
            });
            let was_cached = cached.is_some();
            Ok((self.link(cached.map_or_else(emit, Ok)?, name)?, was_cached))
        };
        exit::while_open(generate).map_err(|problem| {
            Error::system(format!("LLVM failed: {problem}")).with_help("try `--codegen cranelift`")
        })
    }

    pub fn is_cached(&self, code: &Code, target: Target, cache: &Cache) -> bool {
        cache.get(self.module(code, target, cache).1).is_some()
    }

    fn module(&self, code: &Code, target: Target, cache: &Cache) -> (String, Option<Key>) {
        let header = format!(
            "target datalayout = \"{}\"\ntarget triple = {:?}\n",
            self.data_layout, self.triple
        );
        let module = header + &print::module(code, &symbol(0), target, &self.host_cpu);
        let key = cache.key(&(&self.library, PASSES, OPTIONS, target, &module));
        (module, key)
    }

    fn emit_object(&self, source: &str, target: Target) -> Result<Vec<u8>, String> {
        let api = &self.api;
        let (cpu, features) = match target {
            Target::Neon => (c"generic", c"+neon"),
            Target::Sse4 => (c"x86-64-v2", c""),
            // Where gathers are slow, LLVM's substitute is a branch for each lane, which is slower.
            Target::Avx2 => (c"x86-64-v3", c"+fast-gather"),
            Target::Avx512 => (c"x86-64-v4", c""),
            Target::Avx512Vnni => (c"x86-64-v4", c"+avx512vnni"),
        };
        let (mut module, mut object, mut message) = (null_mut(), null_mut(), null());
        // SAFETY: the references come from this library and are used by this thread alone. The
        // parser takes the source's buffer, and the context frees the module.
        unsafe {
            let context = (api.ContextCreate)();
            let options = (api.CreatePassBuilderOptions)();
            let machine = (api.CreateTargetMachine)(
                self.target,
                self.triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                DEFAULT_OPTIMIZATION,
                POSITION_INDEPENDENT,
                SMALL_CODE_MODEL,
            );
            let mut emit = || {
                let buffer = api.buffer_of(source.as_bytes());
                if (api.ParseIRInContext)(context, buffer, &mut module, &mut message) != 0 {
                    return Err(text(message));
                }
                api.check((api.RunPasses)(module, PASSES.as_ptr(), machine, options))?;
                let failed = (api.TargetMachineEmitToMemoryBuffer)(
                    machine,
                    module,
                    OBJECT_FILE,
                    &mut message,
                    &mut object,
                );
                if failed != 0 {
                    return Err(text(message));
                }
                let (start, size) = ((api.GetBufferStart)(object), (api.GetBufferSize)(object));
                let bytes = std::slice::from_raw_parts(start.cast(), size).to_vec();
                (api.DisposeMemoryBuffer)(object);
                Ok(bytes)
            };
            let emitted = emit();
            (api.ContextDispose)(context);
            (api.DisposeTargetMachine)(machine);
            (api.DisposePassBuilderOptions)(options);
            emitted
        }
    }

    /// Every object calls its function the same, so this one's gets a number of its own.
    fn link(&'static self, mut object: Vec<u8>, name: &str) -> Result<Machine, String> {
        let [old, new] = [0, self.functions.fetch_add(1, Ordering::Relaxed)].map(symbol);
        let at = object
            .windows(old.len())
            .rposition(|it| it == old.as_bytes())
            .ok_or("the object has no kernel")?;
        object[at..][..new.len()].copy_from_slice(new.as_bytes());
        let (api, new, mut address) =
            (&self.api, CString::new(new).expect("it has no zero byte"), 0);
        // SAFETY: the JIT takes the object's buffer, which defines `new` with the signature of `Entry`:
        // it is from `emit_object`, or from the cache, which is trusted.
        unsafe {
            let buffer = api.buffer_of(&object);
            let tracker =
                (api.OrcJITDylibCreateResourceTracker)((api.OrcLLJITGetMainJITDylib)(self.jit));
            api.check((api.OrcLLJITAddObjectFileWithRT)(self.jit, tracker, buffer))?;
            api.check((api.OrcLLJITLookup)(self.jit, &mut address, new.as_ptr()))?;
            log::name_for_perf(address as usize, object.len(), name);
            Ok(Machine {
                llvm: self,
                tracker,
                entry: std::mem::transmute::<usize, Entry>(address as usize),
            })
        }
    }
}

/// All have one length.
fn symbol(number: u64) -> String {
    format!("spirula_kernel_{number:016x}")
}

impl Machine {
    pub fn entry(&self) -> Entry {
        self.entry
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        let api = &self.llvm.api;
        _ = exit::while_open(|| {
            // SAFETY: the tracker is this value's own, and whoever runs the code borrows this value.
            unsafe {
                (api.ConsumeError)((api.OrcResourceTrackerRemove)(self.tracker));
                (api.OrcReleaseResourceTracker)(self.tracker);
            }
            Ok(())
        });
    }
}
