//! Compiles a script's pipelines, and carries out its commands.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use spirula_base::{Error, IndexVec, Result};
use spirula_ir::Specialization;
use spirula_runtime::{self as runtime, Address, Buffer as Bytes, Control, Dispatch, Engine};
use spirula_runtime::{Interface, Memory, Timing, View};

use crate::expect::{self, Failure};
use crate::script::{At, Buffer, BufferId, Command, Initial, PipelineId, Script, Stage};
use crate::shader;

/// A script with the pipelines that it runs.
pub struct Prepared<'a> {
    script: &'a Script,
    pipelines: BTreeMap<PipelineId, Compiled>,
    compile_time: Duration,
}

struct Compiled {
    pipeline: Box<dyn runtime::Pipeline>,
    push_size: usize,
}

/// How one run of a script went.
#[derive(Debug)]
pub struct Report {
    /// How many `EXPECT` lines were checked.
    pub expectations: usize,
    /// How many of those did not always hold.
    pub failed: usize,
    /// What went wrong with the first of those, in the script's order.
    pub failures: Vec<Error>,
    pub compile_time: Duration,
    /// Of all the dispatches together.
    pub timing: Timing,
}

struct Run<'a> {
    prepared: &'a Prepared<'a>,
    control: &'a Control,
    contents: IndexVec<BufferId, Bytes>,
    /// The first failure of each `EXPECT` that was checked.
    outcomes: BTreeMap<At, Option<Failure>>,
    compile_time: Duration,
    timing: Timing,
}

const FAILURES_SHOWN: usize = 20;

impl Script {
    /// `subgroup_size` is for the pipelines that require none.
    pub fn prepare(&self, engine: &dyn Engine, subgroup_size: Option<u32>) -> Result<Prepared<'_>> {
        self.prepare_as(engine, &Specialization { subgroup_size, ..Specialization::default() })
    }

    /// As [`Self::prepare`], with the subgroup size and the matrix assignment of `device`.
    pub fn prepare_as(&self, engine: &dyn Engine, device: &Specialization) -> Result<Prepared<'_>> {
        let (start, mut used) = (Instant::now(), BTreeSet::new());
        used_pipelines(&self.commands, &mut used);
        let compile = |(id, stage): (PipelineId, &Stage)| {
            let compiled = || {
                let (kernel, choices) = shader::kernel(self, stage, device)?;
                let push = Interface::of(&kernel.module.specialize(&choices)?)?.push;
                let push_size = push.map_or(0, |(size, _)| size as usize);
                Ok(Compiled { pipeline: engine.compile(&kernel, &choices)?, push_size })
            };
            Ok((id, compiled().map_err(|error| self.blame(error, stage.at))?))
        };
        let stages =
            used.into_iter().filter_map(|id| Some((id, self.pipelines[id].stage.as_ref()?)));
        let pipelines = stages.map(compile).collect::<Result<_>>()?;
        Ok(Prepared { script: self, pipelines, compile_time: start.elapsed() })
    }

    /// How many workgroups one run launches.
    pub fn group_count(&self) -> u64 {
        group_count(&self.commands)
    }

    /// Makes sure that an error leads to a line of the script.
    pub(crate) fn blame(&self, error: Error, at: At) -> Error {
        match error.place() {
            Some(place) if place.line.is_some() && place.file == self.name => error,
            Some(_) => error.with_related("the script asks for it here", self.place(at)),
            None => error.at(self.place(at)),
        }
    }
}

fn group_count(commands: &[Command]) -> u64 {
    let count = |command: &Command| match *command {
        Command::Run { groups, .. } => Dispatch { groups, ..Dispatch::default() }.group_count(),
        Command::Repeat { count, ref body } => group_count(body).saturating_mul(count.into()),
        Command::Copy { .. } | Command::Expect { .. } => 0,
    };
    commands.iter().map(count).fold(0, u64::saturating_add)
}

fn used_pipelines(commands: &[Command], used: &mut BTreeSet<PipelineId>) {
    for command in commands {
        match command {
            Command::Run { pipeline, .. } => _ = used.insert(*pipeline),
            Command::Repeat { body, .. } => used_pipelines(body, used),
            Command::Copy { .. } | Command::Expect { .. } => {}
        }
    }
}

