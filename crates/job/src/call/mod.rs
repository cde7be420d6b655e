//! One dispatch as a Python program describes it: values that go by the kernel's own names, and
//! arrays that stay where they are.

mod arguments;
mod arranged;
mod bindings;
mod block;

use std::fmt;
use std::ops::Range;

use spirula_base::{Error, Result};
use spirula_ir::{Descriptor, SpecValue};
use spirula_runtime::{Address, Memory};

pub use self::arranged::Arranged;
use crate::{Dtype, Given, Number, Origin, Reflection};

#[derive(Debug, Default)]
pub struct Call<'a> {
    pub groups: [u32; 3],
    pub values: Vec<(Key, Value)>,
    pub arrays: Vec<Lent>,
    /// No two overlap. Arrays that do are in one, so that the checks see that they alias.
    pub regions: Vec<Memory<'a>>,
}

/// What a value is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    /// An OpenCL kernel's argument with this number. Otherwise the next buffer, or the next push constant.
    Position(usize),
    /// Whatever has this name and can take the value.
    Name(String),
    Buffer(String),
    Binding(Descriptor),
    Push(String),
    /// All the push constants in order, or their bytes.
    PushBlock,
    /// A specialization constant, by its id or its name.
    Spec(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Number(Number),
    /// An index into [`Call::arrays`].
    Array(usize),
    /// The parts of a vector, a struct, or an array of constants or of descriptors.
    List(Vec<Self>),
    /// This many bytes of OpenCL's local memory.
    Local(u64),
}

/// An array of the caller's, in C order.
#[derive(Clone, Debug)]
pub struct Lent {
    pub region: usize,
    /// Within that region.
    pub bytes: Range<u64>,
    pub dtype: Dtype,
    /// If it has the bytes of structs, the types of their members.
    pub members: Vec<Dtype>,
    pub shape: Vec<u64>,
    /// Whether its bytes are booleans.
    pub is_boolean: bool,
    pub is_read_only: bool,
}

impl Call<'_> {
    /// The values that are for specialization constants, as [`Job::spec`](crate::Job::spec) has them.
    pub fn constants(&self, kernel: &Reflection) -> Result<Vec<(Given<String>, Given<SpecValue>)>> {
        let (mut constants, mut ids) = (Vec::new(), Vec::new());
        for (key, value) in &self.values {
            let Some(name) = key.constant(value, kernel) else { continue };
            let value = match *value {
                Value::Bool(value) => SpecValue::Bool(value),
                Value::Number(number) => number.into(),
                _ => {
                    return Err(key.explain(Error::usage("a constant needs one number or boolean")));
                }
            };
            let id = kernel.constant_id(name)?;
            if ids.contains(&id) {
                return Err(Error::usage(format!("{key} is given twice")));
            }
            ids.push(id);
            let origin = Origin::named(key);
            constants.push((origin.give(name.to_owned()), origin.give(value)));
        }
        Ok(constants)
    }

    fn memory(&self, array: usize) -> Memory<'_> {
        let Lent { region, bytes, .. } = &self.arrays[array];
        self.regions[*region].slice(bytes.clone()).expect("an array is inside its region")
    }

    fn address(&self, array: usize) -> Result<u64> {
        let Lent { region, bytes, .. } = &self.arrays[array];
        Ok(Address::of_allocation(region + 1)?.bits() + bytes.start)
    }

    /// Whether an array has bytes, and no values.
    fn is_raw(&self, array: usize) -> bool {
        self.arrays[array].dtype == Dtype::U8 && !self.arrays[array].is_boolean
    }

    /// The bytes of an array that gives constants, and so is small.
    fn small_copy(&self, array: usize) -> Result<Vec<u8>> {
        const LIMIT: u64 = 64 << 10;
        let memory = self.memory(array);
        if memory.size() > LIMIT {
            return Err(Error::usage("the array is too large for constants"));
        }
        let mut bytes = vec![0; memory.size() as usize];
        memory.read(&mut bytes);
        Ok(bytes)
    }

    fn elements(&self, array: usize) -> Result<Vec<Number>> {
        let (Lent { dtype, shape, .. }, bytes) = (&self.arrays[array], self.small_copy(array)?);
        let indices = 0..crate::array::count(shape);
        Ok(indices.map(|index| dtype.decode(dtype.get(&bytes, index))).collect())
    }
}

impl Key {
    /// The specialization constant that `value` is for, if it is for one.
    fn constant(&self, value: &Value, kernel: &Reflection) -> Option<&str> {
        let is_declared = |name| kernel.constant_names().any(|it| it == name);
        match (self, value) {
            (Self::Spec(name), _) => Some(name),
            (Self::Name(name), Value::Bool(_) | Value::Number(_)) if is_declared(name) => {
                Some(name)
            }
            _ => None,
        }
    }

    fn explain(&self, error: Error) -> Error {
        error.with_note(format!("this is about {self}"))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Position(index) => write!(f, "value {} after the workgroups", index + 1),
            Self::Name(name) => write!(f, "`{name}`"),
            Self::Buffer(name) => write!(f, "the buffer `{name}`"),
            Self::Binding(descriptor) => descriptor.fmt(f),
            Self::Push(name) => write!(f, "the push constant `{name}`"),
            Self::PushBlock => f.write_str("`push`"),
            Self::Spec(name) => write!(f, "the specialization constant `{name}`"),
        }
    }
}

impl Value {
    /// Whether it is an array, or a list of them.
    fn is_memory(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(|item| matches!(item, Self::Array(_))),
            _ => matches!(self, Self::Array(_)),
        }
    }
}
