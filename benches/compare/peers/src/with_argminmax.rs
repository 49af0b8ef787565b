//! argminmax takes one contiguous slice, so rows and slices are a loop of calls.

use argminmax::ArgMinMax;
use bytemuck::Pod;
use rayon::prelude::*;
use worker::Family::{Axes, Slices};
use worker::{Case, Numbers, Way, way};

fn of_rows<T, R>(
    case: &Case,
    pick: impl Fn(&'static [T]) -> R + Copy + Send + Sync + 'static,
) -> Vec<Way>
where
    T: Pod + Sync,
    R: Numbers + Send,
{
    let (x, shape) = (case.inputs[0].read::<T>(), &case.inputs[0].shape);
    let len = shape[shape.len() - 1];
    match case.axes[..] {
        _ if case.reduces_all_axes() => vec![way("one call", move || pick(x))],
        [1] => vec![
            way("each row", move || Vec::from_iter(x.chunks(len).map(pick))),
            way("each row, on rayon", move || x.par_chunks(len).map(pick).collect::<Vec<_>>()),
        ],
        _ => Vec::new(),
    }
}

fn extreme<T: Pod + Numbers + Send + Sync>(case: &Case) -> Vec<Way>
where
    &'static [T]: ArgMinMax,
{
    match case.op.as_str() {
        "ArgMax" => of_rows::<T, _>(case, |row| row.argmax()),
        "Max" => of_rows::<T, _>(case, |row| row[row.argmax()]),
        _ => of_rows::<T, _>(case, |row| {
            let (low, high) = row.argminmax();
            (row[low], row[high])
        }),
    }
}

pub fn ways(case: &Case) -> Vec<Way> {
    match case.kind() {
        (Axes, "Max" | "ArgMax" | "MinMax", "f32") => extreme::<f32>(case),
        (Axes, "Max" | "ArgMax", "f64") => extreme::<f64>(case),
        (Axes, "Max" | "ArgMax", "u8") => extreme::<u8>(case),
        (Axes, "Max" | "ArgMax", "i16") => extreme::<i16>(case),
        (Slices, "ArgMinMax", "f32") => {
            let (x, slices) = (case.inputs[0].read::<f32>(), Vec::from_iter(case.slices()));
            let find = move |slice: &std::ops::Range<usize>| {
                let (low, high) = (&x[slice.clone()]).argminmax();
                (slice.start + low, slice.start + high)
            };
            vec![way("each slice, on rayon", move || {
                slices.par_iter().map(find).collect::<Vec<_>>()
            })]
        }
        _ => Vec::new(),
    }
}
