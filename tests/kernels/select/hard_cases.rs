//! Inputs on which other libraries have gone wrong.

use lanefold::op::{Median, Quantile, SkipNan};
use lanefold::{NO_INDEX, Rounding, Windows, reduce, reduce_windows, select};

const INFINITY: f64 = f64::INFINITY;

fn quantile(q: f64, x: &[f64]) -> f64 {
    reduce(Quantile { q }, x).scalar().unwrap()
}

#[test]
fn nan_does_not_sort_by_its_sign_and_ties_do_not_follow_k() {
    assert_eq!(select(&[-f32::NAN, 1.0]).smallest(1).unwrap().1.as_slice(), [1]);
    assert_eq!(select(&[f32::NAN, 1.0]).largest(1).unwrap().1.as_slice(), [1]);
    assert_eq!(reduce(SkipNan(Median), &[-f32::NAN, 1.0, 3.0]).scalar(), Ok(2.0));
    for k in 0..=5 {
        assert_eq!(
            select(&[7i8, 9, 9, 9]).largest(k).unwrap().1.as_slice(),
            &[1, 2, 3, 0][..k.min(4)]
        );
    }
}

#[test]
fn an_integers_limit_is_not_taken_for_a_missing_element() {
    let (x, flags) = (&[i64::MAX, 0, i64::MAX - 1, i64::MAX], &[true, false, true, false]);
    let both = select(x).mask(flags).quantile_elements(&[0.0, 1.0], Rounding::Down).unwrap();
    assert_eq!(both.as_slice(), [i64::MAX - 1, i64::MAX]);
    assert_eq!(select(x).mask(flags).smallest(3).unwrap().1.as_slice(), [2, 0, NO_INDEX]);
}

#[test]
fn interpolation_never_multiplies_zero_by_infinity() {
    assert_eq!(quantile(0.5, &[1.0, 2.0, INFINITY]), 2.0);
    assert_eq!(quantile(0.75, &[1.0, INFINITY, INFINITY]), INFINITY);
    assert_eq!(quantile(0.1, &[1.0, INFINITY]), INFINITY);
    assert_eq!(quantile(0.9, &[-INFINITY, 1.0]), -INFINITY);
    assert!(quantile(0.3, &[-INFINITY, INFINITY]).is_nan());
}

#[test]
fn interpolation_does_not_overflow_vanish_or_cancel() {
    let (most, least, unit) = (f64::MAX, f64::from_bits(1), f64::EPSILON);
    assert_eq!(quantile(0.5, &[most, most]), most);
    assert_eq!(quantile(0.75, &[-most, most]), most / 2.0);
    assert_eq!(quantile(0.5, &[least, least]), least);
    assert_eq!(quantile(0.5, &[-1.0, 1.0 + unit]), unit / 2.0);
    assert_eq!(quantile(0.25, &[-1.0 - unit, 3.0]), -0.75 * unit);
    assert_eq!(reduce(Median, &[f32::MAX, f32::MAX]).scalar(), Ok(f32::MAX));
    assert_eq!(reduce(Median, &[i64::MIN, i64::MAX]).scalar(), Ok(-0.5));
    assert_eq!(reduce(Quantile { q: 0.25 }, &[-(1i64 << 60), (3 << 60) + 2]).scalar(), Ok(0.5));
    assert_eq!(reduce(Median, &[u64::MAX, u64::MAX - 2]).scalar(), Ok(2f64.powi(64)));
}

#[test]
fn elements_do_not_pass_through_a_float() {
    let start = 1_700_000_000_000_000_000i64;
    let found = select(&[9, 1, 5].map(|it| start + it))
        .quantile_elements(&[0.5], Rounding::Nearest)
        .unwrap();
    assert_eq!(found.as_slice(), [start + 5]);
}

/// Windows that share their work sort by the top bits of each key first. Here only the lowest bits differ.
#[test]
fn close_keys_beside_far_ones_keep_their_order_in_windows() {
    let close = |at: usize| f64::from_bits(1f64.to_bits() + (at * 37 % 101) as u64);
    let x = Vec::from_iter(
        (0..300).map(|at| [f64::MIN, f64::MAX].get(at % 101).copied().unwrap_or(close(at))),
    );
    let mut window = x[..101].to_vec();
    window.sort_by(f64::total_cmp);
    let found = reduce_windows(Median, &x, 0, Windows::full(101)).run().unwrap();
    assert_eq!(found.as_slice(), [window[50]; 200]);
}
