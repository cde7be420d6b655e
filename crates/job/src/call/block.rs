//! Gives values to the scalars of the push constants, or of a uniform buffer.

use std::collections::VecDeque;

use spirula_base::{Error, Result};

use super::{Call, Value};
use crate::Number;
use crate::reflect::BlockScalar;

pub struct Block<'a> {
    scalars: &'a [BlockScalar],
    bits: Vec<Option<u64>>,
    /// The arrays whose addresses it holds, each with the scalar that does.
    pub pointers: Vec<(usize, &'a BlockScalar)>,
}

impl<'a> Block<'a> {
    pub fn new(scalars: &'a [BlockScalar]) -> Self {
        Self { scalars, bits: vec![None; scalars.len()], pointers: Vec::new() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.scalars.iter().any(|scalar| scalar.name.as_deref() == Some(name))
    }

    pub fn is_begun(&self) -> bool {
        self.bits.iter().any(Option::is_some)
    }

    /// Sets all the scalars of the member with this name.
    pub fn set(&mut self, name: &str, value: &Value, call: &Call) -> Result<()> {
        let is_named = |&index: &usize| self.scalars[index].name.as_deref() == Some(name);
        let mut targets: VecDeque<_> = (0..self.scalars.len()).filter(is_named).collect();
        let count = targets.len();
        self.fill(&mut targets, value, call)?;
        match targets.len() {
            0 => Ok(()),
            left => Err(Error::usage(format!("it takes {count} values, not {}", count - left))),
        }
    }

    /// Sets the first scalars that have no value yet.
    pub fn append(&mut self, value: &Value, call: &Call) -> Result<()> {
        let unset = (0..self.scalars.len()).filter(|&index| self.bits[index].is_none());
        self.fill(&mut unset.collect(), value, call)
    }

    /// An array gives its address to a scalar that can hold one, and its elements to any other.
    fn fill(&mut self, targets: &mut VecDeque<usize>, value: &Value, call: &Call) -> Result<()> {
        let next = targets.front().map(|&index| &self.scalars[index]);
        let pointer = next.filter(|scalar| !scalar.pointee.is_empty());
        match (value, pointer) {
            (Value::List(items), _) => items.iter().try_for_each(|it| self.fill(targets, it, call)),
            (&Value::Bool(value), _) => self.put(targets, Number::Int(value.into())),
            (&Value::Number(number), _) => self.put(targets, number),
            (Value::Null, Some(_)) => self.put(targets, Number::Int(0)),
            (&Value::Array(array), Some(pointer)) => {
                self.pointers.push((array, pointer));
                self.put(targets, Number::Int(call.address(array)?.into()))
            }
            (&Value::Array(array), None)
                if call.is_raw(array) && next.is_some_and(|it| it.dtype.bits() > 8) =>
            {
                Err(Error::usage("bytes can stand only for a whole block")
                    .with_help("give numbers"))
            }
            (&Value::Array(array), None) => {
                call.elements(array)?.into_iter().try_for_each(|it| self.put(targets, it))
            }
            (Value::Null | Value::Local(_), _) => Err(Error::usage("a number is needed")),
        }
    }

    fn put(&mut self, targets: &mut VecDeque<usize>, number: Number) -> Result<()> {
        let surplus = || Error::usage(format!("{number} is one value too many"));
        let index = targets.pop_front().ok_or_else(surplus)?;
        let scalar = &self.scalars[index];
        match self.bits[index].replace(scalar.dtype.encode(number)?) {
            Some(_) => Err(Error::usage(format!("{} is given twice", scalar.label()))),
            None => Ok(()),
        }
    }

    /// The block, padded to a multiple of 4 bytes. Messages call it `what`.
    pub fn bytes(&self, what: impl std::fmt::Display) -> Result<Vec<u8>> {
        let (mut bytes, mut unset) = (Vec::new(), Vec::new());
        for (scalar, bits) in self.scalars.iter().zip(&self.bits) {
            let Some(bits) = bits else {
                unset.push(scalar.label());
                continue;
            };
            let (start, size) = (scalar.offset as usize, scalar.dtype.size_of(1) as usize);
            bytes.resize(bytes.len().max(start + size).next_multiple_of(4), 0);
            bytes[start..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        unset.dedup();
        match unset.is_empty() {
            true => Ok(bytes),
            false => {
                Err(Error::usage(format!("no value is given for {} of {what}", unset.join(", "))))
            }
        }
    }
}
