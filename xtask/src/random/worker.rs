//! Runs cases in a process of their own, so that a crash or a hang costs only that case.
//!
//! The worker reads a recipe on each line, and answers with a line for each [`Message`].

use std::fmt;
use std::io::{BufRead, BufReader, Lines, Write};
use std::num::NonZeroUsize;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use cpu_time::ProcessTime;
use serde::{Deserialize, Serialize};
use spirula_device::Device;
use spirula_interp::Interpreter;
use spirula_jit::{Codegen, Generator, Jit, Target};
use spirula_random::{Case, Difference, Recipe};
use spirula_runtime::Engine;

use crate::corpus::tool;
use crate::peers;
use crate::runner::output;

/// A case hangs if it takes an engine this much CPU time, which does not depend on the machine's load.
const CPU_PATIENCE: Duration = Duration::from_secs(40);
/// A deadlock takes none.
const WALL_PATIENCE: Duration = Duration::from_secs(600);
/// More than one, so that workgroups do run at once.
const THREADS: u32 = 2;

type Named = (String, Box<dyn Engine>);

#[derive(Clone, Copy, clap::Args)]
pub struct Setup {
    /// The engine to compare with the interpreter. vulkan is lavapipe, and metal the stand-in
    #[arg(long, default_value = "jit")]
    pub against: Against,
    /// Check each kernel with spirv-val first
    #[arg(long)]
    validate: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Against {
    Jit,
    Vulkan,
    Metal,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Generator,
    Reference,
    Other,
    Comparison,
}

pub struct Failure {
    pub stage: Stage,
    pub crashed: bool,
    reason: String,
}

#[derive(Serialize, Deserialize)]
enum Message {
    Starting(Stage),
    Failed(String),
    GivingUp,
    Ready,
}

pub struct Worker {
    setup: Setup,
    process: Child,
    messages: Lines<BufReader<ChildStdout>>,
}

impl Worker {
    pub fn start(setup: Setup) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .env("SPIRULA_CACHE", "off")
            .arg("random-worker")
            .args(setup.validate.then_some("--validate"));
        if setup.against == Against::Vulkan {
            peers::use_lavapipe(command.arg("--against=vulkan"), Some(THREADS))?;
        }
        command.args((setup.against == Against::Metal).then_some("--against=metal"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let messages = BufReader::new(process.stdout.take().context("no pipe")?).lines();
        let mut worker = Self { setup, process, messages };
        ensure!(worker.listen()?.is_none(), "the engines could not be started");
        Ok(worker)
    }

    pub fn try_case(&mut self, recipe: &Recipe) -> Result<Option<Failure>> {
        let input = self.process.stdin.as_mut().context("no pipe")?;
        writeln!(input, "{}", serde_json::to_string(recipe)?)?;
        let failure = self.listen()?;
        if failure.as_ref().is_some_and(|failure| failure.crashed) {
            *self = Self::start(self.setup)?;
        }
        Ok(failure)
    }

    /// Reads messages until the worker waits for a recipe, or has died.
    fn listen(&mut self) -> Result<Option<Failure>> {
        let mut stage = Stage::Generator;
        for line in &mut self.messages {
            let line = line?;
            match serde_json::from_str(&line) {
                Ok(Message::Starting(next)) => stage = next,
                Ok(Message::Failed(reason)) => {
                    return Ok(Some(Failure { stage, crashed: false, reason }));
                }
                Ok(Message::GivingUp) => {
                    self.process.wait()?;
                    let reason = "it ran for too long".into();
                    return Ok(Some(Failure { stage, crashed: true, reason }));
                }
                Ok(Message::Ready) => return Ok(None),
                // A driver or a validation layer said it.
                Err(_) => eprintln!("{line}"),
            }
        }
        Ok(Some(Failure { stage, crashed: true, reason: self.process.wait()?.to_string() }))
    }
}

impl Drop for Worker {
    /// Waiting closes the worker's input, and then it ends.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = match self.stage {
            Stage::Generator => "the generator",
            Stage::Reference => "the interpreter",
            Stage::Other => "the other engine",
            Stage::Comparison => return f.write_str(&self.reason),
        };
        write!(f, "{who} {}: {}", if self.crashed { "died" } else { "failed" }, self.reason)
    }
}

