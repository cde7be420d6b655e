//! Sequences of commands on one contested buffer, and a model that runs them in their order.

use std::collections::HashMap;

use crate::client::*;

/// The words of the contested buffer, and of the place where each step may put what it read.
const WORDS: usize = 64;

/// The first word, the count and the stride. Only kernels take a stride other than 1.
pub type Part = [usize; 3];
pub const WHOLE: Part = [0, WORDS, 1];
pub type Scope = (Stage, Access);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Store,
    StoreByAddress,
    /// Through another buffer in the same memory.
    StoreInAlias,
    CopyIn,
    Fill,
    Update,
    AtomicAdd,
    Load,
    LoadByAddress,
    LoadUniform,
    CopyOut,
    /// The first three words are the counts of a dispatch.
    Indirect,
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Do(Op, Part),
    Barrier(Scope, Scope),
    /// With an offset and a size in bytes.
    BufferBarrier(Scope, Scope, u64, u64),
    OtherBufferBarrier(Scope, Scope),
    SetEvent(Scope, Scope),
    WaitEvent(Scope, Scope),
    /// Starts another command buffer in the same batch.
    Split,
    /// Starts another submission, to this queue.
    Queue(usize),
    /// The submission signals the next value of a timeline.
    Signal(Stage),
    /// The submission waits for the last value.
    Wait(Stage),
    SignalBinary,
    WaitBinary(Stage),
    /// The host submits, and waits for that submission.
    Host(HostWait),
}

#[derive(Clone, Copy, Debug)]
pub enum HostWait {
    Fence,
    Timeline,
    QueueIdle,
    DeviceIdle,
}

impl Op {
    pub fn writes(self) -> bool {
        use Op::*;
        matches!(self, Store | StoreByAddress | StoreInAlias | CopyIn | Fill | Update | AtomicAdd)
    }

    /// The stage and the access that the specification gives it, in flags of both generations.
    pub fn scope(self) -> Scope {
        use Op::*;
        let compute = Stage::COMPUTE_SHADER;
        match self {
            Store | StoreByAddress | StoreInAlias => (compute, Access::SHADER_WRITE),
            CopyIn | Fill | Update => (Stage::TRANSFER, Access::TRANSFER_WRITE),
            AtomicAdd => (compute, Access::SHADER_READ | Access::SHADER_WRITE),
            Load | LoadByAddress => (compute, Access::SHADER_READ),
            LoadUniform => (compute, Access::UNIFORM_READ),
            CopyOut => (Stage::TRANSFER, Access::TRANSFER_READ),
            Indirect => (Stage::DRAW_INDIRECT, Access::INDIRECT_COMMAND_READ),
        }
    }

    fn source(self) -> String {
        let statement = match self {
            Op::Store => "x[i] = value",
            Op::StoreByAddress => "pointer.at[i] = value",
            Op::StoreInAlias => "alias[i] = value",
            Op::AtomicAdd => "atomicAdd(x[i], value)",
            Op::Load => "seen[slot + i] = x[i]",
            Op::LoadByAddress => "seen[slot + i] = pointer.at[i]",
            Op::LoadUniform => "seen[slot + i] = quads[i / 4][i % 4]",
            _ => "if (gl_WorkGroupID == uvec3(0)) seen[slot] = gl_NumWorkGroups.x",
        };
        format!(
            "WORDS(0, x); WORDS(1, alias); WORDS(2, seen);
            layout(binding = 3) uniform Quads {{ uvec4 quads[16]; }};
            layout(push_constant) uniform Push {{ Pointer pointer; uint first, stride, value, slot; }};
            void main() {{ uint i = first + ID * stride; {statement}; }}"
        )
    }
}

/// Whether the first generation can say it.
pub fn suits(generation: Generation, steps: &[Step]) -> bool {
    let is_old = |(stage, access): Scope| {
        stage != Stage::NONE && (stage.as_raw() | access.as_raw()) >> 32 == 0
    };
    generation == Generation::Second
        || steps.iter().all(|&step| match step {
            Step::Barrier(from, to) => is_old(from) && is_old(to),
            Step::Signal(stage) => stage == Stage::ALL_COMMANDS,
            _ => true,
        })
}

/// The contested words start as 1, and each step writes a value of its own.
fn value_of(index: usize) -> u32 {
    index as u32 + 2
}

/// The contested buffer, and then what each step read.
pub fn model(steps: &[Step]) -> Vec<u32> {
    let (mut x, mut seen) = (vec![1; WORDS], vec![0; WORDS * steps.len()]);
    for (index, &step) in steps.iter().enumerate() {
        let Step::Do(op, [first, count, stride]) = step else { continue };
        for at in (first..).step_by(stride).take(count) {
            match op {
                Op::AtomicAdd => x[at] += value_of(index),
                Op::Indirect => seen[WORDS * index] = x[0],
                _ if op.writes() => x[at] = value_of(index),
                _ => seen[WORDS * index + at] = x[at],
            }
        }
    }
    [x, seen].concat()
}

const BINDINGS: [(u32, vk::DescriptorType, u32); 4] =
    [(0, STORAGE, 1), (1, STORAGE, 1), (2, STORAGE, 1), (3, UNIFORM, 1)];

/// Runs sequences on a device. Its pipelines have the names of their operations.
pub struct Player {
    pub gpu: Gpu,
    layout: vk::DescriptorSetLayout,
    kernels: HashMap<Op, Kernel>,
}

