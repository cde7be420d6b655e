//! Runs a kernel on every engine, and compares what each did with what a test expects.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytemuck::cast_slice;
use spirula_base::Result;
use spirula_glsl::{Options, Target};
use spirula_ir::{Descriptor, Module, SpecValue, Specialization};
use spirula_runtime::{Address, Buffer, Control, Dispatch, Engine, Kernel, Memory, Profile, View};

use crate::assembly::{REPORT_WORDS, Source};
use crate::engines::{ENGINES, Named};

/// The device address of a test's buffer. They are numbered from 0, as they are added.
pub fn address(buffer: usize) -> u64 {
    (buffer as u64 + 1) << 32
}

#[derive(Clone)]
pub struct Test {
    source: Source,
    /// Takes the place of `source`: assembly, or GLSL.
    module: Option<String>,
    specialization: Specialization,
    groups: [u32; 3],
    push: Vec<u8>,
    buffers: Vec<Vec<u8>>,
    views: Vec<View>,
}

/// What one engine did.
pub struct Outcome {
    pub engine: &'static str,
    /// What each invocation `put`.
    pub reports: Vec<Vec<u64>>,
    /// For each `column` line, the value in each invocation, or zero where it did not run.
    pub columns: Vec<Vec<u64>>,
    pub buffers: Vec<Vec<u32>>,
    pub messages: Vec<String>,
}

/// The interpreter's comes first.
pub struct Outcomes(pub Vec<Outcome>);

impl Test {
    /// One invocation of a kernel, in the shorthand of [`crate::assembly`].
    pub fn new(declarations: impl Into<String>, body: impl Into<String>) -> Self {
        let (declarations, body) = (declarations.into(), body.into());
        Self {
            source: Source { declarations, body, workgroup_size: [1; 3], ..Source::default() },
            module: None,
            specialization: Specialization::default(),
            groups: [1; 3],
            push: Vec::new(),
            buffers: Vec::new(),
            views: Vec::new(),
        }
    }

    /// One workgroup of a whole module, without any shorthand.
    pub fn module(text: String) -> Self {
        Self { module: Some(text), ..Self::new("", "") }
    }

    pub fn functions(mut self, functions: impl Into<String>) -> Self {
        self.source.functions = functions.into();
        self
    }

    pub fn spirv_1_3(mut self) -> Self {
        self.source.old = true;
        self
    }

    pub fn grid(mut self, groups: [u32; 3], workgroup_size: [u32; 3]) -> Self {
        (self.groups, self.source.workgroup_size) = (groups, workgroup_size);
        self
    }

    pub fn groups(self, groups: u32, lanes: u32) -> Self {
        self.grid([groups, 1, 1], [lanes, 1, 1])
    }

    pub fn lanes(self, lanes: u32) -> Self {
        self.groups(1, lanes)
    }

    pub fn subgroup_size(mut self, size: u32) -> Self {
        self.specialization.subgroup_size = Some(size);
        self
    }

    pub fn profile(mut self, name: &str) -> Self {
        self.specialization.assignment = Profile::named(name).unwrap().choices().assignment;
        self
    }

    pub fn constant(mut self, id: u32, value: SpecValue) -> Self {
        self.specialization.constants.insert(id, value);
        self
    }

    pub fn push(mut self, words: impl IntoIterator<Item = u32>) -> Self {
        self.push = bytes(words);
        self
    }

    /// Adds a buffer that has no descriptor yet.
    pub fn buffer(mut self, words: impl IntoIterator<Item = u32>) -> Self {
        self.buffers.push(bytes(words));
        self
    }

    /// Binds some bytes of the last buffer to the next element of a binding.
    pub fn view(mut self, binding: u32, bytes: Range<u64>) -> Self {
        let descriptor = Descriptor { set: 0, binding };
        let element = self.views.iter().filter(|view| view.descriptor == descriptor).count() as u32;
        let (buffer, range) = (self.buffers.len() - 1, Some(bytes.end - bytes.start));
        self.views.push(View { descriptor, element, buffer, offset: bytes.start, range });
        self
    }

    /// Adds a buffer, and binds all of it.
    pub fn bind(self, binding: u32, words: impl IntoIterator<Item = u32>) -> Self {
        let test = self.buffer(words);
        let size = test.buffers[test.buffers.len() - 1].len();
        test.view(binding, 0..size as u64)
    }

    pub fn run(&self) -> Outcomes {
        self.run_also_on(&[])
    }

