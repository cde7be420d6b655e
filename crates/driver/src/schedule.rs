//! Where the host's threads hand work to the runner, and wait for it.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::order::{Batch, Past, Planner, Step};
use crate::signal::{Origin, Signal};

/// How long a poll sleeps for a host that spins, unless something happens first.
const NAP: Duration = Duration::from_millis(5);
/// Held work starts after this long even if nobody waits, for a host that watches mapped memory.
const LONGEST_HOLD: Duration = Duration::from_secs(1);

pub struct Schedule {
    state: Mutex<State>,
    /// Tells the host.
    progress: Condvar,
    /// Tells a runner that holds work back.
    demand: Condvar,
    /// Whether work waits until the host does, so that there is the most to reorder.
    holds_work: bool,
}

struct State {
    planner: Planner,
    /// What the host has seen to be finished.
    known: Past,
    is_running: bool,
    is_lost: bool,
    waiters: usize,
    was_polled: bool,
}

#[derive(Debug)]
pub struct Lost;

impl Schedule {
    pub fn new(follows_memory: bool, holds_work: bool) -> Self {
        let state = State {
            planner: Planner::new(follows_memory),
            known: Past::default(),
            is_running: false,
            is_lost: false,
            waiters: 0,
            was_polled: false,
        };
        Self { state: state.into(), progress: Condvar::new(), demand: Condvar::new(), holds_work }
    }

    /// Gives whether a runner has to be started.
    pub fn submit(&self, queue: usize, batches: Vec<Batch>) -> Result<bool, Lost> {
        let state = &mut *self.alive()?;
        batches.into_iter().for_each(|batch| state.planner.submit(queue, batch, state.known));
        Ok(state.advance())
    }

    /// Raises a signal from the host, and gives whether a runner has to be started.
    pub fn raise(&self, signal: &Signal, value: u64) -> Result<bool, Lost> {
        let mut state = self.alive()?;
        signal.plan(value, Origin { past: state.known, is_flushed: true });
        signal.publish(value);
        self.progress.notify_all();
        Ok(state.advance())
    }

    /// The runner's next steps. With `None`, it has stopped being one.
    pub fn take(&self) -> Option<Vec<Step>> {
        let mut state = self.state.lock();
        if self.holds_work {
            let is_held = |it: &mut State| {
                it.waiters == 0 && !it.was_polled && !it.is_lost && !it.planner.steps.is_empty()
            };
            self.demand.wait_while_for(&mut state, is_held, LONGEST_HOLD);
            state.was_polled = false;
        }
        let steps = Some(std::mem::take(&mut state.planner.steps));
        let steps = steps.filter(|steps| !steps.is_empty() && !state.is_lost);
        if steps.is_none() {
            state.is_running = false;
            self.progress.notify_all();
        }
        steps
    }

    /// Has the host look again at what it waits for.
    pub fn announce(&self) {
        let _state = self.state.lock();
        self.progress.notify_all();
    }

    /// Gives whether all of the signals, or else any, reached their values in time.
    pub fn wait_for(
        &self,
        wanted: &[(&Signal, u64)],
        all: bool,
        timeout: Duration,
    ) -> Result<bool, Lost> {
        let is_reached = |&(signal, value): &(&Signal, u64)| signal.value() >= value;
        let is_done =
            || if all { wanted.iter().all(is_reached) } else { wanted.iter().any(is_reached) };
        // A thread that spins would take a core from the kernels.
        let spins = timeout.is_zero() && wanted.iter().any(|(signal, _)| signal.is_spun_on());
        let (mut state, is_done) = self.wait_in(is_done, timeout, spins)?;
        for &(signal, value) in wanted {
            match signal.origin(value).filter(|_| is_reached(&(signal, value))) {
                Some(origin) => state.known.join(&origin.past),
                None => signal.note_poll(),
            }
        }
        Ok(is_done)
    }

    pub fn wait_until(&self, is_done: impl Fn() -> bool, timeout: Duration) -> Result<bool, Lost> {
        Ok(self.wait_in(is_done, timeout, false)?.1)
    }

    fn wait_in(
        &self,
        is_done: impl Fn() -> bool,
        timeout: Duration,
        spins: bool,
    ) -> Result<(MutexGuard<'_, State>, bool), Lost> {
        let mut state = self.alive()?;
        if is_done() {
            return Ok((state, true));
        }
        state.waiters += 1;
        state.was_polled = state.is_running;
        self.demand.notify_all();
        let is_pending = |it: &mut State| !it.is_lost && !is_done() && (it.is_running || !spins);
        match Instant::now().checked_add(if spins { NAP } else { timeout }) {
            Some(deadline) => _ = self.progress.wait_while_until(&mut state, is_pending, deadline),
            None => self.progress.wait_while(&mut state, is_pending),
        }
        state.waiters -= 1;
        if state.is_lost { Err(Lost) } else { Ok((state, is_done())) }
    }

    /// Drops all work that has not started.
    pub fn lose(&self) {
        let mut state = self.state.lock();
        (state.planner, state.is_lost) = (Planner::default(), true);
        self.progress.notify_all();
        self.demand.notify_all();
    }

    pub fn wait_for_runner(&self) {
        self.progress.wait_while(&mut self.state.lock(), |state| state.is_running);
    }

    fn alive(&self) -> Result<MutexGuard<'_, State>, Lost> {
        Some(self.state.lock()).filter(|state| !state.is_lost).ok_or(Lost)
    }
}

impl State {
    fn advance(&mut self) -> bool {
        self.planner.advance();
        !self.planner.steps.is_empty() && !std::mem::replace(&mut self.is_running, true)
    }
}
