//! Runs one case on the GPU and on the CPU, and compares the two.

use lanefold::cuda::{self, Device};
use lanefold::{Array, Error, Isa, Slices, View};

use crate::values::{Number, Numbers, Seen};

pub fn device() -> Device {
    Device::new(0).expect("scripts/test-gpu provides a GPU, or its stand-in")
}

#[derive(Clone, Debug)]
pub enum Reduced {
    Axes(Vec<isize>),
    Offsets(isize, Vec<i64>),
    Ranges(isize, Vec<[i32; 2]>),
}

/// A view of some data, and what is reduced of it.
#[derive(Clone, Debug)]
pub struct Case {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: usize,
    pub reduced: Reduced,
}

impl Case {
    pub fn packed(shape: &[usize], reduced: Reduced) -> Self {
        let strides = (0..shape.len())
            .map(|axis| shape[axis + 1..].iter().product::<usize>() as isize)
            .collect();
        Self { shape: shape.to_vec(), strides, offset: 0, reduced }
    }

    /// The slices of one contiguous line.
    pub fn line(offsets: Vec<i64>) -> Self {
        Self::packed(&[*offsets.last().unwrap() as usize], Reduced::Offsets(0, offsets))
    }

    /// Just enough data for the view.
    pub fn data_len(&self) -> usize {
        let reach = self
            .shape
            .iter()
            .zip(&self.strides)
            .map(|(&len, &stride)| len.saturating_sub(1) * stride.max(0) as usize);
        self.offset + reach.sum::<usize>() + usize::from(!self.shape.contains(&0))
    }
}

/// How close the results must be.
#[derive(Clone, Copy)]
pub enum Agreement {
    SameBits,
    /// For floats that round in another order: within this many units of rounding of `1 + |result|`.
    Within(f64),
}

/// Twice the bound of a variance, since each side may be that far from the truth.
pub const REORDERED: Agreement = Agreement::Within(320.0);

pub type Outcome = Result<(Vec<usize>, Vec<Vec<Seen>>), Error>;

pub fn seen<U: Numbers>(results: Result<Array<U>, Error>) -> Outcome {
    results.map(|it| (it.shape().to_vec(), it.iter().map(|result| result.seen()).collect()))
}

#[track_caller]
pub fn compare(gpu: Outcome, cpu: Outcome, agreement: Agreement, describe: &dyn Fn() -> String) {
    let ((shape, gpu), (cpu_shape, cpu)) = match (gpu, cpu) {
        (Ok(gpu), Ok(cpu)) => (gpu, cpu),
        (gpu, cpu) => return assert_eq!(gpu.err(), cpu.err(), "{}", describe()),
    };
    assert_eq!(shape, cpu_shape, "{}", describe());
    // The baseline cannot fuse multiplies with adds, as the GPU does.
    let is_fused = Isa::detect() != Isa::Baseline;
    let agrees = |(a, b): (&Seen, &Seen)| match if is_fused { agreement } else { REORDERED } {
        _ if a.bits == b.bits => true,
        Agreement::Within(units) => {
            a.value != b.value && (a.value - b.value).abs() < units * b.unit * (1.0 + b.value.abs())
        }
        Agreement::SameBits => false,
    };
    for (number, (gpu, cpu)) in gpu.iter().zip(&cpu).enumerate() {
        assert!(
            gpu.iter().zip(cpu).all(agrees),
            "result {number} is {gpu:?}, and not {cpu:?}: {}",
            describe()
        );
    }
}

/// Gives `$run` whichever of the two builders the case needs.
macro_rules! with_call {
    ($case:expr, $reduce:expr, $slices:expr, [$offsets:expr, $ranges:expr], |$call:ident| $run:expr) => {
        match &$case.reduced {
            Reduced::Axes(axes) => {
                let $call = $reduce.axes(axes);
                $run
            }
            Reduced::Offsets(axis, _) | Reduced::Ranges(axis, _) => {
                let $call = $slices(
                    *axis,
                    if let Reduced::Offsets(..) = $case.reduced { $offsets } else { $ranges },
                );
                $run
            }
        }
    };
}

/// Runs op `O` on both sides. `mask` has the input's shape, and is used if `IS_MASKED`.
fn run<O, T: Number, const IS_MASKED: bool>(
    op: O,
    data: &[T],
    mask: &[bool],
    case: &Case,
) -> [Outcome; 2]
where
    O: cuda::Reduction<T, Output: Numbers>,
{
    let (offsets, ranges): (&[i64], &[[i32; 2]]) = match &case.reduced {
        Reduced::Axes(_) => (&[], &[]),
        Reduced::Offsets(_, offsets) => (offsets, &[]),
        Reduced::Ranges(_, ranges) => (&[], ranges),
    };
    let (device, Case { shape, strides, offset, .. }) = (device(), case);
    let x = View::strided(data, shape, strides, *offset).unwrap();
    let mask = View::new(mask, if IS_MASKED { shape } else { &[0] }).unwrap();
    let cpu = with_call!(
        case,
        lanefold::reduce(op, &x),
        |axis, slices| lanefold::reduce_slices(op, &x, axis, slices),
        [Slices::offsets(offsets), Slices::ranges(ranges)],
        |call| if const { IS_MASKED } { call.mask(&mask).run() } else { call.run() }
    );

    let (data, mask, offsets) = (
        device.upload(data).unwrap(),
        device.upload(&mask).unwrap(),
        device.upload(offsets).unwrap(),
    );
    let ranges = device.upload(ranges.as_flattened()).unwrap().reshape(&[ranges.len(), 2]).unwrap();
    let x = data.strided(shape, strides, *offset).unwrap();
    let gpu = with_call!(
        case,
        cuda::reduce(op, &x),
        |axis, slices| cuda::reduce_slices(op, &x, axis, slices),
        [cuda::Slices::offsets(&offsets), cuda::Slices::ranges(&ranges)],
        |call| if const { IS_MASKED } { call.mask(&mask).run() } else { call.run() }
    );
    [seen(gpu.and_then(|it| it.download())), seen(cpu)]
}

fn describe<T>(op: &dyn std::fmt::Debug, case: &Case) -> String {
    format!("{op:?} of {} in {:.600}", std::any::type_name::<T>(), format!("{case:?}"))
}

#[track_caller]
pub fn check<O, T: Number>(op: O, data: &[T], case: &Case, agreement: Agreement)
where
    O: cuda::Reduction<T, Output: Numbers>,
{
    let [gpu, cpu] = run::<O, T, false>(op, data, &[], case);
    compare(gpu, cpu, agreement, &|| describe::<T>(&op, case));
}

#[track_caller]
pub fn check_masked<O, T: Number>(
    op: O,
    data: &[T],
    mask: &[bool],
    case: &Case,
    agreement: Agreement,
) where
    O: cuda::Reduction<T, Output: Numbers>,
{
    let [gpu, cpu] = run::<O, T, true>(op, data, mask, case);
    compare(gpu, cpu, agreement, &|| describe::<T>(&op, case));
}
