//! Random compute kernels that are well defined and free of races, for comparing engines.
//!
//! A [`Recipe`] gives a [`Case`]: a kernel with its dispatch and its data. Any two engines have to
//! leave the same bytes in its buffers. The generator writes SPIR-V assembly and knows nothing of
//! the IR, so it shares no mistake with the compiler that it tests.

#![forbid(unsafe_code)]

mod case;
mod generate;
pub mod hostile;
mod recipe;
mod save;

pub use case::{Buffers, Case, Difference};
pub use recipe::{Mode, Recipe};
