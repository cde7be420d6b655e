//! Pages libLLVM in while the caller reads its kernel's data.
//!
//! A process's first compilation takes some milliseconds more than later ones, which for a small
//! kernel is a third of the time. So a thread compiles a function of no use at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use super::Llvm;
use crate::target::Target;
use crate::vector::Builder;

/// Waits for the thread when it is dropped, since a process must not exit while LLVM is at work.
pub struct WarmUp(Option<JoinHandle<()>>);

impl WarmUp {
    pub fn start(llvm: &'static Llvm, target: Target) -> Self {
        static IS_COLD: AtomicBool = AtomicBool::new(true);
        let compile = move || {
            let mut builder = Builder::new(1, 0);
            let scratch = builder.scratch();
            builder.fill(scratch, 4096, 1);
            // Whatever fails here fails again where it matters.
            _ = llvm.compile(&builder.finish(target), target);
        };
        let spawn = || thread::Builder::new().spawn(compile).ok();
        Self(IS_COLD.swap(false, Ordering::Relaxed).then(spawn).flatten())
    }
}

impl Drop for WarmUp {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}
