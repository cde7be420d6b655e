//! One launch of a pipeline on the caller's own memory.

use std::borrow::Cow;
use std::collections::HashMap;

use spirula_ir::{Descriptor, SpecValue};
use spirula_job::{Argument, Arguments, Dtype, Given, Number, Origin, Part, Reflection, Slot};
use spirula_runtime::{Address, Memory, View};

use crate::Scalar;

/// Where a kernel finds a buffer. A plain number converts to that binding of set 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Binding(pub(crate) Slot);

impl Binding {
    /// A binding of a descriptor set.
    pub fn new(set: u32, binding: u32) -> Self {
        Self(Slot { descriptor: Descriptor { set, binding }, element: 0 })
    }

    /// One descriptor of the array at this binding.
    #[must_use]
    pub fn element(self, element: u32) -> Self {
        Self(Slot { element, ..self.0 })
    }
}

impl From<u32> for Binding {
    fn from(binding: u32) -> Self {
        Self::new(0, binding)
    }
}

/// The workgroups, buffers and push constants of one launch.
///
/// It borrows each slice mutably, because a kernel may write any buffer. The results are in the
/// slices once the dispatch is no longer used. Mistakes are reported when it runs.
#[derive(Debug)]
#[must_use = "a dispatch does nothing until a pipeline runs it"]
pub struct Dispatch<'a> {
    inner: spirula_runtime::Dispatch<'a>,
    /// The element type of each view.
    dtypes: Vec<Dtype>,
    /// The size of the push constants before their last padding.
    push_size: usize,
    arguments: Vec<Given<Argument>>,
    /// The address and the element type of each slice, by its name among the arguments.
    pointed: HashMap<String, (u64, Dtype)>,
    mistake: Option<spirula_base::Error>,
}

impl<'a> Dispatch<'a> {
    /// Launches this many workgroups in x, y and z.
    pub fn new(groups: [u32; 3]) -> Self {
        let inner = spirula_runtime::Dispatch { groups, ..Default::default() };
        let (dtypes, arguments, pointed) = Default::default();
        Self { inner, dtypes, push_size: 0, arguments, pointed, mistake: None }
    }

    /// Binds a slice as a storage or uniform buffer.
    ///
    /// Elements that contradict the kernel's, such as `f64` for `float`, are an error. Bytes suit
    /// any binding, and any integers suit a binding of integers.
    pub fn buffer<T: Scalar>(mut self, binding: impl Into<Binding>, elements: &'a mut [T]) -> Self {
        let (Slot { descriptor, element }, buffer) = (binding.into().0, self.inner.buffers.len());
        self.add(elements);
        self.inner.views.push(View { descriptor, element, buffer, offset: 0, range: None });
        self.dtypes.push(T::DTYPE);
        self
    }

    /// Appends a push constant, aligned to its own size.
    pub fn push<T: Scalar>(mut self, value: T) -> Self {
        self.push_size = self.push_size.next_multiple_of(size_of::<T>());
        self.push_bytes(bytemuck::bytes_of(&value))
    }

    /// Appends bytes to the push constants, with no padding before them.
    pub fn push_bytes(mut self, bytes: &[u8]) -> Self {
        let push = &mut self.inner.push;
        push.resize(self.push_size, 0);
        push.extend_from_slice(bytes);
        self.push_size = push.len();
        push.resize(self.push_size.next_multiple_of(4), 0);
        self
    }

    /// Appends the device address of a slice to the push constants.
    pub fn push_address<T: Scalar>(mut self, elements: &'a mut [T]) -> Self {
        let address = self.add(elements);
        self.push(address)
    }

    /// Appends an argument of an OpenCL kernel: a scalar, or the first [member](Self::member) of a
    /// vector or a struct.
    pub fn arg<T: Scalar>(self, value: T) -> Self {
        self.next_argument().member(value)
    }

