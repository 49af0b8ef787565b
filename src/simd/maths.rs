//! `exp` and `ln`, from plain arithmetic alone, so that they give the same bits on every CPU. The
//! standard library's differ from one C library to the next.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{Float, Simd, Vector};
use crate::array::Convert;

/// `ln 2` is this plus [`LN_2_LOW`]. It has 9 bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 355.0 / 512.0;
const LN_2_LOW: f64 = -2.121_944_400_546_905_8e-4;

/// The series of `(eʳ − 1 − r) / r²`: `1/2!`, `1/3!` and so on.
const EXP_SERIES: [f64; 12] = {
    let (mut series, mut term) = ([0.5; 12], 1);
    while term < series.len() {
        series[term] = series[term - 1] / (term + 2) as f64;
        term += 1;
    }
    series
};

/// The series of `2ˣ`.
const EXP2_SERIES: [f64; 14] = {
    let (mut series, mut term) = ([1.0; 14], 1);
    while term < series.len() {
        series[term] = series[term - 1] * LN_2 / term as f64;
        term += 1;
    }
    series
};

/// The polynomial that starts with 1 and is nearest `2ˣ` from −½ to ½: within 9.2·10⁻⁸, relatively.
const EXP2_F32: [f64; 6] =
    [1.0, 0.693_146_977_6, 0.240_222_420_4, 0.055_507_337_4, 0.009_671_515_6, 0.001_326_473_8];

/// The series of `(2·atanh s − 2s) / s³` in `s²`: `2/3`, `2/5` and so on.
const LN_SERIES: [f64; 10] = {
    let (mut series, mut term) = ([0.0; 10], 0);
    while term < series.len() {
        series[term] = 2.0 / (2 * term + 3) as f64;
        term += 1;
    }
    series
};

impl<S: Simd, L: Float> Vector<S, L> {
    pub(super) const MANTISSA_BITS: u32 = if L::SIZE == 4 { 23 } else { 52 };
    pub(super) const BIAS: f64 = if L::SIZE == 4 { 127.0 } else { 1023.0 };
    /// Numbers from here to twice as much are whole, and the low bits of their pattern count them.
    pub(super) const WHOLE: f64 = (1u64 << Self::MANTISSA_BITS) as f64;
    /// The exponential of this is a quarter of the smallest number.
    const VANISHING: f64 = -(Self::BIAS + Self::MANTISSA_BITS as f64 + 1.0) * LN_2;

    #[inline(always)]
    pub(crate) fn constant(value: f64) -> Self {
        Self::splat(value.convert())
    }

