//! NumKong. It packs one side of all pairs, which is timed, as lanefold's own packing is.

use std::ops::AddAssign;

use fork_union::ThreadPool;
use numkong::{
    Angular, Dot, Euclidean, MinMaxOps, MomentsOps, PackedMatrix, ReduceMinMax, ReduceMoments,
    StorageElement, SumSqToF64, Tensor, bf16, f16,
};
use rayon::prelude::*;
use worker::Family::{AllPairs, Axes, Pair, Slices};
use worker::{Arrangement, Case, Input, Numbers, Way, way};

fn tensor<T: StorageElement + bytemuck::Pod>(input: &Input) -> Tensor<T> {
    Tensor::from_slice(&input.to_vec(), &input.shape)
}

fn halves<T: StorageElement>(input: &Input, from_bits: fn(u16) -> T) -> Tensor<T> {
    let elements = Vec::from_iter(input.to_vec().into_iter().map(from_bits));
    Tensor::from_slice(&elements, &input.shape)
}

fn tensor_way<R: StorageElement + Numbers>(
    name: &'static str,
    call: impl FnMut() -> Tensor<R> + 'static,
) -> Way {
    Way::new(name, call, |results| results.as_slice().to_vec().numbers())
}

fn sum<T: ReduceMoments + 'static>(case: &Case, x: Tensor<T>) -> Option<Way>
where
    T::SumOutput: Default + AddAssign + Numbers,
    T::SumSqOutput: Default + AddAssign + SumSqToF64,
{
    match case.axes[..] {
        _ if case.reduces_all_axes() => Some(way("sum_all", move || x.try_sum_all().unwrap())),
        [axis] => Some(tensor_way("sum_axis", move || x.try_sum_axis(axis, false).unwrap())),
        _ => None,
    }
}

fn extreme<T: ReduceMinMax + bytemuck::Pod>(case: &Case) -> Option<Way>
where
    T::Output: Default + PartialOrd + Numbers,
{
    let (x, axis) = (tensor::<T>(&case.inputs[0]), case.axes[0]);
    Some(match (case.op.as_str(), case.reduces_all_axes()) {
        ("Max", true) => way("max_all", move || x.try_max_all().unwrap()),
        ("ArgMax", true) => way("argmax_all", move || x.try_argmax_all().unwrap()),
        ("Max", false) => tensor_way("max_axis", move || x.try_max_axis(axis, false).unwrap()),
        ("ArgMax", false) => {
            tensor_way("argmax_axis", move || x.try_argmax_axis(axis, false).unwrap())
        }
        _ => way("minmax_all", move || {
            x.try_minmax_all().map(|it| (it.min_value, it.max_value)).unwrap()
        }),
    })
}

fn dot<T: Dot<Output: Numbers> + 'static>([x, y]: [Tensor<T>; 2]) -> Option<Way> {
    Some(way("dot", move || T::dot(x.as_slice(), y.as_slice()).unwrap()))
}

fn all_pairs(case: &Case) -> Vec<Way> {
    let [x, y] = [0, 1].map(|side| &*Box::leak(Box::new(tensor::<f32>(&case.inputs[side]))));
    let (mut pool, len) = (ThreadPool::try_spawn(case.threads).unwrap(), x.shape()[1]);
    match case.op.as_str() {
        "Dot" => vec![tensor_way("dots_packed", move || {
            x.dots_packed_parallel(&PackedMatrix::pack(y), &mut pool)
        })],
        "CosineSimilarity" => vec![Way::new(
            "angulars_packed",
            move || x.angulars_packed_parallel(&PackedMatrix::pack(y), &mut pool),
            |distances| distances.as_slice().iter().map(|distance| 1.0 - distance).collect(),
        )],
        "Euclidean" => {
            let row = move |a| y.as_slice().chunks(len).map(move |b| f32::euclidean(a, b).unwrap());
            vec![
                tensor_way("euclideans_packed", move || {
                    x.euclideans_packed_parallel(&PackedMatrix::pack(y), &mut pool)
                }),
                way("euclidean of each pair", move || {
                    Vec::from_iter(x.as_slice().chunks(len).flat_map(row))
                }),
            ]
        }
        _ => Vec::new(),
    }
}

fn best_call(case: &Case) -> Option<Way> {
    let first = &case.inputs[0];
    let both = || [first, &case.inputs[1]];
    match case.kind() {
        (Axes, "Sum", "f32") => sum(case, tensor::<f32>(first)),
        (Axes, "Sum", "f64") => sum(case, tensor::<f64>(first)),
        (Axes, "Sum", "f16") => sum(case, halves(first, f16)),
        (Axes, "Sum", "bf16") => sum(case, halves(first, bf16)),
        (Axes, "Sum", "u8" | "bool") => sum(case, tensor::<u8>(first)),
        (Axes, "Sum", "i32") => sum(case, tensor::<i32>(first)),
        (Axes, "Max" | "ArgMax" | "MinMax", "f32") => extreme::<f32>(case),
        (Axes, "Max" | "ArgMax", "f64") => extreme::<f64>(case),
        (Axes, "Max" | "ArgMax", "u8") => extreme::<u8>(case),
        (Axes, "Max" | "ArgMax", "i16") => extreme::<i16>(case),
        (Axes, "L2Norm", "f32") => {
            let x = tensor::<f32>(first);
            Some(way("norm_all", move || x.try_norm_all().unwrap()))
        }
        (Axes, "Var", "f32") => {
            let (x, count) = (tensor::<f32>(first), first.shape[0] as f64);
            Some(way("moments_all", move || {
                let (sum, squares) = x.try_moments_all().unwrap();
                (squares - sum * sum / count) / count
            }))
        }
        (Slices, "Sum", "f32") if first.shape.len() == 1 => {
            let (x, slices) = (first.read::<f32>(), case.slices());
            let sum = move |slice: std::ops::Range<usize>| f32::reduce_moments(&x[slice], 4).0;
            Some(way("reduce_moments of each", move || Vec::from_iter(slices.clone().map(sum))))
        }
        (Pair, "Dot", "f32") => dot(both().map(tensor::<f32>)),
        (Pair, "Dot", "f16") => dot(both().map(|input| halves(input, f16))),
        (Pair, "Dot", "i8") => dot(both().map(tensor::<i8>)),
        (Pair, "Euclidean", "f32") => {
            let [x, y] = both().map(Input::read::<f32>);
            Some(way("euclidean", move || f32::euclidean(x, y).unwrap()))
        }
        (Pair, "CosineSimilarity", "f32") => {
            let [x, y] = both().map(Input::read::<f32>);
            let similarity = move |row| 1.0 - f32::angular(row, y).unwrap();
            Some(match first.shape.len() {
                1 => way("angular", move || similarity(x)),
                _ => way("angular of each row, on rayon", move || {
                    x.par_chunks(y.len()).map(similarity).collect::<Vec<_>>()
                }),
            })
        }
        _ => None,
    }
}

pub fn ways(case: &Case) -> Vec<Way> {
    numkong::configure_thread();
    match (case.family, case.arrangement) {
        (AllPairs, _) => all_pairs(case),
        (_, Arrangement::Plain) => Vec::from_iter(best_call(case)),
        _ => Vec::new(),
    }
}
