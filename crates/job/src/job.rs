//! A job as the user describes it, in a file or in flags. Nothing here has been opened yet.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use spirula_base::{Error, Result};
use spirula_ir::{Descriptor, Module, Program, SpecValue, Specialization};
use spirula_opencl::Signature;
use spirula_runtime::{Address, Profile, View};

use crate::{Argument, Arguments, Dtype, Given, Number, Part, Reflection};

#[derive(Clone, Debug, Default)]
pub struct Job {
    /// The job file, if there is one.
    pub file: Option<PathBuf>,
    pub kernel: Option<Given<PathBuf>>,
    /// Its files besides those named here: what the kernel includes, a profile, and what flags override.
    pub other_inputs: Vec<PathBuf>,
    /// Macros for a GLSL kernel, as names and bodies.
    pub defines: Vec<(String, String)>,
    pub entry: Option<Given<String>>,
    pub groups: Option<[u32; 3]>,
    /// The id of the first workgroup.
    pub base_group: [u32; 3],
    /// The workgroup size of an OpenCL kernel.
    pub local_size: Option<Given<[u32; 3]>>,
    pub subgroup_size: Option<Given<u32>>,
    /// The device to imitate. The job's own subgroup size comes before the device's.
    pub profile: Option<Arc<Profile>>,
    pub push: Vec<Given<Push>>,
    /// Those of an OpenCL kernel.
    pub arguments: Vec<Given<Argument>>,
    /// By id or by name. A later value replaces an earlier one.
    pub spec: Vec<(Given<String>, Given<SpecValue>)>,
    pub buffers: Vec<BufferSpec>,
    pub views: Vec<ViewSpec>,
}

/// One scalar of the push constants.
#[derive(Clone, Debug, PartialEq)]
pub enum Push {
    /// Follows the one before, aligned to its own size.
    Typed(Dtype, Number),
    /// The device address of the buffer with this name.
    Address(String),
    /// The kernel's next scalar, whatever its type and offset.
    Next(Number),
    /// The first scalar of the kernel's member with this name.
    Member(String, Number),
}

/// One descriptor, which may be one of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub descriptor: Descriptor,
    pub element: u32,
}

#[derive(Clone, Debug)]
pub struct BufferSpec {
    pub name: Option<Given<String>>,
    pub slot: Option<Given<Slot>>,
    pub initial: Given<Initial>,
    pub dtype: Option<Dtype>,
    pub address: Option<Given<Address>>,
    pub expect: Option<Given<Data>>,
    pub tolerance: Tolerance,
    /// Whether the kernel takes it as a tensor, with its shape.
    pub is_tensor: bool,
}

/// What a buffer holds before the dispatch.
#[derive(Clone, Debug)]
pub enum Initial {
    Data(Data),
    /// An array of this shape.
    Zeros(Vec<u64>),
    /// Zeros with the shape of the expected array.
    ZerosLikeExpected,
}

#[derive(Clone, Debug)]
pub enum Data {
    /// A `.npy` file, or raw bytes.
    File(PathBuf),
    /// A tensor of a `.safetensors` file.
    Tensor(PathBuf, String),
    /// Numbers in C order, and their shape.
    List(Vec<Given<Number>>, Vec<u64>),
}

/// An element passes if `|got - want| <= absolute + relative * |want|`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

/// Binds part of a named buffer.
#[derive(Clone, Debug)]
pub struct ViewSpec {
    pub slot: Given<Slot>,
    pub buffer: Given<String>,
    pub offset: Option<Given<u64>>,
    pub range: Option<Given<u64>>,
}

impl Job {
    /// The choices to compile the kernel with.
    pub fn specialization(&self, kernel: &Reflection) -> Result<Specialization> {
        if let Some(Given { value, origin }) = &self.subgroup_size {
            Program::check_subgroup_size(*value).map_err(|error| origin.locate(error))?;
        }
        let constants = self.spec.iter().map(|(key, value)| {
            let id = kernel.constant_id(&key.value).map_err(|error| key.origin.locate(error))?;
            kernel.check_constant(id, value.value).map_err(|error| value.origin.locate(error))?;
            Ok((id, value.value))
        });
        let device = self.profile.as_deref().map(Profile::choices).unwrap_or_default();
        let choices = Specialization {
            entry: self.entry.as_ref().map(|entry| entry.value.clone()),
            constants: constants.collect::<Result<_>>()?,
            subgroup_size: self
                .subgroup_size
                .as_ref()
                .map(|size| size.value)
                .or(device.subgroup_size),
            ..device
        };
        match &kernel.signature {
            Some(signature) => self.for_opencl(signature, choices),
            None => Ok(choices),
        }
    }

