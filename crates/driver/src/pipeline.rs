//! Shader modules and pipelines.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use spirula_base::stack::on_deep_stack;
use spirula_base::{Result, SourceKind};
use spirula_interp::Checker;
use spirula_ir::{ConstantKind, Module, SpecValue, Specialization};
use spirula_runtime::{Engine, Kernel};
use spirula_spirv::{Capability, ValidateOptions};

use crate::gpu::Gpu;

type Hash = [u8; 32];

pub struct ShaderModule {
    pub bytes: Vec<u8>,
    pub name: Mutex<Option<String>>,
    /// What findings call it. It is made from its hash, and so the same in every run.
    pub file: String,
    hash: Hash,
    /// It is read only if a pipeline needs it, since it may be for graphics.
    kernel: OnceLock<Result<Arc<Kernel>>>,
}

/// What a program chooses for a pipeline, beside its module.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub entry: String,
    /// The bits of each, by id.
    pub constants: BTreeMap<u32, u64>,
    pub subgroup_size: Option<u32>,
}

/// It serves only this process. Between processes, the JIT has its own.
#[derive(Default)]
pub struct PipelineCache(Mutex<FxHashMap<(Hash, Request), Arc<Code>>>);

/// What the pipelines of one module and one request share.
pub struct Code {
    pub module: Arc<ShaderModule>,
    pub kernel: Arc<Kernel>,
    pub choices: Specialization,
    pub requires_subgroup_size: bool,
    pub uses_addresses: bool,
    pub fast: Box<dyn spirula_runtime::Pipeline>,
    checked: OnceLock<Result<Box<dyn spirula_runtime::Pipeline>>>,
    pub compile_time: Duration,
}

pub struct Pipeline {
    pub code: Arc<Code>,
    pub given_name: Mutex<Option<String>>,
    /// From 1, in order of creation.
    pub number: u64,
    /// Whether it is to be checked and captured. That is decided when it is first dispatched.
    pub is_chosen: OnceLock<bool>,
    pub was_warned_of: AtomicBool,
}

impl ShaderModule {
    pub fn new(bytes: &[u8]) -> Self {
        let hash: Hash = Sha256::digest(bytes).into();
        let file = format!(
            "module-{:012x}.spv",
            hash[..6].iter().fold(0, |all, &byte| all << 8 | u64::from(byte))
        );
        Self { bytes: bytes.into(), name: Mutex::default(), file, hash, kernel: OnceLock::new() }
    }

    fn kernel(&self) -> Result<Arc<Kernel>> {
        let read = || {
            let spirv = spirula_spirv::Module::from_bytes(&self.file, &self.bytes)?;
            spirv.validate(&ValidateOptions::lenient_vulkan()).map_err(|finding| finding.error)?;
            Ok(Arc::new(Kernel { module: Module::import(&spirv)?, spirv: Some(spirv.to_words()) }))
        };
        self.kernel.get_or_init(read).clone()
    }
}

impl PipelineCache {
    pub fn get(&self, module: &ShaderModule, request: &Request) -> Option<Arc<Code>> {
        self.0.lock().get(&(module.hash, request.clone())).cloned()
    }

    pub fn put(&self, request: Request, code: Arc<Code>) {
        self.0.lock().insert((code.module.hash, request), code);
    }

    pub fn merge(&self, other: &Self) {
        let entries = other.0.lock().clone();
        self.0.lock().extend(entries);
    }
}

impl Code {
    pub fn new(gpu: &Gpu, module: Arc<ShaderModule>, request: &Request) -> Result<Self> {
        on_deep_stack(|| {
            let (start, kernel) = (Instant::now(), module.kernel()?);
            let (context, device) = (&kernel.module.context, gpu.settings.profile.choices());
            let constants = context.constants.iter().filter_map(|(_, constant)| {
                let ConstantKind::Spec { id, .. } = constant.kind else { return None };
                Some((
                    id,
                    SpecValue::from_bits(*request.constants.get(&id)?, &context.types[constant.ty]),
                ))
            });
            let choices = Specialization {
                entry: Some(request.entry.clone()),
                constants: constants.collect(),
                subgroup_size: request.subgroup_size.or(device.subgroup_size),
                ..device
            };
            Ok(Self {
                fast: gpu.jit.compile(&kernel, &choices)?,
                requires_subgroup_size: request.subgroup_size.is_some(),
                uses_addresses: kernel
                    .module
                    .capabilities
                    .contains(&Capability::PhysicalStorageBufferAddresses),
                checked: OnceLock::new(),
                compile_time: start.elapsed(),
                module,
                kernel,
                choices,
            })
        })
    }

    pub fn checked(&self, checker: &Checker) -> Result<&dyn spirula_runtime::Pipeline> {
        let compile =
            || checker.compile(&(*self.kernel).clone().with_instruction_text(), &self.choices);
        self.checked.get_or_init(compile).as_deref().map_err(Clone::clone)
    }
}

impl Pipeline {
    pub fn new(code: Arc<Code>, number: u64) -> Self {
        Self {
            code,
            given_name: Mutex::default(),
            number,
            is_chosen: OnceLock::new(),
            was_warned_of: false.into(),
        }
    }

    /// The best first: those that the program gave, that of its source file, and then some that it always has.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let Code { module, kernel, choices, .. } = &*self.code;
        let mut sources = kernel.module.context.sources.values();
        [
            self.given_name.lock().clone(),
            module.name.lock().clone(),
            sources.find(|it| it.kind == SourceKind::Program).map(|it| it.name.clone()),
            choices.entry.clone().filter(|entry| entry != "main"),
            Some(format!("pipeline-{}", self.number)),
            Some(module.file.clone()),
        ]
        .into_iter()
        .flatten()
    }

    pub fn name(&self) -> String {
        self.names().next().expect("each has a number")
    }
}