/// The worker's side.
pub fn serve(setup: Setup) -> Result<()> {
    let threads = NonZeroUsize::new(THREADS as usize);
    let reference = Interpreter::new(threads)?;
    let others: Vec<Named> = match setup.against {
        Against::Jit => generators(threads)?,
        Against::Vulkan => vec![("lavapipe".into(), Box::new(Device::new()?))],
        Against::Metal => vec![("the stand-in".into(), Box::new(crate::metal::engine()?))],
    };
    send(Message::Ready);
    for line in std::io::stdin().lines() {
        let recipe: Recipe = serde_json::from_str(&line?)?;
        let outcome = compare(&recipe.case(), setup, &reference, &others);
        send(
            outcome.map_or_else(|error| Message::Failed(format!("{error:#}")), |()| Message::Ready),
        );
    }
    Ok(())
}

/// Each on the chosen target, and Cranelift on the least too, unless `SPIRULA_CODEGEN` leaves some out.
fn generators(threads: Option<NonZeroUsize>) -> Result<Vec<Named>> {
    let (target, least) = (Target::chosen()?, Target::available()[0]);
    let mut kinds = vec![(Generator::Draft, target), (Generator::Cranelift, target)];
    kinds.extend(
        (least != target)
            .then_some([(Generator::Draft, least), (Generator::Cranelift, least)])
            .into_iter()
            .flatten(),
    );
    match Codegen::chosen()? {
        Codegen::Only(generator) => kinds = vec![(generator, target)],
        Codegen::Cranelift => {}
        Codegen::Auto => kinds.push((Generator::Llvm, target)),
    }
    let start = |(generator, target): (Generator, Target)| -> Result<Named> {
        let jit = Jit::with(target, Codegen::Only(generator), threads)?;
        Ok((format!("{generator} for {target:?}"), Box::new(jit)))
    };
    kinds.into_iter().map(start).collect()
}

/// Ends the process, unless the result is dropped in time.
fn watchdog() -> impl Sized {
    let (running, ended) = mpsc::channel::<()>();
    let (cpu, wall) = (ProcessTime::now(), Instant::now());
    std::thread::spawn(move || {
        while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            if cpu.elapsed() > CPU_PATIENCE || wall.elapsed() > WALL_PATIENCE {
                send(Message::GivingUp);
                std::process::abort();
            }
        }
    });
    running
}

fn compare(case: &Case, setup: Setup, reference: &dyn Engine, others: &[Named]) -> Result<()> {
    if setup.validate {
        validate(case)?;
    }
    send(Message::Starting(Stage::Reference));
    let run = |engine| {
        let _running = watchdog();
        case.run(engine)
    };
    let expected = run(reference)?;
    for (name, other) in others {
        send(Message::Starting(Stage::Other));
        let found = run(&**other).with_context(|| name.clone())?;
        send(Message::Starting(Stage::Comparison));
        if let Some(difference) = Difference::between(&expected, &found) {
            bail!("{name}: {difference}");
        }
    }
    Ok(())
}

fn validate(case: &Case) -> Result<()> {
    let mut binary = tempfile::NamedTempFile::new()?;
    binary
        .write_all(&spirula_spirv::Module::assemble("kernel.spvasm", &case.assembly)?.to_bytes())?;
    let mut validator = tool("spirv-val")?;
    validator.env_remove("LD_LIBRARY_PATH").args(["--target-env", "vulkan1.3"]);
    output(validator.arg(binary.path())).map(drop)
}

fn send(message: Message) {
    println!("{}", serde_json::json!(message));
}
