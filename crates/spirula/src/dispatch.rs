//! One launch of a pipeline on the caller's own memory.

use spirula_ir::Descriptor;
use spirula_job::{Dtype, Reflection, Slot};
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
    mistake: Option<spirula_base::Error>,
}

impl<'a> Dispatch<'a> {
    /// Launches this many workgroups in x, y and z.
    pub fn new(groups: [u32; 3]) -> Self {
        let inner = spirula_runtime::Dispatch { groups, ..Default::default() };
        Self { inner, dtypes: Vec::new(), push_size: 0, mistake: None }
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

    /// Gives the device address of the new buffer.
    fn add<T: Scalar>(&mut self, elements: &'a mut [T]) -> u64 {
        let bits = (self.inner.buffers.len() as u64 + 1) << 32;
        match (Address::new(bits), Memory::new(bytemuck::cast_slice_mut(elements))) {
            (Ok(address), Ok(memory)) => self.inner.buffers.push((address, memory)),
            (Err(mistake), _) | (_, Err(mistake)) => self.mistake = Some(mistake),
        }
        bits
    }

    pub(crate) fn checked(
        &self,
        kernel: &Reflection,
    ) -> spirula_base::Result<&spirula_runtime::Dispatch<'a>> {
        self.mistake.clone().map_or(Ok(()), Err)?;
        for (view, &dtype) in self.inner.views.iter().zip(&self.dtypes) {
            let remedy = "convert the values, or pass their bytes as a slice of u8";
            kernel
                .check_type(&[view.descriptor], dtype)
                .map_err(|error| error.with_help(remedy))?;
        }
        Ok(&self.inner)
    }
}
