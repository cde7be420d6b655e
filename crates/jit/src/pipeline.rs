//! Runs dispatches, each with a variant that suits it.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use smallvec::SmallVec;
use spirula_base::Result;
use spirula_base::stack::on_deep_stack;
use spirula_runtime::{Bound, Control, Dispatch, Interface, Pipeline, Timing};

use crate::Shared;
use crate::compile::{Compiled, Flattened};
use crate::generator::Generator;
use crate::launch::Launch;
use crate::tiers::Tiers;
use crate::variant::Assumptions;

/// Work of less than this is done before sleeping threads would have started on it.
const BRIEF: Duration = Duration::from_micros(50);
/// To start a range and to time it then costs about a hundredth.
const SHORTEST_RANGE: Duration = Duration::from_micros(15);
/// The time of a briefer range is mostly that of a cold start, and says little of the rest.
const SAMPLE: Duration = Duration::from_micros(500);

pub struct JitPipeline {
    kernel: Arc<Flattened>,
    engine: Arc<Shared>,
    variants: Mutex<Vec<Arc<Tiers>>>,
    /// What a workgroup took when that was last measured.
    group_nanoseconds: AtomicU64,
}

impl JitPipeline {
    pub fn new(kernel: Flattened, engine: Arc<Shared>) -> Self {
        Self {
            kernel: Arc::new(kernel),
            engine,
            variants: Mutex::default(),
            group_nanoseconds: u64::MAX.into(),
        }
    }

    fn variants(&self) -> MutexGuard<'_, Vec<Arc<Tiers>>> {
        self.variants.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn variant_for(&self, dispatch: &Dispatch, bound: &Bound) -> Result<Arc<Tiers>> {
        let Flattened { interface, push_loads, .. } = &*self.kernel;
        let (facts, mut variants) =
            (Assumptions::of(dispatch, bound, interface, push_loads), self.variants());
        if let Some(variant) = variants.iter().find(|variant| variant.assumed.follow_from(&facts)) {
            return Ok(variant.clone());
        }
        let earlier: Vec<_> = variants.iter().map(|variant| &variant.assumed).collect();
        let assumed = facts.generalize(&earlier, push_loads);
        let generator = self.engine.codegen.first();
        let is_draft = generator == Generator::Draft;
        let basis = if is_draft { assumed.without_push() } else { assumed.clone() };
        let compile = || self.kernel.compile(&basis, generator);
        let first = match variants.iter().find(|it| is_draft && it.assumed.without_push() == basis)
        {
            Some(earlier) => earlier.first.clone(),
            None => Arc::new(on_deep_stack(compile)?),
        };
        let variant =
            Arc::new(Tiers::new(self.kernel.clone(), self.engine.codegen, assumed, first));
        variants.iter().for_each(|earlier| variant.succeed(earlier));
        variants.push(variant.clone());
        Ok(variant)
    }

    /// `code` is one of the variant's.
    fn run_groups(
        &self,
        variant: &Arc<Tiers>,
        code: &Compiled,
        launch: Launch,
        groups: Range<u64>,
    ) -> Result<()> {
        let (start, count) = (Instant::now(), groups.end - groups.start);
        let left = launch.dispatch.group_count() - groups.end;
        // SAFETY: `run`, the only way here, bound the dispatch and chose the variant for it, and neither
        // code assumes more than its variant. This is a worker, or `run_here` has looked at the spills.
        unsafe { launch.run(code, groups) }?;
        let time = start.elapsed();
        let each = time.as_nanos() as u64 / count;
        self.group_nanoseconds.store(each, Relaxed);
        let ahead = if time < SAMPLE { 0 } else { each.saturating_mul(left) };
        variant.note_run(time, Duration::from_nanos(ahead), &self.engine.background);
        Ok(())
    }

    /// Runs workgroups on the caller's thread while that is quicker than to wake others, and gives how many.
    fn run_here(&self, variant: &Arc<Tiers>, launch: Launch) -> Result<u64> {
        let (count, start, mut done) = (launch.dispatch.group_count(), Instant::now(), 0);
        let expected =
            Duration::from_nanos(self.group_nanoseconds.load(Relaxed).saturating_mul(count));
        let is_worth_it = count == 1 || expected < BRIEF && !self.kernel.may_wait;
        while is_worth_it && done < count && (done == 0 || start.elapsed() < BRIEF) {
            let code = variant.best();
            if !code.fits_any_stack {
                break;
            }
            let end = count.min(4 * done + 1);
            self.run_groups(variant, code, launch, done..end)?;
            launch.control.finish_groups(end - done);
            done = end;
        }
        Ok(done)
    }
}

impl Pipeline for JitPipeline {
    fn prepare(&self, dispatch: &Dispatch) -> Result<()> {
        self.variant_for(dispatch, &self.kernel.interface.bind(dispatch)?).map(drop)
    }

    fn interface(&self) -> Option<&Interface> {
        Some(&self.kernel.interface)
    }

    fn settle(&self) {
        let variants = self.variants().clone();
        self.engine.workers.install(|| variants.iter().for_each(|variant| variant.improve(true)));
    }

    fn generator(&self) -> Option<&'static str> {
        Some(self.variants().last()?.best().generator.name())
    }

    fn run(&self, dispatch: &Dispatch, control: &Control) -> Result<Timing> {
        let bound = &self.kernel.interface.bind(dispatch)?;
        let buffers: SmallVec<[_; 32]> = bound.bindings.iter().flatten().copied().collect();
        let launch =
            Launch { dispatch, buffers: &buffers, allocations: &bound.allocations, control };
        let variant = &self.variant_for(dispatch, bound)?;
        let (start, count) = (Instant::now(), dispatch.group_count());
        let done = self.run_here(variant, launch)?;
        let here = start.elapsed();
        // To ask for the process's CPU time would take longer than a brief dispatch.
        if done == count {
            return Ok(Timing { wall: here, cpu: here });
        }
        // Each range runs on the best code that there is by then.
        let worker = move |rest: Range<u64>| {
            self.run_groups(variant, variant.best(), launch, done + rest.start..done + rest.end)
        };
        let brief = SHORTEST_RANGE.as_nanos() as u64 / self.group_nanoseconds.load(Relaxed).max(1);
        let rest =
            Timing::of(|| self.engine.workers.run(count - done, brief, control, || Ok(worker)))?;
        Ok(Timing { wall: here + rest.wall, cpu: here + rest.cpu })
    }
}
