//! Seeded elements of any type.

use lanefold::__private::Convert;

use crate::values::Number;

/// What the elements are like. Each takes a path of its own in some op.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    /// Floats near 1, or small integers. No sum of them cancels, so any order gives nearly the same.
    Tame,
    /// Floats of either sign, or integers of any size.
    Wild,
    Huge,
    Tiny,
    /// Few values, so that extremes tie: both zeros, and one in 50 an infinity or NaN.
    Special,
}

pub fn random(seed: u64, index: usize) -> u64 {
    let mixed = (seed << 40 ^ index as u64).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ mixed >> 32
}

impl Data {
    pub fn element<T: Number>(self, random: u64) -> T {
        let fraction = random as i64 as f64 / 2f64.powi(63);
        let special = match random % 150 {
            rare @ ..3 => [f64::NAN, f64::INFINITY, f64::NEG_INFINITY][rare as usize],
            other => [-0.0, 0.0, 1.0, -2.0][other as usize % 4],
        };
        match (self, T::RANGE) {
            (Self::Tame, Some(_)) => (1.0 + fraction / 8.0).convert(),
            (Self::Wild, Some(_)) => (fraction * 9.0).convert(),
            (Self::Huge, Some([largest, _])) => (fraction * largest).convert(),
            (Self::Tiny, Some([_, least])) => (fraction * least * 64.0).convert(),
            (Self::Special, _) => special.convert(),
            (Self::Tame, None) => (random % 7).convert(),
            (Self::Wild | Self::Huge, None) => random.convert(),
            // Their products fit.
            (Self::Tiny, None) => (if random.is_multiple_of(1500) { 3 } else { 1 }).convert(),
        }
    }

    pub fn elements<T: Number>(self, seed: u64, len: usize) -> Vec<T> {
        (0..len).map(|index| self.element(random(seed, index))).collect()
    }
}

/// The offsets of slices that have these lengths, and start at 0.
pub fn offsets(lens: impl IntoIterator<Item = usize>) -> Vec<i64> {
    let ends = lens.into_iter().scan(0, |end, len| {
        *end += len as i64;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}
