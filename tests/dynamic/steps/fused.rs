//! `normalize`, several ops in one read, and the accumulator.

use lanefold::dynamic::family::{Reduce, ReducePair};
use lanefold::dynamic::{Accumulator, Call, DType, DynViewMut, Op, normalize_in_place};
use lanefold::{Error, Slices, View, ViewMut};

use super::{NAN, matrix, options, rows};
use crate::values::numbers;

fn values(results: Result<Vec<lanefold::dynamic::DynArray>, Error>) -> Vec<Vec<f64>> {
    numbers(results).into_iter().map(|it| it.1).collect()
}

#[test]
fn normalize_takes_every_step() {
    let (x, z) = (&matrix(&[1i32, 3, 9, 10, 30, 9]), Op::LayerNorm { eps: 0.0 });
    let (gain, bias) = (&matrix(&[2u8; 6]), &matrix(&[0.5f64; 6]));
    let call = Call::normalize(z, x, &options()).mask(&[true, true, false]).scale(gain).shift(bias);
    assert_eq!(call.dtypes().unwrap(), [DType::F64]);
    let results = [vec![-1.5, 2.5, 0.0, -1.5, 2.5, 0.0], vec![2.0, 20.0], vec![1.0, 100.0]];
    assert_eq!(values(call.run_with_statistics()), results);

    let mut transposed = [7f32; 6];
    let output = ViewMut::strided(&mut transposed, &[2, 3], &[1, 2], 0).unwrap();
    call.converted(DType::F32).run_into(&mut [output.into()]).unwrap();
    assert_eq!(transposed, [-1.5, -1.5, 2.5, 2.5, 0.0, 0.0]);

    let holes = &matrix(&[2.0, NAN, 4.0, -8.0, 1.0, 4.0]);
    let columns = Call::normalize(Op::QuantizeI8, holes, &options().axes(&[0])).skip_nan();
    assert_eq!(values(columns.run()), [[32.0, 0.0, 127.0, -127.0, 127.0, 127.0]]);
}