impl Prepared<'_> {
    pub fn pipelines(&self) -> impl Iterator<Item = &dyn runtime::Pipeline> {
        self.pipelines.values().map(|compiled| &*compiled.pipeline)
    }

    /// Carries out every command, even after an `EXPECT` fails.
    pub fn run(&self, control: &Control) -> Result<Report> {
        let script = self.script;
        let mut run = Run {
            prepared: self,
            control,
            contents: script.buffers.values().map(first_contents).collect::<Result<_>>()?,
            outcomes: BTreeMap::new(),
            compile_time: self.compile_time,
            timing: Timing::default(),
        };
        run.commands(&script.commands)?;
        let expectations = run.outcomes.len();
        let failed = run.outcomes.values().flatten().count();
        let failures = run.outcomes.into_iter().filter_map(|(command, failure)| {
            failure.map(|(error, word)| error.at(script.place(word.unwrap_or(command))))
        });
        let failures = failures.take(FAILURES_SHOWN).collect();
        Ok(Report {
            expectations,
            failed,
            failures,
            compile_time: run.compile_time,
            timing: run.timing,
        })
    }
}

fn first_contents(buffer: &Buffer) -> Result<Bytes> {
    let (ty, mut bytes) = (buffer.ty, Bytes::zeroed(buffer.size())?);
    match buffer.initial {
        Initial::File(ref path) => std::fs::File::open(path)
            .and_then(|mut file| std::io::Read::read_exact(&mut file, &mut bytes))
            .map_err(|cause| spirula_job::file_error("read", path, cause))?,
        Initial::Bytes(ref first) => bytes[..first.len()].copy_from_slice(first),
        Initial::Series { first, step } => (0..buffer.count).for_each(|index| {
            ty.component.write(&mut bytes, ty.offset(index), first.step(step, index))
        }),
    }
    Ok(bytes)
}

impl Run<'_> {
    fn commands(&mut self, commands: &[Command]) -> Result<()> {
        let script = self.prepared.script;
        self.control.check()?;
        for command in commands {
            match *command {
                Command::Run { at, pipeline, groups } => {
                    self.dispatch(pipeline, groups).map_err(|error| script.blame(error, at))?;
                }
                Command::Copy { from, to } => {
                    self.contents[to] = Bytes::copy_of(&self.contents[from])?
                }
                Command::Expect { at, buffer, ref expectation } => {
                    let outcome = self.outcomes.entry(at).or_default();
                    if outcome.is_none() {
                        *outcome = expect::check(script, &self.contents, buffer, expectation);
                    }
                }
                Command::Repeat { count, ref body } => {
                    (0..count).try_for_each(|_| self.commands(body))?
                }
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, id: PipelineId, groups: [u32; 3]) -> Result<()> {
        let (given, compiled) =
            (&self.prepared.script.pipelines[id], &self.prepared.pipelines[&id]);
        let mut dispatch = Dispatch { groups, ..Dispatch::default() };
        if let Some(buffer) = given.push {
            // A script may push more than its shader reads.
            dispatch.push =
                self.contents[buffer].iter().copied().take(compiled.push_size).collect();
        }
        let bound: BTreeSet<_> = given.bindings.values().flatten().map(|it| it.buffer).collect();
        let ids = self.prepared.script.buffers.ids();
        let mut positions = BTreeMap::new();
        for (id, bytes) in ids.zip(self.contents.values_mut()).filter(|(id, _)| bound.contains(id))
        {
            positions.insert(id, dispatch.buffers.len());
            dispatch
                .buffers
                .push((Address::new((positions.len() as u64) << 32)?, Memory::new(bytes)?));
        }
        for (&descriptor, bindings) in &given.bindings {
            dispatch.views.extend((0..).zip(bindings).map(|(element, binding)| View {
                descriptor,
                element,
                buffer: positions[&binding.buffer],
                offset: binding.offset,
                range: binding.range,
            }));
        }
        let start = Instant::now();
        compiled.pipeline.prepare(&dispatch)?;
        self.compile_time += start.elapsed();
        let Timing { wall, cpu } = compiled.pipeline.run(&dispatch, self.control)?;
        self.timing = Timing { wall: self.timing.wall + wall, cpu: self.timing.cpu + cpu };
        Ok(())
    }
}
