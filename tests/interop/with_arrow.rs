//! Arrow's arrays, against its aggregate kernels.

use std::sync::Arc;

use arrow_arith::aggregate;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal64Type, Float32Type, Int32Type};
use arrow_array::{
    Array, BooleanArray, Decimal32Array, Decimal64Array, Decimal128Array, FixedSizeListArray,
    Float32Array, Int32Array, Int64Array, LargeListArray, ListArray,
};
use arrow_schema::Field;
use lanefold::{Error, arrow, op, reduce};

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
    let times = Int64Array::from(vec![i64::MAX, 1]);
    assert!(matches!(arrow::reduce(op::Sum, &times).scalar(), Err(Error::Overflow { .. })));
    assert_eq!(arrow::reduce(op::Wrapping(op::Sum), &times).scalar().ok(), aggregate::sum(&times));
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

fn decimals(units: &[Option<i64>], scale: i8) -> Decimal64Array {
    Decimal64Array::from(units.to_vec()).with_precision_and_scale(10, scale).unwrap()
}

#[track_caller]
fn assert_refuses_scale<T>(outcome: Result<T, Error>, expected: i8) {
    let error = outcome.err();
    assert!(
        matches!(error, Some(Error::DecimalScale { scale, .. }) if scale == expected),
        "{error:?}"
    );
}

#[test]
fn a_reduction_of_decimals_with_a_scale_fails_when_it_runs() {
    for units in [&[Some(150), Some(250)][..], &[Some(150), None], &[]] {
        for scale in [2, -3] {
            let prices = decimals(units, scale);
            let mean = || arrow::reduce(op::Mean, &prices);
            assert_refuses_scale(mean().scalar(), scale);
            assert_refuses_scale(mean().axes(&[0]).keep_dims().if_empty(0.0).run(), scale);
            assert_refuses_scale(mean().mask(&[true]).mask(&[true]).cast::<f32>().run(), scale);
            let mut output = [7.0];
            assert_refuses_scale(mean().keep_dims().run_into(&mut output), scale);
            assert_eq!(output, [7.0]);
        }
    }
    let narrow = Decimal32Array::from(vec![150, 250]).with_precision_and_scale(5, 2).unwrap();
    assert_eq!(
        arrow::reduce(op::Max, &narrow).scalar().unwrap_err().to_string(),
        "decimals with a scale of 2 would be read as whole numbers: cast them to floats, or pass \
         the array's own `values()` and scale the result"
    );
    assert_eq!(reduce(op::Max, &narrow.values()[..]).scalar(), Ok(250));
}

#[test]
fn decimals_are_read_only_if_their_scale_is_0() {
    let nested = |scale| {
        let flat = decimals(&[Some(150), Some(250)], scale);
        let field = Arc::new(Field::new_list_field(flat.data_type().clone(), true));
        let rows = FixedSizeListArray::new(field, 2, Arc::new(flat.clone()), None);
        (flat, ListArray::from(rows.clone()), rows)
    };
    let (flat, lists, rows) = nested(2);
    assert_refuses_scale(arrow::values(&flat), 2);
    assert_refuses_scale(arrow::reduce_lists::<Decimal64Type, _>(op::Mean, &lists), 2);
    assert_refuses_scale(arrow::matrix::<Decimal64Type>(&rows), 2);
    let wide = Decimal128Array::from(vec![150]).with_precision_and_scale(30, 2).unwrap();
    assert_refuses_scale(arrow::values(&wide), 2);

    let (flat, lists, rows) = nested(0);
    assert_eq!(arrow::values(&flat), Ok(&[150, 250][..]));
    assert_eq!(arrow::reduce(op::Mean, &flat).scalar(), Ok(200.0));
    assert_eq!(
        arrow::reduce_lists::<Decimal64Type, _>(op::Mean, &lists).unwrap().scalar(),
        Ok(200.0)
    );
    assert_eq!(arrow::matrix::<Decimal64Type>(&rows).unwrap().shape(), [1, 2]);
}

#[test]
fn booleans_are_inputs_and_masks() {
    let flags = BooleanArray::from_iter((1..3000).map(|it| noise(it).map(|it| it % 5 != 0)));
    let numbers = Int32Array::from_iter_values(1..3000);
    for (offset, len) in (0..20).flat_map(|offset| [7, 70, 2900].map(|len| (offset, len))) {
        let (flags, numbers) = (flags.slice(offset, len), numbers.slice(offset, len));
        assert_eq!(arrow::reduce_booleans(op::Sum, &flags).scalar(), Ok(flags.true_count() as u64));
        assert_eq!(
            arrow::reduce_booleans(op::All, &flags).scalar().ok(),
            aggregate::bool_and(&flags)
        );
        let kept = numbers.iter().zip(&flags).filter(|it| it.1 == Some(true));
        let expected = kept.map(|it| i64::from(it.0.unwrap())).sum();
        assert_eq!(arrow::reduce(op::Sum, &numbers).mask(&flags).scalar(), Ok(expected));
    }
    assert!(matches!(arrow::booleans(&flags), Err(Error::Nulls { .. })));
    let plain = BooleanArray::from(vec![true, false, true, true]).slice(1, 3);
    assert_eq!(reduce(op::Sum, arrow::booleans(&plain).unwrap()).scalar(), Ok(2));
}
