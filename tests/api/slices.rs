//! `reduce_slices`: its arguments, its outputs, and how it shares its work.

use half::f16;
use lanefold::{Bitmap, NO_INDEX, Slices, View, ViewMut, op, reduce, reduce_slices};

use crate::errors::refused;
use crate::noise;

const LINE: &[i32] = &[1, 2, 3, 4, 5, 6];

#[test]
fn the_result_has_a_place_for_each_range() {
    let data: Vec<i32> = (0..24).collect();
    let (x, slices) = (View::new(&data, &[2, 4, 3]).unwrap(), Slices::offsets(&[0u32, 1, 4]));
    for axis in [1, -2] {
        let sums = reduce_slices(op::Sum, &x, axis, slices).run().unwrap();
        assert_eq!(sums.shape(), [2, 2, 3]);
        assert_eq!(sums.as_slice(), [0, 1, 2, 18, 21, 24, 12, 13, 14, 54, 57, 60]);
    }
    assert_eq!(reduce_slices(op::Sum, LINE, 0, Slices::ranges(&[[1, 3]])).scalar(), Ok(5));
}

#[test]
fn no_indices_one_index_and_axes_of_length_0() {
    let x = View::new(LINE, &[3, 2]).unwrap();
    for slices in [Slices::offsets::<i64>(&[]), Slices::offsets(&[2]), Slices::ranges::<usize>(&[])]
    {
        let call = reduce_slices(op::Max, &x, 0, slices);
        assert_eq!(call.run().unwrap().shape(), [0, 2]);
        call.run_into(&mut ViewMut::new(&mut [], &[0, 2]).unwrap()).unwrap();
    }
    let (none, slices) = (View::<i32>::new(&[], &[0, 2]).unwrap(), Slices::offsets(&[0, 0, 5]));
    assert_eq!(reduce_slices(op::Sum, &none, 0, slices).run().unwrap().as_slice(), [0; 4]);
    assert_eq!(reduce_slices(op::Max, &none, 0, slices).run().unwrap().as_slice(), [i32::MIN; 4]);
    assert_eq!(reduce_slices(op::Max, &none, 1, slices).run().unwrap().shape(), [0, 2]);
    let mut output = [1; 4];
    let call = reduce_slices(op::Sum, &none, 0, slices).if_empty(7);
    call.accumulate_into(&mut ViewMut::new(&mut output, &[2, 2]).unwrap()).unwrap();
    assert_eq!(output, [8; 4]);
    assert_eq!(
        reduce_slices(op::ArgMax, &[0u8; 0], 0, Slices::ranges(&[[0, 1]])).scalar(),
        Ok(NO_INDEX)
    );
}

#[test]
fn bad_arguments_are_named_and_nothing_is_written() {
    let (x, good) = (View::new(LINE, &[3, 2]).unwrap(), Slices::offsets(&[0, 1, 3]));
    let mut buffer = [9; 4];
    let mut output = ViewMut::new(&mut buffer, &[2, 2]).unwrap();
    let mut sum = |axis, slices| reduce_slices(op::Sum, &x, axis, slices).run_into(&mut output);
    let negative = |what: &str| format!("{what}, but the index of a slice cannot be negative");
    refused(sum(0, Slices::offsets(&[0, 1, -3])), &negative("offset 2 is -3"));
    refused(sum(0, Slices::offsets(&[-1i64])), &negative("offset 0 is -1"));
    refused(
        sum(0, Slices::ranges(&[[0, 1], [i32::MIN, 2]])),
        &negative("the start of range 1 is -2147483648"),
    );
    refused(sum(0, Slices::ranges(&[[0, -1i64], [-2, 2]])), &negative("the end of range 0 is -1"));
    refused(sum(2, good), "axis 2 is out of range for 2 axes");
    refused(sum(-3, good), "axis -3 is out of range for 2 axes");
    refused(sum(1, good), "the output has shape [2, 2], but the result has shape [3, 2]");
    let call = || reduce_slices(op::Sum, &x, 0, good);
    refused(
        call().mask(&[true; 3]).run_into(&mut output),
        "the mask has shape [3], which does not broadcast to the input's [3, 2]",
    );
    assert_eq!(buffer, [9; 4]);

    refused(call().scalar(), "`scalar` needs exactly one result, but the result has shape [2, 2]");
    let point = View::new(&[1], &[]).unwrap();
    refused(reduce_slices(op::Sum, &point, 0, good).run(), "axis 0 is out of range for 0 axes");
    let norms = reduce_slices(op::LpNorm { p: 0.0 }, &[1f32], 0, good);
    refused(norms.run(), "LpNorm needs `p > 0.0`, but was given LpNorm { p: 0.0 }");
    let sum_of_many =
        |lines| reduce_slices(op::Sum, &point.broadcast_to(&[lines, 1]).unwrap(), 1, good).run();
    refused(
        sum_of_many(1 << 62),
        &format!("the size of shape {:?} overflows isize", [1u64 << 62, 2]),
    );
    refused(
        sum_of_many(1 << 58),
        &format!("cannot allocate shape {:?} with 8-byte elements", [1u64 << 58, 2]),
    );
}

