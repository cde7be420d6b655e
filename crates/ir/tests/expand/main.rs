//! Expansions against independent models: Rust's own arithmetic, and the specifications' definitions.

mod approximations;
mod composites;
mod controls;
mod floats;
mod formula;
mod integers;
mod linear;
mod rows;
mod samples;
mod small_floats;
