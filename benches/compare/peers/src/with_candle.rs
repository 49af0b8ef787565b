//! candle has no call that writes to a given output, so it sits out the broadcasts.

use candle_core::{D, DType, Device, Result, Tensor};
use half::{bf16, f16};
use worker::Family::{AllPairs, Axes, Pair};
use worker::{Arrangement, CROP, Case, Input, Way};

fn tensor(input: &Input) -> Option<Tensor> {
    macro_rules! of {
        ($type:ty) => {
            Tensor::from_vec(input.to_vec::<$type>(), &input.shape[..], &Device::Cpu).ok()
        };
    }
    match input.element.as_str() {
        "f32" => of!(f32),
        "f64" => of!(f64),
        "f16" => of!(f16),
        "bf16" => of!(bf16),
        "u8" | "bool" => of!(u8),
        "i16" => of!(i16),
        "i32" => of!(i32),
        _ => None,
    }
}

fn way(name: &'static str, call: impl Fn() -> Result<Tensor> + 'static) -> Option<Way> {
    let read = |results: Tensor| results.to_dtype(DType::F64)?.flatten_all()?.to_vec1();
    Some(Way::new(name, move || call().unwrap(), |results| read(results).unwrap()))
}

/// candle sums in the elements' own type, which would wrap or stall.
fn widened(x: &Tensor) -> Result<Tensor> {
    x.to_dtype(match x.dtype() {
        DType::F16 | DType::BF16 => DType::F32,
        DType::U8 => DType::U32,
        DType::I32 => DType::I64,
        other => other,
    })
}

fn along_axes(case: &'static Case) -> Option<Way> {
    let (x, axes) = (tensor(&case.inputs[0])?, &case.axes[..]);
    let x = match case.arrangement {
        Arrangement::Plain => x,
        Arrangement::Transposed => x.t().ok()?,
        Arrangement::Cropped => x.narrow(0, 0, CROP).ok()?.narrow(1, 0, CROP).ok()?,
        Arrangement::EverySecond => x.reshape(((), 2)).ok()?.narrow(1, 0, 1).ok()?,
        Arrangement::Reversed => return None,
    };
    match case.op.as_str() {
        "Sum" => way("sum", move || widened(&x)?.sum(axes)),
        "Mean" => way("mean", move || x.to_dtype(DType::F32)?.mean(axes)),
        "Max" => way("max", move || x.max(axes[0])),
        "ArgMax" => way("argmax", move || x.argmax(axes[0])),
        "L2Norm" => way("norm", move || x.norm()),
        "Var" => way("mean of squares", move || x.broadcast_sub(&x.mean_all()?)?.sqr()?.mean_all()),
        "LogSumExp" => way("log_sum_exp", move || x.log_sum_exp(axes)),
        _ => None,
    }
}

fn unit(x: &Tensor) -> Result<Tensor> {
    x.broadcast_div(&x.sqr()?.sum_keepdim(D::Minus1)?.sqrt()?)
}

fn two_inputs(case: &Case) -> Option<Way> {
    let (x, y) = (tensor(&case.inputs[0])?, tensor(&case.inputs[1])?);
    match (case.family, case.op.as_str()) {
        (Pair, "Dot") => way("dot", move || widened(&x)?.dot(&widened(&y)?)),
        (Pair, "Euclidean") => way("norm", move || (&x - &y)?.norm()),
        (Pair, "Manhattan") => way("abs and sum", move || (&x - &y)?.abs()?.sum_all()),
        (_, "Dot") => way("matmul", move || x.matmul(&y.t()?)),
        (AllPairs, "CosineSimilarity") => {
            way("matmul of unit rows", move || unit(&x)?.matmul(&unit(&y)?.t()?))
        }
        _ => None,
    }
}

pub fn ways(case: &'static Case) -> Vec<Way> {
    Vec::from_iter(match case.family {
        Axes => along_axes(case),
        Pair | AllPairs => two_inputs(case),
        _ => None,
    })
}
