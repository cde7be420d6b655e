//! Functions of up to three scalars, each compiled into a loop of its own over lanes.

use multiversion::multiversion;
use spirula_ir::op::{Formats, WithMeaning};
use spirula_ir::{Op, Scalar};

use crate::mask::Mask;

pub trait Lanewise: Send + Sync {
    fn once(&self, operands: [u64; 3]) -> u64;

    /// Computes the lanes of `mask`.
    fn each(&self, operands: [&[u64]; 3], results: &mut [u64], mask: &Mask);
}

impl<F: Fn([u64; 3]) -> u64 + Copy + Send + Sync> Lanewise for F {
    fn once(&self, operands: [u64; 3]) -> u64 {
        self(operands)
    }

    fn each(&self, operands: [&[u64]; 3], results: &mut [u64], mask: &Mask) {
        for_each_lane(*self, operands, results, mask);
    }
}

// Baseline x86-64 has no instructions for a fused multiply-add or for rounding.
#[multiversion(targets("x86_64+avx2+fma"))]
fn for_each_lane<F: Fn([u64; 3]) -> u64>(
    function: F,
    operands: [&[u64]; 3],
    results: &mut [u64],
    mask: &Mask,
) {
    for run in mask.runs() {
        let [a, b, c] = operands;
        let (a, b, c) = (&a[run.clone()], &b[run.clone()], &c[run.clone()]);
        for (index, result) in results[run].iter_mut().enumerate() {
            *result = function([a[index], b[index], c[index]]);
        }
    }
}

/// The scalar meaning of `op`, if it has one.
pub fn meaning(op: Op, formats: Formats) -> Option<Box<dyn Lanewise>> {
    op.with_meaning(Specialize(formats))
}

struct Specialize(Formats);

impl WithMeaning for Specialize {
    type Output = Box<dyn Lanewise>;

    /// A loop over floats is vectorised only if their format is a constant. One over integers
    /// needs no such help.
    fn visit(
        self,
        meaning: impl Fn(Formats, [u64; 3]) -> u64 + Copy + Send + Sync + 'static,
    ) -> Self::Output {
        macro_rules! with_constant_formats {
            ($($operand:ident => $result:ident),*) => {
                match self.0 {
                    $(Formats { operand: Scalar::$operand, result: Scalar::$result } => Box::new(
                        #[inline(always)]
                        move |operands| {
                            meaning(Formats { operand: Scalar::$operand, result: Scalar::$result }, operands)
                        },
                    ),)*
                    formats => Box::new(#[inline(always)] move |operands| meaning(formats, operands)),
                }
            };
        }
        with_constant_formats!(F32 => F32, F32 => Bool, I32 => F32)
    }
}
