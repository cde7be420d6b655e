//! Finds what each value of a call is for, in a Vulkan kernel.

use spirula_base::{Error, Result};
use spirula_ir::{Descriptor, Specialization};

use super::block::Block;
use super::{Arranged, Key, Value};
use crate::reflect::Variable;
use crate::{Reflection, Slot, unknown};

struct Binder<'a, 'b> {
    arranged: &'b mut Arranged<'a>,
    kernel: &'a Reflection,
    choices: &'b Specialization,
    push: Block<'a>,
    raw_push: Option<Vec<u8>>,
    uniforms: Vec<(&'a Variable, Block<'a>)>,
    /// Those that no value has taken by its position yet, the highest first.
    descriptors: Vec<Descriptor>,
}

impl<'a> Arranged<'a> {
    pub(super) fn bind_values(&mut self, choices: &Specialization) -> Result<()> {
        let (call, kernel) = (self.call, self.kernel);
        let mut descriptors = Vec::from_iter(kernel.variables.iter().map(|it| it.descriptor));
        descriptors.sort_by(|a, b| b.cmp(a));
        descriptors.dedup();
        let uniforms = kernel.variables.iter().filter(|it| !it.scalars.is_empty());
        let uniforms = uniforms.map(|it| (it, Block::new(&it.scalars))).collect();
        let push = Block::new(&kernel.push);
        let mut binder =
            Binder { arranged: self, kernel, choices, push, raw_push: None, uniforms, descriptors };
        for (key, value) in &call.values {
            binder.add(key, value).map_err(|error| key.explain(error))?;
        }
        binder.finish()
    }
}

impl<'a> Binder<'a, '_> {
    fn add(&mut self, key: &Key, value: &Value) -> Result<()> {
        let call = self.arranged.call;
        match (key, value) {
            (Key::Spec(_), _) => Ok(()),
            (Key::Position(_), _) => match self.descriptors.pop_if(|_| value.is_memory()) {
                Some(descriptor) => self.bind(descriptor, value),
                None => self.push.append(value, call),
            },
            (Key::Name(name), _) => self.named(name, key, value),
            (Key::Buffer(name), _) => self.bind(self.whole_buffer(name)?, value),
            (&Key::Binding(descriptor), _) => self.bind(descriptor, value),
            (Key::Push(name), _) if self.push.has(name) => self.push.set(name, value, call),
            (Key::Push(name), _) => Err(unknown("push constant", name, self.push_names())),
            (Key::PushBlock, &Value::Array(array))
                if call.is_raw(array) && !self.kernel.push.is_empty() =>
            {
                self.raw_push = Some(call.small_copy(array)?);
                Ok(())
            }
            (Key::PushBlock, _) => self.push.append(value, call),
        }
    }

    fn named(&mut self, name: &str, key: &Key, value: &Value) -> Result<()> {
        let is_buffer = self.kernel.variables.iter().flat_map(|it| &it.names).any(|it| it == name);
        // Values take their places in a uniform buffer, whose arrays have gaps.
        let is_raw = matches!(*value, Value::Array(array) if self.arranged.call.is_raw(array));
        let is_member = !is_raw && self.uniforms.iter().any(|(_, block)| block.has(name));
        let buffer =
            (is_buffer && !is_member && value.is_memory()).then(|| self.whole_buffer(name));
        if let Some(Ok(descriptor)) = buffer {
            return self.bind(descriptor, value);
        }
        let uniforms = self.uniforms.iter_mut().map(|(_, block)| block);
        let mut blocks =
            uniforms.chain(std::iter::once(&mut self.push)).filter(|block| block.has(name));
        match (blocks.next(), blocks.next(), key.constant(value, self.kernel)) {
            (None, _, Some(_)) => Ok(()),
            (Some(block), None, None) => block.set(name, value, self.arranged.call),
            (Some(_), ..) => Err(Error::usage("the kernel has several constants of this name")
                .with_help("give them in `push`, `spec` and `buffers`")),
            (None, ..) if is_buffer => {
                Err(buffer.and_then(Result::err).unwrap_or_else(needs_array))
            }
            (None, ..) => {
                let buffers = self.kernel.variables.iter().flat_map(|it| &it.names);
                let others = buffers.chain(self.push_names()).map(String::as_str);
                let known = Vec::from_iter(others.chain(self.kernel.constant_names()));
                Err(match known.contains(&name) {
                    true => Error::usage("a constant needs one number or boolean"),
                    false => unknown("name", name, known),
                })
            }
        }
    }

    fn push_names(&self) -> Vec<&'a String> {
        let mut names = Vec::from_iter(self.kernel.push.iter().flat_map(|it| &it.name));
        names.dedup();
        names
    }

    /// An array for one member of several would lie at the wrong offset, or over the others.
    fn whole_buffer(&self, name: &str) -> Result<Descriptor> {
        let descriptor = self.kernel.descriptor_named(name)?;
        let mut variables = self.kernel.variables_at(descriptor);
        match variables.find(|it| it.names.len() > 2 && it.names[1..].iter().any(|it| it == name)) {
            Some(Variable { names, place, .. }) if names[0] != name => {
                Err(Error::usage(format!("`{name}` is only one member of `{}`", names[0]))
                    .at(place.clone())
                    .with_help(format!(
                        "give the whole block as `{}`, in a structured array",
                        names[0]
                    )))
            }
            _ => Ok(descriptor),
        }
    }

    fn bind(&mut self, descriptor: Descriptor, value: &Value) -> Result<()> {
        let elements =
            if let Value::List(items) = value { items } else { std::slice::from_ref(value) };
        for (element, value) in (0..).zip(elements) {
            match *value {
                Value::Array(array) => {
                    self.arranged.bind(Slot { descriptor, element }, array, self.choices)?;
                }
                Value::Null => {}
                _ => return Err(needs_array()),
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let Self { arranged, kernel, push, raw_push, uniforms, .. } = self;
        let mut pointers = push.pointers.clone();
        arranged.push = match raw_push {
            Some(_) if push.is_begun() => {
                return Err(Error::usage("the push constants are given twice"));
            }
            Some(bytes) => bytes,
            None => {
                push.bytes("the push constants").map_err(|it| it.at(kernel.push_place.clone()))?
            }
        };
        for (variable, block) in uniforms.iter().filter(|(_, block)| block.is_begun()) {
            let Variable { descriptor, place, .. } = variable;
            let bytes = block.bytes(descriptor).map_err(|error| error.at(place.clone()))?;
            arranged.bind_bytes(Slot { descriptor: *descriptor, element: 0 }, &bytes)?;
            pointers.extend(&block.pointers);
        }
        pointers.into_iter().try_for_each(|(array, pointer)| arranged.point_to(array, pointer))
    }
}

fn needs_array() -> Error {
    Error::usage("a buffer needs an array").with_help("make one with numpy.array(values, dtype)")
}