    pub fn run_also_on(&self, others: &'static [Named]) -> Outcomes {
        let run = |(name, engine): &'static Named| {
            let messages = Arc::new(Mutex::new(Vec::new()));
            let sink = messages.clone();
            let control =
                Control::printing(move |message| sink.lock().unwrap().push(message.into()));
            match self.run_on(&**engine, &control) {
                Ok(outcome) => {
                    Outcome { engine: name, messages: messages.lock().unwrap().clone(), ..outcome }
                }
                Err(error) => panic!("{name}: {}", error.render(false)),
            }
        };
        Outcomes(ENGINES.iter().chain(others).map(run).collect())
    }

    pub fn run_on(&self, engine: &dyn Engine, control: &Control) -> Result<Outcome> {
        let invocations = self.groups[0] * self.source.workgroup_size.iter().product::<u32>();
        let (text, column_count) = self.source.complete(invocations);
        let text = self.module.clone().unwrap_or(text);
        let kernel = Kernel { module: read(text)?, spirv: None };
        let pipeline = engine.compile(&kernel, &self.specialization)?;

        let room = |words: u64| Buffer::zeroed(u64::from(invocations) * words * 8);
        let mut results = [room(REPORT_WORDS as u64)?, room(column_count.into())?];
        let buffers = self.buffers.iter().map(|bytes| Buffer::copy_of(bytes));
        let mut buffers: Vec<_> = buffers.collect::<Result<_>>()?;
        let mut views = self.views.clone();
        for (binding, buffer) in (0..2).zip(buffers.len()..) {
            let descriptor = Descriptor { set: 1, binding };
            views.push(View { descriptor, element: 0, buffer, offset: 0, range: None });
        }
        let mut dispatch = Dispatch {
            base: [0; 3],
            groups: self.groups,
            push: self.push.clone(),
            buffers: Vec::new(),
            views,
        };
        for (index, buffer) in buffers.iter_mut().chain(&mut results).enumerate() {
            dispatch.buffers.push((Address::new(address(index))?, Memory::new(buffer)?));
        }
        pipeline.run(&dispatch, control)?;

        let [reports, columns]: [&[u64]; 2] = results.each_ref().map(|bytes| cast_slice(bytes));
        let report = |words: &[u64]| words[1..][..words[0] as usize].to_vec();
        let words = |buffer: &Buffer| cast_slice(buffer).to_vec();
        Ok(Outcome {
            engine: engine.name(),
            reports: reports.chunks(REPORT_WORDS).map(report).collect(),
            columns: columns.chunks(invocations.max(1) as usize).map(Vec::from).collect(),
            buffers: buffers.iter().map(words).collect(),
            messages: Vec::new(),
        })
    }
}

impl Outcomes {
    /// Each invocation must have `put` what `expected` gives for its `%id`.
    #[track_caller]
    pub fn reports<Values: IntoIterator<Item = u64>>(
        self,
        expected: impl Fn(u64) -> Values,
    ) -> Self {
        for Outcome { engine, reports, .. } in &self.0 {
            for (report, id) in reports.iter().zip(0..) {
                assert_eq!(*report, Vec::from_iter(expected(id)), "invocation {id} on {engine}");
            }
        }
        self
    }

    /// The columns must hold what `expected` gives for each `%id`, unless that is `None`.
    #[track_caller]
    pub fn columns<Row: IntoIterator<Item = Option<u64>>>(self, expected: impl Fn(u64) -> Row) {
        for Outcome { engine, columns, .. } in &self.0 {
            for id in 0..columns[0].len() {
                let row = Vec::from_iter(expected(id as u64));
                let actual =
                    columns.iter().zip(&row).map(|(all, wanted)| wanted.and(Some(all[id])));
                assert_eq!(Vec::from_iter(actual), row, "invocation {id} on {engine}");
            }
        }
    }

    #[track_caller]
    pub fn leaves(self, buffer: usize, expected: impl IntoIterator<Item = u32>) -> Self {
        let expected = Vec::from_iter(expected);
        for Outcome { engine, buffers, .. } in &self.0 {
            assert_eq!(buffers[buffer], expected, "buffer {buffer} on {engine}");
        }
        self
    }

    /// For results that depend on an order which is not fixed.
    pub fn each(self, check: impl Fn(&Outcome)) {
        for outcome in &self.0 {
            println!("on {}", outcome.engine);
            check(outcome);
        }
    }
}

fn read(text: String) -> Result<Module> {
    if text.starts_with("#version") {
        let options = Options { target: Target::vulkan(3), ..Options::default() };
        return Ok(spirula_glsl::compile("test.comp", text.as_bytes(), &options)?.module);
    }
    Module::import(&spirula_spirv::Module::assemble("test.spvasm", text)?)
}

fn bytes(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_ne_bytes).collect()
}

/// 64-bit values as the words of a buffer.
pub fn wide(values: impl IntoIterator<Item = u64>) -> Vec<u32> {
    values.into_iter().flat_map(|value| [value as u32, (value >> 32) as u32]).collect()
}
