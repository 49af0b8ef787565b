//! Inputs that are cast as they are read. Each call is compared with the same call on a cast copy.

use lanefold::half::f16;
use lanefold::num_complex::Complex;
use lanefold::{
    Accumulator, Input, Slices, View, broadcast, broadcast_in_place, op, reduce, reduce_all_pairs,
    reduce_pair, reduce_slices,
};

use crate::noise;

const LEN: usize = 600_000;

/// Half floats, and the same values as `f32`.
fn data() -> (Vec<f16>, Vec<f32>) {
    let halves = Vec::from_iter(noise(LEN).into_iter().map(f16::from_f32));
    let singles = halves.iter().map(|it| it.to_f32()).collect();
    (halves, singles)
}

/// Matrices for every loop shape, and one that is large enough to share.
fn matrices<T>(data: &[T]) -> Vec<View<'_, T>> {
    let layouts: [([usize; 2], [isize; 2], usize); 9] = [
        ([8, 8], [8, 1], 0),
        ([3000, 3], [3, 1], 5),
        ([70, 300], [300, 1], 0),
        ([70, 300], [1, 70], 0),
        ([70, 300], [400, -1], 299),
        ([9, 700], [2100, 3], 0),
        ([20, 20], [1001, 7], 0),
        ([40, 50], [0, 1], 0),
        ([30, LEN / 30], [LEN as isize / 30, 1], 0),
    ];
    layouts
        .map(|(shape, strides, offset)| View::strided(data, &shape, &strides, offset).unwrap())
        .into()
}

fn each_matrix(check: impl Fn(&View<'_, f16>, &View<'_, f32>)) {
    let (halves, singles) = data();
    matrices(&halves)
        .iter()
        .zip(&matrices(&singles))
        .for_each(|(half, single)| check(half, single));
}

#[test]
fn reductions_give_the_bits_of_a_cast_copy() {
    each_matrix(|half, single| {
        let x = &half.converted::<f32>();
        let mask = broadcast(op::Less, single, 0.5).run().unwrap();
        for axes in [&[0][..], &[1], &[0, 1], &[]] {
            macro_rules! compare {
                ($($op:expr => $($step:ident($value:expr))?),*) => {$(
                    let [ours, copy] = [reduce($op, x), reduce($op, single)];
                    let [ours, copy] = [ours, copy].map(|it| it.axes(axes)$(.$step($value))?.run());
                    assert!(ours.unwrap() == copy.unwrap(), "{:?} of {single:?} over {axes:?}", $op);
                )*};
            }
            compare!(op::Sum =>, op::ArgMax =>, op::Var { ddof: 0 } =>, op::Sum => mask(&mask));
        }
    });
}

#[test]
fn pairs_and_broadcasts_take_it_on_either_side() {
    each_matrix(|half, single| {
        let half_row = half.slice_axis(0, ..1, 1).unwrap();
        let (x, half_row, row) = (
            &half.converted::<f32>(),
            &half_row.converted::<f32>(),
            &single.slice_axis(0, ..1, 1).unwrap(),
        );
        let dots = reduce_pair(op::Dot, single, row).axis(1).run().unwrap();
        assert!(reduce_pair(op::Dot, x, row).axis(1).run().unwrap() == dots, "{single:?}");
        assert!(
            reduce_pair(op::Dot, half_row, single).axis(1).run().unwrap() == dots,
            "{single:?}"
        );

        let gaps = broadcast(op::Sub, single, row).run().unwrap();
        assert!(broadcast(op::Sub, x, half_row).run().unwrap() == gaps, "{single:?}");
        let mut copy = broadcast(op::Sub, x, 0.0).run().unwrap();
        broadcast_in_place(op::Sub, &mut copy, half_row).run().unwrap();
        assert!(copy == gaps, "{single:?}");

        let few = &single.slice_axis(0, ..6, 1).unwrap();
        let table = reduce_all_pairs(op::Euclidean, few, single).run().unwrap();
        assert!(reduce_all_pairs(op::Euclidean, few, x).run().unwrap() == table, "{single:?}");
    });
}

#[test]
fn slices_and_accumulators_take_it() {
    each_matrix(|half, single| {
        let x = &half.converted::<f32>();
        let ranges =
            Vec::from_iter((0..80).map(|at| [at * 7 % 31, at * 7 % 31 + at % 9]).chain([[1, LEN]]));
        for axis in [0, 1] {
            let peaks =
                reduce_slices(op::Max, single, axis, Slices::ranges(&ranges)).run().unwrap();
            assert!(
                reduce_slices(op::Max, x, axis, Slices::ranges(&ranges)).run().unwrap() == peaks
            );
        }
        let mut sums = Accumulator::new(op::Sum).axis(0);
        sums.update(x).unwrap();
        assert!(sums.finish().unwrap() == reduce(op::Sum, single).axis(0).run().unwrap());
    });
}

#[test]
fn elements_are_cast_as_as_does() {
    let floats = [-1.5f32, 2.9, 300.0, f32::NAN];
    assert_eq!(crate::elements(&floats.converted::<u8>()), [0, 2, 255, 0]);
    assert_eq!(
        crate::elements(&floats.converted::<u8>().converted::<f32>()),
        [0.0, 2.0, 255.0, 0.0]
    );
    assert_eq!(crate::elements(&[true, false].converted::<f32>()), [1.0, 0.0]);
    assert_eq!(crate::elements(&[257usize].converted::<u8>()), [1]);
    let complex = vec![Complex::new(1.5f64, -2.0); 100];
    assert_eq!(
        reduce(op::Sum, &complex.converted::<Complex<f32>>()).scalar(),
        Ok(Complex::new(150.0, -200.0))
    );
}

#[test]
fn a_result_that_needs_a_retry_is_read_again_through_the_cast() {
    let large = vec![f64::from(f32::MAX); 5000];
    assert_eq!(reduce(op::Mean, &large.converted::<f32>()).scalar(), Ok(f32::MAX));
}
