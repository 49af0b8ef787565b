//! Groups by label, in one call and in an `Accumulator`.

use lanefold::op::{self, SkipNan};
use lanefold::{Accumulator, Bitmap, Error, Groups, NO_INDEX, View, ViewMut, reduce_groups};

fn scattered(len: usize, count: usize) -> Vec<i64> {
    (0..len as u64).map(|at| ((at * 2_654_435_761) >> 7) as i64 % count as i64).collect()
}

/// Small whole numbers, whose sums are exact.
fn coarse(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at * at % 1009) as f32).collect()
}

/// The sum of each group's rows, by a plain loop.
fn sums(data: &[f32], labels: &[i64], count: usize) -> Vec<f32> {
    let (width, mut sums) =
        (data.len() / labels.len(), vec![0.0; count * data.len() / labels.len()]);
    for (at, value) in data.iter().enumerate() {
        sums[labels[at / width] as usize * width + at % width] += value;
    }
    sums
}

#[test]
fn an_empty_group_is_as_an_empty_slice() {
    let (x, groups) = (&[3f32, f32::NAN, 5.0], Groups::labels(&[3, 2, 0], 4));
    let text = |values: Vec<f32>| format!("{values:?}");
    assert_eq!(
        text(reduce_groups(op::Sum, x, 0, groups).run().unwrap().into_vec()),
        "[5.0, 0.0, NaN, 3.0]"
    );
    assert_eq!(
        text(reduce_groups(op::Max, x, 0, groups).run().unwrap().into_vec()),
        "[5.0, -inf, NaN, 3.0]"
    );
    assert_eq!(
        reduce_groups(op::ArgMax, x, 0, groups).run().unwrap().as_slice(),
        [2, NO_INDEX, 1, 0]
    );
    let means = reduce_groups(SkipNan(op::Mean), x, 0, groups).if_empty(-1.0).run();
    assert_eq!(means.unwrap().as_slice(), [5.0, -1.0, -1.0, 3.0]);
    let masked = reduce_groups(op::Sum, x, 0, groups).mask(Bitmap::new(&[0b001], 0)).if_empty(-1.0);
    assert_eq!(masked.run().unwrap().as_slice(), [-1.0, -1.0, -1.0, 3.0]);
}

#[test]
fn a_rare_group_of_the_lowest_values_gets_its_own_index() {
    // It is missing from most of the tables that are merged, whose states for no elements tie with it.
    for (len, at) in [(1000, 5), (1000, 998), (200_000, 150_001)] {
        let (x, mut labels) = (vec![f32::NEG_INFINITY; len], vec![0i64; len]);
        labels[at] = 1;
        let found = reduce_groups(op::ArgMax, &x, 0, Groups::labels(&labels, 2)).run().unwrap();
        assert_eq!(found.as_slice(), [0, at]);
    }
}

#[test]
fn a_large_term_rounds_away_only_the_rest_of_its_pass_of_64() {
    let (tiny, mut labels) = (f32::EPSILON / 2.0, [0; 257]);
    let mut x = [tiny; 257];
    (labels[0], x[1]) = (1, 1.0);
    let sums = reduce_groups(op::Sum, &x, 0, Groups::labels(&labels, 1000)).run().unwrap();
    assert_eq!(sums.as_slice()[0], 1.0 + 192.0 * tiny);
}

#[test]
fn the_axis_the_lines_or_the_groups_may_be_none() {
    let of = |shape: &[usize], labels: &[u8], count| {
        let x = View::new(&[0f32; 0], shape).unwrap();
        reduce_groups(op::Mean, &x, 0, Groups::labels(labels, count)).if_empty(7.0).run()
    };
    assert_eq!(of(&[0, 2], &[], 3).unwrap().as_slice(), [7.0; 6]);
    assert_eq!(of(&[0, 2], &[], 0).unwrap().shape(), [0, 2]);
    assert_eq!(of(&[2, 0], &[1, 0], 3).unwrap().shape(), [3, 0]);
    assert!(matches!(of(&[2, 0], &[1, 3], 3), Err(Error::Label { position: 1, label: 3, .. })));
    let skipped = Groups::labels(&[-1, -5], 0).skip_negative();
    assert_eq!(reduce_groups(op::Sum, &[1f32, 2.0], 0, skipped).run().unwrap().shape(), [0]);
}

