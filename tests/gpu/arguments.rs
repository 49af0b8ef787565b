//! Whatever is wrong or missing gives an error that names it, with nothing written.

use std::fmt::Debug;

use lanefold::cuda::{self, Device, Slices};
use lanefold::{Error, op};

use crate::child::in_child_with;
use crate::harness::Agreement::SameBits;
use crate::harness::{Case, Reduced, check, device};

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T, Error>, expected: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn bad_axes_and_indices_give_the_errors_of_the_cpu() {
    let mut late = Vec::from_iter(0..200_000);
    (late[150_001], late[199_999]) = (-7, -1);
    for shape in [[2, 3], [0, 3], [2, 0]] {
        for reduced in [
            Reduced::Axes(vec![2]),
            Reduced::Axes(vec![0, -2]),
            Reduced::Axes(vec![0, 1]),
            Reduced::Offsets(-3, vec![0, 1]),
            Reduced::Offsets(1, vec![i64::MIN]),
            Reduced::Offsets(1, late.clone()),
            Reduced::Ranges(1, vec![[0, 1], [1, -2], [-3, 0]]),
            Reduced::Ranges(1, vec![[0, 1], [i32::MIN, 2]]),
        ] {
            let case = Case::packed(&shape, reduced);
            check(op::Max, &vec![1f32; case.data_len()], &case, SameBits);
        }
    }
}

#[test]
fn a_refused_call_names_the_cause_and_writes_nothing() -> Result<(), Error> {
    let device = device();
    let (x, mut output) = (device.zeros::<f32>(&[2, 3])?, device.upload(&[7f32; 2])?);
    let (indices, flags) = (device.upload(&[0, 1, 2, -1])?, device.zeros::<bool>(&[2])?);
    let (row, sum) = (x.view().reshape(&[6])?, || cuda::reduce(op::Sum, &x));

    assert_refused(
        sum().axis(0).run_into(&mut output),
        "the output has shape [2], but the result has shape [3]",
    );
    assert_refused(sum().axis(1).mask(&flags).run_into(&mut output), "the mask has shape [2]");
    assert_refused(sum().axis(1).scalar(), "`scalar` needs exactly one result");
    assert_refused(
        cuda::reduce(op::LpNorm { p: -1.0 }, &x).axis(1).run_into(&mut output),
        "LpNorm needs",
    );
    for (slices, expected) in [
        (Slices::offsets(indices.view().slice_axis(0, 1.., 1)?), "offset 2 is -1"),
        (
            Slices::offsets(indices.view().slice_axis(0, .., 2)?),
            "offsets must be contiguous, with shape [n], but",
        ),
        (
            Slices::ranges(&indices),
            "ranges must be contiguous, with shape [n, 2], but have shape [4]",
        ),
    ] {
        assert_refused(
            cuda::reduce_slices(op::Sum, &row, 0, slices).run_into(&mut output),
            expected,
        );
    }
    assert_eq!(output.download()?.as_slice(), [7.0; 2]);
    Ok(())
}

#[test]
fn running_out_of_device_memory_is_an_error_and_the_device_still_works() -> Result<(), Error> {
    let (device, one) = (device(), device().upload(&[1f32])?);
    assert_refused(device.zeros::<f64>(&[1 << 62]), "out of device memory");
    let repeated = one.view().broadcast_to(&[1 << 45, 2])?;
    assert_refused(
        cuda::reduce(op::Sum, &repeated).axis(1).run(),
        "out of device memory: cannot allocate 35184372088832",
    );
    assert_eq!(cuda::reduce(op::Sum, &one).scalar(), Ok(1.0));
    Ok(())
}

/// Runs `work` in a child that finds an empty file in place of each of these libraries.
fn without(folder: &str, libraries: &[&str], work: fn()) {
    if crate::child::is_child() {
        return in_child_with(&[], work);
    }
    let folder = std::env::temp_dir().join(format!("lanefold-{folder}-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    libraries.iter().for_each(|name| std::fs::write(folder.join(name), "").unwrap());
    let path =
        format!("{}:{}", folder.display(), std::env::var("LD_LIBRARY_PATH").unwrap_or_default());
    in_child_with(&[("LD_LIBRARY_PATH", &path)], work);
    std::fs::remove_dir_all(folder).unwrap();
}

#[test]
fn a_missing_driver_is_named() {
    without("driver", &["libcuda.so.1"], || {
        assert!(matches!(Device::new(0), Err(Error::NoDriver { .. })));
        assert_refused(Device::new(0), "libcuda.so.1");
    });
}

#[test]
fn a_missing_compiler_is_named() {
    without("nvrtc", &["libnvrtc.so.12", "libnvrtc.so.13"], || {
        let x = device().upload(&[1f32]).unwrap();
        assert_refused(cuda::reduce(op::Sum, &x).scalar(), "no usable NVRTC");
    });
}

#[test]
fn a_missing_gpu_is_named() {
    in_child_with(&[("CUDA_VISIBLE_DEVICES", "")], || {
        assert_refused(Device::new(0), "the driver sees 0")
    });
}
