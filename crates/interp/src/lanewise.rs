//! Functions of up to three scalars, each compiled into a loop of its own over lanes.

use std::ops::Range;

use multiversion::multiversion;
use spirula_ir::op::{Formats, WithMeaning};
use spirula_ir::{Op, Scalar};

pub trait Lanewise: Send + Sync {
    fn once(&self, operands: [u64; 3]) -> u64;

    /// Computes a span of lanes. No bits make it fail, so the inactive ones may hold anything.
    fn each(&self, a: &[u64], b: &[u64], c: &[u64], results: &mut [u64], span: Range<usize>);
}

impl<F: Fn([u64; 3]) -> u64 + Copy + Send + Sync> Lanewise for F {
    fn once(&self, operands: [u64; 3]) -> u64 {
        self(operands)
    }

    fn each(&self, a: &[u64], b: &[u64], c: &[u64], results: &mut [u64], span: Range<usize>) {
        let (a, b, c) = (&a[span.clone()], &b[span.clone()], &c[span.clone()]);
        for_each_lane(*self, a, b, c, &mut results[span]);
    }
}

// Baseline x86-64 has no instructions for a fused multiply-add or for rounding.
#[multiversion(targets("x86_64+avx2+fma+f16c"))]
fn for_each_lane<F: Fn([u64; 3]) -> u64>(
    function: F,
    a: &[u64],
    b: &[u64],
    c: &[u64],
    results: &mut [u64],
) {
    for (((result, &a), &b), &c) in results.iter_mut().zip(a).zip(b).zip(c) {
        *result = function([a, b, c]);
    }
}

/// The scalar meaning of `op`, if it has one.
pub fn meaning(op: Op, formats: Formats) -> Option<Box<dyn Lanewise>> {
    op.with_meaning(Specialize(formats))
}

struct Specialize(Formats);

impl WithMeaning for Specialize {
    type Output = Box<dyn Lanewise>;

    /// A loop is far quicker with constant formats, so the commonest have loops of their own.
    fn visit(
        self,
        meaning: impl Fn(Formats, [u64; 3]) -> u64 + Copy + Send + Sync + 'static,
    ) -> Self::Output {
        macro_rules! with_constant_formats {
            ($($operand:ident => $result:ident),*) => {
                match self.0 {
                    $(Formats { operand: Scalar::$operand, result: Scalar::$result } => Box::new(
                        #[inline(always)]
                        move |[a, b, c]: [u64; 3]| {
                            // This changes no active lane, but lets the loop use narrow instructions.
                            let operands = [a as u32 as u64, b as u32 as u64, c as u32 as u64];
                            meaning(Formats { operand: Scalar::$operand, result: Scalar::$result }, operands)
                        },
                    ),)*
                    formats => Box::new(#[inline(always)] move |operands| meaning(formats, operands)),
                }
            };
        }
        with_constant_formats!(F32 => F32, F32 => Bool, I32 => F32, I32 => I32)
    }
}
