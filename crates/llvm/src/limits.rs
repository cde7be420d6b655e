//! Every size past which a module is refused. `docs/limits.md` lists them.

use spirula_base::{Limit, limit};

pub const TEXT_BYTES: Limit = limit(64 << 20, "bytes of text");
pub const NESTING: Limit = limit(128, "levels of types, constants or metadata");
pub const VECTOR_LENGTH: Limit = limit(4096, "elements in a vector");
pub const MATRIX_SIDE: Limit = limit(4096, "rows or columns in a matrix");
pub const SLICE_LENGTH: Limit = limit(4096, "elements in a slice");
pub const POINTER_ROUNDS: Limit = limit(128, "passes to trace pointers to matrices");
pub const OUTPUT_BYTES: Limit = limit(64 << 20, "bytes of new text");
pub const KERNELS: Limit = limit(1024, "kernels");
pub const NAME: Limit = limit(16 << 10, "bytes in a kernel's name");
pub const PARAMETERS: Limit = limit(255, "parameters");
pub const MEMBERS: Limit = limit(16_383, "members of a struct, or cases");
pub const ARRAY_LENGTH: Limit = limit(1 << 31, "elements in an array");
pub const CONSTANT_PARTS: Limit = limit(65_000, "parts in one constant");
pub const OUTPUT_WORDS: Limit = limit(16 << 20, "words of SPIR-V");