/// A shape for each loop, with the axis, and offsets that make empty, short and long slices.
fn every_loop() -> [([usize; 3], isize, Vec<usize>); 7] {
    let offsets = |len: usize, count| {
        let ends = (0..count).scan(0, |end, slice| {
            *end += [0, 1, 5, 2, 0, 70, 3][slice % 7];
            Some(*end)
        });
        ends.chain([len]).collect()
    };
    [
        ([1, 1, 9000], 2, offsets(9000, 700)),
        ([2, 3, 1500], 2, offsets(1500, 100)),
        ([9, 30, 90], 2, offsets(90, 6)),
        ([2, 4500, 3], 1, offsets(4500, 100)),
        ([2, 900, 3], 1, Vec::from_iter((0..=200).map(|slice| slice * 9 / 2 / 3 * 3))),
        ([2, 300, 200], 1, offsets(300, 20)),
        ([300, 4, 5], 0, offsets(300, 20)),
    ]
}

#[test]
fn every_loop_writes_any_output_once() {
    for (shape, axis, offsets) in every_loop() {
        let data = noise(shape.iter().product());
        let x = View::new(&data, &shape).unwrap();
        let call = || reduce_slices(op::Sum, &x, axis, Slices::offsets(&offsets));
        let sums = call().run().unwrap();
        let &[a, b, c] = sums.shape() else { unreachable!() };

        // Transposed, mirrored, and with gaps.
        let (strides, first) = ([2, -2 * a as isize, (2 * a * b) as isize], 2 * a * (b - 1));
        let places = (0..a * b * c)
            .map(|at| first + at / (b * c) * 2 - at / c % b * 2 * a + at % c * 2 * a * b);
        let (mut written, mut added) = (vec![0.5; 2 * a * b * c], vec![0.5f64; 2 * a * b * c]);
        call()
            .run_into(&mut ViewMut::strided(&mut written, &[a, b, c], &strides, first).unwrap())
            .unwrap();
        call()
            .cast()
            .accumulate_into(
                &mut ViewMut::strided(&mut added, &[a, b, c], &strides, first).unwrap(),
            )
            .unwrap();
        for (place, &sum) in places.zip(sums.as_slice()) {
            assert_eq!((written[place], added[place]), (sum, 0.5 + f64::from(sum)), "{shape:?}");
            assert_eq!((written[place + 1], added[place + 1]), (0.5, 0.5));
        }
    }
}

