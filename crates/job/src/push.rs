//! Lays out push constants as bytes.

use std::collections::HashSet;

use spirula_base::{Error, Result};
use spirula_ir::limits;
use spirula_runtime::Address;

use crate::reflect::BlockScalar;
use crate::{Dtype, Given, Number, Push, Reflection, unknown};

/// Gives the bytes, padded to a multiple of 4. `address_of` finds a buffer by name.
pub fn lay_out(
    values: &[Given<Push>],
    kernel: &Reflection,
    address_of: impl Fn(&str) -> Result<Address>,
    warnings: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let mut block =
        Block { scalars: &kernel.push, bytes: Vec::new(), next: 0, set: HashSet::new() };
    for Given { value, origin } in values {
        let warning = block.add(value, &address_of).map_err(|error| origin.locate(error))?;
        warnings.extend(warning.map(|message| origin.warning(message)));
    }
    // A count of bytes cannot show that a member was skipped.
    if let Some(named) = values.iter().find(|push| matches!(push.value, Push::Member(..)))
        && let Some(unset) = kernel.push.iter().find(|scalar| !block.set.contains(&scalar.offset))
    {
        return Err(named
            .origin
            .error(format!("the push constants lack a value for {}", unset.label())));
    }
    block.bytes.resize(block.bytes.len().next_multiple_of(4), 0);
    Ok(block.bytes)
}

/// The kernel's block in a few words, for a message.
pub fn describe(kernel: &Reflection) -> String {
    const MOST_SHOWN: usize = 24;
    let shown = kernel.push.iter().take(MOST_SHOWN).map(|scalar| {
        let name = scalar.name.as_ref().map(|name| format!(" `{name}`")).unwrap_or_default();
        format!("{}{name} at {}", scalar.dtype, scalar.offset)
    });
    let more = (kernel.push.len() > MOST_SHOWN).then(|| "…".to_owned());
    shown.chain(more).collect::<Vec<_>>().join(", ")
}

struct Block<'a> {
    /// As the kernel declares them.
    scalars: &'a [BlockScalar],
    bytes: Vec<u8>,
    /// Where the last value ended.
    next: u64,
    /// The offsets of the bytes that have a value.
    set: HashSet<u64>,
}

impl<'a> Block<'a> {
    /// May give a warning.
    fn add(
        &mut self,
        value: &Push,
        address_of: impl Fn(&str) -> Result<Address>,
    ) -> Result<Option<String>> {
        let (scalar, number) = match value {
            Push::Typed(dtype, number) => return self.append(*dtype, *number),
            Push::Address(name) => {
                return self.append(Dtype::U64, Number::Int(address_of(name)?.bits().into()));
            }
            Push::Next(number) => {
                let surplus = || {
                    let count = self.scalars.len();
                    Error::usage(format!(
                        "{number} is one too many: the kernel has {count} push constants"
                    ))
                };
                (self.first_from(self.next).ok_or_else(surplus)?, number)
            }
            Push::Member(name, number) => {
                let scalar = self.scalars.iter().find(|scalar| scalar.name.as_ref() == Some(name));
                let mut names: Vec<_> =
                    self.scalars.iter().flat_map(|scalar| &scalar.name).collect();
                names.dedup();
                (scalar.ok_or_else(|| unknown("push constant", name, names))?, number)
            }
        };
        let note = format!("it is for {}", scalar.label());
        self.write(scalar.offset, scalar.dtype, *number).map_err(|error| error.with_note(note))?;
        Ok(None)
    }

    fn append(&mut self, dtype: Dtype, number: Number) -> Result<Option<String>> {
        let offset = self.next.next_multiple_of(dtype.size_of(1));
        self.write(offset, dtype, number)?;
        let differs = |scalar: &&BlockScalar| {
            let has_float = dtype.is_float() || scalar.dtype.is_float();
            scalar.offset == offset && has_float && scalar.dtype != dtype && number.to_f64() != 0.0
        };
        Ok(self.first_from(offset).filter(differs).map(|scalar| {
            format!(
                "this is {dtype}, but the kernel reads its bits as {}, for {}",
                scalar.dtype,
                scalar.label()
            )
        }))
    }

    fn first_from(&self, offset: u64) -> Option<&'a BlockScalar> {
        self.scalars.get(self.scalars.partition_point(|scalar| scalar.offset < offset))
    }

    fn write(&mut self, offset: u64, dtype: Dtype, number: Number) -> Result<()> {
        limits::PUSH_BYTES.check(offset.saturating_add(dtype.size_of(1)))?;
        let (start, size) = (offset as usize, dtype.size_of(1) as usize);
        self.bytes.resize(self.bytes.len().max(start + size), 0);
        self.bytes[start..][..size].copy_from_slice(&dtype.encode(number)?.to_le_bytes()[..size]);
        self.next = offset + size as u64;
        self.set.extend(offset..self.next);
        Ok(())
    }
}
