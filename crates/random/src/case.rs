//! A kernel with its dispatch and data, and how to run it.

use std::collections::BTreeMap;
use std::fmt;

use spirula_base::Result;
use spirula_ir::{Module, SpecValue, Specialization};
use spirula_runtime::{Address, Buffer, Control, Dispatch, Engine, Kernel, Memory, View};

/// The bytes of each buffer of a case, a multiple of 4.
pub type Buffers = Vec<Vec<u8>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub assembly: String,
    pub(crate) groups: [u32; 3],
    pub(crate) subgroup_size: Option<u32>,
    pub(crate) push: Vec<u32>,
    /// The push constants of dispatches that are prepared first, and never run.
    pub(crate) decoys: Vec<Vec<u32>>,
    pub(crate) constants: BTreeMap<u32, u32>,
    pub(crate) buffers: Buffers,
    pub(crate) views: Vec<View>,
    /// What shrinking can leave out, outermost first.
    pub(crate) steps: Vec<u64>,
}

/// The first 32-bit word on which two runs disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub buffer: usize,
    pub word: usize,
    pub expected: u32,
    pub found: u32,
    /// How many words of that buffer differ.
    pub count: usize,
}

impl Case {
    pub(crate) fn address(buffer: usize) -> Address {
        Address::new((buffer as u64 + 1) << 32).expect("a case has few buffers")
    }

    /// How many instructions its functions have.
    pub fn length(&self) -> usize {
        self.assembly.lines().skip_while(|line| !line.contains("OpFunction ")).count()
    }

    /// Whether the engine sees other push constants first, which a job file cannot say.
    pub fn has_decoys(&self) -> bool {
        !self.decoys.is_empty()
    }

    /// The buffers after one dispatch.
    pub fn run(&self, engine: &dyn Engine) -> Result<Buffers> {
        let flat = spirula_spirv::Module::assemble("kernel.spvasm", &self.assembly)?;
        let kernel = Kernel { module: Module::import(&flat)?, spirv: Some(flat.to_words()) };
        let constants =
            self.constants.iter().map(|(&id, &value)| (id, SpecValue::Int(value.into())));
        let specialization = Specialization {
            constants: constants.collect(),
            subgroup_size: self.subgroup_size,
            ..Specialization::default()
        };
        let buffers = self.buffers.iter().map(|bytes| Buffer::copy_of(bytes));
        let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
        let memories = (buffers.iter_mut().enumerate())
            .map(|(index, buffer)| Ok((Self::address(index), Memory::new(buffer)?)));
        let mut dispatch = Dispatch {
            base: [0; 3],
            groups: self.groups,
            push: Vec::new(),
            buffers: memories.collect::<Result<_>>()?,
            views: self.views.clone(),
        };
        let pipeline = engine.compile(&kernel, &specialization)?;
        for push in self.decoys.iter().chain([&self.push]) {
            dispatch.push = push.iter().flat_map(|word| word.to_le_bytes()).collect();
            pipeline.prepare(&dispatch)?;
        }
        pipeline.run(&dispatch, &Control::default())?;
        Ok(buffers.iter().map(|buffer| buffer.to_vec()).collect())
    }

    /// Runs on both engines.
    pub fn compare(
        &self,
        reference: &dyn Engine,
        other: &dyn Engine,
    ) -> Result<Option<Difference>> {
        Ok(Difference::between(&self.run(reference)?, &self.run(other)?))
    }
}

impl Difference {
    pub fn between(expected: &Buffers, found: &Buffers) -> Option<Self> {
        expected.iter().zip(found).enumerate().find_map(|(buffer, (expected, found))| {
            let mut unequal =
                words(expected).zip(words(found)).enumerate().filter(|(_, (a, b))| a != b);
            let (word, (expected, found)) = unequal.next()?;
            Some(Self { buffer, word, expected, found, count: 1 + unequal.count() })
        })
    }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { buffer, word, expected, found, count } = self;
        write!(
            f,
            "word {word} of buffer b{buffer} is {found:#x}, not {expected:#x} ({count} differ)"
        )
    }
}
