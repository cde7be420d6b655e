//! The limits on a kernel, each stated once. Input past one is refused as not supported.

use spirula_base::{Limit, limit};

/// SPIR-V's own limit, on the constructs that a module declares.
pub const DECLARED_NESTING: Limit = limit(1023, "levels of declared control flow");
/// In a [`Program`](crate::Program) this counts through calls, each of which is a level.
pub const NESTING: Limit = limit(256, "levels of nested control flow and calls");
pub const TYPE_DEPTH: Limit = limit(64, "levels of nested types");
pub const DECORATIONS: Limit = limit(256, "decorations on one target");
pub const ENTRY_POINTS: Limit = limit(1024, "entry points");
pub const INSTRUCTIONS: Limit = limit(1 << 22, "scalar instructions once calls are inlined");
pub const VALUE_SCALARS: Limit = limit(1 << 16, "scalars in one value");
pub const PARTS: Limit = limit(1 << 19, "parts of composites in the expansion of one operation");
pub const CONSTANT_SCALARS: Limit =
    limit(1 << 22, "scalars in operations on specialization constants");
pub const EXTENSION_VALUES: Limit =
    limit(1 << 21, "values in the expansions of the machine-learning extensions");
pub const INVOCATIONS: Limit = limit(1024, "invocations in a workgroup");
/// For lowering, since a device may allow more than [`INVOCATIONS`].
pub const MATRIX_INVOCATIONS: Limit =
    limit(1 << 16, "invocations in a workgroup with cooperative matrices");
pub const SHARED_BYTES: Limit = limit(1 << 20, "bytes of shared memory");
pub const PRIVATE_BYTES: Limit = limit(1 << 20, "bytes of variables in one invocation");
pub const WORKGROUP_PRIVATE_BYTES: Limit =
    limit(1 << 28, "bytes of variables in all the invocations of a workgroup");
pub const OWN_ELEMENTS: Limit =
    limit(4096, "elements of a cooperative matrix or vector in one invocation");
pub const TENSOR_RANK: Limit = limit(32, "dimensions of a tensor");
pub const PUSH_BYTES: Limit = limit(4096, "bytes of push constants");
