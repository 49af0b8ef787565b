//! ndarray, with the rank known at compile time wherever that is faster.

use bytemuck::Pod;
use ndarray::{
    Array, Array2, ArrayView, ArrayView1, ArrayView2, ArrayViewD, Axis, Dimension, Ix1, Ix2, Ix4,
    Slice, Zip,
};
use worker::Family::{AllPairs, Axes, Broadcast, Pair, Slices};
use worker::{Arrangement, CROP, Case, Input, Numbers, Way, way};

fn view<T: Pod, D: Dimension>(input: &Input) -> ArrayView<'static, T, D> {
    ArrayViewD::from_shape(&input.shape[..], input.read()).unwrap().into_dimensionality().unwrap()
}

fn arranged<D: Dimension>(case: &Case) -> ArrayView<'static, f32, D> {
    let mut x = view::<f32, D>(&case.inputs[0]);
    match case.arrangement {
        Arrangement::Plain => {}
        Arrangement::Transposed => x.swap_axes(0, 1),
        Arrangement::Reversed => x.slice_each_axis_inplace(|_| Slice::new(0, None, -1)),
        Arrangement::Cropped => x.slice_each_axis_inplace(|_| Slice::from(..CROP)),
        Arrangement::EverySecond => x.slice_each_axis_inplace(|_| Slice::new(0, None, 2)),
    }
    x
}

fn array_way<R: Numbers + Copy, D: Dimension>(
    name: &'static str,
    call: impl FnMut() -> Array<R, D> + 'static,
) -> Way {
    Way::new(name, call, |results| Vec::from_iter(results.iter().copied()).numbers())
}

fn folded<T: Pod, R: Numbers + Copy + 'static>(
    case: &Case,
    start: R,
    step: impl Fn(R, &T) -> R + Copy + 'static,
) -> Vec<Way> {
    let x = view::<T, Ix1>(&case.inputs[0]);
    vec![way("fold", move || x.fold(start, step))]
}

/// ndarray reduces one axis at a time, so neighbours are first joined into `[before, reduced, after]`.
fn summed(case: &Case, divides: bool) -> Vec<Way> {
    let (input, axes) = (&case.inputs[0], &case.axes);
    let (x, shape) = (input.read::<f32>(), &input.shape);
    let count = axes.iter().map(|&axis| shape[axis]).product::<usize>();
    let scale = move |sums: Array2<f32>| if divides { sums / count as f32 } else { sums };
    let before = shape[..axes[0]].iter().product();
    if axes[axes.len() - 1] - axes[0] < axes.len() {
        let x = ArrayView::from_shape((before, count, x.len() / before / count), x).unwrap();
        return vec![array_way("sum_axis", move || scale(x.sum_axis(Axis(1))))];
    }
    let x = ArrayView::from_shape((1, shape[0], shape[1], count / shape[0]), x).unwrap();
    vec![
        array_way("sum_axis, inner first", move || scale(x.sum_axis(Axis(3)).sum_axis(Axis(1)))),
        array_way("sum_axis, outer first", move || scale(x.sum_axis(Axis(1)).sum_axis(Axis(2)))),
    ]
}

fn of_matrix(case: &Case) -> Vec<Way> {
    let (x, axis) = (arranged::<Ix2>(case), Axis(case.axes[0]));
    let highest = |line: ArrayView1<f32>| line.fold(f32::MIN, |a, &b| a.max(b));
    match case.op.as_str() {
        "Sum" if case.reduces_all_axes() => vec![way("sum", move || x.sum())],
        "Sum" => vec![
            array_way("sum_axis", move || x.sum_axis(axis)),
            array_way("par_map_collect", move || {
                Zip::from(x.lanes(axis)).par_map_collect(|line| line.sum())
            }),
        ],
        "Max" => vec![
            array_way("fold_axis", move || x.fold_axis(axis, f32::MIN, |a, b| a.max(*b))),
            array_way("map_axis", move || x.map_axis(axis, highest)),
            array_way("par_map_collect", move || Zip::from(x.lanes(axis)).par_map_collect(highest)),
        ],
        "MeanVar" => vec![Way::new(
            "mean_axis and var_axis",
            move || (x.mean_axis(axis).unwrap(), x.var_axis(axis, 0.0)),
            |(means, variances)| Vec::from_iter(means.into_iter().zip(variances)).numbers(),
        )],
        _ => Vec::new(),
    }
}

fn of_line(case: &Case) -> Vec<Way> {
    let x = arranged::<Ix1>(case);
    match case.op.as_str() {
        "Sum" => vec![way("sum", move || x.sum())],
        "Max" => folded(case, f32::MIN, |a, &b| a.max(b)),
        "MinMax" => folded(case, (f32::MAX, f32::MIN), |a, &b| (a.0.min(b), a.1.max(b))),
        "Var" => vec![way("var", move || x.var(0.0))],
        "L2Norm" => vec![way("dot", move || x.dot(&x).sqrt())],
        "SkipNan(Sum)" => folded(case, 0.0, |a, &b: &f32| if b.is_nan() { a } else { a + b }),
        _ => Vec::new(),
    }
}

