//! Products and quotients of complex numbers whose partial results would overflow or vanish. Each
//! number is split into a fraction and an exponent, so nothing leaves the range until the last step.

use super::conversion::power_of_two;
use super::elementwise::ComplexRetry;
use crate::array::Convert;
use crate::simd::{Lane, Scalar, Vector};

type One<L> = Vector<Scalar, L>;

pub struct Product;

impl ComplexRetry for Product {
    #[inline(always)]
    fn is_needed<L: Lane>(_: [One<L>; 4], [re, im]: [One<L>; 2]) -> bool {
        let infinity = One::splat(L::HIGHEST);
        !(re.abs().lt(infinity) & im.abs().lt(infinity)).0
    }

    fn redo([a, b, c, d]: [f64; 4]) -> Option<[f64; 2]> {
        let parts = [sum_of_products([a, c], [-b, d]), sum_of_products([a, d], [b, c])];
        Some(parts.map(|(fraction, exponent)| fraction.times_two_to(exponent).get()))
    }
}

pub struct Quotient;

impl ComplexRetry for Quotient {
    /// Smith's method multiplies or divides up to three parts, so each may span a third of the range.
    #[inline(always)]
    fn is_needed<L: Lane>(operands: [One<L>; 4], _: [One<L>; 2]) -> bool {
        let limit = power_of_two(if L::SIZE == 4 { 40 } else { 330 });
        let [least, most] = [One::<L>::splat(limit.recip().convert()), One::splat(limit.convert())];
        let is_extreme = |size: One<L>| size.gt(most) | size.lt(least) & size.gt(One::zero());
        let [a, b, c, d] = operands;
        (is_extreme(a.abs()) | is_extreme(b.abs()) | is_extreme(c.abs()) | is_extreme(d.abs())).0
    }

    fn redo([a, b, c, d]: [f64; 4]) -> Option<[f64; 2]> {
        // A real or an imaginary divisor takes one division for each part, which is right already.
        if c == 0.0 || d == 0.0 {
            return None;
        }
        let divisor = sum_of_products([c, c], [d, d]);
        let parts = [sum_of_products([a, c], [b, d]), sum_of_products([b, c], [-a, d])];
        Some(parts.map(|part| (part.0 / divisor.0).times_two_to(part.1 - divisor.1).get()))
    }
}

/// The sum of two products, as a fraction and an exponent.
fn sum_of_products(first: [f64; 2], second: [f64; 2]) -> (One<f64>, One<f64>) {
    let [p, q] = [first, second].map(|factors| {
        let [x, y] = factors.map(One::splat);
        let fraction = (x * x.scale().inverse_power()) * (y * y.scale().inverse_power());
        // A zero gets an exponent below any other, so that it has no say in the common one.
        let exponent = x.scale().exponent_with(y.scale());
        (fraction, exponent.replace(fraction.equals(One::zero()), One::splat(-5000.0)))
    });
    let exponent = p.1.at_least(q.1);
    (p.0.times_two_to(p.1 - exponent) + q.0.times_two_to(q.1 - exponent), exponent)
}
