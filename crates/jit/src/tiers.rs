//! Moves a variant from the draft to better code, once it would run for about as long as that takes to make.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use spirula_base::Result;
use spirula_base::stack::spawn_deep;

use crate::compile::{Compiled, Flattened};
use crate::generator::{Codegen, Generator};
use crate::log;
use crate::target::Target;
use crate::variant::Assumptions;

/// About what it takes to vectorise a kernel, after which the cost of the rest is known.
const LEAST_PATIENCE: Duration = Duration::from_millis(20);
const PATIENCE_FOR_AN_OPERATION: Duration = Duration::from_micros(25);
const MOST_THREADS: usize = 4;

pub struct Tiers {
    kernel: Arc<Flattened>,
    codegen: Codegen,
    pub assumed: Assumptions,
    /// A draft assumes no push constants, so variants share it.
    pub first: Arc<Compiled>,
    /// Holds `None` if there is to be nothing better.
    second: OnceLock<Option<Compiled>>,
    /// Held by the thread that makes that.
    improving: Mutex<()>,
    /// In nanoseconds on all threads together: what has been run, what the latest dispatch still has
    /// ahead, and the sum at which to try for better code.
    spent: AtomicU64,
    ahead: AtomicU64,
    patience: AtomicU64,
}

/// The threads that compile in the background. They are waited for, so that their work reaches the cache.
#[derive(Default)]
pub struct Background(Mutex<Vec<JoinHandle<()>>>);

impl Tiers {
    pub fn new(
        kernel: Arc<Flattened>,
        codegen: Codegen,
        assumed: Assumptions,
        first: Arc<Compiled>,
    ) -> Self {
        let second =
            if let Codegen::Only(_) = codegen { OnceLock::from(None) } else { OnceLock::new() };
        let (improving, spent, ahead) = Default::default();
        let patience = LEAST_PATIENCE.max(PATIENCE_FOR_AN_OPERATION * first.operations);
        Self {
            kernel,
            codegen,
            assumed,
            first,
            second,
            improving,
            spent,
            ahead,
            patience: nanoseconds(patience).into(),
        }
    }

    /// Takes over the time that a narrower variant has spent on its draft, since that is likely to go on here.
    pub fn succeed(&self, earlier: &Self) {
        if earlier.second.get().is_none() && earlier.patience.load(Relaxed) != u64::MAX {
            self.spent.fetch_add(earlier.spent.swap(0, Relaxed), Relaxed);
        }
    }

    pub fn best(&self) -> &Compiled {
        self.second.get().and_then(Option::as_ref).unwrap_or(&self.first)
    }

    pub fn note_run(self: &Arc<Self>, time: Duration, ahead: Duration, background: &Background) {
        if self.second.get().is_some() {
            return;
        }
        self.spent.fetch_add(nanoseconds(time), Relaxed);
        self.ahead.store(nanoseconds(ahead), Relaxed);
        if nanoseconds(self.total()) > self.patience.load(Relaxed) {
            background.start_if_idle(|| {
                let (is_first, this) =
                    (self.patience.swap(u64::MAX, Relaxed) != u64::MAX, self.clone());
                is_first.then_some(move || this.improve(false))
            });
        }
    }

    fn total(&self) -> Duration {
        Duration::from_nanos(self.spent.load(Relaxed).saturating_add(self.ahead.load(Relaxed)))
    }

    /// Makes the better code, or waits for the thread that does. Whatever fails, the first still runs.
    pub fn improve(&self, at_any_cost: bool) {
        let _alone = self.improving.lock().unwrap_or_else(PoisonError::into_inner);
        if self.second.get().is_none()
            && let Some(outcome) = self.better(at_any_cost).transpose()
        {
            let stay = |error: &_| self.say(format_args!("stays with its draft: {error}"));
            self.second.get_or_init(|| outcome.inspect_err(stay).ok());
        }
    }

    fn better(&self, at_any_cost: bool) -> Result<Option<Compiled>> {
        // Without AVX2, LLVM converts each `f16` with a call.
        if self.codegen == Codegen::Auto && self.kernel.target != Target::Sse4 {
            match Generator::Llvm.load().and_then(|()| self.made_by(Generator::Llvm, at_any_cost)) {
                Err(error) => self.say(format_args!("stays on cranelift: {error}")),
                made => return made,
            }
        }
        self.made_by(Generator::Cranelift, at_any_cost)
    }

    /// Gives `None` if it does not pay yet.
    fn made_by(&self, generator: Generator, at_any_cost: bool) -> Result<Option<Compiled>> {
        let vectorized = self.kernel.vectorize(&self.assumed, generator)?;
        if !at_any_cost {
            let (cost, total) = (self.kernel.cost(&vectorized), self.total());
            let verdict = if total < cost { "has to wait" } else { "starts in the background" };
            self.say(format_args!(
                "{generator} {verdict}: it would take about {cost:.0?}, for work of {total:.0?}"
            ));
            if total < cost {
                self.patience.store(nanoseconds(cost), Relaxed);
                return Ok(None);
            }
        }
        self.kernel.generate(vectorized).map(Some)
    }

    fn say(&self, message: std::fmt::Arguments) {
        log::say(&self.kernel.name, message);
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

impl Background {
    /// Asks for the work only if a thread can be spared.
    fn start_if_idle<Work: FnOnce() + Send + 'static>(&self, claim: impl FnOnce() -> Option<Work>) {
        let mut threads = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        threads.retain(|thread| !thread.is_finished());
        if let Some(work) = (threads.len() < MOST_THREADS).then(claim).flatten() {
            threads.extend(spawn_deep(work));
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let threads = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        threads.drain(..).for_each(|thread| _ = thread.join());
    }
}
