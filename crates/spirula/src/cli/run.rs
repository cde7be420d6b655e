//! `spirula run`: one checked dispatch, and any number of timed ones.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};
use spirula_amber::Script;
use spirula_base::{Error, Result};
use spirula_interp::Trace;
use spirula_jit::Generator;
use spirula_job::{Comparison, LoadedBuffer};
use spirula_runtime::{Finding, Pipeline, Timing};

use super::heatmap::HeatmapFlags;
use super::job_flags::{JobFlags, not_for_scripts};
use super::watch::start_counting;
use super::work::{Outcome, Shared, supervise};
use super::{STATUSES, flag_syntax, lower, output};
use crate::job::Prepared;
use crate::{CheckOptions, Codegen, Engine, EngineKind, Report};

#[derive(Args)]
#[command(after_help = STATUSES, args_override_self = true)]
pub struct Run {
    /// What runs the kernel
    #[arg(long, value_enum, default_value = "jit")]
    engine: EngineName,
    /// What makes the JIT's code [default: auto]
    #[arg(long, value_enum)]
    codegen: Option<Codegen>,
    /// How many threads a CPU engine uses [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// Time this many more dispatches after the one that is checked
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    repeat: u32,
    /// Save the buffers that the kernel may write in this folder, as .npy files
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    heatmap: HeatmapFlags,
    /// Use the interpreter, and print one invocation's path and values: 0:5, or 1,2:0,3
    #[arg(long, value_name = "GROUP:INVOCATION", conflicts_with = "repeat")]
    trace: Option<Trace>,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", value_parser = flag_syntax::seconds)]
    timeout: Option<Duration>,
    /// Print one JSON object on standard output, and nothing else there
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// SIMD code for this CPU
    Jit,
    /// The reference interpreter
    #[value(alias = "interpreter")]
    Interp,
    /// A real Vulkan device
    Vulkan,
}

impl Run {
    pub fn execute(self) -> Result<u8> {
        let is_jit = matches!(self.engine, EngineName::Jit);
        let status = supervise(self.json, self.timeout, move |shared| self.work(shared))?;
        if is_jit {
            // Code may still be in the making. An orderly exit would take LLVM apart under it.
            output::written(std::io::stdout().flush())?;
            signal_hook::low_level::exit(status.into());
        }
        Ok(status)
    }

    fn work(&self, shared: &Shared) -> Result<Outcome> {
        if let Some(path) = self.job.script()? {
            return self.work_on_script(path, shared);
        }
        let job = self.job.load()?;
        let job = if self.trace.is_some() { job.with_instruction_text() } else { job };
        let engine = self.start_engine(shared)?;
        let Prepared { pipeline, mut loaded, compile_time } = job.prepare(&engine)?;
        if !pipeline.lowered().is_empty() {
            let summary = lower::summary(pipeline.lowered());
            shared.bar.suspend(|| output::remark(format_args!("note: for this device, {summary}")));
        }
        if job.facts.profile.is_some() {
            let refusals = job.fit(&loaded.dispatch()?)?.into_findings();
            loaded.warnings.extend(refusals.iter().map(Finding::to_string));
        }
        loaded.warnings.iter().for_each(|warning| shared.warn(warning));
        // A long run should not end in an error that could be seen before it.
        self.out.as_ref().map(|folder| loaded.destinations(folder)).transpose()?;
        self.heatmap.check(&loaded)?;
        let groups = loaded.dispatch()?.group_count();
        start_counting(&shared.bar, groups.saturating_mul(u64::from(self.repeat) + 1));

        let first = job.dispatch(&*pipeline, &mut loaded, &shared.control)?;
        let mut report = Report::new(loaded)?;
        let saved = self.out.as_ref().map(|folder| report.loaded.save(folder)).transpose()?;
        let mut outcome = Outcome::of(&report, engine.inner.name(), &saved.unwrap_or_default());
        outcome.json["lowered"] = pipeline.lowered().into();
        if let Some((text, json)) = self.heatmap.draw(&report)? {
            outcome.text += &text;
            outcome.json["heatmap"] = json;
        }

        shared.is_printing.store(false, Ordering::Relaxed);
        outcome.json["codegen"] = self.steady_generator([&*pipeline]).into();
        let again = |_| job.dispatch(&*pipeline, &mut report.loaded, &shared.control);
        let timed: Vec<Timing> = (0..self.repeat).map(again).collect::<Result<_>>()?;
        outcome.add_times(engine.inner.name(), compile_time, first, &timed);
        Ok(outcome)
    }

