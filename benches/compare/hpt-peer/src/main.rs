//! hpt is a program of its own, since it does not compile with AVX-512.
//!
//! It sums in the elements' own type, so only its `f32` and `f64` sums are offered.

use hpt::Tensor;
use hpt::common::cpu::TensorLike;
use hpt::error::TensorError;
use hpt::ops::{
    Contiguous, FloatReduce, IndexReduce, Matmul, NormalBinOps, NormalEvalReduce, NormalReduce,
    ShapeManipulate, Slice, TensorCreator,
};
use worker::Family::{AllPairs, Axes, Broadcast};
use worker::{Arrangement, CROP, Case, Numbers, Way};

fn signed(numbers: &[usize]) -> Vec<i64> {
    numbers.iter().map(|&number| number as i64).collect()
}

/// These are macros, since hpt's bounds on an element type are many.
macro_rules! tensor {
    ($type:ty, $input:expr) => {{
        let shape = if $input.shape.is_empty() { vec![1] } else { signed(&$input.shape) };
        Tensor::<$type>::new($input.to_vec::<$type>()).reshape(shape).unwrap()
    }};
}

macro_rules! way {
    ($name:literal, $call:expr) => {
        Some(Way::new(
            $name,
            move || $call.unwrap(),
            |it| it.contiguous().unwrap().as_raw().to_vec().numbers(),
        ))
    };
}

fn arranged(case: &Case) -> Result<Tensor<f32>, TensorError> {
    let (x, len) = (tensor!(f32, case.inputs[0]), case.inputs[0].shape[0] as i64);
    match case.arrangement {
        Arrangement::Plain => Ok(x),
        Arrangement::Transposed => x.t(),
        Arrangement::Reversed => x.flip([0, 1]),
        Arrangement::Cropped => x.slice(&[(0, CROP as i64, 1); 2]),
        Arrangement::EverySecond => x.slice(&[(0, len, 2)]),
    }
}

fn best_call(case: &Case) -> Option<Way> {
    let axes = &*signed(&case.axes).leak();
    macro_rules! extreme {
        ($type:ty) => {{
            let x = tensor!($type, case.inputs[0]);
            match case.op.as_str() {
                "Max" => way!("max", x.max(axes, false)),
                // It panics on a result of rank 0, so the axis is kept.
                _ => way!("argmax", x.argmax(axes, true)),
            }
        }};
    }
    match case.kind() {
        (Axes, "Max" | "ArgMax", "f32") => extreme!(f32),
        (Axes, "Max" | "ArgMax", "f64") => extreme!(f64),
        (Axes, "Max" | "ArgMax", "u8") => extreme!(u8),
        (Axes, "Max" | "ArgMax", "i16") => extreme!(i16),
        (Axes, "Sum", "f64") => {
            let x = tensor!(f64, case.inputs[0]);
            way!("sum", x.sum(axes, false))
        }
        (Axes, op, "f32") => {
            let x = arranged(case).unwrap();
            match op {
                "Sum" => way!("sum", x.sum(axes, false)),
                "Mean" => way!("mean", x.mean(axes, false)),
                "L2Norm" => way!("reducel2", x.reducel2(axes, false)),
                "SkipNan(Sum)" => way!("nansum", x.nansum(axes, false)),
                "LogSumExp" => way!("logsumexp", x.logsumexp(axes, false)),
                _ => None,
            }
        }
        (AllPairs, "Dot", "f32") => {
            let (x, y) = (tensor!(f32, case.inputs[0]), tensor!(f32, case.inputs[1]).t().unwrap());
            way!("matmul", x.matmul(&y))
        }
        (Broadcast, "Sub", "f32") => {
            let (x, y) = (tensor!(f32, case.inputs[0]), tensor!(f32, case.inputs[1]));
            let output = Tensor::<f32>::zeros(signed(&case.result_shape)).unwrap();
            let call = move |output: &mut Tensor<f32>| drop(x.sub_(&y, output).unwrap());
            Some(Way::writing("sub_", output, call, |it| it.as_raw().to_vec().numbers()))
        }
        _ => None,
    }
}

fn main() {
    worker::serve(|case| {
        hpt::utils::set_num_threads(case.threads);
        Vec::from_iter(best_call(case))
    });
}
