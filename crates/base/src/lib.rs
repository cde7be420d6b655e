//! What every other crate shares: source locations, errors, limits, typed indices, float formats and deep stacks.
//!
//! This crate knows nothing of SPIR-V or of the IR.

#![forbid(unsafe_code)]

mod error;
mod float;
mod index;
mod limit;
mod place;
mod source;
pub mod stack;
mod suggest;

pub use error::{Error, ErrorKind, Result};
pub use float::{Encoding, FloatFormat};
pub use index::{Index, IndexVec};
pub use limit::{Limit, limit};
pub use place::Place;
pub use source::{Location, Source, SourceId, SourceKind, Sources};
pub use suggest::unknown;
