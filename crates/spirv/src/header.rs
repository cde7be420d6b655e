//! The words before a module's first instruction.

use std::fmt;
use std::str::FromStr;

use spirula_base::{Error, Result};

use crate::Environment;
use crate::grammar::GENERATORS;

/// A version of SPIR-V.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    /// The newest version that the grammar describes.
    pub const LATEST: Self = Self::new(1, 6);

    pub const fn new(major: u8, minor: u8) -> Self {
        Self { major, minor }
    }

    pub(crate) fn from_word(word: u32) -> Result<Self> {
        match word.to_be_bytes() {
            [0, major, minor, 0] => Self::new(major, minor).known(),
            _ => Err(Error::invalid(format!("{word:#010x} is not a SPIR-V version"))),
        }
    }

    /// The newest version that a target of SPIRV-Tools, such as `vulkan1.2`, takes.
    pub fn of_target(name: &str) -> Result<Self> {
        name.parse().map(|environment: Environment| environment.version)
    }

    /// The version as a header holds it.
    pub fn word(self) -> u32 {
        u32::from_be_bytes([0, self.major, self.minor, 0])
    }

    fn known(self) -> Result<Self> {
        if (Self::new(1, 0)..=Self::LATEST).contains(&self) {
            return Ok(self);
        }
        let help = format!("the versions are 1.0 to {}", Self::LATEST);
        Err(Error::invalid(format!("unknown SPIR-V version {self}")).with_help(help))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |(major, minor): (&str, &str)| {
            Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
        };
        let version = text.split_once('.').and_then(parse);
        version.ok_or_else(|| Error::invalid(format!("`{text}` is not a SPIR-V version")))?.known()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    /// A registered tool in the high half, and that tool's version in the low half.
    pub generator: u32,
    /// Above every id. It comes from the input, so never size a table by it: see [`crate::IdMap`].
    pub bound: u32,
    /// Reserved, and zero in a valid module.
    pub schema: u32,
}

impl Header {
    /// The header of an empty module from an unregistered tool.
    pub fn new(version: Version) -> Self {
        Self { version, generator: 0, bound: 1, schema: 0 }
    }

    /// The vendor and name of the tool that wrote the module, if it is registered.
    pub fn generator_name(&self) -> Option<&'static str> {
        let tool = (self.generator >> 16) as u16;
        GENERATORS.iter().find(|&&(id, _)| id == tool).map(|&(_, name)| name)
    }
}
