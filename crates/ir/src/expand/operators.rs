//! Rust's operators on [`Expr`], each one primitive. Floats round to nearest.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use super::expr::{Expr, Operand};
use crate::{Op, Scalar};

/// Each operator is one operation on integers, and may be another on floats or booleans.
macro_rules! binary_operators {
    ($($operator:ident $method:ident: $integer:ident $(, $scalar:pat => $other:ident)?;)*) => {$(
        impl<'e, T: Operand<'e>> $operator<T> for Expr<'e> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                $(if let $scalar = self.scalar() {
                    return self.binary(Op::$other, other);
                })?
                self.binary(Op::$integer, other)
            }
        }

        impl<'e> $operator<Expr<'e>> for f64 {
            type Output = Expr<'e>;

            fn $method(self, other: Expr<'e>) -> Expr<'e> {
                self.beside(other).$method(other)
            }
        }
    )*};
}

binary_operators! {
    Add add: IAdd, Scalar::Float(_) => FAdd;
    Sub sub: ISub, Scalar::Float(_) => FSub;
    Mul mul: IMul, Scalar::Float(_) => FMul;
    Div div: UDiv, Scalar::Float(_) => FDiv;
    Rem rem: UMod;
    BitAnd bitand: BitwiseAnd, Scalar::Bool => LogicalAnd;
    BitOr bitor: BitwiseOr, Scalar::Bool => LogicalOr;
    BitXor bitxor: BitwiseXor, Scalar::Bool => LogicalNotEqual;
    Shl shl: ShiftLeftLogical;
    Shr shr: ShiftRightLogical;
}

impl Neg for Expr<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        if self.is_float() { self.op(Op::FNegate, &[]) } else { self.literal(0) - self }
    }
}

impl Not for Expr<'_> {
    type Output = Self;

    fn not(self) -> Self {
        if self.scalar() == Scalar::Bool { self.op(Op::LogicalNot, &[]) } else { self ^ -1 }
    }
}
