//! The shape of a result, and the ways to receive it.

use lanefold::num_complex::Complex;
use lanefold::{Accumulate, Cast, Element, Reduction, View, ViewMut, op, reduce};

use crate::{elements, noise};

#[test]
fn reduced_axes_are_dropped_unless_they_are_kept() {
    let x = View::new(&[0f32; 24], &[2, 3, 4]).unwrap();
    let cases: [(&[isize], &[usize], [usize; 3]); 4] = [
        (&[], &[2, 3, 4], [2, 3, 4]),
        (&[-2], &[2, 4], [2, 1, 4]),
        (&[2, 0], &[3], [1, 3, 1]),
        (&[0, 1, 2], &[], [1, 1, 1]),
    ];
    for (axes, dropped, kept) in cases {
        assert_eq!(reduce(op::Sum, &x).axes(axes).run().unwrap().shape(), dropped);
        assert_eq!(reduce(op::Sum, &x).axes(axes).keep_dims().run().unwrap().shape(), kept);
    }
    assert!(reduce(op::Sum, &x).run().unwrap().shape().is_empty());
    assert_eq!(reduce(op::Mean, &View::new(&[2.5f32], &[]).unwrap()).scalar(), Ok(2.5));
}

#[test]
fn if_empty_is_the_result_only_where_there_is_nothing_to_reduce() {
    let empty = View::<f32>::new(&[], &[0, 2]).unwrap();
    assert_eq!(reduce(op::Sum, &empty).axis(0).if_empty(7.0).run().unwrap().as_slice(), [7.0; 2]);
    assert_eq!(reduce(op::ArgMin, &empty).if_empty(9).scalar(), Ok(9));
    assert_eq!(reduce(op::Max, &empty).if_empty(2.5).cast::<u8>().scalar(), Ok(2));
    assert_eq!(reduce(op::Max, &empty).cast::<u8>().if_empty(3).scalar(), Ok(3));
    assert_eq!(reduce(op::Max, &[-1f32]).if_empty(7.0).scalar(), Ok(-1.0));

    let mut buffer = [1.0; 3];
    let mut ends = ViewMut::strided(&mut buffer, &[2], &[-2], 2).unwrap();
    reduce(op::Sum, &empty).axis(0).if_empty(7.0).run_into(&mut ends).unwrap();
    reduce(op::Prod, &empty).axis(0).if_empty(2.0).accumulate_into(&mut ends).unwrap();
    reduce(op::Sum, &empty).axis(0).accumulate_into(&mut ends).unwrap();
    assert_eq!(buffer, [14.0, 1.0, 14.0]);
}

/// Small and threaded, for rows, short rows, columns and narrow columns.
const SHAPES: [([usize; 3], isize); 8] = [
    ([3, 5, 100], 2),
    ([3, 5, 7], 2),
    ([3, 7, 5], 1),
    ([2, 300, 3], 1),
    ([30, 50, 1000], 2),
    ([700, 500, 3], 2),
    ([30, 50, 1000], 0),
    ([2, 300_000, 3], 1),
];

#[test]
fn any_output_gets_the_same_bits_and_keeps_its_gaps() {
    const GAP: f32 = -1e30;
    for (shape, axis) in SHAPES {
        let data = noise(shape.iter().product());
        let x = View::new(&data, &shape).unwrap().slice_axis(0, .., -1).unwrap();
        for x in [View::new(&data, &shape).unwrap(), x] {
            let expected = reduce(op::Sum, &x).axis(axis).serial().run().unwrap();
            let [rows, columns] = [0, 1].map(|axis| expected.shape()[axis] as isize);
            let layouts = [
                ([columns, 1], 5),
                ([1, rows], 0),
                ([columns + 1, 1], 0),
                ([-2 * columns, -2], 2 * rows * columns),
            ];
            for (strides, offset) in layouts {
                let mut buffer = vec![GAP; (2 * rows * columns + 5) as usize];
                let mut output =
                    ViewMut::strided(&mut buffer, expected.shape(), &strides, offset as usize)
                        .unwrap();
                reduce(op::Sum, &x).axis(axis).run_into(&mut output).unwrap();
                assert!(elements(&output) == expected.as_slice(), "{shape:?} to {strides:?}");

                let mut output = output.insert_axis(axis).unwrap();
                reduce(op::Sum, &x).axis(axis).keep_dims().accumulate_into(&mut output).unwrap();
                let doubled = expected.as_slice().iter().map(|sum| 2.0 * sum);
                assert!(doubled.eq(elements(&output)), "{shape:?} to {strides:?}");
                let written = buffer.iter().filter(|&&value| value != GAP).count();
                assert_eq!(written, expected.as_slice().len());
            }
        }
    }
}

#[test]
fn accumulating_follows_the_rules_of_the_op() {
    macro_rules! accumulated {
        ($call:expr, $held:expr) => {{
            let mut held = [$held];
            $call.accumulate_into(&mut ViewMut::new(&mut held, &[]).unwrap()).unwrap();
            held[0]
        }};
    }
    assert_eq!(accumulated!(reduce(op::Sum, &[1u8, 2]), u64::MAX), 2);
    assert_eq!(accumulated!(reduce(op::Sum, &[200u8, 50]).cast::<u8>(), 10), 4);
    assert_eq!(accumulated!(reduce(op::Sum, &[1f32]).cast::<f64>(), 1e15), 1e15 + 1.0);
    assert_eq!(accumulated!(reduce(op::Prod, &[2i8, -3]), 7), -42);
    assert!(accumulated!(reduce(op::Max, &[1f32]), f32::NAN).is_nan());
    assert!(accumulated!(reduce(op::Min, &[f32::NAN]), 1.0).is_nan());
    assert!(accumulated!(reduce(op::Min, &[-0f32]), 0.0).is_sign_negative());
    assert!(accumulated!(reduce(op::Max, &[0f32]), -0.0).is_sign_positive());
    assert!(!accumulated!(reduce(op::Min, &[true]), false));
}

#[test]
fn truths_bits_and_complex_numbers_accumulate() {
    fn onto<O: Accumulate + Reduction<T, Output = T>, T: Element + Cast<T>>(
        op: O,
        held: T,
        new: &[T],
    ) -> T {
        let mut held = [held];
        reduce(op, new).accumulate_into(&mut ViewMut::new(&mut held, &[]).unwrap()).unwrap();
        held[0]
    }
    assert!(
        onto(op::Any, true, &[false])
            && onto(op::Any, false, &[true])
            && !onto(op::Any, false, &[])
    );
    assert!(
        !onto(op::All, false, &[true])
            && !onto(op::All, true, &[false])
            && onto(op::All, true, &[])
    );
    assert_eq!(
        [onto(op::BitAnd, -4i8, &[6]), onto(op::BitOr, -4, &[6]), onto(op::BitXor, -4, &[6])],
        [4, -2, -6]
    );
    assert_eq!(onto(op::Sum, Complex::new(1f32, 2.0), &[Complex::I]), Complex::new(1.0, 3.0));
}

#[test]
fn an_array_has_rows_even_where_it_has_no_elements_or_no_axes() {
    let lengths = |shape: &[usize]| {
        let x = View::new(&[1.0f32], &[]).unwrap().broadcast_to(shape).unwrap();
        Vec::from_iter(reduce(op::Sum, &x).axes(&[]).run().unwrap().rows().map(<[_]>::len))
    };
    assert_eq!(lengths(&[2, 2, 3]), [3; 4]);
    assert_eq!(lengths(&[2, 0]), [0; 2]);
    assert_eq!(lengths(&[0, 2]), []);
    assert_eq!(lengths(&[]), [1]);
}
