//! Recorded commands. Each holds all the state that was bound for it.

use std::sync::Arc;

use crate::descriptors::BoundSet;
use crate::memory::Span;
use crate::order::{Scope, Stage, Stages};
use crate::pipeline::Pipeline;
use crate::query::Mark;
use crate::signal::Signal;
use crate::transfer::Transfer;

pub struct Command {
    /// The function that recorded it.
    pub name: &'static str,
    /// The innermost debug label.
    pub label: Option<Arc<str>>,
    pub action: Action,
}

pub enum Action {
    Work(Work),
    Barriers(Vec<Barrier>),
    SetEvent(Arc<Signal>, Stages),
    ResetEvent(Arc<Signal>),
    WaitEvents(Vec<(Arc<Signal>, Vec<Barrier>)>),
    Mark(Mark),
}

/// What reads and writes memory.
pub enum Work {
    Dispatch(Dispatch),
    Transfer(Transfer),
}

pub struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    /// By number.
    pub sets: Vec<Option<BoundSet>>,
    pub push: Vec<u8>,
    pub base: [u32; 3],
    pub groups: Groups,
}

pub enum Groups {
    Direct([u32; 3]),
    Indirect(Span),
}

#[derive(Clone)]
pub struct Barrier {
    pub first: Scope,
    pub second: Scope,
    /// If it is not for all memory.
    pub span: Option<Span>,
}

impl Command {
    pub fn work(&self) -> Option<&Work> {
        if let Action::Work(work) = &self.action { Some(work) } else { None }
    }

    pub fn pipeline(&self) -> Option<&Pipeline> {
        if let Work::Dispatch(dispatch) = self.work()? { Some(&dispatch.pipeline) } else { None }
    }
}

impl Work {
    pub fn stage(&self) -> Stage {
        match self {
            Self::Dispatch(_) => Stage::Compute,
            Self::Transfer(transfer) => transfer.stage(),
        }
    }
}