#[test]
fn results_go_to_any_output_and_leave_its_gaps() {
    for (width, count) in [(1, 700), (3, 5), (70, 9)] {
        let (data, labels) = (coarse(2000 * width), scattered(2000, count));
        let (x, expected) =
            (&View::new(&data, &[2000, width]).unwrap(), sums(&data, &labels, count));
        let call = || reduce_groups(op::Sum, x, 0, Groups::labels(&labels, count));
        let (shape, strides, last) = ([count, width], [-1, count as isize + 1], count - 1);
        let (mut floats, mut integers) =
            (vec![0.5; (count + 1) * width], vec![-1i64; (count + 1) * width]);
        call()
            .accumulate_into(&mut ViewMut::strided(&mut floats, &shape, &strides, last).unwrap())
            .unwrap();
        call()
            .cast()
            .run_into(&mut ViewMut::strided(&mut integers, &shape, &strides, last).unwrap())
            .unwrap();
        for (at, (&float, &integer)) in floats.iter().zip(&integers).enumerate() {
            let sum = last
                .checked_sub(at % (count + 1))
                .map(|group| expected[group * width + at / (count + 1)]);
            assert_eq!((float, integer), sum.map_or((0.5, -1), |it| (it + 0.5, it as i64)));
        }
    }
}

#[test]
fn the_first_bad_label_is_named_and_nothing_is_written() {
    for (len, width, count) in [(9, 1, 4), (600_000, 1, 4), (600_000, 1, 5000), (9000, 70, 4)] {
        let (data, mut output) = (vec![1f32; len * width], vec![7f32; count * width]);
        let x = &View::new(&data, &[len, width]).unwrap();
        let sorted = Vec::from_iter((0..len).map(|at| (at * count / len) as i64));
        for labels in [scattered(len, count), sorted] {
            for (position, bad) in
                [(0, -1), (len - 2, count as i64), (len / 2, i64::MIN), (len - 2, i64::MAX)]
            {
                let mut labels = labels.clone();
                (labels[position], labels[len - 1]) = (bad, i64::MAX);
                let call = reduce_groups(op::Sum, x, 0, Groups::labels(&labels, count));
                let error = call
                    .run_into(&mut ViewMut::new(&mut output, &[count, width]).unwrap())
                    .unwrap_err();
                assert!(
                    error.to_string().starts_with(&format!("label {position} is {bad}, ")),
                    "{error}"
                );
                assert!(call.to_string().ends_with(&error.to_string()));
            }
        }
        assert!(output.iter().all(|&it| it == 7.0));
    }
}

#[test]
fn bad_arguments_are_named() {
    let error = |axis, groups| {
        reduce_groups(op::Sum, &[1f32, 2.0], axis, groups).run().unwrap_err().to_string()
    };
    assert_eq!(
        error(0, Groups::labels(&[0], 1)),
        "the labels have shape [1], but there must be one for each of the 2 positions on the axis"
    );
    assert_eq!(
        error(0, Groups::labels(&[0, -3], 2)),
        "label 1 is -3, but the labels of 2 groups are in 0..2: `skip_negative` leaves negative ones out"
    );
    let huge = Groups::labels(&[u64::MAX, 0], 2).skip_negative();
    assert!(error(0, huge).starts_with("label 0 is 18446744073709551615, "));
    assert!(error(1, Groups::labels(&[0, 0], 1)).contains("axis 1"));
}

#[test]
fn the_plan_says_whether_rows_are_scattered() {
    let plan =
        |labels| reduce_groups(op::Sum, &[1f32, 2.0], 0, Groups::labels(labels, 2)).to_string();
    assert!(
        plan(&[1, 0]).starts_with("Sum of f32 [2] to [2]") && plan(&[1, 0]).contains("scatter"),
        "{}",
        plan(&[1, 0])
    );
    assert!(!plan(&[0, 1]).contains("scatter"));
}

