//! The limits on a shader, each stated once. Input past one is refused as not supported.

use spirula_base::{Limit, limit};

pub const SOURCE_BYTES: Limit = limit(1 << 25, "bytes of source (includes counted each time)");
pub const INCLUDE_DEPTH: Limit = limit(64, "levels of nested includes");
pub const INCLUDES: Limit = limit(4096, "includes");
pub const MACRO_DEPTH: Limit = limit(256, "levels of nested macros");
/// Counts every token that is read, and every one that a macro takes or gives.
pub const TOKENS: Limit = limit(1 << 22, "tokens (macro expansions counted)");
/// A token that a macro gives counts once more for each time that it has this many bytes.
pub const BYTES_PER_TOKEN: usize = 16;
pub const TOKEN_BYTES: Limit = limit(1024, "bytes in a name or a number");
pub const NESTING: Limit = limit(256, "levels of nested statements and expressions");
pub const OPERATORS: Limit = limit(4096, "operators that each work on the result of the last");
pub const TYPE_DEPTH: Limit = limit(32, "levels of nested arrays and structs");
pub const MEMBERS: Limit = limit(16_383, "members in a struct or a block");
pub const LABELS: Limit = limit(16_383, "labels in a `switch`");
pub const PARAMETERS: Limit = limit(255, "parameters");
pub const OVERLOADS: Limit = limit(1024, "functions with one name");
pub const PARTS: Limit = limit(65_000, "parts in a constructor or an initializer");
/// Each declaration of a name counts as one too.
pub const INSTRUCTIONS: Limit = limit(1 << 20, "operations");
/// After this many, the compiler stops looking for more.
pub const ERRORS: usize = 20;
