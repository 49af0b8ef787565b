//! The steps of the builders.

use lanefold::half::{bf16, f16};
use lanefold::{Error, View, cuda, op};

use crate::data::Data;
use crate::harness::Agreement::SameBits;
use crate::harness::{compare, device, seen};

const NAN: f32 = f32::NAN;

fn matrix() -> Result<cuda::Array<f32>, Error> {
    device().upload(&View::new(&[1.0, NAN, 5.0, NAN, NAN, NAN], &[2, 3])?)
}

#[test]
fn if_empty_replaces_the_result_wherever_nothing_is_left() -> Result<(), Error> {
    let (device, x) = (device(), matrix()?);
    let peaks = cuda::reduce(op::SkipNan(op::Max), &x)
        .axis(1)
        .keep_dims()
        .if_empty(-1.0)
        .run()?
        .download()?;
    assert_eq!((peaks.shape(), peaks.as_slice()), (&[2, 1][..], &[5.0, -1.0][..]));

    let none = x.view().slice_axis(1, 0..0, 1)?;
    let call = cuda::reduce((op::Sum, op::ArgMax), &none).axis(1);
    assert!(matches!(call.run(), Err(Error::Empty { op: "ArgMax", axis: 1, .. })));
    assert_eq!(call.if_empty((2.5, 7)).run()?.download()?.as_slice(), [(2.5, 7); 2]);

    // The mask broadcasts along the rows, and the value is cast with the results.
    let (offsets, mask) = (device.upload(&[0, 0, 1, 3])?, device.upload(&[false, false, true])?);
    let first = x.view().slice_axis(0, ..1, 1)?;
    let sums = cuda::reduce_slices(op::Sum, &first, 1, cuda::Slices::offsets(&offsets))
        .mask(&mask)
        .if_empty(-3.5);
    assert_eq!(sums.cast::<i8>().run()?.download()?.as_slice(), [-3, -3, 5]);
    Ok(())
}

#[test]
fn casts_round_and_saturate_as_on_the_cpu() -> Result<(), Error> {
    macro_rules! check {
        ($($from:ty: $edges:expr => $($to:ty)*;)*) => {$(
            let kinds = [Data::Wild, Data::Huge, Data::Tiny, Data::Special];
            let data = [kinds.map(|kind| kind.elements::<$from>(1, 200)).concat(), $edges.to_vec()].concat();
            let x = device().upload(&data)?;
            $(
                let gpu = cuda::reduce(op::Max, &x).axes(&[]).cast::<$to>().run()?.download();
                let cpu = lanefold::reduce(op::Max, &data).axes(&[]).cast::<$to>().run();
                compare(seen(gpu), seen(cpu), SameBits, &|| stringify!($from as $to).into());
            )*
        )*};
    }
    // Those just past a tie would go the wrong way if they were rounded to f32 first.
    let past_tie = |bits: i32| 1.0 + 2f64.powi(-bits) + 2f64.powi(-40);
    check! {
        f64: [past_tie(11), -past_tie(8), 2f64.powi(63), 2f64.powi(64), 255.9, -0.9] => f16 bf16 f32 u8 i32 i64 u64;
        f32: [65519.9, 65520.0, 2f32.powi(31)] => f16 bf16 i32;
        i64: [(1 << 60) + (1 << 52) + 1, -(1 << 60) - (1 << 52) - 1, i64::MIN] => bf16 f32 i8;
        u64: [u64::MAX, 2049, 2051] => f16 bf16 f64;
        f16: [f16::MAX] => bf16 u16;
    }
    Ok(())
}

#[test]
fn an_output_takes_any_strides_and_keeps_its_gaps() -> Result<(), Error> {
    let device = device();
    let x = device.upload(&View::new(&Vec::from_iter(0..12i16), &[2, 3, 2])?)?;
    let mut output = device.upload(&[-1i64; 12])?.reshape(&[3, 4])?;
    let mut turned = output.view_mut().slice_axis(1, .., -2)?.permute(&[1, 0])?;
    cuda::reduce(op::Sum, &x).axis(-1).run_into(&mut turned)?;
    assert_eq!(output.download()?.as_slice(), [-1, 13, -1, 1, -1, 17, -1, 5, -1, 21, -1, 9]);

    let (offsets, mut sums) = (device.upload(&[0, 1, 3])?, device.zeros::<i64>(&[2, 2, 2])?);
    let call = cuda::reduce_slices(op::Sum, &x, 1, cuda::Slices::offsets(&offsets));
    call.run_into(sums.view_mut().slice_axis(1, .., -1)?)?;
    assert_eq!(sums.download()?.as_slice(), [6, 8, 0, 1, 18, 20, 6, 7]);
    Ok(())
}

#[test]
fn the_fields_of_results_are_inputs_with_no_copy() -> Result<(), Error> {
    let x = device().upload(&View::new(&[1u8, 9, 7, 2], &[2, 2])?)?;
    let results = cuda::reduce((op::Max, op::Sum), &x).axis(1).run()?;
    let (peaks, sums) = results.unzip();
    assert_eq!(cuda::reduce(op::Max, &peaks).axes(&[]).run()?.download()?.as_slice(), [9, 7]);
    assert_eq!(cuda::reduce(op::Max, &sums).axes(&[]).run()?.download()?.as_slice(), [10, 9]);
    Ok(())
}

#[test]
fn the_plan_reads_along_whichever_axis_is_contiguous() -> Result<(), Error> {
    let x = device().zeros::<f32>(&[1000, 40, 3])?;
    let plan = |axes| cuda::reduce(op::Sum, &x).axes(axes).to_string();
    for (axes, expected) in [
        (&[2][..], "short rows, contiguous"),
        (&[1, 2], "rows, contiguous, in blocks of 2048 for teams of 32"),
        (&[0], "columns, strided, in blocks of 64 for teams of 1"),
        (&[0, 1], "columns, strided, in blocks of 512 for teams of 8"),
        (&[0, 2], "columns, over several axes"),
        (&[3], "axis 3 is out of range"),
    ] {
        assert!(plan(axes).contains(expected), "{}", plan(axes));
    }
    Ok(())
}
