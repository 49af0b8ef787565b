//! Times `Sum` and `Max` of `f32` on a GPU, for rows and for slices, beside a copy from device to device.
//!
//! `gpu-bench [MEBIBYTES]` prints a line for each case: its op, its kind, its length, the time in microseconds, and the
//! bytes that it must move in that time as a share of a copy's. A slice must also read its offset, and each result is
//! written. `beside_torch.py` adds the times of `torch.segment_reduce`.

use std::error::Error;
use std::time::Instant;

use cudarc::driver::result::{self as driver, ctx, primary_ctx};
use lanefold::cuda::{self, Array, Device, Slices};
use lanefold::op;

type Fallible<T> = Result<T, Box<dyn Error>>;

const LENS: [usize; 8] = [16, 64, 128, 1024, 16_384, 1_000_000, 10_000_000, 100_000_000];

/// The median of this many batches, each of this many calls, which end with one wait for the stream.
const BATCHES: usize = 5;
const CALLS: u32 = 10;

fn seconds(device: Device, mut call: impl FnMut() -> Fallible<()>) -> Fallible<f64> {
    // The first call compiles the kernels.
    call()?;
    let mut times = Vec::new();
    for _ in 0..BATCHES {
        device.synchronize()?;
        let start = Instant::now();
        (0..CALLS).try_for_each(|_| call())?;
        device.synchronize()?;
        times.push(start.elapsed() / CALLS);
    }
    times.sort();
    Ok(times[BATCHES / 2].as_secs_f64())
}

/// The bytes that a copy reads and writes in a second.
#[allow(unsafe_code)]
fn copy_speed(x: &Array<f32>) -> Fallible<f64> {
    let (device, bytes) = (x.device(), 4 * x.shape()[0]);
    let target = device.zeros::<f32>(x.shape())?;
    // SAFETY: the driver has started, and the context is retained.
    unsafe { ctx::set_current(primary_ctx::retain(driver::device::get(0)?)?) }?;
    let time = seconds(device, || {
        // SAFETY: both arrays have that many bytes, and belong to that stream.
        Ok(unsafe {
            driver::memcpy_dtod_async(target.address(), x.address(), bytes, device.stream().cast())
        }?)
    })?;
    Ok(2.0 * bytes as f64 / time)
}

/// Slices with a mean length of about `len`. In a mix, each 1000th has half of all the elements.
fn offsets(kind: &str, len: usize, total: usize) -> Vec<i64> {
    let lens = (0..).map(|at| {
        if kind != "mix" {
            len
        } else if at % 1000 == 0 {
            500 * len
        } else {
            at % len
        }
    });
    let ends = lens.scan(0, |end, len| {
        *end += len;
        (*end <= total).then_some(*end as i64)
    });
    [0].into_iter().chain(ends).collect()
}

fn time_op<O: cuda::Reduction<f32, Output = f32>>(
    op: O,
    x: &Array<f32>,
    copy_speed: f64,
) -> Fallible<()> {
    let (device, total) = (x.device(), x.shape()[0]);
    let even =
        ["rows", "columns", "slices"].into_iter().flat_map(|kind| LENS.map(|len| (kind, len)));
    for (kind, len) in even.chain([("mix", 16), ("mix", 1024)]) {
        let ends = offsets(kind, len, total);
        let (count, used) = (ends.len() - 1, ends[ends.len() - 1] as usize);
        if count == 0 {
            continue;
        }
        let (x, mut results) = (x.view().slice_axis(0, ..used, 1)?, device.zeros::<f32>(&[count])?);
        let (time, index_bytes) = if let "rows" | "columns" = kind {
            let (shape, axis) = if kind == "rows" { ([count, len], 1) } else { ([len, count], 0) };
            let call = cuda::reduce(op, x.reshape(&shape)?).axis(axis);
            (seconds(device, || Ok(call.run_into(&mut results)?))?, 0)
        } else {
            let ends = device.upload(&ends)?;
            let call = cuda::reduce_slices(op, &x, 0, Slices::offsets(&ends));
            (seconds(device, || Ok(call.run_into(&mut results)?))?, 8)
        };
        let share = (4 * used + (4 + index_bytes) * count) as f64 / time / copy_speed;
        println!("{op:?}\t{kind}\t{len}\t{:.1}\t{:.0}%", time * 1e6, share * 100.0);
    }
    Ok(())
}

fn main() -> Fallible<()> {
    let mebibytes: usize = std::env::args().nth(1).map_or(Ok(2048), |it| it.parse())?;
    let device = Device::new(0)?;
    let x =
        device.upload(&Vec::from_iter((0..mebibytes << 18).map(|at| (at % 1021) as f32 / 7.0)))?;
    let copy_speed = copy_speed(&x)?;
    println!("# {}, {mebibytes} MiB: a copy moves {:.0} GB/s", device.name(), copy_speed / 1e9);
    println!("# op\tkind\tlength\tµs\tof a copy");
    time_op(op::Sum, &x, copy_speed)?;
    time_op(op::Max, &x, copy_speed)
}
