//! Tables of all pairs, and the nearest few.

use lanefold::{Bitmap, Error, View, ViewMut, op, reduce_all_pairs, reduce_pair};

lanefold::reductions! {
    /// The largest and the total of `x − y`. It does not commute, and has several fields and a `first`.
    pair op Lead {
        pub scale: i64 = 1;
        pub fn lead;

        types { i16 => { lane: i32, total: i64, output: (i64, i64) } }
        state = (V, V);

        fn identity() -> State { (V::splat(Lane::LOWEST), V::zero()) }
        fn first(x: V, y: V) -> State { (x - y, x - y) }
        fn step((most, sum): State, x: V, y: V) -> State { (most.maximum(x - y), sum + x - y) }
        fn merge(a: State, b: State) -> State { (a.0.maximum(b.0), a.1 + b.1) }
        fn finish((most, sum): State) -> Output { (most.get(), sum.get() * scale) }
    }
}

/// Small whole numbers, whose sums are exact and often tie.
fn coarse(len: usize, seed: usize) -> Vec<f32> {
    (0..len).map(|index| ((index + seed).wrapping_mul(2_654_435_761) >> 13 & 7) as f32).collect()
}

fn products(x: &[f32], y: &[f32], len: usize) -> Vec<f32> {
    let dot = |x: &[f32], y: &[f32]| x.iter().zip(y).map(|(x, y)| x * y).sum();
    x.chunks(len).flat_map(|x| y.chunks(len).map(move |y| dot(x, y))).collect()
}

#[test]
fn a_users_op_keeps_its_inputs_apart_in_every_loop() {
    for [rows, columns, len] in [[1, 90, 3], [90, 1, 100], [2, 2, 5000], [7, 40, 3], [40, 7, 1100]]
    {
        let [x, y] = [(rows, 1), (columns, 2)].map(|(count, seed)| {
            Vec::from_iter(coarse(count * len, seed).iter().map(|&it| it as i16 * 900))
        });
        let leads =
            |x: &[i16], y: &[i16]| Vec::from_iter(x.iter().zip(y).map(|(x, y)| i64::from(x - y)));
        let pairs = x.chunks(len).flat_map(|x| y.chunks(len).map(move |y| leads(x, y)));
        let expected =
            Vec::from_iter(pairs.map(|it| (*it.iter().max().unwrap(), 3 * it.iter().sum::<i64>())));
        assert_eq!(lead(&x[..len], &y[..len], 3), Ok(expected[0]));
        let (x, y) =
            (View::new(&x, &[rows, len]).unwrap(), View::new(&y, &[columns, len]).unwrap());
        assert_eq!(reduce_all_pairs(Lead { scale: 3 }, &x, &y).run().unwrap().as_slice(), expected);
        let x = x.insert_axis(1).unwrap();
        assert_eq!(
            reduce_pair(Lead { scale: 3 }, &x, &y).axis(-1).run().unwrap().as_slice(),
            expected
        );
    }
    assert!(matches!(
        reduce_all_pairs(Lead::default(), &[], &[0i16; 0]).run(),
        Err(Error::Empty { .. })
    ));
}

#[test]
fn a_table_goes_to_any_output_and_leaves_its_gaps() {
    for rows in [1, 2, 9] {
        let (x, y) = (coarse(rows * 5, 1), coarse(2 * 300 * 5, 2));
        let expected = products(&x, &y, 5);
        let (x, y) = (View::new(&x, &[rows, 5]).unwrap(), View::new(&y, &[2, 300, 5]).unwrap());
        let call = || reduce_all_pairs(op::Dot, &x, &y).keep_dims();
        let shape = [rows, 1, 2, 300, 1];
        assert_eq!(call().run().unwrap().shape(), shape);
        for (strides, offset) in
            [([700, 0, 310, 1, 0], 0), ([-1, 5, 10, 20, 9], 8), ([1300, 0, 1, -4, 0], 1200)]
        {
            let (mut floats, mut bytes) = (vec![-1.0; 12_000], vec![255u8; 12_000]);
            call()
                .run_into(&mut ViewMut::strided(&mut floats, &shape, &strides, offset).unwrap())
                .unwrap();
            call()
                .cast()
                .run_into(&mut ViewMut::strided(&mut bytes, &shape, &strides, offset).unwrap())
                .unwrap();
            let mut wanted = vec![-1.0; 12_000];
            for (number, &result) in (0..).zip(&expected) {
                let at = number / 600 * strides[0]
                    + number / 300 % 2 * strides[2]
                    + number % 300 * strides[3];
                wanted[offset.wrapping_add_signed(at)] = result;
            }
            assert!(floats == wanted, "{rows} rows, strides {strides:?}");
            assert!(bytes.into_iter().eq(wanted.iter().map(|&it| it as i32 as u8)));
        }
    }
}