#[test]
fn normalize_writes_over_floats_only() {
    let mut elements = [3.0, NAN, 4.0, 100.0];
    let (x, all) = (&mut ViewMut::new(&mut elements, &[4]).unwrap().into(), &options());
    let five = &View::new(&[5i32], &[]).unwrap().into();
    let call =
        normalize_in_place(Op::UnitLength, x, all).skip_nan().mask(&[true, true, true, false]);
    assert_eq!(values(call.scale(five).shift(five).run_with_statistics()), [[5.0]]);

    let mut integers = [1i32];
    let whole = &mut ViewMut::new(&mut integers, &[1]).unwrap().into();
    let errors = [
        (normalize_in_place(Op::Softmax, whole, all).run(), "type f64, but found i32"),
        (normalize_in_place(Op::QuantizeI8, x, all).run(), "type i8, but found f32"),
        (normalize_in_place(Op::Sum, x, all).run(), "does not take Sum, but takes Softmax,"),
        (normalize_in_place(Op::RmsNorm { eps: -1.0 }, x, all).run(), "RmsNorm needs"),
        (
            Call::normalize(Op::QuantizeI8, five, all).shift(five).run().map(drop),
            "QuantizeI8 does not take the option shift",
        ),
    ];
    for (outcome, expected) in errors {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(format!("{elements:?} {integers:?}"), "[8.0, NaN, 9.0, 0.0] [1]");
}

#[test]
fn several_ops_give_their_arrays_in_turn() {
    let x = &matrix(&[1.0, NAN, 5.0, 2.0, 4.0, 9.0]);
    let call = Call::reduce(Op::Count, x, &rows()).and(Op::MinMax).and(Op::Mean).skip_nan();
    assert_eq!(call.dtypes().unwrap(), [DType::U64, DType::F32, DType::F32, DType::F32]);
    assert_eq!(values(call.run()), [[2.0, 3.0], [1.0, 2.0], [5.0, 9.0], [3.0, 5.0]]);

    let call = call.mask(&[false, true, true]).cast(DType::I32);
    let mut results = [[7i32; 3]; 4];
    let mut run_into = |lengths: [usize; 4]| {
        let each = results.iter_mut().zip(lengths);
        let outputs = each.map(|(it, len)| ViewMut::new(&mut it[..len], &[len]).unwrap().into());
        (call.run_into(&mut Vec::<DynViewMut<'_>>::from_iter(outputs)), results)
    };
    for wrong in 0..4 {
        let outcome = run_into(std::array::from_fn(|at| 2 + usize::from(at == wrong)));
        assert!(matches!(outcome, (Err(Error::OutputShape { .. }), left) if left == [[7; 3]; 4]));
    }
    run_into([2; 4]).0.unwrap();
    assert_eq!(results, [[1, 2, 7], [5, 4, 7], [5, 9, 7], [5, 6, 7]]);

    let (whole, halves) = (&matrix(&[3i32, 9, -1, 8, 2, 5]), Slices::offsets(&[0, 2, 3]));
    let slices = Call::reduce_slices(Op::Sum, whole, 1, halves, &options()).and(Op::Max);
    assert_eq!(values(slices.run()), [[12.0, -1.0, 10.0, 5.0], [9.0, -1.0, 8.0, 5.0]]);
    let seven = [Op::Sum; 5].into_iter().fold(slices, Call::and).run();
    assert!(seven.unwrap_err().to_string().contains("from 1 to 6 ops together, but was given 7"));
}

#[test]
fn pair_ops_leave_out_nan() {
    let (x, y) =
        (&matrix(&[1.0, NAN, 5.0, 2.0, 4.0, 9.0]), &matrix(&[1.0, 1.0, 2.0, NAN, 3.0, 1.0]));
    let dots = || Call::reduce_pair(Op::Dot, x, y, &rows()).skip_nan();
    assert_eq!(values(dots().run()), [[11.0, 21.0]]);
    assert_eq!(values(dots().mask(&[true, true, false]).run()), [[1.0, 12.0]]);
    let table = Call::reduce_all_pairs(Op::Dot, x, y, &rows()).skip_nan();
    assert_eq!(values(table.run()), [[11.0, 5.0, 24.0, 21.0]]);
    assert_eq!(values(table.smallest(1)), [[5.0, 21.0], [1.0, 1.0]]);
}

#[test]
fn an_accumulator_takes_chunks_masks_and_others_like_it() {
    let (x, columns) = (&matrix(&[1.0, NAN, 5.0, 2.0, 4.0, 9.0]), &options().axes(&[0]));
    let ops = &[Op::Count, Op::MinMax];
    let mut early = Accumulator::<Reduce, _>::skipping_nan(ops, DType::F32, columns).unwrap();
    let mut late = early.clone();
    (0..3).for_each(|_| early.update(x).unwrap());
    late.update_masked(&matrix(&[-1f32; 6]), &[true, false, false]).unwrap();
    early.merge(&late).unwrap();
    let expected = [[8.0, 3.0, 6.0], [-1.0, 4.0, 5.0], [2.0, 4.0, 9.0]];

    let plain = Accumulator::<Reduce, _>::new(ops, DType::F32, columns).unwrap();
    let errors = [
        (early.merge(&plain), "of [Count, MinMax] into one of SkipNan([Count, MinMax])"),
        (early.update(&matrix(&[1i32; 6])), "type f32, but found i32"),
        (Accumulator::<Reduce, _>::new(&[], DType::F32, columns).map(drop), "was given 0"),
        (
            Accumulator::<ReducePair, _>::new(&[Op::Dot; 2], DType::F32, columns).map(drop),
            "was given 2",
        ),
    ];
    for (outcome, expected) in errors {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(values(early.finish()), expected);

    let whole = &matrix(&[1i32, 2, 3, 4, 5, 6]);
    let mut dots = Accumulator::new(&[Op::Dot], DType::I32, &rows()).unwrap();
    dots.update_pair(whole, whole).unwrap();
    dots.update_pair_masked(whole, whole, &[true, false, false]).unwrap();
    assert_eq!(values(dots.finish()), [[15.0, 93.0]]);
}
