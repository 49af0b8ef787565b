//! The kinds of value that real data has.

use crate::calls::{Call, PairOp};
use crate::draw::Random;

/// A number `n` stands for one element, or row, in `n`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Values {
    /// From −1 to 1.
    Random,
    Zeros(usize),
    ZeroRows(usize),
    Nan(usize),
    NanInEachRow,
    Infinity(usize),
    MinusInfinity(usize),
    ConstantRows,
    /// Every row is the same, and near this number.
    EqualRows(f32),
    /// Random, plus this number.
    Around(f32),
    /// Random, times this number.
    Times(f32),
    /// The first element of each row is this number.
    FirstColumn(f32),
    /// Each row is nearer to the origin than the one before.
    FarToNear,
}

impl Values {
    /// `len` elements, in rows of `width`.
    pub fn make(self, len: usize, width: usize, seed: u64) -> Vec<f32> {
        let random = &mut Random(seed);
        let element = |at: usize| {
            let (x, row, column) = (random.fraction(), at / width, at % width);
            let mut is_one_in = |count| count < len && random.below(count) == 0 || at == len / 2;
            match self {
                Self::Zeros(count) if is_one_in(count) => 0.0,
                Self::ZeroRows(count) if Random(row as u64).below(count) == 0 => 0.0,
                Self::Nan(count) if is_one_in(count) => f32::NAN,
                Self::NanInEachRow if column == row % width => f32::NAN,
                Self::Infinity(count) if is_one_in(count) => f32::INFINITY,
                Self::MinusInfinity(count) if is_one_in(count) => f32::NEG_INFINITY,
                Self::ConstantRows => Random(row as u64).fraction(),
                Self::EqualRows(near) => near + Random(column as u64).fraction(),
                Self::Around(centre) => centre + x,
                Self::Times(factor) => factor * x,
                Self::FirstColumn(value) if column == 0 => value,
                Self::FarToNear => x + (len / width - row) as f32,
                _ => x,
            }
        };
        (0..len).map(element).collect()
    }

    /// How many times as long as random data they may take.
    pub fn limit(self, call: Call) -> f64 {
        use PairOp::CosineDistance;
        match (self, call) {
            (Self::Times(factor), _) if !(1e-12..=1e12).contains(&factor) => 12.0,
            (_, Call::Pair(CosineDistance) | Call::AllPairs(CosineDistance, _)) => 4.0,
            (Self::FarToNear, Call::Nearest { .. }) => 3.0,
            _ => 2.0,
        }
    }
}
