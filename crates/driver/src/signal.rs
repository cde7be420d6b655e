//! Fences, semaphores and events: each a counter that the plan raises first, and the host sees later.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::order::Past;

/// A wait for a value older than these is taken to follow the oldest.
const REMEMBERED: usize = 256;
/// A host that asks again this soon has nothing else to do.
const SPINNING: Duration = Duration::from_micros(200);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A fence or an event, which is 0 or 1.
    Flag,
    Binary,
    Timeline,
}

pub struct Signal {
    pub kind: Kind,
    state: Mutex<State>,
}

struct State {
    value: u64,
    /// In rising order.
    planned: VecDeque<(u64, Origin)>,
    polled: Option<Instant>,
}

/// What is ordered before a signal.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    pub past: Past,
    /// Whether all the writes of that are available.
    pub is_flushed: bool,
}

impl Signal {
    pub fn new(kind: Kind, value: u64) -> Self {
        let planned = [(value, Origin::default())].into();
        Self { kind, state: State { value, planned, polled: None }.into() }
    }

    /// As the host sees it.
    pub fn value(&self) -> u64 {
        self.state.lock().value
    }

    pub fn publish(&self, value: u64) {
        let mut state = self.state.lock();
        state.value = if self.kind == Kind::Timeline { value.max(state.value) } else { value };
    }

    /// To set an event that is set already does nothing.
    pub fn plan(&self, value: u64, origin: Origin) {
        let State { planned, value: published, .. } = &mut *self.state.lock();
        let at = planned.partition_point(|&(other, _)| other < value);
        if planned.get(at).is_none_or(|&(other, _)| other != value) {
            planned.insert(at, (value, origin));
        }
        while planned.len() > REMEMBERED && planned[1].0 <= *published {
            planned.pop_front();
        }
    }

    pub fn unplan(&self) {
        self.state.lock().planned.retain(|&(value, _)| value == 0);
    }

    /// A queue has waited for it.
    pub fn consume(&self) {
        if self.kind == Kind::Binary {
            self.unplan();
        }
    }

    /// That of the first planned signal that reaches `value`.
    pub fn origin(&self, value: u64) -> Option<Origin> {
        let planned = &self.state.lock().planned;
        Some(planned.get(planned.partition_point(|&(other, _)| other < value))?.1)
    }

    /// Whether the host has only just been told to wait.
    pub fn is_spun_on(&self) -> bool {
        self.state.lock().polled.is_some_and(|time| time.elapsed() < SPINNING)
    }

    pub fn note_poll(&self) {
        self.state.lock().polled = Some(Instant::now());
    }
}
