//! Lends each running call an engine of its own, so that none waits where Ctrl-C cannot reach it.

use std::sync::{Mutex, MutexGuard, PoisonError};

use spirula::{Engine, EngineKind};
use spirula_base::{Result, unknown};

const KINDS: [(&str, EngineKind); 3] =
    [("jit", EngineKind::Jit), ("interp", EngineKind::Interpreter), ("vulkan", EngineKind::Vulkan)];

pub struct Loan {
    pub engine: Engine,
    request: Request,
}

/// A forked process has none of its parent's threads, so it needs engines of its own.
#[derive(PartialEq)]
struct Request {
    process: u32,
    kind: EngineKind,
    threads: usize,
}

fn idle() -> MutexGuard<'static, Vec<Loan>> {
    static IDLE: Mutex<Vec<Loan>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Loan {
    /// Takes the engine that was used last, which has the pipelines. 0 threads means one for each core.
    pub fn take(name: &str, threads: usize) -> Result<Self> {
        let found = KINDS.into_iter().find(|&(known, _)| known == name);
        let (_, kind) =
            found.ok_or_else(|| unknown("engine", name, KINDS.map(|(name, _)| name)))?;
        let (request, mut idle) = (Request { process: std::process::id(), kind, threads }, idle());
        match idle.iter().rposition(|loan| loan.request == request) {
            Some(index) => Ok(idle.remove(index)),
            None => Ok(Self { engine: Engine::with_threads(kind, threads)?, request }),
        }
    }

    /// A device whose kernel was cancelled may still be running it, and is not used again.
    pub fn give_back(self, was_cancelled: bool) {
        if !(was_cancelled && self.request.kind == EngineKind::Vulkan) {
            idle().push(self);
        }
    }
}
