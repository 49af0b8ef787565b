//! The arguments and the steps of `Median`, `Quantile` and `select`.

use lanefold::op::{Median, Quantile, SkipNan};
use lanefold::{
    Error, Groups, Input, NO_INDEX, Real, RealElement, Rounding, Slices, View, ViewMut, Windows,
    reduce, reduce_groups, reduce_slices, reduce_windows, select,
};

#[test]
fn a_bad_argument_is_refused_by_name_and_nothing_is_written() {
    let (x, mut output) = (&[1f32, 2.0], [7.0]);
    for q in [-0.1, 1.5, f64::NAN] {
        let call = reduce(Quantile { q }, x).keep_dims();
        let message = call.run_into(&mut output).unwrap_err().to_string();
        assert_eq!(
            message,
            format!("Quantile needs `0 <= q <= 1`, but was given Quantile {{ q: {q:?} }}")
        );
        assert!(call.to_string().ends_with(&message));
        assert_eq!(select(x).quantiles(&[0.5, q]).unwrap_err().to_string(), message);
    }
    let (both, errors) = (Slices::offsets(&[0, 2]), &mut Vec::new());
    errors.push(reduce(Median, x).mask(&[true; 3]).keep_dims().run_into(&mut output));
    errors.push(reduce_slices(Median, x, 0, both).take(&[0, 2]).run_into(&mut output));
    errors.push(reduce_groups(Median, x, 0, Groups::labels(&[1, 0], 1)).run_into(&mut output));
    errors.push(reduce_windows(Median, x, 0, Windows::full(0)).run_into(&mut output));
    errors.push(reduce_windows(Median, x, 0, Windows::full(1)).run_into(&mut output));
    errors.push(select(x).axis(1).largest(1).map(drop));
    let starts = [
        "the mask has",
        "id 1 is 2",
        "label 0 is 1",
        "the length of the windows",
        "the output has",
        "axis 1 is out",
    ];
    for (error, start) in errors.iter().zip(starts) {
        assert!(error.as_ref().unwrap_err().to_string().starts_with(start), "{error:?}");
    }
    assert_eq!(output, [7.0]);
}

#[test]
fn nothing_to_select_among() {
    let (none, whole) = (&View::new(&[0f32; 0], &[2, 0]).unwrap(), &[0i32; 0]);
    assert!(reduce(Median, none).scalar().unwrap().is_nan());
    assert_eq!(reduce(Median, none).axis(1).if_empty(3.0).run().unwrap().as_slice(), [3.0; 2]);
    assert_eq!(select(none).axis(1).largest(5).unwrap().1.shape(), [2, 0]);
    assert_eq!(select(none).axis(0).keep_dims().smallest(5).unwrap().0.shape(), [1, 0, 2]);
    let message = select(whole).quantile_elements(&[0.5], Rounding::Up).unwrap_err().to_string();
    assert!(
        message.starts_with("quantile_elements over axis 0 of length 0 has no result"),
        "{message}"
    );
    assert_eq!(
        select(whole).if_empty(-1).quantile_elements(&[0.5], Rounding::Up).unwrap().as_slice(),
        [-1]
    );

    // A NaN that is not skipped is a result, and not a lack of one.
    let x = &[f32::NAN, 1.0];
    assert!(select(x).if_empty(0.0).quantiles(&[0.5]).unwrap()[0].is_nan());
    assert_eq!(
        select(x).skip_nan().mask(&[true, false]).if_empty(4.0).quantiles(&[0.5]).unwrap()[0],
        4.0
    );
    let (values, indices) = select(x).skip_nan().if_empty(-1.0).cast::<i8>().largest(2).unwrap();
    assert_eq!((values.as_slice(), indices.as_slice()), (&[1, -1][..], &[1, NO_INDEX][..]));
}

/// Each length takes another method. Every third line is all NaN, and each of the others is its number plus −1, 0 or 1.
#[test]
fn casts_strided_outputs_and_if_empty_apply_to_every_result() {
    for len in [3, 300, 8400] {
        let value =
            |at: usize| if at % 3 == 1 { f32::NAN } else { (at % 36 + at / 36 % 3) as f32 - 1.0 };
        let data = Vec::from_iter((0..len * 36).map(value));
        let (x, mut results) = (&View::new(&data, &[len, 4, 9]).unwrap(), [0; 36]);
        let expected = |at: usize| if at % 3 == 1 { -7 } else { at as i32 };
        let output = &mut ViewMut::strided(&mut results, &[4, 9], &[-1, 4], 3).unwrap();
        reduce(SkipNan(Median), x).axis(0).cast::<i32>().if_empty(-7).run_into(output).unwrap();
        assert!((0..36).all(|at| results[at % 9 * 4 + 3 - at / 9] == expected(at)), "{results:?}");

        let mut twice = [0; 72];
        let output = &mut ViewMut::strided(&mut twice, &[2, 4, 9], &[1, 2, 8], 0).unwrap();
        let all = [[0, len], [0, len]];
        reduce_slices(SkipNan(Median), x, 0, Slices::ranges(&all))
            .cast::<i32>()
            .if_empty(-7)
            .run_into(output)
            .unwrap();
        assert!((0..72).all(|at| twice[at] == expected(at / 2 % 4 * 9 + at / 8)), "{twice:?}");
    }
}

