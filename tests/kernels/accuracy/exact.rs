//! Each float op's result in 200-bit arithmetic, and the error that the docs allow it.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;

use crate::oracle::floats::format;

type Big = FBig<HalfEven>;

fn big(value: f64) -> Big {
    Big::try_from(value).unwrap().with_precision(200).value()
}

fn abs(value: Big) -> Big {
    if value < Big::ZERO { -value } else { value }
}

/// Two lines, as their distinct pairs of elements, each with how often it comes.
pub struct Terms(pub Vec<([f64; 2], usize)>);

pub struct Exact {
    value: Big,
    /// What the error is relative to.
    scale: Big,
    /// What may be lost below the smallest normal number.
    underflow: f64,
    /// The most error, in units of roundoff.
    pub bound: f64,
}

impl Exact {
    /// The error of `result`, in units of roundoff.
    pub fn error(&self, result: f64, single: bool) -> f64 {
        if !result.is_finite() {
            return f64::INFINITY;
        }
        let excess = abs(big(result) - &self.value) - big(self.underflow);
        match (excess > Big::ZERO, self.scale > Big::ZERO) {
            (false, _) => 0.0,
            (true, false) => f64::INFINITY,
            (true, true) => (excess / &self.scale).to_f64().value() / format(single)[0],
        }
    }
}

impl Terms {
    fn sum(&self, term: impl Fn(Big, Big) -> Big) -> Big {
        let each = self.0.iter().map(|&([x, y], count)| term(big(x), big(y)) * big(count as f64));
        each.fold(big(0.0), |sum, term| sum + term)
    }

    fn max(&self, term: impl Fn(Big, Big) -> Big) -> Big {
        self.0.iter().map(|&([x, y], _)| term(big(x), big(y))).max().unwrap()
    }

    fn all(&self, holds: impl Fn(f64) -> bool) -> bool {
        self.0.iter().flat_map(|term| term.0).all(holds)
    }

    /// `None` where nothing is promised, as for a sum that overflows. A variance has a `ddof` of 0.
    pub fn exact(&self, op: &str, p: f64, single: bool) -> Option<Exact> {
        let ([_, largest, _, tiny], count) = (format(single), self.sum(|_, _| big(1.0)));
        let each_tiny = count.to_f64().value() * tiny;
        let relative = |value: Big, bound, underflow| (value.clone(), abs(value), bound, underflow);
        let (sum, size) = (|| self.sum(|x, _| x), || self.sum(|x, _| abs(x)));
        let (squares, gaps) = (|| self.sum(|x, _| x.sqr()), || self.sum(|x, y| (x - y).sqr()));
        let variance = || {
            let mean = sum() / &count;
            self.sum(|x, _| (x - &mean).sqr()) / &count
        };
        let cosine = || self.sum(|x, y| x * y) / (squares() * self.sum(|_, y| y.sqr())).sqrt();
        let (value, scale, bound, underflow) = match op {
            "Sum" => (sum(), size(), 128.0, 0.0),
            "Mean" => (sum() / &count, size() / &count, 128.0, tiny),
            "MeanVar" => (sum() / &count, size() / &count, 128.0, 128.0 * tiny),
            "Prod" if self.all(|it| (it - 1.0).abs() < 1e-3) => {
                let powers = self.0.iter().map(|&([x, _], count)| big(x).powi(count.into()));
                let product = powers.fold(big(1.0), |product, power| product * power);
                (product.clone(), product * &count, 1.0, 0.0)
            }
            "Var" => relative(variance(), 160.0, tiny),
            "Std" => relative(variance().sqrt(), 80.0, tiny),
            "SumSquares" => relative(squares(), 128.0, each_tiny),
            "L1Norm" => relative(size(), 128.0, 0.0),
            "L2Norm" => relative(squares().sqrt(), 68.0, tiny),
            "LinfNorm" => relative(self.max(|x, _| abs(x)), 0.0, 0.0),
            "LpNorm" => {
                let norm = self.sum(|x, _| abs(x).powf(&big(p))).powf(&(big(1.0) / big(p)));
                relative(norm, if p == 3.0 { 128.0 } else { 400.0 } / p + 4.0, tiny)
            }
            "LogSumExp" => {
                let top = self.max(|x, _| x);
                let value = self.sum(|x, _| (x - &top).max(big(-999.0)).exp()).ln() + top;
                (value.clone(), big(1.0) + abs(value) / big(32.0), 128.0, 0.0)
            }
            "Dot" => (self.sum(|x, y| x * y), self.sum(|x, y| abs(x * y)), 128.0, each_tiny),
            "Manhattan" => relative(self.sum(|x, y| abs(x - y)), 128.0, 0.0),
            "Chebyshev" => relative(self.max(|x, y| abs(x - y)), 1.0, 0.0),
            "SquaredEuclidean" => relative(gaps(), 128.0, each_tiny),
            "Euclidean" => relative(gaps().sqrt(), 66.0, tiny),
            "CosineSimilarity" => (cosine(), big(1.0), 260.0, 0.0),
            "CosineDistance" => (big(1.0) - cosine(), big(1.0), 260.0, 0.0),
            "Jaccard" if self.all(|it| it >= 0.0) => {
                (big(1.0) - self.sum(Big::min) / self.sum(Big::max), big(1.0), 258.0, 0.0)
            }
            _ => return None,
        };
        let fits = abs(value.clone()).max(scale.clone()) < big(largest / 2.0);
        fits.then_some(Exact { value, scale, underflow, bound })
    }
}
