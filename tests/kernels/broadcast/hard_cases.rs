//! Faults that users have met in other libraries, on every instruction set.

use half::{bf16, f16};
use lanefold::num_complex::Complex32;
use lanefold::{Error, View, broadcast, op};

use crate::harness::{ISAS, effort};

fn ones(shape: &[usize]) -> View<'static, f32> {
    View::new(&[1.0; 60][..shape.iter().product()], shape).unwrap()
}

#[test]
fn shapes_are_checked_before_a_path_is_chosen() {
    for (x, y, axis) in [(&[2, 3][..], &[3, 2][..], -1), (&[5, 3, 4], &[2, 1, 4], -3)] {
        let error = broadcast(op::Sub, &ones(x), &ones(y)).run().unwrap_err();
        assert!(matches!(error, Error::PairShapes { .. }));
        assert_eq!(
            error.to_string(),
            format!("shapes {x:?} and {y:?} do not broadcast together: they differ on axis {axis}")
        );
    }
}

#[test]
fn the_result_is_shaped_after_both_operands() {
    let cases: [[&[usize]; 3]; 3] =
        [[&[1, 4], &[4, 1], &[4, 4]], [&[6], &[1, 1, 6], &[1, 1, 6]], [&[2, 0], &[2, 1], &[2, 0]]];
    for [x, y, shape] in cases {
        assert_eq!(broadcast(op::Sub, &ones(x), &ones(y)).run().unwrap().shape(), shape);
    }
}

#[test]
fn the_operands_are_never_swapped() {
    let y = View::new(&[1f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[2, 3]).unwrap();
    for &isa in ISAS.iter() {
        let sums = broadcast(op::AddScaled(2), &[10f32], &[1f32, 2.0, 3.0]).isa(isa).run().unwrap();
        assert_eq!(sums.as_slice(), [12.0, 14.0, 16.0]);
        let truths = broadcast(op::LessEqual, &[2f32; 3], &y).isa(isa).run().unwrap();
        assert_eq!(truths.as_slice(), [false, true, true, true, true, true]);
    }
}

#[test]
fn division_is_true_division() {
    for (&isa, len) in ISAS.iter().flat_map(|isa| [(isa, 1), (isa, 100)]) {
        assert_eq!(
            broadcast(op::Div, &vec![49f64; len], &[49f64]).isa(isa).run().unwrap().into_vec(),
            vec![1.0; len]
        );
        for (a, b, quotient) in [(7i32, 2, 3.5), (1, 0, f64::INFINITY)] {
            assert_eq!(
                broadcast(op::Div, &vec![a; len], b).isa(isa).run().unwrap().into_vec(),
                vec![quotient; len]
            );
        }
    }
}

#[test]
fn a_complex_quotient_neither_overflows_nor_vanishes() {
    let quotient = |a, b: Complex32| broadcast(op::Div, &[a], b).scalar().unwrap();
    for scale in [2f32.powi(100), 2f32.powi(-100)] {
        assert_eq!(
            quotient(Complex32::new(0.0, 5.0) * scale, Complex32::new(1.0, 2.0) * scale),
            Complex32::new(2.0, 1.0)
        );
    }
    assert_eq!(
        quotient(Complex32::new(1.0, -1.0), Complex32::ZERO),
        Complex32::new(f32::INFINITY, f32::NEG_INFINITY)
    );
}

/// The products are exact in `f32`, and reach ties, subnormals and overflow.
#[test]
fn half_floats_round_to_nearest_even() {
    macro_rules! check {
        ($type:ident) => {
            let all = Vec::from_iter((0..=u16::MAX).step_by(effort(1, 23)).map($type::from_bits));
            for factor in [0.5, 1.5, 1.0078125, 3.0 / 2048.0, 3.0].map($type::from_f32) {
                for &isa in ISAS.iter() {
                    let products = broadcast(op::Mul, &all, factor).isa(isa).run().unwrap();
                    for (x, product) in all.iter().zip(products.as_slice()) {
                        let expected = $type::from_f32(x.to_f32() * factor.to_f32());
                        let is_right = product.to_bits() == expected.to_bits()
                            || product.is_nan() && expected.is_nan();
                        assert!(is_right, "{x} times {factor} on {isa}");
                    }
                }
            }
        };
    }
    check!(f16);
    check!(bf16);
}
