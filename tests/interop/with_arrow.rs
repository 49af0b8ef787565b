//! Arrow's arrays, against its aggregate kernels.

use arrow_arith::aggregate;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int32Type};
use arrow_array::{Array, FixedSizeListArray, Float32Array, Int32Array, LargeListArray, ListArray};
use lanefold::{arrow, op, reduce};

fn noise(index: usize) -> Option<i32> {
    let mixed = (index as u32).wrapping_mul(2_654_435_761);
    (!(mixed >> 8).is_multiple_of(3)).then_some(mixed as i32)
}

#[test]
fn nulls_and_offsets_are_as_in_arrows_kernels() {
    for whole in [
        Int32Array::from_iter((1..3000).map(noise)),
        Int32Array::from_iter_values((1..5000).flat_map(noise)),
    ] {
        for (offset, len) in (0..20).flat_map(|offset| [7, 70, 2900].map(|len| (offset, len))) {
            let array = whole.slice(offset, len);
            assert_eq!(arrow::reduce(op::Sum, &array).cast().scalar().ok(), aggregate::sum(&array));
            assert_eq!(arrow::reduce(op::Max, &array).scalar().ok(), aggregate::max(&array));
        }
    }
}

#[test]
fn the_rules_differ_as_documented() {
    let large = Int32Array::from(vec![i32::MAX, 1]);
    assert_eq!(
        (aggregate::sum(&large), arrow::reduce(op::Sum, &large).scalar()),
        (Some(i32::MIN), Ok(1 << 31))
    );
    let nulls = Int32Array::new_null(3);
    assert_eq!((aggregate::sum(&nulls), arrow::reduce(op::Sum, &nulls).scalar()), (None, Ok(0)));
    assert_eq!(
        (aggregate::max(&nulls), arrow::reduce(op::Max, &nulls).scalar()),
        (None, Ok(i32::MIN))
    );
    assert!(arrow::reduce(op::Max, &nulls.slice(0, 0)).scalar().is_err());
    let with_nan = Float32Array::from(vec![1.0, -f32::NAN]);
    assert_eq!(aggregate::max(&with_nan), Some(1.0));
    assert!(arrow::reduce(op::Max, &with_nan).scalar().unwrap().is_nan());
}

#[test]
fn a_mask_never_brings_the_nulls_back() {
    let array = Int32Array::from(vec![Some(1), Some(2), None]);
    let error = arrow::reduce(op::Sum, &array).mask(&[true; 3]).scalar().unwrap_err();
    assert_eq!(error.to_string(), "this call takes no nulls, but the array has 1");
    assert_eq!(arrow::reduce(op::Sum, &array.slice(0, 2)).mask(&[false, true]).scalar(), Ok(2));
}

#[test]
fn each_list_is_a_slice() {
    let each = || {
        (0..200).map(|list| {
            (list % 7 != 3).then(|| (0..list % 40).map(move |at| noise(100 * list + at)))
        })
    };
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(each()).slice(5, 190);
    let large = LargeListArray::from_iter_primitive::<Int32Type, _, _>(each()).slice(5, 190);
    let expected =
        Vec::from_iter((0..190).map(|list| {
            aggregate::sum(lists.value(list).as_primitive::<Int32Type>()).unwrap_or(0)
        }));
    assert_eq!(
        arrow::reduce_lists::<Int32Type, _>(op::Sum, &lists)
            .unwrap()
            .cast::<i32>()
            .run()
            .unwrap()
            .into_vec(),
        expected
    );
    assert_eq!(
        arrow::reduce_lists::<Int32Type, _>(op::Sum, &large)
            .unwrap()
            .cast::<i32>()
            .run()
            .unwrap()
            .into_vec(),
        expected
    );
    let error = arrow::reduce_lists::<Float32Type, _>(op::Max, &lists).unwrap_err();
    assert_eq!(error.to_string(), "expected elements of type Float32, but found Int32");
}

#[test]
fn lists_of_one_length_are_a_matrix_unless_there_are_nulls() {
    let rows = [None, Some([Some(1), Some(2)]), Some([Some(3), Some(4)]), Some([Some(5), None])];
    let lists = FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(rows, 2);
    let whole = lists.slice(1, 2);
    let sums = reduce(op::Sum, &arrow::matrix::<Int32Type>(&whole).unwrap()).axis(1).run().unwrap();
    assert_eq!((whole.len(), sums.as_slice()), (2, &[3, 7][..]));
    for start in [0, 2] {
        let error = arrow::matrix::<Int32Type>(&lists.slice(start, 2)).unwrap_err();
        assert_eq!(error.to_string(), "this call takes no nulls, but the array has 1");
    }
}
