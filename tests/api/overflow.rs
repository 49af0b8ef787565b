//! What each call does with an integer total that does not fit. Which totals those are is tested in `kernels`.

use lanefold::op::{Dot, Prod, Sum, Wrapping};
use lanefold::{
    Accumulator, Error, Slices, View, ViewMut, reduce, reduce_all_pairs, reduce_slices,
};

const T: i64 = 1_800_000_000_000_000_000;

#[track_caller]
fn assert_overflows<R: std::fmt::Debug>(outcome: Result<R, Error>) {
    assert!(matches!(outcome, Err(Error::Overflow { .. })), "{outcome:?}");
}

#[test]
fn the_error_names_the_op_and_the_way_out() {
    let message = "a result of Sum overflows i64: `op::Wrapping(op::Sum)` gives it modulo 2^64";
    assert_eq!(reduce(Sum, &[T; 6]).scalar().unwrap_err().to_string(), message);
    let panic = std::panic::catch_unwind(|| lanefold::sum(&[T; 6])).unwrap_err();
    assert_eq!(panic.downcast_ref::<String>().unwrap(), message);
    assert_eq!(reduce(Wrapping(Sum), &[T; 6]).scalar(), Ok(T.wrapping_mul(6)));
    assert_eq!(reduce(Wrapping(Sum), &[0.5f32; 6]).scalar(), Ok(3.0));
    assert_overflows(lanefold::dot(&[1_800_000_000i32; 3], &[1_800_000_000; 3]));
    assert!(std::panic::catch_unwind(|| lanefold::prod(&[2i8; 63])).is_err());
}

#[test]
fn only_a_returned_result_overflows_and_before_any_cast() {
    assert_overflows(reduce(Sum, &[T; 6]).cast::<f64>().scalar());
    let mask = [true, true, false, true, true, true];
    assert_eq!(reduce(Sum, &[T; 6]).mask(&mask).scalar(), Ok(5 * T));
    assert_overflows(reduce(Sum, &[T; 6]).mask(&[true]).if_empty(0).scalar());
    let halves = reduce_slices(Sum, &[T; 6], 0, Slices::offsets(&[0, 3, 6])).run();
    assert_eq!(halves.unwrap().as_slice(), [3 * T; 2]);
    assert_eq!(reduce(Prod, &[2i8; 70]).axes(&[]).run().unwrap().as_slice(), [2; 70]);
}

#[test]
fn an_overflow_leaves_what_is_accumulated_into_unchanged() {
    let mut data = vec![1; 2 * 5000];
    data[2 * 4000..][..2].fill(i64::MAX);
    let (x, mut held) = (View::new(&data, &[5000, 2]).unwrap(), vec![7; 5000]);
    assert_overflows(reduce(Sum, &x).axis(1).accumulate_into(&mut held));
    let offsets = Vec::from_iter((0..=5000).map(|slice| 2 * slice));
    assert_overflows(
        reduce_slices(Sum, &data, 0, Slices::offsets(&offsets)).accumulate_into(&mut held),
    );
    assert_eq!(held, [7; 5000]);

    let mut total = [i64::MAX];
    reduce(Sum, &[1i64, 1]).accumulate_into(&mut ViewMut::new(&mut total, &[]).unwrap()).unwrap();
    assert_eq!(total, [i64::MIN + 1]);
}

#[test]
fn an_accumulator_overflows_only_as_it_finishes() {
    let mut sum = Accumulator::new(Sum);
    sum.update(&[T; 6]).and(sum.update(&[T; 20])).unwrap();
    assert_overflows(sum.scalar());
    sum.update(&[-T; 25]).unwrap();
    assert_eq!(sum.scalar(), Ok(T));

    let mut product = Accumulator::new(Prod);
    product.update(&[2i8; 62]).and(product.update(&[2])).unwrap();
    assert_overflows(product.scalar());
    product.update(&[-1]).unwrap();
    assert_eq!(product.scalar(), Ok(i64::MIN));
    product.update(&[100; 500]).and(product.update(&[0])).unwrap();
    assert_eq!(product.scalar(), Ok(0));
}

#[test]
fn an_accumulator_of_narrow_integers_overflows_too() {
    let mut sum = Accumulator::new(Sum);
    sum.update(&[u8::MAX; 3]).unwrap();
    // Each merge with itself doubles the total, and 765·2⁵⁴ is the last that fits.
    for doublings in (1..=55).take_while(|&it| it + 2 < usize::BITS) {
        sum.merge(sum.clone()).unwrap();
        assert_eq!(sum.scalar().ok(), 765u64.checked_mul(1 << doublings));
    }
}

#[test]
fn the_nearest_are_not_ranked_by_a_total_that_wrapped() {
    let data = [1_800_000_000i32; 30];
    for rows in [1, 10] {
        let (x, y) = (
            View::new(&data[..3 * rows], &[rows, 3]).unwrap(),
            View::new(&data, &[10, 3]).unwrap(),
        );
        assert_overflows(reduce_all_pairs(Dot, &x, &y).largest(1));
        assert_overflows(
            reduce_all_pairs(Dot, &x, &y)
                .run_into(&mut ViewMut::new(&mut vec![0; 10 * rows], &[rows, 10]).unwrap()),
        );
    }
}

#[test]
fn the_nearest_fail_only_for_a_result_that_they_return() {
    // Twice these are: too low, the lowest that fits, 6, 2, and then 0.
    let column = [i64::MIN, i64::MIN / 2, 3, 1, 0, 0, 0, 0];
    let y = View::new(&column, &[8, 1]).unwrap();
    // Five rows are folded on a grid, and one is not.
    for rows in [1, 5] {
        let (twos, minus_ones) = (vec![2; rows], vec![-1; rows]);
        let x = View::new(&twos, &[rows, 1]).unwrap();
        let (values, indices) = reduce_all_pairs(Dot, &x, &y).largest(7).unwrap();
        assert_eq!(values.as_slice(), [6, 2, 0, 0, 0, 0, i64::MIN].repeat(rows));
        assert_eq!(indices.as_slice(), [2, 3, 4, 5, 6, 7, 1].repeat(rows));
        assert_overflows(reduce_all_pairs(Dot, &x, &y).largest(8));
        assert_overflows(reduce_all_pairs(Dot, &x, &y).smallest(1));

        let x = View::new(&minus_ones, &[rows, 1]).unwrap();
        let (values, indices) = reduce_all_pairs(Dot, &x, &y).smallest(2).unwrap();
        assert_eq!(values.as_slice(), [-3, -1].repeat(rows));
        assert_eq!(indices.as_slice(), [2, 3].repeat(rows));
        assert_overflows(reduce_all_pairs(Dot, &x, &y).largest(1));
    }
    // The products of narrower integers are summed by another fold.
    let (x, y) = ([i32::MIN; 3], [[i32::MIN; 3], [-1; 3]].concat());
    let y = View::new(&y, &[2, 3]).unwrap();
    let (values, indices) = reduce_all_pairs(Dot, &x, &y).smallest(1).unwrap();
    assert_eq!((values.as_slice(), indices.as_slice()), (&[3 << 31][..], &[1][..]));
}