    fn work_on_script(&self, path: &Path, shared: &Shared) -> Result<Outcome> {
        self.out.as_ref().map_or(Ok(()), |_| Err(not_for_scripts("out")))?;
        self.heatmap.file.as_ref().map_or(Ok(()), |_| Err(not_for_scripts("heatmap")))?;
        let choices = self.job.script_choices()?;
        let script = Script::read(path)?;
        let engine = self.start_engine(shared)?.inner;
        let prepared = script.prepare_as(&*engine, &choices)?;
        start_counting(
            &shared.bar,
            script.group_count().saturating_mul(u64::from(self.repeat) + 1),
        );
        let report = prepared.run(&shared.control.0)?;
        let mut outcome = Outcome::of_script(&report, engine.name());

        shared.is_printing.store(false, Ordering::Relaxed);
        outcome.json["codegen"] = self.steady_generator(prepared.pipelines()).into();
        let again = |_| Ok(prepared.run(&shared.control.0)?.timing);
        let timed: Vec<Timing> = (0..self.repeat).map(again).collect::<Result<_>>()?;
        outcome.add_times(engine.name(), report.compile_time, report.timing, &timed);
        Ok(outcome)
    }

    /// What made the code whose times are reported. Repeats are to run on the best.
    fn steady_generator<'a>(
        &self,
        pipelines: impl IntoIterator<Item = &'a dyn Pipeline>,
    ) -> Option<&'static str> {
        let settled = pipelines.into_iter().inspect(|pipeline| {
            if self.repeat > 0 {
                pipeline.settle();
            }
        });
        settled.filter_map(Pipeline::generator).max()
    }

    fn start_engine(&self, shared: &Shared) -> Result<Engine> {
        let kind = match self.engine {
            EngineName::Jit => EngineKind::Jit,
            EngineName::Interp => EngineKind::Interpreter,
            EngineName::Vulkan => EngineKind::Vulkan,
        };
        if kind == EngineKind::Vulkan && self.job.profile.is_some() {
            return Err(Error::usage("a real device cannot imitate a --profile")
                .with_help("use a CPU engine, or --subgroup-size alone"));
        }
        let threads = self.threads.unwrap_or(0) as usize;
        let engine = match (self.trace, kind) {
            (None, _) => match self.codegen.filter(|_| kind == EngineKind::Jit) {
                Some(codegen) => Engine::jit(codegen, threads),
                None => Engine::with_threads(kind, threads),
            }?,
            (_, EngineKind::Vulkan) => return Err(Error::usage("a real device cannot be traced")),
            (trace, _) => {
                let mut options = CheckOptions::new().threads(threads).max_steps(u64::MAX);
                options.inner.trace = trace;
                Engine::checking(options.start()?)
            }
        };
        if let Some(reason) = engine.fallback_reason() {
            shared.warn(format_args!("using the slower interpreter: {reason}"));
        }
        if engine.kind() == EngineKind::Jit {
            let is_named = std::env::var_os("SPIRULA_LLVM").is_some_and(|it| !it.is_empty());
            if let Some(Err(error)) = (is_named && self.codegen != Some(Codegen::Cranelift))
                .then(|| Generator::Llvm.load())
            {
                shared.warn(format_args!("using only Cranelift: {error}"));
            }
            // To drop it would wait for code that nothing is going to run.
            std::mem::forget(engine.clone());
        }
        shared.engine.get_or_init(|| engine.inner.name());
        Ok(engine)
    }
}

