//! Keeps threads out of LLVM once the process exits, since that takes libLLVM apart.
//!
//! `exit` runs its caller's thread-local destructors, and then its handlers, the newest first.
//! LLVM adds handlers whenever it first needs some table. So the main thread, which mostly is the one
//! to exit, closes the door from a destructor. For any other, a handler follows each of LLVM's.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};

static IS_OPEN: RwLock<bool> = RwLock::new(true);
/// The process whose threads have entered. A forked child has none of them to wait for.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// LLVM has made its tables within this many uses.
const HANDLERS: u32 = 64;

/// Runs `work`, unless the process is exiting. An exit waits for it.
pub fn while_open<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    static USES: AtomicU32 = AtomicU32::new(0);
    PROCESS.store(std::process::id(), Relaxed);
    let is_open = IS_OPEN.read().unwrap_or_else(PoisonError::into_inner);
    let outcome = if *is_open { work() } else { return Err("the process is exiting".into()) };
    if USES.fetch_add(1, Relaxed) < HANDLERS {
        // SAFETY: `close` may run at any time, and the C library runs it before it unloads this code.
        unsafe { libc::atexit(close) };
    }
    outcome
}

/// Has the door closed in good time, if this is the main thread.
pub fn prepare_thread() {
    struct Closer;
    impl Drop for Closer {
        fn drop(&mut self) {
            close();
        }
    }
    thread_local!(static CLOSER: Closer = const { Closer });
    #[cfg(target_os = "linux")]
    // SAFETY: neither call has a precondition.
    if unsafe { libc::gettid() == libc::getpid() } {
        _ = CLOSER.try_with(|_| ());
    }
}

extern "C" fn close() {
    if [0, std::process::id()].contains(&PROCESS.load(Relaxed)) {
        *IS_OPEN.write().unwrap_or_else(PoisonError::into_inner) = false;
    }
}
