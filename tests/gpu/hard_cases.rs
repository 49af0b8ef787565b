//! Inputs on which a plain loop goes wrong, against answers that are known.

use lanefold::{Error, NO_INDEX, View, cuda, op};

use crate::data::{Data, offsets};
use crate::harness::Agreement::SameBits;
use crate::harness::{Case, Reduced, check, device};

const UNIT: f64 = 1.0 / (1 << 24) as f64;

#[test]
fn long_columns_keep_the_bounds() -> Result<(), Error> {
    let rows = 400_000;
    for width in [2, 33] {
        // Every column is the same line, whose elements alternate about a large mean.
        let line = device()
            .upload(&Vec::from_iter((0..rows + width).map(|at| 1000.1 + (at % 2) as f32)))?;
        let x = line.strided(&[rows / 3 / 2 * 2, width], &[3, 1], 0)?;
        let (low, high) = (f64::from(1000.1f32), f64::from(1000.1f32 + 1.0));
        let results =
            cuda::reduce((op::Mean, op::Var { ddof: 0 }), &x).axis(0).run()?.download()?;
        for &(mean, variance) in &results {
            assert!((f64::from(mean) / ((low + high) / 2.0) - 1.0).abs() <= 128.0 * UNIT, "{mean}");
            assert!(
                (f64::from(variance) / ((high - low) / 2.0).powi(2) - 1.0).abs() <= 160.0 * UNIT,
                "{variance}"
            );
        }
    }
    Ok(())
}

#[test]
fn retries_mend_only_their_own_results_down_columns_and_over_several_axes() -> Result<(), Error> {
    let (huge, tiny) = (2f32.powi(120), 2f32.powi(-120));
    let data = [huge, 2.0, tiny, 0.0].repeat(4096);
    let x = device().upload(&View::new(&data, &[4096, 4])?)?;
    let halves = x.strided(&[2, 2048, 4], &[4, 4, 1], 0)?;
    for call in [
        cuda::reduce((op::Mean, op::L2Norm), &x).axis(0),
        cuda::reduce((op::Mean, op::L2Norm), &halves).axes(&[0, 1]),
    ] {
        assert_eq!(
            call.run()?.download()?.as_slice(),
            [huge, 2.0, tiny, 0.0].map(|it| (it, it * 64.0))
        );
    }
    Ok(())
}

#[test]
fn long_slices_that_need_a_retry_have_the_bits_of_the_cpu() {
    let case = Case::line(offsets([70_000, 3, 2048 * 2 + 16]));
    check(
        (op::Mean, op::Std { ddof: 0 }),
        &Data::Huge.elements::<f32>(1, case.data_len()),
        &case,
        SameBits,
    );
}

#[test]
fn parameters_take_each_of_their_paths() {
    let case = Case::line(offsets([0, 1, 6, 7, 40, 3000]));
    let data = Data::Wild.elements::<f32>(2, case.data_len());
    for p in [0.5, 1.0, 1.7, 3.0, 1e7, f64::INFINITY, 0.0] {
        check(op::LpNorm { p }, &data, &case, SameBits);
    }
    for ddof in [1, 6, usize::MAX] {
        check(op::Var { ddof }, &data, &case, SameBits);
    }
}

#[test]
fn an_integer_total_is_exact_or_an_error() -> Result<(), Error> {
    let device = device();
    let returning = device.upload(&[[i64::MAX; 5000], [-i64::MAX; 5000]].concat())?;
    assert_eq!(cuda::reduce(op::Sum, &returning).scalar(), Ok(0));
    let overflow =
        cuda::reduce(op::Sum, &returning.view().slice_axis(0, 1.., 1)?.slice_axis(0, 1.., 1)?)
            .scalar();
    assert_eq!(overflow, lanefold::reduce(op::Sum, &[i64::MIN, -1]).scalar());

    // Bytes overflow only where an axis repeats them.
    let byte = device.upload(&[200u8])?;
    let sum = |len: usize| cuda::reduce(op::Sum, &byte.view().broadcast_to(&[len])?).scalar();
    assert_eq!(sum((1 << 56) + 3), Ok(200 * ((1 << 56) + 3)));
    assert!(matches!(sum(1 << 57), Err(Error::Overflow { .. })));
    Ok(())
}

#[test]
fn slices_of_a_repeated_element_take_no_time() {
    let reduced = Reduced::Offsets(0, vec![0, 0, 7, 1 << 40, i64::MAX]);
    let case = Case { shape: vec![(1 << 50) + 5], strides: vec![0], offset: 0, reduced };
    check((op::Sum, op::ArgMax), &[0.1f32], &case, SameBits);
}

#[test]
fn no_index_reads_outside_the_view() -> Result<(), Error> {
    let device = device();
    let data = device.upload(&[f32::NAN, 1.0, 2.0, 4.0, f32::NAN])?;
    let x = data.view().slice_axis(0, 1..4, 1)?;
    let ranges = [
        1,
        u64::MAX,
        u64::MAX,
        0,
        3,
        4,
        1 << 63,
        u64::MAX,
        0,
        1 << 32,
        (1 << 32) + 1,
        (1 << 32) + 2,
    ];
    let ranges = device.upload(&ranges)?.reshape(&[6, 2])?;
    let results = cuda::reduce_slices((op::Sum, op::ArgMax), &x, 0, cuda::Slices::ranges(&ranges))
        .run()?
        .download()?;
    let none = (0.0, NO_INDEX);
    assert_eq!(results.as_slice(), [(6.0, 2), none, none, none, (7.0, 2), none]);

    let offsets = device.upload(&[2, u32::MAX, 0, 1 << 31])?;
    let sums = cuda::reduce_slices(op::Sum, &x, 0, cuda::Slices::offsets(&offsets)).run()?;
    assert_eq!(sums.download()?.as_slice(), [4.0, 0.0, 7.0]);
    Ok(())
}

#[test]
fn lengths_and_indices_above_32_bits() -> Result<(), Error> {
    let (device, len) = (device(), (1 << 32) + 5000);
    let (mut x, marks) = (device.zeros::<u8>(&[len])?, device.upload(&[7u8, 9])?);
    cuda::reduce(op::Max, &marks).axes(&[]).run_into(x.view_mut().slice_axis(
        0,
        len - 4001..,
        4000,
    )?)?;

    let offsets = device.upload(&[(1i64 << 32) - 100, (1 << 32) + 1000, i64::MAX])?;
    let results =
        cuda::reduce_slices((op::Sum, op::ArgMax), &x, 0, cuda::Slices::offsets(&offsets)).run()?;
    assert_eq!(results.download()?.as_slice(), [(7, len - 4001), (9, len - 1)]);

    let all = device.upload(&[1, i64::MAX])?;
    assert_eq!(cuda::reduce_slices(op::Max, &x, 0, cuda::Slices::offsets(&all)).scalar(), Ok(9));
    Ok(())
}
