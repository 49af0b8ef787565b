//! Kinds of fault that users have reported in other array libraries. The rest of them are in
//! `guard_pages`.

use half::{bf16, f16};
use lanefold::{Element, Error, Reduction, View, op, reduce};

use crate::harness::{POOLS, effort, over};
use crate::layout::Layout;
use crate::pairs::{PAIRS, Pair};
use crate::values::{Class, Data, Sample, Value};

#[test]
fn an_outer_axis_is_not_summed_in_one_running_total() {
    let data = vec![0.1f32; 2 << 24];
    for (shape, axis) in
        [([1 << 24, 2], 0), ([2, 1 << 24], 1), ([1 << 16, 512], 0)].into_iter().take(effort(3, 1))
    {
        let exact = 1_677_721.625 * shape[axis] as f64 / f64::from(1 << 24);
        for sum in over(op::Sum, &View::new(&data, &shape).unwrap(), &[axis as isize]) {
            assert!((f64::from(sum) / exact - 1.0).abs() <= 1e-6, "{sum} for {shape:?}");
        }
    }
}

#[test]
fn a_half_precision_total_does_not_stall() {
    assert_eq!(
        over(op::Sum, &View::new(&[f16::ONE; 6000], &[3000, 2]).unwrap(), &[0]),
        [3000.0; 2]
    );
    assert_eq!(over(op::Sum, &[bf16::ONE; 512], &[0]), [512.0]);
}

#[test]
fn a_mean_is_not_narrowed_before_dividing() {
    assert_eq!(over(op::Mean, &vec![f16::ONE; 100_000], &[0]), [1.0]);
}

#[test]
fn a_mean_fits_where_its_sum_overflows() {
    assert_eq!(over(op::Mean, &[3e38f32; 3], &[0]), [3e38]);
    assert_eq!(over(op::Sum, &[3e38f32; 3], &[0]), [f32::INFINITY]);
    assert_eq!(lanefold::mean(&[f64::MIN; 1024]), f64::MIN);
    // Only the results that need it are rescaled: the others would lose their small terms.
    let mixed = [3e38f32, 1e-30, f32::INFINITY, 3e38, 1e-30, -3e38];
    assert_eq!(
        over(op::Mean, &View::new(&mixed, &[2, 3]).unwrap(), &[0]),
        [3e38, 1e-30, f32::INFINITY]
    );
}

#[test]
fn integers_are_not_summed_in_their_own_type() {
    assert_eq!(over(op::Sum, &[2_000_000_000u32; 3], &[0]), [6_000_000_000]);
    assert_eq!(over(op::Mean, &[1u64 << 63; 2], &[0]), [2f64.powi(63)]);
    // The longest blocks, full of the values that would overflow a lane first.
    assert_eq!(over(op::Sum, &vec![u16::MAX; 100_000], &[0]), [6_553_500_000]);
    assert_eq!(over(op::Sum, &vec![i16::MIN; 100_000], &[0]), [-3_276_800_000]);
    assert_eq!(over(op::Wrapping(op::Sum), &[i64::MAX, 1], &[0]), [i64::MIN]);
}

#[test]
fn chunks_do_not_follow_the_thread_count() {
    let data: Vec<f32> = (0..4_096_000).map(|index| (index as f32).sin()).collect();
    let serial = reduce(op::Sum, &data).serial().scalar().unwrap();
    for pool in POOLS.iter() {
        assert_eq!(pool.install(|| over(op::Sum, &data, &[0]))[0].to_bits(), serial.to_bits());
    }
}

#[test]
fn the_order_does_not_follow_the_address() {
    let sums = (0..8).map(|offset| {
        let mut buffer = [0.0; 438];
        let terms = &mut buffer[offset..offset + 430];
        terms.iter_mut().zip(1..).for_each(|(term, index)| *term = 1.0 / f64::from(index));
        over(op::Sum, &terms, &[0])[0].to_bits()
    });
    assert_eq!(sums.collect::<std::collections::HashSet<_>>().len(), 1);
}

