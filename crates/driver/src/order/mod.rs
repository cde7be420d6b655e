//! Vulkan's order of commands.
//!
//! The first scope of any barrier, event, semaphore or fence is "all commands of these stages on
//! this queue so far". So whatever is ordered before a command is, for each queue and stage, all up
//! to some time: a vector clock, [`Past`]. It grows along chains of dependencies, and is exact.

mod clock;
mod plan;
mod scope;
mod worst;

pub use clock::{Past, Point, QUEUES, Since};
pub use plan::{Batch, Dependency, Planner, Step, Task};
pub use scope::{Scope, Stage, Stages, Use, Uses};
pub use worst::worst_order;
