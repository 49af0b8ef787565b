//! Faults that users have met in other libraries, on every instruction set and in every loop shape.

use lanefold::{Element, PairReduction, View, op, reduce_all_pairs, reduce_pair};

use super::layouts::Layouts;
use super::ops::{PAIR_OPS, PairOp};
use crate::harness::{ISAS, effort};
use crate::layout::Layout;
use crate::masks::mix;
use crate::values::{Data, Style, Value};

/// Every result for `x` and `y`: alone, in a batch of rows, as columns, and on a grid.
fn everywhere<O: PairReduction<T>, T: Element>(op: O, x: &[T], y: &[T]) -> Vec<O::Output> {
    let (len, copies) = (x.len(), if x.len() > 1000 { 6 } else { 20 });
    let rows = [x, y].map(|line| line.repeat(copies));
    let columns = [x, y].map(|line| Vec::from_iter(line.iter().flat_map(|&it| vec![it; copies])));
    let rows = rows.each_ref().map(|data| View::new(data, &[copies, len]).unwrap());
    let columns = columns.each_ref().map(|data| View::new(data, &[len, copies]).unwrap());
    let [x, y] = &[x, y].map(|line| View::new(line, &[len]).unwrap());
    let ([x_rows, y_rows], [x_columns, y_columns]) = (&rows, &columns);
    let inputs = [(x, y, 0), (x_rows, y, -1), (x_rows, y_rows, 1), (x_columns, y_columns, 0)];
    let mut results = Vec::new();
    for (&isa, (x, y, axis)) in ISAS.iter().flat_map(|isa| inputs.map(|it| (isa, it))) {
        results.extend(reduce_pair(op, x, y).axis(axis).isa(isa).run().unwrap().into_vec());
        results.extend(reduce_all_pairs(op, x, y).axis(axis).isa(isa).run().unwrap().into_vec());
    }
    results
}

#[track_caller]
fn assert_all<R: PartialEq + std::fmt::Debug>(results: Vec<R>, expected: R) {
    assert_eq!(results.iter().find(|result| **result != expected), None, "expected {expected:?}");
}

#[test]
fn a_distance_does_not_cancel() {
    assert_all(everywhere(op::Euclidean, &[512_695f32], &[512_804.0]), 109.0);
    assert_all(everywhere(op::Manhattan, &[u64::MAX, 5], &[u64::MAX - 1, 7]), 3.0);
}

#[test]
fn an_unsigned_difference_does_not_wrap() {
    assert_all(everywhere(op::Manhattan, &[0u8], &[16]), 16.0);
    assert_all(everywhere(op::Euclidean, &[0u8], &[16]), 16.0);
}

#[test]
fn narrow_lanes_do_not_wrap() {
    assert_all(everywhere(op::Dot, &[255u8; 70_000], &[255; 70_000]), 4_551_750_000);
}

/// The longest block of a row has 32895 bytes.
#[test]
fn no_op_wraps_at_the_limits_of_its_type() {
    for op in
        PAIR_OPS.iter().filter(|op| op.element.is_integer() && op.element.bytes <= effort(2, 1))
    {
        let (lowest, largest) = (op.element.lowest(), op.element.largest);
        for (x, y) in [(largest, largest), (lowest, largest), (lowest, lowest)] {
            let data = [x, y].map(|value| Data::new(op.element, 32_895, |_| value));
            let line = Layout::packed(&[32_895], &[0]);
            op.check(data.each_ref(), &Layouts::along(line.clone(), line));
        }
    }
}

#[test]
fn a_cosine_stays_in_its_range() {
    let ramp = Vec::from_iter((0..84).map(|index| index as f32));
    assert_all(everywhere(op::CosineSimilarity, &ramp, &ramp), 1.0);
    assert_all(everywhere(op::CosineDistance, &ramp, &ramp), 0.0);
}

#[test]
fn a_small_angle_is_not_rounded_away() {
    let near = |step: f32| [1.0, 2.0, 2.0 + step];
    let steps = [2f32.powi(-10), 2f32.powi(-11), 0.0];
    for (step, distance) in steps.into_iter().zip([2.94e-8, 7.36e-9, 0.0]) {
        let found = everywhere(op::CosineDistance, &near(0.0), &near(step));
        assert_all(
            found.iter().map(|it| (it - distance).abs() <= distance / 100.0).collect(),
            true,
        );
    }
    // One query is an ordinary job, and twenty are a grid.
    let (corpus, queries) = (steps.map(near), [near(0.0); 20]);
    for count in [1, 20] {
        let x = View::new(queries[..count].as_flattened(), &[count, 3]).unwrap();
        let y = View::new(corpus.as_flattened(), &[3, 3]).unwrap();
        let (_, order) = reduce_all_pairs(op::CosineDistance, &x, &y).smallest(3).unwrap();
        assert_eq!(order.into_vec(), [2, 1, 0].repeat(count));
    }
}

/// `y` is `x`, or a multiple, with a few elements nudged by less and less.
#[test]
fn small_cosine_distances_at_every_size() {
    for op in PAIR_OPS.iter().filter(|op| op.op == "CosineDistance") {
        for (number, bits) in (2..56).step_by(effort(3, 23)).enumerate() {
            let (len, factor) = ([3, 40, 700][number % 3], [1.0, 0.3][number % 2]);
            let size = op.element.largest.float().powf([0.9, 0.3, 0.0, -0.8][number % 4]);
            let element = |at: usize| size * (1.0 + mix(at % len) as f64) / 2f64.powi(31);
            let nudge = |at: usize| 1.0 + ((at / len + at) % 7 / 5) as f64 / 2f64.powi(bits);
            let x = Data::new(op.element, 6 * len, |at| Value::Float(element(at)));
            let y =
                Data::new(op.element, 6 * len, |at| Value::Float(element(at) * factor * nudge(at)));
            let rows = Layout::packed(&[6, len], &[1]);
            op.check([&x, &y], &Layouts::along(rows.clone(), rows));
            if !op.is_masked {
                op.check([&x, &y], &Layouts::table(6, 6, len));
            }
        }
    }
}