    /// A sub-group size that the kernel requires comes before the device's.
    fn for_opencl(
        &self,
        kernel: &Signature,
        mut choices: Specialization,
    ) -> Result<Specialization> {
        if let Some(Given { value, origin }) = &self.subgroup_size {
            kernel.choose_subgroup_size(Some(*value)).map_err(|error| origin.locate(error))?;
        }
        choices.subgroup_size = kernel.subgroup_size.or(choices.subgroup_size);
        let given = self.local_size.as_ref();
        let place = given.map(|size| size.origin.place()).or(self.place());
        let size = kernel.choose_local_size(given.map(|size| size.value));
        choices.local_size = Some(size.map_err(|error| error.at(place))?);
        // This also finds a size that is missing, where the engine could not say what to write.
        Arguments::new(kernel, &self.arguments, &|_, _| Ok(0)).map_err(|it| it.at(self.place()))?;
        for (index, argument) in self.arguments.iter().enumerate() {
            if let [Given { value: Part::Local(bytes), .. }] = argument.value[..] {
                choices.local_bytes.insert(index, bytes);
            }
        }
        Ok(choices)
    }

    /// What the job's kernel declares, and does with the job's constants.
    pub fn reflect(&self, module: &Module) -> Result<Reflection> {
        let entry = self.entry.as_ref();
        let name = entry.map(|entry| entry.value.as_str());
        let locate = |error: Error| error.at(entry.map(|entry| entry.origin.place()));
        match module.is_opencl() {
            true => {
                let declared = Reflection::of_choices(module, name).map_err(locate)?;
                Reflection::specialized(module, &self.specialization(&declared)?)
            }
            false => Reflection::of(module, name).map_err(locate),
        }
    }

    /// The names of the buffers that the arguments point into.
    pub fn argument_buffers(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().flat_map(|argument| &argument.value).filter_map(|part| {
            match &part.value {
                Part::Buffer(name, _) => Some(name.as_str()),
                _ => None,
            }
        })
    }

    /// The buffer that the job calls `name`.
    pub fn buffer_named(&self, name: &str) -> Option<usize> {
        self.buffers.iter().position(|buffer| buffer.name() == Some(name))
    }

    /// Every file that the job reads.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let arrays = self.buffers.iter().flat_map(|buffer| {
            let data = match &buffer.initial.value {
                Initial::Data(data) => Some(data),
                _ => None,
            };
            data.into_iter().chain(buffer.expect.iter().map(|expect| &expect.value))
        });
        let kernel = self.kernel.iter().map(|kernel| kernel.value.as_path());
        let others = self.file.iter().chain(&self.other_inputs).map(PathBuf::as_path);
        arrays.filter_map(Data::path).chain(kernel).chain(others)
    }

    /// Every descriptor that the job binds.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Given<Slot>> {
        let whole = self.buffers.iter().filter_map(|buffer| buffer.slot.as_ref());
        whole.chain(self.views.iter().map(|view| &view.slot))
    }
}

/// The name and the body in `NAME=BODY`. As with glslc, a bare `NAME` has an empty body.
pub fn split_define(text: &str) -> (String, String) {
    let (name, body) = text.split_once('=').unwrap_or((text, ""));
    (name.to_owned(), body.to_owned())
}

impl BufferSpec {
    pub fn new(initial: Given<Initial>) -> Self {
        let tolerance = Tolerance::default();
        Self {
            name: None,
            slot: None,
            initial,
            dtype: None,
            address: None,
            expect: None,
            is_tensor: false,
            tolerance,
        }
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|name| name.value.as_str())
    }
}

impl Tolerance {
    /// Takes a user's number as either bound.
    pub fn bound(number: Number) -> Result<f64> {
        let bound = Some(number.to_f64()).filter(|&bound| bound >= 0.0);
        bound.ok_or_else(|| Error::usage(format!("a tolerance must be 0 or more, not {number}")))
    }
}

impl From<Number> for SpecValue {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(value) => Self::Int(value),
            Number::Float(value) => Self::Float(value),
        }
    }
}

impl Data {
    /// The file that `text` names, relative to `folder`.
    pub fn file(folder: &Path, text: &str) -> Self {
        match text.split_once(".safetensors:") {
            Some((stem, tensor)) => {
                Self::Tensor(folder.join(format!("{stem}.safetensors")), tensor.to_owned())
            }
            None => Self::File(folder.join(text)),
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Tensor(path, _) => Some(path),
            Self::List(..) => None,
        }
    }
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Tensor(path, tensor) => write!(f, "{}:{tensor}", path.display()),
            Self::List(..) => f.write_str("the list"),
        }
    }
}

impl Slot {
    pub(crate) fn of(view: &View) -> Self {
        Self { descriptor: view.descriptor, element: view.element }
    }

    /// What to call the files of its buffer.
    pub(crate) fn file_stem(self) -> String {
        let Self { descriptor, element } = self;
        let unless_zero = |number, text: String| if number == 0 { String::new() } else { text };
        let set = unless_zero(descriptor.set, format!("set{}_", descriptor.set));
        let element = unless_zero(element, format!("_element{element}"));
        format!("{set}binding{}{element}", descriptor.binding)
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.element {
            0 => self.descriptor.fmt(f),
            element => write!(f, "element {element} of {}", self.descriptor),
        }
    }
}
