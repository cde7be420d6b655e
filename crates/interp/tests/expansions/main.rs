//! The expansions that depend on other invocations or on memory, against models of the specification.

mod inputs;
mod kernel;
mod memory;
mod subgroups;