#[test]
fn a_vector_max_does_not_lose_a_nan() {
    fn check<T>(two: T, nan: T, step: usize)
    where
        T: Element + Sample,
        op::Min: Reduction<T, Output = T>,
        op::Max: Reduction<T, Output = T>,
        op::ArgMin: Reduction<T, Output = usize>,
        op::ArgMax: Reduction<T, Output = usize>,
    {
        for len in (1..=300).step_by(step) {
            // Row `i` has its NaN at position `i`, and so has column `i`.
            let mut data = vec![two; len * len];
            data.iter_mut().step_by(len + 1).for_each(|value| *value = nan);
            let square = View::new(&data, &[len, len]).unwrap();
            for axis in [[0], [1]] {
                for extremes in [over(op::Min, &square, &axis), over(op::Max, &square, &axis)] {
                    assert!(extremes.iter().all(|extreme| extreme.value().float().is_nan()));
                }
                assert!(over(op::ArgMin, &square, &axis).into_iter().eq(0..len));
                assert!(over(op::ArgMax, &square, &axis).into_iter().eq(0..len));
            }
            for (at, row) in data.chunks(len).enumerate() {
                assert!(lanefold::max(row).unwrap().value().float().is_nan());
                assert_eq!(lanefold::argmax(row), Ok(at));
            }
        }
    }
    check(2f32, f32::NAN, 1);
    check(2f64, -f64::NAN, effort(1, 37));
    check(f16::from_f32(2.0), f16::NAN, effort(1, 37));
    check(bf16::from_f32(2.0), bf16::NAN, effort(1, 37));
}

#[test]
fn extremes_have_no_finite_seed() {
    for len in [2, 9, 100] {
        let (lowest, highest) = (vec![f32::NEG_INFINITY; len], vec![f64::INFINITY; len]);
        assert_eq!(over(op::Max, &lowest, &[0]), [f32::NEG_INFINITY]);
        assert_eq!(over(op::ArgMax, &lowest, &[0]), [0]);
        assert_eq!(over(op::Min, &highest, &[0]), [f64::INFINITY]);
        assert_eq!(over(op::ArgMin, &highest, &[0]), [0]);
    }
}

#[test]
fn ties_go_to_the_first_in_logical_order() {
    assert_eq!(over(op::ArgMax, &[0i32, 1, 1, 1], &[0]), [1]);
    let mut data = vec![1f32; 1_000_003];
    data[1_000_000..].fill(0.0);
    let reversed = View::new(&data, &[data.len()]).unwrap().slice_axis(0, .., -1).unwrap();
    for pool in POOLS.iter() {
        assert_eq!(pool.install(|| over(op::ArgMax, &reversed, &[0])), [3]);
    }
}

#[test]
fn the_sign_of_zero_does_not_follow_the_order() {
    for pair in PAIRS.iter().filter(|pair| {
        pair.element.class == Class::Float
            && matches!(pair.op, "Min" | "Max")
            && !pair.is_filtered()
    }) {
        let winner = Value::Float(if pair.op == "Min" { -0.0 } else { 0.0 });
        for len in [2, 9, 70] {
            for at in 0..len {
                let data = Data::new(pair.element, len, |index| {
                    if index == at { winner } else { Value::Float(-winner.float()) }
                });
                assert_eq!(pair.check(&data, &Layout::packed(&[len], &[0])), [winner]);
            }
        }
    }
    assert!(lanefold::sum(&[-0f32; 100]).is_sign_negative());
    assert!(lanefold::sum::<f32>(&[]).is_sign_positive());
}

#[test]
fn an_index_is_not_kept_in_a_narrow_lane() {
    for type_name in ["u8", "i16", "f16"].into_iter().take(effort(3, 1)) {
        let pair = Pair::named("ArgMax", type_name);
        let mut data = Data::new(pair.element, 140_000, |_| Value::Int(0));
        data.set(pair.element, 69_999, Value::Int(1));
        assert_eq!(pair.check(&data, &Layout::packed(&[70_000], &[0])), [Value::Int(69_999)]);
        data.set(pair.element, 139_998, Value::Int(1));
        assert_eq!(
            pair.check(&data, &Layout::packed(&[70_000, 2], &[0])),
            [69_999, 34_999].map(Value::Int)
        );
    }
}

