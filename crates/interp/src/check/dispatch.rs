//! Checks the workgroups of a dispatch on several threads, with the findings of one.
//!
//! Only workgroups that race can tell in which order they ran. If any do, the buffers are put
//! back and the dispatch is checked again, in order.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use spirula_base::Result;
use spirula_ir::{Program, Usage};
use spirula_runtime::{Buffer, Control, Dispatch, Interface, Memory, Pipeline, Timing};

use super::Shared;
use super::log::{self, Entry};
use super::memories::Memories;
use super::race::TIME_LIMIT;
use super::watcher::{Stop, Watcher};
use crate::machine::{Launch, Machine};
use crate::plan::Plan;

pub struct Checked {
    pub program: Program,
    pub plan: Plan,
    pub usage: Usage,
    pub checker: Arc<Shared>,
}

/// One pass over the workgroups.
struct Pass<'a> {
    checked: &'a Checked,
    launch: Launch<'a>,
    threads: u64,
    /// Workgroups from this one on need not run.
    end: AtomicU64,
    /// Those that no thread is using.
    watchers: Mutex<Vec<Watcher<'a>>>,
}

impl Pipeline for Checked {
    fn interface(&self) -> Option<&Interface> {
        Some(&self.plan.interface)
    }

    fn run(&self, dispatch: &Dispatch, control: &Control) -> Result<Timing> {
        Launch::with(&self.plan, dispatch, control, |launch| Timing::of(|| self.check(launch)))
    }
}

impl Checked {
    fn check(&self, launch: Launch) -> Result<()> {
        let Shared { workers, options, findings, .. } = &*self.checker;
        options.trace.map(|trace| trace.resolve(&self.program, launch.dispatch)).transpose()?;
        let needs_order = self.plan.notes.shows_schedule || options.trace.is_some();
        let (threads, mut entries) = (workers.count() as u64, None);
        if !needs_order && launch.dispatch.group_count().min(threads) > 1 {
            entries = self.pass(launch, threads)?;
        }
        if entries.is_none() {
            entries = self.pass(launch, 1)?;
        }
        log::collect(
            entries.unwrap_or_default(),
            &mut findings.lock().expect("no holder of the lock panics"),
        );
        Ok(())
    }

    /// Gives nothing, and leaves the buffers as they were, if threads got in each other's way.
    fn pass(&self, launch: Launch, threads: u64) -> Result<Option<Vec<Entry>>> {
        let (workers, count) = (&self.checker.workers, launch.dispatch.group_count());
        let memories = &Memories::of(self, launch, threads > 1)?;
        let originals: Vec<_> =
            memories.written().filter(|_| threads > 1).map(with_copy).collect::<Result<_>>()?;
        let watchers = (0..threads).map(|thread| {
            let share = TIME_LIMIT / threads;
            Watcher::new(
                self,
                memories,
                launch.dispatch,
                thread * share..(thread + 1) * share,
                threads == 1,
            )
        });
        let (end, watchers) = (AtomicU64::new(count), Mutex::new(watchers.collect::<Result<_>>()?));
        let pass = Pass { checked: self, launch, threads, end, watchers };
        match threads {
            1 => workers.install(|| pass.run(0..count))?,
            _ => workers.run(count, 0, launch.control, || Ok(|groups| pass.run(groups)))?,
        }
        let end = pass.end.into_inner();
        if end == 0 && threads > 1 {
            originals.iter().for_each(|(memory, copy)| memory.write(copy));
            return Ok(None);
        }
        let mut watchers = pass.watchers.into_inner().expect("no holder of the lock panics");
        if let Some(marks) = &memories.marks {
            let extents = watchers.iter_mut().map(|watcher| std::mem::take(&mut watcher.extents));
            let footprint = marks.footprint(extents, &self.program.module.context.sources)?;
            *self.checker.footprint.lock().expect("no holder of the lock panics") = footprint;
        }
        let entries = watchers.into_iter().flat_map(|watcher| watcher.log.into_entries());
        Ok(Some(entries.filter(|entry| entry.group < end).collect()))
    }
}

fn with_copy(memory: Memory) -> Result<(Memory, Buffer)> {
    let mut copy = Buffer::zeroed(memory.size())?;
    memory.read(&mut copy);
    Ok((memory, copy))
}

impl Pass<'_> {
    fn run(&self, groups: Range<u64>) -> Result<()> {
        let (plan, idle) =
            (&self.checked.plan, || self.watchers.lock().expect("no holder of the lock panics"));
        let mut workgroup_memory = Buffer::zeroed(plan.workgroup_bytes)?;
        let mut machine = Machine::new(plan, self.launch, Memory::new(&mut workgroup_memory)?);
        let mut watcher = idle().pop().expect("there is one for each thread");
        let mut groups = groups.take_while(|&index| index < self.end.load(Relaxed));
        let outcome = groups.try_for_each(|index| {
            watcher.start_workgroup(index);
            let outcome = machine.run_workgroup(index, &mut watcher);
            match watcher.finish_workgroup(&machine)? {
                Some(Stop::OutOfSteps) => _ = self.end.fetch_min(index + 1, Relaxed),
                Some(Stop::NeedsOrder) => self.end.store(0, Relaxed),
                None => outcome?,
            }
            self.launch.control.finish_groups((self.threads == 1).into());
            Ok(())
        });
        idle().push(watcher);
        outcome
    }
}
