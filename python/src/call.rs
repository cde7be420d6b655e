//! Reads `_call.Call`, the description of one dispatch.

use pyo3::prelude::*;
use spirula::call::Choices;
use spirula_base::Result;
use spirula_ir::Descriptor;
use spirula_job::Number;
use spirula_job::call::{self, Key};

use crate::arrays::{Array, lend};
use crate::profile::Profile;

#[derive(FromPyObject)]
pub struct Call {
    groups: [u32; 3],
    positional: Vec<Option<Value>>,
    named: Vec<(String, Option<Value>)>,
    buffers: Vec<(Buffer, Option<Value>)>,
    /// Without a name, the whole block.
    push: Vec<(Option<String>, Option<Value>)>,
    spec: Vec<(String, Option<Value>)>,
    arrays: Vec<Array>,
    profile: Option<Profile>,
    subgroup_size: Option<u32>,
    local_size: Option<[u32; 3]>,
}

#[derive(FromPyObject)]
enum Buffer {
    Name(String),
    Binding(u32, u32),
}

#[derive(FromPyObject)]
enum Value {
    Bool(bool),
    Int(i128),
    Float(f64),
    Array { position: usize },
    List(Vec<Option<Value>>),
    Local { size: u64 },
}

impl Call {
    pub fn choices(&self) -> Choices {
        let profile = self.profile.as_ref().map(|profile| profile.inner.clone());
        Choices { profile, subgroup_size: self.subgroup_size, local_size: self.local_size }
    }

    pub fn lend(&self) -> Result<call::Call<'_>> {
        let positional = (0..).map(Key::Position).zip(&self.positional);
        let named = self.named.iter().map(|(name, value)| (Key::Name(name.clone()), value));
        let buffers = self.buffers.iter().map(|(buffer, value)| match *buffer {
            Buffer::Name(ref name) => (Key::Buffer(name.clone()), value),
            Buffer::Binding(set, binding) => (Key::Binding(Descriptor { set, binding }), value),
        });
        let push =
            self.push.iter().map(|(name, it)| (name.clone().map_or(Key::PushBlock, Key::Push), it));
        let spec = self.spec.iter().map(|(name, value)| (Key::Spec(name.clone()), value));
        let values = positional.chain(named).chain(buffers).chain(push).chain(spec);
        let values = values.map(|(key, value)| (key, convert(value))).collect();
        let (arrays, regions) = lend(&self.arrays)?;
        Ok(call::Call { groups: self.groups, values, arrays, regions })
    }
}

fn convert(value: &Option<Value>) -> call::Value {
    match *value {
        None => call::Value::Null,
        Some(Value::Bool(value)) => call::Value::Bool(value),
        Some(Value::Int(value)) => call::Value::Number(Number::Int(value)),
        Some(Value::Float(value)) => call::Value::Number(Number::Float(value)),
        Some(Value::Array { position }) => call::Value::Array(position),
        Some(Value::List(ref items)) => call::Value::List(items.iter().map(convert).collect()),
        Some(Value::Local { size }) => call::Value::Local(size),
    }
}
