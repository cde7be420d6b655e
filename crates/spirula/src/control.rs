//! Watching and stopping a run from another thread.

use std::fmt;
use std::sync::Arc;

/// Watches and stops the runs that it is passed to. Its clones are the same control.
#[derive(Clone, Default)]
pub struct Control(pub(crate) Arc<spirula_runtime::Control>);

impl Control {
    /// A control that drops the kernel's `debugPrintf` messages.
    pub fn new() -> Self {
        Self::default()
    }

    /// A control that passes each `debugPrintf` message to `printer`, on any thread.
    pub fn printing(printer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self(Arc::new(spirula_runtime::Control::printing(printer)))
    }

    /// Ends every run under this control, present or future, with [`crate::ErrorKind::Cancelled`].
    ///
    /// The CPU engines stop even inside an endless loop. The buffers keep what was written so far.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// How many workgroups have finished, over all the runs under this control.
    pub fn groups_done(&self) -> u64 {
        self.0.groups_done()
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").finish_non_exhaustive()
    }
}
