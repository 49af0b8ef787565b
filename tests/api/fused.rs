//! `normalize`, users' ops for it, and the steps of tuples. What the built-in ops compute is tested in `kernels`.

use lanefold::{Accumulator, Error, View, ViewMut, normalize, normalize_in_place, op, reduce};

lanefold::reductions! {
    /// It has a term, two reductions and a field, and gives bytes.
    normalize op Percent {
        pub whole: f64;

        requires = whole > 0.0;
        reduce = (op::Min, op::Sum);
        origin = op::Min;
        output = u8;
        if_masked = 255.0;

        fn term(x: V, low: V) -> V { x - low }
        fn prepare(_low: V, sum: V) -> V { V::of(whole) / sum }
        fn map(term: V, factor: V) -> V { term * factor }
        fn statistic(low: V, sum: V, origin: V) -> (V, V) { (low + origin, sum) }
    }
}

const PERCENT: Percent = Percent { whole: 100.0 };

#[test]
fn a_users_op_takes_axes_and_gives_its_statistic() {
    let x = View::new(&[5.0f32, 6.0, 8.0, 4.0, 4.0, 12.0], &[2, 3]).unwrap();
    let (shares, statistics) = normalize(PERCENT, &x).keep_dims().run_with_statistics().unwrap();
    assert_eq!(shares.as_slice(), [0, 25, 75, 0, 0, 100]);
    assert_eq!(
        (statistics.shape(), statistics.as_slice()),
        (&[2, 1][..], &[(5.0, 4.0), (4.0, 8.0)][..])
    );
    let saturated = normalize(Percent { whole: 1e3 }, &x).axis(0).run().unwrap();
    assert_eq!(saturated.as_slice(), [255, 255, 0, 0, 0, 255]);
}

#[test]
fn a_users_op_keeps_the_digits_of_large_integers_under_a_mask() {
    let x = [i64::MAX - 3, 0, i64::MAX - 2, i64::MAX];
    let shares = normalize(PERCENT, &x).mask(&[true, false, true, true]).run().unwrap();
    assert_eq!(shares.as_slice(), [0, 255, 25, 75]);
}

#[test]
fn each_of_many_long_columns_is_mapped_with_its_own_results() {
    // The terms of so many are made a few columns at a time, and the last columns are a second strip.
    let (len, width) = (4096, 4200);
    let row = Vec::from_iter((0..width).map(|column| column as f32));
    let data = row.repeat(len);
    let x = View::new(&data, &[len, width]).unwrap();
    let shares = normalize(op::Softmax, &x).axis(0).run().unwrap();
    assert!(shares.iter().all(|&share| share == 1.0 / len as f32));
}

#[test]
fn a_norm_with_no_shift_keeps_the_sign_of_zero() {
    let x = [-0.0f32, 0.0, 4.0, -0.0];
    let call = || normalize(op::RmsNorm { eps: 0.0 }, &x);
    for results in [call().run(), call().scale(&[1f32; 4]).run(), call().scale(&[1f32]).run()] {
        assert_eq!(format!("{:?}", results.unwrap().as_slice()), "[-0.0, 0.0, 2.0, -0.0]");
    }
}

#[test]
fn a_refused_call_names_the_cause_and_writes_nothing() {
    let (mut elements, mut output) = ([1f32, 2.0, 3.0, 4.0], [7f32; 3]);
    let x = &View::new(&[1f32; 4], &[2, 2]).unwrap();
    let in_place = &mut ViewMut::new(&mut elements, &[2, 2]).unwrap();
    let shares = || normalize(op::Softmax, x);
    for (outcome, expected) in [
        (shares().axis(2).run().map(drop), "axis 2 is out of range"),
        (shares().run_into(&mut output), "[3]"),
        (shares().scale(&[1f32; 3]).run().map(drop), "scale has shape [3]"),
        (normalize_in_place(op::Softmax, in_place).shift(&[1f32; 3]).run(), "shift has shape [3]"),
        (normalize(Percent { whole: 0.0 }, x).run().map(drop), "Percent needs"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!((elements, output), ([1.0, 2.0, 3.0, 4.0], [7.0; 3]));
}

#[test]
fn a_tuple_takes_casts_and_a_result_for_no_elements() {
    let (ops, x) = ((op::Sum, op::Max), View::new(&[1.5f32, 2.0, 300.0, 4.0], &[2, 2]).unwrap());
    let mut output = [(7u8, 7i32); 3];
    let every_second = &mut ViewMut::strided(&mut output, &[2], &[2], 0).unwrap();
    reduce(ops, &x).axis(1).cast::<(u8, i32)>().run_into(every_second).unwrap();
    assert_eq!(output, [(3, 2), (7, 7), (255, 300)]);
    assert!(matches!(reduce(ops, &[0f32; 0]).scalar(), Err(Error::Empty { op: "Max", .. })));
    assert_eq!(reduce(ops, &[0f32; 0]).if_empty((1.0, 2.0)).scalar(), Ok((1.0, 2.0)));
}

#[test]
fn an_accumulator_mixes_chunks_with_and_without_masks() {
    let (mut early, mut late) =
        (Accumulator::new(op::Mean).axis(0), Accumulator::new(op::Mean).axis(0));
    let x = &View::new(&[1f32, 2.0, 3.0, 6.0], &[2, 2]).unwrap();
    (0..3).for_each(|_| early.update(x).unwrap());
    late.update_masked(&View::new(&[9f32, f32::NAN], &[1, 2]).unwrap(), &[true, false]).unwrap();
    assert!(matches!(late.update_masked(x, &[true; 3]), Err(Error::MaskShape { .. })));
    assert_eq!(format!("{:?}", late.finish().unwrap().as_slice()), "[9.0, NaN]");
    early.merge(&late).unwrap();
    late.merge(&early).unwrap();
    assert_eq!(early.finish().unwrap().as_slice(), [3.0, 4.0]);
    assert_eq!(late.finish().unwrap().as_slice(), [3.75, 4.0]);
}

#[test]
fn an_accumulator_of_pairs_joins_chunks_that_were_retried_with_others() {
    let mut distance = Accumulator::new(op::Euclidean);
    distance.update_pair(&[1f32, 2.0], &[0.0]).unwrap();
    distance.update_pair(&[3.0 * 2f32.powi(100)], &[0.0]).unwrap();
    distance.update_pair(&[0.0], &[2f32.powi(102)]).unwrap();
    assert_eq!(distance.scalar(), Ok(5.0 * 2f32.powi(100)));
}
