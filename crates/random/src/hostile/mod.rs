//! Modules that are wrong or far too large, and a trial that takes one through every stage.
//!
//! Whatever the module, each stage has to finish, or else refuse it with a cause and a place.

mod damage;
mod extreme;
mod trial;

pub use damage::damage;
pub use extreme::{EXTREMES, Extreme};
pub use trial::trial;
