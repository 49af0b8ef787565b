//! Results as arrays and as inputs, and code that is generic over the element type.

use lanefold::{Array, Error, Real, View, broadcast, op, reduce, reduce_pair};

/// One op of each kind and of each form of result.
fn summary<T: Real>(x: &View<'_, T>) -> Result<(Array<T>, [f64; 3], usize), Error> {
    let centred = broadcast(op::Sub, x, &reduce(op::Mean, x).axis(-1).keep_dims().run()?).run()?;
    let (low, high) = reduce(op::MinMax, &centred).scalar()?;
    let squares: T = reduce_pair(op::Dot, &centred, &centred).scalar()?;
    let above = broadcast(op::Less, &[T::from(1.0)], &centred).run()?;
    // The bound must not capture calls on other types.
    let count: T = reduce(op::Sum, &above).cast::<T>().scalar()?;
    let numbers = [(high - low).into(), squares.into(), count.into()];
    Ok((centred, numbers, reduce(op::SkipNan(op::ArgMax), x).scalar()?))
}

#[test]
fn the_bound_real_is_enough_for_both_floats() {
    let single = summary(&View::new(&[1.0f32, 3.0, 8.0, 2.0], &[2, 2]).unwrap()).unwrap();
    assert_eq!(
        (single.0.as_slice(), single.1, single.2),
        (&[-1.0, 1.0, 3.0, -3.0][..], [6.0, 20.0, 1.0], 2)
    );
    let double = summary(&View::new(&[1.0f64, 3.0, 8.0, 2.0], &[2, 2]).unwrap()).unwrap();
    assert_eq!(
        (double.0.as_slice(), double.1, double.2),
        (&[-1.0, 1.0, 3.0, -3.0][..], [6.0, 20.0, 1.0], 2)
    );
}

#[test]
fn indices_are_inputs() {
    let scores = View::new(&[1.0f32, 9.0, 2.0, 0.0, 1.0, 7.0, 3.0, 8.0, 1.0], &[3, 3]).unwrap();
    let predicted: Array<usize> = reduce(op::ArgMax, &scores).axis(1).run().unwrap();
    assert_eq!(reduce(op::Max, &predicted).scalar(), Ok(2usize));
    assert_eq!(lanefold::sum(predicted.as_slice()), 4u64);
    assert_eq!(
        broadcast(op::Less, &predicted, &[2u8, 2, 1]).run().unwrap().as_slice(),
        [true, false, false]
    );
    assert_eq!(broadcast(op::Sub, &predicted, 1).run().unwrap().as_slice(), [0usize, 1, 0]);
    assert_eq!(lanefold::max(&[usize::MAX, 0]), Ok(usize::MAX));
}

fn table() -> Array<f32> {
    broadcast(op::Sub, &View::new(&[4.0f32, 40.0], &[2, 1]).unwrap(), &[3.0f32, 2.0, 1.0])
        .run()
        .unwrap()
}

#[test]
fn arrays_are_indexed_and_iterated_in_row_major_order() {
    let mut table = table();
    assert_eq!((table[[0, 2]], table[&[1, 0][..]]), (3.0, 37.0));
    table[[1, 1]] = -1.0;
    assert!(table.iter().eq(&[1.0, 2.0, 3.0, 37.0, -1.0, 39.0]));
    assert_eq!(
        [table.get(&[2, 0]), table.get(&[0, 3]), table.get(&[0]), table.get(&[usize::MAX; 2])],
        [None; 4]
    );
    assert!(matches!(table.clone().reshape(&[4]), Err(Error::ReshapeSize { .. })));
    let line = table.reshape(&[6]).unwrap();
    assert_eq!((line[3], line.into_iter().sum::<f32>()), (37.0, 81.0));
}

#[test]
#[should_panic = "index [0, 3] is not in an array of shape [2, 3]"]
fn an_index_past_one_axis_does_not_run_on_into_the_next() {
    _ = table()[[0, 3]];
}