#[test]
fn the_nearest_are_the_start_of_each_sorted_row() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for [rows, columns, len] in
        [[1, 70_000, 8], [2, 50, 3], [50, 2, 3], [70, 4000, 2], [9, 33, 600]]
    {
        let (x, mut y) = (coarse(rows * len, 3), coarse(columns * len, 4));
        y.iter_mut().step_by(11 * len).for_each(|it| *it = f32::NAN);
        let table = products(&x, &y, len);
        let (x, y) =
            (View::new(&x, &[rows, len]).unwrap(), View::new(&y, &[columns, len]).unwrap());
        for sign in [1.0, -1.0] {
            let sorted = Vec::from_iter(table.chunks(columns).map(|row| {
                let mut order = Vec::from_iter(0..columns);
                order.sort_by_key(|&at| (row[at].is_nan(), (sign * row[at]) as i64));
                order
            }));
            for k in [0, 1, 10, if columns < 100 { usize::MAX } else { 77 }] {
                let call = reduce_all_pairs(op::Dot, &x, &y);
                let (values, indices) = pool
                    .install(|| if sign > 0.0 { call.smallest(k) } else { call.largest(k) })
                    .unwrap();
                assert_eq!([values.shape(), indices.shape()], [[rows, k.min(columns)]; 2]);
                let expected = sorted
                    .iter()
                    .enumerate()
                    .flat_map(|(row, order)| order.iter().take(k).map(move |&at| (row, at)));
                for ((row, at), (value, index)) in
                    expected.zip(values.as_slice().iter().zip(indices.as_slice()))
                {
                    assert_eq!(
                        (value.to_string(), *index),
                        (table[row * columns + at].to_string(), at)
                    );
                }
            }
        }
    }
}

