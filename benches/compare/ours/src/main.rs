//! lanefold, with the feature `avx512` and no flags, and the roof.

#[path = "../../../suite/own_op.rs"]
mod own_op;
mod pipelines;
#[path = "../../../suite/roof.rs"]
mod roof;

use std::rc::Rc;

use lanefold::half::{bf16, f16};
use lanefold::{
    Aggregate, Element, Groups, PairReduction, Reduction, Slices, View, ViewMut, Windows,
    broadcast, normalize, op, reduce, reduce_all_pairs, reduce_groups, reduce_many, reduce_pair,
    reduce_slices, reduce_windows, scan, select,
};
use own_op::WeightedDistance;
use worker::Family::{
    AllPairs, Among, Axes, Bags, Broadcast, Many, Nearest, Normalize, Pair, Tuple,
};
use worker::{Arrangement, CROP, Case, EPS, Family, Input, NEAREST, Numbers, Way, way};

type Routine = Box<dyn Fn()>;

fn view<T: Element + bytemuck::Pod>(input: &Input) -> View<'static, T> {
    View::new(input.read(), &input.shape).unwrap()
}

fn along_axes<O, T>(op: O, case: &Case, x: View<'static, T>) -> Way
where
    O: Aggregate<T, Output: Numbers>,
    T: Element,
{
    let x = match case.arrangement {
        Arrangement::Plain => Ok(x),
        Arrangement::Transposed => x.permute(&[1, 0]),
        Arrangement::Reversed => x.slice_axis(0, .., -1).and_then(|x| x.slice_axis(1, .., -1)),
        Arrangement::Cropped => x.slice_axis(0, ..CROP, 1).and_then(|x| x.slice_axis(1, ..CROP, 1)),
        Arrangement::EverySecond => x.slice_axis(0, .., 2),
    }
    .unwrap();
    if case.reduces_all_axes() {
        return way("reduce", move || reduce(op, &x).scalar().unwrap());
    }
    let axes = Vec::from_iter(case.axes.iter().map(|&axis| axis as isize));
    way("reduce", move || reduce(op, &x).axes(&axes).run().unwrap().into_vec())
}

fn in_slices(op: impl Reduction<f32, Output: Numbers>, case: &Case) -> Way {
    let (x, offsets) = (view::<f32>(&case.inputs[0]), case.inputs[1].read::<i64>());
    way("reduce_slices", move || {
        reduce_slices(op, &x, 0, Slices::offsets(offsets)).run().unwrap().into_vec()
    })
}

fn in_groups<T: Element + bytemuck::Pod>(
    op: impl Reduction<T, Output: Numbers>,
    case: &Case,
) -> Way {
    let (x, labels) = (view::<T>(&case.inputs[0]), case.inputs[1].read::<i64>());
    let groups = Groups::labels(labels, case.result_shape[0]);
    way("reduce_groups", move || reduce_groups(op, &x, 0, groups).run().unwrap().into_vec())
}

fn in_windows(op: impl Aggregate<f64, Output: Numbers>, case: &Case) -> Way {
    let (x, windows) = (view::<f64>(&case.inputs[0]), Windows::trailing(case.window));
    way("reduce_windows", move || reduce_windows(op, &x, 0, windows).run().unwrap().into_vec())
}

fn two_inputs<O, T>(op: O, case: &Case) -> Way
where
    O: PairReduction<T, Output: Numbers>,
    T: Element + bytemuck::Pod,
{
    let [x, y] = [0, 1].map(|side| view::<T>(&case.inputs[side]));
    match case.family {
        Pair => {
            way("reduce_pair", move || reduce_pair(op, &x, &y).axis(-1).run().unwrap().into_vec())
        }
        _ => {
            way("reduce_all_pairs", move || reduce_all_pairs(op, &x, &y).run().unwrap().into_vec())
        }
    }
}

fn lanefold(case: &'static Case) -> Option<Way> {
    let first = &case.inputs[0];
    macro_rules! axes {
        ($op:expr, $type:ty) => {
            along_axes($op, case, view::<$type>(first))
        };
    }
    macro_rules! subtract {
        ($type:ty) => {{
            let (x, y) = (view::<$type>(first), view::<f32>(&case.inputs[1]));
            let call = move |output: &mut Vec<f32>| {
                let mut output = ViewMut::new(output, &case.result_shape).unwrap();
                broadcast(op::Sub, &x, &y).run_into(&mut output).unwrap();
            };
            Way::writing("broadcast", vec![0.0; case.result_shape.iter().product()], call, |it| {
                it.clone().numbers()
            })
        }};
    }
    macro_rules! lines {
        ($op:expr $(, $step:ident $number:literal)*) => {{
            let (inputs, axis) = (Vec::from_iter(case.inputs.iter().map(view::<f32>)), case.axes[0] as isize);
            way("normalize", move || {
                normalize($op, &inputs[0]).axis(axis)$(.$step(&inputs[$number]))*.run().unwrap().into_vec()
            })
        }};
    }
    Some(match case.kind() {
        (Axes, "Sum", "f32")
            if first.shape.len() == 1 && case.arrangement == Arrangement::Plain =>
        {
            let x = first.read::<f32>();
            way("sum", move || lanefold::sum(x))
        }
        (Axes, "Sum", "f32") => axes!(op::Sum, f32),
        (Axes, "Sum", "f64") => axes!(op::Sum, f64),
        (Axes, "Sum", "f16") => axes!(op::Sum, f16),
        (Axes, "Sum", "bf16") => axes!(op::Sum, bf16),
        (Axes, "Sum", "u8") => axes!(op::Sum, u8),
        (Axes, "Sum", "i32") => axes!(op::Sum, i32),
        (Axes, "Sum", "bool") => {
            along_axes(op::Sum, case, View::new(first.flags(), &first.shape).unwrap())
        }
        (Axes, "Max", "f32") => axes!(op::Max, f32),
        (Axes, "Max", "f64") => axes!(op::Max, f64),
        (Axes, "Max", "u8") => axes!(op::Max, u8),
        (Axes, "Max", "i16") => axes!(op::Max, i16),
        (Axes, "ArgMax", "f32") => axes!(op::ArgMax, f32),
        (Axes, "ArgMax", "f64") => axes!(op::ArgMax, f64),
        (Axes, "ArgMax", "u8") => axes!(op::ArgMax, u8),
        (Axes, "ArgMax", "i16") => axes!(op::ArgMax, i16),
        (Axes, "Mean", "f32") => axes!(op::Mean, f32),
        (Axes, "Mean", "u8") => axes!(op::Mean, u8),
        (Axes, "Var", "f32") => axes!(op::Var { ddof: 0 }, f32),
        (Axes, "MeanVar", "f32") => axes!(op::MeanVar { ddof: 0 }, f32),
        (Axes, "L2Norm", "f32") => axes!(op::L2Norm, f32),
        (Axes, "SkipNan(Sum)", "f32") => axes!(op::SkipNan(op::Sum), f32),
        (Axes, "MinMax", "f32") => axes!(op::MinMax, f32),
        (Axes, "LogSumExp", "f32") => axes!(op::LogSumExp, f32),
        (Axes, "masked Sum", "f32") => {
            let (x, mask) = (first.read::<f32>(), case.inputs[1].flags());
            way("reduce", move || reduce(op::Sum, x).mask(mask).scalar().unwrap())
        }
        (Family::Slices, "Sum", "f32") => in_slices(op::Sum, case),
        (Family::Slices, "Mean", "f32") => in_slices(op::Mean, case),
        (Family::Slices, "ArgMinMax", "f32") => in_slices(op::ArgMinMax, case),
        (Family::Groups, "Sum", "f32") => in_groups::<f32>(op::Sum, case),
        (Family::Groups, "Sum", "f64") => in_groups::<f64>(op::Sum, case),
        (Family::Groups, "Var", "f64") => in_groups::<f64>(op::Var { ddof: 0 }, case),
        (Family::Scan, "Sum", "f32") => {
            let x = view::<f32>(first);
            way("scan", move || scan(op::Sum, &x, 0).run().unwrap().into_vec())
        }
        (Family::Windows, "Mean", "f64") => in_windows(op::Mean, case),
        (Family::Windows, "Max", "f64") => in_windows(op::Max, case),
        (Family::Windows, "Std", "f64") => in_windows(op::Std { ddof: 0 }, case),
        (Family::Windows, "Median", "f64") => in_windows(op::Median, case),
        (Family::Select, "Median", "f32") => axes!(op::Median, f32),
        (Family::Select, "largest", "f32") => {
            let x = view::<f32>(first);
            let call = move || select(&x).axis(1).largest(case.kept).unwrap();
            Way::new("largest", call, |(values, _)| values.into_vec().numbers())
        }
        (Bags, "Sum", "f32") => {
            let (x, [offsets, ids]) =
                (view::<f32>(first), [1, 2].map(|it| case.inputs[it].read::<i64>()));
            way("take", move || {
                reduce_slices(op::Sum, &x, 0, Slices::offsets(offsets))
                    .take(ids)
                    .run()
                    .unwrap()
                    .into_vec()
            })
        }
        (Among, "Dot", "f32") => {
            let ([x, y], flags) =
                ([0, 1].map(|side| view::<f32>(&case.inputs[side])), case.inputs[2].flags());
            let call =
                move || reduce_all_pairs(op::Dot, &x, &y).among(flags).largest(NEAREST).unwrap();
            Way::new("among", call, |(scores, _)| scores.into_vec().numbers())
        }
        (Pair | AllPairs, "Dot", "f32") => two_inputs::<_, f32>(op::Dot, case),
        (Pair, "Dot", "f16") => two_inputs::<_, f16>(op::Dot, case),
        (Pair, "Dot", "i8") => two_inputs::<_, i8>(op::Dot, case),
        (Pair | AllPairs, "Euclidean", "f32") => two_inputs::<_, f32>(op::Euclidean, case),
        (Pair | AllPairs, "Manhattan", "f32") => two_inputs::<_, f32>(op::Manhattan, case),
        (Pair | AllPairs, "CosineSimilarity", "f32") => {
            two_inputs::<_, f32>(op::CosineSimilarity, case)
        }
        (Nearest, "Euclidean", "f32") => {
            let [x, y] = [0, 1].map(|side| view::<f32>(&case.inputs[side]));
            let call = move || reduce_all_pairs(op::Euclidean, &x, &y).smallest(NEAREST).unwrap();
            Way::new("smallest", call, |(distances, _)| distances.into_vec().numbers())
        }
        (Broadcast, "Sub", "f32") => subtract!(f32),
        (Broadcast, "Sub", "u8") => subtract!(u8),
        (Normalize, "Softmax", "f32") => lines!(op::Softmax),
        (Normalize, "LayerNorm", "f32") => lines!(op::LayerNorm { eps: EPS }, scale 1, shift 2),
        (Normalize, "RmsNorm", "f32") => lines!(op::RmsNorm { eps: EPS }, scale 1),
        (Normalize, "QuantizeI8", "f32") => lines!(op::QuantizeI8),
        (Many, "WeightedDistance", "f32") => {
            let [x, y, weights] = [0, 1, 2].map(|number| case.inputs[number].read::<f32>());
            way("reduce_many", move || {
                reduce_many(WeightedDistance, (x, y, weights)).scalar().unwrap()
            })
        }
        (Tuple, _, "f64") => {
            let (x, ops) = (view::<f64>(first), (op::Count, op::MeanVar { ddof: 1 }, op::MinMax));
            Way::new(
                "reduce",
                move || reduce(op::SkipNan(ops), &x).axis(0).run().unwrap(),
                |all| {
                    Vec::from_iter(
                        all.iter().map(|&(count, moments, ends)| (count, (moments, ends))),
                    )
                    .numbers()
                },
            )
        }
        (Family::Pipeline, "Transformer", _) => pipelines::transformer(case),
        (Family::Pipeline, "KMeans", _) => pipelines::k_means(case),
        (Family::Pipeline, "Table", _) => pipelines::table(case),
        _ => return None,
    })
}

fn roofs(case: &Case) -> Vec<Way> {
    let [read, written] = case.traffic;
    let routines = roof::routines(&Rc::new(vec![1u8; read]), read, written);
    routines.into_iter().map(|routine| Way::new("loop", routine, |()| Vec::new())).collect()
}

fn main() {
    worker::serve(|case| match case.contender.as_str() {
        "roof" => roofs(case),
        _ => Vec::from_iter(lanefold(case)),
    });
}