impl Player {
    pub fn new(gpu: Gpu) -> Self {
        Self { layout: gpu.set_layout(&BINDINGS), gpu, kernels: HashMap::new() }
    }

    fn kernel(&mut self, op: Op) -> Kernel {
        *self.kernels.entry(op).or_insert_with(|| {
            let kernel = self.gpu.kernel(&op.source(), &[self.layout]);
            self.gpu.name(kernel.pipeline, &std::ffi::CString::new(format!("{op:?}")).unwrap());
            kernel
        })
    }

    /// Gives the same words as [`model`], if the steps ran in their order.
    pub fn play(&mut self, generation: Generation, steps: &[Step]) -> Vec<u32> {
        let gpu = &self.gpu.scope();
        // The buffer is not at the start of its memory, so that their offsets differ.
        let x = gpu.buffer_in(gpu.memory(1024).part(512, 4 * WORDS as u64));
        x.memory.write(&[1; WORDS]);
        gpu.name(x.handle, c"contested");
        let (alias, seen) = (gpu.buffer_in(x.memory), gpu.zeros(WORDS * steps.len()));
        let set = gpu.set(self.layout, &BINDINGS, None);
        gpu.write(set, [0, 0], STORAGE, &[x, alias, seen].map(Buffer::whole));
        gpu.write(set, [3, 0], UNIFORM, &[x.whole()]);
        let (event, binary, timeline) = (gpu.event(), gpu.semaphore(), gpu.timeline(0));

        // All is recorded first, since reordered work waits only so long for more.
        let (mut batches, mut batch, mut commands) = (Vec::new(), Batch::default(), gpu.record());
        let mut time = 0;
        for (index, &step) in steps.iter().enumerate() {
            let global = |from, to| Dependency { from, to, range: None };
            let ranged = |from, to, range| Dependency { from, to, range: Some(range) };
            match step {
                Step::Do(op, [first, count, stride]) => {
                    let (value, slot) = (value_of(index), WORDS * index);
                    let [offset, size, place] =
                        [first, count, slot + first].map(|it| 4 * it as u64);
                    match op {
                        Op::CopyIn => {
                            commands.copy(gpu.buffer(&[value; WORDS]), x, &[[0, offset, size]])
                        }
                        Op::CopyOut => commands.copy(x, seen, &[[offset, place, size]]),
                        Op::Fill => commands.fill(x, offset, size, value),
                        Op::Update => commands.update(x, offset, &vec![value; count]),
                        _ => {
                            let kernel = Kernel { set: Some(set), ..self.kernel(op) };
                            commands.bind(kernel).push(kernel, 0, &[x.address]);
                            commands.push(
                                kernel,
                                8,
                                &[first as u32, stride as u32, value, slot as u32],
                            );
                            match op {
                                Op::Indirect => commands.dispatch_indirect(x, 0),
                                _ => commands.dispatch(count as u32),
                            }
                        }
                    };
                }
                Step::Barrier(from, to) => _ = commands.barrier(generation, global(from, to)),
                Step::BufferBarrier(from, to, offset, size) => {
                    commands.barrier(generation, ranged(from, to, x.range(offset, size)));
                }
                Step::OtherBufferBarrier(from, to) => {
                    commands.barrier(generation, ranged(from, to, seen.whole()));
                }
                Step::SetEvent(from, to) => {
                    _ = commands.set_event(generation, event, global(from, to))
                }
                Step::WaitEvent(from, to) => {
                    _ = commands.wait_event(generation, event, global(from, to))
                }
                Step::Signal(stage) => {
                    time += 1;
                    batch.signals.push((timeline, time, stage));
                }
                Step::Wait(stage) => batch.waits.push((timeline, time, stage)),
                Step::SignalBinary => batch.signals.push((binary, 0, Stage::ALL_COMMANDS)),
                Step::WaitBinary(stage) => batch.waits.push((binary, 0, stage)),
                Step::Split | Step::Queue(_) | Step::Host(_) => {
                    batch.commands.push(std::mem::replace(&mut commands, gpu.record()).end());
                    let (queue, wait) = match step {
                        Step::Queue(queue) => (queue, None),
                        Step::Host(wait) => (batch.queue, Some((wait, time))),
                        _ => continue,
                    };
                    batches.push((
                        std::mem::replace(&mut batch, Batch { queue, ..Batch::default() }),
                        wait,
                    ));
                }
            }
        }
        batch.commands.push(commands.end());
        batches.push((batch, Some((HostWait::DeviceIdle, time))));

        for (mut batch, wait) in batches {
            if let Some((HostWait::Fence, _)) = wait {
                batch.fence = gpu.fence();
            }
            gpu.submit(generation, &batch).unwrap();
            match wait {
                Some((HostWait::Fence, _)) => gpu.wait(batch.fence).unwrap(),
                Some((HostWait::Timeline, time)) => gpu.wait_until(timeline, time).unwrap(),
                Some((HostWait::QueueIdle, _)) => {
                    gpu.on_queue(batch.queue, |queue| call!(gpu.queue_wait_idle(queue))).unwrap();
                }
                Some((HostWait::DeviceIdle, _)) => gpu.idle(),
                None => {}
            }
        }
        // The barrier for the host comes only now, so that it is a link in no chain.
        gpu.record().run();
        [x.words(), seen.words()].concat()
    }
}