    /// The square root, correctly rounded.
    ///
    #[doc = example!("a.abs().sqrt() * b" => "[8.0, 6.0]")]
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(S::sqrt::<L>(self.0))
    }

    /// `eˣ`, within 2 units in the last place.
    ///
    #[doc = example!("(a - a).exp() * b" => "[4.0, 2.0]")]
    #[inline(always)]
    pub fn exp(self) -> Self {
        // Underflowing is slow, so a result that would round to 0 gets factors of exactly 0.
        let vanishes = self.lt(Self::constant(Self::VANISHING));
        let x = self.replace(vanishes, Self::constant(-2.0 * Self::BIAS * LN_2));
        // Past this limit the result is ∞ anyway. With the NaN second, it stays.
        let (biased, fraction) = Self::constant((Self::BIAS + 60.0) * LN_2).at_most(x).exp_parts();
        // Two factors reach the subnormal numbers and ∞, where one would not.
        let half = (biased - Self::rounder()) * Self::constant(0.5) + Self::rounder();
        fraction * half.power_of_two() * (biased - (half - Self::rounder())).power_of_two()
    }

    /// `eˣ·2^lift` in fewer steps, up to half the largest number. It is within
    /// `(6 + 1.5·|x|)·u` of the truth, relatively, but may be 0 in place of a result that is not normal, and is 0 for NaN.
    /// It is the product of the two, the second of which is a power of two. If it `FUSES`, it uses `quick_mul_add`.
    #[inline(always)]
    pub(crate) fn quick_exp<const FUSES: bool>(self, lift: u32) -> (Self, Self) {
        let (lift, factor) = (f64::from(lift), Self::constant(LOG2_E));
        let x = self.at_least(Self::constant(-(Self::BIAS + lift) * LN_2));
        let rounder = Self::constant(1.5 * Self::WHOLE + Self::BIAS + lift);
        let biased = x.times_plus::<FUSES>(factor, rounder);
        let rest = x.times_plus::<FUSES>(factor, rounder - biased);
        (
            rest.polynomial::<FUSES>(if L::SIZE == 4 { &EXP2_F32 } else { &EXP2_SERIES }),
            biased.power_of_two(),
        )
    }

    /// A whole `n` plus the rounder, and an `f` from √½ to √2, such that `eˣ = 2ⁿ·f`.
    #[inline(always)]
    fn exp_parts(self) -> (Self, Self) {
        let biased = self * Self::constant(LOG2_E) + Self::rounder();
        let exponent = biased - Self::rounder();
        let rest =
            (self - exponent * Self::constant(LN_2_HIGH)) - exponent * Self::constant(LN_2_LOW);
        let series = rest.polynomial::<false>(&EXP_SERIES[..if L::SIZE == 4 { 6 } else { 12 }]);
        (biased, Self::one() + (rest + rest * rest * series))
    }

    /// Adding this rounds a small number to a whole one, and leaves its biased exponent in the low bits.
    #[inline(always)]
    pub(super) fn rounder() -> Self {
        Self::constant(1.5 * Self::WHOLE + Self::BIAS)
    }

    /// `2ⁿ` from `n` plus the rounder, for `n` in the normal range, and 0 for the one just below.
    #[inline(always)]
    pub(super) fn power_of_two(self) -> Self {
        Self::from_bits(Vector(S::shift_left::<L::Bits>(self.bits().0, Self::MANTISSA_BITS)))
    }

    /// The natural logarithm, within 2 units in the last place.
    ///
    #[doc = example!("(a / a).ln() + b" => "[4.0, 2.0]")]
    #[inline(always)]
    pub fn ln(self) -> Self {
        let (zero, infinity) = (Self::zero(), Self::splat(L::HIGHEST));
        let is_subnormal = self.lt(Self::splat(L::with_bits(1 << Self::MANTISSA_BITS)));
        let normal = self.replace(is_subnormal, self * Self::constant(Self::WHOLE));
        let bias = Self::constant(Self::BIAS)
            .replace(is_subnormal, Self::constant(Self::BIAS + f64::from(Self::MANTISSA_BITS)));

        // x = 2ⁿ·(1 + f), with 1 + f from √½ to √2.
        let least = Self::constant(FRAC_1_SQRT_2).bits();
        let shifted = normal.bits() + (Self::one().bits() - least);
        let biased =
            Self::from_bits(Vector(S::shift_right::<L::Bits>(shifted.0, Self::MANTISSA_BITS)));
        let exponent =
            ((biased | Self::constant(Self::WHOLE)) - Self::constant(Self::WHOLE)) - bias;
        let mantissa = shifted & Vector::splat(Self::mantissa_mask());
        let f = Self::from_bits(mantissa + least) - Self::one();

        // ln(1 + f) = 2·atanh s, and 2s = f − s·f.
        let s = f / (f + Self::constant(2.0));
        let series = (s * s).polynomial::<false>(&LN_SERIES[..if L::SIZE == 4 { 4 } else { 10 }]);
        let small = s * (f - s * s * series) - exponent * Self::constant(LN_2_LOW);
        let ln = exponent * Self::constant(LN_2_HIGH) + (f - small);
        ln.replace(!self.lt(infinity), self)
            .replace(self.lt(zero), Self::constant(f64::NAN))
            .replace(self.equals(zero), -infinity)
    }

    #[inline(always)]
    fn mantissa_mask() -> L::Bits {
        ((1u64 << Self::MANTISSA_BITS) - 1).convert()
    }

    /// `xᵖ` for `x ≥ 0` and a finite `p > 0`. Its error grows with `|p·ln x|`. A power that overflows or underflows
    /// raises the CPU's flag for that, and one of 0 or ∞ does not.
    #[inline(always)]
    pub(crate) fn powf(self, p: Self) -> Self {
        let is_own_power = self.equals(Self::zero()) | self.equals(Self::splat(L::HIGHEST));
        // With the NaN second, it stays.
        let logarithm = Self::constant(Self::VANISHING).at_least(p * self.ln());
        logarithm.replace(is_own_power, Self::zero()).exp().replace(is_own_power, self)
    }

    /// Takes an even number of coefficients in pairs, which halves the chain of dependent steps. A few fused ones are
    /// taken in turn, which saves a step.
    #[inline(always)]
    fn polynomial<const FUSES: bool>(self, coefficients: &[f64]) -> Self {
        let (square, mut index) = (self * self, coefficients.len() - 2);
        let mut sum = self.linear::<FUSES>(&coefficients[index..]);
        while const { FUSES && L::SIZE == 4 } && index > 0 {
            index -= 1;
            sum = sum.quick_mul_add(self, Self::constant(coefficients[index]));
        }
        while index > 0 {
            index -= 2;
            sum = sum.times_plus::<FUSES>(square, self.linear::<FUSES>(&coefficients[index..]));
        }
        sum
    }

    #[inline(always)]
    fn linear<const FUSES: bool>(self, coefficients: &[f64]) -> Self {
        self.times_plus::<FUSES>(Self::constant(coefficients[1]), Self::constant(coefficients[0]))
    }

    #[inline(always)]
    pub(crate) fn times_plus<const FUSES: bool>(self, factor: Self, term: Self) -> Self {
        if FUSES { self.quick_mul_add(factor, term) } else { self * factor + term }
    }
}
