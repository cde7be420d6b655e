//! Runs dispatches, each with a variant that suits it.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use spirula_base::Result;
use spirula_runtime::{Bound, Buffer, Control, Dispatch, Memory, Pipeline, Timing, Workers};

use crate::abi::{self, Frame};
use crate::compile::{Flattened, Variant};
use crate::llvm::Llvm;
use crate::variant::Assumptions;

pub struct JitPipeline {
    kernel: Flattened,
    llvm: &'static Llvm,
    workers: Arc<Workers>,
    variants: Mutex<Vec<Arc<Variant>>>,
}

impl JitPipeline {
    pub fn new(kernel: Flattened, llvm: &'static Llvm, workers: Arc<Workers>) -> Self {
        Self { kernel, llvm, workers, variants: Mutex::default() }
    }

    fn variant_for(&self, dispatch: &Dispatch, bound: &Bound) -> Result<Arc<Variant>> {
        let facts =
            Assumptions::of(dispatch, bound, &self.kernel.interface, &self.kernel.push_loads);
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(variant) = variants.iter().find(|variant| variant.assumed.follow_from(&facts)) {
            return Ok(variant.clone());
        }
        let earlier: Vec<_> = variants.iter().map(|variant| &variant.assumed).collect();
        let assumed = facts.generalize(&earlier, &self.kernel.push_loads);
        let variant = Arc::new(self.workers.install(|| self.kernel.compile(assumed, self.llvm))?);
        variants.push(variant.clone());
        Ok(variant)
    }
}

impl Pipeline for JitPipeline {
    fn prepare(&self, dispatch: &Dispatch) -> Result<()> {
        self.variant_for(dispatch, &self.kernel.interface.bind(dispatch)?).map(drop)
    }

    fn run(&self, dispatch: &Dispatch, control: &Control) -> Result<Timing> {
        let bound = self.kernel.interface.bind(dispatch)?;
        let variant = self.variant_for(dispatch, &bound)?;
        let (variant, bound) = (&*variant, &bound);
        Timing::of(|| {
            self.workers.run(dispatch.group_count(), control, || {
                let mut scratch = Buffer::zeroed(variant.scratch_bytes)?;
                for (start, table) in &variant.tables {
                    scratch[*start as usize..][..table.len()].copy_from_slice(table);
                }
                Ok(move |groups| {
                    run_groups(
                        variant,
                        dispatch,
                        bound,
                        control,
                        Memory::new(&mut scratch)?,
                        groups,
                    )
                })
            })
        })
    }
}

fn run_groups(
    variant: &Variant,
    dispatch: &Dispatch,
    bound: &Bound,
    control: &Control,
    scratch: Memory,
    mut groups: Range<u64>,
) -> Result<()> {
    let buffers = bound.bindings.iter().flatten().copied();
    let shared = variant
        .shared
        .iter()
        .map(|bytes| scratch.slice(bytes.clone()).expect("the scratch memory holds them"));
    let memories: Vec<Memory> = [Memory::EMPTY].into_iter().chain(buffers).chain(shared).collect();
    let frame = Frame {
        memories: memories.as_ptr(),
        allocations: bound.allocations.as_ptr(),
        allocation_count: bound.allocations.len() as u64,
        push: dispatch.push.as_ptr(),
        groups: dispatch.groups,
        cancelled: control.cancelled_flag(),
        zero: 0,
        print: abi::print,
        formats: &variant.formats,
        control,
    };
    while !groups.is_empty() {
        let [x, y, z] = dispatch.group_id(groups.start).map(u64::from);
        let count = (u64::from(dispatch.groups[0]) - x).min(groups.end - groups.start);
        // SAFETY: the variant was compiled for these descriptor counts, this much scratch memory
        // and push constants of a size that `bind` has checked. It checks or has proved every
        // access against the frame's memories, which are borrowed for the whole dispatch.
        unsafe { variant.machine.entry()(&frame, scratch.as_ptr(), x, x + count, y, z) };
        control.check()?;
        groups.start += count;
    }
    Ok(())
}
