//! Spreads the workgroups of a dispatch over threads.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::{ThreadPool, ThreadPoolBuilder};
use spirula_base::{Error, Result, stack};

use crate::Control;

const THREAD_LIMIT: usize = 1024;
/// Enough batches of workgroups that uneven ones even out, and that progress is smooth.
const CLAIMS_PER_THREAD: u64 = 64;
const FEWEST_CLAIMS: u64 = 4;
/// Bounds the time between two looks at the cancellation flag.
const LONGEST_CLAIM: u64 = 1024;

pub struct Workers(ThreadPool);

impl Workers {
    pub fn check_count(threads: usize) -> Result<()> {
        if threads > THREAD_LIMIT {
            return Err(Error::usage(format!(
                "{threads} threads are past the limit of {THREAD_LIMIT}"
            )));
        }
        Ok(())
    }

    /// Starts this many threads, or one for each core.
    pub fn new(threads: Option<NonZeroUsize>) -> Result<Self> {
        let threads =
            threads.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Self::check_count(threads)?;
        let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(stack::BYTES);
        pool.start_handler(|_| stack::mark_as_deep())
            .build()
            .map(Self)
            .map_err(|error| Error::system(format!("cannot start {threads} threads: {error}")))
    }

    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Runs `work` on one of the threads, for the sake of its deep stack.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Starts `work` on one of the threads, which takes part in the dispatches that it runs.
    pub fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        self.0.spawn(work);
    }

    /// Runs workgroups `0..count`. Each thread that gets any calls `start` once, and passes ranges
    /// to what that returns. They are handed out in order, so a workgroup may wait for an earlier one.
    /// `brief` of them take too little time to be worth a range of their own.
    pub fn run<Worker: FnMut(Range<u64>) -> Result<()>>(
        &self,
        count: u64,
        brief: u64,
        control: &Control,
        start: impl Fn() -> Result<Worker> + Sync,
    ) -> Result<()> {
        let [fine, coarse] =
            [CLAIMS_PER_THREAD, FEWEST_CLAIMS].map(|claims| count / (self.count() as u64 * claims));
        let step = brief.clamp(fine, coarse).clamp(1, LONGEST_CLAIM);
        let next = AtomicU64::new(0);
        let claim = || Some(next.fetch_add(step, Relaxed)).filter(|&first| first < count);
        let work = || {
            let Some(first) = claim() else { return Ok(()) };
            let mut worker = start()?;
            std::iter::once(first).chain(std::iter::from_fn(claim)).try_for_each(|first| {
                let end = count.min(first + step);
                worker(first..end)?;
                control.check()?;
                control.finish_groups(end - first);
                Ok(())
            })
        };
        self.0.install(|| on_threads(count.min(self.count() as u64), &work))
    }
}

/// Unlike a broadcast, this allocates nothing, and does not wait for a thread that is busy elsewhere.
fn on_threads(count: u64, work: &(impl Fn() -> Result<()> + Sync)) -> Result<()> {
    if count <= 1 {
        return work();
    }
    let (some, others) =
        rayon::join(|| on_threads(count / 2, work), || on_threads(count.div_ceil(2), work));
    some.and(others)
}
