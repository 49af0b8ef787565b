//! Copies to and from the host, and memory and streams that another library owns. cudarc is that library here.

#![allow(unsafe_code)]

use cudarc::driver::result::{self as driver, ctx, primary_ctx, stream};
use lanefold::cuda::{self, Device, View, ViewMut};
use lanefold::{Error, Input, op};

use crate::harness::device;

#[test]
fn any_input_is_uploaded_in_row_major_order() -> Result<(), Error> {
    // It takes more than one turn of the buffer that stages it.
    let (rows, columns) = (700, 801);
    let data = Vec::from_iter(0..(rows * columns) as u64);
    let x = lanefold::View::new(&data, &[rows, columns])?;
    let turned = device().upload(&x.permute(&[1, 0])?)?.download()?;
    assert_eq!(turned.shape(), [columns, rows]);
    assert!(
        turned.iter().enumerate().all(|(at, &it)| it as usize == at % rows * columns + at / rows)
    );

    assert_eq!(
        device().upload(&x.slice_axis(0, 2..3, 1)?)?.download()?.as_slice(),
        &data[2 * columns..3 * columns]
    );
    assert_eq!(device().upload(&[3u8, 4].converted::<f32>())?.download()?.as_slice(), [3.0, 4.0]);
    assert_eq!(device().upload(&[true; 0])?.download()?.shape(), [0]);
    Ok(())
}

/// A stream of the other library's, which is not ordered with the default one.
fn other_stream() -> (cudarc::driver::sys::CUstream, Device) {
    let device = device();
    // SAFETY: the driver has started, the context is the primary one, and the stream is never destroyed.
    unsafe {
        ctx::set_current(primary_ctx::retain(driver::device::get(0).unwrap()).unwrap()).unwrap();
        let stream = stream::create(stream::StreamKind::NonBlocking).unwrap();
        (stream, device.with_stream(stream.cast()))
    }
}

#[test]
fn another_librarys_memory_is_reduced_in_place_on_its_stream() -> Result<(), Error> {
    let ((stream, device), data, mut sums) =
        (other_stream(), [1f32, 2.0, 3.0, 4.0, 5.0, 6.0], [0f32; 3]);
    // SAFETY: the allocation has room for the input and then the output, and all work on it is on one stream.
    unsafe {
        let memory = driver::malloc_async(stream, 9 * 4).unwrap();
        // Nothing waits between these steps, so only the stream keeps them in order.
        driver::memcpy_htod_async(memory, &data, stream).unwrap();
        let mirrored = View::<f32>::from_raw_parts(device, memory + 2 * 4, &[2, 3], &[3, -1])?;
        let output = ViewMut::from_raw_parts(device, memory + 6 * 4, &[3], &[1])?;
        cuda::reduce(op::Sum, &mirrored).axis(0).run_into(output)?;
        driver::memcpy_dtoh_async(&mut sums, memory + 6 * 4, stream).unwrap();
        stream::synchronize(stream).unwrap();
        assert_eq!(sums, [9.0, 7.0, 5.0]);

        let peaks = cuda::reduce(op::Max, &mirrored).axis(0).run()?;
        assert_eq!(peaks.device().stream(), stream.cast());
        driver::memcpy_dtoh_async(&mut sums, peaks.address(), stream).unwrap();
        driver::free_async(memory, stream).unwrap();
    }
    device.synchronize()?;
    assert_eq!(sums, [6.0, 5.0, 4.0]);
    Ok(())
}

#[test]
fn arrays_of_two_streams_are_refused() -> Result<(), Error> {
    let (x, (_, other)) = (device().upload(&[1f32])?, other_stream());
    let (mask, offsets, mut output) =
        (other.upload(&[true])?, other.upload(&[0, 1])?, other.zeros::<f32>(&[])?);
    let outcomes = [
        ("mask", cuda::reduce(op::Sum, &x).mask(&mask).run().map(drop)),
        (
            "indices",
            cuda::reduce_slices(op::Sum, &x, 0, cuda::Slices::offsets(&offsets)).run().map(drop),
        ),
        ("output", cuda::reduce(op::Sum, &x).run_into(&mut output)),
    ];
    for (expected, outcome) in outcomes {
        assert!(
            matches!(outcome, Err(Error::DifferentDevices { operand, .. }) if operand == expected),
            "{outcome:?}"
        );
    }
    Ok(())
}

#[test]
fn a_pointer_that_cannot_be_right_is_refused() {
    // SAFETY: no view is used.
    let borrow = |address, strides: &[isize]| unsafe {
        ViewMut::<f32>::from_raw_parts(device(), address, &[2, 2], strides)
    };
    for (outcome, expected) in [
        (borrow(0, &[2, 1]), "is null"),
        (borrow(258, &[2, 1]), "0x102 is not aligned"),
        (borrow(256, &[-64, 1]), "reach outside all memory"),
        (borrow(256, &[isize::MAX, 1]), "reach outside all memory"),
        (borrow(256, &[1]), "but 1 strides were given"),
        (borrow(256, &[1, 1]), "overlaps itself"),
    ] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn many_threads_share_an_array_and_each_keeps_its_own_context() -> Result<(), Error> {
    let x = device().upload(&Vec::from_iter(0..5000u32))?;
    std::thread::scope(|scope| {
        for len in [10, 100, 3000, 5000] {
            let x = x.view().slice_axis(0, ..len, 1).unwrap();
            scope.spawn(move || {
                assert_eq!(cuda::reduce(op::Sum, &x).scalar(), Ok((len * (len - 1) / 2) as u64));
                assert_eq!(ctx::get_current().unwrap(), None);
            });
        }
    });
    Ok(())
}
