//! The engines that all kernels share. Each starts when it is first needed.

use std::sync::{Mutex, PoisonError};

use spirula::{Engine, EngineKind};
use spirula_base::{Result, unknown};

const KINDS: [(&str, EngineKind); 3] =
    [("jit", EngineKind::Jit), ("interp", EngineKind::Interpreter), ("vulkan", EngineKind::Vulkan)];

/// A forked process has none of its parent's threads, so it needs engines of its own.
#[derive(PartialEq)]
struct Key {
    process: u32,
    kind: EngineKind,
    threads: usize,
}

/// 0 threads means one for each core.
pub fn named(name: &str, threads: usize) -> Result<Engine> {
    static STARTED: Mutex<Vec<(Key, Engine)>> = Mutex::new(Vec::new());
    let found = KINDS.into_iter().find(|&(known, _)| known == name);
    let (_, kind) = found.ok_or_else(|| unknown("engine", name, KINDS.map(|(name, _)| name)))?;
    let key = Key { process: std::process::id(), kind, threads };
    let mut started = STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, engine)) = started.iter().find(|(known, _)| *known == key) {
        return Ok(engine.clone());
    }
    let engine = Engine::with_threads(kind, threads)?;
    started.push((key, engine.clone()));
    Ok(engine)
}