#[test]
fn every_loop_gives_if_empty_where_there_is_nothing() {
    for (shape, axis, offsets) in every_loop() {
        let (ones, slices) = (vec![1f32; shape.iter().product()], Slices::offsets(&offsets));
        let (x, len) = (View::new(&ones, &shape).unwrap(), shape[axis as usize]);
        let inner: usize = shape[axis as usize + 1..].iter().product();
        let expect = |results: &[f32], counts: &dyn Fn(usize) -> bool| {
            for (number, &result) in results.iter().enumerate() {
                let range = &offsets[number / inner % (offsets.len() - 1)..];
                let count = (range[0]..range[1].min(len)).filter(|&index| counts(index)).count();
                assert_eq!(result, if count == 0 { -1.0 } else { count as f32 }, "{shape:?}");
            }
        };
        let call = || reduce_slices(op::Sum, &x, axis, slices).if_empty(-1.0);
        expect(call().run().unwrap().as_slice(), &|_| true);
        let halves = call().cast::<f16>().run().unwrap().into_vec();
        assert!(
            halves.into_iter().eq(call()
                .run()
                .unwrap()
                .as_slice()
                .iter()
                .map(|&it| f16::from_f32(it)))
        );

        let (flags, mut flag_shape) =
            (Vec::from_iter((0..len).map(|index| index % 3 == 0)), [1; 3]);
        flag_shape[axis as usize] = len;
        let mask = View::new(&flags, &flag_shape).unwrap();
        expect(call().mask(&mask).run().unwrap().as_slice(), &|index| index % 3 == 0);
    }
}

#[test]
fn every_loop_retries_a_mean_whose_sum_overflows() {
    for (shape, axis, offsets) in every_loop() {
        let huge = 2f32.powi(127);
        let data = vec![huge; shape.iter().product()];
        let x = View::new(&data, &shape).unwrap();
        let means = reduce_slices(op::Mean, &x, axis, Slices::offsets(&offsets)).if_empty(huge);
        assert!(means.run().unwrap().as_slice().iter().all(|&mean| mean == huge), "{shape:?}");
    }
}

/// The kernel stops at such a slice, among others whose results it has already folded.
#[test]
fn a_few_slices_of_narrow_columns_are_retried() {
    let (huge, offsets) = (2f32.powi(127), Vec::from_iter((0..=100).map(|slice| 4 * slice)));
    let mean_of =
        |slice: usize, column| if slice % 11 == 5 { huge } else { (slice + column) as f32 };
    let data = Vec::from_iter((0..1200).map(|at| mean_of(at / 12, at % 3)));
    for step in [1, -1] {
        let x = View::new(&data, &[400, 3]).unwrap().slice_axis(1, .., step).unwrap();
        let means = reduce_slices(op::Mean, &x, 0, Slices::offsets(&offsets)).run().unwrap();
        let column = |at: usize| if step == 1 { at % 3 } else { 2 - at % 3 };
        assert_eq!(
            means.as_slice(),
            Vec::from_iter((0..300).map(|at| mean_of(at / 3, column(at))))
        );
    }
}

#[test]
fn a_bitmap_goes_with_the_elements() {
    let slices = Slices::ranges(&[[4, 6], [0, 3], [1, 2]]);
    let peaks = reduce_slices(op::ArgMax, LINE, 0, slices).mask(Bitmap::new(&[0b1010_1000, 0], 3));
    assert_eq!(peaks.run().unwrap().as_slice(), [4, 2, NO_INDEX]);
}

#[test]
fn slices_may_be_longer_and_further_than_32_bits_count() {
    let x = View::strided(&[1u8], &[1 << 40], &[0], 0).unwrap();
    let slices = Slices::ranges(&[[5, 1u64 << 32 | 10], [1 << 39, 1 << 39 | 3], [7, u64::MAX]]);
    assert_eq!(
        reduce_slices(op::Sum, &x, 0, slices).run().unwrap().as_slice(),
        [1 << 32 | 5, 3, (1 << 40) - 7]
    );
    assert_eq!(reduce_slices(op::ArgMax, &x, 0, slices).run().unwrap().as_slice(), [5, 1 << 39, 7]);
}

