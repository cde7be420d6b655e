//! The text form of the IR.

mod describe;
