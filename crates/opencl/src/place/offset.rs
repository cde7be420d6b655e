//! Works out how far into its memory a pointer is, in the form that the JIT does most with.
//!
//! That is a 32-bit index times a constant where the kernel wrote one, as in `a[i]`, since the lanes
//! of such an index keep their steps even where it might wrap. Any other offset stays exact in 64 bits.

use rustc_hash::FxHashMap;
use spirula_ir::expand::convert::{resize, resize_signed, retype};
use spirula_ir::expand::{Expr, Site};
use spirula_ir::{Op, Operation, Scalar, Value};

use crate::emit::u64_of;
use crate::operands::shape;

/// A constant that joins a 32-bit index is below this, so a sum that wraps is as good as outside.
const NEAR: i64 = 1 << 16;

/// A 64-bit integer that is `index * scale + constant`, where the index has 32 bits.
#[derive(Clone, Copy)]
struct Scaled {
    index: Value,
    is_signed: bool,
    scale: u64,
    constant: u64,
}

/// A pointer as the steps from an earlier one.
#[derive(Clone, Copy)]
struct Trail {
    anchor: Value,
    /// The sum of the steps that are not constant.
    varying: Option<Value>,
    constant: u64,
}

/// `index * stride + rest` bytes, where the index is signed.
#[derive(Clone, Copy)]
pub struct Offset<'e> {
    pub index: Expr<'e>,
    pub stride: u64,
    pub rest: u64,
}

#[derive(Default)]
pub struct Offsets {
    scaled: FxHashMap<Value, Scaled>,
    trails: FxHashMap<Value, Trail>,
}

impl<'e> Offset<'e> {
    pub fn bytes(self) -> Expr<'e> {
        let index = resize_signed(self.index, Scalar::I64);
        if (self.stride, self.rest) == (1, 0) { index } else { index * self.stride + self.rest }
    }

    /// As an index of cells of this size, which is a power of two.
    pub fn in_cells(self, size: u64) -> Expr<'e> {
        if self.stride == size && self.rest == 0 {
            self.index
        } else {
            self.bytes().signed_shr(size.ilog2())
        }
    }
}

impl Offsets {
    /// Learns from an operation on integers.
    pub fn note(&mut self, site: Site, operation: &Operation, result: Value) {
        if shape(site, site.expr(result).ty()) == Some((Scalar::I64, 1)) {
            let scaled = self.scaled(site, operation);
            self.scaled.extend(scaled.map(|scaled| (result, scaled)));
        }
    }

    fn scaled(&self, site: Site, operation: &Operation) -> Option<Scaled> {
        let plain = |index: Expr, is_signed| Scaled {
            index: index.bits().value,
            is_signed,
            scale: 1,
            constant: 0,
        };
        let (x, constant) = match operation.arguments[..] {
            [x] => (x, None),
            [x, Value::Constant(constant)] => (x, Some(constant)),
            [Value::Constant(constant), x] if operation.op.row().commutative => (x, Some(constant)),
            _ => return None,
        };
        let bits = constant.and_then(|constant| site.builder().context.bits(constant));
        let (known, x) = (self.scaled.get(&x).copied(), site.expr(x));
        let times = |factor: u64| {
            let it = known?;
            Some(Scaled {
                scale: it.scale.wrapping_mul(factor),
                constant: it.constant.wrapping_mul(factor),
                ..it
            })
        };
        match (operation.op, bits) {
            (Op::SConvert, _) if x.width() <= 32 => {
                Some(plain(resize_signed(x, Scalar::I32), true))
            }
            (Op::UConvert, _) if x.width() <= 32 => {
                Some(plain(resize(x, Scalar::I32), x.width() < 32))
            }
            (Op::IAdd, Some(bits)) => {
                known.map(|it| Scaled { constant: it.constant.wrapping_add(bits), ..it })
            }
            (Op::IMul, Some(bits)) => times(bits),
            // The last three are how LLVM extends the low half of a 64-bit integer.
            (Op::ShiftLeftLogical, Some(count @ ..32)) => times(1 << count),
            (Op::ShiftLeftLogical, Some(32)) => {
                Some(Scaled { scale: 1 << 32, ..plain(resize(x, Scalar::I32), true) })
            }
            (Op::BitwiseAnd, Some(0xFFFF_FFFF)) => Some(plain(resize(x, Scalar::I32), false)),
            (Op::ShiftRightArithmetic, Some(count @ ..=32)) => {
                let it = known.filter(|it| it.scale == 1 << 32 && it.constant as u32 == 0)?;
                Some(Scaled {
                    scale: 1 << (32 - count),
                    ..plain(site.expr(it.index) + (it.constant >> 32), true)
                })
            }
            _ => None,
        }
    }

    fn trail(&self, pointer: Value) -> Trail {
        self.trails.get(&pointer).copied().unwrap_or(Trail {
            anchor: pointer,
            varying: None,
            constant: 0,
        })
    }

    /// Emits a step as a sum of integers, whose lanes the JIT can follow.
    pub fn step<'e>(&mut self, pointer: Expr<'e>, bytes: Expr<'e>) -> Expr<'e> {
        let (site, mut trail, bytes) = (pointer.site, self.trail(pointer.value), bytes.bits());
        match (bytes.known(), trail.varying) {
            (Some(bytes), _) => trail.constant = trail.constant.wrapping_add(bytes),
            (None, None) => trail.varying = Some(bytes.value),
            (None, Some(earlier)) => trail.varying = Some((site.expr(earlier) + bytes).value),
        }
        let moved = retype(pointer.bits() + bytes, pointer.ty());
        self.trails.extend(moved.value.local().map(|_| (moved.value, trail)));
        moved
    }

    /// How far `pointer` is past `start`.
    pub fn offset<'e>(&self, pointer: Expr<'e>, start: Expr<'e>) -> Offset<'e> {
        let (site, Trail { anchor, varying, constant }) = (pointer.site, self.trail(pointer.value));
        let gap = if anchor == start.value {
            u64_of(site, 0)
        } else {
            site.expr(anchor).bits() - start.bits()
        };
        let constant = constant.wrapping_add(gap.known().unwrap_or(0));
        let unknown_gap = Some(gap).filter(|gap| gap.known().is_none());
        let scaled = varying.filter(|_| unknown_gap.is_none()).and_then(|it| self.scaled.get(&it));
        scaled.and_then(|scaled| scaled.narrow(site, constant)).unwrap_or_else(|| {
            let constant = (constant != 0).then(|| u64_of(site, constant));
            let terms =
                unknown_gap.into_iter().chain(varying.map(|it| site.expr(it))).chain(constant);
            Offset {
                index: terms.reduce(|sum, term| sum + term).unwrap_or(u64_of(site, 0)),
                stride: 1,
                rest: 0,
            }
        })
    }
}

impl Scaled {
    fn narrow(self, site: Site, constant: u64) -> Option<Offset> {
        let stride = i64::from(i32::try_from(self.scale).ok().filter(|&scale| scale > 0)?);
        let constant = i64::from(i32::try_from(self.constant.wrapping_add(constant) as i64).ok()?);
        // An unsigned index must not wrap around to the start.
        let steps = if self.is_signed || constant < 0 { constant.div_euclid(stride) } else { 0 };
        let index =
            if steps == 0 { site.expr(self.index) } else { site.expr(self.index) + steps as u64 };
        let rest = (constant - steps * stride) as u64;
        (steps.abs() < NEAR).then_some(Offset { index, stride: stride as u64, rest })
    }
}
