//! ndarray's arrays as inputs, masks and outputs.

use lanefold::{Accumulator, Error, NdarrayExt, Slices, broadcast, broadcast_in_place, op};
use lanefold::{reduce, reduce_all_pairs, reduce_pair, reduce_slices};
use ndarray::{ArcArray, Array, Array2, Array3, ArrayD, Axis, IxDyn, array, s};

/// Small whole numbers, whose sums are exact in any order.
fn cube() -> Array3<f32> {
    Array::from_shape_fn((7, 40, 70), |(i, j, k)| ((i * 31 + j * j + k * 7) % 17) as f32)
}

#[test]
fn any_view_is_an_input() {
    let (cube, row) = (cube(), array![1f32, 2.0, 3.0]);
    let views = [
        cube.view(),
        cube.view().reversed_axes(),
        cube.slice(s![..;-1, 3..;2, ..;-3]),
        cube.slice(s![2..3, ..;-1, 1..69]),
        cube.slice(s![.., 5..5, ..]),
        row.broadcast((4, 5, 3)).unwrap(),
    ];
    for view in views {
        assert_eq!(view.reduce_all(op::Sum), Ok(view.sum()));
        for axis in 0..3 {
            assert_eq!(
                view.reduce_axes(op::Sum, &[axis as isize]),
                Ok(view.sum_axis(Axis(axis)).into_dyn())
            );
            let squares = (&view * &view).sum_axis(Axis(axis)).into_dyn();
            assert_eq!(view.reduce_with(op::Dot, &view, &[axis as isize]), Ok(squares));
        }
        assert_eq!(view.elementwise_with(op::Sub, 1.0), Ok((&view - 1.0).into_dyn()));
        let matrix = view.index_axis(Axis(0), 0);
        assert_eq!(matrix.all_pairs_with(op::Dot, &matrix), Ok(matrix.dot(&matrix.t()).into_dyn()));
    }
}

#[test]
fn a_view_with_gaps_is_a_mask() {
    let (cube, flags) = (cube(), Array::from_shape_fn((40, 140), |(j, k)| (j + k * k) % 3 == 0));
    let mask = flags.slice(s![..;-1, ..;2]);
    let expected = (&cube * &mask.mapv(f32::from)).sum_axis(Axis(1)).into_dyn();
    assert_eq!(reduce(op::Sum, &cube).axis(1).mask(&mask).run().unwrap().into_ndarray(), expected);
}

#[test]
fn interleaved_views_are_read_and_written_at_once() {
    let mut both =
        Array2::from_shape_fn((300, 200), |(row, column)| (row + column % 2 * 1000) as f32);
    let source = both.slice(s![.., ..;2]).to_owned();
    let (even, mut odd) = both.multi_slice_mut((s![.., ..;2], s![.., 1..;2]));
    broadcast(op::Sub, &even, 1.0).run_into(&mut odd).unwrap();
    assert_eq!(odd, &source - 1.0);
    broadcast_in_place(op::Sub, &mut odd, &even).run().unwrap();
    assert!(odd.iter().all(|&it| it == -1.0));
    reduce(op::Sum, &even).axis(1).accumulate_into(&mut odd.column_mut(3)).unwrap();
    assert_eq!(odd.column(3), source.sum_axis(Axis(1)) - 1.0);
    reduce(op::Sum, &even.slice(s![.., ..0]))
        .axis(1)
        .run_into(&mut odd.slice_mut(s![..;-1, 0]))
        .unwrap();
    assert!(odd.column(0).iter().all(|&it| it == 0.0));
    let some = even.slice(s![..100, ..]);
    reduce_all_pairs(op::Dot, &even, &some).run_into(&mut odd).unwrap();
    assert_eq!(odd[[2, 3]], 600.0);
    assert_eq!(even, source);
}

#[test]
fn a_shared_output_gets_data_of_its_own() {
    let shared = ArcArray::from_elem(4, 7f32);
    let mut output = shared.clone().slice_move(s![..;-2]);
    reduce(op::Sum, &array![[1f32, 2.0], [3.0, 4.0]]).axis(1).run_into(&mut output).unwrap();
    assert_eq!((output.to_vec(), shared.to_vec()), (vec![3.0, 7.0], vec![7.0; 4]));
}

#[test]
fn a_result_is_not_copied() {
    let sums = reduce(op::Sum, &cube()).axis(0).run().unwrap();
    let address = sums.as_slice().as_ptr();
    assert_eq!(ArrayD::from(sums).as_ptr(), address);
}

#[test]
fn too_many_axes_are_an_error_in_every_family() {
    let (deep, flags) =
        (ArrayD::<f32>::ones(IxDyn(&[1; 40])), ArrayD::from_elem(IxDyn(&[1; 40]), true));
    let errors = [
        reduce(op::Sum, &deep).run().err(),
        reduce(op::Sum, &deep).mask(&[true]).run_into(&mut [0.0]).err(),
        reduce(op::Sum, &deep).axis(35).run().err(),
        reduce_slices(op::Sum, &deep, 35, Slices::offsets(&[0, 1])).run().err(),
        reduce_pair(op::Dot, &deep, &deep).run().err(),
        reduce_pair(op::Dot, &[1f32], &deep).run().err(),
        reduce_all_pairs(op::Dot, &[1f32], &deep).run().err(),
        broadcast(op::Sub, &deep, 1.0).run().err(),
        broadcast_in_place(op::Sub, &mut deep.clone(), 1.0).run().err(),
        Accumulator::new(op::Sum).update(&deep).err(),
    ];
    assert!(
        errors.iter().all(|error| matches!(error, Some(Error::RankTooHigh { rank: 40, .. }))),
        "{errors:?}"
    );
    assert!(matches!(reduce(op::Sum, &[1f32]).mask(&flags).run(), Err(Error::MaskShape { .. })));
    assert!(matches!(
        reduce(op::Sum, &[1f32]).run_into(&mut deep.clone()),
        Err(Error::OutputShape { .. })
    ));
}