    /// Appends an argument that is a vector or a struct of these scalars, or of these bytes.
    pub fn arg_list<T: Scalar>(self, values: &[T]) -> Self {
        values.iter().fold(self.next_argument(), |dispatch, &value| dispatch.member(value))
    }

    /// Appends an argument that points to a slice, or a struct whose first member does.
    pub fn arg_buffer<T: Scalar>(self, elements: &'a mut [T]) -> Self {
        self.next_argument().member_buffer(elements)
    }

    /// Appends a null pointer.
    pub fn arg_null(self) -> Self {
        self.next_argument().part(Part::Null)
    }

    /// Appends a pointer to local memory, whose size
    /// [the specialization](crate::Specialization::local_memory) gives.
    pub fn arg_local(self) -> Self {
        self.next_argument().part(Part::Local(0))
    }

    /// Appends a scalar to the last argument.
    pub fn member<T: Scalar>(self, value: T) -> Self {
        let number = match value.spec_value() {
            SpecValue::Bool(value) => Number::Int(value.into()),
            SpecValue::Int(value) => Number::Int(value),
            SpecValue::Float(value) => Number::Float(value),
        };
        self.part(Part::Number(Some(T::DTYPE), number))
    }

    /// Appends a pointer to a slice to the last argument.
    pub fn member_buffer<T: Scalar>(mut self, elements: &'a mut [T]) -> Self {
        let address = self.add(elements);
        self.pointed.insert(address.to_string(), (address, T::DTYPE));
        self.part(Part::Buffer(address.to_string(), 0))
    }

    fn next_argument(mut self) -> Self {
        self.arguments.push(Origin::named("the dispatch").give(Vec::new()));
        self
    }

    fn part(mut self, part: Part) -> Self {
        let Some(last) = self.arguments.last_mut() else { return self.next_argument().part(part) };
        last.value.push(last.origin.give(part));
        self
    }

    /// Gives the device address of the new buffer.
    fn add<T: Scalar>(&mut self, elements: &'a mut [T]) -> u64 {
        let address = Address::of_allocation(self.inner.buffers.len() + 1);
        let bits = address.as_ref().map_or(0, |address| address.bits());
        match (address, Memory::new(bytemuck::cast_slice_mut(elements))) {
            (Ok(address), Ok(memory)) => self.inner.buffers.push((address, memory)),
            (Err(mistake), _) | (_, Err(mistake)) => self.mistake = Some(mistake),
        }
        bits
    }

    pub(crate) fn checked(
        &self,
        kernel: &Reflection,
    ) -> spirula_base::Result<Cow<'_, spirula_runtime::Dispatch<'a>>> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        let check = |descriptor, dtype| {
            let remedy = "convert the values, or pass their bytes as a slice of u8";
            kernel.check_type(&[descriptor], dtype).map(drop).map_err(|it| it.with_help(remedy))
        };
        let refuse = |problem| Err(spirula_base::Error::usage(problem));
        match &kernel.signature {
            None if !self.arguments.is_empty() => refuse("only an OpenCL kernel takes arguments"),
            None => {
                let mut views = self.inner.views.iter().zip(&self.dtypes);
                views.try_for_each(|(view, &dtype)| check(view.descriptor, dtype))?;
                Ok(Cow::Borrowed(&self.inner))
            }
            Some(_) if !self.inner.views.is_empty() || !self.inner.push.is_empty() => {
                refuse("an OpenCL kernel has no bindings or push constants: give it arguments")
            }
            Some(signature) => {
                let address_of = |name: &str, _| Ok(self.pointed[name].0);
                let Arguments { bytes, buffers } =
                    Arguments::new(signature, &self.arguments, &address_of)?;
                buffers.iter().try_for_each(|(at, name)| check(*at, self.pointed[name].1))?;
                Ok(Cow::Owned(spirula_runtime::Dispatch { push: bytes, ..self.inner.clone() }))
            }
        }
    }
}