fn in_slices(case: &Case) -> Vec<Way> {
    let (input, slices, divides) = (&case.inputs[0], case.slices(), case.op == "Mean");
    if input.shape.len() == 1 {
        let x = input.read::<f32>();
        let sum = move |slice| ArrayView1::from(&x[slice as std::ops::Range<usize>]).sum();
        return vec![way("sum of each", move || Vec::from_iter(slices.clone().map(sum)))];
    }
    let (x, count) = (view::<f32, Ix2>(input), case.result_shape[0]);
    vec![array_way("+= of each row", move || {
        let mut sums = Array2::zeros((count, x.ncols()));
        for (mut sum, slice) in sums.outer_iter_mut().zip(slices.clone()) {
            slice.clone().for_each(|row| sum += &x.row(row));
            if divides {
                sum /= slice.len() as f32;
            }
        }
        sums
    })]
}

fn norms(x: ArrayView2<f32>) -> Array<f32, Ix1> {
    x.map_axis(Axis(1), |row| row.dot(&row).sqrt())
}

fn two_inputs(case: &Case) -> Vec<Way> {
    let [x, y] = [&case.inputs[0], &case.inputs[1]];
    match (case.family, case.op.as_str(), x.shape.len()) {
        (Pair, op, 1) => {
            let [x, y] = [x, y].map(view::<f32, Ix1>);
            let both = move || Zip::from(x).and(y);
            vec![match op {
                "Dot" => way("dot", move || x.dot(&y)),
                "Euclidean" => {
                    way("fold", move || both().fold(0f32, |sum, a, b| sum + (a - b).powi(2)).sqrt())
                }
                "Manhattan" => {
                    way("fold", move || both().fold(0.0, |sum, a, b| sum + (a - b).abs()))
                }
                _ => way("dot", move || x.dot(&y) / (x.dot(&x) * y.dot(&y)).sqrt()),
            }]
        }
        (Pair, "CosineSimilarity", _) => {
            let (x, y) = (view::<f32, Ix2>(x), view::<f32, Ix1>(y));
            vec![array_way("dot of each row", move || {
                let norm = y.dot(&y);
                Zip::from(x.rows())
                    .par_map_collect(|row| row.dot(&y) / (row.dot(&row) * norm).sqrt())
            })]
        }
        (_, "Dot", _) => {
            let [x, y] = [x, y].map(view::<f32, Ix2>);
            vec![array_way("dot", move || x.dot(&y.t()))]
        }
        (_, "CosineSimilarity", _) => {
            let [x, y] = [x, y].map(view::<f32, Ix2>);
            let unit = |x: ArrayView2<f32>| &x / &norms(x).insert_axis(Axis(1));
            vec![array_way("dot of unit rows", move || unit(x).dot(&unit(y).t()))]
        }
        _ => Vec::new(),
    }
}

fn subtract<X: Pod + Into<f32> + Sync, D: Dimension + Copy + 'static>(case: &Case) -> Vec<Way> {
    let output = Array::<f32, _>::zeros(&case.result_shape[..]).into_dimensionality::<D>().unwrap();
    let x: &ArrayViewD<X> = Box::leak(Box::new(view(&case.inputs[0])));
    let y: &ArrayViewD<f32> = Box::leak(Box::new(view(&case.inputs[1])));
    let (x, y) = (x.broadcast(output.raw_dim()).unwrap(), y.broadcast(output.raw_dim()).unwrap());
    let step = |result: &mut f32, &a: &X, &b: &f32| *result = a.into() - b;
    let read = |output: &Array<f32, D>| Vec::from_iter(output.iter().copied()).numbers();
    vec![
        Way::writing(
            "for_each",
            output.clone(),
            move |it| Zip::from(it).and(x).and(y).for_each(step),
            read,
        ),
        Way::writing(
            "par_for_each",
            output,
            move |it| Zip::from(it).and(x).and(y).par_for_each(step),
            read,
        ),
    ]
}

pub fn ways(case: &Case) -> Vec<Way> {
    let rank = case.inputs[0].shape.len();
    match case.kind() {
        (Axes, _, "f32") if rank == 1 => of_line(case),
        (Axes, _, "f32") if rank == 2 => of_matrix(case),
        (Axes, op @ ("Sum" | "Mean"), "f32") => summed(case, op == "Mean"),
        (Axes, "Sum", "f64") => {
            let x = view::<f64, Ix1>(&case.inputs[0]);
            vec![way("sum", move || x.sum())]
        }
        (Axes, "Sum", "u8" | "bool") => folded(case, 0, |sum: u64, &x: &u8| sum + u64::from(x)),
        (Axes, "Sum", "i32") => folded(case, 0, |sum: i64, &x: &i32| sum + i64::from(x)),
        (Axes, "Max", "u8") => folded(case, u8::MIN, |a, &b| a.max(b)),
        (Axes, "Max", "i16") => folded(case, i16::MIN, |a, &b| a.max(b)),
        (Axes, "Max", "f64") => folded(case, f64::MIN, |a, &b| a.max(b)),
        (Slices, "Sum" | "Mean", "f32") => in_slices(case),
        (Pair | AllPairs, _, "f32") => two_inputs(case),
        (Broadcast, _, "f32") if case.result_shape.len() == 2 => subtract::<f32, Ix2>(case),
        (Broadcast, _, "f32") => subtract::<f32, Ix4>(case),
        (Broadcast, _, "u8") => subtract::<u8, Ix4>(case),
        _ => Vec::new(),
    }
}
