//! Puts the values of a call in the order of an OpenCL kernel's arguments.

use spirula_base::{Error, Result};
use spirula_opencl::{Parameter, Passing, Signature};

use super::{Arranged, Call, Key, Value};
use crate::{Argument, Arguments, Given, Number, Origin, Part, Reflection, unknown};

impl Call<'_> {
    /// As [`Job::arguments`](crate::Job::arguments) has them, with each array's number for its name.
    /// There are none for a Vulkan kernel.
    pub fn arguments(&self, kernel: &Reflection) -> Result<Vec<Given<Argument>>> {
        let Some(signature @ Signature { parameters, .. }) = &kernel.signature else {
            return Ok(Vec::new());
        };
        let mut arguments = vec![None; parameters.len()];
        for (key, value) in
            self.values.iter().filter(|(key, it)| key.constant(it, kernel).is_none())
        {
            let index = position(signature, key).map_err(|error| key.explain(error))?;
            let (origin, mut parts) = (Origin::named(key), Vec::new());
            self.flatten(&parameters[index], value, &mut parts).map_err(|it| key.explain(it))?;
            let argument = origin.give(parts.into_iter().map(|part| origin.give(part)).collect());
            if arguments[index].replace(argument).is_some() {
                return Err(Error::usage(format!("{} is given twice", signature.label(index))));
            }
        }
        let lacks = |index| {
            let message = format!("no value is given for {}", signature.label(index));
            Error::usage(message).with_note(format!("it is {}", parameters[index]))
        };
        arguments
            .into_iter()
            .enumerate()
            .map(|(index, it)| it.ok_or_else(|| lacks(index)))
            .collect()
    }

    /// An array is pointed to where the parameter has a pointer, and otherwise gives its elements.
    fn flatten(&self, parameter: &Parameter, value: &Value, parts: &mut Vec<Part>) -> Result<()> {
        let has_pointer = parameter.passing != Passing::Value
            || parameter.fields.iter().any(|field| field.descriptor.is_some());
        match *value {
            Value::List(ref items) => {
                items.iter().try_for_each(|it| self.flatten(parameter, it, parts))?
            }
            Value::Null => parts.push(Part::Null),
            Value::Local(bytes) => parts.push(Part::Local(bytes)),
            Value::Bool(value) => parts.push(Part::Number(None, Number::Int(value.into()))),
            Value::Number(number) => parts.push(Part::Number(None, number)),
            Value::Array(array) if has_pointer => parts.push(Part::Buffer(array.to_string(), 0)),
            Value::Array(array) => {
                let dtype = Some(self.arrays[array].dtype);
                parts.extend(self.elements(array)?.into_iter().map(|it| Part::Number(dtype, it)));
            }
        }
        let wanted = match (parameter.passing, value) {
            (Passing::Buffer, Value::Array(_) | Value::Null) => return Ok(()),
            (Passing::Local, Value::Local(_)) | (Passing::Value, _) => return Ok(()),
            (Passing::Buffer, _) => "an array",
            (Passing::Local, _) => "a size, as in spirula.Local(1024)",
        };
        Err(Error::usage(format!("{parameter} takes {wanted}")))
    }
}

fn position(Signature { name: kernel, parameters, .. }: &Signature, key: &Key) -> Result<usize> {
    match key {
        &Key::Position(index) if index < parameters.len() => Ok(index),
        Key::Position(_) => {
            Err(Error::usage(format!("`{kernel}` takes {} arguments", parameters.len())))
        }
        Key::Name(name) | Key::Buffer(name) => {
            let found = parameters.iter().position(|it| it.name.as_ref() == Some(name));
            found
                .ok_or_else(|| unknown("argument", name, parameters.iter().flat_map(|it| &it.name)))
        }
        _ => Err(Error::usage("an OpenCL kernel has no bindings or push constants")),
    }
}

impl Arranged<'_> {
    pub(super) fn pass(&mut self, signature: &Signature, given: &[Given<Argument>]) -> Result<()> {
        let array = |name: &str| name.parse().expect("each is named by its number");
        let address_of = |name: &str, _| self.call.address(array(name));
        let Arguments { bytes, buffers } = Arguments::new(signature, given, &address_of)?;
        self.push = bytes;
        buffers.iter().try_for_each(|(descriptor, name)| self.show(array(name), *descriptor))
    }
}
