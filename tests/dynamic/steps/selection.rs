//! Quantiles in each family, and the steps of `select`.

use lanefold::dynamic::{self, Accumulator, Call, DType, DynView, Op, family};
use lanefold::{Groups, Slices, View, Windows};

use super::{NAN, matrix, options, rows};
use crate::values::numbers;

#[test]
fn a_quantile_runs_in_each_family_with_its_steps() {
    let (x, all) = (&matrix(&[1.0, NAN, 5.0, 2.0, 4.0, 9.0]), &options());
    let quartile = Call::reduce(Op::Quantile { q: 0.25 }, x, &rows()).skip_nan();
    assert_eq!(numbers(quartile.run())[0].1, [2.0, 3.0]);
    assert_eq!(numbers(quartile.mask(&[false, true, true]).run())[0].1, [5.0, 5.25]);
    let bags =
        Call::reduce_slices(Op::Median, x, 1, Slices::offsets(&[0, 2, 3]), all).take(&[2, 0, 0]);
    assert_eq!(numbers(bags.run())[0].1, [3.0, 1.0, 5.5, 2.0]);
    let groups = Call::reduce_groups(Op::Median, x, 0, Groups::labels(&[0, 0], 1), all).skip_nan();
    assert_eq!(numbers(groups.cast(DType::I32).run())[0].1, [1.0, 4.0, 7.0]);
    let windows =
        Call::reduce_windows(Op::Median, x, 1, Windows::full(2), all).skip_nan().min_count(2);
    let found = &numbers(windows.run())[0].1;
    assert!(found[..2].iter().all(|it| it.is_nan()) && found[2..] == [3.0, 6.5], "{found:?}");
}

#[test]
fn select_takes_a_mask_a_conversion_and_a_cast() {
    let x = &matrix(&[1.5, NAN, 5.0, 2.5, 4.0, 9.0]);
    let call = dynamic::select(x, &rows()).mask(&[true, true, false]).skip_nan();
    assert_eq!(numbers(call.smallest(2))[1].1, [0.0, u64::MAX as f64, 0.0, 1.0]);
    assert_eq!(numbers(call.cast(DType::I32).quantiles(&[0.5]))[0].1, [1.0, 3.0]);
    assert_eq!(
        numbers(dynamic::select(x, &rows()).converted(DType::I32).quantiles(&[0.25]))[0].1,
        [0.5, 3.0]
    );
}

#[test]
fn where_a_quantile_cannot_work_the_error_says_so() {
    let (x, whole, all) = (&matrix(&[1f32; 6]), &matrix(&[1i32; 6]), &options());
    let (flags, both) =
        (&DynView::from(View::new(&[true], &[1]).unwrap()), Slices::offsets(&[0, 2]));
    let in_tuple = "a tuple or an Accumulator does not take Median, but takes Sum,";
    for (error, expected) in [
        (
            Call::scan(Op::Median, x, 0, all).run().err(),
            "scan does not take Median, but takes Sum,",
        ),
        (Call::reduce(Op::Sum, x, all).and(Op::Median).run().err(), in_tuple),
        (Call::reduce(Op::Median, x, all).and(Op::Sum).run().err(), in_tuple),
        (Accumulator::<family::Reduce, _>::new(&[Op::Median], DType::F32, all).err(), in_tuple),
        (Call::reduce(Op::Quantile { q: 2.0 }, x, all).run().err(), "Quantile needs `0 <= q <= 1`"),
        (
            Call::reduce(Op::Median, whole, all).skip_nan().run().err(),
            "reduce by Median does not take i32",
        ),
        (
            Call::reduce_slices(Op::Median, x, 0, both, all).weights(x).run().err(),
            "any op but a Sum",
        ),
        (
            Call::reduce_slices(Op::Median, x, 0, both, &rows()).run().err(),
            "reduce_slices does not take the option axes",
        ),
        (
            dynamic::select(flags, all).largest(1).err(),
            "select by largest does not take bool, but takes",
        ),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
