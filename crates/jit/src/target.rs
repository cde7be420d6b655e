//! The processor that code is generated for.

use spirula_base::{Error, Result};

/// The instruction sets that make a difference to the vectoriser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// 64-bit Arm.
    Neon,
    /// x86-64-v2. It is also how the vectoriser has to see any x86 for Cranelift.
    Sse4,
    /// With FMA and F16C.
    Avx2,
    /// With the byte and word, doubleword and vector length extensions.
    Avx512,
    /// And with dot products of bytes.
    Avx512Vnni,
}

impl Target {
    pub(crate) const FEWEST_LANES: usize = 8;

    /// Those that this machine can run, the best last.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let sse4 = has!("sse4.2") && has!("popcnt");
            let avx2 = sse4
                && has!("bmi1")
                && has!("avx2")
                && has!("fma")
                && has!("f16c")
                && has!("bmi2")
                && has!("lzcnt");
            let avx512 = avx2
                && has!("avx512bw")
                && has!("avx512cd")
                && has!("avx512dq")
                && has!("avx512vl");
            let vnni = avx512 && has!("avx512vnni");
            [
                (sse4, Self::Sse4),
                (avx2, Self::Avx2),
                (avx512, Self::Avx512),
                (vnni, Self::Avx512Vnni),
            ]
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .collect()
        }
        #[cfg(not(target_arch = "x86_64"))]
        Vec::from_iter(cfg!(target_arch = "aarch64").then_some(Self::Neon))
    }

    /// The best that this machine can run, or the one that `SPIRULA_TARGET` names.
    pub fn chosen() -> Result<Self> {
        let available = Self::available();
        let Some(name) = std::env::var("SPIRULA_TARGET").ok().filter(|name| !name.is_empty())
        else {
            return available
                .last()
                .copied()
                .ok_or_else(|| Error::unsupported("the JIT needs SSE4.2 or 64-bit Arm"));
        };
        let names = Vec::from_iter(available.iter().map(|target| target.name()));
        let position = names.iter().position(|known| *known == name).ok_or_else(|| {
            Error::usage(format!(
                "SPIRULA_TARGET is `{name}`, but this machine runs only: {}",
                names.join(", ")
            ))
        })?;
        Ok(available[position])
    }

    /// As `SPIRULA_TARGET` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Neon => "neon",
            Self::Sse4 => "sse4",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Avx512Vnni => "avx512vnni",
        }
    }

    pub(crate) fn vector_bytes(self) -> usize {
        match self {
            Self::Neon | Self::Sse4 => 16,
            Self::Avx2 => 32,
            Self::Avx512 | Self::Avx512Vnni => 64,
        }
    }

    /// How many invocations make the best batch: enough to fill a register with 32-bit values.
    pub(crate) fn lanes(self) -> usize {
        (self.vector_bytes() / 4).max(Self::FEWEST_LANES)
    }

    /// How many 32-bit values of this many lanes a loop can carry, with registers to spare for its work.
    pub(crate) fn values_in_registers(self, lanes: usize) -> usize {
        let registers = if matches!(self, Self::Sse4 | Self::Avx2) { 12 } else { 26 };
        (registers / (4 * lanes).div_ceil(self.vector_bytes())).max(1)
    }

    /// From more registers than this, it is quicker to transpose rows than to pick lanes.
    pub(crate) fn registers_to_pick_from(self) -> usize {
        if self.has_mask_registers() { 4 } else { 2 }
    }

    /// Without them, masked accesses are much slower than plain ones on some processors.
    pub(crate) fn has_mask_registers(self) -> bool {
        matches!(self, Self::Avx512 | Self::Avx512Vnni)
    }

    /// Arm multiplies by any lane of a register at no cost.
    pub(crate) fn broadcasts_from_memory(self) -> bool {
        self != Self::Neon
    }

    /// A gather is then a load for each lane, which may as well be of a byte.
    pub(crate) fn gathers_by_lane(self) -> bool {
        self == Self::Sse4
    }

    /// Only LLVM turns the division of a vector by a constant into multiplications.
    pub(crate) fn divides_by_constants(self) -> bool {
        self != Self::Sse4
    }

    pub(crate) fn has_byte_dots(self) -> bool {
        self == Self::Avx512Vnni
    }

    /// Whether it can load and store some lanes of a vector of scalars of this size.
    pub(crate) fn masks(self, bytes: u32) -> bool {
        self.has_mask_registers() || (self == Self::Avx2 && bytes >= 4)
    }

    pub(crate) fn scatters(self, bytes: u32) -> bool {
        self.has_mask_registers() && bytes >= 4
    }
}
