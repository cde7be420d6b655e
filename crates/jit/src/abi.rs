//! What generated code is called with.

use std::sync::atomic::AtomicBool;

use spirula_runtime::printf::Format;
use spirula_runtime::{Control, Memory};

/// Runs the workgroups from `first_x` up to `end_x`, at least one, of the row at `y` and `z`.
///
/// It may be called only while its machine lives, on a stack with room for its spills, with scratch
/// memory as it needs, and with a frame of which its assumptions hold.
pub type Entry =
    unsafe extern "C" fn(frame: &Frame, scratch: *mut u8, first_x: u64, end_x: u64, y: u64, z: u64);

pub const PARAMETERS: usize = 6;
pub const FRAME: usize = 0;
pub const SCRATCH: usize = 1;
pub const FIRST_X: usize = 2;
pub const END_X: usize = 3;
pub const Y: usize = 4;
pub const Z: usize = 5;

/// Everything about a dispatch that the code was not specialised on. The code holds no address
/// of the host, so it suits any process.
#[repr(C)]
pub struct Frame<'a> {
    /// By the numbers of [`Storage`](crate::analysis::Storage).
    pub memories: *const Memory<'a>,
    pub allocations: *const Memory<'a>,
    pub allocation_count: u64,
    pub push: *const u8,
    pub groups: [u32; 3],
    pub cancelled: &'a AtomicBool,
    /// What a load reads in place of a scalar that is outside.
    pub zero: u64,
    pub print: unsafe extern "C" fn(&Frame, usize, *const u64, usize),
    pub formats: &'a [Format],
    pub control: &'a Control,
}

/// Prints one invocation's message.
///
/// # Safety
///
/// `scalars` must point to `count` of them.
pub unsafe extern "C" fn print(frame: &Frame, format: usize, scalars: *const u64, count: usize) {
    // SAFETY: the caller's promise.
    let scalars = unsafe { std::slice::from_raw_parts(scalars, count) };
    frame.control.print(&frame.formats[format].render(scalars));
}
