//! Calls generated code.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;
use spirula_base::Result;
use spirula_runtime::{Buffer, Control, Dispatch, Memory};

use crate::abi::{self, Frame};
use crate::compile::Compiled;

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub dispatch: &'a Dispatch<'a>,
    /// The descriptors of every binding, in order.
    pub buffers: &'a [Memory<'a>],
    pub allocations: &'a [Memory<'a>],
    pub control: &'a Control,
}

thread_local! {
    /// The largest scratch memory that this thread has needed, and the code whose tables are in it.
    static SCRATCH: Cell<Option<(u64, Buffer)>> = const { Cell::new(None) };
}

impl Launch<'_> {
    /// # Safety
    ///
    /// The dispatch has been bound to the kernel's interface, which gave `buffers` and `allocations`,
    /// and the assumptions of `code` hold for it. This thread's stack is deep, unless the code fits any.
    pub unsafe fn run(self, code: &Compiled, groups: Range<u64>) -> Result<()> {
        let kept =
            SCRATCH.take().filter(|(_, buffer)| buffer.len() as u64 >= code.needs.scratch_bytes);
        let (owner, mut scratch) = match kept {
            Some((owner, buffer)) => (Some(owner), buffer),
            None => (None, Buffer::zeroed(code.needs.scratch_bytes)?),
        };
        if owner != Some(code.number) {
            for (start, table) in &code.needs.tables {
                scratch[*start as usize..][..table.len()].copy_from_slice(table);
            }
        }
        // SAFETY: the caller's promise, and the scratch memory has just been made ready.
        let outcome = unsafe { self.run_in(code, Memory::new(&mut scratch)?, groups) };
        SCRATCH.set(Some((code.number, scratch)));
        outcome
    }

    /// # Safety
    ///
    /// As for [`Self::run`], and `scratch` has the size and the tables that the code needs.
    unsafe fn run_in(self, code: &Compiled, scratch: Memory, mut groups: Range<u64>) -> Result<()> {
        let Self { dispatch, buffers, allocations, control } = self;
        let shared = code
            .needs
            .shared
            .iter()
            .map(|bytes| scratch.slice(bytes.clone()).expect("the scratch memory holds them"));
        let memories: SmallVec<[Memory; 32]> =
            [Memory::EMPTY].into_iter().chain(buffers.iter().copied()).chain(shared).collect();
        let frame = Frame {
            memories: memories.as_ptr(),
            allocations: allocations.as_ptr(),
            allocation_count: allocations.len() as u64,
            push: dispatch.push.as_ptr(),
            groups: dispatch.groups,
            cancelled: control.cancelled_flag(),
            zero: 0,
            print: abi::print,
            formats: &code.needs.formats,
            control,
        };
        while !groups.is_empty() {
            let [x, y, z] = dispatch.group_id(groups.start).map(u64::from);
            let count = (dispatch.end()[0] - x).min(groups.end - groups.start);
            // SAFETY: `code` is borrowed, and the caller vouches for what it assumes. It checks or has
            // proved every access against the frame's memories, which are borrowed for the whole dispatch.
            unsafe { code.machine.entry()(&frame, scratch.as_ptr(), x, x + count, y, z) };
            control.check()?;
            groups.start += count;
        }
        Ok(())
    }
}
