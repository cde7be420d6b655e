//! How the host watches and stops a running dispatch.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use spirula_base::{Error, ErrorKind, Result};

type Printer = Box<dyn Fn(&str) + Send + Sync>;

/// Shared between a dispatch and any thread that watches it.
#[derive(Default)]
pub struct Control {
    cancelled: AtomicBool,
    groups_done: AtomicU64,
    printer: Option<Printer>,
}

impl Control {
    /// A control that passes each `debugPrintf` message to `printer`. By default they are dropped.
    pub fn printing(printer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { printer: Some(Box::new(printer)), ..Self::default() }
    }

    /// Stops the dispatch, even inside an endless loop, and every later one under this control.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// How many workgroups have finished under this control.
    pub fn groups_done(&self) -> u64 {
        self.groups_done.load(Relaxed)
    }

    /// An error of kind [`ErrorKind::Cancelled`] after [`Self::cancel`].
    #[inline]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::new(
                ErrorKind::Cancelled,
                "the kernel was stopped before it finished",
            ));
        }
        Ok(())
    }

    /// For generated code to poll.
    #[doc(hidden)]
    pub fn cancelled_flag(&self) -> &AtomicBool {
        &self.cancelled
    }

    #[doc(hidden)]
    pub fn finish_groups(&self, count: u64) {
        self.groups_done.fetch_add(count, Relaxed);
    }

    #[doc(hidden)]
    pub fn print(&self, message: &str) {
        if let Some(printer) = &self.printer {
            printer(message);
        }
    }
}