#[test]
fn an_index_in_the_tail_of_the_longest_block() {
    // Rows of this many 128-byte rounds end with a whole block, whether it has 255 or 256.
    for rounds in [32 * 255, 32 * 256, 256 * 256].into_iter().take(effort(3, 2)) {
        for len in [1, 127].map(|tail| 128 * rounds + tail) {
            let mut data = vec![1u8; len];
            (data[0], data[len - 1]) = (0, 2);
            assert_eq!(over(op::ArgMax, &data, &[0]), [len - 1]);
            let reversed = View::strided(&data, &[len], &[-1], len - 1).unwrap();
            assert_eq!(over(op::ArgMin, &reversed, &[0]), [len - 1]);
            assert_eq!(reduce(op::ArgMax, &data).serial().scalar(), Ok(len - 1));
        }
    }
}

#[test]
#[cfg(target_pointer_width = "64")]
fn counts_are_not_32_bits() {
    let repeated = View::strided(&[1u8], &[(1 << 32) + 5], &[0], 0).unwrap();
    assert_eq!(over(op::Sum, &repeated, &[0]), [4_294_967_301]);
    assert_eq!(over(op::Mean, &repeated, &[0]), [1.0]);
    let last_wins = View::strided(&[0u8, 1], &[2, 1 << 33], &[1, 0], 0).unwrap();
    assert_eq!(over(op::ArgMax, &last_wins, &[0, 1]), [1 << 33]);

    // Overlapping rows have no shortcut: all 2^32 + 2^16 elements are read.
    if effort(true, false) {
        let mut ones = vec![1u8; 1 << 17];
        *ones.last_mut().unwrap() = 2;
        let windows = View::strided(&ones, &[(1 << 16) + 1, 1 << 16], &[1, 1], 0).unwrap();
        assert_eq!(over(op::Sum, &windows, &[0, 1]), [(1 << 32) + (1 << 16) + 1]);
        assert_eq!(over(op::ArgMax, &windows, &[0, 1]), [(1 << 32) + (1 << 16) - 1]);
    }
}

#[test]
fn rows_are_not_assumed_packed() {
    let data: Vec<i32> = (0..12).collect();
    let view =
        View::new(&data, &[3, 4]).unwrap().permute(&[1, 0]).unwrap().slice_axis(0, ..2, 1).unwrap();
    assert_eq!(over(op::Sum, &view, &[0]), [1, 9, 17]);
}

#[test]
fn empty_axes() {
    let empty = View::<f32>::new(&[], &[0, 2]).unwrap();
    assert_eq!(over(op::Sum, &empty, &[0]), [0.0, 0.0]);
    assert_eq!(over(op::Prod, &empty, &[0]), [1.0, 1.0]);
    assert_eq!(
        over(op::Mean, &empty, &[0]).iter().map(|mean| mean.is_nan()).collect::<Vec<_>>(),
        [true, true]
    );
    assert!(matches!(
        reduce(op::Max, &empty).axis(0).run(),
        Err(Error::Empty { op: "Max", axis: 0, .. })
    ));
    assert_eq!(reduce(op::Sum, &empty).axis(1).run().unwrap().shape(), [0]);
    assert_eq!(reduce(op::Max, &empty).axis(1).run().unwrap().shape(), [0]);
}

/// Each bit pattern meets the numbers at which the order of their keys could wrap.
#[test]
fn half_floats_have_the_extremes_of_their_values() {
    macro_rules! check {
        ($half:ident) => {
            let edges =
                [$half::NEG_INFINITY, $half::NEG_ZERO, $half::ZERO, $half::ONE, $half::INFINITY];
            let patterns = (0..=u16::MAX).step_by(effort(1, 31)).map($half::from_bits);
            let pairs = Vec::from_iter(patterns.flat_map(|it| edges.map(|edge| [it, edge])));
            let rows = View::new(pairs.as_flattened(), &[pairs.len(), 2]).unwrap();
            let found = over(op::Min, &rows, &[1]).into_iter().zip(over(op::Max, &rows, &[1]));
            for (&pair, (low, high)) in pairs.iter().zip(found) {
                let mut sorted = pair;
                sorted.sort_by($half::total_cmp);
                if pair[0].is_nan() {
                    assert!(low.is_nan() && high.is_nan(), "{pair:?}");
                } else {
                    assert_eq!([low, high].map($half::to_bits), sorted.map($half::to_bits));
                }
            }
        };
    }
    check!(f16);
    check!(bf16);
    assert!(over(op::SkipNan(op::Min), &[f16::NAN, -f16::NAN], &[0])[0].is_nan());
}