#[test]
fn the_nearest_among_some_are_those_of_the_whole_table_that_are_allowed() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for [rows, columns, len] in
        [[1, 9000, 130], [1, 70, 3], [2, 50, 1], [40, 900, 70], [9, 33, 600]]
    {
        for (strides, one_in) in [
            ([len as isize, 1], 20),
            ([len as isize, 1], 1),
            ([2, 2 * columns as isize], 3),
            ([0, 1], 2),
        ] {
            // Gaps within a row change the order of its sum, unless it is on a grid.
            let draw =
                |len| if strides[1] > 1 && rows < 3 { coarse(len, 5) } else { crate::noise(len) };
            let (x, data) = (draw(rows * len), draw(2 * columns * len));
            let x = &View::new(&x, &[rows, len]).unwrap();
            let y = &View::strided(&data, &[columns, len], &strides, 0)
                .unwrap()
                .slice_axis(0, .., -1)
                .unwrap();
            let flags = Vec::from_iter((0..columns).map(|at| at * at % 1009 % one_in == 0));
            let bits = Vec::from_iter(
                flags
                    .chunks(8)
                    .map(|it| it.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag))),
            );
            let call = || reduce_all_pairs(op::Dot, x, y);
            let (sorted, order) = call().largest(columns).unwrap();
            let whole = Vec::from_iter(sorted.into_vec().into_iter().zip(order.into_vec()));
            for k in [1, 10, usize::MAX] {
                let allowed = whole
                    .chunks(columns)
                    .flat_map(|row| row.iter().filter(|it| flags[it.1]).take(k));
                let (values, indices): (Vec<f32>, Vec<usize>) = allowed.copied().unzip();
                for call in [call().among(&flags), call().among(Bitmap::new(&bits, 0))] {
                    let found = pool.install(|| call.largest(k)).unwrap();
                    assert_eq!(found.1.shape(), [rows, indices.len() / rows]);
                    assert_eq!(
                        found.1.as_slice(),
                        indices,
                        "{rows} by {columns} by {len}, {strides:?}"
                    );
                    assert_eq!(
                        found.0.as_slice(),
                        values,
                        "{rows} by {columns} by {len}, {strides:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn flags_go_with_the_sub_arrays_of_y() {
    let y = View::new(&[5f32, 1.0, 4.0, 2.0, 0.0, 3.0], &[2, 3, 1]).unwrap();
    let (call, flags) =
        (|| reduce_all_pairs(op::Dot, &[1.0], &y), [true, false, true, true, false, false]);
    let shaped = View::new(&flags, &[2, 3]).unwrap();
    assert_eq!(call().among(&shaped).smallest(2).unwrap().1.as_slice(), [3, 2]);
    assert_eq!(call().among(&flags).smallest(9).unwrap().0.as_slice(), [2.0, 4.0, 5.0]);
    assert_eq!(call().among(&[false; 6]).smallest(2).unwrap().1.shape(), [0]);
    assert_eq!(
        call().among(&flags[..5]).smallest(1).unwrap_err().to_string(),
        "the flags have shape [5], but there must be one for each of the 6 sub-arrays of y"
    );
    assert!(matches!(call().among(&flags).run(), Err(Error::UnsupportedStep { .. })));
}

#[test]
fn the_nearest_do_not_depend_on_the_order_of_the_corpus() {
    const LEN: usize = 3000;
    let orders: [fn(usize) -> f32; 6] = [
        |at| at as f32,
        |at| (LEN - at) as f32,
        |at| ((LEN - at) / 700) as f32,
        |at| (at % 512) as f32 - (at / 512) as f32,
        |at| if at < LEN - 40 { f32::NAN } else { 1.0 },
        |_| f32::NAN,
    ];
    for corpus in orders.map(|order| Vec::from_iter((0..LEN).map(order))) {
        let mut sorted = Vec::from_iter(0..LEN);
        sorted.sort_by(|&a, &b| corpus[a].total_cmp(&corpus[b]));
        let (x, y) =
            (View::new(&[1f32; 3], &[3, 1]).unwrap(), View::new(&corpus, &[LEN, 1]).unwrap());
        for k in [1, 2, 32, 33, 100, 749, 751, LEN] {
            let (_, indices) = reduce_all_pairs(op::Dot, &x, &y).smallest(k).unwrap();
            assert!(indices.as_slice() == sorted[..k].repeat(3), "{k} of {:?}", &corpus[..3]);
        }
    }
}

#[test]
fn the_nearest_are_numbered_in_row_major_order() {
    let data = [5f32, 1.0, 4.0, 2.0, 0.0, 3.0];
    let y = View::new(&data, &[2, 3, 1]).unwrap().permute(&[1, 0, 2]).unwrap();
    let (values, indices) = reduce_all_pairs(op::Dot, &[1.0], &y).cast::<u8>().smallest(4).unwrap();
    assert_eq!((values.as_slice(), indices.as_slice()), (&[0, 1, 2, 3][..], &[3, 2, 1, 5][..]));
}

/// A reversed input is read from its last sub-array, so each tie comes after those that it beats.
#[test]
fn a_tie_goes_to_the_lower_index_even_if_it_comes_later() {
    let y = View::new(&[1f32; 400], &[200, 2]).unwrap().slice_axis(0, .., -1).unwrap();
    let call = || reduce_all_pairs(op::Dot, &[1.0, 2.0], &y);
    for (_, indices) in [call().smallest(3).unwrap(), call().largest(3).unwrap()] {
        assert_eq!(indices.as_slice(), [0, 1, 2]);
    }
}

#[test]
fn empty_inputs_give_empty_or_equal_results() {
    let [hollow, none] = [[3, 0], [0, 1]].map(|shape| View::new(&[0f32; 0], &shape).unwrap());
    let (values, indices) =
        reduce_all_pairs(op::Dot, &hollow, &hollow).if_empty(7.0).smallest(2).unwrap();
    assert_eq!((values.as_slice(), indices.as_slice()), (&[7.0; 6][..], &[0, 1, 0, 1, 0, 1][..]));
    assert_eq!(reduce_all_pairs(op::Dot, &[1.0], &none).largest(5).unwrap().1.shape(), [0]);
    assert_eq!(reduce_all_pairs(op::Dot, &none, &[1.0]).largest(5).unwrap().1.shape(), [0, 1]);
    assert_eq!(reduce_all_pairs(op::Dot, &[2f32], &[4.0]).scalar(), Ok(8.0));
}

#[test]
fn bad_arguments_are_named() {
    let [x, y] = [[2, 3], [6, 1]].map(|shape| View::new(&[1f32; 6], &shape).unwrap());
    let error = reduce_all_pairs(op::Dot, &x, &y).smallest(1).unwrap_err();
    assert_eq!(
        error.to_string(),
        "shapes [2, 3] and [6, 1] must have the same length on the reduced axis -1"
    );
    let line = reduce_all_pairs(op::Dot, &x, &[1.0; 3]);
    assert!(matches!(line.scalar(), Err(Error::NotScalar { .. })));
    assert!(matches!(
        line.run_into(&mut ViewMut::new(&mut [0.0; 2], &[2, 1]).unwrap()),
        Err(Error::OutputShape { .. })
    ));
    assert!(matches!(line.axis(1).run(), Err(Error::AxisOutOfRange { axis: 1, rank: 1, .. })));
    let deep = View::new(&[1f32], &[1; 18]).unwrap();
    assert!(matches!(
        reduce_all_pairs(op::Dot, &deep, &deep).run(),
        Err(Error::RankTooHigh { rank: 34, .. })
    ));
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_table_too_large_is_an_error() {
    let repeated = |rows| View::strided(&[1f32], &[rows, 4], &[0, 0], 0).unwrap();
    let (large, huge) = (repeated(1 << 28), repeated(1 << 58));
    assert!(matches!(
        reduce_all_pairs(op::Dot, &large, &large).run(),
        Err(Error::Allocation { .. })
    ));
    assert!(matches!(
        reduce_all_pairs(op::Dot, &large, &large).smallest(1 << 28),
        Err(Error::Allocation { .. })
    ));
    assert!(matches!(
        reduce_all_pairs(op::Dot, &huge, &huge).run(),
        Err(Error::SizeOverflow { .. })
    ));
    assert!(matches!(
        reduce_all_pairs(op::Dot, &repeated(1000), &huge).smallest(1),
        Err(Error::SizeOverflow { .. })
    ));
}

#[test]
#[cfg(target_pointer_width = "64")]
fn an_axis_that_both_repeat_is_not_read() {
    let x = View::strided(&[1f32; 6], &[6, 1 << 40], &[1, 0], 0).unwrap();
    assert_eq!(reduce_all_pairs(op::Dot, &x, &x).run().unwrap().as_slice(), [2f32.powi(40); 36]);
}

#[test]
fn the_plan_names_the_grid_or_the_loop_that_stands_in() {
    let data = vec![0f32; 40 * 100];
    let rows = View::new(&data, &[40, 100]).unwrap();
    assert!(reduce_all_pairs(op::Dot, &rows, &rows).to_string().contains("loop:    grid"));
    assert!(reduce_all_pairs(op::Dot, &data[..100], &rows).to_string().contains("loop:    rows"));
}

#[test]
fn a_plan_counts_the_allowed_rows_without_listing_them() {
    let (repeats, flags) = (1 << (usize::BITS - 8), View::new(&[true, false, true], &[3]).unwrap());
    let y = View::new(&[1.0f32], &[1]).unwrap().broadcast_to(&[repeats, 3, 1]).unwrap();
    let flags = flags.broadcast_to(&[repeats, 3]).unwrap();
    let plan = reduce_all_pairs(op::Dot, &[1.0f32], &y).among(&flags).to_string();
    assert!(plan.contains(&format!("{} of the {} sub-arrays", 2 * repeats, 3 * repeats)), "{plan}");
}