impl Outcome {
    fn of(report: &Report, engine: &str, saved: &[PathBuf]) -> Self {
        let checks =
            report.results().filter_map(|(buffer, check)| Some(check_json(buffer, check?)));
        let saved: Vec<_> = saved.iter().map(|path| path.display().to_string()).collect();
        let wrote: String = saved.iter().map(|path| format!("wrote {path}\n")).collect();
        let sizes = report.loaded.buffers.iter().map(|buffer| buffer.contents.bytes.len());
        let json = json!({
            "ok": report.passed(),
            "engine": engine,
            "buffer_bytes": sizes.sum::<usize>(),
            "checks": checks.collect::<Vec<_>>(),
            "saved": saved,
            "warnings": report.warnings().collect::<Vec<_>>(),
        });
        Self { passed: report.passed(), text: format!("{report}{wrote}"), json }
    }

    fn of_script(report: &spirula_amber::Report, engine: &str) -> Self {
        let &spirula_amber::Report { expectations, failed, ref failures, .. } = report;
        let color = output::takes_color(std::io::stdout());
        let mut text: String = failures.iter().map(|it| it.render(color) + "\n\n").collect();
        text += &match (expectations, failed) {
            (0, _) => "ok: the script ran, but checks nothing\n".to_owned(),
            (_, 0) => format!("ok: {expectations} of {expectations} EXPECT lines hold\n"),
            _ => format!("MISMATCH: {failed} of {expectations} EXPECT lines fail\n"),
        };
        let failure = |error: &Error| json!({ "message": error.message(), "line": error.place().and_then(|it| it.line) });
        let json = json!({
            "ok": failed == 0,
            "engine": engine,
            "expectations": expectations,
            "failed": failed,
            "failures": failures.iter().map(failure).collect::<Vec<_>>(),
        });
        Self { passed: failed == 0, text, json }
    }

    /// The figures are those of the `timed` dispatches, or of the first if there are none.
    fn add_times(&mut self, engine: &str, compiling: Duration, first: Timing, timed: &[Timing]) {
        let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
        let sorted = |part: fn(&Timing) -> Duration| {
            let all = if timed.is_empty() { &[first] } else { timed };
            let mut times: Vec<_> = all.iter().map(part).collect();
            times.sort();
            times.into_iter().map(milliseconds).collect::<Vec<_>>()
        };
        let (wall, cpu) = (sorted(|timing| timing.wall), sorted(|timing| timing.cpu));
        let (compile, first) = (milliseconds(compiling), milliseconds(first.wall));
        let (min, median, cpu) = (wall[0], wall[wall.len() / 2], cpu[cpu.len() / 2]);
        for (key, time) in [
            ("compile_ms", compile),
            ("first_ms", first),
            ("min_ms", min),
            ("median_ms", median),
            ("cpu_ms", cpu),
        ] {
            self.json[key] = time.into();
        }
        self.text += &format!("{engine}: compiled in {compile:.1} ms, ran in {first:.3} ms\n");
        if !timed.is_empty() {
            let count = timed.len();
            self.text +=
                &format!("{count} more: min {min:.3} ms, median {median:.3} ms, CPU {cpu:.3} ms\n");
        }
    }
}

/// A figure that is not finite becomes `null`.
fn check_json(buffer: &LoadedBuffer, check: &Comparison) -> Value {
    let worst = check.worst.as_ref();
    json!({
        "name": buffer.name.as_ref().or(buffer.variable.as_ref()),
        "set": buffer.slot.map(|slot| slot.descriptor.set),
        "binding": buffer.slot.map(|slot| slot.descriptor.binding),
        "element": buffer.slot.map(|slot| slot.element),
        "count": check.count,
        "mismatches": check.mismatches,
        "max_error": check.max_error,
        "tolerance_used": worst.map_or(0.0, |worst| worst.tolerance_used),
        "worst": worst.map(|worst| json!({
            "index": worst.index,
            "coordinates": worst.coordinates,
            "got": output::element(worst.got.1),
            "want": output::element(worst.want.1),
        })),
    })
}
