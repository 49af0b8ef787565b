//! Kinds of fault in statistics that users have reported in other array libraries.

use half::f16;
use lanefold::num_complex::Complex;
use lanefold::op::{self, SkipNan};
use lanefold::{Bitmap, View, reduce};

use crate::harness::{ISAS, effort, over};
use crate::layout::Layout;
use crate::pairs::{PAIRS, Pair};
use crate::values::{Data, Value};

#[test]
fn the_error_of_the_mean_does_not_become_spread() {
    let rows = effort(1_000_000, 50_000);
    let data = [100f32, -100.0].repeat(rows);
    assert_eq!(over(op::Std { ddof: 0 }, &View::new(&data, &[rows, 2]).unwrap(), &[0]), [0.0, 0.0]);
    assert_eq!(over(op::MeanVar { ddof: 1 }, &vec![0.1f32; rows], &[0]), [(0.1, 0.0)]);
}

#[test]
fn a_variance_does_not_cancel() {
    assert_eq!(over(op::Var { ddof: 1 }, &[2281.5f32, 2281.25], &[0]), [0.03125]);
    let data: Vec<f64> = (0..1001).map(|index| 1e8 + f64::from(index % 7)).collect();
    let variance = over(op::Var { ddof: 0 }, &data, &[0])[0];
    assert!((variance - 4.0).abs() <= 4e-15, "{variance}");
}

/// Sums that are measured from an element cancel most where that element is the outlier.
#[test]
fn a_variance_is_right_when_its_first_elements_are_outliers() {
    let pair = Pair::named("MeanVar", "f32");
    for (len, outliers) in [(64, 1), (64, 4), (256, 1), (256, 16), (5000, 1), (5000, 300)] {
        for size in (1..effort(60, 3)).map(|step| 1.0137f64.powi(7 * step)) {
            let value = |index| Value::Float(10_000.3 + if index < outliers { size } else { 0.0 });
            pair.check(&Data::new(pair.element, len, value), &Layout::packed(&[len], &[0]));
            let columns = Data::new(pair.element, 3 * len, |index| value(index / 3));
            pair.check(&columns, &Layout::packed(&[len, 3], &[0]));
        }
    }
}

#[test]
fn squares_neither_overflow_nor_vanish() {
    assert_eq!(over(op::L2Norm, &[1e200f64; 4], &[0]), [2e200]);
    assert_eq!(over(op::L2Norm, &[1e-200f64; 4], &[0]), [2e-200]);
    assert_eq!(over(op::L2Norm, &[600.0, 800.0].map(f16::from_f32), &[0]), [1000.0]);
    assert_eq!(over(op::L1Norm, &[Complex::new(3e-30f32, 4e-30)], &[0]), [5e-30]);

    // Every size that the type has, in a batch where only some results need a retry.
    for pair in PAIRS.iter().filter(|pair| pair.op.ends_with("Norm") && !pair.element.is_integer())
    {
        let highest = pair.element.largest.float().log2() - 1.0;
        for seed in 0..if pair.op == "LpNorm" { effort(9, 2) } else { 1 } {
            let (pair, rows) = (pair.with_parameter(seed), effort(150, 12));
            let data = Data::new(pair.element, rows * 70, |index| {
                let size = (highest * (2.04 * (index / 70) as f64 / rows as f64 - 1.04)).exp2();
                Value::Complex(size * (index as f64).sin(), size * 0.3)
            });
            pair.check(&data, &Layout::packed(&[rows, 70], &[1]));
            pair.check(&data, &Layout::packed(&[rows * 10, 7], &[1]));
            pair.check(&data, &Layout::packed(&[rows, 2, 35], &[1]));
        }
    }
}

#[test]
fn log_sum_exp_shifts_by_the_maximum() {
    assert_eq!(over(op::LogSumExp, &[f32::NEG_INFINITY], &[0]), [f32::NEG_INFINITY]);
    assert_eq!(over(op::LogSumExp, &[f32::INFINITY, 0.0], &[0]), [f32::INFINITY]);
    assert_eq!(over(op::LogSumExp, &[f64::INFINITY; 99], &[0]), [f64::INFINITY]);
    assert_eq!(over(op::LogSumExp, &[f64::NEG_INFINITY; 99], &[0]), [f64::NEG_INFINITY]);
    assert_eq!(over(op::LogSumExp, &[-1000f64; 10], &[0]), [-997.697414907006]);

    // Each element of a rising row rescales all before it.
    let (pair, len) = (Pair::named("LogSumExp", "f32"), 9000);
    for (slope, top) in
        [(1e-6, 0.0), (0.01, 0.0), (1e-4, 54.9), (1e-4, -54.9), (1e-4, 56.0), (0.01, -60.0)]
    {
        let data =
            Data::new(pair.element, len, |index| Value::Float((index as f64 - 9e3) * slope + top));
        pair.check(&data, &Layout::packed(&[len], &[0]));
        pair.check(&data, &Layout::packed(&[len / 9, 9], &[0]));
    }
}

#[test]
fn a_nan_does_not_seed_a_skipping_scan() {
    assert_eq!(over(SkipNan(op::ArgMin), &[f32::NAN, 3.0, 5.0], &[0]), [1]);
    assert_eq!(over(SkipNan(op::ArgMax), &[f64::NAN, f64::NEG_INFINITY], &[0]), [1]);
    // The only number equals the identity.
    for len in [3, 9, 70, 9001] {
        for at in [0, 1, len / 2, len - 1] {
            let mut data = vec![f32::NAN; 2 * len];
            data[at] = f32::INFINITY;
            let rows = View::new(&data, &[2, len]).unwrap();
            assert_eq!(over(SkipNan(op::ArgMin), &rows, &[1]), [at, lanefold::NO_INDEX]);
            let columns = View::new(&data, &[len, 2]).unwrap();
            assert_eq!(over(SkipNan(op::ArgMin), &columns, &[0])[at % 2], at / 2);
        }
    }
}

#[test]
fn a_mask_does_not_multiply() {
    for offset in 0..8 {
        let bytes = (!(2u16 << offset)).to_le_bytes();
        for &isa in ISAS.iter() {
            let call = reduce(op::Sum, &[1f32, f32::NAN]).mask(Bitmap::new(&bytes, offset));
            assert_eq!(call.isa(isa).scalar(), Ok(1.0));
        }
    }
}

#[test]
fn a_gate_that_lets_all_pass_changes_no_bit() {
    let data: Vec<f32> = (0..9000).map(|index| (index as f32).sin()).collect();
    for shape in [[1, 9000], [3000, 3], [900, 10], [30, 300]] {
        let (x, everywhere) = (View::new(&data, &shape).unwrap(), vec![true; data.len()]);
        let everywhere = View::new(&everywhere, &shape).unwrap();
        for axis in [0, 1] {
            assert_eq!(over(SkipNan(op::Mean), &x, &[axis]), over(op::Mean, &x, &[axis]));
            let call = || reduce(op::MeanVar { ddof: 0 }, &x).axis(axis);
            assert_eq!(call().mask(&everywhere).run(), call().run());
        }
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_variance_of_more_bytes_than_an_exact_sum_holds() {
    let repeated = View::strided(&[1u8, 255], &[1 << 50, 2], &[0, 1], 0).unwrap();
    assert_eq!(over(op::MeanVar { ddof: 0 }, &repeated, &[0, 1]), [(128.0, 127.0 * 127.0)]);
}
