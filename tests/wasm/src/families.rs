//! Ordinary calls, against plain loops. The values are small whole numbers, so every sum is exact.

use lanefold::{
    Accumulator, Groups, Slices, View, Windows, broadcast, op, reduce, reduce_groups,
    reduce_slices, reduce_windows, scan, select,
};

fn noise(len: usize) -> Vec<f32> {
    (0..len as u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 29) as f32).collect()
}

pub fn axes_in_each_loop_shape() {
    for [rows, columns] in [[3, 5], [700, 3], [40, 1000], [2, 70_000]] {
        let data = noise(rows * columns);
        let x = View::new(&data, &[rows, columns]).unwrap();
        let along =
            |view: &View<'_, f32>, axis| reduce(op::Sum, view).axis(axis).run().unwrap().into_vec();
        let row_sums = |step| -> Vec<f32> {
            data.chunks(columns).map(|row| row.iter().rev().step_by(step).sum()).collect()
        };
        let column_sums: Vec<f32> =
            (0..columns).map(|column| data[column..].iter().step_by(columns).sum()).collect();
        assert_eq!(along(&x, 1), row_sums(1));
        assert_eq!(along(&x.slice_axis(1, .., -3).unwrap(), 1), row_sums(3));
        assert_eq!(along(&x, 0), column_sums);
    }
}

pub fn indices_under_a_mask() {
    let (mut data, mut mask) = (noise(100_000), vec![true; 100_000]);
    (data[500], mask[500], data[70_001], data[90_000]) = (99.0, false, 50.0, 50.0);
    assert_eq!(reduce(op::ArgMax, &data).mask(&mask).scalar(), Ok(70_001));
    assert_eq!(reduce(op::ArgMax, &data).mask(&[false]).scalar(), Ok(lanefold::NO_INDEX));
}

pub fn slices() {
    // The last offset is 5 if it is cut to 32 bits, where it should be clamped to the axis.
    let (data, offsets) = (noise(5000), [0i64, 3, 3, 4000, (1 << 32) + 5]);
    let sums = reduce_slices(op::Sum, &data, 0, Slices::offsets(&offsets)).run().unwrap();
    let expected = [0..3, 3..3, 3..4000, 4000..5000].map(|slice| data[slice].iter().sum::<f32>());
    assert_eq!(sums.as_slice(), expected);
}

pub fn groups() {
    let sums =
        |labels| reduce_groups(op::Sum, &[1f32, 2.0, 4.0], 0, Groups::labels(labels, 2)).run();
    assert_eq!(sums(&[1i64, 0, 1]).unwrap().as_slice(), [2.0, 5.0]);
    // This label is 0 if it is cut to 32 bits.
    assert!(sums(&[1, 1 << 32, 1]).is_err());

    let many =
        |count| reduce_groups(op::Sum, &[1f32, 2.0], 0, Groups::labels(&[1, 0], count)).run();
    assert_eq!(many(20_000_000).unwrap().as_slice()[..3], [2.0, 1.0, 0.0]);
    assert!(many(2_000_000_000).is_err());
}

pub fn scans_and_windows() {
    let data = Vec::from_iter((0..5000).map(|at| at as f32));
    let totals = scan(op::Sum, &data, 0).run().unwrap();
    assert!(totals.into_vec().into_iter().eq((0..5000).map(|at| (at * (at + 1) / 2) as f32)));
    for (len, step) in [(300, 1), (300, 7), (usize::MAX, 1)] {
        let peaks =
            reduce_windows(op::ArgMax, &data, 0, Windows::centered(len).step(step)).run().unwrap();
        let last = |at: usize| at.saturating_add(len - len / 2).min(5000) - 1;
        assert!(peaks.into_vec().into_iter().eq((0..5000).step_by(step).map(last)));
    }
}

/// The numbers below 10,001, out of order. Each call takes another method.
pub fn selection() {
    let data = Vec::from_iter((0..10_001).map(|at| (at * 7919 % 10_001) as f32));
    let median =
        |some: &[f32]| *some.to_vec().select_nth_unstable_by(some.len() / 2, f32::total_cmp).1;
    assert_eq!(reduce(op::Median, &data).scalar(), Ok(5000.0));
    assert_eq!(select(&data).largest(3).unwrap().0.as_slice(), [10_000.0, 9999.0, 9998.0]);
    for (len, step) in [(5, 1), (101, 1), (999, 500)] {
        let medians =
            reduce_windows(op::Median, &data, 0, Windows::full(len).step(step)).run().unwrap();
        assert!(medians.into_vec().into_iter().eq(data.windows(len).step_by(step).map(median)));
    }
}

pub fn chunks() {
    let (data, mut total) = (noise(10_000), Accumulator::new(op::Sum));
    data.chunks(777).for_each(|chunk| total.update(chunk).unwrap());
    assert_eq!(total.scalar(), Ok(data.iter().sum()));
}

pub fn broadcasts() {
    let (data, means) = (noise(3000), [1f32, 2.0, 4.0]);
    let centred = broadcast(op::Sub, &View::new(&data, &[1000, 3]).unwrap(), &means).run().unwrap();
    let expected = data.iter().zip(means.iter().cycle()).map(|(value, mean)| value - mean);
    assert_eq!(centred.into_vec(), Vec::from_iter(expected));
}

/// The target has no threads and no clock, and asking for either panics.
pub fn an_input_large_enough_for_threads() {
    for len in [1 << 19, 1 << 22] {
        assert_eq!(reduce(op::Sum, &vec![1f32; len]).scalar(), Ok(len as f32));
    }
}

pub fn integer_totals() {
    let there_and_back = [[i64::MAX; 100], [-i64::MAX; 100], [1; 100]].concat();
    assert_eq!(reduce(op::Sum, &there_and_back).scalar(), Ok(100));
    let outcome = reduce(op::Sum, &there_and_back[..100]).scalar();
    assert!(matches!(outcome, Err(lanefold::Error::Overflow { .. })));
}