#[test]
fn work_is_shared_by_elements() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let data = noise(1 << 22);
    let threads = |shape: &[usize], offsets: &[usize]| {
        let x = View::new(&data[..shape.iter().product()], shape).unwrap();
        let call = || reduce_slices(op::Sum, &x, -1, Slices::offsets(offsets));
        assert_eq!(pool.install(|| call().run()), call().serial().run());
        assert!(call().serial().to_string().ends_with("threads: 1, the caller's"));
        pool.install(|| call().to_string()).split("threads: ").nth(1).unwrap().to_string()
    };
    let skewed: Vec<_> = (0..2000).chain((1 << 22) - 2000..=1 << 22).collect();
    assert_eq!(
        threads(&[1 << 22], &skewed),
        "4, sharing 2 ranges of slices, and splitting 1 of the slices"
    );
    let even: Vec<_> = (0..=1 << 22).step_by(8).collect();
    assert_eq!(
        threads(&[1 << 22], &even),
        "4, sharing 16 ranges of slices, and splitting 0 of the slices"
    );
    assert_eq!(threads(&[1 << 16, 64], &[0, 3, 64]), "4, taking 4096 lines at a time");
    assert_eq!(threads(&[1 << 22], &[0, 3, 64]), "1, the caller's");

    let huge =
        reduce_slices(op::Sum, &data, 0, Slices::offsets(&skewed)).run().unwrap().as_slice()[1999];
    assert_eq!(Ok(huge), reduce(op::Sum, &data[1999..(1 << 22) - 2000]).serial().scalar());
}

/// The plan of the long slice takes the lines in another order than the short slices' loop does.
#[test]
fn threads_share_the_lines_of_short_and_long_slices() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let data: Vec<i32> = (0..700 * 2048).collect();
    let x = View::strided(&data, &[2048, 3, 100, 2], &[700, 200, 2, 1], 0).unwrap();
    let call = reduce_slices(op::Sum, &x, 2, Slices::offsets(&[0, 10, 90, 100]));
    assert!(pool.install(|| call.to_string()).ends_with("lines at a time"));
    for (at, &sum) in (0i64..).zip(pool.install(|| call.run()).unwrap().as_slice()) {
        let (first, range) = (at / 18 * 700 + at / 6 % 3 * 200 + at % 2, [0..10, 10..90, 90..100]);
        assert_eq!(sum, range[at as usize / 2 % 3].clone().map(|index| first + 2 * index).sum());
    }
}

#[test]
fn explain_names_the_loop() {
    let loops = [
        "ragged rows,",
        "ragged rows,",
        "loop:    rows",
        "ragged rows, staged",
        "ragged columns",
        "ragged columns",
        "ragged columns",
    ];
    for ((shape, axis, offsets), name) in every_loop().into_iter().zip(loops) {
        let data = noise(shape.iter().product());
        let plan = reduce_slices(
            op::Sum,
            &View::new(&data, &shape).unwrap(),
            axis,
            Slices::offsets(&offsets),
        )
        .to_string();
        assert!(
            plan.starts_with(&format!("Sum of f32 {shape:?} to [")) && plan.contains(name),
            "{plan}"
        );
    }
    let bad = reduce_slices(op::Sum, LINE, 1, Slices::offsets(&[0]));
    assert_eq!(bad.to_string(), "Sum of i32 [6]: axis 1 is out of range for 1 axes");
}

#[test]
fn bad_ids_and_weights_are_named_and_nothing_is_written() {
    let (x, mut output) = (&[1f32, 2.0, 4.0], [7f32]);
    let bag = || reduce_slices(op::Sum, x, 0, Slices::offsets(&[0, 1]));
    let calls = [
        (bag().take(&[0, 3, 9]), "id 1 is 3, but the positions on the axis are in 0..3"),
        (bag().take(&[0i8, 1, -1]), "id 2 is -1, but the positions on the axis are in 0..3"),
        (
            bag().take(&[0, 1]).weights(x),
            "the weights have shape [3], but there must be one for each of the 2 ids",
        ),
        (
            bag().weights(&[1f32]),
            "the weights have shape [1], but there must be one for each of the 3 positions on the axis",
        ),
    ];
    for (call, message) in calls {
        assert_eq!(call.run_into(&mut output).unwrap_err().to_string(), message);
    }
    assert_eq!(output, [7.0]);
}

#[test]
fn a_tuple_takes_ids_and_gives_positions_in_them() {
    let table = View::new(&[1f32, 9.0, 5.0, 2.0, 3.0, 4.0], &[3, 2]).unwrap();
    let bags = reduce_slices((op::Sum, op::ArgMax), &table, 0, Slices::offsets(&[0, 1, 4]));
    let results = bags.take(&[2u8, 2, 0, 1]).run().unwrap();
    assert_eq!(results.as_slice(), [(3.0, 0), (4.0, 0), (9.0, 3), (15.0, 2)]);
}
