//! Faults that users have met in other libraries, on every instruction set.

use half::{bf16, f16};
use lanefold::num_complex::{Complex32, Complex64};
use lanefold::{Error, View, broadcast, broadcast_in_place, op};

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

/// Asserts that `$call` gives `$expected` for arrays `x` and `y` of `$a` and `$b`: in scalar and in vector
/// code, on each instruction set.
macro_rules! assert_each {
    ($x:ident = $a:expr, $y:ident = $b:expr => $call:expr, $expected:expr) => {
        for (&isa, len) in ISAS.iter().flat_map(|isa| [(isa, 1), (isa, 150)]) {
            let ($x, $y) = (&vec![$a; len], &vec![$b; len]);
            assert_eq!($call.isa(isa).run().unwrap().into_vec(), vec![$expected; len], "on {isa}");
        }
    };
}

#[test]
fn the_parts_of_a_complex_result_do_not_overflow_on_the_way() {
    let (z, real) = (Complex32::new(2e38, 2e38), Complex32::new(1e38, 0.0));
    assert_each!(x = z, y = z => broadcast(op::Div, x, y), Complex32::ONE);
    assert_each!(x = real, y = z => broadcast(op::Div, x, y), Complex32::new(0.25, -0.25));
    let least = f32::from_bits(1);
    let (a, b) = (Complex32::new(0.0, 5.0 * least), Complex32::new(least, 2.0 * least));
    assert_each!(x = a, y = b => broadcast(op::Div, x, y), Complex32::new(2.0, 1.0));
    // Only the ratio of the divisor's parts vanishes here.
    let power = |exponent| 2f64.powi(exponent);
    let (a, b) = (Complex64::new(0.0, power(1000)), Complex64::new(power(600), power(-600)));
    assert_each!(x = a, y = b => broadcast(op::Div, x, y), Complex64::new(power(-800), power(400)));

    let [a, square] = [((4.0, 1.5), 62), ((13.75, 12.0), 124)]
        .map(|((re, im), exponent)| Complex32::new(re, im) * 2f32.powi(exponent));
    assert_each!(x = a, y = a => broadcast(op::Mul, x, y), square);
    let mut line = vec![Complex32::I; 300];
    line[200] = a;
    broadcast_in_place(op::Mul, &mut line, a).run().unwrap();
    assert_eq!(line[199..202], [Complex32::I * a, square, Complex32::I * a]);
}

#[test]
fn a_wide_integer_is_not_rounded_before_it_meets_another_type() {
    const EDGE: u64 = 1 << 53;
    assert_each!(x = EDGE as i64 + 1, y = EDGE => broadcast(op::Equal, x, y), false);
    assert_each!(x = EDGE as i64 + 1, y = EDGE + 1 => broadcast(op::Equal, x, y), true);
    assert_each!(x = i64::MAX, y = 1u64 << 63 => broadcast(op::Less, x, y), true);
    assert_each!(x = -1i64, y = u64::MAX => broadcast(op::Less, x, y), true);
    assert_each!(x = u64::MAX, y = 2f64.powi(64) => broadcast(op::Less, x, y), true);
    assert_each!(x = u64::MAX, y = f64::NAN => broadcast(op::Less, x, y), false);
    assert_each!(x = i64::MAX, y = 1u64 << 63 => broadcast(op::Sub, x, y), -1.0);
    assert_each!(x = 1.8e18, y = 1_800_000_000_000_000_003i64 => broadcast(op::Sub, x, y), -3.0);
    assert_eq!(
        broadcast(op::Less, &[u64::MAX; 99], 2f64.powi(64)).run().unwrap().into_vec(),
        [true; 99]
    );
}

#[test]
fn a_plain_number_keeps_its_exponent() {
    let half = f16::from_f32;
    assert_each!(x = half(0.125), _y = 0 => broadcast(op::Mul, x, 131_072f32), half(16384.0));
    assert_each!(x = f16::ZERO, _y = 0 => broadcast(op::Mul, x, 131_072f32), f16::ZERO);
    assert_each!(x = f16::ZERO, _y = 0 => broadcast(op::Less, x, 1e-8f32), true);
    assert_each!(x = half(0.1), _y = 0 => broadcast(op::Equal, 0.1f32, x), true);
    assert_each!(x = bf16::ZERO, _y = 0 => broadcast(op::Mul, x, f32::MAX), bf16::ZERO);

    let (small, large) = (2f32.powi(-100), 2f32.powi(100));
    assert_each!(x = 0f32, y = large => broadcast(op::AddScaled(2f64.powi(-200)), x, y), small);
    assert_each!(x = 0f32, y = small => broadcast(op::AddScaled(2f64.powi(200)), x, y), large);
    assert_each!(x = -3e38f32, y = 3e38f32 => broadcast(op::AddScaled(2), x, y), 3e38);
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