#[test]
fn the_sums_of_a_jaccard_distance_do_not_overflow() {
    assert_all(everywhere(op::Jaccard, &[3e38f32; 2], &[1.5e38; 2]), 0.5);
}

#[test]
fn a_cosine_does_not_depend_on_scale() {
    for scale in [1e-25, 1e-38, 1e30] {
        let cosines = everywhere(
            op::CosineSimilarity,
            &[1f32, 2.0, 2.0],
            &[2.0, 1.0, 2.0].map(|it| it * scale),
        );
        assert_all(cosines.iter().map(|cosine| (cosine - 8.0 / 9.0).abs() < 2e-7).collect(), true);
    }
    assert_all(
        everywhere(op::CosineSimilarity, &[1f32, 2.0], &[0.0, 0.0])
            .iter()
            .map(|it| it.is_nan())
            .collect(),
        true,
    );
}

#[test]
fn a_distance_neither_overflows_nor_vanishes() {
    for scale in [2f32.powi(100), 2f32.powi(-100)] {
        assert_all(
            everywhere(op::Euclidean, &[4.0 * scale, 0.0], &[scale, 4.0 * scale]),
            5.0 * scale,
        );
    }
}

#[test]
fn each_input_has_its_own_strides() {
    let data = Vec::from_iter((1..=100).map(|number| number as f32));
    let a = View::new(&data, &[10, 10]).unwrap();
    let (transposed, expected) = (a.permute(&[1, 0]).unwrap(), (81.0 * 285f32).sqrt());
    for &isa in ISAS.iter() {
        let along = reduce_pair(op::Euclidean, &transposed, &a).axis(1).isa(isa).run().unwrap();
        let table = reduce_all_pairs(op::Euclidean, &transposed, &a).isa(isa).run().unwrap();
        assert_eq!([along.as_slice()[0], table.as_slice()[0]], [expected; 2]);
    }
}

#[test]
fn infinity_is_close_only_to_itself() {
    let infinity = f32::INFINITY;
    assert_all(
        everywhere(op::Mismatches { eps: 1e-5 }, &[infinity, infinity], &[1.0, infinity]),
        1,
    );
}

#[test]
fn a_long_product_is_accurate_in_every_loop_shape() {
    let len = effort(1 << 20, 1 << 14);
    let exact = f64::from(0.1f32) * len as f64;
    for result in everywhere(op::Dot, &vec![0.1f32; len], &vec![1.0; len]) {
        assert!((f64::from(result) / exact - 1.0).abs() < 2e-6, "{result}");
    }
}

/// A query is staged once for many kernel calls. Each group of rows here has another.
#[test]
fn a_staged_query_is_replaced_when_it_changes() {
    for name in ["Euclidean", "Dot"] {
        let (op, rows) = (PairOp::named(name, "f32"), effort(5000, 1500));
        let [x, y] = [Layout::packed(&[3, rows, 3], &[2]), Layout::packed(&[3, 1, 3], &[2])];
        let data = [&x, &y].map(|it| Data::random(op.element, it.span(), Style::Spread, 7));
        op.check(data.each_ref(), &Layouts::along(x, y));
    }
}

#[test]
fn a_weight_of_zero_leaves_its_value_out() {
    assert_all(everywhere(op::WeightedMean, &[f32::INFINITY, 2.0, 4.0], &[0.0, 1.0, 3.0]), 3.5);
    assert_all(everywhere(op::WeightedVar, &[f32::NAN, 2.0, 4.0], &[0.0, 1.0, 3.0]), 0.75);
    assert_all(
        everywhere(op::SkipNan(op::WeightedMean), &[f32::NAN, 2.0, 4.0], &[4.0, 1.0, 3.0]),
        3.5,
    );
    assert!(everywhere(op::WeightedMean, &[1f32, 2.0], &[0.0; 2]).iter().all(|it| it.is_nan()));
}

#[test]
fn constant_data_has_no_spread() {
    assert_all(everywhere(op::WeightedVar, &[0.7f32; 3], &[0.1, 0.2, 0.3]), 0.0);
    assert_all(everywhere(op::Covariance { ddof: 1 }, &[0.1f32; 3], &[0.1, 0.2, 0.7]), 0.0);
    assert!(everywhere(op::Correlation, &[0.1f32; 3], &[0.7; 3]).iter().all(|it| it.is_nan()));
}

#[test]
fn a_value_of_tiny_weight_still_counts() {
    let two_to = crate::values::power_of_two;
    for (name, values, weights, expected) in [
        ("WeightedMean", [two_to(100), 0.0], [3.0 * f64::from_bits(1), 1.0], 3.0 * two_to(-974)),
        ("WeightedVar", [two_to(1000), 0.0], [two_to(-900), two_to(900)], two_to(200)),
    ] {
        for op in PAIR_OPS.iter().filter(|it| (it.op, it.type_name) == (name, "f64")) {
            let data =
                [values, weights].map(|it| Data::new(op.element, 2, |at| Value::Float(it[at])));
            let line = Layout::packed(&[2], &[0]);
            assert_eq!(
                op.check(data.each_ref(), &Layouts::along(line.clone(), line)),
                [Value::Float(expected)]
            );
        }
    }
}
