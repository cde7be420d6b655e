//! How a value differs from lane to lane of a batch.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use spirula_ir::Scalar;

/// The lanes fall into classes, and in each lane the value is `base + offset`. The offset is
/// known, and the base is unknown but the same throughout a class.
///
/// So a uniform value is one class with equal offsets, a thread id is one class with offsets
/// 0, 1, 2, and `id / 8 * n` is a class for each eight lanes. Sums wrap at the value's width.
/// A shape holds in inactive lanes too, as code computes all lanes alike.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    scalar: Scalar,
    /// For each lane, the first lane of its class.
    leaders: Vec<u8>,
    offsets: Vec<u64>,
    /// How many low bits of every base are zero. If all are, the value is constant.
    aligned: u32,
    /// Whether every batch of a workgroup has the same values.
    pub invariant: bool,
}

impl Shape {
    /// Lanes with equal keys form a class. `lane` gives each lane's key and offset.
    pub fn new<Key: Hash + Eq>(
        scalar: Scalar,
        lanes: usize,
        aligned: u32,
        mut lane: impl FnMut(usize) -> (Key, u64),
    ) -> Self {
        let constant = aligned >= scalar.bits();
        let mut classes = FxHashMap::default();
        let (leaders, offsets) = (0..lanes)
            .map(|index| {
                let (key, offset) = lane(index);
                if constant {
                    return (0, offset & scalar.mask());
                }
                // What the base can absorb is taken out, so that equal facts are equal shapes.
                let (leader, excess) =
                    *classes.entry(key).or_insert((index as u8, offset >> aligned << aligned));
                (leader, offset.wrapping_sub(excess) & scalar.mask())
            })
            .unzip();
        Self { scalar, leaders, offsets, aligned: aligned.min(scalar.bits()), invariant: constant }
    }

    pub fn constant(scalar: Scalar, lanes: usize, value: impl Fn(usize) -> u64) -> Self {
        Self::new(scalar, lanes, scalar.bits(), |lane| ((), value(lane)))
    }

    /// The same in each run of `size` lanes.
    pub fn clustered(scalar: Scalar, lanes: usize, size: usize) -> Self {
        Self::new(scalar, lanes, 0, |lane| (lane / size, 0))
    }

    pub fn varying(scalar: Scalar, lanes: usize) -> Self {
        Self::clustered(scalar, lanes, 1)
    }

    /// The shape of an unknown function of `inputs`: equal where they all are.
    pub fn function_of<'a>(
        scalar: Scalar,
        lanes: usize,
        inputs: impl IntoIterator<Item = &'a Self>,
    ) -> Self {
        let uniform = Self { invariant: true, ..Self::clustered(scalar, lanes, lanes) };
        inputs.into_iter().fold(uniform, |shape, input| shape.split_by(input))
    }

    /// This shape, with only those lanes left together in which `other` is equal.
    pub fn split_by(self, other: &Self) -> Self {
        let invariant = self.invariant && other.invariant;
        if other.is_uniform() {
            return Self { invariant, ..self };
        }
        let lane = |lane| ((self.leaders[lane], other.identity(lane)), self.offsets[lane]);
        Self { invariant, ..Self::new(self.scalar, self.lanes(), self.aligned, lane) }
    }

    /// What holds for a value that is either `self` or `other` throughout a batch.
    pub fn meet(&self, other: &Self) -> Self {
        let gap =
            |lane: usize| self.offsets[lane].wrapping_sub(other.offsets[lane]) & self.scalar.mask();
        let aligned = match self.scalar {
            _ if self == other => self.aligned,
            Scalar::Int(_) => self.least(|lane| gap(lane).trailing_zeros()).min(other.aligned),
            _ => return Self::function_of(self.scalar, self.lanes(), [self, other]),
        };
        let lane =
            |lane| ((self.leaders[lane], other.leaders[lane], gap(lane)), self.offsets[lane]);
        Self {
            invariant: self.invariant && other.invariant,
            ..Self::new(self.scalar, self.lanes(), aligned, lane)
        }
    }

    pub fn lanes(&self) -> usize {
        self.leaders.len()
    }

    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    pub fn aligned(&self) -> u32 {
        self.aligned
    }

    pub fn leader(&self, lane: usize) -> usize {
        self.leaders[lane].into()
    }

    pub fn offset(&self, lane: usize) -> u64 {
        self.offsets[lane]
    }

    /// How much greater the value is in `lane` than in `other`, of the same class.
    pub fn step(&self, lane: usize, other: usize) -> i64 {
        self.scalar.signed(self.offsets[lane].wrapping_sub(self.offsets[other]))
    }

    /// Equal for two lanes only if the value is.
    pub fn identity(&self, lane: usize) -> (u8, u64) {
        self.above(lane, 0)
    }

    /// Equal for two lanes only if the value is, apart from `bits` low ones, which must be aligned.
    pub fn above(&self, lane: usize, bits: u32) -> (u8, u64) {
        (self.leaders[lane], self.offsets[lane].unbounded_shr(bits))
    }

    /// The value's low `bits` in `lane`, which must be aligned.
    pub fn below(&self, lane: usize, bits: u32) -> u64 {
        self.offsets[lane] & !u64::MAX.unbounded_shl(bits)
    }

    pub fn trailing_zeros(&self) -> u32 {
        self.least(|lane| self.offsets[lane].trailing_zeros())
    }

    pub fn trailing_ones(&self) -> u32 {
        self.least(|lane| self.offsets[lane].trailing_ones())
    }

    fn least(&self, bits: impl Fn(usize) -> u32) -> u32 {
        (0..self.lanes()).map(bits).fold(self.aligned, u32::min)
    }

    /// Whether one lane's value determines all the others.
    pub fn is_affine(&self) -> bool {
        self.leaders.iter().all(|&leader| leader == 0)
    }

    pub fn is_uniform(&self) -> bool {
        self.is_affine() && self.offsets.iter().all(|&offset| offset == self.offsets[0])
    }

    pub fn constants(&self) -> Option<&[u64]> {
        (self.aligned == self.scalar.bits()).then_some(&self.offsets)
    }

    pub fn uniform_constant(&self) -> Option<u64> {
        self.constants().filter(|_| self.is_uniform()).map(|values| values[0])
    }
}