#[test]
fn a_nan_of_either_sign_spoils_only_the_median_of_its_own_line() {
    for (len, nan) in [3, 9, 101, 5001].into_iter().flat_map(|it| [(it, f32::NAN), (it, -f32::NAN)])
    {
        let mut data = Vec::from_iter((0..len * 40).map(|at| (at / 40) as f32));
        data[40 + 17] = nan;
        let x = View::new(&data, &[len, 40]).unwrap();
        for (line, median) in reduce(Median, &x).axis(0).run().unwrap().iter().enumerate() {
            assert!(
                if line == 17 { median.is_nan() } else { *median == (len / 2) as f32 },
                "{len}"
            );
        }
    }
}

#[test]
fn the_last_element_of_a_long_line_can_decide_between_two_values() {
    for last in [0f32, 1.0] {
        let x = Vec::from_iter((0..100_000).map(|at| (at % 2) as f32).chain([last]));
        assert_eq!(reduce(Median, &x).scalar(), Ok(last));
    }
}

#[test]
fn a_repeated_axis_takes_no_time() {
    let x = View::new(&[4f32, 1.0, 2.0], &[3]).unwrap().broadcast_to(&[usize::MAX / 8, 3]).unwrap();
    assert_eq!(
        select(&x).quantiles(&[0.0, 0.4, 0.7, 1.0]).unwrap().as_slice(),
        [1.0, 2.0, 4.0, 4.0]
    );
    let vast = x.slice_axis(1, ..1, 1).unwrap();
    let sparse = reduce_windows(Median, &vast, 0, Windows::full(3).step(usize::MAX / 16));
    assert_eq!(sparse.run().unwrap().as_slice(), [4.0; 2]);
    let whole = [[0, usize::MAX]];
    assert_eq!(reduce_slices(Median, &vast, 0, Slices::ranges(&whole)).scalar(), Ok(4.0));
    let long = reduce_windows(Median, &vast, 0, Windows::full(usize::MAX / 8 - 99)).min_count(2);
    assert_eq!(long.run().unwrap().as_slice(), [4.0; 100]);
    let turned = x.permute(&[1, 0]).unwrap();
    assert_eq!(select(&x).smallest(3).unwrap().1.as_slice(), [1, 4, 7]);
    assert_eq!(
        select(&turned).smallest(2).unwrap().1.as_slice(),
        [usize::MAX / 8, usize::MAX / 8 + 1]
    );
    // A float cannot count these.
    assert_eq!(reduce(Median, &x.slice_axis(1, 1.., 1).unwrap()).scalar(), Ok(1.5));
    assert!(matches!(select(&x).largest(usize::MAX), Err(Error::Allocation { .. })));
}

#[test]
fn most_groups_may_be_empty() {
    let medians = reduce_groups(Median, &[1f32, 2.0], 0, Groups::labels(&[0, 99_999], 100_000))
        .if_empty(0.0)
        .run()
        .unwrap();
    assert_eq!((medians[0], medians[99_999], medians.iter().sum()), (1.0, 2.0, 3.0));
}

#[test]
fn generic_code_and_converted_inputs() {
    fn spread<T: Real>(x: &[T]) -> Result<T, Error> {
        let quartiles = select(x).quantiles(&[0.25, 0.75])?;
        Ok((quartiles[1] - quartiles[0]) / reduce(SkipNan(Median), x).scalar()?)
    }
    // A method of the user's own has the name of a private one of lanefold's.
    trait Mine {
        fn convert(self) -> u8;
    }
    impl Mine for f32 {
        fn convert(self) -> u8 {
            self as u8
        }
    }
    fn peak<T: RealElement + Mine>(x: &[T]) -> Result<u8, Error> {
        Ok(select(x).largest(1)?.0[0].convert())
    }
    assert_eq!(peak(&[1f32, 5.0]), Ok(5));
    assert_eq!(spread(&[1f32, 2.0, 5.0]), Ok(1.0));
    assert_eq!(reduce(Median, &[200u8, 101].converted::<f32>()).scalar(), Ok(150.5f32));
    assert_eq!(reduce(Median, &[3usize, 8, 1]).scalar(), Ok(3.0));
}

#[test]
fn the_plan_names_the_method() {
    let data = [0f32; 9000];
    let plan = |len: usize| {
        reduce(Median, &View::new(&data, &[9000 / len, len]).unwrap()).axis(1).to_string()
    };
    for (plan, method) in [
        (plan(9), "1000 selections among up to 9 elements, by a sorting network"),
        (plan(900), "by quickselect"),
        (select(&data).to_string(), "by a sample, and a sieve"),
        (
            reduce_windows(Median, &data, 0, Windows::full(101)).to_string(),
            "by a moving set of ranks",
        ),
    ] {
        assert!(plan.contains(method), "{plan}");
    }
}
