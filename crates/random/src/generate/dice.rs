//! Random choices.

use std::cell::RefCell;

use rand::distr::uniform::{SampleRange, SampleUniform};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Rolls through a shared reference, so that a roll can be an argument of any call.
pub struct Dice(RefCell<SmallRng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(SmallRng::seed_from_u64(seed)))
    }

    pub fn bits(&self) -> u64 {
        self.0.borrow_mut().random()
    }

    pub fn roll<T: SampleUniform>(&self, range: impl SampleRange<T>) -> T {
        self.0.borrow_mut().random_range(range)
    }

    pub fn percent(&self, chance: u32) -> bool {
        self.roll(0..100) < chance
    }

    pub fn pick<T: Copy>(&self, options: &[T]) -> T {
        self.among(options.iter().copied()).expect("there is an option")
    }

    /// Takes one roll however many options there are, so that later rolls do not depend on that.
    pub fn among<T>(&self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let (roll, mut options) = (self.bits(), Vec::from_iter(options));
        roll.checked_rem(options.len() as u64).map(|index| options.swap_remove(index as usize))
    }

    /// One of the options, each in proportion to the weight before it.
    pub fn weighted<T: Copy>(&self, options: &[(u32, T)]) -> T {
        let chosen = options.choose_weighted(&mut self.0.borrow_mut(), |option| option.0);
        chosen.expect("some option has weight").1
    }

    /// A stride, divisor or width such as kernels have.
    pub fn factor(&self) -> u32 {
        match self.percent(65) {
            true => self.pick(&[1, 2, 2, 4, 4, 4, 8, 8, 16, 32, 64]),
            false => self.pick(&[3, 3, 5, 6, 7, 9, 12, 17, 18, 24, 33]),
        }
    }

    /// An integer of this width: small, at an edge, or anything.
    pub fn integer(&self, bits: u32) -> u64 {
        let (mask, sign) = (u64::MAX >> (64 - bits), 1 << (bits - 1));
        mask & match self.roll(0..8) {
            0 | 1 => self.roll(0..10),
            2 => self.pick(&[0, mask, mask - 1, sign, sign - 1, sign + 1, 0x8080_8080_8080_8080]),
            3 => (1 << self.roll(0..bits)) - self.roll(0..2u64),
            _ => self.bits(),
        }
    }
}

/// The weight of an option that may be ruled out.
pub fn when(allowed: bool, weight: u32) -> u32 {
    if allowed { weight } else { 0 }
}