#[test]
fn an_accumulator_takes_batches_with_labels() {
    for (width, count) in [(1, 7), (1, 3000), (20, 7)] {
        let (data, mut labels) = (coarse(6000 * width), scattered(6000, count));
        labels[..1000].sort_unstable();
        let mut halves = [(); 2].map(|()| Accumulator::new((op::Sum, op::ArgMax, op::Count)));
        for (number, (rows, labels)) in
            data.chunks(1000 * width).zip(labels.chunks(1000)).enumerate()
        {
            let rows = View::new(rows, &[1000, width]).unwrap();
            halves[number / 4].update_groups(&rows, 0, Groups::labels(labels, count)).unwrap();
        }
        let [mut all, later] = halves;
        all.merge(later).unwrap();
        let results = all.finish().unwrap();
        assert_eq!(results.shape(), [count, width]);

        let mut expected = vec![(0.0, NO_INDEX, 0); count * width];
        for (at, &value) in data.iter().enumerate() {
            let (sum, peak, members) =
                &mut expected[labels[at / width] as usize * width + at % width];
            if *peak == NO_INDEX || value > data[*peak * width + at % width] {
                *peak = at / width;
            }
            (*sum, *members) = (*sum + value, *members + 1);
        }
        assert!(results.as_slice() == expected, "{count} groups of {width}");
    }
}

#[test]
fn batches_with_labels_keep_masks_and_retries() {
    let (mut means, groups) = (Accumulator::new(op::Mean), Groups::labels(&[1, 0, 1], 3));
    means.update_groups(&[f32::MAX, 1.0, f32::MAX], 0, groups).unwrap();
    means.update_groups_masked(&[f32::MAX, 4.0, 0.0], 0, groups, &[true, true, false]).unwrap();
    assert_eq!(
        format!("{:?}", means.finish().unwrap().as_slice()),
        format!("{:?}", [2.5, f32::MAX, f32::NAN])
    );
}

#[test]
fn a_refused_batch_leaves_the_accumulator_as_it_was() {
    let (mut sums, x) = (Accumulator::new(op::Sum), &[1f32, 2.0]);
    assert!(sums.update_groups(x, 0, Groups::labels(&[9, 0], 5)).is_err());
    sums.update_groups(x, 0, Groups::labels(&[1, 0], 2)).unwrap();
    for groups in [Groups::labels(&[1, 2], 2), Groups::labels(&[1, 0], 3), Groups::labels(&[1], 2)]
    {
        assert!(sums.update_groups(x, 0, groups).is_err());
    }
    assert_eq!(sums.finish().unwrap().as_slice(), [2.0, 1.0]);
}

#[test]
fn a_huge_count_takes_no_memory_in_a_plan_or_a_refusal() {
    // No allocator has room for this many, so an attempt would show as `Error::Allocation`.
    let (x, count, output) = (&[1.0f32, 2.0, 4.0], usize::MAX / 4, &mut [7.0f32]);
    for labels in [[0, 1, 2], [2, 0, 1]] {
        let groups = Groups::labels(&labels, count);
        let (sums, medians) =
            (reduce_groups(op::Sum, x, 0, groups), reduce_groups(op::Median, x, 0, groups));
        for plan in [sums.to_string(), medians.to_string()] {
            assert!(plan.contains(&format!("[3] to [{count}]")), "{plan}");
        }
        for outcome in [sums.run_into(output), medians.run_into(output)] {
            assert!(matches!(outcome, Err(Error::OutputShape { .. })), "{outcome:?}");
        }
        for outcome in [sums.scalar(), medians.scalar()] {
            assert!(matches!(outcome, Err(Error::NotScalar { .. })), "{outcome:?}");
        }
        let mut totals = Accumulator::new(op::Sum);
        totals.update_groups(x, 0, Groups::labels(&labels, 3)).unwrap();
        assert!(matches!(totals.update_groups(x, 0, groups), Err(Error::ChunkShape { .. })));
    }
    let bad = reduce_groups(op::Sum, x, 0, Groups::labels(&[2, -1, 1], count)).run();
    assert!(matches!(bad, Err(Error::Label { position: 1, .. })), "{bad:?}");
}
