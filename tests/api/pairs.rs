//! Reductions of two inputs along axes.

use lanefold::{Error, View, ViewMut, op, reduce_pair};

#[test]
fn either_input_broadcasts() {
    let (column, row) = (View::new(&[1f32, 2.0], &[2, 1]).unwrap(), [10.0, 20.0, 30.0]);
    let each = reduce_pair(op::Euclidean, &column, &row).axes(&[]).run().unwrap();
    assert_eq!(
        (each.shape(), each.as_slice()),
        (&[2, 3][..], &[9.0, 19.0, 29.0, 8.0, 18.0, 28.0][..])
    );
    let kept = reduce_pair(op::Dot, &row, &column).axis(-1).keep_dims().cast::<u8>().run().unwrap();
    assert_eq!((kept.shape(), kept.as_slice()), (&[2, 1][..], &[60, 120][..]));
}

#[test]
fn shapes_that_do_not_fit_are_named_and_nothing_is_written() {
    let [x, y] = [[2, 3], [3, 2]].map(|shape| View::new(&[1f32; 6], &shape).unwrap());
    let (call, mut output) = (reduce_pair(op::Dot, &x, &y), [7.0]);
    let message = "shapes [2, 3] and [3, 2] do not broadcast together: they differ on axis -1";
    let error = call.run_into(&mut ViewMut::new(&mut output, &[]).unwrap()).unwrap_err();
    assert_eq!((error.to_string().as_str(), output), (message, [7.0]));
    assert!(call.to_string().ends_with(message));
    assert!(matches!(
        reduce_pair(op::Dot, &x, &x).axis(2).run(),
        Err(Error::AxisOutOfRange { rank: 2, .. })
    ));
    assert!(matches!(reduce_pair(op::Dot, &x, &x).axis(0).scalar(), Err(Error::NotScalar { .. })));
}

#[test]
fn slices_must_have_one_length() {
    assert_eq!(
        lanefold::dot(&[1f32, 2.0], &[1.0]).unwrap_err().to_string(),
        "shapes [2] and [1] must have the same length on the reduced axis 0"
    );
    assert_eq!(lanefold::dot(&[0f32; 0], &[]), Ok(0.0));
}

#[test]
fn a_broadcast_that_overflows_is_refused() {
    let half = 1 << (usize::BITS / 2);
    let [x, y] =
        [[half, 1], [1, half]].map(|shape| View::strided(&[1f32], &shape, &[0, 0], 0).unwrap());
    assert!(matches!(reduce_pair(op::Dot, &x, &y).scalar(), Err(Error::SizeOverflow { .. })));
}

#[test]
fn nothing_to_reduce_gives_the_ops_own_result_or_the_callers() {
    let none = View::new(&[0f32; 0], &[2, 0]).unwrap();
    let distances = || reduce_pair(op::Euclidean, &none, &[1.0]).axis(1);
    assert_eq!(distances().run().unwrap().as_slice(), [0.0; 2]);
    assert_eq!(distances().if_empty(-1.0).run().unwrap().as_slice(), [-1.0; 2]);
}

#[test]
fn the_plan_says_which_input_is_copied() {
    let data = vec![0f32; 300 * 3];
    let points = View::new(&data, &[300, 3]).unwrap();
    let plans = [
        reduce_pair(op::Euclidean, &points, &points).axis(1).to_string(),
        reduce_pair(op::Euclidean, &data[..3], &points).axis(1).to_string(),
    ];
    assert!(plans.iter().all(|plan| plan.contains("short rows")), "{plans:?}");
    assert!(!plans[0].contains("staged") && plans[1].contains("staged:  x\n"), "{plans:?}");
}
