//! Which elements some quantiles lie between.

use smallvec::SmallVec;

/// Which element [`Select::quantile_elements`](crate::Select::quantile_elements) gives, where a quantile lies between two.
///
/// ```
/// use lanefold::{Rounding, select};
///
/// assert_eq!(select(&[10, 20]).quantile_elements(&[0.5], Rounding::Up)?.as_slice(), [20]);
/// # Ok::<(), lanefold::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// The lower one: NumPy's `method="lower"`.
    Down,
    /// The higher one: NumPy's `"higher"`.
    Up,
    /// The nearer one, or halfway, the one at an even place in sorted order from 0: NumPy's `"nearest"`.
    Nearest,
}

/// What a call asks of each segment.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) quantiles: &'a [f64],
    /// Without one, results are interpolated.
    pub(crate) rounding: Option<Rounding>,
    pub(crate) skips_nan: bool,
    /// A segment with fewer elements left is empty. It is at least 1.
    pub(super) min_count: usize,
    /// How often axes of stride 0 repeat each element that is read.
    pub(super) repeats: usize,
}

/// The elements of a segment that are not numbers to be ranked.
#[derive(Clone, Copy, Default)]
pub(super) struct Missing {
    pub(super) masked: usize,
    pub(super) nans: usize,
}

impl Missing {
    pub(super) fn add(&mut self, other: Self) {
        self.masked += other.masked;
        self.nans += other.nans;
    }
}

/// What the results of a segment follow from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Empty,
    Nan,
    /// Its lowest keys, of which there are so many.
    Among(usize),
}

/// Where one quantile is: so far from one element to another.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub(super) between: [usize; 2],
    pub(super) fraction: f64,
}

impl<'a> Question<'a> {
    pub(crate) fn new(quantiles: &'a [f64], rounding: Option<Rounding>, skips_nan: bool) -> Self {
        Self { quantiles, rounding, skips_nan, min_count: 1, repeats: 1 }
    }

    /// Whether it asks only for the midpoint of the middle two of the elements that are read.
    pub(super) fn is_median(&self) -> bool {
        self.quantiles == [0.5] && self.rounding.is_none() && self.repeats == 1
    }

    #[inline]
    pub(super) fn verdict(&self, len: usize, Missing { masked, nans }: Missing) -> Verdict {
        match len - masked - if self.skips_nan { nans } else { 0 } {
            count if count < self.min_count => Verdict::Empty,
            _ if nans > 0 && !self.skips_nan => Verdict::Nan,
            count => Verdict::Among(count),
        }
    }

    /// The position of quantile `q` among `count` keys, by their ranks.
    #[inline]
    pub(super) fn position(&self, q: f64, count: usize) -> Position {
        // Signed integers convert to floats in one instruction.
        let last = (count * self.repeats - 1) as i64;
        let (low, fraction) = if last >> f64::MANTISSA_DIGITS == 0 {
            let place = q * last as f64;
            (place as i64, place - (place as i64) as f64)
        } else {
            // Only repeated elements are too many for a float to count. This has 64 bits after the point.
            const ONE: f64 = (1u128 << 64) as f64;
            let place = (q * ONE) as u128 * last as u128;
            ((place >> 64) as i64, (place as u64 & u64::MAX << 11) as f64 / ONE)
        };
        let (rises, fraction) = match self.rounding {
            None => (false, fraction),
            Some(Rounding::Down) => (false, 0.0),
            Some(Rounding::Up) => (fraction > 0.0, 0.0),
            Some(Rounding::Nearest) => (fraction > 0.5 || fraction == 0.5 && low % 2 == 1, 0.0),
        };
        let low = low as usize + usize::from(rises);
        let between = [low, low + usize::from(fraction > 0.0)];
        Position {
            between: if self.repeats > 1 { between.map(|it| it / self.repeats) } else { between },
            fraction,
        }
    }
}

/// The ranks that all of a call's quantiles need, among some count of keys.
#[derive(Default)]
pub(super) struct Ranks {
    count: usize,
    /// In rising order, and each once.
    pub(super) ranks: SmallVec<[usize; 8]>,
    /// That of each quantile, by indices into `ranks`.
    pub(super) positions: SmallVec<[Position; 4]>,
}

impl Ranks {
    #[inline]
    pub(super) fn among(&mut self, question: &Question<'_>, count: usize) -> &Self {
        if count != self.count {
            self.replan(question, count);
        }
        self
    }

    fn replan(&mut self, question: &Question<'_>, count: usize) {
        self.count = count;
        self.positions.clear();
        self.ranks.clear();
        for &q in question.quantiles {
            let position = question.position(q, count);
            self.positions.push(position);
            self.ranks.extend(position.between);
        }
        self.ranks.sort_unstable();
        self.ranks.dedup();
        for rank in self.positions.iter_mut().flat_map(|it| &mut it.between) {
            *rank = self.ranks.partition_point(|it| it < rank);
        }
    }
}
