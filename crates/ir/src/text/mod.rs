//! The text form of the IR, for people and for tests. `docs/ir.md` describes it.

mod describe;
mod lexer;
mod names;
mod parse;
mod parse_function;
mod print;
mod print_function;
