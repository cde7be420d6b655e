//! A size or a depth past which input is refused as not supported. `docs/limits.md` lists them all.

use crate::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: u64,
    /// What is counted.
    pub unit: &'static str,
}

pub const fn limit(most: u64, unit: &'static str) -> Limit {
    Limit { most, unit }
}

impl Limit {
    pub fn check(self, count: u64) -> Result<()> {
        if count <= self.most { Ok(()) } else { Err(self.exceeded(count)) }
    }

    #[cold]
    fn exceeded(self, count: u64) -> Error {
        let Self { most, unit } = self;
        Error::unsupported(format!("more than {most} {unit} are not supported"))
            .with_note(format!("this needs at least {count}"))
    }
}
