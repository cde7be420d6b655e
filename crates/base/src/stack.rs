//! Threads with room for the compilers' tree walks at the nesting limit, and for a large kernel's spills.

use std::cell::Cell;
use std::thread::{self, JoinHandle};
use std::{io, panic};

use crate::{Error, Result};

/// Only what is used is ever allocated.
pub const BYTES: usize = 256 << 20;

thread_local!(static IS_DEEP: Cell<bool> = const { Cell::new(false) });

/// Notes that this thread was started with [`BYTES`].
pub fn mark_as_deep() {
    IS_DEEP.set(true);
}

/// Runs `work` on such a thread, which is this one if it will do.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if IS_DEEP.get() {
        return work();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(BYTES).spawn_scoped(scope, marked(work));
        thread.map_err(cannot_start)?.join().unwrap_or_else(|why| panic::resume_unwind(why))
    })
}

pub fn spawn_deep(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    thread::Builder::new().stack_size(BYTES).spawn(marked(work)).map_err(cannot_start)
}

fn marked<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
    || {
        mark_as_deep();
        work()
    }
}

fn cannot_start(cause: io::Error) -> Error {
    Error::system(format!("cannot start a thread: {cause}"))
}
